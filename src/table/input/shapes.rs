//! What the rows so far have in common, so that a row which is no data can be told from them.

use super::row::{Row, is_figure, is_word};

/// Fewer rows than this have nothing in common that means much.
const MIN_ROWS: u64 = 2;

#[derive(Clone, Copy, Default)]
struct ColumnShape {
    filled: u64,
    has_words: bool,
    longest: usize,
    /// Whether some row had nothing but this cell.
    stands_alone: bool,
}

#[derive(Default)]
pub struct Shapes {
    pub rows: u64,
    columns: Vec<ColumnShape>,
}

impl Shapes {
    pub fn add(&mut self, row: &Row) {
        self.rows += 1;
        let is_lone = row.filled() == 1;
        self.columns.resize(self.columns.len().max(row.width()), ColumnShape::default());
        for (column, text) in self.columns.iter_mut().zip(row.texts()) {
            column.filled += u64::from(!text.is_empty());
            column.has_words = column.has_words || is_word(text);
            column.stands_alone |= is_lone && !text.is_empty();
            column.longest = column.longest.max(text.len());
        }
    }

    fn column(&self, at: usize) -> ColumnShape {
        self.columns.get(at).copied().unwrap_or_default()
    }

    pub fn is_unused(&self, at: usize) -> bool {
        self.rows > 0 && self.column(at).filled == 0
    }

    /// The first column that is in use, where a row's label would stand.
    pub fn label_column(&self) -> usize {
        self.columns.iter().position(|column| column.filled > 0).unwrap_or(0)
    }

    /// Whether `row` has a word in a column that has held only figures.
    pub fn has_word_among_figures(&self, row: &Row, at: usize) -> bool {
        let column = self.column(at);
        column.filled > 0 && !column.has_words && is_word(row.text(at))
    }

    /// Whether `row` leaves a column empty that every row has filled.
    pub fn has_hole(&self, row: &Row) -> bool {
        let is_hole = |(at, column): (usize, &ColumnShape)| {
            column.filled == self.rows && row.text(at).is_empty()
        };
        self.rows >= MIN_ROWS && self.columns.iter().enumerate().any(is_hole)
    }

    /// Whether a cell reads as a remark, and not as the values above it do.
    pub fn is_remark(&self, row: &Row, at: usize) -> bool {
        let text = row.text(at);
        let is_marked = text.starts_with(['*', '#', '(', '©', '†']) || text.contains(": ");
        let is_far_longer = text.len() > 2 * self.column(at).longest && text.split(' ').count() > 3;
        let is_first_alone = self.rows > 0 && !self.column(at).stands_alone;
        is_first_alone && !is_figure(text) && (is_marked || is_far_longer)
    }
}
