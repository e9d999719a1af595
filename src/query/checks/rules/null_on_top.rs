//! A top list that starts with NULLs, which sort above every value.
//!
//! `ORDER BY stars DESC LIMIT 1` finds a shop that nobody has rated. So do `DISTINCT ON` and a rank.

use sqlparser::ast::{Distinct, Expr, OrderByExpr, OrderBySort, WindowType};

use crate::query::caution::{OtherReading, Sense};
use crate::query::checks::probe::Check;
use crate::query::checks::rewrite::{Rewrite, Witness};
use crate::query::checks::spot::{Spot, witness};
use crate::query::checks::subject::Subject;
use crate::sql::parsed::Block;
use crate::sql::syntax::{call_of, operand};

/// The window functions that tell which rows come first.
const RANKING: &[&str] = &[
    "row_number",
    "rank",
    "dense_rank",
    "percent_rank",
    "cume_dist",
    "ntile",
    "first_value",
    "nth_value",
];

pub fn spots(block: Block<'_>) -> Vec<Spot<'_>> {
    block.find(|expr| in_window(block, expr))
}

pub fn checks<'a>(subject: &'a Subject<'a>, block: Block<'a>) -> Vec<Check<'a>> {
    let is_at_risk = |&(place, key): &(usize, &OrderByExpr)| {
        let picks_row_of_group = match &block.scope.select.distinct {
            // The first keys only repeat the groups.
            Some(Distinct::On(groups)) => place >= groups.len(),
            _ => false,
        };
        (block.scope.is_limited || picks_row_of_group)
            && puts_nulls_first(key)
            && !block.never_gives_null(&block.sort_key(&key.expr))
            && !result_shows_no_null(subject, block, key)
    };
    let check = |(place, key): (usize, &OrderByExpr)| {
        let sql = format!("{key} NULLS LAST");
        let rewrite = Rewrite {
            draft: subject.draft().sort_key(block.scope, place, &sql),
            reading: OtherReading { sense: Sense::NullsLast, sql },
            witness: null_in(block, &block.sort_key(&key.expr)),
        };
        rewrite.check(subject)
    };
    block.scope.order_by.iter().enumerate().filter(is_at_risk).map(check).collect()
}

fn in_window<'a>(block: Block<'a>, expr: &Expr) -> Option<Spot<'a>> {
    let mut other = call_of(expr, RANKING)?.clone();
    let Some(WindowType::WindowSpec(window)) = &mut other.over else { return None };
    let (mut shown, mut witnesses) = (Vec::new(), Vec::new());
    for key in &mut window.order_by {
        if puts_nulls_first(key) && !block.never_gives_null(&key.expr) {
            key.options.nulls_first = Some(false);
            shown.push(key.to_string());
            witnesses.push(null_in(block, &key.expr));
        }
    }
    (!shown.is_empty()).then(|| {
        let spot = Spot::new(block, expr, other.to_string(), Sense::NullsLast);
        spot.shown_as(shown.join(", ")).given(Witness::any(witnesses))
    })
}

fn puts_nulls_first(key: &OrderByExpr) -> bool {
    key.options.sort == Some(OrderBySort::Desc) && key.options.nulls_first.is_none()
}

fn null_in(block: Block<'_>, sorted: &Expr) -> Witness {
    witness(block, sorted, &format!("{} IS NULL", operand(sorted)))
}

/// Whether the rows in hand settle it: they are the first ones, and the key is a column with no NULL in it.
fn result_shows_no_null(subject: &Subject<'_>, block: Block<'_>, key: &OrderByExpr) -> bool {
    let sorted = block.sort_key(&key.expr);
    let column = block.outputs().iter().position(|(_, output)| *output == sorted);
    let is_from_the_top = subject.is_root(block) && !subject.resolved.parsed.has_offset();
    let nulls = &subject.result.tally.nulls;
    is_from_the_top
        && block.outputs().len() == nulls.len()
        && column.is_some_and(|at| nulls[at] == 0)
}
