//! Which rows of each table to ask for, so that all are reached within the time and the memory.

use std::collections::HashMap;
use std::time::Duration;

use super::tally::{CUT_JSON, MAX_TEXT_LENGTH};
use crate::catalog::{Column, Part, Table, TypeClass};

/// How many fingerprints are kept for all tables together, at 8 bytes each.
const MAX_CELLS: f64 = 4e6;
/// A table of up to this many cells is read whole, and shares its round trip with others.
const SMALL_CELLS: f64 = 50e3;
const CELLS_A_ROUND_TRIP: f64 = 300e3;
const TABLES_A_ROUND_TRIP: usize = 64;
/// A guess, until a read has been timed.
const CELLS_A_SECOND: f64 = 3e6;
/// Fewer rows say too little, and more would say little more.
pub const MIN_SAMPLE_ROWS: f64 = 1e3;
const MAX_SAMPLE_ROWS: f64 = 200e3;
/// A larger document arrives without its nested values.
const MAX_JSON_BYTES: usize = 2000;

/// A table to read.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub table: &'a Table,
    /// The number of its family, if it has one.
    pub family: Option<usize>,
    /// Whether a small sample is enough, since it is read only for the sake of another table.
    pub is_glance: bool,
}

/// How much of a table is asked for.
#[derive(Clone, Copy)]
pub struct Portion<'a> {
    pub wanted: Wanted<'a>,
    pub expected_rows: u64,
    /// The share of the pages, if not all.
    pub fraction: Option<f64>,
    /// Guards against an estimate that is far too low.
    pub limit: u64,
}

/// What is left to spend.
pub struct Allowance {
    cells: f64,
    cells_a_second: f64,
}

impl Wanted<'_> {
    fn width(&self) -> f64 {
        self.table.columns().len().max(1) as f64
    }

    fn cells(&self) -> f64 {
        self.table.relation.likely_rows() as f64 * self.width()
    }

    /// Whether it is one query of few rows.
    fn is_small(&self) -> bool {
        self.cells() <= SMALL_CELLS && Part::covers(self.table)
    }
}

impl Allowance {
    pub fn new() -> Self {
        Self { cells: MAX_CELLS, cells_a_second: CELLS_A_SECOND }
    }

    /// The first of `queue`, which has the smallest tables first, and the time that they get.
    pub fn next<'a>(
        &self,
        queue: &[Wanted<'a>],
        time_left: Duration,
    ) -> (Vec<Portion<'a>>, Duration) {
        let mut cells = 0.0;
        let fits = |wanted: &&Wanted<'_>| {
            cells += wanted.cells();
            wanted.is_small() && cells <= CELLS_A_ROUND_TRIP
        };
        let small = queue.iter().take(TABLES_A_ROUND_TRIP).take_while(fits);
        let small = Vec::from_iter(small.map(|&wanted| Portion::new(wanted, f64::INFINITY)));
        if !small.is_empty() {
            return (small, time_left);
        }
        // The smallest comes first, so it may take more than an even share, and overrun that a little.
        let (share, share_at_most) = match queue.iter().skip(1).filter(|it| !it.is_glance).count() {
            0 => (0.8, 1.0),
            others => ((2.0 / (others + 1) as f64).min(0.5), (4.0 / (others + 1) as f64).min(0.65)),
        };
        let cells = match queue[0].is_glance {
            true => 0.0,
            false => self.cells.min(time_left.as_secs_f64() * self.cells_a_second) * share,
        };
        let time = Duration::try_from_secs_f64(time_left.as_secs_f64() * share_at_most);
        let rows = cells.max(SMALL_CELLS) / queue[0].width();
        (vec![Portion::new(queue[0], rows)], time.unwrap_or(time_left))
    }

    /// Whether there was room to keep so many fingerprints.
    pub fn spend(&mut self, cells: usize) -> bool {
        let has_room = self.cells > 0.0;
        self.cells -= cells as f64;
        has_room
    }

    pub fn note_speed(&mut self, cells: usize, time: Duration) {
        if cells as f64 > SMALL_CELLS {
            self.cells_a_second = cells as f64 / time.as_secs_f64();
        }
    }
}

impl<'a> Portion<'a> {
    fn new(wanted: Wanted<'a>, affordable_rows: f64) -> Self {
        let all = wanted.table.relation.likely_rows() as f64;
        let is_whole = all <= affordable_rows.max(MIN_SAMPLE_ROWS);
        let rows =
            if is_whole { all } else { affordable_rows.clamp(MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS) };
        Self {
            wanted,
            expected_rows: rows as u64,
            fraction: (!is_whole).then_some(rows / all),
            limit: (rows * 1.25 + SMALL_CELLS / wanted.width()) as u64 + 1,
        }
    }

    pub fn sql(&self, part: &Part) -> String {
        let table = self.wanted.table;
        let sample = self.fraction.map_or(String::new(), |fraction| {
            // One seed would pick the same pages of every partition, such as the same hours of each day.
            let has_descendants =
                table.relation.partitions.is_some() || table.definition.has_children;
            let seed = if has_descendants { "" } else { " REPEATABLE (0)" };
            format!("TABLESAMPLE SYSTEM ({:.6}){seed}", fraction * 100.0)
        });
        let cells = Vec::from_iter(table.columns().iter().map(cell)).join(", ");
        format!("SELECT {cells} FROM {} LIMIT {}", part.source(table, &sample), self.limit)
    }
}

/// The smallest first, and glances last. A family stays together, so that its tallies are soon let go.
pub fn in_reading_order<'a>(wanted: &[Wanted<'a>]) -> Vec<Wanted<'a>> {
    let mut queue = wanted.to_vec();
    queue.sort_by_cached_key(|it| it.cells() as u64);
    let largest = HashMap::<_, _>::from_iter(
        queue.iter().filter_map(|it| Some((it.family?, it.cells() as u64))),
    );
    queue.sort_by_cached_key(|it| {
        (it.is_glance, it.family.map_or(it.cells() as u64, |it| largest[&it]), it.family)
    });
    queue
}

/// As much of a value as its summary needs, as text.
fn cell(column: &Column) -> String {
    let value = format!("t.{}", column.sql_name);
    match column.class {
        TypeClass::Number | TypeClass::Time | TypeClass::Boolean | TypeClass::Uuid => {
            format!("{value}::text")
        }
        TypeClass::Text => format!(
            "CASE WHEN octet_length({value}::text) > {MAX_TEXT_LENGTH} \
             THEN left({value}::text, {MAX_TEXT_LENGTH}) ELSE {value}::text END"
        ),
        TypeClass::Array | TypeClass::Short => format!("left({value}::text, {MAX_TEXT_LENGTH})"),
        TypeClass::Json => format!(
            "CASE WHEN pg_column_size({value}) <= {MAX_JSON_BYTES} THEN ltrim({value}::text) \
             WHEN json_typeof({value}::json) = 'object' THEN '{CUT_JSON}' || (\
               SELECT coalesce(pg_catalog.json_object_agg(m.key, CASE json_typeof(m.value) \
                 WHEN 'object' THEN '{{}}' WHEN 'array' THEN '[]' \
                 WHEN 'string' THEN to_json(left(m.value #>> '{{}}', 100)) ELSE m.value END), '{{}}') \
               FROM json_each({value}::json) m) \
             WHEN {value} IS NOT NULL THEN '{CUT_JSON}' END"
        ),
        // `IS NULL` would look inside a composite value.
        TypeClass::Other => format!("CASE pg_catalog.num_nonnulls({value}) WHEN 1 THEN '' END"),
    }
}
