//! Measures an agent's investigation loop for each way of reaching the same tables or documents.
//!
//! A [`suite`] and its database become a [`bench::Bench`]. A [`driver`] takes each scheduled trial
//! through an [`attempt::Attempt`] on one [`arm`], the [`journal`] keeps the result, and a
//! [`report`] is made from the journal alone.

pub mod arm;
mod attempt;
mod bench;
mod business;
pub mod chat;
mod document;
pub mod driver;
pub mod generate;
mod grade;
mod journal;
mod judge;
pub mod plan;
mod proxy;
mod rag;
pub mod report;
pub mod request;
pub mod run;
mod schedule;
mod scratch;
mod server;
mod shell;
mod snapshot;
pub mod sql_eval;
mod suite;
mod suite_loader;
mod task;
mod toolbox;
mod trial;
mod tunnel;
mod upkeep;
mod verdicts;

use std::fs;
use std::path::Path;

pub use rag::EmbeddingModel;
pub use suite::{Business, Variation};
pub use trial::Step;

use crate::error::{Error, ErrorCode, IoContext, Result};

fn create_empty_folder(root: &Path) -> Result<()> {
    fs::create_dir_all(root).cannot("create", root)?;
    if fs::read_dir(root).cannot("read", root)?.next().is_some() {
        let message = format!("{} is not empty", root.display());
        return Err(Error::new(ErrorCode::ForeignFiles, message).with_hint("name a new folder"));
    }
    Ok(())
}

fn failure(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::Failed, message)
}

/// Identifies an input, so that a resumed run can tell that it is the same.
fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("{:016x}", twox_hash::XxHash3_64::oneshot(bytes.as_ref()))
}
