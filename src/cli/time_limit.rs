//! `--timeout`, and the call that it bounds.

use std::time::Duration;

use super::signals;
use crate::control::Call;
use crate::error::{Error, Result};

#[derive(Clone, Copy, clap::Args)]
pub struct TimeLimit {
    /// Bound the whole call, e.g. 30s or 10m; 0 lifts every time limit [default: 60s for each next row]
    #[arg(long, value_name = "TIME", value_parser = duration, global = true)]
    pub timeout: Option<Duration>,
    /// Carry on when other sessions queue for our locks, as behind a migration, rather than give way
    #[arg(long, global = true)]
    pub hold_locks: bool,
}

impl TimeLimit {
    /// A call that starts now, and that a signal cancels.
    pub fn start(&self) -> Result<Call> {
        let call = self.timeout.into_iter().fold(Call::default(), Call::with_timeout);
        let call = if self.hold_locks { call.holding_locks() } else { call };
        signals::cancel_on_signal(call.clone())
            .map_err(|cause| Error::io("listen for signals", cause))?;
        Ok(call)
    }
}

/// A bare number counts seconds.
pub fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))
}
