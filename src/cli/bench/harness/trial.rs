//! `trial`: an outside agent's side of a run.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use super::run::arm_names;
use crate::cli::Context;
use crate::cli::exit::Status;
use crate::error::{Error, ErrorCode, Result};
use crate::harness::Step;
use crate::harness::arm::Arm;
use crate::harness::driver::desk::{self, Call, MAX_TEXT_BYTES, Response};
use crate::text::{count, shell_word};

/// Take the trials of a waiting `run --driver external`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxd-bench trial next --arm skill")]
pub struct Args {
    /// Where the run waits, if it was given --socket
    #[arg(long, global = true, value_name = "PATH", env = "CTXD_BENCH_SOCKET")]
    socket: Option<PathBuf>,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Start a trial and its clock: prints the arm's prompt, the question and the trial's id
    #[command(after_help = "Example:\n  ctxd-bench trial next --arm pgfs")]
    Next {
        /// Only a trial of this arm
        #[arg(long, value_parser = arm_names())]
        arm: Option<String>,
        /// Only a trial of this run, which holds each question once
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
        run: Option<u32>,
        /// Leave out the arm's manual, which you have read in an earlier trial
        #[arg(long, requires = "arm")]
        no_prompt: bool,
    },
    /// Run a command in the trial's shell, and exit as it does
    #[command(after_help = "Example:\n  ctxd-bench trial exec 5d41402a 'ls /'")]
    Exec {
        /// The id that `next` printed
        trial: String,
        /// The command [default: standard input]
        command: Option<String>,
    },
    /// End the trial with an answer
    #[command(after_help = "Example:\n  ctxd-bench trial answer 5d41402a 42")]
    Answer {
        /// The id that `next` printed
        trial: String,
        /// The answer [default: standard input]
        #[arg(allow_hyphen_values = true)]
        text: Option<String>,
    },
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let output = context.output;
    let no_prompt = matches!(args.action, Action::Next { no_prompt: true, .. });
    let call = match args.action {
        Action::Next { arm, run, .. } => Call::Next { arm, run },
        Action::Exec { trial, command } => Call::Exec { trial, command: text_or_stdin(command)? },
        Action::Answer { trial, text } => Call::Answer { trial, text: text_or_stdin(text)? },
    };
    let response = desk::call(args.socket.as_deref(), &call).await?;
    match &response {
        Response::Started { trial, arm, prompt, task, question } => {
            let prompt = if no_prompt { task } else { prompt };
            let directions = directions(trial, arm, args.socket.as_deref());
            let text = format!("{prompt}\n\n# Trial {trial} ({arm})\n\n{question}\n\n{directions}");
            output.result(&response, text)?;
        }
        Response::Ran { stdout, stderr, exit_code } if !output.json => {
            output.text(stdout)?;
            if !stderr.is_empty() {
                output.note(Step::after(stdout, stderr).trim_end());
            }
            return Err(Status(*exit_code).into());
        }
        Response::Recorded { left } => {
            output.result(
                &response,
                format_args!("recorded; {} left for this arm", count(*left, "trial")),
            )?;
        }
        Response::Done => output.result(&response, "no trials left")?,
        Response::Ran { .. } | Response::Refused { .. } => output.object(&response)?,
    }
    Ok(())
}

/// The two commands, as they must be typed from where this one was.
fn directions(trial: &str, arm: &str, socket: Option<&Path>) -> String {
    let program = std::env::args_os().next().unwrap_or_default();
    let mut start = format!("{} trial", shell_word(&program.to_string_lossy()));
    if let Some(socket) = socket {
        start += &format!(" --socket {}", shell_word(&socket.to_string_lossy()));
    }
    let (tool, call) = match Arm::named(arm).is_none_or(|arm| arm.tool.is_bash()) {
        true => ("Your bash tool is this command", "COMMAND"),
        false => ("Call one of your tools with this command", r#"TOOL {"argument": "value"}"#),
    };
    format!(
        "{tool}:\n\n{start} exec {trial} <<'END'\n{call}\nEND\n\n\
         Reply once, with this one:\n\n{start} answer {trial} <<'END'\nREPLY\nEND"
    )
}

fn text_or_stdin(argument: Option<String>) -> Result<String> {
    let argument = argument.filter(|text| text != "-");
    let mut bytes = argument.clone().unwrap_or_default().into_bytes();
    if argument.is_none() && !io::stdin().is_terminal() {
        let read = io::stdin().take(MAX_TEXT_BYTES as u64 + 1).read_to_end(&mut bytes);
        read.map_err(|cause| Error::io("read standard input", cause))?;
    }
    if bytes.len() > MAX_TEXT_BYTES {
        return Err(
            Error::new(ErrorCode::Limit, "the text is longer than 64 KiB").with_hint("shorten it")
        );
    }
    String::from_utf8(bytes).ok().filter(|text| !text.trim().is_empty()).ok_or_else(|| {
        Error::usage("the text is missing or is not UTF-8")
            .with_hint("pass it as the last argument, or on standard input")
    })
}
