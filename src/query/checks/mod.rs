//! Cautions: where another reading of a statement gives another answer.
//!
//! Most silent mistakes are a choice between two readings of one spot in the SQL. Each of the `rules`
//! finds such spots and writes the other reading. `spot` and `rewrite` turn that into probes, `comparison` is the
//! probe that runs both readings, `schedule` shares the time, and `engine` sends them to the server
//! in waves.
//!
//! A check that cries wolf teaches its reader to skip them all, and one that is silently left out looks
//! like one that passed. So each ends in a caution, in nothing, or among what went unchecked.

mod comparison;
mod engine;
mod outer_join;
mod probe;
mod progress;
mod reference;
mod rewrite;
mod rules;
mod schedule;
mod secrecy;
mod spot;
mod subject;
mod text_filter;
mod value_counts;
mod wave;

pub use self::engine::{Checking, Checks, lookup};
