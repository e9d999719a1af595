//! `query`: one SQL query in, an inline answer or local files out.

use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use clap::ValueEnum;
use clap::builder::{FalseyValueParser, PossibleValue};
use serde_json::json;

use super::exit::Reported;
use super::output::Output;
use super::sql_flags::{Limits, variable};
use super::{Context, progress, report, trace};
use crate::call::{Answered, Query, Report, Results, slices};
use crate::catalog::notes;
use crate::control::Call;
use crate::db::Database;
use crate::error::{Error, IoContext, Result};
use crate::query::Outcome;
use crate::render::{Screen, Voice};
use crate::sql::read_sql;
use crate::table::input::{InputSource, With};
use crate::table::scratch::Scratch;
use crate::table::slice::{Destination, Format, Options};

/// Run read-only SQL. A large result goes to a file whose path is printed, unless it is piped or redirected
#[derive(clap::Args)]
#[command(after_help = "Example:
  ctxd-skill query 'SELECT status, count(*) FROM events GROUP BY 1'
  ctxd-skill query -v code=500 'SELECT count(*) FROM events WHERE status = :code; TABLE hosts'
  ctxd-skill query 'SELECT * FROM events WHERE status = $1' -p 500 -o failed.jsonl
  ctxd-skill query --with k=hosts.csv 'SELECT count(*) FROM events JOIN k USING (host)'
  ctxd-skill query --local --with e=failed.jsonl 'SELECT host, count(*) FROM e GROUP BY 1'
  ctxd-skill query 'SELECT path, content FROM pages' --tree pages")]
pub struct Args {
    /// One statement or several; without it or -f, they are read from standard input
    #[arg(value_parser = unshielded)]
    sql: Option<String>,
    /// Read SQL from a file; repeat it for more
    #[arg(short, long, conflicts_with = "sql")]
    file: Vec<PathBuf>,
    /// Bind $1, then $2, and so on, in every statement
    #[arg(short = 'p', long = "param", value_name = "VALUE", allow_hyphen_values = true, value_parser = unshielded)]
    parameters: Vec<String>,
    /// Bind :NAME and :'NAME' in every statement
    #[arg(short = 'v', long = "var", value_name = "NAME=VALUE", value_parser = variable)]
    variables: Vec<(String, String)>,
    /// Read a local file, or `-`, as the table NAME; NAME(COLUMN TYPE, …) names or types its columns
    #[arg(long = "with", value_name = "NAME=FILE")]
    files: Vec<String>,
    /// Run on the --with files alone, in the local database, where each is loaded once
    #[arg(long, requires = "files")]
    local: bool,
    /// Have every statement see the database at the same moment
    #[arg(long)]
    snapshot: bool,
    /// Write every row to PATH, in the format of its extension; `-` streams to standard output
    #[arg(short, long, value_name = "PATH", group = "destination")]
    output: Option<PathBuf>,
    /// Write the columns `path` and `content` as files under DIR
    #[arg(long, value_name = "DIR", group = "destination", conflicts_with_all = ["format", "raw", "header"])]
    tree: Option<PathBuf>,
    /// Refuse a result over the inline limits, so that the output is always rows
    #[arg(long, group = "destination")]
    inline: bool,
    /// Print the path of a large result even into a pipe or a file
    #[arg(long, env = "CTXD_SPILL", value_parser = FalseyValueParser::new())]
    spill: bool,
    /// The format [default: by the extension of -o, else tsv]
    #[arg(long)]
    format: Option<Format>,
    /// On a terminal, show one field a line
    #[arg(short = 'x', long)]
    expanded: bool,
    /// Start TSV with the column names
    #[arg(long)]
    header: bool,
    /// Print a single column without escapes
    #[arg(long, conflicts_with_all = ["format", "header"])]
    raw: bool,
    /// Overwrite a file that ctxd-skill did not write
    #[arg(long)]
    force: bool,
    /// Do not repeat the team's notes on the tables that the SQL names
    #[arg(long)]
    no_notes: bool,
    /// The most rows to print inline [default: 100]
    #[arg(long, value_name = "N")]
    inline_rows: Option<u64>,
    /// The most bytes to print inline [default: 8KiB]
    #[arg(long, value_name = "SIZE")]
    inline_bytes: Option<ByteSize>,
    #[command(flatten)]
    limits: Limits,
}

/// No real argument holds it.
const SHIELD: &str = "\0";

/// Marks SQL that starts with a `--` comment, which would be taken for a flag.
pub fn shield_comments(
    arguments: impl Iterator<Item = OsString>,
) -> impl Iterator<Item = OsString> {
    let mut is_query = false;
    arguments.map(move |argument| {
        is_query |= argument == "query";
        let comment = argument.to_str().filter(|text| is_query && text.starts_with("--"));
        // In a flag, white space can only follow the `=` after a name.
        let is_flag = |text: &&str| {
            text.split_once('=')
                .is_some_and(|(name, _)| name.len() > 2 && !name.contains(char::is_whitespace))
        };
        match comment.filter(|text| text.contains('\n') && !is_flag(text)) {
            Some(sql) => format!("{SHIELD}{sql}").into(),
            None => argument,
        }
    })
}

fn unshielded(text: &str) -> Result<String, Infallible> {
    Ok(text.trim_start_matches(SHIELD).to_owned())
}

impl ValueEnum for Format {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Tsv, Self::Csv, Self::Jsonl, Self::Parquet, Self::Xlsx, Self::Markdown]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Markdown => PossibleValue::new("markdown").alias("md"),
            _ => PossibleValue::new(self.extension()),
        })
    }
}

impl TryFrom<Args> for Query {
    type Error = Error;

    fn try_from(args: Args) -> Result<Self> {
        let files = args.files.iter().map(|text| text.parse()).collect::<Result<Vec<With>>>()?;
        let read = |path: &PathBuf| match path.to_str() {
            Some("-") if files.iter().any(|file| file.source == InputSource::Stdin) => {
                Err(Error::usage("standard input cannot hold both the SQL and a table").with_hint(
                    "give the SQL as an argument or with -f, or the table as <(command)",
                ))
            }
            Some("-") if io::stdin().is_terminal() => Ok(String::new()),
            Some("-") => read_sql(io::stdin(), Path::new("standard input")),
            _ => read_sql(File::open(path).cannot("read", path)?, path),
        };
        let sql = match args.sql {
            Some(sql) if sql != "-" => sql,
            _ if args.file.is_empty() => read(&"-".into())?,
            // A file may end in a comment, and without a semicolon.
            _ => args.file.iter().map(read).collect::<Result<Vec<_>>>()?.join("\n;\n"),
        };
        let is_stdout =
            |path: &Path| ["-", "/dev/stdout", "/dev/fd/1"].map(Path::new).contains(&path);
        let destination = match (args.output, args.tree) {
            (Some(path), _) if is_stdout(&path) => Destination::Stdout,
            (Some(path), _) => Destination::File(path),
            (_, Some(path)) => Destination::Tree(path),
            _ if args.inline => Destination::Inline,
            _ => Destination::BySize,
        };
        let defaults = Options::default();
        let output = Options {
            destination,
            format: if args.raw { Some(Format::Raw) } else { args.format },
            feeds_pipes: !args.spill,
            header: args.header,
            force: args.force,
            inline_rows: args.inline_rows.unwrap_or(defaults.inline_rows),
            inline_bytes: args.inline_bytes.map_or(defaults.inline_bytes, |size| size.0),
            ..defaults
        };
        Ok(args.limits.apply(Self {
            parameters: args.parameters,
            variables: args.variables,
            files,
            snapshot: args.snapshot,
            output,
            ..Self::new(sql)
        }))
    }
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let (time, output) = (args.limits.time, Output { expanded: args.expanded, ..context.output });
    let (repeats_notes, is_local) = (!args.no_notes, args.local);
    let mut query = Query { corpus: context.usual_corpus(), ..Query::try_from(args)? };
    query.output.feeds_pipes &= !output.json;
    if context.output.json && query.output.destination == Destination::Stdout {
        let error = Error::usage("--json prints one object, so it cannot stream with -o -");
        return Err(error.with_hint("stream JSON with -o - --format jsonl").into());
    }
    let database = context.database_unless_local(is_local)?;
    let notes = database.as_ref().and_then(notes::locate);
    let (query, call) = (Query { notes, repeats_notes, ..query }, time.start()?);
    match Report::drafted(&query, &call)? {
        Some(drafted) => report::execute(drafted, database.as_ref(), &call, output).await,
        None => execute(query, database.as_ref(), &call, output).await,
    }
}

/// Runs `query` with a progress line, and prints what it gives. With no `database` it runs on its files.
pub async fn execute(
    query: Query,
    database: Option<&Database>,
    call: &Call,
    output: Output,
) -> anyhow::Result<()> {
    let query = Query { names_types: output.json, ..query };
    let work = async {
        match database {
            Some(database) => query.answer(database, call).await,
            None => query.answer_locally(&Scratch::default(), call).await,
        }
    };
    let may_stream = match query.output.destination {
        Destination::BySize => query.output.feeds_pipes && !io::stdout().is_terminal(),
        ref other => *other == Destination::Stdout,
    };
    // The line would mix with the rows, or with what the next command in the pipe prints.
    let answered = if may_stream { work.await } else { progress::of(call, work).await };
    match answered? {
        Answered::One(mut outcome) => {
            outcome.notes.extend(outcome.path().and_then(slices::duckdb_command));
            Ok(print(&outcome, output)?)
        }
        Answered::Several(results) => print_results(*results, output),
    }
}

fn print_results(results: Results, output: Output) -> anyhow::Result<()> {
    let traced = results.items.iter().map(|item| item.result.as_ref().ok().map(traced));
    trace::record(json!({ "results": Vec::from_iter(traced) }));
    if output.json {
        output.object(&results)?;
    } else {
        let text = results.text(Voice::Flags, |outcome| {
            table(outcome, output.screen().map(|it| Screen { colour: false, ..it }))
        });
        output.text(&text)?;
        output.note(results.receipt());
    }
    let failure = results.items.into_iter().find_map(|item| item.result.err());
    failure.map_or(Ok(()), |error| Err(Reported(error).into()))
}

fn traced(outcome: &Outcome) -> serde_json::Value {
    let path = outcome.path().map(Path::to_string_lossy);
    json!({ "mode": outcome.mode(), "row_count": outcome.row_count(), "path": path })
}

/// The rows as a terminal should show them.
fn table(outcome: &Outcome, screen: Option<Screen>) -> Option<String> {
    outcome.table(screen.filter(|_| outcome.result.options.format.is_none())?)
}

pub fn print(outcome: &Outcome, output: Output) -> Result<()> {
    trace::record(traced(outcome));
    let printed = if output.json {
        output.object(outcome)
    } else if let Some(path) = outcome.path() {
        output.bytes(&[path.as_os_str().as_encoded_bytes(), b"\n"].concat())
    } else if let Some(table) = table(outcome, output.screen()) {
        output.bytes(table.as_bytes())
    } else {
        output.text(outcome.inline().unwrap_or_default())
    };
    // Even if the pipe has closed: its reader may have taken a path for the rows.
    if !output.json {
        output.note(match output.screen() {
            Some(screen) => outcome.receipt_on(screen),
            None => outcome.receipt_in(Voice::Flags),
        });
    }
    printed
}
