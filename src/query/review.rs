//! A script's outcomes: its rows, then repairs for what failed, and cautions and notes for the rest.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::checks::{self, Checking, Checks};
use super::outcome::{Extent, Item, Outcome};
use super::run::{Ran, Run};
use super::{repair, server_state};
use crate::catalog::notes::Notes;
use crate::db::Context;
use crate::error::{Error, ErrorCode, Result};
use crate::hint::Hint;
use crate::sql::Statement;
use crate::sql::lexer::tokens;
use crate::table::slice::Target;

const SNAPSHOT_ATTEMPTS: usize = 3;
/// Advice that takes longer than this is not worth the wait.
const REPAIR_TIME: Duration = Duration::from_secs(6);
/// After a timeout the call has no time left, and the advice gets this much more.
const OVERTIME: Duration = Duration::from_secs(2);
/// Each costs a few round trips.
const MAX_REPAIRS: usize = 10;

pub struct Review<'a> {
    pub checking: Checking,
    /// Whether a caution may show stored values.
    pub shows_values: bool,
    /// The team's notes, if they are to be repeated.
    pub notes: Option<&'a Notes>,
    /// The next step for a missing table that the caller knows more about, by its dotted name.
    pub whereabouts: &'a (dyn Fn(&str) -> Option<Hint> + Sync),
    /// When the call began, which a lone statement's time counts from.
    pub started: Instant,
}

impl Review<'_> {
    pub async fn of(&self, run: &Run<'_>) -> Result<Vec<Item>> {
        let (script, context) = (run.script, run.context);
        let attempt = || {
            let is_on = self.checking != Checking::Off;
            // These futures are large, and every caller would carry them on its stack.
            Box::pin(run.all(checks::lookup(script).filter(|_| is_on), is_on))
        };
        let (mut results, mut facts, mut workbook) = attempt().await?;
        for _ in 1..SNAPSHOT_ATTEMPTS {
            let is_spoilt = |it: &Result<Ran>| it.as_ref().is_err_and(spoils_snapshot);
            if results.len() > 1 && results.iter().any(is_spoilt) {
                (results, facts, workbook) = attempt().await?;
            }
        }
        Box::pin(self.repair(run, &mut results)).await;
        let checks =
            Checks { context, script, checking: self.checking, shows_values: self.shows_values };
        let mut findings = Box::pin(checks.run(&results, facts)).await;
        Box::pin(server_state::add_cautions(context, script, &results, &mut findings)).await;

        let (mut items, mut said) = (Vec::new(), HashSet::new());
        for ((entry, result), findings) in script.entries.iter().zip(results).zip(findings) {
            let result = result.and_then(|ran| {
                let statement = entry.statement.as_ref().map_err(Error::clone)?;
                let mut shared = Vec::from_iter(files_read(statement));
                shared.extend(statement.definitions().iter().map(|it| it.place(0)));
                shared.extend(self.notes.iter().flat_map(|notes| brief(notes, statement)));
                shared.retain(|line| said.insert(line.clone()));
                let own = ran.jobs_note.into_iter().chain(ran.observed.notices.lines());
                Ok(Outcome {
                    extent: extent(statement, ran.rows.tally.rows),
                    result: ran.rows,
                    findings,
                    notes: own.chain(shared).map(Hint::from).collect(),
                    elapsed: ran.elapsed,
                })
            });
            items.push(Item { label: entry.label.clone(), result });
        }
        // Only now are the cautions known, which its last sheet holds.
        if let Target::Sheet(outlet) = run.target {
            Box::pin(run.write_workbook(workbook, outlet, &mut items)).await?;
        }
        if let [Item { result: Ok(alone), .. }] = &mut items[..] {
            alone.elapsed = self.started.elapsed();
        }
        Ok(items)
    }

    async fn repair(&self, run: &Run<'_>, results: &mut [Result<Ran>]) {
        let call = match run.context.call.check() {
            Ok(()) => run.context.call.part(REPAIR_TIME),
            Err(_) => run.context.call.clone().with_timeout(OVERTIME),
        };
        let context = Context { call: &call, ..run.context };
        let mut repairs = 0..MAX_REPAIRS;
        for (entry, result) in run.script.entries.iter().zip(results) {
            let (Ok(statement), Err(error)) = (&entry.statement, result) else { continue };
            let is_about_sql = matches!(error.code(), ErrorCode::Sql | ErrorCode::Timeout);
            let mut repaired = error.clone();
            if is_about_sql || error.code() == ErrorCode::ConnectionLost {
                repaired = repaired.with_database(context.database.label());
            }
            let missing = repair::missing_table(statement, error);
            if let Some(hint) = missing.and_then(|name| (self.whereabouts)(&name.join("."))) {
                repaired = repaired.with_hint(hint);
            } else if is_about_sql && repairs.next().is_some() {
                repaired = repair::explain(context, statement, repaired).await;
            }
            *error = files_read(statement).fold(statement.place(repaired), Error::with_detail);
        }
    }
}

/// Whether a table was rewritten just as the snapshot was taken. A call that gave way is busy too.
fn spoils_snapshot(error: &Error) -> bool {
    error.code() == ErrorCode::Busy && error.next_step() != Some(&Hint::HoldLocks)
}

fn files_read(statement: &Statement) -> impl Iterator<Item = String> {
    statement.local_tables().iter().map(|table| table.summary.clone())
}

/// The team's notes on what `statement` names.
fn brief(notes: &Notes, statement: &Statement) -> Vec<String> {
    let lower = |parts: &[String]| Vec::from_iter(parts.iter().map(|part| part.to_lowercase()));
    let words =
        tokens(statement.sql()).into_iter().filter_map(|it| Some(it.name()?.to_lowercase()));
    let defined = statement.definitions().iter().map(|it| vec![it.name.to_lowercase()]);
    notes.brief(&Vec::from_iter(statement.tables().map(lower).chain(defined)), &words.collect())
}

fn extent(statement: &Statement, rows: u64) -> Extent {
    if !statement.is_limited_to(rows) {
        return Extent::All;
    }
    let limited = statement.parsed().map(|parsed| &parsed.limited);
    match limited.is_some_and(|all| all.iter().all(|it| it.query.order_by.is_some())) {
        true => Extent::Top,
        false => Extent::Cut,
    }
}
