//! `mcp`: the MCP server.

use std::path::PathBuf;

use clap::ValueEnum;
use clap::builder::PossibleValue;

use super::sql_flags::Limits;
use super::{Context, signals};
use crate::call::Query;
use crate::control::Call;
use crate::mcp::{Offer, ToolGroup};

/// Serve query, schema, find, related and the files verbs to an MCP client on standard input and output
#[derive(clap::Args)]
#[command(after_help = "Example:
  claude mcp add postgres -- ctxd-skill mcp -d shop --files ~/Downloads
  ctxd-skill mcp --allow shop --allow logs
  ctxd-skill mcp --folder Handbook")]
pub struct Args {
    /// Let a call choose this backend; repeat it for more
    #[arg(long, value_name = "BACKEND")]
    allow: Vec<String>,
    /// Hide every other tracked folder, and offer no SQL on their database; repeat it for more
    #[arg(long, value_name = "NAME")]
    folder: Vec<String>,
    /// Let a call read the files below this folder as tables; repeat it for more
    #[arg(long, value_name = "DIR")]
    files: Vec<PathBuf>,
    /// Offer only one set of tools
    #[arg(long, value_name = "SET")]
    tools: Option<ToolGroup>,
    #[command(flatten)]
    limits: Limits,
}

impl ValueEnum for ToolGroup {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Files, Self::Sql]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(if *self == Self::Files { "files" } else { "sql" }))
    }
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let folders = args.folder.iter().map(|name| name.trim_end_matches('/').parse());
    let offer = Offer {
        database: context.database.clone(),
        allowed: args.allow,
        folders: folders.collect::<crate::error::Result<_>>()?,
        readable: args.files,
        only: args.tools,
        template: args.limits.apply(Query::new("")),
        holds_locks: args.limits.time.hold_locks,
        timeout: args.limits.time.timeout,
    };
    let server = offer.open()?;
    // Hosts keep standard error as the server's log.
    server.choice().inspect(|choice| context.output.note(choice));
    let whole = Call::default();
    signals::cancel_on_signal(whole.clone())?;
    Ok(server.serve_stdio(&whole).await?)
}
