//! What the rows say: what one is, how tables join, how values are spelled and where the traps are.

mod between;
mod dates;
mod discretion;
mod drift;
mod forms;
mod grain;
mod items;
mod joins;
mod json;
mod links;
mod print;
mod read;
mod side;
mod summary;
mod traps;
mod twins;
mod units;
mod values;

use std::collections::HashMap;
use std::time::Duration;

use serde::Serialize;
use tokio_postgres::types::Type;

pub use self::joins::Join;
pub use self::json::JsonField;
pub use self::links::MAX_CHAIN;
pub use self::read::Unread;
use self::read::{Reader, Sample, has_ordered_index};
pub use self::side::Side;
pub use self::summary::Profile;
use self::summary::Statistics;
pub use self::traps::Trap;
use self::values::Values;
use crate::catalog::privacy::Privacy;
use crate::catalog::{Column, Family, Table};
use crate::control::Call;
use crate::db::Context;
use crate::error::{ErrorCode, Result};

const STATISTICS: &str = include_str!("../../../sql/schema/statistics.sql");

/// How long after the budget the rows that were read may still be compared.
const OVERTIME: Duration = Duration::from_millis(400);
/// How many values of all tables keep their text once they are summed up, to name unmatched ones.
const KEPT_TEXTS: usize = 100_000;
/// More rows than this are worth showing only as a list of codes or names.
const MAX_UNNAMED_ROWS: u64 = 24;

#[derive(Debug, Default, Serialize)]
pub struct Findings {
    /// Whether `estimated_rows` is a count.
    pub rows_exact: bool,
    /// The names of the columns that tell one row from another.
    pub grain: Option<Vec<String>>,
    /// Whether a key or every row shows that, and not only a sample.
    pub grain_exact: bool,
    pub inferred_joins: Vec<Join>,
    pub cautions: Vec<Trap>,
    /// By a column's place, the most rows that share one value, where every row was read.
    #[serde(skip)]
    pub most_per_value: Vec<u64>,
    /// By the name of a column that points at its own table, the steps of the longest chain.
    #[serde(skip)]
    pub chains: HashMap<String, usize>,
    /// Every row of a tiny table that holds nothing personal.
    #[serde(skip)]
    pub rows: Vec<Vec<Option<String>>>,
}

impl Findings {
    pub fn is_stopped_copy(&self) -> bool {
        self.cautions.iter().any(|trap| trap.code == "stopped_copy")
    }
}

/// Fills in the findings and profiles of `tables`, and returns those that had rows and were not read.
/// `budget` ends the reading of rows. With none, not even statistics are read.
pub async fn profile(
    context: Context<'_>,
    server_version: u32,
    tables: &mut [Table],
    budget: Option<&Call>,
) -> Result<Vec<(usize, Unread)>> {
    let time = context
        .call
        .part(budget.and_then(Call::time_left).unwrap_or_default().saturating_add(OVERTIME));
    let mut samples: Vec<Option<Sample>> = tables.iter().map(|_| None).collect();
    let mut grains: Vec<Vec<usize>> =
        tables.iter().map(|table| table.declared_grain().unwrap_or_default()).collect();
    let (mut unread, mut summaries) = (Vec::new(), Vec::new());
    let mut repeated: Vec<Vec<(usize, Trap)>> = tables.iter().map(|_| Vec::new()).collect();
    for table in tables.iter_mut() {
        table.findings.grain_exact = table.declared_grain().is_some();
        table.findings.cautions.extend(traps::of_kind(table));
        if table.relation.is_empty() {
            (table.relation.estimated_rows, table.findings.rows_exact) = (Some(0), true);
        }
    }
    if let Some(budget) = budget {
        let has_rows = |&at: &usize| {
            tables[at].relation.can_sample
                && !tables[at].findings.rows_exact
                && !tables[at].definition.columns.is_empty()
        };
        let (locked, wanted): (Vec<_>, _) = (0..tables.len())
            .filter(has_rows)
            .partition(|&at| tables[at].relation.survey.is_locked);
        unread.extend(locked.into_iter().map(|at| (at, Unread::Locked)));
        let mut texts_left = KEPT_TEXTS;
        let receive = |at: usize, sample: Result<Sample, Unread>| match sample {
            Ok(mut sample) => {
                let Table { relation, definition, .. } = &tables[at];
                discretion::judge(&relation.name, &definition.columns, &mut sample.columns);
                if grains[at].is_empty() && sample.rows > 0 {
                    grains[at] = grain::infer(&tables[at], &sample, &time).unwrap_or_default();
                }
                let mut traps = traps::spellings(&tables[at], &sample);
                traps.extend(units::mixed(&tables[at], &sample));
                traps.extend(drift::traps(&tables[at], &sample));
                repeated[at] = traps::repeated_ids(&tables[at], &sample);
                if repeated[at].is_empty() {
                    traps.extend(twins::twins(&tables[at], &sample, &grains[at]));
                }
                let profiles = summarize(&tables[at], &sample);
                let rows = tiny_rows(&tables[at], &sample);
                summaries.push((at, profiles, traps, rows));
                sample.columns.iter_mut().for_each(|values| values.lighten(&mut texts_left));
                samples[at] = Some(sample);
            }
            Err(cause) => unread.push((at, cause)),
        };
        Reader { context, budget, server_version }.read(tables, wanted, receive).await?;
        estimate(context, tables, &samples).await?;
    }
    for (at, profiles, traps, rows) in summaries {
        let (table, Some(sample)) = (&mut tables[at], &samples[at]) else { continue };
        table
            .definition
            .columns
            .iter_mut()
            .zip(profiles)
            .for_each(|(column, profile)| column.profile = profile);
        table.findings.cautions.extend(traps);
        table.findings.rows = rows;
        count(table, sample);
    }
    between::compare(tables, samples, &grains, repeated, &time);
    Ok(unread)
}

fn summarize(table: &Table, sample: &Sample) -> Vec<Option<Profile>> {
    let profile = |(column, values)| {
        let profile = Profile::new(&table.relation.name, column, values, sample.is_whole);
        let has_ends = sample.estimated_rows.is_some() && column.family == Family::Time;
        let exact_range = sample.is_whole || has_ends && has_ordered_index(table, column);
        (sample.rows > 0).then_some(Profile { exact_range, ..profile })
    };
    table.definition.columns.iter().zip(&sample.columns).map(profile).collect()
}

fn tiny_rows(table: &Table, sample: &Sample) -> Vec<Vec<Option<String>>> {
    let columns = || table.definition.columns.iter().zip(&sample.columns);
    let is_plain = |(column, values): (&Column, &Values)| {
        let is_open = values.privacy == Privacy::Open;
        is_open && column.family != Family::Json && !values.has_long && !values.cells.is_empty()
    };
    if !sample.is_whole || !columns().all(is_plain) {
        return Vec::new();
    }
    let names_rows = |(column, values): (&Column, &Values)| {
        column.family == Family::Text && values.distinct.is_some_and(|it| it * 2 > sample.rows)
    };
    if sample.rows > MAX_UNNAMED_ROWS && !columns().any(names_rows) {
        return Vec::new();
    }
    let cell = |(column, values): (&Column, &Values), row: usize| {
        let value = values.cells[row].as_deref()?;
        let is_text = matches!(column.family, Family::Text | Family::Array | Family::Short);
        Some(if is_text { Privacy::Open.show(value).into_owned() } else { value.to_owned() })
    };
    (0..sample.rows as usize).map(|row| columns().map(|it| cell(it, row)).collect()).collect()
}

fn count(table: &mut Table, sample: &Sample) {
    let known = table.relation.estimated_rows.filter(|&rows| rows >= sample.rows);
    table.findings.rows_exact = sample.is_whole;
    table.findings.grain_exact |= sample.is_whole;
    table.relation.estimated_rows = match sample.estimated_rows {
        _ if sample.is_whole => Some(sample.rows),
        // The catalog's figure rests on more pages, unless it is stale or counts hidden rows.
        Some(measured) => {
            known.filter(|known| known.abs_diff(measured) * 10 < measured).or(Some(measured))
        }
        None => known,
    };
    if sample.is_whole {
        table.findings.most_per_value = sample.columns.iter().map(|values| values.most).collect();
    }
}

/// Profiles from the planner's statistics, for the tables that have no sample.
async fn estimate(
    context: Context<'_>,
    tables: &mut [Table],
    samples: &[Option<Sample>],
) -> Result<()> {
    let wanting = tables.iter_mut().zip(samples).filter(|(table, sample)| {
        sample.is_none() && !table.findings.rows_exact && table.relation.estimated_rows > Some(0)
    });
    let mut wanting: HashMap<u32, &mut Table> =
        wanting.map(|(table, _)| (table.relation.oid, table)).collect();
    if wanting.is_empty() {
        return Ok(());
    }
    let oids: Vec<u32> = wanting.keys().copied().collect();
    let call = context.call.part(OVERTIME * if oids.len() > 200 { 1 } else { 10 });
    let Ok(mut results) = Context { call: &call, ..context }
        .ask("", &[(STATISTICS, &[(&oids, Type::OID_ARRAY)])])
        .await
    else {
        return context.call.check();
    };
    loop {
        let statistics = match results.next().await {
            Ok(Some(row)) => row.at::<tokio_postgres::types::Json<Statistics>>(0)?.0,
            Err(error) if error.code() == ErrorCode::ConnectionLost => return Err(error),
            // These tables are already said to be unread, so a value that cannot be decoded costs nothing more.
            Ok(None) | Err(_) => return context.call.check(),
        };
        if let Some(Table { relation, definition, .. }) = wanting.get_mut(&statistics.oid)
            && let Some(column) =
                definition.columns.iter_mut().find(|it| it.name == statistics.column)
        {
            column.profile = Some(Profile::estimated(&relation.name, column, statistics));
        }
    }
}

/// To four places, but never 0 or 1 by rounding.
fn share(part: u64, whole: u64) -> f64 {
    match part {
        0 => 0.0,
        _ if part >= whole => 1.0,
        _ => ((part as f64 / whole as f64 * 1e4).round() / 1e4).clamp(0.0001, 0.9999),
    }
}
