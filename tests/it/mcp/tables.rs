//! Files and text as tables, for an agent that has no shell.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::client::Client;
use crate::support::Workspace;

fn with_inbox() -> (Workspace, Client) {
    let space = Workspace::new();
    space
        .sql()
        .execute("CREATE TABLE t AS SELECT n AS id, n * 10 AS v FROM generate_series(1, 500) n");
    space.write("inbox/k.csv", "id,day\n2,03/04/2026\n3,05/04/2026\n");
    space.write("secret.csv", "salary\n777\n");
    let client = Client::start_with(space.command(&["mcp", "--files", "inbox"]));
    (space, client)
}

#[test]
fn text_or_an_allowed_file_joins_a_table_in_one_call() {
    let (space, mut client) = with_inbox();
    assert!(client.instructions.contains("inbox"));
    let sql = "SELECT sum(v) FROM t JOIN k USING (id)";
    for table in [
        json!({ "name": "k", "text": "id\n2\n3\n" }),
        json!({ "name": "k", "path": "k.csv", "options": { "dates": "dmy" } }),
        json!({ "name": "k(day text)", "path": space.path("inbox/k.csv") }),
    ] {
        assert_eq!(
            client.call("query", json!({ "sql": sql, "tables": [table] })).unwrap(),
            "sum\n50\n"
        );
    }
    let mut arguments = json!({ "sql": sql, "tables": [{ "name": "k", "path": "k.csv" }] });
    let refusal = client.texts("query", arguments.clone()).concat();
    assert!(refusal.contains(r#"write options "dates=dmy""#), "{refusal}");
    arguments["tables"][0]["options"] = "dates=dmy".into();
    assert_eq!(client.call("query", arguments).unwrap(), "sum\n50\n");
}

#[test]
fn its_own_slice_is_queried_and_profiled_locally() {
    let (space, mut client) = with_inbox();
    let path = client.call("query", json!({ "sql": "TABLE t" })).unwrap();
    space.sql().execute("DROP TABLE t");
    let tables = json!([{ "name": "pulled", "path": path }]);
    let arguments = json!({ "sql": "SELECT sum(v) FROM pulled", "tables": tables, "local": true });
    assert_eq!(client.call("query", arguments).unwrap(), "sum\n1252500\n");
    let profile = client.texts("schema", json!({ "tables": tables, "local": true })).concat();
    assert!(
        profile.matches("500 rows").count() > 1 && profile.contains("copy reused"),
        "{profile}"
    );
}

#[test]
fn no_path_leads_outside_what_was_allowed() {
    let (space, mut client) = with_inbox();
    symlink(space.path("secret.csv"), space.path("inbox/link.csv")).unwrap();
    symlink(space.path(""), space.path("inbox/up")).unwrap();
    space.write("inbox2/k.csv", "id\n1\n");
    let others_slice = space.run(&["query", "TABLE t"]).ok().stdout;
    let secret = space.path("secret.csv");
    for path in [
        secret.to_str().unwrap(),
        others_slice.trim(),
        "../secret.csv",
        "../missing.csv",
        "../inbox2/k.csv",
        "link.csv",
        "up/secret.csv",
        "-",
        "/dev/stdin",
        ".",
    ] {
        let arguments = json!({ "sql": "TABLE k", "tables": [{ "name": "k", "path": path }] });
        let refusal = client.call("query", arguments).unwrap_err();
        assert!(refusal.contains("no file that this server may read"), "{refusal}");
    }
    let in_name = json!({ "name": format!("k={}", secret.display()), "text": "a\n1\n" });
    assert!(client.call("query", json!({ "sql": "TABLE k", "tables": [in_name] })).is_err());
}

#[test]
fn a_client_sees_no_copy_but_its_own_and_they_end_with_it() {
    let (space, mut client) = with_inbox();
    space.run(&["query", "--local", "--with", "pay=secret.csv", "TABLE pay"]).ok();
    let sql = "SELECT count(*) FROM pg_attribute WHERE attname = 'salary'";
    let arguments =
        json!({ "sql": sql, "local": true, "tables": [{ "name": "k", "text": "a\n1\n" }] });
    assert_eq!(client.call("query", arguments).unwrap(), "count\n0\n");
    drop(client);
    let databases = "SELECT count(*) FROM pg_database WHERE datname ~ '^ctxd_scratch_'";
    crate::support::eventually("its database is pruned", || {
        space.run(&["slices", "prune"]).ok();
        space.run(&["query", "-d", "ctxfs", databases]).ok().stdout == "0\n"
    });
}

#[test]
fn the_files_tools_are_listed_once_a_folder_is_tracked() {
    let (space, mut client) = with_inbox();
    let mut lists_files = || client.tools().iter().any(|tool| tool["name"] == "files_grep");
    assert!(!lists_files());
    space.run(&["init"]).ok();
    assert!(!lists_files());
    space.run(&["folders", "add", "inbox"]).ok();
    assert!(lists_files());
}
