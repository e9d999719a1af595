//! Errors that the server raises, from the driver or from the wire.

use std::error::Error as _;
use std::io;

use postgres_protocol::message::backend::ErrorFields;
use tokio_postgres::error::{DbError, ErrorPosition, SqlState};
use tokio_postgres::fallible_iterator::FallibleIterator;

use crate::error::{Error, ErrorCode};
use crate::text::shorten;

/// The server quotes the offending value whole, however large it is.
const MAX_TEXT_BYTES: usize = 600;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ServerError {
    pub state: SqlState,
    pub message: String,
    pub is_warning: bool,
    pub detail: Option<String>,
    pub hint: Option<String>,
    /// Counts characters of the statement, from 1.
    pub position: Option<usize>,
}

impl ServerError {
    /// Reads the body of an ErrorResponse or a NoticeResponse.
    pub(super) fn parse(fields: ErrorFields<'_>) -> io::Result<Self> {
        let fields: Vec<_> = fields.collect()?;
        let field = |tag: u8| {
            let text = fields.iter().find(|field| field.type_() == tag)?.value_bytes();
            Some(shorten(&String::from_utf8_lossy(text), MAX_TEXT_BYTES).into_owned())
        };
        Ok(Self {
            state: SqlState::from_code(&field(b'C').unwrap_or_default()),
            message: field(b'M').unwrap_or_default(),
            is_warning: field(b'V').is_some_and(|severity| severity == "WARNING"),
            detail: field(b'D'),
            hint: field(b'H'),
            position: field(b'P').and_then(|position| position.parse().ok()),
        })
    }

    /// The error with `excerpt`, the lines that point into the statement, above its detail.
    pub fn to_error(&self, excerpt: impl IntoIterator<Item = String>) -> Error {
        let lost = self.state.code().starts_with("08") || self.state.code().starts_with("57P");
        let code = if lost { ErrorCode::ConnectionLost } else { ErrorCode::Sql };
        let error = Error::new(code, &self.message).with_sqlstate(self.state.code());
        let error = error.caused_by(self.clone());
        let detail = self.detail.iter().map(|detail| format!("detail: {detail}"));
        let error = excerpt.into_iter().chain(detail).fold(error, Error::with_detail);
        match &self.hint {
            Some(hint) => error.with_hint(hint.as_str()),
            // PgBouncer gives all its errors one SQLSTATE.
            None if lost && self.message.contains("statement pooling") => error.with_hint(
                "PgBouncer's pool_mode is statement, and every read needs a transaction; use a pool in transaction or session mode",
            ),
            None if lost => error.with_hint(RETRY),
            None => error,
        }
    }
}

const RETRY: &str = "check that the server is up, then run the command again";

pub(super) fn connection_lost(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::new(ErrorCode::ConnectionLost, format!("lost the connection: {cause}"))
        .with_hint(RETRY)
        .caused_by(cause)
}

impl From<&DbError> for ServerError {
    fn from(error: &DbError) -> Self {
        let text = |text: &str| shorten(text, MAX_TEXT_BYTES).into_owned();
        Self {
            state: error.code().clone(),
            message: text(error.message()),
            is_warning: false,
            detail: error.detail().map(text),
            hint: error.hint().map(text),
            position: match error.position() {
                Some(ErrorPosition::Original(position)) => Some(*position as usize),
                _ => None,
            },
        }
    }
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        if let Some(raised) = error.as_db_error() {
            return ServerError::from(raised).to_error([]);
        }
        let (code, message) = match error.source() {
            Some(cause) if cause.is::<io::Error>() => {
                (ErrorCode::ConnectionLost, format!("lost the connection: {cause}"))
            }
            None if error.is_closed() => return connection_lost(error),
            Some(cause) => (ErrorCode::Failed, format!("{error}: {cause}")),
            None => (ErrorCode::Failed, error.to_string()),
        };
        let failure = Self::new(code, message).caused_by(error);
        if code == ErrorCode::ConnectionLost { failure.with_hint(RETRY) } else { failure }
    }
}
