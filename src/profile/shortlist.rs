//! Which of the described tables have their rows read, going by the catalog. A table is its position among all.

use std::collections::{HashMap, HashSet};

use super::choice::Choice;
use super::findings::Findings;
use super::sample::Wanted;
use crate::catalog::{Part, RelationKind, Table};

/// No table is described in fewer bytes than this, so more than would fit are not read.
const MIN_TABLE_BYTES: usize = 32;
/// How many other tables are glanced at, for joins to those that a pattern names.
const MAX_GLANCES: usize = 64;
/// Only the key of a table that is read whole can be recognized by its values.
const MAX_GLANCED_ROWS: u64 = 10_000;

/// The chosen tables that could fit in the text.
pub fn shortlist(
    tables: &[Table],
    findings: &Findings,
    choice: &Choice,
    max_bytes: Option<usize>,
) -> HashSet<usize> {
    let memberships = choice.memberships();
    // An empty table costs next to nothing to read, and a reader wants to know that it is empty.
    let (empty, mut others): (Vec<_>, Vec<_>) =
        (0..tables.len()).partition(|&at| tables[at].relation.storage.bytes == Some(0));
    others.sort_by_key(|at| {
        let nth_in_family = memberships.get(&tables[*at].relation.oid).map_or(0, |&(_, nth)| nth);
        (!findings.relevance.contains_key(at), nth_in_family, findings.tables[*at].rank)
    });
    let room = max_bytes.map_or(usize::MAX, |limit| limit / MIN_TABLE_BYTES);
    others.into_iter().take(room).chain(empty.into_iter().take(room.saturating_mul(2))).collect()
}

/// The tables that are shown and those that they point at, and a glance at others that may join them.
pub fn to_read<'a>(
    tables: &'a [Table],
    shown: &HashSet<usize>,
    findings: &Findings,
    choice: &Choice,
) -> Vec<Wanted<'a>> {
    let (graph, memberships) = (&findings.graph, choice.memberships());
    let is_needed = |at: &usize| {
        shown.contains(at) || graph.children[*at].iter().any(|child| shown.contains(child))
    };
    let readable = (0..tables.len()).filter(|&at| can_be_sampled(&tables[at]));
    let (needed, mut others): (Vec<_>, Vec<_>) = readable.partition(is_needed);

    let is_joined = |at: usize| graph.neighbours(at).any(|other| shown.contains(&other));
    let is_small = |at: usize| tables[at].relation.likely_rows() <= MAX_GLANCED_ROWS;
    others.retain(|&at| {
        !choice.unchosen.is_empty() && Part::covers(&tables[at]) && (is_joined(at) || is_small(at))
    });
    others.sort_by_key(|&at| (!is_joined(at), findings.tables[at].rank));
    others.truncate(MAX_GLANCES);

    // The login may have a right to other columns in each table of a family.
    let mut first_members = HashMap::new();
    let names = |table: &'a Table| table.columns().iter().map(|column| &column.name);
    let wanted = |at: usize| {
        let table = &tables[at];
        let family = memberships.get(&table.relation.oid).map(|&(family, _)| family);
        let is_alike =
            |&family: &usize| names(first_members.entry(family).or_insert(table)).eq(names(table));
        Wanted { table, family: family.filter(is_alike), is_glance: !is_needed(&at) }
    };
    needed.into_iter().chain(others).map(wanted).collect()
}

/// A view may cost anything to run, and a materialized one that was never filled fails.
fn can_be_sampled(table: &Table) -> bool {
    match table.relation.kind {
        RelationKind::View | RelationKind::ForeignTable => false,
        RelationKind::MaterializedView => table.relation.is_stored,
        RelationKind::Table | RelationKind::PartitionedTable => true,
    }
}
