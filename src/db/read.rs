//! The results of our own queries. One that finds a table locked waits for it and runs again.

use serde::de::DeserializeOwned;
use tokio_postgres::types::Json;

use super::Database;
use super::lock_queue::{LockQueue, is_lock_timeout};
pub use super::row::Row;
pub use super::selects::Select;
use super::selects::{Selects, encode};
pub use super::wire::Parameter;
use super::wire::{Batch, Pipeline};
use crate::control::Call;
use crate::error::{ErrorCode, Result};

/// The results of some queries, in turn. Dropped before the last row, it closes its connection.
///
/// A query fails with SQLSTATE 55P03 once it has waited as long as `lock_timeout` allows, and with
/// [`ErrorCode::Busy`] if it gave way. The next one still runs.
pub struct Results {
    database: Database,
    call: Call,
    settings: String,
    texts: Vec<String>,
    queries: Vec<Pipeline>,
    current: usize,
    /// `None` if the queries that are left must be sent again.
    selects: Option<Selects>,
    batch: Batch,
}

impl Results {
    /// `settings` are `SET LOCAL` statements, each with its semicolon.
    pub(super) async fn of(
        database: &Database,
        call: &Call,
        settings: String,
        selects: &[Select<'_>],
    ) -> Result<Self> {
        let queries = Vec::from_iter(selects.iter().copied().map(encode));
        Ok(Self {
            selects: Some(Selects::send(database, call, &settings, &queries).await?),
            database: database.clone(),
            call: call.clone(),
            settings,
            texts: selects.iter().map(|&(sql, _)| sql.to_owned()).collect(),
            queries,
            current: 0,
            batch: Batch::default(),
        })
    }

    /// The current query's next row. After `None` or an error, the next query is the current one.
    pub async fn next(&mut self) -> Result<Option<Row>> {
        loop {
            if let Some(selects) = &self.selects
                && let Some(row) = selects.pop_row(&mut self.batch)?
            {
                return Ok(Some(row));
            }
            let Some(batch) = self.batch().await? else { return Ok(None) };
            self.batch = batch;
        }
    }

    /// As [`Results::next`], for a caller that reads many rows in place.
    pub async fn batch(&mut self) -> Result<Option<Batch>> {
        if self.current == self.queries.len() {
            return Ok(None);
        }
        let batch = self.batch_of_current().await;
        if !matches!(batch, Ok(Some(_))) {
            self.current += 1;
        }
        batch
    }

    async fn batch_of_current(&mut self) -> Result<Option<Batch>> {
        let Self { database, call, settings, current, .. } = self;
        let mut queue = LockQueue::default();
        loop {
            let selects = match &mut self.selects {
                Some(selects) => selects,
                none => none.insert(
                    Box::pin(Selects::send(database, call, settings, &self.queries[*current..]))
                        .await?,
                ),
            };
            match selects.batch().await {
                Err(refusal) if is_lock_timeout(&refusal) && !selects.has_run() => {
                    selects.close().await;
                    self.selects = None;
                    let waited =
                        queue.wait(database, call, settings, &self.texts[*current], refusal);
                    if let Err(error) = waited.await {
                        return Err(queue
                            .finish()
                            .iter()
                            .fold(error, |error, wait| wait.explain(error)));
                    }
                }
                Err(error) if error.code() == ErrorCode::Busy => {
                    self.selects = None;
                    return Err(error);
                }
                batch => return batch,
            }
        }
    }

    /// The rest of the current query's rows.
    pub async fn rows(&mut self) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        while let Some(row) = self.next().await? {
            rows.push(row);
        }
        Ok(rows)
    }

    /// For a query whose rows are each one JSON value.
    pub async fn json<T: DeserializeOwned>(&mut self) -> Result<Vec<T>> {
        let mut values = Vec::new();
        while let Some(row) = self.next().await? {
            values.push(row.at::<Json<T>>(0)?.0);
        }
        Ok(values)
    }
}
