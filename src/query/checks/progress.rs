//! What the checks of a call have found so far, and what is still to be asked.

use tokio_postgres::error::SqlState;

use super::probe::{Check, Probe};
use super::schedule::{Schedule, Started};
use crate::error::{Error, ErrorCode, Result};
use crate::query::caution::{Caution, CheckResults, Obstacle};
use crate::query::transaction::TextRows;
use crate::sql::parsed::Facts;

pub struct Progress<'a> {
    /// For each statement.
    pub findings: Vec<CheckResults>,
    pub schedule: Schedule<'a>,
    pub facts: Option<&'a Facts>,
}

impl<'a> Progress<'a> {
    pub fn post(&mut self, statement: usize, checks: impl IntoIterator<Item = Check<'a>>) {
        for check in checks {
            let findings = &mut self.findings[statement];
            match check {
                Check::Caution(caution) if findings.cautions.contains(&caution) => {}
                Check::Caution(caution) => findings.cautions.push(caution),
                Check::Lookup(repetition) => findings.lookups.push(repetition),
                Check::Unchecked(unchecked) => findings.unchecked.push(unchecked),
                Check::Probe(probe) if self.is_volatile(&probe) => {
                    self.post(statement, probe.give_up(Obstacle::Volatile));
                }
                Check::Probe(probe) => self.schedule.add(statement, *probe),
            }
        }
    }

    fn is_volatile(&self, probe: &Probe<'_>) -> bool {
        self.facts.is_some_and(|facts| facts.is_volatile(&probe.sql))
    }

    pub fn settle(&mut self, started: Started<'a>, answer: Result<TextRows>) {
        let statement = started.waiting.statement;
        let next = match answer {
            Ok(rows) => (started.waiting.probe.then)(&rows),
            Err(error) if !is_out_of_time(&error) => {
                started.waiting.probe.give_up(Obstacle::Failed)
            }
            Err(_) if started.limit.is_none() => started.waiting.probe.give_up(Obstacle::Time),
            Err(_) => self.schedule.retry(started),
        };
        self.post(statement, next);
    }

    pub fn finish(mut self) -> Vec<CheckResults> {
        while let Some(waiting) = self.schedule.pop() {
            self.post(waiting.statement, waiting.probe.give_up(Obstacle::Time));
        }
        for CheckResults { cautions, unchecked, .. } in &mut self.findings {
            cautions.sort_by_key(Caution::code);
            unchecked.sort();
            unchecked.dedup_by_key(|it| it.code);
        }
        self.findings
    }
}

/// A probe that met a lock has not used its time, and would only meet it again.
fn is_out_of_time(error: &Error) -> bool {
    error.code() == ErrorCode::Timeout
        && error.sqlstate() != Some(SqlState::LOCK_NOT_AVAILABLE.code())
}
