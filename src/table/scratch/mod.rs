//! Files as tables of the local server: each is loaded once, and used until it changes.
//!
//! A copy is a table in a schema of its own, made whole in one transaction and never changed. A call
//! logs in as a role that can read just its own copies and has them on its search path, so queries,
//! checks and the profile need to know nothing of all this. Advisory locks keep two calls from
//! loading one file, and a copy from being dropped or renamed while it is in use.

mod copy;
mod load;
mod locale;
mod prune;
mod session;
mod store;

pub use self::store::Scratch;
