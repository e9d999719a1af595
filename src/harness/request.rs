//! What a run is asked to do.

use std::path::PathBuf;
use std::time::Duration;

use super::arm::{ARMS, Arm, Tool};
use super::chat::{Budget, Endpoint};
use super::rag::EmbeddingModel;
use super::suite::{Question, Suite, Variation};
use crate::error::{Error, ErrorCode, Result};

const MAX_TRIALS: usize = 1_000_000;

pub struct Request {
    pub suite: PathBuf,
    pub plans: Option<PathBuf>,
    pub corpus: Option<PathBuf>,
    /// Overrides the size of a generated corpus.
    pub pages: Option<u32>,
    pub variation: Variation,
    pub database: Option<String>,
    pub out: PathBuf,
    pub driver: Choice,
    pub judge: Option<Endpoint>,
    pub budget: Budget,
    pub embedding: EmbeddingModel,
    /// Empty means those that suit the suite and are taken by default.
    pub arms: Vec<&'static Arm>,
    /// Empty means all.
    pub questions: Vec<String>,
    /// The most questions in one investigation.
    pub together: u32,
    pub runs: u32,
    pub rtts_ms: Vec<u32>,
    pub seed: u64,
    pub limits: Limits,
    pub no_sandbox: bool,
    pub psql: Option<PathBuf>,
}

pub enum Choice {
    Replay,
    Model(Endpoint),
    External { socket: Option<PathBuf>, agent: Option<String> },
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub max_calls: u32,
    /// Of each stream of each call.
    pub max_output_bytes: usize,
    pub call_timeout: Duration,
    pub trial_timeout: Duration,
}

/// What a request asks for of its suite.
pub(super) struct Selection {
    pub questions: Vec<Question>,
    pub arms: Vec<&'static Arm>,
}

impl Selection {
    pub fn uses(&self, tool: Tool) -> bool {
        self.arms.iter().any(|arm| arm.tool == tool)
    }
}

impl Request {
    pub(super) fn plans(&self) -> PathBuf {
        self.plans.clone().unwrap_or_else(|| self.suite.with_extension("plans.toml"))
    }

    pub(super) fn select(&self, suite: &Suite) -> Result<Selection> {
        let suited = || ARMS.iter().filter(|arm| arm.suits(&suite.subject));
        if let Some(unsuited) = self.arms.iter().find(|arm| !arm.suits(&suite.subject)) {
            let names = Vec::from_iter(suited().map(|arm| arm.name)).join(", ");
            return Err(Error::usage(format!("the arm {} cannot take this suite", unsuited.name))
                .with_hint(format!("choose among {names}")));
        }
        let arms = match self.arms[..] {
            [] => suited().filter(|arm| arm.is_default).collect(),
            _ => self.arms.clone(),
        };
        let ids: Vec<&str> = suite.questions.iter().map(|question| &*question.id).collect();
        if let Some(unknown) = self.questions.iter().find(|id| !ids.contains(&id.as_str())) {
            return Err(Error::usage(format!("the suite has no question {unknown}"))
                .with_hint(format!("it has {}", ids.join(", "))));
        }
        let wanted = |question: &&Question| {
            self.questions.is_empty() || self.questions.contains(&question.id)
        };
        let questions: Vec<_> = suite.questions.iter().filter(wanted).cloned().collect();
        if let Some(judged) = questions.iter().find(|question| question.rubric.is_some())
            && self.judge.is_none()
            && !matches!(self.driver, Choice::Replay)
        {
            return Err(Error::usage(format!("question {} has a rubric", judged.id))
                .with_hint("name a model with --judge, or leave it out with --questions"));
        }
        let trials = questions.len() * arms.len() * self.rtts_ms.len() * self.runs as usize;
        if trials > MAX_TRIALS {
            let message = format!("{trials} trials are more than the {MAX_TRIALS} of one run");
            return Err(Error::new(ErrorCode::Limit, message).with_hint("lower --runs"));
        }
        Ok(Selection { questions, arms })
    }
}
