//! A team's notes.

use super::{assert_has, assert_lacks, schema, shop};
use crate::support::Run;

const NOTES: &str = "\
# Our rules

The year starts in April.

## invoice

Void invoices do not count.

### invoice.total

Includes VAT.

## customer

Chile is a test region.

## refunds

Gone since spring.
";

#[test]
fn notes_are_shown_where_they_apply_and_flagged_when_stale() {
    let space = shop();
    let utf16: Vec<u8> =
        format!("\u{feff}{NOTES}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [NOTES.into(), format!("\u{feff}{}", NOTES.replace('\n', "\r\n")).into(), utf16] {
        space.write(".ctxd/notes.md", saved);
        let whole = schema(&space, &[]);
        assert_has(
            &whole,
            &["April", "Void invoices", "VAT", "test region", "is not here: refunds", "all shown"],
        );
        let narrow = schema(&space, &["invoice"]);
        assert_has(&narrow, &["April", "Void invoices"]);
        assert_lacks(&narrow, &["test region", "all shown"]);
    }
    space.write("long.md", "A rule. ".repeat(2000));
    let cut = space.command(&["schema"]).env("CTXD_NOTES", "long.md").run().ok().stdout;
    assert_has(&cut, &["A rule."]);
    assert_lacks(&cut, &["all shown"]);
    let receipt = space.run(&["query", "SELECT sum(total) FROM invoice"]).ok().stderr;
    assert_has(&receipt, &["note on invoice: Void invoices do not count.", "VAT"]);
    assert_lacks(&receipt, &["test region", "April"]);
    let report = space
        .run(&["query", "SELECT 1 FROM invoice LIMIT 0; SELECT count(*) FROM invoice"])
        .ok()
        .stdout;
    assert_eq!(report.matches("Void invoices").count(), 1);
    let bare = space.run(&["query", "--no-notes", "SELECT sum(total) FROM invoice"]).ok().stderr;
    assert_lacks(&bare, &["Void invoices"]);
    assert_has(&space.run(&["doctor"]).ok().stdout, &["refunds"]);
}

#[test]
fn the_variable_comes_first_then_the_backend_then_the_repository() {
    let space = shop();
    space.write(".git/HEAD", "");
    space.write("deep/er/keep", "");
    for (path, text) in [
        (".ctxd/notes.md", "in the repository"),
        ("b.md", "of the backend"),
        ("v.md", "by variable"),
    ] {
        space.write(path, text);
    }
    space.run(&["backend", "add", "shop", &space.url(), "--notes", "b.md"]).ok();
    let from_below = |command: &str| space.bash(&format!("cd deep/er; {command}")).ok().stdout;
    assert_has(&from_below("ctxd-skill schema"), &["in the repository"]);
    assert_has(&from_below("ctxd-skill schema -d shop"), &["of the backend"]);
    assert_has(&from_below("CTXD_NOTES=../../v.md ctxd-skill schema -d shop"), &["by variable"]);
    assert_lacks(&from_below("mkdir .git; ctxd-skill schema"), &["in the repository"]);
}

#[test]
fn a_file_that_cannot_be_read_costs_only_the_notes() {
    let space = shop();
    space.write("huge.md", "x".repeat(1_000_001));
    for (path, cause) in
        [("gone.md", "cannot read gone.md"), (".", "not a file"), ("huge.md", "larger than")]
    {
        let run = |args: &[&str]| space.command(args).env("CTXD_NOTES", path).run().ok();
        assert_has(&run(&["schema"]).stdout, &["invoice", cause]);
        run(&["query", "SELECT count(*) FROM invoice"]).prints("300\n").says(cause);
    }
}

#[test]
fn twenty_thousand_headings_are_each_placed() {
    let space = shop();
    let stale = String::from_iter((0..20_000).map(|n| format!("## gone_{n}\n\nRule {n}.\n\n")));
    space.write(".ctxd/notes.md", stale + "## invoice.total\n\nIncludes VAT.\n");
    let text = schema(&space, &[]);
    assert!(text.len() <= 8192, "{}", text.len());
    assert_has(&text, &["is not here: gone_0, gone_1", "  note on invoice.total: Includes VAT."]);
}
