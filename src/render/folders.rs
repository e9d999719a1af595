//! Tracked folders, their scans and the tracker.

use std::fmt::{self, Display};
use std::time::Duration;

use serde::{Serialize, Serializer};

use crate::corpus::folders::FolderStatus;
use crate::corpus::scan::ScanReport;
use crate::corpus::skipped::Tally;
use crate::corpus::tracker::{Event, Status};
use crate::hint::{Stale, Staleness};
use crate::text::{age, count, elapsed, listing, one_line, shorten, size};

const EXAMPLES_SHOWN: usize = 3;
const MAX_EXAMPLE_BYTES: usize = 120;

impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.examples.iter().take(EXAMPLES_SHOWN);
        let shown = shown.map(|path| one_line(&shorten(path, MAX_EXAMPLE_BYTES)).into_owned());
        f.write_str(&listing(shown, self.count as usize))
    }
}

fn summary(report: &ScanReport) -> String {
    let ScanReport { folder, unchanged, removed, database, .. } = report;
    let (files, bytes) = (count(report.stored, "file"), size(report.stored_bytes));
    let time = elapsed(report.elapsed);
    format!(
        "{folder}: stored {files} ({bytes}), {unchanged} unchanged, {removed} removed · {time} · db {database}"
    )
}

impl Display for ScanReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&summary(self))?;
        for (encoding, paths) in &self.transcoded {
            write!(f, "\n  transcoded from {encoding}: {paths}")?;
        }
        for (what, paths) in [
            ("extracted", &self.extracted),
            ("without text", &self.textless_pages),
            ("parts not read", &self.partly_read),
            ("pictures not read", &self.with_pictures),
        ] {
            if paths.count > 0 {
                write!(f, "\n  {what}: {paths}")?;
            }
        }
        for (reason, paths) in &self.skipped {
            write!(f, "\n  skipped, {reason}: {paths}")?;
        }
        self.warning.iter().try_for_each(|warning| write!(f, "\n  warning: {warning}"))
    }
}

impl Display for FolderStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let folder = &self.folder;
        let (files, bytes) = (count(self.files, "file"), size(self.size_bytes));
        let watched = match (folder.watched, folder.is_behind) {
            (true, true) => "watched, catching up",
            (true, false) => "watched",
            (false, _) => "not watched",
        };
        write!(f, "{} · {}:{} · {files}, {bytes}", folder.name, folder.host, folder.root)?;
        write!(f, " · {} · {watched}", last_scan(folder.age))?;
        folder.last_error.iter().try_for_each(|error| write!(f, "\n  last error: {error}"))
    }
}

fn last_scan(since: Option<Duration>) -> String {
    since
        .map_or("no good scan yet".into(), |time| format!("last good scan {}", age(time.as_secs())))
}

impl Display for Stale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} may be stale: {}", self.folder, self.reason)
    }
}

impl Display for Staleness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ScanFailed { age, error } => write!(f, "{}; {error}", last_scan(*age)),
            Self::FirstScanUnfinished => {
                f.write_str("its first scan has not finished, so files are missing")
            }
            Self::ScanUnfinished => f.write_str(
                "a scan is changing it or was cut short, so a file may be old, missing or there twice",
            ),
            Self::Unwatched { age } => write!(f, "{}, and no tracker follows it", last_scan(*age)),
            Self::TrackerBehind => {
                f.write_str("the tracker has seen changes that it has yet to store")
            }
        }
    }
}

impl Serialize for Staleness {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.pid, &self.other_database) {
            (None, _) => write!(f, "stopped")?,
            (Some(pid), None) => write!(f, "running · pid {pid}")?,
            (Some(pid), Some(other)) => {
                write!(f, "running on another database, {other} · pid {pid}")?
            }
        }
        write!(f, " · log {}", self.log.display())?;
        if self.database_stopped {
            write!(f, "\nthe local database is stopped, so its folders are not listed")?;
        }
        self.folders.iter().try_for_each(|folder| write!(f, "\n{folder}"))
    }
}

impl Display for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Started { database } => write!(f, "tracking · db {database}"),
            Self::Stopped => f.write_str("stopped"),
            Self::Scanned(report) => f.write_str(&summary(report)),
            Self::Failed { folder: Some(folder), cause } => write!(f, "{folder}: {cause}"),
            Self::Failed { folder: None, cause } => f.write_str(cause),
            Self::Recovered { folder: Some(folder) } => write!(f, "{folder}: up to date again"),
            Self::Recovered { folder: None } => f.write_str("the database answers again"),
        }
    }
}
