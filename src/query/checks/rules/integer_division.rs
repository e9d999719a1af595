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
    let are_integers =
        [left, right].iter().all(|side| block.class(side).is_some_and(Class::is_integer));
    let divisor_varies =
        !references(right).is_empty() || contains(right, is_row_count) || has_subquery(right);
    (are_integers && divisor_varies && !makes_buckets(block, expr, right)).then(|| Spot {
        written: expr.clone(),
        other: format!("{}::numeric / {right}", operand(left)),
        sense: Sense::RemainderKept,
        risk: Some(format!("{} % nullif({right}, 0) <> 0", operand(left))),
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
