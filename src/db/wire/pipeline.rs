//! Requests that travel to the server together.
//!
//! Pgpool-II shapes them more than PostgreSQL does. It sends savepoints and a lone `SET` to the primary
//! and a standby, and a script to the primary alone. A read may go to the standby, which lacks our
//! settings, unless it starts with a comment or the transaction seems to have written.

use std::io;
use std::sync::Arc;

use bytes::BytesMut;
use postgres_protocol::IsNull;
use postgres_protocol::message::frontend;
use tokio_postgres::types::{self, ToSql, Type};

use crate::error::{Error, ErrorCode, Result};

const RESTORE_LOCK_TIMEOUT: &str = include_str!("../../../sql/db/restore_lock_timeout.sql");
/// Opens every parsed statement, and shows a DBA whose it is. It also keeps Pgpool-II from looking up the
/// functions in a query, which it would do under our time limit.
const LABEL: &str = "/* ctxd-skill */ ";
const NO_VALUES: &[&str] = &[];

/// A value for one of our own queries.
pub type Parameter<'a> = (&'a (dyn ToSql + Sync), Type);

/// Where the server says that it is ready.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Boundary {
    EndOfAnswer,
    WithinAnswer,
}

/// Names no statement, and no portal that outlasts its savepoint, so nothing stays behind on a pooler's
/// connection. After an error the server skips everything up to the next [`Pipeline::sync`].
#[derive(Default)]
pub struct Pipeline {
    bytes: BytesMut,
    failure: Option<Arc<io::Error>>,
    boundaries: Vec<Boundary>,
}

impl Pipeline {
    /// Starts again from the last savepoint `s`, which undoes a failure and releases the locks taken
    /// since. What follows is skipped unless the transaction has begun.
    pub fn undo() -> Self {
        // The rollback makes Pgpool-II forget that the transaction wrote, and a savepoint counts as a
        // write again. After a failure it counts only once a sync has shown that the failure is over.
        let undone = Self::default().command("ROLLBACK TO s").sync_at(Boundary::WithinAnswer);
        undone.command("SAVEPOINT begun")
    }

    /// Runs any number of statements, so it is for our own SQL alone. Pgpool-II loses its place if a
    /// script is queued behind other requests that fail.
    pub fn script(mut self, sql: &str) -> Self {
        self.boundaries.push(Boundary::EndOfAnswer);
        self.push(|bytes| frontend::query(sql, bytes))
    }

    /// Has the server check exactly one statement, without running it.
    pub fn parse(self, sql: &str) -> Self {
        self.push(|bytes| frontend::parse("", &labelled(sql), [], bytes))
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
        let bound = self.parse(RESTORE_LOCK_TIMEOUT).bind_to(PORTAL, NO_VALUES, &[]);
        bound.push(|bytes| frontend::execute(PORTAL, 0, bytes))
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
            let types = parameters.iter().map(|(_, kind)| kind.oid());
            frontend::parse("", &labelled(sql), types, bytes)?;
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

    pub fn sync(self) -> Self {
        self.sync_at(Boundary::EndOfAnswer)
    }

    fn sync_at(mut self, boundary: Boundary) -> Self {
        self.boundaries.push(boundary);
        frontend::sync(&mut self.bytes);
        self
    }

    pub fn then(mut self, next: &Self) -> Self {
        self.bytes.extend_from_slice(&next.bytes);
        self.boundaries.extend(&next.boundaries);
        self.failure = self.failure.or_else(|| next.failure.clone());
        self
    }

    pub fn boundaries(&self) -> &[Boundary] {
        &self.boundaries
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

fn labelled(sql: &str) -> String {
    // pg_hint_plan reads only the first comment.
    let label = if sql.contains("/*+") { "" } else { LABEL };
    format!("{label:width$}{sql}", width = LABEL.len())
}

/// The server's position in a statement, as it was before it got its label.
pub(super) fn unlabelled(position: usize) -> usize {
    position.saturating_sub(LABEL.len())
}
