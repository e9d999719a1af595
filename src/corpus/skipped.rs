//! Why a file is left out of the copy, and tallies of such files.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

pub const MAX_FILE_BYTES: u64 = 32_000_000;
pub const MAX_DOCUMENT_BYTES: u64 = 256_000_000;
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
#[derive(Clone, Debug, Default, Serialize)]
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
