//! What a query produced.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::transfer::Transferred;
use crate::control::blocking;
use crate::error::Result;
use crate::hint::Hint;
use crate::query::checks::Caution;
use crate::table::Column;
use crate::table::slice::sink::Product;
use crate::table::slice::{Format, Options, Origin, Tally};

/// A whole result. It serializes as the object that the command prints as JSON.
#[derive(Debug)]
pub struct Outcome {
    pub(crate) options: Options,
    /// `None` for a tree.
    pub(crate) format: Option<Format>,
    pub(crate) database: String,
    pub(crate) columns: Vec<Column>,
    pub(crate) tally: Tally,
    pub(crate) bytes: u64,
    /// What could mislead a reader of this format.
    pub(crate) remarks: Vec<Hint>,
    pub(crate) cautions: Vec<Caution>,
    pub(crate) notes: Vec<Hint>,
    pub(crate) delivery: Delivery,
    pub(crate) elapsed: Duration,
    pub(crate) limit_reached: bool,
}

#[derive(Debug)]
pub enum Delivery {
    Inline {
        text: String,
        rows: Vec<Vec<Option<String>>>,
    },
    Streamed,
    Slice(PathBuf),
    /// With no path if the workbook was not written.
    Sheet {
        name: String,
        path: Option<PathBuf>,
    },
}

impl Outcome {
    /// Gives a staged slice its name and its manifest.
    pub(crate) async fn publish(
        Transferred { columns, written, tally, notes, elapsed }: Transferred,
        origin: Origin,
        options: &Options,
        format: Option<Format>,
    ) -> Result<Self> {
        let (database, digest) = (origin.database.clone(), written.digest);
        let delivery = match written.product {
            Product::Inline { text, rows } => Delivery::Inline { text, rows },
            Product::Streamed | Product::Sheet(_) => Delivery::Streamed,
            Product::Staged(staging) => {
                let manifest = origin.manifest(format, options.header, &columns, tally.rows);
                let path = staging.shown().to_owned();
                blocking(move || staging.publish(manifest, digest)).await?;
                Delivery::Slice(path)
            }
        };
        Ok(Self {
            options: options.clone(),
            format,
            database,
            columns,
            tally,
            bytes: digest.bytes,
            remarks: written.remarks,
            cautions: Vec::new(),
            notes,
            delivery,
            elapsed,
            limit_reached: false,
        })
    }

    /// The number of rows in the result.
    pub fn row_count(&self) -> u64 {
        self.tally.rows
    }

    /// The rows of a small result, as TSV.
    pub fn inline(&self) -> Option<&str> {
        match &self.delivery {
            Delivery::Inline { text, .. } => Some(text),
            _ => None,
        }
    }

    /// The file or folder that holds the rows.
    pub fn path(&self) -> Option<&Path> {
        match &self.delivery {
            Delivery::Slice(path) | Delivery::Sheet { path: Some(path), .. } => Some(path),
            _ => None,
        }
    }

    /// No rows, or what an aggregate makes of no rows.
    pub(crate) fn found_nothing(&self) -> bool {
        let is_nothing = |cell: &Option<String>| cell.as_ref().is_none_or(|text| text == "0");
        self.row_count() <= 1 && self.tally.preview.iter().flatten().all(is_nothing)
    }

    pub(crate) fn mode(&self) -> &'static str {
        match (&self.delivery, self.format) {
            (Delivery::Inline { .. }, _) => "inline",
            (_, Some(_)) => "file",
            (_, None) => "tree",
        }
    }
}
