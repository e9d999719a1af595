//! Where the owner's new tables go, once there is a schema of the owner's name.

use super::{roomy, run_as_released};
use crate::support::{Sql, Workspace};

fn owner(space: &Workspace) -> String {
    space.write("docs/a.md", "a\n");
    space.run(&["db", "url"]).ok().stdout.trim().to_owned()
}

#[test]
fn a_table_loaded_after_a_folder_is_the_one_that_query_reads() {
    let space = roomy();
    let url = owner(&space);
    Sql::connect(&url).execute("CREATE TABLE orders AS SELECT 'old'");
    space.run(&["folders", "add", "docs"]).ok();
    Sql::connect(&url).try_execute("CREATE TABLE orders AS SELECT 'beside'").unwrap_err();
    Sql::connect(&url).execute("DROP TABLE orders; CREATE TABLE orders AS SELECT 'new'");
    let ran = space.run(&["query", "TABLE orders"]).ok().prints("new\n");
    assert!(!ran.stderr.contains("ctxd.orders"));
}

#[test]
fn tables_that_the_first_release_misplaced_are_kept_shown_and_explained() {
    let space = roomy();
    let url = owner(&space);
    run_as_released(&space);
    Sql::connect(&url).execute("CREATE TABLE orders AS SELECT 'old' v");
    space.run(&["folders", "add", "docs"]).ok();
    Sql::connect(&url)
        .execute("CREATE TABLE orders AS SELECT 'new' v; CREATE TABLE lost AS SELECT 1 n");

    let explanation = "orders alone means public.orders";
    space.run(&["query", "SELECT * FROM orders"]).ok().prints("old\n");
    space.run(&["query", "TABLE ctxd.orders"]).ok().prints("new\n");
    space.run(&["query", "SELECT * FROM lost"]).exits(1).says("did you mean ctxd.lost?");
    let overview = space.run(&["schema"]).ok().stdout;
    assert!(
        overview.contains("\nctxd.lost 1 row") && !overview.contains("ctxd.blocks"),
        "{overview}"
    );
    assert!(space.run(&["doctor"]).stdout.contains(explanation));

    // The server that is running gets the fix too.
    space.run(&["db", "url"]).ok();
    Sql::connect(&url)
        .execute("CREATE TABLE later AS SELECT 2 n; ALTER TABLE ctxd.lost SET SCHEMA public");
    space.run(&["query", "SELECT * FROM later, lost"]).ok().prints("2\t1\n");
}
