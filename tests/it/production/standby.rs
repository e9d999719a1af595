//! A standby that does not show the present says so, and its replay is not held up.

use serde_json::json;

use super::{ENDLESS, Production, finish};
use crate::connections::cluster::Cluster;
use crate::mcp::client::Client;
use crate::support::eventually;

const COUNT: &[&str] = &["query", "SELECT count(*) FROM a"];

fn with_standby(production: &Production) -> Cluster {
    let standby = production.cluster.standby();
    production.connect_to(&standby.url(), &[]);
    production.admin.execute("DELETE FROM a WHERE id > 1");
    eventually("it has replayed that", || production.run(COUNT).stdout == "1\n");
    eventually("it streams", || {
        standby.sql().value("SELECT count(*) FROM pg_stat_wal_receiver WHERE status = 'streaming'")
            == "1"
    });
    standby
}

#[track_caller]
fn assert_current(production: &Production) {
    for args in [COUNT, &["schema"], &["find", "row"], &["doctor"]] {
        let ran = production.run(args).ok();
        assert!(!(ran.stdout + &ran.stderr).contains("stale_standby"), "{args:?}");
    }
}

#[track_caller]
fn assert_stale(production: &Production, cause: &str) {
    let caution = format!("caution stale_standby: {cause}");
    let batch = ["query", "TABLE a; TABLE b", "--no-checks"];
    for args in [COUNT, &batch, &["schema"], &["find", "row"], &["doctor"]] {
        let ran = production.run(args).ok();
        let said = ran.stdout + &ran.stderr;
        assert!(
            said.contains(&caution) && said.contains("its last commit is from 2"),
            "{args:?}: {said}"
        );
    }
    for args in [COUNT, &["schema"], &["find", "row"]] {
        let result = production.run(&[args, &["--json"]].concat()).ok().json();
        assert_eq!(result["cautions"][0]["code"], "stale_standby", "{args:?}");
    }
    let mut client = Client::start(&production.space);
    for (tool, arguments) in [
        ("query", json!({ "sql": COUNT[1] })),
        ("schema", json!({})),
        ("find", json!({ "value": "row" })),
    ] {
        assert!(client.texts(tool, arguments).concat().contains(&caution), "{tool}");
    }
}

#[test]
fn a_paused_standby_and_one_that_has_lost_its_primary_say_so() {
    let production = Production::new();
    production.run(&["init", "-d", &production.cluster.url()]).ok();
    let standby = with_standby(&production);
    assert_current(&production);

    standby.sql().execute("SELECT pg_wal_replay_pause()");
    assert_stale(&production, "replay on this standby is paused");
    production.run(&["files", "ls", "-d", &standby.url()]).ok().says("stale_standby");
    production
        .run(&["files", "read", "D/new", "-d", &standby.url()])
        .exits(1)
        .says("stale_standby");
    standby.sql().execute("SELECT pg_wal_replay_resume()");
    assert_current(&production);

    production.cluster.stop();
    eventually("it notices", || production.run(COUNT).stderr.contains("stale_standby"));
    assert_stale(&production, "this standby is not streaming");
}

#[test]
fn on_a_standby_it_gives_way_when_its_lock_or_its_snapshot_holds_up_a_migration() {
    let production = Production::new();
    let standby = with_standby(&production);
    let application = standby.sql();
    // The server then never stops the query itself.
    application.execute("ALTER SYSTEM SET max_standby_streaming_delay = -1");
    application.execute("SELECT pg_reload_conf()");
    let shows = |rows: &str| {
        eventually(rows, || {
            application.value(&format!("SELECT EXISTS (SELECT FROM {rows})")) == "t"
        });
    };
    let gives_way = |migrate: &dyn Fn(), replay_waits: &str, table: &str| {
        let query = production.spawn(&["query", ENDLESS]);
        shows("pg_stat_activity WHERE wait_event = 'PgSleep'");
        migrate();
        shows(replay_waits);
        application.execute(&format!("SET lock_timeout = '45s'; SELECT FROM {table} WHERE id = 1"));
        finish(query).exits(1).says("gave way to this standby's replay");
    };
    let alter_a = || production.admin.execute("ALTER TABLE a ADD more int");
    gives_way(&alter_a, "pg_locks WHERE NOT granted", "a");

    let alter_b_round_a_vacuum = || {
        let migration = production.cluster.sql();
        production.admin.execute("DELETE FROM a");
        migration.execute("BEGIN; ALTER TABLE b ADD more int");
        production.admin.execute("VACUUM (TRUNCATE off) a");
        migration.execute("COMMIT");
    };
    let conflict = "pg_stat_activity WHERE wait_event = 'RecoveryConflictSnapshot'";
    gives_way(&alter_b_round_a_vacuum, conflict, "b");
}

#[test]
fn an_idle_primary_is_no_lag_and_late_replay_is() {
    let production = Production::new();
    let standby = with_standby(&production);
    let on_standby = standby.sql();
    on_standby.execute("ALTER SYSTEM SET recovery_min_apply_delay = '1h'");
    on_standby.execute("SELECT pg_reload_conf()");
    // The limit is 30 s since the last commit that it replayed, and nothing can hurry that.
    on_standby.execute("SELECT pg_sleep_until(pg_last_xact_replay_timestamp() + interval '32 s')");
    assert_current(&production);

    production.admin.execute("INSERT INTO a VALUES (2, 'new')");
    eventually("it has received that", || production.run(COUNT).stderr.contains("stale_standby"));
    assert_stale(&production, "this standby is behind what it has received");
}
