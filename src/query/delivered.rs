//! A statement's rows, once they are where they were sent.

use std::path::PathBuf;

use super::transfer::Transferred;
use crate::control::blocking;
use crate::error::Result;
use crate::hint::Hint;
use crate::table::Column;
use crate::table::slice::sink::Product;
use crate::table::slice::{Excerpt, Format, Options, Provenance, Tally};

#[derive(Debug)]
pub struct Delivered {
    pub options: Options,
    /// `None` for a tree.
    pub format: Option<Format>,
    pub database: String,
    pub columns: Vec<Column>,
    pub tally: Tally,
    pub bytes: u64,
    /// What could mislead a reader of this format.
    pub remarks: Vec<Hint>,
    pub delivery: Delivery,
}

#[derive(Debug)]
pub enum Delivery {
    Inline {
        text: String,
        rows: Vec<Vec<Option<String>>>,
    },
    Excerpt(Excerpt),
    Streamed,
    Slice(PathBuf),
    /// With no path if the workbook was not written.
    Sheet {
        name: String,
        path: Option<PathBuf>,
    },
}

impl Delivered {
    /// Gives a staged slice its name and its manifest.
    pub async fn publish(
        Transferred { columns, written, tally }: Transferred,
        provenance: Provenance,
        options: &Options,
        format: Option<Format>,
    ) -> Result<Self> {
        let (database, digest) = (provenance.database.clone(), written.digest);
        let delivery = match written.product {
            Product::Inline { text, rows } => Delivery::Inline { text, rows },
            Product::Excerpt(excerpt) => Delivery::Excerpt(excerpt),
            Product::Streamed | Product::Sheet(_) => Delivery::Streamed,
            Product::Staged(staging) => {
                let manifest = provenance.manifest(format, options.header, &columns, tally.rows);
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
            delivery,
        })
    }

    /// No rows, or what an aggregate makes of no rows.
    pub fn found_nothing(&self) -> bool {
        let is_nothing = |cell: &Option<String>| cell.as_ref().is_none_or(|text| text == "0");
        self.tally.rows <= 1 && self.tally.preview.iter().flatten().all(is_nothing)
    }
}
