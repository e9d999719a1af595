//! Trials → each arm's figures with their intervals, and what the runs show of one arm against another.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::statistics::{Estimate, mean};
use crate::harness::trial::Trial;

/// With fewer, no difference is called.
pub const LEAST_RUNS: usize = 3;
/// Figures closer than this are a tie, however steady the runs.
pub const TIE_RATIO: f64 = 1.1;

/// Of one investigation, which is one question unless they were asked together.
#[derive(Serialize)]
pub struct Costs<T> {
    pub tool_calls: T,
    pub output_bytes: T,
    pub loop_ms: T,
}

impl<T> Costs<T> {
    fn of(figure: impl Fn(fn(&Trial) -> f64) -> T) -> Self {
        Self {
            tool_calls: figure(|trial| trial.tool_calls as f64),
            // A ratio needs something to divide by.
            output_bytes: figure(|trial| trial.output_bytes.max(1) as f64),
            loop_ms: figure(|trial| trial.loop_ms),
        }
    }
}

#[derive(Serialize)]
pub struct ArmCosts {
    pub arm: String,
    pub rtt_ms: u32,
    pub investigations: usize,
    #[serde(flatten)]
    pub costs: Costs<Option<Estimate>>,
}

/// The first arm's result against the second's.
#[derive(Clone, Copy, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    Win,
    Loss,
    /// The runs do not tell the two apart.
    Tie,
    TooFewRuns,
}

#[derive(Serialize)]
pub struct Difference {
    #[serde(flatten)]
    pub estimate: Option<Estimate>,
    pub finding: Finding,
}

#[derive(Serialize)]
pub struct Comparison {
    pub arm: String,
    pub against: String,
    pub rtt_ms: u32,
    /// The first arm's minus the second's.
    pub pass_rate: Difference,
    /// The first arm's over the second's.
    #[serde(flatten)]
    pub ratios: Costs<Difference>,
}

/// One arm's trials at one delay.
pub struct Sample<'a> {
    arm: &'a str,
    rtt_ms: u32,
    trials: Vec<&'a Trial>,
}

impl<'a> Sample<'a> {
    pub fn of(trials: &'a [Trial], arm: &'a str, rtt_ms: u32) -> Self {
        let own = trials.iter().filter(|trial| trial.arm == arm && trial.rtt_ms == rtt_ms);
        Self { arm, rtt_ms, trials: own.collect() }
    }

    /// By run and first question. One with no right answer is left out: failing quickly wins nothing.
    fn investigations(&self) -> BTreeMap<(u32, &str), &Trial> {
        let passing = self.trials.iter().filter(|trial| trial.correct);
        passing.map(|&trial| ((trial.run, trial.investigation()), trial)).collect()
    }

    fn pass_rates<K: Ord>(&self, group: fn(&'a Trial) -> K) -> BTreeMap<K, f64> {
        let mut outcomes: BTreeMap<K, Vec<f64>> = BTreeMap::new();
        for &trial in &self.trials {
            outcomes.entry(group(trial)).or_default().push(trial.correct.into());
        }
        outcomes.into_iter().filter_map(|(key, all)| Some((key, mean(all)?))).collect()
    }

    /// Our pass rate minus `other`'s, paired by `group`.
    fn gap<K: Ord>(&self, other: &Self, group: fn(&'a Trial) -> K) -> Option<Estimate> {
        let (ours, theirs) = (self.pass_rates(group), other.pass_rates(group));
        Estimate::of(ours.iter().filter_map(|(key, rate)| Some(rate - theirs.get(key)?)))
    }

    fn runs(&self) -> usize {
        BTreeSet::from_iter(self.trials.iter().map(|trial| trial.run)).len()
    }

    pub fn costs(&self) -> ArmCosts {
        let taken = self.investigations();
        let costs = Costs::of(|cost| Estimate::geometric(taken.values().map(|trial| cost(trial))));
        ArmCosts { arm: self.arm.into(), rtt_ms: self.rtt_ms, investigations: taken.len(), costs }
    }

    pub fn against(&self, other: &Self) -> Comparison {
        // The runs of one question tend to fail alike, and so do the questions of one investigation.
        // Neither are independent trials, so the wider of the two intervals holds.
        let by_question = self.gap(other, |trial| &trial.question);
        let by_investigation = self.gap(other, |trial| (trial.run, trial.investigation()));
        let width = |gap: &Estimate| gap.interval.map_or(f64::INFINITY, |[low, high]| high - low);
        let gaps = by_question.into_iter().chain(by_investigation);
        let gap = gaps.max_by(|one, other| width(one).total_cmp(&width(other)));
        let right = match gap.and_then(|gap| gap.interval) {
            _ if self.runs().min(other.runs()) < LEAST_RUNS => Finding::TooFewRuns,
            Some([low, _]) if low > 0.0 => Finding::Win,
            Some([_, high]) if high < 0.0 => Finding::Loss,
            _ => Finding::Tie,
        };

        let (ours, theirs) = (self.investigations(), other.investigations());
        let pairs = ours.iter().filter_map(|(key, &trial)| Some((trial, *theirs.get(key)?)));
        let runs = BTreeSet::from_iter(pairs.clone().map(|(trial, _)| trial.run)).len();
        let ratios = Costs::of(|cost| {
            let estimate = Estimate::geometric(pairs.clone().map(|(a, b)| cost(a) / cost(b)));
            let finding = match (Finding::of_ratio(estimate), right) {
                _ if runs < LEAST_RUNS => Finding::TooFewRuns,
                // Being cheaper is no win for an arm that is right less often.
                (Finding::Win, Finding::Loss) | (Finding::Loss, Finding::Win) => Finding::Tie,
                (finding, _) => finding,
            };
            Difference { estimate, finding }
        });
        Comparison {
            arm: self.arm.into(),
            against: other.arm.into(),
            rtt_ms: self.rtt_ms,
            pass_rate: Difference { estimate: gap, finding: right },
            ratios,
        }
    }
}

impl Finding {
    /// Of a cost, where less is better.
    pub fn of_ratio(ratio: Option<Estimate>) -> Self {
        match ratio {
            Some(Estimate { value, interval: Some([_, high]) })
                if high < 1.0 && value * TIE_RATIO < 1.0 =>
            {
                Self::Win
            }
            Some(Estimate { value, interval: Some([low, _]) })
                if low > 1.0 && value > TIE_RATIO =>
            {
                Self::Loss
            }
            _ => Self::Tie,
        }
    }
}
