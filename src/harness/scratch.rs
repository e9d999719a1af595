//! A run's temporary folder, which goes away however the run ends.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::process::geteuid;
use tempfile::TempDir;

use crate::error::{IoContext, Result};
use crate::home::create_private_folder;

/// Waits for its input to close. The database's folder may be a link to another place.
const JANITOR: &str = r#"read -r _
if test -d "$CTXD_HOME/local"; then
    "$0" db stop && rm -rf "$(cd "$CTXD_HOME/local" && pwd -P)"
fi
rm -rf "$1""#;

pub struct Scratch {
    root: PathBuf,
    /// A process of its own, so that even SIGKILL leaves no server behind.
    janitor: Child,
}

impl Scratch {
    pub fn new(ctxd_skill: &Path) -> Result<Self> {
        let parent = std::env::temp_dir();
        let root = tempfile::Builder::new()
            .prefix("ctxd-run-")
            .tempdir_in(&parent)
            .cannot("create a folder in", &parent)?
            .keep();
        let janitor = Command::new("sh")
            .args(["-c", JANITOR])
            .args([ctxd_skill, &root])
            .env("CTXD_HOME", root.join("home"))
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .cannot("run", Path::new("sh"))?;
        let scratch = Self { root, janitor };
        // Under root the server runs as another user, who must be able to pass through.
        fs::set_permissions(&scratch.root, Permissions::from_mode(0o711))
            .cannot("create", &scratch.root)?;
        create_private_folder(&scratch.private(), geteuid())?;
        Ok(scratch)
    }

    /// The home of the throwaway database.
    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    /// A folder that no other user can enter.
    pub fn private(&self) -> PathBuf {
        self.root.join("own")
    }

    /// A new folder inside that one, for as long as it is held.
    pub fn folder(&self) -> Result<TempDir> {
        tempfile::tempdir_in(self.private()).cannot("create a folder in", &self.private())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Waiting closes the janitor's input first.
        let _ = self.janitor.wait();
    }
}
