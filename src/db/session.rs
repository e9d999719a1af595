//! A conversation with the server that ends when its call does. Every read goes through one.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_postgres::error::SqlState;

use super::lock_wait::LockWait;
use super::watcher::{TransactionId, Watched};
use super::wire::{Batch, Boundary, Pipeline, Reply, Wire};
use super::{Connection, Database, ServerError};
use crate::control::{Call, GiveWay};
use crate::error::{Error, ErrorCode, Result};

const BEGIN: &str = include_str!("../../sql/db/begin.sql");
const BEGIN_SNAPSHOT: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
const SHARE_SNAPSHOT: &str = include_str!("../../sql/db/share_snapshot.sql");
const SETTINGS: &str = include_str!("../../sql/db/settings.sql");
const WATCH_CLIENT: &str = include_str!("../../sql/db/watch_client.sql");
const LOWER_TIMEOUT: &str = include_str!("../../sql/db/lower_timeout.sql");
const LIMIT_TEMP_FILES: &str = include_str!("../../sql/db/limit_temp_files.sql");
const IDENTIFY: &str = include_str!("../../sql/db/identify.sql");
/// Fails on a server that the settings did not reach, where a statement would run without them.
const SAME_SERVER: &str = include_str!("../../sql/db/same_server.sql");

/// Lets the client's own deadline, with its better message, come first.
const SERVER_TIMEOUT_MARGIN: Duration = Duration::from_secs(1);
/// How long a server gets to confirm a cancellation before the connection is dropped.
const CLOSE_WAIT: Duration = Duration::from_secs(2);
/// How long queued statements are cancelled one by one, while their transaction keeps its locks.
const QUEUE_WAIT: Duration = Duration::from_millis(500);
/// A cancellation that arrives between two statements stops neither.
const CANCEL_AGAIN: Duration = Duration::from_millis(100);
/// Pgpool-II spends a second on each of its servers for one request, so requests overlap. Each takes one
/// of its connections meanwhile.
const MAX_OPEN_CANCELS: usize = 4;

/// A statement that lowers the timeout `name` to `limit` for the rest of its transaction.
pub fn lower_setting(name: &str, limit: Duration) -> String {
    let ms = limit.as_millis().clamp(1, i32::MAX as u128);
    LOWER_TIMEOUT.replace("{name}", name).replace("{ms}", &ms.to_string())
}

/// Which moment a transaction's statements see.
#[derive(Clone, Copy)]
pub enum Isolation<'a> {
    /// Each its own.
    PerStatement,
    /// All the same.
    Snapshot,
    /// That of the snapshot which another transaction exported under this id.
    Shared(&'a str),
}

/// Dropped without [`Session::close`], it closes its connection.
pub struct Session {
    wire: Wire,
    database: Database,
    call: Call,
    watched: Option<Arc<Watched>>,
    /// The [`Reply::Ready`] that the server still owes.
    owed: VecDeque<Boundary>,
    in_transaction: bool,
    /// Whether the server is skipping to the next sync after an error.
    failed: bool,
    /// Whether the last request sent is the `ROLLBACK`.
    rollback_queued: bool,
}

impl Session {
    pub async fn connect(database: &Database, call: &Call) -> Result<Self> {
        let connection = call.bound(database.connection()).await?;
        call.await_server(connection.quiet_driver()).await?;
        let wire = Wire::borrow(connection)?;
        Ok(Self {
            wire,
            database: database.clone(),
            call: call.for_transaction(),
            watched: None,
            owed: VecDeque::new(),
            in_transaction: false,
            failed: false,
            rollback_queued: false,
        })
    }

    pub fn call(&self) -> &Call {
        &self.call
    }

    pub fn connection(&self) -> &Connection {
        self.wire.connection()
    }

    /// The opening of a read-only transaction, whose answer [`Session::begun`] reads.
    /// It ends with the savepoints `outermost` and `s`, under which
    /// a statement fails rather than wait for a lock, until [`Pipeline::restore_lock_timeout`].
    ///
    /// A pipeline must hold only one transaction: Supabase's pooler drops the replies that follow
    /// the end of the first.
    pub fn opening(&self, isolation: Isolation<'_>, settings: &str) -> Pipeline {
        let (begin, share) = match isolation {
            Isolation::PerStatement => (BEGIN, String::new()),
            Isolation::Snapshot => (BEGIN_SNAPSHOT, String::new()),
            Isolation::Shared(id) => {
                (BEGIN_SNAPSHOT, SHARE_SNAPSHOT.replace("{snapshot}", &id.replace('\'', "''")))
            }
        };
        let limit = self.call.timeout().map(|limit| limit.saturating_add(SERVER_TIMEOUT_MARGIN));
        let timeout =
            limit.map_or(String::new(), |limit| lower_setting("statement_timeout", limit));
        let settings =
            [&share, SETTINGS, WATCH_CLIENT, &self.temp_file_limit(), &timeout, settings];
        // Citus repeats on its workers the whole of a script that holds a SET.
        Pipeline::default()
            .script(begin)
            .script(&settings.concat())
            .script(&format!("{IDENTIFY}; SAVEPOINT outermost"))
            .script(SAME_SERVER)
            .script("SAVEPOINT s")
    }

    fn temp_file_limit(&self) -> String {
        let may_set = match self.connection().major_version() {
            // It has no other users, and is where heavy work on local files belongs.
            _ if self.database.is_local() => return String::new(),
            15.. => "pg_catalog.has_parameter_privilege('temp_file_limit', 'SET')",
            _ => "pg_catalog.current_setting('is_superuser') = 'on'",
        };
        LIMIT_TEMP_FILES.replace("{may_set}", may_set)
    }

    pub async fn begun(&mut self) -> Result<()> {
        self.reach_sync().await?;
        self.reach_sync().await?;
        if let Some(identity) = self.reach_sync().await? {
            self.watch(identity)?;
        }
        // The setting is unknown there, or empty if an earlier transaction had it.
        let is_missing = |error: &Error| {
            let states = [SqlState::UNDEFINED_OBJECT, SqlState::INVALID_DATETIME_FORMAT];
            states.iter().any(|state| error.sqlstate() == Some(state.code()))
        };
        match self.reach_sync().await {
            Err(error) if is_missing(&error) => return Err(spread_over_servers()),
            reached => reached?,
        };
        self.reach_sync().await.map(drop)
    }

    fn watch(&mut self, mut identity: Batch) -> Result<()> {
        let cells =
            identity.pop_row()?.unwrap_or_default().into_iter().map(Option::unwrap_or_default);
        let mut cells = cells.map(|cell| String::from_utf8_lossy(&cell).into_owned());
        let [pid, began, server_began, is_standby] =
            std::array::from_fn(|_| cells.next().unwrap_or_default());
        if is_standby == "t" {
            self.database.note_standby();
        }
        if self.call.give_way() != GiveWay::Never {
            let id = TransactionId { pid: pid.parse().unwrap_or_default(), began, server_began };
            self.watched =
                Some(self.database.watchers.watch(self.connection().route(), id, &self.call));
        }
        Ok(())
    }

    /// What the watcher has seen of waits inside functions since this was last asked.
    pub fn take_lock_wait(&self) -> Option<LockWait> {
        self.watched.as_ref()?.take_wait()
    }

    /// The requests leave while [`Session::reply`] waits.
    pub fn send(&mut self, pipeline: Pipeline) -> Result<()> {
        let boundaries = pipeline.boundaries().to_vec();
        self.wire.queue(pipeline)?;
        self.owed.extend(boundaries);
        Ok(())
    }

    /// Queues the end of the transaction.
    pub fn queue_rollback(&mut self) -> Result<()> {
        self.send(Pipeline::default().command("ROLLBACK").sync())?;
        self.rollback_queued = true;
        Ok(())
    }

    /// The next reply, or `None` at the end of an answer. Dropping the future loses nothing.
    pub async fn reply(&mut self) -> Result<Option<Reply>> {
        while let Some(&boundary) = self.owed.front() {
            let reply = self.call.await_server(self.wire.next()).await?;
            let reply = self.unless_ready(reply);
            if reply.is_some() || boundary == Boundary::EndOfAnswer {
                return Ok(reply);
            }
        }
        Ok(None)
    }

    /// Reads on to the next sync, and fails if the server did on the way. Returns the last rows.
    pub async fn reach_sync(&mut self) -> Result<Option<Batch>> {
        let mut reached = Ok(None);
        while let Some(reply) =
            self.reply().await.map_err(|lost| reached.clone().err().unwrap_or(lost))?
        {
            match reply {
                Reply::Failed(error) => reached = Err(self.own_failure(&error)),
                Reply::Rows(batch) => reached = Ok(Some(batch)),
                _ => {}
            }
        }
        reached
    }

    /// The failure of a statement of ours, for which an unsupported server is the likely cause.
    pub fn own_failure(&self, error: &ServerError) -> Error {
        self.connection().unsupported().into_iter().fold(error.to_error([]), Error::with_hint)
    }

    fn unless_ready(&mut self, reply: Reply) -> Option<Reply> {
        self.failed |= matches!(reply, Reply::Failed(_));
        let Reply::Ready { in_transaction } = reply else { return Some(reply) };
        self.failed = false;
        self.owed.pop_front();
        self.in_transaction = in_transaction;
        None
    }

    /// Whether any statement that was sent may still be running.
    fn is_busy(&self) -> bool {
        self.owed.len() > usize::from(self.failed) + usize::from(self.rollback_queued)
    }

    /// Stops whatever still runs on the server, and ends the transaction.
    pub async fn close(mut self) {
        if self.is_busy() {
            return self.cancel().await;
        }
        if matches!(timeout(CLOSE_WAIT, self.settle()).await, Ok(Ok(Settled::Idle))) {
            self.wire.release();
        }
    }

    /// The connection is not used again: a cancellation that arrives late would hit its next user.
    async fn cancel(mut self) {
        let (canceller, mut requests) = (self.connection().canceller(), JoinSet::new());
        let (started, login_time) = (Instant::now(), self.connection().route().login_time);
        let mut is_confirmed = false;
        loop {
            let waited = started.elapsed().saturating_sub(login_time);
            if is_confirmed && waited > QUEUE_WAIT {
                // Once the next is stopped, the server finds its client gone.
                drop(self);
                requests.spawn(canceller.cancel());
                break;
            }
            if waited > CLOSE_WAIT {
                self.call.note_runaway();
                break;
            }
            while requests.try_join_next().is_some() {}
            if requests.len() < MAX_OPEN_CANCELS {
                requests.spawn(canceller.clone().cancel());
            }
            match timeout(CANCEL_AGAIN, self.settle()).await {
                Ok(Ok(Settled::NextStatement)) => is_confirmed = true,
                Ok(Ok(Settled::Idle) | Err(_)) => break,
                Err(_) => {}
            }
        }
        // Each request is seen to its end. PgBouncer 1.18 crashes on one whose sender leaves.
        let _ = timeout(CLOSE_WAIT + login_time, requests.join_all()).await;
    }

    async fn settle(&mut self) -> Result<Settled> {
        while !self.owed.is_empty() || self.in_transaction {
            if self.owed.is_empty() {
                self.queue_rollback()?;
            }
            let reply = self.wire.next().await?;
            let was_cancelled = is_cancellation(&reply);
            self.unless_ready(reply);
            if was_cancelled && self.is_busy() {
                return Ok(Settled::NextStatement);
            }
        }
        Ok(Settled::Idle)
    }
}

enum Settled {
    Idle,
    /// One statement was cancelled, and another was queued behind it.
    NextStatement,
}

fn is_cancellation(reply: &Reply) -> bool {
    matches!(reply, Reply::Failed(error) if error.state == SqlState::QUERY_CANCELED)
}

fn spread_over_servers() -> Error {
    Error::new(ErrorCode::Connect, "a proxy spreads one transaction over several servers")
        .with_hint(
            "connect to one server; in Pgpool-II, set disable_load_balance_on_write = transaction",
        )
}
