//! Whether a server runs on the data, by evidence that a reboot, a copy or a sandbox cannot fake.
//!
//! PostgreSQL's own pid file is none: it outlives its process, is copied with the data, and means
//! nothing in another PID namespace. So the server inherits a lock on its data folder.

use std::fs::{self, File, TryLockError};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use rustix::io::Errno;
use rustix::process::{Pid, geteuid, test_kill_process};

use super::account::Account;
use super::layout::Layout;

/// In `server.conf` if the last server to start was given the lock, as the first release's was not.
pub const LOCK_MARK: &str = "# The server holds a lock on its data folder.\n";

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Presence {
    /// None can be running.
    Absent,
    /// This process is a `postgres` that works in the data folder.
    Own(Pid),
    /// One runs, or may, and its process cannot be seen from here.
    Unseen,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Socket {
    Answers,
    /// Its file is there, and nobody listens.
    Dead,
    Missing,
    /// This process may not use it, whatever is behind it.
    Forbidden,
}

/// The lines of `postmaster.pid` that matter here.
struct PidFile {
    pid: Pid,
    data: PathBuf,
    /// In seconds since 1970.
    started: u64,
}

impl Layout {
    pub fn try_socket(&self) -> Socket {
        let is_ours = |owner: Account| geteuid().is_root() || owner.uid == geteuid();
        match UnixStream::connect(self.socket()).map_err(|cause| Errno::from_io_error(&cause)) {
            Ok(_) => Socket::Answers,
            Err(Some(Errno::CONNREFUSED)) => Socket::Dead,
            Err(Some(Errno::PERM | Errno::AFNOSUPPORT)) => Socket::Forbidden,
            Err(Some(Errno::ACCESS)) if Account::owning(self.root()).is_some_and(is_ours) => {
                Socket::Forbidden
            }
            Err(_) => Socket::Missing,
        }
    }

    pub fn presence(&self) -> Presence {
        let claim = self.pid_file();
        if let Some(claim) = claim.as_ref().filter(|claim| self.is_own(claim.pid)) {
            return Presence::Own(claim.pid);
        }
        let locking = File::open(self.data()).map(|folder| folder.try_lock_shared());
        let lock_settles = matches!(locking, Ok(Ok(())))
            && fs::read_to_string(self.settings()).is_ok_and(|text| text.contains(LOCK_MARK));
        let may_run = match self.try_socket() {
            _ if matches!(locking, Ok(Err(TryLockError::WouldBlock))) => true,
            Socket::Answers => true,
            Socket::Dead => false,
            Socket::Missing if self.trusted_socket_folder().is_ok() => false,
            // A sandbox may hide both the process and its socket.
            Socket::Missing | Socket::Forbidden => {
                !lock_settles
                    && claim.is_some_and(|it| it.data == self.data() && is_this_boot(it.started))
            }
        };
        if may_run { Presence::Unseen } else { Presence::Absent }
    }

    /// Whether the server `pid` still has the socket that this process cannot find.
    pub fn is_socket_hidden(&self, pid: Pid) -> bool {
        self.holds(r#"[ -e "/proc/$0/root$1" ]"#, pid, &self.socket())
    }

    /// Removes what a server that is [`Presence::Absent`] left, where PostgreSQL would believe it.
    pub fn clear_remains(&self) {
        // PostgreSQL handles a dead process itself, and then also looks for its orphans.
        let is_dead =
            |it: PidFile| it.data == self.data() && test_kill_process(it.pid) == Err(Errno::SRCH);
        if !self.pid_file().is_some_and(is_dead) {
            let _ = fs::remove_file(self.pid_path());
        }
        let _ = fs::remove_file(self.socket().with_added_extension("lock"));
    }

    pub fn pid_path(&self) -> PathBuf {
        self.data().join("postmaster.pid")
    }

    fn pid_file(&self) -> Option<PidFile> {
        let text = fs::read_to_string(self.pid_path()).ok()?;
        let mut lines = text.lines();
        let pid = Pid::from_raw(lines.next()?.parse().ok().filter(|&pid| pid > 0)?)?;
        Some(PidFile { pid, data: lines.next()?.into(), started: lines.next()?.parse().ok()? })
    }

    fn is_own(&self, pid: Pid) -> bool {
        let test = if cfg!(target_os = "linux") {
            r#"[ "/proc/$0/cwd" -ef "$1" ] && read -r name < "/proc/$0/comm" && [ "$name" = postgres ]"#
        } else {
            r#"PATH=$PATH:/usr/sbin lsof -a -p "$0" -c postgres -d cwd -- "$1""#
        };
        self.holds(test, pid, &self.data())
    }

    /// Asks as the server's user: in a container, root may not look into other users' processes.
    fn holds(&self, test: &str, pid: Pid, path: &Path) -> bool {
        Account::owning(self.root()).is_some_and(|account| {
            let mut shell = account.command(Path::new("/bin/sh"));
            shell.args(["-c", test, &pid.to_string()]).arg(path);
            shell.stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|it| it.success())
        })
    }
}

/// Where the system does not say, it may be.
fn is_this_boot(time: u64) -> bool {
    let counters = fs::read_to_string("/proc/stat").unwrap_or_default();
    let boot = counters.lines().find_map(|line| line.strip_prefix("btime ")?.parse().ok());
    boot.is_none_or(|boot: u64| time >= boot)
}
