//! `NOT IN` over a list that holds a NULL, which is true of no row.
//!
//! `id NOT IN (SELECT customer_id FROM orders)` finds nobody as soon as one order has no customer.

use sqlparser::ast::{BinaryOperator, Expr, InTarget, Query, UnaryOperator};

use crate::query::caution::Sense;
use crate::query::checks::rewrite::Witness;
use crate::query::checks::spot::Spot;
use crate::sql::parsed::Block;
use crate::sql::syntax::{array_elements, is_null, operand, quoted, unnested};

enum List {
    Query(Box<Query>),
    Values(Vec<Expr>),
    Array(Box<Expr>),
}

pub fn spots(block: Block<'_>) -> Vec<Spot<'_>> {
    block.find(|expr| spot(block, expr))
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
                array => (left, List::Array(Box::new(array.clone()))),
            }
        }
        _ => return None,
    };
    Some((tested, list))
}

fn spot<'a>(block: Block<'a>, written: &Expr) -> Option<Spot<'a>> {
    let (tested, list) = negated_list(written)?;
    let tested = operand(tested);
    let spot = |other: String| Spot::new(block, written, other, Sense::NullsOutOfList);
    match list {
        List::Values(values) => {
            let kept =
                Vec::from_iter(values.iter().filter(|it| !is_null(it)).map(ToString::to_string));
            let other = match kept.is_empty() {
                true => "true".to_owned(),
                false => format!("{tested} NOT IN ({})", kept.join(", ")),
            };
            (kept.len() < values.len()).then(|| spot(other).given(Witness::Seen))
        }
        List::Array(array) => {
            let elements = array_elements(&block.constant(&array)?)?;
            let other = format!("{tested} <> ALL ({})", without_nulls(&elements));
            elements.contains(&None).then(|| spot(other).given(Witness::Seen))
        }
        List::Query(query) => {
            let inner = block.resolved.block_of(&query);
            let nullable = inner.map(|inner| {
                let outputs = inner
                    .outputs()
                    .into_iter()
                    .filter(|(_, output)| !inner.never_gives_null(output));
                Vec::from_iter(
                    outputs.map(|(_, output)| format!("{} IS NOT NULL", operand(&output))),
                )
            });
            let shown = nullable.map_or("… IS NOT NULL".to_owned(), |tests| tests.join(" AND "));
            let rows = |test: &str| {
                format!("SELECT * FROM ({query}) list WHERE (ROW(list.*) IS NOT NULL) = {test}")
            };
            let witness = match inner.is_some_and(|inner| inner.is_correlated(&inner.scope.select))
            {
                true => Witness::None,
                false => Witness::Row(
                    block
                        .scope
                        .ctes
                        .wrap(&format!("SELECT 1 FROM ({}) nulls LIMIT 1", rows("false"))),
                ),
            };
            let other = format!("{tested} NOT IN ({})", rows("true"));
            (!shown.is_empty())
                .then(|| spot(other).given(witness).shown_as(format!("… WHERE {shown}")))
        }
    }
}

/// As a literal with no type of its own, so that it takes that of what it is compared with.
fn without_nulls(elements: &[Option<String>]) -> String {
    let each = elements.iter().flatten().map(|it| format!("\"{}\"", it.replace('"', "\\\"")));
    quoted(&format!("{{{}}}", Vec::from_iter(each).join(",")))
}
