//! `db`: the local database.

use clap::Subcommand;
use serde_json::json;

use super::{Context, progress};
use crate::db::local::{DEMO_DATABASE, LocalServer, MAIN_DATABASE, Role};
use crate::error::Error;
use crate::hint::Hint;
use crate::home::Home;
use crate::render::Voice;

/// Manage the local database, which also starts by itself on first use
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxd-skill db status")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Start the server, creating it if need be
    #[command(after_help = "Example:\n  ctxd-skill db start")]
    Start,
    /// Stop the server; its data stays
    #[command(after_help = "Example:\n  ctxd-skill db stop")]
    Stop,
    /// Say whether the server runs and where its data is
    #[command(after_help = "Example:\n  ctxd-skill db status --json")]
    Status,
    /// Print the owner's URL, which can write, starting the server if need be
    #[command(after_help = "Example:\n  psql \"$(ctxd-skill db url)\" -f load.sql")]
    Url,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let server = LocalServer::new(Home::from_env()?);
    let database = context.database.as_deref().unwrap_or(MAIN_DATABASE);
    if ![MAIN_DATABASE, DEMO_DATABASE].contains(&database) {
        let error = Error::usage("`db` manages only the local database");
        return Err(error.with_hint("leave out -d, or pass -d demo").into());
    }
    let start = || {
        progress::show(|| "starting the local database".into(), server.url(database, Role::Owner))
    };
    match args.action {
        Action::Url => {
            let url = start().await?;
            return Ok(context.output.result(&json!({ "url": url }), &url)?);
        }
        Action::Start => drop(start().await?),
        Action::Stop => server.stop().await?,
        Action::Status => {}
    }
    let status = server.status().await?;
    if status.running && !status.reachable {
        let ways = Hint::UnlessSandboxed("it does not answer here, so try `ctxd-skill db start`");
        context.output.note(format_args!("note: {}", ways.text(Voice::Flags)));
    }
    let state = if status.running { "running" } else { "stopped" };
    let text = match status.version {
        Some(version) => format!("{state} · PostgreSQL {version} · {}", status.data_dir.display()),
        None => format!("{state} · not created yet"),
    };
    Ok(context.output.result(&status, text)?)
}
