//! What a column holds, in figures and in the values that may be shown. The serialized form is released.

use std::collections::BTreeMap;

use serde::Serialize;

use super::dates::TextDates;
use super::json::JsonField;
use super::tally::Tally;
use crate::catalog::disclosure::{Disclosure, MAX_CATEGORIES, Sensitivity, shape_of_secret};
use crate::catalog::spelling::without_case_and_spacing;
use crate::catalog::words::words;
use crate::catalog::{Column, Table, TypeClass};
use crate::profile::names::{ColumnName, table_words};

/// Among fewer values, the least and the greatest each point at a row.
const MIN_RANGE_ROWS: u64 = 20;
const MAX_LISTED: usize = 100;
/// A longer text is a document or a program, which nobody types into a filter.
const MAX_SPELLING_BYTES: usize = 60;
const YEARS: std::ops::RangeInclusive<i32> = 1800..=2100;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    /// Whether every row was counted. Otherwise each figure is an estimate, and values may be missing.
    pub exact: bool,
    pub null_share: f64,
    /// Of `''`.
    pub empty_share: f64,
    /// How many values were seen, shown or not.
    pub distinct: Option<u64>,
    /// Those that may be shown, the most common first.
    pub values: Vec<String>,
    /// The share of all rows that each of `values` has, and under `exact` their number.
    pub shares: Vec<f64>,
    pub counts: Option<Vec<u64>>,
    /// Where no value is shown: a shape for each of the common ways in which they are written.
    pub examples: Vec<String>,
    /// Likewise every shape with its rows, where there are few.
    pub forms: Vec<(String, u64)>,
    /// Where the values are lists: the items that may be shown, with their rows.
    pub items: Vec<(String, u64)>,
    /// What parts the items of a list in a string.
    pub separators: Vec<String>,
    pub text_dates: Option<TextDates>,
    /// Whether shapes stand in for the values.
    pub masked: bool,
    pub range: Option<[String; 2]>,
    /// Whether its ends are the least and the greatest value, neither rounded nor from a sample.
    pub range_exact: bool,
    /// The top-level keys of JSON objects, the most common first.
    pub json_keys: Vec<String>,
    pub json_fields: Vec<JsonField>,
    #[serde(skip)]
    pub rows: u64,
    #[serde(skip)]
    pub nulls: u64,
    /// Whether some items or JSON keys are not listed.
    #[serde(skip)]
    pub has_more_items: bool,
    #[serde(skip)]
    pub is_sensitive: bool,
    /// The shown values that differ only in case or spacing, each with its rows.
    #[serde(skip)]
    pub spellings: Vec<Vec<(String, u64)>>,
    /// The dates that may stand for none with their rows, and the range of the other rows.
    #[serde(skip)]
    pub placeholders: Option<(Vec<Placeholder>, [String; 2])>,
}

type Placeholder = (&'static str, u64);

/// What is known of a column beyond its tally.
#[derive(Clone, Copy)]
pub struct Evidence {
    /// Whether the tally took in every row.
    pub is_whole: bool,
    /// Whether the rows lie all over the table, so that their range is near the true one.
    pub is_spread: bool,
    /// For a column of more values than a tally counts.
    pub distinct: Option<u64>,
    /// False where values recur only across a family's tables, as one row's do in five snapshots.
    pub recurs: bool,
}

impl Summary {
    pub fn new(table: &Table, mut tally: Tally<'_>, evidence: Evidence) -> Self {
        let (column, writing) = (tally.column, tally.take_writing());
        let counted = tally.counted();
        let counts = counted.iter().filter(|it| !it.is_withheld).map(|it| (&*it.text, it.rows));
        let mut counts = Vec::from_iter(counts);
        let known = (!tally.has_many_values()).then_some(counted.len() as u64);
        let distinct = evidence.distinct.max(known);
        let by_name = Sensitivity::of_column(table, column);
        let disclosure = Disclosure::new(by_name, &counts, distinct.unwrap_or(MAX_CATEGORIES + 1));
        let is_listed =
            evidence.recurs && !matches!(column.class, TypeClass::Time | TypeClass::Uuid);
        counts.retain(|(value, _)| is_listed && disclosure.shows(value));

        let sensitivity = match tally.has_sensitive_rows {
            true => Sensitivity::Secret,
            false => disclosure.sensitivity(),
        };
        let is_ordinary = sensitivity == Sensitivity::Ordinary;
        let is_json = column.class == TypeClass::Json;
        let is_miscounted = column.has_loose_equality || is_json && tally.has_cut_values;
        let mut summary = Self {
            exact: evidence.is_whole && !is_miscounted,
            null_share: share(tally.nulls, tally.rows),
            empty_share: share(tally.empties, tally.rows),
            distinct: distinct.filter(|_| !tally.has_cut_values && !is_json),
            rows: tally.rows,
            nulls: tally.nulls,
            is_sensitive: !is_ordinary,
            spellings: if column.class == TypeClass::Text {
                spellings(&counts)
            } else {
                Vec::new()
            },
            ..Self::default()
        };
        summary.list(&counts);

        let holds_secrets = sensitivity == Sensitivity::Secret
            || counted.iter().any(|it| !disclosure.shows_asked(&it.text));
        if counts.is_empty() && holds_secrets {
            let shapes = writing.shapes.examples(false);
            summary.examples.extend(shapes.first().map(|shape| shape_of_secret(shape)));
        } else if counts.is_empty() {
            let keeps_prefix = is_ordinary && evidence.recurs;
            summary.examples = writing.shapes.examples(keeps_prefix);
            summary.forms = writing.shapes.all(keeps_prefix);
        }
        summary.masked = !summary.examples.is_empty();
        if is_ordinary && evidence.recurs && !holds_secrets && !tally.has_cut_values {
            summary.list_items(&writing.items.all(counted.len()), writing.items.separators.iter());
        }
        if is_ordinary && evidence.is_spread && tally.filled() >= MIN_RANGE_ROWS {
            summary.text_dates = writing.dates.summary();
            summary.add_range(table, &tally, evidence.is_whole);
        }
        if sensitivity != Sensitivity::Secret && evidence.recurs {
            let of_filled = |rows| share(rows, tally.filled());
            summary.json_fields = tally.json.fields(&table.relation.name, sensitivity, of_filled);
            summary.has_more_items |= summary.json_fields.len() < tally.json.len();
            let top = summary.json_fields.iter().filter(|field| !field.is_nested);
            summary.json_keys = top.map(|field| field.path.clone()).collect();
        }
        summary
    }

    /// Shows the first of these values, which a [`Disclosure`] has passed.
    pub fn list(&mut self, counts: &[(&str, u64)]) {
        let listed = || counts.iter().take(MAX_LISTED);
        self.values = listed().map(|&(value, _)| value.to_owned()).collect();
        self.shares = listed().map(|&(_, rows)| share(rows, self.rows)).collect();
        self.counts = self.exact.then(|| listed().map(|&(_, rows)| rows).collect());
        (self.examples, self.forms, self.masked) = Default::default();
    }

    /// As it stands for more rows than were read.
    pub fn into_estimate(self) -> Self {
        Self { exact: false, counts: None, range_exact: false, ..self }
    }

    fn list_items<'a>(
        &mut self,
        items: &[(&str, u64)],
        separators: impl Iterator<Item = &'a String>,
    ) {
        let disclosure = Disclosure::new(Sensitivity::Ordinary, items, items.len() as u64);
        let shown = items.iter().filter(|(item, _)| disclosure.shows(item)).take(MAX_LISTED);
        self.items = shown.map(|&(item, rows)| (item.to_owned(), rows)).collect();
        self.has_more_items = self.items.len() < items.len();
        if !self.items.is_empty() {
            self.separators = separators.cloned().collect();
        }
    }

    fn add_range(&mut self, table: &Table, tally: &Tally<'_>, is_whole: bool) {
        let Some(ends) = tally.range.ends() else { return };
        let is_year = |end: &String| end.parse().is_ok_and(|year| YEARS.contains(&year));
        let is_measure = tally.column.class == TypeClass::Number
            && !is_key(table, tally.column)
            && !ends.iter().all(is_year);
        let (ends, is_unrounded) =
            tally.range.rounded().filter(|_| is_measure).unwrap_or((ends, true));
        (self.range, self.range_exact) = (Some(ends), is_whole && is_unrounded);
        let placeholders = Vec::from_iter(tally.placeholders.clone());
        self.placeholders =
            tally.range_without_placeholders.ends().map(|rest| (placeholders, rest));
    }
}

fn is_key(table: &Table, column: &Column) -> bool {
    let definition = &table.definition;
    let primary = definition.indexes.iter().filter(|it| it.primary).map(|it| &it.columns);
    let mut declared = primary.chain(definition.foreign_keys.iter().map(|it| &it.columns));
    words(&column.name).last().is_some_and(|word| word == "id")
        || ColumnName::new(&column.name).is_key_of(&table_words(&table.relation.name))
        || declared.any(|columns| columns.contains(&column.sql_name))
}

fn spellings(counts: &[(&str, u64)]) -> Vec<Vec<(String, u64)>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for &(value, rows) in counts.iter().filter(|(value, _)| value.len() <= MAX_SPELLING_BYTES) {
        groups.entry(without_case_and_spacing(value)).or_default().push((value.to_owned(), rows));
    }
    let mut groups = Vec::from_iter(groups.into_values().filter(|group| group.len() > 1));
    groups.sort_by_key(|group| std::cmp::Reverse(group[0].1));
    groups
}

/// To four places, but never 0 or 1 by rounding.
pub fn share(part: u64, whole: u64) -> f64 {
    match part {
        0 => 0.0,
        _ if part >= whole => 1.0,
        _ => ((part as f64 / whole as f64 * 1e4).round() / 1e4).clamp(0.0001, 0.9999),
    }
}
