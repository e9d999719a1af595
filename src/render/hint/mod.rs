//! The wording of each typed hint.

pub(super) mod corpus;

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::Voice;
use crate::hint::{Hint, Rereading};
use crate::text::{count, shell_word};

/// Hosts pass few variables on to a server, so one that the user's shell has is often missing.
const NAME_FOR_SERVER: &str = "ask the user to add `-d NAME` to this MCP server's args in the host's settings, or DATABASE_URL to its env";

impl Hint {
    pub fn text(&self, voice: Voice) -> String {
        let either = |flags: &str, otherwise: &str| voice.either(flags, otherwise).to_owned();
        // The caller can always take the first step, and only a shell the rest.
        let and_flags = |first: &str, rest: &str| format!("{first}{}", voice.either(rest, ""));
        let schema = voice.either("`ctxd-skill schema`", "schema");
        match self {
            Self::Plain(text) => text.clone(),
            Self::Corpus(hint) => hint.text(voice),

            Self::NameDatabase => {
                either("name the database with -d", "the application chooses the database")
            }
            Self::NameDatabaseOrHome => {
                and_flags("set CTXD_HOME to a writable folder", ", or name a database with -d")
            }
            Self::LocalIsEmpty => format!(
                "no database was named, and the local one is empty; {}",
                match voice {
                    Voice::Flags => "pass -d, or set DATABASE_URL",
                    Voice::Tools => NAME_FOR_SERVER,
                    Voice::Library => "ask the user to name one",
                }
            ),
            Self::NothingNamed => format!(
                "no database was named, so this is the local one, ctxfs; for another, {NAME_FOR_SERVER}"
            ),
            Self::LoadDemo => format!("load it with {}", user_runs(voice, "demo")),
            Self::UnknownBackend(name) => format!(
                "save one with {}; for a database of that name, as in psql, {} dbname={name}",
                user_runs(voice, &format!("backend add {name} URL")),
                voice.either("pass -d", "write")
            ),
            Self::NameBackend => {
                format!("give a connection a name with {}", user_runs(voice, "backend add NAME URL"))
            }
            Self::ReplaceBackend => "pass --force to replace it, or choose another name".into(),
            Self::StorePassword => and_flags(
                "put it in ~/.pgpass or PGPASSWORD",
                ", or use `backend add --password-command`",
            ),
            Self::TokenInSettings => {
                and_flags("remove it", "; for a token, use `backend add --password-command`")
            }
            Self::MisplacedUrl => and_flags(
                "put spaces between key=value pairs and leave no value empty, start a URL's parameters with ?",
                ", and give a whole URL to -d",
            ),
            Self::NothingReadable => and_flags(
                "this login can read no table here",
                "; `ctxd-skill doctor` checks the database and the login",
            ),

            Self::LeaveSandbox => either(
                "ask the user to let ctxd-skill run outside the sandbox, to allow its socket or host there, or to add `ctxd-skill mcp` as an MCP server",
                "ask the user to run this program outside the sandbox, or to allow its socket or host there",
            ),
            Self::UnlessSandboxed(first) => {
                format!("{first}; if this is a sandbox, {}", Self::LeaveSandbox.text(voice))
            }
            Self::StartOutside => {
                "ask the user to run `ctxd-skill db start` outside the sandbox, or to let ctxd-skill run there".into()
            }

            Self::GiveSql => either(
                "pass a query as an argument, with -f FILE or on standard input",
                "put a query in sql",
            ),
            Self::GiveParameters => match voice {
                Voice::Flags => "pass one -p for each of $1, $2, …; put the SQL in single quotes so that the shell leaves them alone",
                Voice::Tools => "give params one value for each of $1, $2, …",
                Voice::Library => "bind one value for each of $1, $2, …",
            }
            .into(),
            Self::Cause(hint) => hint.text(voice),
            Self::Invisible(found) => found.text(),
            Self::Placeholder(mark) => format!(
                "{mark} is another driver's placeholder; write $1, $2, … and {}",
                match voice {
                    Voice::Flags => "pass each value with -p",
                    Voice::Tools => "put the values in params",
                    Voice::Library => "bind each value",
                }
            ),
            Self::Unbound(name) => match voice {
                Voice::Flags => format!("give :{name} its value with -v {name}=VALUE"),
                Voice::Tools => format!("give :{name} its value in variables"),
                Voice::Library => format!("write $1 for :{name}, and bind its value"),
            },
            Self::ListAsTable => either(
                "put a long list in a file, and join it as a table with --with NAME=FILE",
                "pass a long list as one array, as in id = ANY($1)",
            ),
            Self::FixQuery => format!("fix the query; {schema} lists the tables and columns"),
            Self::SeeTables => format!("list tables and columns with {schema}"),
            Self::SeeReadable => format!("{schema} shows what this login may read"),
            Self::MoreTime(first) => and_flags(first, "; or allow more time with --timeout 10m"),
            Self::HoldLocks => and_flags(
                "run it again when that has ended",
                "; --hold-locks would carry on, and keep those sessions waiting",
            ),
            Self::RaiseOverviewSize => format!(
                "raise {}, or pass 0 for no limit",
                voice.either("--max-bytes", "max_bytes")
            ),

            Self::Reread { advice, ways } => {
                let way = |Rereading { request, options, when }: &Rereading| match voice {
                    Voice::Tools => format!("options {} {when}", Value::from(&**options)),
                    Voice::Flags | Voice::Library => format!("{} {when}", shell_word(request)),
                };
                format!("{advice}write {}", Vec::from_iter(ways.iter().map(way)).join(", or "))
            }
            Self::LoadLocally => format!(
                "keep only the rows and columns that the query needs, or run it on the files alone with {}",
                voice.either("--local", "local")
            ),
            Self::GiveFiles => either("name each with --with NAME=FILE", "give each in tables"),
            Self::RoomForCopies => format!(
                "free some space, as with {}, or set CTXD_HOME to a folder on another disk",
                user_runs(voice, "slices prune --older-than 0")
            ),
            Self::LocalZone(zones) => match &zones[..] {
                [] => "time zone UTC, since no file gives one".into(),
                _ => format!(
                    "time zone UTC, since the slices give {}; a leading SET TIME ZONE chooses another",
                    zones.join(" and ")
                ),
            },
            Self::LocalCollation { table, theirs, ours } => format!(
                "text sorts as {ours} here and as {theirs} where {table} came from, so ORDER BY, min, max and < may differ"
            ),
            Self::DuckDb { path, zone } => {
                let [path, zone] = [path, zone].map(|text| text.replace('\'', "''"));
                let sql = format!("SET TimeZone = '{zone}'; SELECT count(*) FROM '{path}'");
                format!("for heavy scans: duckdb -c {}", shell_word(&sql))
            }
            Self::RowsForPath => either(
                "give that path as the file, or write the rows with -o",
                "give it as the table's path",
            ),

            Self::FileName => {
                either("give -o a file name, or write documents with --tree", "name a file")
            }
            Self::NewTreeFolder => and_flags("name a new folder", ", e.g. --tree docs"),
            Self::Overwrite => and_flags("choose another path", ", or overwrite it with --force"),
            Self::WriteToFile => and_flags("write it to a file", " with -o"),
            Self::KnownFormat => {
                and_flags("use .tsv, .csv, .jsonl, .parquet, .xlsx or .md", ", or pass --format")
            }
            Self::OneRawColumn => and_flags("select one column", ", or leave out --raw"),
            Self::OverInlineLimit => and_flags(
                "aggregate it in SQL",
                ", write it with -o FILE, or raise --inline-rows and --inline-bytes",
            ),
            Self::OverSizeLimit => {
                and_flags("select fewer rows or columns", ", or raise --max-bytes (0 lifts it)")
            }
            Self::OneFileForTree => {
                and_flags("select fewer rows, or write one file", " with -o rows.jsonl")
            }
            Self::OneStatement => format!(
                "send one statement, or {}",
                voice.either("leave the destination out, or write a sheet each with -o FILE.xlsx or a report with -o FILE.md", "save them as xlsx, a sheet each")
            ),
            Self::WritableSliceFolder => {
                and_flags("set CTXD_SLICES to a writable folder", ", or name a file with -o")
            }
            Self::ListSlices => {
                "`ctxd-skill slices list` shows the slices here and in the slice folder".into()
            }
            Self::HiddenFiles(files) => {
                and_flags(&format!("{} hidden", count(*files, "file")), ": search with rg -uu")
            }
        }
    }
}

/// A command that has no tool, and so falls to a person unless the reader has a shell.
fn user_runs(voice: Voice, command: &str) -> String {
    format!("`ctxd-skill {command}`{}", voice.either("", ", which the user must run"))
}

impl Serialize for Hint {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.text(Voice::Flags).serialize(serializer)
    }
}
