//! What a database holds, read from its catalog.

mod comments;
#[allow(dead_code, unused_imports, reason = "its callers follow")]
pub mod disclosure;
mod model;
pub mod notes;
pub mod privacy;
mod row_security;
pub mod spelling;
mod survey;
pub mod words;

use std::collections::HashMap;

use serde::de::DeserializeOwned;
use tokio_postgres::types::Type;

pub use self::comments::DATABASE;
use self::model::Definition;
pub use self::model::{Column, Family, ForeignKey, Index, Kind, Logic, Origin, Relation, Table};
use crate::db::Context;
use crate::db::read::Parameter;
use crate::error::{Error, ErrorCode, Result};

const RELATIONS: &str = include_str!("../../sql/schema/relations.sql");
const DEFINITIONS: &str = include_str!("../../sql/schema/definitions.sql");
const FOREIGN_KEYS: &str = include_str!("../../sql/schema/foreign_keys.sql");

/// The catalog itself is hardly ever locked, so a longer wait is for some table.
const PATIENCE: &str = "SET LOCAL lock_timeout = 250;";
const ATTEMPTS: usize = 3;

impl Context<'_> {
    /// Runs a query whose rows are each one JSON value.
    pub async fn read<T: DeserializeOwned>(
        &self,
        sql: &str,
        parameters: &[Parameter<'_>],
    ) -> Result<Vec<T>> {
        self.ask(PATIENCE, &[(sql, parameters)]).await?.json().await.map_err(too_slow)
    }

    /// The relations that the login may read, the search path's first. `names` narrows them.
    pub async fn relations(&self, names: Option<&[String]>) -> Result<Vec<Relation>> {
        self.read(RELATIONS, &[(&names, Type::TEXT_ARRAY)]).await
    }

    /// Adds columns, keys and indexes. A relation that has been dropped meanwhile is left out.
    pub async fn describe(&self, relations: Vec<Relation>) -> Result<Vec<Table>> {
        let oids: Vec<u32> = relations.iter().map(|relation| relation.oid).collect();
        let locked: Vec<u32> =
            relations.iter().filter(|it| it.survey.is_locked).map(|it| it.oid).collect();
        let (oids, locked) = (&oids, &locked);
        let (definitions, keys) = retried(|attempt| async move {
            // Writing out an expression locks its table, so in the end none is written out.
            let locked = if attempt + 1 < ATTEMPTS { locked } else { oids };
            let parameters: &[Parameter] = &[(oids, Type::OID_ARRAY), (locked, Type::OID_ARRAY)];
            let mut results = self
                .ask(PATIENCE, &[(DEFINITIONS, parameters), (FOREIGN_KEYS, parameters)])
                .await?;
            Ok((results.json::<Definition>().await?, results.json::<ForeignKey>().await?))
        })
        .await?;
        let mut definitions: HashMap<_, _> =
            definitions.into_iter().map(|definition| (definition.oid, definition)).collect();
        for key in keys {
            if let Some(target) = definitions.get_mut(&key.to_oid) {
                target.referenced_by.push(key.clone());
            }
            if let Some(source) = definitions.get_mut(&key.from_oid) {
                source.foreign_keys.push(key);
            }
        }
        let table = |relation: Relation| {
            let (findings, team_notes, logic) = Default::default();
            Some(Table {
                definition: definitions.remove(&relation.oid)?,
                relation,
                findings,
                team_notes,
                logic,
            })
        };
        Ok(relations.into_iter().filter_map(table).collect())
    }
}

/// Tries again where the server fails, as it does over a table that is dropped or locked meanwhile.
async fn retried<T, F: Future<Output = Result<T>>>(read: impl Fn(usize) -> F) -> Result<T> {
    let mut attempt = 0;
    loop {
        match read(attempt).await {
            Err(error) if error.code() == ErrorCode::Sql && attempt + 1 < ATTEMPTS => attempt += 1,
            read => return read.map_err(too_slow),
        }
    }
}

fn too_slow(error: Error) -> Error {
    if !matches!(error.sqlstate(), Some("57014" | "55P03")) {
        return error;
    }
    error.with_code(ErrorCode::Timeout).with_hint(
        "the server is busy or a migration locks a table; try again, or name fewer tables",
    )
}
