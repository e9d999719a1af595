//! The integration tests: the real binaries against a real PostgreSQL, a database per test.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod connections;
mod corpus;
mod demo;
mod docs;
#[cfg(feature = "bench")]
mod harness;
mod layers;
mod library;
mod local_database;
mod mcp;
#[cfg(feature = "bench")]
mod pgfs;
mod plug_in;
mod production;
mod query;
mod related;
mod released;
mod report;
mod schema;
mod slices;
mod support;
