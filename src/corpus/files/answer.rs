//! A verb's result, with what the caller should know about it.

use std::fmt::{self, Display};

use serde::Serialize;
use serde_json::{Value, json};

use super::remark::Remark;
use crate::corpus::folders::Folder;
use crate::corpus::{CorpusPath, Reader};
use crate::hint::Stale;

#[derive(Debug, Serialize)]
pub struct Found<T> {
    #[serde(flatten)]
    pub result: T,
    #[serde(flatten)]
    pub remarks: Remarks,
}

#[derive(Debug, Serialize)]
pub struct Remarks {
    pub notes: Vec<Remark>,
    /// The folders in scope whose copy may differ from the disk.
    pub stale: Vec<Stale>,
    /// How many documents in scope could not be searched, or only in part. The notes say why.
    #[serde(skip_serializing_if = "is_zero")]
    pub unsearched: u64,
    pub database: String,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl<T> Found<T> {
    pub(super) fn noting(mut self, note: Option<Remark>) -> Self {
        self.remarks.notes.extend(note);
        self
    }
}

impl Found<Completion> {
    /// With the hits that a receiver has kept.
    pub fn with_hits(self, text: String, items: Vec<Value>) -> Answer {
        let result = json!(Listing { items, completion: self.result });
        Answer { text, result, remarks: self.remarks }
    }
}

/// The result of a verb. It displays as the text that the command prints, and serializes as its JSON.
#[derive(Debug, Serialize)]
pub struct Answer {
    #[serde(skip)]
    pub(crate) text: String,
    #[serde(flatten)]
    result: Value,
    #[serde(flatten)]
    pub(crate) remarks: Remarks,
}

impl<T: Display + Serialize> From<Found<T>> for Answer {
    fn from(Found { result, remarks }: Found<T>) -> Self {
        Self { text: result.to_string(), result: json!(result), remarks }
    }
}

impl Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Reader {
    pub(super) async fn found<T>(
        &self,
        result: T,
        folders: &[Folder],
        scope: &CorpusPath,
    ) -> Found<T> {
        let standby = self.context().stale_standby().await.ok().flatten();
        let no_folders = folders.is_empty().then(|| Remark::NoFolders(self.no_folders_hint()));
        let remarks = Remarks {
            notes: standby.map(Remark::StaleStandby).into_iter().chain(no_folders).collect(),
            stale: self.stale(folders, scope).await,
            unsearched: 0,
            database: self.database.label().to_owned(),
        };
        Found { result, remarks }
    }
}

/// The most results that the caller wants. Zero means all.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limit(pub u32);

impl Limit {
    pub(super) fn is_reached(self, taken: usize) -> bool {
        self.0 != 0 && taken >= self.0 as usize
    }

    /// How many results show whether there are too many.
    pub(super) fn and_one_more(self) -> usize {
        if self.0 == 0 { usize::MAX } else { self.0 as usize + 1 }
    }

    pub(super) fn note(self, completion: Completion) -> Option<Remark> {
        (completion.stopped_by == Some(Stop::Limit)).then_some(Remark::StoppedAtLimit(self.0))
    }
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    Limit,
    /// The receiver took no more.
    Output,
    /// Some files are not in the word index yet.
    Indexing,
    /// Some documents have no stored text.
    Unsearched,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Completion {
    pub complete: bool,
    pub stopped_by: Option<Stop>,
}

impl From<Option<Stop>> for Completion {
    fn from(stopped_by: Option<Stop>) -> Self {
        Self { complete: stopped_by.is_none(), stopped_by }
    }
}

/// Displays as one item a line.
#[derive(Debug, Serialize)]
pub struct Listing<T> {
    pub items: Vec<T>,
    #[serde(flatten)]
    pub completion: Completion,
}

impl<T> Listing<T> {
    pub(super) fn new(mut items: Vec<T>, limit: Limit) -> Self {
        let is_cut = limit.is_reached(items.len().saturating_sub(1));
        if is_cut {
            items.truncate(limit.0 as usize);
        }
        Self { items, completion: is_cut.then_some(Stop::Limit).into() }
    }
}

impl<T: Display> Display for Listing<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.items.iter().try_for_each(|item| writeln!(f, "{item}"))
    }
}
