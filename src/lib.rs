//! Read-only SQL on PostgreSQL: a small answer comes back inline, a large one as files. With the
//! schema's overview and the tracked documents, these are the tools that an application can give
//! its agent in process.
//!
//! ```no_run
//! use std::time::Duration;
//!
//! use ctxd_skill::files::{Corpus, Grep};
//! use ctxd_skill::{Call, Database, Query, Schema};
//!
//! # async fn investigate() -> ctxd_skill::Result<()> {
//! let database = Database::open(Some("postgres://analyst@localhost/shop"))?;
//! let call = Call::default().with_timeout(Duration::from_secs(30));
//! println!("{}", Schema::default().run(&database, &call).await?);
//!
//! let count = Query::new("SELECT count(*) FROM events WHERE status = $1").bind("500");
//! println!("{}", count.run_within(&database, &call).await?.inline().unwrap_or_default());
//!
//! let slice = Query::new("SELECT * FROM events").to_file("events.parquet");
//! eprintln!("{}", slice.run(&database).await?.receipt());
//!
//! let mut grep = Grep::default();
//! grep.regex = "(?i)roll ?back".into();
//! let hits = grep.run(&Corpus::open(None)?, &call).await?;
//! println!("{hits}{}", hits.remarks().join("\n"));
//! # Ok(())
//! # }
//! ```
//!
//! The calls need a Tokio runtime with I/O and time enabled. They pass the same guard as the
//! `ctxd-skill` command, and a file appears whole or not at all. Dropping a call's future closes its
//! connection, which stops the query on a server that checks for that (PostgreSQL 14 and later).

mod call;
mod catalog;
#[doc(hidden)]
pub mod cli;
mod control;
mod corpus;
mod db;
mod error;
#[cfg(feature = "bench")]
mod harness;
mod hint;
mod home;
mod mcp;
#[cfg(feature = "bench")]
pub mod pgfs;
mod profile;
mod query;
mod render;
mod report;
mod skills;
mod sql;
mod table;
mod text;

pub use call::{Query, Schema, files};
pub use control::Call;
pub use db::Database;
pub use error::{Error, ErrorCode, Result};
pub use profile::Overview;
pub use query::Outcome;
