//! Where rows go, and in what form.

use std::path::PathBuf;

use super::folder::SliceFolder;
use super::format::Format;
use super::manifest::{Manifest, Mode};
use super::stored::StoredSlice;

#[derive(Clone, Debug)]
pub struct Options {
    pub destination: Destination,
    /// `None` leaves it to the destination's extension.
    pub format: Option<Format>,
    /// Whether a result that does not fit inline goes to a pipeline or a redirect on standard output.
    pub feeds_pipes: bool,
    pub header: bool,
    pub force: bool,
    pub inline_rows: u64,
    pub inline_bytes: u64,
    /// Zero lifts the limit.
    pub max_bytes: u64,
    pub folder: SliceFolder,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            destination: Destination::BySize,
            format: None,
            feeds_pipes: false,
            header: false,
            force: false,
            inline_rows: 100,
            inline_bytes: 8 * 1024,
            max_bytes: 10_000_000_000,
            folder: SliceFolder::from_env(),
        }
    }
}

impl Options {
    /// How to write `slice` again.
    pub fn of(slice: &StoredSlice) -> Self {
        let Manifest { mode, format, header, .. } = slice.manifest;
        let destination = match mode {
            Mode::File => Destination::File(slice.path.clone()),
            Mode::Tree => Destination::Tree(slice.path.clone()),
        };
        Self { destination, format, header, ..Self::default() }
    }
}

#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Destination {
    /// Inline if the result is small, else a file in the slice folder.
    BySize,
    /// Inline, or refused.
    Inline,
    Stdout,
    File(PathBuf),
    Tree(PathBuf),
    /// A file in the slice folder, whatever the size.
    NewFile,
    NewTree,
    /// The first rows and a hash of all, in memory.
    Excerpt,
}
