//! What is added once the rows are in: repairs for failures, and cautions and notes for results.

use std::collections::HashSet;
use std::time::Duration;

use super::{Item, Query};
use crate::catalog::notes::Notes;
use crate::db::Context;
use crate::error::{Error, ErrorCode};
use crate::query::checks::{Checks, Seen};
use crate::query::repair;
use crate::sql::Script;
use crate::sql::Statement;

/// Advice that takes longer than this is not worth the wait.
const REPAIR_TIME: Duration = Duration::from_secs(6);
/// After a timeout the call has no time left, and the advice gets this much more.
const OVERTIME: Duration = Duration::from_secs(2);
/// Each costs a few round trips.
const MAX_REPAIRS: usize = 10;

impl Query {
    pub(super) async fn review(
        &self,
        context: Context<'_>,
        script: &Script,
        checks: Checks,
        items: &mut [Item],
    ) {
        let call = match context.call.check() {
            Ok(()) => context.call.part(REPAIR_TIME),
            Err(_) => context.call.clone().with_timeout(OVERTIME),
        };
        let mut repairs = 0..MAX_REPAIRS;
        for (entry, item) in script.entries.iter().zip(&mut *items) {
            if let (Ok(statement), Err(error)) = (&entry.statement, &mut item.result) {
                let bounded = repairs.next().map(|_| Context { call: &call, ..context });
                let explained = self.explain(error.clone(), statement, context, bounded).await;
                *error = files_read(statement).fold(statement.place(explained), Error::with_detail);
            }
        }

        let seen = items.iter().map(|item| {
            let outcome = item.result.as_ref().ok()?;
            Some(Seen { rows: outcome.row_count(), found_nothing: outcome.found_nothing() })
        });
        let shows_values = self.values && !context.database.traits().no_values;
        let cautions = checks.run(context, script, &Vec::from_iter(seen), shows_values).await;
        let (notes, mut shown) = (Notes::load(self.notes.as_deref()), HashSet::new());
        for ((entry, item), cautions) in script.entries.iter().zip(items).zip(cautions) {
            if let (Ok(statement), Ok(outcome)) = (&entry.statement, &mut item.result) {
                outcome.cautions = cautions;
                let mut lines: Vec<String> = files_read(statement).collect();
                if self.notes.is_some() {
                    let (tables, words) = repair::names(statement);
                    lines.extend(notes.brief(&tables, &words));
                }
                lines.retain(|line| shown.insert(line.clone()));
                outcome.notes.extend(lines.into_iter().map(Into::into));
            }
        }
    }

    async fn explain(
        &self,
        error: Error,
        statement: &Statement,
        context: Context<'_>,
        bounded: Option<Context<'_>>,
    ) -> Error {
        let error = match error.code() {
            ErrorCode::ConnectionLost => return error.with_database(context.database.label()),
            ErrorCode::Sql | ErrorCode::Timeout => error.with_database(context.database.label()),
            _ => return error,
        };
        match (&self.corpus, repair::missing_table(statement, &error), bounded) {
            (Some(corpus), Some(table), _) if table == crate::corpus::VIEW => {
                error.with_hint(crate::corpus::where_tracked(corpus, context.database))
            }
            (.., Some(bounded)) => repair::explain(bounded, statement, error).await,
            (.., None) => error,
        }
    }
}

fn files_read(statement: &Statement) -> impl Iterator<Item = String> {
    statement.local_tables().iter().map(|table| table.summary.clone())
}
