//! The stages in their order, from samples to traps. A table is its position among all.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::copies::copies;
use super::graph::Graph;
use super::joins::{Join, joins};
use super::keys::Keyed;
use super::labels::Labels;
use super::sample::Samples;
use super::topic::{Relevance, Subject, Topic};
use super::traps::{self, Trap};
use crate::catalog::placing::Placed;
use crate::catalog::{RelationKind, Table};
use crate::control::Call;

/// With no samples, it has what the catalog alone says.
pub struct Findings {
    pub tables: Vec<TableFindings>,
    pub graph: Graph,
    /// Of the chosen tables that matter to the question. Empty without one, or if it matches nothing.
    pub relevance: HashMap<usize, Relevance>,
}

pub struct TableFindings {
    pub grain: Vec<usize>,
    pub is_grain_exact: bool,
    pub joins: Vec<Join>,
    pub labels: Option<Labels>,
    pub traps: Vec<Trap>,
    /// Its place among all tables, the most central first.
    pub rank: usize,
}

/// What a request cares about.
#[derive(Clone, Copy)]
pub struct Interest<'a> {
    /// So many tables, which come first, were chosen. The others are there to be joined.
    pub chosen: usize,
    pub topic: Option<&'a Topic>,
    pub notes: &'a Placed,
}

impl Findings {
    /// `time` bounds the search for keys.
    pub fn new(tables: &[Table], samples: &Samples, interest: Interest<'_>, time: &Call) -> Self {
        let keyed = |table| Keyed::new(table, samples.read.get(&table.relation.oid), time);
        let keyed = Vec::from_iter(tables.iter().map(keyed));
        let joins = joins(&keyed);
        let (graph, labels) = (Graph::new(&joins), labels(&keyed, &joins));
        let mut copies = copies(&keyed);

        let notes = |table: &Table| {
            interest.notes.on_tables.get(&table.relation.oid).map_or(&[][..], Vec::as_slice)
        };
        let subjects = keyed.iter().enumerate().map(|(at, keyed)| Subject {
            keyed,
            labels: labels[at]
                .iter()
                .flat_map(|it| &it.rows)
                .flatten()
                .map(String::as_str)
                .collect(),
            notes: notes(keyed.table),
            is_derived: copies.contains_key(&at) || keyed.table.relation.kind == RelationKind::View,
        });
        let subjects = Vec::from_iter(subjects);
        let relevant = |topic: &Topic| topic.relevant(&subjects, &graph, &interest.notes.general);
        let mut relevance = interest.topic.map(relevant).unwrap_or_default();
        relevance.retain(|&at, _| at < interest.chosen);
        let ranks = ranks(&subjects, &graph);

        let of_table = |(at, (joins, labels)): (usize, (Vec<Join>, _))| {
            let copy = copies.remove(&at).map(Trap::StoppedCopy);
            TableFindings {
                grain: keyed[at].grain.clone(),
                is_grain_exact: keyed[at].is_grain_exact,
                traps: copy
                    .into_iter()
                    .chain(traps::of_table(&keyed[at], &joins, &keyed))
                    .collect(),
                joins,
                labels,
                rank: ranks[at],
            }
        };
        let tables = joins.into_iter().zip(labels).enumerate().map(of_table).collect();
        Self { tables, graph, relevance }
    }
}

fn labels(tables: &[Keyed<'_>], joins: &[Vec<Join>]) -> Vec<Option<Labels>> {
    let mut referring_rows = vec![0; tables.len()];
    for (child, joins) in joins.iter().enumerate() {
        for (parent, join) in joins.iter().filter_map(|join| Some((join.parent?, join))) {
            if parent != child {
                referring_rows[parent] = join.matched_rows.max(referring_rows[parent]);
            }
        }
    }
    tables.iter().zip(referring_rows).map(|(table, rows)| Labels::of(table, rows)).collect()
}

/// What the team wrote about comes first, then what most tables point at. What nothing joins comes last.
fn ranks(tables: &[Subject<'_>], graph: &Graph) -> Vec<usize> {
    let rows = |at: usize| {
        let keyed = tables[at].keyed;
        keyed
            .sample
            .filter(|it| it.is_whole())
            .map_or(keyed.table.relation.likely_rows(), |it| it.rows)
    };
    let mut order = Vec::from_iter(0..tables.len());
    order.sort_by_cached_key(|&at| {
        let pointing_at_it = graph.children[at].iter().filter(|&&child| rows(child) > 0).count();
        let is_live = rows(at) > 0 && !tables[at].is_derived;
        Reverse((
            !tables[at].notes.is_empty(),
            is_live,
            pointing_at_it,
            graph.neighbours(at).count(),
            rows(at),
        ))
    });
    let mut ranks = vec![0; tables.len()];
    order.into_iter().enumerate().for_each(|(rank, at)| ranks[at] = rank);
    ranks
}
