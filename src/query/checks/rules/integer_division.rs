//! A ratio of integers, which PostgreSQL rounds towards zero.
//!
//! `avg(returned / units)` is 0 as long as no sale came back whole. Dividing each row by a constant,
//! grouping by the quotient or multiplying it back makes buckets or whole units, and is left alone.

use sqlparser::ast::{BinaryOperator, Expr};

use crate::query::caution::Sense;
use crate::query::checks::spot::Spot;
use crate::sql::parsed::{Block, Class};
use crate::sql::syntax::{
    arguments, call_of, contains, has_subquery, is_aggregate, is_row_count, operand, references,
    unnested,
};

pub fn spots(block: Block<'_>) -> Vec<Spot<'_>> {
    block.find(|expr| spot(block, expr))
}

fn spot<'a>(block: Block<'a>, expr: &Expr) -> Option<Spot<'a>> {
    let Expr::BinaryOp { left, op: BinaryOperator::Divide, right } = expr else { return None };
    let is_integer = |side: &Expr| block.class(side).is_some_and(Class::is_integer);
    let are_integers = (is_integer(left) || is_integer(right)) && may_be_integer(block, expr);
    let divisor_varies =
        !references(right).is_empty() || contains(right, is_row_count) || has_subquery(right);
    let is_a_measure =
        divisor_varies || contains(left, is_aggregate) || is_added_up_or_rounded(block, expr);
    if !are_integers || !is_a_measure || makes_buckets(block, expr, right) {
        return None;
    }
    let left = operand(left);
    let spot = Spot::new(block, expr, format!("{left}::numeric / {right}"), Sense::RemainderKept);
    Some(spot.at_risk(format!(
        "pg_typeof({left} / {right}) IN ('int2', 'int4', 'int8') AND {left}::numeric % nullif({right}, 0)::numeric <> 0"
    )))
}

/// Where the type of a part is unknown, as that of the user's own function is, the server is asked.
fn may_be_integer(block: Block<'_>, expr: &Expr) -> bool {
    match (block.class(expr), unnested(expr)) {
        (Some(class), _) => class.is_integer(),
        (None, Expr::BinaryOp { left, right, .. }) => {
            may_be_integer(block, left) && may_be_integer(block, right)
        }
        (None, _) => true,
    }
}

/// Whoever writes `sum(cents / 100)` or `round(cents / 100, 2)` expects the quotient to have a fraction.
fn is_added_up_or_rounded(block: Block<'_>, quotient: &Expr) -> bool {
    contains(&block.scope.select, |expr| {
        let call = call_of(expr, &["sum", "avg", "round"]);
        call.is_some_and(|it| arguments(it).first().is_some_and(|it| unnested(it) == quotient))
    })
}

fn makes_buckets(block: Block<'_>, quotient: &Expr, divisor: &Expr) -> bool {
    let is = |expr: &Expr, wanted: &Expr| unnested(expr) == unnested(wanted);
    let keeps_whole = |expr: &Expr| match expr {
        Expr::BinaryOp { left, op: BinaryOperator::Multiply, right } => {
            is(left, quotient) && is(right, divisor) || is(left, divisor) && is(right, quotient)
        }
        // The remainder is asked for too.
        Expr::BinaryOp { op: BinaryOperator::Modulo, right, .. } => is(right, divisor),
        _ => false,
    };
    contains(&block.scope.select, keeps_whole)
        || contains(&block.group_keys(), |key| key == quotient)
}
