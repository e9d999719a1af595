//! The keys of a JSON column, and what each holds. A key is stored data too, as in a map from emails.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use serde::Serialize;
use serde_json::Value;

use super::text::most_common_first;
use crate::catalog::disclosure::{Disclosure, MAX_CATEGORIES, Sensitivity, is_payload};

/// A key with more values than this has none listed.
const MAX_VALUES: usize = 8;
const MAX_VALUE_BYTES: usize = 40;

/// The top-level keys, and those one level down, by their paths.
#[derive(Default)]
pub struct JsonKeys {
    levels: [HashMap<String, Member>; 2],
    row: u64,
}

#[derive(Default)]
struct Member {
    rows: u64,
    /// The objects of an array may repeat a key or a value, and their row counts once.
    last_row: u64,
    values_in_row: Vec<String>,
    kinds: BTreeSet<&'static str>,
    is_payload: bool,
    rows_by_value: HashMap<String, u64>,
    /// Whether its values are too many or too long to list, or stand beside a sensitive name.
    is_unlisted: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct JsonField {
    /// `a`, `a.b`, or `[].a` for the objects in an array.
    pub path: String,
    /// Of the rows that are not NULL.
    pub share: f64,
    pub kinds: Vec<&'static str>,
    /// Those that may be shown, where there are few.
    pub values: Vec<String>,
    /// Whether it has other values too.
    pub has_more: bool,
    #[serde(skip)]
    pub is_nested: bool,
}

impl JsonKeys {
    pub fn add(&mut self, document: &Value) {
        self.row += 1;
        self.descend("", document, 0);
    }

    pub fn len(&self) -> usize {
        self.levels.iter().map(HashMap::len).sum()
    }

    fn descend(&mut self, path: &str, json: &Value, level: usize) {
        match json {
            _ if level == self.levels.len() => {}
            Value::Array(elements) => {
                let path = format!("{path}[]");
                let objects = elements.iter().filter(|element| element.is_object());
                objects.for_each(|object| self.descend(&path, object, level));
            }
            Value::Object(members) => {
                let is_sensitive = |text| Sensitivity::beside(text) != Sensitivity::Ordinary;
                for (key, value) in members {
                    let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
                    self.descend(&path, value, level + 1);
                    let known = &mut self.levels[level];
                    if known.len() as u64 > MAX_CATEGORIES {
                        continue;
                    }
                    let new = || Member { is_payload: is_payload(key), ..Member::default() };
                    let member = known.entry(path).or_insert_with(new);
                    member.is_unlisted = member.is_unlisted
                        || member.is_payload
                            && members.values().filter_map(Value::as_str).any(is_sensitive);
                    member.add(value, self.row);
                }
            }
            _ => {}
        }
    }

    /// The keys that may be shown, the most common first. `share` gives the share of so many rows.
    pub fn fields(
        &self,
        table: &str,
        column: Sensitivity,
        share: impl Fn(u64) -> f64,
    ) -> Vec<JsonField> {
        let mut fields: Vec<(u64, JsonField)> = Vec::new();
        for (level, members) in self.levels.iter().enumerate() {
            let counts = Vec::from_iter(members.iter().map(|(path, it)| (path.as_str(), it.rows)));
            let keys = Disclosure::new(Sensitivity::Ordinary, &counts, counts.len() as u64);
            let is_under_shown = |path: &str| {
                level == 0
                    || fields.iter().any(|(_, it)| !it.is_nested && path.starts_with(&it.path))
            };
            let shown = members.iter().filter(|(path, _)| keys.shows(path) && is_under_shown(path));
            let shown = Vec::from_iter(shown.map(|(path, member)| {
                let by_name = path.split('.').map(|key| Sensitivity::of_name(table, key));
                let values = member.shown_values(by_name.fold(column, Sensitivity::max));
                let field = JsonField {
                    path: path.clone(),
                    share: share(member.rows),
                    kinds: member.kinds.iter().copied().collect(),
                    has_more: member.is_unlisted || values.len() < member.rows_by_value.len(),
                    values,
                    is_nested: level > 0,
                };
                (member.rows, field)
            }));
            fields.extend(shown);
        }
        fields.sort_by_cached_key(|(rows, field)| (Reverse(*rows), field.path.clone()));
        fields.into_iter().map(|(_, field)| field).collect()
    }
}

impl Member {
    fn add(&mut self, value: &Value, row: u64) {
        if self.last_row != row {
            (self.last_row, self.rows) = (row, self.rows + 1);
            self.values_in_row.clear();
        }
        self.kinds.insert(match value {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Number(_) => "number",
            Value::String(_) => "string",
            Value::Array(_) => "array",
            Value::Object(_) => "object",
        });
        self.is_unlisted |= value.is_array() || value.is_object();
        if self.is_unlisted {
            return;
        }
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        self.is_unlisted = text.len() > MAX_VALUE_BYTES;
        if !self.values_in_row.contains(&text) {
            *self.rows_by_value.entry(text.clone()).or_default() += 1;
            self.values_in_row.push(text);
        }
        self.is_unlisted |= self.rows_by_value.len() > MAX_VALUES;
    }

    fn shown_values(&self, by_name: Sensitivity) -> Vec<String> {
        let counts = most_common_first(&self.rows_by_value);
        let disclosure = Disclosure::new(by_name, &counts, counts.len() as u64);
        let shown = counts.iter().filter(|(value, _)| !self.is_unlisted && disclosure.shows(value));
        shown.map(|&(value, _)| value.to_owned()).collect()
    }
}
