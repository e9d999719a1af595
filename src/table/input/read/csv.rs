//! Fields that a delimiter parts and double quotes protect.
//!
//! The csv crate cannot serve here: it does not tell `""` from nothing, report a quote that is left
//! open, return an empty line or allow spaces around quotes.

use super::text::{Lines, MAX_ROW_BYTES, Text};
use crate::error::{Error, Result};
use crate::table::input::grid::{RowSource, Visit};
use crate::table::input::reading::Reading;
use crate::table::input::row::{CellKind, Row};

pub struct Csv {
    pub text: Text,
    pub delimiter: u8,
    /// Whether a quote at the start of a field is one of a pair.
    pub has_quotes: bool,
    /// Whether spaces and tabs may stand outside the quotes.
    pub is_padded: bool,
}

impl RowSource for Csv {
    fn scan(&self, reading: &Reading, visit: &mut Visit<'_>) -> Result<()> {
        let (mut lines, mut line, mut row) =
            (self.text.lines(reading), String::new(), Row::default());
        while lines.read(&mut line)? {
            row.start(lines.number);
            self.split(&mut line, &mut lines, &mut row, reading)?;
            if visit(&mut row)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

impl Csv {
    /// Reads on from `line` for as long as a quote is open.
    fn split(
        &self,
        line: &mut String,
        lines: &mut Lines<'_>,
        row: &mut Row,
        reading: &Reading,
    ) -> Result<()> {
        let mut at = 0;
        loop {
            let (opening, first_line) = (self.after_padding(line, at), lines.number);
            if self.has_quotes && line[opening..].starts_with('"') {
                let closed = quoted(line, opening + 1, lines, row)?;
                at = self.after_padding(line, closed.ok_or_else(|| unclosed(first_line, reading))?);
            } else {
                let rest = &line[at..];
                let end = memchr::memchr3(self.delimiter, b'\r', b'\n', rest.as_bytes());
                let field = &rest[..end.unwrap_or(rest.len())];
                row.push(if field.is_empty() { CellKind::Null } else { CellKind::Written }, field);
                at += field.len();
            }
            match line.as_bytes().get(at) {
                Some(&byte) if byte == self.delimiter => at += 1,
                None | Some(b'\r' | b'\n') => return Ok(()),
                Some(_) => return Err(unclosed(first_line, reading)),
            }
        }
    }

    fn after_padding(&self, line: &str, at: usize) -> usize {
        let is_padding = |c: char| {
            self.is_padded && c != char::from(self.delimiter) && matches!(c, ' ' | '\t' | '\u{a0}')
        };
        line.len() - line[at..].trim_start_matches(is_padding).len()
    }
}

/// Adds the field whose text starts at `at`. Returns the place after its closing quote, if it has one.
fn quoted(
    line: &mut String,
    mut at: usize,
    lines: &mut Lines<'_>,
    row: &mut Row,
) -> Result<Option<usize>> {
    loop {
        let Some((piece, rest)) = line[at..].split_once('"') else {
            row.append(&line[at..]);
            if row.bytes() > MAX_ROW_BYTES || !lines.read(line)? {
                return Ok(None);
            }
            at = 0;
            continue;
        };
        row.append(piece);
        at += piece.len() + 1;
        if !rest.starts_with('"') {
            row.close(CellKind::Written);
            return Ok(Some(at));
        }
        row.append("\"");
        at += 1;
    }
}

fn unclosed(line: u32, reading: &Reading) -> Error {
    reading
        .bad_line(line, "has a quote that does not close at the end of its field")
        .with_hint(r#"close it, and write a quote inside quotes as """#)
}
