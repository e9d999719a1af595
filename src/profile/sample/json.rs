//! The keys of a JSON column, and what each holds.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::Serialize;
use serde_json::value::RawValue;

use crate::catalog::privacy::Privacy;

/// Beyond these, the keys are data, as in a map from ids.
const MAX_KEYS: usize = 200;
const MAX_VALUES: usize = 8;
const MAX_VALUE_BYTES: usize = 42;
const MAX_DEPTH: usize = 2;

#[derive(Default)]
pub struct JsonKeys(HashMap<String, Tally>);

#[derive(Default)]
struct Tally {
    rows: u64,
    is_nested: bool,
    kinds: Vec<&'static str>,
    /// As JSON. One more than [`MAX_VALUES`] means many.
    values: Vec<Box<str>>,
}

#[derive(Debug, Serialize)]
pub struct JsonField {
    /// `a`, `a.b`, or `[].a` for the objects in an array.
    pub path: String,
    /// Of the rows that are not NULL.
    pub share: f64,
    pub kinds: Vec<&'static str>,
    /// Empty where there are many.
    pub values: Vec<String>,
    #[serde(skip)]
    pub is_nested: bool,
}

impl JsonKeys {
    pub fn add(&mut self, json: &[u8]) {
        if let Ok(json) = str::from_utf8(json) {
            self.descend(&mut String::new(), json.trim_start(), 0);
        }
    }

    fn descend(&mut self, path: &mut String, json: &str, depth: usize) {
        let start = path.len();
        if json.starts_with('[') {
            // The first element stands for all, so that a row counts once.
            if let Some(first) =
                serde_json::from_str::<Vec<&RawValue>>(json).unwrap_or_default().first()
                && first.get().starts_with('{')
            {
                path.push_str("[]");
                self.descend(path, first.get(), depth);
            }
            return path.truncate(start);
        }
        for (key, value) in
            serde_json::from_str::<Members<'_>>(json).map(|it| it.0).unwrap_or_default()
        {
            path.extend([if start == 0 { "" } else { "." }, &key]);
            if !self.0.contains_key(path) && self.0.len() < MAX_KEYS {
                self.0.insert(path.clone(), Tally { is_nested: start > 0, ..Tally::default() });
            }
            if let Some(tally) = self.0.get_mut(path) {
                tally.add(value.get());
                if depth + 1 < MAX_DEPTH && value.get().starts_with(['{', '[']) {
                    self.descend(path, value.get(), depth + 1);
                }
            }
            path.truncate(start);
        }
    }

    /// The most common first.
    pub fn fields(&self, table: &str, filled: u64) -> Vec<JsonField> {
        let mut all: Vec<_> = self.0.iter().collect();
        all.sort_by_key(|(path, tally)| (Reverse(tally.rows), *path));
        let field = |(path, tally): (&String, &Tally)| {
            let values = tally
                .values
                .iter()
                .map(|json| serde_json::from_str(json).unwrap_or(json.to_string()));
            let mut values: Vec<String> = values.collect();
            let privacy = Privacy::of(table, path.rsplit('.').next().unwrap_or_default());
            let privacy =
                privacy.max(Privacy::of_texts(&Vec::from_iter(values.iter().map(|it| &**it))));
            let is_category = values.len() <= MAX_VALUES && values.len() as u64 * 2 <= tally.rows;
            if !is_category || values.iter().any(|value| privacy.show(value) != *value) {
                values.clear();
            }
            values.sort();
            JsonField {
                path: Privacy::Open.show(path).into_owned(),
                share: super::share(tally.rows, filled),
                kinds: tally.kinds.clone(),
                values,
                is_nested: tally.is_nested,
            }
        };
        all.into_iter().map(field).collect()
    }
}

impl Tally {
    fn add(&mut self, json: &str) {
        self.rows += 1;
        let kind = match json.as_bytes().first() {
            Some(b'{') => "object",
            Some(b'[') => "array",
            Some(b'"') => "string",
            Some(b't' | b'f') => "boolean",
            Some(b'n') => "null",
            _ => "number",
        };
        if !self.kinds.contains(&kind) {
            self.kinds.push(kind);
        }
        if json.len() > MAX_VALUE_BYTES || json.starts_with(['{', '[']) {
            self.values.resize(MAX_VALUES + 1, "".into());
        } else if self.values.len() <= MAX_VALUES
            && !self.values.iter().any(|known| **known == *json)
        {
            self.values.push(json.into());
        }
    }
}

/// An object's members, with their values left unparsed.
#[derive(serde::Deserialize)]
struct Members<'a>(#[serde(borrow)] std::collections::BTreeMap<String, &'a RawValue>);
