//! Reading a table without filling the server's lock table.
//!
//! A query locks every partition that it cannot rule out, with their indexes, and all sessions share
//! room for a few thousand locks. So a table of many partitions is read by several queries. Each goes
//! through the parent, because a partition that is read by name escapes the parent's row security.

use tokio_postgres::types::Type;

use super::ask::LOCK_TIMEOUT;
use super::table::Table;
use crate::db::Context;
use crate::db::read::Parameter;
use crate::error::Result;

const BOUNDS: &str = include_str!("../../sql/schema/bounds.sql");

/// Few enough that several calls at once leave most of the lock table to other sessions.
const LOCKS_A_PART: u32 = 200;
/// For what no condition divides, such as hash partitions or a view: a sixth of a default server's room.
const MAX_LOCKS: u32 = 1000;

/// The rows of a table that one query reads.
#[derive(Debug, Default)]
pub struct Part {
    /// A condition for each of its partitions. With none, it is the whole table.
    bounds: Vec<String>,
}

impl Part {
    /// Whether one part is enough for a surveyed table.
    pub fn covers(table: &Table) -> bool {
        table.relation.storage.locks <= LOCKS_A_PART
    }

    /// Whether it can be read at all, with no part that takes too many locks.
    pub fn can_read(table: &Table) -> bool {
        least_locks(table) <= MAX_LOCKS
    }

    /// What follows `FROM`, under the alias `t`. `sample` is a `TABLESAMPLE` clause, or empty.
    pub fn source(&self, table: &Table, sample: &str) -> String {
        let name = &table.relation.sql_name;
        if self.bounds.is_empty() {
            return format!("{name} t {sample}");
        }
        // The login may have no right to the columns that `*` would add.
        let columns = Vec::from_iter(table.columns().iter().map(|it| &*it.sql_name)).join(", ");
        let partition = |bound| format!("SELECT {columns} FROM {name} {sample} WHERE {bound}");
        format!("({}) t", Vec::from_iter(self.bounds.iter().map(partition)).join(" UNION ALL "))
    }
}

impl Context<'_> {
    /// The parts in which to read a surveyed table, if [`Part::can_read`] allows that.
    pub async fn parts(&self, table: &Table) -> Result<Vec<Part>> {
        let storage = &table.relation.storage;
        if Part::covers(table) || storage.prunable.is_empty() {
            return Ok(vec![Part::default()]);
        }
        // Dealt out in turn, so that the first parts span the table if time ends before the last.
        let partitions_a_part = (LOCKS_A_PART / least_locks(table)).max(1) as usize;
        let mut groups = vec![Vec::new(); storage.prunable.len().div_ceil(partitions_a_part)];
        for (&(oid, _), group) in storage.prunable.iter().zip((0..groups.len()).cycle()) {
            groups[group].push(oid);
        }
        // Writing out a bound locks its partition too.
        let parameters: Vec<[Parameter; 1]> =
            groups.iter().map(|oids| [(oids as _, Type::OID_ARRAY)]).collect();
        let selects = Vec::from_iter(parameters.iter().map(|oids| (BOUNDS, &oids[..])));
        let (mut results, mut parts) = (self.ask(LOCK_TIMEOUT, &selects).await?, Vec::new());
        for _ in &groups {
            let bounds = results.json().await?;
            parts.extend((!bounds.is_empty()).then_some(Part { bounds }));
        }
        Ok(parts)
    }
}

/// The locks of the largest piece that cannot be read in parts.
fn least_locks(table: &Table) -> u32 {
    let storage = &table.relation.storage;
    storage.prunable.iter().map(|&(_, locks)| locks).max().unwrap_or(storage.locks)
}
