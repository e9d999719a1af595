//! One line of a diagnosis.

use serde::Serialize;

use crate::db::StaleStandby;
use crate::error::{Error, Result};
use crate::hint::Hint;

#[derive(Serialize)]
pub struct Finding {
    pub check: &'static str,
    pub level: Level,
    pub message: Message,
    pub fix: Option<Hint>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Ok,
    Warn,
    Fail,
}

pub enum Message {
    Text(String),
    /// Worded as the caution that results get.
    StaleStandby(StaleStandby),
}

impl Finding {
    pub(super) fn ok(check: &'static str, message: impl Into<String>) -> Self {
        Self { check, level: Level::Ok, message: Message::Text(message.into()), fix: None }
    }

    pub(super) fn warn(
        check: &'static str,
        message: impl Into<String>,
        fix: impl Into<Hint>,
    ) -> Self {
        Self { level: Level::Warn, fix: Some(fix.into()), ..Self::ok(check, message) }
    }

    pub(super) fn failed(check: &'static str, error: &Error) -> Self {
        Self {
            level: Level::Fail,
            fix: error.next_step().cloned(),
            ..Self::ok(check, error.to_string())
        }
    }

    pub(super) fn of_standby(stale: Result<Option<StaleStandby>>) -> Self {
        const CHECK: &str = "standby";
        const FIX: &str = "for current data, use the primary";
        match stale {
            Ok(None) => Self::ok(CHECK, "streaming, and replaying what it receives"),
            Ok(Some(stale)) => {
                Self { message: Message::StaleStandby(stale), ..Self::warn(CHECK, "", FIX) }
            }
            Err(error) => {
                Self::warn(CHECK, format!("cannot tell how far behind it is: {error}"), FIX)
            }
        }
    }
}
