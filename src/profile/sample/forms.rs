//! The ways in which a column's values are written, such as `ORD-17` beside `17`.

use std::cmp::Reverse;

/// More forms than this are no longer a convention.
const MAX_LITERAL: usize = 6;
const MAX_ROUGH: usize = 12;
const ROUGH_CLASSES: usize = 10;
/// Once forms are too many to count, and after the first rows, only one row in this many is looked at.
const STRIDE: u64 = 16;
const FIRST_ROWS: u64 = 2000;

#[derive(Default)]
pub struct Forms {
    /// Values that differ only in their digits have one form.
    literal: Tally,
    /// Values that differ in their letters too have one form.
    rough: Tally,
    pattern: String,
    rows: u64,
    with_digits: u64,
}

#[derive(Default)]
struct Tally {
    /// Each pattern with its first value and its rows.
    all: Vec<(String, String, u64)>,
    has_more: bool,
}

impl Forms {
    pub fn add(&mut self, value: &[u8]) {
        self.rows += 1;
        if self.literal.has_more
            && self.rough.has_more
            && self.rows > FIRST_ROWS
            && !self.rows.is_multiple_of(STRIDE)
        {
            return;
        }
        let value = String::from_utf8_lossy(value);
        self.with_digits += u64::from(value.contains(|c: char| c.is_ascii_digit()));
        if !self.literal.has_more {
            write_pattern(&mut self.pattern, &value, true);
            self.literal.add(&self.pattern, &value, MAX_LITERAL);
        }
        write_pattern(&mut self.pattern, &value, false);
        self.rough.add(&self.pattern, &value, MAX_ROUGH);
    }

    /// A value of each common form, the most common first.
    pub fn examples(&self) -> Vec<&str> {
        self.rough.common().into_iter().map(|(example, _)| example).collect()
    }

    /// A value of every form with its rows, where they are few. Words and sentences have no form to speak of.
    pub fn all(&self) -> Vec<(&str, u64)> {
        let is_whole = |tally: &&Tally| !tally.has_more && tally.all.len() <= MAX_LITERAL;
        let tally = [&self.literal, &self.rough].into_iter().find(is_whole);
        tally.filter(|_| self.with_digits * 2 > self.rows).map_or(Vec::new(), Tally::common)
    }
}

impl Tally {
    fn add(&mut self, pattern: &str, value: &str, most: usize) {
        match self.all.iter().position(|(known, ..)| known == pattern) {
            Some(at) => self.all[at].2 += 1,
            None if self.all.len() < most => self.all.push((pattern.into(), value.into(), 1)),
            None => self.has_more = true,
        }
    }

    fn common(&self) -> Vec<(&str, u64)> {
        let mut all = Vec::from_iter(self.all.iter().map(|(_, value, rows)| (&**value, *rows)));
        all.sort_by_key(|&(value, rows)| (Reverse(rows), value));
        all
    }
}

/// The kinds of characters in `value`, in order.
fn write_pattern(pattern: &mut String, value: &str, keeps_letters: bool) {
    pattern.clear();
    // `2026-01-02` and `02-01-2026` must be parsed differently.
    if matches!(
        value.as_bytes(),
        [b'1' | b'2', b'0'..=b'9', _, _, b'-' | b'/', _, _, b'-' | b'/', ..]
    ) {
        pattern.push('\0');
    }
    for c in value.chars() {
        let class = match c {
            c if c.is_numeric() => '9',
            c if c.is_alphabetic() && !keeps_letters => 'a',
            c => c,
        };
        let is_run = pattern.ends_with(class) && (class == '9' || !keeps_letters);
        // Words are one thing, however many there are.
        let is_between_words = !keeps_letters && class == ' ' && pattern.ends_with('a');
        if !is_run && !is_between_words && (keeps_letters || pattern.len() < ROUGH_CLASSES) {
            pattern.push(class);
        }
    }
    if value.ends_with(char::is_whitespace) {
        pattern.push(' ');
    }
}
