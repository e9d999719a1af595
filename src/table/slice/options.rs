//! Where rows go, and in what form.

use std::path::PathBuf;

use super::folder::SliceFolder;
use super::format::Format;

#[derive(Clone, Debug)]
pub struct Options {
    pub destination: Destination,
    /// `None` leaves it to the destination's extension.
    pub format: Option<Format>,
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
            header: false,
            force: false,
            inline_rows: 100,
            inline_bytes: 8 * 1024,
            max_bytes: 10_000_000_000,
            folder: SliceFolder::from_env(),
        }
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
}
