//! JSON keys, flags, MCP tools and exit codes. A release may add to them, and take nothing away.

use regex::Regex;
use serde_json::{Value, json};

use super::{corpus, fixture, lost_keys, objects};
use crate::mcp::client::Client;
use crate::support::{Run, Sql, Workspace};

/// Each paragraph of the fixture is a script after `$ `, and the objects that it printed, blanked.
pub fn assert_json(space: &Workspace, name: &str) {
    // Failures wait until the end, so that the script which stops the tracker always runs.
    let mut failures = Vec::new();
    for paragraph in fixture(name).split("\n\n") {
        let (script, released): (Vec<_>, Vec<_>) =
            paragraph.lines().partition(|line| line.starts_with("$ "));
        let script = Vec::from_iter(script.iter().map(|line| &line[2..])).join("\n");
        let ran = space.bash(&script);
        if ran.status != Some(0) || ran.stdout.lines().count() != released.len() {
            failures.push(format!("{script}: {ran:#?}"));
            continue;
        }
        for (released, current) in released.iter().zip(ran.stdout.lines()) {
            let current = current.parse().unwrap_or_default();
            let lost = lost_keys(&released.parse().unwrap(), &current);
            failures.extend(lost.iter().map(|key| format!("{script}: lost {key}")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// The fixture has two lines for each command: its usage, and arguments that it took.
pub fn assert_flags(name: &str) {
    let space = Workspace::without_database();
    let optional = Regex::new(r"\[.*?\]").unwrap();
    // The names of values may change.
    let value = Regex::new("<.*?>(\\.\\.\\.)?").unwrap();
    let required = |usage: &str| {
        let usage = value.replace_all(&optional.replace_all(usage, ""), "VALUE").into_owned();
        Vec::from_iter(usage.split_whitespace().map(str::to_owned))
    };
    for [usage, arguments] in Vec::from_iter(fixture(name).lines()).as_chunks().0 {
        let command = Vec::from_iter(usage.split(' ').take_while(|it| !it.starts_with(['[', '<'])));
        // Arguments are checked from the left, and `--help` then ends the call before it does anything.
        let help = |argument: &str| {
            let mut call = space.program(command[0]);
            call.args(&command[1..]).args(argument.split_whitespace()).arg("--help").run()
        };
        help("--no-such-flag 1 2 3").exits(2);
        for argument in arguments.split(',') {
            let ran = help(argument);
            assert_eq!(ran.status, Some(0), "{usage}: {argument}: {}", ran.stderr);
        }

        let text = help("").ok().stdout;
        let current = text.lines().find_map(|line| line.strip_prefix("Usage: ")).unwrap();
        let mut released = required(usage);
        for word in required(current) {
            let at = released.iter().position(|it| *it == word);
            released
                .remove(at.unwrap_or_else(|| panic!("`{current}` requires more than `{usage}`")));
        }
    }
}

#[test]
fn every_json_key_is_still_there() {
    for release in ["", "6c3c19b/"] {
        let space = Workspace::without_database();
        corpus::write_docs(&space);
        corpus::write_office(&space);
        let owner = Sql::connect(space.run(&["db", "url"]).ok().stdout.trim());
        owner.execute(&fixture(&format!("{release}tables.sql")));
        assert_json(&space, &format!("{release}json.txt"));
    }
}

#[test]
fn every_flag_is_still_taken_and_nothing_more_is_required() {
    assert_flags("flags.txt");
    assert_flags("6c3c19b/flags.txt");
}

/// Whether `current` has all of `released`, where a list stands for its alternatives.
fn includes(current: &Value, released: &Value) -> bool {
    match (current, released) {
        (_, Value::Array(all)) => all.iter().all(|one| includes(current, one)),
        (Value::Array(any), _) => any.iter().any(|one| includes(one, released)),
        (_, Value::Object(map)) => map.iter().all(|(key, value)| includes(&current[key], value)),
        _ => current == released,
    }
}

/// The release's schemas spelled out forms that are now accepted without being listed.
fn without_alternatives(released: &str) -> String {
    let scalars = r#"{"anyOf":[{"type":"string"},{"type":"integer"},{"type":"boolean"}]}"#;
    released.replace(scalars, r#"{"type":"string"}"#).replace(r#","null""#, "").replace(",null", "")
}

#[test]
fn every_mcp_tool_takes_its_arguments_and_requires_no_more() {
    let space = Workspace::without_database();
    space.write("docs/a.md", "text\n");
    space.run(&["folders", "add", "docs"]).ok();
    let mut client = Client::start(&space);
    let sql = "SELECT $1::text a, $2::int b, $3::bool c";
    let unlisted = json!({ "sql": sql, "params": ["x", -1, true], "save_as": null });
    assert_eq!(client.call("query", unlisted).unwrap(), "a\tb\tc\nx\t-1\tt\n");
    assert_tools(&client.tools(), &without_alternatives(&fixture("mcp-tools.jsonl")));

    let choosing = space.command(&["mcp", "--allow", "ctxfs", "--allow", "demo"]);
    assert_tools(&Client::start_with(choosing).tools(), &fixture("6c3c19b/mcp-tools.jsonl"));
}

fn assert_tools(tools: &[Value], released: &str) {
    for released in objects(released) {
        let current = tools.iter().find(|tool| tool["name"] == released["name"]);
        let now = &current.unwrap_or_else(|| panic!("lost {released}"))["inputSchema"];
        let then = &released["inputSchema"];
        assert!(includes(&now["properties"], &then["properties"]), "{released} became {now}");
        let required = &now["required"];
        assert!(
            required.is_null() || includes(&then["required"], required),
            "{released} now requires {required}"
        );
    }
}

#[test]
fn each_kind_of_failure_keeps_its_exit_code_and_its_name() {
    let space = Workspace::new();
    let nowhere = format!("host={}", space.path("").display());
    space.write("mine.tsv", "mine\n");
    for (args, status, code) in [
        (&["SELECT 1 / 0"][..], 1, "sql"),
        (&["SELECT 1", "--no-such-flag"], 2, "usage"),
        (&["SELECT 1", "-d", &nowhere], 3, "connect"),
        (&["CREATE TABLE t ()"], 4, "not_read_only"),
        (&["SELECT generate_series(1, 5000)", "--inline"], 4, "limit"),
        (&["SELECT 1", "-o", "mine.tsv"], 4, "foreign_files"),
    ] {
        let ran = space.run(&[&["query", "--json"], args].concat()).exits(status);
        assert_eq!(ran.json()["error"]["code"], code);
    }
}
