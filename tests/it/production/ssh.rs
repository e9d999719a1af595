//! `backend add --ssh`, against OpenSSH's own server on loopback.

use std::fs;
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, geteuid, kill_process_group, test_kill_process};

use super::{Blocked, ENDLESS, Production, finish};
use crate::connections::cluster::{Cluster, daemon, free_port};
use crate::support::{Ran, Run, Workspace, eventually, send_signal};

/// ssh finds `~/.ssh` by the user database and not by `HOME`, so one on the `PATH` names our config.
const PREPARE: &str = r#"
    for key in host_key user_key stranger_key; do ssh-keygen -q -t ed25519 -N '' -f $key; done
    mkdir bin
    printf '#!/bin/sh\necho $$ >> %s/pids\nexec %s -F %s/ssh_config "$@"\n' "$PWD" "$(command -v ssh)" "$PWD" > bin/ssh
    chmod +x bin/ssh
    echo "trusted $(cat host_key.pub)" > known_hosts
"#;

/// A server that the hosts `bastion`, `beyond` (through a jump), `stranger` and `unknown` lead to.
struct Bastion {
    production: Production,
    sshd: Child,
}

impl Bastion {
    fn before(production: Production) -> Self {
        let (space, port) = (&production.space, free_port());
        space.bash(PREPARE).ok();
        let here = space.path("").display().to_string();
        space.write(
            "sshd_config",
            format!(
                "ListenAddress 127.0.0.1:{port}\nHostKey {here}host_key\nPidFile none\nStrictModes no\n\
                 AuthorizedKeysFile {here}user_key.pub\nPermitOpen 127.0.0.1:* localhost:*\nForceCommand false\n\
                 PasswordAuthentication no\nKbdInteractiveAuthentication no\n"
            ),
        );
        space.write(
            "ssh_config",
            format!(
                "Host beyond\n ProxyJump bastion\nHost unknown\n HostKeyAlias unknown\n\
                 Host stranger\n IdentityFile {here}stranger_key\nHost !stranger *\n IdentityFile {here}user_key\n\
                 Host *\n HostName 127.0.0.1\n Port {port}\n HostKeyAlias trusted\n IdentitiesOnly yes\n\
                 IdentityAgent none\n UserKnownHostsFile {here}known_hosts\n"
            ),
        );
        if geteuid().is_root() {
            // Its service would make this, for the processes that drop their privileges.
            fs::create_dir_all("/run/sshd").unwrap();
        }
        let mut sshd = space.program(daemon("sshd"));
        let sshd =
            sshd.args(["-D", "-e", "-f"]).arg(space.path("sshd_config")).stderr(Stdio::null());
        let bastion = Self { sshd: sshd.spawn().unwrap(), production };
        eventually("sshd listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        bastion.through("bastion");
        bastion
    }

    fn through(&self, host: &str) {
        self.production.connect_to(&self.production.cluster.url(), &["--ssh", host]);
    }

    fn command(&self, args: &[&str]) -> Command {
        let space = &self.production.space;
        let path = format!("{}:{}", space.path("bin").display(), std::env::var("PATH").unwrap());
        let mut command = space.command(args);
        command.env("PATH", path).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Also checks that it leaves no ssh behind.
    #[track_caller]
    fn run(&self, args: &[&str]) -> Ran {
        self.finish(self.command(args).spawn().unwrap())
    }

    #[track_caller]
    fn finish(&self, child: Child) -> Ran {
        let ran = finish(child);
        assert_eq!(self.living(), [0; 0], "{ran:?}");
        ran
    }

    /// The ssh processes that our commands started and that still run, the oldest first.
    fn living(&self) -> Vec<u32> {
        let pids = fs::read_to_string(self.production.space.path("pids")).unwrap_or_default();
        let runs = |pid: &u32| {
            let state =
                Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).run().stdout;
            test_kill_process(Pid::from_raw(pid.cast_signed()).unwrap()).is_ok()
                && !state.starts_with('Z')
        };
        pids.lines().map(|pid| pid.parse().unwrap()).filter(runs).collect()
    }

    fn sleeping(&self, args: &[&str]) -> Child {
        use std::os::unix::process::CommandExt;
        let child =
            self.command(&[&["query", ENDLESS], args].concat()).process_group(0).spawn().unwrap();
        self.production.await_session("wait_event = 'PgSleep'");
        child
    }
}

impl Drop for Bastion {
    fn drop(&mut self) {
        let _ = self.sshd.kill();
        let _ = self.sshd.wait();
    }
}

#[test]
fn queries_tls_jobs_and_a_jump_host_work_through_ssh() {
    let keys = Workspace::without_database();
    keys.bash(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=localhost \
         -keyout server.key -out server.crt",
    )
    .ok();
    let bastion = Bastion::before(Production::on(Cluster::start_with(|cluster| {
        for name in ["server.crt", "server.key"] {
            cluster.write(name, keys.read(name));
        }
        cluster.configure("ssl = on");
    })));
    let production = &bastion.production;
    production.admin.execute("CREATE TABLE big AS SELECT generate_series(1, 40000) id");

    for host in ["bastion", "beyond"] {
        bastion.through(host);
        bastion.run(&["query", "SELECT count(*) FROM a"]).ok().prints("100\n");
    }
    assert!(production.run(&["backend", "list"]).stdout.contains("through ssh beyond"));
    assert!(bastion.run(&["doctor"]).ok().stdout.contains("ssh protects"));

    let verified =
        format!("?sslmode=verify-full&sslrootcert={}", keys.path("server.crt").display());
    let url = production.cluster.url() + &verified;
    production.connect_to(&url, &["--ssh", "bastion"]);
    bastion.run(&["query", "SELECT 1"]).exits(3).says("certificate");
    production.connect_to(&url.replace("127.0.0.1", "localhost"), &["--ssh", "bastion"]);
    let encrypted = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
    bastion.run(&["query", encrypted]).ok().prints("t\n");
    bastion.run(&["query", "TABLE big", "-o", "big.tsv", "--jobs", "3"]).ok().says("3 jobs");
    bastion.run(&["slices", "refresh", "big.tsv"]).ok();
    assert_eq!(production.space.read("big.tsv").lines().count(), 40000);
    bastion.run(&["query", ENDLESS, "--timeout", "5s"]).exits(4);
    eventually("the cancellation arrives", || {
        production.cluster.log().contains("due to user request")
    });
}

#[test]
fn a_call_through_ssh_is_cancelled_gives_way_and_leaves_no_process() {
    let bastion = Bastion::before(Production::new());
    let production = &bastion.production;
    let is_quiet = || production.sessions("usename = 'reader'") == 0;

    // As Ctrl-C does, to the whole of the foreground group.
    let query = bastion.sleeping(&[]);
    kill_process_group(Pid::from_child(&query), Signal::INT).unwrap();
    bastion.finish(query).exits(130).says("was cancelled");
    assert!(production.cluster.log().contains("due to user request"));

    eventually("its sessions end", is_quiet);
    let query = bastion.sleeping(&[]);
    production.stall("a").into_iter().for_each(Blocked::succeeds);
    bastion.finish(query).exits(1).says("gave way");

    eventually("its sessions end", is_quiet);
    let query = bastion.sleeping(&[]);
    send_signal(query.id(), Signal::KILL);
    finish(query);
    eventually("ssh ends by itself", || bastion.living().is_empty() && is_quiet());
}

#[test]
fn a_tunnel_that_dies_keeps_the_earlier_file() {
    let bastion = Bastion::before(Production::new());
    bastion.run(&["query", "SELECT 'earlier'", "-o", "out.tsv"]).ok();
    let export = bastion.sleeping(&["-o", "out.tsv"]);
    send_signal(bastion.living()[0], Signal::KILL);
    bastion.finish(export).exits(1).says("the ssh tunnel closed");
    assert_eq!(bastion.production.space.read("out.tsv"), "earlier\n");
}

#[test]
fn sshs_own_complaint_is_shown() {
    let bastion = Bastion::before(Production::new());
    let fails = || bastion.run(&["query", "SELECT 1"]).exits(3).says("must work without a prompt");
    bastion.through("stranger");
    fails().says("Permission denied");
    bastion.through("unknown");
    fails().says("Host key verification failed");
    let closed = format!("postgresql://postgres@127.0.0.1:{}/postgres", free_port());
    bastion.production.connect_to(&closed, &["--ssh", "bastion"]);
    fails().says("Connection refused");
    bastion
        .command(&["query", "SELECT 1"])
        .env("PATH", "/nowhere")
        .run()
        .exits(3)
        .says("cannot run ssh");
}

#[test]
fn a_host_that_ssh_could_misread_is_refused() {
    let space = Workspace::without_database();
    let add = |url: &str, host: &str| {
        space.run(&["backend", "add", "prod", url, &format!("--ssh={host}")])
    };
    for host in
        ["-oProxyCommand=true", "-v", "me@-v", "ssh://-v", "", "two words", "$(true)", "me@"]
    {
        add("host=localhost", host).exits(2).says("not a plain [USER@]HOST");
    }
    add("host=localhost", "bastion:22").exits(2).says("ssh://");
    add("dbname=shop", "bastion").exits(2).says("localhost");
    add("host=localhost", "ssh://me@bastion:2222").ok();

    // The file may be edited by hand.
    space.bash(r#"sed -i.old 's|ssh://me@bastion:2222|-v|' "$CTXD_HOME/config.toml""#).ok();
    space.run(&["query", "SELECT 1", "-d", "prod"]).exits(2).says("not a plain");
}
