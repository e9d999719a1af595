//! A count that takes in rows which its author meant to pass over.
//!
//! `count(*)` over `shop LEFT JOIN sale` gives 1 for a shop with no sale, or for a day of a calendar.
//! `count(state = 'void')` counts false as well as true, and `count(CASE … ELSE 0 END)` counts the zeros.

use sqlparser::ast::{BinaryOperator, Expr, Function, UnaryOperator};

use super::outer_join_undone::is_null_without;
use crate::query::caution::{Code, Sense};
use crate::query::checks::probe::{Check, Probe};
use crate::query::checks::reference::{self, IsReference};
use crate::query::checks::rewrite::Rewrite;
use crate::query::checks::spot::{Spot, witness};
use crate::query::checks::subject::Subject;
use crate::query::transaction::TextRows;
use crate::sql::parsed::{Block, ColumnRef, Equijoin, JoinKind, Reads};
use crate::sql::syntax::{
    call_of, contains, is_row_count, only_argument, operand, unnested, verbatim, with_argument,
};
use crate::text::spelled;

pub fn spots(block: Block<'_>) -> Vec<Spot<'_>> {
    block.find(|expr| of_condition(block, expr))
}

pub fn checks<'a>(subject: &'a Subject<'a>, block: Block<'a>) -> Vec<Check<'a>> {
    if let Some(key) = key_to_series(block) {
        return block
            .find(|expr| Some(counting_matches(subject, block, expr, &key)?.check(subject)));
    }
    let links = block.links();
    let to_children = links.iter().filter(|link| adds_children(block, link));
    to_children.flat_map(|link| block.find(|expr| of_rows(subject, block, expr, link))).collect()
}

fn of_condition<'a>(block: Block<'a>, expr: &Expr) -> Option<Spot<'a>> {
    let call = call_of(expr, &["count"])?;
    let counted = unnested(only_argument(call)?);
    let holds = match counted {
        Expr::Case { else_result: Some(zero), .. } if block.constant(zero)? == "0" => {
            format!("{counted} <> 0")
        }
        condition if is_condition(condition) => condition.to_string(),
        _ => return None,
    };
    let filter =
        call.filter.iter().fold(holds.clone(), |holds, own| format!("({holds}) AND ({own})"));
    let other = Function { filter: Some(Box::new(verbatim(&filter))), ..with_argument(call, "*") };
    let spot = Spot::new(block, expr, other.to_string(), Sense::TruthsCounted);
    Some(spot.given(witness(block, counted, &format!("NOT ({holds})"))))
}

/// A bare column is left out: counting it is how one asks how often it is filled.
fn is_condition(expr: &Expr) -> bool {
    use BinaryOperator::{And, Eq, Gt, GtEq, Lt, LtEq, NotEq, Or};
    matches!(
        expr,
        Expr::BinaryOp { op: Eq | NotEq | Lt | LtEq | Gt | GtEq | And | Or, .. }
            | Expr::UnaryOp { op: UnaryOperator::Not, .. }
            | Expr::IsNull(_)
            | Expr::IsNotNull(_)
            | Expr::IsTrue(_)
            | Expr::IsFalse(_)
            | Expr::IsDistinctFrom(..)
            | Expr::In { .. }
            | Expr::AnyOp { .. }
            | Expr::Between { .. }
            | Expr::Like { .. }
            | Expr::ILike { .. }
    )
}

/// Whether an outer join adds the rows at the start of `link`, and the
/// statement shows no sign of knowing that there may be none.
fn adds_children<'a>(block: Block<'a>, link: &Equijoin<'a>) -> bool {
    let child = link.start_item();
    let is_added = link.join.is_some_and(|at| {
        let join = &block.scope.joins[at];
        join.pads(child) && !join.pads(link.end_item())
    });
    is_added && !minds_gaps(block, child)
}

fn minds_gaps(block: Block<'_>, child: usize) -> bool {
    let is_childs = |expr: &Expr| block.column(expr).is_some_and(|it| it.is_of(block, child));
    contains(&block.scope.select, |expr| match expr {
        Expr::IsNull(tested) | Expr::IsNotNull(tested) => is_childs(tested),
        _ => call_of(expr, &["count"]).and_then(only_argument).is_some_and(is_childs),
    })
}

/// In `series LEFT JOIN child`, grouped by the series, a column that every matching child has.
fn key_to_series(block: Block<'_>) -> Option<ColumnRef<'_>> {
    let join = block.scope.joins.first().filter(|it| it.kind == JoinKind::Left)?;
    let (child, on, groups) = (join.right.start, join.on()?, block.group_keys());
    let is_grouped_by_series =
        !groups.is_empty() && block.columns_in(&groups).iter().all(|it| it.item < child);
    if !is_grouped_by_series || !is_series(block, join.left.start) || minds_gaps(block, child) {
        return None;
    }
    block.columns_in(on).into_iter().find(|key| {
        key.is_of(block, child) && is_null_without(on, &|it| block.column(it).as_ref() == Some(key))
    })
}

/// Whether the rows of `item` are made by `generate_series`.
fn is_series(block: Block<'_>, item: usize) -> bool {
    const SERIES: &str = "generate_series";
    let from = &block.scope.from[item];
    match from.reads {
        Reads::Other => from.sql.to_lowercase().starts_with(SERIES),
        Reads::Select(id) => {
            block.resolved.block(id).is_some_and(|inner| match inner.scope.from.len() {
                0 => contains(&inner.scope.select, |it| call_of(it, &[SERIES]).is_some()),
                items => (0..items).all(|item| is_series(inner, item)),
            })
        }
        _ => false,
    }
}

/// `expr` as a count of the rows that have `key`, if it is a count of all rows.
fn counting_matches(
    subject: &Subject<'_>,
    block: Block<'_>,
    expr: &Expr,
    key: &ColumnRef<'_>,
) -> Option<Rewrite> {
    let call =
        call_of(expr, &["count"]).filter(|call| is_row_count(expr) && call.over.is_none())?;
    let sense = Sense::MatchesCounted { table: spelled(&key.source().label) };
    let counting = |key: &str| with_argument(call, key).to_string();
    let spot = Spot::new(block, expr, counting(&key.expr().to_string()), sense)
        .shown_as(counting(&key.label()))
        .given(witness(block, &key.expr(), &format!("{} IS NULL", operand(&key.expr()))));
    Some(spot.alone(subject))
}

fn of_rows<'a>(
    subject: &'a Subject<'a>,
    block: Block<'a>,
    expr: &Expr,
    link: &Equijoin<'a>,
) -> Option<Check<'a>> {
    let rewrite = counting_matches(subject, block, expr, &link.from[0])?;
    // A group that is one row of the other table has nothing else to count.
    let groups = block.columns_in(&block.group_keys());
    if !groups.is_empty() && block.is_keyed(link.end_item(), &groups) {
        return Some(rewrite.check(subject));
    }
    // Over a lookup, `count(*)` rightly counts the rows that look something up.
    match reference::of(block, link) {
        IsReference::No => None,
        IsReference::Declared(_) if block.is_keyed(link.start_item(), &link.from) => None,
        IsReference::Declared(_) => Some(rewrite.check(subject)),
        IsReference::If(condition) => {
            let sql = block.scope.ctes.wrap(&format!("SELECT 1 WHERE {condition}"));
            let then = move |rows: &TextRows| (!rows.is_empty()).then(|| rewrite.check(subject));
            Some(Probe::new(Code::Overcount, sql, subject.one_pass(), then).may_end_early().into())
        }
    }
}
