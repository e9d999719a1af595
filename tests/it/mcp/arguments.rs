//! What hosts and models really send.

use serde_json::{Value, json};

use super::Client;
use crate::support::Workspace;

fn with_lines() -> Workspace {
    let space = Workspace::new();
    space.write("docs/a.md", "one\ntwo\n");
    space.bash("ctxd-skill init; ctxd-skill folders add docs --name D").ok();
    space
}

#[test]
fn an_argument_in_another_form_means_the_same() {
    let space = with_lines();
    let mut client = Client::start(&space);
    for (start, end) in [(json!("2"), json!(null)), (json!(2.0), json!("2.0"))] {
        let arguments =
            json!({ "path": "D/a.md", "start": start, "end": end, "wait_for_previous": true });
        assert!(client.call("files_read_lines", arguments).unwrap().ends_with("two\n"));
    }
    for globs in [json!(r#"["*.md"]"#), json!("*.md"), json!("[ab].md"), json!(null)] {
        let arguments = json!({ "regex": "two", "globs": globs, "multiline": "false" });
        assert_eq!(client.call("files_grep", arguments).unwrap(), "D/a.md:2:two\n");
    }
    let sql = "SELECT $1::text || :x AS v";
    for (params, variables) in
        [(json!("[7]"), json!(r#"{"x": "1.50"}"#)), (json!([7.0]), json!({ "x": "1.50" }))]
    {
        let arguments = json!({ "sql": sql, "params": params, "variables": variables });
        assert_eq!(client.call("query", arguments).unwrap(), "v\n71.50\n");
    }
    client.call("query", json!({ "sql": "SELECT 1", "params": null })).unwrap();
    assert!(client.ask("tools/list", Value::Null)["result"]["tools"].is_array());
}

#[test]
fn a_doubtful_argument_is_refused_by_name() {
    let space = with_lines();
    let mut client = Client::start(&space);
    for (tool, arguments, expected) in [
        ("files_grep", json!({ "regex": "a", "prefx": "D" }), "prefx\nhint: did you mean prefix?"),
        ("files_grep", json!({ "prefix": "D" }), "regex is missing"),
        ("files_grep", json!({ "regex": "a", "show": "all" }), "show cannot be \"all\""),
        ("files_grep", json!({ "regex": "a", "limit": 1u64 << 40 }), "limit cannot be"),
        ("files_read_lines", json!({ "path": "D/a.md", "start": 1.5 }), "start cannot be 1.5"),
        ("files_read_lines", json!({ "path": "D/a.md", "start": -1 }), "start cannot be -1"),
        ("files_tree", json!({ "depth": 0 }), "from 1 to 255"),
        ("query", json!({ "sql": "SELECT $1", "params": [0.1] }), "params cannot be 0.1"),
        ("query", json!({ "sql": "SELECT $1", "params": [1e17] }), "params cannot be"),
        ("query", json!({ "sql": "SELECT $1", "params": [null] }), "params cannot be null"),
        ("query", json!({ "sql": "SELECT :x", "variables": { "x": [1] } }), "variables.x cannot"),
        ("query", json!({ "sql": "SELECT 1", "database": "other" }), "unknown field database"),
    ] {
        let text = client.texts(tool, arguments).concat();
        assert!(text.starts_with("error") && text.contains(expected), "{text}");
    }
}

#[test]
fn schemas_have_plain_types_and_annotations_are_true() {
    let space = Workspace::new();
    for tool in Client::start(&space).tools() {
        let schema = &tool["inputSchema"];
        for form in ["anyOf", "oneOf", "$ref", "$schema", "null", "\"format\"", "\"type\":["] {
            assert!(!schema.to_string().contains(form), "{form} in {tool}");
        }
        assert!(
            schema["properties"].as_object().unwrap().values().all(|it| it["type"].is_string())
        );
        let writes_slices = ["query", "related", "files_pull"].iter().any(|it| tool["name"] == *it);
        assert_eq!(tool["annotations"]["readOnlyHint"], !writes_slices, "{tool}");
    }
}

#[test]
fn a_line_that_is_not_json_gets_a_parse_error_and_the_session_goes_on() {
    let space = Workspace::new();
    let mut client = Client::start(&space);
    client.send_line(r#"{"jsonrpc": "2.0", "id": 7, "method": "#);
    assert_eq!(client.receive()["error"]["code"], -32700);
    assert_eq!(client.call("query", json!({ "sql": "SELECT 1 n" })).unwrap(), "n\n1\n");
}

#[test]
fn json_that_cannot_be_read_gets_an_error_under_its_id() {
    let space = Workspace::new();
    let mut client = Client::start(&space);
    for value in [r#""\ud83d""#, "1e999", &format!("{}{}", "[".repeat(130), "]".repeat(130))] {
        let params = format!(r#"{{"name": "query", "arguments": {{"sql": {value}}}}}"#);
        client.send_line(&format!(
            r#"{{"jsonrpc": "2.0", "method": "tools/call", "params": {params}, "id": "x"}}"#
        ));
        let reply = client.receive();
        assert!(reply["id"] == "x" && reply["error"]["code"] == -32700, "{reply}");
    }
    assert_eq!(client.call("query", json!({ "sql": "SELECT 1 n" })).unwrap(), "n\n1\n");
}
