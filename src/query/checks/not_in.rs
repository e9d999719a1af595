//! `NOT IN` over a list that holds a NULL, which is true of no row.

use sqlparser::ast::{BinaryOperator, Expr, InTarget, UnaryOperator};

use super::shape::{Block, Shape};
use super::{Code, Probe, numbers};
use crate::sql::lexer::tokens;
use crate::sql::syntax::{array_elements, collect, constant, is_null, unnested};
use crate::text::{count, shorten};

const REMEDY: &str = "use NOT EXISTS, or keep NULL out of the list";

enum List {
    Query(String),
    Nulls(usize),
}

pub fn probes(shape: &Shape<'_>) -> Vec<Probe> {
    let mut probes = Vec::new();
    for block in &shape.blocks {
        for (left, list) in collect(&block.select, |expr| negated_list(expr, shape)) {
            let shown = shorten(&left, 60).into_owned();
            if let List::Query(query) = &list
                && is_correlated(block, query)
            {
                let undecided = format!("({left}) IS NOT NULL AND (({left}) IN ({query})) IS NULL");
                let sql = format!("SELECT count(*) {} WHERE {undecided}", block.from());
                probes.push(Probe::new(Code::NotInNull, block.withs.wrap(&sql), move |answer| {
                    let rows = count(numbers(answer)?.pop().filter(|&rows| rows > 0)?, "row");
                    Some(format!(
                        "{shown} NOT IN (…) drops {rows} whose list holds a NULL; {REMEDY}"
                    ))
                }));
                continue;
            }
            let sql = match list {
                List::Nulls(0) => continue,
                List::Nulls(nulls) => format!("SELECT {nulls}"),
                List::Query(query) => block
                    .withs
                    .wrap(&format!("SELECT count(*) FROM ({query}) list(item) WHERE item IS NULL")),
            };
            probes.push(Probe::new(Code::NotInNull, sql, move |answer| {
                let nulls = numbers(answer)?.pop().filter(|&nulls| nulls > 0)?;
                Some(format!(
                    "{shown} NOT IN (…) is true of no row, because its list holds {}; {REMEDY}",
                    count(nulls, "NULL")
                ))
            }));
        }
    }
    probes
}

/// Whether `query` takes a column from one of the block's sources, so that each row has a list of its own.
fn is_correlated(block: &Block<'_>, query: &str) -> bool {
    let all = tokens(query);
    block.sources.iter().any(|source| {
        let mut uses = (0..all.len())
            .filter(|&at| all[at].name().is_some_and(|it| it == source.alias))
            .peekable();
        uses.peek().is_some() && uses.all(|at| all.get(at + 1).is_some_and(|next| next.is(".")))
    })
}

fn negated_list(expr: &Expr, shape: &Shape<'_>) -> Option<(String, List)> {
    let (expr, is_inverted) = match expr {
        Expr::UnaryOp { op: UnaryOperator::Not, expr } => (unnested(expr), true),
        expr => (expr, false),
    };
    let nulls = |list: &[Expr]| List::Nulls(list.iter().filter(|item| is_null(item)).count());
    let (left, list) = match expr {
        Expr::In { expr, target, negated, .. } if *negated != is_inverted => match target {
            InTarget::List(list) => (expr, nulls(list)),
            InTarget::Subquery(query) => (expr, List::Query(query.to_string())),
            _ => return None,
        },
        Expr::AllOp { left, compare_op: BinaryOperator::NotEq, right } if !is_inverted => {
            match unnested(right) {
                Expr::Subquery(query) => (left, List::Query(query.to_string())),
                Expr::Array(array) => (left, nulls(&array.elem)),
                other => (
                    left,
                    List::Nulls(
                        array_elements(&constant(other, shape.parameters)?)?
                            .iter()
                            .filter(|it| it.is_none())
                            .count(),
                    ),
                ),
            }
        }
        _ => return None,
    };
    // A NULL in one part of a row leaves the other parts to decide.
    (!matches!(unnested(left), Expr::Tuple(_))).then(|| (left.to_string(), list))
}
