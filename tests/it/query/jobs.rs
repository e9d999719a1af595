//! `--jobs`, and servers beyond one machine.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{backends, query};
use crate::connections::cluster::Cluster;
use crate::support::{Ran, Workspace, eventually};

const TABLE: &str = "CREATE TABLE t AS SELECT n, n % 7 k, repeat('x', 200) pad FROM generate_series(1, 6000) n; ANALYZE t;";
const SPLIT: &str = "read by 3 jobs";

fn sorted(text: &str) -> Vec<&str> {
    let mut lines: Vec<&str> = text.lines().collect();
    lines.sort_unstable();
    lines
}

#[track_caller]
fn assert_same_rows(space: &Workspace, sql: &str, flags: &[&str], note: &str) {
    let one = query(space, sql, &[flags, &["-o", "-"]].concat()).ok();
    let many = query(space, sql, &[flags, &["-o", "-", "--jobs", "3"]].concat()).ok().says(note);
    assert!(!one.stdout.is_empty() && sorted(&one.stdout) == sorted(&many.stdout), "{sql}");
}

#[test]
fn plain_scans_are_split_into_exactly_the_same_rows() {
    let space = Workspace::new();
    space.sql().execute(&format!(
        "{TABLE} CREATE TABLE p (LIKE t) PARTITION BY RANGE (n);
         CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (500);
         CREATE TABLE p2 (pad text, k int, n int); ALTER TABLE p ATTACH PARTITION p2 DEFAULT;
         INSERT INTO p TABLE t; CREATE MATERIALIZED VIEW \"M v\" AS TABLE t"
    ));
    for sql in [
        "TABLE t",
        "SELECT * FROM public.t AS a WHERE k = 1 OR a.k = 2; -- either",
        "SELECT n IS DISTINCT FROM k, substring(pad FROM 1 FOR 2), concat(n, k) FROM t x -- end",
        "SELECT * FROM p",
        "SELECT n FROM p WHERE n > 1000",
        "TABLE \"M v\"",
    ] {
        assert_same_rows(&space, sql, &[], SPLIT);
    }
    assert_same_rows(
        &space,
        "SELECT n FROM t WHERE k = $1",
        &["-p", "3", "--format", "csv"],
        SPLIT,
    );
}

#[test]
fn anything_else_is_one_stream_with_the_reason() {
    let space = Workspace::new();
    space.sql().execute(&format!(
        "{TABLE} CREATE VIEW v AS TABLE t; CREATE TABLE parent AS TABLE t; CREATE TABLE child () INHERITS (parent);
         CREATE TABLE tiny AS SELECT 1; CREATE TABLE indexed AS TABLE t; CREATE INDEX ON indexed (n); ANALYZE indexed;
         CREATE FUNCTION shaky(t) RETURNS int VOLATILE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END'"
    ));
    for (sql, reason) in [
        ("SELECT n FROM t ORDER BY n", "ORDER"),
        ("SELECT 1 FROM t LIMIT 5", "LIMIT"),
        ("SELECT DISTINCT k FROM t", "DISTINCT"),
        ("SELECT count(*) FROM t", "Aggregate"),
        ("SELECT max(n) FROM indexed", "one stream"),
        ("SELECT (row_number() OVER ()) FROM t", "WindowAgg"),
        ("SELECT n FROM t WHERE random() < 2", "random()"),
        ("SELECT t.shaky FROM t", "volatile"),
        ("SELECT n FROM t WHERE now() IS NOT NULL", "now()"),
        ("SELECT n FROM t WHERE current_date > 'yesterday'", "current_date"),
        ("SELECT n FROM t JOIN tiny ON true", "one table"),
        ("SELECT n FROM t WHERE k IN (SELECT 1)", "more than one"),
        ("SELECT n FROM t TABLESAMPLE system (100)", "one table"),
        ("SELECT n FROM indexed WHERE n = 5", "an index"),
        ("TABLE v", "is a view"),
        ("TABLE parent", "inheritance parent"),
        ("TABLE tiny", "too small"),
        ("SELECT 1", "one table"),
        ("SHOW port", "one table"),
    ] {
        assert_same_rows(&space, sql, &[], reason);
    }
}

#[test]
fn jobs_share_one_snapshot_while_rows_move() {
    let space = Workspace::new();
    space.sql().execute(TABLE);
    let expected = space.sql().copy("SELECT n FROM t", "");
    let done = AtomicBool::new(false);
    let exports: Vec<Ran> = std::thread::scope(|scope| {
        scope.spawn(|| {
            let writer = space.sql();
            for round in (0..7).cycle().take_while(|_| !done.load(Ordering::Relaxed)) {
                writer.execute(&format!("UPDATE t SET pad = pad WHERE k = {round}"));
                writer.execute("VACUUM (TRUNCATE off) t");
            }
        });
        let exports =
            (0..8).map(|_| query(&space, "SELECT n FROM t", &["-o", "-", "--jobs", "3"])).collect();
        done.store(true, Ordering::Relaxed);
        exports
    });
    for export in exports {
        assert!(sorted(&export.ok().says(SPLIT).stdout) == sorted(&expected));
    }
}

#[test]
fn a_table_rewritten_while_the_query_waits_for_it_is_read_whole() {
    let space = Workspace::new();
    space.sql().execute(&format!(
        "{TABLE} CREATE TABLE p (LIKE t) PARTITION BY RANGE (n);
         CREATE TABLE leaf PARTITION OF p DEFAULT; INSERT INTO p TABLE t;
         ALTER DATABASE {} SET default_transaction_isolation = 'serializable'",
        space.database_name()
    ));
    for (sql, rewrite) in [
        ("TABLE t", "TRUNCATE t; INSERT INTO t TABLE p"),
        ("TABLE t", "ALTER TABLE t ALTER k TYPE int USING k + 0"),
        ("TABLE p", "TRUNCATE leaf; INSERT INTO leaf TABLE t"),
    ] {
        for (jobs, note) in [("1", "complete"), ("3", SPLIT)] {
            let writer = space.sql();
            writer.execute(&format!("BEGIN; {rewrite}"));
            let mut export = space.command(&["query", sql, "-o", "out.tsv", "--jobs", jobs]);
            let export = export.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
            eventually("the query waits", || backends(&space, "wait_event = 'relation'") == 1);
            writer.execute("COMMIT");
            Ran::from(export.wait_with_output().unwrap()).ok().says(note);
            assert_eq!(space.read("out.tsv").lines().count(), 6000, "{rewrite}, {jobs} jobs");
        }
    }
}

#[test]
fn one_failed_job_fails_and_cancels_the_rest() {
    let space = Workspace::new();
    space.sql().execute(&format!(
        "{TABLE} CREATE FUNCTION slow(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql
         AS 'BEGIN PERFORM pg_sleep(600) WHERE n = 1; RETURN 1 / (6000 - n); END'"
    ));
    query(&space, "SELECT slow(n) FROM t", &["-o", "out.tsv", "--jobs", "3"])
        .exits(1)
        .says("division by zero");
    assert!(!space.path("out.tsv").exists());
    eventually("every job stops", || backends(&space, "true") == 0);
}

#[test]
fn a_standby_is_split_and_a_recovery_conflict_fails_cleanly() {
    let space = Workspace::without_database();
    let primary =
        Cluster::start_with(|cluster| cluster.configure("max_standby_streaming_delay = 0"));
    primary.sql().execute(TABLE);
    let standby = primary.standby();
    assert_same_rows(&space, "TABLE t", &["-d", &standby.url()], SPLIT);

    query(&space, "SELECT 'earlier'", &["-d", &standby.url(), "-o", "out.tsv"]).ok();
    let stalls = [
        "query",
        "SELECT pad, pg_sleep((n / 5000) * 600) FROM t",
        "-d",
        &standby.url(),
        "-o",
        "out.tsv",
    ];
    let child = space.command(&stalls).stderr(Stdio::piped()).spawn().unwrap();
    let sleeping = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
    eventually("the query sleeps", || standby.sql().value(sleeping) == "1");
    primary.sql().execute("DROP TABLE t");
    Ran::from(child.wait_with_output().unwrap())
        .exits(1)
        .says("40001")
        .says("max_standby_streaming_delay");
    assert_eq!(space.read("out.tsv"), "earlier\n");
}

#[test]
fn a_table_sharded_with_postgres_fdw_is_read_whole_in_one_stream() {
    let space = Workspace::without_database();
    let (near, far) = (Cluster::start(), Cluster::start());
    far.sql().execute("CREATE TABLE shard (n int, k int, pad text)");
    near.sql().execute(&format!(
        "{TABLE} CREATE EXTENSION postgres_fdw;
         CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '{}', dbname 'postgres', batch_size '1000');
         CREATE USER MAPPING FOR CURRENT_USER SERVER far OPTIONS (user 'postgres');
         CREATE TABLE sharded (LIKE t) PARTITION BY HASH (n);
         CREATE TABLE here PARTITION OF sharded FOR VALUES WITH (MODULUS 2, REMAINDER 0);
         CREATE FOREIGN TABLE shard PARTITION OF sharded FOR VALUES WITH (MODULUS 2, REMAINDER 1) SERVER far;
         INSERT INTO sharded TABLE t",
        far.port()
    ));
    let flags = ["-d", &near.url(), "-o", "out.tsv", "--jobs", "3"];
    query(&space, "TABLE sharded", &flags).ok().says("foreign table");
    assert!(sorted(&space.read("out.tsv")) == sorted(&near.sql().copy("TABLE t", "")));

    drop(far);
    query(&space, "TABLE sharded", &flags).exits(1).says("far");
    assert_eq!(space.read("out.tsv").lines().count(), 6000);
}

#[test]
fn a_login_that_may_not_export_a_snapshot_gets_one_stream() {
    let (cluster, space) = (Cluster::start(), Workspace::without_database());
    cluster.sql().execute(
        "CREATE TABLE t AS SELECT generate_series(1, 9000); CREATE ROLE clerk LOGIN;
         GRANT SELECT ON t TO clerk; REVOKE EXECUTE ON FUNCTION pg_export_snapshot FROM public",
    );
    let url = format!("{}?user=clerk", cluster.url());
    query(&space, "TABLE t", &["-o", "t.tsv", "--jobs", "2", "-d", &url]).ok().says("one stream");
    assert_eq!(space.read("t.tsv").lines().count(), 9000);
}

#[test]
fn jobs_read_a_partition_that_is_detached_after_their_snapshot() {
    let space = Workspace::new();
    let gate = space.sql();
    gate.execute(
        "CREATE TABLE p (n int, part int) PARTITION BY LIST (part);
         CREATE TABLE kept PARTITION OF p FOR VALUES IN (0); CREATE TABLE gone PARTITION OF p FOR VALUES IN (1);
         INSERT INTO p SELECT n, n % 2 FROM generate_series(1, 20000) n;
         CREATE FUNCTION gate() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
             IF current_query() LIKE '%EXPLAIN%' THEN
                 PERFORM set_config('lock_timeout', '0', true);
                 PERFORM pg_advisory_xact_lock_shared(1);
             END IF;
             RETURN 0;
         END $$;
         SELECT pg_advisory_lock(1)",
    );
    let sql = "SELECT n FROM p WHERE n > gate()";
    let mut export = space.command(&["query", sql, "-o", "p.tsv", "--jobs", "3", "--no-checks"]);
    let export = export.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually("it plans", || backends(&space, "wait_event = 'advisory'") == 1);
    std::thread::scope(|scope| {
        scope.spawn(|| space.sql().execute("ALTER TABLE p DETACH PARTITION gone CONCURRENTLY"));
        eventually("the detach waits", || backends(&space, "wait_event = 'virtualxid'") == 1);
        gate.execute("SELECT pg_advisory_unlock(1)");
    });
    Ran::from(export.wait_with_output().unwrap()).ok().says("20000 rows").says(SPLIT);
}
