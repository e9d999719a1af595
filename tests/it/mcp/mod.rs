//! `mcp`, over its real transport.

mod arguments;
pub mod client;
mod offers;
mod paging;
mod tables;

use std::path::Path;

use serde_json::json;

use self::client::Client;
use crate::support::{Workspace, eventually};

#[test]
fn queries_share_a_connection_and_write_only_in_the_slice_folder() {
    let space = Workspace::new();
    space.sql().execute("CREATE TABLE t AS SELECT generate_series(1, 500) n");
    let mut client = Client::start(&space);
    let backend = client.call("query", json!({ "sql": "SELECT pg_backend_pid()" }));
    assert_eq!(
        client
            .call("query", json!({ "sql": "SELECT count(*) FROM t WHERE n > $1", "params": [490] }))
            .unwrap(),
        "count\n10\n"
    );
    assert!(client.call("schema", json!({})).unwrap().contains("n int"));
    assert!(
        client.call("query", json!({ "sql": "DELETE FROM t" })).unwrap_err().contains("refused")
    );
    assert!(
        client
            .call("query", json!({ "sql": "SELECT 1 / (n - 1) FROM t" }))
            .unwrap_err()
            .contains("22012")
    );
    assert_eq!(client.call("query", json!({ "sql": "SELECT pg_backend_pid()" })), backend);

    let path = client.call("query", json!({ "sql": "TABLE t" })).unwrap();
    assert!(Path::new(&path).starts_with(space.slices()));
    assert_eq!(std::fs::read_to_string(path).unwrap().lines().count(), 501);
    assert!(
        client
            .call("query", json!({ "sql": "TABLE t", "output": "x.tsv" }))
            .unwrap_err()
            .contains("unknown field")
    );
    let escape = json!({ "sql": "SELECT '../../x' path, '' AS content", "save_as": "tree" });
    assert!(client.call("query", escape).unwrap_err().contains("leaves the folder"));
}

#[test]
fn a_cancelled_call_stops_on_the_server_and_the_session_goes_on() {
    let space = Workspace::new();
    let mut client = Client::start(&space);
    let sleepers = || {
        space.sql().value("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'")
    };
    client.send(json!({ "id": 99, "method": "tools/call", "params": { "name": "query", "arguments": { "sql": "SELECT pg_sleep(600)" } } }));
    eventually("the query sleeps", || sleepers() == "1");
    client.send(json!({ "method": "notifications/cancelled", "params": { "requestId": 99 } }));
    eventually("the query stops", || sleepers() == "0");
    assert_eq!(client.call("query", json!({ "sql": "SELECT 1 n" })).unwrap(), "n\n1\n");
}

#[test]
fn every_files_verb_is_a_tool_with_a_bounded_reply() {
    let space = Workspace::new();
    space.write("docs/a.md", "# Rollback\nStop first.\nRestore the image.\n");
    space.write("docs/long.txt", "a needle in every line\n".repeat(5000));
    space
        .bash("ctxd-skill init -d \"$CTXD_DATABASE_URL\"; ctxd-skill folders add docs --name D")
        .ok();
    let mut client = Client::start(&space);
    let calls = [
        ("files_ls", json!({ "path": "D" }), "a.md"),
        ("files_tree", json!({}), "long.txt"),
        ("files_glob", json!({ "pattern": "*.md" }), "D/a.md"),
        ("files_stat", json!({ "path": "D/a.md" }), "Rollback"),
        ("files_read", json!({ "path": "D/long.txt" }), "[cut after"),
        ("files_read_lines", json!({ "path": "D/a.md", "start": 2, "end": 2 }), "Stop first."),
        ("files_outline", json!({}), "Rollback"),
        ("files_search", json!({ "words": "restoring" }), "D/a.md"),
        ("files_grep", json!({ "regex": "image", "show": "sections" }), "Stop first."),
        ("files_grep", json!({ "regex": "needle" }), "[cut after"),
    ];
    for (tool, arguments, expected) in calls {
        let text = client.call(tool, arguments).unwrap();
        assert!(text.contains(expected) && text.len() < 32_200, "{tool}: {text}");
    }
    let folder = client.call("files_pull", json!({ "prefix": "D" })).unwrap();
    assert!(
        Path::new(&folder).starts_with(space.slices())
            && Path::new(&folder).join("D/a.md").is_file()
    );
    assert_eq!(
        client.ask("tools/list", json!({}))["result"]["tools"].as_array().unwrap().len(),
        15
    );
}

#[test]
fn a_receipt_advises_arguments_rather_than_flags() {
    let space = Workspace::new();
    let mut client = Client::start(&space);
    for rows in [1, 500] {
        let sql = format!("SELECT chr(10) FROM generate_series(1, {rows})");
        let reply =
            client.ask("tools/call", json!({ "name": "query", "arguments": { "sql": sql } }));
        let receipt = reply["result"]["content"][1]["text"].as_str().unwrap();
        assert!(receipt.contains("save_as") && !receipt.contains("-o "), "{receipt}");
    }
}

#[test]
fn no_reply_advises_a_flag() {
    let space = Workspace::new();
    space.write("docs/a.md", "Rollback\nRollback\n");
    space.bash("ctxd-skill init; ctxd-skill folders add docs --name D").ok();
    let mut client = Client::start_with(space.command(&["mcp", "--timeout", "2s"]));
    let flag = regex::Regex::new(r"[ `]--?[a-zA-Z]|ctxd-skill|`files ").unwrap();
    for (tool, arguments, expected) in [
        ("files_grep", json!({ "regex": "rollback" }), "(?i)"),
        ("files_grep", json!({ "regex": "Roll", "limit": 1 }), "stopped after 1"),
        ("files_grep", json!({ "regex": "zzz", "globs": ["*.md"] }), "without globs"),
        ("files_grep", json!({ "regex": "zzz" }), "files_search"),
        ("files_grep", json!({ "regex": "(" }), "ripgrep"),
        ("files_read", json!({ "path": "D" }), "files_ls"),
        ("files_read_lines", json!({ "path": "D/a.md", "start": 9 }), "past the end"),
        ("files_search", json!({ "words": "the" }), "files_grep"),
        ("query", json!({ "sql": "SELECT $1" }), "params"),
        ("query", json!({ "sql": "SELECT 1 +" }), "schema lists"),
        ("query", json!({ "sql": "SELECT pg_sleep(60)" }), "did not finish"),
        ("schema", json!({ "patterns": ["zzz"] }), "no table matches"),
        ("schema", json!({ "about": "zzz" }), "no table has those words"),
    ] {
        let reply = client.ask("tools/call", json!({ "name": tool, "arguments": arguments }));
        let text = reply["result"]["content"].to_string();
        assert!(text.contains(expected) && !flag.is_match(&text), "{text}");
    }
}

#[test]
fn files_tools_start_no_server_where_nothing_is_tracked() {
    let (application, space) = (Workspace::new(), Workspace::without_database());
    let mut command = space.command(&["mcp"]);
    command.env("DATABASE_URL", application.url());
    let mut client = Client::start_with(command);
    for (tool, arguments) in [
        ("files_ls", json!({})),
        ("files_stat", json!({})),
        ("files_read", json!({ "path": "D/a.md" })),
        ("files_grep", json!({ "regex": "a" })),
        ("files_search", json!({ "words": "deploy" })),
        ("files_pull", json!({})),
    ] {
        let reply = client.ask("tools/call", json!({ "name": tool, "arguments": arguments }));
        assert!(reply.to_string().contains("no folder is tracked"), "{tool}: {reply}");
    }
    assert!(!space.home().exists());
}

#[test]
fn a_read_of_a_locked_corpus_ends_with_its_call() {
    let space = Workspace::new();
    space.write("docs/a.md", "text\n");
    space.bash("ctxd-skill init; ctxd-skill folders add docs --name D").ok();
    let migration = space.sql();
    migration.execute("BEGIN; LOCK ctxd.blocks");
    let waiting = || {
        space.sql().value("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")
    };
    space.run(&["files", "grep", "text", "--timeout", "1s"]).exits(4).says("did not finish");
    let signalled = "ctxd-skill files grep text & sleep 1; kill $!; wait $!";
    space.bash(signalled).exits(143);

    let mut client = Client::start(&space);
    eventually("nothing waits", || waiting() == "0");
    client.send(json!({ "id": 99, "method": "tools/call", "params": { "name": "files_grep", "arguments": { "regex": "text" } } }));
    eventually("the tool waits", || waiting() == "1");
    client.send(json!({ "method": "notifications/cancelled", "params": { "requestId": 99 } }));
    eventually("the tool stops", || waiting() == "0");
    migration.execute("ROLLBACK");
    assert_eq!(client.call("files_grep", json!({ "regex": "text" })).unwrap(), "D/a.md:1:text\n");
}

#[test]
fn several_statements_share_variables_and_fail_alone() {
    let space = Workspace::new();
    space.sql().execute("CREATE TABLE pet AS SELECT 'Rex' AS name, 3 AS age");
    let mut client = Client::start(&space);
    let sql = "-- older\nSELECT name FROM pet WHERE age > :age; SELECT nope; SELECT :age::int n";
    let arguments = json!({ "sql": sql, "variables": { "age": 2 }, "snapshot": true });
    let [report, receipt] = &client.texts("query", arguments)[..] else { panic!() };
    assert!(report.starts_with("## 1 older\nname\nRex\n## 2\nerror 42703"), "{report}");
    assert!(report.ends_with("## 3\nn\n2\n") && receipt.contains("1 failed"), "{report}");
    client.call("query", json!({ "sql": "SELECT a; SELECT b" })).unwrap_err();

    let found = client.call("find", json!({ "value": "rex", "exact": true })).unwrap();
    assert!(found.contains("pet") && found.contains("Rex"), "{found}");
}

#[test]
fn the_connections_of_a_burst_close_when_it_is_over() {
    let space = Workspace::new();
    let (gate, mut client) = (space.sql(), Client::start(&space));
    let connections = || {
        gate.value("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name <> ''")
    };
    gate.execute("SELECT pg_advisory_lock(1)");
    space.sql().execute("CREATE VIEW held AS SELECT 1 n FROM pg_advisory_xact_lock_shared(1)");
    for id in 100..110 {
        let call = json!({ "name": "query", "arguments": { "sql": "TABLE held" } });
        client.send(json!({ "id": id, "method": "tools/call", "params": call }));
    }
    eventually("each call has a connection", || connections() == "10");
    gate.execute("SELECT pg_advisory_unlock(1)");
    // A trickle of calls goes on meanwhile.
    eventually("one is left", || {
        client.call("query", json!({ "sql": "SELECT 1" })).unwrap();
        connections() == "1"
    });
}

#[test]
fn a_server_that_was_named_no_database_says_so() {
    let space = Workspace::without_database();
    let mut client = Client::start(&space);
    let failure = client.call("query", json!({ "sql": "TABLE orders" })).unwrap_err();
    let overview = client.call("schema", json!({})).unwrap();
    for text in [&client.instructions, &failure, &overview] {
        assert!(text.contains("no database was named") && text.contains("DATABASE_URL"), "{text}");
    }
    let named = Workspace::new();
    assert!(Client::start(&named).instructions.contains(named.database_name()));
}
