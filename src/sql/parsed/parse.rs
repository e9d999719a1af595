//! SQL text → its parsed form.

use std::ops::ControlFlow;
use std::sync::Arc;

use sqlparser::ast::{Query, Select, SetExpr, TableFactor, VisitMut, VisitorMut};
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserOptions};
use sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer};

use super::reader;
use super::scope::Parsed;
use crate::sql::local_table::LocalTable;
use crate::sql::syntax::is_too_deep;

/// A longer statement is generated, and mostly a list of values.
const MAX_TOKENS: usize = 20_000;
/// Each deepens the tree, which is copied by recursion.
const MAX_SET_OPERATIONS: usize = 100;

impl Parsed {
    pub fn of(sql: &str, files: &[Arc<LocalTable>]) -> Option<Self> {
        // With quotes left doubled, the tree prints as it was written.
        let mut tokenizer = Tokenizer::new(&PostgreSqlDialect {}, sql).with_unescape(false);
        let mut tokens = tokenizer.tokenize_with_location().ok()?;
        tokens.retain(|it| !matches!(it.token, Token::Whitespace(_) | Token::SemiColon));
        let set_operations = tokens.iter().filter(|token| {
            matches!(keyword(token), Keyword::UNION | Keyword::INTERSECT | Keyword::EXCEPT)
        });
        if tokens.len() > MAX_TOKENS || set_operations.count() > MAX_SET_OPERATIONS {
            return None;
        }
        let mut parser = Parser::new(&PostgreSqlDialect {})
            .with_options(ParserOptions::new().with_unescape(false))
            .with_tokens_with_locations(tokens.into_iter().flat_map(spell_out_table).collect());
        let mut root = parser.parse_query().ok()?;
        let is_whole = parser.peek_token().token == Token::EOF;
        if !is_whole || is_too_deep(&root) {
            return None;
        }
        let _ = root.visit(&mut AddSelects::default());
        Some(reader::read(*root, files))
    }
}

fn keyword(token: &TokenWithSpan) -> Keyword {
    match &token.token {
        Token::Word(word) if word.quote_style.is_none() => word.keyword,
        _ => Keyword::NoKeyword,
    }
}

/// `TABLE t` is short for `SELECT * FROM t`, and nothing that reads the tree need know.
fn spell_out_table(token: TokenWithSpan) -> Vec<TokenWithSpan> {
    if keyword(&token) != Keyword::TABLE {
        return vec![token];
    }
    let words = [Token::make_keyword("SELECT"), Token::Mul, Token::make_keyword("FROM")];
    words.map(|word| TokenWithSpan::new(word, token.span)).into()
}

/// Gives two constructs a `SELECT *` of their own, so that only a `SELECT` sorts or passes columns on:
/// `a UNION b ORDER BY 1`, and `(a JOIN b) alias`.
#[derive(Default)]
struct AddSelects {
    added: u64,
}

impl AddSelects {
    /// `SELECT * FROM (SELECT 1) combined`.
    fn template(&mut self) -> Option<Select> {
        let parser =
            Parser::new(&PostgreSqlDialect {}).try_with_sql("SELECT * FROM (SELECT 1) combined");
        let mut select = parser.ok()?.parse_select().ok()?;
        // No keyword of the user's stands in line 0.
        self.added += 1;
        select.select_token.0.span.start = Location::new(0, self.added);
        Some(select)
    }
}

impl VisitorMut for AddSelects {
    type Break = ();

    fn post_visit_query(&mut self, query: &mut Query) -> ControlFlow<()> {
        if matches!(*query.body, SetExpr::SetOperation { .. })
            && query.order_by.is_some()
            && let Some(mut select) = self.template()
            && let TableFactor::Derived { subquery, .. } = &mut select.from[0].relation
        {
            std::mem::swap(&mut subquery.body, &mut query.body);
            *query.body = SetExpr::Select(Box::new(select));
        }
        ControlFlow::Continue(())
    }

    fn post_visit_table_factor(&mut self, factor: &mut TableFactor) -> ControlFlow<()> {
        if let TableFactor::NestedJoin { table_with_joins, alias: alias @ Some(_) } = factor
            && let Some(mut select) = self.template()
            && let TableFactor::Derived { mut subquery, .. } = select.from[0].relation.clone()
        {
            select.from = vec![(**table_with_joins).clone()];
            *subquery.body = SetExpr::Select(Box::new(select));
            *factor = TableFactor::Derived {
                lateral: false,
                subquery,
                alias: alias.take(),
                sample: None,
            };
        }
        ControlFlow::Continue(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sql::parsed::Reads;

    #[test]
    fn finds_tables_and_aliases_wherever_from_allows_them() {
        let sql = r#"WITH w AS (TABLE six) SELECT a, b FROM s.one AS o, (two JOIN ONLY "Three" t ON f(x, y)),
            unnest(z) u, LATERAL (SELECT c, d FROM four WHERE e IS DISTINCT FROM g) l, five, w
            ORDER BY h, (SELECT 1 FROM seven)"#;
        let parsed = Parsed::of(sql, &[]).unwrap();
        let mut found = Vec::from_iter(parsed.items().filter_map(|item| match &item.reads {
            Reads::Stored(name) => Some(format!("{}:{}", name.join("."), item.alias)),
            _ => None,
        }));
        found.sort();
        assert_eq!(
            found,
            ["Three:t", "five:five", "four:four", "s.one:o", "seven:seven", "six:six", "two:two"]
        );
    }

    #[test]
    fn a_tree_too_deep_to_copy_is_not_parsed() {
        for link in ["+ 1", "UNION SELECT 1"] {
            assert!(
                Parsed::of(&format!("SELECT 1 {}", format!("{link} ").repeat(50)), &[]).is_some()
            );
            assert!(
                Parsed::of(&format!("SELECT 1 {}", format!("{link} ").repeat(6000)), &[]).is_none()
            );
        }
    }
}
