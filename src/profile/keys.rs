//! The second stage: what one row of a table is.

use std::collections::HashSet;

use super::names::{ColumnName, is_same_noun, table_words};
use super::sample::{ColumnSample, Fingerprint, NULL, Sample};
use crate::catalog::{Table, TypeClass};
use crate::control::Call;

const MAX_KEY_COLUMNS: u32 = 4;
/// Every set of so many columns can be tried in time.
const MAX_CANDIDATES: usize = 8;
/// In a smaller table, any column may be unique by accident.
const MIN_ROWS: u64 = 20;
/// Columns are unique together by design if chance would have made this many pairs of rows alike.
const MIN_EXPECTED_PAIRS: f64 = 3.0;
/// An id is nearly unique while at most one row in this many repeats another.
const ROWS_A_REPEAT: u64 = 10;
/// A table's own id is meant to be unique, so it may repeat more often and still be so.
const ROWS_A_REPEAT_OF_OWN_ID: u64 = 4;

/// A table with its sample, if it has one, and its key.
pub struct Keyed<'a> {
    pub table: &'a Table,
    pub sample: Option<&'a Sample>,
    /// The words of its name.
    pub noun: Vec<String>,
    pub names: Vec<ColumnName>,
    /// The positions of the columns that tell one row from another. Empty if none do.
    pub grain: Vec<usize>,
    /// Whether a constraint or every row shows that, and not only a sample.
    pub is_grain_exact: bool,
}

impl<'a> Keyed<'a> {
    /// `time` bounds the search among sets of columns.
    pub fn new(table: &'a Table, sample: Option<&'a Sample>, time: &Call) -> Self {
        let columns = table.columns();
        let declared = table.keys().find(|key| key.iter().all(|&at| !columns[at].nullable));
        let mut keyed = Self {
            table,
            sample,
            noun: table_words(&table.relation.name),
            names: columns.iter().map(|column| ColumnName::new(&column.name)).collect(),
            is_grain_exact: declared.is_some(),
            grain: declared.unwrap_or_default(),
        };
        if let Some(sample) = sample.filter(|it| it.rows > 0 && keyed.grain.is_empty())
            && let Some(grain) = keyed.inferred_grain(sample, time)
        {
            keyed.is_grain_exact = keyed.is_exact(&grain);
            keyed.grain = grain;
        }
        keyed
    }

    /// `None` unless some row was seen to have a value there.
    pub fn values(&self, at: usize) -> Option<&'a ColumnSample> {
        self.sample.map(|sample| &sample.columns[at]).filter(|values| values.filled() > 0)
    }

    pub fn class(&self, at: usize) -> TypeClass {
        self.table.columns()[at].class
    }

    pub fn is_whole(&self) -> bool {
        self.sample.is_some_and(Sample::is_whole)
    }

    /// Whether every row's values in `columns` were told apart as `=` would.
    pub fn is_exact(&self, columns: &[usize]) -> bool {
        self.sample.is_some_and(|sample| columns.iter().all(|&at| sample.columns[at].summary.exact))
    }

    /// The sampled values of `columns`, without NULL and in order.
    pub fn sorted(&self, columns: &[usize]) -> Option<Vec<Fingerprint>> {
        let mut all = Vec::from_iter(self.sample?.tuples(columns)?.filter(|&it| it != NULL));
        all.sort_unstable();
        Some(all)
    }

    /// Tables share a date without pointing at each other.
    pub fn can_join(&self, at: usize) -> bool {
        self.can_identify(at) && self.class(at) != TypeClass::Time
    }

    /// Whether its type and its values are those of a key, unlike a measure's or a document's.
    pub fn can_identify(&self, at: usize) -> bool {
        match self.class(at) {
            TypeClass::Text | TypeClass::Uuid | TypeClass::Time => true,
            TypeClass::Number => self.holds_integers(at),
            _ => false,
        }
    }

    pub fn holds_integers(&self, at: usize) -> bool {
        match self.values(at) {
            Some(values) if self.class(at) == TypeClass::Number => {
                values.integers == values.filled()
            }
            Some(values) => values.integers * 2 > values.filled(),
            None => self.class(at) == TypeClass::Number,
        }
    }

    pub fn is_id(&self, at: usize) -> bool {
        self.names[at].is_id() || self.class(at) == TypeClass::Uuid
    }

    /// Whether it is named as the table's own key would be.
    pub fn is_own_id(&self, at: usize) -> bool {
        self.names[at].is_key_of(&self.noun)
    }

    /// How many rows repeat another's value, if those are some but few.
    pub fn few_repeats(&self, at: usize) -> Option<u64> {
        let values = self.values(at)?;
        let rows_a_repeat =
            if self.is_own_id(at) { ROWS_A_REPEAT_OF_OWN_ID } else { ROWS_A_REPEAT };
        let are_few = |&repeats: &u64| repeats > 0 && repeats * rows_a_repeat <= values.filled();
        values.repeats.filter(|_| values.filled() >= MIN_ROWS).filter(are_few)
    }

    /// Whether more of its rows repeat a value than a flawed key's would.
    pub fn recurs(&self, at: usize) -> bool {
        let repeats_often = |values: &ColumnSample| {
            values.repeats.is_some_and(|rows| rows * ROWS_A_REPEAT_OF_OWN_ID > values.filled())
        };
        self.values(at).is_some_and(repeats_often)
    }

    fn inferred_grain(&self, sample: &Sample, time: &Call) -> Option<Vec<usize>> {
        let is_filled =
            |&at: &usize| self.can_identify(at) && sample.columns[at].summary.nulls == 0;
        let filled = Vec::from_iter((0..self.names.len()).filter(is_filled));
        let unique = || filled.iter().copied().filter(|&at| sample.columns[at].is_unique());
        let own_id = || unique().find(|&at| self.is_own_id(at));
        // Times hardly ever repeat in a few rows.
        let is_time = |at: usize| self.class(at) == TypeClass::Time;
        let min_rows = |at: usize| if is_time(at) { MIN_ROWS } else { 2 };
        let first_column = || unique().find(|&at| at == 0 && sample.rows >= min_rows(at));
        let any_id = || unique().find(|&at| self.is_id(at) && sample.rows >= MIN_ROWS);
        (self.linked_pair(sample, &filled))
            .or_else(|| own_id().or_else(first_column).map(|at| vec![at]))
            .or_else(|| self.smallest_unique_set(sample, &filled, time))
            .or_else(|| any_id().map(|at| vec![at]))
    }

    /// A table that is named after two others pairs them, even while one side happens not to repeat.
    fn linked_pair(&self, sample: &Sample, filled: &[usize]) -> Option<Vec<usize>> {
        let id_of = |noun: &[String]| {
            let is_it = |&at: &usize| {
                self.is_id(at) && is_same_noun(&self.names[at].subject.concat(), &noun.concat())
            };
            filled.iter().copied().find(is_it)
        };
        let halves = (1..self.noun.len()).map(|at| self.noun.split_at(at));
        let mut pairs = halves.filter_map(|(one, other)| Some([id_of(one)?, id_of(other)?]));
        let mut pair =
            pairs.find(|pair| pair[0] != pair[1] && are_unique_together(sample, pair))?;
        pair.sort_unstable();
        Some(pair.into())
    }

    fn smallest_unique_set(
        &self,
        sample: &Sample,
        filled: &[usize],
        time: &Call,
    ) -> Option<Vec<usize>> {
        let distinct = |at: usize| sample.columns[at].summary.distinct.unwrap_or(0);
        let recurs = |&at: &usize| (2..sample.rows).contains(&distinct(at));
        let candidates = Vec::from_iter(filled.iter().copied().filter(recurs).take(MAX_CANDIDATES));
        let is_designed = |set: &Vec<usize>| {
            let combinations: f64 = set.iter().map(|&at| distinct(at) as f64).product();
            let expected_pairs = (sample.rows as f64).powi(2) / 2.0 / combinations;
            // The rows that repeat a nearly unique id differ in some other column by chance.
            let has_flawed_id = set.iter().any(|&at| self.few_repeats(at).is_some());
            let are_ids = set.iter().all(|&at| self.is_id(at));
            combinations >= sample.rows as f64
                && (are_ids || expected_pairs >= MIN_EXPECTED_PAIRS && !has_flawed_id)
        };
        let members = |mask: u32| {
            let picked = candidates.iter().enumerate().filter(|(bit, _)| mask >> bit & 1 == 1);
            Vec::from_iter(picked.map(|(_, &at)| at))
        };
        let masks = (0_u32..1 << candidates.len())
            .filter(|it| (2..=MAX_KEY_COLUMNS).contains(&it.count_ones()));
        let mut sets = Vec::from_iter(masks.map(members).filter(is_designed));
        sets.sort_by_key(|set| (set.len(), set.iter().filter(|&&at| !self.is_id(at)).count()));
        let mut in_time = sets.into_iter().take_while(|_| time.check().is_ok());
        in_time.find(|set| are_unique_together(sample, set))
    }
}

fn are_unique_together(sample: &Sample, columns: &[usize]) -> bool {
    let mut seen = HashSet::new();
    sample.tuples(columns).is_some_and(|mut tuples| tuples.all(|tuple| seen.insert(tuple)))
}
