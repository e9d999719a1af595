//! Reading tables one after another as they were at one moment.
//!
//! Each query lets go of the locks of the last, and fails rather than wait for its own.

use std::collections::HashMap;

use serde_json::Value;

use super::filter::Filter;
use super::found::Row;
use crate::catalog::{Part, Table};
use crate::control::Call;
use crate::db::wire::Field;
use crate::db::{Context, Isolation, NO_JIT, lower_setting};
use crate::error::{Error, ErrorCode, Result};
use crate::query::{PostChecks, Transaction};
use crate::sql::{Bindings, Definitions, Script, Statement};
use crate::text::{identifier, size, thousands};

/// For one join. More is no longer a case to read, but an export for `query`.
pub const MAX_ROWS: u64 = 100_000;
/// For all the rows together, which are held in memory.
pub const MAX_BYTES: u64 = 250_000_000;
/// What a value takes in memory besides its text.
const CELL_BYTES: u64 = 40;

pub struct Snapshot {
    transaction: Transaction,
    /// By the table's oid.
    parts: HashMap<u32, Result<Vec<Part>>>,
    bytes_left: u64,
    /// The error after which nothing more can be read.
    ended_by: Option<Error>,
}

#[derive(Default)]
pub struct Selected {
    pub fields: Vec<Field>,
    pub rows: Vec<Row>,
    bytes: u64,
}

impl Snapshot {
    /// `tables` are all that may be read.
    pub async fn open(context: Context<'_>, tables: &[&Table]) -> Result<Self> {
        let mut parts = HashMap::new();
        for table in tables.iter().filter(|table| Part::can_read(table)) {
            parts.insert(table.relation.oid, context.parts(table).await);
        }
        let checks = PostChecks { unmoved: true, row_security: false };
        let context = Context { settings: NO_JIT, ..context };
        let transaction = Transaction::open(context, Isolation::Snapshot, checks).await?;
        Ok(Self { transaction, parts, bytes_left: MAX_BYTES, ended_by: None })
    }

    pub fn has_ended(&self) -> bool {
        self.ended_by.is_some()
    }

    /// The values of `list` in the rows that pass `filter`. It fails once `time` has run out.
    pub async fn select(
        &mut self,
        list: &str,
        table: &Table,
        filter: &Filter,
        time: &Call,
    ) -> Result<Selected> {
        let mut selected = Selected::default();
        for source in self.sources(table)? {
            let limit = MAX_ROWS + 1 - selected.rows.len() as u64;
            let sql = format!("SELECT {list} FROM {source} WHERE {} LIMIT {limit}", filter.sql());
            self.run(&sql, filter, time, &mut selected).await?;
        }
        self.bytes_left -= selected.bytes;
        Ok(selected)
    }

    /// What the planner expects it to cost to find the rows that pass `filter`.
    pub async fn cost(&mut self, table: &Table, filter: &Filter, time: &Call) -> Result<f64> {
        let mut plans = Selected::default();
        for source in self.sources(table)? {
            let sql = format!("EXPLAIN (FORMAT json) SELECT FROM {source} WHERE {}", filter.sql());
            self.run(&sql, filter, time, &mut plans).await?;
        }
        let cost = |plan: &String| plan.parse::<Value>().ok()?[0]["Plan"]["Total Cost"].as_f64();
        Ok(plans.rows.iter().flatten().flatten().filter_map(cost).sum())
    }

    pub async fn close(self) {
        self.transaction.close().await;
    }

    /// What follows `FROM` for each part of `table`. It keeps its name, which a user's condition may use.
    fn sources(&self, table: &Table) -> Result<Vec<String>> {
        let relation = &table.relation;
        let parts = self.parts.get(&relation.oid).ok_or_else(|| {
            let message = format!("{} has too many parts to lock at once", relation.sql_name);
            Error::new(ErrorCode::Limit, message).with_hint("read it with query")
        })?;
        let source = |part: &Part| match Part::covers(table) {
            true => relation.sql_name.clone(),
            false => {
                let (list, name) = (all_columns(table), identifier(&relation.name));
                format!("(SELECT {list} FROM {}) {name}", part.source(table, ""))
            }
        };
        Ok(parts.as_ref().map_err(Error::clone)?.iter().map(source).collect())
    }

    async fn run(
        &mut self,
        sql: &str,
        filter: &Filter,
        time: &Call,
        into: &mut Selected,
    ) -> Result<()> {
        self.ended_by.clone().map_or(Ok(()), Err)?;
        let bindings = Bindings::new(&filter.parameters, &[])?;
        let mut script = Script::new(sql, &bindings, &[], &Definitions::default())?;
        script.refuse_several()?;
        let statement = script.entries.remove(0).statement?;

        // The server's own limit stops one query and leaves the snapshot to the next.
        let limit = time.time_left().map(|left| lower_setting("statement_timeout", left));
        self.transaction.run_under(&statement, limit.as_slice())?;
        let received = self.receive(&statement, into).await;
        self.ended_by = self.transaction.skip().await.err();
        received.and(self.ended_by.clone().map_or(Ok(()), Err))
    }

    async fn receive(&mut self, statement: &Statement, into: &mut Selected) -> Result<()> {
        into.fields = self.transaction.fields(statement).await?;
        while let Some(batch) = self.transaction.next(statement).await? {
            batch.for_each_row(into.fields.len(), |cells| {
                let text = |cell: &[u8]| String::from_utf8_lossy(cell).into_owned();
                into.rows.push(cells.iter().map(|cell| cell.map(text)).collect());
                into.bytes += CELL_BYTES * cells.len() as u64;
                Ok(())
            })?;
            into.bytes += batch.bytes() as u64;
            if into.rows.len() as u64 > MAX_ROWS || into.bytes > self.bytes_left {
                let (rows, bytes) = (thousands(MAX_ROWS), size(MAX_BYTES));
                let message = format!("more than {rows} rows or {bytes} match");
                return Err(Error::new(ErrorCode::Limit, message).with_hint("pick fewer rows"));
            }
        }
        Ok(())
    }
}

/// The login may have no right to the columns that `*` would add.
pub fn all_columns(table: &Table) -> String {
    Vec::from_iter(table.columns().iter().map(|column| column.sql_name.as_str())).join(", ")
}
