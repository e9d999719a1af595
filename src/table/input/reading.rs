//! One reading of a file: what was asked, and what there is to tell or to ask back.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::io;

use super::names::spelled;
use super::options::ReadOptions;
use super::with::With;
use crate::control::Call;
use crate::error::{Error, ErrorCode};
use crate::hint::{Hint, Rereading};
use crate::text::{fit, one_line, shorten};

const PLACES_BYTES: usize = 60;
const CITED_BYTES: usize = 40;

/// An option, its value, and when that is the right one.
pub type Answer<'a> = (&'a str, &'a str, &'a str);

/// The request with more options, and when it is the right one.
#[derive(Clone)]
pub struct Choice {
    pub with: With,
    pub when: String,
}

pub struct Reading {
    pub with: With,
    pub call: Call,
    /// What the format calls the place of a row.
    unit: Cell<&'static str>,
    /// What was done or found, and in which columns if it concerns some.
    notes: RefCell<Vec<(String, Vec<String>)>>,
    /// The ways to settle the question that ended this reading.
    choices: RefCell<Vec<Choice>>,
}

impl Reading {
    pub fn new(with: With, call: &Call) -> Self {
        let (notes, choices) = Default::default();
        Self { with, call: call.clone(), unit: Cell::new("line"), notes, choices }
    }

    pub fn options(&self) -> &ReadOptions {
        &self.with.options
    }

    pub fn count_in(&self, unit: &'static str) {
        self.unit.set(unit);
    }

    pub fn note(&self, note: impl Into<String>) {
        self.notes.borrow_mut().push((note.into(), Vec::new()));
    }

    /// Columns with the same `what` share a note, so that a wide file's first finding hides no other.
    pub fn note_column(&self, what: &str, column: &str) {
        self.note_under(what, spelled(column));
    }

    pub fn note_value(&self, what: &str, column: &str, line: u32) {
        self.note_under(what, format!("{} ({})", spelled(column), self.place(line)));
    }

    fn note_under(&self, what: &str, place: String) {
        let mut notes = self.notes.borrow_mut();
        match notes.iter_mut().find(|(known, _)| known == what) {
            Some((_, places)) if places.contains(&place) => {}
            Some((_, places)) => places.push(place),
            None => notes.push((what.to_owned(), vec![place])),
        }
    }

    pub fn notes(&self) -> Vec<String> {
        let note = |(what, places): &(String, Vec<String>)| match places.len() {
            0 => what.clone(),
            total => format!("{what} in {}", fit(places, total, ", ", PLACES_BYTES)),
        };
        self.notes.borrow().iter().map(note).collect()
    }

    /// `line 3`.
    pub fn place(&self, line: u32) -> String {
        format!("{} {line}", self.unit.get())
    }

    /// `line 3`, or `lines 3-5`.
    pub fn span(&self, first: u32, last: u32) -> String {
        if first == last { self.place(first) } else { self.places(&format!("{first}-{last}")) }
    }

    /// `lines 3, 7`.
    pub fn places(&self, list: &str) -> String {
        format!("{}s {list}", self.unit.get())
    }

    pub fn error(&self, code: ErrorCode, message: impl Display) -> Error {
        Error::new(code, one_line(&format!("{}: {message}", self.with.source)))
    }

    pub fn bad_line(&self, line: u32, message: impl Display) -> Error {
        self.error(ErrorCode::BadData, format_args!("{} {message}", self.place(line)))
    }

    pub fn unreadable(&self, cause: io::Error) -> Error {
        Error::io(format_args!("read {}", self.with.source), cause)
    }

    pub fn over_limit(&self, limit: &str) -> Error {
        self.error(ErrorCode::Limit, format_args!("it is over the limit of {limit}"))
            .with_hint("keep only the rows and columns that the query needs")
    }

    /// The error for what the file leaves open. The likeliest answer comes first.
    pub fn ask(&self, question: impl Display, answers: &[Answer<'_>]) -> Error {
        let choices = self.choices(answers);
        let error = self.error(ErrorCode::Usage, question).with_hint(offer("", &choices));
        self.choices.replace(choices);
        error
    }

    /// A hint that starts with `advice`, and goes on to offer options.
    pub fn suggest(&self, advice: &str, answers: &[Answer<'_>]) -> Hint {
        offer(advice, &self.choices(answers))
    }

    fn choices(&self, answers: &[Answer<'_>]) -> Vec<Choice> {
        let choice = |&(key, value, when): &Answer<'_>| {
            let mut with = self.with.clone();
            with.options.set(key, value).ok()?;
            Some(Choice { with, when: when.to_owned() })
        };
        answers.iter().filter_map(choice).collect()
    }

    /// Empty unless the reading ended in [`Reading::ask`].
    pub fn into_choices(self) -> Vec<Choice> {
        self.choices.into_inner()
    }
}

pub fn offer(advice: &str, choices: &[Choice]) -> Hint {
    let rereading = |Choice { with, when }: &Choice| Rereading {
        request: one_line(&with.to_string()).into_owned(),
        options: one_line(&with.options.list()).into_owned(),
        when: when.clone(),
    };
    Hint::Reread { advice: advice.to_owned(), ways: choices.iter().map(rereading).collect() }
}

/// A value, for a message.
pub fn cited(value: &str) -> String {
    format!("\"{}\"", shorten(value, CITED_BYTES))
}
