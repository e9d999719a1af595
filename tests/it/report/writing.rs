//! Starting a report and running it again.

use rustix::process::Signal;

use super::{block, prose, shop};
use crate::support::{Ran, Run, Workspace, eventually, send_signal};

const SCRIPT: &str = "SET TIME ZONE 'Asia/Tokyo';
-- Refunds are not in here.
-- By *region*
SELECT region, sum(amount), target FROM sales JOIN t USING (region)
WHERE day >= :since AND id > :least GROUP BY 1, 3 ORDER BY 1;
SELECT timestamptz '2026-01-01 00:00Z' AS at, '
```' AS fence; -- Zone";

#[test]
fn a_report_is_copied_run_with_a_new_value_and_checked() {
    let space = shop();
    space.write("a/t.csv", "region,target\nnorth,5\nsouth,7\n");
    let values = ["-v", "since=2026-03-01", "-v", "least=000", "--with", "t=a/t.csv"];
    let query = [&["query", SCRIPT, "-o", "a/r.md"], &values[..]].concat();
    space.run(&query).ok().prints("a/r.md\n");
    let written = space.read("a/r.md");
    assert!(prose(&written).starts_with(
        "---\nvariables:\n  least: 000\n  since: 2026-03-01\nwith:\n  t: t.csv\n---\n\n\
         ```sql\nSET TIME ZONE 'Asia/Tokyo';\n```\n\n## By \\*region\\*\n\n```sql\n-- Refunds are not in here.\nSELECT"
    ), "{written}");
    for text in
        ["| north | 22725.00 | 5 |", "## Zone\n\n````sql", "09:00:00+09", space.database_name()]
    {
        assert!(written.contains(text), "{text} in {written}");
    }
    space.run(&query).ok();
    space.bash("ls -A a; cp -R a b; rm -r a").ok().prints("r.md\nt.csv\n");

    let elsewhere = |flags: &[&str]| {
        let mut command = space.command(&[&["report", "b/r.md"], flags].concat());
        command.env("CTXD_HOME", space.path("other-home")).run()
    };
    elsewhere(&["-v", "least=297"]).ok();
    let again = space.read("b/r.md");
    assert!(again.contains("| north | 450.00 | 5 |") && again.contains("least = '297'"), "{again}");
    assert_eq!(prose(&again), prose(&written));
    elsewhere(&["--check"]).ok().prints("");
    space.sql().execute("UPDATE sales SET amount = 1 WHERE id = 300");
    let found = elsewhere(&["--check"]).exits(1).stdout;
    assert!(
        found.ends_with("2 rows in the report, 2 now\n- north\t450.00\t5\n+ north\t1\t5\n"),
        "{found}"
    );
    assert_eq!(space.read("b/r.md"), again);
    elsewhere(&["-v", "leest=1"]).exits(2).says("least, since");
}

#[test]
fn prose_is_kept_byte_for_byte() {
    let space = Workspace::new();
    let text = "\u{feff}---\ntitle: 'Q1: é'  # mine\nvariables:\n  n: 1\n---\n#  Title \n\n\n\ttabbed\n\n---\n\
        ~~~ SQL title=x\nSELECT :n::int + 1 AS two -- no semicolon\n~~~  \nNext line.  \n\n````text\n```sql\nDROP TABLE t\n```\n````\n\
        <!-- ```sql -->\n\n```sql\n-- later\n```\n```sql\nSELECT 3; SELECT\n```";
    for text in [text.to_owned(), text.replace('\n', "\r\n")] {
        space.write("r.md", &text);
        for _ in 0..2 {
            space.run(&["report", "r.md"]).ok().says("3 results");
            let report = space.read("r.md");
            assert_eq!(prose(&report), text);
            assert!(report.contains("| 2 |"), "{report}");
            let crlf = if text.contains('\r') { report.matches('\n').count() } else { 0 };
            assert_eq!(report.matches("\r\n").count(), crlf);
            space.run(&["report", "r.md", "--check"]).ok();
        }
    }
}

#[test]
fn a_result_carries_its_cautions() {
    let space = shop();
    space.write("r.md", block("SELECT count(*) FROM sales WHERE region <> 'north'"));
    space.run(&["report", "r.md", "--checks", "all"]).ok().says("line 1: caution null_left_out");
    assert!(space.read("r.md").contains("\n> caution null_left_out: 100 as written; 200"));
}

#[test]
fn blocks_use_the_teams_definitions() {
    let space = shop();
    space.write(".ctxd/notes.md", block("CREATE VIEW big AS SELECT * FROM sales WHERE id > 258"));
    space.write("r.md", block("SELECT count(*) FROM big"));
    space.run(&["report", "r.md"]).ok();
    assert!(space.read("r.md").contains("| 42 |"));
}

#[test]
fn a_failure_leaves_the_file_as_it_was() {
    let space = Workspace::new();
    space.write("r.md", block("SELECT 1"));
    space.run(&["report", "r.md"]).ok();
    let good = space.read("r.md");
    let with = |more: &str| format!("{good}\n{more}");
    for (text, message) in [
        (with(&block("SELECT 1 / 0")), "in the block at line 15 of r.md"),
        (with(&block("SELECT :unbound")), "unbound"),
        (
            with(&(block("SELECT 'open") + &block("SELECT 'x"))),
            "line 15 opens a sql block with an unclosed quote",
        ),
        (with("```sql\nSELECT 2\n"), "never closed"),
        (with("```sql chart=pie\nSELECT 2\n```"), "chart=bar"),
        (with("- item\n\n  ```sql\n  SELECT 2\n  ```"), "left margin"),
        (
            good.replace("<!-- ctxd-skill end -->", "My conclusion."),
            "line 13 is where the result from line 5 should end",
        ),
        (good.replace("\n> 1 row", "\nMy remark.\n\n> 1 row"), "keep your own text below"),
        (good.replace("<!-- ctxd-skill result", "<!-- result"), "never starts"),
        (good.replace('\n', "\r"), "LF or CRLF"),
        (good.replace("```sql", "```text"), "follows no sql block"),
        (format!("---\nvariables: [a]\n---\n{good}"), "front matter"),
    ] {
        space.write("r.md", &text);
        space.run(&["report", "r.md"]).exits(1).says(message);
        assert_eq!(space.read("r.md"), text);
    }
    space.run(&["query", "SELECT 1; SELECT 1 / 0", "-o", "new.md"]).exits(1).says("statement 2");
    space.run(&["query", "SELECT $1; SELECT 2", "-p", "1", "-o", "new.md"]).exits(2).says("-v");
    space.bash("ls -A").ok().prints("r.md\n");
}

/// Starts a report whose second block waits until the sequence `gate` is called, and returns once it waits.
fn start_waiting(space: &Workspace) -> std::process::Child {
    let sql = space.sql();
    sql.execute(
        "CREATE SEQUENCE gate; CREATE FUNCTION wait() RETURNS int LANGUAGE plpgsql AS $$
         BEGIN WHILE NOT (SELECT is_called FROM gate) LOOP PERFORM pg_sleep(0.02); END LOOP; RETURN 1; END $$",
    );
    let count = block("SELECT count(*) FROM sales");
    space.write("r.md", [count.clone(), block("SELECT wait()"), count].concat());
    let mut command = space.command(&["report", "r.md"]);
    let child = command
        .stderr(std::process::Stdio::piped())
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let sleeping = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";
    eventually("the second block runs", || sql.value(sleeping) == "1");
    child
}

#[test]
fn all_blocks_see_one_moment() {
    let space = shop();
    let child = start_waiting(&space);
    space.sql().execute("DELETE FROM sales");
    space.sql().execute("SELECT nextval('gate')");
    Ran::from(child.wait_with_output().unwrap()).ok();
    assert_eq!(space.read("r.md").matches("| 300 |").count(), 2);
}

#[test]
fn a_kill_leaves_the_file_as_it_was() {
    let space = shop();
    let mut child = start_waiting(&space);
    let before = space.read("r.md");
    send_signal(child.id(), Signal::KILL);
    child.wait().unwrap();
    assert_eq!(space.read("r.md"), before);
    space.bash("ls -A").ok().prints("r.md\n");
}

#[test]
fn an_edit_during_the_run_is_kept() {
    let space = shop();
    let child = start_waiting(&space);
    space.write("r.md", "Saved meanwhile.");
    space.sql().execute("SELECT nextval('gate')");
    Ran::from(child.wait_with_output().unwrap()).exits(1).says("changed while the report ran");
    assert_eq!(space.read("r.md"), "Saved meanwhile.");
}

#[test]
fn an_output_replaces_only_what_it_can_make_again() {
    let space = Workspace::new();
    space.write("r.md", block("SELECT 1"));
    space.run(&["query", "SELECT 1", "-o", "out.md"]).ok();
    for out in ["out.md", "out.html"] {
        space.run(&["report", "r.md", "-o", out]).ok();
        space.run(&["report", "r.md", "-o", out]).ok();
        space.write(out, space.read(out) + "My words.");
        space.run(&["report", "r.md", "-o", out]).exits(4).says("--force");
        assert!(space.read(out).ends_with("My words."));
        space.run(&["report", "r.md", "-o", out, "--force"]).ok();
    }
    space.run(&["query", "SELECT 1; SELECT 2", "-o", "r.md"]).exits(4);
    space.run(&["report", "r.md", "-o", "out.pdf"]).exits(2);
    assert_eq!(space.read("r.md"), block("SELECT 1"));
    space.bash("ls -A").ok().prints("out.html\nout.md\nr.md\n");
}

#[test]
fn a_report_runs_on_its_files_alone() {
    let space = Workspace::without_database();
    space.write("t.csv", "n\n20\n22\n");
    space
        .run(&[
            "query",
            "--local",
            "--with",
            "t=t.csv",
            "SELECT sum(n) FROM t; TABLE t",
            "-o",
            "r.md",
        ])
        .ok();
    assert!(space.read("r.md").contains("| 42 |"));
    space.run(&["report", "r.md", "--local", "--check"]).ok();
}
