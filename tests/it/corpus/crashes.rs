//! `kill -9` and database restarts never leave a file half old and half new.

use std::process::Stdio;
use std::thread::sleep;
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use rustix::process::Signal;

use super::tracker::Tracker;
use super::{add, files, initialized, scan, write};
use crate::support::{Sql, Workspace, eventually, seeded, send_signal};

const FILES: usize = 12;

/// Each file spans three blocks, and each of its lines names the edition.
fn write_edition(workspace: &Workspace, edition: usize) {
    for number in 0..FILES {
        workspace.write("staged", format!("{edition:>99}\n").repeat(700));
        std::fs::rename(workspace.path("staged"), workspace.path(&format!("docs/{number}")))
            .unwrap();
    }
}

#[track_caller]
fn assert_no_file_is_mixed(sql: &Sql) {
    let whole = "content = repeat(left(content, 100), 700) AND content_hash = encode(sha256(content::bytea), 'hex')";
    assert_eq!(
        sql.value(&format!("SELECT count(*) FROM ctxd.files WHERE {whole}")),
        FILES.to_string()
    );
}

fn has_edition(sql: &Sql, edition: usize) -> bool {
    sql.value(&format!("SELECT bool_and(left(content, 99)::int = {edition}) FROM ctxd.files"))
        == "t"
}

/// A workspace at edition 0, and seeded moments within the time that it took to scan.
fn prepared(kills: usize) -> (Workspace, Vec<Duration>) {
    let workspace = initialized();
    std::fs::create_dir(workspace.path("docs")).unwrap();
    write_edition(&workspace, 0);
    let started = Instant::now();
    add(&workspace, &[]);
    let whole = started.elapsed();
    let shares = prop::collection::vec(0.0..1.0, kills).new_tree(&mut seeded(1)).unwrap().current();
    (workspace, shares.into_iter().map(|share| whole.mul_f64(share)).collect())
}

#[test]
fn a_killed_scan_leaves_whole_files_and_the_next_one_finishes() {
    let (workspace, moments) = prepared(8);
    let sql = workspace.sql();
    for (edition, moment) in (1..).zip(&moments) {
        write_edition(&workspace, edition);
        let mut scanner =
            workspace.command(&["folders", "scan"]).stdout(Stdio::null()).spawn().unwrap();
        sleep(*moment);
        scanner.kill().unwrap();
        scanner.wait().unwrap();
        assert_no_file_is_mixed(&sql);
    }
    scan(&workspace);
    assert!(has_edition(&sql, moments.len()));
}

#[test]
fn a_scan_killed_in_its_second_batch_keeps_the_first_and_the_next_one_does_the_rest() {
    // Over a batch by the number of files, and then by their bytes.
    for (count, lines) in [(1100, 1), (70, 700)] {
        let workspace = initialized();
        let write_all = |edition: usize| {
            let text = format!("{edition:>99}\n").repeat(lines);
            (0..count).for_each(|number| workspace.write(&format!("docs/{number}"), &text));
        };
        let sql = workspace.sql();
        let whole_files = |edition: usize| -> u64 {
            let query = format!(
                "SELECT count(*) FROM ctxd.files
                 WHERE content = repeat(lpad('{edition}', 99) || E'\\n', {lines})
                   AND content_hash = encode(sha256(content::bytea), 'hex')"
            );
            sql.value(&query).parse().unwrap()
        };
        write_all(0);
        add(&workspace, &[]);
        write_all(1);

        // Holds the second batch where its old text is deleted and its new text is not yet written.
        sql.execute(
            "CREATE SEQUENCE batches;
             CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                 PERFORM pg_advisory_xact_lock(1) WHERE nextval('batches') = 2;
                 RETURN NULL;
             END $$;
             CREATE TRIGGER hold BEFORE INSERT ON ctxd.blocks EXECUTE FUNCTION hold();
             SELECT pg_advisory_lock(1)",
        );
        let mut scanner =
            workspace.command(&["folders", "scan"]).stdout(Stdio::null()).spawn().unwrap();
        eventually("the second batch is held", || sql.value("TABLE batches") == "2");
        scanner.kill().unwrap();
        scanner.wait().unwrap();
        // The drop waits for the killed scan's transaction to end.
        sql.execute("SELECT pg_advisory_unlock(1); DROP TRIGGER hold ON ctxd.blocks");

        let (old, new) = (whole_files(0), whole_files(1));
        assert!(old > 0 && new > 0 && old + new == count, "{old} old and {new} new of {count}");
        assert_eq!(scan(&workspace)["stored"], old);
        assert_eq!(whole_files(1), count);
    }
}

#[test]
fn a_killed_tracker_leaves_whole_files_and_the_next_one_catches_up() {
    let (workspace, moments) = prepared(4);
    let sql = workspace.sql();
    for (edition, moment) in (1..).zip(&moments) {
        let tracker = Tracker::start(&workspace, "1h");
        let pid = tracker.status()["pid"].as_i64().unwrap();
        write_edition(&workspace, edition);
        sleep(*moment + Duration::from_millis(50));
        send_signal(pid as u32, Signal::KILL);
        eventually("the tracker is gone", || tracker.status()["running"] == false);
        assert_eq!(tracker.status()["folders"][0]["watched"], false);
        assert_no_file_is_mixed(&sql);
    }
    let _tracker = Tracker::start(&workspace, "1h");
    write_edition(&workspace, 9);
    eventually("the last edition is stored", || {
        assert_no_file_is_mixed(&sql);
        has_edition(&sql, 9)
    });
}

#[test]
fn the_tracker_outlives_a_restart_of_the_database() {
    let workspace = Workspace::without_database();
    write(&workspace, &[("a", "one\n")]);
    add(&workspace, &[]);
    let tracker = Tracker::start(&workspace, "1h");
    let pid = tracker.status()["pid"].take();
    workspace.run(&["db", "stop"]).ok();
    tracker.follows("echo two > a", "D/a:1:two");
    eventually("the copy counts as fresh", || files(&workspace, &["ls"]).stderr.is_empty());
    assert_eq!(tracker.status()["pid"], pid);
}
