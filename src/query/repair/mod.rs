//! Making a failure carry its own repair.

mod advice;
mod columns;
mod functions;
mod labels;
pub(super) mod plan;
mod site;
mod tables;

use tokio_postgres::error::SqlState;

use self::advice::Advice;
use self::site::ErrorSite;
use crate::db::Context;
use crate::error::{Error, ErrorCode, Result};
use crate::hint::Hint;
use crate::sql::Statement;
use crate::sql::lexer::tokens;

/// Adds what only the database can tell. The failed query's transaction has ended by now.
pub async fn explain(context: Context<'_>, statement: &Statement, error: Error) -> Error {
    // Neither a known cause nor a wait for a folder's lock has anything to do with the catalog.
    match error.next_step() {
        Some(Hint::Cause(_)) => return error,
        Some(Hint::Plain(_)) if error.sqlstate().is_none() => return error,
        _ => {}
    }
    match advise(context, statement, &error).await {
        Ok(advice) => advice.add_to(error),
        // The user's error matters, and ours in explaining it does not.
        Err(_) => error,
    }
}

async fn advise(context: Context<'_>, statement: &Statement, error: &Error) -> Result<Advice> {
    if error.code() == ErrorCode::Timeout {
        return plan::advise(context, statement, error).await;
    }
    let state = SqlState::from_code(error.sqlstate().unwrap_or_default());
    // An error in `USING` has no position. Nor has one in some function's own SQL.
    let site = error.position().and_then(|position| ErrorSite::new(statement, position));
    let is_mismatch = [SqlState::UNDEFINED_FUNCTION, SqlState::DATATYPE_MISMATCH].contains(&state);
    let compares =
        site.as_ref().is_none_or(|it| it.rest[0].is_any(&["=", "<", ">", "!", "IN", "NOT"]));
    if let Some(table) = statement.local_tables().first().filter(|_| is_mismatch && compares) {
        return Ok(Advice::hint(format!(
            "a file's column may have another type than the one it is compared with; state it, as in \
             '{}(COLUMN text)=FILE', after checking that no spreadsheet has dropped leading zeros",
            table.name
        )));
    }
    let has_using = tokens(statement.sql()).iter().any(|token| token.is("USING"));
    match (state, site) {
        (SqlState::INSUFFICIENT_PRIVILEGE, _) => Ok(Advice::hint(Hint::SeeReadable)),
        (SqlState::UNDEFINED_COLUMN, None) if has_using => columns::all(context, statement).await,
        (SqlState::UNDEFINED_COLUMN, Some(site)) => columns::unknown(context, &site).await,
        (SqlState::AMBIGUOUS_COLUMN, Some(site)) => columns::ambiguous(context, &site).await,
        (SqlState::UNDEFINED_TABLE, Some(site)) => tables::unknown(context, &site).await,
        (SqlState::INVALID_TEXT_REPRESENTATION, Some(site)) => {
            labels::unknown(context, &site).await
        }
        (SqlState::UNDEFINED_FUNCTION | SqlState::INVALID_SCHEMA_NAME, Some(site)) => {
            functions::unknown(context, &site).await
        }
        _ => Ok(Advice::default()),
    }
}

/// The name of the table that `error` says is not there, split at its dots.
pub fn missing_table(statement: &Statement, error: &Error) -> Option<Vec<String>> {
    let is_missing = error.sqlstate() == Some(SqlState::UNDEFINED_TABLE.code());
    Some(ErrorSite::new(statement, error.position().filter(|_| is_missing)?)?.name()?.parts)
}
