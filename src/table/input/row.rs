//! One row of a file, and quick tests of what its cells hold.

use super::date;

/// The most that a table of PostgreSQL's has.
pub const MAX_COLUMNS: usize = 1600;

/// What a spreadsheet shows where a formula has no result.
const SPREADSHEET_ERRORS: [&str; 7] =
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"];

/// How much a format says about a value.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum CellKind {
    Null,
    /// Nothing: a person may have typed it.
    Written,
    /// That it is a string, though perhaps one that stands for a date or a UUID.
    Text,
    /// That it is a number, with a decimal point and no grouping.
    Number,
}

#[derive(Clone, Debug, Default)]
pub struct Row {
    /// Where it starts in the file.
    pub line: u32,
    /// How many empty rows were skipped just above it.
    pub gap: u32,
    /// How many of its cells are formulas that add up the cells above them.
    pub sum_formulas: usize,
    text: String,
    /// Each cell's kind, and where it ends in `text`.
    cells: Vec<(CellKind, usize)>,
}

impl Row {
    /// Empties the row, to hold the one at `line`.
    pub fn start(&mut self, line: u32) {
        (self.line, self.gap, self.sum_formulas) = (line, 0, 0);
        self.text.clear();
        self.cells.clear();
    }

    pub fn push(&mut self, kind: CellKind, text: &str) {
        self.append(text);
        self.close(kind);
    }

    /// Adds to the cell that [`Row::close`] will end.
    pub fn append(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// One cell past [`MAX_COLUMNS`] is kept, to show that there are too many.
    pub fn close(&mut self, kind: CellKind) {
        if self.cells.len() <= MAX_COLUMNS {
            self.cells.push((kind, self.text.len()));
        }
    }

    pub fn width(&self) -> usize {
        self.cells.len()
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    /// Past the row's end, every cell is NULL.
    pub fn cell(&self, at: usize) -> (CellKind, &str) {
        let Some(&(kind, end)) = self.cells.get(at) else { return (CellKind::Null, "") };
        let start = at.checked_sub(1).map_or(0, |before| self.cells[before].1);
        (kind, &self.text[start..end])
    }

    /// A cell without the spaces around it, and with NULL as empty.
    pub fn text(&self, at: usize) -> &str {
        self.cell(at).1.trim()
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.width()).map(|at| self.text(at))
    }

    pub fn filled(&self) -> usize {
        self.texts().filter(|text| !text.is_empty()).count()
    }

    pub fn first_text(&self) -> &str {
        self.texts().find(|text| !text.is_empty()).unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.text.trim_start().is_empty()
    }

    pub fn has_figures(&self) -> bool {
        self.texts().any(is_figure)
    }

    pub fn has_same_texts(&self, other: &Self) -> bool {
        (0..self.width().max(other.width())).all(|at| self.text(at) == other.text(at))
    }
}

/// A rough and quick test for a number, an amount, a date or a UUID: what no column is named.
pub fn is_figure(text: &str) -> bool {
    if !text.contains(char::is_numeric) {
        return false;
    }
    let letters = text.chars().filter(|c| c.is_alphabetic()).count();
    let starts_as_number = text.trim_start_matches('-').starts_with(char::is_numeric);
    // As in `1.5E+03` or `1250 kg`.
    let is_mostly_digits = starts_as_number && letters <= 2 && text.len() > 4 * letters;
    letters == 0 || is_mostly_digits || is_uuid(text) || date::parse(text).is_some()
}

/// Text that is neither a figure nor the lack of one.
pub fn is_word(text: &str) -> bool {
    !text.is_empty() && !is_missing_value(text) && !is_figure(text)
}

pub fn is_spreadsheet_error(text: &str) -> bool {
    text.starts_with('#') && SPREADSHEET_ERRORS.contains(&text)
}

/// What spreadsheets, R, pandas and database clients write among numbers where there is none.
pub fn is_missing_value(text: &str) -> bool {
    matches!(text, "NA" | "NaN" | "NULL") || is_spreadsheet_error(text)
}

pub fn is_uuid(text: &str) -> bool {
    let fits = |(at, byte): (usize, u8)| {
        if [8, 13, 18, 23].contains(&at) { byte == b'-' } else { byte.is_ascii_hexdigit() }
    };
    text.len() == 36 && text.bytes().enumerate().all(fits)
}
