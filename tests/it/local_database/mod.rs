//! `db`, and the server that starts on first use.

mod download;
mod misplaced;
mod recovery;
#[cfg(target_os = "linux")]
mod sandboxes;

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use rustix::process::geteuid;

use crate::support::{BINARY, Ran, Run, Sql, Workspace, eventually};

/// A workspace whose home holds the database itself, also under root.
fn roomy() -> Workspace {
    let space = Workspace::without_database();
    space.bash("chmod 711 .. .").ok();
    space
}

/// One whose home's path is too long for a socket, which then lives in a temporary folder.
fn with_long_home() -> Workspace {
    let space = roomy();
    let home = space.path(&"long".repeat(25));
    fs::create_dir(&home).unwrap();
    symlink(&home, space.home()).unwrap();
    space.bash("chmod 755 long*").ok();
    space
}

/// Tells one run of the server from another, and starts it if need be.
fn started(space: &Workspace) -> String {
    space.run(&["query", "SELECT pg_postmaster_start_time()"]).ok().stdout
}

/// Restarts the server as the first release ran it: with no lock, and the default search path.
fn run_as_released(space: &Workspace) {
    let script = r#"cd "$CTXD_HOME/local"; conf=$(grep -v -e lock -e search_path server.conf)
        echo "$conf" > server.conf; PGDATA=$(pwd -P)/data "$0" start -w -l server.log"#;
    space.bash("ctxd-skill db start; ctxd-skill db stop; chmod 666 $CTXD_HOME/local/server.*").ok();
    let mut command = space.program("sh");
    command.args(["-ec", script]).arg(crate::support::pg_program("pg_ctl"));
    as_server(space, &mut command).run().ok();
}

fn as_server<'a>(space: &Workspace, command: &'a mut Command) -> &'a mut Command {
    let owner = fs::metadata(space.home().join("local/data")).unwrap();
    if geteuid().is_root() { command.uid(owner.uid()).gid(owner.gid()) } else { command }
}

#[test]
fn data_survives_stop_and_start() {
    let space = Workspace::without_database();
    space.run(&["db", "status"]).ok().prints("stopped · not created yet\n");
    assert!(!space.home().exists());

    let url = space.run(&["db", "url"]).ok().stdout;
    Sql::connect(url.trim()).execute("CREATE TABLE kept AS SELECT 7 n");
    assert_eq!(space.run(&["db", "stop", "--json"]).ok().json()["running"], false);
    assert_eq!(space.run(&["db", "start", "--json"]).ok().json()["running"], true);
    assert_eq!(Sql::connect(url.trim()).value("TABLE kept"), "7");
}

#[test]
fn racing_commands_share_one_server_whose_query_role_only_reads() {
    let space = Workspace::without_database();
    // Too long for a socket, and hostile to a shell.
    let home = space.path(&format!("it's $HOME, {}", "long".repeat(20)));
    fs::create_dir(&home).unwrap();
    symlink(&home, space.home()).unwrap();
    space.bash("chmod 711 .. .; chmod 755 it*").ok();
    let race = "for n in 1 2 3 4 5 6; do ctxd-skill query 'SELECT pg_postmaster_start_time()' > $n & done; wait; cat ? | uniq -c";
    assert!(space.bash(race).ok().stdout.trim_start().starts_with("6 "));

    let powers = "SELECT rolsuper, has_schema_privilege('public', 'CREATE') AND current_setting('server_version_num')::int >= 150000,
        current_setting('listen_addresses') FROM pg_roles WHERE rolname = current_user";
    space.run(&["query", powers]).ok().prints("f\tf\t\n").says("db ctxfs");
    space.run(&["query", "-d", "demo", "SELECT 1"]).exits(3).says("ctxd-skill demo");
}

#[test]
fn a_restart_mid_stream_fails_cleanly_and_the_next_query_starts_the_server() {
    let space = Workspace::without_database();
    space.run(&["query", "SELECT 'earlier'", "-o", "out.tsv"]).ok();
    let sql =
        "SELECT repeat('x', 1000), pg_sleep((n / 1000) * 600) FROM generate_series(1, 1000) n";
    let child =
        space.command(&["query", sql, "-o", "out.tsv"]).stderr(Stdio::piped()).spawn().unwrap();
    let sleeping = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
    eventually("the query sleeps", || space.run(&["query", sleeping]).stdout == "1\n");
    space.run(&["db", "stop"]).ok();
    Ran::from(child.wait_with_output().unwrap()).exits(1).says("again");
    assert_eq!(space.read("out.tsv"), "earlier\n");
    space.run(&["query", "SELECT 1"]).ok().prints("1\n");
}

#[test]
fn data_of_another_version_is_never_touched() {
    let space = Workspace::without_database();
    space.bash("ctxd-skill db start; ctxd-skill db stop; cd \"$CTXD_HOME/local\"; cp data/PG_VERSION v; echo 9 > data/PG_VERSION").ok();
    space
        .run(&["query", "SELECT 1"])
        .exits(3)
        .says("PostgreSQL 9, which made the local database")
        .says("install");
    space.bash("cd \"$CTXD_HOME/local\"; cat v > data/PG_VERSION; echo 2 > format").ok();
    space.run(&["query", "SELECT 1"]).exits(4).says("upgrade");
    space.bash("echo 1 > \"$CTXD_HOME/local/format\"; ctxd-skill query 'SELECT 1'").ok();
}

/// Root has the other tests to itself; this one runs a copy of the binary as `nobody`.
#[test]
fn an_ordinary_user_gets_a_server_in_their_home() {
    let space = Workspace::without_database();
    fs::copy(BINARY, space.path("ctxd-skill")).unwrap();
    space.bash("chmod 777 .. .").ok();
    let mut command = space.program("sh");
    command
        .args(["-c", "./ctxd-skill query 'SELECT 1' && ls -ld \"$CTXD_HOME/local\" | cut -c1-10"]);
    if let Some(nobody) = uzers::get_user_by_name("nobody").filter(|_| geteuid().is_root()) {
        command.uid(nobody.uid()).gid(nobody.primary_group_id());
    }
    command.run().ok().prints("1\ndrwx------\n");
}

#[test]
fn a_link_in_the_servers_folder_is_not_written_through() {
    let space = Workspace::without_database();
    space.write("mine", "mine\n");
    space.bash("ctxd-skill db start; ctxd-skill db stop; ln -sf $PWD/mine $CTXD_HOME/local/server.conf").ok();
    space.run(&["db", "start"]).exits(1).says("server.conf");
    assert_eq!(space.read("mine"), "mine\n");
}
