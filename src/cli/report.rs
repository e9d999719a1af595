//! `report`: run the SQL of a Markdown file again.

use std::path::PathBuf;

use super::exit::Status;
use super::output::Output;
use super::sql_flags::{Limits, variable};
use super::{Context, progress};
use crate::call::{Purpose, Query, Report};
use crate::catalog::notes;
use crate::control::Call;
use crate::db::Database;

/// Run the sql blocks of a Markdown file under one snapshot, and put each result after its block
#[derive(clap::Args)]
#[command(after_help = "Example:
  ctxd-skill query -f week.sql -v week=2026-03-02 -o finding.md
  ctxd-skill report finding.md -v week=2026-03-09
  ctxd-skill report finding.md -o finding.html
  ctxd-skill report finding.md --check")]
pub struct Args {
    /// The report
    file: PathBuf,
    /// Bind :NAME, in place of the front matter's value
    #[arg(short = 'v', long = "var", value_name = "NAME=VALUE", value_parser = variable)]
    variables: Vec<(String, String)>,
    /// Write to OUT.md or OUT.html, and leave the report as it is
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Write nothing; show the rows that differ from the report's, and exit 1 if any do
    #[arg(long, conflicts_with = "output")]
    check: bool,
    /// Run on the report's files alone, in the local database
    #[arg(long)]
    local: bool,
    /// Overwrite an OUT that holds other text
    #[arg(long, requires = "output")]
    force: bool,
    #[command(flatten)]
    limits: Limits,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let (database, call) = (context.database_unless_local(args.local)?, args.limits.time.start()?);
    let mut settings = args.limits.apply(Query {
        variables: args.variables,
        notes: database.as_ref().and_then(notes::locate),
        repeats_notes: false,
        corpus: context.usual_corpus(),
        ..Query::new("")
    });
    settings.output.force = args.force;
    let purpose = match args.output {
        Some(path) => Purpose::WriteTo(path),
        None if args.check => Purpose::Check,
        None => Purpose::Update,
    };
    let report = Report::open(&args.file, purpose, settings, &call)?;
    execute(report, database.as_ref(), &call, context.output).await
}

/// Runs `report` with a progress line, and prints what it gives.
pub async fn execute(
    report: Report,
    database: Option<&Database>,
    call: &Call,
    output: Output,
) -> anyhow::Result<()> {
    let outcome = progress::of(call, Box::pin(report.run(database, call))).await?;
    let printed = output.result(&outcome, outcome.text());
    if !output.json {
        output.note(outcome.receipt());
    }
    // Before any failure to print, since a closed pipe exits with 0.
    if outcome.differences.is_some_and(|all| !all.is_empty()) {
        return Err(Status(1).into());
    }
    Ok(printed?)
}
