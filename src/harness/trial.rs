//! The record of one trial: a line of `trials.jsonl`, and all that a report is made from.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::grade::Grade;
use super::suite::Tier;

/// Why a trial ended without an answer.
pub type Abort = String;

/// What must be equal for trials to be pooled, by name.
pub type Conditions = BTreeMap<String, String>;

#[derive(Debug, Deserialize, Serialize)]
pub struct Trial {
    pub format: u32,
    pub question: String,
    pub tier: Tier,
    pub arm: String,
    pub driver: String,
    pub run: u32,
    pub rtt_ms: u32,
    pub correct: bool,
    /// Why the trial failed: what went wrong, or what is wrong with the answer.
    pub failure: Option<String>,
    pub answer: Option<String>,
    pub expected: String,
    /// From the prompt until the last tool call returned.
    pub loop_ms: f64,
    pub tool_ms: f64,
    /// The rest of the loop. `None` in a replay.
    pub model_ms: Option<f64>,
    pub setup_ms: f64,
    pub setup_round_trips: u64,
    pub tool_calls: u64,
    pub failed_calls: u64,
    /// What the agent was shown.
    pub output_bytes: u64,
    pub db_round_trips: u64,
    pub db_bytes: u64,
    #[serde(flatten)]
    pub usage: Usage,
    pub text: String,
    pub grade: Grade,
    /// How many documents the answer rests on.
    pub reads: Option<u64>,
    pub prompt_bytes: u64,
    pub source_lines: Option<u64>,
    /// How many trials the run will have when it is complete.
    pub planned: u64,
    pub conditions: Conditions,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(default)]
    pub tolerance: f64,
    /// With this, every cost is that of the whole investigation.
    pub together: Option<Together>,
    pub upkeep: Option<Upkeep>,
    /// Of an investigation, only the first question has them.
    pub steps: Vec<Step>,
}

/// A question's place among those that one agent was asked at once.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Together {
    /// The id of the first question, which names the investigation within its run.
    pub first: String,
    /// From 1.
    pub position: u32,
    pub questions: u32,
}

/// What an arm's index costs, outside every loop.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Upkeep {
    pub index_ms: f64,
    /// Bringing it up to date after a sentence is added to one page.
    pub edit_ms: f64,
}

impl Trial {
    /// Names it among the investigations of a run.
    pub fn investigation(&self) -> &str {
        self.together.as_ref().map_or(&self.question, |together| &together.first)
    }

    /// The part of its investigation's costs that falls on this question.
    pub fn share(&self) -> f64 {
        self.together.as_ref().map_or(1.0, |together| 1.0 / f64::from(together.questions.max(1)))
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Usage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    /// The part of the input that the endpoint read from its cache.
    pub cached_tokens: Option<u64>,
    /// Requests to the model that were repeated. The waits count as model time.
    pub retries: u32,
}

impl Usage {
    pub fn tokens(&self) -> Option<u64> {
        [self.input_tokens, self.output_tokens].into_iter().flatten().reduce(u64::saturating_add)
    }
}

/// One tool call, with its output as the agent saw it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Step {
    pub command: String,
    pub stdout: String,
    pub stderr: String,
    pub exit_code: u8,
    pub ms: f64,
    pub db_round_trips: u64,
}

impl Step {
    /// What to show after standard output: standard error, set apart from it.
    pub fn after(stdout: &str, stderr: &str) -> String {
        match (stdout, stderr) {
            ("", _) | (_, "") => stderr.to_owned(),
            _ if stdout.ends_with('\n') => format!("[stderr]\n{stderr}"),
            _ => format!("\n[stderr]\n{stderr}"),
        }
    }
}

/// To the microsecond.
pub fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1000.0
}
