//! The last sheet of a workbook.

use calamine::{Reader, Xlsx};

use super::shop;
use crate::support::Workspace;

fn last_sheet(space: &Workspace) -> Vec<String> {
    let mut book: Xlsx<_> = calamine::open_workbook(space.path("w.xlsx")).unwrap();
    let (name, cells) = book.worksheets().pop().unwrap();
    assert_eq!(name, "About (ctxd-skill)");
    cells.rows().map(|row| format!("{}|{}|{}", row[0], row[1], row[2])).collect()
}

#[test]
fn it_holds_the_sql_the_values_the_time_and_the_cautions() {
    let space = shop();
    let long = format!("SELECT length('{}')", "é".repeat(20_000));
    let sql = format!(
        "-- Others\nSELECT count(*) FROM sales WHERE region <> :r;\n-- About (ctxd-skill)\n{long}"
    );
    space.run(&["query", "-v", "r==1+1", "--checks", "all", "-o", "w.xlsx", "--", &sql]).ok();
    let rows = last_sheet(&space);
    for start in [
        &format!("|Database|{}", space.database_name()),
        "|Written at|20",
        "Others|SQL|SELECT count(*) FROM sales WHERE region <> $1",
        "Others|$1|=1+1",
        "Others|Check|caution null_left_out: 200 as written; 300",
    ] {
        assert!(rows.iter().any(|row| row.starts_with(start)), "{start} in {:?}", &rows[..7]);
    }
    let parts = rows.iter().filter_map(|row| row.strip_prefix("About (ctxd-skill) 2|SQL|"));
    assert_eq!(String::from_iter(parts), long);
}

#[test]
fn a_workbook_of_one_statement_still_reads_back() {
    let space = Workspace::new();
    space.run(&["query", "SELECT '007' AS code, 5 AS n", "-o", "w.xlsx"]).ok().prints("w.xlsx\n");
    assert!(last_sheet(&space).contains(&"Sheet1|SQL|SELECT '007' AS code, 5 AS n".to_owned()));
    space.bash("cp w.xlsx copy.xlsx; ctxd-skill query \"SELECT '007' AS code, 5 AS n\" --format xlsx -o - > piped.xlsx").ok();
    for file in ["t=w.xlsx", "t=copy.xlsx", "t=piped.xlsx"] {
        space.run(&["query", "--with", file, "TABLE t"]).ok().prints("007\t5\n");
    }
    let about = r#"t[sheet="About (ctxd-skill)"]=w.xlsx"#;
    space
        .run(&["query", "--with", about, "SELECT count(*) FROM t WHERE item = 'SQL'"])
        .ok()
        .prints("1\n");
}
