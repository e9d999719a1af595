//! The third stage: how tables join, and how many rows each join misses.

mod by_names;
mod by_values;
mod infer;
mod join;
mod target;

pub use self::infer::joins;
pub use self::join::{Basis, Chain, Join};
