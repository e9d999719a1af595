//! The error of anything that keeps the local database from running.

use crate::error::{Error, ErrorCode};

pub fn failure(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::LocalDatabase, message)
}
