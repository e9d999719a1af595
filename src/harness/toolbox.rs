//! Tools that take JSON. A call is written as the tool's name, a space and its arguments.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolSpec {
    pub name: String,
    #[serde(default)]
    pub description: String,
    pub input_schema: Value,
}

impl ToolSpec {
    /// The first of `properties` is required.
    pub fn new(name: &str, description: &str, properties: Value) -> Self {
        let required = Vec::from_iter(properties.as_object().and_then(|all| all.keys().next()));
        let input_schema =
            json!({ "type": "object", "properties": properties, "required": required });
        Self { name: name.into(), description: description.into(), input_schema }
    }
}

pub fn describe(tools: &[ToolSpec]) -> String {
    let describe = |ToolSpec { name, description, input_schema }: &ToolSpec| {
        format!("\n\n## Tool `{name}`\n\n{description}\n\nArguments: {input_schema}")
    };
    tools.iter().map(describe).collect()
}

/// The tool's name, and the text of its arguments.
pub fn split(call: &str) -> (&str, &str) {
    call.trim().split_once(char::is_whitespace).unwrap_or((call.trim(), "{}"))
}

/// The error is for the agent.
pub fn arguments<T: DeserializeOwned>(json: &str) -> Result<T, String> {
    serde_json::from_str(json)
        .map_err(|cause| format!("after the tool's name must come its arguments as JSON: {cause}"))
}

/// The whole lines from `offset`, counted from 0, that fit in `keep` bytes, and how to go on.
pub fn page(text: &str, offset: usize, keep: usize) -> String {
    const ROOM_FOR_NOTE: usize = 60;
    let mut shown = String::new();
    for (number, line) in text.split_inclusive('\n').enumerate().skip(offset) {
        if !shown.is_empty() && shown.len() + line.len() + ROOM_FOR_NOTE > keep {
            return format!("{shown}[more follows from offset {number}]\n");
        }
        shown += line;
    }
    shown
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_page_says_where_the_next_begins() {
        let text = "one\ntwo\nthree";
        assert_eq!(super::page(text, 0, 68), "one\ntwo\n[more follows from offset 2]\n");
        assert_eq!(super::page(text, 2, 68), "three");
    }
}
