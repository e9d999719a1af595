//! Formats in and out: rows become slices, and local files become tables.

mod column;
pub mod input;
pub mod scratch;
pub mod slice;

pub use column::{Column, CustomTypes, Element, columns};
