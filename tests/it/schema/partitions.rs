//! Tables whose rows lie in other tables or files.

use serde_json::json;

use super::{assert_has, assert_lacks, database, line, schema, tables};
use crate::connections::cluster::Cluster;
use crate::support::Workspace;

/// In batches, because each new table holds a lock until the commit.
fn add_partitions(space: &Workspace, count: u32, definition: impl Fn(u32) -> String) {
    let all = Vec::from_iter((0..count).map(|n| format!("CREATE TABLE {}", definition(n))));
    let sql = space.sql();
    all.chunks(50).for_each(|batch| sql.execute(&batch.join(";")));
}

#[test]
fn many_partitions_are_read_in_parts_through_the_parent_and_its_row_security() {
    let space = database(
        "CREATE TABLE ev (day int, kind text, shop text) PARTITION BY RANGE (day); CREATE INDEX ON ev (kind);
         CREATE TABLE ev_rest PARTITION OF ev DEFAULT;
         CREATE TABLE ev_split PARTITION OF ev FOR VALUES FROM (-2) TO (-1) PARTITION BY LIST (shop);
         CREATE TABLE ev_split_a PARTITION OF ev_split FOR VALUES IN ('a', NULL);
         CREATE TABLE ev_split_b PARTITION OF ev_split DEFAULT PARTITION BY HASH (kind);
         CREATE TABLE ev_hash0 PARTITION OF ev_split_b FOR VALUES WITH (MODULUS 2, REMAINDER 0);
         CREATE TABLE ev_hash1 PARTITION OF ev_split_b FOR VALUES WITH (MODULUS 2, REMAINDER 1)",
    );
    add_partitions(&space, 1100, |n| {
        format!("ev_{n} PARTITION OF ev FOR VALUES FROM ({n}) TO ({})", n + 1)
    });
    space.sql().execute(
        "INSERT INTO ev SELECT day, kind, shop
         FROM (SELECT generate_series(-2, 1197, 3) UNION ALL SELECT NULL) d (day),
              unnest(ARRAY['k3', 'hidden']) kind, unnest(ARRAY['a', 'b']) shop;
         CREATE FUNCTION holds_few_locks() RETURNS bool LANGUAGE plpgsql AS $$ BEGIN
             ASSERT (SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid()) < 500; RETURN true;
         END $$;
         ALTER TABLE ev ENABLE ROW LEVEL SECURITY;
         CREATE POLICY few ON ev USING (kind <> 'hidden' AND (SELECT holds_few_locks()))",
    );
    let reader = format!("{}&options=-c%20role%3Dpg_read_all_data", space.url());
    let text = schema(&space, &["-d", &reader]);
    assert_has(&text, &["ev 802 rows", "kind{k3 802}"]);
    space
        .run(&["find", "k3", "ev", "-d", &reader, "--budget", "60s"])
        .ok()
        .prints("ev\tkind\tk3\t802\n");
    space
        .run(&["find", "hidden", "-d", &reader, "--budget", "60s"])
        .ok()
        .prints("")
        .says("no match in 1 table");
}

#[test]
fn a_table_that_cannot_be_read_with_few_locks_is_named() {
    let space = database(
        "CREATE TABLE spread (id int, a text, b text) PARTITION BY HASH (id);
         CREATE INDEX ON spread (id); CREATE INDEX ON spread (a); CREATE INDEX ON spread (b)",
    );
    add_partitions(&space, 260, |n| {
        format!("spread_{n} PARTITION OF spread FOR VALUES WITH (MODULUS 260, REMAINDER {n})")
    });
    space.sql().execute("INSERT INTO spread VALUES (1, 'x', 'y')");
    let cause = "(too many partitions or children to lock at once): spread";
    assert_has(&schema(&space, &[]), &[cause]);
    let found = space.run(&["find", "x", "--json"]).ok().json();
    assert_eq!(found["complete"], false);
    assert_has(&found["notes"].to_string(), &[cause]);
}

#[test]
fn a_sample_does_not_take_the_same_pages_of_every_partition() {
    let space = database("CREATE TABLE days (day int, kind text, pad int) PARTITION BY LIST (day)");
    add_partitions(&space, 300, |n| format!("days_{n} PARTITION OF days FOR VALUES IN ({n})"));
    // Each partition has five pages, and the batch rows fill just one of them.
    space.sql().execute(
        "INSERT INTO days SELECT day, CASE WHEN n / 185 = 2 THEN 'batch' ELSE 'web__' END, n
         FROM generate_series(0, 299) day, generate_series(0, 924) n ORDER BY day, n; ANALYZE days",
    );
    // So many columns make it too large to read whole.
    space.sql().execute(&format!(
        "ALTER TABLE days {}",
        Vec::from_iter((0..30).map(|n| format!("ADD c{n} int"))).join(", ")
    ));
    let days = &tables(&space, &[])["days"];
    let (rows, kind) = (days["estimated_rows"].as_f64().unwrap(), &days["columns"][1]["profile"]);
    assert_eq!((&days["rows_exact"], &kind["values"]), (&json!(false), &json!(["web__", "batch"])));
    assert!((rows / 277_500.0 - 1.0).abs() < 0.2, "{rows}");
    assert!((0.12..0.28).contains(&kind["shares"][1].as_f64().unwrap()), "{kind}");
}

#[test]
fn a_parent_s_rows_include_its_children_s_which_its_keys_do_not_cover() {
    let space = database(
        "CREATE TABLE audited (created date); CREATE TABLE paper (title text); CREATE TABLE blank (n int);
         CREATE TABLE deed () INHERITS (audited, paper); INSERT INTO deed VALUES ('2026-01-01', 'Lease');
         CREATE TABLE parent (id int PRIMARY KEY, kind text); CREATE TABLE heir () INHERITS (parent);
         INSERT INTO parent VALUES (1, 'a'), (2, 'b'); INSERT INTO heir VALUES (1, 'c')",
    );
    let text = schema(&space, &[]);
    assert_has(
        &text,
        &["paper 1 row", "blank 0 rows", "parent 3 rows", "1 table inheriting from it: heir"],
    );
    assert_lacks(line(&text, "parent"), &["one per (id)", "unique"]);
    for args in [&["--no-values"][..], &["--budget", "0"]] {
        assert_lacks(&space.run(&[&["schema"], args].concat()).ok().stdout, &[" 0 rows"]);
    }
}

#[test]
fn files_that_look_empty_do_not_make_a_table_empty() {
    let (primary, space) = (Cluster::start(), Workspace::without_database());
    primary.sql().execute(
        "CREATE UNLOGGED TABLE cache AS SELECT 'warm' AS state;
         CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
         CREATE TABLE cold (state text);
         CREATE FOREIGN TABLE frozen () INHERITS (cold) SERVER files OPTIONS (program 'echo warm')",
    );
    let standby = primary.standby();
    let text = schema(&space, &["-d", &standby.url()]);
    assert_has(&text, &["during recovery): cache", "(some rows are on another server): cold"]);
    assert_lacks(&text, &[" 0 rows"]);
    let found = space.run(&["find", "warm", "--json", "-d", &standby.url()]).ok().json();
    assert_eq!(
        (&found["items"][0]["table"], &found["unsearched"]),
        (&json!("cold"), &json!(["cache"]))
    );
}
