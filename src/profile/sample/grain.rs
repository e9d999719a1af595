//! What one row is, where no key says so: the smallest set of columns that is unique and could be meant as a key.

use std::collections::HashSet;

use twox_hash::XxHash3_64;

use super::print::{NULL, Print};
use super::read::Sample;
use crate::catalog::words::{Name, noun, words};
use crate::catalog::{Family, Table};
use crate::control::Call;

const MAX_COLUMNS: usize = 4;
const MAX_CANDIDATES: usize = 8;
/// In a smaller table, any column may be unique by accident.
const TINY_ROWS: u64 = 20;
const CODE_LIST_COLUMNS: usize = 5;
const CODE_LIST_ROWS: u64 = 500;
/// Integers that number the rows of something, and do not measure it.
const ORDINALS: &[&str] = &[
    "year", "quarter", "month", "week", "day", "hour", "period", "line", "seq", "sequence",
    "position", "pos", "version", "revision", "rev", "index", "idx", "step", "attempt", "round",
    "season",
];

/// The places of its columns. `time` bounds the search among sets.
pub fn infer(table: &Table, sample: &Sample, time: &Call) -> Option<Vec<usize>> {
    let (columns, own) = (&table.definition.columns, noun(&table.relation.name));
    let names: Vec<Name> = columns.iter().map(|column| Name::of_column(&column.name)).collect();
    let all = || {
        (0..columns.len())
            .filter(|&at| !sample.columns[at].prints.is_empty() && sample.columns[at].nulls == 0)
    };
    let is_unique = |&at: &usize| sample.columns[at].is_unique();
    let is_id = |&at: &usize| names[at].is_id() || columns[at].family == Family::Uuid;
    let single = |at: usize| vec![at];

    // A table that is named after two others pairs them, even while one side happens not to repeat.
    let paired: Vec<_> = all()
        .filter(is_id)
        .filter(|&at| names[at].stem.iter().all(|it| own.contains(it)))
        .collect();
    if let [one, other] = paired[..]
        && !names[one].stem.is_empty()
        && !names[other].stem.is_empty()
        && names[one].stem.len() + names[other].stem.len() == own.len()
        && names[one].stem != names[other].stem
        && is_unique_together(sample, &paired)
    {
        return Some(paired);
    }
    let own_id = all().filter(|&at| names[at].is_key_of(&own)).find(is_unique);
    let leading_id = || {
        all()
            .filter(|&at| at == 0 || sample.rows >= TINY_ROWS && at < 3)
            .filter(is_id)
            .find(is_unique)
    };
    if let Some(at) = own_id.or_else(leading_id) {
        return Some(single(at));
    }
    let is_moment =
        |at: usize| columns[at].family == Family::Time && columns[at].type_name != "date";
    let is_ordinal =
        |at: usize| words(&columns[at].name).iter().any(|word| ORDINALS.contains(&word.as_str()));
    let is_first_a_key = all().next() == Some(0)
        && is_unique(&0)
        && (columns[0].family != Family::Number || columns.len() > 1);
    if is_first_a_key && (!is_moment(0) || sample.is_whole) {
        return Some(single(0));
    }

    // Any column of many values completes a set by accident, unless its name or its place speaks for it.
    let is_plausible = |&at: &usize| {
        let values = &sample.columns[at];
        let recurs = values.distinct.is_some_and(|distinct| distinct * 2 <= values.rows);
        values.distinct > Some(1)
            && !is_unique(&at)
            && match columns[at].family {
                _ if is_id(&at) => true,
                Family::Number => is_ordinal(at) || at < 2,
                Family::Time => recurs || !is_moment(at) || at < 3 && sample.is_whole,
                _ => recurs || at < 3,
            }
    };
    let reach = if sample.rows < TINY_ROWS { MAX_COLUMNS } else { columns.len() };
    let candidates: Vec<_> =
        all().filter(|&at| at < reach).filter(is_plausible).take(MAX_CANDIDATES).collect();
    // An id that is all but unique has repeated rows, which some other column would tell apart by chance.
    let is_flawed =
        |&at: &usize| sample.columns[at].repeats().is_some_and(|repeats| repeats * 5 < sample.rows);
    let is_meant = |set: &Vec<usize>| {
        // A table of codes for several purposes starts with the purpose.
        let is_code_list = set[..] == [0, 1]
            && columns.len() <= CODE_LIST_COLUMNS
            && sample.rows <= CODE_LIST_ROWS
            && set.iter().all(|&at| columns[at].family == Family::Text)
            && !is_flawed(&0);
        is_code_list
            || !set.iter().any(is_flawed)
            || set.iter().all(|at| is_id(at) || is_ordinal(*at))
    };
    let mut sets: Vec<Vec<usize>> = (1_u32..1 << candidates.len())
        .filter(|mask| (2..=MAX_COLUMNS).contains(&(mask.count_ones() as usize)))
        .map(|mask| {
            candidates
                .iter()
                .enumerate()
                .filter(|(bit, _)| mask >> bit & 1 == 1)
                .map(|(_, &at)| at)
                .collect()
        })
        .filter(is_meant)
        .collect();
    sets.sort_by_key(|set| (set.len(), set.last().copied()));
    let found = sets
        .into_iter()
        .take_while(|_| time.check().is_ok())
        .find(|set| is_unique_together(sample, set));
    found.or_else(|| {
        all().filter(|_| sample.rows >= TINY_ROWS).filter(is_id).find(is_unique).map(single)
    })
}

/// One print for the values that `row` has in `columns`, which is NULL if any of them is.
pub fn tuple(sample: &Sample, columns: &[usize], row: usize) -> Print {
    if let [only] = columns {
        return sample.columns[*only].prints[row];
    }
    let mut hash = 0;
    for &at in columns {
        match sample.columns[at].prints[row] {
            NULL => return NULL,
            print => hash = XxHash3_64::oneshot_with_seed(hash, &print.to_ne_bytes()),
        }
    }
    (hash >> 1) as Print
}

fn is_unique_together(sample: &Sample, columns: &[usize]) -> bool {
    let most = columns.iter().fold(1_u64, |product, &at| {
        product.saturating_mul(sample.columns[at].distinct.unwrap_or(0))
    });
    let mut seen = HashSet::new();
    most >= sample.rows
        && (0..sample.rows as usize).all(|row| seen.insert(tuple(sample, columns, row)))
}
