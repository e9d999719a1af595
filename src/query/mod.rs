//! Run statements under the guard, stream their rows, repair their errors and check their results.

pub(crate) mod caution;
mod checks;
mod custom_types;
pub(crate) mod definitions;
mod delivered;
mod facts;
mod failure;
mod notices;
mod outcome;
mod repair;
mod review;
mod rows;
mod run;
mod server_state;
mod split;
mod transaction;
mod transfer;
mod workbook;

pub(crate) use checks::Checking;
pub(crate) use custom_types::name_types;
pub(crate) use delivered::Delivery;
pub use outcome::Outcome;
pub(crate) use outcome::{Extent, Item};
pub(crate) use review::Review;
pub(crate) use run::{Run, results_bytes};
pub(crate) use transaction::{PostChecks, Transaction};
