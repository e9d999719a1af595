//! A conversation with the server that ends when its call does. Every read goes through one.

mod closing;
mod opening;

use std::collections::VecDeque;
use std::sync::Arc;

pub use self::opening::{Isolation, lower_setting};
use super::lock_wait::LockWait;
use super::watcher::Watched;
use super::wire::{Batch, Boundary, Pipeline, Reply, Wire};
use super::{Connection, Database, ServerError};
use crate::control::Call;
use crate::error::{Error, Result};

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
}
