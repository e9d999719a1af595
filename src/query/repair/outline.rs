//! As much of a statement's structure as advice needs. A misreading costs only the advice.

use crate::catalog::{Relation, Table};
use crate::db::Context;
use crate::error::Result;
use crate::sql::lexer::{Kind, Token, tokens};

const MAX_SOURCES: usize = 64;

/// The words that can follow a table in FROM without being its alias.
const NOT_ALIASES: &[&str] = &[
    "CROSS",
    "EXCEPT",
    "FETCH",
    "FOR",
    "FULL",
    "GROUP",
    "HAVING",
    "INNER",
    "INTERSECT",
    "JOIN",
    "LEFT",
    "LIMIT",
    "NATURAL",
    "OFFSET",
    "ON",
    "ORDER",
    "RIGHT",
    "TABLESAMPLE",
    "UNION",
    "USING",
    "WHERE",
    "WINDOW",
];
/// The words that end a FROM list.
const AFTER_FROM: &[&str] =
    &["SELECT", "WHERE", "GROUP", "HAVING", "ORDER", "WINDOW", "LIMIT", "VALUES"];

/// A dotted name, such as `i.total` or `sales.invoice`.
pub struct Name {
    /// As the catalog would spell them.
    pub parts: Vec<String>,
    /// The index of the token after it.
    pub end: usize,
}

impl Name {
    pub fn last(&self) -> &str {
        self.parts.last().map_or("", String::as_str)
    }

    pub fn qualifier(&self) -> Option<&str> {
        self.parts.iter().nth_back(1).map(String::as_str)
    }
}

/// A name in a FROM list.
pub struct Source<'a> {
    pub at: usize,
    pub name: Name,
    alias: Option<Token<'a>>,
}

impl Source<'_> {
    fn is(&self, relation: &Relation) -> bool {
        self.name.last() == relation.name
            && self.name.qualifier().map_or(relation.visible, |schema| schema == relation.schema)
    }

    /// The name that qualifies its columns.
    pub fn exposed(&self) -> String {
        self.alias.and_then(|alias| alias.name()).map_or(self.name.last().into(), Into::into)
    }
}

pub struct Outline<'a> {
    pub tokens: Vec<Token<'a>>,
    pub sources: Vec<Source<'a>>,
}

impl<'a> Outline<'a> {
    pub fn new(sql: &'a str) -> Self {
        let mut outline = Self { tokens: tokens(sql), sources: Vec::new() };
        // Whether each open parenthesis, and the statement itself, is within a FROM list.
        let mut in_from = vec![false];
        let mut expects_table = false;
        for (at, token) in outline.tokens.iter().enumerate() {
            let was_expected = std::mem::take(&mut expects_table);
            let depth = in_from.len() - 1;
            if token.is("(") {
                in_from.push(was_expected);
                expects_table = was_expected;
            } else if token.is(")") {
                in_from.truncate(depth.max(1));
            } else if token.is_any(AFTER_FROM) {
                in_from[depth] = false;
            } else if token.is_any(&["FROM", "JOIN", "TABLE"]) {
                expects_table = !outline.is(at.wrapping_sub(1), "DISTINCT");
                in_from[depth] |= expects_table;
            } else if token.is(",") {
                expects_table = in_from[depth];
            } else if token.is_any(&["ONLY", "LATERAL"]) {
                expects_table = was_expected;
            } else if was_expected && outline.sources.len() < MAX_SOURCES {
                let source = outline.source(at);
                outline.sources.extend(source);
            }
        }
        outline
    }

    fn source(&self, at: usize) -> Option<Source<'a>> {
        let name = self.name_at(at).filter(|name| !self.is(name.end, "("))?;
        let alias = self.tokens.get(name.end + usize::from(self.is(name.end, "AS"))).copied();
        let alias = alias.filter(|token| token.name().is_some() && !token.is_any(NOT_ALIASES));
        Some(Source { at, name, alias })
    }

    /// Whether there is a token at this index, and it is the given keyword or symbol.
    pub fn is(&self, at: usize, text: &str) -> bool {
        self.tokens.get(at).is_some_and(|token| token.is(text))
    }

    pub fn token_at(&self, offset: usize) -> Option<usize> {
        self.tokens.iter().position(|token| token.end() > offset)
    }

    pub fn name_at(&self, mut at: usize) -> Option<Name> {
        let mut parts = vec![self.tokens.get(at)?.name()?.into_owned()];
        while self.is(at + 1, ".")
            && let Some(part) = self.tokens.get(at + 2)
        {
            parts.push(part.name().map_or_else(|| part.text.to_owned(), Into::into));
            at += 2;
        }
        Some(Name { parts, end: at + 1 })
    }

    pub fn is_quoted(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|token| token.kind == Kind::QuotedName)
    }

    /// The names that `WITH` defines.
    pub fn with_names(&self) -> impl Iterator<Item = &'a str> {
        let defines =
            |window: &&[Token]| window[1].is("AS") && window[2].is_any(&["(", "MATERIALIZED"]);
        self.tokens.windows(3).filter(defines).map(|window| window[0].text)
    }

    pub fn table_names(&self) -> Vec<String> {
        self.sources.iter().map(|source| source.name.last().to_owned()).collect()
    }

    /// The real tables among the sources.
    pub async fn tables(&self, context: &Context<'_>) -> Result<Vec<Table>> {
        let mut relations = context.relations(Some(&self.table_names())).await?;
        relations.retain(|relation| self.sources.iter().any(|source| source.is(relation)));
        context.describe(relations).await
    }

    /// The tables that a column with this `qualifier` could be in, each with the name that the
    /// statement has for it.
    pub fn scope<'t>(
        &self,
        tables: &'t [Table],
        qualifier: Option<&str>,
    ) -> Vec<(String, &'t Table)> {
        let mut scope = Vec::<(String, &Table)>::new();
        for source in &self.sources {
            let Some(table) = tables.iter().find(|table| source.is(&table.relation)) else {
                continue;
            };
            let label = source.alias.map_or(&*table.relation.sql_name, |alias| alias.text);
            let is_repeat =
                scope.iter().any(|(seen, other)| seen == label && std::ptr::eq(*other, table));
            if !is_repeat && qualifier.is_none_or(|qualifier| qualifier == source.exposed()) {
                scope.push((label.to_owned(), table));
            }
        }
        scope
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::TestRunner;

    use super::Outline;

    fn sources(sql: &str) -> Vec<String> {
        let outline = Outline::new(sql);
        outline.sources.iter().map(|s| format!("{}:{}", s.name.last(), s.exposed())).collect()
    }

    #[test]
    fn finds_tables_and_aliases_wherever_from_allows_them() {
        let sql = r#"SELECT a, b FROM s.one AS o, (two JOIN ONLY "Three" t ON f(x, y)), unnest(z) u,
            LATERAL (SELECT c, d FROM four WHERE e IS DISTINCT FROM g) l, five ORDER BY h, i"#;
        assert_eq!(sources(sql), ["one:o", "two:two", "Three:t", "four:four", "five:five"]);
    }

    #[test]
    fn any_run_of_tokens_before_a_query_leaves_its_table_found() {
        let words = ["FROM", "JOIN", "(", ")", ",", ".", "AS", "a", "\"é\"", "ONLY", "'x'", "="];
        let noise = prop::collection::vec(prop::sample::select(words.to_vec()), 0..30);
        let check = |noise: Vec<&str>| {
            let found = sources(&format!("{} (SELECT x FROM last l)", noise.join(" ")));
            prop_assert_eq!(found.last().map(String::as_str), Some("last:l"));
            Ok(())
        };
        TestRunner::deterministic().run(&noise, check).unwrap();
    }
}
