//! How tables join, where no foreign key says so.
//!
//! Small integers occur in every key, so their names must agree. Other values can speak for themselves.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::Serialize;

use super::grain::tuple;
use super::print::{EMPTY, NULL, Print, is_integer};
use super::read::Sample;
use super::share;
use super::side::{Agreement, Key, Side};
use crate::catalog::words::{Suffix, abbreviates, is_same, words};
use crate::catalog::{Family, Kind};
use crate::control::Call;

/// How many rows are tried before all are.
const TRIAL_ROWS: usize = 200;
const MAX_UNMATCHED_SHOWN: usize = 3;
const MAX_UNMATCHED_COUNTED: usize = 10_000;
/// How many values show whether a key is sparse around them.
const NEIGHBOURS: usize = 200;

/// Serializes as a foreign key does, and with its evidence.
#[derive(Debug, Serialize)]
pub struct Join {
    pub table: String,
    pub columns: Vec<String>,
    pub references: String,
    pub referenced_columns: Vec<String>,
    /// Of the rows that have a value. `None` where the other side was not read whole.
    pub unmatched_share: Option<f64>,
    /// The most rows that share one key, where every row was read.
    pub most_per_key: Option<u64>,
    /// The most common of the unmatched values, each with the rows that were seen to hold it.
    pub unmatched: Vec<(String, u64)>,
    #[serde(skip)]
    pub unmatched_rows: u64,
    /// Whether row security hides rows of the other side.
    #[serde(skip)]
    pub is_parent_limited: bool,
}

/// The joins from each of `sides`. `originals` has the side of which each is a stopped copy, and `time` bounds the search.
/// `is_wanted` picks among the columns of a side.
pub fn infer(
    sides: &[Side<'_>],
    originals: &[Option<usize>],
    is_wanted: impl Fn(usize, &[usize]) -> bool,
    time: &Call,
) -> Vec<Vec<Join>> {
    let parents =
        sides.iter().enumerate().filter(|(_, it)| it.table.relation.survey.parent.is_none());
    let keys: Vec<Key> = parents.flat_map(|(at, side)| side.keys(at)).collect();
    let joins = |(at, child): (usize, &Side<'_>)| {
        // An unread view's columns may mean anything.
        if time.check().is_err()
            || child.table.relation.kind == Kind::View && child.sample.is_none()
        {
            return Vec::new();
        }
        // Among tenants' schemas, each table means its own neighbours.
        let is_near =
            |key: &&Key| sides[key.side].table.relation.schema == child.table.relation.schema;
        let (near, far): (Vec<_>, Vec<_>) = keys.iter().partition(is_near);
        let is_settled = |columns: &[usize]| {
            let mut declared = child.table.definition.foreign_keys.iter();
            !is_wanted(at, columns)
                || declared.any(|key| {
                    columns.iter().all(|&it| {
                        key.columns.contains(&child.table.definition.columns[it].sql_name)
                    })
                })
        };
        let compound = near.iter().filter(|key| key.columns.len() > 1 && key.side != at);
        let mut found: Vec<_> = compound
            .filter_map(|&key| Some((compound_join(child, &sides[key.side], key)?, key)))
            .filter(|(columns, _)| !is_settled(columns))
            .collect();
        for column in (0..child.names.len()).filter(|&column| !is_settled(&[column])) {
            let best = match single_join(sides, at, column, &near) {
                own @ Some((_, true)) => own,
                own => {
                    single_join(sides, at, column, &far).filter(|it| it.1 || own.is_none()).or(own)
                }
            };
            found.extend(best.map(|(key, _)| (vec![column], key)));
        }
        let mut joins: Vec<Join> = Vec::new();
        for (columns, key) in found {
            let key = original(sides, originals, &keys, (at, &columns), key).unwrap_or(key);
            let join = describe(child, &columns, &sides[key.side], key);
            if !joins
                .iter()
                .any(|it| it.columns == join.columns && it.references == join.references)
            {
                joins.push(join);
            }
        }
        joins
    };
    sides.iter().enumerate().map(joins).collect()
}

/// A stopped copy may have the better name, but rows that point at it mean its original unless they fit that worse.
fn original<'k>(
    sides: &[Side<'_>],
    originals: &[Option<usize>],
    keys: &'k [Key],
    (side, columns): (usize, &[usize]),
    copy: &Key,
) -> Option<&'k Key> {
    let original = originals[copy.side].filter(|_| copy.side != side)?;
    let names = |key: &Key| {
        let all = &sides[key.side].table.definition.columns;
        Vec::from_iter(key.columns.iter().map(|&at| &all[at].name))
    };
    let live = keys.iter().find(|key| key.side == original && names(key) == names(copy))?;
    let fit = |key: &Key| {
        let (child, parent) = (&sides[side], &sides[key.side]);
        let sample = child.sample.filter(|_| columns.iter().all(|&at| child.has_values(at)))?;
        key.is_known(parent).then(|| trial(sample, columns, key.prints(parent)))
    };
    let is_meant = match (fit(copy), fit(live)) {
        (Some(old), Some(new)) => new >= old,
        (Some(old), None) => old < 1.0,
        (None, _) => originals[side].is_none(),
    };
    (is_meant && (live.side, &live.columns[..]) != (side, columns)).then_some(live)
}

/// The key that a column points at, and whether its name plainly means that table.
fn single_join<'k>(
    sides: &[Side<'_>],
    side: usize,
    at: usize,
    keys: &[&'k Key],
) -> Option<(&'k Key, bool)> {
    let child = &sides[side];
    let (column, values) =
        (&child.table.definition.columns[at], child.sample.map(|it| &it.columns[at]));
    // `territory_id` in `employee_territories` is half of a pair.
    let is_half = child.grain.len() > 1 && !is_same(&child.names[at].stem, &child.noun);
    let is_own_key = child.names[at].is_key_of(&child.noun)
        && (!is_half || child.names[at].stem.is_empty())
        && (child.grain == [at]
            || values.is_none_or(|it| it.repeats().is_some_and(|n| n * 5 <= it.rows)));
    if is_own_key
        || !column.can_be_key()
        || column.family == Family::Time
        || child.has_values(at) && values?.prints.is_empty()
    {
        return None;
    }
    let (mut candidates, mut may_be_staff) = (Vec::new(), false);
    for key in
        keys.iter().filter(|key| key.columns.len() == 1 && (key.side, key.columns[0]) != (side, at))
    {
        let (parent, target) = (&sides[key.side], key.columns[0]);
        let is_inherited = child.table.relation.survey.parent == Some(parent.table.relation.oid)
            && column.name == parent.table.definition.columns[target].name;
        if is_inherited {
            continue;
        }
        let agreement = child.agreement(at, parent, target);
        let is_checked = child.has_values(at) && parent.sample.is_some_and(|it| it.is_whole);
        let is_loosened = [(child, at), (parent, target)]
            .iter()
            .any(|(side, at)| side.sample.is_some_and(|it| it.columns[*at].is_loosened));
        let is_named_id = child.names[at].is_id() && parent.names[target].is_id();
        may_be_staff |= agreement == Agreement::Role;
        let needed = match agreement {
            // With nothing to check, only the plainest name counts.
            _ if !(is_checked
                || key.is_meant && agreement >= Agreement::Close && child.names[at].is_id()) =>
            {
                continue;
            }
            // Two tables that point at a third have a column of one name, and do not point at each other.
            Agreement::Close
                if child.table.relation.estimated_rows == Some(0)
                    && !parent.names[target].is_key_of(&parent.noun) =>
            {
                continue;
            }
            // Without its prefix, a code is as like any other as small integers are.
            _ if is_loosened && child.is_integers(at) && agreement < Agreement::Likely => continue,
            _ if is_loosened && agreement > Agreement::Role => 0.9,
            Agreement::Full => 0.3,
            Agreement::Close if child.is_integers(at) => 0.8,
            Agreement::Close => 0.5,
            Agreement::Likely => 0.9,
            Agreement::Role if fills(child, at, parent, target) => 0.99,
            _ if (key.is_meant || is_named_id && !child.is_integers(at))
                && speaks_for_itself(child, at, parent, key) =>
            {
                0.95
            }
            _ if key.is_meant && spans(child, at, parent, target) => 0.99,
            _ => continue,
        };
        let distinct =
            |side: &Side<'_>, at: usize| side.sample.and_then(|it| it.columns[at].distinct);
        // Of two keys that hold each other's values, the smaller points at the larger.
        let is_peer = values.is_some_and(|it| it.repeats() == Some(0))
            && !parent.names[target].is_key_of(&parent.noun);
        if is_peer
            && (distinct(child, at), Reverse(side)) >= (distinct(parent, target), Reverse(key.side))
        {
            continue;
        }
        // A row that points at its own kind does not point at itself, and some row points nowhere.
        if key.side == side
            && child.sample.is_some_and(|it| {
                it.columns[at]
                    .prints
                    .iter()
                    .zip(&it.columns[target].prints)
                    .filter(|(a, b)| a == b)
                    .count()
                    > 1
            })
        {
            continue;
        }
        let matched = match child.sample.filter(|_| child.has_values(at)) {
            Some(sample) if is_checked => trial(sample, &[at], key.prints(parent)),
            Some(sample)
                if parent.sample.is_some() && !overlaps(sample, at, key.prints(parent)) =>
            {
                continue;
            }
            Some(_) if parent.table.relation.estimated_rows == Some(0) => continue,
            _ if column.family != parent.table.definition.columns[target].family => continue,
            _ => needed,
        };
        if matched >= needed {
            candidates.push((
                (
                    agreement == Agreement::Full,
                    (matched * 20.0) as u8,
                    key.is_meant,
                    agreement,
                    distinct(parent, target),
                ),
                key,
            ));
        }
    }
    let &(rank, key) = candidates.iter().rev().max_by_key(|(rank, _)| *rank)?;
    // Where no name decides, small integers must fit one key alone.
    let rivals = candidates.iter().filter(|(it, _)| (it.1, it.2, it.3) == (rank.1, rank.2, rank.3));
    if rank.3 <= Agreement::Role
        && (rivals.count() > 1 || may_be_staff && rank.3 == Agreement::None)
        && !speaks_for_itself(child, at, &sides[key.side], key)
    {
        return None;
    }
    let is_view = sides[key.side].table.relation.kind == Kind::View;
    Some((key, rank.3 >= Agreement::Close && !is_view))
}

/// Whether the values are too particular to lie in the key by chance.
fn speaks_for_itself(child: &Side<'_>, at: usize, parent: &Side<'_>, key: &Key) -> bool {
    let (Some(values), Some(target)) = (
        child.sample.map(|it| &it.columns[at]),
        parent.sample.map(|it| &it.columns[key.columns[0]]),
    ) else {
        return false;
    };
    // A view that groups by a column holds its values, and is no parent of it.
    if matches!(parent.table.relation.kind, Kind::View | Kind::MaterializedView) {
        return false;
    }
    let distinct = values.distinct.unwrap_or(0);
    if !child.is_integers(at) {
        // One common code, such as `CUS`, is in many a list by chance.
        let held = values.counted.keys().filter(|it| key.prints(parent).binary_search(it).is_ok());
        return distinct >= 3
            && (values.counted.is_empty() || values.is_loosened || held.take(3).count() == 3)
            && !parent.is_integers(key.columns[0])
            && values.counted.values().all(|(text, _)| text.len() != 1);
    }
    let Some([(low, _), _]) = &target.ends else { return false };
    // The key's range would not tell, since a few far values stretch it.
    let is_sparse = || {
        let some =
            Vec::from_iter(values.prints.iter().filter(|&&it| is_integer(it)).take(NEIGHBOURS));
        let next = some.iter().flat_map(|&&print| print + 1..=print + 4);
        let held = next.filter(|print| key.prints(parent).binary_search(print).is_ok());
        held.count() * 5 < some.len() * 4 * 2
    };
    distinct >= 20 && (*low >= 10_000.0 && child.names[at].suffix != Suffix::None || is_sparse())
}

/// Whether several values reach well into a key, as they would not by chance into a far larger one.
fn fills(child: &Side<'_>, at: usize, parent: &Side<'_>, key: usize) -> bool {
    matches!(
        (reach(child, at), reach(parent, key)),
        (Some((3.., _, end)), Some((.., last))) if end >= last * 0.5
    )
}

/// A column's distinct values, its rows with a value, and its greatest number.
fn reach(side: &Side<'_>, at: usize) -> Option<(u64, u64, f64)> {
    let values = &side.sample?.columns[at];
    Some((values.distinct?, values.filled(), values.ends.as_ref()?[1].0))
}

/// Whether an id that recurs takes most of a key's values, up to its end, as `client_id` may those of `accounts`.
fn spans(child: &Side<'_>, at: usize, parent: &Side<'_>, key: usize) -> bool {
    let (Some((distinct, rows, end)), Some((keys, _, last))) =
        (reach(child, at), reach(parent, key))
    else {
        return false;
    };
    let name = &child.names[at];
    let is_short_form = matches!((&name.stem[..], parent.noun.last()), ([short], Some(long)) if abbreviates(short, long));
    (name.suffix == Suffix::Id || is_short_form && !name.is_plural)
        && parent.names[key].is_key_of(&parent.noun)
        && !std::ptr::eq(child, parent)
        && distinct >= 50
        && rows >= distinct * 3 / 2
        && distinct * 2 >= keys
        && end >= last * 0.9
}

fn compound_join(child: &Side<'_>, parent: &Side<'_>, key: &Key) -> Option<Vec<usize>> {
    let sample = child.sample.filter(|_| key.is_known(parent))?;
    let counterpart = |&target: &usize| {
        let all = || (0..child.names.len()).filter(|&at| !sample.columns[at].prints.is_empty());
        let (name, own) = (words(&parent.table.definition.columns[target].name), |at: usize| {
            words(&child.table.definition.columns[at].name)
        });
        let pointing = all().find(|&at| {
            parent.names[target].is_key_of(&parent.noun)
                && child.agreement(at, parent, target) == Agreement::Full
        });
        let is_generic = parent.names[target].stem.is_empty();
        pointing
            .or_else(|| all().find(|&at| !is_generic && own(at) == name))
            .or_else(|| all().find(|&at| !is_generic && own(at).ends_with(&name)))
    };
    let columns: Vec<usize> = key.columns.iter().map(counterpart).collect::<Option<_>>()?;
    // Tables of one grain are peers, and the smaller points at the larger.
    let is_peer =
        columns.len() == child.grain.len() && columns.iter().all(|at| child.grain.contains(at));
    let is_larger = (sample.rows, &parent.table.relation.name)
        >= (parent.sample?.rows, &child.table.relation.name);
    (!(is_peer && is_larger) && trial(sample, &columns, key.prints(parent)) >= 0.8)
        .then_some(columns)
}

/// The share of some rows with a value in `columns` that `key` holds.
pub fn trial(sample: &Sample, columns: &[usize], key: &[Print]) -> f64 {
    let filled = columns
        .iter()
        .map(|&at| sample.columns[at].filled() - sample.columns[at].empties)
        .min()
        .unwrap_or(0);
    // An odd stride does not fall in step with rows that alternate.
    let rows = (0..sample.rows as usize).step_by((filled as usize / TRIAL_ROWS) | 1);
    let prints =
        rows.map(|row| tuple(sample, columns, row)).filter(|print| ![NULL, EMPTY].contains(print));
    let (found, all) = prints.fold((0, 0), |(found, all), print| {
        (found + u64::from(key.binary_search(&print).is_ok()), all + 1)
    });
    found as f64 / all.max(1) as f64
}

/// Whether a column meets a key of which only a sample is known.
fn overlaps(sample: &Sample, at: usize, key: &[Print]) -> bool {
    let is_within = |print: Print| {
        is_integer(print)
            && key
                .first()
                .zip(key.last())
                .is_some_and(|(low, high)| (*low..=*high).contains(&print))
    };
    let mut prints =
        sample.columns[at].prints.iter().filter(|print| ![NULL, EMPTY].contains(print));
    prints.any(|&print| is_within(print) || key.binary_search(&print).is_ok())
}

fn describe(child: &Side<'_>, columns: &[usize], parent: &Side<'_>, key: &Key) -> Join {
    let names = |side: &Side<'_>, places: &[usize]| {
        places.iter().map(|&at| side.table.definition.columns[at].sql_name.clone()).collect()
    };
    let mut join = Join {
        table: child.table.relation.sql_name.clone(),
        columns: names(child, columns),
        references: parent.table.relation.sql_name.clone(),
        referenced_columns: names(parent, &key.columns),
        unmatched_share: None,
        most_per_key: None,
        unmatched: Vec::new(),
        unmatched_rows: 0,
        is_parent_limited: parent.table.definition.row_security,
    };
    let Some(sample) = child.sample.filter(|_| columns.iter().all(|&at| child.has_values(at)))
    else {
        return join;
    };
    let mut prints = Vec::from_iter(
        (0..sample.rows as usize).map(|row| tuple(sample, columns, row)).filter(|&it| it != NULL),
    );
    prints.sort_unstable();
    let is_checked = key.is_known(parent);
    let (mut most, mut strays) = (0, HashMap::new());
    for run in prints.chunk_by(|one, other| one == other) {
        if !is_checked || key.prints(parent).binary_search(&run[0]).is_ok() {
            most = most.max(run.len() as u64);
        } else {
            join.unmatched_rows += run.len() as u64;
            if strays.len() < MAX_UNMATCHED_COUNTED || run.len() > 1 {
                strays.insert(run[0], run.len() as u64);
            }
        }
    }
    join.most_per_key = sample.is_whole.then_some(most);
    join.unmatched_share = is_checked.then(|| share(join.unmatched_rows, prints.len() as u64));
    if let [at] = *columns {
        let text = |(print, rows): (Print, u64)| {
            let known = sample.columns[at].counted.get(&print).map(|(text, _)| text.to_string());
            let text = known
                .or_else(|| is_integer(print).then(|| print.to_string()))
                .or((print == EMPTY).then(String::new))?;
            Some((sample.columns[at].privacy.show(&text).into_owned(), rows))
        };
        join.unmatched = strays.into_iter().filter_map(text).collect();
        join.unmatched.sort_by(|one, other| (other.1, &one.0).cmp(&(one.1, &other.0)));
        join.unmatched.truncate(MAX_UNMATCHED_SHOWN);
    }
    join
}
