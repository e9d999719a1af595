//! SQL as text: its tokens, its statements and their parsed form. Nothing here asks a server.

pub mod array;
mod binding;
mod definitions;
pub mod foreign;
pub mod invisible;
pub mod lexer;
pub mod limit;
mod local_table;
mod outline;
pub mod parsed;
mod preamble;
mod script;
mod sent;
mod side_effects;
mod source;
mod statement;
pub mod syntax;
mod typed_uses;

pub use binding::{Bindings, variable_names};
pub use definitions::Definitions;
pub use local_table::{LocalColumn, LocalTable};
pub use outline::Outline;
pub use script::Script;
pub use source::read_sql;
pub use statement::{Statement, not_read_only};
