//! One rule a file. Each finds its spots in one `SELECT`, and says what to ask the server about them.

mod day_boundary;
mod fan_out;
mod float_sum;
mod integer_division;
mod join_drops_rows;
mod no_such_value;
mod not_in_null;
mod null_left_out;
mod null_on_top;
mod other_spellings;
mod outer_column;
mod outer_join_undone;
mod overcount;
pub mod row_security;
mod text_filters;
mod text_order;
mod tie_at_limit;
mod time_reading;

use super::probe::Check;
use super::spot::{Spot, rewrites};
use super::subject::Subject;
use crate::sql::lexer::{Token, TokenKind, tokens};
use crate::sql::parsed::Block;
use crate::sql::{Script, Statement};

/// The rules that only replace expressions.
const SPOTS: &[for<'a> fn(Block<'a>) -> Vec<Spot<'a>>] = &[
    null_left_out::spots,
    not_in_null::spots,
    null_on_top::spots,
    day_boundary::spots,
    time_reading::spots,
    overcount::spots,
    integer_division::spots,
    float_sum::spots,
];

/// Those that rewrite more, or must ask the server first.
const CHECKS: &[for<'a> fn(&'a Subject<'a>, Block<'a>) -> Vec<Check<'a>>] = &[
    outer_column::checks,
    null_on_top::checks,
    text_filters::checks,
    text_order::checks,
    time_reading::checks,
    fan_out::checks,
    join_drops_rows::checks,
    outer_join_undone::checks,
    overcount::checks,
];

pub fn checks<'a>(subject: &'a Subject<'a>) -> Vec<Check<'a>> {
    let (mut spots, mut checks) = (Vec::new(), Vec::new());
    for block in subject.resolved.blocks() {
        spots.extend(SPOTS.iter().flat_map(|rule| rule(block)));
        checks.extend(CHECKS.iter().flat_map(|rule| rule(subject, block)));
    }
    checks.extend(rewrites(subject, spots).into_iter().map(|rewrite| rewrite.check(subject)));
    checks.extend(tie_at_limit::checks(subject));
    checks.extend(time_reading::check_setting(subject));
    checks
}

/// False for a statement that shows no rows of its own, or that only lists or counts the rows of one
/// table by plain comparisons with numbers. It then costs the server nothing more.
pub fn may_apply(script: &Script, statement: &Statement) -> bool {
    const RISKY: &[&str] = &["NOT", "NULL", "ALL", "ORDER", "/", "!"];
    let all = tokens(statement.sql());
    let is_risky = |pair: &[Token<'_>]| match pair {
        [first, second] if first.is("<") && second.is(">") => true,
        [_, second] => {
            second.is_any(RISKY) || matches!(second.kind, TokenKind::String | TokenKind::Parameter)
        }
        _ => false,
    };
    let is_call =
        |it: &[Token<'_>]| it[0].kind == TokenKind::Word && it[1].is("(") && !it[2].is("*");
    let reads_several = || statement.parsed().is_none_or(|parsed| parsed.items().count() > 1);
    let has_spot = || {
        !statement.definitions().is_empty()
            || all.windows(2).any(is_risky)
            || all.windows(3).any(is_call)
            || reads_several()
    };
    let is_about_time = script.preamble.time_zone.is_some()
        || all.iter().any(|token| token.is_any(&["ZONE", "timezone"]));
    statement.reads_tables() && has_spot() || statement.is_query() && is_about_time
}
