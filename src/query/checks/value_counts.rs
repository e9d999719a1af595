//! The values that a filtered column holds, with how many rows hold each.

use crate::catalog::spelling::fold;
use crate::query::caution::RowsRead;
use crate::query::transaction::TextRows;

/// A longer text is no spelling of anything.
pub const MAX_VALUE_CHARACTERS: usize = 200;
/// In a column of more values, two that are a slip apart are most often two things.
pub const FEW_VALUES: usize = 30;

#[derive(Clone)]
pub struct ValueCounts {
    pub coverage: RowsRead,
    /// The commonest first.
    pub values: Vec<Stored>,
    /// It counts those that were not fetched too.
    pub distinct: usize,
    pub is_secret: bool,
}

#[derive(Clone)]
pub struct Stored {
    pub value: String,
    pub folded: String,
    pub rows: u64,
    /// Whether the column's own `=` takes it for one of the filter's values.
    pub is_matched: bool,
}

impl ValueCounts {
    pub fn read(answer: &TextRows, coverage: RowsRead) -> Self {
        let stored = answer.iter().map(|row| Stored {
            value: row[0].clone(),
            folded: fold(&row[0]),
            rows: row[1].parse().unwrap_or(0),
            is_matched: row[2] == "t",
        });
        let mut values = Vec::from_iter(stored);
        values.sort_by_key(|it| std::cmp::Reverse(it.rows));
        let distinct = answer.first().and_then(|row| row[3].parse().ok()).unwrap_or(0);
        Self { coverage, values, distinct, is_secret: answer.iter().any(|row| row[4] == "t") }
    }

    /// What the filter's `value` matches.
    pub fn matching(&self, value: &str) -> Option<&Stored> {
        let wanted = fold(&String::from_iter(value.chars().take(MAX_VALUE_CHARACTERS)));
        self.values.iter().find(|it| it.is_matched && it.folded == wanted)
    }

    /// The values that no test of the filter matches.
    pub fn unmatched(&self) -> impl Iterator<Item = &Stored> {
        self.values.iter().filter(|it| !it.is_matched)
    }
}
