//! Following joins from some rows: down to the rows that refer to them, and then one step up from all.
//!
//! It never goes down again from a parent, or one customer would bring in all the others.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::time::Duration;

use super::filter::{Filter, Start, Tuple};
use super::found::{Obstacle, RelatedRows, RelatedTable, Row};
use super::graph::{Edge, End, Graph};
use super::secrets::mask;
use super::snapshot::{Selected, Snapshot, all_columns};
use crate::catalog::{Column, Part};
use crate::control::Call;
use crate::db::{Context, is_lock_timeout};
use crate::error::{Error, ErrorCode, Result};
use crate::profile::remark::{Remark, Unread};
use crate::query::name_types;
use crate::table::{CustomTypes, columns};

/// Sampling, and each join after it, may take the time that is left divided by this.
const TIME_SHARES: u32 = 3;
/// A table of up to this many rows is scanned where it has no index, which takes well under a second.
const SCANNED_ROWS: u64 = 1_000_000;
/// Each span this long in the budget allows as many rows again.
const TIME_A_SCAN: Duration = Duration::from_secs(30);
/// In the planner's units, less than any scan costs for a row, even a parallel one.
const MIN_ROW_COST: f64 = 0.005;

pub struct Request<'a> {
    pub table: &'a str,
    pub start: &'a Start,
    pub depth: u8,
    pub budget: Duration,
    /// Without it no row is sampled, and every value is a shape.
    pub shows_values: bool,
}

struct Walk<'a> {
    graph: &'a Graph,
    snapshot: Snapshot,
    budget: &'a Call,
    /// Each with its table's position, in the order in which they were reached.
    found: Vec<(usize, RelatedTable)>,
    unfollowed: BTreeSet<(String, Obstacle)>,
    /// The tables that were asked for rows.
    asked: BTreeSet<usize>,
}

/// A join, taken from some of the rows that were found at one of its ends.
struct Step<'a> {
    edge: &'a Edge,
    is_down: bool,
    rows: Range<usize>,
}

impl Request<'_> {
    pub async fn run(&self, context: Context<'_>) -> Result<RelatedRows> {
        let budget = context.call.part(self.budget);
        let sampling = self.shows_values.then(|| share_of(&budget));
        let graph = Graph::read(context, self.table, sampling.as_ref()).await?;
        let reach = Vec::from_iter(graph.reach(self.depth).into_iter().map(|at| &graph.tables[at]));
        let snapshot = Snapshot::open(Context { call: &budget, ..context }, &reach).await;
        let snapshot = snapshot.map_err(|error| cannot_begin(&graph, error))?;

        let (found, unfollowed, asked) = Default::default();
        let mut walk = Walk { graph: &graph, snapshot, budget: &budget, found, unfollowed, asked };
        let walked = walk.all(self.start, self.depth).await;
        let Walk { snapshot, mut found, mut unfollowed, asked, .. } = walk;
        snapshot.close().await;
        let unmatched = walked.map_err(|error| context.call.warn_of_runaway(error))?;
        context.call.check()?;

        name_types(context, found.iter_mut().flat_map(|(_, it)| &mut it.columns).collect()).await?;
        found.iter_mut().for_each(|(table, item)| mask(&graph, *table, item, self.shows_values));
        for (table, cause) in &graph.unsampled {
            let name = graph.name(*table);
            if unfollowed.iter().all(|(named, _)| *named != name) {
                unfollowed.insert((name, Obstacle::Unsampled(cause.clone())));
            }
        }
        let limited = asked.into_iter().filter(|&at| graph.tables[at].definition.row_security);
        let limited = Vec::from_iter(limited.map(|at| graph.name(at)));
        Ok(RelatedRows {
            items: found.into_iter().map(|(_, item)| item).collect(),
            unfollowed,
            root: graph.name(graph.root),
            unmatched,
            shows_values: self.shows_values,
            row_security: (!limited.is_empty()).then_some(Remark::RowSecurity(limited)),
            cautions: Vec::from_iter(context.stale_standby().await.ok().flatten()),
            database: context.database.label().to_owned(),
        })
    }
}

impl<'a> Walk<'a> {
    /// Returns the keys that match no row.
    async fn all(&mut self, start: &Start, depth: u8) -> Result<Vec<String>> {
        let graph = self.graph;
        let unmatched = self.begin(start).await.map_err(|error| cannot_begin(graph, error))?;
        // For each table, how many of its rows have been gone down from.
        let mut passed = vec![0; graph.tables.len()];
        for _ in 0..depth {
            let counts = Vec::from_iter((0..passed.len()).map(|table| self.rows(table).len()));
            let down = |edge: &'a Edge| {
                let table = edge.parent.table;
                Step { edge, is_down: true, rows: passed[table]..counts[table] }
            };
            self.take(graph.edges.iter().map(down).collect()).await?;
            passed = counts;
        }
        let up = |edge: &'a Edge| Step {
            edge,
            is_down: false,
            rows: 0..self.rows(edge.child.table).len(),
        };
        self.take(graph.edges.iter().map(up).collect()).await?;
        Ok(unmatched)
    }

    /// Reads the rows that were asked for, and returns the keys that match none.
    async fn begin(&mut self, start: &Start) -> Result<Vec<String>> {
        let root = self.graph.root;
        let (table, key) = (&self.graph.tables[root], &self.graph.keys[root]);
        let (filter, keys) = (start.filter(table, key)?, start.spelled(table, key));
        self.asked.insert(root);
        let selected = self.snapshot.select(&all_columns(table), table, &filter, self.budget).await;
        let selected = selected.map_err(|error| match error.sqlstate() {
            Some(state) if state.starts_with("22") && !keys.is_empty() => error.with_hint(format!(
                "the key is {}; any other column needs a where condition",
                table.sql_names(key).join(", ")
            )),
            _ => error,
        })?;
        if self.keep(root, selected).is_none() {
            return Ok(keys);
        } else if keys.len() < 2 {
            return Ok(Vec::new());
        }
        // Only the server knows that `007` is 7.
        let tests = filter.conditions.join(", ");
        let list = format!("DISTINCT pg_catalog.unnest(array_positions(ARRAY[{tests}], true))");
        let matched = self.snapshot.select(&list, table, &filter, self.budget).await?;
        let matched = HashSet::<_>::from_iter(matched.rows.into_iter().flatten().flatten());
        let unmatched =
            keys.into_iter().zip(1..).filter(|(_, n)| !matched.contains(&n.to_string()));
        Ok(unmatched.map(|(key, _)| key).collect())
    }

    /// The smallest tables go first, so that a slow one costs the fewest others their turn.
    async fn take(&mut self, mut steps: Vec<Step<'a>>) -> Result<()> {
        steps.retain(|step| !step.rows.is_empty());
        steps.sort_by_key(|step| self.graph.tables[step.ends().1.table].relation.likely_rows());
        for step in steps {
            let (_, to) = step.ends();
            let Some(filter) = self.filter(&step) else { continue };
            self.asked.insert(to.table);
            match self.read(to, &filter).await? {
                Ok(selected) => {
                    let via = &step.edge.via;
                    let item = self.keep(to.table, selected).filter(|it| !it.via.contains(via));
                    item.into_iter().for_each(|item| item.via.push(via.clone()));
                }
                Err(obstacle) => _ = self.unfollowed.insert((self.graph.name(to.table), obstacle)),
            }
        }
        Ok(())
    }

    /// `None` if the step can lead to no further row.
    fn filter(&self, step: &Step<'_>) -> Option<Filter> {
        let (from, to) = step.ends();
        let mut sought = tuples(&self.rows(from.table)[step.rows.clone()], from);
        if !step.is_down {
            sought = &sought - &tuples(self.rows(to.table), to);
        }
        (!sought.is_empty())
            .then(|| Filter::joining(&self.columns(from), &self.columns(to), &sought))
    }

    /// It fails only where the whole call must.
    async fn read(&mut self, to: &End, filter: &Filter) -> Result<Result<Selected, Obstacle>> {
        let (table, time) = (&self.graph.tables[to.table], share_of(self.budget));
        if !Part::can_read(table) {
            return Ok(Err(Obstacle::Unread(Unread::TooManyLocks)));
        }
        let read = match self.needs_scan(to, filter, &time).await {
            Ok(Some(obstacle)) => return Ok(Err(obstacle)),
            Ok(None) => self.snapshot.select(&all_columns(table), table, filter, &time).await,
            Err(error) => Err(error),
        };
        let error = match read {
            Ok(selected) => return Ok(Ok(selected)),
            Err(error) => error,
        };
        Ok(Err(match error.code() {
            ErrorCode::Busy if self.snapshot.has_ended() => Obstacle::GaveWay,
            ErrorCode::Timeout if !is_lock_timeout(&error) => Obstacle::Unread(Unread::Budget),
            ErrorCode::Limit if error.sqlstate().is_none() => Obstacle::TooManyRows,
            _ if self.snapshot.has_ended() => return Err(error),
            _ => Obstacle::Unread(Unread::of(&error, self.budget)),
        }))
    }

    /// The obstacle, if a large table would have to be read whole.
    async fn needs_scan(
        &mut self,
        to: &End,
        filter: &Filter,
        time: &Call,
    ) -> Result<Option<Obstacle>> {
        let table = &self.graph.tables[to.table];
        let (rows, columns) = (table.relation.likely_rows(), table.sql_names(&to.columns));
        let needs = TIME_A_SCAN.saturating_mul(rows.div_ceil(SCANNED_ROWS) as u32);
        let allowed = self.budget.timeout().unwrap_or_default().max(TIME_A_SCAN);
        let has_index = table.definition.indexes.iter().any(|index| {
            index.predicate.is_none()
                && index.columns.first().is_some_and(|it| columns.contains(it))
        });
        // The planner also knows of partial indexes, of those on partitions, and of pruning.
        let is_cheap = needs <= allowed
            || has_index
            || self.snapshot.cost(table, filter, time).await? < SCANNED_ROWS as f64 * MIN_ROW_COST;
        Ok((!is_cheap).then_some(Obstacle::Unindexed { columns, rows, needs }))
    }

    /// Adds the rows that are new, and returns their table's item if there were any.
    ///
    /// A condition picks all the rows that are alike or none of them. So those that a table holds
    /// twice arrive together and both stay, and no key is needed to know a row again.
    fn keep(&mut self, table: usize, mut selected: Selected) -> Option<&mut RelatedTable> {
        let known = HashSet::<_>::from_iter(self.rows(table));
        selected.rows.retain(|row| !known.contains(row));
        selected.rows.first()?;
        let at = self.found.iter().position(|(it, _)| *it == table).unwrap_or_else(|| {
            let columns = columns(&selected.fields, &CustomTypes::new());
            let (via, rows, masked, path) = Default::default();
            let name = self.graph.name(table);
            self.found
                .push((table, RelatedTable { table: name, via, columns, rows, masked, path }));
            self.found.len() - 1
        });
        let (_, item) = &mut self.found[at];
        item.rows.append(&mut selected.rows);
        Some(item)
    }

    fn rows(&self, table: usize) -> &[Row] {
        self.found.iter().find(|(it, _)| *it == table).map_or(&[], |(_, item)| &item.rows)
    }

    fn columns(&self, end: &End) -> Vec<&'a Column> {
        end.columns.iter().map(|&at| &self.graph.tables[end.table].columns()[at]).collect()
    }
}

impl<'a> Step<'a> {
    /// Where it starts, and where it leads.
    fn ends(&self) -> (&'a End, &'a End) {
        let Edge { child, parent, .. } = self.edge;
        if self.is_down { (parent, child) } else { (child, parent) }
    }
}

/// The failure to read the rows that were asked for, in terms of the request and not of our SQL.
fn cannot_begin(graph: &Graph, error: Error) -> Error {
    let name = graph.name(graph.root);
    if is_lock_timeout(&error) {
        Error::new(ErrorCode::Busy, format!("{name} is locked"))
            .with_hint("try again when the other session has finished")
    } else if error.code() == ErrorCode::Timeout {
        Error::new(ErrorCode::Timeout, format!("{name} was not read in time"))
            .with_hint("pick its rows by a column that has an index, or raise the budget")
    } else {
        error.without_position()
    }
}

/// The values by which `rows` join at `end`. A row with a NULL there joins nothing.
fn tuples<'r>(rows: &'r [Row], end: &End) -> BTreeSet<Tuple<'r>> {
    let tuple = |row: &'r Row| end.columns.iter().map(|&at| row[at].as_deref()).collect();
    rows.iter().filter_map(tuple).collect()
}

fn share_of(budget: &Call) -> Call {
    budget.part(budget.time_left().unwrap_or_default() / TIME_SHARES)
}
