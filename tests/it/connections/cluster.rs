//! A throwaway server on a loopback port, for tests that need to configure or stop their own.

use std::fs::{self, OpenOptions, Permissions};
use std::io::Write;
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::process::geteuid;
use tempfile::TempDir;

use crate::support::{Run, Sql, pg_program};

/// Its superuser is `postgres`, whom it trusts. It stops on drop.
pub struct Cluster {
    root: TempDir,
    port: u16,
}

impl Cluster {
    pub fn start() -> Self {
        Self::start_with(|_| {})
    }

    /// `prepare` runs after initdb and before the first start.
    pub fn start_with(prepare: impl FnOnce(&Self)) -> Self {
        let mut cluster = Self::empty();
        let options = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
        cluster.program("initdb").args(options).arg(cluster.data()).run().ok();
        cluster.configure("fsync = off\nshared_buffers = 16MB\nlisten_addresses = '127.0.0.1'");
        prepare(&cluster);
        cluster.launch();
        cluster
    }

    /// A hot standby that streams from this server.
    pub fn standby(&self) -> Self {
        let mut standby = Self::empty();
        let mut backup = standby.program("pg_basebackup");
        backup.args(["-R", "--no-sync", "--checkpoint=fast", "-d", &self.url(), "-D"]);
        backup.arg(standby.data()).run().ok();
        standby.launch();
        standby
    }

    fn empty() -> Self {
        // Not under TMPDIR, which may be too long for a socket or closed to the server's user.
        let root = tempfile::Builder::new().prefix("ctxd-cluster-").tempdir_in("/tmp").unwrap();
        hand_over(root.path());
        Self { root, port: 0 }
    }

    /// Another test can take the port between our choosing it and the server's binding it.
    fn launch(&mut self) {
        let log = self.folder().join("log");
        for _ in 0..5 {
            self.port = free_port();
            let folder = self.folder().display();
            self.configure(&format!("port = {}\nunix_socket_directories = '{folder}'", self.port));
            if self.control().args(["start", "-w", "-l"]).arg(&log).run().status == Some(0) {
                return;
            }
        }
        panic!("the server did not start:\n{}", fs::read_to_string(log).unwrap_or_default());
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Holds the socket and the data directory.
    pub fn folder(&self) -> &Path {
        self.root.path()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder().join("log")).unwrap()
    }

    /// As a crash would.
    pub fn stop(&self) {
        let _ = self.control().args(["stop", "-w", "-m", "immediate"]).output();
    }

    fn data(&self) -> PathBuf {
        self.folder().join("data")
    }

    /// The superuser's URL over TCP.
    pub fn url(&self) -> String {
        format!("postgresql://postgres@127.0.0.1:{}/postgres", self.port)
    }

    pub fn sql(&self) -> Sql {
        Sql::connect(&self.url())
    }

    /// Appends to postgresql.conf.
    pub fn configure(&self, lines: &str) {
        let path = self.data().join("postgresql.conf");
        writeln!(OpenOptions::new().append(true).open(path).unwrap(), "{lines}").unwrap();
    }

    /// Writes a file in the data directory that only the server can read.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.data().join(name);
        fs::write(&path, content).unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
        hand_over(&path);
        path
    }

    fn control(&self) -> Command {
        let mut command = self.program("pg_ctl");
        command.arg("-D").arg(self.data());
        command
    }

    fn program(&self, name: &str) -> Command {
        self.as_owner(&pg_program(name))
    }

    /// A command that runs as the server's user, without the developer's settings.
    pub fn as_owner(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", "/usr/bin:/bin").env("LC_ALL", "C");
        command.current_dir(self.folder()).stdin(Stdio::null());
        if let Some(user) = unprivileged_user() {
            command.uid(user.uid()).gid(user.primary_group_id());
        }
        command
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.stop();
    }
}

/// A server's program, which an ordinary user's `PATH` may not lead to.
pub fn daemon(name: &str) -> PathBuf {
    let folders = ["/usr/sbin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"];
    let found =
        folders.iter().map(|folder| Path::new(folder).join(name)).find(|path| path.exists());
    found.unwrap_or_else(|| panic!("{name}; run .ci/setup"))
}

/// A loopback port that nothing listened on a moment ago.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// PostgreSQL refuses to run as root.
fn unprivileged_user() -> Option<uzers::User> {
    let mut users = ["postgres", "nobody"].into_iter().filter_map(uzers::get_user_by_name);
    geteuid().is_root().then(|| users.next().expect("a user postgres or nobody"))
}

fn hand_over(path: &Path) {
    if let Some(user) = unprivileged_user() {
        chown(path, Some(user.uid()), Some(user.primary_group_id())).unwrap();
    }
}
