//! Our locks never stall the application.

use std::thread;

use rustix::process::Signal;
use serde_json::json;

use super::{Blocked, ENDLESS, Production, finish};
use crate::connections::cluster::Cluster;
use crate::connections::pooler::Pooler;
use crate::mcp::client::Client;
use crate::support::{eventually, send_signal};

const SLEEPS: &str = "wait_event = 'PgSleep'";
/// Gives the watcher time for some looks.
const WATCHER_HAS_LOOKED: &str =
    "query LIKE '%Who waits for whom%' AND query_start > backend_start + interval '1.5 s'";
/// Far more than the pipe, our queue and the socket hold.
const FLOOD: &str = "SELECT repeat('x', 1000) FROM a, generate_series(1, 100000)";

#[test]
fn an_export_stops_for_a_queue_names_the_waiter_and_keeps_the_earlier_file() {
    let production = Production::new();
    production.run(&["query", "SELECT 'earlier'", "-o", "out.tsv"]).ok();
    let export = production.spawn(&["query", ENDLESS, "-o", "out.tsv", "--json"]);
    production.await_session(SLEEPS);
    let [migration, lookup] = production.stall("a");

    let ran = finish(export).exits(1).says(&format!("gave way to process {}", migration.pid));
    let ran = ran.says("AccessExclusiveLock on a").says("--hold-locks");
    assert_eq!(ran.json()["error"]["code"], "busy");
    assert_eq!(production.space.read("out.tsv"), "earlier\n");
    [migration, lookup].into_iter().for_each(Blocked::succeeds);
}

#[test]
fn a_migration_with_nobody_behind_it_waits_for_the_users_query() {
    let production = Production::new();
    production.admin.execute("SELECT pg_advisory_lock(1)");
    let query =
        production.spawn(&["query", "SELECT count(*) FROM a, pg_advisory_xact_lock_shared(1)"]);
    production.await_session("wait_event = 'advisory'");
    let migration = production.blocked("ALTER TABLE a ADD more int");
    production.await_session(WATCHER_HAS_LOOKED);
    production.admin.execute("SELECT pg_advisory_unlock(1)");
    finish(query).ok().prints("100\n");
    migration.succeeds();
}

#[test]
fn hold_locks_carries_on() {
    let production = Production::new();
    let query = production.spawn(&["query", ENDLESS, "--hold-locks"]);
    production.await_session(SLEEPS);
    let queue = production.stall("a");
    production.await_session(
        "wait_event_type = 'Lock' AND query_start < clock_timestamp() - interval '3 s'",
    );
    assert_eq!(production.sessions("usename = 'reader'"), 1);
    send_signal(query.id(), Signal::INT);
    finish(query).exits(130);
    queue.into_iter().for_each(Blocked::succeeds);
}

#[test]
fn a_stalled_pipe_gives_way_also_through_pgbouncer() {
    let production = Production::new();
    let pooler = Pooler::start_with(&production.cluster, "default_pool_size = 2");
    for url in [&production.cluster.url(), &pooler.url] {
        production.connect_to(url, &[]);
        let mut export = production.spawn(&["query", FLOOD, "-o", "-"]);
        production.await_session("wait_event = 'ClientWrite'");
        production.stall("a").into_iter().for_each(Blocked::succeeds);
        eventually("the export ends", || export.try_wait().unwrap().is_some());
        finish(export).exits(1).says("gave way");
    }
}

#[test]
fn a_batch_a_snapshot_and_jobs_give_way() {
    let production = Production::new();
    production.admin.execute(
        "CREATE FUNCTION slow(id int) RETURNS int IMMUTABLE LANGUAGE plpgsql
         AS 'BEGIN PERFORM pg_sleep(600); RETURN id; END';
         INSERT INTO a SELECT n, repeat('x', 100) FROM generate_series(101, 5000) n",
    );
    let batch = format!("SELECT count(*) FROM b; {}", format!("{ENDLESS};").repeat(30));
    for (args, sleepers) in [
        (&["query", &batch][..], 1),
        (&["query", &batch, "--snapshot"], 1),
        (&["query", &batch, "-o", "book.xlsx"], 1),
        (&["query", "SELECT slow(id), note FROM a", "-o", "out.csv", "--jobs", "3"], 3),
    ] {
        let call = production.spawn(args);
        eventually("it runs", || production.sessions(SLEEPS) == sleepers);
        production.stall("a").into_iter().for_each(Blocked::succeeds);
        let ran = finish(call).exits(1);
        let said = ran.stdout + &ran.stderr;
        assert!(said.contains("gave way") && !said.contains("proxy"), "{said}");
        eventually("nothing is left running", || production.sessions(SLEEPS) == 0);
    }
}

#[test]
fn a_watcher_that_loses_its_connection_opens_another() {
    let production = Production::new();
    let query = production.spawn(&["query", ENDLESS]);
    production.await_session(WATCHER_HAS_LOOKED);
    production.admin.execute(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'reader' AND query LIKE '%Who waits for whom%'",
    );
    production.stall("a").into_iter().for_each(Blocked::succeeds);
    finish(query).exits(1).says("gave way");
}

#[test]
fn an_mcp_call_gives_way_and_the_server_goes_on() {
    let production = Production::new();
    let mut client = Client::start(&production.space);
    let refusal = thread::scope(|scope| {
        let call = scope.spawn(|| client.call("query", json!({ "sql": ENDLESS })));
        production.await_session(SLEEPS);
        production.stall("a").into_iter().for_each(Blocked::succeeds);
        call.join().unwrap().unwrap_err()
    });
    assert!(refusal.contains("gave way") && !refusal.contains("--hold-locks"), "{refusal}");
    assert_eq!(
        client.call("query", json!({ "sql": "SELECT count(*) FROM a" })).unwrap(),
        "count\n100\n"
    );
}

#[test]
fn an_mcp_server_with_hold_locks_carries_on() {
    let production = Production::new();
    production.admin.execute("SELECT pg_advisory_lock(1)");
    let mut client = Client::start_with(production.space.command(&["mcp", "--hold-locks"]));
    let sql = "SELECT count(*) FROM a, pg_advisory_xact_lock_shared(1)";
    thread::scope(|scope| {
        let call = scope.spawn(|| client.call("query", json!({ "sql": sql })));
        production.await_session("wait_event = 'advisory'");
        let queue = production.stall("a");
        production.await_session(
            "wait_event = 'relation' AND query_start < clock_timestamp() - interval '3 s'",
        );
        production.admin.execute("SELECT pg_advisory_unlock(1)");
        assert_eq!(call.join().unwrap().unwrap(), "count\n100\n");
        queue.into_iter().for_each(Blocked::succeeds);
    });
}

/// A policy that sleeps makes any read of `a` slow.
const SLOW_POLICY: &str = "
    ALTER TABLE a ENABLE ROW LEVEL SECURITY;
    CREATE POLICY slow ON a USING (pg_sleep(600) IS NOT NULL)";

#[test]
fn find_and_the_profile_give_way_to_the_first_waiter_and_say_what_they_left_out() {
    let production = Production::new();
    production.admin.execute(SLOW_POLICY);
    let give_way = |args: &[&str]| {
        let call =
            production.spawn(&[args, &["--budget", "10m", "--timeout", "10m", "--json"]].concat());
        production.await_session(SLEEPS);
        // It stays, or a later read of the table would start to sleep again.
        let migration = production.cluster.sql();
        migration.execute("BEGIN; SET LOCAL lock_timeout = '45s'; LOCK a");
        finish(call).ok().json()
    };

    let found = give_way(&["find", "row 7", "--exact"]);
    assert_eq!((&found["complete"], &found["items"][0]["table"]), (&json!(false), &json!("b")));
    assert!(found["unsearched"].to_string().contains("\"a\""), "{found}");
    let overview = give_way(&["schema"]);
    assert!(overview["notes"].to_string().contains("lock"), "{overview}");
}

#[test]
fn related_gives_way_to_the_first_waiter_and_keeps_what_it_has_read() {
    let production = Production::new();
    // Sampling reads `c` too, so its policy sleeps only under the walk's snapshot.
    production.admin.execute(
        "CREATE TABLE c (b_id int REFERENCES b); INSERT INTO c VALUES (7);
         ALTER TABLE c ENABLE ROW LEVEL SECURITY;
         CREATE POLICY slow ON c USING (current_setting('transaction_isolation') = 'read committed'
                                        OR pg_sleep(600) IS NOT NULL)",
    );
    let call = production.spawn(&["related", "b", "7", "--budget", "30m", "--json"]);
    production.await_session(SLEEPS);
    production.blocked("ALTER TABLE c ADD more int").succeeds();
    let found = finish(call).ok().json();
    assert_eq!(found["items"][0]["rows"], json!([{ "id": 7, "note": "row 7" }]));
    let reason = "the call gave way to a session that waited for its lock";
    assert_eq!(found["unfollowed"], json!([{ "table": "c", "reason": reason }]));
}

#[test]
fn a_check_gives_way_to_the_first_waiter_and_the_result_stays() {
    let production = Production::new();
    // Only the other reading reaches the row whose note is NULL.
    production.admin.execute(
        "INSERT INTO a VALUES (0, NULL);
         CREATE FUNCTION slow(id int) RETURNS int STABLE LANGUAGE plpgsql
         AS 'BEGIN PERFORM pg_sleep(600) WHERE id = 0; RETURN id; END'",
    );
    let sql = "SELECT sum(slow(id)) FROM a WHERE note <> 'row 1'";
    let query = production.spawn(&["query", sql, "--checks", "all", "--json"]);
    production.await_session(SLEEPS);
    production.blocked("ALTER TABLE a ADD more int").succeeds();
    let result = finish(query).ok().json();
    assert_eq!(result["rows"][0]["sum"], 5049);
    assert!(
        json!([result["cautions"], result["unchecked"]]).to_string().contains("null_left_out"),
        "{result}"
    );
}

#[test]
fn a_grep_whose_reader_has_stopped_gives_way() {
    let production = Production::new();
    let owner = production.cluster.url();
    production.run(&["init", "-d", &owner]).ok();
    production.space.write("docs/a.txt", "a line that grep prints\n");
    production.run(&["folders", "add", "docs", "-d", &owner]).ok();
    production.admin.execute(
        "INSERT INTO ctxd.blocks (document_id, first_line, signature, bits, text)
         SELECT document_id, n * 1000, signature, bits, repeat(text, 1000)
         FROM ctxd.blocks, generate_series(1, 2000) n",
    );
    let mut grep = production.spawn(&["files", "grep", "line", "-d", &owner]);
    production.await_session("wait_event = 'ClientWrite'");
    ["BEGIN; LOCK ctxd.blocks; COMMIT", "SELECT FROM ctxd.blocks LIMIT 1"]
        .map(|script| production.blocked(script))
        .into_iter()
        .for_each(Blocked::succeeds);
    eventually("grep ends", || grep.try_wait().unwrap().is_some());
    finish(grep).exits(1).says("gave way");
}

#[test]
fn a_short_call_opens_one_connection_and_a_long_one_goes_on_without_a_second() {
    let production = Production::on(Cluster::start_with(|it| it.configure("log_connections = on")));
    let logins = || production.cluster.log().matches("authorized: user=reader").count();
    // On a loaded machine any call may take a second, so only those that did not are judged.
    eventually("a call is short", || {
        let (before, started) = (logins(), std::time::Instant::now());
        production.run(&["query", "SELECT pg_sleep(0.5)"]).ok();
        let is_short = started.elapsed().as_secs() < 1;
        assert!(!is_short || logins() == before + 1);
        is_short
    });

    eventually("its sessions end", || production.sessions("usename = 'reader'") == 0);
    production.admin.execute("ALTER ROLE reader CONNECTION LIMIT 1");
    production.run(&["query", "SELECT count(*) FROM a, pg_sleep(3)"]).ok().prints("100\n");
    assert!(production.cluster.log().contains("too many connections"));
}
