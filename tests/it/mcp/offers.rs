//! `--allow`, `--folder` and `--tools`.

use regex::Regex;
use serde_json::{Value, json};

use super::Client;
use crate::support::Workspace;

fn serve(space: &Workspace, flags: &[&str]) -> Client {
    Client::start_with(space.command(&[&["mcp"], flags].concat()))
}

fn names(client: &mut Client) -> Vec<String> {
    client.tools().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_call_chooses_among_the_allowed_backends_and_no_other() {
    let [space, shop, logs] = [(); 3].map(|()| Workspace::new());
    space.run(&["backend", "add", "shop", &shop.url(), "--description", "orders"]).ok();
    space.run(&["backend", "add", "logs", &logs.url()]).ok();
    space.run(&["backend", "add", "payroll", &space.url()]).ok();
    space.write("docs/a.md", "text\n");
    space.bash("ctxd-skill init -d logs; ctxd-skill folders add docs --name D -d logs").ok();
    let mut client = serve(&space, &["--allow", "shop", "--allow", "logs"]);
    let mut reach = |database: Value| {
        client.call("query", json!({ "sql": "SELECT current_database()", "database": database }))
    };
    assert!(reach(json!(null)).unwrap().contains(shop.database_name()));
    assert!(reach(json!("logs")).unwrap().contains(logs.database_name()));
    for other in ["payroll", "ctxfs", space.database_name()] {
        assert!(reach(json!(other)).unwrap_err().contains("one of shop, logs"));
    }
    assert_eq!(client.call("files_ls", json!({ "database": "logs" })).unwrap(), "D/\n");
    let tools = json!(client.tools()).to_string();
    assert!(tools.contains("shop (orders), logs") && !tools.contains("payroll"), "{tools}");

    space.run(&["mcp", "--allow", "nope"]).exits(1).says("no backend named nope");
    let ran = space.run(&["mcp", "--allow", "postgres://u:hunter@h/d"]).exits(2);
    assert!(!ran.stderr.contains("hunter"));
}

#[test]
fn one_set_of_tools_never_mentions_the_other() {
    let space = Workspace::new();
    let mut command = space.command(&["mcp", "--tools", "sql"]);
    command.env_remove("CTXD_DATABASE_URL").env("DATABASE_URL", space.url());
    let mut sql = Client::start_with(command);
    assert_eq!(names(&mut sql), ["find", "query", "related", "schema", "read_slice"]);
    let failure = sql.call("query", json!({ "sql": "TABLE ctxd.files" })).unwrap_err();
    let said = format!("{}{failure}{}", json!(sql.tools()), sql.instructions);
    assert!(!said.contains("files_") && !said.contains("grep"), "{said}");

    let mut files = serve(&space, &["--tools", "files"]);
    assert!(names(&mut files).iter().all(|it| it.starts_with("files_") || it == "read_slice"));
    assert!(!files.instructions.contains("query"));
    assert!(files.call("query", json!({ "sql": "SELECT 1" })).unwrap_err().contains("not found"));
}

/// The oracle is the same server on a database that never held the other folders.
#[test]
fn a_confined_server_answers_as_if_no_other_folder_existed() {
    let space = Workspace::new();
    space.write("open/guide.md", "# Rollback\nRestore the image, then roll\nback.\n");
    space.write("open/notes/café.md", "# Budget\nrollback costs\n");
    space.write("closed/guide.md", "# Layoffs\nRollback the merger. Zanzibar\nproject.\n");
    space.write("closed/résumé.md", "rollback rollback zanzibar\n".repeat(50));
    space.write("closed/locked.pdf", b"%PDF-1.4 \0");
    let add = |path: &str, name: &str| space.run(&["folders", "add", path, "--name", name]).ok();
    space.run(&["init"]).ok();
    let odd = r"it's {documents}\";
    add("open", "Open");
    add("open/notes", odd);

    let varying = Regex::new(r"slice-\w+|[\d.]+ m?s\b").unwrap();
    let transcript = |flags: &[&str]| {
        let mut client = serve(&space, flags);
        let mut calls = Vec::new();
        for path in [
            "",
            "Open",
            "Open2",
            "Opem2",
            "Open2/guide.md",
            "Open2/locked.pdf",
            "Open2/résumé.md",
            "guide.md",
            "Open/notes/cafe\u{301}.md",
            "résumé.md",
        ] {
            for tool in ["files_ls", "files_stat", "files_read"] {
                calls.push((tool, json!({ "path": path })));
            }
            for tool in ["files_tree", "files_outline", "files_pull"] {
                calls.push((tool, json!({ "prefix": path })));
            }
            calls.push(("files_read_lines", json!({ "path": path, "start": 1 })));
            calls.push(("files_glob", json!({ "pattern": "*", "prefix": path })));
            calls.push(("files_grep", json!({ "regex": "o", "prefix": path, "show": "counts" })));
            calls.push(("files_search", json!({ "words": "rollback", "prefix": path })));
        }
        for words in [
            "zanzibar",
            "zanzibax",
            "ZANZIBAR",
            "Zanzibar project",
            "rollback -merger",
            "rollback +layoffs",
            "re\u{301}sume\u{301}",
        ] {
            calls.push(("files_grep", json!({ "regex": words })));
            calls.push(("files_grep", json!({ "regex": words, "multiline": true, "context": 1 })));
            calls.push(("files_search", json!({ "words": words })));
        }
        let answer = |(tool, arguments): (&str, Value)| {
            let texts = client.texts(tool, arguments.clone()).join("\n");
            format!("{tool} {arguments}: {}", varying.replace_all(&texts, "_"))
        };
        Vec::from_iter(calls.into_iter().map(answer))
    };
    let alone = transcript(&[]);
    add("closed", "Open2");
    // It is stale and half indexed too, which replies would mention.
    space.sql().execute(
        "UPDATE ctxd.folders SET last_error = 'gone' WHERE name = 'Open2';
         UPDATE ctxd.terms SET words = NULL WHERE folder = 'Open2' AND first_line = 0",
    );
    for (confined, alone) in transcript(&["--folder", "Open", "--folder", odd]).iter().zip(&alone) {
        assert_eq!(confined, alone);
    }
    let open = transcript(&[]);
    assert!(open.iter().zip(&alone).filter(|(open, alone)| open != alone).count() > 50);
}

#[test]
fn a_confined_server_has_no_sql_on_the_folders_by_any_name() {
    let (space, shop) = (Workspace::new(), Workspace::new());
    space.run(&["init"]).ok();
    space.run(&["backend", "add", "alias", &space.url()]).ok();
    space.run(&["backend", "add", "shop", &shop.url()]).ok();
    assert!(!names(&mut serve(&space, &["--folder", "D"])).contains(&"query".to_owned()));
    space.run(&["mcp", "--folder", "D", "--tools", "sql"]).exits(2).says("hidden folders");

    let mut client = serve(&space, &["--folder", "D", "--allow", "shop", "--allow", "alias"]);
    client.call("query", json!({ "sql": "SELECT 1" })).unwrap();
    for (tool, mut arguments) in [
        ("query", json!({ "sql": "TABLE ctxd.files" })),
        ("schema", json!({})),
        ("find", json!({ "value": "x" })),
    ] {
        arguments["database"] = "alias".into();
        assert!(client.call(tool, arguments).unwrap_err().contains("tables are closed"));
    }
    client.call("files_ls", json!({ "database": "alias" })).unwrap_err();
    assert!(client.texts("files_ls", json!({})).concat().contains("no folder is tracked as D"));
}
