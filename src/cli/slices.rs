//! `slices`: the results on disk.

use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::Subcommand;
use serde_json::json;

use super::Context;
use super::query;
use super::sql_flags::Limits;
use super::time_limit::duration;
use crate::call::slices;
use crate::catalog::notes;
use crate::control::Call;
use crate::db::Access;
use crate::render::slices::{change, describe, line};
use crate::table::slice::{Retention, SliceFolder, StoredSlice};
use crate::text::{count, size};

/// See where a result file came from, run its query again, or remove it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxd-skill slices list")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// List slices with their age, size and query
    #[command(after_help = "Example:\n  ctxd-skill slices list reports")]
    List {
        /// Where to look [default: the working directory and the slice folder]
        folders: Vec<PathBuf>,
    },
    /// Show a slice's query and source, and whether it was edited
    #[command(after_help = "Example:\n  ctxd-skill slices show failed.tsv")]
    Show {
        /// The slice's file or folder
        path: PathBuf,
    },
    /// Run a slice's query again on its database, and replace the slice
    #[command(after_help = "Example:\n  ctxd-skill slices refresh failed.tsv")]
    Refresh {
        /// The slice's file or folder
        path: PathBuf,
        /// Overwrite a file that was edited
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        limits: Limits,
    },
    /// Remove slices that are unedited, with their manifests
    #[command(after_help = "Example:\n  ctxd-skill slices rm failed.tsv pages")]
    Rm {
        /// The slices' files or folders
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Remove old unnamed slices from the slice folder, and the copies that --local has not used for as long
    #[command(after_help = "Example:\n  ctxd-skill slices prune --older-than 1h")]
    Prune {
        /// Remove those of at least this age; 0 removes all [default: 7d]
        #[arg(long, value_name = "TIME", value_parser = duration)]
        older_than: Option<Duration>,
        /// Then remove the oldest until the rest fit [default: 5GB]
        #[arg(long, value_name = "SIZE")]
        max_bytes: Option<ByteSize>,
    },
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let (output, unnamed, call) = (context.output, SliceFolder::from_env(), Call::default());
    let removed = match args.action {
        Action::List { folders } => {
            let slices = slices::list(folders, &unnamed)?;
            if slices.is_empty() {
                output.note("no slices");
            }
            let lines: Vec<String> = slices.iter().map(line).collect();
            return Ok(output.result(
                &json!({ "items": slices, "complete": true, "stopped_by": null }),
                lines.join("\n"),
            )?);
        }
        Action::Show { path } => {
            let (slice, intact) = StoredSlice::inspect(&path, &call)?;
            let mut object = serde_json::to_value(&slice)?;
            object["edited"] = json!(!intact);
            return Ok(output.result(&object, describe(&slice, intact))?);
        }
        Action::Refresh { path, force, limits } => {
            let call = limits.time.start()?;
            let usual = match context.database(Access::Guest) {
                Err(error) if context.database.is_some() => return Err(error.into()),
                usual => usual.ok(),
            };
            let before = StoredSlice::inspect(&path, &call)?.0;
            let (mut query, database) = slices::refresh(&before, usual)?;
            (query.output.force, query.notes) = (force, database.as_ref().and_then(notes::locate));
            query::execute(limits.apply(query), database.as_ref(), &call, output).await?;
            if !output.json {
                output.note(change(&before, &StoredSlice::inspect(&path, &call)?.0));
            }
            return Ok(());
        }
        Action::Rm { paths } => slices::remove(&paths, &call).await?,
        Action::Prune { older_than, max_bytes } => {
            slices::prune(
                &unnamed,
                Retention {
                    max_age: older_than.unwrap_or(Retention::AUTOMATIC.max_age),
                    max_bytes: max_bytes.map_or(Retention::AUTOMATIC.max_bytes, |size| size.0),
                    min_age: Duration::ZERO,
                },
                &call,
            )
            .await?
        }
    };
    let bytes = removed.iter().map(|slice| slice.manifest.bytes).sum();
    let text = format!("removed {} ({})", count(removed.len() as u64, "slice"), size(bytes));
    Ok(output.result(&json!({ "removed": removed }), text)?)
}
