//! A ratio of integers, which PostgreSQL rounds towards zero.
//!
//! `avg(returned / units)` is 0 as long as no sale came back whole. Dividing by a constant, grouping by the
//! quotient or multiplying it back makes buckets or whole units, and is left alone.

use sqlparser::ast::{BinaryOperator, Expr};

use crate::query::caution::Sense;
use crate::query::checks::probe::Check;
use crate::query::checks::rewrite::Spot;
use crate::query::checks::subject::Subject;
use crate::sql::parsed::{Block, Class};
use crate::sql::syntax::{contains, has_subquery, is_row_count, operand, references, unnested};

pub fn checks<'a>(subject: &'a Subject<'a>, block: Block<'a>) -> Vec<Check<'a>> {
    block
        .find(|expr| spot(block, expr))
        .into_iter()
        .map(|spot| spot.check(subject, block))
        .collect()
}

fn spot(block: Block<'_>, expr: &Expr) -> Option<Spot> {
    let Expr::BinaryOp { left, op: BinaryOperator::Divide, right } = expr else { return None };
    let is_integer = |side: &Expr| block.class(side).is_some_and(Class::is_integer);
    let are_integers = (is_integer(left) || is_integer(right)) && may_be_integer(block, expr);
    let divisor_varies =
        !references(right).is_empty() || contains(right, is_row_count) || has_subquery(right);
    (are_integers && divisor_varies && !makes_buckets(block, expr, right)).then(|| Spot {
        written: expr.clone(),
        other: format!("{}::numeric / {right}", operand(left)),
        sense: Sense::RemainderKept,
        risk: Some(format!(
            "pg_typeof({0} / {right}) IN ('int2', 'int4', 'int8') AND {0}::numeric % nullif({right}, 0)::numeric <> 0",
            operand(left)
        )),
    })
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
