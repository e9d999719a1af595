//! Running the checks of one call. Nothing that happens here can fail a statement.

use std::time::{Duration, Instant};

use super::probe::Check;
use super::progress::Progress;
use super::rules;
use super::schedule::{Queued, Schedule, Started};
use super::subject::Subject;
use crate::db::{Context, lower_setting};
use crate::error::{Error, Result};
use crate::query::caution::{Caution, Code, Findings, Reason};
use crate::query::facts::Lookup;
use crate::query::repair::plan::diagnose;
use crate::query::run::Ran;
use crate::query::transaction::{
    BEGIN_SNAPSHOT, PostChecks, TextRows, Transaction, leaves_server_ready,
};
use crate::sql::parsed::{Facts, Resolved};
use crate::sql::{Script, Statement, invisible};

/// Checks get as long as the statements took, within these bounds.
const MIN_TIME: Duration = Duration::from_secs(1);
const MAX_TIME: Duration = Duration::from_secs(5);
/// Lets the server's limit on the last probe come before ours, which costs the connection.
const GRACE: Duration = Duration::from_millis(250);
const SLOW: Duration = Duration::from_secs(5);
/// An export takes long because it is large, and no plan would help it.
const EXPORT_ROWS: u64 = 100_000;
/// The planner would compile a probe for longer than it may run.
const NO_JIT: &str = "SET LOCAL jit = off;";

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Checking {
    Off,
    /// Those that fit the time.
    InTime,
    All,
}

pub struct Checks<'a> {
    pub context: Context<'a>,
    pub script: &'a Script,
    pub checking: Checking,
    pub shows_values: bool,
}

/// What to ask the catalog in the statements' own round trip, if any of them could get a caution.
pub fn lookup(script: &Script) -> Option<Lookup> {
    let mut risky = script.statements().filter(|it| rules::may_apply(script, it)).peekable();
    risky.peek().is_some().then(|| Lookup::of(risky))
}

impl Checks<'_> {
    /// The findings for each of `results`. `facts` is the answer to [`lookup`].
    pub async fn run(&self, results: &[Result<Ran>], facts: Option<Facts>) -> Vec<Findings> {
        let findings = Vec::from_iter(results.iter().map(|_| Findings::default()));
        if self.checking == Checking::Off {
            return findings;
        }
        let entries = self.script.entries.iter().zip(results).enumerate();
        let done: Vec<(usize, &Statement, &Ran)> = entries
            .filter_map(|(at, (entry, ran))| {
                Some((at, entry.statement.as_ref().ok()?, ran.as_ref().ok()?))
            })
            .collect();
        let took: Duration = done.iter().map(|(.., ran)| ran.observed.waited).sum();
        let budget = (self.checking == Checking::InTime).then(|| took.clamp(MIN_TIME, MAX_TIME));
        let call = match budget {
            Some(budget) => self.context.call.part(budget + GRACE),
            None => self.context.call.clone(),
        };
        let settings = format!("{}{NO_JIT}", self.context.settings);
        let context = Context { call: &call, settings: &settings, ..self.context };
        let started = Instant::now();

        let risky =
            Vec::from_iter(done.iter().filter(|(_, it, _)| rules::may_apply(self.script, it)));
        let facts = match facts {
            // A statement that failed, over a schema that is not ours to use, fails the lookup too.
            None if !risky.is_empty() => {
                Lookup::of(risky.iter().map(|it| it.1)).run(context).await.ok()
            }
            facts => facts,
        };
        let mut subjects = Vec::new();
        let mut progress =
            Progress { findings, schedule: Schedule::default(), facts: facts.as_ref() };
        for &(at, statement, ran) in risky {
            match (statement.parsed(), &facts) {
                (Some(parsed), Some(facts)) => {
                    let resolved = Resolved::new(parsed, facts, statement.parameters());
                    subjects.push((at, self.subject(resolved, ran)));
                }
                (None, _) => progress.post(at, [Check::unchecked(Code::All, Reason::Unparsed)]),
                (_, None) => progress.post(at, [Check::unchecked(Code::All, Reason::Failed)]),
            }
        }
        for &(at, statement, ran) in &done {
            progress.post(at, observed(context, statement, ran).await);
        }
        for (at, subject) in &subjects {
            progress.post(*at, rules::checks(subject));
        }
        loop {
            let left = budget.map(|budget| budget.saturating_sub(started.elapsed()));
            let wave = progress.schedule.next_wave(left);
            if wave.is_empty() || call.check().is_err() {
                wave.into_iter().for_each(|it| progress.give_up(it.queued, Reason::Time));
                return progress.finish();
            }
            let answers = self.ask(context, &wave).await;
            wave.into_iter()
                .zip(answers)
                .for_each(|(probe, answer)| progress.settle(probe, answer));
        }
    }

    fn subject<'s>(&'s self, resolved: Resolved<'s>, ran: &'s Ran) -> Subject<'s> {
        Subject {
            resolved,
            result: &ran.rows,
            took: ran.observed.waited,
            time_zone: self.script.preamble.time_zone.as_deref(),
            shows_values: self.shows_values,
            is_thorough: self.checking == Checking::All,
        }
    }

    /// Sends a wave in one round trip, under the guard and under one snapshot.
    async fn ask(&self, context: Context<'_>, wave: &[Started<'_>]) -> Vec<Result<TextRows>> {
        let opened = Transaction::open(context, Some(BEGIN_SNAPSHOT), PostChecks::default()).await;
        let mut transaction = match opened {
            Ok(transaction) => transaction,
            Err(error) => return vec![Err(error); wave.len()],
        };
        let queued = Vec::from_iter(wave.iter().map(|it| self.queue(&mut transaction, it)));
        let mut usable = transaction.queue_rollback();
        let mut answers = Vec::new();
        for queued in queued {
            let (probe, times) = match queued {
                Ok(queued) => queued,
                Err(error) => {
                    answers.push(Err(error));
                    continue;
                }
            };
            let mut rows = Vec::new();
            for _ in 0..times {
                let answer = match &usable {
                    Ok(()) => transaction.text_rows(&probe).await,
                    Err(error) => Err(error.clone()),
                };
                usable = match &answer {
                    Err(error) if usable.is_err() || !leaves_server_ready(error) => {
                        Err(error.clone())
                    }
                    _ => transaction.skip().await,
                };
                rows.push(answer);
            }
            answers.push(rows.into_iter().collect::<Result<Vec<_>>>().map(|all| all.concat()));
        }
        transaction.close().await;
        answers
    }

    /// Returns the probe as a statement, and how many times it will be answered.
    fn queue(
        &self,
        transaction: &mut Transaction,
        started: &Started<'_>,
    ) -> Result<(Statement, usize)> {
        let Queued { statement, probe, .. } = &started.queued;
        let original = self.script.entries[*statement].statement.as_ref().map_err(Error::clone)?;
        let derived = original.derive(&probe.sql)?;
        let mut commands =
            Vec::from_iter(started.limit.map(|limit| lower_setting("statement_timeout", limit)));
        transaction.run_under(&derived, &commands)?;
        if let Some(setting) = &probe.second_setting {
            commands.push(setting.clone());
            transaction.run_under(&derived, &commands)?;
        }
        Ok((derived, 1 + usize::from(probe.second_setting.is_some())))
    }
}

/// What needs no parsed form: it shows in the text, or showed while the statement ran.
async fn observed<'a>(context: Context<'_>, statement: &Statement, ran: &Ran) -> Vec<Check<'a>> {
    let invisible = invisible::find(statement.sql()).map(Caution::InvisibleCharacter);
    let mut checks = Vec::from_iter(invisible.map(Check::Caution));
    if ran.observed.row_security {
        checks.extend(rules::row_security::checks(context, statement).await);
    }
    let took = ran.observed.waited;
    if took > SLOW && ran.rows.tally.rows < EXPORT_ROWS {
        let diagnosis = diagnose(context, statement).await.ok().flatten();
        checks.push(Check::Caution(Caution::Slow { took, diagnosis }));
    }
    checks
}
