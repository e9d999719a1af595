//! Dividing a plain scan of one table into page ranges, for several connections to read.
//!
//! Only what is known to be safe is split. The parsed form gives the shape, the catalog rules out
//! relations without ordinary pages, and the planner confirms that nothing but a scan is left.

mod scan;

use std::iter::repeat_with;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::try_join_all;
use futures_util::stream::FuturesUnordered;
use serde::Deserialize;
use serde_json::Value;
use tokio::time::timeout;
use tokio_postgres::types::Type;

use self::scan::Scan;
use super::transaction::{PostChecks, Transaction};
use crate::db::{Context, Isolation};
use crate::error::Result;
use crate::sql::Statement;

const TABLE: &str = include_str!("../../../sql/query/split_table.sql");
const UNSTEADY: &str = include_str!("../../../sql/query/split_unsteady.sql");
const ALLOWANCE: &str = include_str!("../../../sql/query/split_allowance.sql");

/// How long no connection may join, besides the time of two logins. A pool with too few would wait for one that
/// we ourselves hold, and meanwhile has none for the watcher of our locks.
const JOIN_WAIT: Duration = Duration::from_millis(1500);

/// The first version that can read a range of pages without scanning the rest.
const OLDEST_MAJOR: u32 = 14;
const MIN_PAGES_PER_RANGE: u64 = 8;

/// A table or a partition that holds rows.
#[derive(Deserialize)]
struct Leaf {
    oid: u32,
    pages: u64,
    /// What makes page ranges wrong for it, after its name.
    obstacle: Option<String>,
}

pub enum Split {
    /// One query for each range. Under the snapshot they return the statement's rows between them.
    Ranges { snapshot: String, queries: Vec<String> },
    /// Completes the sentence "one stream, because …".
    Whole(String),
}

/// `transaction` has validated the statement, and so holds a lock that keeps the pages in place.
pub async fn plan(
    transaction: &mut Transaction,
    statement: &Statement,
    jobs: usize,
) -> Result<Split> {
    if !statement.local_tables().is_empty() {
        return Ok(Split::Whole("the query reads a local file".into()));
    }
    let scan = match Scan::of(statement) {
        Ok(scan) => scan,
        Err(reason) => return Ok(Split::Whole(reason)),
    };
    if transaction.major_version() < OLDEST_MAJOR {
        return Ok(Split::Whole(format!("page ranges need PostgreSQL {OLDEST_MAJOR}")));
    }
    let jobs = match transaction.look_up::<(bool, usize)>((ALLOWANCE, &[])).await?[..] {
        [(true, room @ 2..)] => jobs.min(room),
        [(true, _)] => return Ok(Split::Whole("each job would lock too many partitions".into())),
        _ => return Ok(Split::Whole("this login may not call pg_export_snapshot()".into())),
    };
    // Validation has locked the partitions, so none can be rewritten after this.
    let snapshot = transaction.export_snapshot().await?;
    // This locks any that were attached in between.
    let as_cte = format!("WITH q AS ({}) TABLE q", scan.text);
    let plan = transaction.plan(&as_cte, statement.parameters()).await?;
    let leaves: Vec<Leaf> = transaction.look_up((TABLE, &[(&scan.table, Type::TEXT)])).await?;
    let called = [(&scan.calls as _, Type::TEXT_ARRAY), (&scan.text as _, Type::TEXT)];
    let unsteady: Vec<String> = transaction.look_up((UNSTEADY, &called)).await?;

    let reason = if let Some(obstacle) = leaves.iter().find_map(|leaf| leaf.obstacle.as_ref()) {
        format!("{} {obstacle}", scan.table)
    } else if let Some(found) = unsteady.first() {
        format!("{found} could differ between connections")
    } else if let Some(reason) = obstacle(&plan) {
        reason
    } else if leaves.iter().all(|leaf| leaf.pages < MIN_PAGES_PER_RANGE * jobs as u64) {
        format!("{} is too small to gain from it", scan.table)
    } else {
        return Ok(Split::Ranges { snapshot, queries: ranges(&scan, &leaves, jobs) });
    };
    Ok(Split::Whole(reason))
}

/// A transaction for each of `queries`, or else why there is none.
pub async fn join(
    context: Context<'_>,
    login_time: Duration,
    statement: &Statement,
    snapshot: &str,
    queries: &[String],
) -> Result<Vec<Transaction>, String> {
    let begin = async || {
        let isolation = Isolation::Shared(snapshot);
        let mut worker = Transaction::open(context, isolation, PostChecks::default()).await?;
        worker.begun().await.map(|()| worker)
    };
    let mut joining = FuturesUnordered::from_iter(repeat_with(&begin).take(queries.len()));
    let (wait, mut workers) = (JOIN_WAIT + 2 * login_time, Vec::new());
    while !joining.is_empty() {
        let joined = timeout(wait, joining.select_next_some()).await;
        let worker = joined.map_err(|_| "none was free in time")?;
        workers.push(worker.map_err(|error| error.to_string())?);
    }
    // Planning locks the partitions, which must happen while the first transaction holds them.
    let mut plans = Vec::new();
    for (worker, sql) in workers.iter_mut().zip(queries) {
        plans.push(worker.plan(sql, statement.parameters()));
    }
    try_join_all(plans).await.map_err(|error| error.to_string())?;
    Ok(workers)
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

fn ranges(scan: &Scan<'_>, leaves: &[Leaf], jobs: usize) -> Vec<String> {
    let oids = Vec::from_iter(leaves.iter().map(|leaf| leaf.oid.to_string())).join(",");
    // A range applies to every partition, so the cuts balance the pages of all of them together.
    let below = |cut: u64| leaves.iter().map(|leaf| leaf.pages.min(cut)).sum::<u64>();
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
        let mut condition = format!("tableoid = ANY ('{{{oids}}}') AND ctid >= '({},0)'", cut(job));
        // The last range stays open, so that no row depends on the measured size.
        if job + 1 < jobs {
            condition += &format!(" AND ctid < '({},0)'", cut(job + 1));
        }
        scan.narrowed(&condition)
    };
    (0..jobs).map(range).collect()
}
