//! A script's statements, each into its sink.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::custom_types::name_types;
use super::delivered::Delivered;
use super::facts::Lookup;
use super::rows::{ReadOptions, Rows};
use super::transaction::Observed;
use super::transfer::{Transferred, transfer};
use crate::control::Call;
use crate::db::Context;
use crate::error::{ErrorCode, Result};
use crate::sql::parsed::Facts;
use crate::sql::{Script, Statement};
use crate::table::input::With;
use crate::table::slice::sink::Product;
use crate::table::slice::{Destination, Format, Locale, Options, Provenance, Target, Workbook};

const LOCALE: &str = include_str!("../../sql/query/locale.sql");

/// Agents' hosts cut a command's output at 30 KB.
const RESULTS_BYTES: usize = 24_000;
/// About what a heading takes among several results, and what a path or an error does.
const HEADING_BYTES: usize = 20;
const NOTICE_BYTES: usize = 300;
/// A staged slice keeps a file open, and a process may get no more than 256.
const MAX_WAITING_SLICES: usize = 100;

/// A statement that ran to its end, with its rows as `R`.
pub struct Ran<R = Delivered> {
    pub rows: R,
    pub observed: Observed,
    /// How `jobs` was honoured.
    pub jobs_note: Option<String>,
    pub elapsed: Duration,
}

enum Stage {
    /// It is published once its types have names and the locale is known.
    Read(Box<Ran<Transferred>>),
    Done(Result<Box<Ran>>),
}

pub struct Run<'a> {
    pub script: &'a Script,
    pub context: Context<'a>,
    pub target: &'a Target,
    pub output: &'a Options,
    pub files: &'a [With],
    /// Whether it runs on copies of `files`, and not on the user's database.
    pub on_copies: bool,
    pub jobs: usize,
    /// Whether several statements see the same moment.
    pub snapshot: bool,
    /// Whether an inline result needs the names of custom types, which cost a round trip.
    pub names_types: bool,
}

/// The limit on the text of several results. Whoever raises the limit on one wants to see that one.
pub fn results_bytes(output: &Options) -> usize {
    RESULTS_BYTES.max(usize::try_from(output.inline_bytes).unwrap_or(usize::MAX).saturating_mul(2))
}

impl Run<'_> {
    /// The result of each entry of the script, the answer to `lookup`, and any sheets. It fails as a whole
    /// only where no statement is to blame.
    pub(super) async fn all(
        &self,
        lookup: Option<Lookup>,
        check_row_security: bool,
    ) -> Result<(Vec<Result<Ran>>, Option<Facts>, Workbook)> {
        let (entries, call) = (&self.script.entries, self.context.call);
        let statements = Vec::from_iter(self.script.statements());
        // Giving way ends the reading alone: what was read before that is still delivered.
        let request = &call.for_request();
        let context = Context { call: request, ..self.context };
        let mut rows =
            Rows::new(context, &statements, self.read_options(check_row_security), lookup);
        let read = self.read(&mut rows, request).await;
        rows.close().await;
        let mut stages = read.map_err(|error| call.warn_of_runaway(error))?;

        let unnamed = stages.iter_mut().filter_map(|stage| match stage {
            Stage::Read(ran) => Some(&mut ran.rows.columns),
            Stage::Done(_) => None,
        });
        let unnamed = unnamed.flatten().collect();
        name_types(self.context, unnamed).await?;
        let has_waiting = stages
            .iter()
            .any(|stage| matches!(stage, Stage::Read(ran) if ran.rows.inline().is_none()));
        let locale = if has_waiting { self.locale().await } else { Locale::default() };
        let (mut workbook, mut results) = (Workbook::default(), Vec::new());
        for (entry, stage) in entries.iter().zip(stages) {
            results.push(match (stage, &entry.statement) {
                (Stage::Read(mut ran), Ok(statement)) => {
                    workbook.take_sheet(&mut ran.rows.written.product);
                    self.publish(*ran, statement, &locale).await
                }
                (Stage::Done(Ok(ran)), _) => Ok(*ran),
                (Stage::Done(Err(error)), _) => Err(call.warn_of_runaway(error)),
                (_, Err(error)) => Err(error.clone()),
            });
        }
        workbook.locale = locale;
        Ok((results, rows.facts, workbook))
    }

    /// The rows are whole by now, so a failure leaves it unknown and loses nothing else.
    async fn locale(&self) -> Locale {
        self.context
            .read(LOCALE, &[])
            .await
            .ok()
            .and_then(|mut rows| rows.pop())
            .unwrap_or_default()
    }

    pub(super) fn provenance(
        &self,
        query: (String, Vec<Arc<str>>),
        statements: &[&Statement],
        locale: &Locale,
    ) -> Provenance {
        let is_read = |file: &&With| {
            self.on_copies
                || statements.iter().flat_map(|it| it.local_tables()).any(|it| it.name == file.name)
        };
        let inputs = self.files.iter().filter(is_read).map(With::absolute).collect();
        let used = statements.iter().flat_map(|it| it.definitions()).map(|it| it.text.clone());
        let mut provenance = Provenance::new(query, inputs, self.context.database);
        provenance.definitions = Vec::from_iter(BTreeSet::from_iter(used));
        (provenance.local, provenance.locale) = (self.on_copies, locale.clone());
        provenance
    }

    fn read_options(&self, check_row_security: bool) -> ReadOptions {
        let is_alone = self.script.entries.len() == 1;
        let wants_snapshot = self.snapshot
            || self.script.preamble.is_one_snapshot
            || matches!(self.target, Target::Sheet(_));
        ReadOptions {
            types_first: matches!(
                self.target.format(),
                None | Some(Format::Parquet | Format::Jsonl)
            ),
            jobs: if is_alone { self.jobs } else { 1 },
            snapshot: !is_alone && wants_snapshot,
            check_row_security,
        }
    }

    async fn read(&self, rows: &mut Rows<'_>, call: &Call) -> Result<Vec<Stage>> {
        let entries = &self.script.entries;
        if entries.iter().any(|entry| entry.statement.is_ok()) {
            match rows.open().await {
                Err(error) if entries.len() == 1 => return Ok(vec![Stage::Done(Err(error))]),
                opened => opened?,
            }
        }
        let (mut stages, mut room) = (Vec::new(), results_bytes(self.output));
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
            let observed = rows.advance().await;
            let transferred = match transferred {
                Err(error) if error.code() == ErrorCode::Interrupted => return Err(error),
                Err(error) => {
                    let error =
                        observed.lock_wait.iter().fold(error, |error, wait| wait.explain(error));
                    room = room.saturating_sub(NOTICE_BYTES);
                    stages.push(Stage::Done(Err(error)));
                    continue;
                }
                Ok(transferred) => transferred,
            };
            let names =
                transferred.columns.iter().map(|column| column.label.len() + 1).sum::<usize>();
            let shown = transferred.inline().map_or(NOTICE_BYTES, |text| text.len() + names);
            room = room.saturating_sub(
                HEADING_BYTES + entry.label.as_ref().map_or(0, String::len) + shown,
            );

            let needs_names = self.names_types || transferred.inline().is_none();
            let lacks_names = needs_names && transferred.columns.iter().any(|it| it.is_unnamed());
            let waiting = stages.iter().filter(|stage| matches!(stage, Stage::Read(_))).count();
            let is_staged = matches!(transferred.written.product, Product::Staged(_));
            let waits = matches!(self.target, Target::Sheet(_))
                || lacks_names
                || (is_staged && waiting < MAX_WAITING_SLICES);
            let jobs_note = rows.note.take();
            let ran = Ran { rows: transferred, observed, jobs_note, elapsed: started.elapsed() };
            stages.push(match waits {
                true => Stage::Read(Box::new(ran)),
                false => Stage::Done(
                    self.publish(ran, statement, &Locale::default()).await.map(Box::new),
                ),
            });
        }
        Ok(stages)
    }

    /// Leaves each of the statements that are `left` enough of the `room` to say where its rows are.
    fn options(&self, room: usize, left: usize) -> Options {
        let mut options = self.output.clone();
        if self.script.entries.len() > 1 && options.destination == Destination::BySize {
            let each = NOTICE_BYTES.min(RESULTS_BYTES / self.script.entries.len());
            let share = room.saturating_sub(NOTICE_BYTES + left * each).max(NOTICE_BYTES / 2);
            options.inline_bytes = options.inline_bytes.min(share as u64);
        }
        options
    }

    async fn publish(
        &self,
        ran: Ran<Transferred>,
        statement: &Statement,
        locale: &Locale,
    ) -> Result<Ran> {
        let provenance = self.provenance(self.script.alone(statement), &[statement], locale);
        let Ran { rows, observed, jobs_note, elapsed } = ran;
        let rows = Delivered::publish(rows, provenance, self.output, self.target.format()).await?;
        Ok(Ran { rows, observed, jobs_note, elapsed })
    }
}
