//! `run`, `trial`, `report`, `plans`, `generate` and `import-sql-eval`.

mod run;
mod trial;

use std::path::PathBuf;

use serde_json::json;

use crate::cli::Context;
use crate::harness::Business;
use crate::harness::generate::Recipe;
use crate::harness::plan::Plans;
use crate::harness::report::Report;
use crate::harness::sql_eval;
use crate::text::count;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(Box<run::Args>),
    Trial(trial::Args),
    /// Summarize a run, and write report.md, report.csv and report.html in its folder
    #[command(after_help = "Example:\n  ctxd-bench report results")]
    Report {
        /// The --out folder of a run
        dir: PathBuf,
    },
    /// Print a run's passing trials as plans for the replay driver
    #[command(after_help = "Example:\n  ctxd-bench plans results > mine.plans.toml")]
    Plans {
        /// The --out folder of a run
        dir: PathBuf,
    },
    /// Write a generated corpus, or a generated suite on tables, to look at or to keep
    #[command(
        after_help = "Example:\n  ctxd-bench generate pages --pages 5000\n  ctxd-bench generate shop --accounts 2000 --seed 7"
    )]
    Generate {
        /// A new or empty folder
        dir: PathBuf,
        /// How many files, from 100 to 1000000
        #[arg(long, default_value_t = 300)]
        pages: u32,
        /// Write a business database's SQL, notes, files, questions and plans instead: from 200 to 1000000
        #[arg(long, value_name = "N", conflicts_with = "pages")]
        accounts: Option<u32>,
        /// The same seed and size give the same files
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Convert defog-ai/sql-eval into a suite for each of its databases
    #[command(
        after_help = "Example:\n  ctxd-bench import-sql-eval sql-eval defog-data --out suites"
    )]
    ImportSqlEval {
        /// A clone of defog-ai/sql-eval
        sql_eval: PathBuf,
        /// A clone of defog-ai/defog-data
        defog_data: PathBuf,
        /// A new or empty folder
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
}

pub async fn run(command: Command, context: &Context) -> anyhow::Result<()> {
    let output = context.output;
    match command {
        Command::Run(args) => run::run(*args, context).await?,
        Command::Trial(args) => trial::run(args, context).await?,
        Command::Report { dir } => {
            let report = Report::write(&dir)?;
            output.result(&report, report.text())?;
        }
        Command::Plans { dir } => {
            let plans = Plans::from_run(&dir)?;
            output.result(&plans, plans.to_toml()?.trim_end())?;
        }
        Command::ImportSqlEval { sql_eval, defog_data, out } => {
            let (mut items, mut lines) = (Vec::new(), Vec::new());
            for (path, questions) in sql_eval::convert(&sql_eval, &defog_data, &out)? {
                items.push(json!({ "path": path.to_string_lossy(), "questions": questions }));
                lines.push(format!("{}\t{}", path.display(), count(questions as u64, "question")));
            }
            output.result(&json!({ "items": items }), lines.join("\n"))?;
        }
        Command::Generate { dir, accounts: Some(accounts), seed, .. } => {
            Business { accounts, seed }.write(&dir)?;
            let path = dir.to_string_lossy();
            output.result(&json!({ "path": path, "accounts": accounts, "seed": seed }), &path)?;
        }
        Command::Generate { dir, pages, seed, .. } => {
            Recipe { pages, seed }.write(&dir)?;
            let path = dir.to_string_lossy();
            output.result(&json!({ "path": path, "pages": pages, "seed": seed }), &path)?;
        }
    }
    Ok(())
}
