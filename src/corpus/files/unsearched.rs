//! The documents in scope whose text is not stored, which no search can find.

use std::collections::BTreeMap;

use super::answer::{Completion, Remarks, Stop};
use super::remark::Remark;
use crate::corpus::CorpusPath;
use crate::corpus::globs::FileFilter;
use crate::corpus::reader::Rows;
use crate::corpus::skipped::{Reason, Tally};
use crate::error::Result;

#[derive(Default)]
pub struct Unsearched {
    refused: BTreeMap<Reason, Tally>,
    /// Stored but for pages that gave no text.
    partial: Tally,
}

impl Unsearched {
    /// From the rows of `unsearched.sql`.
    pub async fn read(rows: &mut Rows, filter: &FileFilter) -> Result<Self> {
        let mut found = Self::default();
        while let Some(row) = rows.next().await? {
            let path = row.get("path")?;
            match row.get::<Option<&str>>("reason")?.and_then(Reason::from_slug) {
                _ if !filter.admits(path) => {}
                Some(reason) => found.refused.entry(reason).or_default().add(path),
                None => found.partial.add(path),
            }
        }
        Ok(found)
    }

    /// Whether `prefix` is a directory on disk, although nothing in it may be stored.
    pub fn lies_below(&self, prefix: &CorpusPath) -> bool {
        self.refused.values().any(|paths| paths.examples[0] != prefix.as_str())
    }

    /// Most pages without text are blank, so they are brought up only after a miss.
    pub fn disclose(self, is_miss: bool, completion: &mut Completion, remarks: &mut Remarks) {
        for (reason, documents) in self.refused {
            remarks.unsearched += documents.count;
            remarks.notes.push(Remark::NotSearched { reason, documents });
        }
        if is_miss && self.partial.count > 0 {
            remarks.notes.push(Remark::TextlessPages(self.partial));
        }
        if remarks.unsearched > 0 {
            *completion = completion.stopped_by.or(Some(Stop::Unsearched)).into();
        }
    }
}
