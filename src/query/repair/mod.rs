//! Making a failure carry its own repair.

mod columns;
mod functions;
mod labels;
mod outline;
pub(super) mod plan;
mod tables;

use std::collections::HashSet;

use tokio_postgres::error::SqlState;

use self::outline::Outline;
use crate::db::Context;
use crate::error::{Error, ErrorCode, Result};
use crate::hint::Hint;
use crate::sql::Statement;
use crate::text::{identifier, listing, one_line};

const MAX_SUGGESTIONS: usize = 3;

/// What the database could add to an error.
#[derive(Default)]
struct Advice {
    facts: Vec<String>,
    hint: Option<Hint>,
}

impl Advice {
    fn hint(hint: impl Into<Hint>) -> Self {
        Self { facts: Vec::new(), hint: Some(hint.into()) }
    }

    fn did_you_mean(names: &[String]) -> Self {
        let hint =
            (!names.is_empty()).then(|| format!("did you mean {}?", names.join(" or ")).into());
        Self { facts: Vec::new(), hint }
    }

    fn add_to(self, mut error: Error) -> Error {
        // The hint on a timeout is ours, and the advice improves on it.
        if let Some(Hint::Plain(own)) = error.next_step()
            && self.hint.is_some()
            && error.code() == ErrorCode::Sql
        {
            let line = format!("server hint: {own}");
            error = error.with_detail(line);
        }
        error = self.facts.iter().map(|fact| one_line(fact)).fold(error, Error::with_detail);
        match self.hint {
            Some(Hint::Plain(text)) => error.with_hint(&*one_line(&text)),
            hint => hint.into_iter().fold(error, Error::with_hint),
        }
    }
}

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

/// The tables that `statement` names, each split at its dots, and all its names in lower case.
pub fn names(statement: &Statement) -> (Vec<Vec<String>>, HashSet<String>) {
    let outline = Outline::new(statement.sql());
    let lower = |parts: &[String]| parts.iter().map(|part| part.to_lowercase()).collect();
    let tables = outline.sources.iter().map(|source| lower(&source.name.parts)).collect();
    (tables, outline.tokens.iter().filter_map(|token| Some(token.name()?.to_lowercase())).collect())
}

/// The database's tables that `statement` names, as SQL.
pub fn tables(statement: &Statement) -> Vec<String> {
    let quoted =
        |parts: &[String]| Vec::from_iter(parts.iter().map(|part| identifier(part))).join(".");
    let is_local =
        |parts: &[String]| statement.local_tables().iter().any(|it| parts == [it.name.as_str()]);
    let outline = Outline::new(statement.sql());
    let names = outline.sources.iter().map(|source| &source.name.parts);
    names.filter(|parts| !is_local(parts)).map(|parts| quoted(parts)).collect()
}

/// The schema and name of the table that `error` says is not there.
pub fn missing_table(statement: &Statement, error: &Error) -> Option<String> {
    let position =
        error.position().filter(|_| error.sqlstate() == Some(SqlState::UNDEFINED_TABLE.code()))?;
    let outline = Outline::new(statement.sql());
    let name = outline.name_at(outline.token_at(statement.offset(position))?)?;
    Some(format!("{}.{}", name.qualifier()?, name.last()))
}

async fn advise(context: Context<'_>, statement: &Statement, error: &Error) -> Result<Advice> {
    let outline = Outline::new(statement.sql());
    if error.code() == ErrorCode::Timeout {
        return plan::advise(context, &outline, statement, error).await;
    }
    let state = SqlState::from_code(error.sqlstate().unwrap_or_default());
    let mismatch = [SqlState::UNDEFINED_FUNCTION, SqlState::DATATYPE_MISMATCH].contains(&state);
    let at = error.position().and_then(|at| outline.token_at(statement.offset(at)));
    // `USING` has no position.
    let compares =
        at.is_none_or(|at| outline.tokens[at].is_any(&["=", "<", ">", "!", "IN", "NOT"]));
    if let Some(table) = statement.local_tables().first().filter(|_| mismatch && compares) {
        return Ok(Advice::hint(format!(
            "a file's column may have another type than the one it is compared with; state it, as in \
             '{}(COLUMN text)=FILE', after checking that no spreadsheet has dropped leading zeros",
            table.name
        )));
    }
    match state {
        SqlState::UNDEFINED_COLUMN
        | SqlState::AMBIGUOUS_COLUMN
        | SqlState::UNDEFINED_TABLE
        | SqlState::UNDEFINED_FUNCTION
        | SqlState::INVALID_SCHEMA_NAME
        | SqlState::INVALID_TEXT_REPRESENTATION => {}
        SqlState::INSUFFICIENT_PRIVILEGE => {
            return Ok(Advice::hint(Hint::SeeReadable));
        }
        _ => return Ok(Advice::default()),
    }
    let Some(at) = at else {
        // A column in USING has no position. Nor has an error in some function's own SQL.
        let has_using = outline.tokens.iter().any(|token| token.is("USING"));
        return match state {
            SqlState::UNDEFINED_COLUMN if has_using => columns::all(&context, &outline).await,
            _ => Ok(Advice::default()),
        };
    };
    match state {
        SqlState::UNDEFINED_COLUMN => columns::unknown(&context, &outline, at).await,
        SqlState::AMBIGUOUS_COLUMN => columns::ambiguous(&context, &outline, at).await,
        SqlState::UNDEFINED_TABLE => tables::unknown(&context, &outline, at).await,
        SqlState::INVALID_TEXT_REPRESENTATION => labels::unknown(&context, &outline, at).await,
        _ => functions::unknown(&context, &outline, at).await,
    }
}
