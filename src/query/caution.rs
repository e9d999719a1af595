//! What checks find. `render/` has the words.

use std::time::Duration;

use serde::Serialize;

use super::repair::plan::PlanDiagnosis;
use crate::catalog::Restriction;
use crate::db::{LockWait, StaleStandby};
use crate::hint::Invisible;

/// All that the checks have to say of one result.
#[derive(Debug, Default)]
pub struct CheckResults {
    pub cautions: Vec<Caution>,
    /// Repeats that the statement asks for, by summing a column of the table that its rows refer to.
    pub lookups: Vec<Repetition>,
    pub unchecked: Vec<Unchecked>,
}

/// In the order in which cautions are shown.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// Only among what went unchecked, for every check at once.
    All,
    StaleStandby,
    HiddenSessions,
    InvisibleCharacter,
    RowSecurity,
    OuterColumn,
    NoSuchValue,
    FanOut,
    JoinDropsRows,
    OuterJoinUndone,
    Overcount,
    NotInNull,
    NullLeftOut,
    NullOnTop,
    OtherSpellings,
    TextOrder,
    DayBoundary,
    TimeReading,
    IntegerDivision,
    FloatSum,
    TieAtLimit,
    Slow,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Unchecked {
    pub code: Code,
    pub reason: Obstacle,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    Time,
    /// Only a sample was read, and it showed nothing.
    Sample,
    /// The check would have locked many more partitions than the statement did.
    Locks,
    /// The server refused the check, or it had to give way.
    Failed,
    Unparsed,
    /// The check would have run a volatile function again.
    Volatile,
    /// The result depends on an order that the statement does not state.
    Order,
    /// The spot is in a subquery that runs once for each outer row.
    Correlated,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Caution {
    /// Without the answers where only a probe has shown rows that the two readings treat differently.
    OtherReading(OtherReading, Option<Answers>),
    FanOut(Repetition),
    NoSuchValue(Absence),
    /// The subquery of an `IN` selects `column`, which `table` lacks, from the query round it.
    OuterColumn {
        column: String,
        table: String,
    },
    TieAtLimit {
        limit: u64,
        more: u64,
        is_lower_bound: bool,
    },
    /// Without the policies where they could not be read.
    RowSecurity {
        restriction: Option<Restriction>,
        visible_rows: Option<u64>,
    },
    InvisibleCharacter(Invisible),
    Slow {
        took: Duration,
        diagnosis: Option<PlanDiagnosis>,
    },
    LockWait(LockWait),
    StaleStandby(StaleStandby),
    /// The statement reads about sessions, and the login sees only its own.
    HiddenSessions,
}

/// Another way to read one spot of a statement.
#[derive(Clone, Debug, PartialEq)]
pub struct OtherReading {
    pub sense: Sense,
    /// The text that differs.
    pub sql: String,
}

/// A text in here is a piece of the user's SQL.
#[derive(Clone, Debug, PartialEq)]
pub enum Sense {
    NullsKept { operand: String },
    NullTested,
    NullAsZero,
    NullsOutOfList,
    NullsLast,
    AsNumbers,
    UnmatchedKept { table: String, other: String },
    ConditionInJoin { table: String },
    MatchesCounted { table: String },
    TruthsCounted,
    OffsetEast,
    IsoYear,
    WholeInterval,
    SumAsNumeric,
    RemainderKept,
    WholeDay { day: String },
    Spellings { column: String, count: usize },
}

/// The results of the two readings: as written, then the other.
#[derive(Clone, Debug, PartialEq)]
pub struct Answers {
    pub rows: [u64; 2],
    /// The first row of each that the other lacks. Neither is there if no value may be shown.
    pub first: [Option<Vec<Option<String>>>; 2],
    pub labels: Vec<String>,
}

/// An aggregate met the `rows` of a table so many `times` in all.
#[derive(Clone, Debug, PartialEq)]
pub struct Repetition {
    pub aggregate: String,
    pub table: String,
    pub rows: u64,
    pub times: u64,
    /// Whether the count stopped after the first rows of the join.
    pub is_partial: bool,
}

/// A filter's value that its column does not hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Absence {
    pub value: String,
    pub column: String,
    pub among: RowsRead,
    /// How many values the column has there.
    pub distinct: usize,
    /// Those that may be shown, the nearest first.
    pub shown: Vec<String>,
    /// That of the commonest, where none may be shown.
    pub shape: Option<String>,
    /// Whether one that may not be shown differs only in case or spacing.
    pub has_hidden_twin: bool,
}

/// Which rows of a table were read.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum RowsRead {
    All,
    /// Those that the statement's other conditions on it keep.
    Filtered,
    Sample,
}

impl Caution {
    pub fn code(&self) -> Code {
        match self {
            Self::OtherReading(reading, _) => reading.sense.code(),
            Self::FanOut(_) => Code::FanOut,
            Self::NoSuchValue(_) => Code::NoSuchValue,
            Self::OuterColumn { .. } => Code::OuterColumn,
            Self::TieAtLimit { .. } => Code::TieAtLimit,
            Self::RowSecurity { .. } => Code::RowSecurity,
            Self::InvisibleCharacter(_) => Code::InvisibleCharacter,
            Self::Slow { .. } | Self::LockWait(_) => Code::Slow,
            Self::StaleStandby(_) => Code::StaleStandby,
            Self::HiddenSessions => Code::HiddenSessions,
        }
    }
}

impl Sense {
    /// For two spots of one kind.
    pub fn and(self, other: &Self) -> Self {
        match (self, other) {
            (Self::NullsKept { operand }, Self::NullsKept { operand: next })
                if !operand.contains(next) =>
            {
                Self::NullsKept { operand: format!("{operand} or {next}") }
            }
            (Self::WholeDay { day }, Self::WholeDay { day: next }) if !day.contains(next) => {
                Self::WholeDay { day: format!("{day} and {next}") }
            }
            (first, _) => first,
        }
    }

    pub fn code(&self) -> Code {
        match self {
            Self::NullsKept { .. } | Self::NullTested | Self::NullAsZero => Code::NullLeftOut,
            Self::NullsOutOfList => Code::NotInNull,
            Self::NullsLast => Code::NullOnTop,
            Self::AsNumbers => Code::TextOrder,
            Self::UnmatchedKept { .. } => Code::JoinDropsRows,
            Self::ConditionInJoin { .. } => Code::OuterJoinUndone,
            Self::MatchesCounted { .. } | Self::TruthsCounted => Code::Overcount,
            Self::OffsetEast | Self::IsoYear | Self::WholeInterval => Code::TimeReading,
            Self::SumAsNumeric => Code::FloatSum,
            Self::RemainderKept => Code::IntegerDivision,
            Self::WholeDay { .. } => Code::DayBoundary,
            Self::Spellings { .. } => Code::OtherSpellings,
        }
    }
}
