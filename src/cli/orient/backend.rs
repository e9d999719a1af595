//! `backend`: named connections, and the one that is used by default.

use clap::Subcommand;
use serde_json::json;

use crate::cli::Context;
use crate::cli::output::Output;
use crate::db::config::{Backend, Config};
use crate::db::{Access, backends};
use crate::error::Result;

/// Name connections, and choose the default database
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxd-skill backend set ctxfs")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Use this backend when neither -d nor the environment names a database
    #[command(after_help = "Example:\n  ctxd-skill backend set ctxfs")]
    Set {
        /// A saved backend, or ctxfs for the local database
        name: String,
    },
    /// Print the name of the default backend
    #[command(after_help = "Example:\n  ctxd-skill backend get")]
    Get,
    /// Save a connection under a name, for use with -d
    #[command(
        after_help = "Example:\n  ctxd-skill backend add shop postgresql://reader@db.example.com/shop \\\n    --description 'orders and customers' --password-command 'pass show shop'"
    )]
    Add {
        /// Letters, digits, and the characters _ - .
        name: String,
        /// A URL or a libpq key-value string
        url: String,
        /// What the database holds, for whoever reads the list
        #[arg(long, value_name = "TEXT")]
        description: Option<String>,
        /// A shell command that prints the password, run for each connection
        #[arg(long, value_name = "COMMAND")]
        password_command: Option<String>,
        /// Connect through this machine with the system's ssh; the URL's host is as seen from there
        #[arg(long, value_name = "[USER@]HOST")]
        ssh: Option<String>,
        /// A Markdown file of the team's rules for this database
        #[arg(long, value_name = "FILE")]
        notes: Option<std::path::PathBuf>,
        /// Keep stored values out of the profile, find, hints and cautions
        #[arg(long)]
        no_values: bool,
        /// Replace a backend of the same name
        #[arg(long)]
        force: bool,
    },
    /// List the backends, without their passwords
    #[command(after_help = "Example:\n  ctxd-skill backend list")]
    List,
    /// Forget a saved connection; the database itself is not touched
    #[command(after_help = "Example:\n  ctxd-skill backend remove shop")]
    Remove {
        /// A saved backend
        name: String,
    },
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let output = context.output;
    match args.action {
        Action::Set { name } => {
            backends::set_default(&name)?;
            show_default(&name, output)?;
        }
        Action::Get => show_default(Config::load()?.default_name(), output)?,
        Action::Add { name, url, description, password_command, ssh, notes, no_values, force } => {
            let entry = backends::add(
                &name,
                Backend { url, description, password_command, ssh, notes, no_values },
                force,
            )?;
            output.result(&entry, &entry)?;
            output.note(format_args!("saved; try it with `ctxd-skill doctor -d {name}`"));
        }
        Action::List => {
            let entries = backends::list()?;
            let lines: Vec<_> = entries.iter().map(ToString::to_string).collect();
            let listing = json!({ "items": entries, "complete": true, "stopped_by": null });
            output.result(&listing, lines.join("\n"))?;
        }
        Action::Remove { name } => {
            let was_default = backends::remove(&name)?;
            output.result(&json!({ "removed": name, "was_default": was_default }), "")?;
            let consequence = if was_default { "; the default is ctxfs again" } else { "" };
            output.note(format_args!("removed {name}{consequence}"));
        }
    }
    Ok(())
}

fn show_default(name: &str, output: Output) -> Result<()> {
    let variable = Access::Guest.overriding_variable();
    output.result(&json!({ "backend": name, "overridden_by": variable }), name)?;
    if let Some(variable) = variable {
        let everywhere = Access::Owner.overriding_variable().is_some();
        let commands = if everywhere { "every command" } else { "query and schema" };
        output.note(format_args!(
            "note: {variable} is set and comes first for {commands}; unset it or pass -d {name}"
        ));
    }
    Ok(())
}
