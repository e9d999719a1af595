//! A tracked folder, and how fresh its copy is.

use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde::{Serialize, Serializer};
use tokio_postgres::types::{Json, ToSql, Type};

use super::owner::Owner;
use super::rules::Rules;
use crate::db::read::Row;
use crate::error::{Error, ErrorCode, Result};
use crate::hint::CorpusHint;

#[derive(Clone, Debug, Serialize)]
pub struct Folder {
    pub name: String,
    pub root: String,
    pub host: String,
    #[serde(flatten)]
    pub rules: Rules,
    /// When a scan last ended with nothing wrong.
    #[serde(serialize_with = "rfc3339")]
    pub last_good_scan: Option<SystemTime>,
    pub last_error: Option<String>,
    /// Whether a tracker has lately said that it follows the folder.
    pub watched: bool,
    #[serde(skip)]
    pub(super) generation: String,
    #[serde(skip)]
    pub(super) home: String,
    #[serde(skip)]
    pub(super) root_identity: Option<String>,
    #[serde(skip)]
    pub(super) mounts: Vec<String>,
    #[serde(skip)]
    pub(super) is_changing: bool,
    #[serde(skip)]
    pub is_behind: bool,
    #[serde(skip)]
    pub(super) fingerprint: Option<i64>,
    /// Since the last good scan, by the server's clock.
    #[serde(skip)]
    pub age: Option<Duration>,
}

impl Folder {
    pub(super) fn from_row(row: &Row) -> Result<Self> {
        let now: SystemTime = row.get("now")?;
        let last_good_scan: Option<SystemTime> = row.get("scanned_at")?;
        Ok(Self {
            name: row.get("name")?,
            root: row.get("root")?,
            host: row.get("host")?,
            rules: row.get::<Json<Rules>>("rules")?.0,
            last_good_scan,
            last_error: row.get("last_error")?,
            watched: row.get("watched")?,
            generation: row.get("generation")?,
            home: row.get("home")?,
            root_identity: row.get("root_identity")?,
            mounts: row.get("mounts")?,
            is_changing: row.get("is_changing")?,
            is_behind: row.get("is_behind")?,
            fingerprint: row.get("fingerprint")?,
            age: last_good_scan.map(|then| now.duration_since(then).unwrap_or_default()),
        })
    }

    /// The parameters that name it for as long as nobody adds it anew.
    pub(super) fn key(&self) -> [(&(dyn ToSql + Sync), Type); 2] {
        [(&self.name, Type::TEXT), (&self.generation, Type::TEXT)]
    }

    pub(super) fn foreign(&self) -> Error {
        let Self { name, host, root, .. } = self;
        Error::new(ErrorCode::ForeignFiles, format!("another home tracks {name}, as {host}:{root}"))
    }

    pub(super) fn check_owner(&self, owner: &Owner) -> Result<()> {
        if self.home == owner.id {
            return Ok(());
        }
        Err(self.foreign().with_hint(CorpusHint::OtherHome))
    }
}

pub(super) fn rfc3339<S: Serializer>(time: &Option<SystemTime>, to: S) -> Result<S::Ok, S::Error> {
    let time = time.map(|time| Timestamp::try_from(time).unwrap_or(Timestamp::MAX));
    time.map(|time| format!("{time:.3}")).serialize(to)
}

/// A folder and the size of its copy.
#[derive(Debug, Serialize)]
pub struct FolderStatus {
    #[serde(flatten)]
    pub folder: Folder,
    pub files: u64,
    pub size_bytes: u64,
}
