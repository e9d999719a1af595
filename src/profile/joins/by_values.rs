//! The keys that hold a column's values, whatever its name.

use std::collections::HashMap;

use super::target::{Overlap, Target};
use crate::profile::keys::Keyed;
use crate::profile::sample::{EMPTY, Fingerprint, NULL, is_integer};

/// How many of a column's rows are looked for in every key.
const PROBES: usize = 8;
/// Values that lie in more keys than this single none out.
const MAX_HOLDERS: usize = 8;
/// So much text does not match by chance: three airport codes, five of states, or one uuid.
const MIN_MATCHED_BYTES: u64 = 9;
/// Values this long are random, as uuids are, so even a few in a sample of a key are no accident.
const RANDOM_BYTES: u64 = 32;
const MIN_MATCHED_INTEGERS: u64 = 20;
/// A key is sparse if at most one of this many values is followed by the next integer.
const VALUES_A_NEIGHBOUR: usize = 10;
const MIN_SHARE: f64 = 0.9;

/// By a table's position and a column's, the targets that hold some of its values.
pub fn candidates(
    tables: &[Keyed<'_>],
    targets: &[Target<'_>],
) -> HashMap<(usize, usize), Vec<usize>> {
    let mut probes = HashMap::<Fingerprint, Vec<(usize, usize)>>::new();
    for (position, table) in tables.iter().enumerate() {
        for at in (0..table.names.len()).filter(|&at| table.can_identify(at)) {
            // A number with no word of a key in its name may be a round amount.
            let may_point = !table.holds_integers(at) || table.names[at].marker.is_some();
            let Some(values) = table.values(at).filter(|_| may_point) else { continue };
            let filled = values.fingerprints.iter().filter(|it| ![NULL, EMPTY].contains(it));
            for &value in filled.step_by(values.filled() as usize / PROBES + 1) {
                probes.entry(value).or_default().push((position, at));
            }
        }
    }
    let mut found = HashMap::<_, Vec<usize>>::new();
    for (at, target) in targets.iter().enumerate().filter(|(_, target)| is_telling(target)) {
        let values = target.table.values(target.column).map_or(&[][..], |it| &it.fingerprints);
        for &column in values.iter().filter_map(|value| probes.get(value)).flatten() {
            let holders = found.entry(column).or_default();
            if holders.last() != Some(&at) && holders.len() <= MAX_HOLDERS {
                holders.push(at);
            }
        }
    }
    found.retain(|_, holders| holders.len() <= MAX_HOLDERS);
    found
}

/// Any small integer lies in a key that counts its rows, and names and titles recur in many tables.
fn is_telling(target: &Target<'_>) -> bool {
    let is_sparse = |values: &[Fingerprint]| {
        let neighbours =
            values.windows(2).filter(|pair| is_integer(pair[0]) && pair[0] + 1 == pair[1]);
        target.is_whole() && neighbours.count() * VALUES_A_NEIGHBOUR <= values.len()
    };
    (target.is_primary || target.table.is_own_id(target.column))
        && (!target.table.holds_integers(target.column)
            || target.values().is_some_and(|values| is_sparse(values.all())))
}

/// Whether the column `at` of `table` could not overlap so with `target` by chance.
pub fn is_beyond_chance(
    table: &Keyed<'_>,
    at: usize,
    target: &Target<'_>,
    overlap: Overlap,
) -> bool {
    let shortest = table.values(at).map_or(0, |values| values.shortest as u64);
    let nearly_all_match =
        overlap.share() >= MIN_SHARE && overlap.matched_values * 2 > overlap.values;
    if table.holds_integers(at) {
        return nearly_all_match && overlap.matched_values >= MIN_MATCHED_INTEGERS;
    }
    let is_much_text =
        shortest > 1 && overlap.matched_values.saturating_mul(shortest) >= MIN_MATCHED_BYTES;
    match target.is_whole() {
        true => nearly_all_match && is_much_text || is_random(target) && overlap.share() > 0.5,
        false => is_random(target) && overlap.matched_values > 1,
    }
}

fn is_random(target: &Target<'_>) -> bool {
    target.table.values(target.column).is_some_and(|values| values.shortest as u64 >= RANDOM_BYTES)
}
