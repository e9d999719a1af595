//! Whether a folder's copy may differ from the disk.

use std::time::Duration;

use tokio::time::timeout;

use super::folders::Folder;
use super::owner::host_name;
use super::scan::{CHECKED_ENTRIES, fingerprint_on_disk};
use super::{CorpusPath, Reader};
use crate::control::blocking;
use crate::hint::{Stale, Staleness};

/// For a network disk that has stopped answering.
const DISK_TIMEOUT: Duration = Duration::from_secs(2);

impl Folder {
    /// Why the copy may differ from the folder, as far as the database knows.
    fn staleness(&self) -> Option<Staleness> {
        let age = self.age;
        Some(match &self.last_error {
            Some(error) => Staleness::ScanFailed { age, error: error.clone() },
            None if self.last_good_scan.is_none() => Staleness::FirstScanUnfinished,
            None if self.is_changing => Staleness::ScanUnfinished,
            None if !self.watched => Staleness::Unwatched { age },
            None if self.is_behind => Staleness::TrackerBehind,
            None => return None,
        })
    }
}

impl Reader {
    /// A small folder on this host that no tracker follows is compared with the disk.
    pub(super) async fn stale(&self, folders: &[Folder], scope: &CorpusPath) -> Vec<Stale> {
        let (mut stale, mut unwatched) = (Vec::new(), Vec::new());
        for folder in folders.iter().filter(|it| scope.folder().is_none_or(|name| name == it.name))
        {
            let Some(reason) = folder.staleness() else { continue };
            let can_compare = folder.fingerprint.is_some() && folder.host == host_name();
            if matches!(reason, Staleness::Unwatched { .. }) && can_compare {
                unwatched.push(folder.clone());
            }
            stale.push(Stale { folder: folder.name.clone(), reason });
        }
        if unwatched.is_empty() {
            return stale;
        }
        let comparing = blocking(move || {
            let mut entries_left = CHECKED_ENTRIES;
            unwatched.retain(|it| fingerprint_on_disk(it, &mut entries_left) == it.fingerprint);
            Ok(unwatched)
        });
        if let Ok(Ok(current)) = timeout(DISK_TIMEOUT, self.call.bound(comparing)).await {
            stale.retain(|it| current.iter().all(|folder| folder.name != it.folder));
        }
        stale
    }
}
