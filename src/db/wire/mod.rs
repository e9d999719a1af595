//! The extended query protocol, spoken on a connection that the driver has logged in.
//!
//! Reads do not go through the driver, which offers a choice between two things that we both
//! need. Its extended protocol takes one statement and real parameters, but returns only
//! binary values and looks types up with named statements. Its simple protocol returns the server's
//! text, but runs any number of statements and takes no parameters.

mod batch;
mod pipeline;

use std::io;
use std::time::Duration;

use bytes::BytesMut;
use postgres_protocol::message::backend::{DATA_ROW_TAG, Header, Message};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::{Instant, timeout_at};
use tokio_postgres::fallible_iterator::FallibleIterator;

pub use batch::{Batch, Cell};
pub use pipeline::{Boundary, Parameter, Pipeline};

use self::batch::HEADER_BYTES;
use super::database::Pooled;
use super::link::Transport;
use super::server_error::{ServerError, connection_lost};
use crate::error::Result;

const BATCH_BYTES: usize = 256 * 1024;
/// How long rows wait for a batch to fill, so that a slow query still streams.
const BATCH_WAIT: Duration = Duration::from_millis(20);

/// A column as the server describes it.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Field {
    pub name: String,
    pub type_oid: u32,
    pub type_modifier: i32,
}

pub enum Reply {
    Fields(Vec<Field>),
    Rows(Batch),
    /// One statement ran to its end.
    Complete,
    Notice(ServerError),
    Failed(ServerError),
    /// The server has answered everything up to a sync or a simple query.
    Ready {
        in_transaction: bool,
    },
}

/// Holds the connection's socket. Dropped without [`Wire::release`], it closes the connection.
pub struct Wire {
    connection: Pooled,
    transport: Box<dyn Transport>,
    input: BytesMut,
    /// What is still to be sent, and whether the transport may still hold some of it back.
    output: BytesMut,
    unflushed: bool,
    /// The whole rows at the front of `input`, and when they must be handed on.
    row_bytes: usize,
    rows_due: Option<Instant>,
}

impl Wire {
    pub fn borrow(connection: Pooled) -> Result<Self> {
        let transport = connection
            .link
            .lend()
            .ok_or_else(|| connection_lost(io::Error::other("it is in use")))?;
        Ok(Self {
            connection,
            transport,
            input: BytesMut::new(),
            output: BytesMut::new(),
            unflushed: false,
            row_bytes: 0,
            rows_due: None,
        })
    }

    pub fn connection(&self) -> &Pooled {
        &self.connection
    }

    /// Returns the connection to its pool. The server must have nothing more to say.
    pub fn release(self) {
        if self.input.is_empty() {
            self.connection.link.give_back(self.transport);
        }
    }

    /// The requests leave while [`Wire::next`] waits.
    pub fn queue(&mut self, pipeline: Pipeline) -> Result<()> {
        self.output.unsplit(pipeline.into_bytes()?);
        self.unflushed = true;
        Ok(())
    }

    /// Reads some bytes, and writes meanwhile: a server that cannot get its replies out stops reading.
    async fn exchange(&mut self) -> io::Result<usize> {
        if self.unflushed {
            let (mut reader, mut writer) = tokio::io::split(&mut self.transport);
            let write = async {
                writer.write_all_buf(&mut self.output).await?;
                writer.flush().await
            };
            tokio::select! {
                biased;
                written = write => written?,
                read = reader.read_buf(&mut self.input) => return read,
            }
            self.unflushed = false;
        }
        self.transport.read_buf(&mut self.input).await
    }

    /// The next reply. Dropping the future loses nothing.
    pub async fn next(&mut self) -> Result<Reply> {
        loop {
            let missing = match self.peek()? {
                Peek::Whole(DATA_ROW_TAG, length) if self.row_bytes < BATCH_BYTES => {
                    self.row_bytes += length;
                    continue;
                }
                Peek::Whole(..) if self.row_bytes > 0 => return Ok(self.take_rows()),
                Peek::Whole(..) => match decode(&mut self.input).map_err(connection_lost)? {
                    Some(reply) => return Ok(reply),
                    None => continue,
                },
                Peek::Missing(missing)
                    if self.row_bytes > 0 && self.row_bytes + missing > BATCH_BYTES =>
                {
                    return Ok(self.take_rows());
                }
                Peek::Missing(missing) => missing,
            };
            if self.input.capacity() - self.input.len() < missing {
                self.input.reserve(missing.max(BATCH_BYTES));
            }
            let read = if self.row_bytes == 0 {
                self.exchange().await
            } else {
                let due = *self.rows_due.get_or_insert_with(|| Instant::now() + BATCH_WAIT);
                match timeout_at(due, self.exchange()).await {
                    Ok(read) => read,
                    Err(_) => return Ok(self.take_rows()),
                }
            };
            if read.map_err(connection_lost)? == 0 {
                return Err(connection_lost(io::Error::other("the server closed it")));
            }
        }
    }

    fn peek(&self) -> Result<Peek> {
        let rest = &self.input[self.row_bytes..];
        let Some(header) = Header::parse(rest).map_err(connection_lost)? else {
            return Ok(Peek::Missing(HEADER_BYTES - rest.len()));
        };
        let length = header.len() as usize + 1;
        Ok(match length.checked_sub(rest.len()) {
            Some(missing @ 1..) => Peek::Missing(missing),
            _ => Peek::Whole(header.tag(), length),
        })
    }

    fn take_rows(&mut self) -> Reply {
        self.rows_due = None;
        let rows = self.input.split_to(std::mem::take(&mut self.row_bytes));
        Reply::Rows(Batch::new(rows.freeze()))
    }
}

enum Peek {
    Whole(u8, usize),
    Missing(usize),
}

/// Takes a whole message from `input`. `None` for one that no caller needs.
fn decode(input: &mut BytesMut) -> io::Result<Option<Reply>> {
    Ok(Some(match Message::parse(input)? {
        Some(Message::RowDescription(body)) => Reply::Fields(
            body.fields()
                .map(|field| {
                    Ok(Field {
                        name: field.name().to_owned(),
                        type_oid: field.type_oid(),
                        type_modifier: field.type_modifier(),
                    })
                })
                .collect()?,
        ),
        Some(Message::NoData) => Reply::Fields(Vec::new()),
        Some(Message::CommandComplete(_) | Message::EmptyQueryResponse) => Reply::Complete,
        Some(Message::NoticeResponse(body)) => Reply::Notice(ServerError::parse(body.fields())?),
        Some(Message::ErrorResponse(body)) => {
            let error = ServerError::parse(body.fields())?;
            Reply::Failed(ServerError {
                position: error.position.map(pipeline::unlabelled),
                ..error
            })
        }
        Some(Message::ReadyForQuery(body)) => {
            Reply::Ready { in_transaction: body.status() != b'I' }
        }
        Some(
            // Some poolers answer a Parse from their cache, and out of turn.
            Message::ParseComplete
            | Message::BindComplete
            | Message::ParameterDescription(_)
            | Message::ParameterStatus(_)
            | Message::NotificationResponse(_),
        ) => return Ok(None),
        _ => return Err(io::Error::other("the server sent an unexpected message")),
    }))
}
