//! Queries on the catalog, while others change it.

use serde::de::DeserializeOwned;

use crate::db::Context;
use crate::db::read::Parameter;
use crate::error::{Error, ErrorCode, Result};

/// The catalog itself is hardly ever locked, so a longer wait is for some table.
pub const LOCK_TIMEOUT: &str = "SET LOCAL lock_timeout = 250;";
const ATTEMPTS: usize = 3;

impl Context<'_> {
    /// Runs a query whose rows are each one JSON value.
    pub async fn read<T: DeserializeOwned>(
        &self,
        sql: &str,
        parameters: &[Parameter<'_>],
    ) -> Result<Vec<T>> {
        self.ask(LOCK_TIMEOUT, &[(sql, parameters)]).await?.json().await.map_err(too_slow)
    }
}

/// Tries again where the server fails, as it does over a table that is dropped or locked meanwhile.
/// `read` is told whether this is its last attempt.
pub async fn retried<T, F: Future<Output = Result<T>>>(read: impl Fn(bool) -> F) -> Result<T> {
    for _ in 1..ATTEMPTS {
        match read(false).await {
            Err(error) if matches!(error.code(), ErrorCode::Sql | ErrorCode::Busy) => {}
            result => return result.map_err(too_slow),
        }
    }
    read(true).await.map_err(too_slow)
}

fn too_slow(error: Error) -> Error {
    if !matches!(error.sqlstate(), Some("57014" | "55P03")) {
        return error;
    }
    error.with_code(ErrorCode::Timeout).with_hint(
        "the server is busy or a migration locks a table; try again, or name fewer tables",
    )
}
