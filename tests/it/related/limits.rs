//! What `related` leaves out, and what it does to the server.

use std::process::Stdio;

use serde_json::json;

use super::{BUDGET, SHOP, counts, database, reader, related, rows};
use crate::support::{Ran, eventually};

#[test]
fn a_large_table_without_an_index_is_named_unless_the_budget_allows_a_scan() {
    let space = database(SHOP);
    space.sql().execute(
        "CREATE TABLE click (buyer_id int REFERENCES buyer) WITH (autovacuum_enabled = off);
         INSERT INTO click SELECT 2 FROM generate_series(1, 200); INSERT INTO click VALUES (1); ANALYZE click",
    );
    let grow = "UPDATE pg_class SET reltuples = 2e7 WHERE relname = 'click'";
    space.sql().execute(grow);
    let found = related(&space, &["buyer", "1"]);
    let reason =
        "no index on buyer_id, and about 20,000,000 rows; a budget of 10m lets it be scanned";
    assert_eq!(found["unfollowed"], json!([{ "table": "click", "reason": reason }]));
    assert_eq!((&found["complete"], &counts(&found)["sale"]), (&json!(false), &json!(2)));
    let text = space.run(&["related", "buyer", "1"]).ok().says("incomplete").stdout;
    assert!(text.ends_with(&format!("## unfollowed click: {reason}\n")), "{text}");
    assert_eq!(counts(&related(&space, &["buyer", "1", "--budget", "10m"]))["click"], 1);

    space.sql().execute("CREATE INDEX ON click (buyer_id)");
    space.sql().execute(grow);
    assert_eq!(counts(&related(&space, &["buyer", "1"]))["click"], 1);
}

#[test]
fn a_table_with_too_many_rows_or_a_lock_costs_only_itself() {
    let space = database(SHOP);
    let sql = space.sql();
    sql.execute(
        "CREATE TABLE click AS SELECT 1 AS buyer_id FROM generate_series(0, 100000);
         ALTER TABLE click ADD FOREIGN KEY (buyer_id) REFERENCES buyer",
    );
    space.run(&["related", "click", "--where", "true"]).exits(4).says("more than 100,000 rows");
    sql.execute("BEGIN; LOCK sale");
    let found = related(&space, &["buyer", "1"]);
    let unfollowed = json!([
        { "table": "click", "reason": "over the limit of 100,000 rows for a join, or of 250.0 MB in all" },
        { "table": "sale", "reason": "locked by another session" },
    ]);
    assert_eq!(found["unfollowed"], unfollowed);
    assert_eq!(counts(&found), json!({ "buyer": 1, "town": 1, "visit": 2 }));
    space.run(&["related", "sale", "1", "1"]).exits(1).says("sale is locked");

    // Without its rows nothing says that it joins nothing.
    let found = related(&space, &["country", "1", "--depth", "0"]);
    assert!(found["unfollowed"][0]["reason"].as_str().unwrap().starts_with("not sampled"));
}

/// Sampling passes it, and a read under the walk's snapshot must get past `wait`.
fn gate(table: &str, wait: &str) -> String {
    format!(
        "ALTER TABLE {table} ENABLE ROW LEVEL SECURITY; CREATE POLICY gate ON {table}
         USING (current_setting('transaction_isolation') = 'read committed' OR {wait} IS NOT NULL)"
    )
}

#[test]
fn a_slow_table_leaves_time_for_the_others() {
    let space = database(SHOP);
    space.sql().execute(&gate("sale", "pg_sleep(600)"));
    let found = related(&space, &["buyer", "1", "--budget", "30s"]);
    let reason = "the time budget ended first";
    assert_eq!(found["unfollowed"], json!([{ "table": "sale", "reason": reason }]));
    assert_eq!(counts(&found), json!({ "buyer": 1, "town": 1, "visit": 2 }));
    let from_slow = ["related", "sale", "1", "1", "--budget", "1s", "-d", &reader(&space)];
    space.run(&from_slow).exits(4).says("sale was not read in time");
}

#[test]
fn every_table_is_read_as_it_was_at_one_moment() {
    let space = database(SHOP);
    let sql = space.sql();
    sql.execute(
        "CREATE TABLE open (); CREATE FUNCTION held() RETURNS int LANGUAGE plpgsql AS $$ BEGIN
             WHILE EXISTS (SELECT FROM pg_locks WHERE relation = 'open'::regclass AND mode = 'ShareLock')
             LOOP PERFORM pg_sleep(0.02); END LOOP; RETURN 1;
         END $$",
    );
    sql.execute(&gate("buyer", "held()"));
    let holder = space.sql();
    holder.execute("BEGIN; LOCK open IN SHARE MODE");
    let mut command = space.command(&["related", "buyer", "1", "--json", "-d", &reader(&space)]);
    let call = command.args(BUDGET).stdout(Stdio::piped()).spawn().unwrap();
    let waits = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";
    eventually("the first table is being read", || sql.value(waits) == "1");
    sql.execute("DELETE FROM sale; UPDATE town SET name = 'Leeds'");
    holder.execute("COMMIT");
    let found = rows(&Ran::from(call.wait_with_output().unwrap()).ok().json());
    assert_eq!((found["sale"].len(), &found["town"][0]["name"]), (2, &json!("Hull")));
}

#[test]
fn many_partitions_take_few_locks_and_keep_their_parents_row_security() {
    let space = database(SHOP);
    let sql = space.sql();
    sql.execute(
        "CREATE TABLE ev (day int, buyer_id int REFERENCES buyer, kind text) PARTITION BY RANGE (day);
         CREATE INDEX ON ev (buyer_id); CREATE INDEX ON ev (kind); CREATE TABLE ev_rest PARTITION OF ev DEFAULT",
    );
    for n in 0..200 {
        sql.execute(&format!(
            "CREATE TABLE ev_{n} PARTITION OF ev FOR VALUES FROM ({n}) TO ({})",
            n + 1
        ));
    }
    sql.execute(
        "INSERT INTO ev SELECT * FROM generate_series(-1, 199) day, generate_series(1, 2) buyer,
                                      unnest(ARRAY['open', 'hidden']) kind;
         CREATE FUNCTION holds_few_locks() RETURNS bool LANGUAGE plpgsql AS $$ BEGIN
             ASSERT (SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid()) < 300; RETURN true;
         END $$;
         ALTER TABLE ev ENABLE ROW LEVEL SECURITY;
         CREATE POLICY few ON ev USING (kind <> 'hidden' AND (SELECT holds_few_locks()))",
    );
    let found = related(&space, &["buyer", "2"]);
    assert_eq!((&counts(&found)["ev"], &found["complete"]), (&json!(201), &json!(true)));
    assert_eq!(found["notes"], json!(["row security may hide rows of ev"]));
    let found = related(&space, &["ev", "--where", "ev.day = 7"]);
    assert_eq!(counts(&found), json!({ "ev": 2, "buyer": 2 }));
}
