//! `schema`.

use super::{assert_has, assert_lacks, database, schema, shop};
use crate::connections::cluster::Cluster;
use crate::support::Workspace;

#[test]
fn a_table_reads_the_same_before_and_after_analyze() {
    let space = shop();
    let expected = [
        "customer 200 rows, one per (id): id int, email text all like '999@aaaaaaa.aaa' (101) or '99@aaaaaaa.aaa' (90) or '9@aaaaaaa.aaa' (9) unique, country{Chile 200}, \
         api_token text 1 value like 'aaaa9'",
        "invoice 300 rows /* One sale. Refunds are negative. */, one per (id): id int, customer_id→customer (≤2 each), \
         billing_country{USA 150, Canada 100, 'Korea, South' 50}, state state{paid 300, open 0, void 0}, \
         total numeric ~0.5..200 /* in euros */, issued date 2026-01-01..2026-10-27, \
         attrs jsonb{region=eu, retry:number} [75 null], raw json{source=1}",
    ];
    for step in ["SELECT", "ANALYZE"] {
        space.sql().execute(step);
        let text = schema(&space, &[]);
        assert_eq!(text.lines().skip(1).take(2).collect::<Vec<_>>(), expected);
        assert_has(
            &text,
            &["3 tables", r#"archive."Order Line""#, r#""UnitPrice" int, "select" int"#],
        );
    }
}

#[test]
fn json_has_everything_and_no_values_has_nothing_from_the_rows() {
    let space = shop();
    let json = space.run(&["schema", "invoice", "--json"]).ok().json();
    let invoice = &json["tables"][0];
    assert_eq!(invoice["foreign_keys"][0]["references"], "customer");
    assert_eq!(invoice["columns"][2]["profile"]["values"][0], "USA");
    assert_eq!(invoice["columns"][4]["type"], "numeric(10,2)");
    assert_lacks(&schema(&space, &["--json"]), &["hunter2"]);

    space.sql().execute("ANALYZE");
    for args in [&["--no-values"][..], &["--no-values", "--json"], &["--no-values", "invoice"]] {
        let text = schema(&space, args);
        assert_lacks(&text, &["USA", "2026", "0.5..", "region"]);
        assert_has(&text, &["billing_country", "paid"]);
    }
}

#[test]
fn every_kind_of_relation_key_and_index_is_shown() {
    let space = Workspace::new();
    space.sql().execute(
        r#"CREATE TABLE event (day date, n int, kind text, PRIMARY KEY (day, n)) PARTITION BY RANGE (day);
           CREATE TABLE event_old PARTITION OF event FOR VALUES FROM (MINVALUE) TO ('2026-01-01');
           CREATE TABLE event_new PARTITION OF event DEFAULT;
           INSERT INTO event SELECT date '2025-12-27' + n, n, E'a\x1b[2J' FROM generate_series(0, 9) n;
           CREATE TABLE "no{table}te" (day date, n int, "{cells}" text, at timestamptz(3)[], FOREIGN KEY (day, n) REFERENCES event);
           INSERT INTO "no{table}te" ("{cells}") SELECT 'x' FROM generate_series(1, 6);
           CREATE UNIQUE INDEX ON "no{table}te" (lower("{cells}")) WHERE n > 0;
           CREATE TABLE unused (n int);
           CREATE VIEW recent AS SELECT kind FROM event;
           CREATE MATERIALIZED VIEW pending AS SELECT 1 AS one WITH NO DATA;"#,
    );
    let text = schema(&space, &[]);
    assert_has(
        &text,
        &[
            "event 10 rows in 2 partitions by RANGE (day), one per (day,n): day date",
            r"kind{a\u{1b}[2J 10}",
            r#""{cells}"{x 6}, at timestamptz[] [all null]; (day,n)→event(day,n)"#,
            "recent view: kind text",
            "pending materialized view",
            "unused 0 rows: n int",
        ],
    );
    assert_lacks(&text, &["event_old"]);
    assert_has(&schema(&space, &["event_old"]), &["event_old 5 rows"]);
    assert_has(&schema(&space, &["no*"]), &[r#"indexed on lower("{cells}") unique where n > 0"#]);
}

#[test]
fn patterns_are_names_schemas_globs_or_parts() {
    let space = shop();
    let names = |pattern: &str| {
        let json = space.run(&["schema", "--json", pattern]).ok().json();
        let tables = json["tables"].as_array().unwrap().iter();
        tables.map(|table| table["name"].as_str().unwrap()).collect::<Vec<_>>().join(",")
    };
    for (pattern, expected) in [
        ("INVOICE", "invoice"),
        ("public.*", "customer,invoice"),
        ("archive", "Order Line"),
        (r#"archive."Order Line""#, "Order Line"),
        ("cust", "customer"),
        ("%o?ce", "invoice"),
        ("*", "customer,invoice,Order Line"),
        ("pg_stat_activity", "pg_stat_activity"),
        ("'; DROP TABLE invoice; (", ""),
    ] {
        assert_eq!(names(pattern), expected, "{pattern}");
    }
    assert_has(
        &schema(&space, &["customer", "invoices"]),
        &[
            "nothing matches invoices; did you mean invoice?",
            "varchar(40)",
            "referenced by invoice(customer_id)",
        ],
    );
    space.run(&["schema", &"x".repeat(257)]).exits(4);
    let ran = space.run(&["schema", "postgres://ann:hunter2@h/d"]).exits(2).says("-d");
    assert_lacks(&ran.stderr, &["hunter2"]);
}

#[test]
fn a_restricted_login_sees_only_what_it_may_read() {
    let (cluster, space) = (Cluster::start(), Workspace::without_database());
    cluster.sql().execute(super::SHOP);
    cluster.sql().execute(
        r#"CREATE ROLE clerk LOGIN;
           GRANT SELECT (id, customer_id, billing_country) ON invoice TO clerk;
           GRANT SELECT ON archive."Order Line" TO clerk;
           ALTER TABLE invoice ENABLE ROW LEVEL SECURITY;
           CREATE POLICY own ON invoice USING (billing_country = 'Canada')"#,
    );
    let url = format!("{}?user=clerk", cluster.url());
    for step in ["SELECT", "ANALYZE"] {
        cluster.sql().execute(step);
        let text = schema(&space, &["-d", &url]) + &schema(&space, &["-d", &url, "--json"]);
        assert_has(&text, &["1 table ", "row security", "billing_country{Canada 100}"]);
        assert_lacks(&text, &["USA", "total", "issued", "→", "\"customer\"", "Order Line"]);
    }
    let ran = space.run(&["query", "SELECT country FROM invoice", "-d", &url]).exits(1);
    ran.says("did you mean invoice.billing_country?");
}

#[test]
fn text_that_is_not_utf8_costs_only_the_values() {
    let space = Workspace::with_database_options("ENCODING 'SQL_ASCII' LOCALE 'C'");
    space.sql().execute(
        r"CREATE TABLE old AS SELECT E'caf\xe9' AS word FROM generate_series(1, 9); ANALYZE",
    );
    assert_has(
        &schema(&space, &[]),
        &["old ~9 rows: word text", "not valid in its encoding): old"],
    );
}

#[test]
fn a_close_view_that_does_not_fit_says_what_it_lost() {
    let space = Workspace::new();
    let columns: Vec<_> = (0..40).map(|n| format!("c{n} varchar(200) NOT NULL")).collect();
    space.sql().execute(&format!("CREATE TABLE wide ({})", columns.join(", ")));
    assert_has(&schema(&space, &["wide"]), &["c39 varchar(200) not null"]);
    assert_has(
        &schema(&space, &["wide", "--max-bytes", "1KiB"]),
        &["c39 varchar", "left out to fit"],
    );
}

#[test]
fn very_large_values_are_cut_before_they_are_sent() {
    let space = Workspace::new();
    space.sql().execute(
        "CREATE TABLE blob (body text) WITH (autovacuum_enabled = off);
         ALTER TABLE blob ALTER body SET STORAGE EXTERNAL;
         INSERT INTO blob SELECT repeat('x', 1000000) FROM generate_series(1, 30)",
    );
    assert_has(&schema(&space, &[]), &["blob 30 rows", "aaa…'"]);
}

#[test]
fn a_close_view_gives_sources_defaults_checks_triggers_and_columns_by_name() {
    let space = database(
        "CREATE DOMAIN cents AS bigint; CREATE TABLE sale (amount cents CHECK (amount > 0), vat_rate int DEFAULT 19);
         CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN new; END';
         CREATE TRIGGER stamped BEFORE INSERT ON sale FOR EACH ROW EXECUTE FUNCTION stamp();
         CREATE VIEW large AS SELECT amount FROM sale WHERE amount > 500",
    );
    assert_has(
        &schema(&space, &["sale"]),
        &["a domain over bigint", "default 19", "CHECK", "stamped"],
    );
    assert_has(&schema(&space, &["large"]), &["source: SELECT", "> 500"]);
    assert_has(&schema(&space, &["stamp"]), &["BEGIN RETURN new; END"]);
    assert_has(&schema(&space, &["vat"]), &["sale", "vat_rate int"]);
}

#[test]
fn on_a_terminal_a_named_table_has_a_line_a_column() {
    let space = shop();
    space.write("run.sh", "stty cols 100; COLUMNS= ctxd-skill schema invoice --budget 60s");
    let script = match cfg!(target_os = "macos") {
        true => "script -q /dev/null sh run.sh",
        false => "script -qec 'sh run.sh' /dev/null",
    };
    let text = space.bash(script).ok().stdout;
    assert!(text.lines().skip(1).all(|line| line.chars().count() <= 100), "{text}");
    let cells = |name: &str| {
        let row = text.lines().find(|line| line.trim_start().starts_with(name)).unwrap();
        Vec::from_iter(row.split('│').map(str::trim))
    };
    assert_eq!(cells("column"), ["column", "type", "holds", "comment"]);
    assert_eq!(cells("total"), ["total", "numeric(10,2)", "~0.5..200", "in euros"]);
    assert_eq!(cells("customer_id")[..2], ["customer_id", "int not null"]);
    assert_has(&text, &["→customer", "Indexes:", "invoice_pkey: id unique, the primary key"]);
}
