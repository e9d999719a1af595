//! The user's tables in the local database's `ctxd` schema.
//!
//! The owner's role has that name, so in the first release its new tables landed there once the
//! schema existed. Moving them could break what names them, so they stay.

use super::finding::Finding;
use crate::db::Context;
use crate::db::local::MAIN_DATABASE;
use crate::error::Result;
use crate::text::listing;

const MISPLACED: &str = include_str!("../../../sql/doctor/misplaced.sql");

pub async fn find(context: Context<'_>) -> Result<Option<Finding>> {
    if !context.database.is_local() || context.database.label() != MAIN_DATABASE {
        return Ok(None);
    }
    let (mut names, mut shadowed) = (Vec::<String>::new(), None::<String>);
    for row in context.ask("", &[(MISPLACED, &[])]).await?.rows().await? {
        names.push(row.get("sql_name")?);
        if shadowed.is_none() && row.get("is_shadowed")? {
            shadowed = names.last().cloned();
        }
    }
    let fix = match (shadowed, names.first()) {
        (Some(name), _) => {
            format!("{name} alone means public.{name}, which may be older than ctxd.{name}")
        }
        (None, Some(name)) => {
            format!(
                "write the whole name, or have the owner run ALTER TABLE ctxd.{name} SET SCHEMA public"
            )
        }
        (None, None) => return Ok(None),
    };
    let names = listing(names.iter().map(|name| format!("ctxd.{name}")), names.len());
    Ok(Some(Finding::warn(
        "tables",
        format!("an earlier release put {names} in the schema ctxd"),
        fix,
    )))
}
