//! `schema`: the tables, their columns and what they hold.

use bytesize::ByteSize;

use crate::call::Schema;
use crate::catalog::notes;
use crate::cli::Context;
use crate::cli::time_limit::{TimeLimit, duration};
use crate::db::Access;
use crate::render::Voice;

/// Profile the tables in one call: keys, joins, values, date ranges, traps and the team's notes
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctxd-skill schema\n  ctxd-skill schema --about 'refunds by country'\n  ctxd-skill schema invoice 'sales.*'"
)]
pub struct Args {
    /// A table, a schema, a glob, a part of a name, a column or a function; matches are shown in more detail
    #[arg(value_name = "PATTERN")]
    patterns: Vec<String>,
    /// A question, or its nouns and their synonyms: show the tables that it needs in full, and only name the others
    #[arg(short, long, value_name = "WORDS")]
    about: Option<String>,
    /// Leave out everything that comes from the rows: values, ranges, NULL shares and JSON keys
    #[arg(long)]
    no_values: bool,
    /// How long rows may be read for; 0 reads only the catalog and statistics [default: 3s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    budget: Option<std::time::Duration>,
    /// Drop detail until the text fits this size; 0 for no limit. JSON is always whole [default: 8KiB, or 16KiB with --about]
    #[arg(long, value_name = "SIZE")]
    max_bytes: Option<ByteSize>,
    #[command(flatten)]
    time_limit: TimeLimit,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let output = context.output;
    let database = context.database(Access::Guest)?;
    let defaults = Schema::about(args.about.unwrap_or_default());
    let max_bytes = args.max_bytes.map_or(defaults.max_bytes, |size| size.0 as usize);
    let is_for_a_person = !args.patterns.is_empty() && args.max_bytes.is_none();
    let request = Schema {
        patterns: args.patterns,
        values: !args.no_values,
        budget: args.budget.unwrap_or(defaults.budget),
        notes: notes::locate(&database),
        max_bytes: if output.json { 0 } else { max_bytes },
        ..defaults
    };
    let overview = request.run(&database, &args.time_limit.start()?).await?;
    if output.json {
        return Ok(output.object(&overview)?);
    }
    let text = match output.screen().filter(|_| is_for_a_person) {
        Some(screen) => overview.on_terminal(screen),
        None => overview.text(Voice::Flags),
    };
    Ok(output.text(&(text + "\n"))?)
}
