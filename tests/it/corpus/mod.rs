//! Tracked folders: `init`, `folders`, `tracker` and `files`.

mod crashes;
#[cfg(feature = "extract")]
mod documents;
mod encodings;
mod examples;
mod folders;
mod freshness;
mod grep;
#[cfg(feature = "extract")]
mod parts;
mod ripgrep;
mod schema;
mod search;
mod skipping;
mod structure;
mod tools;
mod tracker;
mod verbs;

use crate::support::{Ran, Workspace};

/// A workspace with a database that has the schema.
fn initialized() -> Workspace {
    let workspace = Workspace::new();
    workspace.run(&["init"]).ok();
    workspace
}

/// A workspace that tracks `files`, written below `docs`, as `D`.
fn tracking(files: &[(&str, &str)]) -> Workspace {
    let workspace = initialized();
    write(&workspace, files);
    add(&workspace, &[]);
    workspace
}

fn write(workspace: &Workspace, files: &[(&str, &str)]) {
    for (path, content) in files {
        workspace.write(&format!("docs/{path}"), content);
    }
}

/// Adds `docs` as `D`, and returns the report.
fn add(workspace: &Workspace, flags: &[&str]) -> serde_json::Value {
    workspace
        .run(&[&["folders", "add", "docs", "--name", "D", "--json"], flags].concat())
        .ok()
        .json()
}

fn scan(workspace: &Workspace) -> serde_json::Value {
    workspace.run(&["folders", "scan", "D", "--json"]).ok().json()["items"][0].take()
}

fn files(workspace: &Workspace, args: &[&str]) -> Ran {
    workspace.run(&[&["files"], args].concat())
}

/// The stored paths of `D`, without its name.
fn stored(workspace: &Workspace) -> Vec<String> {
    let listed = files(workspace, &["glob", "*", "--prefix", "D"]).ok().stdout;
    listed.lines().map(|path| path["D/".len()..].to_owned()).collect()
}
