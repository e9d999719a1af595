//! Servers that are silent, absent, foreign or forbidden.

use std::fs::{self, Permissions};
use std::io::{Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::thread;

use rustix::process::geteuid;

use super::cluster::free_port;
use super::trial::{PASSWORD, Trial};
use crate::support::{BINARY, Run, Workspace};

/// Answers its one client's first requests with `replies`, and then says nothing more.
fn scripted_server(replies: &'static [&'static [u8]]) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        let (mut client, _) = listener.accept().unwrap();
        let mut replies = replies.iter();
        while matches!(client.read(&mut [0; 4096]), Ok(1..)) {
            let _ = client.write_all(replies.next().copied().unwrap_or_default());
        }
    });
    format!("postgres://ann:{PASSWORD}@127.0.0.1:{port}/shop?connect_timeout=1")
}

#[test]
fn silence_times_out_at_every_stage() {
    const ASKS_FOR_PASSWORD: &[u8] = b"R\0\0\0\x08\0\0\0\x03";
    let space = Workspace::without_database();
    let stages: [&[&[u8]]; 4] = [&[], &[b"S"], &[b"N"], &[b"N", ASKS_FOR_PASSWORD]];
    thread::scope(|scope| {
        for replies in stages {
            let trial = Trial::new(&space, scripted_server(replies));
            scope.spawn(move || trial.ours().exits(3).says("timed out after 1 s"));
        }
    });
}

#[test]
fn an_absent_or_foreign_server_is_named_and_has_no_sqlstate() {
    let space = Workspace::without_database();
    let web = scripted_server(&[b"HTTP/1.1 400 Bad Request\r\n\r\n"]);
    Trial::new(&space, web).ours().exits(3).says("did not answer as PostgreSQL does");

    let port = free_port();
    let url = format!("postgres://ann:{PASSWORD}@127.0.0.1:{port}/shop");
    let mut query = space.command(&["query", "SELECT 1", "--json", "-d", &url]);
    let ran = query.env("CTXD_TRACE", "trace").run().exits(3).says(&format!("127.0.0.1:{port}"));
    assert_eq!(ran.json()["error"]["code"], "connect");
    assert!(ran.json()["error"]["sqlstate"].is_null());
    assert!(!(format!("{ran:?}") + &space.read("trace")).contains(PASSWORD));
}

#[test]
fn a_password_that_slipped_into_another_value_is_not_shown() {
    let space = Workspace::without_database();
    let here = space.path("").display().to_string();
    for (variable, value) in [
        ("DATABASE_URL", format!("host={here};user=ann;password={PASSWORD}")),
        ("DATABASE_URL", format!("host={here} dbname= password={PASSWORD}")),
        ("DATABASE_URL", format!("service=shop;Pwd={PASSWORD}")),
        ("DATABASE_URL", format!("postgresql:///shop&password={PASSWORD}")),
        ("PGDATABASE", format!("postgres://ann:{PASSWORD}@h/shop")),
    ] {
        let mut query = space.command(&["query", "SELECT 1", "--json"]);
        query.env("PGHOST", &here).env(variable, value).env("CTXD_TRACE", "trace");
        let ran = query.run().exits(2).says("seems to hold a password");
        assert!(!(format!("{ran:?}") + &space.read("trace")).contains(PASSWORD));
    }
}

#[test]
fn a_forbidden_socket_points_at_the_sandbox() {
    let space = Workspace::without_database();
    let socket = space.path(".s.PGSQL.5432");
    let _listener = UnixListener::bind(&socket).unwrap();
    fs::set_permissions(&socket, Permissions::from_mode(0o000)).unwrap();
    let mut command = space.program(BINARY);
    if geteuid().is_root() {
        // Without this capability root obeys a file's mode, as a sandboxed process does.
        command = space.program("setpriv");
        command.args(["--bounding-set=-dac_override", "--inh-caps=-dac_override", BINARY]);
    }
    let target = format!("host={} user=ann", space.path("").display());
    command
        .args(["query", "SELECT 1", "-d", &target])
        .run()
        .exits(3)
        .says("if this is a sandbox, ask the user");
}
