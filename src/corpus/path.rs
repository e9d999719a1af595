//! Names inside the corpus: `Folder/relative/path`.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::str::FromStr;

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use crate::error::{Error, ErrorCode, Result};
use crate::hint::CorpusHint;
use crate::text::{one_line, shorten};

/// Fits a B-tree entry, and the path limit of every platform that `pull` writes to.
pub const MAX_PATH_BYTES: usize = 1000;
pub const MAX_NAME_BYTES: usize = 100;

/// A file, a directory or, when empty, the whole corpus. It has no `.`, `..` or empty component.
#[derive(Clone, Debug, Default, Eq, PartialEq, Serialize)]
pub struct CorpusPath(String);

impl CorpusPath {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The first component, unless this is the whole corpus.
    pub fn folder(&self) -> Option<&str> {
        self.0.split('/').next().filter(|name| !name.is_empty())
    }

    pub fn depth(&self) -> usize {
        self.0.split_terminator('/').count()
    }
}

impl FromStr for CorpusPath {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let hint = CorpusHint::PathForm;
        if text.len() > MAX_PATH_BYTES + 2 {
            let message = format!("the path is longer than {MAX_PATH_BYTES} bytes");
            return Err(Error::new(ErrorCode::Limit, message).with_hint(hint));
        }
        let parts: Vec<&str> = text.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if parts.contains(&"..") || text.contains(char::is_control) {
            let message = format!("{} holds `..` or a control character", one_line(text));
            return Err(Error::usage(message).with_hint(hint));
        }
        Ok(Self(parts.join("/")))
    }
}

impl Display for CorpusPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The first component of a tracked folder's paths.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct FolderName(String);

impl FolderName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for FolderName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // A colon would make `path:line:text` ambiguous on every line.
        let forbidden = |c: char| c.is_control() || matches!(c, '/' | ':' | char::MAX);
        if text.is_empty()
            || text.len() > MAX_NAME_BYTES
            || text.starts_with(['.', '-'])
            || text.contains(forbidden)
        {
            let shown = one_line(&shorten(text, MAX_NAME_BYTES)).into_owned();
            return Err(Error::usage(format!("\"{shown}\" cannot name a folder"))
                .with_hint(CorpusHint::FolderName));
        }
        Ok(Self(text.to_owned()))
    }
}

/// Whether `prefix` is empty or whole leading components of `path`.
pub fn is_under(path: &str, prefix: &str) -> bool {
    prefix.is_empty()
        || path.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// As keyboards type a name. macOS often stores `é` as `e` and an accent.
pub fn composed(path: &str) -> Cow<'_, str> {
    if path.is_ascii() { path.into() } else { path.nfc().collect::<String>().into() }
}

/// The last component.
pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// A document's key, as the text of a UUID. Deriving it spares the table a second unique index.
pub fn document_id(path: &str) -> String {
    use sha2::{Digest, Sha256};
    hex::encode(&Sha256::digest(path)[..16])
}
