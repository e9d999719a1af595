//! Requests that travel to the server together.

use std::io;
use std::sync::Arc;

use bytes::BytesMut;
use postgres_protocol::IsNull;
use postgres_protocol::message::frontend;
use tokio_postgres::types::{self, ToSql, Type};

use crate::error::{Error, ErrorCode, Result};

const RESTORE_LOCK_TIMEOUT: &str = include_str!("../../../sql/db/restore_lock_timeout.sql");
const NO_VALUES: &[&str] = &[];

/// A value for one of our own queries.
pub type Parameter<'a> = (&'a (dyn ToSql + Sync), Type);

/// Names no statement, and no portal that it does not close, so nothing stays behind on a pooler's connection.
/// After an error the server skips everything up to the next [`Pipeline::sync`].
#[derive(Default)]
pub struct Pipeline {
    bytes: BytesMut,
    failure: Option<Arc<io::Error>>,
    syncs: usize,
}

impl Pipeline {
    /// Runs any number of statements, so it is for our own SQL alone.
    pub fn script(mut self, sql: &str) -> Self {
        self.syncs += 1;
        self.push(|bytes| frontend::query(sql, bytes))
    }

    /// Has the server check exactly one statement, without running it.
    pub fn parse(self, sql: &str) -> Self {
        self.push(|bytes| frontend::parse("", sql, [], bytes))
    }

    /// Asks for the parameters and columns of the statement parsed last.
    pub fn describe(self) -> Self {
        self.push(|bytes| frontend::describe(b'S', "", bytes))
    }

    /// Plans the statement parsed last, which takes the rest of its locks. `binary` has a flag for
    /// each column, or none for all text.
    pub fn bind(self, parameters: &[impl AsRef<str>], binary: &[bool]) -> Self {
        self.bind_to("", parameters, binary)
    }

    fn bind_to(self, portal: &str, parameters: &[impl AsRef<str>], binary: &[bool]) -> Self {
        self.push(|bytes| {
            let write = |value: &str, bytes: &mut BytesMut| {
                bytes.extend_from_slice(value.as_bytes());
                Ok(IsNull::No)
            };
            let formats = binary.iter().map(|&binary| i16::from(binary));
            frontend::bind(
                portal,
                "",
                [],
                parameters.iter().map(AsRef::as_ref),
                write,
                formats,
                bytes,
            )
            .map_err(|_| io::Error::other("too many parameters"))
        })
    }

    /// Comes between binding a statement and running it. It has its locks by then, and a function
    /// that it calls may wait for others as long as it would have for any client.
    pub fn restore_lock_timeout(self) -> Self {
        // The unnamed portal holds that statement.
        const PORTAL: &str = "restore";
        self.parse(RESTORE_LOCK_TIMEOUT).bind_to(PORTAL, NO_VALUES, &[]).push(|bytes| {
            frontend::execute(PORTAL, 0, bytes)?;
            frontend::close(b'P', PORTAL, bytes)
        })
    }

    /// Asks for the columns of the statement bound last.
    pub fn describe_bound(self) -> Self {
        self.push(|bytes| frontend::describe(b'P', "", bytes))
    }

    pub fn run_bound(self) -> Self {
        self.push(|bytes| frontend::execute("", 0, bytes))
    }

    /// Runs one statement whose rows, if it has any, are of no interest.
    pub fn command(self, sql: &str) -> Self {
        self.parse(sql).bind(NO_VALUES, &[]).run_bound()
    }

    /// Parses and binds one statement, with every value in binary both ways.
    pub fn bind_typed(self, sql: &str, parameters: &[Parameter<'_>]) -> Self {
        const BINARY: i16 = 1;
        self.push(|bytes| {
            frontend::parse("", sql, parameters.iter().map(|(_, kind)| kind.oid()), bytes)?;
            let write = |(value, kind): &Parameter<'_>, bytes: &mut BytesMut| {
                Ok(match value.to_sql_checked(kind, bytes)? {
                    types::IsNull::Yes => IsNull::Yes,
                    types::IsNull::No => IsNull::No,
                })
            };
            frontend::bind("", "", [BINARY], parameters, write, [BINARY], bytes)
                .map_err(|_| io::Error::other("a parameter does not fit its type"))
        })
    }

    /// Has the server send the replies that it holds.
    pub fn flush(mut self) -> Self {
        frontend::flush(&mut self.bytes);
        self
    }

    pub fn sync(mut self) -> Self {
        self.syncs += 1;
        frontend::sync(&mut self.bytes);
        self
    }

    pub fn then(mut self, next: &Self) -> Self {
        self.bytes.extend_from_slice(&next.bytes);
        self.syncs += next.syncs;
        self.failure = self.failure.or_else(|| next.failure.clone());
        self
    }

    /// How many times the server will say that it is ready.
    pub fn syncs(&self) -> usize {
        self.syncs
    }

    pub(super) fn into_bytes(self) -> Result<BytesMut> {
        let Some(cause) = self.failure else { return Ok(self.bytes) };
        Err(Error::new(ErrorCode::Failed, format!("cannot send the query: {cause}"))
            .caused_by(cause))
    }

    fn push(mut self, encode: impl FnOnce(&mut BytesMut) -> io::Result<()>) -> Self {
        if self.failure.is_none() {
            self.failure = encode(&mut self.bytes).err().map(Arc::new);
        }
        self
    }
}
