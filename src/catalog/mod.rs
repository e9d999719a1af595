//! The read-only model of a database, and which of its values may be shown.

mod ask;
mod comments;
pub mod disclosure;
mod logic;
pub mod notes;
mod parts;
pub mod placing;
mod relation;
mod row_security;
pub mod spelling;
mod survey;
mod table;
pub mod words;

pub use self::logic::{Function, Logic};
pub use self::parts::Part;
pub use self::relation::{Origin, Relation, RelationKind};
pub use self::row_security::{Policy, Restriction};
pub use self::survey::Server;
pub use self::table::{Column, ForeignKey, Index, Table, TypeClass};
