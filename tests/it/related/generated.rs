//! On generated schemas, `related` agrees with a plain walk over a graph of rows.
//!
//! They have cycles, self-references, compound keys, NULLs, partitions and tables without a key.

use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;

use super::{database, related, rows};
use crate::support::seeded;

const TABLES: usize = 4;
const ROWS: usize = 6;

/// A row, as its table and its id.
type Node = (usize, usize);

#[derive(Clone, Debug)]
struct ForeignKey {
    child: usize,
    parent: usize,
    is_compound: bool,
    /// The row that each of the child's refers to.
    targets: Vec<Option<usize>>,
}

fn foreign_key() -> impl Strategy<Value = ForeignKey> {
    let parts = (0..TABLES, 0..TABLES, any::<bool>(), vec(proptest::option::of(0..ROWS), ROWS));
    parts.prop_map(|(child, parent, is_compound, targets)| ForeignKey {
        child,
        parent,
        is_compound,
        targets,
    })
}

/// The compound key `(x, y)` is the id's two digits in base 3, so that neither picks a row alone.
fn statements(partitioned: &[bool], keys: &[ForeignKey]) -> Vec<String> {
    let mut all = vec!["DROP SCHEMA public CASCADE; CREATE SCHEMA public".to_owned()];
    for (n, is_partitioned) in partitioned.iter().enumerate() {
        let is_referred_to =
            |is_compound| keys.iter().any(|key| key.parent == n && key.is_compound == is_compound);
        let mut columns = "id int, x int, y int".to_owned();
        columns.extend(is_referred_to(false).then_some(", PRIMARY KEY (id)"));
        columns.extend(is_referred_to(true).then_some(", UNIQUE (x, y)"));
        // Every key must hold the column that partitions its table.
        let by = if is_referred_to(true) { "x" } else { "id" };
        all.push(match *is_partitioned && !(is_referred_to(false) && is_referred_to(true)) {
            false => format!("CREATE TABLE t{n} ({columns})"),
            true => format!(
                "CREATE TABLE t{n} ({columns}) PARTITION BY LIST ({by});
                 CREATE TABLE t{n}_one PARTITION OF t{n} FOR VALUES IN (1);
                 CREATE TABLE t{n}_rest PARTITION OF t{n} DEFAULT"
            ),
        });
        all.push(format!(
            "INSERT INTO t{n} SELECT n, n / 3, n % 3 FROM generate_series(0, {ROWS} - 1) n"
        ));
    }
    for (n, ForeignKey { child, targets, .. }) in keys.iter().enumerate() {
        let targets = targets.iter().map(|it| it.map_or("NULL".to_owned(), |row| row.to_string()));
        let target = format!("('{{{}}}'::int[])[id + 1]", Vec::from_iter(targets).join(","));
        all.push(format!(
            "ALTER TABLE t{child} ADD a{n} int, ADD b{n} int, ADD c{n} int;
             UPDATE t{child} SET a{n} = {target}, b{n} = {target} / 3, c{n} = coalesce({target} % 3, 0)"
        ));
    }
    for (n, ForeignKey { child, parent, is_compound, .. }) in keys.iter().enumerate() {
        let (own, key) =
            if *is_compound { (format!("b{n}, c{n}"), "x, y") } else { (format!("a{n}"), "id") };
        all.push(format!(
            "ALTER TABLE t{child} ADD FOREIGN KEY ({own}) REFERENCES t{parent} ({key})"
        ));
    }
    all
}

fn walk(keys: &[ForeignKey], mut found: BTreeSet<Node>, depth: usize) -> Vec<Node> {
    let mut arrows = Vec::<(Node, Node)>::new();
    for key in keys {
        for (row, target) in key.targets.iter().enumerate() {
            arrows.extend(target.map(|target| ((key.child, row), (key.parent, target))));
        }
    }
    for _ in 0..depth {
        let down = arrows.iter().filter(|(_, to)| found.contains(to));
        found.extend(Vec::from_iter(down.map(|&(from, _)| from)));
    }
    let up = arrows.iter().filter(|(from, _)| found.contains(from));
    found.extend(Vec::from_iter(up.map(|&(_, to)| to)));
    found.into_iter().collect()
}

#[test]
fn the_rows_are_those_of_a_plain_walk() {
    let space = database("");
    let sql = space.sql();
    let start = (0..TABLES, 0..ROWS, 0..ROWS);
    let cases = (vec(any::<bool>(), TABLES), vec(foreign_key(), 1..9), start, 0..5_usize);
    let result = seeded(64).run(&cases, |(partitioned, keys, (table, one, other), depth)| {
        statements(&partitioned, &keys).iter().for_each(|statement| sql.execute(statement));
        let (name, condition) = (format!("t{table}"), format!("id IN ({one}, {other})"));
        let found = related(&space, &[&name, "--where", &condition, "--depth", &depth.to_string()]);
        let mut nodes = Vec::<Node>::new();
        for (name, rows) in rows(&found) {
            let ids = rows.iter().map(|row| row["id"].as_u64().unwrap() as usize);
            nodes.extend(ids.map(|id| (name[1..].parse().unwrap(), id)));
        }
        nodes.sort_unstable();
        prop_assert_eq!(nodes, walk(&keys, [(table, one), (table, other)].into(), depth));
        prop_assert_eq!(&found["complete"], true);
        Ok(())
    });
    result.unwrap();
}
