//! A chosen database and its pool of connections.

use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use deadpool::managed::{
    self, Metrics, PoolError, QueueMode, RecycleError, RecycleResult, WeakPool,
};
use tokio::task::JoinHandle;

use super::connect::{Connection, connect};
use super::local::{LocalServer, Role};
use super::settings::Settings;
use super::watcher::Watchers;
use crate::error::{Error, ErrorCode, Result};
use crate::hint::ChosenBy;

/// The most jobs, and the connection that hands them their snapshot.
const MAX_CONNECTIONS: usize = 33;

/// How long an unused connection stays open. The last waits for an agent's next turn.
const SPARE_IDLE: Duration = Duration::from_secs(5);
const LAST_IDLE: Duration = Duration::from_secs(300);

/// A connection that goes back to its pool on drop.
pub type Pooled = managed::Object<Connector>;

/// A PostgreSQL database. It connects on first use, and clones share one pool.
#[derive(Clone)]
pub struct Database {
    pool: managed::Pool<Connector>,
    identity: Arc<Identity>,
    closer: Arc<Mutex<Option<JoinHandle<()>>>>,
    pub(super) watchers: Arc<Watchers>,
    has_met_standby: Arc<AtomicBool>,
}

struct Identity {
    label: String,
    reference: String,
    source: ChosenBy,
    traits: BackendOptions,
}

/// What a saved backend says of its database, besides how to reach it.
#[derive(Clone, Debug, Default)]
pub struct BackendOptions {
    pub description: Option<String>,
    pub notes: Option<PathBuf>,
    /// Whether stored values stay out of all but a query's own rows.
    pub no_values: bool,
}

impl Database {
    pub(crate) fn remote(
        settings: Settings,
        backend: Option<(&str, BackendOptions)>,
        source: ChosenBy,
    ) -> Self {
        let (backend, traits) = backend.unzip();
        let identity = Identity {
            label: backend.unwrap_or(settings.database_name()).to_owned(),
            reference: backend.map_or_else(|| settings.without_secrets(), str::to_owned),
            source,
            traits: traits.unwrap_or_default(),
        };
        Self::new(Connector::Remote(Box::new(settings)), identity)
    }

    pub(crate) fn local(server: LocalServer, name: &str, role: Role, source: ChosenBy) -> Self {
        let identity = Identity {
            label: name.to_owned(),
            reference: name.to_owned(),
            source,
            traits: BackendOptions::default(),
        };
        Self::new(Connector::Local { server, name: name.to_owned(), role }, identity)
    }

    fn new(connector: Connector, identity: Identity) -> Self {
        // In turn, a trickle of calls would keep every connection of a burst in use.
        let pool = managed::Pool::builder(connector).queue_mode(QueueMode::Lifo);
        let pool = pool.max_size(MAX_CONNECTIONS).build();
        Self {
            pool: pool.expect("a pool without timeouts always builds"),
            identity: Arc::new(identity),
            closer: Arc::default(),
            watchers: Arc::default(),
            has_met_standby: Arc::default(),
        }
    }

    /// The short name that receipts and errors use.
    pub(crate) fn label(&self) -> &str {
        &self.identity.label
    }

    /// A name or connection string that leads here again. It holds no secret.
    pub(crate) fn reference(&self) -> &str {
        &self.identity.reference
    }

    pub(crate) fn traits(&self) -> &BackendOptions {
        &self.identity.traits
    }

    pub(crate) fn source(&self) -> ChosenBy {
        self.identity.source
    }

    /// Its reference, if the caller named it rather than left the choice to us.
    pub(crate) fn named(&self) -> Option<String> {
        (self.source() == ChosenBy::Named).then(|| self.reference().to_owned())
    }

    /// Whether connecting would first have to create it.
    pub(crate) fn is_uncreated(&self) -> bool {
        matches!(self.pool.manager(), Connector::Local { server, .. } if !server.exists())
    }

    /// Whether connecting would first have to start it.
    pub(crate) async fn is_stopped(&self) -> bool {
        match self.pool.manager() {
            Connector::Local { server, .. } => server.status().await.is_ok_and(|it| !it.running),
            Connector::Remote(_) => false,
        }
    }

    pub(crate) fn is_local(&self) -> bool {
        matches!(self.pool.manager(), Connector::Local { .. })
    }

    /// Whether any of its transactions so far ran on a standby.
    pub(super) fn has_met_standby(&self) -> bool {
        self.has_met_standby.load(Ordering::Relaxed)
    }

    pub(super) fn note_standby(&self) {
        self.has_met_standby.store(true, Ordering::Relaxed);
    }

    /// A setting that names a file by its path from the working directory.
    pub(crate) fn relative_file(&self) -> Option<&'static str> {
        match self.pool.manager() {
            Connector::Remote(settings) => settings.relative_file,
            Connector::Local { .. } => None,
        }
    }

    pub(crate) async fn connection(&self) -> Result<Pooled> {
        // Logging in is a large future, which every caller would otherwise carry on its stack.
        let connection = Box::pin(self.pool.get()).await.map_err(|error| match error {
            PoolError::Backend(error) => error.with_database(self.label()),
            other => Error::new(ErrorCode::Connect, other.to_string()),
        })?;
        let mut closer = self.closer.lock().unwrap_or_else(PoisonError::into_inner);
        if closer.as_ref().is_none_or(JoinHandle::is_finished) {
            *closer = Some(tokio::spawn(close_idle(self.pool.weak())));
        }
        Ok(connection)
    }
}

/// Ends with the pool.
async fn close_idle(pool: WeakPool<Connector>) {
    loop {
        tokio::time::sleep(SPARE_IDLE).await;
        let Some(pool) = pool.upgrade() else { return };
        let mut idle = pool.status().available;
        pool.retain(|_, metrics| {
            let stays = metrics.last_used() < if idle > 1 { SPARE_IDLE } else { LAST_IDLE };
            idle = idle.saturating_sub(usize::from(!stays));
            stays
        });
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Database").field(&self.reference()).finish()
    }
}

/// Stands in for deadpool-postgres's manager, which can report only the driver's own errors.
pub enum Connector {
    Remote(Box<Settings>),
    Local { server: LocalServer, name: String, role: Role },
}

impl managed::Manager for Connector {
    type Type = Connection;
    type Error = Error;

    async fn create(&self) -> Result<Connection> {
        match self {
            Self::Remote(settings) => connect(settings).await,
            Self::Local { server, name, role } => server.connect(name, *role).await,
        }
    }

    async fn recycle(&self, connection: &mut Connection, _: &Metrics) -> RecycleResult<Error> {
        if connection.is_reusable() { Ok(()) } else { Err(RecycleError::message("closed")) }
    }
}
