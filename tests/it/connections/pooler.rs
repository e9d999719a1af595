//! PgBouncer in transaction mode, with one server connection that every client shares.

use std::process::{Child, Stdio};

use super::cluster::{Cluster, daemon, free_port};
use crate::support::{Sql, Workspace, eventually};

pub struct Pooler {
    process: Child,
    pub url: String,
}

impl Pooler {
    pub fn start(cluster: &Cluster) -> Self {
        Self::start_with(cluster, "")
    }

    /// `settings` override the usual ones.
    pub fn start_with(cluster: &Cluster, settings: &str) -> Self {
        let port = free_port();
        let users = cluster.write("users", "\"postgres\" \"\"\n\"reader\" \"\"\n");
        let config = format!(
            "[databases]\npostgres = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n\
             listen_port = {port}\nunix_socket_dir =\nauth_type = trust\nauth_file = {}\n\
             pool_mode = transaction\ndefault_pool_size = 1\n{settings}\n",
            cluster.port(),
            users.display()
        );
        let mut command = cluster.as_owner(&daemon("pgbouncer"));
        let process =
            command.arg(cluster.write("pgbouncer.ini", config)).stderr(Stdio::null()).spawn();
        let url = format!("postgres://postgres@127.0.0.1:{port}/postgres");
        let pooler = Self { process: process.unwrap(), url };
        eventually("the pooler answers", || Sql::try_connect(&pooler.url).is_ok());
        pooler
    }
}

impl Drop for Pooler {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn every_command_works_twice_and_leaves_nothing_behind() {
    let (cluster, space) = (Cluster::start(), Workspace::without_database());
    cluster.sql().execute(
        "CREATE TYPE mood AS ENUM ('calm', 'wild'); CREATE TABLE pet(name text, mood mood);
         INSERT INTO pet VALUES ('Rex', 'wild')",
    );
    let pooler = Pooler::start(&cluster);
    let url = format!("{}?pgbouncer=true&schema=public&target_session_attrs=primary", pooler.url);
    let run = |args: &[&str]| space.run(&[args, &["-d", &url]].concat());
    for _ in 0..2 {
        run(&["query", "SELECT mood FROM pet WHERE name = $1", "-p", "Rex"]).ok().prints("wild\n");
        assert!(run(&["schema"]).ok().stdout.contains("{calm, wild}"));
        run(&["query", "SELECT nam FROM pet"]).exits(1).says("did you mean pet.name?");
        run(&["query", "TABLE pet LIMIT 0"]).ok();
        run(&["doctor"]).ok();
    }
    run(&["query", "SELECT pg_sleep(60)", "--timeout", "1s"]).exits(4);
    eventually("the server logs the cancellation", || {
        cluster.log().contains("due to user request")
    });

    let other = Sql::connect(&pooler.url);
    other.execute("INSERT INTO pet VALUES ('Tom', 'calm')");
    assert_eq!(other.value("SELECT count(*) FROM pg_prepared_statements"), "0");
    assert_eq!(other.value("SHOW statement_timeout"), "0");
    space.run(&["schema", "-d", &format!("{url}&schema=other")]).exits(3).says("startup options");
}

#[test]
fn folders_are_stored_and_searched_through_the_one_connection() {
    let (cluster, space) = (Cluster::start(), Workspace::without_database());
    let pooler = Pooler::start(&cluster);
    let run = |args: &[&str]| space.run(&[args, &["-d", &pooler.url]].concat()).ok();
    run(&["init"]);
    for word in ["first", "second"] {
        space.write("docs/a.md", format!("# Steps\nthe {word} rollback\n"));
        run(&["folders", "add", "docs", "--name", "D"]);
        let line = format!("D/a.md:2:the {word} rollback\n");
        run(&["files", "grep", "rollback"]).prints(&line);
        run(&["files", "search", "rollbacks"]).prints(&line);
        run(&["files", "ls", "D"]).prints("D/a.md\n");
        run(&["files", "pull", "D", "pulled"]);
        assert_eq!(run(&["files", "read", "D/a.md"]).stdout, space.read("pulled/D/a.md"));
    }
    run(&["folders", "remove", "D"]);
    assert_eq!(Sql::connect(&pooler.url).value("SELECT count(*) FROM pg_prepared_statements"), "0");
}

#[test]
fn jobs_give_way_to_one_stream_when_the_pool_is_too_small() {
    let (cluster, space) = (Cluster::start(), Workspace::without_database());
    cluster.sql().execute("CREATE TABLE t AS SELECT generate_series(1, 9000)");
    let pooler = Pooler::start(&cluster);
    space
        .run(&["query", "TABLE t", "-o", "t.tsv", "--jobs", "2", "-d", &pooler.url])
        .ok()
        .says("none was free in time");
    assert_eq!(space.read("t.tsv").lines().count(), 9000);
}
