//! Rows → an inline answer or local files.

mod destination;
mod digest;
mod encode;
mod excerpt;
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
pub(crate) use encode::{JsonRow, markdown, write_copy_field};
pub(crate) use excerpt::{Excerpt, RowsHash, TextRow, is_same_value};
pub(crate) use folder::SliceFolder;
pub(crate) use format::Format;
pub(crate) use manifest::{Condition, Locale, Manifest, Mode, Provenance};
pub(crate) use options::{Destination, Options};
pub(crate) use place::Place;
pub(crate) use staging::Staging;
pub(crate) use stored::{Retention, StoredSlice, is_unnamed};
pub(crate) use tally::Tally;
pub(crate) use workbook::{Workbook, save_text};
