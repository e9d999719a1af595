//! sqlparser's tree → scopes.

use std::sync::Arc;

use sqlparser::ast::{
    JoinConstraint, JoinOperator, ObjectName, OrderByKind, Query, Select, SetExpr, TableAlias,
    TableFactor, TableWithJoins, With,
};

use super::scope::{Ctes, FromItem, Join, JoinKind, Limited, Parsed, Reads, Scope, ScopeId};
use crate::sql::local_table::LocalTable;
use crate::sql::syntax::{name, walk};

pub(super) fn read(root: Query, files: &[Arc<LocalTable>]) -> Parsed {
    let mut reader = ScopeReader { files, scopes: Vec::new(), limited: Vec::new() };
    reader.query(&root, &Ctes::default(), None);
    Parsed { root, scopes: reader.scopes, limited: reader.limited }
}

struct ScopeReader<'a> {
    files: &'a [Arc<LocalTable>],
    scopes: Vec<Scope>,
    limited: Vec<Limited>,
}

impl ScopeReader<'_> {
    fn query(&mut self, query: &Query, around: &Ctes, outer: Option<ScopeId>) {
        let ctes = match &query.with {
            Some(with) => self.with(with, around, outer),
            None => around.clone(),
        };
        self.body(&query.body, &ctes, outer);
        let only = ScopeId::only(query);
        walk(&query.order_by, |_| {}, |inner| self.query(inner, &ctes, only));

        let is_limited = query.limit_clause.is_some() || query.fetch.is_some();
        if is_limited {
            self.limited.push(Limited { query: query.clone(), ctes: around.clone() });
        }
        if let Some(scope) = self.scopes.iter_mut().rfind(|scope| Some(scope.id) == only) {
            scope.is_limited |= is_limited;
            if let Some(OrderByKind::Expressions(keys)) = query.order_by.as_ref().map(|it| &it.kind)
            {
                scope.order_by.clone_from(keys);
            }
        }
    }

    /// Reads each query of `with`, and returns what is in reach after it.
    fn with(&mut self, with: &With, around: &Ctes, outer: Option<ScopeId>) -> Ctes {
        let texts = Vec::from_iter(with.cte_tables.iter().map(ToString::to_string));
        let names = Vec::from_iter(with.cte_tables.iter().map(|cte| {
            (name(&cte.alias.name), Reads::of(&cte.query.body), column_names(&cte.alias))
        }));
        let reach = |earlier: usize| {
            let (keyword, count) = match with.recursive {
                true => ("WITH RECURSIVE", texts.len()),
                false => ("WITH", earlier),
            };
            let mut ctes = around.clone();
            if count > 0 {
                ctes.clauses.push(format!("{keyword} {}", texts[..count].join(", ")).into());
                ctes.names.extend_from_slice(&names[..count]);
            }
            ctes
        };
        for (earlier, cte) in with.cte_tables.iter().enumerate() {
            self.query(&cte.query, &reach(earlier), outer);
        }
        reach(texts.len())
    }

    fn body(&mut self, body: &SetExpr, ctes: &Ctes, outer: Option<ScopeId>) {
        match body {
            SetExpr::Select(select) => self.select(select, ctes, outer),
            SetExpr::Query(query) => self.query(query, ctes, outer),
            SetExpr::SetOperation { left, right, .. } => {
                self.body(left, ctes, outer);
                self.body(right, ctes, outer);
            }
            other => walk(other, |_| {}, |inner| self.query(inner, ctes, outer)),
        }
    }

    fn select(&mut self, select: &Select, ctes: &Ctes, outer: Option<ScopeId>) {
        let mut scope = Scope {
            id: ScopeId::of(select),
            select: select.clone(),
            order_by: Vec::new(),
            is_limited: false,
            from: Vec::new(),
            joins: Vec::new(),
            outer,
            ctes: ctes.clone(),
        };
        select.from.iter().for_each(|table| self.joined(table, &mut scope));
        let rest = Select { from: Vec::new(), ..select.clone() };
        walk(&rest, |_| {}, |inner| self.query(inner, ctes, Some(scope.id)));
        self.scopes.push(scope);
    }

    fn joined(&mut self, table: &TableWithJoins, scope: &mut Scope) {
        let first = scope.from.len();
        self.factor(&table.relation, scope);
        for join in &table.joins {
            let middle = scope.from.len();
            self.factor(&join.relation, scope);
            let (kind, constraint) = join_parts(&join.join_operator);
            walk(&constraint, |_| {}, |inner| self.query(inner, &scope.ctes, Some(scope.id)));
            let (left, right) = (first..middle, middle..scope.from.len());
            scope.joins.push(Join { kind, left, right, constraint });
        }
    }

    fn factor(&mut self, factor: &TableFactor, scope: &mut Scope) {
        let mut item = FromItem {
            sql: factor.to_string(),
            alias: String::new(),
            label: String::new(),
            reads: Reads::Other,
            renamed: Vec::new(),
            is_lateral: true,
        };
        let alias = match factor {
            TableFactor::NestedJoin { table_with_joins, alias: None } => {
                return self.joined(table_with_joins, scope);
            }
            TableFactor::Table { name, alias, args: None, .. } => {
                self.named(name, &scope.ctes, &mut item);
                alias
            }
            TableFactor::Derived { lateral, subquery, alias, .. } => {
                (item.reads, item.is_lateral) = (Reads::of(&subquery.body), *lateral);
                alias
            }
            TableFactor::Table { alias, .. }
            | TableFactor::Function { alias, .. }
            | TableFactor::UNNEST { alias, .. } => alias,
            _ => &None,
        };
        let outer = if item.is_lateral { Some(scope.id) } else { scope.outer };
        walk(factor, |_| {}, |inner| self.query(inner, &scope.ctes, outer));

        item.alias = alias.as_ref().map_or_else(|| item.label.clone(), |alias| name(&alias.name));
        if item.label.is_empty() {
            item.label.clone_from(&item.alias);
        }
        if let Some(names) = alias.as_ref().map(column_names).filter(|names| !names.is_empty()) {
            item.renamed = names;
        }
        scope.from.push(item);
    }

    /// A bare name means a `WITH` query first, then a local file, then a table.
    fn named(&self, written: &ObjectName, ctes: &Ctes, item: &mut FromItem) {
        let parts = Vec::from_iter(written.0.iter().filter_map(|part| part.as_ident()).map(name));
        let is_it = |known: &str| parts == [known];
        item.label = parts.last().cloned().unwrap_or_default();
        item.is_lateral = false;
        if let Some((_, reads, columns)) = ctes.names.iter().rfind(|(known, ..)| is_it(known)) {
            (item.reads, item.renamed) = (reads.clone(), columns.clone());
        } else if let Some(file) = self.files.iter().find(|file| is_it(&file.name)) {
            item.reads = Reads::File(Arc::clone(file));
        } else {
            item.reads = Reads::Stored(parts);
        }
    }
}

fn join_parts(operator: &JoinOperator) -> (JoinKind, JoinConstraint) {
    use JoinOperator::{FullOuter, Inner, Join, Left, LeftOuter, Right, RightOuter};
    match operator.clone() {
        Join(constraint) | Inner(constraint) => (JoinKind::Inner, constraint),
        Left(constraint) | LeftOuter(constraint) => (JoinKind::Left, constraint),
        Right(constraint) | RightOuter(constraint) => (JoinKind::Right, constraint),
        FullOuter(constraint) => (JoinKind::Full, constraint),
        _ => (JoinKind::Inner, JoinConstraint::None),
    }
}

fn column_names(alias: &TableAlias) -> Vec<String> {
    alias.columns.iter().map(|column| name(&column.name)).collect()
}
