//! Running the checks of one call. Nothing that happens here can fail a statement.

use std::time::Duration;

use super::probe::Check;
use super::progress::Progress;
use super::rules;
use super::schedule::Schedule;
use super::subject::Subject;
use super::wave;
use crate::db::Context;
use crate::error::Result;
use crate::query::caution::{Caution, CheckResults, Code, Obstacle};
use crate::query::facts::Lookup;
use crate::query::repair::plan::diagnose;
use crate::query::run::Ran;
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
    pub async fn run(&self, results: &[Result<Ran>], facts: Option<Facts>) -> Vec<CheckResults> {
        let findings = Vec::from_iter(results.iter().map(|_| CheckResults::default()));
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
        let context = Context { call: &call, ..self.context };
        let time_left = || budget.and(call.time_left()).map(|left| left.saturating_sub(GRACE));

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
                (None, _) => progress.post(at, [Check::unchecked(Code::All, Obstacle::Unparsed)]),
                (_, None) => progress.post(at, [Check::unchecked(Code::All, Obstacle::Failed)]),
            }
        }
        for &(at, statement, ran) in &done {
            progress.post(at, observed(context, statement, ran).await);
        }
        for (at, subject) in &subjects {
            match time_left() {
                Some(Duration::ZERO) => {
                    progress.post(*at, [Check::unchecked(Code::All, Obstacle::Time)])
                }
                _ => progress.post(*at, rules::checks(subject)),
            }
        }
        while call.check().is_ok() {
            let wave = progress.schedule.next_wave(time_left());
            if wave.is_empty() {
                break;
            }
            let answers = wave::ask(context, self.script, &wave).await;
            for (probe, answer) in wave.into_iter().zip(answers) {
                progress.settle(probe, answer);
            }
        }
        progress.finish()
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
