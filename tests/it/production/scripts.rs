//! Scripts as people write them for psql: with `SET`s in front, and in a transaction.

use super::{Production, finish};
use crate::support::{Ran, Workspace};

fn query(space: &Workspace, sql: &str) -> Ran {
    space.run(&["query", sql])
}

#[test]
fn a_leading_set_takes_planner_settings_and_lowers_a_timeout() {
    let space = Workspace::new();
    for (set, name, value) in [
        ("SET enable_seqscan = off", "enable_seqscan", "off"),
        ("SET LOCAL random_page_cost TO 1.1", "random_page_cost", "1.1"),
        ("set MAX_PARALLEL_WORKERS_PER_GATHER=0", "max_parallel_workers_per_gather", "0"),
        ("SET statement_timeout = '5 min'", "statement_timeout", "5min"),
        ("SET SESSION statement_timeout TO 90000", "statement_timeout", "90s"),
        ("SET lock_timeout = '1.5s'", "lock_timeout", "1500ms"),
    ] {
        query(&space, &format!("{set}; SHOW {name}")).ok().prints(&format!("{value}\n"));
    }
    query(&space, "SET statement_timeout = '1s'; SELECT pg_sleep(600)").exits(4).says("57014");

    let name = space.database_name();
    space.sql().execute(&format!("ALTER DATABASE {name} SET statement_timeout = '1min'"));
    query(&space, "SET statement_timeout = '1h'; SHOW statement_timeout").ok().prints("1min\n");
    let workers = "max_parallel_workers_per_gather";
    space.sql().execute(&format!("ALTER DATABASE {name} SET {workers} = 1"));
    query(&space, &format!("SET {workers} = 64; SHOW {workers}")).ok().prints("1\n");
}

#[test]
fn no_set_lifts_a_limit_or_chooses_a_tenant() {
    let space = Workspace::new();
    for set in [
        "statement_timeout = 0",
        "statement_timeout TO DEFAULT",
        "statement_timeout = -1",
        "work_mem = '100GB'",
        "row_security = off",
        "ROLE postgres",
        "app.tenant = '7'",
        "enable_app.tenant = '7'",
        "\"app.tenant_cost\" = '7'",
        "TRANSACTION READ WRITE",
    ] {
        query(&space, &format!("SET {set}; SELECT 1")).exits(4).says("the connection's options");
    }
    let url = format!("{}&options=-capp.tenant%3D7", space.url());
    space.run(&["query", "SHOW app.tenant", "-d", &url]).ok().prints("7\n");
}

#[test]
fn begin_and_commit_round_a_script_are_passed_over() {
    let space = Workspace::new();
    for sql in [
        "BEGIN; SELECT 7; COMMIT;",
        "begin read only;\nSET LOCAL enable_sort = off;\nSELECT 7;\nrollback",
        "SET search_path = public; START TRANSACTION; SELECT 7; END WORK",
        "BEGIN; SET TRANSACTION READ ONLY; SELECT 7",
    ] {
        query(&space, sql).ok().prints("7\n");
    }
    space.run(&["query", "BEGIN; SET jit = off; SHOW jit; COMMIT", "-o", "jit.tsv"]).ok();
    space.run(&["slices", "refresh", "jit.tsv"]).ok();
    assert_eq!(space.read("jit.tsv"), "off\n");

    let twice = "SHOW transaction_isolation; SELECT 1; COMMIT";
    assert!(query(&space, &format!("BEGIN; {twice}")).ok().stdout.contains("read committed"));
    let isolated = query(&space, &format!("BEGIN ISOLATION LEVEL REPEATABLE READ; {twice}"));
    assert!(isolated.ok().stdout.contains("repeatable read"));

    for sql in [
        "BEGIN READ WRITE; SELECT 7; COMMIT",
        "BEGIN; CREATE TABLE t (); COMMIT",
        "BEGIN; SELECT 7; COMMIT; SELECT 8",
        "BEGIN; SELECT 7; COMMIT AND CHAIN",
        "SELECT 7; COMMIT",
        "BEGIN; COMMIT",
    ] {
        query(&space, sql).exits(4).says("refused");
    }
}

#[test]
fn a_snapshot_starts_again_if_a_partition_is_attached_halfway() {
    let production = Production::new();
    production
        .admin
        .execute("CREATE TABLE whole (LIKE a) PARTITION BY RANGE (id); CREATE TABLE other (LIKE a) PARTITION BY RANGE (id);
         ALTER TABLE other ATTACH PARTITION b DEFAULT; SELECT pg_advisory_lock(1)");
    let count = "SELECT count(*) FROM whole";
    let sql = format!("{count}; SELECT pg_advisory_xact_lock_shared(1); {count}");
    let batch = production.spawn(&["query", &sql, "--snapshot"]);
    production.await_session("wait_event = 'advisory'");
    production.admin.execute(
        "ALTER TABLE other DETACH PARTITION b; ALTER TABLE whole ATTACH PARTITION b DEFAULT",
    );
    production.admin.execute("SELECT pg_advisory_unlock(1)");
    let report = finish(batch).ok().stdout;
    assert_eq!(report.matches("count\n100\n").count(), 2, "{report}");
}
