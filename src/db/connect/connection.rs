//! A logged-in connection.

use std::ops::{Deref, DerefMut};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Waker};

use bytes::BytesMut;
use deadpool_postgres::ClientWrapper;
use postgres_protocol::message::frontend;
use tokio::io::AsyncWrite;
use tokio_postgres::{Client, IsolationLevel, Transaction};

use super::route::{Canceller, Route};
use crate::db::link::Link;
use crate::error::Result;

/// The catalog queries use syntax and functions that came with this release.
const OLDEST_SERVER: u32 = 12;

/// Dereferences to the driver's client, which is for writes. Reads go through a `Session`.
///
/// Use `query_typed` and its kin with built-in types. The driver's other calls, and its lookups of
/// other types, make named statements, which collide behind a transaction pooler.
pub struct Connection {
    pub(super) client: ClientWrapper,
    pub(in crate::db) link: Link,
    pub(super) canceller: Canceller,
    /// As the server reports it, such as `15.4 (Debian 15.4-1)`.
    pub(super) server_version: String,
    pub(super) is_cockroach: bool,
    /// Whether the driver has been used since the socket was last lent.
    pub(super) driven: AtomicBool,
    pub(super) is_writing: bool,
}

impl Connection {
    /// The server's major version, or 0 if it names none.
    pub fn major_version(&self) -> u32 {
        let mut numbers = self.server_version.split(|c: char| !c.is_ascii_digit());
        numbers.next().and_then(|major| major.parse().ok()).unwrap_or(0)
    }

    /// What is supported, if this server is not.
    pub fn unsupported(&self) -> Option<String> {
        let found = match self.server_version.as_str() {
            _ if self.is_cockroach => "CockroachDB".to_owned(),
            // No PostgreSQL in use is this old.
            "8.0.2" => "Redshift".to_owned(),
            version if (1..OLDEST_SERVER).contains(&self.major_version()) => {
                format!("PostgreSQL {version}")
            }
            _ => return None,
        };
        Some(format!(
            "this server is {found}, which is not supported; use PostgreSQL {OLDEST_SERVER} or later"
        ))
    }

    pub fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }

    pub fn server_version(&self) -> &str {
        &self.server_version
    }

    pub fn route(&self) -> &Route {
        &self.canceller.route
    }

    /// A stricter level would hide what the previous holder of a lock committed.
    pub async fn begin_writing(&mut self) -> Result<Writing<'_>> {
        self.is_writing = true;
        let transaction = Client::build_transaction(&mut self.client);
        let transaction =
            transaction.isolation_level(IsolationLevel::ReadCommitted).start().await?;
        Ok(Writing { transaction, is_open: &mut self.is_writing })
    }

    /// Waits for what the driver is still owed, as for a query whose caller gave up.
    pub(in crate::db) async fn quiet_driver(&self) -> Result<()> {
        if self.driven.swap(false, Ordering::Relaxed) {
            self.client.check_connection().await?;
        }
        Ok(())
    }

    pub(in crate::db) fn is_reusable(&self) -> bool {
        !self.client.is_closed() && !self.link.is_lent() && !self.is_writing
    }
}

/// Dropped without [`Writing::commit`], it rolls back and its connection is not used again: the
/// next request would leave right behind the `ROLLBACK`, and Supabase's pooler drops its replies.
pub struct Writing<'a> {
    transaction: Transaction<'a>,
    is_open: &'a mut bool,
}

impl Writing<'_> {
    pub async fn commit(self) -> Result<()> {
        self.transaction.commit().await?;
        *self.is_open = false;
        Ok(())
    }
}

impl<'a> Deref for Writing<'a> {
    type Target = Transaction<'a>;

    fn deref(&self) -> &Transaction<'a> {
        &self.transaction
    }
}

impl Deref for Connection {
    type Target = Client;

    fn deref(&self) -> &Client {
        self.driven.store(true, Ordering::Relaxed);
        &self.client
    }
}

impl DerefMut for Connection {
    fn deref_mut(&mut self) -> &mut Client {
        *self.driven.get_mut() = true;
        &mut self.client
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // Servers and poolers log a client that leaves without a goodbye. One attempt is enough.
        let mut goodbye = BytesMut::new();
        frontend::terminate(&mut goodbye);
        let _ =
            Pin::new(&mut self.link).poll_write(&mut Context::from_waker(Waker::noop()), &goodbye);
    }
}
