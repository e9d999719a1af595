//! Rows → an inline answer or local files.

mod destination;
mod digest;
mod folder;
mod format;
mod kept;
mod manifest;
mod options;
mod place;
pub mod queue;
pub mod sink;
mod staging;
mod tally;
mod tree_path;
mod workbook;

pub(crate) use destination::{Outlet, Target};
pub(crate) use folder::SliceFolder;
pub(crate) use format::{Format, JsonRow};
pub(crate) use kept::{Kept, Retention};
pub(crate) use manifest::{Manifest, Origin};
pub(crate) use options::{Destination, Options};
pub(crate) use tally::Tally;
pub(crate) use workbook::{Workbook, save_text};
