//! Who takes the trials: stored plans, a model, or an agent outside this process.

pub mod desk;
pub(super) mod external;
pub(super) mod model;
pub(super) mod replay;

use self::desk::Desk;
use super::chat::Chat;
use super::plan::Plans;
use super::request::{Choice, Request, Selection};
use super::suite::Suite;
use super::trial::Conditions;
use crate::error::Result;

pub(super) const REPLAY: &str = "replay";

pub(super) enum Driver {
    Replay(Plans),
    Model(Chat),
    External(Desk),
}

impl Driver {
    pub fn prepare(request: &Request, suite: &Suite, selection: &Selection) -> Result<Self> {
        Ok(match &request.driver {
            Choice::Replay => Self::Replay(Plans::load(request, suite, selection)?),
            Choice::Model(endpoint) => Self::Model(Chat::new(endpoint, request.budget)?),
            Choice::External { socket, agent } => {
                Self::External(Desk::open(socket.as_deref(), agent.clone())?)
            }
        })
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Replay(_) => REPLAY,
            Self::Model(_) => "model",
            Self::External(_) => "external",
        }
    }

    pub fn is_replay(&self) -> bool {
        matches!(self, Self::Replay(_))
    }

    pub fn conditions(&self) -> Conditions {
        let (key, value) = match self {
            Self::Replay(plans) => ("plans", plans.digest()),
            Self::Model(chat) => ("model", format!("{}, {}", chat.name(), chat.budget)),
            Self::External(desk) => ("agent", desk.agent.clone().unwrap_or("not named".into())),
        };
        Conditions::from([(key.into(), value)])
    }
}
