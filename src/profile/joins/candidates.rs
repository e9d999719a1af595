//! The keys that a column may point at, going by its name or by its values.

use std::collections::HashMap;

use super::target::Target;
use crate::profile::keys::Keyed;
use crate::profile::names::{ColumnName, is_same_noun, stem};
use crate::profile::sample::{EMPTY, Fingerprint, NULL};

/// The words with which a row points at another of its own table.
const RELATIVES: &str = "parent manager supervisor reports previous prev merged replaced reply";
/// The lengths of a short form such as `cust`.
const ABBREVIATIONS: std::ops::RangeInclusive<usize> = 3..=5;
/// A shorter noun ends many a word by chance.
const MIN_RUN_TOGETHER: usize = 4;
/// How many of a column's rows are looked for in every key.
const PROBES: usize = 8;
/// A value that lies in more keys than this singles none out.
const MAX_HOLDERS: usize = 8;

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Agreement {
    None,
    /// `cust_id` for `customers`, `sale_id` for `sale_headers`, or `parent_id` for the table's own key.
    Loose,
    /// `billing_address_id` for `addresses`, or `user_id` for `auth_users`.
    Close,
    /// `customer_id` for `customers`, or the name of just one table's key.
    Full,
}

pub type Candidate<'a> = (&'a Target<'a>, Agreement);

/// The targets, by all that may lead to them.
#[derive(Default)]
pub struct Candidates<'a> {
    /// By the stem of a table's noun or of a part of it, with that text.
    by_noun: HashMap<String, Vec<(String, Candidate<'a>)>>,
    by_key_name: HashMap<&'a str, Vec<&'a Target<'a>>>,
    /// By the table's position.
    primary: HashMap<usize, &'a Target<'a>>,
    /// Only for the values that [`probes`] picks.
    by_value: HashMap<Fingerprint, Vec<&'a Target<'a>>>,
}

impl<'a> Candidates<'a> {
    pub fn new(tables: &[Keyed<'_>], targets: &'a [Target<'a>]) -> Self {
        let columns = tables.iter().flat_map(|it| (0..it.names.len()).map(move |at| (it, at)));
        let by_value = columns.flat_map(|(table, at)| probes(table, at)).map(|it| (it, Vec::new()));
        let mut all = Self { by_value: by_value.collect(), ..Self::default() };
        for target in targets {
            for (noun, agreement) in nouns(target) {
                all.by_noun.entry(stem(&noun)).or_default().push((noun, (target, agreement)));
            }
            if target.is_primary {
                all.primary.insert(target.position, target);
                all.by_key_name.entry(&target.name().whole).or_default().push(target);
            }
            // Names and titles recur in many tables, so only a key's values speak for themselves.
            let is_key = target.is_primary || target.keyed.is_own_id(target.column);
            let values = target.keyed.values(target.column).filter(|_| is_key);
            for value in values.iter().flat_map(|values| &values.fingerprints) {
                let holders = all.by_value.get_mut(value).filter(|it| it.len() <= MAX_HOLDERS);
                holders.into_iter().for_each(|holders| holders.push(target));
            }
        }
        all
    }

    /// For the column `at` of the table at `position`.
    pub fn of(&self, position: usize, table: &Keyed<'_>, at: usize) -> Vec<Candidate<'a>> {
        let name = &table.names[at];
        let mut found = Vec::new();
        for (ending, at_best) in endings(name) {
            let known = self.by_noun.get(&stem(&ending)).into_iter().flatten();
            for &(_, (target, as_noun)) in known.filter(|(noun, _)| is_same_noun(noun, &ending)) {
                // A part of a table's name says little, so the key's own name must not speak against it.
                let key = target.name().subject.concat();
                let fits_key =
                    name.marker.is_some() && (key.is_empty() || key.starts_with(&ending));
                let is_meant = as_noun == Agreement::Full || fits_key && at_best == Agreement::Full;
                // `order_no` in `orders` is its own number.
                let is_own_name = target.position == position && at_best == Agreement::Full;
                found.extend((is_meant && !is_own_name).then_some((target, as_noun.min(at_best))));
            }
        }
        // Where several tables have a key of one name, each may number its own rows by it. And where a
        // table bears that name, the one with the key only extends it.
        if let Some(&[only]) = self.by_key_name.get(&*name.whole).map(Vec::as_slice)
            && !name.subject.is_empty()
            && found.iter().all(|&(_, agreement)| agreement < Agreement::Close)
        {
            found.push((only, Agreement::Full));
        }
        if let ([word], Some(_)) = (&name.subject[..], name.marker)
            && RELATIVES.split(' ').any(|relative| relative == word)
        {
            found.extend(self.primary.get(&position).map(|&own| (own, Agreement::Loose)));
        }
        let holders = probes(table, at).filter_map(|value| self.by_value.get(&value));
        let mut holders = Vec::from_iter(holders.filter(|it| it.len() <= MAX_HOLDERS).flatten());
        holders.sort_by_key(|target| (target.position, target.column));
        holders.dedup_by_key(|target| (target.position, target.column));
        found.extend(holders.into_iter().map(|&target| (target, Agreement::None)));
        found
    }
}

/// Values from all over a column. Integers lie in many a key by chance, so they give none.
fn probes(table: &Keyed<'_>, at: usize) -> impl Iterator<Item = Fingerprint> {
    let values = table.values(at).filter(|_| table.can_join(at) && !table.holds_integers(at));
    values.into_iter().flat_map(|values| {
        let filled = values.fingerprints.iter().copied().filter(|it| ![NULL, EMPTY].contains(it));
        filled.step_by(values.filled() as usize / PROBES + 1)
    })
}

/// The noun of a target's table, and for its key the parts of that noun too.
fn nouns(target: &Target<'_>) -> Vec<(String, Agreement)> {
    let (words, whole) = (&target.keyed.noun, target.keyed.noun.concat());
    let mut all = vec![(whole.clone(), Agreement::Full)];
    if target.is_primary {
        all.extend((1..words.len()).map(|from| (words[from..].concat(), Agreement::Close)));
        all.extend((1..words.len()).map(|to| (words[..to].concat(), Agreement::Loose)));
        all.extend(
            ABBREVIATIONS.filter_map(|to| Some((whole.get(..to)?.into(), Agreement::Loose))),
        );
    }
    all
}

/// The subject of a name, and for a reference its endings too, each with the best agreement it can give.
fn endings(name: &ColumnName) -> Vec<(String, Agreement)> {
    let Some(last) = name.subject.last() else { return Vec::new() };
    let mut all = vec![(name.subject.concat(), Agreement::Full)];
    if name.marker.is_some() {
        let words = (1..name.subject.len()).map(|from| name.subject[from..].concat());
        all.extend(words.map(|text| (text, Agreement::Close)));
        let cuts = (MIN_RUN_TOGETHER..=last.len().saturating_sub(MIN_RUN_TOGETHER))
            .filter_map(|at| last.get(at..));
        all.extend(cuts.map(|text| (text.to_owned(), Agreement::Loose)));
    }
    all
}
