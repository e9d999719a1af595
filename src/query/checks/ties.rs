//! A `LIMIT` that cuts between rows which `ORDER BY` does not tell apart.

use sqlparser::ast::{Expr, Fetch, LimitClause, OrderByKind, Query};

use super::shape::{Shape, output};
use super::{Code, Probe, Seen, numbers};
use crate::sql::limit;
use crate::sql::syntax::{constant, reference};
use crate::text::count;

/// Ties are counted up to this many.
const MAX_TIES: u64 = 1000;

pub fn probes(shape: &Shape<'_>, seen: Seen) -> Vec<Probe> {
    let mut probes = Vec::new();
    for (withs, query) in &shape.ordered {
        let mut open = query.clone();
        let written = match (&mut open.limit_clause, open.fetch.take()) {
            (_, Some(Fetch { with_ties: true, .. })) => continue,
            (_, Some(Fetch { quantity, .. })) => {
                quantity.map_or(Some(1), |it| limit::value(&it, shape.parameters))
            }
            (Some(LimitClause::LimitOffset { limit, .. }), None) => {
                limit.take().and_then(|it| limit::value(&it, shape.parameters))
            }
            _ => None,
        };
        let Some(kept @ 1..) = written else { continue };
        if *query == shape.root && seen.rows < kept || shows_only_keys(query) {
            continue;
        }
        let sql = format!(
            "SELECT count(*) FROM (SELECT 1 FROM ({open} FETCH FIRST {kept} ROWS WITH TIES) tied LIMIT {}) few",
            kept.saturating_add(MAX_TIES)
        );
        probes.push(Probe::new(Code::TieAtLimit, withs.wrap(&sql), move |answer| {
            let more = numbers(answer)?.first()?.checked_sub(kept).filter(|&more| more > 0)?;
            Some(format!(
                "LIMIT {kept} cut {}{} tied with the last one kept, so which are shown is chance; \
                 add a tie-breaker to ORDER BY, or write FETCH FIRST {kept} ROWS WITH TIES",
                if more == MAX_TIES { "at least " } else { "" },
                count(more, "row"),
            ))
        }));
    }
    probes
}

/// Whether rows that tie would look the same, so that it does not matter which are kept.
fn shows_only_keys(query: &Query) -> bool {
    let (Some(select), Some(OrderByKind::Expressions(keys))) =
        (query.body.as_select(), query.order_by.as_ref().map(|it| &it.kind))
    else {
        return false;
    };
    let is_key = |number: usize, name: &Option<String>, expr: &Expr| {
        keys.iter().any(|key| {
            key.expr == *expr
                || constant(&key.expr, &[]) == Some(number.to_string())
                || reference(&key.expr)
                    .is_some_and(|it| it.qualifier.is_none() && Some(it.name) == *name)
        })
    };
    select
        .projection
        .iter()
        .zip(1..)
        .all(|(item, number)| output(item).is_some_and(|(name, expr)| is_key(number, &name, expr)))
}
