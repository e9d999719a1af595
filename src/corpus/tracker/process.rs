//! The tracker as a process: locking the home, starting, stopping and reporting.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::Errno;
use rustix::process::{FlockType, Pid, Signal, fcntl_getlk, kill_process};
use serde::{Deserialize, Serialize};
use tokio::time::sleep;

use crate::corpus::folders::FolderStatus;
use crate::corpus::owner::open_private;
use crate::corpus::{Owner, Reader};
use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::hint::CorpusHint;
use crate::home::Home;

const LOCK: &str = "tracker.lock";
const LOG: &str = "tracker.log";
const MAX_LOG_BYTES: u64 = 5_000_000;
const STATE_VERSION: u32 = 1;
const POLL: Duration = Duration::from_millis(25);
/// How long `start` waits for the first scans, and `stop` for each of its two signals to work.
const SETTLE_WAIT: Duration = Duration::from_secs(5);

/// What the holder of the lock writes in it.
#[derive(Deserialize, Serialize)]
struct State {
    version: u32,
    #[serde(default)]
    database: String,
}

/// The right to be a home's tracker.
///
/// It is a POSIX record lock, so it ends with the process and the kernel names its holder: a pid
/// file can outlive its process and point at a stranger. Closing any descriptor of the file would
/// release it, so the tracker opens that file only here.
pub struct TrackerLock {
    file: File,
    home: Home,
}

impl TrackerLock {
    pub fn take(home: &Home, database: &str) -> Result<Self> {
        let path = home.create()?.join(LOCK);
        let mut file = open_private(&path)?;
        match fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive) {
            Err(Errno::AGAIN | Errno::ACCESS) => {
                return Err(Error::new(ErrorCode::Busy, "this home has a tracker already")
                    .with_hint(CorpusHint::TrackerRuns));
            }
            locked => locked.cannot("lock", &path)?,
        };
        let state =
            serde_json::json!(State { version: STATE_VERSION, database: database.to_owned() });
        file.set_len(0)
            .and_then(|()| file.write_all(state.to_string().as_bytes()))
            .cannot("write", &path)?;
        Ok(Self { file, home: home.clone() })
    }

    /// Keeps the log small. Fails once the lock file is gone, when nothing could stop this tracker.
    pub fn maintain(&self) -> Result<()> {
        let log = self.home.path().join(LOG);
        if fs::metadata(&log).is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
            let _ = File::create(&log);
        }
        if self.file.metadata().is_ok_and(|lock| lock.nlink() == 0) {
            return Err(Error::new(ErrorCode::Failed, "the tracker's home was deleted"));
        }
        Ok(())
    }
}

/// The running tracker's process id, which is 0 if it is in another PID namespace.
fn holder(home: &Home) -> Result<Option<i32>> {
    let path = home.path().join(LOCK);
    if !path.exists() {
        return Ok(None);
    }
    let lock = fcntl_getlk(open_private(&path)?, &FlockType::WriteLock.into());
    Ok(lock.cannot("inspect", &path)?.map(|lock| Pid::as_raw(lock.pid)))
}

/// Ends the tracker and waits for that. Returns whether there was one.
pub async fn stop(home: &Home) -> Result<bool> {
    let Some(pid) = holder(home)? else { return Ok(false) };
    for signal in [Signal::TERM, Signal::KILL] {
        if Pid::from_raw(pid).is_none_or(|pid| kill_process(pid, signal) == Err(Errno::PERM)) {
            break;
        }
        let sent = Instant::now();
        while sent.elapsed() < SETTLE_WAIT {
            if holder(home)? != Some(pid) {
                return Ok(true);
            }
            sleep(POLL).await;
        }
    }
    Err(Error::new(ErrorCode::Busy, "cannot stop the tracker from here")
        .with_hint("stop it as the user, and in the container or sandbox, that started it"))
}

#[derive(Debug, Serialize)]
pub struct Status {
    pub running: bool,
    pub pid: Option<i32>,
    /// The database that the tracker writes to, if it is not the one that these folders are in.
    pub other_database: Option<String>,
    pub log: PathBuf,
    /// Whether the folders are not listed because the local database is stopped.
    pub database_stopped: bool,
    pub folders: Vec<FolderStatus>,
}

/// Starts nothing.
pub async fn status(reader: &Reader, owner: &Owner) -> Result<Status> {
    let pid = holder(&owner.home)?;
    let database_stopped = !reader.database.is_uncreated() && reader.database.is_stopped().await;
    let listed = if database_stopped { Ok(Vec::new()) } else { reader.list_folders().await };
    let mut folders = listed.map_err(|error| {
        error.with_detail(if pid.is_some() {
            "the tracker is running"
        } else {
            "the tracker is stopped"
        })
    })?;
    for FolderStatus { folder, .. } in &mut folders {
        // A killed tracker's lease lingers.
        folder.watched &= pid.is_some() || folder.home != owner.id;
    }
    let state = pid.and_then(|_| fs::read(owner.home.path().join(LOCK)).ok());
    let state = state.and_then(|json| serde_json::from_slice::<State>(&json).ok());
    if state.as_ref().is_some_and(|state| state.version > STATE_VERSION) {
        return Err(Error::new(
            ErrorCode::NewerFormat,
            "the running tracker is from a newer release",
        )
        .with_hint(CorpusHint::TrackerIsNewer));
    }
    let other_database =
        state.map(|state| state.database).filter(|it| it != reader.database.reference());
    Ok(Status {
        running: pid.is_some(),
        pid,
        other_database,
        log: owner.home.path().join(LOG),
        database_stopped,
        folders,
    })
}

/// Spawns `tracker`, a command that runs a [`Tracker`](super::Tracker), unless one runs already.
pub async fn start(reader: &Reader, owner: &Owner, mut tracker: Command) -> Result<Status> {
    if let Some(keyword) = reader.database.relative_file() {
        return Err(Error::usage(format!("{keyword} is a relative path"))
            .with_hint("the tracker runs in another folder, so give the absolute path"));
    }
    reader.folders_to_write().await?;
    let mut status = self::status(reader, owner).await?;
    let mut child = None;
    if !status.running {
        tracker.env("CTXD_HOME", owner.home.path()).stdin(Stdio::null()).stdout(Stdio::null());
        // Any other working directory might be on a disk that its user wants to unmount.
        tracker.stderr(open_private(&status.log)?).current_dir("/");
        child = Some(tracker.spawn().cannot("run", tracker.get_program().as_ref())?);
    }
    let started = Instant::now();
    loop {
        if let Some(other) = &status.other_database {
            return Err(Error::new(
                ErrorCode::Busy,
                format!("this home's tracker runs on another database, {other}"),
            )
            .with_hint(CorpusHint::TrackerElsewhere));
        }
        let mut own = status.folders.iter().map(|it| &it.folder).filter(|it| it.home == owner.id);
        let settled = own.all(|folder| {
            let is_fresh = folder.watched && !folder.is_behind;
            is_fresh || folder.last_error.is_some()
        });
        if status.running && (settled || started.elapsed() > SETTLE_WAIT) {
            return Ok(status);
        }
        let exited = child.as_mut().is_none_or(|child| !matches!(child.try_wait(), Ok(None)));
        sleep(2 * POLL).await;
        status = self::status(reader, owner).await?;
        // A child that lost a race to start has exited too, but then the winner is running.
        if exited && !status.running {
            return Err(Error::new(ErrorCode::Failed, "the tracker ended as soon as it began")
                .with_hint(format!("see {}", status.log.display())));
        }
    }
}
