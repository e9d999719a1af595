//! A condition in `WHERE` that throws away the rows which an outer join kept.
//!
//! `shop LEFT JOIN sale x ON … WHERE x.state = 'paid'` loses each shop that has no paid sale.

use sqlparser::ast::{BinaryOperator, Expr};

use crate::query::caution::{OtherReading, Sense};
use crate::query::checks::probe::Check;
use crate::query::checks::rewrite::{Rewrite, Witness, first_row, standing_alone};
use crate::query::checks::subject::Subject;
use crate::sql::parsed::{Block, JoinKind};
use crate::sql::syntax::{all_of, arguments, call_of, contains, unnested};
use crate::text::{identifier, spelled};

/// These can make a value out of a NULL.
const TAKE_NULLS: &[&str] =
    &["coalesce", "concat", "concat_ws", "greatest", "least", "nullif", "num_nulls"];

pub fn checks<'a>(subject: &'a Subject<'a>, block: Block<'a>) -> Vec<Check<'a>> {
    let rewrites = (0..block.scope.joins.len()).filter_map(|join| rewrite(subject, block, join));
    rewrites.map(|rewrite| rewrite.check(subject)).collect()
}

fn rewrite(subject: &Subject<'_>, block: Block<'_>, place: usize) -> Option<Rewrite> {
    let (scope, join) = (block.scope, &block.scope.joins[place]);
    let padded = match join.kind {
        JoinKind::Left => &join.right,
        JoinKind::Right => &join.left,
        JoinKind::Inner | JoinKind::Full => return None,
    };
    let is_padded = |expr: &Expr| {
        block.column(expr).is_some_and(|it| padded.clone().any(|item| it.is_of(block, item)))
    };
    let asks_for_match =
        |expr: &Expr| matches!(expr, Expr::IsNull(it) | Expr::IsNotNull(it) if is_padded(it));
    if contains(&scope.select.selection, asks_for_match) {
        return None;
    }
    let in_reach =
        if join.on().is_some() { join.left.start..join.right.end } else { padded.clone() };
    let can_move = |condition: &&Expr| {
        is_null_without(condition, &is_padded)
            && block
                .columns_in(*condition)
                .iter()
                .all(|it| in_reach.clone().any(|item| it.is_of(block, item)))
    };
    let (moved, kept): (Vec<&Expr>, Vec<&Expr>) =
        block.conditions().into_iter().partition(can_move);
    if moved.is_empty() {
        return None;
    }
    let (item, conditions) = (&scope.from[padded.start], all_of(&moved));
    let draft = subject.draft().filter(scope, &all_of(&kept));
    let draft = match join.on() {
        Some(on) => draft.join(scope, place, join.kind, Some(&format!("({on}) AND {conditions}"))),
        // `USING` takes no further condition, so the table is filtered before the join.
        None if padded.len() == 1 => {
            let filtered = format!(
                "(SELECT * FROM {} WHERE {conditions}) {}",
                item.sql,
                identifier(&item.alias)
            );
            draft.replace_item(scope, padded.start, &filtered)
        }
        None => return None,
    };
    let mut unmatched = standing_alone(block, kept);
    unmatched.push(format!("({conditions}) IS NOT TRUE"));
    let witness = Witness::Row(first_row(&draft.scope(scope)?, &unmatched));
    let shown = Vec::from_iter(moved.iter().map(|it| as_conjunct(it))).join(" AND ");
    let reading = OtherReading {
        sense: Sense::ConditionInJoin { table: spelled(&item.label) },
        sql: format!("ON … AND {shown}"),
    };
    Some(Rewrite { reading, draft, witness })
}

/// As one operand of `AND`.
fn as_conjunct(condition: &Expr) -> String {
    match condition {
        Expr::BinaryOp { op: BinaryOperator::Or, .. } => format!("({condition})"),
        _ => condition.to_string(),
    }
}

/// Whether `expr` cannot be true, or have a value, where each column that `is_missing` is NULL.
pub fn is_null_without(expr: &Expr, is_missing: &dyn Fn(&Expr) -> bool) -> bool {
    let is_null = |inner: &Expr| is_null_without(inner, is_missing);
    match unnested(expr) {
        column if is_missing(column) => true,
        Expr::BinaryOp { left, op: BinaryOperator::Or, right } => is_null(left) && is_null(right),
        Expr::BinaryOp { left, right, .. } => is_null(left) || is_null(right),
        Expr::Between { expr, low, high, negated } => {
            is_null(expr) || !negated && (is_null(low) || is_null(high))
        }
        Expr::In { expr, .. }
        | Expr::Like { expr, .. }
        | Expr::ILike { expr, .. }
        | Expr::AnyOp { left: expr, .. }
        | Expr::IsTrue(expr)
        | Expr::IsFalse(expr)
        | Expr::UnaryOp { expr, .. }
        | Expr::Cast { expr, .. }
        | Expr::Extract { expr, .. }
        | Expr::Trim { expr, .. }
        | Expr::AtTimeZone { timestamp: expr, .. } => is_null(expr),
        call @ Expr::Function(function) => {
            call_of(call, TAKE_NULLS).is_none() && arguments(function).into_iter().any(is_null)
        }
        _ => false,
    }
}
