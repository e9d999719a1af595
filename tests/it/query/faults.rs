//! Whatever goes wrong, nothing partial shows, nothing earlier is lost, and the server stops working.

use std::process::{Child, Stdio};
use std::time::Duration;
use std::{fs, thread};

use ctxd_skill::{Call, Database, Query};
use proptest::prelude::*;
use rustix::process::Signal;

use super::{backends, entries, query};
use crate::support::{Ran, Workspace, eventually, seeded, send_signal};

/// Sends about a megabyte, then sleeps.
const STALLS: &str = "SELECT n::text path, repeat('x', 1000) AS content, pg_sleep((n / 1000) * 600) FROM generate_series(1, 1000) n";
const SLEEPING: &str = "wait_event = 'PgSleep'";

fn with_earlier_result() -> Workspace {
    let space = Workspace::new();
    query(&space, "SELECT 'earlier'", &["-o", "out.tsv"]).ok();
    space
}

#[track_caller]
fn assert_untouched(space: &Workspace) {
    assert_eq!(space.read("out.tsv"), "earlier\n");
    assert_eq!(entries(&space.path("")), [".out.tsv.ctxd.json", "out.tsv"]);
}

fn spawn(space: &Workspace, args: &[&str]) -> Child {
    space.command(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn stalled(space: &Workspace, flags: &[&str]) -> Child {
    let child = spawn(space, &[&["query", STALLS], flags].concat());
    eventually("the query sleeps", || backends(space, SLEEPING) == 1);
    child
}

fn finish(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}

#[test]
fn error_after_many_rows_keeps_previous_output() {
    let space = with_earlier_result();
    let sql = "SELECT repeat('x', 200), 1 / (5000 - n) FROM generate_series(1, 9999) n";
    query(&space, sql, &["-o", "out.tsv"]).exits(1).prints("").says("division by zero");
    query(&space, sql, &[]).exits(1).prints("");
    assert_untouched(&space);
    assert!(entries(&space.slices()).is_empty());
}

#[test]
fn a_result_over_the_size_limit_is_cancelled() {
    let space = with_earlier_result();
    let endless = "SELECT generate_series(1, 1e15::int8)::text path, repeat('x', 999) AS content";
    for destination in [["-o", "out.tsv"], ["--tree", "tree"]] {
        query(&space, endless, &[&destination[..], &["--max-bytes", "100KB"]].concat())
            .exits(4)
            .says("--max-bytes");
    }
    assert_untouched(&space);
    eventually("the server stops", || backends(&space, "true") == 0);
}

#[test]
fn a_full_disk_keeps_previous_output() {
    let space = with_earlier_result();
    let sql = "\"SELECT 'a' path, repeat('x', 999999) AS content\"";
    for destination in ["-o out.tsv", "--tree tree"] {
        space
            .bash(&format!("trap '' XFSZ; ulimit -f 64; ctxd-skill query {sql} {destination}"))
            .exits(1)
            .says("free some space");
    }
    if cfg!(target_os = "linux") {
        space.bash("ctxd-skill query 'SELECT 1' > /dev/full").exits(1).says("No space left");
    }
    assert_untouched(&space);
}

#[test]
fn a_timeout_stops_the_query_on_the_server() {
    let space = with_earlier_result();
    let ran = query(&space, STALLS, &["-o", "out.tsv", "--timeout", "500ms", "--json"]).exits(4);
    assert_eq!(ran.json()["error"]["code"], "timeout");
    eventually("the server stops", || backends(&space, "true") == 0);
    assert_untouched(&space);
}

#[test]
fn a_stall_timeout_stops_a_stall_and_spares_whatever_makes_progress() {
    let space = with_earlier_result();
    let database = Database::open(Some(&space.url())).unwrap();
    let call = Call::default().with_stall_timeout(Duration::from_secs(3));
    let run = async |sql: &str, path: &str| {
        Query::new(sql).to_file(space.path(path)).run_within(&database, &call).await
    };
    space.bash("mkfifo pipe").ok();
    let slow = "exec < pipe; sleep 5; grep -c x";
    let reader = space.program("sh").args(["-c", slow]).stdout(Stdio::piped()).spawn().unwrap();
    let trickle = "SELECT repeat('x', 20000), pg_sleep(0.1) FROM generate_series(1, 50)";
    let wide = "SELECT repeat('x', 999) FROM generate_series(1, 50000)";
    let (stall, trickle, wide) = tokio::runtime::Runtime::new().unwrap().block_on(async {
        tokio::join!(run(STALLS, "out.tsv"), run(trickle, "/dev/null"), run(wide, "pipe"))
    });
    assert_eq!((trickle.unwrap().row_count(), wide.unwrap().row_count()), (50, 50000));
    finish(reader).ok().prints("50000\n");
    assert_eq!(stall.unwrap_err().to_string(), "the server sent no row for 3s");
    fs::remove_file(space.path("pipe")).unwrap();
    assert_untouched(&space);
}

#[test]
fn the_deadline_and_a_signal_end_the_wait_for_the_folders_lock() {
    let space = with_earlier_result();
    let folder = fs::File::open(space.path("")).unwrap();
    folder.lock().unwrap();
    query(&space, "SELECT 2", &["-o", "out.tsv", "--timeout", "1s"]).exits(4).says("locked");
    folder.unlock().unwrap();

    // This time the lock is taken while the query runs, so it is publishing that has to wait.
    let gate = space.sql();
    let sql = "SELECT 2 FROM pg_advisory_xact_lock(1)";
    for flags in [&["--timeout", "3s"][..], &[]] {
        gate.execute("SELECT pg_advisory_lock(1)");
        let child = spawn(&space, &[&["query", sql, "-o", "out.tsv"], flags].concat());
        eventually("the query waits", || backends(&space, "wait_event = 'advisory'") == 1);
        folder.lock().unwrap();
        gate.execute("SELECT pg_advisory_unlock(1)");
        eventually("the query ends", || backends(&space, "state <> 'idle'") == 0);
        if flags.is_empty() {
            send_signal(child.id(), Signal::TERM);
        }
        finish(child).exits(if flags.is_empty() { 143 } else { 4 }).says("locked");
        folder.unlock().unwrap();
    }
    assert_untouched(&space);
}

#[test]
fn a_stricter_timeout_of_the_server_stays_in_force() {
    let space = Workspace::new();
    query(&space, "SHOW statement_timeout", &["--timeout", "59"]).ok().prints("1min\n");
    query(&space, "SHOW statement_timeout", &[]).ok().prints("0\n");
    space
        .sql()
        .execute(&format!("ALTER DATABASE {} SET statement_timeout = '1s'", space.database_name()));
    query(&space, "SELECT pg_sleep(600)", &["--timeout", "1h"]).exits(4).says("57014");
}

#[test]
fn a_signal_cancels_the_query_and_removes_the_staging() {
    let space = with_earlier_result();
    for (signal, flags) in [(Signal::INT, ["--tree", "tree"]), (Signal::TERM, ["-o", "out.tsv"])] {
        let child = stalled(&space, &flags);
        send_signal(child.id(), signal);
        finish(child).exits(128 + signal.as_raw()).says("cancelled");
        eventually("the server stops", || backends(&space, "true") == 0);
        assert_untouched(&space);
    }
}

#[test]
fn a_killed_client_stops_the_server_and_the_next_run_sweeps_up() {
    let space = with_earlier_result();
    let mut child = stalled(&space, &["--tree", "tree"]);
    child.kill().unwrap();
    finish(child);
    eventually("the server stops", || backends(&space, "true") == 0);
    query(&space, "SELECT 'earlier'", &["-o", "out.tsv"]).ok();
    assert_untouched(&space);
}

#[test]
fn a_connection_cut_mid_stream_keeps_previous_output() {
    let space = with_earlier_result();
    let child = stalled(&space, &["-o", "out.tsv", "--json"]);
    let cut = format!(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND {SLEEPING}"
    );
    space.sql().execute(&cut);
    assert_eq!(finish(child).exits(1).json()["error"]["code"], "connection_lost");
    assert_untouched(&space);
}

#[test]
fn a_dead_server_keeps_previous_output() {
    let space = with_earlier_result();
    let nowhere = format!("host={} user=u dbname=d", space.path("").display());
    query(&space, "SELECT 1", &["-d", &nowhere, "-o", "out.tsv"]).exits(3).says("hint:");
    assert_untouched(&space);
}

#[test]
fn a_closed_pipe_cancels_and_succeeds() {
    let space = Workspace::new();
    let ran = space
        .bash("ctxd-skill query 'SELECT generate_series(1, 1e15::int8)' -o - | head -n 2")
        .ok()
        .prints("1\n2\n");
    assert_eq!(ran.stderr, "");
    eventually("the server stops", || backends(&space, "true") == 0);
}

#[test]
fn a_reader_that_never_reads_cannot_outlast_the_timeout() {
    let space = Workspace::new();
    let mut child = spawn(
        &space,
        &["query", "SELECT generate_series(1, 1e15::int8)", "-o", "-", "--timeout", "300ms"],
    );
    assert_eq!(child.wait().unwrap().code(), Some(4));
}

/// Generation `$1` of a tree: 30 files that all hold that number.
const GENERATION: &str =
    "SELECT 'd/' || n AS path, $1 || E'\\n' AS content FROM generate_series(1, 30) n";
const WHOLE: &str =
    "cat tree/d/* | uniq -c | awk '{ print $1 }'; cut -f2 out.tsv | uniq -c | awk '{ print $1 }'";

#[test]
fn kills_at_any_moment_leave_a_whole_slice_that_is_still_ours() {
    let space = Workspace::new();
    let both = |generation: &str| {
        [["--tree", "tree"], ["-o", "out.tsv"]]
            .map(|[flag, path]| spawn(&space, &["query", GENERATION, "-p", generation, flag, path]))
    };
    let started = std::time::Instant::now();
    both("0").into_iter().for_each(|child| drop(finish(child).ok()));
    let span = started.elapsed();
    seeded(50)
        .run(&(0.0..1.2, any::<u32>()), |(share, generation)| {
            let children = both(&generation.to_string());
            thread::sleep(span.mul_f64(share).min(Duration::from_secs(1)));
            for mut child in children {
                child.kill().unwrap();
                let ran = finish(child);
                prop_assert!(ran.status.is_none_or(|status| status == 0), "{ran:?}");
            }
            space.bash(WHOLE).ok().prints("30\n30\n");
            Ok(())
        })
        .unwrap();
    both("last").into_iter().for_each(|child| drop(finish(child).ok()));
    assert_eq!(
        entries(&space.path("")),
        [".out.tsv.ctxd.json", ".tree.ctxd.json", "out.tsv", "tree"]
    );
}

#[test]
fn a_crash_between_the_two_renames_is_recovered() {
    let space = Workspace::new();
    let write = "ctxd-skill query \"SELECT 'a' path, random()::text AS content\" --tree tree";
    space.bash(&format!("{write}; cp .tree.ctxd.json old; {write}; mv .tree.ctxd.json .tree.ctxd.next; mv old .tree.ctxd.json")).ok();
    space.bash(write).ok();
    assert_eq!(entries(&space.path("")), [".tree.ctxd.json", "tree"]);
}

#[test]
fn thirty_two_agents_share_destinations_without_mixing() {
    let space = Workspace::new();
    let destinations: [&[&str]; 3] =
        [&["--tree", "tree"], &["-o", "out.tsv"], &["--inline-rows", "1"]];
    let agents: Vec<Child> = (0..32)
        .map(|n| {
            spawn(
                &space,
                &[&["query", GENERATION, "-p", &n.to_string()], destinations[n % 3]].concat(),
            )
        })
        .collect();
    for (n, agent) in agents.into_iter().enumerate() {
        let ran = finish(agent).ok();
        if n % 3 == 2 {
            assert!(
                std::fs::read_to_string(ran.stdout.trim_end())
                    .unwrap()
                    .starts_with(&format!("d/1\t{n}\\n\n"))
            );
        }
    }
    space.bash(WHOLE).ok().prints("30\n30\n");
    for slice in ["tree", "out.tsv"] {
        assert_eq!(space.run(&["slices", "show", slice, "--json"]).ok().json()["edited"], false);
    }
    assert_eq!(
        entries(&space.path("")),
        [".out.tsv.ctxd.json", ".tree.ctxd.json", "out.tsv", "tree"]
    );
}
