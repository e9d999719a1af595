//! What a user has on disk: the local database, the config, slices and a trace.

use std::fs;
use std::os::unix::process::CommandExt;

use rustix::process::geteuid;
use serde_json::{Value, json};

use super::{corpus, fixture, lost_keys, objects, unpack};
use crate::support::{Run, Sql, Workspace, pg_program};

/// Makes `local` as the release did, around the files that it wrote. `$0` is initdb, `$1` postgres.
const REBUILD: &str = r#"
    mkdir -m 700 local; cp released/local/* local; export PGDATA=$PWD/local/data
    init() { "$0" --auth-local=trust --auth-host=reject --encoding=UTF8 --username ctxd --no-sync --locale "$1"; }
    init C.UTF-8 || init en_US.UTF-8
    echo "include = '../server.conf'" >> "$PGDATA/postgresql.conf"
    "$1" --single -c exit_on_error=on postgres < cluster.sql
    "$1" --single -c exit_on_error=on -j ctxfs < rows.sql"#;

#[test]
fn the_local_database_starts_and_keeps_its_rows_and_roles() {
    // An ordinary user's home holds the folder, and root's may hold a link to it.
    for placing in ["mv", "ln -s"] {
        let space = Workspace::without_database();
        unpack(&space, "home", "released");
        space.write("cluster.sql", fixture("cluster.sql"));
        space.write("rows.sql", fixture("corpus.sql") + "CREATE TABLE public.kept AS SELECT 7 n");
        space.bash("chmod -R a+rwX ..").ok();
        let mut rebuild = space.program("sh");
        rebuild.args(["-ec", REBUILD]).args(["initdb", "postgres"].map(pg_program));
        if let Some(nobody) = uzers::get_user_by_name("nobody").filter(|_| geteuid().is_root()) {
            rebuild.uid(nobody.uid()).gid(nobody.primary_group_id());
        }
        rebuild.run().ok();
        space.bash(&format!(r#"mkdir -m 711 ../home; {placing} "$PWD/local" ../home/local"#)).ok();

        let read = "SELECT current_user, sum(n) FROM kept";
        space.run(&["query", "-d", "ctxfs", read]).ok().prints("ctxd_reader\t7\n");
        let url = space.run(&["db", "url"]).ok().stdout;
        Sql::connect(url.trim()).execute("INSERT INTO kept VALUES (1)");
        space.run(&["query", "-d", "ctxfs", read]).ok().prints("ctxd_reader\t8\n");

        // The first read upgrades it.
        corpus::assert_content(&space);
        let version = "SELECT max(version) FROM ctxd.migrations";
        space.run(&["query", "-d", "ctxfs", version]).ok().prints("2\n");
    }
}

#[test]
fn the_config_keeps_its_backends_through_a_change() {
    assert_config_is_kept("config.toml", json!([null, false]));
    assert_config_is_kept("6c3c19b/config.toml", json!(["/home/user/notes.md", true]));
}

/// `added` is what version 2 can say: the notes of one backend, and `no_values` of the other.
fn assert_config_is_kept(name: &str, added: Value) {
    let space = Workspace::without_database();
    space.write("config.toml", fixture(name));
    space.bash("mkdir ../home; install -m 600 config.toml ../home").ok();
    let assert_backends = || {
        space.run(&["backend", "get"]).ok().prints("shop\n");
        let list = space.run(&["backend", "list", "--json"]).ok().json();
        let named = |name: &str| {
            list["items"].as_array().unwrap().iter().find(|item| item["name"] == name).unwrap()
        };
        let (shop, logs) = (named("shop"), named("logs"));
        assert_eq!(shop["connection"], "host=db.example.com port=5432 user=reader dbname=shop");
        assert_eq!(shop["description"], "orders and customers");
        assert_eq!(shop["has_password_command"], true);
        assert!(logs["connection"].as_str().unwrap().starts_with("host=logs.example.com "));
        assert_eq!(json!([shop["notes"], logs["no_values"]]), added);
    };
    assert_backends();
    space.run(&["backend", "add", "new", "dbname=new"]).ok();
    assert_backends();
    assert!(
        fs::read_to_string(space.home().join("config.toml")).unwrap().contains("pass show shop")
    );
}

/// A workspace whose local database has the table that the slices and the trace came from.
fn with_pages() -> Workspace {
    let space = Workspace::without_database();
    Sql::connect(space.run(&["db", "url"]).ok().stdout.trim()).execute(
        "CREATE TABLE public.pages (path, content) AS
         VALUES ('a.md', 'new'), ('c.md', 'more'), ('draft.md', 'soon')",
    );
    space
}

#[test]
fn slices_are_found_unedited_and_refreshed() {
    let space = with_pages();
    unpack(&space, "slices", ".");
    for (path, mode) in [("pages.dat", "file"), ("pages", "tree")] {
        let shown = space.run(&["slices", "show", path, "--json"]).ok().json();
        assert_eq!(
            json!([shown["edited"], shown["mode"], shown["row_count"]]),
            json!([false, mode, 2])
        );
        space.run(&["slices", "refresh", path]).ok();
    }
    assert_eq!(space.read("pages.dat"), "path\tcontent\na.md\tnew\nc.md\tmore\n");
    space
        .bash("grep -r . pages | sort")
        .ok()
        .prints("pages/a.md:new\npages/c.md:more\npages/draft.md:soon\n");
}

#[test]
fn slices_of_version_2_keep_their_local_files_and_their_format() {
    let space = with_pages();
    unpack(&space, "6c3c19b/slices", ".");
    let here = space.path("").display().to_string();
    space.write(
        ".joined.csv.ctxd.json",
        space.read(".joined.csv.ctxd.json").replace("/home/user/", &here),
    );
    for (path, format, rows) in [("joined.csv", "csv", 1), ("pages.md", "markdown", 2)] {
        let shown = space.run(&["slices", "show", path, "--json"]).ok().json();
        assert_eq!(
            json!([shown["edited"], shown["format"], shown["row_count"]]),
            json!([false, format, rows])
        );
        let count = ["query", "SELECT count(content) FROM s", "--with", &format!("s={path}")];
        space.run(&count).ok().prints(&format!("{rows}\n"));
        space.run(&["slices", "refresh", path]).ok();
    }
    assert_eq!(space.read("joined.csv"), "path,content\na.md,new\nc.md,more\n");
    assert!(space.read("pages.md").ends_with("| a.md | new |\n| c.md | more |\n"));
}

#[test]
fn a_trace_line_keeps_its_keys_and_their_meaning() {
    let space = with_pages();
    for released in objects(&fixture("trace.jsonl")) {
        let args: Vec<_> =
            released["args"].as_array().unwrap().iter().flat_map(|it| it.as_str()).collect();
        space.command(&args).env("CTXD_TRACE", "trace.jsonl").run();
        let current = objects(&space.read("trace.jsonl")).pop().unwrap();
        assert_eq!(lost_keys(&released, &current), [""; 0]);
        for key in
            ["/version", "/args", "/exit", "/result/row_count", "/result/path", "/error/code"]
        {
            assert_eq!(current.pointer(key), released.pointer(key), "{key}");
        }
    }
}
