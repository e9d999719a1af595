//! A ratio of integer aggregates, which PostgreSQL rounds towards zero.

use sqlparser::ast::{BinaryOperator, Expr, Query};

use super::shape::{Origin, Shape};
use super::{Code, Probe};
use crate::sql::syntax::{collect, constant, function_name, is_aggregate, reference, walk};
use crate::text::shorten;

pub fn probes(shape: &Shape<'_>) -> Vec<Probe> {
    let mut probes = Vec::new();
    for (at, block) in shape.blocks.iter().enumerate() {
        let ratio = |expr: &Expr| match expr {
            Expr::BinaryOp { left, op: BinaryOperator::Divide, right } => {
                let is_ratio = [left, right].iter().all(|side| is_aggregated(shape, at, side))
                    && !has_fraction(expr);
                is_ratio.then(|| (left.to_string(), right.to_string()))
            }
            _ => None,
        };
        let select = &block.select;
        for (left, right) in
            [collect(&select.projection, ratio), collect(&select.having, ratio)].concat()
        {
            let keys = shape.group_by(at);
            let groups = if keys.is_empty() {
                String::new()
            } else {
                format!("GROUP BY {}", keys.join(", "))
            };
            let sql = format!(
                "SELECT a, b, a / b, round(a::numeric / b::numeric, 4)::float8 FROM (SELECT {left} AS a, nullif({right}, 0) AS b {} {groups}) ratio \
                 WHERE pg_typeof(a / b) IN ('int2', 'int4', 'int8') AND a::numeric % b::numeric <> 0 LIMIT 1",
                block.rows("true")
            );
            probes.push(Probe::new(Code::IntegerDivision, block.withs.wrap(&sql), move |answer| {
                let [a, b, rounded, exact] = &answer.first()?[..] else { return None };
                let ratio = format!("{} / {}", shorten(&left, 50), shorten(&right, 50));
                Some(format!("{ratio} divides integers, so {a} / {b} gives {rounded} and not {exact}; cast one side with ::numeric"))
            }));
        }
    }
    probes
}

fn is_aggregated(shape: &Shape<'_>, block: usize, side: &Expr) -> bool {
    let has_aggregate = |expr: &Expr| {
        let mut in_subquery = false;
        let mut found = false;
        let on_query = |query: &Query| {
            let select = query.body.as_select();
            in_subquery |= select.is_some_and(|it| {
                collect(&it.projection, |it| is_aggregate(it).then_some(())).len() == 1
            });
        };
        walk(expr, |expr| found |= is_aggregate(expr), on_query);
        found || in_subquery
    };
    let is_computed = |column| matches!(shape.origin(block, &column), Some(Origin::Computed(expr)) if has_aggregate(expr));
    has_aggregate(side) || collect(side, reference).into_iter().any(is_computed)
}

/// Whether the text alone shows that this is no division of integers, which spares the probe.
fn has_fraction(expr: &Expr) -> bool {
    let is_fraction = |expr: &Expr| match expr {
        Expr::Cast { data_type, .. } => ["numeric", "decimal", "float", "real", "double"]
            .iter()
            .any(|it| data_type.to_string().to_lowercase().starts_with(it)),
        Expr::Function(function) => function_name(function) == "avg",
        Expr::Value(_) => constant(expr, &[])
            .is_some_and(|text| text.contains('.') && text.parse::<f64>().is_ok()),
        _ => false,
    };
    // What stands in an aggregate's condition says nothing of its type.
    match expr {
        Expr::BinaryOp { left, right, .. } => has_fraction(left) || has_fraction(right),
        Expr::Nested(inner) => has_fraction(inner),
        other => is_fraction(other),
    }
}
