//! Which stored values may be shown to someone who did not select them.
//!
//! Nobody can tell from a value whether it is private, so a value is withheld unless many rows share
//! it. Names and looks are a second layer. Both keep data out of an agent's context by accident; the
//! boundary is the login's right to the column.

mod looks;
mod names;
mod rule;
mod shape;

pub use self::looks::{holds_secret, without_private_parts};
pub use self::names::{SECRET_NAME, Sensitivity, beside_secret_sql, is_payload};
pub use self::rule::{Disclosure, MAX_CATEGORIES, MIN_CATEGORY_ROWS, Referred};
pub use self::shape::{shape, shape_of_secret};
