//! The MCP server: the library's calls as tools. No tool takes a path to write to.
//!
//! `query`, `related` and `files_pull` can write slices, so they are not annotated as read-only.

mod arguments;
mod attachments;
mod files;
mod offer;
mod page;
mod pages;
mod reply;
mod server;
mod stdio;
mod tables;
mod toolset;

pub use self::offer::{Offer, ToolGroup};
