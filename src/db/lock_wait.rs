//! Time spent waiting for a lock, and who held it.

use std::fmt::{self, Display};
use std::time::Duration;

use super::wait_graph::Process;
use crate::error::{Error, ErrorCode};
use crate::hint::Hint;
use crate::text::{elapsed, one_line};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LockWait {
    pub waited: Duration,
    pub relation: Option<String>,
    /// The process that was in our way, then the one in its way, up to the head of the chain.
    pub chain: Vec<Process>,
    /// Whether the statement was still waiting when it ended.
    pub is_ongoing: bool,
}

impl LockWait {
    /// For the error that ended its statement. Only a timeout can have the wait for its cause.
    pub fn explain(&self, error: Error) -> Error {
        if error.code() != ErrorCode::Timeout {
            return error;
        }
        let error = error.with_detail(self.to_string());
        if !self.is_ongoing {
            return error;
        }
        let hint = match error.sqlstate() {
            Some(_) => "try again when that has ended".into(),
            None => Hint::MoreTime("try again when that has ended"),
        };
        error.with_hint(Hint::Cause(Box::new(hint)))
    }
}

impl Display for LockWait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "waited {} for a lock", elapsed(self.waited))?;
        self.relation.iter().try_for_each(|relation| write!(f, " on {}", one_line(relation)))?;
        match self.chain.as_slice() {
            [] => Ok(()),
            [holder] => write!(f, ", held by {holder}"),
            [first, .., head] => {
                write!(f, ", behind process {}; at the head of the chain is {head}", first.pid)
            }
        }
    }
}
