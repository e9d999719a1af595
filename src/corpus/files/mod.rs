//! The `files` verbs. Each result serializes as JSON and displays as text.

mod answer;
mod brief;
mod finder;
mod grep;
mod hit;
mod listing;
mod matching;
mod missing;
mod near_words;
mod pattern;
mod pull;
mod read;
mod remark;
mod search;
mod unsearched;
mod wrapped;

pub use answer::{Answer, Completion, Found, Limit, Remarks};
pub use hit::{Hit, Receiver};
pub use matching::{Matching, Show};
pub use pattern::Pattern;
pub use remark::Remark;
pub use search::Searching;
