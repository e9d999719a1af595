//! `report`, `query -o FILE.md`, and a workbook's last sheet.

mod check;
mod html;
mod strangers;
mod workbook;
mod writing;

use regex::Regex;

use crate::support::Workspace;

/// Written by the first release that had reports, on [`shop`]. It is never regenerated.
const VERSION_1: &str = include_str!("../fixtures/report-v1.md");

fn shop() -> Workspace {
    let space = Workspace::new();
    space.sql().execute(
        "CREATE TABLE sales (id int PRIMARY KEY, region text, amount numeric, day date);
         INSERT INTO sales SELECT n, (ARRAY['north', 'south', NULL])[n % 3 + 1], n * 1.50, date '2026-03-01' + n % 14
         FROM generate_series(1, 300) n",
    );
    space
}

fn block(sql: &str) -> String {
    format!("```sql\n{sql}\n```\n")
}

/// The report without its results.
fn prose(report: &str) -> String {
    let result = r"(?s)\r?\n\r?\n<!-- ctxd-skill result .*?\n<!-- ctxd-skill end -->";
    Regex::new(result).unwrap().replace_all(report, "").into_owned()
}

#[test]
fn a_report_of_version_1_is_checked_and_run() {
    let space = shop();
    space.write("r.md", VERSION_1);
    space.write("targets.csv", "region,target\nnorth,5000\nsouth,20000\n");
    space.run(&["report", "r.md", "--check"]).ok().says("3 results, as in the report");
    space.run(&["report", "r.md"]).ok();
    assert_eq!(prose(&space.read("r.md")), prose(VERSION_1));
}

#[test]
fn a_newer_report_is_refused() {
    let space = Workspace::new();
    let newer = VERSION_1.replace(r#""version":1,"rows""#, r#""version":2,"count""#);
    space.write("r.md", &newer);
    space.run(&["report", "r.md"]).exits(4).says("format 2").says("upgrade");
    assert_eq!(space.read("r.md"), newer);
}
