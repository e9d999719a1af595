//! One join, with what the rows say of it.

use serde::Serialize;

use super::target::Overlap;
use crate::catalog::ForeignKey;
use crate::profile::keys::Keyed;
use crate::profile::sample::{fingerprint, share};

const MAX_UNMATCHED_SHOWN: usize = 3;

/// Serializes as a foreign key does, and with its evidence.
#[derive(Debug, Default, Serialize)]
pub struct Join {
    /// It is validated only if every row must obey it.
    #[serde(flatten)]
    pub key: ForeignKey,
    /// Whether every row of both tables was compared.
    pub exact: bool,
    /// Of the rows that have a value. `None` where the other table was not read whole.
    pub unmatched_share: Option<f64>,
    /// The most rows that match one key, under `exact`.
    pub most_per_key: Option<u64>,
    /// The most common unmatched values that may be shown, each with the rows that were seen to hold it.
    pub unmatched: Vec<(String, u64)>,
    #[serde(skip)]
    pub is_inferred: bool,
    /// The other table's position among all, if it is there.
    #[serde(skip)]
    pub parent: Option<usize>,
    /// Among the rows that were read.
    #[serde(skip)]
    pub matched_rows: u64,
    #[serde(skip)]
    pub unmatched_rows: u64,
}

impl Join {
    /// From `columns` of `child` to the `key` of the table at `parent`.
    pub fn inferred(
        child: &Keyed<'_>,
        columns: &[usize],
        tables: &[Keyed<'_>],
        parent: usize,
        key: &[usize],
    ) -> Self {
        let key = ForeignKey {
            table: child.table.relation.sql_name.clone(),
            columns: child.table.sql_names(columns),
            references: tables[parent].table.relation.sql_name.clone(),
            referenced_columns: tables[parent].table.sql_names(key),
            ..ForeignKey::default()
        };
        Self { is_inferred: true, ..Self::declared(child, key, tables, Some(parent)) }
    }

    pub fn declared(
        child: &Keyed<'_>,
        mut key: ForeignKey,
        tables: &[Keyed<'_>],
        parent: Option<usize>,
    ) -> Self {
        key.validated &= !child.table.definition.has_children;
        let mut join = Self { key, parent, ..Self::default() };
        parent.and_then(|parent| join.measure(child, &tables[parent]));
        join
    }

    /// `None` where the rows cannot tell.
    fn measure(&mut self, child: &Keyed<'_>, parent: &Keyed<'_>) -> Option<()> {
        let columns = child.table.positions(&self.key.columns)?;
        let key = parent.table.positions(&self.key.referenced_columns)?;
        let values = child.sorted(&columns)?;
        let keys = match self.key.validated {
            true => values.clone(),
            false => parent.sorted(&key).filter(|_| parent.is_whole())?,
        };
        let overlap = Overlap::of(&values, &keys);
        self.exact = child.is_exact(&columns) && (self.key.validated || parent.is_exact(&key));
        self.matched_rows = overlap.matched_rows;
        self.unmatched_rows = overlap.rows - overlap.matched_rows;
        self.unmatched_share = Some(share(self.unmatched_rows, overlap.rows));
        self.most_per_key = self.exact.then_some(overlap.most);

        let &[at] = &columns[..] else { return Some(()) };
        let unmatched = child.values(at)?.summary.values.iter().filter_map(|text| {
            let value = fingerprint(&child.table.columns()[at], text);
            let rows = || values.iter().filter(|&&it| it == value).count() as u64;
            keys.binary_search(&value).is_err().then(|| (text.clone(), rows()))
        });
        self.unmatched = unmatched.take(MAX_UNMATCHED_SHOWN).collect();
        Some(())
    }
}
