//! How the items of a `FROM` are tied to each other, and which conditions are an item's own.

use sqlparser::ast::{BinaryOperator, Distinct, Expr, JoinConstraint};

use super::names::{Block, ColumnOrigin, ColumnRef};
use super::scope::{JoinKind, Reads};
use crate::sql::syntax::{
    conjuncts, contains, function_name, has_subquery, name, references, unnested,
};

/// The equalities that one join, or the `WHERE`, states between two items of a `FROM`, seen from one of them.
#[derive(Clone)]
pub struct Equijoin<'a> {
    /// Its place among the block's joins.
    pub join: Option<usize>,
    /// Each equals the column at the same place in `to`.
    pub from: Vec<ColumnRef<'a>>,
    pub to: Vec<ColumnRef<'a>>,
}

impl Equijoin<'_> {
    pub fn start_item(&self) -> usize {
        self.from[0].item
    }

    pub fn end_item(&self) -> usize {
        self.to[0].item
    }
}

impl<'a> Block<'a> {
    /// The parts of its `WHERE` that `AND` joins.
    pub fn conditions(self) -> Vec<&'a Expr> {
        self.scope.select.selection.iter().flat_map(conjuncts).collect()
    }

    /// The conditions of `WHERE` and `ON` that keep or drop a row of `item` by its own columns alone.
    pub fn own_conditions(self, item: usize) -> Vec<&'a Expr> {
        let filtering = self.scope.joins.iter().filter(|join| match join.kind {
            JoinKind::Inner => true,
            JoinKind::Full => false,
            JoinKind::Left | JoinKind::Right => join.pads(item),
        });
        let mut conditions =
            Vec::from_iter(filtering.flat_map(|join| join.on()).flat_map(conjuncts));
        // After an outer join, `WHERE` also sees rows that the item does not have.
        if !self.scope.is_optional(item) {
            conditions.extend(self.conditions());
        }
        let is_own = |condition: &&Expr| {
            let named = references(*condition);
            let is_its = |it| self.look_up(it).is_some_and(|column| column.is_of(self, item));
            !named.is_empty() && named.iter().all(is_its) && !has_subquery(*condition)
        };
        conditions.into_iter().filter(is_own).collect()
    }

    /// The two columns, of different items of this block, that `condition` says are equal.
    pub fn equality(self, condition: &Expr) -> Option<[ColumnRef<'a>; 2]> {
        let Expr::BinaryOp { left, op: BinaryOperator::Eq, right } = unnested(condition) else {
            return None;
        };
        let own = |side: &Expr| {
            // A view's text casts each `varchar` to `text`.
            let side = if let Expr::Cast { expr, .. } = unnested(side) { expr } else { side };
            self.column(side).filter(|column| column.block.scope.id == self.scope.id)
        };
        Some([own(left)?, own(right)?]).filter(|[left, right]| left.item != right.item)
    }

    /// Every link, once from each of its ends.
    pub fn links(self) -> Vec<Equijoin<'a>> {
        let in_where =
            self.conditions().into_iter().filter_map(|it| Some((None, self.equality(it)?)));
        let in_joins = (0..self.scope.joins.len()).flat_map(|join| {
            self.equalities_of(join).into_iter().map(move |pair| (Some(join), pair))
        });
        let mut links: Vec<Equijoin<'a>> = Vec::new();
        for (join, [one, other]) in in_joins.chain(in_where) {
            for (from, to) in [(one.clone(), other.clone()), (other, one)] {
                let ends = (join, from.item, to.item);
                match links.iter_mut().find(|it| (it.join, it.start_item(), it.end_item()) == ends)
                {
                    Some(link) => {
                        link.from.push(from);
                        link.to.push(to);
                    }
                    None => links.push(Equijoin { join, from: vec![from], to: vec![to] }),
                }
            }
        }
        links
    }

    fn equalities_of(self, join: usize) -> Vec<[ColumnRef<'a>; 2]> {
        let join = &self.scope.joins[join];
        let shared: Vec<String> = match &join.constraint {
            JoinConstraint::On(on) => {
                return conjuncts(on).into_iter().filter_map(|it| self.equality(it)).collect();
            }
            JoinConstraint::Using(names) | JoinConstraint::UsingAlias(names, _) => {
                names.iter().filter_map(|it| Some(name(it.0.last()?.as_ident()?))).collect()
            }
            JoinConstraint::Natural => join
                .right
                .clone()
                .flat_map(|item| self.columns_of(item))
                .map(|it| it.name)
                .collect(),
            JoinConstraint::None => Vec::new(),
        };
        let pair = |name: &String| {
            let [left, right] = [&join.left, &join.right]
                .map(|side| side.clone().find_map(|item| self.column_of(item, name)));
            Some([left?, right?])
        };
        shared.iter().filter_map(pair).collect()
    }

    /// Whether it is certain that no two rows of `item` agree in all of `columns`.
    pub fn is_keyed(self, item: usize, columns: &[ColumnRef<'a>]) -> bool {
        let origins = || columns.iter().filter(|it| it.is_of(self, item)).map(|it| it.origin);
        match &self.scope.from[item].reads {
            Reads::Stored(name) => self.resolved.facts.table(name).is_some_and(|table| {
                table.is_keyed_by(|part| {
                    origins().any(
                        |it| matches!(it, ColumnOrigin::Stored(_, it) if it.number == part.number),
                    )
                })
            }),
            Reads::File(_) => {
                origins().any(|it| matches!(it, ColumnOrigin::File(it) if it.is_unique()))
            }
            Reads::Select(id) => {
                let outputs = origins().filter_map(|origin| match origin {
                    ColumnOrigin::Selected(_, expr) => Some(expr.clone()),
                    _ => None,
                });
                // Following keys through the joins of every level would take time without end.
                let inner = self
                    .resolved
                    .block(*id)
                    .filter(|it| it.scope.from.len() == 1 || it.scope.merges_rows());
                inner.is_some_and(|it| it.is_unique_by(&Vec::from_iter(outputs)))
            }
            Reads::SetOperation(_) | Reads::Other => false,
        }
    }

    /// Whether it is certain that no two of the rows that it gives agree in all of `given`.
    pub fn is_unique_by(self, given: &[Expr]) -> bool {
        let columns = Vec::from_iter(given.iter().filter_map(|expr| self.column(expr)));
        let is_given = |key: &Expr| given.iter().any(|it| self.is_same(it, key));
        let sets = &self.resolved.facts.set_returning;
        let returns_set =
            |expr: &Expr| matches!(expr, Expr::Function(it) if sets.contains(&function_name(it)));
        match &self.scope.select.distinct {
            Some(Distinct::On(keys)) => keys.iter().all(|key| is_given(&self.sort_key(key))),
            Some(Distinct::Distinct) if self.outputs().iter().all(|(_, expr)| is_given(expr)) => {
                true
            }
            _ if contains(&self.scope.select.projection, returns_set) => false,
            _ if self.scope.aggregates() || !self.scope.group_keys().is_empty() => {
                !self.scope.has_grouping_sets() && self.group_keys().iter().all(is_given)
            }
            _ => (0..self.scope.from.len())
                .any(|item| self.is_keyed(item, &columns) && !self.can_repeat(item)),
        }
    }

    /// False where keys show that each other item adds at most one row to each row of `start`.
    pub fn can_repeat(self, start: usize) -> bool {
        let links = self.links();
        let mut settled = vec![start];
        loop {
            let is_settled_next = |item: &usize| {
                let given = links
                    .iter()
                    .filter(|it| it.end_item() == *item && settled.contains(&it.start_item()));
                let given = Vec::from_iter(given.flat_map(|link| link.to.clone()));
                !settled.contains(item) && self.is_keyed(*item, &given)
            };
            match (0..self.scope.from.len()).find(is_settled_next) {
                Some(next) => settled.push(next),
                None => return settled.len() < self.scope.from.len(),
            }
        }
    }
}
