//! The one parsed form of a statement, which checks, repairs and `--jobs` all read.
//!
//! [`Parsed`] is what the text alone shows: each `SELECT` with what it reads. [`Resolved`] adds the
//! catalog's [`Facts`], which give a name its column and an expression its type. A [`Draft`] is a
//! copy to rewrite.
//!
//! It serves advice only. SQL that the parser cannot read has no parsed form, and runs all the same.

mod class;
mod draft;
mod facts;
mod links;
mod names;
mod parse;
mod reader;
mod scope;
mod types;

pub use self::class::Class;
pub use self::draft::Draft;
pub use self::facts::{ColumnFacts, Facts, ForeignKeyFacts, TableFacts};
pub use self::links::Equijoin;
pub use self::names::{Block, ColumnOrigin, ColumnRef, Resolved};
pub use self::scope::{FromItem, JoinKind, Limited, Parsed, Reads, Scope, output};
