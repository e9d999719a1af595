//! One join, with what the rows say of it.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::target::Values;
use crate::catalog::ForeignKey;
use crate::profile::keys::Keyed;
use crate::profile::sample::{NULL, fingerprint, share};

const MAX_UNMATCHED_SHOWN: usize = 3;
/// Chains are followed no further than this.
const MAX_CHAIN: usize = 8;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Basis {
    /// A foreign key that every row obeys.
    Enforced,
    /// A foreign key that rows may break: it is not validated, or does not cover the table's children.
    Unenforced,
    Inferred,
}

/// The most steps that can be taken along a join from a table to itself.
#[derive(Clone, Copy, Debug)]
pub enum Chain {
    Steps(usize),
    LongOrLooped,
}

/// Serializes as a foreign key does, and with its evidence.
#[derive(Debug, Serialize)]
pub struct Join {
    pub table: String,
    pub columns: Vec<String>,
    pub references: String,
    pub referenced_columns: Vec<String>,
    /// Whether every row of both tables was compared.
    pub exact: bool,
    /// Of the rows that have a value. `None` where the other table was not read whole.
    pub unmatched_share: Option<f64>,
    /// The most rows that match one key, under `exact`.
    pub most_per_key: Option<u64>,
    /// The most common unmatched values that may be shown, each with the rows that were seen to hold it.
    pub unmatched: Vec<(String, u64)>,
    #[serde(skip)]
    pub basis: Basis,
    /// The other table's position among all, if it is there.
    #[serde(skip)]
    pub parent: Option<usize>,
    #[serde(skip)]
    pub to_primary_key: bool,
    /// Among the rows that were read.
    #[serde(skip)]
    pub matched_rows: u64,
    #[serde(skip)]
    pub unmatched_rows: u64,
    #[serde(skip)]
    pub chain: Option<Chain>,
}

/// A table's position among all, and the positions of some of its columns.
pub type End<'a> = (usize, &'a [usize]);

impl Join {
    pub fn inferred(tables: &[Keyed<'_>], child: End<'_>, parent: End<'_>) -> Self {
        let names = |(table, columns): End<'_>| {
            let table = tables[table].table;
            let columns = columns.iter().map(|&at| table.columns()[at].sql_name.clone());
            (table.relation.sql_name.clone(), columns.collect())
        };
        let mut join = Self::unmeasured(names(child), names(parent), Basis::Inferred);
        join.measure(tables, child, parent);
        join
    }

    /// `parent` is the position of the table that `key` references.
    pub fn declared(
        tables: &[Keyed<'_>],
        child: usize,
        key: &ForeignKey,
        parent: Option<usize>,
    ) -> Self {
        let own = tables[child].table;
        let is_enforced = key.validated && !own.definition.has_children;
        let mut join = Self::unmeasured(
            (key.table.clone(), key.columns.clone()),
            (key.references.clone(), key.referenced_columns.clone()),
            if is_enforced { Basis::Enforced } else { Basis::Unenforced },
        );
        join.to_primary_key = key.to_primary_key;
        if let Some(parent) = parent
            && let Some(columns) = own.positions(&key.columns)
            && let Some(referenced) = tables[parent].table.positions(&key.referenced_columns)
        {
            join.measure(tables, (child, &columns), (parent, &referenced));
        }
        join
    }

    fn unmeasured(
        child: (String, Vec<String>),
        parent: (String, Vec<String>),
        basis: Basis,
    ) -> Self {
        Self {
            table: child.0,
            columns: child.1,
            references: parent.0,
            referenced_columns: parent.1,
            exact: false,
            unmatched_share: None,
            most_per_key: None,
            unmatched: Vec::new(),
            basis,
            parent: None,
            to_primary_key: false,
            matched_rows: 0,
            unmatched_rows: 0,
            chain: None,
        }
    }

    fn measure(&mut self, tables: &[Keyed<'_>], (child, columns): End<'_>, (parent, key): End<'_>) {
        self.parent = Some(parent);
        let is_self_join = child == parent;
        let (child, parent) = (&tables[child], &tables[parent]);
        let is_exact = |table: &Keyed<'_>, columns: &[usize]| {
            table.sample.is_some_and(|it| columns.iter().all(|&at| it.columns[at].summary.exact))
        };
        let Some(values) = Values::of(child, columns) else { return };
        let whole_parent =
            Some(parent).filter(|it| it.sample.is_some_and(|sample| sample.is_whole()));
        let keys = match self.basis {
            Basis::Enforced => Values::of(child, columns),
            _ => whole_parent.and_then(|parent| Values::of(parent, key)),
        };
        let Some(keys) = keys else { return };
        let overlap = values.overlap(&keys);
        self.exact =
            is_exact(child, columns) && (self.basis == Basis::Enforced || is_exact(parent, key));
        (self.matched_rows, self.unmatched_rows) =
            (overlap.matched_rows, overlap.rows - overlap.matched_rows);
        self.unmatched_share = Some(share(self.unmatched_rows, overlap.rows));
        self.most_per_key = self.exact.then_some(overlap.most);

        let (&[at], &[key], Some(sample)) = (columns, key, child.sample) else { return };
        let shown = sample.columns[at].summary.values.iter().filter_map(|text| {
            let value = fingerprint(&child.table.columns()[at], text);
            (!keys.contains(value)).then(|| {
                (text.clone(), values.all().iter().filter(|&&it| it == value).count() as u64)
            })
        });
        self.unmatched = shown.take(MAX_UNMATCHED_SHOWN).collect();
        if is_self_join && self.exact {
            let [from, to] = [key, at].map(|at| sample.columns[at].fingerprints.iter().copied());
            self.chain = longest_chain(
                from.zip(to).filter(|&(from, to)| to != NULL && to != from).collect(),
            );
        }
    }
}

/// `steps` leads from each row's key to the key that it points at.
fn longest_chain(steps: HashMap<i64, i64>) -> Option<Chain> {
    let levels = std::iter::successors(Some(HashSet::<_>::from_iter(steps.values())), |level| {
        Some(level.iter().filter_map(|at| steps.get(at)).collect())
    });
    match levels.take_while(|level| !level.is_empty()).take(MAX_CHAIN + 1).count() {
        0 => None,
        length @ ..=MAX_CHAIN => Some(Chain::Steps(length)),
        _ => Some(Chain::LongOrLooped),
    }
}
