//! Waiting for a lock without holding another.
//!
//! A statement that holds one table and waits for a second can deadlock a migration that takes them
//! in the other order, and the server may then end the migration. So a statement takes its locks
//! only if they are free. If one is not, its transaction ends, we queue for that lock alone, and the
//! statement starts again.
//!
//! "Only if they are free" is a `lock_timeout` of 1 ms, restored between Bind and Execute. That
//! covers views, partitions and indexes, which `LOCK … NOWAIT` would have to know, and needs no
//! right beyond the statement's own.

use std::time::{Duration, Instant};

use serde::Deserialize;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;

use super::Database;
use super::lock_wait::LockWait;
use super::selects::{Selects, encode};
use super::session::lower_setting;
use super::wait_graph::{WAIT_GRAPH, WaitGraph};
use super::wire::Parameter;
use crate::control::Call;
use crate::error::{Error, ErrorCode, Result};

const LOCKED_RELATION: &str = include_str!("../../sql/db/locked_relation.sql");
/// Takes a reader's lock on any relation, with no right to it, and lets go at once.
const QUEUE_FOR: &str = "SELECT pg_catalog.pg_relation_size($1)";

/// The relation is a guess, so the statement is tried again after each turn in its queue. Turns
/// grow with the time waited, since each leaves an error in the server's log.
const TURN: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(5));
/// The same for the pauses where there is no relation to queue for.
const PAUSE: (Duration, Duration) = (Duration::from_millis(10), Duration::from_secs(1));

#[derive(Deserialize)]
struct Obstacle {
    relation: Option<Locked>,
    /// The server's limit on a wait.
    limit_ms: Option<u64>,
}

#[derive(Deserialize)]
struct Locked {
    oid: u32,
    name: String,
    pid: i32,
    /// Whether the statement names it, or something that leads to it.
    is_named: bool,
}

/// All the waits of one statement.
#[derive(Default)]
pub struct LockQueue {
    since: Option<Instant>,
    wait: LockWait,
}

/// Whether the server stopped a statement over a lock.
pub fn is_lock_timeout(error: &Error) -> bool {
    error.sqlstate() == Some(SqlState::LOCK_NOT_AVAILABLE.code())
}

impl LockQueue {
    /// Returns when `sql`, which failed with `refusal`, is worth another try. The caller must hold no
    /// lock. It fails once the waits reach the `lock_timeout` of `settings`, or a limit of `call`.
    pub async fn wait(
        &mut self,
        database: &Database,
        call: &Call,
        settings: &str,
        sql: &str,
        refusal: Error,
    ) -> Result<()> {
        let since = *self.since.get_or_insert_with(Instant::now);
        let wait = &mut self.wait;
        wait.is_ongoing = true;
        // It holds no lock, and so needs no watcher.
        let call = &call.clone().holding_locks();
        let turn = async {
            let (obstacle, graph) = look(database, call, settings, sql).await?;
            if let Some(Locked { name, pid, .. }) = &obstacle.relation {
                (wait.relation, wait.chain) = (Some(name.clone()), graph.chain_from(*pid));
            }
            let waited = since.elapsed();
            let servers_limit = obstacle.limit_ms.map_or(Duration::MAX, Duration::from_millis);
            if waited >= servers_limit {
                return Err(refusal.with_code(ErrorCode::Timeout));
            }
            let left = (servers_limit - waited).min(call.stall_left(waited)?);
            let growing = |(least, most)| waited.clamp(least, most).min(left);
            match obstacle.relation.filter(|relation| relation.is_named) {
                Some(relation) => queue_for(database, call, relation.oid, growing(TURN)).await,
                None => call.sleep(growing(PAUSE)).await,
            }
        };
        Box::pin(turn).await?;
        (wait.waited, wait.is_ongoing) = (since.elapsed(), false);
        Ok(())
    }

    /// `None` if it never waited.
    pub fn finish(self) -> Option<LockWait> {
        let since = self.since?;
        let waited = if self.wait.is_ongoing { since.elapsed() } else { self.wait.waited };
        Some(LockWait { waited, ..self.wait })
    }
}

async fn look(
    database: &Database,
    call: &Call,
    settings: &str,
    sql: &str,
) -> Result<(Obstacle, WaitGraph)> {
    let (pids, times) = (Vec::<i32>::new(), Vec::<&str>::new());
    let none_of_ours: [Parameter<'_>; 3] =
        [(&pids, Type::INT4_ARRAY), (&times, Type::TEXT_ARRAY), (&times, Type::TEXT_ARRAY)];
    let queries =
        [encode((LOCKED_RELATION, &[(&sql, Type::TEXT)])), encode((WAIT_GRAPH, &none_of_ours))];
    let mut selects = Selects::send(database, call, settings, &queries).await?;
    let obstacle =
        selects.json().await?.pop().unwrap_or(Obstacle { relation: None, limit_ms: None });
    Ok((obstacle, WaitGraph(selects.json().await?)))
}

async fn queue_for(database: &Database, call: &Call, relation: u32, limit: Duration) -> Result<()> {
    let query = [encode((QUEUE_FOR, &[(&relation, Type::OID)]))];
    let settings = lower_setting("lock_timeout", limit);
    let mut selects = Selects::send(database, call, &settings, &query).await?;
    loop {
        match selects.batch().await {
            Ok(Some(_)) => {}
            // Whichever of the server's limits ended the turn, the next look decides.
            Err(error) if error.code() != ErrorCode::Sql => return Err(error),
            Ok(None) | Err(_) => return Ok(()),
        }
    }
}
