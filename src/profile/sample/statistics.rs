//! Summaries from the planner's statistics, for the tables whose rows were not read.

use std::collections::HashMap;

use serde::Deserialize;
use tokio_postgres::types::{Json, Type};

use super::fingerprint::fingerprint;
use super::summary::{Evidence, Summary};
use super::tally::Tally;
use crate::catalog::disclosure::is_payload;
use crate::catalog::{Column, Table};
use crate::db::Context;
use crate::error::Result;

const STATISTICS: &str = include_str!("../../../sql/schema/statistics.sql");

/// What `ANALYZE` last saw in a column.
#[derive(Deserialize)]
struct Statistics {
    oid: u32,
    column: String,
    null_share: f64,
    /// A count, or if negative a share of the rows.
    distinct: f64,
    common: Vec<String>,
    shares: Vec<f64>,
    /// The least and the greatest of the other values.
    ends: Vec<String>,
}

/// By the table's oid and the column's position. These tables are already said to be unread, so a
/// failure only ends the list.
pub async fn from_statistics(
    context: Context<'_>,
    tables: &[&Table],
) -> HashMap<(u32, usize), Summary> {
    if tables.is_empty() {
        return HashMap::new();
    }
    let by_oid: HashMap<_, _> = tables.iter().map(|&table| (table.relation.oid, table)).collect();
    let (oids, mut summaries) = (Vec::from_iter(by_oid.keys().copied()), HashMap::new());
    let read = async {
        let mut results = context.ask("", &[(STATISTICS, &[(&oids, Type::OID_ARRAY)])]).await?;
        while let Some(row) = results.next().await? {
            let Json::<Statistics>(statistics) = row.at(0)?;
            let table = by_oid[&statistics.oid];
            if let Some(at) = table.columns().iter().position(|it| it.name == statistics.column) {
                summaries
                    .insert((statistics.oid, at), statistics.summary(table, &table.columns()[at]));
            }
        }
        Result::<()>::Ok(())
    };
    let _ = read.await;
    summaries
}

impl Statistics {
    fn summary(&self, table: &Table, column: &Column) -> Summary {
        let rows = table.relation.estimated_rows.unwrap_or(0);
        let rows_of = |share: f64| (share * rows as f64).round() as u64;
        // Statistics do not say what stood beside a value.
        let is_sensitive = is_payload(&column.name);
        let mut tally = Tally::new(column);
        let common = self.common.iter().zip(self.shares.iter().map(|&share| rows_of(share)));
        for (value, rows) in common.chain(self.ends.iter().map(|end| (end, 1))) {
            tally.add(value, fingerprint(column, value), rows, is_sensitive);
        }
        tally.add_nulls(rows_of(self.null_share));
        tally.rows = tally.rows.max(rows);

        let distinct =
            if self.distinct < 0.0 { rows_of(-self.distinct) } else { self.distinct as u64 };
        let evidence =
            Evidence { is_whole: false, is_spread: true, distinct: Some(distinct), recurs: true };
        // Of how values are written, the few that statistics hold count nothing.
        let (forms, items, separators, text_dates, placeholders) = Default::default();
        Summary {
            forms,
            items,
            separators,
            text_dates,
            placeholders,
            ..Summary::new(table, tally, evidence)
        }
    }
}
