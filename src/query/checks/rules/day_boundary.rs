//! A range of timestamps that ends at a bare date, which is that day's first instant.
//!
//! `placed_at BETWEEN '2026-01-01' AND '2026-01-31'` leaves out nearly all of the 31st.

use jiff::civil::Date;
use sqlparser::ast::{BinaryOperator, Expr};

use crate::query::caution::Sense;
use crate::query::checks::probe::Check;
use crate::query::checks::rewrite::Spot;
use crate::query::checks::subject::Subject;
use crate::sql::parsed::{Block, Class};
use crate::sql::syntax::operand;

pub fn checks<'a>(subject: &'a Subject<'a>, block: Block<'a>) -> Vec<Check<'a>> {
    block
        .find(|expr| spot(block, expr))
        .into_iter()
        .map(|spot| spot.check(subject, block))
        .collect()
}

fn spot(block: Block<'_>, expr: &Expr) -> Option<Spot> {
    let (time, start, end) = match expr {
        Expr::Between { expr, low, high, .. } => (expr, Some(low), high),
        Expr::BinaryOp { left, op: BinaryOperator::Eq, right } => (left, Some(right), right),
        Expr::BinaryOp { left, op: BinaryOperator::LtEq, right } => (left, None, right),
        Expr::BinaryOp { left, op: BinaryOperator::GtEq, right } => (right, None, left),
        _ => return None,
    };
    if block.class(time) != Some(Class::Timestamp) {
        return None;
    }
    let day: Date =
        block.constant(end).filter(|text| text.len() <= "2000-01-01".len())?.parse().ok()?;
    let (time, next) = (operand(time), day.tomorrow().ok()?);
    let from = start.map(|start| format!("{time} >= {start} AND ")).unwrap_or_default();
    let range = format!("{from}{time} < '{next}'");
    Some(Spot {
        written: expr.clone(),
        other: if let Expr::Between { negated: true, .. } = expr {
            format!("NOT ({range})")
        } else {
            range
        },
        sense: Sense::WholeDay { day: day.to_string() },
        risk: Some(format!("{time} > '{day}' AND {time} < '{next}'")),
    })
}
