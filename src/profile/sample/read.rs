//! Reading each table once: the small ones whole, and the large ones in part.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::plan::{Allowance, MIN_SAMPLE_ROWS, Portion, Wanted};
use super::rows::{Collector, Coverage, Sample, Tallies};
use super::summary::{Evidence, Summary};
use crate::catalog::Part;
use crate::control::Call;
use crate::db::Context;
use crate::db::read::Results;
use crate::error::{Error, ErrorCode, Result};
use crate::profile::remark::Unread;

/// A table that was locked since the survey must not hold up those behind it.
const SETTINGS: &str = "SET LOCAL lock_timeout = 50; SET LOCAL synchronize_seqscans = off;";
/// Queries that are queued when the time ends must each be cancelled.
const PARTS_A_ROUND_TRIP: usize = 4;

#[derive(Default)]
pub struct Samples {
    /// By oid.
    pub read: HashMap<u32, Sample>,
    pub unread: HashMap<u32, Unread>,
    /// By the family's number, its columns over all the rows that were read of its tables.
    pub families: HashMap<usize, Vec<Summary>>,
}

pub struct Reader<'a> {
    context: Context<'a>,
    server_version: u32,
    allowance: Allowance,
    /// The families that have tables still to be read.
    families: HashMap<usize, Tallies<'a>>,
    samples: Samples,
}

impl<'a> Reader<'a> {
    pub fn new(context: Context<'a>, server_version: u32) -> Self {
        let (families, samples) = Default::default();
        Self { context, server_version, allowance: Allowance::new(), families, samples }
    }

    pub async fn read(mut self, wanted: &[Wanted<'a>], budget: &Call) -> Result<Samples> {
        let mut queue = in_reading_order(wanted);
        queue.retain(|Wanted { table, .. }| {
            let cause = match &table.relation {
                relation if relation.storage.is_locked => Unread::Locked,
                relation if !relation.is_stored => Unread::Foreign,
                _ => return true,
            };
            self.samples.unread.insert(table.relation.oid, cause);
            false
        });
        let mut rest = &queue[..];
        while !rest.is_empty() {
            let time_left = budget.time_left().unwrap_or(Duration::MAX);
            let (portions, time) = self.allowance.next(rest, time_left);
            rest = &rest[portions.len()..];
            let call = budget.part(time);
            match portions[..] {
                _ if time_left.is_zero() => {
                    portions.iter().for_each(|portion| self.keep(portion, Err(Unread::Budget)));
                }
                [portion] => self.read_alone(portion, &call).await,
                _ => self.read_together(&portions, &call).await,
            }
            self.context.call.check()?;
            self.finish_families(wanted, rest);
        }
        Ok(self.samples)
    }

    async fn read_together(&mut self, portions: &[Portion<'a>], call: &Call) {
        let queries = Vec::from_iter(portions.iter().map(|it| it.sql(&Part::default())));
        let mut results = self.ask(&queries, call).await;
        for portion in portions {
            let mut collector = Collector::new(portion.wanted.table, portion.expected_rows);
            let ended = match &mut results {
                Ok(results) => self.collect(results, portion, &mut collector).await,
                Err(error) => Err(error.clone()),
            };
            self.keep(portion, sample(portion, collector, ended, call));
        }
    }

    async fn read_alone(&mut self, portion: Portion<'a>, call: &Call) {
        let (table, started) = (portion.wanted.table, Instant::now());
        let parts = match (Context { call, ..self.context }).parts(table).await {
            Ok(Some(parts)) => parts,
            Ok(None) => return self.keep(&portion, Err(Unread::TooManyLocks)),
            Err(error) => return self.keep(&portion, Err(Unread::of(&error, call))),
        };
        let mut collector = Collector::new(table, portion.expected_rows);
        let mut exact_ends = Vec::new();
        let read = async {
            if let Some(sql) = portion.ends_sql(self.server_version) {
                for row in self.ask(&[sql], call).await?.rows().await? {
                    let (column, time) = (row.at::<i32>(0)? as usize, row.at::<Option<&str>>(1)?);
                    time.into_iter().for_each(|time| collector.add_end(column, time));
                    exact_ends.extend(row.at::<bool>(2)?.then_some(column));
                }
            }
            for parts in parts.chunks(PARTS_A_ROUND_TRIP) {
                let queries = Vec::from_iter(parts.iter().map(|part| portion.sql(part)));
                let mut results = self.ask(&queries, call).await?;
                for _ in parts {
                    self.collect(&mut results, &portion, &mut collector).await?;
                }
                if collector.rows >= portion.limit {
                    break;
                }
            }
            Ok(())
        };
        let ended = read.await;
        let mut sample = sample(&portion, collector, ended, call);
        if let Ok(sample) = &mut sample {
            for &column in &exact_ends {
                let summary = &mut sample.columns[column].summary;
                summary.range_exact = summary.range.is_some();
            }
            self.allowance
                .note_speed(sample.rows as usize * sample.columns.len(), started.elapsed());
        }
        self.keep(&portion, sample);
    }

    async fn ask(&self, queries: &[String], call: &Call) -> Result<Results> {
        let selects = Vec::from_iter(queries.iter().map(|sql| (sql.as_str(), &[][..])));
        Context { call, ..self.context }.ask(SETTINGS, &selects).await
    }

    /// Takes in the rows of the next query.
    async fn collect(
        &mut self,
        results: &mut Results,
        portion: &Portion<'a>,
        collector: &mut Collector<'a>,
    ) -> Result<()> {
        let Wanted { table, family, .. } = portion.wanted;
        let mut family =
            family.map(|it| self.families.entry(it).or_insert_with(|| Tallies::new(table)));
        while let Some(batch) = results.batch().await? {
            batch.for_each_row(table.columns().len(), |cells| {
                if collector.rows < portion.limit {
                    collector.add(cells, family.as_deref_mut());
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn keep(&mut self, portion: &Portion<'_>, sample: Result<Sample, Unread>) {
        let oid = portion.wanted.table.relation.oid;
        match sample {
            Ok(mut sample) => {
                let cells = sample.columns.iter().map(|column| column.fingerprints.len()).sum();
                if !self.allowance.spend(cells) {
                    sample.columns.iter_mut().for_each(|column| column.fingerprints = Vec::new());
                }
                self.samples.read.insert(oid, sample);
            }
            Err(cause) => drop(self.samples.unread.insert(oid, cause)),
        }
    }

    /// Sums up each family that has no table among `rest`.
    fn finish_families(&mut self, all: &[Wanted<'_>], rest: &[Wanted<'_>]) {
        let is_done =
            |&family: &usize, _: &mut Tallies<'_>| rest.iter().all(|it| it.family != Some(family));
        for (family, tallies) in self.families.extract_if(is_done) {
            let members = all.iter().filter(|wanted| wanted.family == Some(family));
            let coverages = Vec::from_iter(members.map(|wanted| {
                let sample = self.samples.read.get(&wanted.table.relation.oid);
                sample.map_or(Coverage::CutShort, |sample| sample.coverage)
            }));
            let evidence = Evidence {
                is_whole: coverages.iter().all(|&coverage| coverage == Coverage::Whole),
                is_spread: !coverages.contains(&Coverage::CutShort),
                distinct: None,
            };
            self.samples.families.insert(family, tallies.summaries(evidence));
        }
    }
}

/// The smallest first, and glances last. A family stays together, so that its tallies are soon let go.
fn in_reading_order<'a>(wanted: &[Wanted<'a>]) -> Vec<Wanted<'a>> {
    let mut largest = HashMap::<usize, u64>::new();
    for (family, cells) in wanted.iter().filter_map(|it| Some((it.family?, it.cells() as u64))) {
        largest.entry(family).and_modify(|most| *most = cells.max(*most)).or_insert(cells);
    }
    let mut queue = wanted.to_vec();
    queue.sort_by_cached_key(|it| {
        let cells = it.cells() as u64;
        (it.is_glance, it.family.map_or(cells, |family| largest[&family]), it.family, cells)
    });
    queue
}

fn sample(
    portion: &Portion<'_>,
    collector: Collector<'_>,
    ended: Result<(), Error>,
    call: &Call,
) -> Result<Sample, Unread> {
    let coverage = match (ended, portion.fraction) {
        (Err(error), _)
            if error.code() != ErrorCode::Timeout || (collector.rows as f64) < MIN_SAMPLE_ROWS =>
        {
            return Err(Unread::of(&error, call));
        }
        (Err(_), _) => Coverage::CutShort,
        _ if collector.rows >= portion.limit => Coverage::CutShort,
        (_, Some(_)) if collector.rows == 0 => return Err(Unread::EmptySample),
        (_, Some(fraction)) => Coverage::Pages(fraction),
        (_, None) => Coverage::Whole,
    };
    Ok(collector.finish(coverage))
}
