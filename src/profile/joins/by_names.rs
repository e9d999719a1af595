//! The keys that a column's name may mean.

use std::collections::HashMap;

use super::target::Target;
use crate::profile::keys::Keyed;
use crate::profile::names::{ColumnName, is_same_noun, stem};

/// The words with which a row points at another of its own table.
const RELATIVES: &[&str] = &[
    "parent",
    "manager",
    "supervisor",
    "reports",
    "previous",
    "prev",
    "merged",
    "replaced",
    "reply",
];
/// The lengths of a short form such as `cust`.
const ABBREVIATIONS: std::ops::RangeInclusive<usize> = 3..=5;
/// A shorter noun ends many a word by chance.
const MIN_RUN_TOGETHER: usize = 4;

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Agreement {
    None,
    /// `cust_id` for `customers`, `sale_id` for `sale_headers`, or `parent_id` for the table's own key.
    Loose,
    /// The name of the key of several tables, which may each number their own rows by it.
    Shared,
    /// `billing_address_id` for `addresses`, or `user_id` for `auth_users`.
    Close,
    /// `customer_id` for `customers`, or the name of just one table's key.
    Full,
}

/// Targets, each as its position in a list, by the names that lead to them.
#[derive(Default)]
pub struct NameIndex {
    /// By the stem of a table's noun or of a part of it: that text, how well it names the table, and a target.
    by_noun: HashMap<String, Vec<(String, Agreement, usize)>>,
    by_key_name: HashMap<String, Vec<usize>>,
    /// By the table's position.
    primary: HashMap<usize, usize>,
}

impl NameIndex {
    pub fn new(targets: &[Target<'_>]) -> Self {
        let mut index = Self::default();
        for (at, target) in targets.iter().enumerate() {
            let (noun, key) = (&target.table.noun, &target.table.names[target.column]);
            let whole = noun.concat();
            let tails = (1..noun.len()).map(|from| (noun[from..].concat(), Agreement::Close));
            let heads = (1..noun.len()).map(|to| noun[..to].concat());
            let short = ABBREVIATIONS.filter_map(|length| Some(whole.get(..length)?.to_owned()));
            let starts = heads.chain(short).map(|text| (text, Agreement::Loose));
            let parts = tails.chain(starts).filter(|_| target.is_primary);
            for (text, agreement) in [(whole.clone(), Agreement::Full)].into_iter().chain(parts) {
                index.by_noun.entry(stem(&text)).or_default().push((text, agreement, at));
            }
            if target.is_primary {
                index.primary.insert(target.position, at);
            }
            if target.is_primary && !key.subject.is_empty() {
                index.by_key_name.entry(key.whole.clone()).or_default().push(at);
            }
        }
        index
    }

    /// The targets that the column `at` of the table at `position` may mean.
    pub fn candidates(
        &self,
        targets: &[Target<'_>],
        (position, table): (usize, &Keyed<'_>),
        at: usize,
    ) -> Vec<(usize, Agreement)> {
        let name = &table.names[at];
        let mut found = Vec::new();
        for (text, at_best) in endings(name) {
            let entries = self.by_noun.get(&stem(&text)).into_iter().flatten();
            for &(_, as_noun, target) in entries.filter(|(noun, ..)| is_same_noun(noun, &text)) {
                let key = &targets[target].table.names[targets[target].column];
                let agreement = match (as_noun, at_best) {
                    (Agreement::Full, _) => at_best,
                    // A part of a table's name says little, so the key's own name must not speak against it.
                    _ if name.marker.is_none() || !fits_key(&text, key) => continue,
                    (_, Agreement::Full) => as_noun,
                    (Agreement::Close, Agreement::Close) => Agreement::Loose,
                    _ => continue,
                };
                // `order_no` in `orders` is its own number.
                if targets[target].position != position || at_best != Agreement::Full {
                    found.push((target, agreement));
                }
            }
        }
        let namesakes = self.by_key_name.get(&name.whole).map_or(&[][..], Vec::as_slice);
        let agreement = if namesakes.len() == 1 { Agreement::Full } else { Agreement::Shared };
        let others = namesakes.iter().filter(|&&target| targets[target].position != position);
        found.extend(others.map(|&target| (target, agreement)));

        if name.marker.is_some()
            && name.subject.iter().any(|word| RELATIVES.contains(&word.as_str()))
        {
            let is_only_relative = name.subject.len() == 1;
            let own_key = self.primary.get(&position).filter(|_| is_only_relative);
            found.extend(own_key.map(|&target| (target, Agreement::Loose)));
        }
        found
    }
}

/// The subject of a name and each of its endings, with the best agreement that it can give.
fn endings(name: &ColumnName) -> Vec<(String, Agreement)> {
    let mut all = vec![(name.subject.concat(), Agreement::Full)];
    if let (Some(last), Some(_)) = (name.subject.last(), name.marker) {
        let words = (1..name.subject.len()).map(|from| name.subject[from..].concat());
        all.extend(words.map(|text| (text, Agreement::Close)));
        let cuts = last.char_indices().skip(MIN_RUN_TOGETHER).map(|(at, _)| &last[at..]);
        let cuts = cuts.filter(|text| text.len() >= MIN_RUN_TOGETHER);
        all.extend(cuts.map(|text| (text.to_owned(), Agreement::Loose)));
    }
    all.retain(|(text, _)| !text.is_empty());
    all
}

fn fits_key(subject: &str, key: &ColumnName) -> bool {
    let own = key.subject.concat();
    own.is_empty() || own.starts_with(subject) || own.ends_with(subject) && key.subject.len() > 1
}
