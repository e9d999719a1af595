//! The restrictions of agents' sandboxes, made with bubblewrap.

use libc::sock_filter;

use super::{roomy, run_as_released, started, with_long_home};
use crate::support::{Ran, Workspace};

const WAYS_OUT: &str = "outside the sandbox";
const NO_SOCKETS: &str = "--seccomp 9";
const READ_ONLY_HOME: &str = r#"--ro-bind "$(dirname "$CTXD_HOME")" "$(dirname "$CTXD_HOME")""#;

/// Runs a shell command in a PID namespace of its own, with further `restrictions`.
fn inside(space: &Workspace, restrictions: &str, command: &str) -> Ran {
    let step = |code: u32, jf: u8, k: u32| sock_filter { code: code as u16, jt: 0, jf, k };
    let deny_socket = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ, 1, libc::SYS_socket as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let bytes = |it: sock_filter| {
        [&it.code.to_ne_bytes()[..], &[it.jt, it.jf], &it.k.to_ne_bytes()].concat()
    };
    space.write("filter", deny_socket.map(bytes).concat());
    space.bash(&format!(
        "bwrap --dev-bind / / --unshare-pid --proc /proc {restrictions} sh -c '{command}' 9< filter"
    ))
}

fn assert_leaves_the_server_alone(space: &Workspace, restrictions: &str) {
    let before = started(space);
    for command in ["query SHOW\\ port", "db start", "db stop"] {
        let ran = inside(space, restrictions, &format!("ctxd-skill {command}"));
        let ran = ran.exits(3).says("is running, and a sandbox").says(WAYS_OUT);
        assert!(!ran.stderr.contains("CTXD_HOME"));
    }
    let status =
        inside(space, restrictions, "ctxd-skill db status --json").ok().says(WAYS_OUT).json();
    assert!(status["running"] == true && status["reachable"] == false, "{status}");
    assert_eq!(started(space), before);
}

#[test]
fn forbidden_sockets_are_named_and_nothing_is_started() {
    let space = roomy();
    inside(&space, NO_SOCKETS, "ctxd-skill db start").exits(3).says("not started").says(WAYS_OUT);
    assert!(!space.home().exists());
    inside(&space, NO_SOCKETS, "ctxd-skill doctor -d host=$PWD 1>&2").exits(3).says(WAYS_OUT);

    assert_leaves_the_server_alone(&space, NO_SOCKETS);
    assert_leaves_the_server_alone(&space, &format!("{NO_SOCKETS} {READ_ONLY_HOME}"));
    run_as_released(&space);
    assert_leaves_the_server_alone(&space, NO_SOCKETS);
}

#[test]
fn a_hidden_socket_does_not_bring_a_second_server() {
    let space = with_long_home();
    let url = space.run(&["db", "url"]).ok().stdout;
    let folder = url.split(['=', '&']).nth(1).unwrap();
    let hidden = format!("--tmpfs {folder}");
    assert_leaves_the_server_alone(&space, &hidden);
    // Here its process is in sight, and must not be taken for one that has lost its socket.
    let before = started(&space);
    space
        .bash(&format!("bwrap --dev-bind / / {hidden} ctxd-skill db start"))
        .exits(3)
        .says(WAYS_OUT);
    assert_eq!(started(&space), before);
    run_as_released(&space);
    assert_leaves_the_server_alone(&space, &hidden);
    space.run(&["db", "stop"]).ok();
    std::fs::remove_dir_all(folder).unwrap();
}

#[test]
fn a_read_only_home_serves_once_the_server_runs_outside() {
    let space = roomy();
    let query = "ctxd-skill query \"SELECT 1\"";
    inside(&space, READ_ONLY_HOME, query).exits(3).says("`ctxd-skill db start` outside");
    space.run(&["db", "start"]).ok();
    inside(&space, READ_ONLY_HOME, query).ok().prints("1\n");
}

/// As after a reboot: its process is gone, and its pid means something else.
#[test]
fn a_server_that_ended_with_its_sandbox_starts_again() {
    let space = roomy();
    let load = r#"psql "$(ctxd-skill db url)" -c "CREATE TABLE kept AS SELECT 7""#;
    inside(&space, "--die-with-parent", load).ok();
    inside(&space, "--die-with-parent", "ctxd-skill query \"TABLE kept\"").ok().prints("7\n");
    space.run(&["query", "TABLE kept"]).ok().prints("7\n");
}

#[test]
fn a_full_disk_is_named() {
    let space = roomy();
    let small = r#"--size 12000000 --tmpfs "$PWD/disk" --setenv CTXD_HOME "$PWD/disk/home""#;
    inside(&space, small, "ctxd-skill db start").exits(3).says("too full").says("free some space");
}
