//! What a join needs beyond its columns: values brought to one form, or a chain followed to its end.

use std::collections::{HashMap, HashSet};

use super::joins::Join;
use super::print::NULL;
use super::read::Sample;
use super::traps::Trap;
use crate::catalog::Table;
use crate::text::{count, percent};

/// Chains are followed no further than this.
pub const MAX_CHAIN: usize = 8;

/// `loose` was found among loose prints, and `exact` is the join from the same column as it is stored.
pub fn other_form(
    (table, sample): (&Table, &Sample),
    loose: &Join,
    exact: Option<&Join>,
) -> Option<Trap> {
    let values = &sample.columns[table.place(&loose.columns[0])?];
    let left = loose.unmatched_share?;
    let gain = match exact {
        None => String::new(),
        Some(it) if it.references == loose.references => {
            let gained = it.unmatched_rows.checked_sub(loose.unmatched_rows).filter(|&n| n > 0)?;
            match sample.is_whole {
                true => format!(" in {}", count(gained, "row")),
                false => format!(" in ~{} of rows", percent(it.unmatched_share? - left)),
            }
        }
        Some(_) => return None,
    };
    let how = match values.integers * 2 > values.filled() {
        true => "by the number in it, without prefix, spaces or leading zeros",
        false => "once case and spaces are ignored",
    };
    let rest = match (loose.unmatched_rows, sample.is_whole) {
        (0, true) => "then all match".to_owned(),
        (rows, true) => format!("then {rows} are unmatched"),
        (_, false) => format!("then ~{} are unmatched", percent(left)),
    };
    let (column, key) = (&loose.columns[0], &loose.referenced_columns[0]);
    let message = format!("{column} matches {}.{key}{gain} only {how}; {rest}", loose.references);
    Some(Trap { code: "other_key_form", message })
}

/// For each column that points at its own table, the most steps from a row to one that points nowhere.
pub fn chains(table: &Table, sample: &Sample, joins: &[Join]) -> HashMap<String, usize> {
    let inferred = joins.iter().map(|it| (&it.columns, &it.references, &it.referenced_columns));
    let declared = table.definition.foreign_keys.iter();
    let declared = declared.map(|it| (&it.columns, &it.references, &it.referenced_columns));
    let longest = |(columns, parent, keys): (&Vec<String>, &String, &Vec<String>)| {
        let ([column], [key], true) = (&columns[..], &keys[..], *parent == table.relation.sql_name)
        else {
            return None;
        };
        let [pointers, keys] = [table.place(column)?, table.place(key)?]
            .map(|at| sample.columns[at].prints.iter().copied());
        let steps = keys.zip(pointers).filter(|&(from, to)| to != NULL && to != from);
        let steps: HashMap<_, _> = steps.collect();
        let first = Some(HashSet::<_>::from_iter(steps.values())).filter(|it| !it.is_empty());
        let levels = std::iter::successors(first, |level| {
            Some(HashSet::from_iter(level.iter().filter_map(|at| steps.get(at))))
                .filter(|next| !next.is_empty())
        });
        Some((column.clone(), levels.take(MAX_CHAIN + 1).count())).filter(|(_, steps)| *steps > 0)
    };
    inferred.chain(declared).filter(|_| sample.is_whole).filter_map(longest).collect()
}
