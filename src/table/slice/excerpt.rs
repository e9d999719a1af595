//! A result of any size in little memory: its first rows, and a hash of them all.

use std::borrow::Cow;
use std::hash::Hasher;

use tokio_postgres::types::Type;
use twox_hash::XxHash3_64;

use crate::table::Column;

/// Each value as the server's text.
pub type TextRow = Vec<Option<String>>;

#[derive(Debug, Default)]
pub struct Excerpt {
    pub rows: Vec<TextRow>,
    pub hash: RowsHash,
}

/// The same for the same rows in any order. Reports store it, so its steps must never change.
#[derive(Clone, Copy, Debug, Default)]
pub struct RowsHash(u64);

impl RowsHash {
    pub fn of(rows: &[TextRow], columns: &[Column]) -> Self {
        let mut hash = Self::default();
        rows.iter().for_each(|row| hash.add(row, columns));
        hash
    }

    pub fn add(&mut self, row: &TextRow, columns: &[Column]) {
        let mut hasher = XxHash3_64::new();
        for (value, column) in row.iter().zip(columns) {
            // No text holds a NUL, or a byte that is never UTF-8.
            match value {
                Some(value) => hasher.write(canonical(value, column).as_bytes()),
                None => hasher.write(b"\xff"),
            }
            hasher.write(b"\0");
        }
        self.0 = self.0.wrapping_add(hasher.finish());
    }

    pub fn hex(self) -> String {
        format!("{:016x}", self.0)
    }
}

/// Whether two values of `column` are equal, but for what two runs of one query may differ in.
pub fn is_same_value(one: &str, other: &str, column: &Column) -> bool {
    let is_close = || {
        let (one, other) = (one.parse::<f64>().ok()?, other.parse::<f64>().ok()?);
        let tolerance = 5.0 * 0.1_f64.powi(steady_digits(column)?.into());
        Some((one - other).abs() / one.abs().min(other.abs()) <= tolerance)
    };
    canonical(one, column) == canonical(other, column) || is_close() == Some(true)
}

/// A parallel sum of floats varies in the digits after these.
fn steady_digits(column: &Column) -> Option<u8> {
    match column.built_in {
        Some(Type::FLOAT4) => Some(6),
        Some(Type::FLOAT8) => Some(9),
        _ => None,
    }
}

fn canonical<'a>(value: &'a str, column: &Column) -> Cow<'a, str> {
    let round = |text: &str, digits: u8| {
        // Adding zero turns -0 into 0.
        Some(format!("{:.*e}", usize::from(digits - 1), text.parse::<f64>().ok()? + 0.0))
    };
    match steady_digits(column) {
        // A sum of prices often lies just on a half, where the least noise would tip a single rounding.
        Some(digits) => round(value, digits + 3)
            .and_then(|finer| round(&finer, digits))
            .map_or(value.into(), Cow::Owned),
        None if column.is_number() && value.contains('.') => {
            value.trim_end_matches('0').trim_end_matches('.').into()
        }
        None => value.into(),
    }
}
