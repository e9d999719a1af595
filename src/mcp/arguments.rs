//! Tool schemas in the forms that every host accepts, and arguments in the forms that models send.

use rmcp::model::JsonObject;
use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::table::input::option_pairs;
use crate::text::{nearest, one_line, shorten};

/// Gemini CLI adds it to every tool for its own scheduling, and may pass it on.
const HOSTS_OWN: &str = "wait_for_previous";
/// Above this a float may have lost digits on its way here.
const MAX_EXACT: f64 = (1u64 << 53) as f64;

/// Leaves one type to each value, and none of the keywords that some hosts reject.
pub fn simplify(schema: &mut JsonObject) {
    if schema.get("format").is_some_and(|format| format == "uint32") {
        schema.insert("maximum".into(), u32::MAX.into());
    }
    schema.retain(|key, value| !matches!(key.as_str(), "$schema" | "format") && !value.is_null());
    for (key, value) in schema.iter_mut() {
        match (key.as_str(), value) {
            ("type", kinds @ Value::Array(_)) => *kinds = kinds[0].take(),
            ("enum", Value::Array(values)) => values.retain(|value| !value.is_null()),
            ("items" | "additionalProperties", Value::Object(inner)) => simplify(inner),
            ("properties", Value::Object(all)) => {
                all.values_mut().filter_map(Value::as_object_mut).for_each(simplify);
            }
            _ => {}
        }
    }
}

/// Gives each argument the type that `schema` has for it, where its meaning is certain. An unknown
/// argument is an error, since ignoring it would answer another question.
pub fn conform(given: JsonObject, schema: &JsonObject) -> Result<JsonObject> {
    let none = Map::new();
    let known = schema.get("properties").and_then(Value::as_object).unwrap_or(&none);
    let names = || Vec::from_iter(known.keys().map(String::as_str)).join(", ");
    let mut arguments = Map::new();
    for (name, value) in given.into_iter().filter(|(name, _)| name != HOSTS_OWN) {
        let Some(wanted) = known.get(&name) else {
            let near = nearest(&name, known.keys(), |known| known, 1);
            let near = near.first().map_or(String::new(), |near| format!("did you mean {near}? "));
            return Err(Error::usage(format!("unknown field {}", brief(&name)))
                .with_hint(format!("{near}this tool takes {}", names())));
        };
        if !value.is_null() {
            let value = convert(value, wanted, &name)?;
            arguments.insert(name, value);
        }
    }
    let required = schema.get("required").and_then(Value::as_array).into_iter().flatten();
    match required.filter_map(Value::as_str).find(|name| !arguments.contains_key(*name)) {
        Some(name) => Err(Error::usage(format!("{name} is missing"))
            .with_hint(format!("this tool takes {}", names()))),
        None => Ok(arguments),
    }
}

fn convert(value: Value, wanted: &Value, name: &str) -> Result<Value> {
    let json_type = wanted["type"].as_str().unwrap_or_default();
    let refusal = |what: &str| {
        Error::usage(format!("{name} cannot be {}", brief(&value.to_string())))
            .with_hint(format!("give {what}"))
    };
    // Models often write a number, a list or an object inside a string.
    let inner = value.as_str().filter(|_| json_type != "string").and_then(|text| text.parse().ok());
    match (json_type, inner.as_ref().unwrap_or(&value)) {
        ("array", Value::Array(items)) => {
            items.iter().map(|item| convert(item.clone(), &wanted["items"], name)).collect()
        }
        ("array", _) => Ok(vec![convert(value.clone(), &wanted["items"], name)?].into()),
        ("object", Value::Object(members)) if let Some(schema) = fixed_members(wanted) => {
            conform(members.clone(), schema).map(Value::Object)
        }
        // As the brackets after a table's name hold them.
        ("object", Value::String(list))
            if name == "options"
                && let Some(pairs) = option_pairs(list) =>
        {
            Ok(Value::Object(pairs.into_iter().map(|(key, value)| (key, value.into())).collect()))
        }
        ("object", Value::Object(members)) => {
            let member = |(key, value): (&String, &Value)| {
                let name = format!("{name}.{}", brief(key));
                Ok((key.clone(), convert(value.clone(), &wanted["additionalProperties"], &name)?))
            };
            members.iter().map(member).collect::<Result<Map<_, _>>>().map(Value::Object)
        }
        ("object", _) => Err(refusal("an object")),
        ("boolean", flag @ Value::Bool(_)) => Ok(flag.clone()),
        ("boolean", _) => Err(refusal("true or false")),
        ("integer", number) => {
            let (least, most) =
                (wanted["minimum"].as_u64().unwrap_or(0), wanted["maximum"].as_u64());
            let allowed = least..=most.unwrap_or(u64::MAX);
            let number = whole(number).and_then(|number| u64::try_from(number).ok());
            let most = most.map_or(String::new(), |most| format!(" to {most}"));
            let number = number.filter(|number| allowed.contains(number)).map(Value::from);
            number.ok_or_else(|| refusal(&format!("a whole number from {least}{most}")))
        }
        (_, text) if let Some(choices) = wanted["enum"].as_array() => {
            let names = Vec::from_iter(choices.iter().filter_map(Value::as_str)).join(", ");
            let chosen = choices.iter().find(|choice| *choice == text).cloned();
            chosen.ok_or_else(|| refusal(&format!("one of {names}")))
        }
        (_, text @ Value::String(_)) => Ok(text.clone()),
        (_, Value::Bool(flag)) => Ok(flag.to_string().into()),
        (_, other) => whole(other).map(|number| number.to_string().into()).ok_or_else(|| {
            refusal("a string; write a decimal in quotes, so that it keeps its digits")
        }),
    }
}

/// The schema of an object whose members have names of ours, and not the caller's.
fn fixed_members(wanted: &Value) -> Option<&JsonObject> {
    wanted.as_object().filter(|schema| schema.contains_key("properties"))
}

fn whole(value: &Value) -> Option<i128> {
    let number = value.as_number()?;
    let exact = |float: &f64| float.fract() == 0.0 && float.abs() < MAX_EXACT;
    number.as_i128().or_else(|| number.as_f64().filter(exact).map(|float| float as i128))
}

fn brief(text: &str) -> String {
    one_line(&shorten(text, 60)).into_owned()
}
