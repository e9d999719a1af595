//! Every figure that `--json` does not mark as an estimate is what a query gives.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::Value;

use super::{assert_has, assert_lacks, database, schema, tables};
use crate::support::{Sql, seeded};

/// A column's name, and its value from `n`, which is some number below a modulus.
const COLUMNS: &[(&str, &str)] = &[
    ("state", "(ARRAY['paid', 'Paid', ' paid', '', 'void'])[1 + n % 5]"),
    ("label", "'L-' || n"),
    ("padded", "('p' || n % 4)::char(6)"),
    ("prose", "repeat('é', 195 + n % 9) || n"),
    ("tag", "(ARRAY['Ab', 'ab', 'Cd'])[1 + n % 3]::citext"),
    ("parent_id", "n"),
    ("owner_id", "n::int8"),
    ("batch_id", "99999999999999990 + n"),
    ("amount", "round(n / 4.0 - 3, n % 3 + 2)"),
    ("ratio", "(n - 2) * 0.1::float8 * (1 - n % 2 * 2)"),
    ("is_open", "n % 3 = 0"),
    ("day", "CASE WHEN n % 7 = 0 THEN '1900-01-01' ELSE date '2025-12-20' + n END"),
    ("at", "timestamptz '2025-10-26 00:50+00' + n * interval '7 min'"),
    ("span", "(ARRAY['1 day', '24 hours', '2 hours'])[1 + n % 3]::interval"),
    ("marks", "ARRAY['m' || n % 4, 'k' || n % 5]"),
    ("attrs", "jsonb_build_object('k' || n % 3, n % 2, 'in', jsonb_build_object('j' || n % 2, n))"),
];

/// How the rows of `src` come to lie in `t`.
const LAYOUTS: &[&str] = &[
    "CREATE TABLE t AS TABLE src",
    "CREATE UNLOGGED TABLE t AS TABLE src; ANALYZE t; DELETE FROM t WHERE id % 3 = 0",
    "CREATE TABLE t (LIKE src) PARTITION BY RANGE (id); CREATE TABLE t_low PARTITION OF t FOR VALUES FROM (0) TO (25);
     CREATE TABLE t_rest PARTITION OF t DEFAULT; INSERT INTO t TABLE src",
    "CREATE TABLE t (LIKE src) PARTITION BY HASH (id); CREATE TABLE t_a PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
     CREATE TABLE t_b PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1); INSERT INTO t TABLE src",
    "CREATE TABLE t (LIKE src, PRIMARY KEY (id)); CREATE TABLE other (extra int); CREATE TABLE heir () INHERITS (other, t);
     INSERT INTO t TABLE src; INSERT INTO heir SELECT 1, * FROM src WHERE id % 9 = 0",
    "CREATE TABLE t_2024 AS TABLE src; CREATE TABLE t_2025 AS SELECT * FROM src WHERE id % 2 = 0",
];

fn script() -> impl Strategy<Value = String> {
    let column = (1..400_u32, select(&[2, 5, 1000][..]));
    let columns =
        (proptest::sample::subsequence(COLUMNS, 3..9), proptest::collection::vec(column, 9));
    (select(&[0, 3, 19, 60, 450][..]), columns, select(LAYOUTS)).prop_map(|(rows, (kinds, spreads), layout)| {
        let cells = kinds.iter().zip(spreads).map(|((name, value), (modulus, rows_a_null))| {
            format!(
                "(SELECT {value} FROM (SELECT id * 7919 % {modulus}) v (n) WHERE id % {rows_a_null} > 0) AS {name}"
            )
        });
        format!(
            "DROP SCHEMA public CASCADE; CREATE SCHEMA public; CREATE EXTENSION citext;
             CREATE TABLE owners AS SELECT generate_series(1, 50) AS id;
             CREATE TEMP TABLE src AS SELECT id, {} FROM generate_series(1, {rows}) id; {layout}; DROP TABLE src",
            Vec::from_iter(cells).join(", ")
        )
    })
}

struct Oracle<'a> {
    sql: &'a Sql,
    /// What follows `FROM`.
    rows: String,
    compared: &'a Cell<usize>,
}

fn quoted(value: &Value) -> String {
    format!("'{}'", value.as_str().unwrap().replace('\'', "''"))
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn names(columns: &Value) -> String {
    Vec::from_iter(list(columns).map(|it| it.as_str().unwrap())).join(", ")
}

impl Oracle<'_> {
    fn holds(&self, claim: &str) {
        let query = format!("SELECT coalesce({claim}, false) FROM {} t", self.rows);
        assert_eq!(self.sql.value(&query), "t", "{query}");
        self.compared.set(self.compared.get() + 1);
    }

    fn counts(&self, condition: &str, rows: &Value) {
        self.holds(&format!("count(*) FILTER (WHERE {condition}) = {rows}"));
    }

    fn shares(&self, condition: &str, of: &str, share: &Value) {
        self.holds(&format!("abs(count(*) FILTER (WHERE {condition}) / greatest(count({of}), 1.0) - {share}) <= 0.0001"));
    }

    fn column(&self, column: &Value) {
        let (name, profile) = (column["sql_name"].as_str().unwrap(), &column["profile"]);
        if profile["range_exact"] == true {
            let [low, high] = [0, 1].map(|end| quoted(&profile["range"][end]));
            self.holds(&format!("min({name}) = {low} AND max({name}) = {high}"));
        }
        if profile["exact"] != true {
            return;
        }
        if let Some(ends) = profile["range"].as_array() {
            self.holds(&format!(
                "bool_and({name} BETWEEN {} AND {})",
                quoted(&ends[0]),
                quoted(&ends[1])
            ));
        }
        self.shares(&format!("{name} IS NULL"), "*", &profile["null_share"]);
        self.shares(&format!("{name}::text = ''"), "*", &profile["empty_share"]);
        if !profile["distinct"].is_null() {
            self.holds(&format!("count(DISTINCT {name}) = {}", profile["distinct"]));
        }
        for (at, value) in list(&profile["values"]).enumerate().take(4) {
            self.counts(&format!("{name} = {}", quoted(value)), &profile["counts"][at]);
            self.shares(&format!("{name} = {}", quoted(value)), "*", &profile["shares"][at]);
        }
        for item in list(&profile["items"]) {
            self.counts(&format!("{} = ANY ({name})", quoted(&item[0])), &item[1]);
        }
        for form in list(&profile["forms"]).filter(|form| !form[0].to_string().contains('…')) {
            let shape = |text: &str| {
                format!(
                    "regexp_replace(regexp_replace(regexp_replace({text}, '[0-9]', '9', 'g'), '[A-Z]', 'A', 'g'), '[a-z]', 'a', 'g')"
                )
            };
            self.counts(
                &format!("{} = {}", shape(&format!("{name}::text")), shape(&quoted(&form[0]))),
                &form[1],
            );
        }
        for field in list(&profile["json_fields"]) {
            let path = format!("string_to_array({}, '.')", quoted(&field["path"]));
            self.shares(&format!("{name} #> {path} IS NOT NULL"), name, &field["share"]);
        }
    }

    fn table(&self, table: &Value) {
        if table["rows_exact"] == true {
            self.counts("true", &table["estimated_rows"]);
        }
        if table["grain_exact"] == true {
            self.holds(&format!("count(DISTINCT ({})) = count(*)", names(&table["grain"])));
        }
        for join in list(&table["inferred_joins"]).filter(|join| join["exact"] == true) {
            let (columns, parent) = (names(&join["columns"]), join["references"].as_str().unwrap());
            let is_matched = format!(
                "({columns}) IN (SELECT {} FROM {parent})",
                names(&join["referenced_columns"])
            );
            self.shares(&format!("NOT {is_matched}"), &columns, &join["unmatched_share"]);
            let groups =
                format!("SELECT count(*) FROM {} WHERE {is_matched} GROUP BY {columns}", self.rows);
            self.holds(&format!(
                "count(*) >= 0 AND (SELECT coalesce(max(count), 0) FROM ({groups}) g) = {}",
                join["most_per_key"]
            ));
        }
        list(&table["columns"]).for_each(|column| self.column(column));
    }
}

#[test]
fn every_unmarked_figure_is_what_a_query_gives() {
    let (space, compared) = (database(""), Cell::new(0));
    let sql = space.sql();
    sql.execute(&format!(
        "ALTER DATABASE {} SET TimeZone = 'Europe/Berlin'",
        space.database_name()
    ));
    let check = |script: String| {
        sql.execute(&script);
        let json: Value = schema(&space, &["--json"]).parse().unwrap();
        let oracle = |rows: String| Oracle { sql: &sql, rows, compared: &compared };
        for table in list(&json["tables"]) {
            oracle(table["sql_name"].as_str().unwrap().to_owned()).table(table);
        }
        for family in list(&json["families"]) {
            let all = names(&family["tables"]).replace(", ", " UNION ALL TABLE ");
            oracle(format!("(TABLE {all})")).table(family);
        }
        Ok(())
    };
    seeded(48).run(&script(), check).unwrap();
    assert!(compared.get() > 2000, "only {} figures were unmarked", compared.get());
}

#[test]
fn an_estimate_is_never_stated_as_a_fact() {
    let space = database(
        "CREATE TABLE big AS SELECT n AS id, n % 3 AS a, n % 5 AS b, n % 7 AS c, 'k' || n % 2 AS kind,
                0 d, 0 e, 0 f, 0 g, 0 h, 0 i, 0 j FROM generate_series(1, 600000) n; ANALYZE big",
    );
    let big = &tables(&space, &[])["big"];
    for mark in
        [&big["rows_exact"], &big["grain_exact"], &big["columns"][0]["profile"]["range_exact"]]
    {
        assert_eq!(mark, false);
    }
    assert_has(&schema(&space, &[]), &["big ~600k rows", "one per ~(id)", "~50%"]);
    let text = space.run(&["schema", "--budget", "0"]).ok().stdout;
    assert_has(&text, &["big ~600k rows", "kind{k", "no rows read of 1 table"]);
    assert_lacks(&text, &["one per"]);
}
