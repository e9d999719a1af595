//! The bytes of one file or stream: counted, fingerprinted and held to the size limit.

use std::fs::{File, OpenOptions};
use std::hash::Hasher;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use twox_hash::XxHash3_64;

use super::contract::{Product, Written, check_size};
use crate::control::Call;
use crate::error::{IoContext, Result};
use crate::table::slice::destination::Outlet;
use crate::table::slice::digest::Digest;
use crate::table::slice::format::Format;
use crate::table::slice::options::Options;
use crate::table::slice::staging::Staging;
use crate::table::slice::stdout;

pub struct Output {
    file: File,
    shown: PathBuf,
    staging: Option<Staging>,
    hasher: XxHash3_64,
    bytes: u64,
    max_bytes: u64,
}

impl Output {
    /// An outlet that depends on the size opens a new file in the slice folder, or standard output.
    pub fn open(outlet: Outlet, format: Format, options: &Options, call: &Call) -> Result<Self> {
        let staged = |place| {
            let staging = Staging::beside(place)?;
            Result::<_>::Ok((staging.handle()?, staging.shown().to_owned(), Some(staging)))
        };
        let streamed = || {
            // Rust's own handle would split every write at its last newline.
            let shown = Path::new("standard output");
            let descriptor = io::stdout().as_fd().try_clone_to_owned().cannot("open", shown)?;
            Result::<_>::Ok((descriptor.into(), shown.to_owned(), None))
        };
        let (file, shown, staging) = match outlet {
            Outlet::Stdout => streamed()?,
            Outlet::ByReader if stdout::takes_rows() => streamed()?,
            Outlet::Device(path) => {
                (OpenOptions::new().append(true).open(&path).cannot("open", &path)?, path, None)
            }
            Outlet::Slice(place) => staged(place)?,
            Outlet::BySize | Outlet::ByReader | Outlet::Inline => {
                staged(options.folder.claim(Some(format), call)?)?
            }
        };
        Ok(Self {
            file,
            shown,
            staging,
            hasher: XxHash3_64::new(),
            bytes: 0,
            max_bytes: options.max_bytes,
        })
    }

    pub fn shown(&self) -> &Path {
        &self.shown
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.bytes += bytes.len() as u64;
        check_size(self.bytes, self.max_bytes)?;
        self.hasher.write(bytes);
        self.file.write_all(bytes).cannot("write", &self.shown)
    }

    pub fn finish(self, remarks: Vec<String>) -> Written {
        let digest = Digest { bytes: self.bytes, hash: self.hasher.finish() };
        Written {
            product: self.staging.map_or(Product::Streamed, Product::Staged),
            digest,
            remarks: remarks.into_iter().map(Into::into).collect(),
        }
    }
}
