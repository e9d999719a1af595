//! Settings → connection: which database, how to reach it, and the private local server.

pub(crate) mod backends;
mod choice;
pub(crate) mod config;
pub(crate) mod connect;
mod context;
mod database;
mod link;
pub(crate) mod local;
mod lock_queue;
mod lock_wait;
pub(crate) mod read;
mod row;
mod selects;
mod server_error;
mod session;
pub(crate) mod settings;
mod standby;
mod wait_graph;
mod watcher;
pub(crate) mod wire;

pub(crate) use choice::Access;
pub(crate) use connect::{Connection, Writing};
pub(crate) use context::Context;
pub use database::Database;
#[cfg(feature = "bench")]
pub(crate) use database::Pooled;
pub(crate) use lock_queue::{LockQueue, is_lock_timeout};
pub(crate) use lock_wait::LockWait;
pub(crate) use selects::NO_JIT;
pub(crate) use server_error::ServerError;
pub(crate) use session::{Isolation, Session, lower_setting};
pub(crate) use standby::{Lag, StaleStandby};
