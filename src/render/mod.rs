//! Results, errors and hints as text and JSON, in the terms that the reader has.

mod caution;
mod doctor;
mod error;
mod files;
mod find;
mod folders;
mod hint;
mod outcome;
mod reading;
mod receipt;
mod related;
mod report;
mod results;
mod schema;
pub mod slices;
mod standby;
mod table;

pub use table::Screen;

/// Who reads. A next step is worded as something that this reader can do, or is left out.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Voice {
    /// A shell, with commands and their flags. JSON is always in this voice.
    Flags,
    /// An MCP client, with tools and their arguments.
    Tools,
    /// A Rust program, with request types and their fields.
    Library,
}

impl Voice {
    /// Tools and request types go by the same names, so one wording mostly serves both.
    fn either<T>(self, flags: T, otherwise: T) -> T {
        if self == Self::Flags { flags } else { otherwise }
    }
}
