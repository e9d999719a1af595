//! One request type a verb, holding its defaults. The front ends and the library all run these.

pub mod doctor;
pub mod files;
pub mod folders;
mod local;
mod query;
mod related;
mod report;
mod schema;
pub mod slices;

pub use query::Query;
pub(crate) use query::{Answered, Results};
pub(crate) use related::Related;
pub(crate) use report::{Purpose, Report, ReportOutcome};
pub(crate) use schema::Find;
pub use schema::Schema;
