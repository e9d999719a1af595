//! An aggregate over one table's column, after a join has repeated that table's rows.
//!
//! `sum(total)` over `orders JOIN line` adds each order once for every line. No one rewrite mends that, so
//! a probe numbers the rows and counts them under the query's own joins, filters and groups. A row that is
//! in several groups, once each, is not repeated. Starting from the many side, as `sum(seats)` over
//! `flights JOIN planes` does, asks for the repeats, and they are only noted.

use sqlparser::ast::{Expr, WindowType};

use crate::query::caution::{Caution, Code, Repetition};
use crate::query::checks::probe::{Check, FIRST_ROWS, Probe, counts};
use crate::query::checks::rewrite::standing_alone;
use crate::query::checks::subject::Subject;
use crate::sql::parsed::{Block, ColumnOrigin, Reads};
use crate::sql::syntax::{
    Reference, all_of, call_of, collect, contains, function_name, is_aggregate, is_row_count,
    is_window, only_argument, value_references,
};
use crate::text::{identifier, spelled};

/// A block, and an item of its `FROM`.
type Place<'a> = (Block<'a>, usize);

#[derive(Clone, PartialEq)]
struct Aggregate {
    function: String,
    argument: Expr,
    filter: Option<Box<Expr>>,
    /// The keys of its `PARTITION BY`, if it is a window function.
    partition: Vec<Expr>,
}

/// The rows of one table, on their way up to an aggregate.
#[derive(Clone)]
struct Counted<'a> {
    subject: &'a Subject<'a>,
    aggregate: Aggregate,
    /// From the aggregate's block down to the table.
    path: Vec<Place<'a>>,
}

pub fn checks<'a>(subject: &'a Subject<'a>, block: Block<'a>) -> Vec<Check<'a>> {
    // Beside groups, a window function reads those and no table's rows.
    let aggregate = |expr: &Expr| {
        aggregate(expr).filter(|_| {
            is_aggregate(expr) || !block.scope.aggregates() && block.scope.group_keys().is_empty()
        })
    };
    let in_item = |item| {
        let mut found = collect(item, aggregate);
        // `count(*) - count(x)` is about the joined rows on purpose.
        found.retain(|it| !(it.function == "count" && contains(item, is_row_count)));
        found
    };
    let mut found = Vec::from_iter(block.scope.select.projection.iter().flat_map(in_item));
    found.extend(collect(&block.scope.select.having, aggregate));
    let (mut checks, mut probed) = (Vec::new(), Vec::new());
    for aggregate in found {
        let Some(path) = path(block, &value_references(&aggregate.argument)) else { continue };
        let places = Vec::from_iter(path.iter().map(|(block, item)| (block.scope.id, *item)));
        let key = (
            places,
            aggregate.function == "sum",
            aggregate.filter.clone(),
            aggregate.partition.clone(),
        );
        if path.iter().any(|(block, item)| block.can_repeat(*item)) && !probed.contains(&key) {
            checks.extend(Counted { subject, aggregate, path }.check(Some(FIRST_ROWS)));
            probed.push(key);
        }
    }
    checks
}

fn aggregate(expr: &Expr) -> Option<Aggregate> {
    let call = call_of(expr, &["sum", "avg", "count"])?;
    let partition = match &call.over {
        Some(WindowType::WindowSpec(window)) => window.partition_by.clone(),
        Some(WindowType::NamedWindow(_)) => return None,
        None => Vec::new(),
    };
    let argument = only_argument(call)?.clone();
    Some(Aggregate {
        function: function_name(call),
        argument,
        filter: call.filter.clone(),
        partition,
    })
}

/// From `block` down to the one item whose rows give `names` their values, if there is just one.
fn path<'a>(block: Block<'a>, names: &[Reference]) -> Option<Vec<Place<'a>>> {
    let columns = names.iter().map(|name| block.look_up(name)).collect::<Option<Vec<_>>>()?;
    let item = columns.first()?.item;
    // A bare name that `USING` has merged is of both tables.
    let is_merged = |name: &Reference| {
        name.qualifier.is_none()
            && (0..block.scope.from.len())
                .filter(|&it| block.column_of(it, &name.name).is_some())
                .count()
                > 1
    };
    if !columns.iter().all(|it| it.is_of(block, item))
        || names.iter().any(is_merged)
        || block.scope.from[item].is_lateral
    {
        return None;
    }
    let below = || {
        let inner = block
            .resolved
            .block(block.scope.from[item].selects()?)
            .filter(|it| it.scope.is_plain())?;
        let read = columns.iter().map(|column| match column.origin {
            ColumnOrigin::Selected(_, expr) if !contains(expr, is_window) => {
                Some(value_references(expr))
            }
            _ => None,
        });
        path(inner, &read.collect::<Option<Vec<_>>>()?.concat())
    };
    Some([vec![(block, item)], below().unwrap_or_default()].concat())
}

impl<'a> Counted<'a> {
    /// A repeat among the `first` rows of the join settles it, and spares reading the rest.
    fn check(self, first: Option<u64>) -> Option<Check<'a>> {
        let (sql, estimate) = (self.sql(first)?, self.subject.one_pass());
        let probe = Probe::new(Code::FanOut, sql, estimate, move |answer| {
            let [times, rows, repeated] = counts(answer)?;
            let is_partial = Some(times) == first;
            if repeated == 0 {
                return if is_partial { self.check(None) } else { None };
            }
            let (block, item) = *self.path.last()?;
            let Aggregate { function, argument, .. } = &self.aggregate;
            let (aggregate, table) =
                (format!("{function}({argument})"), spelled(&block.scope.from[item].label));
            Some(self.judge(Repetition { aggregate, table, rows, times, is_partial }))
        });
        Some(Probe { may_end_early: first.is_some(), ..probe }.into())
    }

    /// The repeats are meant if the join starts from another table, whose own rows it does not repeat.
    fn judge(self, repetition: Repetition) -> Check<'a> {
        let caution = Check::Caution(Caution::FanOut(repetition.clone()));
        let joins = Vec::from_iter(
            (0..self.path.len()).filter(|&at| self.path[at].0.can_repeat(self.path[at].1)),
        );
        let [level] = joins[..] else { return caution };
        let (block, item) = self.path[level];
        // Whoever counts a column of the table means to count that table's rows.
        if item == 0 || block.scope.from[0].is_lateral || self.aggregate.function == "count" {
            return caution;
        }
        if !block.can_repeat(0) {
            return Check::Lookup(repetition);
        }
        let start = Self { path: [&self.path[..level], &[(block, 0)]].concat(), ..self };
        let Some(sql) = start.sql(Some(FIRST_ROWS)) else { return caution };
        let probe = Probe::new(Code::FanOut, sql, start.subject.one_pass(), move |answer| {
            let [times, rows] = counts(answer)?;
            Some(if times == rows {
                Check::Lookup(repetition)
            } else {
                Check::Caution(Caution::FanOut(repetition))
            })
        });
        probe.may_end_early().or_else([caution]).into()
    }

    /// Gives how many times the table's rows were met, how many they are, and how many were repeated.
    fn sql(&self, first: Option<u64>) -> Option<String> {
        let Aggregate { function, argument, filter, partition } = &self.aggregate;
        let (&(top, _), &(block, item)) = (self.path.first()?, self.path.last()?);
        let (from, mut draft) = (&block.scope.from[item], self.subject.draft());
        let alias = identifier(&from.alias);
        let table = match &from.reads {
            Reads::Stored(name) => block.resolved.facts.table(name).filter(|table| table.has_pages),
            _ => None,
        };
        let mut row = match table {
            // Each shard numbers its own rows and each worker its own tables, but equal rows share a shard.
            Some(table) if table.may_have_shards => format!(
                "({alias}.tableoid::text || {alias}.ctid::text || hashtextextended(ROW({alias}.*)::text, 0))"
            ),
            Some(table) if table.children > 0 => {
                format!("({alias}.tableoid::text || {alias}.ctid::text)")
            }
            Some(_) => format!("{alias}.ctid"),
            None => {
                let numbered = format!(
                    "(SELECT *, row_number() OVER () AS ctxd_row FROM {}) {alias}",
                    from.sql
                );
                draft = draft.replace_item(block.scope, item, &numbered);
                format!("{alias}.ctxd_row")
            }
        };
        for (level, pair) in self.path.windows(2).enumerate().rev() {
            let [(outer, item), (inner, _)] = pair else { return None };
            draft = draft.add_output(inner.scope, &format!("{row} AS ctxd_row_{level}"));
            row = format!("{}.ctxd_row_{level}", identifier(&outer.scope.from[*item].alias));
        }
        let scope = draft.scope(top.scope)?;

        let mut conditions =
            standing_alone(top, top.conditions().into_iter().chain(filter.as_deref()));
        conditions.push(format!("{row} IS NOT NULL"));
        // No aggregate counts a NULL. A sum does count a 0, but repeating one changes nothing.
        conditions.push(format!("({argument}) IS NOT NULL"));
        let has_effect = match function.as_str() {
            "sum" => format!("({argument}) <> ({argument}) - ({argument})"),
            _ => "true".to_owned(),
        };
        // A correlated subquery aggregates once for each value that it is tied to.
        let tied = top
            .conditions()
            .into_iter()
            .filter(|it| top.is_correlated(*it))
            .flat_map(|it| top.columns_in(it));
        let tied =
            tied.filter(|column| column.block.scope.id == top.scope.id).map(|column| column.expr());
        let keys =
            Vec::from_iter(top.group_keys().into_iter().chain(partition.clone()).chain(tied));
        let selected =
            String::from_iter(keys.iter().enumerate().map(|(at, key)| format!("{key} AS k{at}, ")));
        let groups = String::from_iter((0..keys.len()).map(|at| format!("k{at}, ")));
        // In a group that is one row of the table, an average is that row's value and a count is meant for the join.
        let matters = match function == "sum" || keys.is_empty() {
            true => "true".to_owned(),
            false => format!("count(*) OVER (PARTITION BY {}) > 1", groups.trim_end_matches(", ")),
        };
        Some(scope.ctes.wrap(&format!(
            "SELECT coalesce(sum(times), 0), count(*), count(*) FILTER (WHERE times > 1 AND matters) FROM (\
               SELECT count(*) AS times, bool_or(has_effect) AND {matters} AS matters \
               FROM (SELECT {selected}{row} AS r, {has_effect} AS has_effect {} WHERE {} LIMIT {}) joined GROUP BY {groups}r) each_row",
            scope.joined_sql(),
            all_of(&conditions),
            first.map_or("ALL".to_owned(), |rows| rows.to_string()),
        )))
    }
}
