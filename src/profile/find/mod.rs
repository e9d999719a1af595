//! Where a value occurs: one scan of each table, the smallest first.

mod matches;
mod needle;
mod search;

pub use self::matches::Occurrences;
pub use self::search::Search;
