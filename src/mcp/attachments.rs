//! Files and text that a call brings as tables, and which files it may name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::table::input::{InputSource, With};
use crate::table::slice::SliceFolder;
use crate::text::{listing, one_line, shorten};

const SHOWN_PATH_BYTES: usize = 300;

#[derive(Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct Attachment {
    /// The table's name in the SQL. To name or type its columns, write k(id bigint, code text)
    name: String,
    /// A result's path, or a CSV, xlsx, JSONL or Parquet file that this server may read
    path: Option<String>,
    /// CSV with a header, in place of a path
    text: Option<String>,
    /// Only as an error tells you, such as {"sheet": "Q1"} or {"dates": "dmy"}
    #[serde(default)]
    options: BTreeMap<String, String>,
}

/// The files that a call may name.
#[derive(Clone)]
pub struct Readable {
    /// With links followed.
    folders: Vec<PathBuf>,
    slices: SliceFolder,
}

impl Readable {
    pub fn new(folders: &[PathBuf], slices: SliceFolder) -> Result<Self> {
        let real = |folder: &PathBuf| folder.join(".").canonicalize().cannot("open", folder);
        Ok(Self { folders: folders.iter().map(real).collect::<Result<_>>()?, slices })
    }

    /// `None` if there is none.
    pub fn folder_list(&self) -> Option<String> {
        let names = self.folders.iter().map(|folder| folder.to_string_lossy());
        (!self.folders.is_empty()).then(|| listing(names, self.folders.len()))
    }

    pub fn tables(&self, attachments: Vec<Attachment>) -> Result<Vec<With>> {
        let table = |Attachment { name, path, text, options }| {
            let source = match (path, text) {
                (Some(path), None) => InputSource::File(self.resolve(Path::new(&path))?),
                (None, Some(text)) => InputSource::Text(text.into()),
                _ => {
                    return Err(Error::usage("a table needs either a path or a text")
                        .with_hint("give exactly one of them"));
                }
            };
            With::from_parts(&name, &options, source)
        };
        attachments.into_iter().map(table).collect()
    }

    /// What is outside gets the same answer whether it exists or not.
    fn resolve(&self, path: &Path) -> Result<PathBuf> {
        let in_folders =
            self.folders.iter().filter_map(|folder| folder.join(path).canonicalize().ok());
        let is_allowed =
            |real: &PathBuf| self.folders.iter().any(|folder| real.starts_with(folder));
        let own = self.slices.has_claimed(path).then(|| path.to_owned());
        // Opening a named pipe would wait for ever.
        let found = own.into_iter().chain(in_folders.filter(is_allowed)).find(|it| it.is_file());
        found.ok_or_else(|| {
            let shown = one_line(&shorten(&path.to_string_lossy(), SHOWN_PATH_BYTES)).into_owned();
            let hint = match self.folder_list() {
                Some(folders) => format!("give a result's path, a file in {folders}, or the rows as text"),
                None => "give a result's path or the rows as text, or ask the user to add `--files DIR` to this MCP server's args".to_owned(),
            };
            let message = format!("{shown} is no file that this server may read");
            Error::new(ErrorCode::NotFound, message).with_hint(hint)
        })
    }
}
