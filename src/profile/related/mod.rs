//! Everything that a database holds about some rows.
//!
//! [`graph::Graph`] has the tables and their joins, [`walk`] follows those under one
//! [`snapshot::Snapshot`], and [`secrets`] puts shapes in place of what must not be shown.

mod filter;
mod found;
mod graph;
mod secrets;
mod snapshot;
mod walk;

pub use self::filter::Start;
pub use self::found::{Obstacle, RelatedRows, RelatedTable, Via};
pub use self::snapshot::{MAX_BYTES, MAX_ROWS};
pub use self::walk::Request;
