//! Reading each table once: the small ones whole, and the large ones in part.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::plan::{Allowance, MIN_SAMPLE_ROWS, Portion, Wanted, in_reading_order};
use super::rows::{Collector, Coverage, Sample, Tallies};
use super::summary::Summary;
use crate::catalog::Part;
use crate::control::Call;
use crate::db::Context;
use crate::db::read::Results;
use crate::error::{ErrorCode, Result};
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

struct Reader<'a> {
    allowance: Allowance,
    /// The families that have tables still to be read.
    families: HashMap<usize, Tallies<'a>>,
    samples: Samples,
}

/// `budget` ends the reading.
pub async fn read(context: Context<'_>, wanted: &[Wanted<'_>], budget: &Call) -> Result<Samples> {
    let (families, samples) = Default::default();
    let mut reader = Reader { allowance: Allowance::new(), families, samples };
    let mut queue = in_reading_order(wanted);
    queue.retain(|wanted| {
        let cause = Unread::foreseen(wanted.table)
            .or((!wanted.table.relation.is_stored).then_some(Unread::Foreign));
        reader.samples.unread.extend(cause.clone().map(|cause| (wanted.table.relation.oid, cause)));
        cause.is_none()
    });
    let mut rest = &queue[..];
    while !rest.is_empty() {
        let (portions, time) =
            reader.allowance.next(rest, budget.time_left().unwrap_or(Duration::MAX));
        let context = Context { call: &budget.part(time), ..context };
        match portions[..] {
            [portion] => reader.read_in_parts(context, portion).await,
            _ => reader.read_together(context, &portions).await,
        }
        rest = &rest[portions.len()..];
        reader.finish_families(wanted, rest);
    }
    context.call.check().map(|()| reader.samples)
}

async fn ask(context: Context<'_>, queries: Vec<String>) -> Result<Results> {
    context.ask(SETTINGS, &Vec::from_iter(queries.iter().map(|sql| (sql.as_str(), &[][..])))).await
}

impl<'a> Reader<'a> {
    async fn read_together(&mut self, context: Context<'_>, portions: &[Portion<'a>]) {
        let mut results =
            ask(context, portions.iter().map(|it| it.sql(&Part::default())).collect()).await;
        for portion in portions {
            let mut collector = Collector::new(portion.wanted.table, portion.expected_rows);
            let ended = match &mut results {
                Ok(results) => self.collect(results, portion, &mut collector).await,
                Err(error) => Err(error.clone()),
            };
            self.keep(portion, collector, ended, context.call);
        }
    }

    async fn read_in_parts(&mut self, context: Context<'_>, portion: Portion<'a>) {
        let (table, started) = (portion.wanted.table, Instant::now());
        let mut collector = Collector::new(table, portion.expected_rows);
        let read = async {
            for parts in context.parts(table).await?.chunks(PARTS_A_ROUND_TRIP) {
                let mut results =
                    ask(context, parts.iter().map(|part| portion.sql(part)).collect()).await?;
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
        self.allowance
            .note_speed(collector.rows as usize * table.columns().len(), started.elapsed());
        self.keep(&portion, collector, ended, context.call);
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

    fn keep(
        &mut self,
        portion: &Portion<'_>,
        collector: Collector<'_>,
        ended: Result<()>,
        call: &Call,
    ) {
        let has_enough_rows = collector.rows as f64 >= MIN_SAMPLE_ROWS;
        let coverage = match (ended, portion.fraction) {
            (Err(error), _) if error.code() == ErrorCode::Timeout && has_enough_rows => {
                Ok(Coverage::CutShort)
            }
            (Err(error), _) => Err(Unread::of(&error, call)),
            _ if collector.rows >= portion.limit => Ok(Coverage::CutShort),
            (_, Some(_)) if collector.rows == 0 => Err(Unread::EmptySample),
            (_, Some(fraction)) => Ok(Coverage::Pages(fraction)),
            (_, None) => Ok(Coverage::Whole),
        };
        let oid = portion.wanted.table.relation.oid;
        match coverage.map(|coverage| collector.finish(coverage)) {
            Ok(mut sample) => {
                if !self
                    .allowance
                    .spend(sample.columns.iter().map(|it| it.fingerprints.len()).sum())
                {
                    sample.forget_rows();
                }
                self.samples.read.insert(oid, sample);
            }
            Err(cause) => _ = self.samples.unread.insert(oid, cause),
        }
    }

    /// Sums up each family that has no table among `rest`.
    fn finish_families(&mut self, all: &[Wanted<'_>], rest: &[Wanted<'_>]) {
        let is_done =
            |&family: &usize, _: &mut Tallies<'_>| rest.iter().all(|it| it.family != Some(family));
        for (family, tallies) in self.families.extract_if(is_done) {
            let members = all.iter().filter(|wanted| wanted.family == Some(family));
            let samples =
                Vec::from_iter(members.map(|it| self.samples.read.get(&it.table.relation.oid)));
            self.samples.families.insert(family, tallies.of_family(&samples));
        }
    }
}
