//! The documents in scope whose text is not stored, or not all of it, which no search can find.

use std::collections::BTreeMap;

use super::answer::{Completion, Remarks, Stop};
use super::remark::Remark;
use crate::corpus::CorpusPath;
use crate::corpus::extract::Gaps;
use crate::corpus::globs::FileFilter;
use crate::corpus::reader::Rows;
use crate::corpus::skipped::{Reason, Tally};
use crate::error::Result;

#[derive(Default)]
pub struct Unsearched {
    refused: BTreeMap<Reason, Tally>,
    partial: Tally,
    with_pictures: Tally,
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
                None => {
                    let gaps: Gaps = serde_json::from_value(row.get("gaps")?).unwrap_or_default();
                    if let Some(named) = gaps.naming(path) {
                        found.partial.add(&named);
                    } else if gaps.pictures {
                        found.with_pictures.add(path);
                    }
                }
            }
        }
        Ok(found)
    }

    /// Whether `prefix` is a directory on disk, although nothing in it may be stored.
    pub fn lies_below(&self, prefix: &CorpusPath) -> bool {
        self.refused.values().any(|paths| paths.examples[0] != prefix.as_str())
    }

    /// For a listing of paths, which has every document that is stored at all.
    pub fn wholly(self) -> Self {
        Self { refused: self.refused, ..Self::default() }
    }

    /// Most pictures are logos and photographs, so they are brought up only after a miss.
    pub fn disclose(self, is_miss: bool, completion: &mut Completion, remarks: &mut Remarks) {
        for (reason, documents) in self.refused {
            remarks.unsearched += documents.count;
            remarks.notes.push(Remark::NotSearched { reason, documents });
        }
        if self.partial.count > 0 {
            remarks.unsearched += self.partial.count;
            remarks.notes.push(Remark::PartlySearched(self.partial));
        }
        if is_miss && self.with_pictures.count > 0 {
            remarks.notes.push(Remark::Pictures(self.with_pictures));
        }
        if remarks.unsearched > 0 {
            *completion = completion.stopped_by.or(Some(Stop::Unsearched)).into();
        }
    }
}
