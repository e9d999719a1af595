//! Ending a transaction, so that nothing runs on and no lock stays behind.

use std::time::{Duration, Instant};

use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_postgres::error::SqlState;

use super::Session;
use crate::db::wire::Reply;
use crate::error::Result;

/// How long a server gets to confirm a cancellation before the connection is dropped.
const CLOSE_WAIT: Duration = Duration::from_secs(2);
/// How long queued statements are cancelled one by one, while their transaction keeps its locks.
const QUEUE_WAIT: Duration = Duration::from_millis(500);
/// A cancellation that arrives between two statements stops neither.
const CANCEL_AGAIN: Duration = Duration::from_millis(100);
/// Pgpool-II spends a second on each of its servers for one request, so requests overlap. Each takes one
/// of its connections meanwhile.
const MAX_OPEN_CANCELS: usize = 4;

impl Session {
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
