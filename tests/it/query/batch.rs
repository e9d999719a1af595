//! Several statements in a call.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use calamine::{Reader, Xlsx};

use super::{backends, query};
use crate::connections::cluster::Cluster;
use crate::connections::pooler::Pooler;
use crate::support::{Ran, Workspace, eventually};

const TABLE: &str = "CREATE TABLE t AS SELECT n, n % 3 AS kind FROM generate_series(1, 600) n";

fn with_table() -> Workspace {
    let space = Workspace::new();
    space.sql().execute(TABLE);
    space
}

#[test]
fn the_report_keeps_the_order_and_a_failure_stops_nothing() {
    let space = with_table();
    let sql = "-- by kind\nSELECT kind, count(*) FROM t WHERE n > :least GROUP BY 1 ORDER BY 1;\n\
               SELECT nope FROM t;\nTABLE t;\nSELECT 1 / 0; SELECT ';' AS last";
    let report =
        query(&space, sql, &["-v", "least=594"]).exits(1).says("5 statements, 2 failed").stdout;
    let parts: Vec<&str> = report.split("## ").collect();
    assert_eq!(parts[1], "1 by kind\nkind\tcount\n0\t2\n1\t2\n2\t2\n");
    assert!(
        parts[2].starts_with("2\nerror 42703") && parts[2].contains("t has: n, kind"),
        "{report}"
    );
    let path = parts[3].strip_prefix("3 600 rows in ").unwrap().split(' ').next().unwrap();
    assert_eq!(space.read(path), space.sql().copy("TABLE t", ""));
    assert!(parts[4].starts_with("4\nerror 22012"), "{report}");
    assert_eq!(parts[5], "5\nlast\n;\n");

    let results = &query(&space, sql, &["-v", "least=594", "--json"]).exits(1).json()["results"];
    assert_eq!(results[0]["label"], "by kind");
    assert_eq!(results[0]["rows"][0]["count"], 2);
    assert_eq!(results[1]["error"]["position"], sql.find("nope").unwrap() + 1);
    assert_eq!(results[2]["mode"], "file");
}

#[test]
fn a_name_takes_the_type_of_each_cast_and_column_that_it_meets() {
    let space = Workspace::new();
    space.sql().execute(
        "CREATE TABLE sale AS SELECT at, at::date AS day
         FROM generate_series(timestamp '2026-01-10', '2026-01-11 23:00', '1 hour') at;
         CREATE TABLE daily AS SELECT DISTINCT day AS at FROM sale",
    );
    for (sql, rows) in [
        ("SELECT :t::date, count(*) FROM sale WHERE at >= :'t'", "2026-01-10\t36\n"),
        ("SELECT count(*) FROM sale WHERE day = :t AND at BETWEEN :t AND '2027-01-01'", "12\n"),
        (
            "SELECT count(*) FROM daily WHERE at >= :t UNION ALL SELECT count(*) FROM sale WHERE at >= :t",
            "2\n36\n",
        ),
        ("SELECT count(*) FROM sale WHERE at >= :t AND at < :t + interval '3 hours'", "3\n"),
        (
            "SELECT :t::date, at >= :t, count(*) FROM sale GROUP BY AT >= :t ORDER BY at >= :t",
            "2026-01-10\tf\t12\n2026-01-10\tt\t36\n",
        ),
    ] {
        query(&space, sql, &["-v", "t=2026-01-10 12:00"]).ok().prints(rows);
    }
}

#[test]
fn names_bind_as_values_and_only_the_given_ones() {
    let space = with_table();
    let sql =
        "SELECT :a::text, :'a' || ':a', (ARRAY[1, 2, 3])[lo:hi] FROM (SELECT 2 lo, 3 hi) bounds";
    query(&space, sql, &["-v", "a='; --"]).ok().prints("'; --\t'; --:a\t{2,3}\n");
    query(&space, "SELECT $2::int a; SELECT $1::int + $2::int b", &["-p", "1", "-p", "2"])
        .ok()
        .prints("## 1\na\n2\n## 2\nb\n3\n");
    let report = query(&space, "SELECT :since; SELECT 2 b", &[]).exits(1).stdout;
    assert!(report.contains("-v since=VALUE") && report.ends_with("## 2\nb\n2\n"), "{report}");
    query(&space, "SELECT 1", &["-v", "a b=1"]).exits(2).says("cannot name a variable");
}

#[test]
fn a_name_that_was_meant_as_a_column_to_sort_or_group_by_is_refused() {
    let space = with_table();
    let by_n = |sql: &str| query(&space, sql, &["-v", "by=n"]);
    for sql in [
        "SELECT n FROM t ORDER BY :by DESC LIMIT 1",
        "SELECT n FROM t ORDER BY coalesce(kind, 0), :'by'",
        "SELECT :by, count(*) FROM t GROUP BY :by",
        "SELECT rank() OVER (PARTITION BY :by ORDER BY n) FROM t",
    ] {
        by_n(sql).exits(2).says(":by is a value");
    }
    by_n("SELECT n FROM t ORDER BY CASE :by WHEN 'n' THEN n END DESC LIMIT 1").ok().prints("600\n");
    by_n("SELECT rank() OVER (ORDER BY n), :by FROM t ORDER BY coalesce(NULL, :by), n LIMIT 1")
        .ok()
        .prints("1\tn\n");
}

#[test]
fn files_follow_each_other_and_leading_settings_apply() {
    let space = Workspace::new();
    space.sql().execute("CREATE SCHEMA other; CREATE TABLE other.t AS SELECT 7 n");
    space.write(
        "a.sql",
        "\u{feff}SET search_path = other;\r\nSET TIME ZONE 'Asia/Tokyo';\r\nTABLE t -- first",
    );
    space.write("b.sql", "-- then\rSELECT timestamptz '2026-01-01 00:00Z' AS at;\r");
    space
        .run(&["query", "-f", "a.sql", "-f", "b.sql"])
        .ok()
        .prints("## 1 first\nn\n7\n## 2 then\nat\n2026-01-01 09:00:00+09\n");
    query(&space, "SET default_transaction_read_only = off; SELECT 1", &[]).exits(4);
}

#[test]
fn sql_from_elsewhere_gets_a_hint_that_names_the_cause() {
    let space = with_table();
    space.run(&["query", "-- count them\nselect 1"]).ok().prints("1\n");
    for (sql, cause) in [
        ("SELECT * FROM t WHERE n = ?", "another driver's placeholder"),
        ("SELECT * FROM t WHERE n = %s", "another driver's placeholder"),
        ("SELECT * FROM t WHERE n = :id", "-v id=VALUE"),
        ("\\set id 1\nSELECT :id", "-v id=VALUE"),
        ("```sql\nSELECT 1\n```", "Markdown fence"),
    ] {
        assert_ne!(query(&space, sql, &[]).says(cause).status, Some(0));
    }
}

#[test]
fn the_guard_holds_for_each_on_a_server_a_pooler_and_a_standby() {
    let (cluster, space) = (Cluster::start(), Workspace::without_database());
    cluster.sql().execute(&format!(
        "{TABLE}; CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM t RETURNING 1'"
    ));
    let (pooler, standby) = (Pooler::start(&cluster), cluster.standby());
    for url in [cluster.url(), pooler.url.clone(), standby.url()] {
        for flags in [&["-d", &url][..], &["-d", &url, "--snapshot"]] {
            query(&space, "SELECT 1; COMMIT; DELETE FROM t", flags)
                .exits(4)
                .prints("")
                .says("none was run");
            let sql = "SELECT 1 / 0; WITH d AS (DELETE FROM t RETURNING 1) TABLE d; SELECT wipe();
                       SELECT * INTO u FROM t; SELECT count(*) FROM t";
            let report = query(&space, sql, flags).exits(1).stdout;
            assert_eq!(report.matches("refused").count(), 3, "{report}");
            assert!(report.ends_with("## 5\ncount\n600\n"), "{report}");
        }
    }
    assert_eq!(cluster.sql().value("SELECT count(*) FROM t"), "600");
}

#[test]
fn a_snapshot_hides_what_is_committed_between_statements() {
    let space = with_table();
    let gate = space.sql();
    gate.execute("CREATE FUNCTION wait() RETURNS void LANGUAGE sql AS 'SELECT pg_advisory_xact_lock_shared(1)'");
    for (flags, added) in [(&["--snapshot"][..], 0), (&[], 1)] {
        gate.execute("SELECT pg_advisory_lock(1)");
        let sql = "SELECT count(*) FROM t; SELECT wait(); SELECT count(*) FROM t";
        let mut command = space.command(&[&["query", sql, "--json"], flags].concat());
        let running = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        eventually("the second statement waits", || {
            backends(&space, "wait_event = 'advisory'") == 1
        });
        gate.execute("INSERT INTO t VALUES (0, 0)");
        gate.execute("SELECT pg_advisory_unlock(1)");
        let results = Ran::from(running.wait_with_output().unwrap()).json()["results"].take();
        let count = |at: usize| results[at]["rows"][0]["count"].as_u64().unwrap();
        assert_eq!(count(2) - count(0), added);
    }
}

#[test]
fn a_locked_table_costs_only_its_statement() {
    let space = with_table();
    let migration = space.sql();
    migration.execute("BEGIN; LOCK t");
    let report = query(&space, "SELECT 1 a; TABLE t; SELECT 3 c", &[]).exits(4).stdout;
    assert!(report.starts_with("## 1\na\n1\n## 2\nerror 55P03"), "{report}");
    assert!(report.ends_with("## 3\nc\n3\n"), "{report}");
}

#[test]
fn a_workbook_has_a_sheet_a_statement_or_stays_as_it_was() {
    let space = with_table();
    let sheets = || {
        let mut book: Xlsx<_> = calamine::open_workbook(space.path("r.xlsx")).unwrap();
        Vec::from_iter(book.worksheets().into_iter().map(|(name, cells)| (name, cells.height())))
    };
    query(&space, "-- Totals\nSELECT count(*) FROM t;\n-- Rows\nTABLE t", &["-o", "r.xlsx"]).ok();
    let written =
        [("Totals".to_owned(), 2), ("Rows".to_owned(), 601), ("About (ctxd-skill)".to_owned(), 6)];
    assert_eq!(sheets(), written);
    query(&space, "SELECT 1; SELECT 1 / 0", &["-o", "r.xlsx"]).exits(1);
    assert_eq!(sheets(), written);
    space.sql().execute("DELETE FROM t WHERE n > 10");
    space.run(&["slices", "refresh", "r.xlsx"]).ok();
    assert_eq!(sheets()[1], ("Rows".to_owned(), 11));
    for destination in [["-o", "r.tsv"], ["-o", "-"], ["--tree", "docs"]] {
        query(&space, "SELECT 1; SELECT 2", &destination).exits(2).says("send one statement");
    }
}

#[test]
fn a_thousand_large_statements_end_and_the_text_stays_small() {
    let space = Workspace::new();
    let statement =
        format!("SELECT repeat('x', 200), '{}' FROM generate_series(1, 101);", "y".repeat(900));
    space.write("q.sql", statement.repeat(1000));
    let report = space.run(&["query", "-f", "q.sql"]).ok().says("1000 statements ·").stdout;
    assert!(report.len() <= 24_000, "{}", report.len());
    let whole = space.read(report.trim_end().rsplit(' ').next().unwrap());
    assert_eq!(whole.matches(" 101 rows in ").count(), 1000);
    query(&space, &"SELECT 1;".repeat(1001), &[]).exits(4).says("limit of 1000");

    let report = query(&space, &"SELECT repeat('z', 7000);".repeat(6), &[]).ok().stdout;
    assert!(report.len() <= 24_000 && report.contains("## 6 1 row in "), "{report}");
}

#[test]
fn too_many_parameters_name_the_limit() {
    let space = Workspace::new();
    query(&space, "SELECT $1", &["-p1"].repeat(65_536)).exits(4).says("at most 65535 parameters");
}

/// How often the client speaks after it has heard from the server. Replies are held back until the
/// client falls silent, so that what it sends without waiting counts once.
fn round_trips(cluster: &Cluster, space: &Workspace, sql: &str) -> usize {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url =
        format!("postgres://postgres@{}/postgres?sslmode=disable", listener.local_addr().unwrap());
    let mut server = TcpStream::connect(("127.0.0.1", cluster.port())).unwrap();
    let relay = thread::spawn(move || {
        let mut client = listener.accept().unwrap().0;
        let forward = |from: &mut TcpStream, to: &mut TcpStream| {
            let (mut buffer, mut sent) = (vec![0; 1 << 16], Vec::new());
            from.set_read_timeout(Some(Duration::from_millis(300))).unwrap();
            loop {
                match from.read(&mut buffer) {
                    Ok(0) => return None,
                    Ok(bytes) => sent.extend(&buffer[..bytes]),
                    Err(_) => return to.write_all(&sent).ok().map(|()| !sent.is_empty()),
                }
            }
        };
        let mut trips = 0;
        while let Some(spoke) = forward(&mut client, &mut server) {
            trips += usize::from(spoke);
            forward(&mut server, &mut client);
        }
        let _ = server.shutdown(Shutdown::Both);
        trips
    });
    query(space, sql, &["-d", &url]).ok();
    relay.join().unwrap()
}

#[test]
fn one_statement_or_many_take_one_round_trip_after_the_login() {
    let (cluster, space) = (Cluster::start(), Workspace::without_database());
    cluster.sql().execute(TABLE);
    let count = "SELECT kind, count(*) FROM t WHERE n > 5 GROUP BY 1;";
    assert_eq!(round_trips(&cluster, &space, count), 2);
    assert_eq!(round_trips(&cluster, &space, &count.repeat(10)), 2);
}
