//! A `LIMIT` that cuts between rows which `ORDER BY` does not tell apart.
//!
//! `ORDER BY price LIMIT 3` shows three of the ten cheapest products, and which three is chance.

use sqlparser::ast::{Fetch, LimitClause};

use crate::query::caution::{Caution, Code, Obstacle};
use crate::query::checks::probe::{Check, Probe, counts};
use crate::query::checks::subject::Subject;
use crate::sql::limit;
use crate::sql::parsed::{Block, Limited};
use crate::sql::syntax::call_of;

/// Ties are counted up to this many.
const MAX_TIES: u64 = 1000;

pub fn checks<'a>(subject: &'a Subject<'a>) -> impl Iterator<Item = Check<'a>> {
    subject.resolved.parsed.limited.iter().filter_map(|limited| check(subject, limited))
}

fn check<'a>(subject: &'a Subject<'a>, Limited { query, ctes }: &Limited) -> Option<Check<'a>> {
    let (resolved, block) = (&subject.resolved, subject.resolved.block_of(query));
    let limit = limit::of(query, resolved.parameters).filter(|&limit| limit > 0)?;
    let keeps_ties = matches!(query.fetch, Some(Fetch { with_ties: true, .. }));
    let cut_nothing = *query == resolved.parsed.root && subject.result.tally.rows < limit;
    if query.order_by.is_none() || keeps_ties || cut_nothing || block.is_some_and(ties_cannot_show)
    {
        return None;
    }
    if block.is_some_and(|block| block.is_correlated(&block.scope.select)) {
        return Some(Check::unchecked(Code::TieAtLimit, Obstacle::Correlated));
    }
    let mut open = query.clone();
    open.fetch = None;
    if let Some(LimitClause::LimitOffset { limit, .. }) = &mut open.limit_clause {
        *limit = None;
    }
    let sql = format!(
        "SELECT count(*) FROM (SELECT 1 FROM ({open} FETCH FIRST {limit} ROWS WITH TIES) tied LIMIT {}) few",
        limit.saturating_add(MAX_TIES)
    );
    let probe = Probe::new(Code::TieAtLimit, ctes.wrap(&sql), subject.one_pass(), move |answer| {
        let [rows] = counts(answer)?;
        let more = rows.checked_sub(limit).filter(|&more| more > 0)?;
        Some(Check::Caution(Caution::TieAtLimit { limit, more, is_lower_bound: more == MAX_TIES }))
    });
    Some(probe.into())
}

/// Whether no two rows tie, or rows that tie would look the same.
fn ties_cannot_show(block: Block<'_>) -> bool {
    let keys = Vec::from_iter(block.scope.order_by.iter().map(|key| block.sort_key(&key.expr)));
    let is_key = |output| keys.iter().any(|key| block.is_same(key, output));
    let are_distinct = block.is_unique_by(&keys)
        && !keys.iter().any(|key| block.may_hold_null(key) && block.scope.group_keys().is_empty());
    // Whoever sorts at random has asked for chance.
    let is_random = keys.iter().any(|key| call_of(key, &["random"]).is_some());
    is_random
        || are_distinct
        || block.outputs().iter().all(|(_, output)| is_key(output)) && !block.outputs().is_empty()
}
