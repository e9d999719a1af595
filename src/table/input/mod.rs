//! A local file → a table in a query: a CTE over one array parameter a column, which needs no right
//! to write.
//!
//! `read/` turns each format into a grid of cells. `layout` finds the table among them, `header`
//! names its columns, and `column` gives each its type and its array. What is ambiguous is an error
//! that shows the text to type, and whatever was skipped, guessed or converted goes in the summary.

mod array;
mod column;
mod convert;
pub mod date;
mod grid;
mod header;
mod layout;
mod number;
mod options;
mod read;
mod reading;
mod set;
mod sql_type;
mod survey;
mod with;

use std::sync::Arc;

use self::reading::Reading;
pub use self::set::load;
use self::sql_type::SqlType;
pub use self::with::{Source, With};
use crate::control::Call;
use crate::error::Result;
use crate::sql::{LocalColumn, LocalTable};
use crate::text::{count, fit, one_line, shorten};

const COLUMNS_BYTES: usize = 300;
const NOTES_BYTES: usize = 600;

impl With {
    /// Reads the whole file. It blocks.
    fn load(&self, call: &Call) -> Result<LocalTable> {
        let mut reading = Reading::new(self, call);
        let mut grid = read::grid(&mut reading)?;
        let mut rows = layout::find(&grid, &mut reading)?;
        let fields = header::take(&grid, &mut rows, &mut reading)?;
        layout::check_end(&grid, &rows, &reading)?;
        let (columns, arrays) = column::encode(&mut grid, &rows, fields, &mut reading)?;
        let summary = self.summary(&columns, rows.len() as u64, &reading.into_notes());
        let column = |((name, kind), values): ((String, SqlType), Arc<str>)| LocalColumn {
            name,
            sql_type: kind.sql(),
            built_in: kind.scalar().cloned(),
            is_sent_as_text: kind.is_sent_as_text(),
            values,
        };
        let columns = columns.into_iter().zip(arrays).map(column).collect();
        Ok(LocalTable { name: self.name.clone(), columns, summary })
    }

    /// One line for the receipt.
    fn summary(&self, columns: &[(String, SqlType)], rows: u64, notes: &[String]) -> String {
        let typed = columns.iter().map(|(name, kind)| format!("{} {kind}", spelled(name)));
        let mut line = format!(
            "{}: {} from {} ({})",
            spelled(&self.name),
            count(rows, "row"),
            shorten(&self.source.to_string(), 100),
            fit(typed, columns.len(), ", ", COLUMNS_BYTES)
        );
        if !notes.is_empty() {
            line.extend([" · ", &fit(notes, notes.len(), " · ", NOTES_BYTES)]);
        }
        one_line(&line).into_owned()
    }
}

fn first_of(items: &[String], separator: &str, max_bytes: usize) -> String {
    fit(items, items.len(), separator, max_bytes)
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// In quotes if its characters need them, or if SQL would silently take it for the login's name.
fn spelled(name: &str) -> String {
    if folded(name).as_deref() == Some(name) && name != "user" {
        name.to_owned()
    } else {
        quoted(name)
    }
}

/// What SQL makes of `name` without quotes, if it can be written so.
fn folded(name: &str) -> Option<String> {
    let is_word = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    is_word.then(|| name.to_ascii_lowercase())
}
