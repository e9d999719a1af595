//! `folders`: the verbs that write to the corpus.

use std::path::PathBuf;

use crate::corpus::Writer;
use crate::corpus::folders::Folder;
use crate::corpus::rules::Rules;
use crate::corpus::scan::ScanReport;
use crate::error::{Error, Result};

/// Tracks a folder and scans it. For one that is tracked already, it replaces the rules.
pub struct Add {
    pub path: PathBuf,
    /// The folder's own name unless one is given.
    pub name: Option<String>,
    pub rules: Rules,
}

/// Brings the copy of the named folder, or of all the owner's, up to date.
pub struct Scan(pub Option<String>);

/// Finishes the word index of the named folder, or of all the owner's.
pub struct Index(pub Option<String>);

/// Deletes a folder's copy.
pub struct Remove {
    pub name: String,
    /// Also if another home added it.
    pub force: bool,
}

impl Add {
    pub async fn run(self, writer: &Writer) -> Result<ScanReport> {
        let name = self.name.map(|name| name.parse()).transpose()?;
        writer.add_folder(&self.path, name, self.rules).await
    }
}

impl Scan {
    /// A folder that fails does not stop the others: its error comes back beside their reports.
    pub async fn run(self, writer: &Writer) -> Result<(Vec<ScanReport>, Option<Error>)> {
        writer.scan_folders(self.0.as_deref()).await
    }
}

impl Index {
    /// Returns how many files that took.
    pub async fn run(self, writer: &Writer) -> Result<u64> {
        writer.index_folders(self.0.as_deref()).await
    }
}

impl Remove {
    pub async fn run(self, writer: &Writer) -> Result<Folder> {
        writer.remove_folder(&self.name, self.force).await
    }
}
