//! The relations with what it takes to choose among them: their true size, their kin and their locks.

use std::collections::HashMap;

use serde::Deserialize;
use tokio_postgres::types::Type;

use super::{ATTEMPTS, PATIENCE, RELATIONS, Relation, retried};
use crate::db::Context;
use crate::error::Result;

const SURVEY: &str = include_str!("../../sql/schema/survey.sql");
const SHARDS: &str = include_str!("../../sql/schema/shards.sql");
const SERVER: &str = "SELECT pg_catalog.json_build_object('time_zone', current_setting('TimeZone'), \
    'version', current_setting('server_version_num')::int, 'encoding', current_setting('server_encoding'), \
    'has_shards', to_regclass('pg_catalog.pg_dist_shard') IS NOT NULL)";

#[derive(Debug, Default, Deserialize)]
pub struct Server {
    pub time_zone: String,
    pub version: u32,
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

/// Covers a relation's partitions and children too, as a query on it does.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Survey {
    oid: u32,
    pub parent: Option<u32>,
    pub is_locked: bool,
    /// The same for relations with the same columns.
    pub shape: i64,
    /// `None` where the size of its files says nothing about its rows.
    pub stored_bytes: Option<u64>,
}

impl Context<'_> {
    pub async fn survey(&self) -> Result<(Server, Vec<Relation>)> {
        let (server, mut relations, surveys) = retried(|attempt| async move {
            // Measuring a file waits for a lock that was taken a moment ago.
            let (all, measures) = (None::<&[String]>, attempt + 1 < ATTEMPTS);
            let selects = [
                (SERVER, &[][..]),
                (RELATIONS, &[(&all as _, Type::TEXT_ARRAY)]),
                (SURVEY, &[(&measures as _, Type::BOOL)]),
            ];
            let mut results = self.ask(PATIENCE, &selects).await?;
            let server = results.json::<Server>().await?.pop().unwrap_or_default();
            Ok((server, results.json::<Relation>().await?, results.json::<Survey>().await?))
        })
        .await?;
        let mut families: HashMap<u32, Survey> =
            surveys.iter().map(|it| (it.oid, it.clone())).collect();
        for member in &surveys {
            let mut above = member.parent;
            while let Some(family) = above.and_then(|oid| families.get_mut(&oid)) {
                family.is_locked |= member.is_locked;
                family.stored_bytes =
                    family.stored_bytes.zip(member.stored_bytes).map(|(sum, own)| sum + own);
                above = family.parent;
            }
        }
        for relation in &mut relations {
            relation.survey = families.remove(&relation.oid).unwrap_or_default();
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
