//! The list of tracked folders, and how fresh each one's copy is.

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde::{Serialize, Serializer};
use tokio_postgres::types::{Json, ToSql, Type};

use super::path::composed;
use super::scan::Rules;
use super::{Owner, Reader, sql};
use crate::db::read::Row;
use crate::error::{Error, ErrorCode, Result};
use crate::hint::CorpusHint;
use crate::hint::Hint;
use crate::text::{age, count, size};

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
    pub(super) is_behind: bool,
    #[serde(skip)]
    pub(super) fingerprint: Option<i64>,
    /// Since the last good scan, by the server's clock.
    #[serde(skip)]
    age: Option<Duration>,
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

    pub(super) fn last_scan(&self) -> String {
        self.age.map_or("no good scan yet".into(), |time| {
            format!("last good scan {}", age(time.as_secs()))
        })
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

impl Display for FolderStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Folder { name, host, root, watched, last_error, .. } = &self.folder;
        write!(
            f,
            "{name} · {host}:{root} · {}, {}",
            count(self.files, "file"),
            size(self.size_bytes)
        )?;
        write!(
            f,
            " · {} · {}",
            self.folder.last_scan(),
            match (watched, self.folder.is_behind) {
                (true, true) => "watched, catching up",
                (true, false) => "watched",
                (false, _) => "not watched",
            }
        )?;
        last_error.iter().try_for_each(|error| write!(f, "\n  last error: {error}"))
    }
}

impl Reader {
    pub async fn list_folders(&self) -> Result<Vec<FolderStatus>> {
        let mut rows = self.rows(sql!("folder_totals"), &[]).await?;
        let mut totals = HashMap::new();
        while let Some(row) = rows.next().await? {
            let sums = (row.get::<i64>("files")? as u64, row.get::<i64>("size_bytes")? as u64);
            totals.insert(row.get::<String>("folder")?, sums);
        }
        let status = |folder: Folder| {
            let (files, size_bytes) = totals.remove(&folder.name).unwrap_or_default();
            FolderStatus { folder, files, size_bytes }
        };
        Ok(rows.folders.into_iter().map(status).collect())
    }

    pub(super) async fn folder(&self, name: &str) -> Result<Folder> {
        let name = name.trim_end_matches('/');
        let mut folders = self.folders().await?;
        let exact = folders.iter().position(|folder| folder.name == name);
        let alike = || folders.iter().position(|folder| composed(&folder.name) == composed(name));
        if let Some(found) = exact.or_else(alike) {
            return Ok(folders.swap_remove(found));
        }
        let shown = crate::text::shorten(name, 200);
        let nearest = folders.iter().min_by_key(|folder| strsim::levenshtein(&folder.name, &shown));
        let hint = match nearest {
            Some(folder) => {
                CorpusHint::NearestFolder(folder.name.clone(), self.database.named()).into()
            }
            None => self.no_folders_hint(),
        };
        Err(Error::new(ErrorCode::NotFound, format!("no tracked folder is named {shown}"))
            .with_database(self.database.label())
            .with_hint(hint))
    }

    pub fn no_folders_hint(&self) -> Hint {
        let Some(visible) = &self.visible else {
            return CorpusHint::NothingTracked(self.database.named()).into();
        };
        let names = Vec::from_iter(visible.iter().map(|name| name.as_str())).join(", ");
        format!("no folder is tracked as {names}; ask the user to check the name").into()
    }
}
