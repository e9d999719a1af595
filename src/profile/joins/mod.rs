//! The third stage: how tables join, and how many rows each join misses.

mod candidates;
mod infer;
mod join;
mod target;

pub use self::infer::joins;
pub use self::join::Join;
