//! The token that an error points at, and the name that starts there.

use crate::sql::Statement;
use crate::sql::lexer::{Token, tokens};

pub struct ErrorSite<'a> {
    pub statement: &'a Statement,
    pub before: Vec<Token<'a>>,
    /// The token itself comes first.
    pub rest: Vec<Token<'a>>,
}

/// A dotted name, such as `i.total` or `sales.invoice`.
pub struct Name {
    /// As the catalog would spell them.
    pub parts: Vec<String>,
    pub is_called: bool,
}

impl Name {
    /// The one that `tokens` start with.
    pub fn at(tokens: &[Token<'_>]) -> Option<Self> {
        let mut parts = vec![tokens.first()?.name()?.into_owned()];
        let mut rest = &tokens[1..];
        while let [dot, part, after @ ..] = rest
            && dot.is(".")
        {
            parts.push(part.name().map_or_else(|| part.text.to_owned(), Into::into));
            rest = after;
        }
        Some(Self { parts, is_called: rest.first().is_some_and(|next| next.is("(")) })
    }

    pub fn last(&self) -> &str {
        self.parts.last().map_or("", String::as_str)
    }

    pub fn qualifier(&self) -> Option<&str> {
        self.parts.iter().nth_back(1).map(String::as_str)
    }
}

impl<'a> ErrorSite<'a> {
    /// `position` is the server's.
    pub fn new(statement: &'a Statement, position: usize) -> Option<Self> {
        let (sql, offset) = statement.locate(position);
        let mut before = tokens(sql);
        let at = before.iter().position(|token| token.end() > offset)?;
        let rest = before.split_off(at);
        Some(Self { statement, before, rest })
    }

    pub fn name(&self) -> Option<Name> {
        Name::at(&self.rest)
    }
}
