//! A sample database, and an investigation to run on it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Serialize;
use tokio_postgres::error::SqlState;

use crate::db::local::{DEMO_DATABASE, LocalServer, Role};
use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::table::slice::SliceFolder;

const SAMPLE: &str = include_str!("../../../sql/demo/sample.sql");

#[derive(Clone, Copy, Serialize)]
pub struct Step {
    pub purpose: &'static str,
    pub command: &'static str,
}

pub const STEPS: [Step; 6] = [
    Step {
        purpose: "One call says what the tables hold. The line with ! is a trap: a service has two spellings.",
        command: "ctxd-skill schema -d demo",
    },
    Step {
        purpose: "A second call asks everything at once. The statement that falls into the trap says so.",
        command: "ctxd-skill query -d demo \"
-- worst incidents by service
SELECT lower(service), count(*) FROM incidents WHERE severity = 'sev1' GROUP BY 1 ORDER BY 2 DESC;
-- checkout alone, carelessly
SELECT count(*) FROM incidents WHERE severity = 'sev1' AND service = 'checkout'\"",
    },
    Step {
        purpose: "Why checkout? That takes reading, so project every candidate row to a file, once.",
        command: "ctxd-skill query -d demo 'SELECT id, severity, runbook, summary FROM incidents WHERE lower(service) = $1' -p checkout -o checkout.tsv",
    },
    Step {
        purpose: "From here on it is the shell's work, with no database.",
        command: "awk -F'\\t' '$2 == \"sev1\"' checkout.tsv | cut -f3,4 | sort | uniq -c | sort -rn",
    },
    Step {
        purpose: "Documents become real files.",
        command: "ctxd-skill query -d demo 'SELECT path, content FROM runbooks' --tree runbooks",
    },
    Step {
        purpose: "The line above the match is the step that people miss.",
        command: "grep -rn -B1 'previous image' runbooks",
    },
];

#[derive(Serialize)]
pub struct Transcript {
    #[serde(flatten)]
    pub step: Step,
    /// Standard output and standard error, in the order they were written.
    pub output: String,
}

/// Loads the sample afresh, and returns an empty folder to work in.
pub async fn prepare(server: &LocalServer) -> Result<PathBuf> {
    let maintenance = server.connect("postgres", Role::Owner).await?;
    // A second demo that runs at the same moment reports the name as a unique violation.
    let exists = [SqlState::DUPLICATE_DATABASE, SqlState::UNIQUE_VIOLATION];
    match maintenance.batch_execute(&format!("CREATE DATABASE {DEMO_DATABASE}")).await {
        Err(error) if !error.code().is_some_and(|code| exists.contains(code)) => {
            return Err(error.into());
        }
        _ => {}
    }
    server.connect(DEMO_DATABASE, Role::Owner).await?.batch_execute(SAMPLE).await?;
    let slices = SliceFolder::from_env().open()?;
    Ok(tempfile::Builder::new()
        .prefix("demo-")
        .tempdir_in(&slices)
        .cannot("write in", &slices)?
        .keep())
}

impl Step {
    /// Runs the command in a shell that finds this very program as `ctxd-skill`.
    pub fn run(self, folder: &Path, server: &LocalServer) -> Result<Transcript> {
        let program = env::current_exe().cannot("find", Path::new("ctxd-skill"))?;
        let ran = Command::new("sh")
            .args(["-c", &format!("exec 2>&1; PATH=$0:$PATH; {}", self.command)])
            .args(program.parent())
            .env("CTXD_HOME", server.home().path())
            .current_dir(folder)
            .stdin(Stdio::null())
            .output()
            .cannot("run", Path::new("sh"))?;
        let output = String::from_utf8_lossy(&ran.stdout).into_owned();
        if !ran.status.success() {
            return Err(Error::new(
                ErrorCode::Failed,
                format!("the demo failed at: {}", self.command),
            )
            .with_detail(output));
        }
        Ok(Transcript { step: self, output })
    }
}
