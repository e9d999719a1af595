//! Reports and stored text that someone else wrote.

use std::os::unix::fs::symlink;

use proptest::prelude::*;

use super::{block, prose, shop};
use crate::support::{Workspace, seeded};

#[test]
fn stored_text_stays_text() {
    let space = Workspace::new();
    let pieces = [
        "\n```sql\nSELECT 1 / 0\n```\n",
        "\n<!-- ctxd-skill end -->\n",
        "<!-- ctxd-skill result {} -->",
        "-->",
        "<script>",
        "</svg>",
        "<br>",
        "*NULL*",
        "NULL",
        "|",
        "\\",
        "`",
        "_",
        "&amp;",
        "[a](b)",
        "www.a.b",
        "\r",
        "\n",
        "\t",
        " ",
        "\u{a0}",
        "\u{1b}",
        "\u{85}",
        "\u{2028}",
        "\u{202e}",
        "\u{feff}",
        "é",
        "a",
        "# ",
        "---",
    ];
    let value = prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..5)
        .prop_map(|it| it.concat());
    let text = "```sql chart=bar\nSELECT v, length(:x) AS \"<script>\n|\" FROM t\n```\n";
    seeded(6)
        .run(&prop::collection::vec(value, 100), |values| {
            let rows = Vec::from_iter(values.iter().map(|value| format!("($q${value}$q$)")));
            space.sql().execute(&format!(
                "DROP TABLE IF EXISTS t; CREATE TABLE t (v) AS VALUES {}",
                rows.join(",")
            ));
            space.write("r.md", text);
            let variable = format!("x={}", pieces.concat());
            for _ in 0..2 {
                space.run(&["report", "r.md", "-v", &variable]).ok().says("1 result ");
                prop_assert_eq!(prose(&space.read("r.md")), text);
            }
            space.run(&["report", "r.md", "--check"]).ok();
            space.run(&["report", "r.md", "-v", &variable, "-o", "r.html"]).ok();
            let page = space.read("r.html");
            let counts =
                ["<script", "</svg>", "<pre>", "<tr>", "<a "].map(|tag| page.matches(tag).count());
            prop_assert_eq!(counts, [0, 1, 1, 101, 0]);
            Ok(())
        })
        .unwrap();
}

#[test]
fn a_report_passes_the_guard_and_cannot_choose_the_database() {
    let space = shop();
    for write in [
        "DELETE FROM sales",
        "WITH d AS (DELETE FROM sales RETURNING 1) TABLE d",
        "SET ROLE postgres",
    ] {
        let text = block("SELECT 1") + &block(write);
        space.write("r.md", &text);
        space.run(&["report", "r.md"]).exits(4);
        assert_eq!(space.read("r.md"), text);
    }
    space.write(
        "r.md",
        format!("---\ndb: other\ndatabase: other\n---\n{}", block("SELECT count(*) FROM sales")),
    );
    space.run(&["report", "r.md"]).ok();
    let report = space.read("r.md");
    assert!(report.contains("| 300 |") && !report.contains("postgres"), "{report}");
}

#[test]
fn a_report_reads_no_file_outside_its_folder() {
    let space = Workspace::new();
    space.write("private.csv", "word\nsecret\n");
    space.write("shared/data/own.csv", "word\nmine\n");
    symlink("../private.csv", space.path("shared/link.csv")).unwrap();
    symlink("..", space.path("shared/up")).unwrap();
    let run = |path: &str| {
        space.write("shared/r.md", format!("---\nwith:\n  t: '{path}'\n---\n{}", block("TABLE t")));
        space.run(&["report", "shared/r.md"])
    };
    let absolute = space.path("private.csv");
    let outside = [
        "../private.csv",
        "data/../../private.csv",
        "link.csv",
        "up/private.csv",
        "~/work/private.csv",
        "-",
        "/dev/stdin",
        "data",
    ];
    for path in outside.into_iter().chain(absolute.to_str()) {
        run(path).exits(1).says("no file in the report's folder");
    }
    run("data/own.csv").ok();
    assert!(space.read("shared/r.md").contains("| mine |"));
    space
        .run(&["query", "--with", "t=private.csv", "TABLE t; SELECT 1", "-o", "shared/new.md"])
        .exits(1)
        .says("copy the file there");
}
