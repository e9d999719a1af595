//! Why a tracked folder's copy may differ from the disk.

use std::time::Duration;

use serde::Serialize;

#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
pub struct Stale {
    pub folder: String,
    pub reason: Staleness,
}

/// `age` is the time since the last good scan, if there was one.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Staleness {
    ScanFailed {
        age: Option<Duration>,
        error: String,
    },
    FirstScanUnfinished,
    /// A scan is changing the copy, or was cut short.
    ScanUnfinished,
    Unwatched {
        age: Option<Duration>,
    },
    TrackerBehind,
}
