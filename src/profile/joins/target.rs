//! The columns that rows can point at, and how far other columns' values lie in them.

use std::cell::OnceCell;

use crate::catalog::{RelationKind, TypeClass};
use crate::profile::keys::Keyed;
use crate::profile::sample::{EMPTY, Fingerprint, NULL};

/// The sampled values of some columns, without NULL and in order.
pub struct Values(Vec<Fingerprint>);

#[derive(Clone, Copy, Default)]
pub struct Overlap {
    /// The rows that have a value.
    pub rows: u64,
    pub matched_rows: u64,
    pub values: u64,
    pub matched_values: u64,
    /// The most rows that match one key.
    pub most: u64,
}

pub struct Target<'a> {
    /// The table's position among all.
    pub position: usize,
    pub table: &'a Keyed<'a>,
    pub column: usize,
    /// Whether it is the table's key, and not merely unique.
    pub is_primary: bool,
    values: OnceCell<Option<Values>>,
}

impl Values {
    pub fn of(table: &Keyed<'_>, columns: &[usize]) -> Option<Self> {
        let mut all = Vec::from_iter(table.sample?.tuples(columns)?.filter(|&it| it != NULL));
        all.sort_unstable();
        Some(Self(all))
    }

    /// Many columns hold `''` for none, so it is no sign of a join.
    pub fn without_empty(mut self) -> Self {
        self.0.retain(|&value| value != EMPTY);
        self
    }

    pub fn all(&self) -> &[Fingerprint] {
        &self.0
    }

    pub fn contains(&self, value: Fingerprint) -> bool {
        self.0.binary_search(&value).is_ok()
    }

    pub fn overlap(&self, key: &Self) -> Overlap {
        let mut overlap = Overlap { rows: self.0.len() as u64, ..Overlap::default() };
        for run in self.0.chunk_by(Fingerprint::eq) {
            overlap.values += 1;
            if key.contains(run[0]) {
                overlap.matched_values += 1;
                overlap.matched_rows += run.len() as u64;
                overlap.most = overlap.most.max(run.len() as u64);
            }
        }
        overlap
    }
}

impl Overlap {
    /// Of the rows that have a value, the share that match.
    pub fn share(&self) -> f64 {
        self.matched_rows as f64 / self.rows.max(1) as f64
    }
}

impl<'a> Target<'a> {
    /// A view or a child only repeats another table's keys, and a date is shared without being pointed at.
    pub fn all_of(position: usize, table: &'a Keyed<'a>) -> impl Iterator<Item = Self> {
        let relation = &table.table.relation;
        let is_view = matches!(relation.kind, RelationKind::View | RelationKind::MaterializedView);
        let is_original = !is_view && relation.storage.parents.is_empty();
        (0..table.names.len()).filter(move |_| is_original).filter_map(move |column| {
            let class = table.table.columns()[column].class;
            // An id with a few repeats is still what others point at.
            let is_presumed = table.is_own_id(column)
                && table.grain.is_empty()
                && (table.values(column).is_none() || table.few_repeats(column).is_some());
            let is_primary = table.grain == [column] || is_presumed;
            let is_unique = table
                .values(column)
                .is_some_and(|it| it.repeats == Some(0) && it.summary.empty_share == 0.0)
                && (class != TypeClass::Number || table.is_own_id(column));
            let is_target =
                (is_primary || is_unique) && table.can_identify(column) && class != TypeClass::Time;
            is_target.then(|| Self { position, table, column, is_primary, values: OnceCell::new() })
        })
    }

    pub fn values(&self) -> Option<&Values> {
        self.values.get_or_init(|| Values::of(self.table, &[self.column])).as_ref()
    }

    /// Whether all its values were read.
    pub fn is_whole(&self) -> bool {
        self.table.sample.is_some_and(|sample| sample.is_whole())
    }
}
