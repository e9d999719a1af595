//! A run: the trials that its folder does not hold yet, each written as it ends.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::arm::{ARMS, Arm, Tool};
use super::attempt::{Abort, Attempt, Limits};
use super::bench::Bench;
use super::driver::chat::{Budget, Endpoint};
use super::driver::{Choice, Driver, external, model, replay};
use super::journal::{self, Journal};
use super::rag::EmbeddingModel;
use super::schedule::{Slot, interleave};
use super::suite::{Question, Suite, Variation};
use super::trial::Trial;
use crate::error::{Error, ErrorCode, Result};

const MAX_TRIALS: usize = 1_000_000;

pub struct Request {
    pub suite: PathBuf,
    pub plans: Option<PathBuf>,
    pub corpus: Option<PathBuf>,
    /// Overrides the size of a generated corpus.
    pub pages: Option<u32>,
    pub variation: Variation,
    pub database: Option<String>,
    pub out: PathBuf,
    pub driver: Choice,
    pub judge: Option<Endpoint>,
    pub budget: Budget,
    pub embedding: EmbeddingModel,
    /// Empty means all that suit the suite and need no model.
    pub arms: Vec<&'static Arm>,
    /// Empty means all.
    pub questions: Vec<String>,
    /// The most questions in one investigation.
    pub together: u32,
    pub runs: u32,
    pub rtts_ms: Vec<u32>,
    pub seed: u64,
    pub limits: Limits,
    pub no_sandbox: bool,
    pub psql: Option<PathBuf>,
}

/// What a request asks for of its suite.
pub(super) struct Selection {
    pub questions: Vec<Question>,
    pub arms: Vec<&'static Arm>,
}

impl Selection {
    pub fn uses(&self, tool: Tool) -> bool {
        self.arms.iter().any(|arm| arm.tool == tool)
    }
}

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

impl Request {
    pub(super) fn plans(&self) -> PathBuf {
        self.plans.clone().unwrap_or_else(|| self.suite.with_extension("plans.toml"))
    }

    fn select(&self, suite: &Suite) -> Result<Selection> {
        let suited = || ARMS.iter().filter(|arm| arm.suits(&suite.subject));
        if let Some(unsuited) = self.arms.iter().find(|arm| !arm.suits(&suite.subject)) {
            let names = Vec::from_iter(suited().map(|arm| arm.name)).join(", ");
            return Err(Error::usage(format!("the arm {} cannot take this suite", unsuited.name))
                .with_hint(format!("choose among {names}")));
        }
        let arms = match self.arms[..] {
            [] => suited().filter(|arm| arm.is_default).collect(),
            _ => self.arms.clone(),
        };
        let ids: Vec<&str> = suite.questions.iter().map(|question| &*question.id).collect();
        if let Some(unknown) = self.questions.iter().find(|id| !ids.contains(&id.as_str())) {
            return Err(Error::usage(format!("the suite has no question {unknown}"))
                .with_hint(format!("it has {}", ids.join(", "))));
        }
        let wanted = |question: &&Question| {
            self.questions.is_empty() || self.questions.contains(&question.id)
        };
        let questions: Vec<_> = suite.questions.iter().filter(wanted).cloned().collect();
        if let Some(judged) = questions.iter().find(|question| question.rubric.is_some())
            && self.judge.is_none()
            && !matches!(self.driver, Choice::Replay)
        {
            return Err(Error::usage(format!("question {} has a rubric", judged.id))
                .with_hint("name a model with --judge, or leave it out with --questions"));
        }
        let trials = questions.len() * arms.len() * self.rtts_ms.len() * self.runs as usize;
        if trials > MAX_TRIALS {
            let message = format!("{trials} trials are more than the {MAX_TRIALS} of one run");
            return Err(Error::new(ErrorCode::Limit, message).with_hint("lower --runs"));
        }
        Ok(Selection { questions, arms })
    }
}

impl<'a> Run<'a> {
    /// Tells `progress` of work that takes long.
    pub async fn prepare(request: &'a Request, progress: impl Fn(String)) -> Result<Self> {
        let suite = Suite::load(&request.suite, request.variation)?;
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
        record(bench.finish(attempt, &answer).await?)?;
    }
    Ok(())
}
