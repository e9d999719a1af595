//! How a command ends: the error report and the exit code.

use std::env;

use clap::Parser;

use super::output::Output;
use super::{psql, signals};
use crate::db::settings::may_hold_secret;
use crate::error::{Error, ErrorCode};
use crate::render::Voice;

pub struct Ending {
    pub status: u8,
    pub error: Option<Error>,
}

/// A command that has said all there is to say, and only needs this exit status.
#[derive(Debug, thiserror::Error)]
#[error("exit status {0}")]
pub struct Status(pub u8);

/// A failure that the command has printed as part of its result.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Reported(pub Error);

/// Parses the arguments, runs `command` on them, and reports any failure.
pub fn run<Cli: Parser>(command: impl AsyncFnOnce(Cli) -> anyhow::Result<()>) -> Ending {
    // Read here as well as by clap, because a usage error must honour it.
    let json =
        env::args_os().take_while(|argument| argument != "--").any(|argument| argument == "--json");
    let output = Output::new(json);
    let error = match parse().and_then(|cli| block_on(command(cli))) {
        Ok(()) => return Ending { status: 0, error: None },
        Err(ref error) if let Some(Reported(error)) = error.downcast_ref() => {
            return Ending { status: status_of(error.code()), error: Some(error.clone()) };
        }
        Err(error) => match error.downcast::<Status>() {
            Ok(Status(status)) => return Ending { status, error: None },
            Err(error) => error
                .downcast()
                .unwrap_or_else(|other| Error::new(ErrorCode::Failed, format!("{other:#}"))),
        },
    };
    if error.code() != ErrorCode::ClosedPipe {
        output.note(error.report(Voice::Flags));
        if json {
            let _ = output.object(&serde_json::json!({ "error": error }));
        }
    }
    Ending { status: status_of(error.code()), error: Some(error) }
}

fn block_on(command: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(command);
    // A blocked name lookup or write to a full pipe must not hold up the exit.
    runtime.shutdown_background();
    result
}

fn parse<Cli: Parser>() -> anyhow::Result<Cli> {
    let refusal = match Cli::try_parse_from(super::query::shield_comments(env::args_os())) {
        Ok(cli) => return Ok(cli),
        Err(refusal) => refusal,
    };
    if !refusal.use_stderr() {
        let _ = refusal.print();
        return Err(Status(0).into());
    }
    let mut text = refusal.render().to_string();
    for argument in env::args_os().map(|argument| argument.to_string_lossy().into_owned()) {
        if may_hold_secret(&argument) {
            // clap quotes only the value of `--flag=value`.
            let value = argument
                .split_once('=')
                .filter(|_| argument.starts_with("--"))
                .map(|(_, value)| value);
            text =
                text.replace(value.filter(|value| !value.is_empty()).unwrap_or(&argument), HIDDEN);
        }
    }
    let error = match text.trim_end().strip_prefix("error: ") {
        Some(text) => match text.split_once("\n\n") {
            Some((message, _)) if let Some(ours) = psql::counterpart(&refusal) => {
                Error::usage(message).with_hint(ours)
            }
            Some((message, advice)) => {
                Error::usage(message).with_hint(advice.trim().replace("\n\n", "\n"))
            }
            None => Error::usage(text),
        },
        None => Error::usage("no command given").with_detail(text.trim_end()),
    };
    Err(error.into())
}

/// Stands in for an argument that may hold a password.
pub const HIDDEN: &str = "<connection string>";

fn status_of(code: ErrorCode) -> u8 {
    use ErrorCode::*;
    match code {
        ClosedPipe => 0,
        Sql | ConnectionLost | BadData | Io | NotFound | NotInitialized | Busy | Failed => 1,
        Usage => 2,
        Connect | LocalDatabase => 3,
        NotReadOnly | Limit | Timeout | ForeignFiles | NewerFormat => 4,
        Interrupted => signals::exit_status(),
    }
}
