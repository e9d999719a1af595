//! What an agent would otherwise look up before its first query: the catalog, a profile of the rows
//! and the team's notes, in one call.

pub(crate) mod find;
pub(crate) mod fold;
mod overview;
mod pattern;
pub(crate) mod placing;
pub(crate) mod sample;
mod topic;

pub use overview::Overview;
pub(crate) use overview::{Wanted, overview};
pub(crate) use pattern::{Miss, Patterns};
pub(crate) use topic::{Focus, Topic};
