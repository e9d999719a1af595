//! The user's tables in the local database's `ctxd` schema.
//!
//! The owner's role has that name, so in the first release its new tables landed there once the
//! schema existed. Moving them could break what names them, so they stay, and readers are told.

use super::sql;
use crate::control::Call;
use crate::db::local::MAIN_DATABASE;
use crate::db::{Context, Database};
use crate::error::Result;
use crate::text::listing;

#[derive(Default)]
pub struct Misplaced(Vec<Table>);

struct Table {
    sql_name: String,
    /// Whether its bare name leads to another table.
    is_shadowed: bool,
}

impl Misplaced {
    /// Advice only, so a failure finds none. Another database is not even asked.
    pub async fn find(database: &Database, call: &Call) -> Self {
        if !database.is_local() || database.label() != MAIN_DATABASE {
            return Self::default();
        }
        Self::read(database, call).await.unwrap_or_default()
    }

    async fn read(database: &Database, call: &Call) -> Result<Self> {
        let mut results = Context::new(database, call).ask("", &[(sql!("misplaced"), &[])]).await?;
        let mut tables = Vec::new();
        while let Some(row) = results.next().await? {
            let sql_name = row.get("sql_name")?;
            tables.push(Table { sql_name, is_shadowed: row.get("is_shadowed")? });
        }
        Ok(Self(tables))
    }

    pub fn note(&self) -> Option<String> {
        let tables = &self.0;
        let advice = match tables.iter().find(|table| table.is_shadowed) {
            Some(Table { sql_name: name, .. }) => {
                format!("{name} alone means public.{name}, which may be older than ctxd.{name}")
            }
            None => format!(
                "write the whole name, or have the owner run ALTER TABLE ctxd.{} SET SCHEMA public",
                tables.first()?.sql_name
            ),
        };
        let names = tables.iter().map(|table| format!("ctxd.{}", table.sql_name));
        let names = listing(names, tables.len());
        Some(format!("{advice}: an earlier release put {names} in the schema ctxd"))
    }
}
