//! Adding, rescanning and removing, and the copy that must outlive its disk.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;

use serde_json::json;

use super::{add, files, initialized, scan, stored, tracking, write};
use crate::support::{BINARY, Ran, Run, Workspace};

#[test]
fn a_rescan_reads_only_what_changed_and_applies_deletions() {
    let workspace = tracking(&[
        ("edit", "old\n"),
        ("same", "same\n"),
        ("gone", "x\n"),
        ("bin", "\0"),
        ("turns", "t\n"),
    ]);
    assert_eq!(scan(&workspace)["read"], 0);

    let modified = fs::metadata(workspace.path("docs/edit")).unwrap().modified().unwrap();
    write(&workspace, &[("edit", "new\n"), ("turns", "t\0")]);
    File::open(workspace.path("docs/edit")).unwrap().set_modified(modified).unwrap();
    fs::remove_file(workspace.path("docs/gone")).unwrap();
    let report = scan(&workspace);
    assert_eq!(
        json!(["read", "stored", "unchanged", "removed"].map(|key| &report[key])),
        json!([2, 1, 1, 2])
    );
    assert_eq!(report["skipped"]["binary"]["examples"], json!(["bin", "turns"]));
    files(&workspace, &["grep", "."]).prints("D/edit:1:new\nD/same:1:same\n");

    workspace.bash("rm docs/*").ok();
    scan(&workspace);
    assert!(stored(&workspace).is_empty());
}

#[test]
fn a_missing_or_unmounted_folder_keeps_its_copy_and_says_why() {
    let workspace = tracking(&[("a.md", "kept\n")]);
    let kept = |why: &str| {
        workspace.run(&["folders", "scan"]).exits(1).says(why).says("copy is kept");
        files(&workspace, &["grep", "kept"])
            .prints("D/a.md:1:kept\n")
            .says("D may be stale")
            .says(why);
        let status = workspace.run(&["tracker", "status", "--json"]).ok().json();
        assert!(status["folders"][0]["last_error"].as_str().unwrap().contains(why));
        assert!(status["folders"][0]["last_good_scan"].is_string());
    };
    workspace.bash("mv docs away").ok();
    kept("No such file");
    workspace.bash("mkdir docs").ok();
    kept("looks unmounted");

    workspace.bash("rmdir docs; cp -r away docs").ok();
    scan(&workspace);
    assert_eq!(
        workspace.run(&["folders", "list", "--json"]).json()["items"][0]["last_error"],
        json!(null)
    );
}

/// Permissions do not bind root, so root runs the command as the user who owns the server's socket.
fn run_unprivileged(workspace: &Workspace, args: &[&str]) -> Ran {
    if !rustix::process::geteuid().is_root() {
        return workspace.run(args);
    }
    let data = workspace.sql().value("SHOW data_directory");
    let user = fs::metadata(data).map_or(65534, |data| data.uid());
    workspace.bash(&format!("chown -R {user} ..")).ok();
    // That user may have no way to the build directory.
    workspace
        .program("/proc/self/fd/0")
        .stdin(File::open(BINARY).unwrap())
        .uid(user)
        .args(args)
        .run()
}

#[test]
fn unreadable_parts_keep_their_copy_while_the_rest_is_updated() {
    let workspace = tracking(&[("locked/a", "a\n"), ("locked-file", "b\n"), ("gone", "c\n")]);
    let set_mode = |path: &str, mode| {
        fs::set_permissions(workspace.path(path), Permissions::from_mode(mode)).unwrap()
    };
    fs::remove_file(workspace.path("docs/gone")).unwrap();
    set_mode("docs/locked", 0);
    set_mode("docs/locked-file", 0);
    let partly = run_unprivileged(&workspace, &["folders", "scan"]);
    set_mode("docs", 0);
    let not_at_all = run_unprivileged(&workspace, &["folders", "scan"]);
    set_mode("docs", 0o700);
    set_mode("docs/locked", 0o700);

    assert!(
        partly
            .ok()
            .stdout
            .contains("kept the old copy of 2 files: cannot read locked: Permission denied")
    );
    not_at_all.exits(1).says("Permission denied");
    assert_eq!(stored(&workspace), ["locked-file", "locked/a"]);
}

#[test]
fn one_failing_folder_does_not_stop_the_others() {
    let workspace = tracking(&[("a", "a\n")]);
    workspace.bash("mkdir A; ctxd-skill folders add A; rmdir A; echo b > docs/b").ok();
    workspace.run(&["folders", "scan"]).exits(1);
    assert_eq!(stored(&workspace), ["a", "b"]);
}

#[test]
fn remove_deletes_the_whole_copy_and_nothing_on_disk() {
    let workspace = tracking(&[("a.md", "# A\n"), ("bin", "\0")]);
    workspace.run(&["folders", "remove", "d"]).exits(1).says("did you mean D?");
    workspace.run(&["folders", "remove", "D"]).ok();
    for table in ["folders", "documents", "refusals", "blocks", "terms"] {
        assert_eq!(workspace.sql().value(&format!("SELECT count(*) FROM ctxd.{table}")), "0");
    }
    assert_eq!(workspace.read("docs/a.md"), "# A\n");
    files(&workspace, &["grep", "A"]).ok().prints("").says("no folder is tracked yet");
}

#[test]
fn another_home_can_read_a_folder_but_not_change_it() {
    let workspace = tracking(&[("a", "a\n")]);
    fs::remove_file(workspace.path("docs/a")).unwrap();
    let other =
        |args: &[&str]| workspace.command(args).env("CTXD_HOME", workspace.path("other")).run();
    other(&["folders", "scan"]).ok().prints("");
    other(&["folders", "scan", "D"]).exits(4).says("another home");
    other(&["folders", "add", "docs", "--name", "D"]).exits(4).says("another home");
    other(&["folders", "remove", "D"]).exits(4).says("--force");
    other(&["files", "read", "D/a"]).prints("a\n");
    other(&["folders", "remove", "D", "--force"]).ok();
}

#[test]
fn a_bad_request_to_add_changes_nothing() {
    let workspace = initialized();
    write(&workspace, &[("a", "a\n")]);
    add(&workspace, &[]);
    let try_add = |args: &[&str]| workspace.run(&[&["folders", "add"], args].concat());
    try_add(&["nowhere"]).exits(1).says("nowhere");
    try_add(&["docs/a"]).exits(2).says("not a folder");
    try_add(&["docs", "--name", "a/b"]).exits(2).says("cannot name a folder");
    try_add(&["docs", "--exclude", "[a"]).exits(2).says("unclosed character class");
    try_add(&[".", "--name", "D"]).exits(4).says("already tracks");
    files(&workspace, &["ls"]).prints("D/\n");
    assert_eq!(stored(&workspace), ["a"]);
}
