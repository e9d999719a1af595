//! What a scan stored, and what it skipped and why.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::content::MAX_FILE_BYTES;
use crate::corpus::extract::MAX_DOCUMENT_BYTES;
use crate::text::{count, elapsed, one_line, shorten, size};

const EXAMPLES_SHOWN: usize = 3;
const EXAMPLES_KEPT: usize = 100;

/// Why a path is not stored. The slugs of those that need the content are stored format.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Unreadable,
    Secret,
    TooLarge,
    Binary,
    Undecodable,
    Encrypted,
    Damaged,
    NoText,
    TooComplex,
    BadPath,
    OutsideLink,
    Link,
    Special,
    Dependency,
    Ignored,
    Hidden,
    Excluded,
}

impl Reason {
    pub fn slug(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }

    pub fn from_slug(slug: &str) -> Option<Self> {
        serde_json::from_value(slug.into()).ok()
    }
}

impl Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unreadable => "unreadable",
            Self::Secret => "likely secret",
            Self::TooLarge => {
                let [text, document] =
                    [MAX_FILE_BYTES, MAX_DOCUMENT_BYTES].map(|it| it / 1_000_000);
                return write!(f, "over {text} MB of text, or a document over {document} MB");
            }
            Self::Binary => "binary",
            Self::Undecodable => "not valid text in its marked or stated encoding",
            Self::Encrypted => "encrypted",
            Self::Damaged => "damaged, or not of the format that its name gives",
            Self::NoText => "no text to extract, as in a scan",
            Self::TooComplex => "too much time or memory to extract",
            Self::BadPath => "path too long, too deep or not plain text",
            Self::OutsideLink => "link that leaves the folder",
            Self::Link => "link within the folder",
            Self::Special => "not a regular file",
            Self::Dependency => "dependency folder",
            Self::Ignored => "in an ignore file",
            Self::Hidden => "hidden",
            Self::Excluded => "excluded",
        })
    }
}

/// A number of paths, and the first of them in path order.
#[derive(Debug, Default, Serialize)]
pub struct Tally {
    pub count: u64,
    pub examples: Vec<String>,
}

impl Tally {
    pub fn add(&mut self, path: &str) {
        self.count += 1;
        let place = self.examples.partition_point(|example| example.as_str() < path);
        self.examples.insert(place, path.to_owned());
        self.examples.truncate(EXAMPLES_KEPT);
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.examples.iter().take(EXAMPLES_SHOWN);
        let shown: Vec<_> = shown.map(|path| one_line(&shorten(path, 120)).into_owned()).collect();
        f.write_str(&shown.join(", "))?;
        match self.count - shown.len() as u64 {
            0 => Ok(()),
            rest => write!(f, " and {rest} more"),
        }
    }
}

/// `page 2`, `pages 2, 5-7`.
pub fn page_list(pages: &[i32]) -> String {
    let runs = pages.chunk_by(|page, next| page + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let plural = if pages.len() == 1 { "" } else { "s" };
    format!("page{plural} {}", shorten(&Vec::from_iter(runs).join(", "), 200))
}

#[derive(Debug, Default, Serialize)]
pub struct ScanReport {
    pub folder: String,
    pub root: String,
    pub database: String,
    /// New or changed files that this scan wrote.
    pub stored: u64,
    pub stored_bytes: u64,
    pub unchanged: u64,
    pub removed: u64,
    /// Files whose content this scan read, stored or not.
    pub read: u64,
    /// A skipped directory counts once.
    pub skipped: BTreeMap<Reason, Tally>,
    /// By the encoding that they were read in.
    pub transcoded: BTreeMap<&'static str, Tally>,
    /// Those among them whose encoding is a guess.
    pub guessed: Tally,
    /// Documents that are stored as their extracted text.
    pub extracted: Tally,
    /// Those among them with pages that gave no text, each with the pages' numbers.
    pub textless_pages: Tally,
    /// Why part of the copy was kept as it was.
    pub warning: Option<String>,
    /// Files that `search` cannot rank yet.
    pub unindexed_files: u64,
    #[serde(skip)]
    pub elapsed: Duration,
    /// The directories that the scan listed, from the root.
    #[serde(skip)]
    pub directories: Vec<String>,
}

impl ScanReport {
    pub(super) fn skip(&mut self, reason: Reason, relative: &str) {
        self.skipped.entry(reason).or_default().add(relative);
    }

    pub fn summary(&self) -> String {
        let Self { folder, unchanged, removed, database, .. } = self;
        let (files, bytes) = (count(self.stored, "file"), size(self.stored_bytes));
        let time = elapsed(self.elapsed);
        format!(
            "{folder}: stored {files} ({bytes}), {unchanged} unchanged, {removed} removed · {time} · db {database}"
        )
    }
}

impl Display for ScanReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary())?;
        for (encoding, paths) in &self.transcoded {
            write!(f, "\n  transcoded from {encoding}: {paths}")?;
        }
        for (what, paths) in
            [("extracted", &self.extracted), ("without text", &self.textless_pages)]
        {
            if paths.count > 0 {
                write!(f, "\n  {what}: {paths}")?;
            }
        }
        for (reason, paths) in &self.skipped {
            write!(f, "\n  skipped, {reason}: {paths}")?;
        }
        self.warning.iter().try_for_each(|warning| write!(f, "\n  warning: {warning}"))
    }
}
