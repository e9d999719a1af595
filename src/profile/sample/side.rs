//! A table as one side of a join: its keys, and what its columns' names point at.

use super::grain::tuple;
use super::print::Print;
use super::read::Sample;
use crate::catalog::privacy::Privacy;
use crate::catalog::words::{Name, Suffix, abbreviates, is_same, noun, root, words};
use crate::catalog::{Family, Table};

/// Words with which a row points at another of its own table.
const KIN: &[&str] = &[
    "parent",
    "manager",
    "reports",
    "supervisor",
    "boss",
    "previous",
    "prev",
    "referred",
    "referrer",
    "merged",
    "duplicate",
    "dup",
    "reply",
    "replaced",
    "superseded",
    "successor",
    "predecessor",
    "reverses",
    "reversal",
    "reopened",
    "renewed",
    "renewal",
];
/// What someone is to a row, and the tables in which such people are kept.
const ROLES: &[&str] = &["manager", "owner", "rep", "agent", "assignee", "author", "approver"];
const STAFF: &[&str] = &["staff", "employee", "personnel", "people", "person", "user"];

const CODE_LIST_ROWS: u64 = 50;

/// How surely a column's name means a key.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Agreement {
    None,
    /// `owner_id` or `approved_by` for `employees`.
    Role,
    /// `cust_id`, or `parent_id` for the table's own key.
    Likely,
    /// `billing_address_id`, or the key's own name.
    Close,
    /// `customer_id` for `customers`.
    Full,
}

/// A table, with what is known of it.
pub struct Side<'a> {
    pub table: &'a Table,
    pub sample: Option<&'a Sample>,
    pub noun: Vec<String>,
    pub names: Vec<Name>,
    pub grain: &'a [usize],
}

/// Columns that rows can point at.
pub struct Key {
    pub side: usize,
    pub columns: Vec<usize>,
    /// Sorted, and empty if the table was not read.
    prints: std::sync::OnceLock<Vec<Print>>,
    /// Whether it is a key by more than being unique.
    pub is_meant: bool,
}

impl<'a> Side<'a> {
    pub fn new(table: &'a Table, sample: Option<&'a Sample>, grain: &'a [usize]) -> Self {
        let names =
            table.definition.columns.iter().map(|column| Name::of_column(&column.name)).collect();
        Self {
            table,
            sample: sample.filter(|it| it.rows > 0),
            noun: noun(&table.relation.name),
            names,
            grain,
        }
    }

    pub fn keys(&self, side: usize) -> Vec<Key> {
        let key = |columns: Vec<usize>, is_meant| Key {
            side,
            columns,
            prints: Default::default(),
            is_meant,
        };
        let single = |at: usize| {
            let (name, values) = (&self.names[at], self.sample.map(|sample| &sample.columns[at]));
            let is_declared = self.table.unique_columns().any(|columns| columns == [at]);
            let is_meant = is_declared || self.grain == [at] || name.is_key_of(&self.noun);
            // An id with a few repeats is still what others point at, unless its table has a better key.
            let is_qualified = self.grain.len() > 1 && self.grain[1..].contains(&at);
            let may_repeat = name.is_id() && (is_meant || self.grain.is_empty()) && !is_qualified;
            let is_fit = values.and_then(|it| Some((it.repeats()?, it.filled()))).map_or(
                self.sample.is_none() && is_meant,
                |(repeats, filled)| {
                    filled > 0 && if may_repeat { repeats * 5 <= filled } else { repeats == 0 }
                },
            );
            let family = self.table.definition.columns[at].family;
            (is_fit
                && family != Family::Time
                && (is_meant || name.is_id() || family != Family::Number))
                .then(|| key(vec![at], is_meant))
        };
        let compound = (self.grain.len() > 1).then(|| key(self.grain.to_vec(), true));
        (0..self.names.len()).filter_map(single).chain(compound).collect()
    }

    pub fn has_values(&self, at: usize) -> bool {
        self.sample.is_some_and(|sample| sample.columns[at].filled() > sample.columns[at].empties)
    }

    pub fn is_integers(&self, at: usize) -> bool {
        match self.sample.filter(|_| self.has_values(at)).map(|sample| &sample.columns[at]) {
            Some(values) => values.integers * 2 > values.filled(),
            None => self.table.definition.columns[at].family == Family::Number,
        }
    }

    /// How surely our column `at` means the column `key` of `parent`.
    pub fn agreement(&self, at: usize, parent: &Self, key: usize) -> Agreement {
        let (name, key_name, is_own) =
            (&self.names[at], &parent.names[key], std::ptr::eq(self, parent));
        // `DEPTNO`, or the `status` of a list of codes, is a key with no word to say so.
        if let ([word], Suffix::None) = (&name.stem[..], name.suffix)
            && name == key_name
            && parent.grain == [key]
            && self.is_integers(at)
            && (["no", "nr", "nbr", "num"].iter().any(|end| word.ends_with(end))
                || key == 0 && parent.sample.is_some_and(|it| it.rows <= CODE_LIST_ROWS))
        {
            return Agreement::Likely;
        }
        let can_point = match name.suffix {
            _ if !self.is_integers(at) => true,
            Suffix::Id | Suffix::Pointer => true,
            Suffix::Number => key_name.suffix == Suffix::Number,
            // `tracks` counts them.
            Suffix::None => !name.is_plural && is_same(&name.stem, &parent.noun),
        };
        let is_among = |word: Option<&String>, list: &[&str]| {
            word.is_some_and(|word| list.iter().any(|it| root(it) == *word))
        };
        let is_role = !name.is_plural && is_among(name.stem.last(), ROLES)
            || words(&self.table.definition.columns[at].name).last().is_some_and(|it| it == "by");
        let is_staff = is_among(parent.noun.last(), STAFF) && key_name.is_key_of(&parent.noun);
        let at_least = if is_role && is_staff { Agreement::Role } else { Agreement::None };
        let Some(last) = name.stem.last().filter(|_| can_point) else { return at_least };
        let is_marked = name.suffix != Suffix::None;
        // `order_id` means no `customer_id` that happens to be unique among the orders.
        let is_parents = key_name.stem.is_empty()
            || key_name.is_key_of(&parent.noun)
            || parent.grain == [key] && !key_name.is_id()
            || !key_name.is_id() && !self.is_integers(at)
            || key_name
                .stem
                .last()
                .zip(parent.noun.last())
                .is_some_and(|(short, long)| abbreviates(short, long));
        let is_key_name = !key_name.stem.is_empty()
            && name.stem.ends_with(&key_name.stem)
            && name.suffix == key_name.suffix;
        match () {
            () if is_own
                && KIN.iter().any(|word| name.stem.contains(&root(word)))
                && is_parents =>
            {
                Agreement::Likely
            }
            () if is_parents && is_same(&name.stem, &parent.noun) => Agreement::Full,
            () if is_parents
                && is_marked
                && (name.stem.ends_with(&parent.noun) || parent.noun.ends_with(&name.stem)) =>
            {
                Agreement::Close
            }
            () if is_key_name
                && (name.is_id()
                    || name.stem == key_name.stem
                        && Privacy::of("", &self.table.definition.columns[at].name)
                            == Privacy::Closed) =>
            {
                Agreement::Close
            }
            () if is_parents
                && is_marked
                && parent.noun.last().is_some_and(|word| abbreviates(last, word)) =>
            {
                Agreement::Likely
            }
            () => at_least,
        }
    }

    /// Whether any column's name points at `parent`, or hints at it so that the values could decide.
    pub fn might_join(&self, parent: &Self) -> bool {
        let keys = || (0..parent.names.len()).filter(|&key| key == 0 || parent.names[key].is_id());
        self.names.iter().enumerate().filter(|(_, name)| !name.stem.is_empty()).any(|(at, name)| {
            let is_in_noun = |word: &String| parent.noun.iter().any(|it| abbreviates(word, it));
            keys().any(|key| self.agreement(at, parent, key) > Agreement::None)
                || name.stem.iter().all(is_in_noun)
                || parent.names.first().is_some_and(|first| first.stem == name.stem)
        })
    }
}

impl Key {
    /// Whether all of its values were read.
    pub fn is_known(&self, side: &Side<'_>) -> bool {
        side.sample.is_some_and(|sample| {
            sample.is_whole && self.columns.iter().all(|&at| !sample.columns[at].prints.is_empty())
        })
    }

    pub fn prints(&self, side: &Side<'_>) -> &[Print] {
        self.prints.get_or_init(|| {
            let Some(sample) = side.sample else { return Vec::new() };
            let mut all = Vec::from_iter(
                (0..sample.rows as usize).map(|row| tuple(sample, &self.columns, row)),
            );
            all.sort_unstable();
            all
        })
    }
}
