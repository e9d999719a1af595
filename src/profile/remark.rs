//! What an answer leaves out, and why.

use std::collections::BTreeMap;

use crate::catalog::{Part, Table};
use crate::control::Call;
use crate::error::{Error, ErrorCode};

/// Tables are named as a query must write them.
#[derive(Debug)]
pub enum Remark {
    Unread {
        cause: Unread,
        tables: Vec<String>,
    },
    Unsearched {
        cause: Unread,
        tables: Vec<String>,
    },
    /// The reading of these stopped early, so their figures stand for their first rows alone.
    CutShort(Vec<String>),
    RowSecurity(Vec<String>),
    ViewsLeftOut(usize),
    CommentsUnreadable(usize),
    LogicUnreadable(Unread),
    NotesUnreadable(String),
    /// The team has notes on these tables, which the question does not need.
    NotesLeftOut(Vec<String>),
    NothingAbout,
}

/// Why a table's rows were not read.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Unread {
    Budget,
    Locked,
    /// It has so many children or hash partitions that a query would crowd the lock table.
    TooManyLocks,
    /// Some of its rows are on another server.
    Foreign,
    EmptySample,
    InvalidText,
    Failed {
        sqlstate: Option<String>,
        message: Option<String>,
    },
    Dropped,
}

impl Unread {
    /// A cause that the survey already shows.
    pub fn foreseen(table: &Table) -> Option<Self> {
        let is_too_large = !Part::can_read(table);
        table
            .relation
            .storage
            .is_locked
            .then_some(Self::Locked)
            .or(is_too_large.then_some(Self::TooManyLocks))
    }

    /// The cause of `error`, from a query that `budget` bounded.
    pub fn of(error: &Error, budget: &Call) -> Self {
        let mut message = Some(error.to_string());
        match error.sqlstate() {
            _ if error.code() == ErrorCode::Busy => return Self::Locked,
            Some("55P03") => return Self::Locked,
            Some("42P01") => return Self::Dropped,
            Some("22021" | "22P05") => return Self::InvalidText,
            None | Some("57014") if budget.check().is_err() => return Self::Budget,
            // A function's own message may hold any value, and the server quotes the one at fault.
            Some(raised) if raised.starts_with("P0") => message = None,
            Some(bad_data) if bad_data.starts_with("22") => {
                message =
                    message.and_then(|it| Some(it.split(['"', ':']).next()?.trim().to_owned()));
            }
            _ => {}
        }
        Self::Failed { sqlstate: error.sqlstate().map(str::to_owned), message }
    }

    /// The names of the tables under each cause, but for those that are gone.
    pub fn group(tables: impl IntoIterator<Item = (String, Self)>) -> BTreeMap<Self, Vec<String>> {
        let mut causes = BTreeMap::<_, Vec<_>>::new();
        for (table, cause) in tables.into_iter().filter(|(_, cause)| *cause != Self::Dropped) {
            causes.entry(cause).or_default().push(table);
        }
        causes
    }
}
