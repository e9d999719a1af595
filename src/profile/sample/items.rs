//! What the lists in a column are made of, be they arrays or strings such as `eco, bulk`.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

const SEPARATORS: [char; 3] = [',', ';', '|'];
const MAX_ITEMS: usize = 100;

#[derive(Default)]
pub struct Items {
    /// How many rows hold each.
    rows: HashMap<String, u64>,
    /// As they are written, with the space that follows them.
    separators: BTreeSet<String>,
    has_arrays: bool,
    is_no_list: bool,
}

impl Items {
    /// Takes in `rows` rows that hold `value`.
    pub fn add(&mut self, value: &str, rows: u64, is_array: bool) {
        // Quotes and braces may hold separators of their own.
        let list = if is_array { value.trim_matches(['{', '}']) } else { value };
        self.is_no_list |= list.contains(['"', '{', '[']) || self.rows.len() > MAX_ITEMS;
        if self.is_no_list {
            return;
        }
        self.has_arrays |= is_array;
        let items = BTreeSet::from_iter(list.split(SEPARATORS).map(str::trim));
        for item in items.into_iter().filter(|item| !item.is_empty()) {
            *self.rows.entry(item.to_owned()).or_default() += rows;
        }
        for (at, separator) in list.match_indices(SEPARATORS).filter(|_| !is_array) {
            let space = if list[at + 1..].starts_with(' ') { " " } else { "" };
            self.separators.insert(format!("{separator}{space}"));
        }
    }

    pub fn is_open(&self) -> bool {
        !self.is_no_list
    }

    /// The most common first. Empty unless they are fewer than the `values` that they combine into.
    pub fn common(&self, values: usize) -> Vec<(&str, u64)> {
        let is_word = |item: &String| item.contains(char::is_alphabetic);
        // Trimming alone makes fewer of `B` and `B `.
        let is_list = !self.is_no_list && (self.has_arrays || !self.separators.is_empty());
        if !is_list || self.rows.len() + 2 > values || !self.rows.keys().any(is_word) {
            return Vec::new();
        }
        let mut all = Vec::from_iter(self.rows.iter().map(|(item, rows)| (&**item, *rows)));
        all.sort_by_key(|&(item, rows)| (Reverse(rows), item));
        all
    }

    pub fn separators(&self) -> Vec<String> {
        self.separators.iter().cloned().collect()
    }
}
