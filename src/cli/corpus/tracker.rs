//! `tracker`: the process that keeps the copies fresh.

use std::io::Write;
use std::process::Command;
use std::time::Duration;

use clap::Subcommand;
use jiff::Timestamp;
use serde_json::json;

use crate::cli::{Context, signals};
use crate::control::Call;
use crate::corpus::Owner;
use crate::corpus::tracker::{self, Event, Tracker};
use crate::home::Home;
use crate::text::one_line;

/// Keep the tracked folders fresh as their files change
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxd-skill tracker start")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Start the tracker in the background, unless it runs already
    #[command(after_help = "Example:\n  ctxd-skill tracker start")]
    Start(Schedule),
    /// Stop the tracker; the copies stay
    #[command(after_help = "Example:\n  ctxd-skill tracker stop")]
    Stop,
    /// Say whether it runs, and give each folder's last good scan and last error
    #[command(after_help = "Example:\n  ctxd-skill tracker status")]
    Status,
    /// Run in the foreground and log to standard error, for a service manager
    #[command(after_help = "Example:\n  ctxd-skill tracker run --interval 5m")]
    Run {
        #[command(flatten)]
        schedule: Schedule,
        /// Leave the terminal's session, so that closing it does not end the tracker
        #[arg(long, hide = true)]
        detach: bool,
    },
}

#[derive(clap::Args)]
struct Schedule {
    /// Time between full rescans, which catch what file events miss (1s to 24h)
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = interval)]
    interval: Duration,
}

fn interval(text: &str) -> Result<Duration, &'static str> {
    let time = humantime::parse_duration(text).ok();
    time.filter(|time| (1..=86_400).contains(&time.as_secs()))
        .ok_or("give a time from 1s to 24h, such as 5m")
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let (home, output) = (Home::from_env()?, context.output);
    let reader = || super::open(context).map(|corpus| corpus.reader(&Call::default()));
    let status = match args.action {
        Action::Stop => {
            let was_running = tracker::stop(&home).await?;
            let text = if was_running { "stopped" } else { "no tracker was running" };
            return Ok(
                output.result(&json!({ "running": false, "was_running": was_running }), text)?
            );
        }
        Action::Run { schedule, detach } => {
            if detach {
                rustix::process::setsid()?;
            }
            let writer = super::writer(context, &Call::default())?;
            Tracker { writer, interval: schedule.interval, log }
                .run(signals::interrupted())
                .await?;
            return Ok(output.result(&json!({ "running": false }), "")?);
        }
        Action::Status => tracker::status(&reader()?, &Owner::of(home)?).await?,
        Action::Start(Schedule { interval }) => {
            let mut tracker = Command::new(std::env::current_exe()?);
            tracker.args([
                "tracker",
                "run",
                "--detach",
                &format!("--interval={}ms", interval.as_millis()),
            ]);
            // Anyone can read a process's arguments, and this may hold a password.
            tracker.envs(context.database.iter().map(|name| ("CTXD_DATABASE_URL", name)));
            tracker::start(&reader()?, &Owner::of(home)?, tracker).await?
        }
    };
    Ok(output.result(&status, &status)?)
}

/// A full disk or a closed terminal must not end the tracker.
fn log(event: &Event<'_>) {
    let line = format!("{:.0} {}\n", Timestamp::now(), one_line(&event.to_string()));
    let _ = std::io::stderr().write_all(line.as_bytes());
}
