//! Several results as the sheets of one file.

use std::path::PathBuf;

use super::destination::Outlet;
use super::format::Format;
use super::manifest::Manifest;
use super::options::Options;
use super::sink::{Output, Product, Sheet, pack, sheet_names};
use crate::control::Call;
use crate::error::Result;

#[derive(Default)]
pub struct Workbook(Vec<Sheet>);

impl Workbook {
    pub fn names<'a>(labels: impl Iterator<Item = Option<&'a str>>) -> Vec<String> {
        sheet_names(labels)
    }

    /// Takes the rows, if they are a sheet.
    pub fn take_sheet(&mut self, product: &mut Product) {
        match std::mem::replace(product, Product::Streamed) {
            Product::Sheet(sheet) => self.0.push(sheet),
            other => *product = other,
        }
    }

    /// Returns the file's path and size.
    pub fn write(
        self,
        names: Vec<String>,
        outlet: Outlet,
        manifest: Manifest,
        options: &Options,
        call: &Call,
    ) -> Result<(PathBuf, u64)> {
        let output = Output::open(outlet, Format::Xlsx, options, call)?;
        let path = output.shown().to_owned();
        let written = pack(names.into_iter().zip(self.0).collect(), output, call)?;
        if let Product::Staged(staging) = written.product {
            staging.publish(manifest, written.digest)?;
        }
        Ok((path, written.digest.bytes))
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
