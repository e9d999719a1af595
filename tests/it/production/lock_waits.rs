//! We never wait for one lock while we hold another, and a wait is called what it is.

use super::{Production, finish};
use crate::connections::cluster::Cluster;
use crate::support::{Sql, eventually};

const WE_WAIT: &str = "usename = 'reader' AND wait_event = 'relation'";
const WE_HAVE_WAITED: &str = "usename = 'reader' AND wait_event = 'relation' AND backend_start < clock_timestamp() - interval '1.5 s'";

#[test]
fn a_migration_that_takes_our_tables_in_the_other_order_commits() {
    // Only the migration looks for deadlocks, so it is the one that would be ended.
    let production =
        Production::on(Cluster::start_with(|it| it.configure("deadlock_timeout = '1h'")));
    production.admin.execute(
        "CREATE VIEW both_tables AS SELECT a.id FROM a JOIN b USING (id);
         CREATE TABLE p (id int) PARTITION BY RANGE (id); CREATE TABLE leaf PARTITION OF p DEFAULT;
         INSERT INTO p SELECT id FROM a",
    );
    let two = "SELECT count(*) FROM a; SELECT count(*) FROM b";
    for (args, first, second) in [
        (&["query", two, "--snapshot"][..], "b", "a"),
        (&["query", two, "-o", "book.xlsx"], "b", "a"),
        (&["query", two, "--json", "--timeout", "10m"], "b", "a"),
        (&["query", "SELECT count(*) FROM a JOIN b USING (id)"], "b", "a"),
        (&["query", "SELECT count(*) FROM both_tables", "--json"], "b", "a"),
        (&["query", "SELECT count(*) FROM p"], "leaf", "p"),
        (&["query", "EXPLAIN ANALYZE TABLE p"], "leaf", "p"),
        (&["query", "TABLE p", "-o", "p.parquet", "--jobs", "2"], "leaf", "p"),
    ] {
        let migration = production.cluster.sql();
        migration.execute(&format!("BEGIN; SET LOCAL deadlock_timeout = '100ms'; LOCK {first}"));
        let call = production.spawn(args);
        production.await_session(WE_WAIT);
        migration.execute(&format!("LOCK {second}; COMMIT"));
        let ran = finish(call).ok();
        let is_workbook = args.contains(&"book.xlsx");
        assert!(is_workbook || (ran.stdout + &ran.stderr).contains("100"), "{args:?}");
    }
}

/// An idle transaction that has read `a`, and its pid.
fn idle_reader(production: &Production) -> (Sql, String) {
    let idle = production.cluster.sql();
    idle.execute("SET application_name = 'forgotten'; BEGIN; SELECT FROM a");
    let pid = idle.value("SELECT pg_backend_pid()");
    (idle, pid)
}

#[test]
fn a_wait_is_named_with_the_head_of_its_chain() {
    let production = Production::new();
    let (idle, pid) = idle_reader(&production);
    let migration = production.blocked("ALTER TABLE a ADD more int");
    let head =
        format!("at the head of the chain is process {pid} (user postgres; application forgotten");
    let count = ["query", "SELECT count(*) FROM a"];
    let timed_out = || production.run(&[&count[..], &["--timeout", "3s"]].concat()).exits(4);

    timed_out().says("for a lock on a").says(&head).says("this login cannot see what it is doing");
    production.admin.execute("GRANT pg_read_all_stats TO reader");
    timed_out().says(&head).says("idle in transaction");

    eventually("those sessions end", || production.sessions("usename = 'reader'") == 0);
    let query = production.spawn(&count);
    production.await_session(WE_HAVE_WAITED);
    idle.execute("COMMIT");
    let ran = finish(query).ok().prints("100\n").says("caution slow: waited").says(&head);
    assert!(!ran.stderr.contains("functions"), "{ran:?}");
    migration.succeeds();
}

#[test]
fn the_servers_own_timeouts_bound_a_wait() {
    let production = Production::new();
    production.admin.execute("BEGIN; LOCK a");
    for setting in ["lock_timeout", "statement_timeout"] {
        let url = format!("{}?options=-c{setting}%3D1500", production.cluster.url());
        production
            .run(&["query", "TABLE a", "-d", &url])
            .exits(4)
            .says("for a lock on a, held by process");
    }
}

#[test]
fn a_wait_inside_a_function_is_named_too() {
    let production = Production::new();
    production.admin.execute(
        "CREATE FUNCTION rows_of_a() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM a); END'",
    );
    let migration = production.cluster.sql();
    migration.execute("BEGIN; LOCK a");
    let holder = format!("on a, held by process {}", migration.value("SELECT pg_backend_pid()"));
    let query = production.spawn(&["query", "SELECT rows_of_a()"]);
    production.await_session(
        "query LIKE '%Who waits for whom%' AND query_start > backend_start + interval '2 s'",
    );
    migration.execute("COMMIT");
    finish(query).ok().prints("100\n").says(&holder);
}

#[test]
fn a_login_that_cannot_see_other_sessions_is_told_so() {
    let production = Production::new();
    let _idle = idle_reader(&production);
    let sql = "SELECT count(*) FROM pg_stat_activity WHERE state = 'idle in transaction'";
    let ran = production.run(&["query", sql]).ok().prints("0\n").says("caution hidden_sessions");
    assert!(!ran.says("pg_read_all_stats").stderr.contains("no_such_value"));
    assert!(
        production.run(&["doctor"]).stdout.contains("cannot see what other logins' sessions do")
    );

    production.admin.execute("GRANT pg_monitor TO reader");
    assert!(!production.run(&["query", sql]).ok().prints("1\n").stderr.contains("caution"));
}

#[test]
fn init_behind_a_reader_queues_nobody() {
    let production = Production::new();
    let owner = production.cluster.url();
    production.cluster.sql().execute(include_str!("../fixtures/released/corpus.sql"));
    let reader = production.cluster.sql();
    reader.execute("BEGIN; SELECT FROM ctxd.files");
    let init = production.spawn(&["init", "-d", &owner]);
    production.await_session("query LIKE '%NOWAIT%' AND wait_event = 'PgSleep'");

    let grep = ["files", "grep", "-l", "Tuesdays", "-d", &owner];
    production.run(&grep).exits(1).says("ctxd-skill init");
    production.run(&["query", "SELECT count(*) FROM ctxd.files", "-d", &owner]).ok().prints("4\n");
    assert_eq!(production.sessions("wait_event_type = 'Lock' AND query LIKE '%NOWAIT%'"), 0);
    reader.execute("COMMIT");
    finish(init).ok();
    eventually("grep answers", || production.run(&grep).stdout == "Docs/guide.md\n");
}
