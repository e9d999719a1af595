//! What a search found. The serialized form is released.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::needle::VALUES_A_QUERY;
use crate::catalog::disclosure::{Disclosure, Sensitivity, holds_secret, shape, shape_of_secret};
use crate::catalog::spelling::fold;
use crate::catalog::{Table, TypeClass};
use crate::db::StaleStandby;
use crate::db::read::Row;
use crate::error::Result;
use crate::profile::pattern::Miss;
use crate::profile::remark::Remark;

const VALUES_A_COLUMN: usize = 10;
/// A longer value is cut to this many characters, some of them before the match.
const SHOWN_CHARACTERS: usize = 120;
const CHARACTERS_BEFORE: usize = 40;

#[derive(Debug, Serialize)]
pub struct Occurrences {
    pub items: Vec<Occurrence>,
    /// Whether every table was searched to its end.
    pub complete: bool,
    pub stopped_by: Option<&'static str>,
    /// The tables that were not.
    pub unsearched: Vec<String>,
    pub unmatched: Vec<Miss>,
    pub notes: Vec<Remark>,
    pub cautions: Vec<StaleStandby>,
    pub database: String,
    #[serde(skip)]
    pub searched: usize,
}

#[derive(Debug, Serialize)]
pub struct Occurrence {
    pub table: String,
    pub column: String,
    /// The top-level key of the JSON object under which the value stands.
    pub key: Option<String>,
    /// As stored. A long one is cut to the text round the match, and a secret is its shape.
    pub value: String,
    pub masked: bool,
    pub count: i64,
    /// How many different values of this column match. Only the most common are listed.
    pub matching_values: i64,
    /// False where the two figures may be too low, since not all of the table was counted.
    pub exact: bool,
    #[serde(skip)]
    pub is_whole_match: bool,
}

/// The matches in one table, added up over its parts.
#[derive(Default)]
pub struct Matches {
    /// By the column's position.
    columns: BTreeMap<usize, ColumnMatches>,
    parts: usize,
}

#[derive(Default)]
struct ColumnMatches {
    /// By the JSON key and the text round the match.
    values: BTreeMap<(Option<String>, String), Match>,
    /// The most values that matched in one part.
    most_values: i64,
}

#[derive(Default)]
struct Match {
    rows: i64,
    is_secret: bool,
    /// Where in the text the match starts, in characters.
    offset: usize,
    is_cut: bool,
}

impl Matches {
    /// Takes in the answer for one part.
    pub fn add(&mut self, rows: &[Row]) -> Result<()> {
        self.parts += 1;
        for row in rows {
            let column = self.columns.entry(row.get::<i32>("position")? as usize).or_default();
            column.most_values = column.most_values.max(row.get("matching_values")?);
            let found = column.values.entry((row.get("key")?, row.get("excerpt")?)).or_default();
            found.rows += row.get::<i64>("rows")?;
            found.is_secret |= row.get::<bool>("is_secret")?;
            (found.offset, found.is_cut) =
                (row.get::<i32>("match_offset")? as usize, row.get("is_cut")?);
        }
        Ok(())
    }

    /// `sought` is the value that was searched for, and `is_complete` says that every part was.
    pub fn occurrences(
        self,
        table: &Table,
        sought: &str,
        shows_values: bool,
        is_complete: bool,
    ) -> Vec<Occurrence> {
        let mut all = Vec::new();
        for (at, ColumnMatches { values, most_values }) in self.columns {
            let (column, name) = (&table.columns()[at], &table.relation.name);
            let is_typed = matches!(
                column.class,
                TypeClass::Number | TypeClass::Uuid | TypeClass::Time | TypeClass::Boolean
            );
            let counts = Vec::from_iter(
                values.iter().map(|((_, text), it)| (text.as_str(), it.rows as u64)),
            );
            let disclosure =
                Disclosure::new(Sensitivity::of_name(name, &column.name), &counts, u64::MAX);
            let occurrence = |((key, text), found): (&(Option<String>, String), &Match)| {
                let is_secret_key = key
                    .as_ref()
                    .is_some_and(|key| Sensitivity::of_name(name, key) == Sensitivity::Secret);
                let is_secret = found.is_secret || is_secret_key || !disclosure.shows_asked(text);
                // Whoever typed the very value has it already.
                let stand_in = match text == sought {
                    false if is_secret => Some(shape_of_secret(text)),
                    false if !shows_values => Some(shape(text)),
                    _ => None,
                };
                Occurrence {
                    table: table.relation.sql_name.clone(),
                    column: column.sql_name.clone(),
                    key: key.as_ref().map(|it| {
                        if holds_secret(it) || !shows_values { shape(it) } else { it.clone() }
                    }),
                    masked: stand_in.is_some(),
                    value: stand_in.unwrap_or_else(|| found.excerpt(text)),
                    count: found.rows,
                    matching_values: most_values.max(values.len() as i64),
                    exact: is_complete && (self.parts == 1 || most_values <= VALUES_A_QUERY),
                    is_whole_match: is_typed || fold(text) == fold(sought),
                }
            };
            let mut found = Vec::from_iter(values.iter().map(occurrence));
            found.sort_by_key(|it| Reverse((it.is_whole_match, it.count)));
            all.extend(found.into_iter().take(VALUES_A_COLUMN));
        }
        all
    }
}

impl Match {
    fn excerpt(&self, text: &str) -> String {
        if !self.is_cut && text.chars().count() <= SHOWN_CHARACTERS {
            return text.to_owned();
        }
        let near = text.chars().skip(self.offset.saturating_sub(CHARACTERS_BEFORE));
        format!("...{}...", String::from_iter(near.take(SHOWN_CHARACTERS)))
    }
}
