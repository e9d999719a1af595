//! What every sink does, and what it leaves.

use super::sheet::Sheet;
use crate::db::wire::Cell;
use crate::error::{Error, ErrorCode, Result};
use crate::hint::Hint;
use crate::table::slice::digest::Digest;
use crate::table::slice::excerpt::Excerpt;
use crate::table::slice::staging::Staging;
use crate::text::size;

pub trait Sink: Send {
    /// The columns that it wants in PostgreSQL's binary form. Empty means none.
    fn binary_columns(&self) -> Vec<bool> {
        Vec::new()
    }

    fn write_row(&mut self, cells: &[Cell<'_>]) -> Result<()>;

    /// Called when no more rows are at hand for now.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Written>;
}

pub struct Written {
    pub product: Product,
    pub digest: Digest,
    /// What could mislead a reader of the result.
    pub remarks: Vec<Hint>,
}

pub enum Product {
    Inline {
        text: String,
        rows: Vec<Vec<Option<String>>>,
    },
    Excerpt(Excerpt),
    Streamed,
    Staged(Staging),
    /// Waits for the other sheets of its workbook.
    Sheet(Sheet),
}

pub fn check_size(bytes: u64, max_bytes: u64) -> Result<()> {
    if max_bytes == 0 || bytes <= max_bytes {
        return Ok(());
    }
    Err(Error::new(ErrorCode::Limit, format!("the result is larger than {}", size(max_bytes)))
        .with_hint(Hint::OverSizeLimit))
}
