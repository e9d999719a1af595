//! What a column holds, in a few figures and values that are safe to show.

use serde::{Deserialize, Serialize};

use super::dates::TextDates;
use super::discretion::judge;
use super::json::JsonField;
use super::share;
use super::values::Values;
use crate::catalog::privacy::Privacy;
use crate::catalog::{Column, Family};
use crate::text::shorten;

/// A column with more distinct values than this has none listed.
const FEW_VALUES: u64 = 100;
const MAX_EXAMPLES: usize = 3;
const MAX_EXAMPLE_BYTES: usize = 48;

#[derive(Debug, Serialize)]
pub struct Profile {
    /// Whether every row was read. Otherwise each figure is an estimate, and values may be missing.
    pub exact: bool,
    pub null_share: f64,
    /// Of `''`.
    pub empty_share: f64,
    /// Known only where there are few.
    pub distinct: Option<u64>,
    /// The most common first.
    pub values: Vec<String>,
    /// The share of all rows that each of `values` has, and under `exact` their number.
    pub shares: Vec<f64>,
    pub counts: Option<Vec<u64>>,
    /// Where values are many or private: one for each way in which they are written.
    pub examples: Vec<String>,
    /// Where the ways are few, an example of every one with the rows that were seen to use it.
    pub forms: Vec<(String, u64)>,
    /// Where the values are lists: what they hold, with the rows that were seen to hold it.
    pub items: Vec<(String, u64)>,
    /// What parts the items of a list in a string.
    pub separators: Vec<String>,
    pub text_dates: Option<TextDates>,
    /// Whether the examples are shapes, with `a` for a letter and `9` for a digit.
    pub masked: bool,
    pub range: Option<[String; 2]>,
    /// The top-level keys of JSON objects, the most common first.
    pub json_keys: Vec<String>,
    pub json_fields: Vec<JsonField>,
    /// Whether values recur, as those of a category do.
    #[serde(skip)]
    pub repeats: bool,
    /// How many distinct values were seen, however many.
    #[serde(skip)]
    pub seen: Option<u64>,
    #[serde(skip)]
    pub nulls: u64,
    /// Whether an index or every row gave the range.
    #[serde(skip)]
    pub exact_range: bool,
}

/// What `ANALYZE` last saw.
#[derive(Deserialize)]
pub struct Statistics {
    pub oid: u32,
    pub column: String,
    rows: f64,
    null_share: f64,
    distinct: f64,
    /// The most common first. The lowest and the highest are among them.
    values: Vec<String>,
    /// Of the first values.
    shares: Vec<f64>,
}

impl Profile {
    pub(super) fn new(table: &str, column: &Column, values: &Values, exact: bool) -> Self {
        let (privacy, mut common) = (values.privacy, values.common());
        let is_text = matches!(column.family, Family::Text | Family::Array | Family::Short);
        let is_open = privacy == Privacy::Open;
        let is_listed = is_open
            && !matches!(column.family, Family::Time | Family::Uuid)
            && values.distinct.is_some_and(|distinct| (1..=FEW_VALUES).contains(&distinct));
        if !is_listed {
            common.clear();
        }
        let show =
            |value: &str| if is_text { privacy.show(value).into_owned() } else { value.to_owned() };

        let example = |value: &str| shorten(&show(value), MAX_EXAMPLE_BYTES).into_owned();
        let examples = values.forms.examples().into_iter().filter(|_| is_text);
        let mut examples = Vec::from_iter(examples.take(MAX_EXAMPLES).map(example));
        examples.dedup();
        let shown = |all: Vec<(&str, u64)>| {
            let open = all.into_iter().filter(|_| is_text && is_open && !values.has_long);
            Vec::from_iter(open.map(|(value, rows)| (example(value), rows)))
        };
        let items = shown(values.items.common(values.counted.len()));
        let json_fields =
            if is_open { values.json.fields(table, values.filled()) } else { Vec::new() };
        let ends = values.ends.as_ref().filter(|_| is_open);
        Self {
            exact,
            null_share: share(values.nulls, values.rows),
            empty_share: share(values.empties, values.rows),
            distinct: values.distinct.filter(|_| is_listed),
            shares: common.iter().map(|&(_, rows)| share(rows, values.rows)).collect(),
            counts: exact.then(|| common.iter().map(|&(_, rows)| rows).collect()),
            values: common.iter().map(|(value, _)| show(value)).collect(),
            examples,
            forms: shown(values.forms.all()),
            separators: if items.is_empty() { Vec::new() } else { values.items.separators() },
            items,
            text_dates: values.dates.summary().filter(|_| is_open),
            masked: !is_open,
            range: ends.map(|ends| {
                ends.each_ref().map(|(_, text)| String::from_utf8_lossy(text).into_owned())
            }),
            json_keys: json_fields
                .iter()
                .filter(|it| !it.is_nested)
                .map(|it| it.path.clone())
                .collect(),
            json_fields,
            repeats: values.distinct.is_some_and(|distinct| distinct * 2 <= values.filled()),
            seen: values.distinct,
            nulls: values.nulls,
            exact_range: exact,
        }
    }

    /// The same summary, with the values that the statistics hold standing in for the rows.
    pub(super) fn estimated(table: &str, column: &Column, statistics: Statistics) -> Self {
        let mut values = Values::new(column, 0);
        statistics.values.iter().for_each(|value| values.add(Some(value.as_bytes())));
        values.finish();
        judge(table, std::slice::from_ref(column), std::slice::from_mut(&mut values));
        let distinct = (statistics.distinct.round() as u64).max(values.distinct.unwrap_or(0));
        values.distinct = Some(distinct);
        let mut profile = Self::new(table, column, &values, false);
        let share_of = |value: &String| {
            let mut common = statistics.values.iter().zip(&statistics.shares);
            common.find(|(known, _)| *known == value).map_or(0.0, |(_, share)| *share)
        };
        profile.values.sort_by(|one, other| share_of(other).total_cmp(&share_of(one)));
        Self {
            null_share: (statistics.null_share * 1e4).round() / 1e4,
            empty_share: share_of(&String::new()),
            shares: profile.values.iter().map(share_of).collect(),
            // The statistics hold each value once, so they count nothing.
            forms: Vec::new(),
            items: Vec::new(),
            separators: Vec::new(),
            text_dates: None,
            repeats: statistics.distinct * 2.0 <= statistics.rows * (1.0 - statistics.null_share),
            ..profile
        }
    }
}
