//! `pgfs`.

use std::io::{self, IsTerminal, Read};

use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use serde_json::json;

use crate::cli::Context;
use crate::cli::exit::Status;
use crate::cli::output::Output;
use crate::db::Access;
use crate::error::{Error, ErrorCode, Result};
use crate::pgfs::{MAX_SCRIPT_BYTES, Mode, Outcome, PostgresFs, Stats};
use crate::text::one_line;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a shell script over the tracked folders, where each read is a SELECT
    #[command(after_help = "Example:\n  ctxd-bench pgfs --stats 'grep -rl timeout / | wc -l'")]
    Pgfs(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// The script. Without one it is read from standard input, or typed at a prompt
    script: Option<String>,
    /// Allow process substitution and a /tmp in memory
    #[arg(long)]
    open: bool,
    /// Report round trips, rows, bytes and cache hits on standard error
    #[arg(long)]
    stats: bool,
    /// Print the orientation prompt for an agent that uses this shell
    #[arg(long, conflicts_with_all = ["script", "stats"])]
    prompt: bool,
}

pub async fn run(Command::Pgfs(args): Command, context: &Context) -> anyhow::Result<()> {
    let output = context.output;
    let mode = if args.open { Mode::Open } else { Mode::Published };
    if args.prompt {
        let prompt = mode.prompt();
        return Ok(output.result(&json!({ "prompt": prompt }), prompt.trim_end())?);
    }
    let script = match args.script {
        None if io::stdin().is_terminal() && output.json => {
            let error = Error::usage("--json needs a script");
            return Err(error.with_hint("pass one as an argument or on standard input").into());
        }
        None if io::stdin().is_terminal() => None,
        None => Some(script_from_stdin()?),
        script => script,
    };
    let mut shell = PostgresFs::open(&context.database(Access::Owner)?, mode).await?;
    let printer = Printer { output, stats: args.stats, setup: shell.stats() };
    if args.stats {
        output.note(format_args!("setup: {}", printer.setup));
    }
    let status = match script {
        Some(script) => printer.print(&shell.run(&script).await)?,
        None => converse(&mut shell, &printer).await?,
    };
    Err(Status(status).into())
}

fn script_from_stdin() -> Result<String> {
    let mut bytes = Vec::new();
    let read = io::stdin().take(MAX_SCRIPT_BYTES as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|cause| Error::io("read the script from standard input", cause))?;
    if bytes.len() > MAX_SCRIPT_BYTES {
        let message = format!("the script is over {} MiB", MAX_SCRIPT_BYTES >> 20);
        return Err(Error::new(ErrorCode::Limit, message).with_hint("split it into several"));
    }
    let script = String::from_utf8(bytes)
        .map_err(|_| Error::usage("the script is not UTF-8").with_hint("save it as UTF-8"))?;
    Ok(script.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// Runs a line at a time until `exit` or the end of input, and returns the last status.
async fn converse(shell: &mut PostgresFs, printer: &Printer) -> anyhow::Result<u8> {
    let mut editor = DefaultEditor::new()?;
    let mut status = 0;
    while !shell.has_exited() {
        let prompt = format!("pgfs:{}$ ", one_line(&shell.directory().to_string_lossy()));
        match editor.readline(&prompt) {
            Ok(line) => {
                editor.add_history_entry(&line)?;
                status = printer.print(&shell.run(&line).await)?;
            }
            Err(ReadlineError::Interrupted) => {}
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(error.into()),
        }
    }
    Ok(status)
}

struct Printer {
    output: Output,
    stats: bool,
    setup: Stats,
}

impl Printer {
    fn print(&self, outcome: &Outcome) -> Result<u8> {
        if self.output.json {
            let mut object = json!(outcome);
            object["setup"] = json!(self.setup);
            self.output.object(&object)?;
        } else {
            self.output.text(&outcome.stdout)?;
            if !outcome.stderr.is_empty() {
                self.output.note(outcome.stderr.strip_suffix('\n').unwrap_or(&outcome.stderr));
            }
        }
        if self.stats {
            self.output.note(format_args!("script: {}", outcome.stats));
        }
        Ok(outcome.exit_code)
    }
}
