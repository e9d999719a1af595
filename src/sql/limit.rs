//! How many rows a `LIMIT` lets through, however it is written.

use std::sync::Arc;

use sqlparser::ast::{BinaryOperator, Expr, UnaryOperator};
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::parser::Parser;

use super::lexer::tokens;
use super::statement::Statement;
use super::syntax::constant;

/// More than any count is written in.
const MAX_TOKENS: usize = 40;

/// Whether a `LIMIT` or `FETCH FIRST` may be what stopped `statement` at `count` rows.
pub fn stops_at(statement: &Statement, count: u64) -> bool {
    let all = tokens(statement.sql());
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
            let text = &statement.sql()[rest[0].start..last.end()];
            let mut parser = Parser::new(&PostgreSqlDialect {}).try_with_sql(text).ok()?;
            value(&parser.parse_expr().ok()?, statement.parameters())
        });
        // An inner `LIMIT 1` picks a value; it does not cut the result.
        limit == Some(count) && count > u64::from(depth > 0)
    })
}

/// A count that needs no server to work out.
pub fn value(expr: &Expr, parameters: &[Arc<str>]) -> Option<u64> {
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
