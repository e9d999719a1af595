//! What a column is in a spreadsheet. It has one type: a formula skips the text among numbers.

use rust_xlsxwriter::ExcelDateTime;
use tokio_postgres::types::Type;

/// Spreadsheets round away the digits beyond these.
const EXACT_DIGITS: usize = 15;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum CellType {
    Boolean,
    /// An integer or a `numeric`.
    Decimal,
    Float,
    Date,
    Timestamp,
    Text,
}

/// How a value fares in a cell of its type.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Fit {
    Exact,
    Rounded,
    /// Only text can hold it.
    Lost,
}

impl CellType {
    pub fn of(built_in: Option<&Type>) -> Self {
        match built_in.cloned() {
            Some(Type::BOOL) => Self::Boolean,
            Some(Type::INT2 | Type::INT4 | Type::INT8 | Type::NUMERIC) => Self::Decimal,
            Some(Type::FLOAT4 | Type::FLOAT8) => Self::Float,
            Some(Type::DATE) => Self::Date,
            Some(Type::TIMESTAMP) => Self::Timestamp,
            _ => Self::Text,
        }
    }

    pub fn fit(self, text: &str) -> Fit {
        let is_number = || {
            text.parse().is_ok_and(|number: f64| {
                number.is_normal() || text.bytes().all(|byte| b"-0.".contains(&byte))
            })
        };
        // Spreadsheets disagree about days before March 1900, and keep no microseconds.
        let is_moment = || {
            text.len() <= "2000-01-01 00:00:00.000".len()
                && text >= "1900-03"
                && text.as_bytes().get(4) == Some(&b'-')
                && !text.ends_with("BC")
                && ExcelDateTime::parse_from_str(text).is_ok()
        };
        match self {
            Self::Decimal | Self::Float if !is_number() => Fit::Lost,
            Self::Date | Self::Timestamp if !is_moment() => Fit::Lost,
            Self::Decimal => {
                let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
                let (whole, fraction) =
                    (whole.trim_start_matches(['-', '0']), fraction.trim_end_matches('0'));
                let fraction =
                    if whole.is_empty() { fraction.trim_start_matches('0') } else { fraction };
                match whole.len() {
                    digits if digits > EXACT_DIGITS => Fit::Lost,
                    digits if digits + fraction.len() > EXACT_DIGITS => Fit::Rounded,
                    _ => Fit::Exact,
                }
            }
            _ => Fit::Exact,
        }
    }
}
