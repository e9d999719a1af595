//! Beginning a read-only transaction, with the settings and limits that every read runs under.

use std::time::Duration;

use tokio_postgres::error::SqlState;

use super::Session;
use crate::control::GiveWay;
use crate::db::watcher::TransactionId;
use crate::db::wire::{Batch, Pipeline};
use crate::error::{Error, ErrorCode, Result};

const BEGIN: &str = include_str!("../../../sql/db/begin.sql");
const BEGIN_SNAPSHOT: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
const SHARE_SNAPSHOT: &str = include_str!("../../../sql/db/share_snapshot.sql");
const SETTINGS: &str = include_str!("../../../sql/db/settings.sql");
const WATCH_CLIENT: &str = include_str!("../../../sql/db/watch_client.sql");
const LOWER_TIMEOUT: &str = include_str!("../../../sql/db/lower_timeout.sql");
const LIMIT_TEMP_FILES: &str = include_str!("../../../sql/db/limit_temp_files.sql");
const IDENTIFY: &str = include_str!("../../../sql/db/identify.sql");
/// Fails on a server that the settings did not reach, where a statement would run without them.
const SAME_SERVER: &str = include_str!("../../../sql/db/same_server.sql");

/// Lets the client's own deadline, with its better message, come first.
const SERVER_TIMEOUT_MARGIN: Duration = Duration::from_secs(1);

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

impl Session {
    /// The opening of a read-only transaction, whose answer [`Session::begun`] reads. It ends with the
    /// savepoints `outermost` and `s`, under which a statement fails rather than wait for a lock, until
    /// [`Pipeline::restore_lock_timeout`].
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
}

fn spread_over_servers() -> Error {
    Error::new(ErrorCode::Connect, "a proxy spreads one transaction over several servers")
        .with_hint(
            "connect to one server; in Pgpool-II, set disable_load_balance_on_write = transaction",
        )
}
