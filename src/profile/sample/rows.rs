//! A table's rows as they pass, and what the later stages keep of them.

use std::borrow::Cow;
use std::collections::HashMap;

use super::fingerprint::{Fingerprint, NULL, combined, fingerprint};
use super::summary::{Evidence, Summary};
use super::tally::{MAX_TEXT_LENGTH, Tally};
use crate::catalog::disclosure::{MAX_CATEGORIES, Sensitivity, is_payload};
use crate::catalog::{Table, TypeClass};

/// A longer text is no label.
const MAX_LABEL_BYTES: usize = 80;

/// How much of a table was read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coverage {
    /// Every row that this login sees.
    Whole,
    /// This share of its pages, picked at random.
    Pages(f64),
    /// Its first rows, until a limit ended the reading.
    CutShort,
}

pub struct Sample {
    pub rows: u64,
    pub coverage: Coverage,
    pub columns: Vec<ColumnSample>,
}

pub struct ColumnSample {
    pub summary: Summary,
    /// One for each row. Empty where values arrived cut, or memory is short.
    pub fingerprints: Vec<Fingerprint>,
    /// How many rows hold a value that an earlier row has. `''` is no value here.
    pub repeats: Option<u64>,

    pub integers: u64,
    /// The bytes of the shortest value that is not empty.
    pub shortest: usize,
    /// Every row's text, each ended by a NUL, where the column could hold labels.
    pub texts: Option<String>,
}

impl Sample {
    pub fn is_whole(&self) -> bool {
        self.coverage == Coverage::Whole
    }

    /// Frees the fingerprints, which take most of the memory.
    pub fn forget_rows(&mut self) {
        self.columns.iter_mut().for_each(|column| column.fingerprints = Vec::new());
    }

    /// For each row, one fingerprint of its values in `columns`. `None` if some were not kept.
    pub fn tuples(&self, columns: &[usize]) -> Option<impl Iterator<Item = Fingerprint>> {
        let are_kept =
            columns.iter().all(|&at| self.columns[at].fingerprints.len() as u64 == self.rows);
        let tuple =
            |row: usize| combined(columns.iter().map(|&at| self.columns[at].fingerprints[row]));
        are_kept.then(|| (0..self.rows as usize).map(tuple))
    }
}

impl ColumnSample {
    pub fn filled(&self) -> u64 {
        self.summary.rows - self.summary.nulls
    }

    /// Whether every row has a value of its own.
    pub fn is_unique(&self) -> bool {
        self.summary.distinct == Some(self.summary.rows) && self.summary.empty_share == 0.0
    }
}

/// The tallies of a table's columns, or those of a family's.
pub struct Tallies<'a> {
    pub table: &'a Table,
    pub columns: Vec<Tally<'a>>,
}

impl<'a> Tallies<'a> {
    pub fn new(table: &'a Table) -> Self {
        Self { table, columns: table.columns().iter().map(Tally::new).collect() }
    }

    /// `samples` has that of each table of the family, if it was read.
    pub fn of_family(self, samples: &[Option<&Sample>]) -> Vec<Summary> {
        let all =
            |is: &dyn Fn(&Sample) -> bool| samples.iter().all(|sample| sample.is_some_and(is));
        let summary = |(at, tally): (usize, Tally<'_>)| {
            let evidence = Evidence {
                is_whole: all(&Sample::is_whole),
                is_spread: all(&|sample| sample.coverage != Coverage::CutShort),
                distinct: None,
                recurs: samples
                    .iter()
                    .flatten()
                    .any(|sample| sample.columns[at].repeats != Some(0)),
            };
            Summary::new(self.table, tally, evidence)
        };
        self.columns.into_iter().enumerate().map(summary).collect()
    }
}

/// Takes in the rows of one table.
pub struct Collector<'a> {
    tallies: Tallies<'a>,
    pub rows: u64,
    kept: Vec<Kept>,
    /// The positions of the columns that hold whatever another column names.
    payloads: Vec<usize>,
    sensitivity_by_name: HashMap<Fingerprint, Sensitivity>,
}

struct Kept {
    fingerprints: Vec<Fingerprint>,
    shortest: usize,
    texts: Option<String>,
}

impl<'a> Collector<'a> {
    pub fn new(table: &'a Table, expected_rows: u64) -> Self {
        let kept = |_| Kept {
            fingerprints: Vec::with_capacity(expected_rows as usize),
            shortest: usize::MAX,
            texts: Some(String::new()),
        };
        let columns = table.columns();
        Self {
            tallies: Tallies::new(table),
            rows: 0,
            kept: columns.iter().map(kept).collect(),
            payloads: (0..columns.len()).filter(|&at| is_payload(&columns[at].name)).collect(),
            sensitivity_by_name: HashMap::new(),
        }
    }

    /// The row also counts in `family`, which has the same columns.
    pub fn add(&mut self, cells: &[Option<&[u8]>], mut family: Option<&mut Tallies<'a>>) {
        self.rows += 1;
        let beside = self.sensitivity_of_payloads(cells);
        for (at, (cell, kept)) in cells.iter().zip(&mut self.kept).enumerate() {
            let column = &self.tallies.table.columns()[at];
            let shared = family.as_mut().map(|family| &mut family.columns[at]);
            let tallies = [&mut self.tallies.columns[at]].into_iter().chain(shared);
            let Some(value) = cell.map(text) else {
                tallies.for_each(|tally| tally.add_nulls(1));
                kept.fingerprints.push(NULL);
                kept.texts = None;
                continue;
            };
            let is_sensitive = match beside {
                Sensitivity::Ordinary => false,
                // An `order_value` stays open beside a channel called `email`.
                Sensitivity::Personal if column.class == TypeClass::Number => false,
                _ => self.payloads.contains(&at),
            };
            let fingerprint = fingerprint(column, &value);
            tallies.for_each(|tally| tally.add(&value, fingerprint, 1, is_sensitive));
            kept.add(&value, fingerprint, self.rows);
        }
    }

    /// What the row's other texts make of its payloads.
    fn sensitivity_of_payloads(&mut self, cells: &[Option<&[u8]>]) -> Sensitivity {
        if self.payloads.is_empty() {
            return Sensitivity::Ordinary;
        }
        let columns = self.tallies.table.columns().iter().zip(cells).enumerate();
        let neighbours = columns
            .filter(|(at, (it, _))| it.class == TypeClass::Text && !self.payloads.contains(at));
        let sensitivities = neighbours.filter_map(|(_, (column, cell))| {
            let name = text((*cell)?);
            let known = self.sensitivity_by_name.entry(fingerprint(column, &name));
            Some(*known.or_insert_with(|| Sensitivity::beside(&name)))
        });
        sensitivities.max().unwrap_or(Sensitivity::Ordinary)
    }

    pub fn finish(self, coverage: Coverage) -> Sample {
        let table = self.tallies.table;
        let column = |(tally, kept): (Tally<'_>, Kept)| kept.finish(table, tally, coverage);
        let columns = self.tallies.columns.into_iter().zip(self.kept).map(column).collect();
        Sample { rows: self.rows, coverage, columns }
    }
}

impl Kept {
    fn add(&mut self, value: &str, fingerprint: Fingerprint, row: u64) {
        self.fingerprints.push(fingerprint);
        if !value.is_empty() {
            self.shortest = self.shortest.min(value.len());
        }
        match &mut self.texts {
            Some(texts) if row <= MAX_CATEGORIES && value.len() <= MAX_LABEL_BYTES => {
                texts.extend([value, "\0"])
            }
            texts => *texts = None,
        }
    }

    fn finish(mut self, table: &Table, tally: Tally<'_>, coverage: Coverage) -> ColumnSample {
        let mut sorted = Vec::from_iter(self.fingerprints.iter().copied().filter(|&it| it != NULL));
        sorted.sort_unstable();
        let distinct = sorted.chunk_by(Fingerprint::eq).count() as u64;
        let is_comparable = !tally.has_cut_values;
        let repeats = tally.filled() - tally.empties.saturating_sub(1) - distinct;
        if !is_comparable {
            self.fingerprints.clear();
        }
        self.fingerprints.shrink_to_fit();

        let (integers, is_whole) = (tally.integers, coverage == Coverage::Whole);
        let evidence = Evidence {
            is_whole,
            is_spread: coverage != Coverage::CutShort,
            distinct: is_comparable.then_some(distinct),
            recurs: true,
        };
        ColumnSample {
            summary: Summary::new(table, tally, evidence),
            fingerprints: self.fingerprints,
            repeats: is_comparable.then_some(repeats),
            integers,
            shortest: self.shortest.min(MAX_TEXT_LENGTH),
            texts: self.texts.filter(|_| is_whole && distinct == sorted.len() as u64),
        }
    }
}

fn text(cell: &[u8]) -> Cow<'_, str> {
    str::from_utf8(cell).map_or_else(|_| String::from_utf8_lossy(cell), Cow::Borrowed)
}
