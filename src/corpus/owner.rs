//! Which home a folder belongs to. Only that home scans it.

use std::fs::{self, File, OpenOptions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::path::document_id;
use crate::error::{IoContext, Result};
use crate::home::Home;

const LOCK_POLL: Duration = Duration::from_millis(25);

#[derive(Clone, Debug)]
pub struct Owner {
    pub home: Home,
    /// Made up once and kept in the home: host names and paths both repeat across containers.
    pub id: String,
    pub host: String,
}

impl Owner {
    pub fn of(home: Home) -> Result<Self> {
        let host = host_name();
        let path = home.create()?.join("id");
        if !path.exists() {
            let mut staged = tempfile::NamedTempFile::new_in(home.path()).cannot("write", &path)?;
            let id = document_id(&format!("{host}{:?}{:?}", staged.path(), SystemTime::now()));
            writeln!(staged, "{id}")
                .and_then(|()| staged.as_file().sync_all())
                .cannot("write", &path)?;
            match staged.persist_noclobber(&path) {
                Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => {
                    return Err(lost.error).cannot("write", &path);
                }
                _ => {}
            }
        }
        let id = fs::read_to_string(&path).cannot("read", &path)?.trim().to_owned();
        Ok(Self { home, id, host })
    }

    /// Waits until no other process scans `folder`. The lock ends with the file, or with the process.
    pub(super) async fn lock_for_scan(&self, folder: &str) -> Result<File> {
        let path = self.home.path().join(format!("scan-{}.lock", &document_id(folder)[..16]));
        let file = open_private(&path)?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(fs::TryLockError::WouldBlock) => tokio::time::sleep(LOCK_POLL).await,
                Err(fs::TryLockError::Error(cause)) => return Err(cause).cannot("lock", &path),
            }
        }
    }
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// Opens a file in the home for appending, creating it for this user alone.
pub fn open_private(path: &Path) -> Result<File> {
    OpenOptions::new().create(true).append(true).mode(0o600).open(path).cannot("open", path)
}
