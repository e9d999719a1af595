//! Syntax that belongs to a driver, to psql or to a chat window, which the server reports obscurely.

use super::binding::variable_at;
use super::lexer::{Token, TokenKind, tokens};
use crate::hint::Hint;

/// After one of these a value must come, so `?` and `%` are not PostgreSQL's operators.
const BEFORE_VALUE: &[&str] = &[
    "=", "<", ">", "(", ",", "+", "SELECT", "WHERE", "AND", "OR", "LIKE", "ILIKE", "IN", "BETWEEN",
    "LIMIT", "OFFSET", "WHEN", "THEN", "ELSE",
];

/// The likely cause of a statement's failure to parse. `offset` is where the server stopped.
pub fn cause(sql: &str, offset: usize) -> Option<Hint> {
    let all = tokens(sql);
    let mut brackets = 0;
    all.iter().enumerate().find_map(|(at, token)| {
        brackets += i32::from(token.is("[")) - i32::from(token.is("]"));
        let previous = all[..at].last();
        let is_value = previous.is_some_and(|previous| previous.is_any(BEFORE_VALUE));
        let is_next = |text: &str| all.get(at + 1).is_some_and(|next: &Token<'_>| next.is(text));
        let is_blamed = token.start == offset;
        match token.text {
            "`" if sql[token.start..].starts_with("```") => {
                Some("the SQL stands in a Markdown fence: remove the lines with ```".into())
            }
            "`" if is_blamed || is_value => {
                Some("PostgreSQL quotes a name with \"double quotes\", not with backticks".into())
            }
            "?" if is_value => Some(Hint::Placeholder("?")),
            "%" if is_value && (is_next("s") || is_next("(")) => Some(Hint::Placeholder("%s")),
            ":" if brackets == 0 && is_blamed => {
                variable_at(&all, at).map(|name| Hint::Unbound(name.to_owned()))
            }
            "\\" if is_blamed => Some(backslash(&all[at..])),
            _ if token.kind == TokenKind::Parameter && is_blamed => {
                let kind = previous
                    .filter(|it| it.is_any(&["date", "timestamp", "timestamptz", "interval"]))?;
                Some(format!("a parameter takes its type after it, as in $1::{}", kind.text).into())
            }
            _ => None,
        }
    })
}

/// For `tokens` that start with one of psql's own commands.
pub fn backslash(tokens: &[Token<'_>]) -> Hint {
    match tokens.get(1).map(|name| name.text) {
        Some("set") => Hint::Unbound(tokens.get(2).map_or("NAME", |name| name.text).to_owned()),
        Some(name) if name.starts_with('d') || name == "l" => Hint::SeeTables,
        _ => {
            "leave psql's backslash commands out; a -- comment above a statement labels its result"
                .into()
        }
    }
}
