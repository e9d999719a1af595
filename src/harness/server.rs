//! The database of a run, and the login that the arms get.

use std::time::Duration;

use super::proxy::{Proxy, Upstream};
use super::scratch::Scratch;
use super::tunnel::TunnelListener;
use crate::db::connect::{Address, Tunnel};
use crate::db::local::{LocalServer, MAIN_DATABASE, Role};
use crate::db::{Connection, Database};
use crate::error::{Error, Result};
use crate::home::Home;

const SERVER: &str = include_str!("../../sql/harness/server.sql");
const SETTLE: &str = include_str!("../../sql/harness/settle.sql");
const CREATE: &str = include_str!("../../sql/harness/create_database.sql");
const WATCH_CLIENTS: &str = include_str!("../../sql/harness/watch_clients.sql");
const CONFIGURE: &str = include_str!("../../sql/harness/configure_database.sql");
/// The database that those two make.
const TABLES: &str = "company";

pub struct Server {
    pub upstream: Upstream,
    pub version: String,
    /// Whether the arms' login can reach the server's files or programs.
    pub privileged: bool,
    /// With the arms' login.
    pub database: Database,
    _entrance: Option<TunnelListener>,
}

impl Server {
    /// What `-d` leads to. The local database is entered with its read-only login.
    pub async fn url_of(name: &str) -> Result<String> {
        match name {
            MAIN_DATABASE => LocalServer::new(Home::from_env()?).url(name, Role::Reader).await,
            _ => Ok(name.to_owned()),
        }
    }

    /// Logs in as a trial will, so that a login that cannot pass the proxy fails once, not every trial.
    pub async fn open(url: &str, scratch: &Scratch) -> Result<Self> {
        let database = Database::open(Some(url))?;
        let connection = database.connection().await?;
        let facts = connection.query_typed_one(SERVER, &[]).await?;
        let tunnel = Tunnel(connection.route().clone());
        let (address, entrance) = match tunnel.plain_address() {
            Some(address) => (address, None),
            None => {
                let socket = scratch.private().join("tls.sock");
                let entrance = TunnelListener::open(&socket, tunnel.clone())?;
                (Address::Unix(socket.to_string_lossy().into()), Some(entrance))
            }
        };
        let password = tunnel.password().await?;
        let upstream = Upstream { address, user: facts.get(0), database: facts.get(1), password };
        let _proxy = Proxy::start(&scratch.private(), &upstream, Duration::ZERO)?;
        let proxied = Database::open(Some(&upstream.through(&scratch.private(), true)))?;
        proxied.connection().await.map(drop).map_err(|error| {
            error.with_hint(
                "trials log in through a proxy; use a login that needs no channel binding",
            )
        })?;
        Ok(Self {
            upstream,
            version: facts.get(2),
            privileged: facts.get(3),
            database,
            _entrance: entrance,
        })
    }

    /// Runs `sql` in a new database on a new server. The connection is its owner's.
    pub async fn with_tables(sql: &str, scratch: &Scratch) -> Result<(Self, Connection)> {
        let local = LocalServer::new(Home::at(&scratch.home())?);
        local.connect(MAIN_DATABASE, Role::Owner).await?.batch_execute(CREATE).await?;
        local.connect(TABLES, Role::Owner).await?.batch_execute(CONFIGURE).await?;
        // On a connection of its own, since a dump leaves settings behind.
        local.connect(TABLES, Role::Owner).await?.batch_execute(sql).await.map_err(|cause| {
            Error::from(cause)
                .with_detail("in the suite's `load`")
                .with_hint("it takes plain SQL with no psql commands, and rows as INSERT, not COPY")
        })?;
        let owner = local.connect(TABLES, Role::Owner).await?;
        owner.batch_execute(WATCH_CLIENTS).await?;
        owner.batch_execute(SETTLE).await?;
        Ok((Self::open(&local.url(TABLES, Role::Reader).await?, scratch).await?, owner))
    }

    /// A new server, once `store` has put documents in it.
    pub async fn with_documents(
        scratch: &Scratch,
        store: impl Future<Output = Result<()>>,
    ) -> Result<Self> {
        let local = LocalServer::new(Home::at(&scratch.home())?);
        let owner = local.connect(MAIN_DATABASE, Role::Owner).await?;
        store.await?;
        owner.batch_execute(WATCH_CLIENTS).await?;
        owner.batch_execute(SETTLE).await?;
        Self::open(&local.url(MAIN_DATABASE, Role::Reader).await?, scratch).await
    }
}
