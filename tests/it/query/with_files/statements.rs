//! A local table in every kind of statement, and in what is kept of one.

use crate::connections::cluster::Cluster;
use crate::connections::pooler::Pooler;
use crate::query::cautions::cautioned;
use crate::query::query;
use crate::support::Workspace;

const WITH: &[&str] = &["--with", "k=k.csv"];

fn with_keys() -> Workspace {
    let space = Workspace::new();
    space.sql().execute("CREATE TABLE t AS SELECT n AS id, n * 10 AS v, n::text AS code FROM generate_series(1, 9) n");
    space.write("k.csv", "id\n2\n3\n");
    space
}

#[test]
fn it_goes_with_the_users_own_with_explain_and_parameters() {
    let space = with_keys();
    for sql in [
        "-- sum\nSELECT sum(id) FROM k WHERE id < $1",
        "WITH a AS (SELECT id FROM k WHERE id < $1) SELECT sum(id) FROM a",
        "with recursive r AS (SELECT max(id) n FROM k UNION ALL SELECT n + 1 FROM r WHERE n < $1) SELECT max(n) FROM r",
        "((WITH a AS (TABLE k) SELECT sum(id) FROM a WHERE id < $1)) LIMIT 1",
        "(WITH a AS (SELECT 5 WHERE 0 > $1) TABLE a) UNION SELECT sum(id) FROM k",
    ] {
        query(&space, sql, &[WITH, &["-p", "5"]].concat())
            .ok()
            .prints("5\n")
            .says("k: 2 rows from k.csv");
    }
    assert!(
        query(&space, "EXPLAIN (COSTS off) TABLE k", WITH).ok().stdout.contains("Function Scan")
    );
    let sql = "SELECT sum(v) FROM t JOIN k USING (id) WHERE v > :v; SHOW DateStyle; SELECT max(id) FROM k";
    let results =
        query(&space, sql, &[WITH, &["-v", "v=20", "--json"]].concat()).ok().json()["results"]
            .take();
    assert_eq!([&results[0]["rows"][0]["sum"], &results[2]["rows"][0]["max"]], [30, 3]);
    query(&space, "TABLE k", &[WITH, &["--jobs", "2"]].concat())
        .ok()
        .prints("2\n3\n")
        .says("one stream");
}

#[test]
fn an_error_points_into_the_users_text_and_shows_what_was_read() {
    let space = with_keys();
    for sql in ["SELECT nope FROM k", "WITH a AS (SELECT 'é') SELECT nope FROM k, a"] {
        let error =
            query(&space, sql, &[WITH, &["--json"]].concat()).exits(1).says("(id bigint)").json();
        assert_eq!(
            error["error"]["position"],
            sql.split("nope").next().unwrap().chars().count() + 1
        );
    }
    query(&space, "SELECT 1 FROM t JOIN k ON k.id = t.code", WITH).exits(1).says("leading zeros");
    query(&space, "WITH d AS (DELETE FROM t RETURNING id) TABLE k", WITH).exits(4);
    query(&space, "TABLE t", WITH).exits(2).says("never names the table k");
    query(&space, "TABLE k", &[WITH, WITH].concat()).exits(2).says("both named k");
    query(&space, "TABLE a, b", &["--with", "a=-", "--with", "b=-"])
        .exits(2)
        .says("only one table");
    space.run(&["query", "--with", "a=-"]).exits(2).says("both the SQL and a table");
    space.write("long.sql", format!("SELECT 1 IN ({}1)", "1,".repeat(500_000)));
    space.run(&["query", "-f", "long.sql"]).exits(4).says("--with");
}

#[test]
fn a_key_that_the_file_repeats_gets_a_caution() {
    let space = with_keys();
    let sql = "SELECT sum(v) FROM t JOIN k USING (id)";
    assert!(!query(&space, sql, WITH).ok().stderr.contains("caution"));
    space.write("k.csv", "id\n2\n3\n3\n");
    cautioned(&space, sql, WITH, "counts 2 rows of t 3 times").prints("80\n");
}

#[test]
fn refresh_reads_the_file_again_or_says_why_not() {
    let space = with_keys();
    query(&space, "SELECT v FROM t JOIN k USING (id)", &[WITH, &["-o", "out.tsv"]].concat()).ok();
    space.write("k.csv", "id\n4\n");
    space
        .bash("cd / && ctxd-skill slices refresh $OLDPWD/out.tsv")
        .ok()
        .says("2 rows before, 1 now");
    assert_eq!(space.read("out.tsv"), "40\n");
    assert_eq!(space.run(&["slices", "show", "out.tsv", "--json"]).ok().json()["version"], 3);
    space.bash("rm k.csv; ctxd-skill slices refresh out.tsv").exits(1).says("k.csv");

    for source in ["-", "<(echo 1)"] {
        space
            .bash(&format!("echo 1 | ctxd-skill query --with k={source} 'TABLE k' -o piped.tsv"))
            .ok();
        space.run(&["slices", "refresh", "piped.tsv"]).exits(1).says("came from a pipe");
        assert_eq!(space.read("piped.tsv"), "1\n");
    }
}

#[test]
fn a_long_query_is_shown_in_part() {
    let space = Workspace::new();
    space.write("q.sql", format!("SELECT 1 IN ({}1)", "1,".repeat(20_000)));
    space.run(&["query", "-f", "q.sql", "-o", "out.tsv"]).ok();
    let shown = space.run(&["slices", "show", "out.tsv"]).ok().stdout;
    assert!(shown.len() < 3000 && shown.contains("--json gives all"), "{shown}");
}

#[test]
fn it_needs_no_right_to_write() {
    let (cluster, space) = (Cluster::start(), Workspace::without_database());
    cluster.sql().execute("CREATE ROLE clerk LOGIN; REVOKE TEMP ON DATABASE postgres FROM public");
    let (pooler, standby) = (Pooler::start(&cluster), cluster.standby());
    space.write("k.csv", "id\n2\n3\n");
    for url in [format!("{}?user=clerk", cluster.url()), pooler.url.clone(), standby.url()] {
        query(&space, "SELECT sum(id) FROM k", &[WITH, &["-d", &url]].concat()).ok().prints("5\n");
    }
}
