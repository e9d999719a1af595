//! `NOT IN` over a list that holds a NULL, which is true of no row.
//!
//! `id NOT IN (SELECT customer_id FROM orders)` finds nobody as soon as one order has no customer.

use sqlparser::ast::{BinaryOperator, Expr, InTarget, Query, UnaryOperator};

use crate::query::caution::Sense;
use crate::query::checks::probe::Check;
use crate::query::checks::rewrite::{Rewrite, Spot, Witness};
use crate::query::checks::subject::Subject;
use crate::sql::parsed::Block;
use crate::sql::syntax::{array_elements, is_null, operand, quoted, unnested};

enum List {
    Query(Box<Query>),
    Values(Vec<Expr>),
    Array(Expr),
}

pub fn checks<'a>(subject: &'a Subject<'a>, block: Block<'a>) -> Vec<Check<'a>> {
    let rewrites = block.find(|expr| {
        let (tested, list) = negated_list(expr)?;
        rewrite(subject, block, expr, &operand(tested), list)
    });
    rewrites.into_iter().map(|rewrite| rewrite.check(subject)).collect()
}

fn negated_list(expr: &Expr) -> Option<(&Expr, List)> {
    let (test, is_inverted) = match expr {
        Expr::UnaryOp { op: UnaryOperator::Not, expr } => (unnested(expr), true),
        expr => (expr, false),
    };
    let (tested, list) = match test {
        Expr::In { expr, target, negated, .. } if *negated != is_inverted => match target {
            InTarget::List(list) => (expr, List::Values(list.clone())),
            InTarget::Subquery(query) => (expr, List::Query(query.clone())),
            _ => return None,
        },
        Expr::AllOp { left, compare_op: BinaryOperator::NotEq, right } if !is_inverted => {
            match unnested(right) {
                Expr::Subquery(query) => (left, List::Query(query.clone())),
                Expr::Array(array) => (left, List::Values(array.elem.clone())),
                array => (left, List::Array(array.clone())),
            }
        }
        _ => return None,
    };
    // A NULL in one part of a row leaves the other parts to decide.
    (!matches!(unnested(tested), Expr::Tuple(_))).then_some((tested, list))
}

fn rewrite(
    subject: &Subject<'_>,
    block: Block<'_>,
    written: &Expr,
    tested: &str,
    list: List,
) -> Option<Rewrite> {
    let spot = |other: String| {
        Spot { written: written.clone(), other, sense: Sense::NullsOutOfList, risk: None }
            .rewrite(subject, block)
    };
    match list {
        List::Values(values) => {
            let kept =
                Vec::from_iter(values.iter().filter(|it| !is_null(it)).map(ToString::to_string));
            let other = if kept.is_empty() {
                "true".to_owned()
            } else {
                format!("{tested} NOT IN ({})", kept.join(", "))
            };
            (kept.len() < values.len()).then(|| Rewrite { evidence: Witness::Seen, ..spot(other) })
        }
        List::Array(array) => {
            let elements = array_elements(&block.constant(&array)?)?;
            let other = format!("{tested} <> ALL ({})", without_nulls(&elements));
            elements.contains(&None).then(|| Rewrite { evidence: Witness::Seen, ..spot(other) })
        }
        List::Query(query) => {
            let inner = block.resolved.block_of(&query);
            let item = inner.and_then(|inner| inner.outputs().pop()).map(|(_, item)| item);
            if inner.zip(item.as_ref()).is_some_and(|(inner, item)| inner.never_gives_null(item)) {
                return None;
            }
            let items = format!("SELECT item FROM ({query}) list(item) WHERE item IS");
            let mut rewrite = spot(format!("{tested} NOT IN ({items} NOT NULL)"));
            rewrite.reading.sql =
                format!("… WHERE {} IS NOT NULL", item.as_ref().map_or("…".to_owned(), operand));
            if inner.is_none_or(|inner| !inner.is_correlated(&inner.scope.select)) {
                rewrite.evidence =
                    Witness::Row(block.scope.ctes.wrap(&format!("{items} NULL LIMIT 1")));
            }
            Some(rewrite)
        }
    }
}

/// As a literal with no type of its own, so that it takes that of what it is compared with.
fn without_nulls(elements: &[Option<String>]) -> String {
    let each = elements.iter().flatten().map(|it| format!("\"{}\"", it.replace('"', "\\\"")));
    quoted(&format!("{{{}}}", Vec::from_iter(each).join(",")))
}
