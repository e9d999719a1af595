//! Cautions: what is measurably wrong with a result that the server gave without an error.
//!
//! A check finds a risky shape in the statement, and then asks the server whether the risk came true.
//! One that cries wolf teaches its reader to skip them all, so whatever fails or is unsure stays silent.

mod day_boundary;
mod division;
mod facts;
mod fan_out;
mod filters;
pub(super) mod invisible;
mod not_in;
mod shape;
mod ties;

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use self::facts::Facts;
use self::shape::Shape;
use super::flight::{Afterwards, Aside, Flight, Table, is_the_servers};
use super::repair;
use super::rows::Lookup;
use crate::db::Context;
use crate::error::Result;
use crate::sql::lexer::{Kind, tokens};
use crate::sql::{Script, Statement};
use crate::text::{elapsed, one_line, thousands};

/// Probes get as long as the statements took, within these bounds.
const MIN_TIME: Duration = Duration::from_millis(300);
const MAX_TIME: Duration = Duration::from_secs(2);
const MAX_PROBES: usize = 12;
const SLOW: Duration = Duration::from_secs(5);
/// An export takes long because it is large, and no plan would help it.
const EXPORT_ROWS: u64 = 100_000;

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    FanOut,
    NotInNull,
    RowSecurity,
    OtherSpellings,
    NoSuchValue,
    DayBoundary,
    IntegerDivision,
    TieAtLimit,
    InvisibleCharacter,
    Slow,
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
pub struct Caution {
    pub code: Code,
    pub message: String,
}

impl Caution {
    fn new(code: Code, message: &str) -> Self {
        Self { code, message: one_line(message).into_owned() }
    }
}

/// What a check needs to know of a result.
#[derive(Clone, Copy)]
pub struct Seen {
    pub rows: u64,
    /// No rows, or what an aggregate makes of none.
    pub found_nothing: bool,
}

type Judge = Box<dyn Fn(&Table) -> Vec<Caution> + Send + Sync>;

/// A question for the server, and what to make of its answer.
struct Probe {
    sql: String,
    judge: Judge,
}

impl Probe {
    fn new(
        code: Code,
        sql: String,
        message: impl Fn(&Table) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        Self::several(sql, move |answer| {
            message(answer).iter().map(|it| Caution::new(code, it)).collect()
        })
    }

    fn several(
        sql: String,
        judge: impl Fn(&Table) -> Vec<Caution> + Send + Sync + 'static,
    ) -> Self {
        Self { sql, judge: Box::new(judge) }
    }
}

/// The counts in an answer's first value, which is one count or an array of them.
fn numbers(answer: &Table) -> Option<Vec<u64>> {
    answer.first()?.first()?.trim_matches(['{', '}']).split(',').map(|it| it.parse().ok()).collect()
}

/// The checks of one call.
pub struct Checks {
    is_on: bool,
    lookup: Option<Lookup>,
    facts: Option<Facts>,
    /// For each statement, whether row security applied and how long the server took.
    observed: Vec<(bool, Duration)>,
}

impl Checks {
    pub fn new(script: &Script, is_on: bool) -> Self {
        let statements = || script.entries.iter().flat_map(|entry| &entry.statement);
        let lookup = (is_on && statements().any(|it| may_be_risky(it, false)))
            .then(|| Facts::lookup(statements()));
        Self {
            is_on,
            lookup,
            facts: None,
            observed: vec![Default::default(); script.entries.len()],
        }
    }

    /// What to ask the catalog in the statements' own round trip.
    pub fn lookup(&self) -> Option<Lookup> {
        self.lookup.clone()
    }

    pub fn learn(&mut self, answer: Option<Table>) {
        self.facts = answer.and_then(|answer| serde_json::from_str(&answer.concat().concat()).ok());
    }

    pub fn observe(&mut self, statement: usize, aside: &Aside) {
        self.observed[statement] = (aside.row_security, aside.waited);
    }

    /// The cautions for each statement. `seen` has `None` for one that failed.
    pub async fn run(
        mut self,
        context: Context<'_>,
        script: &Script,
        seen: &[Option<Seen>],
        shows_values: bool,
    ) -> Vec<Vec<Caution>> {
        let mut cautions = vec![Vec::new(); seen.len()];
        let done = script.entries.iter().zip(seen).enumerate().filter(|_| self.is_on);
        let done: Vec<_> = done
            .filter_map(|(at, (entry, seen))| Some((at, entry.statement.as_ref().ok()?, (*seen)?)))
            .collect();
        let took: Duration = self.observed.iter().map(|(_, waited)| *waited).sum();
        let call = context.call.part(took.clamp(MIN_TIME, MAX_TIME));
        // The planner would compile a probe for longer than it may run.
        let settings = format!("{}SET LOCAL jit = off;", context.settings);
        let context = Context { call: &call, settings: &settings, ..context };

        let mut probes = Vec::new();
        for &(at, statement, seen) in &done {
            cautions[at].extend(
                invisible::find(statement.sql())
                    .map(|it| Caution::new(Code::InvisibleCharacter, &it)),
            );
            let (row_security, waited) = self.observed[at];
            if row_security {
                let (found, counts) = restrictions(context, statement).await;
                cautions[at].extend(found);
                probes.extend(counts.into_iter().map(|probe| (at, statement, probe)));
            }
            if waited > SLOW && seen.rows < EXPORT_ROWS {
                let advice = repair::plan::diagnose(context, statement).await.ok().flatten();
                let advice =
                    advice.map_or(String::new(), |(fact, remedy)| format!("; {fact}; {remedy}"));
                cautions[at].push(Caution::new(
                    Code::Slow,
                    &format!("the query took {}{advice}", elapsed(waited)),
                ));
            }
        }
        let risky: Vec<_> = done
            .into_iter()
            .filter(|(_, statement, seen)| may_be_risky(statement, seen.found_nothing))
            .collect();
        if self.lookup.is_none() && !risky.is_empty() {
            self.learn(
                look_up(context, Facts::lookup(risky.iter().map(|(_, statement, _)| *statement)))
                    .await
                    .ok(),
            );
        }
        for (at, statement, seen) in risky {
            let Some((facts, shape)) =
                self.facts.as_ref().and_then(|facts| Some((facts, Shape::of(statement, facts)?)))
            else {
                continue;
            };
            let all = [
                not_in::probes(&shape),
                filters::probes(&shape, seen, shows_values),
                day_boundary::probes(&shape),
                fan_out::probes(&shape),
                division::probes(&shape),
                ties::probes(&shape, seen),
            ];
            let steady = all.into_iter().flatten().filter(|probe| !facts.is_volatile(&probe.sql));
            probes.extend(steady.take(MAX_PROBES).map(|probe| (at, statement, probe)));
        }

        let probes = probes.into_iter().filter_map(|(at, statement, probe)| {
            Some((at, statement.derive(&probe.sql).ok()?, probe.judge))
        });
        let probes: Vec<_> = probes.collect();
        let answers =
            ask(context, &Vec::from_iter(probes.iter().map(|(_, statement, _)| statement))).await;
        for ((at, _, judge), answer) in probes.iter().zip(answers) {
            for caution in answer.iter().flat_map(judge) {
                // A fuller wording of a caution replaces it.
                cautions[*at]
                    .retain(|known: &Caution| !caution.message.starts_with(&known.message));
                cautions[*at].push(caution);
            }
        }
        cautions
    }
}

/// Whether the tokens could make a shape that a check looks for. Most statements end here.
fn may_be_risky(statement: &Statement, found_nothing: bool) -> bool {
    let Some(sql) = statement.query_on_tables() else { return false };
    let all = tokens(sql);
    let has = |words: &[&str]| all.iter().any(|token| token.is_any(words));
    let is_text = |token: &&crate::sql::lexer::Token<'_>| match token.kind {
        Kind::Parameter => statement.parameters().iter().any(|value| value.parse::<f64>().is_err()),
        kind => kind == Kind::String,
    };
    let has_argument = |call: &[crate::sql::lexer::Token<'_>]| {
        call[0].is_any(&["sum", "avg", "count"]) && call[1].is("(") && !call[2].is("*")
    };
    let compares = has(&["=", "IN", "BETWEEN", "<"]);
    compares && (found_nothing || all.iter().any(|token| is_text(&token)))
        || all.windows(3).any(has_argument)
            && (has(&["JOIN"]) || all.iter().skip_while(|it| !it.is("FROM")).any(|it| it.is(",")))
        || has(&["NOT"]) && has(&["IN"])
        || has(&["/"])
        || has(&["<"]) && has(&["ALL"])
        || has(&["ORDER"]) && has(&["LIMIT", "FETCH"])
}

/// The policies that applied to `statement`, and probes for how many rows they leave.
async fn restrictions(context: Context<'_>, statement: &Statement) -> (Vec<Caution>, Vec<Probe>) {
    const REMEDY: &str = "so totals cover only what it may see";
    let found = context.restrictions(&repair::tables(statement)).await.unwrap_or_default();
    let (mut cautions, mut probes) = (Vec::new(), Vec::new());
    if found.is_empty() {
        let message = format!("row security limits this login on a table that was read, {REMEDY}");
        cautions.push(Caution::new(Code::RowSecurity, &message));
    }
    for (restriction, rule) in found.iter().filter_map(|it| Some((it, it.rule()?))) {
        let message =
            format!("row security limits this login on {}, {REMEDY}: {rule}", restriction.table);
        let caution = Caution::new(Code::RowSecurity, &message);
        if cautions.contains(&caution) {
            continue;
        }
        cautions.push(caution);
        let of_all =
            restriction.rows.map_or(String::new(), |rows| format!(" of about {}", thousands(rows)));
        let fuller = move |answer: &Table| {
            Some(format!(
                "{message} ({}{of_all} rows are visible)",
                thousands(*numbers(answer)?.first()?)
            ))
        };
        let count = format!("SELECT count(*) FROM {}", restriction.table);
        probes.extend(restriction.is_direct.then(|| Probe::new(Code::RowSecurity, count, fuller)));
    }
    (cautions, probes)
}

async fn look_up(context: Context<'_>, (sql, parameters): Lookup) -> Result<Table> {
    let mut flight = Flight::open(context, None, Afterwards::default()).await?;
    let answer = flight.look_up(sql, &parameters).await;
    flight.close().await;
    answer
}

/// Runs the probes in one round trip, under the guard. One that fails has no answer, nor have those
/// that the time leaves out.
async fn ask(context: Context<'_>, probes: &[&Statement]) -> Vec<Option<Table>> {
    let mut distinct: Vec<&Statement> = Vec::new();
    let place = |probe: &&Statement, known: &[&Statement]| {
        known.iter().position(|it| (it.sql(), it.parameters()) == (probe.sql(), probe.parameters()))
    };
    for probe in probes {
        if place(probe, &distinct).is_none() {
            distinct.push(probe);
        }
    }
    let mut answers = Vec::new();
    if !probes.is_empty()
        && let Ok(mut flight) = Flight::open(context, None, Afterwards::default()).await
    {
        if distinct
            .iter()
            .try_for_each(|probe| flight.run(probe, None, &[]))
            .and_then(|()| flight.queue_rollback())
            .is_ok()
        {
            for probe in &distinct {
                let answer = flight.table(probe).await;
                let goes_on =
                    answer.as_ref().err().is_none_or(is_the_servers) && flight.skip().await.is_ok();
                answers.push(answer.ok());
                if !goes_on {
                    break;
                }
            }
        }
        flight.close().await;
    }
    probes.iter().map(|probe| answers.get(place(probe, &distinct)?).cloned().flatten()).collect()
}
