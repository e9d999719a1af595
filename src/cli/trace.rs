//! `CTXD_TRACE`: one JSON line a call, to follow an agent's path afterwards.

use std::env;
use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::OnceLock;
use std::time::Instant;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::exit::{Ending, HIDDEN};
use super::output::Output;
use crate::db::settings::may_hold_secret;
use crate::home::variable;

static RESULT: OnceLock<Value> = OnceLock::new();

/// Adds a summary of the command's result to its line.
pub fn record(result: Value) {
    RESULT.get_or_init(|| result);
}

pub struct Trace {
    time: Timestamp,
    started: Instant,
}

impl Trace {
    pub fn start() -> Self {
        Self { time: Timestamp::now(), started: Instant::now() }
    }

    pub fn finish(self, ending: &Ending) {
        let Some(path) = variable("CTXD_TRACE") else { return };
        let mut arguments: Vec<String> =
            env::args_os().map(|argument| argument.to_string_lossy().into_owned()).collect();
        for at in 1..arguments.len() {
            if may_hold_secret(&arguments[at]) || arguments[at - 1] == "--password-command" {
                HIDDEN.clone_into(&mut arguments[at]);
            }
        }
        let line = json!({
            "version": 1,
            "time": format!("{:.3}", self.time),
            "args": arguments.get(1..),
            "elapsed_ms": self.started.elapsed().as_millis(),
            "exit": ending.status,
            "result": RESULT.get(),
            "error": ending.error,
        });
        // One write in append mode, so that the lines of concurrent calls stay whole.
        let file = OpenOptions::new().create(true).append(true).mode(0o600).open(&path);
        if let Err(cause) = file.and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()))
        {
            Output::new(false).note(format_args!(
                "warning: cannot write CTXD_TRACE ({}): {cause}",
                path.display()
            ));
        }
    }
}
