//! `--local`: SQL on copies of files in the local server.

use std::fs::File;
use std::process::Stdio;
use std::time::Duration;

use super::query;
use crate::support::{Ran, Run, Sql, Workspace, eventually};

const SUM: &str = "SELECT sum(n) FROM t";

fn local(space: &Workspace, with: &str, sql: &str) -> Ran {
    query(space, sql, &["--local", "--with", with])
}

fn with_file() -> Workspace {
    let space = Workspace::without_database();
    space.write("f.csv", "k,n\na,1\nb,4\n");
    space
}

/// As the owner of the copies.
fn scratch(space: &Workspace) -> Sql {
    Sql::connect(&space.run(&["db", "url"]).ok().stdout.trim().replace("/ctxfs?", "/ctxd_scratch?"))
}

fn copies(space: &Workspace) -> String {
    scratch(space).value("SELECT count(*) FROM pg_namespace WHERE nspname ~ '^copy_'")
}

#[test]
fn a_file_is_loaded_once_whatever_it_is_called() {
    let space = with_file();
    local(&space, "t=f.csv", SUM).ok().prints("5\n").says("t: 2 rows from f.csv").says("loaded in");
    local(&space, "t=f.csv", SUM).ok().prints("5\n").says("(k text, n bigint) · copy reused");
    local(&space, "other=./f.csv", "SELECT max(k) FROM other").ok().prints("b\n").says("reused");
    assert_eq!(copies(&space), "1");
    let both = ["--local", "--with", "a=f.csv", "--with", "b=f.csv"];
    query(&space, "SELECT count(*) FROM a, b", &both).ok().prints("4\n");
    local(&space, "t(n text)=f.csv", "SELECT string_agg(n, '') FROM t").ok().prints("14\n");
    space
        .bash("seq 4 | ctxd-skill query --local --with 't(n)=-' 'SELECT sum(n) FROM t'")
        .ok()
        .prints("10\n");
}

#[test]
fn a_changed_file_is_never_answered_from_its_old_copy() {
    let space = with_file();
    // Only a file that has been still for a moment is known by its size and times.
    std::thread::sleep(Duration::from_millis(2100));
    let modified = std::fs::metadata(space.path("f.csv")).unwrap().modified().unwrap();
    for n in 4..8 {
        local(&space, "t=f.csv", SUM).ok().prints(&format!("{}\n", n + 1));
        space.write("f.csv", format!("k,n\na,1\nb,{}\n", n + 1));
        File::open(space.path("f.csv")).unwrap().set_modified(modified).unwrap();
    }
    assert_eq!(copies(&space), "1");
}

#[test]
fn several_callers_share_one_load() {
    let space = Workspace::without_database();
    let start = "ctxd-skill query --local --with 't(n)=f.txt' 'SELECT sum(n) FROM t'";
    let ran =
        space.bash(&format!("seq 50000 > f.txt; for _ in 1 2 3 4; do {start} & done; wait")).ok();
    assert_eq!(ran.stderr.matches("loaded in").count(), 1, "{}", ran.stderr);
    ran.prints(&"1250025000\n".repeat(4));
}

#[test]
fn a_load_that_is_killed_or_fails_leaves_nothing() {
    let space = with_file();
    local(&space, "t=f.csv", SUM).ok();
    // The load stops at its last step, with every row written.
    let blocker = scratch(&space);
    blocker.execute("BEGIN; LOCK registry.copies IN SHARE MODE");
    space.write("g.csv", "k,n\na,2\nb,7\n");
    let mut command = space.command(&["query", "--local", "--with", "t=g.csv", SUM]);
    let mut loader = command.stdout(Stdio::null()).spawn().unwrap();
    let waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted";
    eventually("the load waits", || blocker.value(waiting) == "1");
    loader.kill().unwrap();
    loader.wait().unwrap();
    blocker.execute("ROLLBACK");
    local(&space, "t=g.csv", SUM).ok().prints("9\n").says("loaded in");

    space.write("h.csv", "k,n\na,10.0.0.1\nb,nope\n");
    local(&space, "t(n inet)=h.csv", "TABLE t").exits(1).says("no copy of h.csv was made");
    assert_eq!(copies(&space), "2");
}

#[test]
fn a_copy_that_a_crash_emptied_is_loaded_again() {
    let space = with_file();
    local(&space, "t=f.csv", SUM).ok();
    // The server takes the death of any session for a crash, and recovers.
    let (victim, url) = (scratch(&space), space.run(&["db", "url"]).ok().stdout);
    let witness = Sql::connect(url.trim());
    space.bash(&format!("kill -9 {}", victim.value("SELECT pg_backend_pid()"))).ok();
    eventually("the server has noticed", || witness.try_execute("SELECT").is_err());
    local(&space, "t=f.csv", SUM).ok().prints("5\n").says("loaded in");
    assert_eq!(copies(&space), "1");
}

#[test]
fn a_call_reads_only_its_own_copies_and_writes_nothing() {
    let space = with_file();
    local(&space, "pay=f.csv", "TABLE pay").ok();
    let schema = scratch(&space).value("SELECT 'copy_' || id FROM registry.copies");
    space.write("g.csv", "n\n1\n");
    local(&space, "t=g.csv", "TABLE pay").exits(1).says("does not exist").says("(n bigint)");
    local(&space, "t=g.csv", &format!("TABLE {schema}.pay")).exits(1).says("permission denied");
    local(&space, "t=g.csv", "DELETE FROM t").exits(4);
    query(&space, "TABLE pay", &["-d", "ctxfs"]).exits(1).says("does not exist");
    let profile = space
        .run(&["schema", "--local", "--with", "g=g.csv"])
        .ok()
        .says("g: 1 row from g.csv")
        .stdout;
    assert!(profile.contains("1 row") && !profile.contains("pay"), "{profile}");
    query(&space, "TABLE t", &["--local", "--with", "t=g.csv", "-d", "ctxfs"]).exits(2);
}

#[test]
fn a_day_is_the_sources_day() {
    let space = Workspace::new();
    space.sql().execute(&format!(
        "ALTER DATABASE {} SET TimeZone = 'Asia/Tokyo';
         CREATE TABLE t AS SELECT generate_series(timestamptz '2026-03-01 00:00Z', '2026-03-03 00:00Z', '1 hour') at",
        space.database_name()
    ));
    let by_day = "SELECT at::date, count(*) FROM t GROUP BY 1 ORDER BY 1";
    let at_source =
        query(&space, by_day, &[]).ok().prints("2026-03-01\t15\n2026-03-02\t24\n2026-03-03\t10\n");
    for file in ["s.tsv", "s.csv", "s.jsonl", "s.parquet"] {
        query(&space, "TABLE t", &["-o", file]).ok();
        let ran = local(&space, &format!("t={file}"), by_day).ok().prints(&at_source.stdout);
        assert!(!ran.stderr.contains("time zone"));
    }
    // What is made from a copy keeps the zone.
    query(&space, "TABLE t", &["--local", "--with", "t=s.tsv", "-o", "again.tsv"]).ok();
    local(&space, "t=again.tsv", by_day).ok().prints(&at_source.stdout);

    query(&space, "SET TIME ZONE 'America/Lima'; TABLE t", &["-o", "lima.tsv"]).ok();
    query(&space, by_day, &["--local", "--with", "t=s.tsv", "--with", "u=lima.tsv"])
        .ok()
        .prints("2026-03-01\t24\n2026-03-02\t24\n2026-03-03\t1\n")
        .says("time zone UTC, since the slices give America/Lima and Asia/Tokyo");
}

#[test]
fn another_order_of_text_is_said() {
    let space = Workspace::new();
    query(&space, "SELECT 'a' k", &["-o", "s.tsv"]).ok();
    let mut manifest: serde_json::Value = space.read(".s.tsv.ctxd.json").parse().unwrap();
    assert!(manifest["collation"].is_string());
    manifest["collation"] = "sv-SE".into();
    space.write(".s.tsv.ctxd.json", manifest.to_string());
    local(&space, "t=s.tsv", "TABLE t").ok().says("as sv-SE where t came from");
}

#[test]
fn cautions_batches_and_files_work_on_copies() {
    let space = with_file();
    local(&space, "t=f.csv", "SELECT sum(n) FROM t WHERE k = 'A'")
        .ok()
        .says("caution no_such_value");
    let batch = ["--local", "--with", "t=f.csv", "--json"];
    let results = query(&space, "SELECT nope FROM t; SELECT max(n) FROM t", &batch).exits(1).json();
    assert_eq!(results["results"][1]["rows"][0]["max"], 4);
    for file in ["o.csv", "o.jsonl", "o.parquet", "o.xlsx", "o.md"] {
        query(&space, "TABLE t", &["--local", "--with", "t=f.csv", "-o", file]).ok();
        local(&space, &format!("t={file}"), SUM).ok().prints("5\n");
    }
    space.write("f.csv", "k,n\nc,9\n");
    space.run(&["slices", "refresh", "o.csv"]).ok();
    assert_eq!(space.read("o.csv"), "k,n\nc,9\n");
    space.write("boxes.csv", "xmin,xmax\n1,7\n");
    local(&space, "t=boxes.csv", "SELECT xmax - xmin FROM t").ok().prints("6\n");
}

#[test]
fn copies_go_with_their_slices_and_with_age() {
    let space = Workspace::new();
    space.write("f.csv", "n\n1\n");
    query(&space, "SELECT 1 n", &["-o", "s.tsv"]).ok();
    local(&space, "t=s.tsv", SUM).ok();
    local(&space, "t=f.csv", SUM).ok();
    space.run(&["db", "stop"]).ok();
    space.run(&["slices", "rm", "s.tsv"]).ok();
    assert_eq!(copies(&space), "1");
    space.run(&["slices", "prune"]).ok();
    assert_eq!(copies(&space), "1");
    scratch(&space).execute("UPDATE registry.copies SET used_at = now() - interval '8 days'");
    space.run(&["slices", "prune"]).ok();
    assert_eq!(copies(&space), "0");
    let logins = "SELECT count(*) FROM pg_roles WHERE rolname ~ '^ctxd_copies_'";
    assert_eq!(scratch(&space).value(logins), "0");
}

#[test]
fn a_parquet_receipt_gives_the_duckdb_command_where_there_is_one() {
    let space = Workspace::new();
    let pull = ["query", "SET TIME ZONE 'Asia/Tokyo'; SELECT 1", "-o", "s.parquet"];
    let with_path = || space.command(&pull).env("PATH", space.path("bin")).run().ok();
    assert!(!with_path().stderr.contains("duckdb"));
    space.write("bin/duckdb", "");
    with_path()
        .says(r#"duckdb -c "SET TimeZone = 'Asia/Tokyo'; SELECT count(*) FROM 's.parquet'""#);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_leaves_no_copy_and_the_server_usable() {
    let space = with_file();
    space.write("wide.txt", format!("{}\n", "0123456789".repeat(100)).repeat(90_000));
    space.write(
        "script",
        "ctxd-skill query --local --with 't(v text)[format=raw]=wide.txt' 'SELECT count(*) FROM t' || echo $?
         ctxd-skill query --local --with t=f.csv 'SELECT sum(n) FROM t'
         ctxd-skill query --local --with t=f.csv \"SELECT count(*) FROM pg_namespace WHERE nspname ~ '^copy_'\"",
    );
    // The server ends with the namespace, and that with its first process.
    let sandbox = r#"chmod 711 .. .; bwrap --dev-bind / / --unshare-pid --as-pid-1 --proc /proc \
        --size 120000000 --tmpfs "$PWD/disk" --setenv CTXD_HOME "$PWD/disk/home" sh script"#;
    space
        .bash(sandbox)
        .ok()
        .prints("1\n5\n1\n")
        .says("no copy of wide.txt was made")
        .says("free some space");
}
