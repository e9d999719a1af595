//! Poolers, proxies and servers with habits of their own, each a filter on the messages of a real server.

use std::io::{self, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use rustix::process::Signal;

use super::cluster::Cluster;
use crate::support::{Ran, Workspace, eventually, send_signal};

const CANCEL_REQUEST: [u8; 4] = 80_877_102u32.to_be_bytes();

#[derive(Clone, Copy)]
enum Habit {
    /// As Supavisor before 2.10: the server goes back to the pool at its first idle ReadyForQuery,
    /// and the replies to whatever was sent behind that are lost.
    DropsRepliesAfterIdle,
    IgnoresCancels,
    /// As pgcat with its statement cache: ParseComplete comes from the proxy, ahead of other replies.
    AnswersParseEarly,
    /// Reports a parameter at login, and does not understand `SET LOCAL`.
    Announces(&'static str),
}

/// Returns a URL that leads to `cluster` through the proxy.
fn proxy(cluster: &Cluster, habit: Habit) -> String {
    let (listener, port) = (TcpListener::bind("127.0.0.1:0").unwrap(), cluster.port());
    let url =
        format!("postgres://postgres@{}/postgres?sslmode=disable", listener.local_addr().unwrap());
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            thread::spawn(move || relay(client, TcpStream::connect(("127.0.0.1", port))?, habit));
        }
    });
    url
}

/// `tagged` is false for the first message, which has no tag.
fn read_message(from: &mut impl Read, tagged: bool) -> io::Result<Vec<u8>> {
    let mut message = vec![0; 4 + usize::from(tagged)];
    from.read_exact(&mut message)?;
    let length = u32::from_be_bytes(*message.last_chunk().unwrap());
    from.take(u64::from(length) - 4).read_to_end(&mut message)?;
    Ok(message)
}

fn relay(client: TcpStream, server: TcpStream, habit: Habit) -> io::Result<()> {
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let first = read_message(&mut &client, false)?;
    if first[4..8] == CANCEL_REQUEST && matches!(habit, Habit::IgnoresCancels) {
        return Ok(());
    }
    (&server).write_all(&first)?;
    let owed = Arc::new(AtomicUsize::new(1));
    let (from, to, asked) = (client.try_clone()?, server.try_clone()?, owed.clone());
    let parses = Arc::new(AtomicUsize::new(0));
    let parsed = parses.clone();
    thread::spawn(move || {
        let mut from = BufReader::new(from);
        while let Ok(mut message) = read_message(&mut from, true) {
            asked.fetch_add(usize::from(b"QS".contains(&message[0])), Ordering::SeqCst);
            parsed.fetch_add(usize::from(message[0] == b'P'), Ordering::SeqCst);
            let setting = memchr::memmem::find(&message, b"\nSET LOCAL");
            if let (Habit::Announces(_), Some(at)) = (habit, setting) {
                message[at + 1] = b'X';
            }
            (&to).write_all(&message)?;
        }
        to.shutdown(Shutdown::Write)
    });
    let mut replies = BufReader::new(&server);
    while let Ok(message) = read_message(&mut replies, true) {
        let is_ready = message[0] == b'Z';
        let has_more = is_ready && owed.fetch_sub(1, Ordering::SeqCst) > 1;
        if let (Habit::Announces(parameter), b'K') = (habit, message[0]) {
            let length = (parameter.len() as u32 + 4).to_be_bytes();
            (&client).write_all(&[b"S", &length[..], parameter.as_bytes()].concat())?;
        }
        if let (Habit::AnswersParseEarly, b'1') = (habit, message[0]) {
            (&client).write_all(&message.repeat(parses.swap(0, Ordering::SeqCst)))?;
            continue;
        }
        (&client).write_all(&message)?;
        // Hanging up, where the real one stays silent, fails the test at once.
        if matches!(habit, Habit::DropsRepliesAfterIdle) && has_more && message[5] == b'I' {
            break;
        }
    }
    client.shutdown(Shutdown::Both)
}

#[test]
fn every_command_works_where_replies_after_an_idle_moment_are_dropped() {
    let (cluster, space) = (Cluster::start(), Workspace::without_database());
    cluster.sql().execute("CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE pet AS SELECT n, 'calm'::mood FROM generate_series(1, 9000) n");
    let url = proxy(&cluster, Habit::DropsRepliesAfterIdle);
    space.write("docs/a.md", "# Steps\nrollback\n");
    space.write("k.csv", "n\n1\n");
    let run = |args: &[&str]| space.run(&[args, &["-d", &url]].concat());
    let overview = run(&["schema"]).ok().stdout;
    assert!(overview.contains("pet 9000 rows"), "{overview}");
    run(&["query", "SELECT nn FROM pet"]).exits(1).says("pet has: n, mood");
    run(&["query", "SELECT sum(a.n) FROM pet a, pet b WHERE b.n < 3"]).ok().says("fan_out");
    for command in [
        "doctor",
        "find calm",
        "query SHOW\\ port\\;TABLE\\ pet --snapshot",
        "query TABLE\\ pet -o p.parquet -j 2",
        "query TABLE\\ k --with k=k.csv",
        "slices refresh p.parquet",
        "init",
        "init",
        "folders add docs --name D",
        "folders add docs --name E",
        "folders scan",
        "folders index",
        "folders list",
        "files search rollback",
        "files grep rollbak",
        "files pull D out",
        "folders remove D",
    ] {
        let words = shlex::split(command).unwrap();
        let ran = run(&Vec::from_iter(words.iter().map(String::as_str)));
        assert!(!ran.stderr.contains("connection"), "{command}: {ran:?}");
        assert_eq!(ran.status, Some(0), "{command}: {ran:?}");
    }
}

#[test]
fn the_guard_judges_alike_where_parses_are_answered_early() {
    let (cluster, space) = (Cluster::start(), Workspace::without_database());
    let url = proxy(&cluster, Habit::AnswersParseEarly);
    let query = |sql: &str| space.run(&["query", sql, "-d", &url]);
    query("SELECT 7").ok().prints("7\n");
    assert_eq!(query("SELECT 7 n; SELECT 7 n").ok().stdout, "## 1\nn\n7\n## 2\nn\n7\n");
    query("SELECT 7 INTO t").exits(4).says("creates a table");
}

#[test]
fn a_cancellation_that_a_proxy_drops_is_not_claimed() {
    let (cluster, space) = (Cluster::start(), Workspace::without_database());
    let sleepers = || {
        cluster.sql().value("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
    };
    let interrupt = |url: &str| {
        let mut query = space.command(&["query", "SELECT pg_sleep(600)", "-d", url]);
        let query = query.stderr(Stdio::piped()).spawn().unwrap();
        eventually("the query sleeps", || sleepers() == "1");
        send_signal(query.id(), Signal::INT);
        Ran::from(query.wait_with_output().unwrap()).exits(130)
    };
    interrupt(&cluster.url()).says("was cancelled");
    let ran = interrupt(&proxy(&cluster, Habit::IgnoresCancels)).says("may still be running");
    assert!(!ran.stderr.contains("was cancelled"));
}

#[test]
fn a_server_that_is_not_supported_is_named() {
    let (cluster, space) = (Cluster::start(), Workspace::without_database());
    for (parameter, name) in [
        ("server_version\x008.0.2\0", "Redshift"),
        ("crdb_version\0CockroachDB CCL v25.1.0\0", "CockroachDB"),
        ("server_version\x0011.22\0", "PostgreSQL 11.22"),
    ] {
        let url = proxy(&cluster, Habit::Announces(parameter));
        let said = format!("{name}, which is not supported; use PostgreSQL 12");
        space.run(&["query", "SELECT 1", "-d", &url]).exits(1).says(&said);
        space.run(&["schema", "-d", &url]).exits(1).says(&said);
        assert!(space.run(&["doctor", "-d", &url]).ok().stdout.contains(&said));
    }
}
