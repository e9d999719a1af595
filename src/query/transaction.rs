//! The user's statements in one read-only transaction that always rolls back.
//!
//! Each statement travels with its own guard, so nothing waits for a reply: the server parses it as
//! a cursor, runs it only if that passed, and then checks that nothing was written. A savepoint
//! keeps one statement's failure from the next.

use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio_postgres::error::SqlState;

use super::failure::locate;
use super::notices::Notices;
use crate::db::Context;
use crate::db::NO_JIT;
use crate::db::read::Select;
use crate::db::wire::{Batch, Field, Pipeline, Reply};
use crate::db::{Isolation, LockWait, ServerError, Session};
use crate::error::{Error, ErrorCode, Result};
use crate::sql::{Statement, not_read_only};

const STAYED_READ_ONLY: &str = include_str!("../../sql/query/stayed_read_only.sql");
const EXPORT_SNAPSHOT: &str = include_str!("../../sql/query/export_snapshot.sql");
const UNMOVED: &str = include_str!("../../sql/query/unmoved.sql");

/// A small result, with NULL as empty text.
pub type TextRows = Vec<Vec<String>>;

/// What to ask after a statement has run, besides whether it wrote.
#[derive(Clone, Copy, Default)]
pub struct PostChecks {
    /// Whether the transaction's snapshot is good for the tables that were read.
    pub unmoved: bool,
    /// Whether row security applied.
    pub row_security: bool,
}

/// What came with one statement's rows.
#[derive(Default)]
pub struct Observed {
    pub notices: Notices,
    pub row_security: bool,
    /// How long we waited for the server, which leaves out the time that a slow reader took.
    pub waited: Duration,
    /// A wait for a lock, which `waited` leaves out too.
    pub lock_wait: Option<LockWait>,
}

pub struct Transaction {
    session: Session,
    post_checks: PostChecks,
    /// Whether the reply to the opening is still to come.
    is_opening: bool,
    /// Whether the server has said all that it will about the current statement.
    is_synced: bool,
    /// The answers to the checks that follow the current statement, once its rows have ended.
    checks: Option<Vec<bool>>,
    observed: Observed,
}

impl Transaction {
    /// Nothing is sent until a reply is awaited.
    pub async fn open(
        context: Context<'_>,
        isolation: Isolation<'_>,
        post_checks: PostChecks,
    ) -> Result<Self> {
        let mut session = Session::connect(context.database, context.call).await?;
        session.send(session.opening(isolation, context.settings))?;
        Ok(Self {
            session,
            post_checks,
            is_opening: true,
            is_synced: true,
            checks: None,
            observed: Observed::default(),
        })
    }

    pub async fn begun(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_opening) {
            self.session.begun().await?;
        }
        Ok(())
    }

    pub fn major_version(&self) -> u32 {
        self.session.connection().major_version()
    }

    pub fn login_time(&self) -> Duration {
        self.session.connection().route().login_time
    }

    /// Queues the validation and the planning of `statement`, and keeps the locks that these take.
    pub fn validate(&mut self, statement: &Statement) -> Result<()> {
        self.session
            .send(keeping_locks(bound(Pipeline::undo(), statement, None, &[]).describe_bound()))
    }

    /// The answer to [`Transaction::validate`].
    pub async fn validated(&mut self, statement: &Statement) -> Result<Vec<Field>> {
        let fields = self.fields(statement).await;
        if fields.as_ref().err().is_none_or(leaves_server_ready) {
            self.skip().await?;
        }
        fields
    }

    /// Queues `statement`, or `part`, which we derived from it. [`Transaction::fields`] and
    /// [`Transaction::next`] then read its result.
    pub fn run(
        &mut self,
        statement: &Statement,
        part: Option<&str>,
        binary: &[bool],
    ) -> Result<()> {
        self.run_after(Pipeline::undo(), statement, part, binary)
    }

    /// As [`Transaction::run`], after `commands` of our own whose settings end with the statement.
    pub fn run_under(&mut self, statement: &Statement, commands: &[String]) -> Result<()> {
        let prepared =
            commands.iter().fold(Pipeline::undo(), |pipeline, command| pipeline.command(command));
        self.run_after(prepared, statement, None, &[])
    }

    fn run_after(
        &mut self,
        start: Pipeline,
        statement: &Statement,
        part: Option<&str>,
        binary: &[bool],
    ) -> Result<()> {
        let sent = statement.sent();
        let ready = bound(start, statement, part, binary).restore_lock_timeout().describe_bound();
        let mut run = ready.flush().run_bound().command(STAYED_READ_ONLY);
        if self.post_checks.unmoved {
            run = run.command(UNMOVED);
        }
        if self.post_checks.row_security && statement.reads_tables() {
            // The server then refuses to parse what a policy would apply to, through a view too.
            run = run.command("SET LOCAL row_security = off").parse(&sent.sql);
        }
        self.session.send(run.sync())
    }

    /// Queues the end of the transaction.
    pub fn queue_rollback(&mut self) -> Result<()> {
        self.session.queue_rollback()
    }

    /// The columns of the next statement, once the server has found it to be a read and has its locks.
    pub async fn fields(&mut self, statement: &Statement) -> Result<Vec<Field>> {
        // Two descriptions mark the steps of `bound`, and the third is that of the statement.
        self.nth_description(2, statement).await
    }

    /// Queues a request for the columns of `statement`, which is neither planned nor run.
    pub fn queue_description(&mut self, statement: &Statement) -> Result<()> {
        self.session.send(Pipeline::undo().parse(&statement.sent().sql).describe().sync())
    }

    /// The answer to [`Transaction::queue_description`].
    pub async fn description(&mut self, statement: &Statement) -> Result<Vec<Field>> {
        self.nth_description(0, statement).await
    }

    async fn nth_description(
        &mut self,
        wanted: usize,
        statement: &Statement,
    ) -> Result<Vec<Field>> {
        self.begun().await?;
        (self.is_synced, self.checks) = (false, None);
        let mut described = 0;
        while let Some(reply) = self.reply().await? {
            match reply {
                Reply::Fields(fields) if described == wanted => return Ok(fields),
                Reply::Fields(_) => described += 1,
                Reply::Failed(error) if described == 1 && is_rejected_cursor(&error) => {
                    return Err(not_read_only("the statement writes data or creates a table"));
                }
                Reply::Failed(error) => return Err(failure(&error, statement)),
                _ => {}
            }
        }
        Err(not_read_only("the server did not judge the statement"))
    }

    /// The next rows, or `None` once the result is whole and known to have written nothing.
    /// Dropping the future loses nothing.
    pub async fn next(&mut self, statement: &Statement) -> Result<Option<Batch>> {
        let expected = 1 + usize::from(self.post_checks.unmoved);
        while let Some(reply) = self.reply().await? {
            match (reply, &mut self.checks) {
                (Reply::Rows(batch), None) => return Ok(Some(batch)),
                (Reply::Complete, None) => self.checks = Some(Vec::new()),
                (Reply::Rows(batch), Some(checks)) => batch.for_each_row(1, |cells| {
                    checks.push(cells[0] == Some(b"t"));
                    Ok(())
                })?,
                (Reply::Failed(error), Some(checks)) if checks.len() == expected => {
                    self.observed.row_security = error.state == SqlState::INSUFFICIENT_PRIVILEGE;
                }
                (Reply::Failed(error), _) => return Err(failure(&error, statement)),
                _ => {}
            }
        }
        match self.checks.as_deref() {
            Some([true] | [true, true]) => Ok(None),
            Some([true, false]) => Err(Error::new(
                ErrorCode::Busy,
                "a table was reloaded, rewritten or attached after the snapshot was taken",
            )
            .with_hint("run it again when that work has ended")),
            _ => {
                Err(not_read_only("the query wrote or lifted read-only mode, and was rolled back"))
            }
        }
    }

    /// The whole of the next result, which is known to be small.
    pub async fn text_rows(&mut self, statement: &Statement) -> Result<TextRows> {
        self.fields(statement).await?;
        let mut rows = TextRows::new();
        while let Some(mut batch) = self.next(statement).await? {
            while let Some(row) = batch.pop_row()? {
                let cells = row.into_iter().map(Option::unwrap_or_default);
                rows.push(cells.map(|cell| String::from_utf8_lossy(&cell).into()).collect());
            }
        }
        Ok(rows)
    }

    /// Whether a statement wrote. The trace of that outlasts its savepoint, and would fail the next.
    pub fn is_tainted(&self) -> bool {
        matches!(self.checks.as_deref(), Some([false, ..]))
    }

    /// Discards the rest of the current statement's result.
    pub async fn skip(&mut self) -> Result<()> {
        while self.reply().await?.is_some() {}
        Ok(())
    }

    /// Runs a query of our own between statements, and keeps its locks. As for [`Context::read`], each
    /// row is one JSON value.
    pub async fn look_up<T: DeserializeOwned>(
        &mut self,
        (sql, parameters): Select<'_>,
    ) -> Result<Vec<T>> {
        self.session
            .send(keeping_locks(Pipeline::undo().bind_typed(sql, parameters).run_bound()))?;
        self.looked_up().await
    }

    /// Queues a query of the catalog, whose answer [`Transaction::looked_up`] reads. Its setting ends
    /// with the next statement's start.
    pub fn queue_lookup(&mut self, (sql, parameters): Select<'_>) -> Result<()> {
        self.session
            .send(Pipeline::undo().command(NO_JIT).bind_typed(sql, parameters).run_bound().sync())
    }

    pub async fn looked_up<T: DeserializeOwned>(&mut self) -> Result<Vec<T>> {
        self.begun().await?;
        self.is_synced = false;
        let (mut values, mut failure) = (Vec::new(), None);
        while let Some(reply) = self.reply().await? {
            match reply {
                Reply::Rows(batch) => batch.for_each_row(1, |cells| {
                    let value = serde_json::from_slice(cells[0].unwrap_or(b"null"));
                    values.push(value.map_err(|cause| {
                        Error::new(
                            ErrorCode::Failed,
                            format!("cannot read the server's answer: {cause}"),
                        )
                    })?);
                    Ok(())
                })?,
                Reply::Failed(error) => failure = Some(error.to_error([])),
                _ => {}
            }
        }
        failure.map_or(Ok(values), Err)
    }

    /// The top step of the plan for `query`, which is not run. It keeps the locks that planning takes.
    pub async fn plan(&mut self, query: &str, parameters: &[impl AsRef<str>]) -> Result<Value> {
        let explain = Pipeline::undo().parse(&format!("EXPLAIN (FORMAT json) {query}"));
        self.session.send(keeping_locks(explain.bind(parameters, &[]).run_bound()))?;
        Ok(self.looked_up::<Value>().await?.pop().unwrap_or_default()[0]["Plan"].clone())
    }

    /// The id under which other connections can see what this one sees now.
    pub async fn export_snapshot(&mut self) -> Result<String> {
        self.session.send(Pipeline::default().script(EXPORT_SNAPSHOT))?;
        Ok(self.looked_up::<String>().await?.concat())
    }

    /// What has come with the rows since this was last asked.
    pub fn take_observed(&mut self) -> Observed {
        let (observed, lock_wait) =
            (std::mem::take(&mut self.observed), self.session.take_lock_wait());
        let locked_out = lock_wait.as_ref().map_or(Duration::ZERO, |wait| wait.waited);
        Observed { waited: observed.waited.saturating_sub(locked_out), lock_wait, ..observed }
    }

    pub async fn close(self) {
        self.session.close().await;
    }

    async fn reply(&mut self) -> Result<Option<Reply>> {
        if self.is_synced {
            return Ok(None);
        }
        let asked = Instant::now();
        let reply = self.session.reply().await?;
        self.observed.waited += asked.elapsed();
        self.is_synced = reply.is_none();
        if let Some(Reply::Notice(notice)) = &reply {
            self.observed.notices.add(notice);
        }
        Ok(reply)
    }
}

/// Ends `pipeline` so that the next [`Pipeline::undo`] does not release its locks.
fn keeping_locks(pipeline: Pipeline) -> Pipeline {
    // The earlier `s` stays: after a failure, Pgpool-II's standby could get a release and nothing more.
    pipeline.command("SAVEPOINT s").sync()
}

/// Validates `statement`, and binds it or the `part` that we derived from it.
fn bound(start: Pipeline, statement: &Statement, part: Option<&str>, binary: &[bool]) -> Pipeline {
    let (sent, query) = (statement.sent(), statement.sent_query());
    // A cursor admits exactly one query, with no INTO and no write inside a WITH.
    let cursor = format!("DECLARE c NO SCROLL CURSOR FOR {}", query.unwrap_or("SELECT"));
    // Each description shows that a step has passed. Pgpool-II can hang on a long one this early.
    let parsed = start.parse(&sent.sql).parse("SELECT").describe();
    let mut validated = parsed.parse(&cursor).describe();
    if let Some(explained) = query.filter(|_| !statement.is_query()) {
        // EXPLAIN plans only as it runs, and would then wait for partitions while it holds their parent.
        validated = validated.parse(explained).bind(&sent.parameters, &[]);
    }
    validated.parse(part.unwrap_or(&sent.sql)).bind(&sent.parameters, binary)
}

fn failure(error: &ServerError, statement: &Statement) -> Error {
    match error.state {
        SqlState::READ_ONLY_SQL_TRANSACTION => {
            not_read_only(&error.message).with_sqlstate(error.state.code())
        }
        _ => locate(error, statement),
    }
}

fn is_rejected_cursor(error: &ServerError) -> bool {
    [SqlState::SYNTAX_ERROR, SqlState::FEATURE_NOT_SUPPORTED].contains(&error.state)
}

/// Whether the server is waiting for more after `error`, and has not been cut off in its work.
pub fn leaves_server_ready(error: &Error) -> bool {
    error.code() != ErrorCode::ConnectionLost && error.sqlstate().is_some()
        || error.code() == ErrorCode::NotReadOnly
}
