//! What an agent would otherwise look up before its first query, and where a value occurs.
//!
//! The profile goes through stages, each a type made from the one before:
//! [`sample::Sample`] → [`keys::Keyed`] → [`joins::Join`] → [`traps::Trap`].

mod assemble;
mod choice;
mod copies;
mod families;
pub(crate) mod find;
mod findings;
mod gather;
mod graph;
mod joins;
mod keys;
mod labels;
mod names;
mod overview;
mod pattern;
pub(crate) mod related;
mod remark;
mod sample;
mod shortlist;
mod topic;
mod traps;

pub(crate) use self::copies::CopiedRows;
pub(crate) use self::gather::{Request, gather};
pub(crate) use self::joins::Join;
pub use self::overview::Overview;
pub(crate) use self::overview::{ColumnProfile, Family, TableProfile};
pub(crate) use self::pattern::{Miss, Patterns};
pub(crate) use self::remark::{Remark, Unread};
pub(crate) use self::sample::{DateOrder, JsonField, Summary};
pub(crate) use self::topic::{Relevance, Topic};
pub(crate) use self::traps::{Rows, Trap};
