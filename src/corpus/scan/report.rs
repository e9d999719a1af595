//! What a scan stored, and what it skipped and why.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use crate::corpus::skipped::{Reason, Tally};

#[derive(Debug, Default, Serialize)]
pub struct ScanReport {
    pub folder: String,
    pub root: String,
    pub database: String,
    /// New or changed files that this scan wrote.
    pub stored: u64,
    pub stored_bytes: u64,
    pub unchanged: u64,
    pub removed: u64,
    /// Files whose content this scan read, stored or not.
    pub read: u64,
    /// A skipped directory counts once.
    pub skipped: BTreeMap<Reason, Tally>,
    /// By the encoding that they were read in.
    pub transcoded: BTreeMap<&'static str, Tally>,
    /// Those among them whose encoding is a guess.
    pub guessed: Tally,
    /// Documents that are stored as their extracted text.
    pub extracted: Tally,
    /// Those among them with pages that gave no text, each with the pages' numbers.
    pub textless_pages: Tally,
    /// Those with parts that could not be read, each with what they are.
    pub partly_read: Tally,
    /// Those with pictures, in which no text is read.
    pub with_pictures: Tally,
    /// Why part of the copy was kept as it was.
    pub warning: Option<String>,
    /// Files that `search` cannot rank yet.
    pub unindexed_files: u64,
    #[serde(skip)]
    pub elapsed: Duration,
    /// The directories that the scan listed, from the root.
    #[serde(skip)]
    pub directories: Vec<String>,
}

impl ScanReport {
    pub(super) fn skip(&mut self, reason: Reason, relative: &str) {
        self.skipped.entry(reason).or_default().add(relative);
    }
}
