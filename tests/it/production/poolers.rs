//! Pgpool-II with a standby, and PgBouncer's statement mode.

use std::process::{Child, Stdio};

use rustix::process::Signal;
use serde_json::json;

use super::{Blocked, ENDLESS, Production, finish};
use crate::connections::cluster::{Cluster, daemon, free_port};
use crate::connections::pooler::Pooler;
use crate::mcp::client::Client;
use crate::support::{Sql, eventually, send_signal};

/// It sends every query that it can to the standby.
struct Pgpool {
    process: Child,
    url: String,
}

impl Pgpool {
    fn start(primary: &Cluster, standby: &Cluster, settings: &str) -> Self {
        let (port, folder) = (free_port(), primary.folder().display());
        let config = format!(
            "backend_clustering_mode = 'streaming_replication'\nload_balance_mode = on\n\
             listen_addresses = '127.0.0.1'\nport = {port}\npcp_listen_addresses = ''\n\
             socket_dir = '{folder}'\nunix_socket_directories = '{folder}'\npcp_socket_dir = '{folder}'\n\
             logdir = '{folder}'\npid_file_name = '{folder}/pgpool.pid'\npool_passwd = ''\n\
             num_init_children = 10\nsr_check_user = 'postgres'\n\
             backend_hostname0 = '127.0.0.1'\nbackend_port0 = {}\nbackend_weight0 = 0\n\
             backend_hostname1 = '127.0.0.1'\nbackend_port1 = {}\nbackend_weight1 = 1\n{settings}\n",
            primary.port(),
            standby.port()
        );
        let mut command = primary.as_owner(&daemon("pgpool"));
        command.args(["-n", "-f"]).arg(primary.write("pgpool.conf", config));
        command.arg("-F").arg(primary.write("pcp.conf", "")).stderr(Stdio::null());
        let url = format!("postgresql://postgres@127.0.0.1:{port}/postgres");
        let pgpool = Self { process: command.spawn().unwrap(), url };
        eventually("Pgpool-II answers", || Sql::try_connect(&pgpool.url).is_ok());
        pgpool
    }
}

impl Drop for Pgpool {
    fn drop(&mut self) {
        // It then ends its own children.
        send_signal(self.process.id(), Signal::INT);
        let _ = self.process.wait();
    }
}

/// `prod` leads through the Pgpool-II, to a primary and the standby.
fn behind_pgpool(production: &Production, settings: &str) -> (Pgpool, Cluster) {
    let standby = production.cluster.standby();
    let pgpool = Pgpool::start(&production.cluster, &standby, settings);
    assert_eq!(Sql::connect(&pgpool.url).value("SELECT current_setting('in_hot_standby')"), "on");
    production.connect_to(&pgpool.url, &[]);
    (pgpool, standby)
}

#[test]
fn every_command_works_through_pgpool_with_a_standby() {
    let production = Production::new();
    production.admin.execute(
        "CREATE TABLE big AS SELECT generate_series(1, 9000) id; CREATE SEQUENCE s; GRANT ALL ON s TO reader;
         ALTER ROLE reader SET DateStyle = 'German'",
    );
    let _servers = behind_pgpool(&production, "");
    let query = |sql: &str, flags: &[&str]| production.run(&[&["query", sql], flags].concat());

    for _ in 0..10 {
        query("SELECT count(*) FROM a", &[]).ok().prints("100\n");
    }
    // The settings reach the server that runs the statement.
    query("SELECT date '2026-01-02' FROM a WHERE id = $1", &["-p", "1"])
        .ok()
        .prints("2026-01-02\n");
    query("SELECT nextval('s')", &[]).exits(4);
    let misspelt = "SELECT count(*) FROM a WHERE note = 'ROW 1'";
    let in_time = query(misspelt, &[]).ok();
    assert!(!in_time.stderr.contains("failed"), "{in_time:?}");
    query(misspelt, &["--checks", "all"]).ok().says("caution");
    query("TABLE big", &["-o", "big.parquet", "--jobs", "2"]).ok().says("9000 rows").says("2 jobs");
    assert!(production.run(&["schema"]).ok().stdout.contains("a 100 rows"));
    assert!(production.run(&["find", "row 7", "--exact"]).ok().stdout.contains("row 7"));
    production.run(&["doctor"]).ok();

    let batch = production.spawn(&["query", &format!("{ENDLESS};").repeat(8), "--snapshot"]);
    production.await_session("wait_event = 'PgSleep'");
    production.stall("a").into_iter().for_each(Blocked::succeeds);
    let ran = finish(batch).exits(1);
    assert!(ran.stdout.contains("gave way") && !ran.stdout.contains("proxy"), "{ran:?}");
}

/// Pgpool-II does not tell the server that a client has gone.
#[test]
fn an_mcp_server_that_is_stopped_cancels_its_queries_through_pgpool() {
    let production = Production::new();
    let _servers = behind_pgpool(&production, "");
    for signal in [None, Some(Signal::TERM)] {
        let mut client = Client::start(&production.space);
        let call = json!({ "name": "query", "arguments": { "sql": ENDLESS } });
        client.send(json!({ "id": 99, "method": "tools/call", "params": call }));
        production.await_session("wait_event = 'PgSleep'");
        signal.inspect(|&signal| send_signal(client.server.id(), signal));
        drop(client);
        assert_eq!(production.sessions("wait_event = 'PgSleep'"), 0);
    }
}

/// Each fault that this guards against depends on where Pgpool-II's reads cut the requests, so their
/// lengths vary.
#[test]
fn through_pgpool_every_statement_has_its_settings_whatever_failed_before_it() {
    let production = Production::new();
    let _servers = behind_pgpool(&production, "");
    let wide = String::from_iter((0..300).map(|at| format!(", id AS one_of_many_columns_{at}")));
    for round in 0..12 {
        let padding = "x".repeat(round * 150);
        let zone = format!("SELECT current_setting('TimeZone') WHERE '{padding}' <> '-'");
        let script = format!(
            "SET TIME ZONE 'Asia/Tokyo'; {zone}; SELECT 1 / 0; {zone}; SELECT nothing; {zone}; SHOW TimeZone;
             SELECT current_setting('TimeZone') {wide} FROM a LIMIT 1; SELECT 1 / (id - 50) FROM a"
        );
        for flags in [&[][..], &["--snapshot"]] {
            let ran =
                production.run(&[&["query", &script, "--inline-bytes", "99kB"], flags].concat());
            let count = |text: &str| ran.stdout.matches(text).count();
            assert_eq!((count("\nAsia/Tokyo"), count("division by zero")), (5, 2), "{ran:?}");
        }
    }
}

#[test]
fn a_pgpool_that_would_run_a_statement_without_its_settings_is_refused() {
    let production = Production::new();
    let _servers = behind_pgpool(&production, "disable_load_balance_on_write = off");
    let sql = "SET TIME ZONE 'Asia/Tokyo'; SELECT current_setting('TimeZone')";
    production.run(&["query", sql]).exits(3).says("disable_load_balance_on_write");
}

#[test]
fn pgbouncers_statement_mode_is_named_as_the_cause() {
    let production = Production::new();
    let pooler = Pooler::start_with(&production.cluster, "pool_mode = statement");
    production.connect_to(&pooler.url, &[]);
    for args in [&["query", "SELECT 1"][..], &["schema"], &["doctor"]] {
        let ran = production.run(args).exits(1).says("pool_mode is statement");
        assert!(!ran.stderr.contains("server is up"), "{ran:?}");
    }
}

#[test]
fn a_timeout_with_many_statements_queued_stops_them_through_pgbouncer() {
    let production = Production::new();
    let pooler = Pooler::start(&production.cluster);
    production.connect_to(&pooler.url, &[]);
    let ran =
        production.run(&["query", &"SELECT pg_sleep(600);".repeat(30), "--timeout", "3s"]).exits(4);
    assert!(!ran.stdout.contains("proxy"), "{ran:?}");
    eventually("they stop", || production.sessions("wait_event = 'PgSleep'") == 0);
}
