//! Comparing a stored result with a fresh one. Rows compare as multisets.

use serde::Serialize;

use super::document::Document;
use super::stored::{Fresh, Stored};
use crate::table::Column;
use crate::table::slice::{RowsHash, TextRow, is_same_value};

#[derive(Serialize)]
pub struct Difference {
    /// Of the block.
    pub line: usize,
    /// `None` where the report holds no result for the statement.
    pub stored_row_count: Option<u64>,
    /// `None` where the result's statement is gone.
    pub row_count: Option<u64>,
    /// The stored names and the fresh ones, if they differ.
    pub columns: Option<[TextRow; 2]>,
    pub removed: Vec<TextRow>,
    pub added: Vec<TextRow>,
    /// Whether `removed` and `added` cover all rows, and not only the first.
    pub complete: bool,
}

pub fn differences(document: &Document, results: &[Fresh<'_>]) -> Vec<Difference> {
    let mut differences = Vec::new();
    for (at, block) in document.blocks.iter().enumerate() {
        let fresh = Vec::from_iter(results.iter().filter(|result| result.block == at));
        for nth in 0..fresh.len().max(block.results.len()) {
            differences.extend(Difference::between(
                block.line,
                block.results.get(nth),
                fresh.get(nth).copied(),
            ));
        }
    }
    differences
}

impl Difference {
    /// `None` if the two agree.
    fn between(line: usize, stored: Option<&Stored>, fresh: Option<&Fresh<'_>>) -> Option<Self> {
        let counted = Self {
            line,
            stored_row_count: stored.map(|it| it.marker.rows),
            row_count: fresh.map(|it| it.outcome.row_count()),
            columns: None,
            removed: Vec::new(),
            added: Vec::new(),
            complete: false,
        };
        let (Some(stored), Some(fresh)) = (stored, fresh) else { return Some(counted) };
        if stored.labels != fresh.labels() {
            return Some(Self {
                columns: Some([stored.labels.clone(), fresh.labels()]),
                ..counted
            });
        }
        let (columns, kept) = (fresh.columns(), &fresh.excerpt.rows);
        let hashes = stored.marker.hashes.as_ref();
        let compared = if hashes.is_some() { fresh.shown() } else { kept };
        let (removed, added) = unpaired(&stored.rows, compared, columns);
        let complete = hashes.is_none() && fresh.outcome.row_count() == kept.len() as u64;
        let has_same_rows = match hashes {
            Some(hashes) => {
                let is_unedited = hashes.shown == RowsHash::of(&stored.rows, columns).hex();
                is_unedited && hashes.all == fresh.excerpt.hash.hex()
            }
            None => complete && removed.is_empty() && added.is_empty(),
        };
        let agrees = has_same_rows && counted.stored_row_count == counted.row_count;
        (!agrees).then_some(Self { removed, added, complete, ..counted })
    }
}

/// The rows of each side that are left once equal ones are paired.
fn unpaired(old: &[TextRow], new: &[TextRow], columns: &[Column]) -> (Vec<TextRow>, Vec<TextRow>) {
    let is_same = |one: &TextRow, other: &TextRow| {
        one.iter().zip(other).zip(columns).all(|(values, column)| match values {
            (Some(one), Some(other)) => is_same_value(one, other, column),
            (one, other) => one == other,
        })
    };
    let (mut removed, mut added) = (Vec::new(), new.to_vec());
    for row in old {
        match added.iter().position(|other| is_same(row, other)) {
            Some(at) => drop(added.remove(at)),
            None => removed.push(row.clone()),
        }
    }
    (removed, added)
}
