//! A trial's own folder, and how a program is started in it.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::process::Command;

use super::{Programs, Sandbox};
use crate::error::{IoContext, Result};
use crate::harness::proxy::Upstream;
use crate::harness::rag::Index;
use crate::harness::suite::{NOTES, Tables};

const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// What a trial's shell is built from.
pub struct Site<'a> {
    /// The trial's own folder, which holds the proxy's socket.
    pub folder: &'a Path,
    pub login: &'a Upstream,
    pub programs: &'a Programs,
    pub sandbox: Option<&'a Sandbox>,
    pub tables: Option<&'a Tables>,
    pub index: Option<&'a Index>,
}

impl Site<'_> {
    pub fn work(&self) -> PathBuf {
        self.folder.join("work")
    }

    pub fn files(&self) -> &[(String, Vec<u8>)] {
        self.tables.map_or(&[], |tables| &tables.files)
    }

    pub fn ctxd_variables(&self) -> Vec<(&'static str, String)> {
        let notes = self.tables.filter(|tables| tables.has_notes());
        let notes = notes.map(|_| ("CTXD_NOTES", self.work().join(NOTES).display().to_string()));
        [("CTXD_DATABASE_URL", self.login.through(self.folder, false))]
            .into_iter()
            .chain(notes)
            .collect()
    }

    /// Furnishes the folder, and returns `program` with its three streams piped.
    pub fn launch(&self, program: &str, variables: Vec<(&str, String)>) -> Result<Command> {
        let (work, temporary) = (self.work(), self.folder.join("tmp"));
        for folder in [&work, &temporary] {
            fs::create_dir(folder).cannot("create", folder)?;
        }
        for (name, bytes) in self.files() {
            fs::write(work.join(name), bytes).cannot("write in", &work)?;
        }
        let (mut launch, path) = match self.sandbox {
            Some(sandbox) => (sandbox.command(program, self.folder), SYSTEM_PATH.to_owned()),
            None => (Command::new(program), std::env::var("PATH").unwrap_or(SYSTEM_PATH.into())),
        };
        launch
            .env_clear()
            .envs(variables)
            .env("PATH", format!("{}:{path}", self.programs.folder.display()))
            .env("HOME", self.folder)
            .env("TMPDIR", &temporary)
            .env("CTXD_SLICES", self.folder.join("slices"))
            .env("LC_ALL", "C.UTF-8")
            .current_dir(&work)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        if let Some(password) = &self.login.password {
            // In a file, since `env` would put a variable in the transcript.
            let file = self.folder.join(".pgpass");
            write_password(&file, password).cannot("write", &file)?;
            launch.env("PGPASSFILE", file);
        }
        Ok(launch)
    }
}

fn write_password(file: &Path, password: &str) -> io::Result<()> {
    let escaped = password.replace('\\', r"\\").replace(':', r"\:");
    let mut file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(file)?;
    writeln!(file, "*:*:*:*:{escaped}")
}
