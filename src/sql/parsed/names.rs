//! Which column a name means.

use std::sync::{Arc, OnceLock};

use sqlparser::ast::{Expr, Ident, Query, SelectItem, SelectItemQualifiedWildcardKind, Visit};

use super::class::Class;
use super::facts::{ColumnFacts, Facts, TableFacts};
use super::scope::{FromItem, Parsed, Reads, Scope, ScopeId, output};
use crate::sql::local_table::LocalColumn;
use crate::sql::syntax::{Reference, collect, constant, name, reference, references};
use crate::text::spelled;

/// A parsed statement, with the columns of everything that it reads.
pub struct Resolved<'a> {
    pub parsed: &'a Parsed,
    pub facts: &'a Facts,
    pub parameters: &'a [Arc<str>],
    /// For each scope, and each item of its `FROM`.
    columns: Vec<Vec<ItemColumns<'a>>>,
}

#[derive(Default)]
struct ItemColumns<'a> {
    known: Vec<(String, ColumnOrigin<'a>)>,
    /// For each of those.
    inferred: Vec<Inferred>,
    /// Whether it has no others.
    is_complete: bool,
}

/// Worked out once for a column, since a chain of `WITH` queries may use it several times in each.
#[derive(Default)]
pub(super) struct Inferred {
    pub class: OnceLock<Option<Class>>,
    pub may_hold_null: OnceLock<bool>,
}

/// Where a column of an item of `FROM` gets its values.
#[derive(Debug)]
pub enum ColumnOrigin<'a> {
    Stored(&'a TableFacts, &'a ColumnFacts),
    File(&'a LocalColumn),
    /// An output of a subquery or a `WITH` query.
    Selected(ScopeId, Expr),
    /// An output of the first operand of a set operation, which gives its type but not all its values.
    Combined(ScopeId, Expr),
    Unknown,
}

/// One `SELECT` of a resolved statement.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub resolved: &'a Resolved<'a>,
    pub scope: &'a Scope,
    columns: &'a [ItemColumns<'a>],
}

/// A column of an item of some block's `FROM`.
#[derive(Clone)]
pub struct ColumnRef<'a> {
    pub block: Block<'a>,
    pub item: usize,
    pub name: String,
    pub origin: &'a ColumnOrigin<'a>,
    pub(super) inferred: Option<&'a Inferred>,
}

impl<'a> Resolved<'a> {
    pub fn new(parsed: &'a Parsed, facts: &'a Facts, parameters: &'a [Arc<str>]) -> Self {
        let mut resolved = Self { parsed, facts, parameters, columns: Vec::new() };
        for scope in &parsed.scopes {
            let columns = scope.from.iter().map(|item| resolved.columns_of(item)).collect();
            resolved.columns.push(columns);
        }
        resolved
    }

    fn columns_of(&self, item: &'a FromItem) -> ItemColumns<'a> {
        let selected = |id: ScopeId, origin: fn(ScopeId, Expr) -> ColumnOrigin<'a>| {
            let (outputs, is_complete) = self.block(id)?.expanded_outputs();
            let known = outputs.into_iter().map(|(name, expr)| (name, origin(id, expr)));
            Some(ItemColumns { known: known.collect(), is_complete, inferred: Vec::new() })
        };
        let columns = match &item.reads {
            Reads::Stored(written) => self.facts.table(written).map(|table| {
                let known = table
                    .columns
                    .iter()
                    .map(|it| (it.name.clone(), ColumnOrigin::Stored(table, it)));
                ItemColumns { known: known.collect(), is_complete: true, inferred: Vec::new() }
            }),
            Reads::File(file) => {
                let known = file.columns.iter().map(|it| (it.name.clone(), ColumnOrigin::File(it)));
                Some(ItemColumns {
                    known: known.collect(),
                    is_complete: true,
                    inferred: Vec::new(),
                })
            }
            Reads::Select(id) => selected(*id, ColumnOrigin::Selected),
            Reads::SetOperation(id) => selected(*id, ColumnOrigin::Combined),
            Reads::Other => None,
        };
        let mut columns = columns.unwrap_or_default();
        for (place, new_name) in item.renamed.iter().enumerate() {
            match columns.known.get_mut(place) {
                Some((name, _)) => name.clone_from(new_name),
                None => columns.known.push((new_name.clone(), ColumnOrigin::Unknown)),
            }
        }
        columns.inferred.resize_with(columns.known.len(), Inferred::default);
        columns
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block<'_>> {
        let each = self.parsed.scopes.iter().zip(&self.columns);
        each.map(|(scope, columns)| Block { resolved: self, scope, columns })
    }

    pub fn block(&self, id: ScopeId) -> Option<Block<'_>> {
        self.blocks().find(|block| block.scope.id == id)
    }

    /// The block that `query` is, unless it is a set operation or `VALUES`.
    pub fn block_of(&self, query: &Query) -> Option<Block<'_>> {
        self.block(ScopeId::only(query)?)
    }
}

impl<'a> Block<'a> {
    /// What `pick` makes of each distinct expression of this `SELECT` and its `ORDER BY`, outside subqueries.
    pub fn find<T>(self, mut pick: impl FnMut(&Expr) -> Option<T>) -> Vec<T> {
        let mut picked: Vec<Expr> = Vec::new();
        let mut pick_once = |expr: &Expr| {
            let found = if picked.contains(expr) { None } else { pick(expr) };
            found.inspect(|_| picked.push(expr.clone()))
        };
        let mut found = collect(&self.scope.select, &mut pick_once);
        found.extend(collect(&self.scope.order_by, &mut pick_once));
        found
    }

    /// The text of a literal or of a parameter's value.
    pub fn constant(self, expr: &Expr) -> Option<String> {
        constant(expr, self.resolved.parameters)
    }

    /// The column that `expr` is, which may be of a block round this one.
    pub fn column(self, expr: &Expr) -> Option<ColumnRef<'a>> {
        self.look_up(&reference(expr)?)
    }

    /// Whether two expressions are one, though a column may be written in two ways.
    pub fn is_same(self, one: &Expr, other: &Expr) -> bool {
        one == other || self.column(one).is_some_and(|it| Some(it) == self.column(other))
    }

    /// The columns that `node` names, outside its subqueries.
    pub fn columns_in(self, node: &impl Visit) -> Vec<ColumnRef<'a>> {
        references(node).iter().filter_map(|it| self.look_up(it)).collect()
    }

    pub fn look_up(self, wanted: &Reference) -> Option<ColumnRef<'a>> {
        let Reference { qualifier, name } = wanted;
        let mut items = 0..self.scope.from.len();
        let found = match qualifier {
            Some(alias) => items.find(|&item| self.scope.from[item].alias == *alias).map(|item| {
                let origin = &ColumnOrigin::Unknown;
                let unknown =
                    || ColumnRef { block: self, item, name: name.clone(), origin, inferred: None };
                self.column_of(item, name).unwrap_or_else(unknown)
            }),
            // Of the columns that `USING` merges, the first stands for all.
            None => items.find_map(|item| self.column_of(item, name)),
        };
        let may_be_here = qualifier.is_none() && self.columns.iter().any(|it| !it.is_complete);
        if found.is_some() || may_be_here {
            return found;
        }
        self.resolved.block(self.scope.outer?)?.look_up(wanted)
    }

    pub fn column_of(self, item: usize, name: &str) -> Option<ColumnRef<'a>> {
        self.columns_of(item).find(|column| column.name == name)
    }

    pub fn columns_of(self, item: usize) -> impl Iterator<Item = ColumnRef<'a>> {
        let ItemColumns { known, inferred, .. } = &self.columns[item];
        known.iter().zip(inferred).map(move |((name, origin), inferred)| ColumnRef {
            block: self,
            item,
            name: name.clone(),
            origin,
            inferred: Some(inferred),
        })
    }

    /// Whether `node` names a column of a block round this one, and so cannot run without it.
    pub fn is_correlated(self, node: &impl Visit) -> bool {
        self.columns_in(node).iter().any(|column| column.block.scope.id != self.scope.id)
    }

    /// The name and the expression of each column that it gives, with every `*` written out.
    pub fn outputs(self) -> Vec<(String, Expr)> {
        self.expanded_outputs().0
    }

    /// Also says whether those are all.
    fn expanded_outputs(self) -> (Vec<(String, Expr)>, bool) {
        let (mut outputs, mut is_complete) = (Vec::new(), true);
        for selected in &self.scope.select.projection {
            if let Some((name, expr)) = output(selected) {
                outputs.push((name.unwrap_or_default(), expr.clone()));
                continue;
            }
            let only = match selected {
                SelectItem::QualifiedWildcard(
                    SelectItemQualifiedWildcardKind::ObjectName(table),
                    _,
                ) => table.0.last().and_then(|part| part.as_ident()).map(name),
                _ => None,
            };
            for (item, from) in self.scope.from.iter().enumerate() {
                if only.as_ref().is_none_or(|alias| *alias == from.alias) {
                    outputs.extend(self.columns_of(item).map(|it| (it.name.clone(), it.expr())));
                    is_complete &= self.columns[item].is_complete;
                }
            }
        }
        (outputs, is_complete)
    }

    /// The place of the output that a key of `ORDER BY` or `GROUP BY` means by its number or its name.
    pub fn output_named_by(self, key: &Expr) -> Option<usize> {
        match reference(key) {
            Some(Reference { qualifier: None, name }) => {
                self.outputs().iter().position(|(own, _)| *own == name)
            }
            _ => constant(key, &[])?.parse::<usize>().ok()?.checked_sub(1),
        }
    }

    /// What a key of `ORDER BY` sorts by.
    pub fn sort_key(self, key: &Expr) -> Expr {
        let output =
            self.output_named_by(key).and_then(|place| self.outputs().into_iter().nth(place));
        output.map_or_else(|| key.clone(), |(_, expr)| expr)
    }

    /// What it groups by. Unlike in `ORDER BY`, a name means a column before it means an output.
    pub fn group_keys(self) -> Vec<Expr> {
        let meant =
            |key: &Expr| if self.column(key).is_some() { key.clone() } else { self.sort_key(key) };
        self.scope.group_keys().into_iter().map(meant).collect()
    }
}

impl<'a> ColumnRef<'a> {
    pub fn source(&self) -> &'a FromItem {
        &self.block.scope.from[self.item]
    }

    /// Whether it is a column of this item of the `FROM` of `block`.
    pub fn is_of(&self, block: Block<'_>, item: usize) -> bool {
        self.block.scope.id == block.scope.id && self.item == item
    }

    /// As its own block can write it.
    pub fn expr(&self) -> Expr {
        let names = [&self.source().alias, &self.name];
        let quoted = |name: &&String| Ident::with_quote('"', name.replace('"', "\"\""));
        match names {
            [alias, name] if alias.is_empty() => Expr::Identifier(quoted(&name)),
            _ => Expr::CompoundIdentifier(names.iter().map(quoted).collect()),
        }
    }

    /// As a person would write it.
    pub fn label(&self) -> String {
        format!("{}.{}", spelled(&self.source().alias), spelled(&self.name))
    }

    /// Follows it through subqueries and `WITH` queries for as long as it passes unchanged.
    pub fn traced(&self) -> Self {
        let ColumnOrigin::Selected(id, expr) = self.origin else { return self.clone() };
        let inner = self.block.resolved.block(*id).and_then(|block| block.column(expr));
        inner.map_or_else(|| self.clone(), |column| column.traced())
    }

    /// Whether a condition on it may be what keeps the statement from locking a great many partitions.
    pub fn spares_partitions(&self) -> bool {
        self.stored()
            .is_some_and(|(table, column)| table.has_many_children() && table.may_prune_by(column))
    }

    /// The same wherever the statement names this column, under any alias.
    pub fn identity(&self) -> (ScopeId, usize, String) {
        let Self { block, item, name, .. } = self.traced();
        (block.scope.id, item, name)
    }

    /// The table's column that it is, or that it passes on unchanged.
    pub fn stored(&self) -> Option<(&'a TableFacts, &'a ColumnFacts)> {
        match self.traced().origin {
            ColumnOrigin::Stored(table, column) => Some((table, column)),
            _ => None,
        }
    }
}

impl PartialEq for ColumnRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.is_of(other.block, other.item) && self.name == other.name
    }
}
