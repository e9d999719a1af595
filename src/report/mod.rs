//! A report: a Markdown file whose prose is its author's, and whose `sql` blocks are each followed
//! by their results. Nothing here asks a server.

mod chart;
mod check;
mod document;
mod draft;
mod file;
mod front_matter;
pub mod html;
mod markdown;
mod stored;

pub use check::{Difference, differences};
pub use document::Document;
pub use draft::draft;
pub use file::{OutputFile, folder_of, locate_table, read};
pub use stored::Fresh;
