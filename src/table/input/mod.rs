//! A local file → a typed table.
//!
//! A file is read several times and never held whole. `read/` turns each format into rows of cells.
//! `title` and `header` look at the first rows, `body` finds where the table ends and which of its
//! rows are totals, `survey` gives each column its type, and `convert` writes each value as
//! PostgreSQL reads it. What is ambiguous is an error that shows the options to give, and whatever
//! was skipped, guessed or converted goes in the summary.

mod array;
mod body;
mod content;
mod convert;
pub mod date;
mod fields;
mod file_table;
mod grid;
mod header;
mod names;
mod number;
mod options;
mod parameters;
mod read;
mod reading;
mod row;
mod shapes;
mod spelling;
mod sql_type;
mod survey;
mod title;
mod totals;
mod with;

pub use self::content::Content;
pub use self::file_table::{FileTable, ValueSink};
pub use self::parameters::load;
pub use self::with::{InputSource, With, check_together, option_pairs};
