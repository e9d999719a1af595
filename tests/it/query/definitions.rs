//! A `CREATE VIEW` in the team's notes gives every query that name, and creates nothing.

use serde_json::json;

use super::query;
use crate::connections::cluster::Cluster;
use crate::connections::pooler::Pooler;
use crate::support::{Sql, Workspace};

const TABLES: &str = "
    CREATE TABLE customer AS SELECT n AS id, (ARRAY['paid', 'sandbox', NULL])[1 + n % 3] AS plan FROM generate_series(1, 30) n;
    CREATE TABLE invoice AS SELECT n AS id, 1 + n % 30 AS customer_id, n AS total FROM generate_series(1, 90) n;";

const VIEWS: &str = "CREATE VIEW revenue (customer, revenue) AS -- It uses one that comes later.
  SELECT a.id, sum(total) AS revenue FROM active a JOIN invoice ON customer_id = a.id GROUP BY 1;";
const ACTIVE: &str =
    "create or replace view Active as SELECT * FROM customer WHERE plan IS DISTINCT FROM 'sandbox'";

fn write_notes(space: &Workspace, more: &str) {
    let notes = format!(
        "## revenue\n\nIn cents.\n\n```sql\n{VIEWS}\n```\n\n- Real ones:\n  ```SQL\n  {ACTIVE}\n  ```\n\n{more}"
    );
    space.write(".ctxd/notes.md", notes.replace('\n', "\r\n"));
}

fn shop() -> Workspace {
    let space = Workspace::new();
    space.sql().execute(TABLES);
    write_notes(&space, "");
    space
}

#[test]
fn they_give_the_rows_of_real_views_through_a_pooler_and_beside_files() {
    let (cluster, space) = (Cluster::start(), Workspace::without_database());
    cluster.sql().execute(&format!(
        "{TABLES} CREATE ROLE reader LOGIN; GRANT SELECT ON customer, invoice TO reader;
         CREATE SCHEMA oracle; SET search_path = oracle, public; {ACTIVE}; {VIEWS}"
    ));
    let oracle = Sql::connect(&cluster.url());
    oracle.execute("SET search_path = oracle, public");
    write_notes(&space, "");
    space.write("ids.csv", "id\n2\n3\n4\n");
    let pooler = Pooler::start(&cluster);
    let url = pooler.url.replace("postgres@", "reader@");
    for sql in [
        "SELECT * FROM revenue ORDER BY revenue DESC",
        "TABLE active ORDER BY id; -- the end",
        // Neither name reaches into the definitions.
        "WITH customer AS (SELECT 1), active AS (SELECT 2) SELECT count(*) FROM revenue, customer, active",
        "WITH RECURSIVE invoice(n) AS (SELECT 1 UNION SELECT n + 1 FROM invoice WHERE n < 3) SELECT sum(revenue) FROM revenue, invoice",
        "SELECT count(*) FROM revenue WHERE customer BETWEEN SYMMETRIC 9 AND 1",
    ] {
        query(&space, sql, &["-d", &url])
            .ok()
            .prints(&oracle.copy(sql.split(';').next().unwrap(), ""));
    }
    let expected = oracle.copy("SELECT * FROM revenue WHERE customer IN (2, 3, 4) ORDER BY 1", "");
    for name in ["k", "invoice", "active"] {
        let sql =
            format!("SELECT r.* FROM revenue r JOIN {name} f ON f.id = r.customer ORDER BY 1");
        query(&space, &sql, &["-d", &url, "--no-notes", "--with", &format!("{name}=ids.csv")])
            .ok()
            .prints(&expected)
            .says("revenue is defined in ")
            .says("notes.md, line 12");
    }
}

#[test]
fn a_stored_table_is_never_hidden() {
    let space = shop();
    space.sql().execute("CREATE TABLE active AS SELECT 3 AS id");
    query(&space, "TABLE active", &[]).ok().prints("3\n");
    query(&space, "SELECT customer FROM revenue", &[]).ok().prints("3\n");
    assert!(space.run(&["doctor"]).stdout.contains("the database has a relation of that name"));
}

#[test]
fn one_that_is_broken_costs_only_the_statements_that_use_it() {
    let space = shop();
    write_notes(
        &space,
        "```sql\nCREATE VIEW misspelt AS\nSELECT id,\n  totl FROM invoice;\n\
         CREATE VIEW hen AS TABLE egg; CREATE VIEW egg AS TABLE hen;\n\
         CREATE VIEW rude AS SELECT pg_reload_conf(); CREATE VIEW greedy AS SELECT $1;\n\
         CREATE VIEW writer AS WITH gone AS (DELETE FROM invoice RETURNING *) TABLE gone;\n\
         CREATE VIEW twin AS SELECT 1; CREATE VIEW twin AS SELECT 2; CREATE VIEW open AS SELECT 1) , x AS (SELECT 2\n```\n",
    );
    for (name, status, cause) in [
        ("misspelt", 1, "notes.md, line 18"),
        ("misspelt", 1, "did you mean invoice.total?"),
        ("hen", 2, "hen uses egg uses hen"),
        ("rude", 4, "pg_reload_conf() acts on the server"),
        ("greedy", 2, "takes no parameters"),
        ("writer", 1, "notes.md, line 21"),
        ("twin", 2, "twin is defined twice"),
        ("open", 2, "is not closed"),
    ] {
        query(&space, &format!("SELECT * FROM {name}"), &[]).exits(status).says(cause);
    }
    let report =
        query(&space, "TABLE rude; SELECT count(*) AS hen FROM active", &["--json"]).json();
    assert_eq!(report["results"][1]["rows"], json!([{ "hen": 20 }]));
    assert_eq!(space.sql().value("SELECT count(*) FROM invoice"), "90");

    let diagnosis = space.run(&["doctor"]).stdout;
    assert!(
        diagnosis.contains("misspelt is defined in") && !diagnosis.contains("revenue"),
        "{diagnosis}"
    );
    let profile = space.run(&["schema"]).ok().stdout;
    assert!(profile.contains("definition revenue: customer int4, revenue int8"), "{profile}");
    assert!(
        profile.contains("! definition misspelt does not run") && !profile.contains("stale"),
        "{profile}"
    );
}

#[test]
fn cautions_see_through_them() {
    let space = shop();
    write_notes(
        &space,
        "```sql\nCREATE VIEW billed AS SELECT c.id AS who, plan FROM customer c JOIN invoice ON customer_id = c.id\n```",
    );
    let flags = ["--checks", "all"];
    query(&space, "SELECT count(*) FROM active WHERE plan <> 'x'", &flags)
        .ok()
        .says("10 as written; 20");
    query(&space, "SELECT count(who) FROM billed", &flags)
        .ok()
        .says("counts 30 rows of customer 90 times");
}

#[test]
fn a_slice_is_refreshed_without_the_notes() {
    let space = shop();
    query(&space, "SELECT sum(revenue) FROM revenue", &["-o", "sum.tsv"]).ok();
    let before: u32 = space.read("sum.tsv").trim().parse().unwrap();
    space.write(".ctxd/notes.md", "");
    space.sql().execute("INSERT INTO invoice VALUES (91, 3, 1000), (92, 1, 7)");
    space.run(&["slices", "refresh", "sum.tsv"]).ok();
    assert_eq!(space.read("sum.tsv"), format!("{}\n", before + 1000));
}

#[test]
fn one_is_found_by_its_name_and_one_with_a_schema_is_refused_under_its_name() {
    let space = shop();
    write_notes(&space, "```sql\nCREATE VIEW public.mrr AS SELECT 1\n```");
    query(&space, "TABLE mrr", &[]).exits(2).says("with no schema");
    let ran = space.run(&["schema", "revenue"]).ok();
    assert!(
        ran.stdout.contains("definition revenue") && !ran.stdout.contains("nothing"),
        "{ran:?}"
    );
}
