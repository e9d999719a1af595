//! Recognizing `SELECT … FROM table [WHERE …]`, and nothing else.

use std::sync::Arc;

use sqlparser::ast::{TableFactor, TableWithJoins};

use crate::sql::Statement;
use crate::sql::lexer::{Token, TokenKind, called_names, tokens};
use crate::sql::parsed::Parsed;

const NOT_PLAIN: &str = "the query is not a plain SELECT from one table";
const CLOCK_KEYWORDS: &[&str] =
    &["CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP"];
/// As the input of a date or a timestamp, these read the clock too.
const CLOCK_WORDS: &[&str] = &["now", "today", "tomorrow", "yesterday"];

/// Its parts are the user's own text, so that the rows never depend on how the parser prints.
pub struct Scan<'a> {
    /// The statement without its comments and semicolons at either end.
    pub text: &'a str,
    pub table: String,
    /// Every name that may be a call of a function.
    pub calls: Vec<String>,
    select: String,
    filter: &'a str,
}

impl<'a> Scan<'a> {
    /// The error says why the statement is not such a scan.
    pub fn of(statement: &'a Statement) -> Result<Self, String> {
        let parsed = statement.parsed().filter(|_| statement.is_query()).ok_or(NOT_PLAIN)?;
        let table = scanned_table(parsed)?;
        let mut all = tokens(statement.sql());
        all.retain(|token| !token.is(";"));
        if let Some(word) = clock(&all, statement.parameters()) {
            return Err(format!("{word} could differ between connections"));
        }
        let span = |tokens: &[Token<'_>]| {
            &statement.sql()[tokens[0].start..tokens[tokens.len() - 1].end()]
        };
        // Elsewhere the word stands only in a `FILTER` or as an output's name, which both come earlier.
        let keyword = all.windows(2).rposition(|pair| pair[1].is("WHERE") && !pair[0].is("."));
        let (select, filter) = match keyword.filter(|_| parsed.scopes[0].select.selection.is_some())
        {
            Some(before) => (span(&all[..=before]).to_owned(), span(&all[before + 2..])),
            None if all[0].is("TABLE") => (format!("SELECT * FROM {}", span(&all[1..])), "true"),
            None => (span(&all).to_owned(), "true"),
        };
        let calls = called_names(&all).map(String::from).collect();
        Ok(Self { text: span(&all), table, calls, select, filter })
    }

    /// The same scan, of only the rows that also meet `condition`.
    pub fn narrowed(&self, condition: &str) -> String {
        format!("{} WHERE ({}) AND {condition}", self.select, self.filter)
    }
}

fn scanned_table(Parsed { root, scopes, .. }: &Parsed) -> Result<String, String> {
    let scope = match &scopes[..] {
        [scope] if root.with.is_none() && root.body.as_select().is_some() => scope,
        [] | [_] => return Err(NOT_PLAIN.to_owned()),
        _ => return Err("the statement holds more than one plain query".to_owned()),
    };
    let clauses = [
        ("DISTINCT", scope.select.distinct.is_some()),
        ("GROUP BY", !scope.group_keys().is_empty()),
        ("HAVING", scope.select.having.is_some()),
        ("WINDOW", !scope.select.named_window.is_empty()),
        ("ORDER BY", root.order_by.is_some()),
        ("LIMIT or OFFSET", scope.is_limited),
        ("FOR", !root.locks.is_empty()),
    ];
    if let Some((clause, _)) = clauses.iter().find(|(_, is_there)| *is_there) {
        return Err(format!("the query has {clause}"));
    }
    match &scope.select.from[..] {
        [
            TableWithJoins {
                relation:
                    TableFactor::Table { name, args: None, sample: None, inheritance: None, .. },
                joins,
            },
        ] if joins.is_empty() && scope.from[0].renamed.is_empty() => Ok(name.to_string()),
        _ => Err(NOT_PLAIN.to_owned()),
    }
}

/// What reads the clock, other than a function.
fn clock<'t>(all: &[Token<'t>], parameters: &'t [Arc<str>]) -> Option<&'t str> {
    let strings =
        all.iter().filter(|token| token.kind == TokenKind::String).map(|token| token.text);
    let mut words = strings
        .chain(parameters.iter().map(AsRef::as_ref))
        .flat_map(|text| text.split(|c: char| !c.is_alphabetic()));
    let keyword = all.iter().find(|token| token.is_any(CLOCK_KEYWORDS)).map(|token| token.text);
    keyword
        .or_else(|| words.find(|word| CLOCK_WORDS.iter().any(|it| word.eq_ignore_ascii_case(it))))
}
