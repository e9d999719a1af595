//! The one error type: what went wrong, and what to do next.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde::Serialize;

use crate::hint::Hint;

/// The result of any operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of a failure. It serializes as the slug that `--json` reports.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorCode {
    /// The server rejected or failed the SQL.
    Sql,
    /// The connection broke after it was made.
    ConnectionLost,
    /// A value or path cannot be written as asked.
    BadData,
    /// A file could not be read or written.
    Io,
    /// The named path, folder, slice or backend does not exist.
    NotFound,
    /// The database has no `ctxd` schema.
    NotInitialized,
    /// Another process holds what this one needs.
    Busy,
    /// Any other failed operation.
    Failed,
    /// The request, or a setting behind it, is malformed.
    Usage,
    /// The database cannot be reached or refuses the login.
    Connect,
    /// The local database cannot be installed, created or started.
    LocalDatabase,
    /// The SQL is not one read-only query.
    NotReadOnly,
    /// An input or a result is over a limit.
    Limit,
    /// The time limit passed.
    Timeout,
    /// The destination holds files that this tool did not write.
    ForeignFiles,
    /// Stored data comes from a newer release.
    NewerFormat,
    /// The caller stopped the work.
    Interrupted,
    /// The reader of the output went away.
    ClosedPipe,
}

/// A failure with its cause and, where one is known, the next step.
#[derive(Clone, Debug)]
pub struct Error(pub(crate) Box<Inner>);

#[derive(Clone, Debug)]
pub(crate) struct Inner {
    code: ErrorCode,
    message: String,
    /// With room for the wording that the library lends out.
    pub hint: Option<(Hint, OnceLock<String>)>,
    sqlstate: Option<String>,
    /// Counts characters of the SQL, from 1.
    position: Option<usize>,
    pub details: Vec<String>,
    pub database: Option<String>,
    cause: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    pub(crate) fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self(Box::new(Inner {
            code,
            message: message.into(),
            hint: None,
            sqlstate: None,
            position: None,
            details: Vec::new(),
            database: None,
            cause: None,
        }))
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Usage, message)
    }

    /// `action` completes the sentence "cannot …".
    pub(crate) fn io(action: impl Display, cause: io::Error) -> Self {
        use io::ErrorKind as Kind;
        // One of ours, which had to pass through code that knows only `io::Error`.
        let cause = match cause.downcast::<Self>() {
            Ok(own) => return own,
            Err(cause) => cause,
        };
        let (code, hint) = match cause.kind() {
            Kind::BrokenPipe => (ErrorCode::ClosedPipe, None),
            Kind::StorageFull | Kind::QuotaExceeded | Kind::FileTooLarge => {
                (ErrorCode::Io, Some("free some space, or write to another disk"))
            }
            Kind::PermissionDenied | Kind::ReadOnlyFilesystem => {
                (ErrorCode::Io, Some("fix the permissions, or choose another path"))
            }
            _ => (ErrorCode::Io, Some("check the path, or choose another")),
        };
        let error = Self::new(code, format!("cannot {action}: {cause}")).caused_by(cause);
        hint.into_iter().fold(error, Self::with_hint)
    }

    pub(crate) fn caused_by(
        mut self,
        cause: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        self.0.cause = Some(Arc::new(cause));
        self
    }

    /// Replaces any earlier hint.
    pub(crate) fn with_hint(mut self, hint: impl Into<Hint>) -> Self {
        self.0.hint = Some((hint.into(), OnceLock::new()));
        self
    }

    /// Adds a line between the message and the hint.
    pub(crate) fn with_detail(mut self, line: impl Into<String>) -> Self {
        self.0.details.push(line.into());
        self
    }

    pub(crate) fn with_code(mut self, code: ErrorCode) -> Self {
        self.0.code = code;
        self
    }

    pub(crate) fn with_sqlstate(mut self, sqlstate: &str) -> Self {
        self.0.sqlstate = Some(sqlstate.to_owned());
        self
    }

    pub(crate) fn with_position(mut self, position: usize) -> Self {
        self.0.position = Some(position);
        self
    }

    pub(crate) fn without_position(mut self) -> Self {
        self.0.position = None;
        self
    }

    pub(crate) fn position(&self) -> Option<usize> {
        self.0.position
    }

    pub(crate) fn with_database(mut self, label: &str) -> Self {
        self.0.database = Some(label.to_owned());
        self
    }

    /// The kind of failure.
    pub fn code(&self) -> ErrorCode {
        self.0.code
    }

    pub(crate) fn next_step(&self) -> Option<&Hint> {
        self.0.hint.as_ref().map(|(hint, _)| hint)
    }

    /// The server's SQLSTATE, if the server raised the error.
    pub fn sqlstate(&self) -> Option<&str> {
        self.0.sqlstate.as_deref()
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.cause.as_deref().map(|cause| cause as _)
    }
}

// An error is only ever read, but the type of its cause does not show that.
impl std::panic::UnwindSafe for Error {}
impl std::panic::RefUnwindSafe for Error {}

impl From<tokio::task::JoinError> for Error {
    fn from(cause: tokio::task::JoinError) -> Self {
        Self::new(ErrorCode::Failed, cause.to_string()).caused_by(cause)
    }
}

/// Names the action and the path of a failed file operation.
pub(crate) trait IoContext<T> {
    /// Reads as the message does: `.cannot("write", path)`.
    fn cannot(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> IoContext<T> for Result<T, E> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::io(format_args!("{verb} {}", path.display()), cause.into()))
    }
}
