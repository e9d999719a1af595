//! A pipeline or a redirect gets every row, and whoever reads the output itself gets a path.

use super::query;
use crate::support::Workspace;
#[cfg(target_os = "linux")]
use crate::support::{Ran, Run};

const MANY: &str = "ctxd-skill query 'SELECT generate_series(1, 500) n'";

#[cfg(target_os = "linux")]
const SHELLS: &[&[&str]] = &[
    &["bash"],
    &["dash"],
    &["bwrap", "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "sh"],
];

#[cfg(target_os = "linux")]
fn run(space: &Workspace, shell: &[&str], script: &str) -> Ran {
    space.program(shell[0]).args(&shell[1..]).args(["-ec", script]).run()
}

#[cfg(target_os = "linux")]
#[track_caller]
fn assert_is_path(space: &Workspace, text: &str) {
    let path = text.lines().next().unwrap();
    assert!(path.starts_with(space.slices().to_str().unwrap()), "{text}");
    assert_eq!(std::fs::read_to_string(path).unwrap().lines().count(), 500);
}

#[test]
#[cfg(target_os = "linux")]
fn a_pipe_or_a_redirect_gets_every_row_in_every_shell() {
    let space = Workspace::new();
    for shell in SHELLS {
        let counted = run(&space, shell, &format!("{MANY} | wc -l")).ok().prints("500\n");
        assert!(!counted.says("500 rows, complete").stderr.contains("path"));
        run(&space, shell, &format!("{MANY} --format csv > c.csv")).ok();
        assert_eq!(space.read("c.csv").lines().count(), 501);
        let sum = "ctxd-skill query --with 'k(n)=-' 'SELECT sum(n) FROM k'";
        run(&space, shell, &format!("{MANY} | {sum}")).ok().prints("125250\n");
        run(&space, shell, &format!("{MANY} --format parquet > p; {sum} < p"))
            .ok()
            .prints("125250\n");
    }
    assert!(!space.slices().exists());
}

#[test]
#[cfg(target_os = "linux")]
fn whoever_reads_the_output_itself_gets_a_path() {
    let space = Workspace::new();
    for shell in SHELLS {
        for script in [
            MANY.to_owned(),
            format!("path=$({MANY}); echo $path"),
            format!("{MANY} > both 2>&1; cat both"),
            format!("{MANY} --spill | cat"),
            format!("CTXD_SPILL=1 {MANY} > out; cat out"),
        ] {
            assert_is_path(&space, &run(&space, shell, &script).ok().stdout);
        }
    }
}

#[test]
fn json_and_batches_keep_their_paths() {
    let space = Workspace::new();
    assert_eq!(space.bash(&format!("{MANY} --json | cat")).ok().json()["mode"], "file");
    let batch = "ctxd-skill query 'SELECT 1; SELECT generate_series(1, 500)' | cat";
    assert!(space.bash(batch).ok().stdout.contains(space.slices().to_str().unwrap()));
}

#[test]
#[cfg(target_os = "linux")]
fn a_reader_that_leaves_early_ends_the_query_quietly() {
    let space = Workspace::new();
    let endless = "ctxd-skill query 'SELECT generate_series(1, 1e12)' | head -2";
    assert_eq!(space.bash(endless).ok().prints("1\n2\n").stderr, "");
}

#[test]
fn a_path_in_place_of_rows_is_refused_as_a_table() {
    let space = Workspace::new();
    space
        .bash(&format!("ctxd-skill query --with 'k(n)='<({MANY} --spill) 'TABLE k'"))
        .exits(1)
        .says("holds the path of a result");
}

#[test]
fn psqls_flags_are_answered_with_ours() {
    let space = Workspace::without_database();
    for (flag, ours) in [("-c", "as an argument"), ("--csv", "--format csv"), ("-At", "bare TSV")] {
        let ran = query(&space, "SELECT 1", &[flag]).exits(2).says(ours);
        assert!(!ran.stderr.contains("-- -"), "{}", ran.stderr);
    }
}
