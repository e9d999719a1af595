//! A script's statements, each into its sink.

use std::time::Instant;

use super::{Item, Query, REPORT_BYTES};
use crate::control::blocking;
use crate::db::Context;
use crate::error::{Error, ErrorCode, Result};
use crate::query::Delivery;
use crate::query::Outcome;
use crate::query::Transferred;
use crate::query::checks::Checks;
use crate::query::transfer;
use crate::query::{Plan, Rows, name_types};
use crate::sql::Script;
use crate::sql::Statement;
use crate::table::input::With;
use crate::table::slice::{Destination, Format, Options, Origin, Target, Workbook};

/// About what a heading takes in a report, and what a path or an error does.
const HEADING_BYTES: usize = 20;
const NOTICE_BYTES: usize = 300;

/// A result that is read, and is published as soon as its types have names.
enum Stage {
    Read(Box<Transferred>),
    Done(Result<Box<Outcome>>),
}

pub struct Run<'a> {
    pub query: &'a Query,
    pub script: &'a Script,
    pub context: Context<'a>,
    pub target: &'a Target,
}

impl Run<'_> {
    /// Fails as a whole only where no statement is to blame.
    pub async fn all(&self, checks: &mut Checks) -> Result<Vec<Item>> {
        let entries = &self.script.entries;
        let statements: Vec<&Statement> =
            entries.iter().flat_map(|entry| &entry.statement).collect();
        let mut rows = Rows::new(self.context, &statements, self.plan(), checks.lookup());
        let read = self.read(&mut rows, checks).await;
        rows.close().await;
        checks.learn(rows.looked_up.take());
        let mut stages = read.map_err(|error| self.context.call.warn_of_runaway(error))?;

        let unnamed = stages.iter_mut().filter_map(|stage| match stage {
            Stage::Read(transferred) => Some(&mut transferred.columns),
            Stage::Done(_) => None,
        });
        let unnamed = unnamed.flatten().collect();
        name_types(self.context, unnamed).await?;
        let (mut workbook, mut items) = (Workbook::default(), Vec::new());
        for (entry, stage) in entries.iter().zip(stages) {
            let result = match (stage, &entry.statement) {
                (Stage::Read(mut transferred), Ok(statement)) => {
                    workbook.take_sheet(&mut transferred.written.product);
                    self.publish(*transferred, statement).await
                }
                (Stage::Done(Ok(outcome)), _) => Ok(*outcome),
                (Stage::Done(Err(error)), _) => Err(self.context.call.warn_of_runaway(error)),
                (_, Err(error)) => Err(error.clone()),
            };
            items.push(Item { label: entry.label.clone(), result });
        }
        if let Target::Sheet(outlet) = self.target {
            self.bind(workbook, outlet.clone(), &mut items).await?;
        }
        Ok(items)
    }

    fn plan(&self) -> Plan {
        let is_alone = self.script.entries.len() == 1;
        Plan {
            types_first: matches!(
                self.target.format(),
                None | Some(Format::Parquet | Format::Jsonl)
            ),
            jobs: if is_alone { self.query.jobs } else { 1 },
            snapshot: !is_alone && (self.query.snapshot || matches!(self.target, Target::Sheet(_))),
            check_row_security: self.query.checks,
        }
    }

    async fn read(&self, rows: &mut Rows<'_>, checks: &mut Checks) -> Result<Vec<Stage>> {
        let (entries, call) = (&self.script.entries, self.context.call);
        if entries.iter().any(|entry| entry.statement.is_ok()) {
            match rows.open().await {
                Err(error) if entries.len() == 1 => return Ok(vec![Stage::Done(Err(error))]),
                opened => opened?,
            }
        }
        let (mut stages, mut room) = (Vec::new(), self.query.report_bytes());
        for (at, entry) in entries.iter().enumerate() {
            let statement = match &entry.statement {
                Ok(statement) => statement,
                Err(error) => {
                    stages.push(Stage::Done(Err(error.clone())));
                    continue;
                }
            };
            let (started, options) = (Instant::now(), self.options(room, entries.len() - at - 1));
            let transferred = transfer(rows, self.target, &options, call).await;
            let aside = rows.advance().await;
            let mut transferred = match transferred {
                Err(error) if error.code() == ErrorCode::Interrupted => return Err(error),
                Err(error) => {
                    room = room.saturating_sub(NOTICE_BYTES);
                    stages.push(Stage::Done(Err(error)));
                    continue;
                }
                Ok(transferred) => transferred,
            };
            transferred.elapsed = started.elapsed();
            transferred
                .notes
                .extend(rows.note.take().into_iter().chain(aside.notices.lines()).map(Into::into));
            checks.observe(at, &aside);
            let names =
                transferred.columns.iter().map(|column| column.label.len() + 1).sum::<usize>();
            let shown = transferred.inline().map_or(NOTICE_BYTES, |text| text.len() + names);
            room = room.saturating_sub(
                HEADING_BYTES + entry.label.as_ref().map_or(0, String::len) + shown,
            );

            let needs_names = self.query.names_types || transferred.inline().is_none();
            let waits = matches!(self.target, Target::Sheet(_))
                || needs_names && transferred.columns.iter().any(|column| column.is_unnamed());
            stages.push(match waits {
                true => Stage::Read(Box::new(transferred)),
                false => Stage::Done(self.publish(transferred, statement).await.map(Box::new)),
            });
        }
        Ok(stages)
    }

    /// Leaves each of the statements that are `left` enough of the report's `room` to say where its rows are.
    fn options(&self, room: usize, left: usize) -> Options {
        let mut options = self.query.output.clone();
        if self.script.entries.len() > 1 && options.destination == Destination::BySize {
            let each = NOTICE_BYTES.min(REPORT_BYTES / self.script.entries.len());
            let share = room.saturating_sub(NOTICE_BYTES + left * each).max(NOTICE_BYTES / 2);
            options.inline_bytes = options.inline_bytes.min(share as u64);
        }
        options
    }

    async fn publish(&self, transferred: Transferred, statement: &Statement) -> Result<Outcome> {
        let origin = Origin::new(
            self.script.alone(statement),
            self.query.inputs(statement),
            self.context.database,
        );
        let mut outcome =
            Outcome::publish(transferred, origin, &self.query.output, self.target.format()).await?;
        outcome.limit_reached = statement.is_limited_to(outcome.row_count());
        Ok(outcome)
    }

    /// Writes the sheets as one file, unless a statement failed.
    async fn bind(
        &self,
        workbook: Workbook,
        outlet: crate::table::slice::Outlet,
        items: &mut [Item],
    ) -> Result<()> {
        let names = Workbook::names(items.iter().map(|item| item.label.as_deref()));
        let outcomes: Vec<_> = items.iter().flat_map(|item| &item.result).collect();
        let mut file = None;
        if outcomes.len() == items.len() {
            let inputs = self.query.files.iter().map(With::absolute).collect();
            let origin = Origin::new(self.script.bound.clone(), inputs, self.context.database);
            let manifest = origin.manifest(
                Some(Format::Xlsx),
                false,
                &outcomes[0].columns,
                outcomes.iter().map(|it| it.row_count()).sum(),
            );
            let job = (names.clone(), self.query.output.clone(), self.context.call.clone());
            file = Some(
                blocking(move || workbook.write(job.0, outlet, manifest, &job.1, &job.2)).await?,
            );
        }
        for (item, name) in items.iter_mut().zip(names) {
            if let Ok(outcome) = &mut item.result {
                outcome.bytes = file.as_ref().map_or(0, |(_, bytes)| *bytes);
                outcome.delivery =
                    Delivery::Sheet { name, path: file.as_ref().map(|(path, _)| path.clone()) };
            }
        }
        Ok(())
    }
}

/// Whether the snapshot was spoilt, so that another try may succeed.
pub fn is_worth_retrying(items: &[Item]) -> bool {
    items.iter().any(|item| {
        item.result.as_ref().is_err_and(|error: &Error| error.code() == ErrorCode::Busy)
    })
}
