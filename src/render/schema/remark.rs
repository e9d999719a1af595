//! The wording of what the profile and `find` leave out.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::profile::{Miss, Remark, Unread};
use crate::text::{count, listing, one_line};

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = |tables: &[String]| listing(tables, tables.len());
        match self {
            Self::Unread { cause, tables } => {
                write!(
                    f,
                    "no rows read of {} ({cause}): {}",
                    count(tables.len() as u64, "table"),
                    names(tables)
                )
            }
            Self::Unsearched { cause, tables } => {
                write!(f, "incomplete: not searched ({cause}): {}", names(tables))
            }
            Self::CutShort(tables) => {
                write!(
                    f,
                    "only the first rows were read, so later values and all ranges are missing: {}",
                    names(tables)
                )
            }
            Self::RowSecurity(tables) => {
                write!(f, "row security may hide rows of {}", names(tables))
            }
            Self::ViewsLeftOut(views) => {
                write!(
                    f,
                    "{} left out; a pattern that names one searches it",
                    count(*views as u64, "view")
                )
            }
            Self::CommentsUnreadable(comments) => write!(
                f,
                "{} left out, for a byte that is not valid in the database's encoding",
                count(*comments as u64, "comment")
            ),
            Self::LogicUnreadable(cause) => {
                write!(f, "sources, defaults, checks and triggers left out ({cause})")
            }
            Self::NotesUnreadable(problem) => f.write_str(problem),
            Self::NotesLeftOut(tables) => write!(f, "the team also has notes on {}", names(tables)),
            Self::NothingAbout => f.write_str("no table has those words, so all are shown"),
        }
    }
}

impl fmt::Display for Unread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Budget => "the time budget ended first",
            Self::Locked => "locked by another session",
            Self::TooManyLocks => "too many partitions or children to lock at once",
            Self::Foreign => "some rows are on another server",
            Self::EmptySample => "a sample of the pages held no row",
            Self::InvalidText => "some text is not valid in its encoding",
            Self::Dropped => "dropped meanwhile",
            Self::Failed { sqlstate, message } => {
                let cause = Vec::from_iter(sqlstate.iter().chain(message).map(String::as_str));
                return write!(f, "error {}", cause.join(": "));
            }
        })
    }
}

impl Serialize for Remark {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

pub fn miss(miss: &Miss) -> String {
    let near = match &miss.nearest[..] {
        [] => String::new(),
        nearest => format!("; did you mean {}?", nearest.join(" or ")),
    };
    one_line(&format!("nothing matches {}{near}", miss.pattern)).into_owned()
}
