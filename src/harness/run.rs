//! A run: the trials that its folder does not hold yet, each written as it ends.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::arm::Arm;
use super::attempt::Attempt;
use super::bench::Bench;
use super::driver::{Driver, external, model, replay};
use super::journal::{self, Journal};
use super::request::Request;
use super::schedule::{Slot, interleave};
use super::trial::{Abort, Trial};
use super::{suite_loader, verdicts};
use crate::error::Result;

/// A run that is ready to take its trials.
pub struct Run<'a> {
    request: &'a Request,
    arms: Vec<&'static Arm>,
    driver: Driver,
    bench: Bench,
    journal: Journal,
    /// The question, arm, run and delay of each trial in the journal.
    done: HashSet<(String, String, u32, u32)>,
}

impl<'a> Run<'a> {
    /// Tells `progress` of work that takes long.
    pub async fn prepare(request: &'a Request, progress: impl Fn(String)) -> Result<Self> {
        let suite = suite_loader::load(&request.suite, request.variation)?;
        let selection = request.select(&suite)?;
        let driver = Driver::prepare(request, &suite, &selection)?;
        let (journal, earlier) = Journal::open(&request.out)?;
        let bench = Bench::prepare(request, suite, &selection, &driver, &progress).await?;
        journal::check_conditions(&earlier, &bench.conditions, &request.out)?;
        let done =
            earlier.into_iter().map(|trial| (trial.question, trial.arm, trial.run, trial.rtt_ms));
        Ok(Self { request, arms: selection.arms, driver, bench, journal, done: done.collect() })
    }

    /// Files that the expected answers were computed from, but that no arm can see.
    pub fn unstored(&self) -> &[PathBuf] {
        self.bench.stage.snapshot.as_ref().map_or(&[], |snapshot| &snapshot.unstored)
    }

    /// Where outside agents call.
    pub fn socket(&self) -> Option<&Path> {
        match &self.driver {
            Driver::External(desk) => Some(desk.path()),
            Driver::Replay(_) | Driver::Model(_) => None,
        }
    }

    pub fn done(&self) -> u64 {
        self.done.len() as u64
    }

    pub fn left(&self) -> u64 {
        self.remaining().iter().map(|slot| slot.tasks.len() as u64).sum()
    }

    fn remaining(&self) -> Vec<Slot<'_>> {
        let mut slots = interleave(&self.bench.stage.tasks, &self.arms, self.request);
        let mut taken = self.done.clone();
        // Inserting also drops the doubles of an arm or a delay that was named twice.
        slots.retain(|Slot { tasks, arm, run, rtt_ms }| {
            taken.insert((tasks[0].question.id.clone(), arm.name.into(), *run, *rtt_ms))
        });
        slots
    }

    /// Calls `ended` each time that a trial is on record.
    pub async fn take(self, ended: impl Fn()) -> Result<()> {
        let (bench, slots, planned) = (&self.bench, self.remaining(), self.done() + self.left());
        let record = |mut trials: Vec<Trial>| {
            trials.iter_mut().for_each(|trial| trial.planned = planned);
            self.journal.append(&trials).map(|()| trials.iter().for_each(|_| ended()))
        };
        match &self.driver {
            Driver::Replay(plans) => {
                in_turn(
                    bench,
                    slots,
                    record,
                    async |attempt| Ok(replay::take(attempt, plans).await),
                )
                .await
            }
            Driver::Model(chat) => {
                in_turn(bench, slots, record, async |attempt| model::take(attempt, chat).await)
                    .await
            }
            Driver::External(desk) => external::serve(desk, bench, slots, record).await,
        }?;
        match &bench.stage.snapshot {
            Some(snapshot) => snapshot.check_frozen(&bench.stage.server).await,
            None => Ok(()),
        }
    }
}

/// One trial at a time, so that none slows another.
async fn in_turn(
    bench: &Bench,
    slots: Vec<Slot<'_>>,
    record: impl Fn(Vec<Trial>) -> Result<()>,
    take: impl AsyncFn(&mut Attempt<'_>) -> Result<Result<String, Abort>>,
) -> Result<()> {
    for slot in slots {
        let mut attempt = Attempt::begin(bench, slot).await?;
        let answer = match attempt.check_started() {
            Ok(()) => take(&mut attempt).await?,
            Err(abort) => Err(abort),
        };
        record(verdicts::finish(bench, attempt, &answer).await?)?;
    }
    Ok(())
}
