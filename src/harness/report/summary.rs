//! Trials → one cell for each question, arm and round-trip time, and the arms compared.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::comparison::{ArmCosts, Comparison, Finding, LEAST_RUNS, Sample};
use super::statistics::{Estimate, geometric_mean, median, quantile, wilson};
use crate::harness::arm::ARMS;
use crate::harness::driver::REPLAY;
use crate::harness::suite::Tier;
use crate::harness::trial::{Conditions, Trial, Upkeep};
use crate::text::{count, one_line};

#[derive(Serialize)]
pub struct Summary {
    pub driver: String,
    /// What a passing trial shows: a replay has no agent that could be accurate.
    pub passing_means: &'static str,
    pub trials: u64,
    pub planned: u64,
    pub conditions: Conditions,
    pub arms: Vec<ArmSize>,
    pub rtts_ms: BTreeSet<u32>,
    pub cells: Vec<Cell>,
    pub duels: Vec<Duel>,
    pub failures: Vec<Failure>,
    /// The most questions that one investigation had.
    pub together: u32,
    pub costs: Vec<ArmCosts>,
    pub comparisons: Vec<Comparison>,
}

#[derive(Serialize)]
pub struct ArmSize {
    pub name: String,
    pub source_lines: Option<u64>,
    pub prompt_bytes: u64,
    pub upkeep: Option<Upkeep>,
}

/// The loop's times are of the passing trials, so that failing quickly wins nothing. The other
/// figures are medians of all trials. Questions that were asked together share the costs equally.
#[derive(Serialize)]
pub struct Cell {
    pub question: String,
    pub tier: Tier,
    pub reads: Option<u64>,
    pub arm: String,
    pub rtt_ms: u32,
    pub trials: u64,
    pub passed: u64,
    pub pass_low: f64,
    pub pass_high: f64,
    pub loop_ms: Option<f64>,
    pub loop_ms_min: Option<f64>,
    pub loop_ms_q1: Option<f64>,
    pub loop_ms_q3: Option<f64>,
    pub loop_ms_max: Option<f64>,
    pub tool_ms: Option<f64>,
    pub model_ms: Option<f64>,
    pub setup_ms: Option<f64>,
    pub tool_calls: Option<f64>,
    pub failed_calls: Option<f64>,
    pub output_bytes: Option<f64>,
    pub tokens: Option<f64>,
    pub db_round_trips: Option<f64>,
    pub db_bytes: Option<f64>,
    #[serde(skip)]
    pub tags: Vec<String>,
    #[serde(skip)]
    loops_ms: Vec<f64>,
}

/// One arm's loop time against another's, question by question.
#[derive(Default, Serialize)]
pub struct Duel {
    pub rtt_ms: u32,
    pub arm: String,
    pub against: String,
    pub wins: u64,
    pub ties: u64,
    pub losses: u64,
    pub too_few_runs: u64,
    /// The geometric mean of the arm's time over the other's, where both passed.
    pub time_ratio: Option<f64>,
}

#[derive(Serialize)]
pub struct Failure {
    pub question: String,
    pub arm: String,
    pub reason: String,
    pub trials: u64,
}

/// The order of [`ARMS`], and then any that another release wrote.
pub fn arm_order(name: &str) -> (usize, &str) {
    (ARMS.iter().position(|arm| arm.name == name).unwrap_or(ARMS.len()), name)
}

impl Summary {
    /// `trials` is not empty.
    pub fn of(trials: &[Trial]) -> Self {
        let mut groups: BTreeMap<_, Vec<&Trial>> = BTreeMap::new();
        let mut arms = BTreeMap::new();
        let mut failures: BTreeMap<_, u64> = BTreeMap::new();
        for trial in trials {
            let Trial { tier, question, arm, source_lines, prompt_bytes, .. } = trial;
            groups.entry((trial.rtt_ms, tier, question, arm_order(arm))).or_default().push(trial);
            let size = ArmSize {
                name: arm.clone(),
                source_lines: *source_lines,
                prompt_bytes: *prompt_bytes,
                upkeep: trial.upkeep,
            };
            arms.insert(arm_order(arm), size);
            if !trial.correct {
                *failures.entry((question, arm, &trial.failure)).or_default() += 1;
            }
        }
        let failure =
            |((question, arm, reason), trials): ((&String, &String, &Option<String>), u64)| {
                Failure {
                    question: question.clone(),
                    arm: arm.clone(),
                    reason: reason.clone().unwrap_or_default(),
                    trials,
                }
            };
        let first = &trials[0];
        let mut summary = Self {
            driver: first.driver.clone(),
            passing_means: if first.driver == REPLAY { "plans verified" } else { "correct" },
            trials: trials.len() as u64,
            planned: trials[trials.len() - 1].planned,
            conditions: first.conditions.clone(),
            arms: arms.into_values().collect(),
            rtts_ms: trials.iter().map(|trial| trial.rtt_ms).collect(),
            cells: groups.values().map(|group| Cell::of(group)).collect(),
            duels: Vec::new(),
            failures: failures.into_iter().map(failure).collect(),
            together: trials
                .iter()
                .filter_map(|it| Some(it.together.as_ref()?.questions))
                .max()
                .unwrap_or(1),
            costs: Vec::new(),
            comparisons: Vec::new(),
        };
        for &rtt_ms in &summary.rtts_ms {
            for (position, arm) in summary.arms.iter().enumerate() {
                let ours = Sample::of(trials, &arm.name, rtt_ms);
                summary.costs.push(ours.costs());
                for other in &summary.arms[position + 1..] {
                    summary.comparisons.push(ours.against(&Sample::of(
                        trials,
                        &other.name,
                        rtt_ms,
                    )));
                    // Questions that were asked together have no time of their own.
                    if summary.together == 1 {
                        summary.duels.push(summary.duel(&arm.name, &other.name, rtt_ms));
                    }
                }
            }
        }
        summary
    }

    pub fn cells<'a>(
        &'a self,
        arm: &'a str,
        rtt_ms: u32,
    ) -> impl Iterator<Item = &'a Cell> + Clone {
        self.cells.iter().filter(move |cell| cell.arm == arm && cell.rtt_ms == rtt_ms)
    }

    /// One cell for each question, in order.
    pub fn questions(&self, rtt_ms: u32) -> Vec<&Cell> {
        let mut cells: Vec<_> = self.cells.iter().filter(|cell| cell.rtt_ms == rtt_ms).collect();
        cells.dedup_by(|a, b| a.question == b.question);
        cells
    }

    /// Over the questions that every arm passed at every delay, so that all are timed on equal work.
    pub fn typical_loop_ms(&self, arm: &str, rtt_ms: u32) -> Option<f64> {
        let passed_by_all = |question: &str| {
            let timed =
                self.cells.iter().filter(|cell| cell.question == question && cell.passed > 0);
            timed.count() == self.arms.len() * self.rtts_ms.len()
        };
        let shared = self.cells(arm, rtt_ms).filter(|cell| passed_by_all(&cell.question));
        geometric_mean(shared.filter_map(|cell| cell.loop_ms))
    }

    fn duel(&self, arm: &str, against: &str, rtt_ms: u32) -> Duel {
        let mut duel = Duel { rtt_ms, arm: arm.into(), against: against.into(), ..Duel::default() };
        let mut ratios = Vec::new();
        for ours in self.cells(arm, rtt_ms) {
            let Some(theirs) =
                self.cells(against, rtt_ms).find(|cell| cell.question == ours.question)
            else {
                continue;
            };
            ratios.extend(ours.loop_ms.zip(theirs.loop_ms).map(|(ours, theirs)| ours / theirs));
            *match ours.against(theirs) {
                Finding::Win => &mut duel.wins,
                Finding::Tie => &mut duel.ties,
                Finding::Loss => &mut duel.losses,
                Finding::TooFewRuns => &mut duel.too_few_runs,
            } += 1;
        }
        Duel {
            time_ratio: geometric_mean(ratios.into_iter().filter(|ratio| ratio.is_finite())),
            ..duel
        }
    }

    pub fn title(&self) -> String {
        let suite = self.conditions.get("suite").map_or("", |suite| {
            suite.rsplit_once(", ").map_or(suite.as_str(), |(name, _digest)| name)
        });
        one_line(&format!("{suite} · {} · {}", self.driver, count(self.trials, "trial")))
            .into_owned()
    }

    /// What a reader must know before the numbers.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = vec![
            match self.driver.as_str() {
                REPLAY => "A replay runs stored plans with no model. It measures the tools, not an agent.",
                "external" => "Model time is all time between calls, the outside agent's own overhead included.",
                _ => "The loop runs from the prompt until the last tool call returns.",
            }
            .to_owned(),
        ];
        if self.together > 1 {
            caveats.push(format!(
                "An investigation is up to {} questions put to one agent at once, the same for every arm.",
                self.together
            ));
        }
        if self.cells.iter().any(|cell| cell.trials < LEAST_RUNS as u64) {
            caveats.push(format!(
                "Too few runs: a win or a loss takes at least {LEAST_RUNS} of each question."
            ));
        }
        if self.trials < self.planned {
            caveats.push(format!(
                "This run is incomplete: {} of {} trials.",
                self.trials, self.planned
            ));
        }
        if self.conditions.get("build").is_some_and(|build| build.ends_with("debug")) {
            caveats.push("These times are of a debug build. Measure with a release build.".into());
        }
        caveats
    }
}

impl Cell {
    fn of(trials: &[&Trial]) -> Self {
        let first = trials[0];
        let passing = || trials.iter().filter(|trial| trial.correct);
        let loops_ms = Vec::from_iter(passing().map(|trial| trial.loop_ms * trial.share()));
        let loop_ms = |fraction| quantile(loops_ms.iter().copied(), fraction);
        let of_all = |measure: fn(&Trial) -> Option<f64>| {
            median(trials.iter().filter_map(|trial| Some(measure(trial)? * trial.share())))
        };
        let (passed, total) = (passing().count() as u64, trials.len() as u64);
        let (pass_low, pass_high) = wilson(passed, total);
        Self {
            question: first.question.clone(),
            tier: first.tier,
            reads: first.reads,
            arm: first.arm.clone(),
            rtt_ms: first.rtt_ms,
            trials: total,
            passed,
            pass_low,
            pass_high,
            loop_ms: loop_ms(0.5),
            loop_ms_min: loop_ms(0.0),
            loop_ms_q1: loop_ms(0.25),
            loop_ms_q3: loop_ms(0.75),
            loop_ms_max: loop_ms(1.0),
            tool_ms: median(passing().map(|trial| trial.tool_ms * trial.share())),
            model_ms: median(passing().filter_map(|trial| Some(trial.model_ms? * trial.share()))),
            setup_ms: of_all(|trial| Some(trial.setup_ms)),
            tool_calls: of_all(|trial| Some(trial.tool_calls as f64)),
            failed_calls: of_all(|trial| Some(trial.failed_calls as f64)),
            output_bytes: of_all(|trial| Some(trial.output_bytes as f64)),
            tokens: of_all(|trial| Some(trial.usage.tokens()? as f64)),
            db_round_trips: of_all(|trial| Some(trial.db_round_trips as f64)),
            db_bytes: of_all(|trial| Some(trial.db_bytes as f64)),
            tags: first.tags.clone(),
            loops_ms,
        }
    }

    fn against(&self, other: &Self) -> Finding {
        let fewest = |count: fn(&Self) -> u64| count(self).min(count(other)) as usize;
        if fewest(|cell| cell.trials) < LEAST_RUNS {
            Finding::TooFewRuns
        } else if self.pass_low > other.pass_high {
            Finding::Win
        } else if other.pass_low > self.pass_high {
            Finding::Loss
        } else if fewest(|cell| cell.passed) < LEAST_RUNS {
            Finding::TooFewRuns
        } else {
            Finding::of_ratio(Estimate::ratio(&self.loops_ms, &other.loops_ms))
        }
    }
}
