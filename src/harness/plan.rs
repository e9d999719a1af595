//! Stored commands for each question and arm.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::arm::Arm;
use super::document;
use super::grade::{Grade, conclusion};
use super::request::{Request, Selection};
use super::suite::Suite;
use super::trial::Trial;
use super::{digest, failure, journal};
use crate::error::{Error, ErrorCode, Result};

const FORMAT: u32 = 1;

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Plans {
    format: u32,
    /// By question, then by arm.
    plans: BTreeMap<String, BTreeMap<String, Plan>>,
}

#[derive(Deserialize, Serialize)]
#[serde(untagged, expecting = "a list of commands, or a table of `steps`, `output` and `answer`")]
pub enum Plan {
    /// The last command prints the answer.
    Prints(Vec<String>),
    /// An agent drew `answer` from the last command's `output`, so it stands only if that recurs.
    Recorded { steps: Vec<String>, output: String, answer: String },
}

impl Plan {
    pub fn steps(&self) -> &[String] {
        match self {
            Self::Prints(steps) | Self::Recorded { steps, .. } => steps,
        }
    }

    fn of(trial: &Trial) -> Option<Self> {
        let steps = trial.steps.iter().map(|step| step.command.clone()).collect();
        let output = trial.steps.last()?.stdout.clone();
        let prints_answer = match trial.grade {
            Grade::Rubric => false,
            Grade::File => trial.answer.as_deref().map(conclusion) == Some(output.trim()),
            grade => grade.check(&output, &trial.expected, trial.tolerance).is_ok(),
        };
        if prints_answer {
            return Some(Self::Prints(steps));
        }
        // No output would recur on a broken arm too.
        (!output.is_empty()).then_some(Self::Recorded {
            steps,
            output,
            answer: trial.answer.clone()?,
        })
    }
}

/// From each question's id, an arm's name and its plan. The first for a pair is kept.
impl FromIterator<(String, String, Plan)> for Plans {
    fn from_iter<I: IntoIterator<Item = (String, String, Plan)>>(all: I) -> Self {
        let mut plans: BTreeMap<String, BTreeMap<_, _>> = BTreeMap::new();
        for (question, arm, plan) in all {
            plans.entry(question).or_default().entry(arm).or_insert(plan);
        }
        Self { format: FORMAT, plans }
    }
}

impl Plans {
    /// Fails unless every trial has a plan.
    pub(super) fn load(request: &Request, suite: &Suite, selection: &Selection) -> Result<Self> {
        let path = &request.plans();
        let plans = match (&request.plans, &suite.plans) {
            (None, Some(generated)) => Self::parse(generated, path)?,
            _ => Self::parse(&document::read(path)?, path)?,
        };
        for question in &selection.questions {
            if let Some(arm) =
                selection.arms.iter().find(|arm| plans.get(&question.id, arm).is_none())
            {
                let message =
                    format!("{} has no {} plan for {}", path.display(), arm.name, question.id);
                return Err(Error::usage(message)
                    .with_hint("add one, or narrow the run with --arms or --questions"));
            }
        }
        Ok(plans)
    }

    pub(super) fn parse(text: &str, path: &Path) -> Result<Self> {
        let plans: Self = document::parse(text, path)?;
        for (question, by_arm) in &plans.plans {
            for (arm, plan) in by_arm {
                if Arm::named(arm).is_none() {
                    return Err(document::invalid(
                        path,
                        &format!("{question}: there is no arm {arm}"),
                    ));
                } else if plan.steps().is_empty() {
                    return Err(document::invalid(
                        path,
                        &format!("{question}: {arm} has no command"),
                    ));
                }
            }
        }
        Ok(plans)
    }

    /// For each question and arm of a run, the quickest passing trial.
    pub fn from_run(folder: &Path) -> Result<Self> {
        let mut trials = journal::read(folder)?;
        if trials.iter().any(|trial| trial.together.is_some()) {
            return Err(Error::usage(
                "these trials shared their calls, and a plan is for one question",
            )
            .with_hint("take plans from a run without --together"));
        }
        trials.retain(|trial| trial.correct);
        trials.sort_by(|a, b| a.loop_ms.total_cmp(&b.loop_ms));
        let plans =
            Self::from_iter(trials.into_iter().filter_map(|trial| {
                Plan::of(&trial).map(|plan| (trial.question, trial.arm, plan))
            }));
        if plans.plans.is_empty() {
            let message = format!("no trial in {} passed on a tool's output", folder.display());
            return Err(Error::new(ErrorCode::NotFound, message)
                .with_hint("`ctxd-bench report` shows why they failed"));
        }
        Ok(plans)
    }

    pub(super) fn get(&self, question: &str, arm: &Arm) -> Option<&Plan> {
        let by_arm = self.plans.get(question)?;
        by_arm.get(arm.name).or_else(|| by_arm.get(arm.plans_of?))
    }

    pub fn to_toml(&self) -> Result<String> {
        toml::to_string_pretty(self)
            .map_err(|cause| failure(format!("cannot write the plans: {cause}")))
    }

    pub(super) fn digest(&self) -> String {
        digest(self.to_toml().unwrap_or_default())
    }
}
