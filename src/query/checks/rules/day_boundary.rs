//! A range of timestamps that ends at a bare date, which is that day's first instant.
//!
//! `placed_at BETWEEN '2026-01-01' AND '2026-01-31'` leaves out nearly all of the 31st.

use jiff::civil::Date;
use sqlparser::ast::{BinaryOperator, Expr};

use crate::query::caution::Sense;
use crate::query::checks::spot::Spot;
use crate::sql::parsed::{Block, Class};
use crate::sql::syntax::operand;

pub fn spots(block: Block<'_>) -> Vec<Spot<'_>> {
    block.find(|expr| spot(block, expr))
}

fn spot<'a>(block: Block<'a>, expr: &Expr) -> Option<Spot<'a>> {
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
    let (day, midnight, next) = match block.constant(end) {
        Some(text) => {
            let day: Date = text.parse().ok().filter(|_| text.len() <= "2000-01-01".len())?;
            (day.to_string(), format!("'{day}'"), format!("'{}'", day.tomorrow().ok()?))
        }
        None if block.class(end) == Some(Class::Date) => {
            (end.to_string(), operand(end), format!("{} + 1", operand(end)))
        }
        None => return None,
    };
    let time = operand(time);
    let from = start.map(|start| format!("{time} >= {start} AND ")).unwrap_or_default();
    let range = format!("{from}{time} < {next}");
    let other = if let Expr::Between { negated: true, .. } = expr {
        format!("NOT ({range})")
    } else {
        range
    };
    Some(
        Spot::new(block, expr, other, Sense::WholeDay { day })
            .at_risk(format!("{time} > {midnight} AND {time} < {next}")),
    )
}
