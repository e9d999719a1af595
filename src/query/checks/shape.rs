//! A statement as its `SELECT`s, each with what it reads and what it needs to run alone.
//!
//! It serves advice only: SQL that the parser cannot read has no shape, and runs all the same.

use std::sync::Arc;

use sqlparser::ast::{
    Expr, GroupByExpr, Query, Select, SelectItem, SelectItemQualifiedWildcardKind, SetExpr,
    TableAlias, TableFactor, TableWithJoins,
};
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::parser::{Parser, ParserOptions};

use super::facts::{ColumnFacts, Facts, TableFacts};
use crate::sql::LocalTable;
use crate::sql::Statement;
use crate::sql::lexer::tokens;
use crate::sql::syntax::{
    Reference, collect, constant, is_aggregate, is_too_deep, name, reference, walk,
};
use crate::text::identifier;

/// A longer statement is generated, and mostly a list of values.
const MAX_TOKENS: usize = 20_000;

pub struct Shape<'a> {
    pub facts: &'a Facts,
    pub statement: &'a Statement,
    pub parameters: &'a [Arc<str>],
    pub root: Query,
    pub blocks: Vec<Block<'a>>,
    /// Each query that has an `ORDER BY` and a limit, with the `WITH`s round it.
    pub ordered: Vec<(Withs, Query)>,
}

/// The `WITH` clauses in reach, the outermost first.
#[derive(Clone, Default)]
pub struct Withs {
    clauses: Vec<String>,
    /// Each name, with the block that it is and the names that it gives that block's columns.
    names: Vec<(String, Option<usize>, Vec<String>)>,
}

pub struct Block<'a> {
    pub select: Select,
    pub withs: Withs,
    pub sources: Vec<Source<'a>>,
    /// Whether each row that it reads is a row that it gives.
    pub is_plain: bool,
}

pub struct Source<'a> {
    pub alias: String,
    pub kind: Kind<'a>,
    /// The names that an alias gives its first columns.
    renamed: Vec<String>,
    /// What a person would call it.
    pub label: String,
}

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    Table(&'a TableFacts),
    Local(&'a LocalTable),
    Block(usize),
    /// A set operation or `VALUES`, whose columns we do not follow.
    Rows,
    /// A function or a lateral subquery, which cannot stand alone.
    Dependent,
}

/// A column of a table, or the expression in a block that computes it.
pub enum Origin<'s> {
    Stored(&'s TableFacts, &'s ColumnFacts),
    Computed(&'s Expr),
}

impl Withs {
    pub fn wrap(&self, select: &str) -> String {
        let wrap = |inner, clause| format!("{clause} SELECT * FROM ({inner}) q");
        self.clauses.iter().rev().fold(select.to_owned(), wrap)
    }
}

impl<'a> Shape<'a> {
    pub fn of(statement: &'a Statement, facts: &'a Facts) -> Option<Self> {
        let sql = statement.query_on_tables().filter(|sql| tokens(sql).len() <= MAX_TOKENS)?;
        let parser = Parser::new(&PostgreSqlDialect {})
            .with_options(ParserOptions::new().with_unescape(false));
        let root = match parser.try_with_sql(sql).ok()?.parse_statements().ok()?.pop()? {
            sqlparser::ast::Statement::Query(query) if !is_too_deep(&query) => *query,
            _ => return None,
        };
        Some(Self::new(root, facts, statement))
    }

    pub fn new(root: Query, facts: &'a Facts, statement: &'a Statement) -> Self {
        let parameters = statement.parameters();
        let mut shape = Self {
            facts,
            statement,
            parameters,
            root: root.clone(),
            blocks: Vec::new(),
            ordered: Vec::new(),
        };
        shape.add_query(&root, &Withs::default());
        shape
    }

    /// Returns the block that the query is, if it is one `SELECT`.
    fn add_query(&mut self, query: &Query, outer: &Withs) -> Option<usize> {
        let mut withs = outer.clone();
        if let Some(with) = &query.with {
            let texts = Vec::from_iter(with.cte_tables.iter().map(ToString::to_string));
            let clause =
                |count: usize| {
                    let keyword = if with.recursive { "WITH RECURSIVE" } else { "WITH" };
                    let reach = if with.recursive { &texts[..] } else { &texts[..count] };
                    outer.clauses.iter().cloned().chain(
                        (!reach.is_empty()).then(|| format!("{keyword} {}", reach.join(", "))),
                    )
                };
            if with.recursive {
                withs.names.extend(
                    with.cte_tables.iter().map(|cte| (name(&cte.alias.name), None, Vec::new())),
                );
            }
            for (at, cte) in with.cte_tables.iter().enumerate() {
                withs.clauses = clause(at).collect();
                let block = self.add_query(&cte.query, &withs);
                withs.names.push((name(&cte.alias.name), block, column_names(Some(&cte.alias))));
            }
            withs.clauses = clause(texts.len()).collect();
        }
        let block = self.add_body(&query.body, &withs);
        if query.limit_clause.is_some() || query.fetch.is_some() {
            block.into_iter().for_each(|at| self.blocks[at].is_plain = false);
            self.ordered.extend(query.order_by.as_ref().map(|_| (outer.clone(), query.clone())));
        }
        block
    }

    fn add_body(&mut self, body: &SetExpr, withs: &Withs) -> Option<usize> {
        match body {
            SetExpr::Select(select) => Some(self.add_select(select, withs)),
            SetExpr::Query(query) => self.add_query(query, withs),
            SetExpr::SetOperation { left, right, .. } => {
                self.add_body(left, withs);
                self.add_body(right, withs);
                None
            }
            _ => None,
        }
    }

    fn add_select(&mut self, select: &Select, withs: &Withs) -> usize {
        let sources =
            factors(&select.from).into_iter().map(|factor| self.source(factor, withs)).collect();
        let mut subqueries = |query: &Query| _ = self.add_query(query, withs);
        walk(&select.projection, |_| {}, &mut subqueries);
        walk(&select.selection, |_| {}, &mut subqueries);
        walk(&select.having, |_| {}, &mut subqueries);
        let has_aggregate = |expr: &Expr| {
            matches!(expr, Expr::Function(it) if it.over.is_none() && is_aggregate(expr))
                .then_some(())
        };
        let is_plain = select.distinct.is_none()
            && group_keys(select).is_empty()
            && collect(&select.projection, has_aggregate).is_empty();
        self.blocks.push(Block { select: select.clone(), withs: withs.clone(), sources, is_plain });
        self.blocks.len() - 1
    }

    fn source(&mut self, factor: &TableFactor, withs: &Withs) -> Source<'a> {
        let (alias, mut own, mut renamed, kind) = match factor {
            TableFactor::Table { name: written, alias, args: None, .. } => {
                let parts =
                    Vec::from_iter(written.0.iter().filter_map(|part| part.as_ident()).map(name));
                let own = parts.last().cloned().unwrap_or_default();
                let local =
                    self.statement.local_tables().iter().find(|it| parts == [it.name.as_str()]);
                match withs.names.iter().rfind(|(known, ..)| parts.len() == 1 && *known == own) {
                    Some((_, block, columns)) => {
                        (alias, own, columns.clone(), block.map_or(Kind::Rows, Kind::Block))
                    }
                    None if let Some(table) = local => (
                        alias,
                        own,
                        table.columns.iter().map(|it| it.name.clone()).collect(),
                        Kind::Local(table),
                    ),
                    None => {
                        let written =
                            Vec::from_iter(parts.iter().map(|part| identifier(part))).join(".");
                        (
                            alias,
                            own,
                            Vec::new(),
                            self.facts.table(&written).map_or(Kind::Dependent, Kind::Table),
                        )
                    }
                }
            }
            TableFactor::Derived { lateral, subquery, alias, .. } => {
                let kind = self.add_query(subquery, withs).map_or(Kind::Rows, Kind::Block);
                (alias, String::new(), Vec::new(), if *lateral { Kind::Dependent } else { kind })
            }
            TableFactor::Table { alias, .. }
            | TableFactor::Function { alias, .. }
            | TableFactor::UNNEST { alias, .. } => {
                (alias, String::new(), Vec::new(), Kind::Dependent)
            }
            _ => (&None, String::new(), Vec::new(), Kind::Dependent),
        };
        if let names @ [_, ..] = &column_names(alias.as_ref())[..] {
            renamed = names.to_vec();
        }
        let alias = alias.as_ref().map_or_else(|| own.clone(), |alias| name(&alias.name));
        if own.is_empty() {
            own.clone_from(&alias);
        }
        Source { alias, kind, renamed, label: own }
    }

    /// Which of the sources of `block` a column is in. `None` also where `USING` has merged two.
    pub fn source_of(&self, block: usize, column: &Reference) -> Option<usize> {
        let mut found = self.sources_of(block, column).into_iter();
        found.next().filter(|_| found.next().is_none())
    }

    fn sources_of(&self, block: usize, column: &Reference) -> Vec<usize> {
        let sources = &self.blocks[block].sources;
        let has_it = |&at: &usize| match &column.qualifier {
            Some(qualifier) => sources[at].alias == *qualifier,
            None => self.has_column(&sources[at], &column.name),
        };
        (0..sources.len()).filter(has_it).collect()
    }

    pub fn has_column(&self, source: &Source<'a>, name: &str) -> bool {
        self.column_in(source, name).is_some() || source.renamed.iter().any(|it| it == name)
    }

    /// One step towards where the column `name` of `source` comes from.
    pub fn column_in(&self, source: &Source<'a>, name: &str) -> Option<Step<'_>> {
        let place = source.renamed.iter().position(|it| it == name);
        match source.kind {
            Kind::Table(table) if source.renamed.is_empty() => {
                Some(Step::Stored(table, table.column(name)?))
            }
            Kind::Block(at) => {
                let block = &self.blocks[at];
                let mut items = block.select.projection.iter().enumerate();
                items.find_map(|(number, item)| match (item, output(item)) {
                    (_, Some((_, expr))) if place == Some(number) => Some(Step::Output(at, expr)),
                    _ if place.is_some() || number < source.renamed.len() => None,
                    (_, Some((own, expr))) => {
                        (own.as_deref() == Some(name)).then_some(Step::Output(at, expr))
                    }
                    (item, None) => {
                        let qualifier = match item {
                            SelectItem::QualifiedWildcard(
                                SelectItemQualifiedWildcardKind::ObjectName(table),
                                _,
                            ) => Some(crate::sql::syntax::name(table.0.last()?.as_ident()?)),
                            _ => None,
                        };
                        let mut all = block
                            .sources
                            .iter()
                            .filter(|it| qualifier.as_ref().is_none_or(|only| *only == it.alias));
                        let inner = all.find(|inner| self.column_in(inner, name).is_some())?;
                        Some(Step::Passed(
                            at,
                            Reference {
                                qualifier: Some(inner.alias.clone()),
                                name: name.to_owned(),
                            },
                        ))
                    }
                })
            }
            _ => None,
        }
    }

    /// Follows a column through subqueries and `WITH`s for as long as it passes unchanged.
    pub fn origin(&self, block: usize, column: &Reference) -> Option<Origin<'_>> {
        let source = &self.blocks[block].sources[*self.sources_of(block, column).first()?];
        match self.column_in(source, &column.name)? {
            Step::Stored(table, column) => Some(Origin::Stored(table, column)),
            Step::Passed(inner, column) => self.origin(inner, &column),
            Step::Output(inner, expr) => match reference(expr) {
                Some(column) => self.origin(inner, &column),
                None => Some(Origin::Computed(expr)),
            },
        }
    }

    /// What `block` groups by, with positions and output names replaced by their expressions.
    pub fn group_by(&self, block: usize) -> Vec<String> {
        let select = &self.blocks[block].select;
        let key = |key: &Expr| {
            let by_place = constant(key, &[])
                .and_then(|it| select.projection.get(it.parse::<usize>().ok()?.checked_sub(1)?));
            let named = reference(key)
                .filter(|it| it.qualifier.is_none() && self.sources_of(block, it).is_empty());
            let by_name = || {
                select.projection.iter().find(|item| {
                    output(item).is_some_and(|(own, _)| {
                        own.is_some() && own == named.clone().map(|it| it.name)
                    })
                })
            };
            by_place.or_else(by_name).and_then(output).map_or(key, |(_, expr)| expr).to_string()
        };
        group_keys(select).into_iter().map(key).collect()
    }
}

pub enum Step<'s> {
    Stored(&'s TableFacts, &'s ColumnFacts),
    Output(usize, &'s Expr),
    /// Through a `*`.
    Passed(usize, Reference),
}

impl Block<'_> {
    /// `FROM … WHERE …`, with `also` among the conditions.
    pub fn rows(&self, also: &str) -> String {
        let filter = self.select.selection.as_ref().map_or("true".to_owned(), ToString::to_string);
        format!("{} WHERE ({filter}) AND ({also})", self.from())
    }

    pub fn from(&self) -> String {
        let tables = Vec::from_iter(self.select.from.iter().map(ToString::to_string));
        if tables.is_empty() { String::new() } else { format!("FROM {}", tables.join(", ")) }
    }
}

/// An item's name, if it has one, and its expression. `None` for a `*`.
pub fn output(item: &SelectItem) -> Option<(Option<String>, &Expr)> {
    match item {
        SelectItem::ExprWithAlias { expr, alias } => Some((Some(name(alias)), expr)),
        SelectItem::UnnamedExpr(expr @ Expr::Function(function)) => {
            Some((Some(crate::sql::syntax::function_name(function)), expr))
        }
        SelectItem::UnnamedExpr(expr) => Some((reference(expr).map(|column| column.name), expr)),
        _ => None,
    }
}

/// What a `FROM` reads, in order.
pub fn factors(from: &[TableWithJoins]) -> Vec<&TableFactor> {
    let all = from.iter().flat_map(|table| {
        [&table.relation].into_iter().chain(table.joins.iter().map(|join| &join.relation))
    });
    all.flat_map(|factor| match factor {
        TableFactor::NestedJoin { table_with_joins, alias: None } => {
            factors(std::slice::from_ref(table_with_joins))
        }
        other => vec![other],
    })
    .collect()
}

fn group_keys(select: &Select) -> Vec<&Expr> {
    let GroupByExpr::Expressions(keys, _) = &select.group_by else { return Vec::new() };
    keys.iter()
        .flat_map(|key| match key {
            Expr::Rollup(sets) | Expr::Cube(sets) | Expr::GroupingSets(sets) => {
                sets.iter().flatten().collect()
            }
            key => vec![key],
        })
        .collect()
}

fn column_names(alias: Option<&TableAlias>) -> Vec<String> {
    alias.iter().flat_map(|alias| &alias.columns).map(|column| name(&column.name)).collect()
}
