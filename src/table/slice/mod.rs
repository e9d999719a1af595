//! Rows → an inline answer or local files.

mod destination;
mod digest;
mod encode;
mod folder;
mod format;
mod manifest;
mod options;
mod place;
pub mod queue;
pub mod sink;
mod staging;
mod stdout;
mod stored;
mod tally;
mod tree_path;
mod workbook;

pub(crate) use destination::{Outlet, Target};
pub(crate) use digest::Digest;
pub(crate) use encode::{JsonRow, write_copy_field};
pub(crate) use folder::SliceFolder;
pub(crate) use format::Format;
pub(crate) use manifest::{Condition, Locale, Manifest, Mode, Provenance};
pub(crate) use options::{Destination, Options};
pub(crate) use stored::{Retention, StoredSlice, is_unnamed};
pub(crate) use tally::Tally;
pub(crate) use workbook::{Workbook, save_text};
