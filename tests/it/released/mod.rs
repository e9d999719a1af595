//! What is released stays readable, and its interface stays.
//!
//! The binaries of commit 31f4eab made or accepted everything at the top of `fixtures/released`, and
//! those of 6c3c19b what is in the folder of that name, with paths and host names made neutral.
//! Nothing is ever regenerated: a later release adds fixtures of its own.

mod corpus;
#[cfg(feature = "bench")]
mod harness;
mod home;
mod interface;

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Run, Workspace};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/fixtures/released");

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{FIXTURES}/{name}")).unwrap()
}

/// Copies what a folder of fixtures holds to `destination`.
fn unpack(space: &Workspace, folder: &str, destination: &str) {
    space.program("cp").args(["-R", &format!("{FIXTURES}/{folder}/."), destination]).run().ok();
}

fn objects(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The keys of `released` that `current` lacks or gives another type. A null pins only its key.
fn lost_keys(released: &Value, current: &Value) -> Vec<String> {
    fn keys(path: &str, value: &Value) -> BTreeSet<String> {
        let (kind, mut found) = match value {
            Value::Null => return [path.to_owned()].into(),
            Value::Bool(_) => ("boolean", BTreeSet::new()),
            Value::Number(_) => ("number", BTreeSet::new()),
            Value::String(_) => ("string", BTreeSet::new()),
            Value::Array(items) => {
                ("array", items.iter().flat_map(|item| keys(&format!("{path}[]"), item)).collect())
            }
            Value::Object(map) => {
                let inner = map.iter().flat_map(|(key, item)| keys(&format!("{path}.{key}"), item));
                ("object", inner.collect())
            }
        };
        found.extend([path.to_owned(), format!("{path}: {kind}")]);
        found
    }
    keys("", released).difference(&keys("", current)).cloned().collect()
}
