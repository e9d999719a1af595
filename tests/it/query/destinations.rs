//! What `-o` may replace, and what it records.

use std::fs;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};

use super::{entries, query};
use crate::support::Workspace;

#[test]
fn the_extension_picks_the_format() {
    let space = Workspace::new();
    for (name, expected) in [
        ("a.tsv", "1\n"),
        ("a.txt", "1\n"),
        ("a", "1\n"),
        ("a.CSV", "n\n1\n"),
        ("a.jsonl", "{\"n\":1}\n"),
    ] {
        query(&space, "SELECT 1 n", &["-o", name]).ok().prints(&format!("{name}\n"));
        assert_eq!(space.read(name), expected);
    }
    query(&space, "SELECT 1 n", &["-o", "a.json"]).exits(2).says("--format");
    query(&space, "SELECT 1 n", &["-o", "a.json", "--format", "jsonl"]).ok();
}

#[test]
fn only_an_unedited_slice_is_replaced_without_force() {
    let space = Workspace::new();
    space.write("mine.tsv", "precious");
    query(&space, "SELECT 1", &["-o", "mine.tsv"]).exits(4).says("--force");
    assert_eq!(space.read("mine.tsv"), "precious");
    query(&space, "SELECT 1", &["-o", "mine.tsv", "--force"]).ok();
    fs::set_permissions(space.path("mine.tsv"), fs::Permissions::from_mode(0o600)).unwrap();
    query(&space, "SELECT 2", &["-o", "mine.tsv"]).ok();
    assert_eq!(fs::metadata(space.path("mine.tsv")).unwrap().permissions().mode() & 0o777, 0o600);

    space
        .bash("cp -p mine.tsv before; echo 3 > mine.tsv; touch -r before mine.tsv; rm before")
        .ok();
    query(&space, "SELECT 4", &["-o", "mine.tsv"]).exits(4).says("edited");
    assert_eq!(space.read("mine.tsv"), "3\n");
    assert_eq!(entries(&space.path("")), [".mine.tsv.ctxd.json", "mine.tsv"]);
}

#[test]
fn an_impossible_destination_is_named_before_the_query_runs() {
    let space = Workspace::new();
    space.write("folder/kept", "");
    query(&space, "SELECT 1 / 0", &["-o", "absent/a.tsv"]).exits(1).says("mkdir -p absent");
    query(&space, "SELECT 1 / 0", &["-o", "folder", "--force"]).exits(4).says("is a folder");
    query(&space, "SELECT 1 / 0", &["-o", "folder/kept/a.tsv"]).exits(1).says("folder/kept/a.tsv");
    query(&space, "SELECT 1 / 0", &["-o", "new/"]).exits(2).says("--tree");
    query(&space, "SELECT 1 / 0", &["-o", &"n".repeat(241)]).exits(4).says("240 bytes");
    query(&space, "SELECT 1", &["-o", &"n".repeat(240)]).ok();
}

#[test]
fn a_link_is_followed_and_a_fifo_is_streamed_into() {
    let space = Workspace::new();
    space.bash("ctxd-skill query 'SELECT 1' -o real.tsv; ln -s real.tsv link.tsv; ctxd-skill query 'SELECT 2' -o link.tsv").ok();
    assert_eq!(space.read("real.tsv"), "2\n");
    space
        .bash("mkfifo pipe; cat pipe & ctxd-skill query 'SELECT 3' -o pipe; wait")
        .ok()
        .prints("3\n");
    assert!(fs::metadata(space.path("pipe")).unwrap().file_type().is_fifo());
    space
        .bash("echo 4 > log; ctxd-skill query 'SELECT 5' -o /dev/stdout >> log; cat log")
        .ok()
        .prints("4\n5\n");
}

#[test]
fn the_manifest_records_the_query_and_no_password() {
    let space = Workspace::new();
    let url = space.url();
    let url = if url.contains('@') { url } else { format!("{url}&password=ctxd-test") };
    query(&space, "SELECT $1 v", &["-d", &url, "-p", "x", "-o", "a.tsv"]).ok();
    let text = space.read(".a.tsv.ctxd.json");
    let manifest: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert_eq!(
        (&manifest["version"], &manifest["sql"], &manifest["parameters"][0]),
        (&3.into(), &"SELECT $1 v".into(), &"x".into())
    );
    assert_eq!(
        (&manifest["row_count"], &manifest["database"]),
        (&1.into(), &space.database_name().into())
    );
    assert!(!text.contains("password") && !text.contains("ctxd-test\""), "{text}");

    space.write(".a.tsv.ctxd.json", r#"{"version": 99}"#);
    query(&space, "SELECT 1", &["-o", "a.tsv"]).exits(4).says("upgrade");
}

#[test]
fn a_remote_query_needs_no_home() {
    let space = Workspace::new();
    space.bash("HOME=/dev/null CTXD_HOME=/dev/null/x ctxd-skill query 'SELECT 1' -o a.tsv").ok();
}
