//! One column's values, counted as the rows pass.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::dates::Dates;
use super::fingerprint::{Fingerprint, is_integer};
use super::json::JsonKeys;
use super::range::Range;
use super::text::{Items, Shapes};
use crate::catalog::disclosure::MAX_CATEGORIES;
use crate::catalog::{Column, TypeClass};

/// A longer text arrives cut to this many characters.
pub const MAX_TEXT_LENGTH: usize = 200;
/// Marks a JSON document that arrives without its nested values.
pub const CUT_JSON: char = ' ';

/// What programs write where they have no date: their epochs, and the ends of their calendars.
const PLACEHOLDER_DATES: [&str; 9] = [
    "0001-01-01",
    "1753-01-01",
    "1899-12-30",
    "1900-01-01",
    "1970-01-01",
    "2099-12-31",
    "2999-12-31",
    "9999-01-01",
    "9999-12-31",
];

pub struct Tally<'a> {
    pub column: &'a Column,
    pub rows: u64,
    pub nulls: u64,
    pub empties: u64,
    pub integers: u64,
    /// Counting stops once there are more values than a category's column has.
    counted: HashMap<Fingerprint, Counted>,
    /// Whether some values did not arrive whole.
    pub has_cut_values: bool,
    /// Whether some value stood beside the name of a secret or of a personal detail.
    pub has_sensitive_rows: bool,
    pub range: Range,
    pub placeholders: BTreeMap<&'static str, u64>,
    pub range_without_placeholders: Range,
    pub json: JsonKeys,
    /// Of the values that came after counting stopped. [`Tally::take_writing`] adds the others, each once.
    writing: Writing,
}

pub struct Counted {
    pub text: Box<str>,
    pub rows: u64,
    /// Whether it is cut, or stood beside a sensitive name.
    pub is_withheld: bool,
}

/// How texts are written.
#[derive(Default)]
pub struct Writing {
    pub shapes: Shapes,
    pub items: Items,
    pub dates: Dates,
}

impl<'a> Tally<'a> {
    pub fn new(column: &'a Column) -> Self {
        Self {
            column,
            rows: 0,
            nulls: 0,
            empties: 0,
            integers: 0,
            counted: HashMap::new(),
            has_cut_values: column.class == TypeClass::Other,
            has_sensitive_rows: false,
            range: Range::default(),
            placeholders: BTreeMap::new(),
            range_without_placeholders: Range::default(),
            json: JsonKeys::default(),
            writing: Writing::default(),
        }
    }

    pub fn add_nulls(&mut self, rows: u64) {
        (self.rows, self.nulls) = (self.rows + rows, self.nulls + rows);
    }

    /// Takes in `rows` rows that hold `value`. `is_sensitive` says what a neighbour makes of it.
    pub fn add(&mut self, value: &str, fingerprint: Fingerprint, rows: u64, is_sensitive: bool) {
        self.rows += rows;
        self.has_sensitive_rows |= is_sensitive;
        match self.column.class {
            TypeClass::Other => return,
            TypeClass::Json => return self.add_json(value),
            TypeClass::Time => self.add_time(value, rows),
            TypeClass::Number => self.range.add_number(value),
            _ => {
                self.empties += if value.is_empty() { rows } else { 0 };
                self.has_cut_values |= is_cut(value);
            }
        }
        self.integers += if is_integer(fingerprint) { rows } else { 0 };
        if self.has_many_values() {
            return self.writing.add(self.column, value, rows);
        }
        let new = || Counted { text: value.into(), rows: 0, is_withheld: is_cut(value) };
        let counted = self.counted.entry(fingerprint).or_insert_with(new);
        counted.rows += rows;
        counted.is_withheld |= is_sensitive;
    }

    fn add_json(&mut self, text: &str) {
        let document = serde_json::from_str(text);
        self.has_cut_values |= text.starts_with(CUT_JSON) || document.is_err();
        self.json.add(&document.unwrap_or_default());
    }

    fn add_time(&mut self, time: &str, rows: u64) {
        self.range.add_time(time);
        match PLACEHOLDER_DATES
            .into_iter()
            .find(|date| time.starts_with(date) && !time.ends_with("BC"))
        {
            Some(date) => *self.placeholders.entry(date).or_default() += rows,
            None => self.range_without_placeholders.add_time(time),
        }
    }

    pub fn filled(&self) -> u64 {
        self.rows - self.nulls
    }

    pub fn has_many_values(&self) -> bool {
        self.counted.len() as u64 > MAX_CATEGORIES
    }

    /// The values that were counted, the most common first.
    pub fn counted(&self) -> Vec<&Counted> {
        let mut all = Vec::from_iter(&self.counted);
        all.sort_by_key(|&(&fingerprint, counted)| {
            (Reverse(counted.rows), is_integer(fingerprint).then_some(fingerprint), &counted.text)
        });
        all.into_iter().map(|(_, counted)| counted).collect()
    }

    /// How all its texts are written.
    pub fn take_writing(&mut self) -> Writing {
        let mut writing = std::mem::take(&mut self.writing);
        self.counted().into_iter().for_each(|it| writing.add(self.column, &it.text, it.rows));
        writing
    }
}

impl Writing {
    fn add(&mut self, column: &Column, value: &str, rows: u64) {
        let class = column.class;
        if !value.is_empty()
            && matches!(class, TypeClass::Text | TypeClass::Array | TypeClass::Short)
        {
            self.shapes.add(value, rows);
            self.items.add(value, rows, class == TypeClass::Array);
        }
        if !value.is_empty() && class == TypeClass::Text {
            self.dates.add(value, rows);
        }
    }
}

fn is_cut(value: &str) -> bool {
    value.len() >= MAX_TEXT_LENGTH && value.chars().count() >= MAX_TEXT_LENGTH
}
