//! A user's bytes → text, or a table.

mod sql;
mod table;
mod text;

pub use sql::read_sql;
pub use table::{Source, Table, With, date, load};
pub use text::decode;
