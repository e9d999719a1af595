//! What every write to a folder's copy starts with.

use super::folders::Folder;
use super::sql;
use crate::db::{Connection, Writing};
use crate::error::{Error, ErrorCode, Result};

/// A transaction that holds the folder's lock, so that its writers take turns and cannot deadlock.
pub async fn begin_write<'a>(
    connection: &'a mut Connection,
    folder: &Folder,
) -> Result<Writing<'a>> {
    let transaction = connection.begin_writing().await?;
    if transaction.query_typed_opt(sql!("lock_folder"), &folder.key()).await?.is_none() {
        let message = format!("{} was removed or added anew meanwhile", folder.name);
        return Err(
            Error::new(ErrorCode::NotFound, message).with_hint("add it again if you want it")
        );
    }
    // A batch lost in a crash is done again, and recording a scan flushes them all.
    transaction.batch_execute("SET LOCAL synchronous_commit = off").await?;
    Ok(transaction)
}

/// Rows go in as one array a column. COPY is no faster here, and needs a named statement.
pub fn column<'a, Row, Value>(rows: &'a [Row], value: fn(&'a Row) -> Value) -> Vec<Value> {
    rows.iter().map(value).collect()
}
