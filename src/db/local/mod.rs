//! The private PostgreSQL under the home: created and started on first use.

mod account;
mod binaries;
mod cluster;
mod download;
mod failure;
mod layout;
mod presence;
mod role;
mod scratch;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::Serialize;
use tokio_postgres::error::SqlState;

use self::cluster::START_WAIT;
use self::layout::{Layout, PORT};
use self::presence::Presence;
pub use self::role::Role;
use super::connect::{Connection, connect};
use super::settings::Settings;
use crate::control::blocking;
use crate::error::Result;
use crate::hint::Hint;
use crate::home::Home;

/// The database that the built-in backend of the same name leads to.
pub const MAIN_DATABASE: &str = "ctxfs";
pub const DEMO_DATABASE: &str = "demo";

const PUBLIC_FIRST: &str = include_str!("../../../sql/local/public_first.sql");

#[derive(Debug, Serialize)]
pub struct Status {
    pub running: bool,
    /// Whether it answers this process, which a sandbox can prevent.
    pub reachable: bool,
    /// The major version that made the data; `None` before the first start.
    pub version: Option<u32>,
    pub data_dir: PathBuf,
    pub log: PathBuf,
}

#[derive(Clone, Debug)]
pub struct LocalServer {
    home: Home,
}

impl LocalServer {
    pub fn new(home: Home) -> Self {
        Self { home }
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn exists(&self) -> bool {
        // A link to nowhere is a fault, which connecting reports.
        self.home.path().join("local").symlink_metadata().is_ok()
    }

    /// Connects, first creating or starting the server if it does not answer.
    pub async fn connect(&self, database: &str, role: Role) -> Result<Connection> {
        let deadline = Instant::now() + START_WAIT;
        let mut starts = 0;
        loop {
            let error = match self.connect_if_running(database, role).await {
                Ok(connection) => return Ok(connection),
                Err(error) => error,
            };
            let is = |state: SqlState| error.sqlstate() == Some(state.code());
            if is(SqlState::UNDEFINED_DATABASE) && database == DEMO_DATABASE {
                return Err(error.with_hint(Hint::LoadDemo));
            } else if is(SqlState::CANNOT_CONNECT_NOW) && Instant::now() < deadline {
                tokio::time::sleep(Duration::from_millis(50)).await;
            } else if error.sqlstate().is_none() && starts < 3 {
                starts += 1;
                self.manage(cluster::start).await?;
            } else {
                return Err(error);
            }
        }
    }

    pub async fn connect_if_running(&self, database: &str, role: Role) -> Result<Connection> {
        let folder = Layout::find(&self.home).trusted_socket_folder()?;
        connect(&Settings::socket(&folder, PORT, role.name(), database)).await
    }

    /// Starts the server if need be, and returns a URL that psql accepts.
    pub async fn url(&self, database: &str, role: Role) -> Result<String> {
        const RESERVED: &AsciiSet =
            &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_');
        let connection = self.connect(database, role).await?;
        if role == Role::Owner {
            connection.batch_execute(PUBLIC_FIRST).await?;
        }
        let folder = Layout::find(&self.home).socket_folder();
        let host = percent_encode(folder.as_os_str().as_encoded_bytes(), RESERVED);
        Ok(format!("postgresql:///{database}?host={host}&port={PORT}&user={}", role.name()))
    }

    pub async fn stop(&self) -> Result<()> {
        self.manage(cluster::stop).await
    }

    pub async fn status(&self) -> Result<Status> {
        let layout = Layout::find(&self.home);
        let answer = self.connect_if_running(MAIN_DATABASE, Role::Reader).await;
        let reachable = answer.err().is_none_or(|error| error.sqlstate().is_some());
        Ok(Status {
            running: reachable || layout.presence() != Presence::Absent,
            reachable,
            version: layout.version()?,
            data_dir: layout.data(),
            log: layout.log(),
        })
    }

    async fn manage(&self, action: fn(&Home) -> Result<()>) -> Result<()> {
        let home = self.home.clone();
        blocking(move || action(&home)).await
    }
}
