//! JSON objects, one a line or in one array. Numbers are copied as text, so no digit is lost.

use std::collections::HashMap;
use std::fmt;
use std::ops::ControlFlow;

use serde::Deserializer as _;
use serde::de::{Error as _, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use tokio_postgres::types::Type;

use super::slice::SliceFacts;
use super::text::Text;
use crate::error::{Error, Result};
use crate::table::input::array::Array;
use crate::table::input::grid::{Grid, Heading, RowSource, Visit};
use crate::table::input::names::column_name;
use crate::table::input::reading::{Reading, cited};
use crate::table::input::row::{CellKind, MAX_COLUMNS, Row};
use crate::table::input::sql_type::SqlType;
use crate::text::shorten;

/// Enough for the white space before the first object.
const START_BYTES: usize = 1024;
const CAUSE_BYTES: usize = 100;

type VisitObject<'a> = dyn FnMut(&str, u32) -> Result<ControlFlow<()>> + 'a;

/// Whether text of no known format is JSON. One column stated as JSON makes it a list of values.
pub fn is_json(text: &Text, reading: &Reading) -> Result<bool> {
    let start = text.start(START_BYTES, reading)?;
    if start.trim_start().strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{')) {
        return Ok(serde_json::from_reader::<_, IgnoredAny>(text.reader()).is_ok());
    }
    let mut first = String::new();
    text.lines(reading).read(&mut first)?;
    Ok(members(&first).is_ok_and(|members| match &reading.with.columns[..] {
        [only] if only.sql_type.as_ref().is_some_and(SqlType::is_json) => {
            members.iter().any(|(key, _)| *key == only.name)
        }
        _ => true,
    }))
}

struct Objects {
    text: Text,
    is_array: bool,
    /// Each key's column.
    places: HashMap<String, usize>,
    /// For each column, the type that decides how its values are taken, if it has one.
    types: Vec<Option<SqlType>>,
}

pub fn grid(text: Text, slice: Option<&SliceFacts>, reading: &Reading) -> Result<Grid> {
    let is_array = text.start(START_BYTES, reading)?.trim_start().starts_with('[');
    if is_array {
        reading.count_in("item");
    }
    let mut objects = Objects { text, is_array, places: HashMap::new(), types: Vec::new() };
    // In what we wrote, the first object has every key.
    let keys = objects.keys(slice.is_some_and(|slice| slice.is_intact), reading)?;
    let names: Vec<String> = keys.iter().map(|(key, _)| column_name(key)).collect();
    for (at, ((key, is_nested), name)) in keys.into_iter().zip(&names).enumerate() {
        let stated = reading.with.columns.iter().find(|it| [&key, name].contains(&&it.name));
        let recorded =
            slice.and_then(|slice| slice.columns.iter().find(|(known, _)| *known == key));
        let known = stated.and_then(|it| it.sql_type.clone()).or(recorded.map(|it| it.1.clone()));
        objects.types.push(known.or(is_nested.then(|| Type::JSONB.into())));
        objects.places.insert(key, at);
    }
    let types = objects.types.iter().map(|it| it.clone().filter(stays_json)).collect();
    let heading = if names.is_empty() { Heading::Usual } else { Heading::Known(names) };
    let mut grid = Grid::new(objects, heading);
    grid.types = types;
    Ok(grid)
}

fn stays_json(sql_type: &SqlType) -> bool {
    sql_type.is_json() && !sql_type.is_array
}

impl Objects {
    /// The keys in the order that they first come, and whether each holds objects or arrays.
    fn keys(&self, only_first: bool, reading: &Reading) -> Result<Vec<(String, bool)>> {
        let (mut keys, mut places) = (Vec::<(String, bool)>::new(), HashMap::new());
        self.for_each(reading, &mut |object, line| {
            reading.call.check()?;
            for (key, value) in members(object).map_err(|cause| malformed(line, &cause, reading))? {
                let at = *places.entry(key).or_insert_with_key(|key: &String| {
                    keys.push((key.clone(), false));
                    keys.len() - 1
                });
                keys[at].1 |= value.get().starts_with(['{', '[']);
            }
            if keys.len() > MAX_COLUMNS {
                return Err(reading.over_limit(&format!("{MAX_COLUMNS} columns")));
            }
            Ok(if only_first { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(keys)
    }

    fn for_each(&self, reading: &Reading, visit: &mut VisitObject<'_>) -> Result<()> {
        if self.is_array {
            let mut items = Items { visit, number: 1, stop: None };
            let mut parser = serde_json::Deserializer::from_reader(self.text.reader());
            let parsed = parser.deserialize_seq(&mut items).and_then(|()| parser.end());
            let failed = |cause| malformed(items.number, &cause, reading);
            return items.stop.unwrap_or_else(|| parsed.map_err(failed));
        }
        let (mut lines, mut line) = (self.text.lines(reading), String::new());
        while lines.read(&mut line)? {
            if !line.trim().is_empty() && visit(&line, lines.number)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

impl RowSource for Objects {
    fn scan(&self, reading: &Reading, visit: &mut Visit<'_>) -> Result<()> {
        let mut row = Row::default();
        self.for_each(reading, &mut |object, line| {
            let failed = |cause| malformed(line, &cause, reading);
            let mut values = vec![None; self.types.len()];
            for (key, value) in members(object).map_err(failed)? {
                let place = self.places.get(&key).map(|&at| &mut values[at]);
                if place.and_then(|place| place.replace(value.get())).is_some() {
                    let error =
                        reading.bad_line(line, format!("has the key {} twice", cited(&key)));
                    return Err(error.with_hint("remove one of them"));
                }
            }
            row.start(line);
            for (value, sql_type) in values.into_iter().zip(&self.types) {
                push(value.unwrap_or("null"), sql_type.as_ref(), &mut row).map_err(failed)?;
            }
            visit(&mut row)
        })
    }
}

fn push(json: &str, sql_type: Option<&SqlType>, row: &mut Row) -> serde_json::Result<()> {
    match (json.as_bytes()[0], sql_type) {
        (b'n', _) => row.push(CellKind::Null, ""),
        (_, Some(sql_type)) if stays_json(sql_type) => row.push(CellKind::Written, json),
        (b'[', Some(sql_type)) if sql_type.is_array => {
            row.push(CellKind::Text, &array(json, sql_type)?)
        }
        (b'"', _) => row.push(CellKind::Text, &serde_json::from_str::<String>(json)?),
        (b'-' | b'0'..=b'9', _) => row.push(CellKind::Number, json),
        _ => row.push(CellKind::Written, json),
    }
    Ok(())
}

fn array(json: &str, sql_type: &SqlType) -> serde_json::Result<String> {
    let mut out = Array::of(sql_type);
    for item in serde_json::from_str::<Vec<&RawValue>>(json)? {
        match item.get() {
            "null" => out.push(None),
            item if sql_type.is_json() => out.push(Some(item)),
            item if item.starts_with('[') => out.push_bare(&array(item, sql_type)?),
            item if item.starts_with('"') => out.push(Some(&serde_json::from_str::<String>(item)?)),
            item => out.push(Some(item)),
        }
    }
    Ok(out.finish())
}

/// Hands over an array's items one at a time.
struct Items<'a, 'v> {
    visit: &'a mut VisitObject<'v>,
    number: u32,
    /// Why `visit` wants no more. serde can be stopped only by an error of its own.
    stop: Option<Result<()>>,
}

impl<'de> Visitor<'de> for &mut Items<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element::<Box<RawValue>>()? {
            match (self.visit)(item.get(), self.number) {
                Ok(ControlFlow::Continue(())) => self.number += 1,
                stop => {
                    self.stop = Some(stop.map(drop));
                    return Err(A::Error::custom("stopped"));
                }
            }
        }
        Ok(())
    }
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

fn malformed(line: u32, cause: &serde_json::Error, reading: &Reading) -> Error {
    let cause = cause.to_string();
    let what = cause.rsplit_once(" at line ").map_or(&*cause, |(what, _)| what);
    reading
        .bad_line(line, format_args!("is not a JSON object: {}", shorten(what, CAUSE_BYTES)))
        .with_hint("put one whole object on each line, as jq -c does")
}
