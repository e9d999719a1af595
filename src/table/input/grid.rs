//! A file's cells, held by column at five bytes each beyond their text.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::reading::Reading;
use super::sql_type::SqlType;
use crate::error::{Error, ErrorCode, Result};
use crate::text::size;

/// Bounds the file, and also its values once they are unpacked.
pub const MAX_BYTES: usize = 500_000_000;
pub const MAX_ROWS: usize = 10_000_000;
/// The most that a table of PostgreSQL's has.
const MAX_COLUMNS: usize = 1600;
const MAX_CELLS: usize = 100_000_000;
/// Leaves room above `MAX_ROWS` for a title, a header and notes.
const OTHER_ROWS: usize = 100;

/// How much a format says about a value.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Cell {
    Null,
    /// Nothing: a person may have typed it.
    Written,
    /// That it is a string, though perhaps one that stands for a date or a UUID.
    Text,
    /// That it is a number, with a decimal point and no grouping.
    Number,
}

/// Whether the first row names the columns.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub enum Heading {
    #[default]
    Usual,
    /// In a list or a pipe.
    Unusual,
    /// As `Unusual`, but commas or the like may be either delimiters or part of each value.
    Unknown,
    Present,
    /// The names come from elsewhere.
    Known(Vec<String>),
}

#[derive(Default)]
pub struct Cells {
    text: String,
    ends: Vec<u32>,
    kinds: Vec<Cell>,
}

impl Cells {
    pub fn get(&self, row: u32) -> (Cell, &str) {
        let row = row as usize;
        let Some(&kind) = self.kinds.get(row) else { return (Cell::Null, "") };
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        (kind, &self.text[start as usize..self.ends[row] as usize])
    }

    /// Rows that were passed over are NULL.
    pub fn put(&mut self, row: usize, kind: Cell, text: &str) {
        self.ends.resize(row, self.text.len() as u32);
        self.kinds.resize(row, Cell::Null);
        self.text.push_str(text);
        self.ends.push(self.text.len() as u32);
        self.kinds.push(kind);
    }
}

#[derive(Default)]
pub struct Grid {
    pub columns: Vec<Cells>,
    /// Where each row starts in the file.
    pub lines: Vec<u32>,
    /// How many fields each row has. Empty unless the format lets that vary by mistake.
    pub widths: Vec<u16>,
    pub heading: Heading,
    /// The rows before this one repeat names that are known.
    pub first_row: u32,
    /// Whether a person may have laid it out, with titles, gaps and notes.
    pub is_loose: bool,
    /// Whether the delimiter is the one that goes with decimal commas.
    pub has_semicolons: bool,
    /// The columns' types, where the file or its manifest gives them.
    pub types: Vec<Option<SqlType>>,
    /// Whether a program wrote the values as those types, and nobody has changed them.
    pub is_trusted: bool,
    bytes: usize,
}

impl Grid {
    /// Sets a cell of the row that [`Grid::end_row`] will close.
    pub fn put(&mut self, column: usize, kind: Cell, text: &str) {
        if self.columns.len() <= column {
            self.columns.resize_with(column.min(MAX_COLUMNS) + 1, Cells::default);
        }
        self.bytes += text.len();
        if kind != Cell::Null && column < MAX_COLUMNS && self.bytes <= MAX_BYTES {
            self.columns[column].put(self.lines.len(), kind, text);
        }
    }

    pub fn end_row(&mut self, line: u32, reading: &Reading<'_>) -> Result<()> {
        self.lines.push(line);
        let (rows, columns) = (self.lines.len(), self.columns.len());
        let excess = match () {
            () if rows > MAX_ROWS + OTHER_ROWS => format!("{MAX_ROWS} rows"),
            () if columns > MAX_COLUMNS => format!("{MAX_COLUMNS} columns"),
            () if rows.saturating_sub(OTHER_ROWS) * columns > MAX_CELLS => {
                format!("{MAX_CELLS} cells")
            }
            () if self.bytes > MAX_BYTES => size(MAX_BYTES as u64),
            () if rows % 1024 == 0 => return reading.call.check(),
            () => return Ok(()),
        };
        Err(too_large(&excess, reading))
    }

    pub fn line(&self, row: u32) -> u32 {
        self.lines[row as usize]
    }

    /// A row's text, with NULL as empty.
    pub fn row(&self, row: u32) -> impl Iterator<Item = &str> + Clone {
        self.columns.iter().map(move |cells| cells.get(row).1.trim())
    }

    pub fn filled(&self, row: u32) -> usize {
        self.row(row).filter(|text| !text.is_empty()).count()
    }
}

pub fn too_large(limit: &str, reading: &Reading<'_>) -> Error {
    reading.error(ErrorCode::Limit, format_args!("it is over the limit of {limit}")).with_hint(
        "keep only the rows and columns that the query needs, or load it into a table with psql",
    )
}

/// Joins each accent to its letter, as keyboards type it and macOS does not always store it.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) {
        text.into()
    } else {
        text.nfc().collect::<String>().into()
    }
}

/// A rough and quick test for a number, an amount, a date or a UUID: what no column is named.
pub fn is_figure(text: &str) -> bool {
    let letters = text.chars().filter(|c| c.is_alphabetic()).count();
    let starts_as_number = text.trim_start_matches('-').starts_with(char::is_numeric);
    text.contains(char::is_numeric)
        && (letters == 0
            || (starts_as_number && letters <= 2 && text.len() > 4 * letters)
            || super::convert::is_uuid(text)
            || super::date::parse(text).is_some())
}
