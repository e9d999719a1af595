//! A range of timestamps that ends at a bare date, which is that day's first instant.

use jiff::civil::Date;
use sqlparser::ast::{BinaryOperator, Expr};

use super::shape::{Origin, Shape};
use super::{Code, Probe, numbers};
use crate::sql::syntax::{collect, conjuncts, constant, reference};
use crate::text::{count, identifier};

pub fn probes(shape: &Shape<'_>) -> Vec<Probe> {
    let mut probes = Vec::new();
    for (at, block) in shape.blocks.iter().enumerate() {
        for (test, side, day) in collect(&block.select, |expr| upper_bound(expr, shape)) {
            let Some(origin) = reference(&side).and_then(|column| shape.origin(at, &column)) else {
                continue;
            };
            let Ok(next) = day.tomorrow() else { continue };
            let later =
                |column: &str| format!("{column} > date '{day}' AND {column} < date '{next}'");
            let conditions = block.select.selection.as_ref().map(conjuncts).unwrap_or_default();
            let sql = match origin {
                Origin::Stored(_, column) if !column.is_timestamp() => continue,
                // Only the rows that pass the other conditions were left out by this one.
                _ if conditions.contains(&&test) => {
                    let others = conditions
                        .iter()
                        .filter(|it| ***it != test)
                        .map(|it| format!(" AND ({it})"));
                    let rows = format!(
                        "{} WHERE {}{}",
                        block.from(),
                        later(&side.to_string()),
                        String::from_iter(others)
                    );
                    block.withs.wrap(&format!("SELECT count(*) {rows}"))
                }
                _ if !collect(&block.select.projection, |it| (*it == test).then_some(()))
                    .is_empty() =>
                {
                    block
                        .withs
                        .wrap(&format!("SELECT count(*) {}", block.rows(&later(&side.to_string()))))
                }
                Origin::Stored(table, column) => {
                    format!(
                        "SELECT count(*) FROM {} WHERE {}",
                        table.sql_name,
                        later(&identifier(&column.name))
                    )
                }
                Origin::Computed(..) => continue,
            };
            probes.push(Probe::new(Code::DayBoundary, sql, move |answer| {
                let rows = numbers(answer)?.pop().filter(|&rows| rows > 0)?;
                let rows = count(rows, "row");
                Some(format!("the range of {side} ends at midnight as {day} begins, and leaves out {rows} later that day; write {side} < '{next}'"))
            }));
        }
    }
    probes
}

/// The whole test, what it bounds, and the day.
fn upper_bound(expr: &Expr, shape: &Shape<'_>) -> Option<(Expr, Expr, Date)> {
    let (side, bound) = match expr {
        Expr::Between { expr, negated: false, high, .. } => (expr, high),
        Expr::BinaryOp { left, op: BinaryOperator::LtEq | BinaryOperator::Eq, right } => {
            (left, right)
        }
        Expr::BinaryOp { left, op: BinaryOperator::GtEq, right } => (right, left),
        _ => return None,
    };
    let day = constant(bound, shape.parameters)
        .filter(|text| text.len() <= "2000-01-01".len())?
        .parse()
        .ok()?;
    Some((expr.clone(), (**side).clone(), day))
}
