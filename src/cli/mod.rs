//! The command line: flags in, library calls, rendered results out.

#[cfg(feature = "bench")]
pub mod bench;
mod corpus;
mod db;
mod demo;
pub(crate) mod exit;
mod manual;
mod mcp;
mod orient;
pub(crate) mod output;
pub(crate) mod progress;
mod psql;
mod query;
mod report;
pub(crate) mod signals;
mod skill;
mod slices;
mod sql_flags;
mod time_limit;
mod trace;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::output::Output;
use crate::db::{Access, Database};
use crate::error::{Error, Result};

/// Investigate PostgreSQL data: a small answer comes back inline, a large one as local files.
#[derive(Parser)]
#[command(name = "ctxd-skill", version, max_term_width = 100)]
#[command(after_help = "Example:\n  ctxd-skill demo")]
struct Cli {
    #[command(flatten)]
    globals: Globals,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Args)]
struct Globals {
    /// The database: a URL, a libpq key-value string or a backend name
    #[arg(
        short = 'd',
        long = "db",
        global = true,
        value_name = "DB",
        help_heading = "Global options"
    )]
    database: Option<String>,
    /// Print one JSON object, also on failure
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Query(query::Args),
    Report(report::Args),
    #[command(flatten)]
    Orient(orient::Command),
    #[command(flatten)]
    Corpus(corpus::Command),
    Slices(slices::Args),
    Db(db::Args),
    Demo(demo::Args),
    Skill(skill::Args),
    Mcp(mcp::Args),
    #[command(flatten)]
    Manual(manual::Command),
}

/// What every command is given.
struct Context {
    /// The value of `-d`.
    database: Option<String>,
    output: Output,
}

impl From<Globals> for Context {
    fn from(globals: Globals) -> Self {
        Self { database: globals.database, output: Output::new(globals.json) }
    }
}

impl Context {
    fn database(&self, access: Access) -> Result<Database> {
        Database::choose(self.database.as_deref(), access)
    }

    /// `None` under `--local`, which no variable and no saved backend concerns.
    fn database_unless_local(&self, is_local: bool) -> Result<Option<Database>> {
        if is_local && self.database.is_some() {
            return Err(Error::usage("--local runs on the files alone, and -d names a database")
                .with_hint(
                    "leave out -d, or leave out --local to join the files to that database",
                ));
        }
        (!is_local).then(|| self.database(Access::Guest)).transpose()
    }

    /// Where the tracked folders are when nothing names a database.
    fn usual_corpus(&self) -> Option<Database> {
        Database::choose(None, Access::Owner).ok()
    }
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let trace = trace::Trace::start();
    let ending = exit::run(|cli: Cli| async move {
        let context = cli.globals.into();
        match cli.command {
            Command::Query(args) => query::run(args, &context).await,
            Command::Report(args) => report::run(args, &context).await,
            Command::Orient(command) => orient::run(command, &context).await,
            Command::Corpus(command) => corpus::run(command, &context).await,
            Command::Slices(args) => slices::run(args, &context).await,
            Command::Demo(args) => demo::run(args, &context).await,
            Command::Skill(args) => skill::run(args, &context),
            Command::Mcp(args) => mcp::run(args, &context).await,
            Command::Manual(command) => manual::run(command, &context),
            Command::Db(args) => db::run(args, &context).await,
        }
    });
    trace.finish(&ending);
    ExitCode::from(ending.status)
}
