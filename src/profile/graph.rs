//! Tables as the nodes of a graph, with their joins as its edges. A table is its position among all.

use std::collections::{BTreeSet, VecDeque};

use super::joins::Join;

pub struct Graph {
    /// For each table, the others that it points at.
    pub parents: Vec<BTreeSet<usize>>,
    /// For each table, the others that point at it.
    pub children: Vec<BTreeSet<usize>>,
}

impl Graph {
    /// `joins` has those from each table.
    pub fn new(joins: &[Vec<Join>]) -> Self {
        let edges = joins.iter().enumerate().flat_map(|(child, joins)| {
            joins.iter().filter_map(move |join| Some((child, join.parent?)))
        });
        Self::of_edges(joins.len(), edges)
    }

    fn of_edges(tables: usize, edges: impl Iterator<Item = (usize, usize)>) -> Self {
        let mut graph = Self {
            parents: vec![BTreeSet::new(); tables],
            children: vec![BTreeSet::new(); tables],
        };
        for (child, parent) in edges.filter(|(child, parent)| child != parent) {
            graph.parents[child].insert(parent);
            graph.children[parent].insert(child);
        }
        graph
    }

    pub fn neighbours(&self, table: usize) -> impl Iterator<Item = usize> {
        self.parents[table].iter().chain(&self.children[table]).copied()
    }

    /// `ends`, and every table on every shortest path between two of them that keeps to `is_passable` tables.
    pub fn shortest_paths(
        &self,
        ends: &BTreeSet<usize>,
        is_passable: impl Fn(usize) -> bool,
    ) -> BTreeSet<usize> {
        let mut on_paths = ends.clone();
        for &start in ends {
            let distances =
                self.distances(start, |table| ends.contains(&table) || is_passable(table));
            let (mut seen, mut open) = (ends.clone(), Vec::from_iter(ends.iter().copied()));
            while let Some(table) = open.pop() {
                let Some(nearer) = distances[table].and_then(|it| it.checked_sub(1)) else {
                    continue;
                };
                let before = self.neighbours(table).filter(|&it| distances[it] == Some(nearer));
                open.extend(before.filter(|&it| seen.insert(it)));
            }
            on_paths.append(&mut seen);
        }
        on_paths
    }

    fn distances(&self, start: usize, is_passable: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
        let (mut distances, mut open) =
            (vec![None; self.parents.len()], VecDeque::from([(start, 0)]));
        while let Some((table, distance)) = open.pop_front() {
            if distances[table].is_none() && is_passable(table) {
                distances[table] = Some(distance);
                open.extend(self.neighbours(table).map(|next| (next, distance + 1)));
            }
        }
        distances
    }

    /// The tables that `tables` point at, however far off.
    pub fn ancestors(&self, tables: &BTreeSet<usize>) -> BTreeSet<usize> {
        let (mut found, mut open) = (BTreeSet::new(), Vec::from_iter(tables.iter().copied()));
        while let Some(table) = open.pop() {
            open.extend(self.parents[table].iter().filter(|&&parent| found.insert(parent)));
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shortest_path_is_kept_and_no_longer_one() {
        let edges = [(0, 1), (1, 3), (0, 2), (3, 2), (0, 4), (4, 5), (5, 3), (3, 6)];
        let (graph, ends) = (Graph::of_edges(8, edges.into_iter()), BTreeSet::from([0, 3, 7]));
        assert_eq!(graph.shortest_paths(&ends, |_| true), BTreeSet::from([0, 1, 2, 3, 7]));
        assert_eq!(graph.shortest_paths(&ends, |table| table > 2), BTreeSet::from([0, 3, 4, 5, 7]));
    }
}
