//! The profile as text.

mod column;
mod entry;
mod fit;
mod line;
mod notes;
mod page;
mod remark;
mod row_security;
mod terminal;
mod trap;
mod values;

pub use self::remark::miss;
