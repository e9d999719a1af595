//! A row a line: PostgreSQL's `COPY` text, or one value as it stands.

use super::text::Text;
use crate::error::Result;
use crate::table::input::grid::{RowSource, Visit};
use crate::table::input::reading::Reading;
use crate::table::input::row::{CellKind, Row};

pub const NULL: &str = r"\N";
/// The letters for the characters 8 to 13.
const CONTROLS: &str = "btnvfr";

pub struct CopyText(pub Text);

impl RowSource for CopyText {
    fn scan(&self, reading: &Reading, visit: &mut Visit<'_>) -> Result<()> {
        let (mut lines, mut line, mut row) = (self.0.lines(reading), String::new(), Row::default());
        while lines.read(&mut line)? {
            row.start(lines.number);
            for field in lines.without_end(&line).split('\t') {
                push_unescaped(field, &mut row);
            }
            if visit(&mut row)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

fn push_unescaped(mut field: &str, row: &mut Row) {
    if field == NULL {
        return row.push(CellKind::Null, "");
    }
    while let Some((plain, rest)) = field.split_once('\\') {
        let mut rest = rest.chars();
        let escaped = rest.next().unwrap_or('\\');
        let control = CONTROLS.find(escaped).map(|at| char::from(8 + at as u8));
        row.append(plain);
        row.append(control.unwrap_or(escaped).encode_utf8(&mut [0; 4]));
        field = rest.as_str();
    }
    row.push(CellKind::Written, field);
}

/// Whether each backslash in `field` is one that `COPY` could have written.
pub fn has_only_escapes(field: &str) -> bool {
    let mut after_backslashes = field.split(r"\\").flat_map(|piece| piece.split('\\').skip(1));
    field == NULL || after_backslashes.all(|rest| rest.starts_with(|c| CONTROLS.contains(c)))
}

/// An empty line is NULL.
pub struct RawLines {
    pub text: Text,
    /// Whether we wrote it, so that a carriage return is part of its value.
    pub is_ours: bool,
}

impl RowSource for RawLines {
    fn scan(&self, reading: &Reading, visit: &mut Visit<'_>) -> Result<()> {
        let Self { text, is_ours } = self;
        let mut lines = if *is_ours { text.exact_lines(reading) } else { text.lines(reading) };
        let (mut line, mut row) = (String::new(), Row::default());
        while lines.read(&mut line)? {
            row.start(lines.number);
            let value = lines.without_end(&line);
            row.push(if value.is_empty() { CellKind::Null } else { CellKind::Written }, value);
            if visit(&mut row)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}
