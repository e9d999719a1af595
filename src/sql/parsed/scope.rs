//! A statement as its `SELECT`s, each with what it reads and what it needs to run alone.

use std::ops::Range;
use std::sync::Arc;

use sqlparser::ast::{
    Expr, GroupByExpr, JoinConstraint, LimitClause, OrderByExpr, Query, Select, SelectItem, SetExpr,
};
use sqlparser::tokenizer::Location;

use crate::sql::local_table::LocalTable;
use crate::sql::syntax::{contains, function_name, is_aggregate, name, reference};

#[derive(Debug)]
pub struct Parsed {
    pub root: Query,
    /// Each comes after those that it reads.
    pub scopes: Vec<Scope>,
    /// The queries that have a `LIMIT` or a `FETCH`.
    pub limited: Vec<Limited>,
}

impl Parsed {
    /// Whether the result leaves out its first rows.
    pub fn has_offset(&self) -> bool {
        matches!(self.root.limit_clause, Some(LimitClause::LimitOffset { offset: Some(_), .. }))
    }

    /// What every `FROM` of the statement reads.
    pub fn items(&self) -> impl Iterator<Item = &FromItem> {
        self.scopes.iter().flat_map(|scope| &scope.from)
    }

    /// The database's tables and views that it names, each split at its dots.
    pub fn tables(&self) -> impl Iterator<Item = &[String]> {
        self.items().filter_map(|item| match &item.reads {
            Reads::Stored(name) => Some(name.as_slice()),
            _ => None,
        })
    }
}

/// A `SELECT` is known by where its keyword stands, which a rewritten copy keeps.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct ScopeId(Location);

impl ScopeId {
    pub fn of(select: &Select) -> Self {
        Self(select.select_token.0.span.start)
    }

    /// The `SELECT` that `query` is, under any parentheses.
    pub fn only(query: &Query) -> Option<Self> {
        match Reads::of(&query.body) {
            Reads::Select(id) => Some(id),
            _ => None,
        }
    }
}

/// One `SELECT`.
#[derive(Clone, Debug)]
pub struct Scope {
    pub id: ScopeId,
    pub select: Select,
    pub order_by: Vec<OrderByExpr>,
    pub is_limited: bool,
    pub from: Vec<FromItem>,
    pub joins: Vec<Join>,
    /// The nearest `SELECT` round it whose columns it may use.
    pub outer: Option<ScopeId>,
    pub ctes: Ctes,
}

#[derive(Clone, Debug)]
pub struct FromItem {
    /// As it is written, with its alias.
    pub sql: String,
    /// The name that qualifies its columns, as the catalog would spell it.
    pub alias: String,
    /// What a person would call it: the table's name, or else the alias.
    pub label: String,
    pub reads: Reads,
    /// The names that an alias gives its first columns.
    pub renamed: Vec<String>,
    /// Whether it may use the items before it, and so cannot be read alone.
    pub is_lateral: bool,
}

#[derive(Clone, Debug)]
pub enum Reads {
    /// A table or view, by its name split at the dots.
    Stored(Vec<String>),
    File(Arc<LocalTable>),
    Select(ScopeId),
    /// `UNION` and its kin, whose first operand names the columns.
    SetOperation(ScopeId),
    /// A function or `VALUES`.
    Other,
}

#[derive(Clone, Debug)]
pub struct Join {
    pub kind: JoinKind,
    /// Its two sides, as places in [`Scope::from`].
    pub left: Range<usize>,
    pub right: Range<usize>,
    pub constraint: JoinConstraint,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
}

#[derive(Debug)]
pub struct Limited {
    pub query: Query,
    /// Those round it.
    pub ctes: Ctes,
}

/// The `WITH` clauses in reach, the outermost first.
#[derive(Clone, Debug, Default)]
pub struct Ctes {
    pub(super) clauses: Vec<Arc<str>>,
    /// Each name, with what it reads and the names that it gives the columns.
    pub(super) names: Vec<(String, Reads, Vec<String>)>,
}

impl Ctes {
    /// `select` as a statement that can run alone.
    pub fn wrap(&self, select: &str) -> String {
        let wrap = |inner, clause| format!("{clause} SELECT * FROM ({inner}) q");
        self.clauses.iter().rev().fold(select.to_owned(), wrap)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(|(name, ..)| name.as_str())
    }
}

impl Reads {
    pub(super) fn of(body: &SetExpr) -> Self {
        match body {
            SetExpr::Select(select) => Self::Select(ScopeId::of(select)),
            SetExpr::Query(query) => Self::of(&query.body),
            SetExpr::SetOperation { left, .. } => match Self::of(left) {
                Self::Select(first) | Self::SetOperation(first) => Self::SetOperation(first),
                _ => Self::Other,
            },
            _ => Self::Other,
        }
    }
}

impl FromItem {
    /// The one `SELECT` that it reads, if that is what it reads.
    pub fn selects(&self) -> Option<ScopeId> {
        match self.reads {
            Reads::Select(id) => Some(id),
            _ => None,
        }
    }
}

impl Join {
    pub fn on(&self) -> Option<&Expr> {
        match &self.constraint {
            JoinConstraint::On(condition) => Some(condition),
            _ => None,
        }
    }

    /// Whether it fills the columns of this item with NULLs where a row has no match.
    pub fn pads(&self, item: usize) -> bool {
        let pads_right = matches!(self.kind, JoinKind::Left | JoinKind::Full);
        let pads_left = matches!(self.kind, JoinKind::Right | JoinKind::Full);
        pads_right && self.right.contains(&item) || pads_left && self.left.contains(&item)
    }
}

impl Scope {
    /// Whether an outer join may leave this item of `FROM` without a row.
    pub fn is_optional(&self, item: usize) -> bool {
        self.joins.iter().any(|join| join.pads(item))
    }

    pub fn aggregates(&self) -> bool {
        let Self { select, order_by, .. } = self;
        contains(&select.projection, is_aggregate)
            || contains(&select.having, is_aggregate)
            || contains(order_by, is_aggregate)
    }

    /// Whether it makes one row of several.
    pub fn merges_rows(&self) -> bool {
        self.select.distinct.is_some() || !self.group_keys().is_empty() || self.aggregates()
    }

    /// Whether each row that passes its `WHERE` is a row that it gives.
    pub fn is_plain(&self) -> bool {
        !self.merges_rows() && !self.is_limited
    }

    /// As they are written, out of any grouping sets.
    pub fn group_keys(&self) -> Vec<&Expr> {
        let GroupByExpr::Expressions(keys, _) = &self.select.group_by else { return Vec::new() };
        let each = keys.iter().flat_map(|key| match key {
            Expr::Rollup(sets) | Expr::Cube(sets) | Expr::GroupingSets(sets) => {
                sets.iter().flatten().collect()
            }
            key => vec![key],
        });
        each.collect()
    }

    pub fn has_grouping_sets(&self) -> bool {
        matches!(&self.select.group_by, GroupByExpr::Expressions(keys, _) if !keys.iter().eq(self.group_keys()))
    }

    /// `FROM …` with its joins, or nothing.
    pub fn joined_sql(&self) -> String {
        let tables = Vec::from_iter(self.select.from.iter().map(ToString::to_string));
        if tables.is_empty() { String::new() } else { format!("FROM {}", tables.join(", ")) }
    }
}

/// An item's name, if it has one, and its expression. `None` for a `*`.
pub fn output(item: &SelectItem) -> Option<(Option<String>, &Expr)> {
    fn given_name(expr: &Expr) -> Option<String> {
        match expr {
            Expr::Function(function) => Some(function_name(function)),
            Expr::Extract { .. } => Some("extract".to_owned()),
            Expr::Cast { expr, .. } => given_name(expr),
            other => reference(other).map(|column| column.name),
        }
    }
    match item {
        SelectItem::ExprWithAlias { expr, alias } => Some((Some(name(alias)), expr)),
        SelectItem::UnnamedExpr(expr) => Some((given_name(expr), expr)),
        _ => None,
    }
}
