//! A copy of a parsed statement, to rewrite.

use std::fmt::{self, Display};
use std::ops::ControlFlow;

use sqlparser::ast::{
    Expr, Ident, Join, JoinConstraint, JoinOperator, ObjectName, OrderByKind, Query, Select,
    SelectItem, TableFactor, TableWithJoins, VisitMut, VisitorMut,
};

use super::reader;
use super::scope::{JoinKind, Parsed, Scope, ScopeId, output};
use crate::sql::syntax::{verbatim, verbatim_key};

/// Each edit takes its new part as SQL, which is printed and never read again.
#[derive(Clone)]
#[must_use]
pub struct Draft(Query);

impl Draft {
    pub fn of(parsed: &Parsed) -> Self {
        Self(parsed.root.clone())
    }

    /// Replaces `old` all through one `SELECT`, since `GROUP BY` must go on matching what is selected.
    pub fn replace(self, scope: &Scope, old: &Expr, new: &str) -> Self {
        let mut draft = self.select(scope, |select| {
            select.projection.iter_mut().for_each(|item| keep_name(item, old));
        });
        let new = verbatim(&format!("({new})"));
        let _ = draft.0.visit(&mut Replace { scope: Some(scope.id), old, new, within: Vec::new() });
        draft
    }

    /// `whole` with `new` for each `old` outside its subqueries.
    pub fn expression(mut whole: Expr, old: &Expr, new: &str) -> Expr {
        let new = verbatim(&format!("({new})"));
        let _ = whole.visit(&mut Replace { scope: None, old, new, within: Vec::new() });
        whole
    }

    pub fn filter(self, scope: &Scope, condition: &str) -> Self {
        self.select(scope, |select| select.selection = Some(verbatim(condition)))
    }

    pub fn add_output(self, scope: &Scope, item: &str) -> Self {
        self.select(scope, |select| select.projection.push(SelectItem::UnnamedExpr(verbatim(item))))
    }

    /// Replaces one item of `FROM`, with its alias.
    pub fn replace_item(self, scope: &Scope, item: usize, new: &str) -> Self {
        self.select(scope, |select| {
            let mut places = 0..;
            let mut edit = |factor: &mut TableFactor| {
                if places.next() == Some(item) {
                    *factor = verbatim_table(new);
                }
            };
            select.from.iter_mut().for_each(|table| walk_from(table, &mut edit, &mut |_| {}));
        })
    }

    /// Replaces the whole of `FROM`.
    pub fn replace_from(self, scope: &Scope, new: &str) -> Self {
        self.select(scope, |select| {
            select.from = vec![TableWithJoins { relation: verbatim_table(new), joins: Vec::new() }];
        })
    }

    /// Gives one of [`Scope::joins`] another kind, and another condition if there is an `on`.
    pub fn join(self, scope: &Scope, join: usize, kind: JoinKind, on: Option<&str>) -> Self {
        let constraint = match on {
            Some(condition) => JoinConstraint::On(verbatim(condition)),
            None => scope.joins[join].constraint.clone(),
        };
        let operator = match kind {
            JoinKind::Inner => JoinOperator::Join(constraint),
            JoinKind::Left => JoinOperator::Left(constraint),
            JoinKind::Right => JoinOperator::Right(constraint),
            JoinKind::Full => JoinOperator::FullOuter(constraint),
        };
        self.select(scope, |select| {
            let mut places = 0..;
            let mut edit = |found: &mut Join| {
                if places.next() == Some(join) {
                    found.join_operator = operator.clone();
                }
            };
            select.from.iter_mut().for_each(|table| walk_from(table, &mut |_| {}, &mut edit));
        })
    }

    /// Replaces one of [`Scope::order_by`], with its direction.
    pub fn sort_key(mut self, scope: &Scope, place: usize, new: &str) -> Self {
        let on_query = &mut |query: &mut Query| {
            let is_its = ScopeId::only(query) == Some(scope.id);
            if let Some(OrderByKind::Expressions(keys)) =
                query.order_by.as_mut().map(|it| &mut it.kind)
                && let Some(key) = keys.get_mut(place).filter(|_| is_its)
            {
                *key = verbatim_key(new);
            }
        };
        let _ = self.0.visit(&mut Each { on_query, on_select: &mut |_| {} });
        self
    }

    /// What has become of `scope`, and of the `WITH` queries in its reach.
    pub fn scope(&self, scope: &Scope) -> Option<Scope> {
        reader::read(self.0.clone(), &[]).scopes.into_iter().find(|it| it.id == scope.id)
    }

    fn select(mut self, scope: &Scope, mut edit: impl FnMut(&mut Select)) -> Self {
        let on_select = &mut |select: &mut Select| {
            if ScopeId::of(select) == scope.id {
                edit(select);
            }
        };
        let _ = self.0.visit(&mut Each { on_query: &mut |_| {}, on_select });
        self
    }
}

impl Display for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An output such as `max(x)` has a name that other parts may use, and its replacement would not.
fn keep_name(item: &mut SelectItem, old: &Expr) {
    if let Some((Some(name), expr)) = output(item).filter(|(_, expr)| *expr == old) {
        let alias = Ident::with_quote('"', name.replace('"', "\"\""));
        *item = SelectItem::ExprWithAlias { expr: expr.clone(), alias };
    }
}

/// Visits items and joins in the order in which a [`Scope`] lists them.
fn walk_from(
    table: &mut TableWithJoins,
    on_item: &mut dyn FnMut(&mut TableFactor),
    on_join: &mut dyn FnMut(&mut Join),
) {
    let mut walk_factor =
        |factor: &mut TableFactor, on_join: &mut dyn FnMut(&mut Join)| match factor {
            TableFactor::NestedJoin { table_with_joins, alias: None } => {
                walk_from(table_with_joins, on_item, on_join);
            }
            item => on_item(item),
        };
    walk_factor(&mut table.relation, on_join);
    for join in &mut table.joins {
        walk_factor(&mut join.relation, on_join);
        on_join(join);
    }
}

fn verbatim_table(sql: &str) -> TableFactor {
    TableFactor::Table {
        name: ObjectName::from(vec![Ident::new(sql)]),
        alias: None,
        args: None,
        with_hints: Vec::new(),
        version: None,
        with_ordinality: false,
        partitions: Vec::new(),
        json_path: None,
        sample: None,
        index_directives: Vec::new(),
        inheritance: None,
    }
}

struct Each<'a> {
    on_query: &'a mut dyn FnMut(&mut Query),
    on_select: &'a mut dyn FnMut(&mut Select),
}

impl VisitorMut for Each<'_> {
    type Break = ();

    fn post_visit_query(&mut self, query: &mut Query) -> ControlFlow<()> {
        (self.on_query)(query);
        ControlFlow::Continue(())
    }

    fn post_visit_select(&mut self, select: &mut Select) -> ControlFlow<()> {
        (self.on_select)(select);
        ControlFlow::Continue(())
    }
}

struct Replace<'a> {
    /// `None` for what lies outside every query.
    scope: Option<ScopeId>,
    old: &'a Expr,
    new: Expr,
    /// The scopes round the visitor. A query counts as its `SELECT`, for the sake of `ORDER BY`.
    within: Vec<Option<ScopeId>>,
}

impl VisitorMut for Replace<'_> {
    type Break = ();

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<()> {
        self.within.push(ScopeId::only(query));
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &mut Query) -> ControlFlow<()> {
        self.within.pop();
        ControlFlow::Continue(())
    }

    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<()> {
        self.within.push(Some(ScopeId::of(select)));
        ControlFlow::Continue(())
    }

    fn post_visit_select(&mut self, _: &mut Select) -> ControlFlow<()> {
        self.within.pop();
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<()> {
        if self.within.last().copied().flatten() == self.scope && expr == self.old {
            *expr = self.new.clone();
        }
        ControlFlow::Continue(())
    }
}
