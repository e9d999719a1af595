//! Each rewrite fires exactly when a query for the other reading, written in another way, gives another
//! answer, and it quotes that answer.

use std::cell::RefCell;

use proptest::prelude::*;
use proptest::sample::select;

use super::query;
use crate::support::{Sql, Workspace, seeded};

/// A code, a statement with one value as its result, and its other reading.
const READINGS: &[(&str, &str, &str)] = &[
    (
        "null_left_out",
        "SELECT count(*) FROM t WHERE state <> 'void' AND n > 0",
        "SELECT count(*) FROM t WHERE coalesce(state, '') <> 'void' AND n > 0",
    ),
    (
        "null_left_out",
        "WITH c AS (SELECT state AS s, n FROM t) SELECT sum(n) FROM c WHERE s NOT IN ('void') OR n = 3",
        "SELECT sum(n) FROM t WHERE coalesce(state, '') <> 'void' OR n = 3",
    ),
    (
        "null_left_out",
        "SELECT count(*) FROM t WHERE state NOT LIKE 'v%'",
        "SELECT count(*) - count(*) FILTER (WHERE state LIKE 'v%') FROM t",
    ),
    ("null_left_out", "SELECT count(*) FROM t WHERE state = NULL", "SELECT count(*) - count(state) FROM t"),
    ("null_left_out", "SELECT sum(n + extra) FROM t", "SELECT sum(n) + coalesce(sum(extra), 0) FROM t"),
    (
        "not_in_null",
        "SELECT count(*) FROM parent WHERE id NOT IN (SELECT extra FROM t)",
        "SELECT count(*) FROM parent p WHERE NOT EXISTS (SELECT FROM t WHERE extra = p.id)",
    ),
    (
        "null_on_top",
        "SELECT id FROM t ORDER BY extra DESC, id LIMIT 1",
        "SELECT id FROM t ORDER BY coalesce(extra, -1) DESC, id LIMIT 1",
    ),
    (
        "null_on_top",
        "SELECT sum(id) FROM (SELECT id, rank() OVER (PARTITION BY n ORDER BY extra DESC) FROM t) r WHERE rank = 1",
        "SELECT sum(id) FROM t WHERE extra IS NOT DISTINCT FROM (SELECT max(extra) FROM t o WHERE o.n = t.n)",
    ),
    (
        "null_on_top",
        "SELECT sum(id) FROM (SELECT DISTINCT ON (n) id FROM t ORDER BY n, extra DESC, id) firsts",
        "SELECT sum(id) FROM (SELECT (array_agg(id ORDER BY coalesce(extra, -1) DESC, id))[1] id FROM t GROUP BY n) f",
    ),
    ("text_order", "SELECT max(weight) FROM t", "SELECT max(weight::int) FROM t"),
    ("text_order", "SELECT count(*) FROM t WHERE weight < '50'", "SELECT count(*) FROM t WHERE weight::int < 50"),
    (
        "text_order",
        "SELECT id FROM t ORDER BY weight, id LIMIT 1",
        "SELECT id FROM t ORDER BY length(weight), weight, id LIMIT 1",
    ),
    (
        "join_drops_rows",
        "SELECT count(*) FROM t JOIN parent p ON p.id = t.parent_id",
        "SELECT CASE WHEN 2 * matched > total THEN total ELSE matched END
         FROM (SELECT count(*) total, count(*) FILTER (WHERE parent_id IN (SELECT id FROM parent)) matched FROM t) c",
    ),
    (
        "outer_join_undone",
        "SELECT count(DISTINCT p.id) FROM parent p LEFT JOIN t ON t.parent_id = p.id WHERE t.n < 4",
        "SELECT count(*) FROM parent",
    ),
    (
        "overcount",
        "SELECT count(*) FROM parent p LEFT JOIN t ON t.parent_id = p.id",
        "SELECT count(*) FROM t WHERE parent_id IN (SELECT id FROM parent)",
    ),
    ("overcount", "SELECT count(n > 0) FROM t", "SELECT sum((n > 0)::int) FROM t"),
    (
        "time_reading",
        "SELECT count(*) FROM t WHERE ((at AT TIME ZONE 'UTC') AT TIME ZONE '+05:30')::date = '2024-12-31'",
        "SELECT count(*) FROM t WHERE (at + interval '330 minutes')::date = '2024-12-31'",
    ),
    (
        "time_reading",
        "SELECT max(extract(year FROM at) * 100 + extract(week FROM at)) FROM t",
        "SELECT max(to_char(at, 'IYYYIW')) FROM t",
    ),
    (
        "time_reading",
        "SELECT sum(extract(hour FROM at - timestamp '2024-12-28')) FROM t WHERE n < 2",
        "SELECT sum(24 * (at::date - '2024-12-28') + extract(hour FROM at)) FROM t WHERE n < 2",
    ),
    (
        "float_sum",
        "SELECT sum(cost) FROM t",
        "SELECT CASE WHEN abs(sum(cost) - sum(cost::float8)) > 5e-6 * least(abs(sum(cost)), abs(sum(cost::float8)))
           THEN sum(cost::float8) ELSE sum(cost) END FROM t",
    ),
    (
        "integer_division",
        "SELECT sum(n / extra) FROM t WHERE n > 2",
        "SELECT sum(n * 6 / extra) / 6.0 FROM t WHERE n > 2",
    ),
    (
        "day_boundary",
        "SELECT count(*) FROM t WHERE at <= '2024-12-31' OR n = 1",
        "SELECT count(*) FROM t WHERE at::date <= '2024-12-31' OR n = 1",
    ),
    (
        "other_spellings",
        "SELECT count(*) FROM t WHERE state = 'paid' AND n > 0",
        "SELECT count(*) FROM t WHERE lower(state) = 'paid' AND n > 0",
    ),
];

fn row() -> impl Strategy<Value = String> {
    let columns = [
        vec!["1", "2", "2", "3", "3", "9", "NULL"],
        vec!["'paid'", "'Paid'", "'void'", "'void'", "NULL"],
        vec!["0", "1", "2", "3", "4"],
        vec!["1", "2", "3", "2", "NULL"],
        vec!["'9'", "'10'", "'20'", "'70'", "'100'"],
        vec![
            "'2024-12-28 03:00'",
            "'2024-12-29 12:00'",
            "'2024-12-31 00:00'",
            "'2024-12-31 21:00'",
        ],
        // A `real` cannot add 1 to the first.
        vec!["1e8", "-1e8", "1"],
    ];
    columns.map(select).prop_map(|cells| cells.join(", "))
}

fn number(sql: &Sql, query: &str) -> Option<f64> {
    sql.copy(query, "").trim().parse().ok()
}

#[test]
fn a_caution_fires_exactly_when_the_other_reading_differs_and_quotes_it() {
    let space = Workspace::new();
    let sql = space.sql();
    let script = String::from_iter(READINGS.iter().map(|(_, written, _)| format!("{written};")));
    let outcomes = RefCell::new(vec![[0, 0]; READINGS.len()]);
    let check = |(rows, has_keys): (Vec<String>, bool)| {
        // The first two rows make `parent_id` a reference with no key to say so, and 'paid' a stored value.
        sql.execute(&format!(
            "DROP TABLE IF EXISTS t, parent;
             CREATE TABLE parent AS SELECT n AS id, 'p' || n AS name FROM generate_series(1, 2 + {} % 2) n;
             CREATE TABLE t (parent_id int, state text, n int, extra int, weight text, at timestamp, cost real, id serial);
             INSERT INTO t VALUES (1, 'paid', 1, 1, '30', '2024-12-28', 0), (1, 'void', 2, 1, '40', '2024-12-28', 0), ({})",
            rows.len(),
            rows.join("), (")
        ));
        if has_keys {
            sql.execute(
                "ALTER TABLE parent ADD PRIMARY KEY (id);
                 ALTER TABLE t ADD PRIMARY KEY (id), ADD FOREIGN KEY (parent_id) REFERENCES parent NOT VALID",
            );
        }
        let report = query(&space, &script, &["--json", "--checks", "all"]).ok().json();
        for (at, (code, written, other)) in READINGS.iter().enumerate() {
            let result = &report["results"][at];
            let (as_written, meant) = (number(&sql, written), number(&sql, other));
            let is_near = |one: Option<f64>, other: Option<f64>| match one.zip(other) {
                Some((one, other)) => (one - other).abs() <= 1e-6 * one.abs().max(1.0),
                None => one == other,
            };
            let caution =
                result["cautions"].as_array().unwrap().iter().find(|it| it["code"] == *code);
            prop_assert_eq!(result["unchecked"].as_array().unwrap().len(), 0, "{}", result);
            prop_assert_eq!(
                caution.is_some(),
                !is_near(as_written, meant),
                "{}: {}",
                written,
                result
            );
            if let Some(message) = caution.and_then(|it| it["message"].as_str()) {
                let quoted =
                    message.split("as written; ").nth(1).unwrap().split(' ').next().unwrap();
                prop_assert!(
                    is_near(quoted.parse().ok(), meant),
                    "{written}: {message}, not {meant:?}"
                );
            }
            outcomes.borrow_mut()[at][usize::from(caution.is_some())] += 1;
        }
        Ok(())
    };
    seeded(40).run(&(prop::collection::vec(row(), 1..9), any::<bool>()), check).unwrap();
    for (counts, (_, written, _)) in outcomes.borrow().iter().zip(READINGS) {
        assert!(counts.iter().all(|&cases| cases > 0), "{written}: {counts:?}");
    }
}
