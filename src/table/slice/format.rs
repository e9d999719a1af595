//! The file formats.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::hint::Hint;

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Tsv,
    Csv,
    Jsonl,
    Parquet,
    Xlsx,
    Markdown,
    Raw,
}

impl Format {
    pub(crate) fn of(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase().as_str() {
            "" | "tsv" | "txt" => Ok(Self::Tsv),
            "csv" => Ok(Self::Csv),
            "jsonl" | "ndjson" => Ok(Self::Jsonl),
            "parquet" => Ok(Self::Parquet),
            "xlsx" => Ok(Self::Xlsx),
            "md" | "markdown" => Ok(Self::Markdown),
            other => Err(Error::usage(format!("the extension .{other} names no format"))
                .with_hint(Hint::KnownFormat)),
        }
    }

    pub(crate) fn is_text(self) -> bool {
        !matches!(self, Self::Parquet | Self::Xlsx)
    }

    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Tsv => "tsv",
            Self::Csv => "csv",
            Self::Jsonl => "jsonl",
            Self::Parquet => "parquet",
            Self::Xlsx => "xlsx",
            Self::Markdown => "md",
            Self::Raw => "txt",
        }
    }

    pub(crate) fn describe(self, header: bool) -> &'static str {
        match self {
            Self::Tsv if header => "TSV with header",
            Self::Tsv => "TSV, no header",
            Self::Csv => "CSV with header",
            Self::Jsonl => "JSONL",
            Self::Parquet => "Parquet",
            Self::Xlsx => "xlsx",
            Self::Markdown => "Markdown",
            Self::Raw => "raw values",
        }
    }
}
