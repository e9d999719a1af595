//! `run`.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::value_parser;

use crate::cli::output::Output;
use crate::cli::{Context, progress, signals};
use crate::error::{Error, ErrorCode, Result};
use crate::harness::arm::{ARMS, Arm};
use crate::harness::chat::{Budget, Endpoint};
use crate::harness::report::Report;
use crate::harness::request::{Choice, Limits, Request};
use crate::harness::run::Run;
use crate::harness::{EmbeddingModel, Variation};
use crate::text::{count, one_line};

/// Put a suite's questions to each arm, then report. The same command resumes a stopped run
///
/// Without -d, the tables or the corpus are loaded into a throwaway database.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxd-bench run --suite benches/suites/business.toml \
                        --driver replay --rtt-ms 0,20 --out results")]
pub struct Args {
    /// The questions, as TOML
    #[arg(long, value_name = "FILE")]
    suite: PathBuf,
    /// The documents; a generated suite makes its own
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// The size of a generated corpus [default: the suite's]
    #[arg(long, value_name = "N", conflicts_with = "corpus")]
    pages: Option<u32>,
    /// The size of a generated business [default: the suite's]
    #[arg(long, value_name = "N")]
    accounts: Option<u32>,
    /// Decides a generated business's names, traps and answers [default: the suite's]
    #[arg(long, value_name = "SEED")]
    business_seed: Option<u64>,
    /// Who takes the trials
    #[arg(long)]
    driver: Driver,
    /// The folder for trials.jsonl and the reports
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The approaches to compare [default: all that suit the suite, except rag and psql-plain]
    #[arg(long, value_delimiter = ',', value_parser = arm_names().try_map(|name| Arm::named(&name).ok_or("unknown")))]
    arms: Vec<&'static Arm>,
    /// Only the questions with these ids
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    questions: Vec<String>,
    /// Ask an agent up to this many questions at once, as one investigation
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=100))]
    together: u32,
    /// Trials for each question, arm and round-trip time
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..=1000))]
    runs: u32,
    /// Delays to add to each database round trip
    #[arg(long, value_name = "MS", value_delimiter = ',', default_value = "0", value_parser = value_parser!(u32).range(..=10_000))]
    rtt_ms: Vec<u32>,
    /// Decides the order of the trials
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The psql arm's program [default: the installed binary]
    #[arg(long, value_name = "FILE")]
    psql: Option<PathBuf>,
    /// The rag arm's model: OWNER/NAME on Hugging Face, a folder, or openai:MODEL
    #[arg(long, value_name = "MODEL", default_value = EmbeddingModel::DEFAULT)]
    embedding_model: String,
    /// Another server for an openai: embedding model
    #[arg(long, value_name = "URL")]
    embedding_base_url: Option<String>,
    /// Let an agent's commands run with your rights, able to read your files and the answers
    #[arg(long)]
    no_sandbox: bool,
    #[command(flatten)]
    drivers: DriverArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Driver {
    /// Stored commands, with no model
    Replay,
    /// A model's tool-calling loop
    Model,
    /// Any agent with a shell, through `ctxd-bench trial`
    External,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Drivers")]
struct DriverArgs {
    /// replay: the plans [default: NAME.plans.toml beside the suite]
    #[arg(long, value_name = "FILE")]
    plans: Option<PathBuf>,
    /// model: anthropic:MODEL, openai:MODEL or openai-responses:MODEL, with the key in ANTHROPIC_API_KEY or OPENAI_API_KEY
    #[arg(long, required_if_eq("driver", "model"))]
    model: Option<String>,
    /// model: another server, such as http://127.0.0.1:8080/v1
    #[arg(long, value_name = "URL", requires = "model")]
    base_url: Option<String>,
    /// The model that grades questions with a rubric, written as --model is
    #[arg(long, value_name = "MODEL")]
    judge: Option<String>,
    /// Another server for the judge
    #[arg(long, value_name = "URL", requires = "judge")]
    judge_base_url: Option<String>,
    /// external: who takes the trials, for the report
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// external: where to wait [default: in a private temporary folder]
    #[arg(long, value_name = "PATH", env = "CTXD_BENCH_SOCKET")]
    socket: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct LimitArgs {
    /// Tool calls in a trial
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = value_parser!(u32).range(1..=1000))]
    max_calls: u32,
    /// What an agent is shown of each stream of a call
    #[arg(long, value_name = "BYTES", default_value_t = 30_000, value_parser = value_parser!(u32).range(100..=1_000_000))]
    max_output: u32,
    /// Time for one tool call
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = time_limit)]
    call_timeout: Duration,
    /// Time for one trial
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = time_limit)]
    trial_timeout: Duration,
    /// Tokens in one reply of a model, its thinking included
    #[arg(long, value_name = "N", default_value_t = 16_384, value_parser = value_parser!(u32).range(1..))]
    max_reply_tokens: u32,
    /// Input and output tokens, summed over a trial's turns
    #[arg(long, value_name = "N", default_value_t = 500_000)]
    max_trial_tokens: u64,
    /// Repeats of a request that a model's server could not take
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u32).range(..=20))]
    retries: u32,
}

pub fn arm_names() -> PossibleValuesParser {
    PossibleValuesParser::new(ARMS.iter().map(|arm| arm.name))
}

fn time_limit(text: &str) -> Result<Duration, &'static str> {
    let allowed = Duration::from_millis(1)..=Duration::from_secs(24 * 3600);
    let time = humantime::parse_duration(text).ok().filter(|time| allowed.contains(time));
    time.ok_or("write a time from 1ms to 24h, such as 90s")
}

impl Args {
    fn into_request(self, database: Option<String>) -> Result<Request> {
        let (drivers, limits) = (self.drivers, self.limits);
        for (flag, given, fits) in [
            ("--plans", drivers.plans.is_some(), self.driver == Driver::Replay),
            ("--model", drivers.model.is_some(), self.driver == Driver::Model),
            ("--agent", drivers.agent.is_some(), self.driver == Driver::External),
            ("--judge", drivers.judge.is_some(), self.driver != Driver::Replay),
            ("--together", self.together > 1, self.driver != Driver::Replay),
        ] {
            if given && !fits {
                return Err(Error::usage(format!("this driver does not use {flag}"))
                    .with_hint("leave it out, or change --driver"));
            }
        }
        let driver = match self.driver {
            Driver::Replay => Choice::Replay,
            Driver::Model => Choice::Model(Endpoint::new(
                &drivers.model.unwrap_or_default(),
                drivers.base_url.as_deref(),
            )?),
            Driver::External => Choice::External { socket: drivers.socket, agent: drivers.agent },
        };
        let judge =
            drivers.judge.map(|name| Endpoint::new(&name, drivers.judge_base_url.as_deref()));
        Ok(Request {
            suite: self.suite,
            plans: drivers.plans,
            corpus: self.corpus,
            pages: self.pages,
            variation: Variation { accounts: self.accounts, seed: self.business_seed },
            database,
            out: self.out,
            driver,
            judge: judge.transpose()?,
            budget: Budget {
                reply_tokens: limits.max_reply_tokens,
                trial_tokens: limits.max_trial_tokens,
                retries: limits.retries,
            },
            embedding: EmbeddingModel::new(
                &self.embedding_model,
                self.embedding_base_url.as_deref(),
            )?,
            arms: self.arms,
            together: self.together,
            questions: self.questions,
            runs: self.runs,
            rtts_ms: self.rtt_ms,
            seed: self.seed,
            limits: Limits {
                max_calls: limits.max_calls,
                max_output_bytes: limits.max_output as usize,
                call_timeout: limits.call_timeout,
                trial_timeout: limits.trial_timeout,
            },
            no_sandbox: self.no_sandbox,
            psql: self.psql,
        })
    }
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let request = args.into_request(context.database.clone())?;
    let interrupted = signals::interrupted();
    tokio::select! {
        ended = take_trials(&request, context.output) => ended?,
        () = interrupted => {
            let error = Error::new(ErrorCode::Interrupted, "interrupted; the finished trials are kept");
            return Err(error.with_hint("the same command resumes the run"));
        }
    }
    let report = Report::write(&request.out)?;
    context.output.result(&report, report.text())
}

async fn take_trials(request: &Request, output: Output) -> Result<()> {
    let doing = RefCell::new("loading the database".to_owned());
    let preparing = Run::prepare(request, |work| drop(doing.replace(work)));
    let run = progress::show(|| doing.borrow().clone(), preparing).await?;
    if let Some(example) = run.unstored().first() {
        output.note(format_args!(
            "warning: no arm can see {} that the loader left out, such as {}",
            count(run.unstored().len() as u64, "file"),
            one_line(&example.to_string_lossy()),
        ));
    }
    let (done, left) = (run.done(), run.left());
    let earlier = if done > 0 { format!(", after {done} already done") } else { String::new() };
    output.note(format_args!("{} to take{earlier}", count(left, "trial")));
    if let Some(socket) = run.socket().filter(|_| left > 0) {
        output.note(format_args!("waiting for `ctxd-bench trial next` at {}", socket.display()));
    }
    let ended = Cell::new(0);
    let describe = || format!("{} of {left} trials taken", ended.get());
    progress::show(describe, run.take(|| ended.update(|n| n + 1))).await
}
