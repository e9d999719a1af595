//! What the tracker has to report.

use crate::corpus::scan::ScanReport;

pub enum Event<'a> {
    Started {
        database: &'a str,
    },
    Stopped,
    /// A scan changed the copy.
    Scanned(&'a ScanReport),
    /// Without a folder, it is the database that fails or recovers.
    Failed {
        folder: Option<&'a str>,
        cause: &'a str,
    },
    Recovered {
        folder: Option<&'a str>,
    },
}

pub type Log = fn(&Event<'_>);

/// Logs a fault once, however often it recurs.
pub struct FaultLog {
    folder: Option<String>,
    fault: Option<String>,
    log: Log,
}

impl FaultLog {
    pub fn new(folder: Option<&str>, log: Log) -> Self {
        Self { folder: folder.map(str::to_owned), fault: None, log }
    }

    pub fn raise(&mut self, cause: String) {
        if self.fault.as_ref() != Some(&cause) {
            (self.log)(&Event::Failed { folder: self.folder.as_deref(), cause: &cause });
        }
        self.fault = Some(cause);
    }

    pub fn clear(&mut self) {
        if self.fault.take().is_some() {
            (self.log)(&Event::Recovered { folder: self.folder.as_deref() });
        }
    }
}
