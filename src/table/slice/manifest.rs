//! The hidden file beside a slice that says where it came from.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::digest::Digest;
use super::format::Format;
use crate::control::Call;
use crate::db::Database;
use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::table::Column;

/// Version 2 added `inputs` and Markdown, and version 3 `local`, `time_zone` and `collation`.
pub const VERSION: u32 = 3;
pub const SUFFIX: &str = ".ctxd.json";
/// The manifest of a slice that is being published. Two renames are not one step, so after a crash
/// between them it is this one that describes the slice.
pub const PENDING_SUFFIX: &str = ".ctxd.next";

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    File,
    Tree,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Manifest {
    pub version: u32,
    pub mode: Mode,
    /// `None` for a tree.
    pub format: Option<Format>,
    pub header: bool,
    pub sql: String,
    pub parameters: Vec<String>,
    /// The local files that the query reads, each as the text that asks for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<String>,
    /// The `CREATE VIEW` of each definition that the query uses.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub definitions: Vec<String>,
    /// Whether it ran on copies of those files, and not on `source`.
    #[serde(default)]
    pub local: bool,
    pub columns: Vec<ManifestColumn>,
    pub row_count: u64,
    pub bytes: u64,
    pub xxh3: String,
    pub created_at: String,
    pub database: String,
    /// A name or connection string, without any secret.
    pub source: String,
    #[serde(flatten)]
    pub locale: Locale,
}

/// What gave the rows' days and the order of their text. Before version 3 neither is known.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Locale {
    pub time_zone: Option<String>,
    pub collation: Option<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ManifestColumn {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
}

/// The query that a slice holds the result of.
pub struct Provenance {
    sql: String,
    parameters: Vec<String>,
    inputs: Vec<String>,
    pub definitions: Vec<String>,
    pub local: bool,
    pub database: String,
    source: String,
    pub locale: Locale,
}

impl Provenance {
    pub fn new(
        (sql, parameters): (String, Vec<Arc<str>>),
        inputs: Vec<String>,
        database: &Database,
    ) -> Self {
        Self {
            sql,
            parameters: parameters.iter().map(|value| value.to_string()).collect(),
            inputs,
            definitions: Vec::new(),
            local: false,
            locale: Locale::default(),
            database: database.label().to_owned(),
            source: database.reference().to_owned(),
        }
    }

    /// All but the size and the hash, which publishing adds. A tree has no `format`.
    pub fn manifest(
        self,
        format: Option<Format>,
        header: bool,
        columns: &[Column],
        row_count: u64,
    ) -> Manifest {
        let column = |column: &Column| ManifestColumn {
            name: column.name.clone(),
            type_name: column.type_name.clone(),
        };
        Manifest {
            version: VERSION,
            mode: if format.is_some() { Mode::File } else { Mode::Tree },
            format,
            header,
            sql: self.sql,
            parameters: self.parameters,
            inputs: self.inputs,
            definitions: self.definitions,
            local: self.local,
            columns: columns.iter().map(column).collect(),
            row_count,
            bytes: 0,
            xxh3: String::new(),
            created_at: format!("{:.0}", Timestamp::now()),
            database: self.database,
            source: self.source,
            locale: self.locale,
        }
    }
}

/// What stands at a path, judged by the manifest beside it.
pub enum Condition {
    Absent,
    /// Exactly as we wrote it. `pending` says that the manifest still has its temporary name.
    Intact {
        manifest: Manifest,
        pending: bool,
    },
    Edited(Manifest),
    Foreign,
}

impl Manifest {
    pub fn path(slice: &Path, suffix: &str) -> PathBuf {
        let mut name = OsString::from(".");
        name.extend([slice.file_name().unwrap_or_default(), suffix.as_ref()]);
        slice.with_file_name(name)
    }

    pub fn beside(slice: &Path) -> Result<Option<Self>> {
        Self::read(&Self::path(slice, SUFFIX))
    }

    /// `None` if there is no manifest at `path`, or a damaged one.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        // A link could lead out of a folder that an MCP client is confined to.
        let is_file = fs::symlink_metadata(path).is_ok_and(|found| found.is_file());
        let Some(json) = is_file.then(|| fs::read(path).ok()).flatten() else { return Ok(None) };
        if let Ok(Versioned { version }) = serde_json::from_slice(&json)
            && version > VERSION
        {
            let message =
                format!("{} has format {version}; this release reads {VERSION}", path.display());
            return Err(Error::new(ErrorCode::NewerFormat, message)
                .with_hint("upgrade ctxd-skill, or choose another path"));
        }
        Ok(serde_json::from_slice(&json).ok())
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let mut json = serde_json::to_vec_pretty(self).cannot("write", path)?;
        json.push(b'\n');
        // A fresh file, so that a link left under this name is not followed.
        let _ = fs::remove_file(path);
        fs::File::create_new(path)
            .and_then(|mut file| std::io::Write::write_all(&mut file, &json))
            .cannot("write", path)
    }

    /// Reads the whole slice, unless there is no manifest to compare it with.
    pub fn judge(slice: &Path, call: &Call) -> Result<Condition> {
        let Ok(found) = fs::symlink_metadata(slice) else { return Ok(Condition::Absent) };
        if found.is_dir() {
            Self::compare(slice, Mode::Tree, || Digest::of_tree(slice, call).cannot("read", slice))
        } else if found.is_file() {
            let digest = || fs::File::open(slice).and_then(|file| Digest::of(file, call));
            Self::compare(slice, Mode::File, || digest().map(Some).cannot("read", slice))
        } else {
            Ok(Condition::Foreign)
        }
    }

    /// As [`Manifest::judge`], for a caller that has its own way to the slice's `digest`.
    pub fn compare(
        slice: &Path,
        mode: Mode,
        digest: impl FnOnce() -> Result<Option<Digest>>,
    ) -> Result<Condition> {
        let settled = Self::read(&Self::path(slice, SUFFIX))?;
        let pending = Self::read(&Self::path(slice, PENDING_SUFFIX))?;
        if settled.is_none() && pending.is_none() {
            return Ok(Condition::Foreign);
        }
        let digest = digest()?;
        let matches = |manifest: &Self| {
            manifest.mode == mode
                && digest.is_some_and(|digest| {
                    (digest.bytes, &digest.hex()) == (manifest.bytes, &manifest.xxh3)
                })
        };
        Ok(match (settled, pending) {
            (Some(manifest), _) if matches(&manifest) => {
                Condition::Intact { manifest, pending: false }
            }
            (_, Some(manifest)) if matches(&manifest) => {
                Condition::Intact { manifest, pending: true }
            }
            (Some(manifest), _) => Condition::Edited(manifest),
            (None, _) => Condition::Foreign,
        })
    }
}
