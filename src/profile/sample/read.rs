//! Reading rows within a budget: each table once, the small ones whole and the large ones in part.

use std::time::{Duration, Instant};

use tokio_postgres::error::SqlState;

use super::values::{MAX_VALUE_LENGTH, Values};
use crate::catalog::{Column, Family, Kind, Table};
use crate::control::Call;
use crate::db::Context;
use crate::db::read::Results;
use crate::error::{Error, ErrorCode, Result};

/// A table that is locked since the survey must not hold up those behind it.
const IMPATIENT: &str = "SET LOCAL lock_timeout = 50; SET LOCAL synchronize_seqscans = off;";

/// How many prints are kept for all tables together, at 8 bytes each.
const MAX_PRINTS: f64 = 5.5e6;
/// Tables of up to this many cells share a round trip with others.
const SMALL_CELLS: f64 = 50e3;
const FLIGHT_CELLS: f64 = 300e3;
const FLIGHT_TABLES: usize = 64;
/// A guess, until a read has been timed.
const CELLS_A_SECOND: f64 = 3e6;
/// A larger sample would say little more.
const SAMPLE_ROWS: std::ops::RangeInclusive<f64> = 1e3..=200e3;
/// How many pages at either end of a sampled table are read for its first and last dates.
const END_PAGES: u64 = 16;
const PAGE_BYTES: u64 = 8192;
/// Larger JSON arrives as its keys alone.
const MAX_JSON_BYTES: usize = 2000;

pub struct Sample {
    pub rows: u64,
    /// Whether those are all the rows that this login sees.
    pub is_whole: bool,
    /// What the sample says of their number otherwise.
    pub estimated_rows: Option<u64>,
    pub columns: Vec<Values>,
}

/// Why a table has no sample.
pub enum Unread {
    Budget,
    Locked,
    Dropped,
    Failed(String),
}

#[derive(Clone, Copy)]
struct Portion {
    table: usize,
    expected_rows: f64,
    /// The share of the pages, if not all.
    fraction: Option<f64>,
    limit: u64,
}

pub struct Reader<'a> {
    pub context: Context<'a>,
    /// Ends with the budget.
    pub budget: &'a Call,
    pub server_version: u32,
}

impl Reader<'_> {
    /// Hands `receive` each of `wanted`, which index `tables`, as soon as it is read or given up.
    pub async fn read(
        &self,
        tables: &[Table],
        mut wanted: Vec<usize>,
        mut receive: impl FnMut(usize, Result<Sample, Unread>),
    ) -> Result<()> {
        let cells = |at: usize| rows_of(&tables[at]) * tables[at].definition.columns.len() as f64;
        wanted.sort_by(|&one, &other| cells(one).total_cmp(&cells(other)));
        let (mut rate, mut prints_left, mut rest) = (CELLS_A_SECOND, MAX_PRINTS, &wanted[..]);
        while let Some(&first) = rest.first() {
            let left = self.budget.time_left().unwrap_or(Duration::MAX);
            if left.is_zero() {
                rest.iter().for_each(|&at| receive(at, Err(Unread::Budget)));
                break;
            }
            let mut sum = 0.0;
            let fits = |&&at: &&usize| {
                sum += cells(at);
                cells(at) <= SMALL_CELLS && sum <= FLIGHT_CELLS.min(prints_left)
            };
            let small = rest.iter().take(FLIGHT_TABLES).take_while(fits);
            let mut portions: Vec<_> =
                small.map(|&at| whole(at, &tables[at], SMALL_CELLS)).collect();
            let mut time = left;
            if portions.is_empty() {
                // The smallest comes first, so it may take more than an even share.
                let part = (2.0 / rest.len() as f64).min(if rest.len() == 1 { 0.8 } else { 0.5 });
                let columns = &tables[first].definition.columns;
                let keys = columns.iter().filter(|column| column.can_be_key()).count().max(1);
                let room = prints_left * (part * 1.25) / keys as f64;
                let rows = room.min(left.as_secs_f64() * part * rate / columns.len() as f64);
                portions.push(portion(first, &tables[first], rows));
                time = left.mul_f64((part * 2.0).min(1.0));
            }
            rest = &rest[portions.len()..];

            let (started, call, mut read) = (Instant::now(), self.budget.part(time), 0.0);
            let mut count = |at: usize, sample: Result<Sample, Unread>| {
                for values in sample.iter().flat_map(|sample| &sample.columns) {
                    read += values.rows as f64;
                    prints_left -= (values.prints.len() + values.loose.len()) as f64;
                }
                receive(at, sample);
            };
            self.fly(tables, &portions, &call, &mut count).await?;
            if read > SMALL_CELLS && portions.len() == 1 {
                rate = read / started.elapsed().as_secs_f64();
            }
        }
        Ok(())
    }

    async fn fly(
        &self,
        tables: &[Table],
        portions: &[Portion],
        call: &Call,
        receive: &mut impl FnMut(usize, Result<Sample, Unread>),
    ) -> Result<()> {
        let ends: Vec<_> = portions
            .iter()
            .map(|it| it.fraction.and_then(|_| self.ends(&tables[it.table])))
            .collect();
        let queries = portions
            .iter()
            .zip(&ends)
            .flat_map(|(it, ends)| ends.clone().into_iter().chain([it.sql(&tables[it.table])]));
        let queries: Vec<String> = queries.collect();
        let selects: Vec<_> = queries.iter().map(|sql| (sql.as_str(), &[][..])).collect();
        let mut results = Context { call, ..self.context }.ask(IMPATIENT, &selects).await;
        for (portion, ends) in portions.iter().zip(ends) {
            let read = match &mut results {
                Ok(results) => {
                    take(results, &tables[portion.table], *portion, ends.is_some()).await
                }
                Err(error) => Err(error.clone()),
            };
            self.context.call.check()?;
            receive(portion.table, read.map_err(|error| unread(&error, call)));
        }
        Ok(())
    }

    /// A query for the first and last of each column of times, which a sample would miss.
    fn ends(&self, table: &Table) -> Option<String> {
        let (name, pages) = (
            &table.relation.sql_name,
            table.relation.survey.stored_bytes.unwrap_or(0) / PAGE_BYTES,
        );
        let has_pages =
            self.server_version >= 140_000 && table.relation.kind != Kind::PartitionedTable;
        let end = |column: &Column, which: &str, near: String| {
            let value = format!("SELECT {which}({})::text FROM {name}", column.sql_name);
            match () {
                () if has_ordered_index(table, column) => format!("({value})"),
                () if has_pages && pages > END_PAGES => format!("({value} WHERE ctid {near})"),
                () => "NULL::text".to_owned(),
            }
        };
        let both = |column| {
            let (first, last) = (
                format!("< '({END_PAGES},0)'"),
                format!(">= '({},0)'", pages.saturating_sub(END_PAGES)),
            );
            format!("{}, {}", end(column, "min", first), end(column, "max", last))
        };
        let ends: Vec<_> = table
            .definition
            .columns
            .iter()
            .filter(|it| it.family == Family::Time)
            .map(both)
            .collect();
        (!ends.is_empty()).then(|| format!("SELECT {}", ends.join(", ")))
    }
}

/// Whether the least and the greatest value of `column` cost next to nothing.
pub fn has_ordered_index(table: &Table, column: &Column) -> bool {
    let mut indexes = table.definition.indexes.iter();
    !table.definition.row_security
        && indexes.any(|it| {
            it.method == "btree"
                && it.predicate.is_none()
                && it.columns.first() == Some(&column.sql_name)
        })
}

async fn take(
    results: &mut Results,
    table: &Table,
    portion: Portion,
    has_ends: bool,
) -> Result<Sample> {
    let expected = (portion.expected_rows * 1.02) as usize;
    let mut columns: Vec<_> =
        table.definition.columns.iter().map(|it| Values::new(it, expected)).collect();
    if has_ends && let Some(row) = results.rows().await?.pop() {
        let times = table
            .definition
            .columns
            .iter()
            .zip(&mut columns)
            .filter(|(it, _)| it.family == Family::Time);
        for (at, (_, values)) in times.enumerate() {
            for end in [row.at::<Option<&str>>(2 * at)?, row.at(2 * at + 1)?].into_iter().flatten()
            {
                values.stretch_time(end.as_bytes());
            }
        }
    }
    let mut rows = 0;
    let is_finished = loop {
        match results.batch().await {
            Ok(Some(batch)) => batch.for_each_row(columns.len(), |cells| {
                rows += 1;
                columns.iter_mut().zip(cells).for_each(|(values, cell)| values.add(*cell));
                Ok(())
            })?,
            Ok(None) => break rows < portion.limit,
            // What came before the time ran out is a sample too.
            Err(error)
                if error.code() == ErrorCode::Timeout && rows as f64 >= *SAMPLE_ROWS.start() =>
            {
                break false;
            }
            Err(error) => return Err(error),
        }
    };
    if rows == 0 && portion.fraction.is_some() {
        return Err(Error::new(ErrorCode::Failed, "a sample of its pages held no row"));
    }
    columns.iter_mut().for_each(Values::finish);
    let estimated_rows =
        portion.fraction.filter(|_| is_finished).map(|fraction| (rows as f64 / fraction) as u64);
    Ok(Sample {
        rows,
        is_whole: is_finished && portion.fraction.is_none(),
        estimated_rows,
        columns,
    })
}

fn unread(error: &Error, call: &Call) -> Unread {
    match SqlState::from_code(error.sqlstate().unwrap_or_default()) {
        SqlState::LOCK_NOT_AVAILABLE => Unread::Locked,
        SqlState::UNDEFINED_TABLE => Unread::Dropped,
        _ if error.sqlstate().is_none() && call.check().is_err() => Unread::Budget,
        // The server's message may quote a value.
        state if error.sqlstate().is_some() => Unread::Failed(match state.code() {
            "22021" | "22P05" => "it holds text that is not valid in its encoding".to_owned(),
            code => format!("reading it fails with error {code}"),
        }),
        _ => Unread::Failed(error.to_string()),
    }
}

/// The catalog's estimate, or where that is missing or far behind the file, a guess from the size.
fn rows_of(table: &Table) -> f64 {
    let relation = &table.relation;
    let bytes = relation.survey.stored_bytes.unwrap_or(relation.estimated_bytes) as f64;
    match relation.estimated_rows.filter(|&rows| rows > 0) {
        Some(rows) if relation.estimated_bytes > 0 => {
            rows as f64 * (bytes / relation.estimated_bytes as f64).max(1.0)
        }
        Some(rows) => rows as f64,
        None => bytes / (32 + 8 * table.definition.columns.len()) as f64,
    }
}

/// The limit only guards against an estimate that is far too low.
fn whole(at: usize, table: &Table, spare_cells: f64) -> Portion {
    let expected_rows = rows_of(table);
    let spare = spare_cells / table.definition.columns.len() as f64;
    Portion {
        table: at,
        expected_rows,
        fraction: None,
        limit: (expected_rows * 1.25 + spare) as u64 + 1,
    }
}

fn portion(at: usize, table: &Table, affordable_rows: f64) -> Portion {
    let all = rows_of(table);
    let expected_rows = affordable_rows.clamp(*SAMPLE_ROWS.start(), *SAMPLE_ROWS.end());
    if all <= affordable_rows.max(expected_rows) {
        return whole(at, table, SMALL_CELLS);
    }
    Portion {
        table: at,
        expected_rows,
        fraction: Some(expected_rows / all),
        limit: (expected_rows * 1.5) as u64,
    }
}

impl Portion {
    fn sql(&self, table: &Table) -> String {
        let cells: Vec<_> = table.definition.columns.iter().map(cell).collect();
        let sample = self.fraction.map_or(String::new(), |it| {
            format!(" TABLESAMPLE SYSTEM ({:.6}) REPEATABLE (0)", it * 100.0)
        });
        format!(
            "SELECT {} FROM {} t{sample} LIMIT {}",
            cells.join(", "),
            table.relation.sql_name,
            self.limit
        )
    }
}

/// As much of a value as its profile needs, as text.
fn cell(column: &Column) -> String {
    let value = format!("t.{}", column.sql_name);
    match column.family {
        Family::Number | Family::Time | Family::Boolean | Family::Uuid => format!("{value}::text"),
        Family::Text => format!(
            "CASE WHEN octet_length({value}::text) > {MAX_VALUE_LENGTH} THEN left({value}::text, {MAX_VALUE_LENGTH}) ELSE {value}::text END"
        ),
        Family::Array | Family::Short => format!("left({value}::text, {MAX_VALUE_LENGTH})"),
        // A long member keeps only its kind.
        Family::Json => format!(
            "CASE WHEN pg_column_size({value}) <= {MAX_JSON_BYTES} THEN {value}::text \
             WHEN json_typeof({value}::json) = 'object' THEN (SELECT pg_catalog.json_object_agg(m.key, \
             CASE json_typeof(m.value) WHEN 'object' THEN '{{}}' WHEN 'array' THEN '[]' \
             WHEN 'string' THEN to_json(left(m.value #>> '{{}}', 100)) ELSE m.value END)::text \
             FROM json_each({value}::json) m) WHEN {value} IS NOT NULL THEN '' END"
        ),
        Family::Other => format!("CASE pg_catalog.num_nonnulls({value}) WHEN 1 THEN '' END"),
    }
}
