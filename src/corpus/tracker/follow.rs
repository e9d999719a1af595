//! Keeps one folder fresh: a scan of what events name, and now and then a scan of everything.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout_at};

use super::log::{Event, FaultLog, Log};
use super::state::FolderState;
use super::watch::Watch;
use crate::corpus::Writer;
use crate::corpus::folders::Folder;
use crate::corpus::index::Indexer;
use crate::corpus::scan::Scope;
use crate::error::Result;

/// Lets the several steps of one save arrive together.
const SETTLE: Duration = Duration::from_millis(100);
/// The wait after a failure, and between scans where events cannot be had.
const RETRY: Duration = Duration::from_secs(1);

pub struct Follower {
    writer: Writer,
    /// The time between scans of everything.
    interval: Duration,
    log: Log,
    folder: Folder,
    watch: Watch,
    state: Arc<FolderState>,
    scan_fault: FaultLog,
    watch_fault: FaultLog,
}

impl Follower {
    pub fn new(
        writer: Writer,
        interval: Duration,
        log: Log,
        folder: &Folder,
        state: Arc<FolderState>,
    ) -> Self {
        Self {
            writer,
            interval,
            log,
            folder: folder.clone(),
            watch: Watch::new(folder.root.as_ref(), Arc::clone(&state)),
            state,
            scan_fault: FaultLog::new(Some(&folder.name), log),
            watch_fault: FaultLog::new(Some(&folder.name), log),
        }
    }

    pub async fn run(mut self) {
        loop {
            let Err(error) = self.follow().await;
            self.state.set_following(false);
            self.scan_fault.raise(error.to_string());
            self.watch.reset();
            sleep(RETRY).await;
        }
    }

    async fn follow(&mut self) -> Result<std::convert::Infallible> {
        loop {
            let started = Instant::now();
            let is_watched = self.scan(Scope::Everything).await?;
            let pause = if is_watched {
                self.interval
            } else {
                // Polling then takes at most a fifth of the time.
                self.interval.min(RETRY.max(4 * started.elapsed()))
            };
            let rescan_at = Instant::now() + pause;
            let mut has_backlog = true;
            while Instant::now() < rescan_at {
                if self.watch.has_changes() {
                    sleep(SETTLE).await;
                    let scope = self.watch.take_changes();
                    has_backlog = true;
                    if !self.scan(scope).await? {
                        break;
                    }
                }
                // One batch at a time, so that neither kind of work starves the other.
                let indexer =
                    Indexer { context: self.writer.reader.context(), folder: &self.folder };
                has_backlog = has_backlog && indexer.step().await? > 0;
                if !has_backlog && !self.watch.has_changes() {
                    let _ = timeout_at(rescan_at, self.watch.changed()).await;
                }
            }
        }
    }

    /// Returns whether events cover all that it saw.
    async fn scan(&mut self, scope: Scope) -> Result<bool> {
        let lock = self.writer.owner.lock_for_scan(&self.folder.name).await?;
        let report = self.writer.scan_locked(&self.folder.name, scope, lock).await?;
        if report.stored + report.removed > 0 {
            (self.log)(&Event::Scanned(&report));
        }
        match &report.warning {
            Some(warning) => self.scan_fault.raise(warning.clone()),
            None => self.scan_fault.clear(),
        }
        let covered = self.watch.cover(report.directories);
        if let Err(cause) = &covered {
            self.watch_fault.raise(format!("polling, for want of file events: {cause}"));
        }
        self.watch.settle();
        self.state.set_following(true);
        Ok(covered.is_ok())
    }
}
