//! What bounds a call: its deadline and its cancellation.

use std::future::pending;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use humantime::format_duration;
use tokio_util::sync::CancellationToken;

use crate::error::{Error, ErrorCode, Result};
use crate::hint::Hint;

/// Bounds the wait for each next row rather than the call, so that a long export is not stopped.
/// The server sends rows 8 KB at a time, so a trickle of small rows counts as silence.
const DEFAULT_STALL: Duration = Duration::from_secs(60);

const RUNAWAY: &str = "the query may still be running: the server did not confirm its cancellation, as behind a proxy that drops cancel requests";

/// The deadline and the cancellation of one call, from connecting to publishing a file.
///
/// By default a call fails when the server sends nothing for 60 seconds, so that an export which
/// makes progress is never stopped. Clones share the cancellation.
///
/// It also fails, with [`ErrorCode::Busy`], when its locks stall other sessions of the server.
#[derive(Clone, Debug)]
#[must_use]
pub struct Call {
    /// When the whole call began, and when `total` began to count.
    created: Instant,
    started: Instant,
    total: Option<Duration>,
    stall: Option<Duration>,
    cancellation: CancellationToken,
    /// The error to end with, where the cancellation was ours.
    stopped_by: Arc<OnceLock<Error>>,
    give_way: GiveWay,
    progress: Arc<Mutex<String>>,
    /// Whether a server was asked to stop a query and did not confirm it.
    has_runaway: Arc<AtomicBool>,
}

/// When work stops because another session waits for its locks.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum GiveWay {
    /// For work that the user did not write. Only the one transaction stops.
    ToFirstWaiter,
    /// For what the user asked for: once a second session queues behind the first, the application
    /// is stalled. All that shares the [`Call::for_request`] stops.
    ToQueue,
    Never,
}

impl Default for Call {
    fn default() -> Self {
        Self {
            created: Instant::now(),
            started: Instant::now(),
            total: None,
            stall: Some(DEFAULT_STALL),
            cancellation: CancellationToken::new(),
            stopped_by: Arc::default(),
            give_way: GiveWay::ToFirstWaiter,
            progress: Arc::default(),
            has_runaway: Arc::default(),
        }
    }
}

impl Call {
    /// Bounds the whole call instead, from now on. Zero lifts every time limit.
    pub fn with_timeout(self, limit: Duration) -> Self {
        let total = (!limit.is_zero()).then_some(limit);
        Self { started: Instant::now(), total, stall: None, ..self }
    }

    /// Bounds each wait for the server.
    pub fn with_stall_timeout(self, limit: Duration) -> Self {
        Self { stall: Some(limit), ..self }
    }

    /// Stops the call, on the server too. It then fails with [`ErrorCode::Interrupted`].
    pub fn cancel(&self) {
        self.cancellation.cancel();
    }

    /// Carries on when other sessions queue for its locks, as they do behind a migration.
    pub fn holding_locks(self) -> Self {
        Self { give_way: GiveWay::Never, ..self }
    }

    /// For the user's own statements, and the writing of their rows.
    pub(crate) fn for_request(&self) -> Self {
        match self.give_way {
            GiveWay::ToFirstWaiter => Self { give_way: GiveWay::ToQueue, ..self.child() },
            GiveWay::ToQueue | GiveWay::Never => self.clone(),
        }
    }

    /// What a transaction runs under, and so what stops when it gives way.
    pub(crate) fn for_transaction(&self) -> Self {
        match self.give_way {
            GiveWay::ToFirstWaiter => self.child(),
            GiveWay::ToQueue | GiveWay::Never => self.clone(),
        }
    }

    /// Ends with this one, and can be stopped without it.
    fn child(&self) -> Self {
        Self {
            cancellation: self.cancellation.child_token(),
            stopped_by: Arc::default(),
            ..self.clone()
        }
    }

    pub(crate) fn give_way(&self) -> GiveWay {
        self.give_way
    }

    /// As [`Call::cancel`], with `error` to end on.
    pub(crate) fn stop(&self, error: Error) {
        self.stopped_by.get_or_init(|| error);
        self.cancel();
    }

    pub(crate) fn age(&self) -> Duration {
        self.created.elapsed()
    }

    /// Is cancelled with this call.
    pub(crate) fn cancellation(&self) -> CancellationToken {
        self.cancellation.child_token()
    }

    pub(crate) fn cancelled_by(self, cancellation: CancellationToken) -> Self {
        Self { cancellation, ..self }
    }

    /// For a part of the work that gets `limit` at most, and never more than is left.
    pub(crate) fn part(&self, limit: Duration) -> Self {
        let total = Some(self.time_left().map_or(limit, |left| left.min(limit)));
        Self { started: Instant::now(), total, ..self.clone() }
    }

    /// The limit on the whole call.
    pub(crate) fn timeout(&self) -> Option<Duration> {
        self.total
    }

    pub(crate) fn time_left(&self) -> Option<Duration> {
        self.total.map(|total| total.saturating_sub(self.started.elapsed()))
    }

    /// For work that blocks, to ask between its steps.
    pub(crate) fn check(&self) -> Result<()> {
        match self.total {
            _ if self.cancellation.is_cancelled() => {
                Err(self.stopped_by.get().cloned().unwrap_or_else(interrupted))
            }
            Some(total) if self.started.elapsed() >= total => {
                Err(expired(format!("the call did not finish within {}", format_duration(total))))
            }
            _ => Ok(()),
        }
    }

    /// Drops `work` if the call ends first.
    pub(crate) async fn bound<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut work = std::pin::pin!(work);
        loop {
            self.check()?;
            tokio::select! {
                biased;
                result = &mut work => return result,
                () = self.cancellation.cancelled() => {}
                _ = after(self.time_left()) => {}
            }
        }
    }

    /// As [`Call::bound`], for one wait for the server.
    pub(crate) async fn await_server<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            result = self.bound(work) => result,
            limit = after(self.stall) => Err(stalled(limit)),
        }
    }

    /// How much longer one wait for the server may last, after `waited`.
    pub(crate) fn stall_left(&self, waited: Duration) -> Result<Duration> {
        let limit = self.stall.unwrap_or(Duration::MAX);
        limit.checked_sub(waited).ok_or_else(|| stalled(limit))
    }

    pub(crate) async fn sleep(&self, time: Duration) -> Result<()> {
        self.bound(async {
            tokio::time::sleep(time).await;
            Ok(())
        })
        .await
    }

    pub(crate) fn note_runaway(&self) {
        self.has_runaway.store(true, Ordering::Relaxed);
    }

    /// Adds to the error that ended the call, if its query may have outlived it.
    pub(crate) fn warn_of_runaway(&self, error: Error) -> Error {
        match error.code() {
            _ if !self.has_runaway.load(Ordering::Relaxed) => error,
            ErrorCode::Interrupted => Error::new(ErrorCode::Interrupted, "interrupted")
                .with_detail(RUNAWAY)
                .with_hint("connect to the server itself, or give the login a statement_timeout"),
            ErrorCode::Timeout | ErrorCode::Busy => error.with_detail(RUNAWAY),
            _ => error,
        }
    }

    /// Says what the call is doing, for whoever wants to show it.
    pub(crate) fn report(&self, progress: String) {
        *self.progress.lock().unwrap_or_else(PoisonError::into_inner) = progress;
    }

    pub(crate) fn progress(&self) -> String {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

async fn after(time: Option<Duration>) -> Duration {
    let Some(time) = time else { return pending().await };
    tokio::time::sleep(time).await;
    time
}

/// Runs work that blocks on a thread of its own.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await?
}

pub fn interrupted() -> Error {
    Error::new(ErrorCode::Interrupted, "interrupted; the query was cancelled")
}

fn stalled(limit: Duration) -> Error {
    expired(format!("the server sent no row for {}", format_duration(limit)))
}

fn expired(message: String) -> Error {
    Error::new(ErrorCode::Timeout, message).with_hint(Hint::MoreTime("narrow the request"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timeout_replaces_the_minute_that_a_stall_gets() {
        let limits = |call: Call| (call.total, call.stall);
        let hour = Duration::from_secs(3600);
        assert_eq!(limits(Call::default()), (None, Some(Duration::from_secs(60))));
        assert_eq!(limits(Call::default().with_timeout(hour)), (Some(hour), None));
        assert_eq!(limits(Call::default().with_timeout(Duration::ZERO)), (None, None));
    }
}
