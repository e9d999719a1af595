//! A table whose rows are found in a larger one, as those of a backup or of an abandoned import are.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use twox_hash::XxHash3_64;

use super::families::series;
use super::keys::Keyed;
use super::sample::Sample;
use crate::catalog::TypeClass;

/// Small tables share rows by chance, and so do narrow ones that count from 1.
const MIN_ROWS: u64 = 20;
const MIN_COLUMNS: usize = 3;
/// The other table's rows may have been changed or deleted since.
const MIN_SHARE_FOUND: f64 = 0.7;
/// Each table is compared with this many of the largest that start with the same columns.
const MAX_COMPARED: usize = 3;

/// Both tables were read whole, so every figure is exact.
#[derive(Clone, Debug)]
pub struct CopiedRows {
    pub original: String,
    pub rows: u64,
    /// The rows that the original has too, alike in every column that both have.
    pub rows_found: u64,
    pub original_rows: u64,
    /// A column of times, its last day here, and its later one in the original.
    pub ends: Option<(String, [String; 2])>,
}

/// By the copy's position among `tables`.
pub fn copies(tables: &[Keyed<'_>]) -> HashMap<usize, CopiedRows> {
    let mut alike = HashMap::<_, Vec<_>>::new();
    for (position, table) in tables.iter().enumerate() {
        // A parent includes its children's rows by design.
        let is_child = !table.table.relation.storage.parents.is_empty();
        if let Some(sample) =
            table.sample.filter(|it| it.is_whole() && it.rows >= MIN_ROWS && !is_child)
            && let Some(first) = table.table.columns().get(..MIN_COLUMNS)
        {
            let names = Vec::from_iter(first.iter().map(|column| &column.name));
            alike.entry(names).or_default().push((position, table, sample));
        }
    }
    let mut found = HashMap::new();
    for mut group in alike.into_values() {
        group.sort_by_key(|(_, _, sample)| Reverse(sample.rows));
        for &(position, table, sample) in &group {
            let mut largest = group.iter().take(MAX_COMPARED);
            let copy =
                largest.find_map(|&(_, other, rows)| compare((table, sample), (other, rows)));
            found.extend(copy.map(|copy| (position, copy)));
        }
    }
    found
}

fn compare(
    (copy, old): (&Keyed<'_>, &Sample),
    (original, new): (&Keyed<'_>, &Sample),
) -> Option<CopiedRows> {
    let (ours, theirs) = (copy.table.columns(), original.table.columns());
    let [own, other] = [copy, original].map(|it| &it.table.relation);
    // One table a year or a tenant is a family, whatever rows its tables share.
    if series(&own.sql_name) == series(&other.sql_name) {
        return None;
    }
    let shared = ours.iter().enumerate().filter_map(|(at, column)| {
        let counterpart = theirs.iter().position(|it| it.name == column.name)?;
        let are_kept = old.tuples(&[at]).is_some() && new.tuples(&[counterpart]).is_some();
        are_kept.then_some((at, counterpart))
    });
    let shared = Vec::from_iter(shared);
    let shares_most_columns = shared.len() * 4 >= ours.len().max(theirs.len()) * 3;

    let last_day = |sample: &Sample, at: usize| {
        Some(sample.columns[at].summary.range.as_ref()?[1].split(' ').next()?.to_owned())
    };
    let times = shared.iter().filter(|&&(at, _)| ours[at].class == TypeClass::Time);
    let ends = Vec::from_iter(times.filter_map(|&(at, counterpart)| {
        Some((ours[at].sql_name.clone(), [last_day(old, at)?, last_day(new, counterpart)?]))
    }));
    let earlier_end = ends.iter().find(|(_, [here, there])| here < there).cloned();
    let is_behind = if ends.is_empty() { old.rows < new.rows } else { earlier_end.is_some() };
    if !shares_most_columns || !is_behind {
        return None;
    }
    let (columns, counterparts): (Vec<_>, Vec<_>) = shared.into_iter().unzip();
    let known = HashSet::<u64>::from_iter(row_hashes(new, &counterparts));
    let rows_found = row_hashes(old, &columns).filter(|row| known.contains(row)).count() as u64;
    (rows_found as f64 >= old.rows as f64 * MIN_SHARE_FOUND).then(|| CopiedRows {
        original: other.sql_name.clone(),
        rows: old.rows,
        rows_found,
        original_rows: new.rows,
        ends: earlier_end,
    })
}

/// Unlike in a join, NULL is the same as NULL here.
fn row_hashes(sample: &Sample, columns: &[usize]) -> impl Iterator<Item = u64> {
    (0..sample.rows as usize).map(move |row| {
        let cells = columns.iter().map(|&at| sample.columns[at].fingerprints[row].to_ne_bytes());
        cells.fold(0, |hash, cell| XxHash3_64::oneshot_with_seed(hash, &cell))
    })
}
