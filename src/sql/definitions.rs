//! The team's definitions: each `CREATE VIEW` in a `sql` block of their notes gives every query that name.
//!
//! Nothing is created. A definition travels with each statement that uses it, as a `WITH` query.

use std::ops::Range;
use std::sync::Arc;

use super::lexer::{Token, TokenKind, tokens};
use super::parsed::Parsed;
use super::side_effects;
use crate::catalog::notes::SqlBlock;
use crate::error::{Error, Result};
use crate::text::spelled;

/// A longer chain of definitions that use each other is surely a mistake.
const MAX_DEPTH: usize = 100;

#[derive(Debug)]
pub struct Definition {
    /// As the catalog would spell it.
    pub name: String,
    /// The whole statement.
    pub text: String,
    file: String,
    line: usize,
    /// Where `text` has its list of columns, if any, and its query. An error if it cannot be used.
    parts: Result<Parts>,
}

#[derive(Clone, Debug)]
pub struct Parts {
    pub columns: Range<usize>,
    pub query: Range<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Definitions(Vec<Arc<Definition>>);

impl Definition {
    /// `None` for a statement that defines no view, such as an example.
    fn read(block: &SqlBlock, statement: &[Token<'_>]) -> Option<Self> {
        const MODIFIERS: &[&str] = &["OR", "REPLACE", "TEMP", "TEMPORARY"];
        let (create, rest) = statement.split_first()?;
        let modifiers = rest.iter().take_while(|token| token.is_any(MODIFIERS)).count();
        let [view, name, ..] = &rest[modifiers..] else { return None };
        if !create.is("CREATE") || !view.is("VIEW") {
            return None;
        }
        // A schema is refused, under the name that a query would use.
        let name = match &rest[modifiers + 2..] {
            [dot, name, ..] if dot.is(".") => name,
            _ => name,
        };
        let text = block.text[create.start..statement.last()?.end()].to_owned();
        let after_name = 1 + modifiers + 2;
        Some(Self {
            name: name.name()?.into_owned(),
            parts: parts(&text, after_name),
            text,
            file: block.file.clone(),
            line: block.line + block.text[..create.start].matches('\n').count(),
        })
    }

    pub fn parts(&self) -> Result<&Parts> {
        self.parts.as_ref().map_err(|fault| fault.clone().with_detail(self.place(0)))
    }

    /// The file and line of a byte of its text.
    pub fn place(&self, offset: usize) -> String {
        let line = self.line + self.text[..offset].matches('\n').count();
        format!("{} is defined in {}, line {line}", spelled(&self.name), self.file)
    }

    fn fault(&self, message: String) -> Error {
        broken(message).with_detail(self.place(0))
    }
}

fn broken(message: impl Into<String>) -> Error {
    Error::usage(message).with_hint("have it mended there, or write its SQL out in the query")
}

/// `first` is the number of the token after the name.
fn parts(text: &str, first: usize) -> Result<Parts> {
    let all = tokens(text);
    let rest = &all[first..];
    let columns = match rest.first() {
        Some(open) if open.is("(") => {
            rest.iter().position(|it| it.is(")")).map_or(0, |close| close + 1)
        }
        _ => 0,
    };
    let query = match &rest[columns..] {
        [keyword, query @ ..] if keyword.is("AS") && !query.is_empty() => query,
        _ => {
            return Err(broken(
                "a definition must read CREATE VIEW name AS query, with no schema and no options",
            ));
        }
    };
    side_effects::refuse_calls(query)?;
    if query.iter().any(|token| token.kind == TokenKind::Parameter) {
        return Err(broken("a definition takes no parameters"));
    }
    let span = |tokens: &[Token<'_>]| {
        tokens.first().zip(tokens.last()).map_or(0..0, |(first, last)| first.start..last.end())
    };
    if !is_closed(&text[span(query)]) {
        return Err(broken("a definition has a quote or a parenthesis that is not closed"));
    }
    Ok(Parts { columns: span(&rest[..columns]), query: span(query) })
}

/// Whether `query` stays inside the parentheses that are put round it, and lets them close.
fn is_closed(query: &str) -> bool {
    let enclosed = format!("({query})");
    let mut depth = 0;
    let closing = tokens(&enclosed).into_iter().find(|token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth == 0
    });
    closing.is_some_and(|token| token.end() == enclosed.len())
}

impl Definitions {
    pub fn read(blocks: &[SqlBlock]) -> Self {
        let mut all = Vec::new();
        for block in blocks {
            let each = tokens(&block.text);
            all.extend(
                each.split(|token| token.is(";")).filter_map(|it| Definition::read(block, it)),
            );
        }
        Self(all.into_iter().map(Arc::new).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Definition> {
        self.0.iter().map(AsRef::as_ref)
    }

    /// Whether `sql` has the name of any, in whatever role.
    pub fn is_named_in(&self, sql: &str) -> bool {
        !self.0.is_empty()
            && tokens(sql)
                .iter()
                .filter_map(Token::name)
                .any(|name| self.iter().any(|it| it.name == name))
    }

    pub fn without(mut self, names: &[String]) -> Self {
        self.0.retain(|definition| !names.contains(&definition.name));
        self
    }

    /// Those that `query` needs, each after those that it needs itself.
    pub fn used_by(&self, query: &str, parsed: Option<&Parsed>) -> Result<Vec<Arc<Definition>>> {
        let mut used = Vec::new();
        for name in bare_tables(query, parsed) {
            self.add(&name, &mut Vec::new(), &mut used)?;
        }
        Ok(used)
    }

    /// `within` names the definitions that are waiting for this one.
    fn add(
        &self,
        name: &str,
        within: &mut Vec<String>,
        used: &mut Vec<Arc<Definition>>,
    ) -> Result<()> {
        let definition = match Vec::from_iter(self.0.iter().filter(|it| it.name == name))[..] {
            [] => return Ok(()),
            [_] if used.iter().any(|it| it.name == name) => return Ok(()),
            [only] => only,
            [first, second, ..] => {
                return Err(first
                    .fault(format!("{} is defined twice", spelled(name)))
                    .with_detail(second.place(0)));
            }
        };
        if within.iter().any(|it| it == name) {
            return Err(definition.fault(format!(
                "definitions form a circle: {} uses {name}",
                within.join(" uses ")
            )));
        }
        if within.len() == MAX_DEPTH {
            return Err(
                definition.fault(format!("definitions use each other more than {MAX_DEPTH} deep"))
            );
        }
        let query = &definition.text[definition.parts()?.query.clone()];
        within.push(name.to_owned());
        for needed in bare_tables(query, Parsed::of(query, &[]).as_ref()) {
            self.add(&needed, within, used)?;
        }
        within.pop();
        used.push(Arc::clone(definition));
        Ok(())
    }
}

/// The names without a schema that `query` reads as tables. Beyond the parser, whatever stands where one could.
fn bare_tables(query: &str, parsed: Option<&Parsed>) -> Vec<String> {
    if let Some(parsed) = parsed {
        return parsed.tables().filter(|parts| parts.len() == 1).map(<[String]>::concat).collect();
    }
    let all = tokens(query);
    let after_from = all.windows(2).skip_while(|pair| !pair[0].is_any(&["FROM", "TABLE"]));
    let names =
        after_from.filter(|pair| pair[0].is_any(&["FROM", "JOIN", "TABLE", "ONLY", ",", "("]));
    names.filter_map(|pair| Some(pair[1].name()?.into_owned())).collect()
}
