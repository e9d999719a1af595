//! `related`: everything about some rows.

use std::path::PathBuf;
use std::time::Duration;

use crate::call::Related;
use crate::cli::Context;
use crate::cli::time_limit::{TimeLimit, duration};
use crate::db::Access;
use crate::table::slice::{Destination, Options};

/// Show some rows, the rows that refer to them, and the rows that any of these refer to
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxd-skill related customer 148\n  \
    ctxd-skill related customer --where \"email = 'ann@example.com'\" -o case")]
pub struct Args {
    /// The table to start from
    table: String,
    /// Values of its key; those of a compound key follow one another
    #[arg(value_name = "KEY", allow_negative_numbers = true)]
    keys: Vec<String>,
    /// Pick the rows by a condition instead
    #[arg(long = "where", value_name = "SQL")]
    condition: Option<String>,
    /// How many joins to follow down
    #[arg(long, value_name = "N", default_value_t = Related::DEPTH)]
    depth: u8,
    /// Stop reading after this long, and name the tables that are left [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    budget: Option<Duration>,
    /// Write each table to this folder as JSONL, whatever its size
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    time_limit: TimeLimit,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let Args { table, keys, condition, depth, budget, output, time_limit } = args;
    let destination = output.map_or(Destination::BySize, Destination::Tree);
    let request = Related {
        table,
        keys,
        condition,
        depth,
        budget: budget.unwrap_or(Related::BUDGET),
        values: true,
        output: Options { destination, ..Options::default() },
    };
    let found = request.run(&context.database(Access::Guest)?, &time_limit.start()?).await?;
    let output = context.output;
    if output.json {
        return Ok(output.object(&found)?);
    }
    output.text(&found.text(output.screen()))?;
    found.remarks().iter().for_each(|remark| output.note(remark));
    Ok(())
}
