//! One reading of a file: what was asked, and what there is to tell.

use std::fmt::Display;

use super::options::Options;
use super::with::With;
use super::{first_of, spelled};
use crate::control::Call;
use crate::error::{Error, ErrorCode};
use crate::text::{one_line, shell_word, shorten};

pub struct Reading<'a> {
    pub with: &'a With,
    pub options: &'a Options,
    pub call: &'a Call,
    /// What the format calls the place of a row.
    pub unit: &'static str,
    notes: Vec<String>,
    /// What was done or found, and in which columns.
    findings: Vec<(String, Vec<String>)>,
}

impl<'a> Reading<'a> {
    pub fn new(with: &'a With, call: &'a Call) -> Self {
        let (notes, findings) = Default::default();
        Self { with, options: &with.options, call, unit: "line", notes, findings }
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    /// Columns with the same `what` share a note, so that a wide file's first finding hides no other.
    pub fn note_column(&mut self, what: &str, column: &str) {
        self.note_under(what, spelled(column));
    }

    pub fn note_value(&mut self, what: &str, column: &str, line: u32) {
        self.note_under(what, format!("{} ({} {line})", spelled(column), self.unit));
    }

    fn note_under(&mut self, what: &str, place: String) {
        match self.findings.iter_mut().find(|(known, _)| known == what) {
            Some((_, places)) => places.push(place),
            None => self.findings.push((what.to_owned(), vec![place])),
        }
    }

    pub fn into_notes(self) -> Vec<String> {
        let finding =
            |(what, places): &(_, Vec<_>)| format!("{what} in {}", first_of(places, ", ", 60));
        self.notes.into_iter().chain(self.findings.iter().map(finding)).collect()
    }

    /// `line 3`, or `lines 3-5`.
    pub fn span(&self, first: u32, last: u32) -> String {
        let unit = self.unit;
        if first == last { format!("{unit} {first}") } else { format!("{unit}s {first}-{last}") }
    }

    pub fn error(&self, code: ErrorCode, message: impl Display) -> Error {
        Error::new(code, one_line(&format!("{}: {message}", self.with.source)))
    }

    pub fn bad_line(&self, line: u32, message: impl Display) -> Error {
        self.error(ErrorCode::BadData, format_args!("{} {line} {message}", self.unit))
    }

    /// An error whose hint gives the whole text to type for each value of the option.
    pub fn ambiguous(&self, message: impl Display, key: &str, choices: &[(&str, &str)]) -> Error {
        let choice =
            |(value, when): &(&str, &str)| format!("{} {when}", self.text_with(key, value));
        let choices: Vec<String> = choices.iter().map(choice).collect();
        self.error(ErrorCode::Usage, message).with_hint(format!("write {}", choices.join(", or ")))
    }

    /// The request with one more option, as a word for a shell.
    pub fn text_with(&self, key: &str, value: &str) -> String {
        let mut with = self.with.clone();
        with.options.show(key, value);
        shell_word(&one_line(&with.to_string())).into_owned()
    }
}

/// A value, for a message.
pub fn cited(value: &str) -> String {
    format!("\"{}\"", shorten(value, 40))
}
