//! `fan_out` fires exactly when a join has repeated the summed rows.

use std::collections::HashMap;

use proptest::prelude::*;

use super::{cautioned, codes, query};
use crate::support::{Workspace, seeded};

/// Each takes `b` as it is, and gives the rows of `a` the alias `a`.
const FORMS: &[&str] = &[
    "SELECT {group}sum(a.v) FROM a {join} b ON a.k = b.k WHERE {filter} {by}",
    "SELECT {group}sum(v) FROM a {join} b USING (k) WHERE {filter} {by}",
    "WITH c AS (SELECT * FROM a) SELECT {group}sum(a.v) FROM c a {join} b USING (k) WHERE {filter} {by}",
    "SELECT {group}sum(v) FROM (SELECT a.*, b.w FROM a {join} b USING (k)) j WHERE {filter} {by}",
    "SELECT {group}sum(v) FROM (SELECT k, v FROM a) a {join} (TABLE b) b(k, w) USING (k) WHERE {filter} {by}",
];

#[test]
fn it_fires_exactly_when_rows_were_repeated() {
    let space = Workspace::new();
    let sql = space.sql();
    let rows = || prop::collection::vec((prop::option::weighted(0.9, 0..3_u8), 1..4_u8), 1..8);
    let choices = (prop::sample::select(FORMS), any::<[bool; 3]>(), 1..4_u8);
    let outcomes = std::cell::RefCell::new([0, 0]);
    seeded(120)
        .run(&(rows(), rows(), choices), |(a, b, (form, [is_left, is_grouped, has_key], least))| {
            let values = |rows: &[(Option<u8>, u8)]| {
                let row = |(k, v): &(Option<u8>, u8)| {
                    format!("({}, {v})", k.map_or("NULL".to_owned(), |k| k.to_string()))
                };
                Vec::from_iter(rows.iter().map(row)).join(", ")
            };
            sql.execute(&format!(
                "DROP TABLE IF EXISTS a, b; CREATE TABLE a (k int, v int); CREATE TABLE b (k int, w int);
                 INSERT INTO a VALUES {}; INSERT INTO b VALUES {}",
                values(&a),
                values(&b)
            ));
            if has_key {
                // It fails where `b` repeats a key.
                let _ = sql.try_execute("ALTER TABLE b ADD UNIQUE (k)");
            }
            let mut copies = HashMap::new();
            for (row, (key, _)) in a.iter().enumerate() {
                for (_, w) in b.iter().filter(|(k, w)| key.is_some() && k == key && *w >= least) {
                    *copies.entry((row, is_grouped.then_some(w))).or_insert(0) += 1;
                }
            }
            let is_repeated = copies.values().any(|&copies| copies > 1);
            outcomes.borrow_mut()[usize::from(is_repeated)] += 1;

            let statement = form
                .replace("{join}", if is_left { "LEFT JOIN" } else { "JOIN" })
                .replace("{filter}", &format!("coalesce(w, 9) >= {least}"))
                .replace("{group}", if is_grouped { "w, " } else { "" })
                .replace("{by}", if is_grouped { "GROUP BY w" } else { "" });
            if is_repeated {
                cautioned(&space, &statement, &[], "caution fan_out");
            } else {
                let result = query(&space, &statement, &["--json"]).ok().json();
                prop_assert!(!codes(&result).contains(&"fan_out"), "{statement}");
            }
            Ok(())
        })
        .unwrap();
    assert!(outcomes.borrow().iter().all(|&cases| cases >= 15), "{outcomes:?}");
}
