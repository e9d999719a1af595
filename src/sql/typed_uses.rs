//! Where a parameter takes its type from what stands beside it.
//!
//! A parameter has one type, which its first use decides. If `:t::date` and `sold_at >= :t` were the same
//! parameter, the comparison would lose the time of day.

use std::collections::HashMap;
use std::rc::Rc;

use sqlparser::ast::{BinaryOperator, Expr, InTarget};

use super::lexer::{TokenKind, tokens};
use super::parsed::Parsed;
use super::syntax::{collect, references, unnested};

/// Uses in equal places must be one parameter, or `GROUP BY` could not repeat an expression.
#[derive(Clone, PartialEq)]
pub struct Place {
    /// Which `SELECT` it is in.
    scope: usize,
    /// The expression, without the numbers of its parameters.
    words: Rc<[String]>,
}

/// By a parameter as it is written, its place, if it is cast or is compared with a column.
pub fn typed_uses(sql: &str) -> HashMap<String, Place> {
    let mut places = HashMap::new();
    for (scope, of) in Parsed::of(sql, &[]).iter().flat_map(|it| &it.scopes).enumerate() {
        let in_expr = |expr: &Expr| {
            let operands = typed_operands(expr).into_iter().map(unnested);
            let values = operands.filter(|it| matches!(it, Expr::Value(_))).map(Expr::to_string);
            let parameters = Vec::from_iter(values.filter(|it| it.starts_with('$')));
            (!parameters.is_empty()).then(|| (parameters, Place { scope, words: words(expr) }))
        };
        for (parameters, place) in
            [collect(&of.select, in_expr), collect(&of.order_by, in_expr)].concat()
        {
            places.extend(parameters.into_iter().map(|it| (it, place.clone())));
        }
    }
    places
}

fn typed_operands(expr: &Expr) -> Vec<&Expr> {
    use BinaryOperator::{Eq, Gt, GtEq, Lt, LtEq, NotEq};
    let compared: Vec<&Expr> = match expr {
        Expr::Cast { expr, .. } => return vec![expr],
        Expr::BinaryOp { left, op: Eq | NotEq | Lt | LtEq | Gt | GtEq, right } => vec![left, right],
        Expr::Between { low, high, .. } => vec![low, high],
        Expr::In { target: InTarget::List(list), .. } => list.iter().collect(),
        _ => return Vec::new(),
    };
    if references(expr).is_empty() { Vec::new() } else { compared }
}

fn words(expr: &Expr) -> Rc<[String]> {
    let text = expr.to_string();
    let others = tokens(&text).into_iter().filter(|it| it.kind != TokenKind::Parameter);
    others.map(|it| it.name().map_or_else(|| it.text.to_owned(), String::from)).collect()
}
