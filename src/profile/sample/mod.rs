//! The first stage: reading rows within a budget, and summing up each column.

mod dates;
mod fingerprint;
mod json;
mod plan;
mod range;
mod read;
mod rows;
mod statistics;
mod summary;
mod tally;
mod text;

pub use self::dates::DateOrder;
pub use self::fingerprint::{EMPTY, Fingerprint, NULL, fingerprint};
pub use self::json::JsonField;
pub use self::plan::Wanted;
pub use self::read::{Samples, read};
pub use self::rows::{ColumnSample, Coverage, Sample};
pub use self::statistics::from_statistics;
pub use self::summary::{Summary, share};
