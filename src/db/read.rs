//! Our own queries: any number in one round trip and one read-only transaction, each failing alone.

use std::sync::Arc;

use bytes::Bytes;
use serde::de::DeserializeOwned;
use tokio_postgres::types::{FromSql, Json, Type};

pub use super::wire::Parameter;
use super::wire::{Batch, Field, Reply};
use super::{Database, Session};
use crate::control::Call;
use crate::error::{Error, ErrorCode, Result};

/// The planner overrates catalog queries, and would compile them for longer than they run.
const NO_JIT: &str = "SET LOCAL jit = off;";

pub type Select<'a> = (&'a str, &'a [Parameter<'a>]);

/// The results of some queries, in turn. Dropped before the last row, it closes its connection.
pub struct Results {
    /// `None` once the server has nothing more to say.
    session: Option<Session>,
    /// Counts the current query too.
    unread: usize,
    fields: Arc<[Field]>,
    batch: Batch,
}

impl Results {
    /// `settings` are `SET LOCAL` statements, each with its semicolon.
    pub async fn of(
        database: &Database,
        call: &Call,
        settings: &str,
        selects: &[Select<'_>],
    ) -> Result<Self> {
        let mut session = Session::connect(database, call).await?;
        let mut pipeline = session.opening(None, &format!("{NO_JIT}{settings}SAVEPOINT s"));
        for (sql, parameters) in selects {
            // This undoes an earlier failure, and itself fails unless the transaction has begun.
            pipeline = pipeline.command("ROLLBACK TO s").select(sql, parameters).sync();
        }
        session.send(pipeline)?;
        session.queue_rollback()?;
        if let Err(error) = session.begun().await {
            session.close().await;
            return Err(error);
        }
        let (fields, batch) = Default::default();
        Ok(Self { session: Some(session), unread: selects.len(), fields, batch })
    }

    /// The current query's next row. After `None` or an error, the next query is the current one.
    pub async fn next(&mut self) -> Result<Option<Row>> {
        loop {
            if let Some(cells) = self.batch.pop_row()? {
                return Ok(Some(Row { fields: Arc::clone(&self.fields), cells }));
            }
            let Some(batch) = self.batch().await? else { return Ok(None) };
            self.batch = batch;
        }
    }

    /// As [`Results::next`], for a caller that reads many rows in place.
    pub async fn batch(&mut self) -> Result<Option<Batch>> {
        loop {
            let Some(session) = &mut self.session else {
                return if self.unread == 0 { Ok(None) } else { Err(abandoned()) };
            };
            let (ended, is_usable) = match session.reply().await {
                Ok(Some(Reply::Fields(fields))) => {
                    self.fields = fields.into();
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
            if let Some(session) = self.session.take_if(|_| self.unread == 0 || !is_usable) {
                let call = session.call().clone();
                session.close().await;
                return ended.map_err(|error| call.warn_of_runaway(error));
            }
            return ended;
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

fn abandoned() -> Error {
    Error::new(ErrorCode::ConnectionLost, "the connection was given up before this query")
}

pub struct Row {
    fields: Arc<[Field]>,
    cells: Vec<Option<Bytes>>,
}

impl Row {
    pub fn get<'a, T: FromSql<'a>>(&'a self, name: &str) -> Result<T> {
        self.at(self.fields.iter().position(|field| field.name == name).unwrap_or(usize::MAX))
    }

    pub fn at<'a, T: FromSql<'a>>(&'a self, at: usize) -> Result<T> {
        let unexpected = |what: String| {
            Error::new(ErrorCode::Failed, format!("cannot read the server's answer: {what}"))
        };
        let (field, cell) = (self.fields.get(at).zip(self.cells.get(at)))
            .ok_or_else(|| unexpected("a column is missing".into()))?;
        let kind = Type::from_oid(field.type_oid).filter(T::accepts);
        let kind = kind.ok_or_else(|| unexpected(format!("{} has another type", field.name)))?;
        T::from_sql_nullable(&kind, cell.as_deref())
            .map_err(|cause| unexpected(format!("{}: {cause}", field.name)))
    }
}
