//! The last stage: what would make a plain query give a plausible wrong answer. Each trap was counted.

use super::copies::CopiedRows;
use super::joins::Join;
use super::keys::Keyed;
use super::sample::{NULL, Sample, Summary};
use crate::catalog::{Column, RelationKind, Restriction};

/// A join that fewer rows miss has them counted beside it, and no line of its own.
const MIN_UNMATCHED_SHARE: f64 = 0.01;
/// Nearer to the other dates, 1970-01-01 and its like may be real ones.
const MIN_PLACEHOLDER_YEARS: i32 = 5;
/// Rows that differ in more columns than this are simply different.
const MAX_DIFFERING_COLUMNS: usize = 4;

/// Tables and columns are named as a query must write them.
#[derive(Debug)]
pub enum Trap {
    /// `None` where the policies could not be read.
    RowSecurity(Option<Restriction>),
    MaterializedView {
        is_filled: bool,
    },
    StoppedCopy(CopiedRows),
    NearlyUnique {
        column: String,
        repeats: u64,
        exact: bool,
        /// The columns in which the rows that share an id differ, if all were compared and those are few.
        differing: Option<Vec<String>>,
    },
    UnmatchedJoin {
        columns: Vec<String>,
        references: String,
        rows: Rows,
        has_row_security: bool,
    },
    /// Each group has values that differ only in case or spacing.
    Spellings {
        column: String,
        groups: Vec<Vec<(String, Rows)>>,
    },
    PlaceholderDates {
        column: String,
        dates: Vec<(&'static str, Rows)>,
        rest: [String; 2],
        exact: bool,
    },
}

/// So many of the rows that were read.
#[derive(Clone, Copy, Debug)]
pub struct Rows {
    pub count: u64,
    pub out_of: u64,
    /// Whether those were all.
    pub exact: bool,
}

/// Those of a table, apart from its row security and its being a copy. `joins` lead from it into `all`.
pub fn of_table(table: &Keyed<'_>, joins: &[Join], all: &[Keyed<'_>]) -> Vec<Trap> {
    let relation = &table.table.relation;
    let mut traps = Vec::new();
    if relation.kind == RelationKind::MaterializedView {
        traps.push(Trap::MaterializedView { is_filled: relation.is_stored });
    }
    let Some(sample) = table.sample else { return traps };
    let columns = table.table.columns();
    // An id that points at another table repeats by design.
    let points =
        |at: usize| joins.iter().any(|join| join.key.columns.contains(&columns[at].sql_name));
    let own = (0..columns.len()).filter(|&at| !points(at));
    traps.extend(own.filter_map(|at| nearly_unique(table, sample, at)));
    traps.extend(joins.iter().filter_map(|join| unmatched(join, all)));
    traps.extend(
        columns.iter().zip(&sample.columns).flat_map(|(it, values)| of_values(it, &values.summary)),
    );
    traps
}

/// Those of a column, in one table or in a family.
pub fn of_values(column: &Column, summary: &Summary) -> impl Iterator<Item = Trap> + use<> {
    spellings(column, summary).into_iter().chain(placeholder_dates(column, summary))
}

fn nearly_unique(table: &Keyed<'_>, sample: &Sample, at: usize) -> Option<Trap> {
    let summary = &sample.columns[at].summary;
    // In a sample, any column of many values looks nearly unique.
    let is_telling = sample.is_whole() || table.is_own_id(at);
    let is_part_of_key =
        table.grain.contains(&at) || table.table.keys().any(|key| key.contains(&at));
    let is_id =
        table.is_id(at) && table.can_identify(at) && !summary.is_sensitive && !is_part_of_key;
    let repeats = table.few_repeats(at).filter(|_| is_id && is_telling)?;
    let columns = table.table.columns();
    let are_few =
        |it: &Vec<usize>| it.len() <= MAX_DIFFERING_COLUMNS && it.len() + 1 < columns.len();
    Some(Trap::NearlyUnique {
        column: columns[at].sql_name.clone(),
        repeats,
        exact: summary.exact,
        differing: differing_columns(sample, at)
            .filter(are_few)
            .map(|it| table.table.sql_names(&it)),
    })
}

/// Where the rows that share an id differ, which tells a retry from a new version.
fn differing_columns(sample: &Sample, id: usize) -> Option<Vec<usize>> {
    let is_compared =
        |at: usize| sample.columns[at].summary.exact && sample.tuples(&[at]).is_some();
    if !(0..sample.columns.len()).all(is_compared) || sample.columns[id].summary.empty_share > 0.0 {
        return None;
    }
    let ids = &sample.columns[id].fingerprints;
    let mut rows = Vec::from_iter((0..ids.len()).filter(|&row| ids[row] != NULL));
    rows.sort_unstable_by_key(|&row| ids[row]);
    let pairs = Vec::from_iter(rows.windows(2).filter(|pair| ids[pair[0]] == ids[pair[1]]));
    let differs = |&at: &usize| {
        let values = &sample.columns[at].fingerprints;
        pairs.iter().any(|pair| values[pair[0]] != values[pair[1]])
    };
    Some((0..sample.columns.len()).filter(differs).collect())
}

fn unmatched(join: &Join, all: &[Keyed<'_>]) -> Option<Trap> {
    let breaks_a_key = !join.is_inferred && join.unmatched_rows > 0;
    let rows = Rows {
        count: join.unmatched_rows,
        out_of: join.unmatched_rows + join.matched_rows,
        exact: join.exact,
    };
    (breaks_a_key || join.unmatched_share? >= MIN_UNMATCHED_SHARE).then(|| Trap::UnmatchedJoin {
        columns: join.key.columns.clone(),
        references: join.key.references.clone(),
        rows,
        has_row_security: join
            .parent
            .is_some_and(|parent| all[parent].table.definition.row_security),
    })
}

fn spellings(column: &Column, summary: &Summary) -> Option<Trap> {
    let counted = |group: &Vec<(String, u64)>| {
        group.iter().map(|(value, count)| (value.clone(), rows(*count, summary))).collect()
    };
    let groups = Vec::from_iter(summary.spellings.iter().map(counted));
    (!groups.is_empty()).then(|| Trap::Spellings { column: column.sql_name.clone(), groups })
}

fn placeholder_dates(column: &Column, summary: &Summary) -> Option<Trap> {
    let (dates, rest) = summary.placeholders.as_ref()?;
    let year =
        |time: &str| time.split('-').next()?.parse::<i32>().ok().filter(|_| !time.ends_with("BC"));
    let near = year(&rest[0])? - MIN_PLACEHOLDER_YEARS..=year(&rest[1])? + MIN_PLACEHOLDER_YEARS;
    let is_far = |date: &str| year(date).is_some_and(|year| !near.contains(&year));
    // One that lies among the other dates would belong to their range.
    let are_all_far = !dates.is_empty() && dates.iter().all(|(date, _)| is_far(date));
    are_all_far.then(|| Trap::PlaceholderDates {
        column: column.sql_name.clone(),
        dates: dates.iter().map(|&(date, count)| (date, rows(count, summary))).collect(),
        rest: rest.clone(),
        exact: summary.exact,
    })
}

fn rows(count: u64, summary: &Summary) -> Rows {
    Rows { count, out_of: summary.rows, exact: summary.exact }
}
