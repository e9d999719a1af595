//! One file, and the copy that stands for it.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use serde_json::json;
use twox_hash::XxHash3_64;

use crate::control::{Call, blocking};
use crate::db::Connection;
use crate::error::{Error, ErrorCode, Result};
use crate::table::input::{Content, With};
use crate::table::slice::Manifest;
use crate::text::{identifier, size};

const TAKE: &str = include_str!("../../../sql/scratch/take.sql");

/// A pipe waits in a temporary file, and an endless one would fill the disk.
const MAX_PIPE_BYTES: u64 = 10_000_000_000;

pub struct TableCopy {
    pub id: i64,
    pub rows: u64,
    /// Its columns, and what was skipped, guessed or converted.
    pub details: String,
    pub has_text: bool,
}

pub fn schema_of(id: i64) -> String {
    format!("copy_{id}")
}

pub fn random_id() -> i64 {
    (RandomState::new().hash_one(std::process::id()) >> 1) as i64
}

/// A file as it is now.
pub struct Original {
    pub with: With,
    pub content: Content,
    /// With links followed, and empty for a pipe.
    pub path: PathBuf,
    pub manifest: Option<Manifest>,
}

/// What a copy must have been made from to stand for a file.
pub struct Fingerprint {
    pub digest: String,
    pub key: i64,
}

impl Original {
    /// Reads a pipe to its end. It blocks.
    pub fn open(with: With, call: &Call) -> Result<Self> {
        let content = Content::open(&with.source, MAX_PIPE_BYTES, call)?;
        if content.was_piped() && content.size() > MAX_PIPE_BYTES {
            let message = format!(
                "{}: it is over the limit of {} for a pipe",
                with.source,
                size(MAX_PIPE_BYTES)
            );
            return Err(Error::new(ErrorCode::Limit, message).with_hint("save it as a file first"));
        }
        let path = with.lasting_path().and_then(|path| path.canonicalize().ok());
        let manifest = path.as_deref().map(Manifest::beside).transpose()?.flatten();
        Ok(Self { with, content, path: path.unwrap_or_default(), manifest })
    }

    pub fn path_bytes(&self) -> &[u8] {
        self.path.as_os_str().as_encoded_bytes()
    }

    /// `zone` is the one that times without their own are read in.
    pub async fn fingerprint(
        &self,
        owner: &Connection,
        zone: &str,
        call: &Call,
    ) -> Result<Fingerprint> {
        let known = "SELECT digest FROM registry.copies WHERE path = $1 AND stamp = $2 LIMIT 1";
        let digest =
            match owner.query_opt(known, &[&self.path_bytes(), &self.content.stamp()]).await? {
                Some(row) => row.get(0),
                None => {
                    let (content, call) = (self.content.clone(), call.clone());
                    let action = format!("read {}", self.with.source);
                    let digest =
                        blocking(move || content.digest(&call).map_err(|it| Error::io(action, it)));
                    digest.await.map(|digest| format!("{} {}", digest.bytes, digest.hex()))?
                }
            };
        let slice = self.manifest.as_ref().map(|it| (it.format, it.header, &it.columns, &it.xxh3));
        let recipe = json!([
            // Another release may read the same file in another way.
            env!("CARGO_PKG_VERSION"),
            self.path_bytes(),
            digest,
            self.with.extension(),
            self.with.modifiers(),
            self.with.states_types().then_some(zone),
            slice,
        ]);
        Ok(Fingerprint { digest, key: XxHash3_64::oneshot(recipe.to_string().as_bytes()) as i64 })
    }

    /// A copy with this `key`, now under the wanted name and locked as in use. Those in `taken` serve
    /// this call under other names.
    pub async fn reuse(
        &self,
        owner: &Connection,
        key: i64,
        taken: &[i64],
    ) -> Result<Option<TableCopy>> {
        let name = &self.with.name;
        let candidates =
            "SELECT id FROM registry.copies WHERE key = $1 AND id <> ALL ($2) ORDER BY name <> $3";
        for candidate in owner.query(candidates, &[&key, &taken, name]).await? {
            let id: i64 = candidate.get(0);
            owner.execute("SELECT pg_advisory_lock_shared($1)", &[&id]).await?;
            if let Some(row) = owner.query_opt(TAKE, &[&id, &self.content.stamp()]).await?
                && (row.get::<_, &str>("name") == name
                    || rename(owner, id, row.get("name"), name).await?)
            {
                let rows = row.get::<_, i64>("rows") as u64;
                let (details, has_text) = (row.get("details"), row.get("has_text"));
                return Ok(Some(TableCopy { id, rows, details, has_text }));
            }
            owner.execute("SELECT pg_advisory_unlock_shared($1)", &[&id]).await?;
        }
        Ok(None)
    }
}

/// Starts a transaction in which no other call uses the copy, unless one does now.
pub async fn begin_alone(owner: &Connection, id: i64) -> Result<bool> {
    owner.batch_execute("BEGIN").await?;
    let is_alone: bool =
        owner.query_one("SELECT pg_try_advisory_xact_lock($1)", &[&id]).await?.get(0);
    if !is_alone {
        owner.batch_execute("ROLLBACK").await?;
    }
    Ok(is_alone)
}

/// Returns whether it could.
async fn rename(owner: &Connection, id: i64, from: &str, to: &str) -> Result<bool> {
    if !begin_alone(owner, id).await? {
        return Ok(false);
    }
    owner.execute("UPDATE registry.copies SET name = $2 WHERE id = $1", &[&id, &to]).await?;
    let (schema, from, to) = (schema_of(id), identifier(from), identifier(to));
    owner.batch_execute(&format!("ALTER TABLE {schema}.{from} RENAME TO {to}; COMMIT")).await?;
    Ok(true)
}
