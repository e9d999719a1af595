//! Rows → an excerpt.

use super::contract::{Product, Sink, Written, check_size};
use crate::db::wire::Cell;
use crate::error::Result;
use crate::table::Column;
use crate::table::slice::digest::Digest;
use crate::table::slice::excerpt::Excerpt;

/// Enough for a chart of every day in ten years.
const MAX_ROWS: usize = 5000;
const MAX_BYTES: u64 = 1_000_000;

pub struct ExcerptSink {
    excerpt: Excerpt,
    columns: Vec<Column>,
    bytes: u64,
    max_bytes: u64,
}

impl ExcerptSink {
    pub fn new(columns: &[Column], max_bytes: u64) -> Self {
        Self { excerpt: Excerpt::default(), columns: columns.to_vec(), bytes: 0, max_bytes }
    }
}

impl Sink for ExcerptSink {
    fn write_row(&mut self, cells: &[Cell<'_>]) -> Result<()> {
        let text = |cell: &Cell<'_>| cell.map(|value| String::from_utf8_lossy(value).into_owned());
        let row = cells.iter().map(text).collect();
        self.excerpt.hash.add(&row, &self.columns);
        self.bytes += cells.iter().flatten().map(|value| value.len() as u64).sum::<u64>();
        if self.excerpt.rows.len() < MAX_ROWS && self.bytes <= MAX_BYTES {
            self.excerpt.rows.push(row);
        }
        check_size(self.bytes, self.max_bytes)
    }

    fn finish(self: Box<Self>) -> Result<Written> {
        let product = Product::Excerpt(self.excerpt);
        Ok(Written { product, digest: Digest::default(), remarks: Vec::new() })
    }
}
