//! One attempt at our own queries: any number in one round trip and one read-only transaction,
//! each failing alone.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use tokio_postgres::types::Json;

use super::row::Row;
use super::wire::{Batch, Field, Parameter, Pipeline, Reply};
use super::{Database, Isolation, Session};
use crate::control::Call;
use crate::error::{Error, ErrorCode, Result};

/// The planner overrates catalog queries and probes, and would compile them for longer than they run.
pub const NO_JIT: &str = "SET LOCAL jit = off;";

pub type Select<'a> = (&'a str, &'a [Parameter<'a>]);

pub fn encode((sql, parameters): Select<'_>) -> Pipeline {
    let bound = Pipeline::undo().bind_typed(sql, parameters);
    bound.restore_lock_timeout().describe_bound().run_bound().sync()
}

/// Dropped before the last row, it closes its connection.
pub struct Selects {
    /// `None` once the server has nothing more to say.
    session: Option<Session>,
    /// Counts the current query too.
    unread: usize,
    /// Those of the query that was read last, once it has its locks.
    fields: Option<Arc<[Field]>>,
    is_between_queries: bool,
}

impl Selects {
    /// `queries` come from [`encode`]. `settings` are `SET LOCAL` statements, each with its semicolon.
    pub async fn send(
        database: &Database,
        call: &Call,
        settings: &str,
        queries: &[Pipeline],
    ) -> Result<Self> {
        let mut session = Session::connect(database, call).await?;
        let opening = session.opening(Isolation::PerStatement, &format!("{NO_JIT}{settings}"));
        session.send(queries.iter().fold(opening, Pipeline::then))?;
        session.queue_rollback()?;
        if let Err(error) = session.begun().await {
            session.close().await;
            return Err(error);
        }
        Ok(Self {
            session: Some(session),
            unread: queries.len(),
            fields: None,
            is_between_queries: true,
        })
    }

    /// Whether the query that was read last got as far as running.
    pub fn has_run(&self) -> bool {
        self.fields.is_some()
    }

    /// Takes the first row out of `batch`, which came last.
    pub fn pop_row(&self, batch: &mut Batch) -> Result<Option<Row>> {
        Ok(batch.pop_row()?.map(|cells| Row::new(self.fields.clone().unwrap_or_default(), cells)))
    }

    /// The current query's next rows. After `None` or an error, the next query is the current one.
    pub async fn batch(&mut self) -> Result<Option<Batch>> {
        if std::mem::take(&mut self.is_between_queries) {
            self.fields = None;
        }
        loop {
            let Some(session) = &mut self.session else {
                return if self.unread == 0 { Ok(None) } else { Err(abandoned()) };
            };
            let (ended, is_usable) = match session.reply().await {
                Ok(Some(Reply::Fields(fields))) => {
                    self.fields = Some(fields.into());
                    continue;
                }
                Ok(Some(Reply::Rows(batch))) => return Ok(Some(batch)),
                Ok(Some(Reply::Failed(error))) => {
                    (Err(session.own_failure(&error)), session.reach_sync().await.is_ok())
                }
                Ok(Some(_)) => continue,
                Ok(None) => (Ok(None), true),
                Err(error) => (Err(error), false),
            };
            self.unread -= 1;
            self.is_between_queries = true;
            if self.unread == 0 || !is_usable {
                let call = session.call().clone();
                self.close().await;
                return ended.map_err(|error| call.warn_of_runaway(error));
            }
            return ended;
        }
    }

    /// The rest of a query whose rows are each one JSON value.
    pub async fn json<T: DeserializeOwned>(&mut self) -> Result<Vec<T>> {
        let mut values = Vec::new();
        while let Some(mut batch) = self.batch().await? {
            while let Some(row) = self.pop_row(&mut batch)? {
                values.push(row.at::<Json<T>>(0)?.0);
            }
        }
        Ok(values)
    }

    /// Stops the queries that are left.
    pub async fn close(&mut self) {
        if let Some(session) = self.session.take() {
            session.close().await;
        }
    }
}

fn abandoned() -> Error {
    Error::new(ErrorCode::ConnectionLost, "the connection was given up before this query")
}
