//! Dividing a plain scan of one table into page ranges, for several connections to read.
//!
//! Only what is known to be safe is split. The tokens give the shape, the catalog rules out
//! relations without ordinary pages, and the planner confirms that nothing but a scan is left.

mod shape;

use std::time::Duration;

use futures_util::future::try_join_all;
use serde_json::Value;

use self::shape::Scan;
use super::flight::{Afterwards, Flight};
use crate::db::Context;
use crate::error::Result;
use crate::sql::Statement;

const TABLE: &str = include_str!("../../../sql/query/split_table.sql");
const UNSTEADY: &str = include_str!("../../../sql/query/split_unsteady.sql");
const MAY_EXPORT: &str =
    "SELECT pg_catalog.has_function_privilege('pg_catalog.pg_export_snapshot()', 'EXECUTE')";
const BEGIN_WORKER: &str = include_str!("../../../sql/query/split_worker.sql");

/// A pool with too few connections, ours or a pooler's, would wait for one that we ourselves hold.
const JOIN_WAIT: Duration = Duration::from_secs(10);

/// The first version that can read a range of pages without scanning the rest.
const OLDEST_MAJOR: u32 = 14;
const MIN_PAGES_PER_RANGE: u64 = 8;

pub enum Split {
    /// One query for each range. Under the snapshot they return the statement's rows between them.
    Ranges { snapshot: String, queries: Vec<String> },
    /// Completes the sentence "one stream, because …".
    Whole(String),
}

/// `flight` has validated the statement, and so holds a lock that keeps the pages in place.
pub async fn plan(flight: &mut Flight, statement: &Statement, jobs: usize) -> Result<Split> {
    if !statement.local_tables().is_empty() {
        return Ok(Split::Whole("the query reads a local file".into()));
    }
    let scan = match Scan::of(statement) {
        Ok(scan) => scan,
        Err(reason) => return Ok(Split::Whole(reason)),
    };
    if flight.major_version() < OLDEST_MAJOR {
        return Ok(Split::Whole(format!("page ranges need PostgreSQL {OLDEST_MAJOR}")));
    }
    let explain = format!("EXPLAIN (FORMAT json, COSTS off) WITH q AS ({}) TABLE q", scan.text);
    let plan = flight.look_up(&explain, statement.parameters()).await?;
    if flight.look_up(MAY_EXPORT, &[] as &[&str]).await?.concat() != ["t"] {
        return Ok(Split::Whole("this login may not call pg_export_snapshot()".into()));
    }
    // Planning has locked the partitions, so none can be rewritten after this.
    let snapshot = flight.export_snapshot().await?;
    let leaves = flight.look_up(TABLE, &[scan.table]).await?;
    let unsteady = flight
        .look_up(UNSTEADY, &[Value::from(scan.calls.clone()).to_string(), scan.text.to_owned()])
        .await?;
    let plan: Value =
        plan.first().and_then(|row| serde_json::from_str(&row[0]).ok()).unwrap_or_default();
    let pages: Vec<u64> = leaves.iter().map(|leaf| leaf[1].parse().unwrap_or(0)).collect();

    let reason = if let Some(leaf) = leaves.iter().find(|leaf| !leaf[2].is_empty()) {
        format!("{} {}", scan.table, leaf[2])
    } else if let Some(found) = unsteady.first() {
        format!("{} could differ between connections", found[0])
    } else if let Some(reason) = obstacle(&plan[0]["Plan"]) {
        reason
    } else if pages.iter().max().is_none_or(|&largest| largest < MIN_PAGES_PER_RANGE * jobs as u64)
    {
        format!("{} is too small to gain from it", scan.table)
    } else {
        let oids: Vec<&str> = leaves.iter().map(|leaf| leaf[0].as_str()).collect();
        return Ok(Split::Ranges { snapshot, queries: ranges(&scan, &oids, &pages, jobs) });
    };
    Ok(Split::Whole(reason))
}

/// A flight for each of `queries`, or else why there is none.
pub async fn join(
    context: Context<'_>,
    statement: &Statement,
    snapshot: &str,
    queries: &[String],
) -> Result<Vec<Flight>, String> {
    let begin = BEGIN_WORKER.replace("{snapshot}", &snapshot.replace('\'', "''"));
    let join = async |sql: &String| {
        let mut worker = Flight::open(context, Some(&begin), Afterwards::default()).await?;
        // Planning locks the partitions, which must happen while the first flight holds them.
        worker.look_up(&format!("EXPLAIN {sql}"), statement.parameters()).await?;
        Result::<_>::Ok(worker)
    };
    let mut joining = Vec::new();
    for sql in queries {
        joining.push(join(sql));
    }
    match tokio::time::timeout(JOIN_WAIT, try_join_all(joining)).await {
        Ok(workers) => workers.map_err(|error| error.to_string()),
        Err(_) => Err("none was free in time".to_owned()),
    }
}

/// What in the plan is more than a scan.
fn obstacle(node: &Value) -> Option<String> {
    let reason = match node["Node Type"].as_str().unwrap_or_default() {
        "Seq Scan" | "Append" | "Result" | "Gather" | "Subquery Scan" => {
            return node["Plans"].as_array().into_iter().flatten().find_map(obstacle);
        }
        // The planner folds a WITH into its query unless something in it is volatile.
        "CTE Scan" => "the query calls a volatile function".to_owned(),
        "Index Scan" | "Index Only Scan" | "Bitmap Heap Scan" => {
            "an index finds the rows".to_owned()
        }
        "Custom Scan" => "an extension such as Citus runs the scan".to_owned(),
        other => format!("the plan is more than a scan ({other})"),
    };
    Some(reason)
}

fn ranges(scan: &Scan<'_>, leaves: &[&str], pages: &[u64], jobs: usize) -> Vec<String> {
    // A range applies to every partition, so the cuts balance the pages of all of them together.
    let below = |cut: u64| pages.iter().map(|&leaf| leaf.min(cut)).sum::<u64>();
    let cut = |job: usize| {
        let share = below(u64::MAX) * job as u64 / jobs as u64;
        let (mut low, mut high) = (0, share);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if below(middle) < share { (middle + 1, high) } else { (low, middle) };
        }
        low
    };
    let range = |job: usize| {
        // A partition attached meanwhile would be seen by some connections and not by others.
        let mut condition =
            format!("tableoid = ANY ('{{{}}}') AND ctid >= '({},0)'", leaves.join(","), cut(job));
        // The last range stays open, so that no row depends on the measured size.
        if job + 1 < jobs {
            condition += &format!(" AND ctid < '({},0)'", cut(job + 1));
        }
        scan.narrowed(&condition)
    };
    (0..jobs).map(range).collect()
}
