//! A conversation with the server that ends when its call does. Every read goes through one.

use std::time::Duration;

use tokio::time::timeout;

use super::wire::{Pipeline, Reply, Wire};
use super::{Connection, Database, ServerError};
use crate::control::Call;
use crate::error::{Error, Result};

const BEGIN: &str = include_str!("../../sql/db/begin.sql");
const SETTINGS: &str = include_str!("../../sql/db/settings.sql");
const WATCH_CLIENT: &str = include_str!("../../sql/db/watch_client.sql");
const LOWER_TIMEOUT: &str = include_str!("../../sql/db/lower_timeout.sql");

/// Lets the client's own deadline, with its better message, come first.
const SERVER_TIMEOUT_MARGIN: Duration = Duration::from_secs(1);
/// How long a server gets to confirm a cancellation before the connection is dropped.
const CLOSE_WAIT: Duration = Duration::from_secs(2);
/// A cancellation stops one statement, and more may be queued behind it.
const CANCEL_AGAIN: Duration = Duration::from_millis(100);

/// A statement that has the server stop each later one of its transaction after `limit`, or sooner.
pub fn lower_timeout(limit: Duration) -> String {
    LOWER_TIMEOUT.replace("{ms}", &limit.as_millis().clamp(1, i32::MAX as u128).to_string())
}

/// Dropped without [`Session::close`], it closes its connection.
pub struct Session {
    wire: Wire,
    call: Call,
    /// How many [`Reply::Ready`] the server still owes.
    owed: usize,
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
            call: call.clone(),
            owed: 0,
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
    /// `begin` replaces the usual `BEGIN`.
    ///
    /// A pipeline must hold only one transaction: Supabase's pooler drops the replies that follow
    /// the end of the first.
    pub fn opening(&self, begin: Option<&str>, settings: &str) -> Pipeline {
        let limit = self.call.timeout().map(|limit| limit.saturating_add(SERVER_TIMEOUT_MARGIN));
        let lower_timeout = limit.map(lower_timeout).unwrap_or_default();
        // Apart, since Citus repeats on its workers the whole of a script that holds a SET.
        Pipeline::default()
            .script(begin.unwrap_or(BEGIN))
            .script(&[SETTINGS, WATCH_CLIENT, &lower_timeout, settings].concat())
    }

    pub async fn begun(&mut self) -> Result<()> {
        self.reach_sync().await?;
        self.reach_sync().await
    }

    /// The requests leave while [`Session::reply`] waits.
    pub fn send(&mut self, pipeline: Pipeline) -> Result<()> {
        let syncs = pipeline.syncs();
        self.wire.queue(pipeline)?;
        self.owed += syncs;
        Ok(())
    }

    /// Queues the end of the transaction.
    pub fn queue_rollback(&mut self) -> Result<()> {
        self.send(Pipeline::default().script("ROLLBACK"))?;
        self.rollback_queued = true;
        Ok(())
    }

    /// The next reply, or `None` where the server has reached a sync. Dropping the future loses nothing.
    pub async fn reply(&mut self) -> Result<Option<Reply>> {
        if self.owed == 0 {
            return Ok(None);
        }
        let reply = self.call.await_server(self.wire.next()).await?;
        Ok(self.unless_ready(reply))
    }

    /// Reads on to the next sync, and fails if the server did on the way.
    pub async fn reach_sync(&mut self) -> Result<()> {
        let mut reached = Ok(());
        while let Some(reply) =
            self.reply().await.map_err(|lost| reached.clone().err().unwrap_or(lost))?
        {
            if let Reply::Failed(error) = reply {
                reached = Err(self.own_failure(&error));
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
        self.owed -= 1;
        self.in_transaction = in_transaction;
        None
    }

    /// Stops whatever still runs on the server, and ends the transaction.
    pub async fn close(mut self) {
        let is_busy = self.owed > usize::from(self.failed) + usize::from(self.rollback_queued);
        if !is_busy {
            if let Ok(Ok(())) = timeout(CLOSE_WAIT, self.settle()).await {
                self.wire.release();
            }
            return;
        }
        // The connection is not used again: a cancellation that arrives late would hit its next user.
        let canceller = self.connection().canceller();
        let stop = async {
            loop {
                // Each request is seen to its end. PgBouncer 1.18 crashes on one whose sender leaves.
                canceller.cancel().await;
                if timeout(CANCEL_AGAIN, self.settle()).await.is_ok() {
                    break;
                }
            }
        };
        if timeout(CLOSE_WAIT, stop).await.is_err() {
            self.call.note_runaway();
        }
    }

    async fn settle(&mut self) -> Result<()> {
        while self.owed > 0 || self.in_transaction {
            if self.owed == 0 {
                self.queue_rollback()?;
            }
            let reply = self.wire.next().await?;
            self.unless_ready(reply);
        }
        Ok(())
    }
}
