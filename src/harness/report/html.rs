//! One page with no script and nothing to fetch.

use std::collections::BTreeMap;

use minijinja::value::Serde;
use minijinja::{Environment, context};
use serde::Serialize;

use super::summary::{Summary, arm_order};
use super::{chart, tables};
use crate::error::Result;
use crate::harness::trial::Trial;
use crate::harness::{digest, failure};
use crate::text::printable;

#[derive(Serialize)]
struct Transcripts<'a> {
    /// Any one of the trials, for the question's text and answer.
    about: &'a Trial,
    passed: usize,
    trials: Vec<&'a Trial>,
}

/// What links a question's trial to the calls of its investigation, which the first one holds.
fn anchor(first: &str, arm: &str, run: u32, rtt_ms: u32) -> String {
    digest(format!("{first} {arm} {run} {rtt_ms}"))
}

pub fn page(summary: &Summary, trials: &[Trial]) -> Result<String> {
    let legend: Vec<_> = summary.arms.iter().map(|arm| arm_order(&arm.name)).collect();
    let mut investigations = Vec::from_iter(trials);
    investigations.retain(|trial| trial.together.as_ref().is_some_and(|it| it.position == 1));
    investigations.sort_by_key(|trial| (arm_order(&trial.arm), trial.rtt_ms, trial.run));
    let values = context! {
        title => summary.title(),
        caveats => Serde(summary.caveats()),
        legend => Serde(legend),
        overview => Serde(tables::overview(summary)),
        details => Serde(tables::details(summary)),
        investigations => Serde(investigations),
        charts => Serde(chart::charts(summary)),
        questions => Serde(transcripts(trials)),
    };
    let mut templates = Environment::new();
    templates.add_filter("printable", |text: &str| printable(text).into_owned());
    templates.add_function("anchor", anchor);
    // The name's ending is what makes every value escaped.
    templates
        .render_named_str("page.html", include_str!("page.html"), values)
        .map_err(|cause| failure(format!("cannot render the report: {cause}")))
}

fn transcripts(trials: &[Trial]) -> Vec<Transcripts<'_>> {
    let mut by_question: BTreeMap<_, Vec<&Trial>> = BTreeMap::new();
    for trial in trials {
        by_question.entry((trial.tier, &trial.question)).or_default().push(trial);
    }
    let groups = by_question.into_values().map(|mut trials| {
        trials.sort_by_key(|trial| (arm_order(&trial.arm), trial.rtt_ms, trial.run));
        let passed = trials.iter().filter(|trial| trial.correct).count();
        Transcripts { about: trials[0], passed, trials }
    });
    groups.collect()
}
