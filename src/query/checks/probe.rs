//! The steps that a check is made of.

use std::time::Duration;

use crate::query::caution::{Caution, Code, Obstacle, Repetition, Unchecked};
use crate::query::transaction::TextRows;

/// A probe that reads only the first rows of something stops at this many.
pub const FIRST_ROWS: u64 = 100_000;

pub enum Check<'a> {
    Caution(Caution),
    Lookup(Repetition),
    Unchecked(Unchecked),
    Probe(Box<Probe<'a>>),
}

type Then<'a> = Box<dyn FnOnce(&TextRows) -> Vec<Check<'a>> + Send + Sync + 'a>;

/// A question for the server, and what follows from its answer.
pub struct Probe<'a> {
    pub code: Code,
    pub sql: String,
    /// A `SET LOCAL` to ask a second time under. The rows of both answers then come together.
    pub second_setting: Option<String>,
    /// How long it takes to read everything that it may need to.
    pub estimate: Duration,
    /// Whether it may well end much sooner, as one does that stops at the first row it finds.
    pub may_end_early: bool,
    pub then: Then<'a>,
    /// What stands in for it if it gets no answer. With nothing, its code goes unchecked.
    pub fallback: Vec<Check<'a>>,
}

impl<'a> Probe<'a> {
    pub fn new<Next: IntoIterator<Item = Check<'a>>>(
        code: Code,
        sql: String,
        estimate: Duration,
        then: impl FnOnce(&TextRows) -> Next + Send + Sync + 'a,
    ) -> Self {
        Self {
            code,
            sql,
            second_setting: None,
            estimate,
            may_end_early: false,
            then: Box::new(|rows| then(rows).into_iter().collect()),
            fallback: Vec::new(),
        }
    }

    pub fn may_end_early(self) -> Self {
        Self { may_end_early: true, ..self }
    }

    pub fn or_else(self, fallback: impl IntoIterator<Item = Check<'a>>) -> Self {
        Self { fallback: fallback.into_iter().collect(), ..self }
    }

    pub fn give_up(self, reason: Obstacle) -> Vec<Check<'a>> {
        if self.fallback.is_empty() {
            vec![Check::unchecked(self.code, reason)]
        } else {
            self.fallback
        }
    }
}

impl Check<'_> {
    pub fn unchecked(code: Code, reason: Obstacle) -> Self {
        Self::Unchecked(Unchecked { code, reason })
    }
}

impl<'a> From<Probe<'a>> for Check<'a> {
    fn from(probe: Probe<'a>) -> Self {
        Self::Probe(Box::new(probe))
    }
}

/// The first row of an answer, whose first `N` values are counts.
pub fn counts<const N: usize>(answer: &TextRows) -> Option<[u64; N]> {
    let numbers = answer.first()?.iter().take(N).map(|cell| cell.parse().ok());
    numbers.collect::<Option<Vec<u64>>>()?.try_into().ok()
}
