//! JSON objects, one a line or in one array. Numbers are copied as text, so no digit is lost.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use serde::Deserializer as _;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;
use tokio_postgres::types::Type;

use super::numbered_lines;
use super::slice::Slice;
use crate::error::{Error, Result};
use crate::table::input::array::Array;
use crate::table::input::grid::{Cell, Cells, Grid, Heading};
use crate::table::input::header;
use crate::table::input::reading::{Reading, cited};
use crate::table::input::sql_type::SqlType;

/// Whether text of no known format is JSONL. One column stated as JSON makes it a list of values.
pub fn starts(text: &str, reading: &Reading<'_>) -> bool {
    let first = numbered_lines(text).next().and_then(|(line, _)| members(line).ok());
    let is_array =
        text.trim_start().strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{'));
    (is_array && serde_json::from_str::<&RawValue>(text).is_ok())
        || first.is_some_and(|members| match &reading.with.columns[..] {
            [only] if only.kind.as_ref().is_some_and(is_json) => {
                members.iter().any(|(key, _)| *key == only.name)
            }
            _ => true,
        })
}

pub fn read(text: &str, slice: Option<&Slice>, reading: &mut Reading<'_>) -> Result<Grid> {
    let objects: Box<dyn Iterator<Item = (&str, u32)>> = if text.trim_start().starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(text)
            .map_err(|cause| malformed(cause.line() as u32, &cause, reading))?;
        reading.unit = "item";
        Box::new(items.into_iter().map(RawValue::get).zip(1..))
    } else {
        Box::new(numbered_lines(text).filter(|(line, _)| !line.trim().is_empty()))
    };
    let (mut grid, mut keys, mut places) = (Grid::default(), Vec::new(), HashMap::new());
    // For each key, the last line that had it.
    let mut last_lines = Vec::new();
    for (object, line) in objects {
        for (key, value) in members(object).map_err(|cause| malformed(line, &cause, reading))? {
            let at = *places.entry(key).or_insert_with_key(|key: &String| {
                keys.push(key.clone());
                last_lines.push(0);
                keys.len() - 1
            });
            if std::mem::replace(&mut last_lines[at], line) == line {
                let error =
                    reading.bad_line(line, format_args!("has the key {} twice", cited(&keys[at])));
                return Err(error.with_hint("remove one of them"));
            }
            grid.put(
                at,
                if value.get() == "null" { Cell::Null } else { Cell::Written },
                value.get(),
            );
        }
        grid.end_row(line, reading)?;
    }
    let names: Vec<String> = keys.iter().map(|key| header::name(key)).collect();
    for (at, (key, name)) in keys.iter().zip(&names).enumerate() {
        let stated = reading.with.columns.iter().find(|column| [key, name].contains(&&column.name));
        let recorded = slice.and_then(|slice| slice.columns.iter().find(|(known, _)| known == key));
        let known =
            stated.and_then(|column| column.kind.as_ref()).or(recorded.map(|(_, kind)| kind));
        let kind = decode(&mut grid, at, known, reading)?;
        grid.types.push(kind);
    }
    if !names.is_empty() {
        grid.heading = Heading::Known(names);
    }
    Ok(grid)
}

/// Replaces a column's JSON with its values. One that holds objects or arrays stays `jsonb`.
fn decode(
    grid: &mut Grid,
    at: usize,
    known: Option<&SqlType>,
    reading: &Reading<'_>,
) -> Result<Option<SqlType>> {
    let (raw, rows) = (&grid.columns[at], 0..grid.lines.len() as u32);
    let is_nested = || rows.clone().any(|row| raw.get(row).1.starts_with(['{', '[']));
    if known.map_or_else(is_nested, |known| is_json(known) && !known.is_array) {
        return Ok(Some(known.cloned().unwrap_or(Type::JSONB.into())));
    }
    reading.call.check()?;
    let mut cells = Cells::default();
    for row in rows.filter(|&row| raw.get(row).0 != Cell::Null) {
        let json = raw.get(row).1;
        let value = match known.filter(|known| known.is_array && json.starts_with('[')) {
            Some(known) => array(json, known).map(|text| (Cell::Text, text.into())),
            None => scalar(json),
        };
        let (kind, text) = value.map_err(|cause| malformed(grid.line(row), &cause, reading))?;
        cells.put(row as usize, kind, &text);
    }
    grid.columns[at] = cells;
    Ok(None)
}

fn is_json(kind: &SqlType) -> bool {
    matches!(kind.element(), Some(&(Type::JSON | Type::JSONB)))
}

fn scalar(json: &str) -> serde_json::Result<(Cell, Cow<'_, str>)> {
    Ok(match json.as_bytes()[0] {
        b'"' => (Cell::Text, serde_json::from_str::<String>(json)?.into()),
        b'-' | b'0'..=b'9' => (Cell::Number, json.into()),
        _ => (Cell::Written, json.into()),
    })
}

fn array(json: &str, kind: &SqlType) -> serde_json::Result<String> {
    let mut out = Array::of(kind);
    for item in serde_json::from_str::<Vec<&RawValue>>(json)? {
        match item.get() {
            "null" => out.push(None),
            item if is_json(kind) => out.push(Some(item)),
            item if item.starts_with('[') => out.push_bare(&array(item, kind)?),
            item => out.push(Some(&scalar(item)?.1)),
        }
    }
    Ok(out.finish())
}

/// An object's members in order, repeats included.
fn members(object: &str) -> serde_json::Result<Vec<(String, &RawValue)>> {
    struct Members;
    impl<'a> Visitor<'a> for Members {
        type Value = Vec<(String, &'a RawValue)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }
    let mut parser = serde_json::Deserializer::from_str(object);
    let members = parser.deserialize_map(Members)?;
    parser.end().map(|()| members)
}

fn malformed(line: u32, cause: &serde_json::Error, reading: &Reading<'_>) -> Error {
    let cause = cause.to_string();
    let cause =
        crate::text::shorten(cause.rsplit_once(" at line ").map_or(&cause, |(what, _)| what), 100);
    reading
        .bad_line(line, format_args!("is not a JSON object: {cause}"))
        .with_hint("put one whole object on each line, as jq -c does")
}
