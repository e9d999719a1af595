//! How a column's texts are written: their shapes, and the items of those that are lists.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use crate::catalog::disclosure::{MAX_CATEGORIES, MIN_CATEGORY_ROWS, shape};

/// More shapes than this are no convention.
const MAX_SHAPES: usize = 24;
const MAX_EXAMPLES: usize = 3;
const MAX_PREFIX_CHARACTERS: usize = 12;
const SEPARATORS: [char; 3] = [',', ';', '|'];

#[derive(Default)]
pub struct Shapes {
    rows_by_shape: HashMap<String, u64>,
    has_more: bool,
    /// What every value starts with, up to a digit or a space.
    prefix: Option<String>,
    rows: u64,
}

impl Shapes {
    pub fn add(&mut self, value: &str, rows: u64) {
        self.rows += rows;
        let prefix = self.prefix.get_or_insert_with(|| {
            let start = value.chars().take_while(|c| !c.is_numeric() && !c.is_whitespace());
            start.take(MAX_PREFIX_CHARACTERS).collect()
        });
        while !value.starts_with(&**prefix) {
            prefix.pop();
        }
        if !self.has_more {
            *self.rows_by_shape.entry(shape(value)).or_default() += rows;
            self.has_more = self.rows_by_shape.len() > MAX_SHAPES;
        }
    }

    /// Every shape with its rows, the most common first. Empty if they are many, or the rows few.
    pub fn all(&self, keeps_prefix: bool) -> Vec<(String, u64)> {
        let is_convention = !self.has_more && self.rows >= MIN_CATEGORY_ROWS;
        let all = most_common_first(&self.rows_by_shape).into_iter().filter(|_| is_convention);
        all.map(|(shape, rows)| (self.written(shape, keeps_prefix), rows)).collect()
    }

    /// The most common shapes that differ in more than their length.
    pub fn examples(&self, keeps_prefix: bool) -> Vec<String> {
        let mut seen = HashSet::new();
        let is_new = |(shape, _): &(&str, u64)| {
            let mut classes = Vec::from_iter(shape.chars());
            classes.dedup();
            seen.insert(classes)
        };
        let unlike = most_common_first(&self.rows_by_shape).into_iter().filter(is_new);
        unlike.take(MAX_EXAMPLES).map(|(shape, _)| self.written(shape, keeps_prefix)).collect()
    }

    fn written(&self, shape: &str, keeps_prefix: bool) -> String {
        let is_shared = keeps_prefix && self.rows >= MIN_CATEGORY_ROWS;
        let prefix = self.prefix.as_deref().filter(|_| is_shared).unwrap_or_default();
        prefix.chars().chain(shape.chars().skip(prefix.chars().count())).collect()
    }
}

/// The items of arrays, or of strings such as `eco, bulk`.
#[derive(Default)]
pub struct Items {
    rows_by_item: HashMap<String, u64>,
    /// As they are written, with the space that follows them.
    pub separators: BTreeSet<String>,
    has_arrays: bool,
    is_no_list: bool,
}

impl Items {
    pub fn add(&mut self, value: &str, rows: u64, is_array: bool) {
        let unbraced = value.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
        let list = unbraced.filter(|_| is_array).unwrap_or(value);
        // Quotes and brackets may hold separators of their own.
        let mut quoted = list.split('"').skip(1).step_by(2);
        self.is_no_list = self.is_no_list
            || list.contains(['\\', '{', '['])
            || quoted.any(|item| item.contains(SEPARATORS));
        if self.is_no_list {
            return;
        }
        let separators = if is_array { &SEPARATORS[..1] } else { &SEPARATORS };
        let items =
            BTreeSet::from_iter(list.split(separators).map(|item| item.trim().trim_matches('"')));
        for item in items.into_iter().filter(|item| !item.is_empty()) {
            *self.rows_by_item.entry(item.to_owned()).or_default() += rows;
        }
        for (at, separator) in list.match_indices(separators).filter(|_| !is_array) {
            let space = if list[at + 1..].starts_with(' ') { " " } else { "" };
            self.separators.insert(format!("{separator}{space}"));
        }
        self.has_arrays |= is_array;
        self.is_no_list = self.rows_by_item.len() as u64 > MAX_CATEGORIES;
    }

    /// The most common first. Empty unless they are fewer than the `values` that they combine into.
    pub fn all(&self, values: usize) -> Vec<(&str, u64)> {
        let is_list = !self.is_no_list && (self.has_arrays || !self.separators.is_empty());
        let has_words = self.rows_by_item.keys().any(|item| item.contains(char::is_alphabetic));
        let says_more = is_list && has_words && self.rows_by_item.len() + 2 <= values;
        if says_more { most_common_first(&self.rows_by_item) } else { Vec::new() }
    }
}

pub fn most_common_first(counts: &HashMap<String, u64>) -> Vec<(&str, u64)> {
    let mut all = Vec::from_iter(counts.iter().map(|(text, &rows)| (text.as_str(), rows)));
    all.sort_by_key(|&(text, rows)| (Reverse(rows), text));
    all
}
