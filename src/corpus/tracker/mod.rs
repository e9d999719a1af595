//! The tracker: one process a home, which keeps that home's folders fresh.

mod follow;
mod log;
mod process;
mod state;
mod watch;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_postgres::types::Type;

pub use log::Event;
pub use process::{Status, start, status, stop};

use self::follow::Follower;
use self::log::{FaultLog, Log};
use self::process::TrackerLock;
use self::state::FolderState;
use super::{Writer, sql};
use crate::error::{Error, ErrorCode, Result};

/// How soon a folder that was added or removed is noticed.
const TICK: Duration = Duration::from_millis(500);
/// Readers take a folder for watched until its lease runs out, as it does after `kill -9`.
const LEASE: Duration = Duration::from_secs(10);
const RENEWAL: Duration = Duration::from_secs(3);
const RELEASE_WAIT: Duration = Duration::from_secs(2);

/// Keeps a writer's folders fresh.
#[derive(Clone)]
pub struct Tracker {
    pub writer: Writer,
    /// The time between scans of everything.
    pub interval: Duration,
    pub log: Log,
}

impl Tracker {
    /// Runs until `stop` resolves.
    pub async fn run(&self, stop: impl Future<Output = ()>) -> Result<()> {
        let database = self.writer.database();
        let lock = TrackerLock::take(&self.writer.owner.home, database.reference())?;
        (self.log)(&Event::Started { database: database.label() });
        let mut supervisor = Supervisor {
            tracker: self,
            tasks: HashMap::new(),
            leased: None,
            changed: Arc::default(),
        };
        tokio::select! {
            error = supervisor.run(&lock) => return Err(error),
            () = stop => {}
        }
        drop(supervisor);
        // If this fails the leases run out by themselves.
        let _ = timeout(RELEASE_WAIT, self.lease(&Lease::default())).await;
        (self.log)(&Event::Stopped);
        Ok(())
    }

    /// Marks the owner's other folders as not watched.
    async fn lease(&self, Lease { watched, behind }: &Lease) -> Result<u64> {
        if watched.is_empty() && self.writer.reader.folders().await?.is_empty() {
            return Ok(0);
        }
        let connection = self.writer.database().connection().await?;
        Ok(connection
            .execute_typed(
                sql!("renew_watch"),
                &[
                    (&self.writer.owner.id, Type::TEXT),
                    (&watched, Type::TEXT_ARRAY),
                    (&LEASE.as_secs_f64(), Type::FLOAT8),
                    (&behind, Type::TEXT_ARRAY),
                ],
            )
            .await?)
    }
}

/// What the tracker tells readers, by folder name.
#[derive(Default, PartialEq)]
struct Lease {
    watched: Vec<String>,
    behind: Vec<String>,
}

struct Supervisor<'a> {
    tracker: &'a Tracker,
    /// By the folder's generation.
    tasks: HashMap<String, Task>,
    leased: Option<(Lease, Instant)>,
    changed: Arc<Notify>,
}

struct Task {
    handle: JoinHandle<()>,
    state: Arc<FolderState>,
}

impl Drop for Task {
    fn drop(&mut self) {
        self.handle.abort();
    }
}

impl Supervisor<'_> {
    /// Ends only on what waiting cannot cure.
    async fn run(&mut self, lock: &TrackerLock) -> Error {
        let mut faults = FaultLog::new(None, self.tracker.log);
        loop {
            if let Err(error) = lock.maintain() {
                return error;
            }
            match self.tick().await {
                Ok(()) => faults.clear(),
                Err(error)
                    if matches!(
                        error.code(),
                        ErrorCode::NewerFormat | ErrorCode::NotInitialized
                    ) =>
                {
                    return error;
                }
                Err(error) => faults.raise(error.to_string()),
            }
            let _ = timeout(TICK, self.changed.notified()).await;
        }
    }

    async fn tick(&mut self) -> Result<()> {
        let folders = self.tracker.writer.select_folders(None).await?;
        self.tasks.retain(|generation, task| {
            !task.handle.is_finished() && folders.iter().any(|it| it.generation == *generation)
        });
        let mut lease = Lease::default();
        for folder in folders {
            let task = self.tasks.entry(folder.generation.clone()).or_insert_with(|| {
                let state = Arc::new(FolderState::new(Arc::clone(&self.changed)));
                let Tracker { writer, interval, log } = self.tracker.clone();
                let follower = Follower::new(writer, interval, log, &folder, Arc::clone(&state));
                Task { state, handle: tokio::spawn(follower.run()) }
            });
            if task.state.is_behind() {
                lease.behind.push(folder.name.clone());
            }
            if task.state.is_following() {
                lease.watched.push(folder.name);
            }
        }
        let is_current =
            |(last, when): &(Lease, Instant)| *last == lease && when.elapsed() <= RENEWAL;
        if !self.leased.as_ref().is_some_and(is_current) {
            self.tracker.lease(&lease).await?;
            self.leased = Some((lease, Instant::now()));
        }
        Ok(())
    }
}
