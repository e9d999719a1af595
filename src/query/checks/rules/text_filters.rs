//! Reading the values of a filtered column once, for `other_spellings` and `no_such_value`.
//!
//! The first look is at the rows that the statement's other conditions keep, which is cheap. Only if a
//! value is missing there, or has a near neighbour, is the whole column read.

use std::time::Duration;

use super::{no_such_value, other_spellings};
use crate::query::caution::{Code, Obstacle, RowsRead};
use crate::query::checks::probe::{Check, Probe};
use crate::query::checks::subject::Subject;
use crate::query::checks::text_filter::TextFilter;
use crate::query::checks::value_counts::ValueCounts;
use crate::sql::parsed::Block;

/// What reading a sample takes.
const SAMPLE_TIME: Duration = Duration::from_millis(100);

pub fn checks<'a>(subject: &'a Subject<'a>, block: Block<'a>) -> Vec<Check<'a>> {
    let check = |filter: &TextFilter<'a>| match filter.column.spares_partitions() {
        true => Some(Check::unchecked(Code::OtherSpellings, Obstacle::Locks)),
        false => first_look(filter).map(Check::from),
    };
    TextFilter::all(subject, block).iter().filter_map(check).collect()
}

fn first_look<'a>(filter: &TextFilter<'a>) -> Option<Probe<'a>> {
    let coverage = if filter.sees_whole_table() { RowsRead::All } else { RowsRead::Filtered };
    let exact = probe(filter, filter.filtered_sql(None)?, coverage, filter.sees_whole_table())
        .may_end_early();
    let Some(share) = filter.sample_share() else { return Some(exact) };
    let sample = probe(
        filter,
        filter.filtered_sql(Some(share))?,
        RowsRead::Sample,
        filter.sees_whole_table(),
    );
    // An index may serve the other conditions, however large the table is.
    Some(if filter.sees_whole_table() { sample } else { exact.or_else([sample.into()]) })
}

fn probe<'a>(
    filter: &TextFilter<'a>,
    sql: String,
    coverage: RowsRead,
    is_whole: bool,
) -> Probe<'a> {
    let estimate = if coverage == RowsRead::Sample { SAMPLE_TIME } else { filter.estimate() };
    let filter = filter.clone();
    Probe::new(Code::OtherSpellings, sql, estimate, move |answer| {
        let counts = ValueCounts::read(answer, coverage);
        let lacks_value = filter.values().any(|value| counts.matching(value).is_none());
        if is_whole || !lacks_value && !other_spellings::has_slips(&filter, &counts) {
            return judge(&filter, &counts, &counts, is_whole);
        }
        let Some(sql) = filter.whole_sql() else { return judge(&filter, &counts, &counts, false) };
        vec![second_look(filter, sql, counts).into()]
    })
}

fn second_look<'a>(filter: TextFilter<'a>, sql: String, kept: ValueCounts) -> Probe<'a> {
    let (coverage, estimate) = match filter.sample_share() {
        Some(_) => (RowsRead::Sample, SAMPLE_TIME),
        None => (RowsRead::All, filter.estimate()),
    };
    let mut fallback = other_spellings::checks(&filter, &kept, None);
    fallback.push(Check::unchecked(Code::NoSuchValue, Obstacle::Time));
    let then = move |answer: &_| judge(&filter, &kept, &ValueCounts::read(answer, coverage), true);
    Probe::new(Code::NoSuchValue, sql, estimate, then).may_end_early().or_else(fallback)
}

/// `kept` is of the rows that the other conditions keep, and `widest` of the whole column if `is_whole`.
fn judge<'a>(
    filter: &TextFilter<'a>,
    kept: &ValueCounts,
    widest: &ValueCounts,
    is_whole: bool,
) -> Vec<Check<'a>> {
    let mut checks = other_spellings::checks(filter, kept, is_whole.then_some(widest));
    checks.extend(no_such_value::check(filter, kept, widest, is_whole));
    if checks.is_empty() && kept.coverage == RowsRead::Sample {
        checks.push(Check::unchecked(Code::OtherSpellings, Obstacle::Sample));
    }
    checks
}
