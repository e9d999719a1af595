//! A file's front matter, or its leading `Key: value` headers, as JSON with keys in lower case.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use super::lines::lines;

const MAX_BYTES: usize = 64 * 1024;
const MAX_DEPTH: usize = 16;

pub fn of(text: &str) -> Map<String, Value> {
    let head = &text[..text.floor_char_boundary(MAX_BYTES)];
    let parsed = match &front_matter(head)[..] {
        [fence, inside @ .., _] => {
            let source = inside.join("\n");
            let parsed = if fence.starts_with('+') {
                source.parse::<toml::Table>().ok().map(|table| from_toml(table.into()))
            } else {
                yaml(&source)
            };
            // Site generators forgive what YAML does not, such as a colon in a bare title.
            parsed.unwrap_or_else(|| headers(inside.iter().copied()).0.into())
        }
        _ => match headers(lines(head).take_while(|line| !line.trim().is_empty())) {
            // A lone `Note: …` is a sentence.
            (found, true) if found.len() > 1 || found.contains_key("title") => found.into(),
            _ => Value::Null,
        },
    };
    match parsed {
        Value::Object(meta) => meta,
        _ => Map::new(),
    }
}

/// The lines of a leading YAML or TOML block, with its fences.
pub fn front_matter(text: &str) -> Vec<&str> {
    let fence = lines(text).next().map(str::trim_end).filter(|line| matches!(*line, "---" | "+++"));
    let close =
        fence.and_then(|fence| lines(text).skip(1).position(|line| line.trim_end() == fence));
    // A rule followed by a blank line opens no front matter.
    let close = close.filter(|_| lines(text).nth(1).is_some_and(|line| !line.trim().is_empty()));
    lines(text).take(close.map_or(0, |close| close + 2)).collect()
}

/// The headers among `lines`, and whether every line is part of one.
fn headers<'a>(lines: impl Iterator<Item = &'a str>) -> (Map<String, Value>, bool) {
    static HEADER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?::|[-*] )?(\pL[\w-]*(?: [\w-]+){0,2}):(?:\s+(.*))?$")
            .expect("the regex is valid")
    });
    let (mut found, mut is_clean) = (Map::new(), true);
    let mut key = None;
    for line in lines {
        let (joint, more) = if let Some(header) = HEADER.captures(line) {
            key = Some(storable(&header[1]).to_lowercase());
            (", ", header.get(2).map_or("", |value| value.as_str()))
        } else {
            key = key.filter(|_| line.starts_with([' ', '\t']));
            (" ", line)
        };
        is_clean &= key.is_some();
        if let Some(Value::String(value)) =
            key.clone().map(|key| found.entry(key).or_insert("".into()))
        {
            value.extend([if value.is_empty() { "" } else { joint }, more.trim()]);
        }
    }
    (found, is_clean)
}

/// Built from the parser's events, which keep `1.10` and `007` as written and expand no alias.
fn yaml(source: &str) -> Option<Value> {
    let mut parser = Parser::new_from_str(source);
    let mut open: Vec<Vec<Value>> = Vec::new();
    loop {
        let value = match parser.next_token().ok()?.0 {
            Event::MappingStart(..) | Event::SequenceStart(..) if open.len() < MAX_DEPTH => {
                open.push(Vec::new());
                continue;
            }
            Event::StreamStart | Event::DocumentStart => continue,
            Event::SequenceEnd => open.pop()?.into(),
            Event::MappingEnd => {
                let key = |key: &Value| key.as_str().map_or(key.to_string(), str::to_lowercase);
                let items = open.pop()?;
                items.as_chunks().0.iter().map(|[name, value]| (key(name), value.clone())).collect()
            }
            Event::Scalar(text, TScalarStyle::Plain, ..) => {
                let typed = text.parse::<Value>().ok();
                let typed = typed.filter(|it| serde_json::to_string(it).is_ok_and(|it| it == text));
                typed.unwrap_or_else(|| text.into())
            }
            Event::Scalar(text, ..) => storable(text.trim_end()).into(),
            Event::Alias(_) => Value::Null,
            _ => return None,
        };
        match open.last_mut() {
            Some(items) => items.push(value),
            None => return Some(value),
        }
    }
}

fn from_toml(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) => storable(&text).into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(from_toml).collect(),
        toml::Value::Table(table) => table
            .into_iter()
            .map(|(key, it)| (storable(&key).to_lowercase(), from_toml(it)))
            .collect(),
        other => serde_json::json!(other),
    }
}

/// An escape can spell a NUL, which jsonb refuses.
fn storable(text: &str) -> String {
    text.replace('\0', "")
}
