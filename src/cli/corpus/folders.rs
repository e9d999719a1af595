//! `folders`: which folders have a copy in the database.

use std::fmt::Display;
use std::path::PathBuf;

use clap::Subcommand;
use serde::Serialize;
use serde_json::json;

use crate::call::folders::{Add, Index, Remove, Scan};
use crate::cli::output::Output;
use crate::cli::{Context, progress};
use crate::control::Call;
use crate::corpus::rules::Rules;
use crate::corpus::scan::ScanReport;
use crate::error::Result;
use crate::render::Voice;
use crate::text::count;

/// Keep a searchable copy of a folder's text files and documents in the database
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxd-skill folders add ./docs --name Docs")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Track a folder and scan it now; for one that is tracked, replace its options
    #[command(after_help = "Example:\n  ctxd-skill folders add . --name Repo --include .github")]
    Add {
        /// The folder on disk
        path: PathBuf,
        /// What its paths start with [default: the folder's own name]
        #[arg(long)]
        name: Option<String>,
        /// Also store these, although hidden, ignored, dependencies or likely secrets
        #[arg(long, value_name = "GLOB")]
        include: Vec<String>,
        /// Never store these
        #[arg(long, value_name = "GLOB")]
        exclude: Vec<String>,
        /// Store nothing but these
        #[arg(long, value_name = "GLOB")]
        only: Vec<String>,
        /// What the files that are not UTF-8 are in, e.g. windows-1252 [default: a guess for each]
        #[arg(long, value_name = "NAME")]
        encoding: Option<String>,
        /// Leave PDF and Office documents out, rather than store their text
        #[arg(long)]
        no_extract: bool,
    },
    /// Show each folder with its size, last good scan and last error
    #[command(after_help = "Example:\n  ctxd-skill folders list")]
    List,
    /// Bring the copy up to date, reading only the files that changed
    #[command(after_help = "Example:\n  ctxd-skill folders scan Docs")]
    Scan {
        /// The folder [default: all that this home added]
        name: Option<String>,
    },
    /// Finish the word index of `files search`, which a large scan leaves for later
    #[command(after_help = "Example:\n  ctxd-skill folders index Docs")]
    Index {
        /// The folder [default: all that this home added]
        name: Option<String>,
    },
    /// Stop tracking a folder and delete its copy; the files on disk stay
    #[command(after_help = "Example:\n  ctxd-skill folders remove Docs")]
    Remove {
        /// The folder
        name: String,
        /// Remove it although another home added it
        #[arg(long)]
        force: bool,
    },
    /// What a scan runs for each document, which it sends to standard input
    #[cfg(feature = "extract")]
    #[command(hide = true, after_help = "Example:\n  ctxd-skill folders extract pdf < report.pdf")]
    Extract {
        /// The extension of the document's name
        format: String,
    },
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let (call, output) = (Call::default(), context.output);
    let writer = || super::writer(context, &call);
    match args.action {
        Action::Add { path, name, include, exclude, only, encoding, no_extract } => {
            let rules = Rules { include, exclude, only, encoding, extract: !no_extract };
            let request = Add { path, name, rules };
            let report = progress::of(&call, request.run(&writer()?)).await?;
            output.result(&report, &report)?;
            note_loose_ends(output, &report);
        }
        Action::List => {
            let reader = super::open(context)?.reader(&call);
            let folders = reader.list_folders().await?;
            if folders.is_empty() {
                output.note(reader.no_folders_hint().text(Voice::Flags));
            }
            list(output, &folders)?;
        }
        Action::Scan { name } => {
            let (reports, failure) = progress::of(&call, Scan(name).run(&writer()?)).await?;
            // Under --json, a failure's object must be the only one.
            if failure.is_none() || !output.json {
                list(output, &reports)?;
            }
            reports.iter().for_each(|report| note_loose_ends(output, report));
            failure.map_or(Ok(()), Err)?;
            if reports.is_empty() {
                output
                    .note("this home tracks no folder; add one with `ctxd-skill folders add PATH`");
            }
        }
        Action::Index { name } => {
            let files = progress::of(&call, Index(name).run(&writer()?)).await?;
            output.result(
                &json!({ "indexed": files }),
                format!("indexed {}", count(files, "file")),
            )?;
        }
        Action::Remove { name, force } => {
            let folder = Remove { name, force }.run(&writer()?).await?;
            let text = format!("deleted the copy of {}; {} is untouched", folder.name, folder.root);
            output.result(&json!({ "removed": folder.name, "root": folder.root }), text)?;
        }
        #[cfg(feature = "extract")]
        Action::Extract { format } => {
            let mut bytes = Vec::new();
            std::io::Read::read_to_end(&mut std::io::stdin(), &mut bytes)?;
            output.object(&crate::corpus::extract::convert_within_limits(&format, &bytes))?;
        }
    }
    Ok(())
}

fn list(output: Output, items: &[impl Display + Serialize]) -> Result<()> {
    let lines: Vec<_> = items.iter().map(ToString::to_string).collect();
    output
        .result(&json!({ "items": items, "complete": true, "stopped_by": null }), lines.join("\n"))
}

fn note_loose_ends(output: Output, report: &ScanReport) {
    if report.guessed.count > 0 {
        output.note(format_args!(
            "note: the encoding of {} is a guess; if letters look wrong, run `ctxd-skill folders add` again with --encoding, e.g. windows-1252",
            report.guessed
        ));
    }
    super::note_unindexed(output, report.unindexed_files);
}
