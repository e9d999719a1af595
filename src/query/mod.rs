//! Run statements under the guard, stream their rows, repair their errors and check their results.

pub(crate) mod checks;
mod custom_types;
mod failure;
mod flight;
mod notices;
mod outcome;
pub(crate) mod repair;
mod rows;
mod split;
mod transfer;

pub(crate) use custom_types::name_types;
pub(crate) use outcome::Delivery;
pub use outcome::Outcome;
pub(crate) use rows::{Plan, Rows};
pub(crate) use transfer::{Transferred, transfer};
