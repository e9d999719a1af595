//! Every relation, with what it takes to choose among them and to read them safely.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use tokio_postgres::types::Type;

use super::ask::{LOCK_TIMEOUT, retried};
use super::relation::{RELATIONS, Relation, Storage};
use crate::db::Context;
use crate::error::Result;

const STORAGE: &str = include_str!("../../sql/schema/storage.sql");
const SHARDS: &str = include_str!("../../sql/schema/shards.sql");
const SERVER: &str = include_str!("../../sql/schema/server.sql");

#[derive(Debug, Default, Deserialize)]
pub struct Server {
    pub time_zone: String,

    pub encoding: String,
    /// Whether it runs Citus.
    pub has_shards: bool,
}

#[derive(Deserialize)]
struct Sharded {
    oid: u32,
    rows: Option<u64>,
    bytes: u64,
}

impl Context<'_> {
    pub async fn survey(&self) -> Result<(Server, Vec<Relation>)> {
        let (server, mut relations, own) = retried(|is_last_attempt| async move {
            // Measuring a file waits for a lock that was taken a moment ago.
            let (all, measures_files) = (None::<&[String]>, !is_last_attempt);
            let selects = [
                (SERVER, &[][..]),
                (RELATIONS, &[(&all as _, Type::TEXT_ARRAY)]),
                (STORAGE, &[(&measures_files as _, Type::BOOL)]),
            ];
            let mut results = self.ask(LOCK_TIMEOUT, &selects).await?;
            let server = results.json::<Server>().await?.pop().unwrap_or_default();
            Ok((server, results.json::<Relation>().await?, results.json().await?))
        })
        .await?;
        let mut storage = with_descendants(own);
        for relation in &mut relations {
            relation.storage = storage.remove(&relation.oid).unwrap_or_default();
            if relation.storage.bytes == Some(0) && relation.is_stored {
                relation.estimated_rows.get_or_insert(0);
            }
        }
        if server.has_shards {
            self.measure_shards(&mut relations).await?;
        }
        Ok((server, relations))
    }

    async fn measure_shards(&self, relations: &mut [Relation]) -> Result<()> {
        let measured: HashMap<u32, Sharded> = match self.read::<Sharded>(SHARDS, &[]).await {
            Ok(tables) => tables.into_iter().map(|table| (table.oid, table)).collect(),
            // Without the right to ask the workers, no figure of the coordinator's can be trusted.
            Err(error) if error.sqlstate().is_some() => {
                relations.iter_mut().for_each(|relation| relation.estimated_rows = None);
                return Ok(());
            }
            Err(error) => return Err(error),
        };
        for relation in relations {
            if let Some(&Sharded { rows, bytes, .. }) = measured.get(&relation.oid) {
                (relation.estimated_rows, relation.estimated_bytes) = (rows, bytes);
            }
        }
        Ok(())
    }
}

/// Adds each relation's own figures to those of all its ancestors, and its locks to the views above it.
fn with_descendants(own: Vec<(u32, Storage)>) -> HashMap<u32, Storage> {
    let mut totals: HashMap<u32, Storage> = own.iter().cloned().collect();
    for (_, member) in &own {
        let mut ancestors = member.parents.clone();
        while let Some(oid) = ancestors.pop() {
            let Some(total) = totals.get_mut(&oid) else { continue };
            total.is_locked |= member.is_locked;
            total.locks += member.locks;
            total.bytes = total.bytes.zip(member.bytes).map(|(sum, bytes)| sum + bytes);
            ancestors.extend(&total.parents);
        }
    }
    let read_by_views = totals.iter().filter(|(_, it)| !it.views.is_empty());
    for (oid, locks) in Vec::from_iter(read_by_views.map(|(oid, it)| (*oid, it.locks))) {
        // Views can reach a table in many ways, and each other in a circle.
        let (mut views, mut seen) = (totals[&oid].views.clone(), HashSet::from([oid]));
        while let Some(view) = views.pop() {
            if let Some(total) = totals.get_mut(&view).filter(|_| seen.insert(view)) {
                total.locks += locks;
                views.extend(&total.views);
            }
        }
    }
    for (oid, member) in own.iter().filter(|(_, member)| !member.can_prune) {
        let (locks, mut parent) = (totals[oid].locks, member.parents.first().copied());
        while let Some(total) = parent.and_then(|it| totals.get_mut(&it)).filter(|it| it.can_prune)
        {
            total.prunable.push((*oid, locks));
            parent = total.parents.first().copied();
        }
    }
    totals
}
