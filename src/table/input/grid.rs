//! A file as rows of cells, and what its format says about them.

use std::ops::ControlFlow;

use super::reading::Reading;
use super::row::{MAX_COLUMNS, Row};
use super::sql_type::SqlType;
use crate::error::Result;

/// Enough rows for a title, a header and a sample of what each column holds.
const HEAD_ROWS: usize = 120;
const HEAD_BYTES: usize = 16 * 1024 * 1024;
/// A header and two rows, however long they are.
const MIN_HEAD_ROWS: usize = 3;
const ROWS_BETWEEN_CHECKS: u64 = 1024;

pub type Visit<'a> = dyn FnMut(&mut Row) -> Result<ControlFlow<()>> + 'a;

/// A format's reader.
pub trait RowSource: Send {
    /// Visits the rows from the first on, empty ones too, until `visit` breaks off.
    fn scan(&self, reading: &Reading, visit: &mut Visit<'_>) -> Result<()>;
}

/// Whether the first row names the columns.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Heading {
    Usual,
    /// In a list or a pipe.
    Unusual,
    /// As `Unusual`, but commas or the like may be either delimiters or part of each value.
    Unknown,
    Present,
    /// The names come from elsewhere.
    Known(Vec<String>),
}

pub struct Grid {
    rows: Box<dyn RowSource>,
    pub heading: Heading,
    /// Whether the first row only repeats names that are known.
    pub skips_first_row: bool,
    /// Whether a delimiter parts the cells, so that a row can have too many or too few by mistake.
    pub is_delimited: bool,
    /// Whether a person may have laid it out, with titles, gaps, totals and notes.
    pub is_loose: bool,
    /// Whether the delimiter is the one that goes with decimal commas.
    pub has_semicolons: bool,
    /// The columns' types, where the file or its manifest gives them.
    pub types: Vec<Option<SqlType>>,
    /// Whether a program wrote the values as those types, and nobody has changed them.
    pub is_trusted: bool,
}

impl Grid {
    pub fn new(rows: impl RowSource + 'static, heading: Heading) -> Self {
        Self {
            rows: Box::new(rows),
            heading,
            skips_first_row: false,
            is_delimited: false,
            is_loose: false,
            has_semicolons: false,
            types: Vec::new(),
            is_trusted: false,
        }
    }

    /// Visits the rows that the options leave in. In a loose grid, empty rows only make gaps.
    pub fn scan(
        &self,
        reading: &Reading,
        mut visit: impl FnMut(&Row) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let (mut seen, mut gap) = (0, 0);
        self.rows.scan(reading, &mut |row| {
            seen += 1;
            if seen % ROWS_BETWEEN_CHECKS == 0 {
                reading.call.check()?;
            }
            if (seen == 1 && self.skips_first_row) || !reading.options().includes(row.line) {
                return Ok(ControlFlow::Continue(()));
            }
            if row.width() > MAX_COLUMNS {
                return Err(reading.over_limit(&format!("{MAX_COLUMNS} columns")));
            }
            if self.is_loose && row.is_empty() {
                gap += 1;
                return Ok(ControlFlow::Continue(()));
            }
            row.gap = std::mem::take(&mut gap);
            visit(row)
        })
    }

    /// The first rows.
    pub fn head(&self, reading: &Reading) -> Result<Vec<Row>> {
        let (mut rows, mut bytes) = (Vec::new(), 0);
        self.scan(reading, |row| {
            rows.push(row.clone());
            bytes += row.bytes();
            let is_heavy = bytes > HEAD_BYTES && rows.len() >= MIN_HEAD_ROWS;
            let is_enough = rows.len() == HEAD_ROWS || is_heavy;
            Ok(if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(rows)
    }

    /// The very first row, whatever the options say.
    pub fn first_row(&self, reading: &Reading) -> Result<Option<Row>> {
        let mut first = None;
        self.rows.scan(reading, &mut |row| {
            first = Some(row.clone());
            Ok(ControlFlow::Break(()))
        })?;
        Ok(first)
    }
}
