//! Rows that were stored twice, each time with a new id and perhaps a new timestamp.

use std::collections::HashMap;

use twox_hash::XxHash3_64;

use super::read::Sample;
use super::traps::Trap;
use crate::catalog::{Column, Family, Table};
use crate::text::count;

const MIN_COLUMNS: usize = 4;
/// How many times as many twins as chance would give.
const MIN_EXCESS: f64 = 50.0;
const MIN_TWINS: u64 = 3;
/// Where more than one row in this many repeats another, repeating is what the table is for.
const MIN_ROWS_A_TWIN: u64 = 5;

/// `grain` has the places of the table's key. It must run before the digests are let go.
pub fn twins(table: &Table, sample: &Sample, grain: &[usize]) -> Option<Trap> {
    let (&[id], true) = (grain, sample.is_whole) else { return None };
    let columns = &table.definition.columns;
    let is_moment = |it: &Column| it.family == Family::Time && it.type_name != "date";
    // Of the moments, the last is taken to be that of storing, if another time says when it happened.
    let times = columns.iter().filter(|it| it.family == Family::Time).count();
    let stamp = columns.iter().rposition(is_moment).filter(|&at| times > 1 && at != id);
    let compared = (0..columns.len()).filter(|&at| at != id && Some(at) != stamp);
    let compared = Vec::from_iter(compared.map(|at| &sample.columns[at]));
    if compared.len() < MIN_COLUMNS || compared.iter().any(|it| it.has_long || it.is_unique()) {
        return None;
    }
    let mut rows = vec![0; sample.rows as usize];
    for values in &compared {
        for (row, digest) in rows.iter_mut().zip(&values.digests) {
            *row = XxHash3_64::oneshot_with_seed(*row, &digest.to_ne_bytes());
        }
    }
    rows.sort_unstable();
    rows.dedup();
    let twins = sample.rows - rows.len() as u64;
    if twins < MIN_TWINS || twins * MIN_ROWS_A_TWIN > sample.rows {
        return None;
    }
    // Columns depend on one another, so only the most varied three are taken as independent.
    let mut odds = Vec::from_iter(compared.iter().map(|it| odds_of_agreeing(&it.digests)));
    odds.sort_by(f64::total_cmp);
    let by_chance = (sample.rows as f64).powi(2) / 2.0 * odds[..3].iter().product::<f64>();
    (twins as f64 > by_chance * MIN_EXCESS).then(|| {
        let others = Vec::from_iter([id].into_iter().chain(stamp).map(|at| &*columns[at].sql_name));
        let has_reversals = compared.iter().any(|it| it.is_negative.contains(&true));
        let doubt =
            if has_reversals { ", which may be right where a negative row undoes one" } else { "" };
        let message = format!(
            "{} repeat another in all but {}{doubt}",
            count(twins, "row"),
            others.join(" and ")
        );
        Trap { code: "repeated_rows", message }
    })
}

/// How likely two rows are to hold the same value.
fn odds_of_agreeing(digests: &[u16]) -> f64 {
    let mut counts = HashMap::<u16, f64>::new();
    digests.iter().for_each(|&digest| *counts.entry(digest).or_default() += 1.0);
    counts.values().map(|rows| (rows / digests.len() as f64).powi(2)).sum()
}
