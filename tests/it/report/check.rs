//! `report --check`.

use serde_json::json;

use super::{block, shop};
use crate::support::{Ran, Workspace};

/// Checks a report that was run on `before`, once its block is `after`.
fn check(space: &Workspace, before: &str, after: &str) -> Ran {
    space.write("r.md", block(before));
    space.run(&["report", "r.md"]).ok();
    space.write("r.md", space.read("r.md").replacen(before, after, 1));
    space.run(&["report", "r.md", "--check"])
}

#[test]
fn rows_compare_as_multisets_and_floats_within_nine_digits() {
    let space = Workspace::new();
    for (before, after, status) in [
        ("(1), (2), (2)", "(2), (1), (2)", 0),
        ("(1), (2), (2)", "(1), (1), (2)", 1),
        ("(2.0), (100)", "(2.000), (100.0)", 0),
        ("(100)", "(1)", 1),
        ("(1.0000000000001)", "(1.0)", 1),
        ("(0.1::float8 + 0.2), ('NaN'), (0)", "(0.3::float8), ('NaN'), ('-0')", 0),
        ("(12345678.950000001::float8)", "(12345678.949999997::float8)", 0),
        ("(1.00000001::float8)", "(1.00000003::float8)", 1),
        ("('Infinity'::float8)", "('-Infinity'::float8)", 1),
        ("(NULL)", "('NULL')", 1),
        ("(NULL)", "('')", 1),
        ("('1.0')", "('1')", 1),
        ("('ab', 'c')", "('a', 'bc')", 1),
    ] {
        // Shown whole, and then behind a hash.
        for padding in [1, 150] {
            let sql =
                |rows| format!("SELECT * FROM generate_series(1, {padding}), (VALUES {rows}) v");
            let ran = check(&space, &sql(before), &sql(after));
            assert_eq!(ran.status, Some(status), "{before} and {after}, {padding}: {ran:?}");
        }
    }
    check(&space, "SELECT 1 AS a", "SELECT 1 AS b")
        .exits(1)
        .prints("line 1: the columns differ\n- a\n+ b\n");
    check(&space, "SELECT 1", "SELECT 1; SELECT 2").exits(1);
    check(&space, "SELECT 1; SELECT 2", "SELECT 1").exits(1);
    check(&space, "SELECT 1 WHERE false", "SELECT 1").exits(1);
}

#[test]
fn a_long_result_shows_its_start_and_is_checked_whole() {
    let space = Workspace::new();
    let all = "SELECT n FROM generate_series(1, 20000) n";
    check(&space, all, &format!("{all} ORDER BY 1 DESC")).ok();
    let report = space.read("r.md");
    assert!(report.contains("| 100 |\n\n> first 100 of 20000 rows · hash "), "{report}");
    check(&space, all, "SELECT nullif(n, 19999) n FROM generate_series(1, 20000) n")
        .exits(1)
        .prints("line 1: 20000 rows in the report, 20000 now; they differ after the rows that it shows\n");
    let wide = "SELECT repeat('x', 200000)";
    check(&space, wide, "SELECT repeat('x', 200001)").exits(1);
    assert!(space.read("r.md").contains("first 0 of 1 row"));
}

#[test]
fn a_figure_that_was_edited_by_hand_is_caught() {
    let space = shop();
    for sql in ["SELECT id FROM sales WHERE id < 9", "SELECT id FROM sales ORDER BY 1"] {
        check(&space, sql, sql).ok();
        space.write("r.md", space.read("r.md").replace("| 7 |", "|   7   |"));
        space.run(&["report", "r.md", "--check"]).ok();
        space.write("r.md", space.read("r.md").replace("|   7   |", "| 777 |"));
        let found = space.run(&["report", "r.md", "--check", "--json"]).exits(1).json();
        let difference = &found["differences"][0];
        assert_eq!(
            [&difference["removed"], &difference["added"]],
            [&json!([["777"]]), &json!([["7"]])]
        );
    }
}
