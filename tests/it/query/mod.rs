//! `query`.

mod analyst_formats;
mod batch;
pub mod cautions;
mod definitions;
mod destinations;
mod faults;
mod guard;
mod inline;
mod jobs;
mod local;
mod parquet_decimals;
mod pipes;
mod terminal;
mod tree;
mod values;
mod with_files;

use std::fs;
use std::path::Path;

use crate::support::{Ran, Workspace};

fn query(space: &Workspace, sql: &str, flags: &[&str]) -> Ran {
    space.run(&[&["query"], flags, &["--", sql]].concat())
}

/// Every name in `folder`, hidden ones too.
fn entries(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<String> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.retain(|name| name != ".pruned");
    names.sort();
    names
}

/// How many other connections the workspace's database has, among those that pass `filter`.
fn backends(space: &Workspace, filter: &str) -> u32 {
    let sql = format!(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() \
         AND backend_type = 'client backend' AND pid <> pg_backend_pid() AND {filter}"
    );
    space.sql().value(&sql).parse().unwrap()
}
