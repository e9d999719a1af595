//! How many rows a `LIMIT` lets through, however it is written.
//!
//! It reads tokens, since a result that was cut must never be called complete, even where the
//! statement has no parsed form.

use std::sync::Arc;

use sqlparser::ast::{BinaryOperator, Expr, LimitClause, Query, UnaryOperator};
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::parser::Parser;

use super::lexer::tokens;
use super::syntax::constant;

/// More than any count is written in.
const MAX_TOKENS: usize = 40;

/// Whether a `LIMIT` or `FETCH FIRST` may be what stopped `sql` at `count` rows.
pub fn stops_at(sql: &str, parameters: &[Arc<str>], count: u64) -> bool {
    let all = tokens(sql);
    let mut depth = 0;
    all.iter().enumerate().any(|(at, token)| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        let written = match &all[at..] {
            [keyword, _, row, ..] if keyword.is("FETCH") && row.is_any(&["ROW", "ROWS"]) => None,
            [keyword, _, rest @ ..] if keyword.is("FETCH") => Some(rest),
            [keyword, rest @ ..] if keyword.is("LIMIT") => Some(rest),
            _ => return false,
        };
        let limit = written.map_or(Some(1), |rest| {
            let last = rest.iter().take(MAX_TOKENS).next_back()?;
            let text = &sql[rest[0].start..last.end()];
            let mut parser = Parser::new(&PostgreSqlDialect {}).try_with_sql(text).ok()?;
            value(&parser.parse_expr().ok()?, parameters)
        });
        // An inner `LIMIT 1` picks a value; it does not cut the result.
        limit == Some(count) && count > u64::from(depth > 0)
    })
}

/// The most rows that `query` gives, where that needs no server to work out.
pub fn of(query: &Query, parameters: &[Arc<str>]) -> Option<u64> {
    match (&query.fetch, &query.limit_clause) {
        (Some(fetch), _) => fetch.quantity.as_ref().map_or(Some(1), |it| value(it, parameters)),
        (None, Some(LimitClause::LimitOffset { limit, .. })) => value(limit.as_ref()?, parameters),
        _ => None,
    }
}

fn value(expr: &Expr, parameters: &[Arc<str>]) -> Option<u64> {
    number(expr, parameters).filter(|number| *number >= 0.0).map(|number| number.round() as u64)
}

fn number(expr: &Expr, parameters: &[Arc<str>]) -> Option<f64> {
    let of = |expr: &Expr| number(expr, parameters);
    match expr {
        Expr::Nested(inner)
        | Expr::Cast { expr: inner, .. }
        | Expr::UnaryOp { op: UnaryOperator::Plus, expr: inner } => of(inner),
        Expr::BinaryOp { left, op, right } => {
            let (left, right) = (of(left)?, of(right)?);
            match op {
                BinaryOperator::Plus => Some(left + right),
                BinaryOperator::Minus => Some(left - right),
                BinaryOperator::Multiply => Some(left * right),
                BinaryOperator::Divide => Some((left / right).trunc()),
                BinaryOperator::PGExp => Some(left.powf(right)),
                _ => None,
            }
        }
        _ => constant(expr, parameters)?.trim().replace('_', "").parse().ok(),
    }
}
