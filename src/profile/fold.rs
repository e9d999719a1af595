//! Choosing among many relations: those that only repeat another are folded into a line.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use crate::catalog::Relation;

/// Fewer that are alike are each shown.
const MIN_TENANTS: usize = 3;
pub const MIN_SERIES: usize = 5;
const MIN_EMPTY: usize = 4;

#[derive(Debug)]
pub enum Fold {
    /// Schemas with the same tables as the one that is shown.
    Tenants {
        shown: String,
        others: Vec<String>,
    },
    /// Numbered tables with the same columns as the one that is shown.
    Series {
        shown: String,
        others: Vec<Relation>,
    },
    /// Tables whose rows a query on their parent includes.
    Children {
        parent: String,
        children: Vec<Relation>,
    },
    Empty(Vec<Relation>),
}

/// The relations to describe, the largest first, and the rest.
pub fn fold(mut relations: Vec<Relation>) -> (Vec<Relation>, Vec<Fold>) {
    relations.sort_by_key(|relation| Reverse(weight(relation)));
    let mut folds = tenants(&mut relations);

    let names: HashMap<u32, String> =
        relations.iter().map(|it| (it.oid, it.sql_name.clone())).collect();
    let children = take_groups(&mut relations, 1, |it| names.get(&it.survey.parent?).cloned());
    folds
        .extend(children.into_iter().map(|(parent, children)| Fold::Children { parent, children }));

    let empty = relations.iter().filter(|it| it.is_empty()).count();
    if empty >= MIN_EMPTY && empty < relations.len() {
        folds.push(Fold::Empty(relations.extract_if(.., |it| it.is_empty()).collect()));
    }
    for (_, mut others) in
        take_groups(&mut relations, MIN_SERIES, |it| Some((series(&it.sql_name), it.survey.shape)))
    {
        let shown = others.remove(0);
        folds.push(Fold::Series { shown: shown.sql_name.clone(), others });
        relations.push(shown);
    }
    relations.sort_by_key(|relation| Reverse(weight(relation)));
    (relations, folds)
}

/// About its rows. A view has none of its own, and ranks as a small table.
pub fn weight(relation: &Relation) -> u64 {
    let by_size = relation.survey.stored_bytes.map_or(20, |bytes| bytes / 100);
    relation.estimated_rows.filter(|&rows| rows > 0 && !relation.is_empty()).unwrap_or(by_size)
}

fn tenants(relations: &mut Vec<Relation>) -> Vec<Fold> {
    let mut schemas = BTreeMap::<&str, (Vec<(&str, i64)>, u64)>::new();
    for relation in relations.iter() {
        let (tables, rows) = schemas.entry(&relation.schema).or_default();
        tables.push((&relation.name, relation.survey.shape));
        *rows += weight(relation);
    }
    let mut alike = BTreeMap::<_, Vec<_>>::new();
    for (schema, (mut tables, rows)) in schemas {
        tables.sort_unstable();
        alike.entry(tables).or_default().push((Reverse(rows), schema.to_owned()));
    }
    let (mut folds, mut folded) = (Vec::new(), HashSet::new());
    for mut schemas in alike.into_values().filter(|schemas| schemas.len() >= MIN_TENANTS) {
        schemas.sort();
        let (_, shown) = schemas.remove(0);
        let mut others = Vec::from_iter(schemas.into_iter().map(|(_, schema)| schema));
        others.sort();
        folded.extend(others.clone());
        folds.push(Fold::Tenants { shown, others });
    }
    relations.retain(|relation| !folded.contains(&relation.schema));
    folds
}

/// Removes each group of at least `min` relations that have the same `key`.
fn take_groups<K: Ord>(
    relations: &mut Vec<Relation>,
    min: usize,
    key: impl Fn(&Relation) -> Option<K>,
) -> BTreeMap<K, Vec<Relation>> {
    let mut groups = BTreeMap::<K, Vec<Relation>>::new();
    for relation in std::mem::take(relations) {
        match key(&relation) {
            Some(key) => groups.entry(key).or_default().push(relation),
            None => relations.push(relation),
        }
    }
    relations.extend(
        groups.extract_if(.., |_, members| members.len() < min).flat_map(|(_, members)| members),
    );
    groups
}

/// The name with a `*` for each run of digits.
pub fn series(name: &str) -> String {
    let mut glob = String::new();
    for c in name.chars() {
        match c {
            '0'..='9' if glob.ends_with('*') => {}
            '0'..='9' => glob.push('*'),
            c => glob.push(c),
        }
    }
    glob
}
