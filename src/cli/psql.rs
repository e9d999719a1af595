//! psql's flags, which hands and models type from habit.

use std::env;

use clap::error::{ContextKind, ErrorKind};

/// Our way to say it, if `query` was refused one of them.
pub fn counterpart(refusal: &clap::Error) -> Option<&'static str> {
    let is_query = env::args_os().any(|argument| argument == "query");
    if refusal.kind() != ErrorKind::UnknownArgument || !is_query {
        return None;
    }
    Some(match refusal.get(ContextKind::InvalidArg)?.to_string().as_str() {
        "-c" | "--command" => "give the SQL as an argument: ctxd-skill query 'SELECT 1'",
        "--csv" => "write --format csv",
        "-A" | "-t" | "-q" | "-X" | "--no-align" | "--tuples-only" | "--quiet" | "--no-psqlrc" => {
            "leave it out: off a terminal the output is bare TSV rows, and --raw gives one column without escapes"
        }
        "-F" | "--field-separator" => "fields are parted by tabs, or by commas with --format csv",
        "-U" | "--username" | "--host" | "--port" | "--dbname" => {
            "name the database with -d, as in -d postgresql://USER@HOST:PORT/NAME"
        }
        _ => return None,
    })
}
