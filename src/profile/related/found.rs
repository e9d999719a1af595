//! What a walk found, and where it could not go.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use crate::db::StaleStandby;
use crate::profile::remark::{Remark, Unread};
use crate::table::Column;
use crate::table::slice::JsonRow;

/// Each value in PostgreSQL's text form.
pub type Row = Vec<Option<String>>;

pub struct RelatedRows {
    /// The tables that have related rows, in the order in which they were reached.
    pub items: Vec<RelatedTable>,
    /// The tables that may have more.
    pub unfollowed: BTreeSet<(String, Obstacle)>,
    /// The table that was asked about.
    pub root: String,
    /// The keys that match no row, each as a condition.
    pub unmatched: Vec<String>,
    pub shows_values: bool,
    pub row_security: Option<Remark>,
    pub cautions: Vec<StaleStandby>,
    pub database: String,
}

pub struct RelatedTable {
    pub table: String,
    /// The joins that first led to its rows.
    pub via: Vec<Via>,
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
    /// The names of the columns in which some value shows as its shape.
    pub masked: Vec<String>,
    /// The file that holds the rows, unless they are shown inline.
    pub path: Option<PathBuf>,
}

/// A join. Every name in it is as a query must write it.
#[derive(Clone, PartialEq, Serialize)]
pub struct Via {
    pub table: String,
    pub columns: Vec<String>,
    pub references: String,
    pub referenced_columns: Vec<String>,
    pub inferred: bool,
}

/// Why a join was not followed. None of the rows that it leads to are kept.
#[derive(Clone, Eq, Ord, PartialEq, PartialOrd)]
pub enum Obstacle {
    Unindexed {
        columns: Vec<String>,
        rows: u64,
        /// The budget under which it is scanned.
        needs: Duration,
    },
    TooManyRows,
    /// Another session waited for a lock of ours, which ended the snapshot.
    GaveWay,
    Unread(Unread),
    /// The table was not sampled, so a join that only its values show is unknown.
    Unsampled(Unread),
}

impl RelatedTable {
    /// Each row as a JSON object.
    pub fn objects(&self) -> impl Iterator<Item = Vec<u8>> {
        let encoder = JsonRow::new(&self.columns);
        self.rows.iter().map(move |row| {
            let cells = Vec::from_iter(row.iter().map(|cell| cell.as_deref().map(str::as_bytes)));
            let mut object = Vec::new();
            encoder.write(&cells, &mut object);
            object
        })
    }
}
