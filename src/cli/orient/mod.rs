//! `schema`, `find`, `related`, `backend` and `doctor`.

mod backend;
mod doctor;
mod find;
mod related;
mod schema;

use crate::cli::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    Schema(schema::Args),
    Find(find::Args),
    Related(related::Args),
    Backend(backend::Args),
    Doctor(doctor::Args),
}

pub async fn run(command: Command, context: &Context) -> anyhow::Result<()> {
    match command {
        Command::Schema(args) => schema::run(args, context).await,
        Command::Find(args) => find::run(args, context).await,
        Command::Related(args) => related::run(args, context).await,
        Command::Backend(args) => backend::run(args, context),
        Command::Doctor(_) => doctor::run(context).await,
    }
}
