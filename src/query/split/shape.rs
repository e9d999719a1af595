//! Recognizing `SELECT … FROM table [WHERE …]`, and nothing else.

use std::sync::Arc;

use crate::sql::Statement;
use crate::sql::lexer::{Kind, Token, tokens};

const CLAUSES: &[&str] = &[
    "GROUP",
    "HAVING",
    "ORDER",
    "LIMIT",
    "OFFSET",
    "FETCH",
    "UNION",
    "INTERSECT",
    "EXCEPT",
    "WINDOW",
    "OVER",
    "FOR",
];
const CLOCK_KEYWORDS: &[&str] =
    &["CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP"];
/// As the input of a date or a timestamp, these read the clock too.
const CLOCK_WORDS: &[&str] = &["now", "today", "tomorrow", "yesterday"];

pub struct Scan<'a> {
    /// The statement without its comments and semicolons at either end.
    pub text: &'a str,
    pub table: &'a str,
    /// Every name that may be a call of a function.
    pub calls: Vec<String>,
    select: String,
    filter: Option<&'a str>,
}

impl<'a> Scan<'a> {
    /// The error says why the statement is not such a scan.
    pub fn of(statement: &'a Statement) -> Result<Self, String> {
        let mut all = tokens(statement.sql());
        all.retain(|token| !token.is(";"));
        let span = |tokens: &[Token<'_>]| {
            &statement.sql()[tokens[0].start..tokens[tokens.len() - 1].end()]
        };
        let not_plain = || "the query is not a plain SELECT from one table".to_owned();
        check_words(&all, statement.parameters())?;

        let outer = outermost(&all);
        if let Some(&at) =
            outer.iter().find(|&&at| all[at].is_any(CLAUSES) || (at == 1 && all[at].is("DISTINCT")))
        {
            return Err(format!("the query has {}", all[at].text.to_uppercase()));
        }
        let find = |keyword: &str| {
            outer.iter().copied().find(|&at| {
                at > 0 && all[at].is(keyword) && !all[at - 1].is_any(&["DISTINCT", "AS", "."])
            })
        };
        let end = find("WHERE").unwrap_or(all.len());
        let (from, select) = match &all[0] {
            first if first.is("TABLE") && end > 1 => {
                (&all[1..end], format!("SELECT * FROM {}", span(&all[1..end])))
            }
            first if first.is("SELECT") => (
                all.get(find("FROM").ok_or_else(not_plain)? + 1..end).ok_or_else(not_plain)?,
                span(&all[..end]).to_owned(),
            ),
            _ => return Err(not_plain()),
        };
        let is_name = |token: &Token<'_>| token.name().is_some() && !token.is("ONLY");
        let (table, alias) = match from {
            [schema, dot, table, ..] if is_name(schema) && dot.is(".") && is_name(table) => {
                from.split_at(3)
            }
            [table, ..] if is_name(table) => from.split_at(1),
            _ => return Err(not_plain()),
        };
        let plain_alias = match alias {
            [] => true,
            [name] => is_name(name),
            [keyword, name] => keyword.is("AS") && is_name(name),
            _ => false,
        };
        // `to_regclass` takes no comment inside a name.
        if !plain_alias || table.windows(2).any(|pair| pair[0].end() != pair[1].start) {
            return Err(not_plain());
        }
        let called =
            all.windows(2).filter(|pair| pair[1].is("(")).filter_map(|pair| pair[0].name());
        Ok(Self {
            text: span(&all),
            table: span(table),
            calls: called.map(String::from).collect(),
            select,
            filter: all.get(end + 1..).filter(|filter| !filter.is_empty()).map(span),
        })
    }

    /// The same scan, of only the rows that also meet `condition`.
    pub fn narrowed(&self, condition: &str) -> String {
        format!("{} WHERE ({}) AND {condition}", self.select, self.filter.unwrap_or("true"))
    }
}

/// The positions of the tokens outside every parenthesis.
fn outermost(all: &[Token<'_>]) -> Vec<usize> {
    let mut depth = 0;
    let outside = |&at: &usize| {
        depth += i32::from(all[at].is("(")) - i32::from(all[at].is(")"));
        depth == 0
    };
    (0..all.len()).filter(outside).collect()
}

fn check_words(all: &[Token<'_>], parameters: &[Arc<str>]) -> Result<(), String> {
    if all[1..].iter().any(|token| token.is_any(&["SELECT", "TABLE", "VALUES"])) {
        return Err("the statement holds more than one plain query".to_owned());
    }
    let strings = all.iter().filter(|token| token.kind == Kind::String).map(|token| token.text);
    let mut words = strings
        .chain(parameters.iter().map(AsRef::as_ref))
        .flat_map(|text| text.split(|c: char| !c.is_alphabetic()));
    let keyword = all.iter().find(|token| token.is_any(CLOCK_KEYWORDS)).map(|token| token.text);
    match keyword.or_else(|| {
        words.find(|word| CLOCK_WORDS.iter().any(|clock| word.eq_ignore_ascii_case(clock)))
    }) {
        Some(word) => Err(format!("{word} could differ between connections")),
        None => Ok(()),
    }
}
