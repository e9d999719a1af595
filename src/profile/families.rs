//! Tables that hold the same kind of rows, one a year or one a tenant.

use std::collections::BTreeMap;

use crate::catalog::words::words;
use crate::catalog::{Relation, RelationKind};

/// The groups of `relations` with the same columns and like names, each in the order given.
///
/// Columns alone are not enough, since unrelated lists all have an `id` and a `name`.
pub fn families(relations: &[Relation]) -> Vec<Vec<&Relation>> {
    let is_table =
        |it: &&Relation| matches!(it.kind, RelationKind::Table | RelationKind::PartitionedTable);
    let tables = relations.iter().filter(is_table).filter(|it| it.storage.parents.is_empty());
    let (mut rest, mut families) = (Vec::from_iter(tables), Vec::new());
    for likeness in [numbered, same_start, same_end] {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for relation in rest.drain(..) {
            groups
                .entry((relation.storage.columns_hash, likeness(relation)))
                .or_default()
                .push(relation);
        }
        for ((_, name), group) in groups {
            if name.is_some() && group.len() > 1 {
                families.push(group)
            } else {
                rest.extend(group)
            }
        }
    }
    families
}

/// `sales_2024` and `sales_2025`, or one name in several schemas.
fn numbered(relation: &Relation) -> Option<String> {
    Some(series(&relation.name))
}

/// `sales_north` and `sales_south`.
fn same_start(relation: &Relation) -> Option<String> {
    Some(words_of_unreferenced(relation)?.split_last()?.1.join("_"))
}

/// `acme_orders` and `bolt_orders`.
fn same_end(relation: &Relation) -> Option<String> {
    Some(words_of_unreferenced(relation)?.split_first()?.1.join("_"))
}

/// A table that a foreign key singles out is a thing of its own, whatever prefix it shares.
fn words_of_unreferenced(relation: &Relation) -> Option<Vec<String>> {
    Some(words(&relation.name)).filter(|words| words.len() > 1 && !relation.storage.is_referenced)
}

/// The name with a `*` for each run of digits.
pub fn series(name: &str) -> String {
    let mut glob = Vec::from_iter(name.chars().map(|c| if c.is_ascii_digit() { '*' } else { c }));
    glob.dedup_by(|one, other| *one == '*' && *other == '*');
    glob.into_iter().collect()
}
