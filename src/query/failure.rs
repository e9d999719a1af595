//! A server's error, placed in the statement. It asks the server nothing.

use tokio_postgres::error::SqlState;
use unicode_width::UnicodeWidthStr;

use crate::db::ServerError;
use crate::error::{Error, ErrorCode};
use crate::hint::Hint;
use crate::sql::Statement;
use crate::sql::foreign;
use crate::sql::invisible;
use crate::text::one_line;

/// How many characters an excerpt shows on each side of the position.
const EXCERPT_REACH: usize = 50;

/// The server's error, with the line that it points at.
pub fn locate(raised: &ServerError, statement: &Statement) -> Error {
    let excerpt = raised.position.map(|position| excerpt(statement.in_source(position)));
    let error = raised.to_error(excerpt.into_iter().flatten());
    let error = raised.position.into_iter().fold(error, Error::with_position);
    if let Some(hint) = misread(raised, statement) {
        return error.with_hint(hint);
    }
    match raised.state {
        SqlState::LOCK_NOT_AVAILABLE => error
            .with_code(ErrorCode::Timeout)
            .with_hint("another session locks a table; try again"),
        SqlState::QUERY_CANCELED => error.with_code(ErrorCode::Timeout).with_hint(
            "the server's own statement_timeout or an administrator stopped it; narrow the query",
        ),
        SqlState::CONFIGURATION_LIMIT_EXCEEDED => error.with_code(ErrorCode::Limit).with_hint(
            "sort or join fewer rows; a login that may raise the limit can connect with options='-c temp_file_limit=50GB'",
        ),
        SqlState::T_R_SERIALIZATION_FAILURE => error.with_hint(
            "a standby stops a query that holds up its replay: run it again, use the primary, \
             or raise max_standby_streaming_delay",
        ),
        SqlState::CHARACTER_NOT_IN_REPERTOIRE => error.with_hint(
            "a stored value is not UTF-8, as a SQL_ASCII database allows; name its real encoding, \
             e.g. convert_from(convert(convert_to(col, 'SQL_ASCII'), 'LATIN1', 'UTF8'), 'UTF8')",
        ),
        _ if error.next_step().is_none() => error.with_hint(Hint::FixQuery),
        _ => error,
    }
}

/// The cause, where the text is not the SQL that it looks like.
fn misread(raised: &ServerError, statement: &Statement) -> Option<Hint> {
    let (sql, offset) =
        statement.locate(raised.position.filter(|_| raised.state.code().starts_with("42"))?);
    let invisible = invisible::find(sql).map(Hint::Invisible);
    foreign::cause(sql, offset).or(invisible).map(|hint| Hint::Cause(Box::new(hint)))
}

fn excerpt((sql, at): (&str, usize)) -> [String; 2] {
    let before = sql[..at].rsplit(['\n', '\r']).next().unwrap_or_default();
    let after = sql[at..].split(['\n', '\r']).next().unwrap_or_default();
    let before = match before.char_indices().nth_back(EXCERPT_REACH) {
        Some((cut, _)) => format!("…{}", &before[cut..]),
        None => before.to_owned(),
    };
    let after = crate::text::shorten(after, EXCERPT_REACH);
    let before = one_line(&before.replace('\t', " ")).into_owned();
    [
        format!("  {before}{}", one_line(&after.replace('\t', " "))),
        format!("  {}^", " ".repeat(before.width())),
    ]
}
