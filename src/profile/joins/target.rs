//! The columns that rows can point at, and how far other columns' values lie in them.

use std::cell::OnceCell;

use crate::catalog::{RelationKind, TypeClass};
use crate::profile::keys::Keyed;
use crate::profile::names::{ColumnName, Marker};
use crate::profile::sample::Fingerprint;

#[derive(Clone, Copy, Default)]
pub struct Overlap {
    pub rows: u64,
    pub matched_rows: u64,
    pub matched_values: u64,
    /// The most rows that match one key.
    pub most: u64,
}

pub struct Target<'a> {
    /// The table's position among all.
    pub position: usize,
    pub keyed: &'a Keyed<'a>,
    pub column: usize,
    /// Whether it is the table's key, and not merely unique.
    pub is_primary: bool,
    values: OnceCell<Option<Vec<Fingerprint>>>,
}

impl Overlap {
    /// Both are sorted.
    pub fn of(values: &[Fingerprint], keys: &[Fingerprint]) -> Self {
        let mut overlap = Self { rows: values.len() as u64, ..Self::default() };
        for run in values.chunk_by(Fingerprint::eq) {
            if keys.binary_search(&run[0]).is_ok() {
                overlap.matched_values += 1;
                overlap.matched_rows += run.len() as u64;
                overlap.most = overlap.most.max(run.len() as u64);
            }
        }
        overlap
    }

    pub fn share(&self) -> f64 {
        self.matched_rows as f64 / self.rows.max(1) as f64
    }
}

impl<'a> Target<'a> {
    pub fn new(position: usize, keyed: &'a Keyed<'a>, column: usize) -> Option<Self> {
        let values = keyed.values(column);
        let is_presumed = match values {
            // An id with a few repeats is still what others point at.
            Some(_) => keyed.is_own_id(column) && keyed.few_repeats(column).is_some(),
            None => {
                keyed.is_own_id(column) || column == 0 && keyed.names[0].marker == Some(Marker::Id)
            }
        };
        let is_primary = keyed.grain == [column] || keyed.grain.is_empty() && is_presumed;
        // Any amount may be unique by accident.
        let is_unique = values.is_some_and(|it| it.repeats == Some(0))
            && (keyed.class(column) != TypeClass::Number || keyed.is_own_id(column));
        let is_target = (is_primary || is_unique) && keyed.can_join(column) && is_original(keyed);
        is_target.then(|| Self { position, keyed, column, is_primary, values: OnceCell::new() })
    }

    pub fn name(&self) -> &ColumnName {
        &self.keyed.names[self.column]
    }

    pub fn values(&self) -> Option<&[Fingerprint]> {
        self.values.get_or_init(|| self.keyed.sorted(&[self.column])).as_deref()
    }
}

/// A view or a child only repeats another table's keys.
pub fn is_original(keyed: &Keyed<'_>) -> bool {
    let relation = &keyed.table.relation;
    !matches!(relation.kind, RelationKind::View | RelationKind::MaterializedView)
        && relation.storage.parents.is_empty()
}
