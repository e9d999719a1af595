//! Whether a join follows a reference: from rows of which many may name the same thing, to that thing.

use super::probe::FIRST_ROWS;
use crate::sql::parsed::{Block, ColumnRef, Equijoin, ForeignKeyFacts};
use crate::sql::syntax::all_of;

pub enum IsReference<'a> {
    No,
    Declared(&'a ForeignKeyFacts),
    /// No key says, so it is one if this condition holds: the values repeat on one side and not on the other.
    If(String),
}

pub fn of<'a>(block: Block<'a>, link: &Equijoin<'a>) -> IsReference<'a> {
    let target = link.to[0].stored().map(|(table, _)| table.oid);
    let keys = foreign_keys(&link.from);
    if let Some(key) = keys.iter().find(|key| Some(key.target) == target) {
        return IsReference::Declared(key);
    }
    // Either side then refers to something else, or the reference runs the other way.
    let has_other_key = !keys.is_empty() || !foreign_keys(&link.to).is_empty();
    let is_lateral = [&link.from, &link.to].iter().any(|side| side[0].source().is_lateral);
    if has_other_key || is_lateral || block.is_keyed(link.start_item(), &link.from) {
        return IsReference::No;
    }
    let mut condition = repeats(block, &link.from);
    if !block.is_keyed(link.end_item(), &link.to) {
        condition += &format!(" AND NOT {}", repeats(block, &link.to));
    }
    IsReference::If(condition)
}

/// The declared foreign keys that are made of `columns`.
fn foreign_keys<'a>(columns: &[ColumnRef<'a>]) -> Vec<&'a ForeignKeyFacts> {
    let Some((table, _)) = columns[0].stored() else { return Vec::new() };
    let is_given = |&number: &i16| {
        columns.iter().filter_map(ColumnRef::stored).any(|(_, column)| column.number == number)
    };
    table.foreign_keys.iter().filter(|key| key.columns.iter().all(is_given)).collect()
}

/// A condition that holds if two of the first rows of their item agree in `columns`.
fn repeats(block: Block<'_>, columns: &[ColumnRef<'_>]) -> String {
    let names = Vec::from_iter(columns.iter().map(|column| column.expr().to_string()));
    let aliases = Vec::from_iter((0..names.len()).map(|at| format!("k{at}"))).join(", ");
    let own = block.own_conditions(columns[0].item).into_iter().map(ToString::to_string);
    format!(
        "EXISTS (SELECT FROM (SELECT {} FROM {} WHERE {} LIMIT {FIRST_ROWS}) head({aliases}) \
         GROUP BY {aliases} HAVING count(*) > 1)",
        names.join(", "),
        columns[0].source().sql,
        all_of(own.chain(names.iter().map(|name| format!("{name} IS NOT NULL")))),
    )
}
