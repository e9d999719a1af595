//! The rows of a call's statements, one statement after another.

use std::time::Duration;

use futures_util::future::{join_all, select_all, try_join_all};
use tokio::time::timeout;

use super::custom_types::custom_types;
use super::facts::Lookup;
use super::split::{self, Split};
use super::transaction::{BEGIN_SNAPSHOT, Observed, PostChecks, Transaction, leaves_server_ready};
use crate::db::Context;
use crate::db::wire::Batch;
use crate::error::{Error, ErrorCode, Result};
use crate::sql::Statement;
use crate::sql::parsed::Facts;
use crate::table::{Column, CustomTypes, columns};

const LOCK_PATIENCE: &str = include_str!("../../sql/query/lock_patience.sql");

const LOCK_WAIT: Duration = Duration::from_secs(5);
/// How long a result that nobody wants may go on, before the rest move to a new connection.
const SKIP_WAIT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub struct ReadOptions {
    /// Whether the sink must know every type before the first row, which costs a round trip.
    pub types_first: bool,
    /// How many connections may read a lone statement.
    pub jobs: usize,
    /// Whether all statements see the same moment.
    pub snapshot: bool,
    pub check_row_security: bool,
}

/// For each statement call [`Rows::describe`], [`Rows::start`] and [`Rows::next`] in turn and then,
/// however those ended, [`Rows::advance`]. [`Rows::close`] stops the work on the server.
pub struct Rows<'a> {
    context: Context<'a>,
    options: ReadOptions,
    /// The current one first.
    statements: &'a [&'a Statement],
    /// The first `unfinished` of these still have rows of the current statement to send.
    transactions: Vec<Transaction>,
    unfinished: usize,
    /// The columns of a lone statement that waits for [`Rows::start`].
    waiting: Option<Vec<Column>>,
    types: CustomTypes,
    was_opened: bool,
    /// How `jobs` was honoured.
    pub note: Option<String>,
    /// It shares the first round trip, and gives `facts`.
    lookup: Option<Lookup>,
    pub facts: Option<Facts>,
}

impl<'a> Rows<'a> {
    pub fn new(
        context: Context<'a>,
        statements: &'a [&'a Statement],
        options: ReadOptions,
        lookup: Option<Lookup>,
    ) -> Self {
        let (transactions, types) = Default::default();
        Self {
            context,
            options,
            statements,
            transactions,
            unfinished: 0,
            waiting: None,
            types,
            was_opened: false,
            note: None,
            lookup,
            facts: None,
        }
    }

    /// Sends every statement that is left, unless they are under way.
    pub async fn open(&mut self) -> Result<()> {
        if !self.transactions.is_empty() {
            return Ok(());
        }
        let (ReadOptions { jobs, snapshot, .. }, statements) = (self.options, self.statements);
        if std::mem::replace(&mut self.was_opened, true) && snapshot {
            return Err(Error::new(
                ErrorCode::Failed,
                "not run: an earlier failure ended the snapshot",
            )
            .with_hint("fix that statement, and run them all again"));
        }
        let mut settings = self.context.settings.to_owned();
        if statements.len() > 1 && !snapshot {
            let wait =
                self.context.call.time_left().map_or(LOCK_WAIT, |left| LOCK_WAIT.min(left / 4));
            settings += &LOCK_PATIENCE.replace("{ms}", &wait.as_millis().max(1).to_string());
        }
        let context = Context { settings: &settings, ..self.context };
        let post_checks =
            PostChecks { unmoved: snapshot, row_security: self.options.check_row_security };
        self.transactions.push(
            Transaction::open(context, snapshot.then_some(BEGIN_SNAPSHOT), post_checks).await?,
        );
        let transaction = &mut self.transactions[0];

        let lookup = self.lookup.take();
        lookup.iter().try_for_each(|lookup| lookup.queue(transaction))?;
        let waits = self.options.types_first || jobs > 1;
        // Under a snapshot every lock is taken before the first statement runs.
        let held = if waits || snapshot { statements } else { &[] };
        held.iter().try_for_each(|statement| transaction.validate(statement))?;
        if !waits {
            run_all(transaction, statements)?;
        }
        transaction.begun().await?;
        if lookup.is_some() {
            match transaction.looked_up().await {
                Err(error) if !leaves_server_ready(&error) => return Err(error),
                facts => self.facts = facts.unwrap_or_default().pop(),
            }
        }
        let mut fields = Vec::new();
        for statement in held {
            match transaction.validated(statement).await {
                Ok(described) => fields.extend(described),
                // It fails again in its turn.
                Err(error) if statements.len() > 1 && leaves_server_ready(&error) => {}
                Err(error) => return Err(error),
            }
        }
        if waits {
            self.types = custom_types(transaction, &fields).await?;
            match statements {
                [_] => self.waiting = Some(columns(&fields, &self.types)),
                _ => run_all(transaction, statements)?,
            }
        }
        Ok(())
    }

    /// The current statement's columns. Unless the options ask for them, custom types stay unknown.
    pub async fn describe(&mut self) -> Result<Vec<Column>> {
        self.open().await?;
        self.unfinished = 1;
        match &self.waiting {
            Some(columns) => Ok(columns.clone()),
            None => {
                Ok(columns(&self.transactions[0].fields(self.statements[0]).await?, &self.types))
            }
        }
    }

    /// `binary` marks the columns to send in binary rather than as text, if the options have it wait for that.
    pub async fn start(&mut self, binary: &[bool]) -> Result<()> {
        if self.waiting.take().is_none() {
            return Ok(());
        }
        let statement = self.statements[0];
        let parts = if self.options.jobs > 1 { self.divide().await? } else { Vec::new() };
        self.unfinished = self.transactions.len();
        for (at, transaction) in self.transactions.iter_mut().enumerate() {
            transaction.run(statement, parts.get(at).map(String::as_str), binary)?;
            transaction.queue_rollback()?;
        }
        try_join_all(self.transactions.iter_mut().map(|transaction| transaction.fields(statement)))
            .await
            .map(drop)
    }

    /// Replaces the first transaction, which cannot keep a snapshot, with one for each of the queries
    /// that it returns. With none, the first transaction reads everything.
    async fn divide(&mut self) -> Result<Vec<String>> {
        let (statement, jobs) = (self.statements[0], self.options.jobs);
        let reason = match split::plan(&mut self.transactions[0], statement, jobs).await? {
            Split::Whole(reason) => reason,
            Split::Ranges { snapshot, queries } => {
                match split::join(self.context, statement, &snapshot, &queries).await {
                    Ok(workers) => {
                        std::mem::replace(&mut self.transactions, workers).remove(0).close().await;
                        self.note = Some(format!(
                            "read by {jobs} jobs under one snapshot, in no particular order"
                        ));
                        return Ok(queries);
                    }
                    Err(cause) => format!("another connection could not join: {cause}"),
                }
            }
        };
        self.note = Some(format!("one stream, because {reason}"));
        Ok(Vec::new())
    }

    /// The next rows from any stream. A failure of one stream is the failure of all.
    pub async fn next(&mut self) -> Result<Option<Batch>> {
        while self.unfinished > 0 {
            let streams = &mut self.transactions[..self.unfinished];
            // Take turns, so that a stream that always has rows ready cannot starve the others.
            streams.rotate_left(1);
            let mut waits = Vec::new();
            for transaction in streams.iter_mut() {
                waits.push(Box::pin(transaction.next(self.statements[0])));
            }
            let (next, at, others) = select_all(waits).await;
            drop(others);
            if let Some(batch) = next? {
                return Ok(Some(batch));
            }
            self.unfinished -= 1;
            streams.swap(at, self.unfinished);
        }
        Ok(None)
    }

    /// Leaves the current statement, and returns what came with its rows.
    pub async fn advance(&mut self) -> Observed {
        self.statements = &self.statements[1..];
        let Some(transaction) = self.transactions.first_mut() else { return Observed::default() };
        let goes_on = !self.statements.is_empty()
            && matches!(timeout(SKIP_WAIT, transaction.skip()).await, Ok(Ok(())))
            && !transaction.is_tainted();
        let observed = std::mem::take(&mut transaction.observed);
        if !goes_on {
            self.close().await;
        }
        observed
    }

    pub async fn close(&mut self) {
        join_all(self.transactions.drain(..).map(Transaction::close)).await;
    }
}

fn run_all(transaction: &mut Transaction, statements: &[&Statement]) -> Result<()> {
    statements.iter().try_for_each(|statement| transaction.run(statement, None, &[]))?;
    transaction.queue_rollback()
}
