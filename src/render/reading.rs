//! The wording of another reading, with both answers.

use crate::query::caution::{Answers, OtherReading, Sense};
use crate::text::{count, fit, shorten, thousands};

const SQL_BYTES: usize = 240;
const CELL_BYTES: usize = 60;
const ROW_BYTES: usize = 160;
/// Of a wider row, only the first column and those that differ are shown.
const NARROW_COLUMNS: usize = 4;

type Row = [Option<String>];

impl OtherReading {
    pub(super) fn text(&self, answers: Option<&Answers>) -> String {
        let other = format!("{} ({})", self.sense.text(), shorten(&self.sql, SQL_BYTES));
        let Some(answers) = answers else {
            return format!("some rows would differ {other}; the two answers were not compared");
        };
        let [written, reread] = answers.first.each_ref().map(Option::as_deref);
        let row = |row: &Row, beside: Option<&Row>| answers.row(row, beside);
        let rows =
            |count: u64| format!("{} row{}", thousands(count), if count == 1 { "" } else { "s" });
        let counts = match answers.rows {
            [1, 1] if let (Some(first), Some(second)) = (written, reread) => {
                return format!(
                    "{} as written; {} {other}",
                    row(first, reread),
                    row(second, written)
                );
            }
            [1, 1] => format!("the answer differs {other}"),
            [first, second] if first == second => format!("the {} differ {other}", rows(first)),
            [first, second] => format!("{} as written; {} {other}", rows(first), rows(second)),
        };
        match (written, reread) {
            (Some(first), Some(second)) => {
                format!(
                    "{counts}; first to differ: {} as written, then {}",
                    row(first, reread),
                    row(second, written)
                )
            }
            (Some(lost), None) => format!("{counts}; first to go: {}", row(lost, None)),
            (None, Some(added)) => format!("{counts}; first to come: {}", row(added, None)),
            (None, None) => counts,
        }
    }
}

impl Answers {
    fn row(&self, row: &Row, beside: Option<&Row>) -> String {
        let cell =
            |at: usize| shorten(row[at].as_deref().unwrap_or("NULL"), CELL_BYTES).into_owned();
        let cells: Vec<String> = match beside {
            _ if row.len() == 1 => return cell(0),
            Some(beside) if row.len() > NARROW_COLUMNS => {
                let telling = (0..row.len()).filter(|&at| at == 0 || row[at] != beside[at]);
                telling.map(|at| format!("{} {}", self.labels[at], cell(at))).collect()
            }
            _ => (0..row.len()).map(cell).collect(),
        };
        format!("({})", fit(&cells, cells.len(), ", ", ROW_BYTES))
    }
}

impl Sense {
    fn text(&self) -> String {
        match self {
            Self::NullsKept { operand } => {
                format!("with the rows where {} is NULL", shorten(operand, CELL_BYTES))
            }
            Self::NullTested => "with a test for NULL, which no comparison is".into(),
            Self::NullAsZero => "with NULL taken as 0".into(),
            Self::NullsOutOfList => {
                "without the list's NULLs, which make NOT IN true of no row".into()
            }
            Self::NullsLast => "with NULLs sorted last".into(),
            Self::AsNumbers => "with the text compared as numbers".into(),
            Self::UnmatchedKept { table, other } => {
                format!("with the rows of {table} that have no match in {other}")
            }
            Self::ConditionInJoin { table } => {
                format!("with the condition on {table} in ON, which keeps the rows with no match")
            }
            Self::MatchesCounted { table } => {
                format!("counting only the rows that match in {table}")
            }
            Self::TruthsCounted => "counting only where the condition holds".into(),
            Self::OffsetEast => "with + as east of UTC, where PostgreSQL reads it as west".into(),
            Self::IsoYear => "with the year that the week belongs to".into(),
            Self::WholeInterval => "with the interval's whole length".into(),
            Self::SumAsNumeric => "summed without the rounding of real".into(),
            Self::RemainderKept => "with the remainder that a division of integers drops".into(),
            Self::WholeDay { day } => format!("with the whole of {day}"),
            Self::Spellings { column, count: spellings } => {
                format!("with {} in {column}", count(*spellings as u64, "other spelling"))
            }
        }
    }
}
