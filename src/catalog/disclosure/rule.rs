//! The rule that the profile, statistics, hints and cautions all follow.

use std::collections::HashSet;

use super::looks::{self, holds_secret, is_private};
use super::names::Sensitivity;
use crate::catalog::spelling::{fold, without_case_and_spacing};

/// A value that fewer rows hold may single out one of them.
pub const MIN_CATEGORY_ROWS: u64 = 5;
/// Room for every country. A column of more values holds data, and no list of codes.
pub const MAX_CATEGORIES: u64 = 300;
/// A literal nearly spells a value that it starts, if it is at least this part of it.
const MIN_SPELLED_PART: usize = 4;

/// What may be shown of one column or JSON key.
#[derive(Debug)]
pub struct Disclosure {
    sensitivity: Sensitivity,
    /// Without their case and spacing.
    categories: HashSet<String>,
    holds_labels: bool,
}

/// A table that other rows refer to.
#[derive(Clone, Copy)]
pub struct Referred {
    pub rows: u64,
    pub referring_rows: u64,
    pub has_personal_column: bool,
}

impl Referred {
    /// Whether it is a list of codes or names, whose key and unique text columns hold labels.
    pub fn is_lookup(self) -> bool {
        self.rows <= MAX_CATEGORIES && self.referring_rows >= self.rows && !self.has_personal_column
    }
}

impl Disclosure {
    /// `counts` has values of the column with the rows that were seen to hold each, and `distinct` says
    /// how many values it has in all. Rows that are beside a secret's name must not be counted.
    pub fn new(by_name: Sensitivity, counts: &[(&str, u64)], distinct: u64) -> Self {
        let by_looks = looks::sensitivity(counts.iter().map(|&(value, _)| value));
        let categories = counts
            .iter()
            .filter(|&&(_, rows)| rows >= MIN_CATEGORY_ROWS && distinct <= MAX_CATEGORIES)
            .map(|(value, _)| without_case_and_spacing(value));
        Self {
            sensitivity: by_name.max(by_looks),
            categories: categories.collect(),
            holds_labels: false,
        }
    }

    /// For the key or a unique text column of `table`.
    pub fn identifying(self, table: Referred) -> Self {
        Self { holds_labels: table.is_lookup(), ..self }
    }

    /// By the column's name and by the looks of its values.
    pub fn sensitivity(&self) -> Sensitivity {
        self.sensitivity
    }

    /// Whether `value` is a category or a label, and so may be shown unasked.
    pub fn shows(&self, value: &str) -> bool {
        let is_category = || self.categories.contains(&without_case_and_spacing(value));
        self.sensitivity == Sensitivity::Ordinary
            && (self.holds_labels || is_category())
            && !is_private(value)
    }

    /// Whether `value` may be shown to someone who searched for it or selected it.
    pub fn shows_asked(&self, value: &str) -> bool {
        self.sensitivity != Sensitivity::Secret && !holds_secret(value)
    }

    /// Whether `value` may be shown to someone who compared the column with `literal`.
    pub fn shows_near(&self, value: &str, literal: &str) -> bool {
        let (stored, given) = (fold(value), fold(literal));
        // Next to one person's name, address or number lies that of another.
        let is_impersonal = self.sensitivity == Sensitivity::Ordinary && !is_private(value);
        let is_spelled = stored == given || is_impersonal && nearly_spells(&given, &stored);
        self.shows(value) || is_spelled && self.shows_asked(value)
    }
}

fn nearly_spells(given: &str, stored: &str) -> bool {
    // Ids that differ in a digit are different ids.
    let digits = |text: &str| String::from_iter(text.chars().filter(|c| c.is_numeric()));
    let (short, long) = if given.len() < stored.len() { (given, stored) } else { (stored, given) };
    let is_part =
        short.len() >= 3 && short.len() * MIN_SPELLED_PART >= long.len() && long.contains(short);
    let is_slip = || strsim::osa_distance(given, stored) <= (short.chars().count() / 3).min(2);
    digits(given) == digits(stored) && (is_part || is_slip())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(name: &str, counts: &[(&str, u64)]) -> Disclosure {
        Disclosure::new(Sensitivity::of_name("t", name), counts, counts.len() as u64)
    }

    #[test]
    fn a_category_needs_five_rows_or_a_twin_that_has_them_in_a_column_of_few_values() {
        let counts = [("paid", 5), (" Paid", 1), ("void", 4), ("payed", 1), ("ann@x.org", 9)];
        let state = column("state", &counts);
        assert_eq!(counts.map(|(value, _)| state.shows(value)), [true, true, false, false, false]);
        assert!(!Disclosure::new(Sensitivity::Ordinary, &counts, 301).shows("paid"));
        assert!(!column("last_name", &counts).shows("paid"));
    }

    #[test]
    fn a_label_needs_a_small_impersonal_table_that_as_many_rows_refer_to() {
        let shows = |rows, referring_rows, has_personal_column| {
            let table = Referred { rows, referring_rows, has_personal_column };
            column("title", &[("Jazz", 1)]).identifying(table).shows("Jazz")
        };
        assert!(shows(300, 300, false));
        assert!(!shows(301, 900, false) && !shows(25, 24, false) && !shows(25, 900, true));
    }

    #[test]
    fn a_near_value_is_shown_unless_it_is_another_id_another_person_or_a_secret() {
        for (name, value, literal, is_shown) in [
            ("country", "Russian Federation", "Russia", true),
            ("country", "Germany", "Germny", true),
            ("country", "Germany", "France", false),
            ("ref", "QQ123401C", "QQ123400C", false),
            ("remark", "told the nurse about the lump", "told", false),
            ("email", "Ann@x.org", "ann@x.org", true),
            ("email", "anne@x.org", "ann@x.org", false),
            ("password", "Winter", "winter", false),
        ] {
            let shown = column(name, &[(value, 1)]).shows_near(value, literal);
            assert_eq!(shown, is_shown, "{value} for {literal}");
        }
    }
}
