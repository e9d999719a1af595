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

use tokio_postgres::types::Type;
use twox_hash::XxHash3_64;

use self::reading::Reading;
pub use self::set::load;
use self::sql_type::SqlType;
pub use self::with::{Source, With};
use crate::control::Call;
use crate::display::{count, one_line, shorten};
use crate::error::Result;
use crate::slice::array::{Part, parts};

const COLUMNS_BYTES: usize = 300;
const NOTES_BYTES: usize = 600;

/// A file's rows, ready to send.
#[derive(Clone, Debug)]
pub struct Table {
    name: String,
    origin: String,
    columns: Vec<(String, SqlType)>,
    parameters: Vec<Arc<str>>,
    rows: u64,
    notes: Vec<String>,
}

impl With {
    /// Reads the whole file. It blocks.
    fn load(&self, call: &Call) -> Result<Table> {
        let mut reading = Reading::new(self, call);
        let mut grid = read::grid(&mut reading)?;
        let mut rows = layout::find(&grid, &mut reading)?;
        let fields = header::take(&grid, &mut rows, &mut reading)?;
        layout::check_end(&grid, &rows, &reading)?;
        let (columns, parameters) = column::encode(&mut grid, &rows, fields, &mut reading)?;
        Ok(Table {
            name: self.name.clone(),
            origin: self.source.to_string(),
            columns,
            parameters,
            rows: rows.len() as u64,
            notes: reading.into_notes(),
        })
    }
}

impl Table {
    /// As the catalog would spell it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// One entry of a `WITH` list, which takes [`Table::parameters`] from `$first_parameter` on.
    pub fn cte(&self, first_parameter: usize) -> String {
        let names: Vec<String> = self.columns.iter().map(|(name, _)| quoted(name)).collect();
        let (mut values, mut arrays, mut aliases) = (Vec::new(), Vec::new(), Vec::new());
        for ((_, kind), number) in self.columns.iter().zip(first_parameter..) {
            let (sent, cast) = match kind.is_sent_as_text() {
                true => ("pg_catalog.text".to_owned(), format!("::{}", kind.sql())),
                false => (kind.sql(), String::new()),
            };
            values.push(format!("c{number}{cast}"));
            arrays.push(format!("${number}::{sent}[]"));
            aliases.push(format!("c{number}"));
        }
        let [names, values, arrays, aliases] =
            [names, values, arrays, aliases].map(|list| list.join(", "));
        let name = quoted(&self.name);
        format!("{name}({names}) AS (SELECT {values} FROM unnest({arrays}) AS {name}({aliases}))")
    }

    /// An array in text form for each column.
    pub fn parameters(&self) -> &[Arc<str>] {
        &self.parameters
    }

    pub fn column_names(&self) -> Vec<String> {
        self.columns.iter().map(|(name, _)| name.clone()).collect()
    }

    /// Whether it is certain that no value of `column` repeats.
    pub fn is_unique(&self, column: &str) -> bool {
        // In other types, equal values have many spellings.
        let is_plain =
            |kind: &SqlType| matches!(kind.scalar(), Some(&(Type::INT8 | Type::TEXT | Type::UUID)));
        let at = self.columns.iter().position(|(name, kind)| name == column && is_plain(kind));
        let Some(parts) = at.and_then(|at| parts(self.parameters[at].as_bytes(), b',')) else {
            return false;
        };
        let mut hashes = Vec::from_iter(parts.filter_map(|part| {
            let Part::Value(value) = part else { return None };
            let padding = value.iter().take_while(|byte| b"+0".contains(byte)).count();
            Some(XxHash3_64::oneshot(&value[padding..].to_ascii_lowercase()))
        }));
        hashes.sort_unstable();
        hashes.windows(2).all(|pair| pair[0] != pair[1])
    }

    /// One line for the receipt.
    pub fn summary(&self) -> String {
        let columns = self.columns.iter().map(|(name, kind)| format!("{} {kind}", spelled(name)));
        let mut line = format!(
            "{}: {} from {} ({})",
            spelled(&self.name),
            count(self.rows, "row"),
            shorten(&self.origin, 100),
            first_of(&columns.collect::<Vec<_>>(), ", ", COLUMNS_BYTES)
        );
        if !self.notes.is_empty() {
            line.extend([" · ", &first_of(&self.notes, " · ", NOTES_BYTES)]);
        }
        one_line(&line).into_owned()
    }
}

/// Joins as many items as fit, and counts the rest.
fn first_of(items: &[String], separator: &str, max_bytes: usize) -> String {
    let mut bytes = 0;
    let fits = |item: &&String| {
        bytes += item.len() + separator.len();
        bytes <= max_bytes
    };
    let shown = items.iter().take_while(fits).count().max(1).min(items.len());
    match items.len() - shown {
        0 => items.join(separator),
        more => format!("{}{separator}… {more} more", items[..shown].join(separator)),
    }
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
