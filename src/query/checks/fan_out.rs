//! An aggregate over one table's column, after a join has repeated that table's rows.
//!
//! The probe numbers those rows and counts them under the query's own joins, filters and groups, so
//! it is exact. A row that is in several groups, once each, is not repeated.

use std::ops::ControlFlow;

use sqlparser::ast::{
    BinaryOperator, Expr, Ident, JoinConstraint, JoinOperator, ObjectName, Select, SelectItem,
    TableFactor, TableWithJoins, VisitMut, VisitorMut,
};
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Span;

use super::shape::{Kind, Shape, Step};
use super::{Code, Probe, numbers};
use crate::sql::syntax::{
    Reference, collect, conjuncts, function_name, name, only_argument, reference, value_references,
};
use crate::text::{identifier, shorten, thousands};

/// A repeat among the first rows settles it, and spares reading the rest.
const FIRST_ROWS: u64 = 100_000;

/// A block and one of its sources.
type Place = (usize, usize);

struct Aggregate {
    text: String,
    function: String,
    argument: Expr,
    filter: Option<String>,
}

pub fn probes(shape: &Shape<'_>) -> Vec<Probe> {
    let mut probes = Vec::new();
    for (at, block) in shape.blocks.iter().enumerate() {
        let in_item = |item| {
            let mut found = collect(item, aggregate);
            // `count(*) - count(x)` is about the joined rows on purpose.
            let counts_rows = !collect(item, |it| is_row_count(it).then_some(())).is_empty();
            found.retain(|it| !(counts_rows && it.function == "count"));
            found
        };
        let mut found = Vec::from_iter(block.select.projection.iter().flat_map(in_item));
        found.extend(collect(&block.select.having, aggregate));
        let mut probed = Vec::new();
        for aggregate in found {
            let Some(path) = path(shape, at, &value_references(&aggregate.argument)) else {
                continue;
            };
            let key = (path.clone(), aggregate.function == "sum", aggregate.filter.clone());
            if path.iter().any(|&place| can_repeat(shape, place)) && !probed.contains(&key) {
                probes.extend(probe(shape, &path, aggregate));
                probed.push(key);
            }
        }
    }
    probes
}

fn is_row_count(expr: &Expr) -> bool {
    matches!(expr, Expr::Function(call) if function_name(call) == "count" && call.args.to_string() == "(*)")
}

fn aggregate(expr: &Expr) -> Option<Aggregate> {
    let Expr::Function(call) = expr else { return None };
    let function = Some(function_name(call))
        .filter(|it| call.over.is_none() && ["sum", "avg", "count"].contains(&it.as_str()))?;
    let argument = only_argument(call)?.clone();
    let text = format!("{function}({})", shorten(&argument.to_string(), 60));
    Some(Aggregate {
        text,
        function,
        argument,
        filter: call.filter.as_ref().map(ToString::to_string),
    })
}

/// From `block` down to the one source whose rows give `columns` their values, if there is just one.
fn path(shape: &Shape<'_>, block: usize, columns: &[Reference]) -> Option<Vec<Place>> {
    let at = shape.source_of(block, columns.first()?)?;
    if columns.iter().any(|column| shape.source_of(block, column) != Some(at)) {
        return None;
    }
    let source = &shape.blocks[block].sources[at];
    let below = || {
        let Kind::Block(inner) = source.kind else { return None };
        let read = columns.iter().map(|column| match shape.column_in(source, &column.name)? {
            Step::Output(_, expr) => {
                let is_window = |it: &Expr| {
                    matches!(it, Expr::Function(call) if call.over.is_some()).then_some(())
                };
                collect(expr, is_window).is_empty().then(|| value_references(expr))
            }
            Step::Passed(_, column) => Some(vec![column]),
            Step::Stored(..) => None,
        });
        let read = read.collect::<Option<Vec<_>>>()?.concat();
        path(shape, inner, &read).filter(|_| shape.blocks[inner].is_plain)
    };
    let rest = below().unwrap_or_default();
    (!matches!(source.kind, Kind::Dependent)).then(|| [vec![(block, at)], rest].concat())
}

/// False where declared keys show that each other source adds at most one row to each of this one's.
fn can_repeat(shape: &Shape<'_>, (block, start): Place) -> bool {
    let (select, sources) = (&shape.blocks[block].select, &shape.blocks[block].sources);
    let mut equal: Vec<[(usize, String); 2]> = Vec::new();
    let mut conditions: Vec<&Expr> = select.selection.iter().collect();
    for (index, join) in select.from.iter().flat_map(|table| &table.joins).enumerate() {
        use JoinOperator::{Inner, Join, Left, LeftOuter};
        match &join.join_operator {
            Join(JoinConstraint::On(on)) | Inner(JoinConstraint::On(on)) => conditions.push(on),
            // A left join's condition limits only the side that it adds.
            Left(JoinConstraint::On(on)) | LeftOuter(JoinConstraint::On(on)) if start == 0 => {
                conditions.push(on)
            }
            Join(JoinConstraint::Using(names)) | Inner(JoinConstraint::Using(names))
                if select.from.len() == 1 && index + 1 < sources.len() =>
            {
                for column in names.iter().filter_map(|it| Some(name(it.0.last()?.as_ident()?))) {
                    let left = (0..=index).find(|&at| shape.has_column(&sources[at], &column));
                    equal.extend(left.map(|left| [(left, column.clone()), (index + 1, column)]));
                }
            }
            _ => {}
        }
    }
    for condition in conditions.into_iter().flat_map(conjuncts) {
        let side = |expr: &Expr| {
            reference(expr).and_then(|it| Some((shape.source_of(block, &it)?, it.name)))
        };
        if let Expr::BinaryOp { left, op: BinaryOperator::Eq, right } = condition {
            equal.extend(side(left).zip(side(right)).map(<[_; 2]>::from));
        }
    }
    let mut settled = vec![start];
    while let Some(next) = (0..sources.len()).find(|at| {
        let is_given = |column: &str| {
            let gives = |own: &(usize, String), other: &(usize, String)| {
                own.0 == *at && own.1 == column && settled.contains(&other.0)
            };
            equal.iter().any(|[one, other]| gives(one, other) || gives(other, one))
        };
        !settled.contains(at)
            && match sources[*at].kind {
                Kind::Table(table) => !table.has_children && table.is_keyed_by(is_given),
                Kind::Local(table) => {
                    table.columns.iter().any(|it| is_given(&it.name) && it.is_unique())
                }
                _ => false,
            }
    }) {
        settled.push(next);
    }
    settled.len() < sources.len()
}

fn probe(shape: &Shape<'_>, path: &[Place], aggregate: Aggregate) -> Option<Probe> {
    let span = |block: usize| shape.blocks[block].select.select_token.0.span;
    let (&(block, _), &(last_block, last)) = (path.first()?, path.last()?);
    let source = &shape.blocks[last_block].sources[last];
    let alias = identifier(&source.alias);
    let mut edits = Edits::default();
    let mut row = match source.kind {
        // Each shard numbers its own rows and each worker its own tables, but equal rows share a shard.
        Kind::Table(table) if table.has_pages && table.may_have_shards => {
            format!(
                "({alias}.tableoid::text || {alias}.ctid::text || hashtextextended(ROW({alias}.*)::text, 0))"
            )
        }
        Kind::Table(table) if table.has_pages && table.has_children => {
            format!("({alias}.tableoid::text || {alias}.ctid::text)")
        }
        Kind::Table(table) if table.has_pages => format!("{alias}.ctid"),
        _ => {
            edits.numbered = Some((span(last_block), last, alias.clone()));
            format!("{alias}.ctxd_row")
        }
    };
    for (level, pair) in path.windows(2).enumerate().rev() {
        let (outer, inner) = (pair[0], pair[1]);
        edits.outputs.push((span(inner.0), format!("{row} AS ctxd_row_{level}")));
        row = format!(
            "{}.ctxd_row_{level}",
            identifier(&shape.blocks[outer.0].sources[outer.1].alias)
        );
    }
    let mut root = shape.root.clone();
    let _ = root.visit(&mut edits);
    let edited = Shape::new(root, shape.facts, shape.statement);
    let edited = edited.blocks.iter().find(|it| it.select.select_token.0.span == span(block))?;

    // A repeated NULL changes no aggregate, and a repeated 0 no sum.
    let argument = &aggregate.argument;
    let counts = if aggregate.function == "sum" {
        format!("({argument}) <> ({argument}) - ({argument})")
    } else {
        format!("({argument}) IS NOT NULL")
    };
    let rows = edited.rows(&format!(
        "{counts} AND {row} IS NOT NULL AND ({})",
        aggregate.filter.as_deref().unwrap_or("true")
    ));
    let keys = shape.group_by(block);
    let named =
        String::from_iter(keys.iter().enumerate().map(|(at, key)| format!("{key} AS k{at}, ")));
    let groups = String::from_iter((0..keys.len()).map(|at| format!("k{at}, ")));
    let partition = if keys.is_empty() {
        String::new()
    } else {
        format!("PARTITION BY {}", groups.trim_end_matches(", "))
    };
    // In a group that is one row of the table, an average is that row's value and a count is meant for the join.
    let (peers, matters) = match aggregate.function == "sum" || keys.is_empty() {
        true => ("1".to_owned(), "n > 1"),
        false => (format!("count(*) OVER ({partition})"), "n > 1 AND peers > 1"),
    };
    let tally = |limit: &str| {
        format!(
            "SELECT coalesce(sum(n), 0) AS total, count(*) AS rows, count(*) FILTER (WHERE {matters}) AS repeated \
             FROM (SELECT count(*) AS n, {peers} AS peers FROM (SELECT {named}{row} AS r {rows} {limit}) j GROUP BY {groups}r) g"
        )
    };
    let sql = format!(
        "SELECT CASE WHEN total < {FIRST_ROWS} OR repeated > 0 THEN ARRAY[total, rows, repeated, (total = {FIRST_ROWS})::int] \
         ELSE (SELECT ARRAY[total, rows, repeated, 0] FROM ({}) whole) END FROM ({}) head",
        tally(""),
        tally(&format!("LIMIT {FIRST_ROWS}"))
    );
    let table = source.label.clone();
    Some(Probe::new(Code::FanOut, edited.withs.wrap(&sql), move |answer| {
        let [total, rows, 1..=u64::MAX, is_partial] = numbers(answer)?[..] else { return None };
        let remedy = match aggregate.function.as_str() {
            "count" => "count DISTINCT its key, or use count(*) if joined rows are meant",
            _ => "aggregate the other side before joining, or test it with EXISTS",
        };
        Some(format!(
            "{} counts {} row{} of {table} {} times{}, because a join repeats them; {remedy}",
            aggregate.text,
            thousands(rows),
            if rows == 1 { "" } else { "s" },
            thousands(total),
            if is_partial == 1 { " in its first rows alone" } else { "" },
        ))
    }))
}

/// Carries a row's identity up to the aggregate. Each `SELECT` is known by where its keyword stands.
#[derive(Default)]
struct Edits {
    outputs: Vec<(Span, String)>,
    /// A source that has no `ctid`, by its place, and its alias.
    numbered: Option<(Span, usize, String)>,
}

impl VisitorMut for Edits {
    type Break = ();

    fn post_visit_select(&mut self, select: &mut Select) -> ControlFlow<()> {
        let span = select.select_token.0.span;
        // An unquoted identifier prints as it is, whatever it holds.
        for (_, output) in self.outputs.iter().filter(|(at, _)| *at == span) {
            select.projection.push(SelectItem::UnnamedExpr(Expr::Identifier(Ident::new(output))));
        }
        if let Some((_, place, alias)) = self.numbered.as_ref().filter(|(at, ..)| *at == span)
            && let Some(factor) = factors_mut(&mut select.from).into_iter().nth(*place)
            && let Ok(mut wrapper) = Parser::new(&PostgreSqlDialect {})
                .try_with_sql("t")
                .and_then(|mut it| it.parse_table_factor())
            && let TableFactor::Table { name, .. } = &mut wrapper
        {
            *name = ObjectName::from(vec![Ident::new(format!(
                "(SELECT *, row_number() OVER () AS ctxd_row FROM {factor}) {alias}"
            ))]);
            *factor = wrapper;
        }
        ControlFlow::Continue(())
    }
}

fn factors_mut(from: &mut [TableWithJoins]) -> Vec<&mut TableFactor> {
    let all = from.iter_mut().flat_map(|table| {
        [&mut table.relation]
            .into_iter()
            .chain(table.joins.iter_mut().map(|join| &mut join.relation))
    });
    all.flat_map(|factor| match factor {
        TableFactor::NestedJoin { table_with_joins, alias: None } => {
            factors_mut(std::slice::from_mut(table_with_joins))
        }
        other => vec![other],
    })
    .collect()
}
