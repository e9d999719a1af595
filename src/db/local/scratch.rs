//! Databases of the local server that hold nothing but copies of files.

use tokio_postgres::error::SqlState;

use super::LocalServer;
use super::layout::{Layout, PORT};
use super::role::Role;
use crate::db::connect::Connection;
use crate::db::database::Database;
use crate::db::settings::Settings;
use crate::error::Result;
use crate::hint::ChosenBy;
use crate::text::identifier;

/// What receipts and manifests call any of them.
const LABEL: &str = "local";
/// A database that has no session may be pruned between its creation and our first one.
const ATTEMPTS: usize = 3;

impl LocalServer {
    /// Connects as the owner, first creating `database` if it is missing.
    pub async fn connect_scratch(&self, database: &str) -> Result<Connection> {
        for _ in 1..ATTEMPTS {
            match self.connect(database, Role::Owner).await {
                Err(error) if error.sqlstate() == Some(SqlState::UNDEFINED_DATABASE.code()) => {}
                connected => return connected,
            }
            let create = format!("CREATE DATABASE {} TEMPLATE template0", identifier(database));
            let created = self.connect("postgres", Role::Owner).await?.batch_execute(&create).await;
            let lost_the_race = [SqlState::DUPLICATE_DATABASE, SqlState::UNIQUE_VIOLATION];
            match created {
                Err(error) if error.code().is_some_and(|code| lost_the_race.contains(code)) => {}
                created => created?,
            }
        }
        self.connect(database, Role::Owner).await
    }

    /// `database` of the running server, as `login` sees it.
    pub fn open_scratch(&self, database: &str, login: &str) -> Result<Database> {
        let folder = Layout::find(&self.home).trusted_socket_folder()?;
        let settings = Settings::socket(&folder, PORT, login, database);
        Ok(Database::remote(settings, Some((LABEL, Default::default())), ChosenBy::Named))
    }
}
