//! Rows → the lines of each text format.

mod bytes;
mod csv;
mod json;
mod lines;
pub mod markdown;
mod tsv;

pub use self::json::JsonRow;
pub use self::lines::Lines;
pub use self::tsv::write_field as write_copy_field;
