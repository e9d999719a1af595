//! A guest on production: what a call does to the other sessions of a server, and says about them.

mod giving_way;
mod limits;
mod lock_table;
mod lock_waits;
mod poolers;
mod scripts;
mod ssh;
mod standby;

use std::process::{Child, Stdio};
use std::thread::{self, JoinHandle};

use crate::connections::cluster::Cluster;
use crate::support::{Ran, Sql, Workspace, eventually};

const TABLES: &str = "
    CREATE ROLE reader LOGIN;
    ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader;
    CREATE TABLE a (id int PRIMARY KEY, note text);
    CREATE TABLE b (id int PRIMARY KEY, note text);
    INSERT INTO a SELECT n, 'row ' || n FROM generate_series(1, 100) n;
    INSERT INTO b TABLE a";
/// Holds its lock on `a` for longer than any test lasts.
const ENDLESS: &str = "SELECT pg_sleep(600) FROM a";

/// A server with the tables `a` and `b`, and the backend `prod`, whose login may only select.
struct Production {
    space: Workspace,
    admin: Sql,
    cluster: Cluster,
}

impl Production {
    fn new() -> Self {
        Self::on(Cluster::start())
    }

    fn on(cluster: Cluster) -> Self {
        let (space, admin) = (Workspace::without_database(), cluster.sql());
        admin.execute(TABLES);
        let production = Self { space, admin, cluster };
        production.connect_to(&production.cluster.url(), &[]);
        production
    }

    /// Has `prod` lead to the superuser's `url`, as the reader.
    fn connect_to(&self, url: &str, flags: &[&str]) {
        let url = url.replace("postgres@", "reader@");
        self.run(&[&["backend", "add", "prod", &url, "--force"], flags].concat()).ok();
        self.run(&["backend", "set", "prod"]).ok();
    }

    fn run(&self, args: &[&str]) -> Ran {
        self.space.run(args)
    }

    /// Nobody reads its output until [`finish`].
    fn spawn(&self, args: &[&str]) -> Child {
        self.space.command(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// How many other sessions pass `filter`.
    fn sessions(&self, filter: &str) -> u32 {
        let others = "backend_type = 'client backend' AND pid <> pg_backend_pid()";
        let count = format!("SELECT count(*) FROM pg_stat_activity WHERE {others} AND {filter}");
        self.admin.value(&count).parse().unwrap()
    }

    #[track_caller]
    fn await_session(&self, filter: &str) {
        eventually(filter, || self.sessions(filter) > 0);
    }

    /// Starts `script` in a session of the application's, and waits until a lock holds it up.
    #[track_caller]
    fn blocked(&self, script: &str) -> Blocked {
        let session = self.cluster.sql();
        // A test that fails must not hang.
        session.execute("SET lock_timeout = '45s'");
        let (pid, script) = (session.value("SELECT pg_backend_pid()"), script.to_owned());
        let thread = thread::spawn(move || session.execute(&script));
        let waits = format!("pid = {pid} AND wait_event_type = 'Lock'");
        eventually("it waits for a lock", || thread.is_finished() || self.sessions(&waits) == 1);
        Blocked { pid, thread }
    }

    /// A migration of `table`, and a key lookup that queues behind it.
    fn stall(&self, table: &str) -> [Blocked; 2] {
        [
            format!("ALTER TABLE {table} ALTER id SET NOT NULL"),
            format!("SELECT FROM {table} WHERE id = 1"),
        ]
        .map(|script| self.blocked(&script))
    }
}

struct Blocked {
    pid: String,
    thread: JoinHandle<()>,
}

impl Blocked {
    #[track_caller]
    fn succeeds(self) {
        self.thread.join().unwrap();
    }
}

fn finish(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}
