//! `init`, `folders`, `tracker` and `files`.

mod files;
mod folders;
mod grep;
mod tracker;

use crate::call::files::Corpus;
use crate::cli::output::Output;
use crate::cli::{Context, progress};
use crate::control::Call;
use crate::corpus::extract::Extractor;
use crate::corpus::schema;
use crate::corpus::{Owner, Writer};
use crate::home::Home;
use crate::text::count;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create or upgrade the ctxd schema, which tracked folders need
    #[command(after_help = "Example:\n  ctxd-skill init -d postgresql://me@db.example/docs")]
    Init {
        /// On a Citus coordinator, also spread its tables over the workers
        #[arg(long)]
        distribute: bool,
    },
    Folders(folders::Args),
    Tracker(tracker::Args),
    Files(files::Args),
}

pub async fn run(command: Command, context: &Context) -> anyhow::Result<()> {
    match command {
        Command::Init { distribute } => {
            let (corpus, call) = (open(context)?, Call::default());
            let migrated =
                progress::of(&call, schema::migrate(corpus.reader(&call).context())).await?;
            if distribute {
                progress::of(&call, schema::distribute(&corpus.database)).await?;
            }
            let spread = if distribute { ", distributed" } else { "" };
            let state = if migrated.applied == 0 { "already" } else { "now" };
            let (version, database) = (migrated.version, &migrated.database);
            let text =
                format!("the ctxd schema is {state} at version {version}{spread} · db {database}");
            context.output.result(&migrated, text)?;
            note_unindexed(context.output, migrated.unindexed_files);
            Ok(())
        }
        Command::Folders(args) => folders::run(args, context).await,
        Command::Tracker(args) => tracker::run(args, context).await,
        Command::Files(args) => Ok(files::run(args, context).await?),
    }
}

fn open(context: &Context) -> crate::error::Result<Corpus> {
    Corpus::open(context.database.as_deref())
}

fn writer(context: &Context, call: &Call) -> anyhow::Result<Writer> {
    let extractor =
        Extractor { program: std::env::current_exe()?, arguments: &["folders", "extract"] };
    Ok(Writer::new(open(context)?.reader(call), Owner::of(Home::from_env()?)?, extractor))
}

fn note_unindexed(output: Output, files: u64) {
    if files > 0 {
        output.note(format_args!(
            "note: grep is ready; `files search` leaves out {} until the tracker or `ctxd-skill folders index` has indexed their words",
            count(files, "file")
        ));
    }
}
