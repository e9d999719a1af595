//! Creating, starting and stopping the server, one process at a time.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::fs::{Access, access};
use rustix::io::{Errno, FdFlags, fcntl_setfd};
use rustix::process::{Pid, Signal, kill_process};

use super::account::Account;
use super::binaries::Binaries;
use super::failure::failure;
use super::layout::{Layout, PORT, append_to, write_file};
use super::presence::{LOCK_MARK, Presence, Socket};
use super::role::Role;
use crate::error::{Error, IoContext, Result};
use crate::hint::Hint;
use crate::home::{Home, create_private_folder};
use crate::text::size;

/// Covers recovery after a crash.
pub const START_WAIT: Duration = Duration::from_secs(120);
const PROVISION: &str = include_str!("../../../sql/local/provision.sql");
const SETTINGS: &str = include_str!("../../../sql/local/server.conf");
const STAGING_PREFIX: &str = "new-data-";
/// What a new cluster takes, with a little to spare.
const NEEDED_BYTES: u64 = 64_000_000;
/// How long a server that does not answer gets to finish starting or dying.
const SETTLE_WAIT: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(25);

/// Leaves a server that answers, and starts one only if none can be running.
pub fn start(home: &Home) -> Result<()> {
    let layout = Layout::find(home);
    if layout.try_socket() == Socket::Forbidden {
        return Err(out_of_reach(layout.presence(), "forbids its socket"));
    }
    // Plain lack of permission has another code.
    let place = home.path().ancestors().find(|folder| folder.exists()).unwrap_or(home.path());
    if let Err(Errno::ROFS | Errno::PERM) = access(place, Access::WRITE_OK) {
        return Err(match layout.presence() {
            Presence::Absent => failure(format!(
                "cannot start the local database: {} is read-only here, as in a sandbox",
                home.path().display()
            ))
            .with_hint(Hint::StartOutside),
            presence => out_of_reach(presence, "hides its socket"),
        });
    }
    let _turn = take_turn(home)?;
    let (layout, account) = Layout::create(home)?;
    let asked = Instant::now();
    loop {
        match (layout.presence(), layout.try_socket()) {
            (Presence::Absent, _) => break,
            (_, Socket::Answers) => return layout.trusted_socket_folder().map(drop),
            (found @ Presence::Own(pid), _) if layout.is_socket_hidden(pid) => {
                return Err(out_of_reach(found, "hides its socket"));
            }
            _ if asked.elapsed() < SETTLE_WAIT => std::thread::sleep(POLL),
            // Its socket was cleaned away, and only a new server makes another.
            (Presence::Own(pid), _) => shut_down(&layout, pid)?,
            (Presence::Unseen, Socket::Dead) => {
                return Err(failure(
                    "the local database has died, and some of its sessions still run",
                )
                .with_hint("try again in a moment; if it lasts, end those postgres processes"));
            }
            (Presence::Unseen, _) => {
                return Err(out_of_reach(Presence::Unseen, "hides its socket").with_detail(
                    format!("if no postgres runs on it, delete {}", layout.pid_path().display()),
                ));
            }
        }
    }
    let binaries = Binaries::obtain(layout.root(), account, layout.version()?)?;
    Cluster { layout, account, binaries }.launch()
}

pub fn stop(home: &Home) -> Result<()> {
    let layout = Layout::find(home);
    if layout.version()?.is_none() {
        return Ok(());
    }
    // A read-only home does not keep a server from being stopped.
    let _turn = take_turn(home).ok();
    let (layout, _) = Layout::create(home)?;
    match layout.presence() {
        Presence::Absent => Ok(()),
        Presence::Own(pid) => shut_down(&layout, pid),
        Presence::Unseen => Err(out_of_reach(Presence::Unseen, "hides its process")),
    }
}

fn take_turn(home: &Home) -> Result<File> {
    let path = home.create()?.join("local.lock");
    let lock = append_to(&path).map_err(|error| {
        error.with_hint(Hint::UnlessSandboxed("set CTXD_HOME to a writable folder"))
    })?;
    lock.lock().cannot("lock", &path)?;
    Ok(lock)
}

fn out_of_reach(presence: Presence, obstacle: &str) -> Error {
    let state = if presence == Presence::Absent { "is not started" } else { "is running" };
    failure(format!("the local database {state}, and a sandbox {obstacle}"))
        .with_hint(Hint::LeaveSandbox)
}

/// Not through pg_ctl, which would read the pid file anew and believe it.
fn shut_down(layout: &Layout, pid: Pid) -> Result<()> {
    const FAST_SHUTDOWN: Signal = Signal::INT;
    if kill_process(pid, FAST_SHUTDOWN) == Err(Errno::PERM) {
        return Err(out_of_reach(Presence::Own(pid), "forbids stopping it"));
    }
    let asked = Instant::now();
    while layout.presence() != Presence::Absent {
        if asked.elapsed() > START_WAIT {
            return Err(failure("the local database does not stop")
                .with_hint(format!("see {}", layout.log().display())));
        }
        std::thread::sleep(POLL);
    }
    Ok(())
}

struct Cluster {
    layout: Layout,
    account: Account,
    binaries: Binaries,
}

impl Cluster {
    fn launch(&self) -> Result<()> {
        if self.layout.version()?.is_none() {
            self.initialize().map_err(|error| self.unless_full(error))?;
        }
        create_private_folder(&self.layout.socket_folder(), self.account.uid)?;
        self.layout.clear_remains();
        self.write_settings().map_err(|error| self.unless_full(error))?;

        let data = self.layout.data();
        let folder = File::open(&data).cannot("open", &data)?;
        // Every process of the server inherits it. A disk without locks leaves the other evidence.
        if folder.lock().is_ok() {
            fcntl_setfd(&folder, FdFlags::empty()).cannot("lock", &data)?;
        }
        let wait = format!("--timeout={}", START_WAIT.as_secs());
        self.run(
            "start",
            self.command("pg_ctl", &data).args(["start", "--wait", "--silent", &wait]),
        )
        .map_err(|error| self.unless_full(error))
    }

    /// A full disk may have had no room for the log's line that says so.
    fn unless_full(&self, error: Error) -> Error {
        let root = self.layout.root();
        match rustix::fs::statvfs(root).map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize)) {
            Ok(free @ ..NEEDED_BYTES) => failure(format!(
                "the disk of {} is too full for the local database: {} free, and it needs {}",
                root.display(),
                size(free),
                size(NEEDED_BYTES)
            ))
            .with_hint("free some space, or set CTXD_HOME to a folder on another disk"),
            _ => error,
        }
    }

    fn write_settings(&self) -> Result<()> {
        let socket = self.layout.socket_folder();
        let place = format!("port = {PORT}\nunix_socket_directories = '{}'\n", socket.display());
        write_file(&self.layout.settings(), &[SETTINGS, &place, LOCK_MARK].concat())
    }

    /// Builds the data folder under another name, so that `data` is either whole or absent.
    fn initialize(&self) -> Result<()> {
        let root = self.layout.root();
        for entry in fs::read_dir(root).cannot("read", root)?.flatten() {
            if entry.file_name().to_string_lossy().starts_with(STAGING_PREFIX) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        let staging = root.join(format!("{STAGING_PREFIX}{}", std::process::id()));
        let initdb = |locale: &str| {
            let mut initdb = self.command("initdb", &staging);
            initdb.args([
                "--auth-local=trust",
                "--auth-host=reject",
                "--encoding=UTF8",
                "--no-instructions",
            ]);
            self.run("create", initdb.args(["--username", Role::Owner.name(), "--locale", locale]))
        };
        // Both know Unicode letters. The first also sorts as `LC_ALL=C sort` does, but macOS lacks it.
        initdb("C.UTF-8").or_else(|first| {
            initdb("en_US.UTF-8").map_err(|second| {
                // Where the second is missing too, its complaint would hide the true cause.
                if second.0.details.concat().contains("invalid locale") { first } else { second }
            })
        })?;

        let settings = staging.join("postgresql.conf");
        writeln!(append_to(&settings)?, "include = '../server.conf'").cannot("write", &settings)?;
        self.write_settings()?;

        let mut script = tempfile::tempfile_in(root).cannot("write in", root)?;
        script
            .write_all(PROVISION.as_bytes())
            .and_then(|()| script.rewind())
            .cannot("write in", root)?;
        let mut single_user = self.command("postgres", &staging);
        self.run(
            "create",
            single_user.args(["--single", "-c", "exit_on_error=on", "postgres"]).stdin(script),
        )?;
        fs::rename(&staging, self.layout.data()).cannot("create", &self.layout.data())
    }

    fn command(&self, program: &str, data: &Path) -> Command {
        let mut command = self.account.command(&self.binaries.program(program));
        // pg_ctl would paste a `-D` path into a shell command. Its own process group keeps the
        // caller's Ctrl-C from a server that others are waiting for.
        command.env("PGDATA", data).process_group(0);
        command
    }

    /// Output goes to the log: a server that inherited our pipes would keep the caller waiting.
    fn run(&self, verb: &str, command: &mut Command) -> Result<()> {
        let path = self.layout.log();
        let log = append_to(&path)?;
        let start = log.metadata().map_or(0, |found| found.len() as usize);
        let status = command.stdout(log.try_clone().cannot("open", &path)?).stderr(log).status();
        if status.cannot("run", Path::new(command.get_program()))?.success() {
            return Ok(());
        }
        let logged = fs::read(&path).unwrap_or_default();
        let logged = String::from_utf8_lossy(logged.get(start..).unwrap_or_default());
        let lines: Vec<&str> = logged.lines().filter(|line| !line.is_empty()).collect();
        Err(failure(format!("cannot {verb} the local database"))
            .with_detail(lines[lines.len().saturating_sub(5)..].join("\n"))
            .with_hint(format!("the whole log is {}", path.display())))
    }
}
