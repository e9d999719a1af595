//! `schema`: the tables, their columns and what they hold.

use bytesize::ByteSize;

use crate::call::Schema;
use crate::catalog::notes;
use crate::cli::time_limit::{TimeLimit, duration};
use crate::cli::{Context, progress};
use crate::render::Voice;
use crate::table::scratch::Scratch;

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
    /// Profile the --with files, in the local database, where each is loaded once
    #[arg(long, requires = "files")]
    local: bool,
    /// Read a local file as the table NAME, as query does
    #[arg(long = "with", value_name = "NAME=FILE", requires = "local")]
    files: Vec<String>,
    #[command(flatten)]
    time_limit: TimeLimit,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let output = context.output;
    let database = context.database_unless_local(args.local)?;
    let defaults = Schema::about(args.about.unwrap_or_default());
    let max_bytes = args.max_bytes.map_or(defaults.max_bytes, |size| size.0 as usize);
    let is_for_a_person = !args.patterns.is_empty() && args.max_bytes.is_none();
    let request = Schema {
        patterns: args.patterns,
        values: !args.no_values,
        budget: args.budget.unwrap_or(defaults.budget),
        notes: database.as_ref().and_then(notes::locate),
        max_bytes: if output.json { 0 } else { max_bytes },
        ..defaults
    };
    let call = args.time_limit.start()?;
    let overview = match database {
        Some(database) => request.run(&database, &call).await?,
        None => {
            let files =
                args.files.iter().map(|text| text.parse()).collect::<Result<Vec<_>, _>>()?;
            let scratch = Scratch::default();
            let (overview, notes) =
                progress::of(&call, request.run_locally(&files, &scratch, &call)).await?;
            notes.iter().for_each(|note| output.note(note.text(Voice::Flags)));
            overview
        }
    };
    if output.json {
        return Ok(output.object(&overview)?);
    }
    let text = match output.screen().filter(|_| is_for_a_person) {
        Some(screen) => overview.on_terminal(screen),
        None => overview.text(Voice::Flags),
    };
    Ok(output.text(&(text + "\n"))?)
}
