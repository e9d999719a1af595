//! The rows of a call's statements, one statement after another.

use std::time::Duration;

use futures_util::future::{join_all, select_all, try_join_all};
use tokio::time::timeout;

use super::custom_types::custom_types;
use super::facts::Lookup;
use super::split::{self, Split};
use super::transaction::{Observed, PostChecks, Transaction, leaves_server_ready};
use crate::db::wire::Batch;
use crate::db::{Context, Isolation, LockQueue, is_lock_timeout, lower_setting};
use crate::error::{Error, ErrorCode, Result};
use crate::sql::Statement;
use crate::sql::parsed::Facts;
use crate::table::{Column, CustomTypes, columns};

/// Among several statements, one that waits for a lock must not hold up the rest.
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
    /// The script's own, and how long to wait for a lock.
    settings: String,
    /// How many of `statements` the open transaction runs.
    unread: usize,
    has_advanced: bool,
    /// A statement that found a lock taken, and the server's error.
    locked_out: Option<(&'a Statement, Error)>,
    lock_queue: LockQueue,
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
        let mut settings = context.settings.to_owned();
        if statements.len() > 1 && !options.snapshot {
            let wait = context.call.time_left().map_or(LOCK_WAIT, |left| LOCK_WAIT.min(left / 4));
            settings += &lower_setting("lock_timeout", wait);
        }
        let (transactions, types) = Default::default();
        Self {
            context,
            options,
            statements,
            transactions,
            unfinished: 0,
            waiting: None,
            types,
            settings,
            unread: 0,
            has_advanced: false,
            locked_out: None,
            lock_queue: LockQueue::default(),
            note: None,
            lookup,
            facts: None,
        }
    }

    /// Sends the statements that are left, unless they are under way or must first wait for a lock.
    pub async fn open(&mut self) -> Result<()> {
        if !self.transactions.is_empty() || self.locked_out.is_some() {
            return Ok(());
        }
        self.context.call.check()?;
        let ReadOptions { types_first, jobs, snapshot, check_row_security } = self.options;
        if snapshot && self.has_advanced {
            return Err(Error::new(
                ErrorCode::Failed,
                "not run: an earlier failure ended the snapshot",
            )
            .with_hint("fix that statement, and run them all again"));
        }
        let context = Context { settings: &self.settings, ..self.context };
        let post_checks = PostChecks { unmoved: snapshot, row_security: check_row_security };
        let isolation = if snapshot { Isolation::Snapshot } else { Isolation::PerStatement };
        let transaction = Transaction::open(context, isolation, post_checks).await?;
        let transaction = self.transactions.push_mut(transaction);

        let (statements, lookup) = (self.statements, self.lookup.take());
        lookup.iter().try_for_each(|lookup| lookup.queue(transaction))?;
        let waits = types_first || jobs > 1;
        // Under a snapshot every lock is taken before the first statement runs.
        let held = if waits || snapshot { statements } else { &[] };
        held.iter().try_for_each(|statement| transaction.validate(statement))?;
        self.unread = statements.len();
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
        for (at, statement) in held.iter().enumerate() {
            match transaction.validated(statement).await {
                Ok(described) => fields.extend(described),
                Err(refusal) if is_lock_timeout(&refusal) && (snapshot || at == 0) => {
                    self.let_go(statement, refusal).await;
                    return Ok(());
                }
                // Those before it need not wait.
                Err(refusal) if is_lock_timeout(&refusal) => self.unread = self.unread.min(at),
                // It fails again in its turn.
                Err(error) if statements.len() > 1 && leaves_server_ready(&error) => {}
                Err(error) => return Err(error),
            }
        }
        if waits {
            self.types = custom_types(transaction, &fields).await?;
            match statements {
                [_] => self.waiting = Some(columns(&fields, &self.types)),
                _ => run_all(transaction, &statements[..self.unread])?,
            }
        }
        Ok(())
    }

    /// Releases every lock, since `statement` must wait for one.
    async fn let_go(&mut self, statement: &'a Statement, refusal: Error) {
        self.locked_out = Some((statement, refusal));
        self.close().await;
    }

    /// The current statement's columns. Unless the options ask for them, custom types stay unknown.
    pub async fn describe(&mut self) -> Result<Vec<Column>> {
        self.unfinished = 1;
        loop {
            self.open().await?;
            if let Some((statement, refusal)) = self.locked_out.take() {
                let Context { database, call, .. } = self.context;
                self.lock_queue
                    .wait(database, call, &self.settings, &statement.sent().sql, refusal)
                    .await?;
                continue;
            }
            if let Some(columns) = &self.waiting {
                return Ok(columns.clone());
            }
            let statement = self.statements[0];
            match self.transactions[0].fields(statement).await {
                // A snapshot has had all its locks, and could not be taken up again.
                Err(refusal) if is_lock_timeout(&refusal) && !self.options.snapshot => {
                    self.let_go(statement, refusal).await;
                }
                fields => return Ok(columns(&fields?, &self.types)),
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
                let login_time = self.transactions[0].login_time();
                match split::join(self.context, login_time, statement, &snapshot, &queries).await {
                    Ok(workers) => {
                        std::mem::replace(&mut self.transactions, workers).remove(0).close().await;
                        self.note = Some(format!(
                            "read by {} jobs under one snapshot, in no particular order",
                            queries.len()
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
        (self.statements, self.has_advanced) = (&self.statements[1..], true);
        self.unread = self.unread.saturating_sub(1);
        let (queued, mut observed) =
            (std::mem::take(&mut self.lock_queue).finish(), Observed::default());
        self.locked_out = None;
        if let Some(transaction) = self.transactions.first_mut() {
            let goes_on = self.unread > 0
                && matches!(timeout(SKIP_WAIT, transaction.skip()).await, Ok(Ok(())))
                && !transaction.is_tainted();
            observed = transaction.take_observed();
            if !goes_on {
                self.close().await;
            }
        }
        Observed { lock_wait: observed.lock_wait.or(queued), ..observed }
    }

    pub async fn close(&mut self) {
        join_all(self.transactions.drain(..).map(Transaction::close)).await;
    }
}

fn run_all(transaction: &mut Transaction, statements: &[&Statement]) -> Result<()> {
    statements.iter().try_for_each(|statement| transaction.run(statement, None, &[]))?;
    transaction.queue_rollback()
}
