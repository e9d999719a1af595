//! Results as the sheets of one file.

use std::path::PathBuf;

use super::destination::Outlet;
use super::format::Format;
use super::manifest::{Locale, Manifest};
use super::options::Options;
use super::sink::{Output, Product, Sheet, pack, sheet_names};
use crate::control::Call;
use crate::error::Result;

#[derive(Default)]
pub struct Workbook {
    sheets: Vec<Sheet>,
    pub locale: Locale,
}

pub struct WorkbookFile {
    pub path: PathBuf,
    pub bytes: u64,
    /// As a stream is not.
    pub is_slice: bool,
}

impl Workbook {
    pub fn names<'a>(labels: impl Iterator<Item = Option<&'a str>>) -> Vec<String> {
        sheet_names(labels)
    }

    /// Takes the rows, if they are a sheet.
    pub fn take_sheet(&mut self, product: &mut Product) {
        match std::mem::replace(product, Product::Streamed) {
            Product::Sheet(sheet) => self.sheets.push(sheet),
            other => *product = other,
        }
    }

    /// `about` is the rows of the last sheet.
    pub fn write(
        self,
        names: Vec<String>,
        about: &[[String; 3]],
        outlet: Outlet,
        manifest: Manifest,
        options: &Options,
        call: &Call,
    ) -> Result<WorkbookFile> {
        let output = Output::open(outlet, Format::Xlsx, options, call)?;
        let path = output.shown().to_owned();
        let written = pack(names.into_iter().zip(self.sheets).collect(), about, output, call)?;
        let is_slice = matches!(written.product, Product::Staged(_));
        if let Product::Staged(staging) = written.product {
            staging.publish(manifest, written.digest)?;
        }
        Ok(WorkbookFile { path, bytes: written.digest.bytes, is_slice })
    }
}

/// Writes `text` to a new file in the slice folder, and returns its path.
pub fn save_text(
    text: &str,
    manifest: Manifest,
    options: &Options,
    call: &Call,
) -> Result<PathBuf> {
    let mut output = Output::open(Outlet::BySize, Format::Raw, options, call)?;
    output.append(text.as_bytes())?;
    let path = output.shown().to_owned();
    let written = output.finish(Vec::new());
    if let Product::Staged(staging) = written.product {
        staging.publish(manifest, written.digest)?;
    }
    Ok(path)
}
