//! Whether a standby shows the present. An idle primary is not lag.

use std::time::Duration;

use serde::Deserialize;

use super::context::Context;
use crate::error::Result;

const REPLAY: &str = include_str!("../../sql/db/replay.sql");

const MAX_LAG: Duration = Duration::from_secs(30);
/// After a quiet hour, the first new commit makes a healthy standby look an hour behind until it
/// is replayed. That takes far less than this.
const CATCH_UP: Duration = Duration::from_millis(500);
/// The result is in hand by now, so this holds even where the call has no time left.
const TIME_LIMIT: Duration = Duration::from_secs(5);

/// A standby whose rows may be older than its primary's.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct StaleStandby {
    pub cause: Lag,
    /// The last commit that it replayed, if there has been one since it started.
    pub last_commit: Option<String>,
    /// The time since that commit, or else since its start.
    pub age: Duration,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Lag {
    Paused,
    NotStreaming,
    /// Replay is far behind what has been received.
    Behind,
}

#[derive(Deserialize)]
struct Replay {
    is_paused: bool,
    is_streaming: bool,
    received_lsn: u64,
    replayed_lsn: u64,
    last_commit: Option<String>,
    age_seconds: u64,
}

impl Context<'_> {
    /// Asks only a database that has been met as a standby. It fails on a server that lacks the
    /// functions of streaming replication.
    pub async fn stale_standby(&self) -> Result<Option<StaleStandby>> {
        if !self.database.has_met_standby() {
            return Ok(None);
        }
        let call = self.call.clone().with_timeout(TIME_LIMIT);
        let context = Context::new(self.database, &call);
        let Some(replay) = Replay::read(context).await? else { return Ok(None) };
        let age = Duration::from_secs(replay.age_seconds);
        let cause = if replay.is_paused {
            Lag::Paused
        } else if !replay.is_streaming {
            Lag::NotStreaming
        } else if replay.replayed_lsn < replay.received_lsn && age > MAX_LAG {
            tokio::time::sleep(CATCH_UP).await;
            let later = Replay::read(context).await?;
            if later.is_none_or(|later| later.replayed_lsn >= replay.received_lsn) {
                return Ok(None);
            }
            Lag::Behind
        } else {
            return Ok(None);
        };
        Ok(Some(StaleStandby { cause, last_commit: replay.last_commit, age }))
    }
}

impl Replay {
    async fn read(context: Context<'_>) -> Result<Option<Self>> {
        Ok(context.ask("", &[(REPLAY, &[])]).await?.json().await?.pop())
    }
}
