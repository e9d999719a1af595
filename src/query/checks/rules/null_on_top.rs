//! A top list that starts with NULLs, which sort above every value.
//!
//! `ORDER BY stars DESC LIMIT 1` finds a shop that nobody has rated.

use sqlparser::ast::{OrderByExpr, OrderBySort};

use crate::query::caution::{OtherReading, Sense};
use crate::query::checks::probe::Check;
use crate::query::checks::rewrite::Rewrite;
use crate::query::checks::spot::witness;
use crate::query::checks::subject::Subject;
use crate::sql::parsed::Block;
use crate::sql::syntax::operand;

pub fn checks<'a>(subject: &'a Subject<'a>, block: Block<'a>) -> Vec<Check<'a>> {
    let is_at_risk = |(_, key): &(usize, &OrderByExpr)| {
        let puts_nulls_first =
            key.options.sort == Some(OrderBySort::Desc) && key.options.nulls_first.is_none();
        puts_nulls_first
            && block.scope.is_limited
            && !block.never_gives_null(&block.sort_key(&key.expr))
            && !result_shows_no_null(subject, block, key)
    };
    let check = |(place, key): (usize, &OrderByExpr)| {
        let (sorted, sql) = (block.sort_key(&key.expr), format!("{key} NULLS LAST"));
        let rewrite = Rewrite {
            draft: subject.draft().sort_key(block.scope, place, &sql),
            reading: OtherReading { sense: Sense::NullsLast, sql },
            witness: witness(block, &sorted, &format!("{} IS NULL", operand(&sorted))),
        };
        rewrite.check(subject)
    };
    block.scope.order_by.iter().enumerate().filter(is_at_risk).map(check).collect()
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
