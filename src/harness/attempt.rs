//! An investigation in progress: its shell, its clock and its limits, the same for every arm and driver.

use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::arm::PreparedArm;
use super::bench::Bench;
use super::document::FORMAT;
use super::grade::{Grade, Verdict};
use super::proxy::{Proxy, Traffic};
use super::request::Limits;
use super::schedule::Slot;
use super::shell::{Reply, Shell, Stream};
use super::task::Task;
use super::trial::{Abort, Step, Together, Trial, Usage, milliseconds};
use crate::error::{Error, ErrorCode, Result};
use crate::text::{count, shorten};

const MAX_COMMAND_BYTES: usize = 64 << 10;
/// How much of an expected file a trial keeps.
const SAMPLE_BYTES: usize = 1000;
/// As `timeout` exits.
const TIMED_OUT: u8 = 124;

pub struct Attempt<'a> {
    pub slot: Slot<'a>,
    pub usage: Usage,
    /// A service that the arm relies on was down, which is not the arm's failure.
    pub outage: Option<Error>,
    bench: &'a Bench,
    /// An arm that does not start fails its trial, not the run.
    shell: Result<Box<dyn Shell>, Abort>,
    proxy: Proxy,
    // Declared after the shell and the proxy, which must let go of it first.
    _folder: TempDir,
    setup_time: Duration,
    setup_traffic: Traffic,
    prompted: Instant,
    loop_time: Duration,
    tool_time: Duration,
    steps: Vec<Step>,
}

impl<'a> Attempt<'a> {
    /// Sets up a fresh shell, cache and slice folder, then starts the clock.
    pub async fn begin(bench: &'a Bench, slot: Slot<'a>) -> Result<Self> {
        let folder = bench.scratch.folder()?;
        let site = bench.site(folder.path());
        let proxy =
            Proxy::start(site.folder, site.login, Duration::from_millis(slot.rtt_ms.into()))?;
        let started = Instant::now();
        let shell =
            match tokio::time::timeout(bench.limits.trial_timeout, slot.arm.open(&site)).await {
                Ok(opened) => opened.map_err(|error| format!("the arm did not start: {error}")),
                Err(_) => Err("the arm did not start in time".into()),
            };
        Ok(Self {
            slot,
            usage: Usage::default(),
            outage: None,
            bench,
            shell,
            setup_time: started.elapsed(),
            setup_traffic: proxy.traffic(),
            proxy,
            _folder: folder,
            prompted: Instant::now(),
            loop_time: Duration::ZERO,
            tool_time: Duration::ZERO,
            steps: Vec::new(),
        })
    }

    pub fn check_started(&self) -> Result<(), Abort> {
        self.shell.as_ref().map(drop).map_err(Abort::clone)
    }

    pub fn called_the_tool(&self) -> bool {
        !self.steps.is_empty()
    }

    pub fn reached_database(&self) -> bool {
        self.proxy.traffic().round_trips > 0
    }

    pub fn kit(&self) -> &'a PreparedArm {
        self.bench.kit(self.slot.arm)
    }

    pub fn question(&self) -> String {
        let form = |task: &Task| match task.question.tolerance {
            0.0 => task.question.grade.form().to_owned(),
            most => {
                format!("{}. Numbers must be right to within {most}", task.question.grade.form())
            }
        };
        if let [task] = self.slot.tasks[..] {
            let text = task.question.text.trim();
            return format!("{text}\n\nEnd your reply with `ANSWER:` and {}.", form(task));
        }
        let mut text = String::new();
        for (task, number) in self.slot.tasks.iter().zip(1..) {
            text +=
                &format!("{number}. {} (Answer with {}.)\n", task.question.text.trim(), form(task));
        }
        let Limits { max_calls, trial_timeout, .. } = self.bench.limits;
        format!(
            "{text}\nYou have at most {} and {} for all of these. End your reply with the answers, \
             each starting on a new line with its number: `ANSWER 1:`, `ANSWER 2:` and so on. \
             Write `unknown` for one that you cannot find.",
            count(max_calls.into(), "tool call"),
            humantime::format_duration(trial_timeout),
        )
    }

    /// Awaits the agent, but no longer than the trial may last.
    pub async fn in_time<T>(&self, work: impl Future<Output = T>) -> Result<T, Abort> {
        tokio::time::timeout(self.time_left(), work).await.map_err(|_| self.out_of_time())
    }

    fn time_left(&self) -> Duration {
        self.bench.limits.trial_timeout.saturating_sub(self.prompted.elapsed())
    }

    fn out_of_time(&self) -> Abort {
        let limit = humantime::format_duration(self.bench.limits.trial_timeout);
        format!("timeout: the trial took more than {limit}")
    }

    pub async fn call(&mut self, command: &str) -> Result<&Step, Abort> {
        let Limits { max_output_bytes, call_timeout, .. } = self.bench.limits;
        self.check_calls()?;
        if command.len() > MAX_COMMAND_BYTES || command.contains('\0') {
            return self.refuse("", "a command has at most 64 KiB, and no NUL byte");
        }
        let allowed = call_timeout.min(self.time_left());
        let shell = self.shell.as_mut().map_err(|reason| reason.clone())?;
        let (before, started) = (self.proxy.traffic(), Instant::now());
        let reply = tokio::time::timeout(allowed, shell.run(command, max_output_bytes)).await;
        let took = started.elapsed();
        let round_trips = (self.proxy.traffic() - before).round_trips;
        // An in-process shell that computes without yielding outlasts the timer.
        let (exit_code, abort) = match reply.ok().filter(|_| took <= allowed) {
            Some(Ok(reply)) => return Ok(self.record(command, reply, took, round_trips)),
            Some(Err(error)) => {
                self.outage =
                    Some(error.clone()).filter(|error| error.code() == ErrorCode::Connect);
                (1, error.to_string())
            }
            None if allowed < call_timeout => (TIMED_OUT, self.out_of_time()),
            None => {
                let limit = humantime::format_duration(call_timeout);
                (TIMED_OUT, format!("timeout: a call took more than {limit}"))
            }
        };
        self.record(command, Reply::complaint(&abort, exit_code), took, round_trips);
        Err(abort)
    }

    /// Counts a call that cannot be run as a failed one, and tells the agent why.
    pub fn refuse(&mut self, call: &str, reason: &str) -> Result<&Step, Abort> {
        self.check_calls()?;
        Ok(self.record(call, Reply::complaint(reason, 2), Duration::ZERO, 0))
    }

    fn check_calls(&self) -> Result<(), Abort> {
        let limit = self.bench.limits.max_calls;
        if self.steps.len() < limit as usize {
            return Ok(());
        }
        Err(format!("limit: no answer after {}", count(limit.into(), "tool call")))
    }

    fn record(&mut self, command: &str, reply: Reply, took: Duration, round_trips: u64) -> &Step {
        self.loop_time = self.prompted.elapsed();
        self.tool_time += took;
        let limit = self.bench.limits.max_output_bytes;
        self.steps.push_mut(Step {
            command: command.to_owned(),
            stdout: cut(reply.stdout, limit),
            stderr: cut(reply.stderr, limit),
            exit_code: reply.exit_code,
            ms: milliseconds(took),
            db_round_trips: round_trips,
        })
    }

    /// The text of a file that the agent names. Reading it is no call of the agent's.
    pub async fn fetch(&mut self, path: &str, max_bytes: usize) -> Result<String, String> {
        let shell = self.shell.as_mut().map_err(|reason| reason.clone())?;
        let fetched =
            tokio::time::timeout(self.bench.limits.call_timeout, shell.fetch(path, max_bytes));
        let reason = match fetched.await {
            Ok(Ok(Reply { exit_code: 0, stdout, .. })) if stdout.total_bytes <= max_bytes => {
                return Ok(stdout.start);
            }
            Ok(Ok(Reply { exit_code: 0, .. })) => format!("it has more than {max_bytes} bytes"),
            Ok(Ok(reply)) => reply.stderr.start,
            Ok(Err(error)) => error.to_string(),
            Err(_) => "it took too long".into(),
        };
        Err(format!("cannot read the file: {}", shorten(reason.trim(), 200)))
    }

    /// `graded` has an answer and a verdict for each task.
    pub fn into_trials(mut self, graded: Vec<(Option<String>, Verdict)>) -> Vec<Trial> {
        let Slot { ref tasks, arm, run, rtt_ms } = self.slot;
        let (kit, traffic) = (self.bench.kit(arm), self.proxy.traffic() - self.setup_traffic);
        let shown = self.steps.iter().map(|step| step.stdout.len() + step.stderr.len());
        let (tool_calls, output_bytes) = (self.steps.len() as u64, shown.sum::<usize>() as u64);
        let failed_calls = self.steps.iter().filter(|step| step.exit_code != 0).count() as u64;
        let thinking = milliseconds(self.loop_time.saturating_sub(self.tool_time));
        let (first, questions) = (&tasks[0].question.id, tasks.len() as u32);
        let trials =
            tasks.iter().zip(graded).zip(1..).map(|((task, (answer, verdict)), position)| Trial {
                format: FORMAT,
                question: task.question.id.clone(),
                tier: task.question.tier,
                arm: arm.name.into(),
                driver: self.bench.driver.into(),
                run,
                rtt_ms,
                correct: verdict.is_ok(),
                failure: verdict.err(),
                answer,
                expected: match task.question.grade {
                    Grade::File => shorten(&task.expected[0], SAMPLE_BYTES).into(),
                    _ => task.expected[0].clone(),
                },
                loop_ms: milliseconds(self.loop_time),
                tool_ms: milliseconds(self.tool_time),
                model_ms: (self.bench.driver != super::driver::REPLAY).then_some(thinking),
                setup_ms: milliseconds(self.setup_time),
                setup_round_trips: self.setup_traffic.round_trips,
                tool_calls,
                failed_calls,
                output_bytes,
                db_round_trips: traffic.round_trips,
                db_bytes: traffic.bytes,
                usage: self.usage,
                text: task.question.text.trim().into(),
                grade: task.question.grade,
                reads: task.reads,
                prompt_bytes: kit.as_text().len() as u64,
                source_lines: kit.source_lines,
                planned: 0,
                conditions: self.bench.conditions.clone(),
                tags: task.question.tags.clone(),
                tolerance: task.question.tolerance,
                together: (questions > 1).then(|| Together {
                    first: first.clone(),
                    position,
                    questions,
                }),
                upkeep: self.bench.upkeep(arm),
                steps: std::mem::take(&mut self.steps),
            });
        trials.collect()
    }
}

fn cut(Stream { start, total_bytes }: Stream, limit: usize) -> String {
    if total_bytes <= limit {
        return start;
    }
    let shown = &start[..start.floor_char_boundary(limit)];
    format!("{shown}\n[cut: the first {} of {total_bytes} bytes]\n", shown.len())
}
