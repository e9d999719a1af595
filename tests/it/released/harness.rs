//! `ctxd-bench`: its suites, plans and trials, and its interface.

use serde_json::{Value, json};

use super::interface::{assert_flags, assert_json};
use super::{fixture, lost_keys, objects, unpack};
use crate::support::Workspace;

fn unpacked() -> Workspace {
    unpacked_from("harness")
}

fn unpacked_from(folder: &str) -> Workspace {
    let space = Workspace::without_database();
    unpack(&space, folder, ".");
    space
}

#[test]
fn trials_give_their_report_and_their_plans() {
    let space = unpacked();
    let report = space.bash("ctxd-bench report . --json").ok().json();
    let figures =
        |cell: &Value| json!([cell["question"], cell["arm"], cell["passed"], cell["loop_ms"]]);
    assert_eq!(
        Value::from_iter(report["cells"].as_array().unwrap().iter().map(figures)),
        json!([["port", "pgfs", 1, 5.865], ["owner", "pgfs", 1, 52.298]])
    );
    let plans = |text: &str| text.parse::<toml::Table>().unwrap().remove("plans").unwrap();
    let saved = space.bash("ctxd-bench plans .").ok().stdout;
    assert_eq!(plans(&saved), plans(&fixture("harness/suite.plans.toml")));
}

#[test]
fn a_suite_and_its_plans_replay_to_the_same_answers() {
    assert_replays("harness", "pgfs");
    assert_replays("6c3c19b/harness", "skill");
}

#[test]
fn trials_on_tables_give_their_report() {
    let space = unpacked_from("6c3c19b/harness");
    let cell = &space.bash("ctxd-bench report . --json").ok().json()["cells"][0];
    assert_eq!(
        json!([cell["question"], cell["arm"], cell["passed"], cell["loop_ms"]]),
        json!(["sales", "skill", 1, 40.596])
    );
}

fn assert_replays(folder: &str, arm: &str) {
    let space = unpacked_from(folder);
    let run = "ctxd-bench run --suite suite.toml --driver replay --runs 1 --out out";
    space.bash(&format!("{run} --arms {arm}")).ok();
    let trials = objects(&space.read("out/trials.jsonl"));
    for released in objects(&fixture(&format!("{folder}/trials.jsonl"))) {
        let current = trials.iter().find(|it| it["question"] == released["question"]).unwrap();
        assert_eq!(lost_keys(&released, current), [""; 0]);
        for key in ["correct", "answer", "expected", "tier", "grade", "reads"] {
            assert_eq!(current[key], released[key], "{key}");
        }
    }
}

#[test]
fn every_json_key_is_still_there() {
    assert_json(&unpacked(), "bench-json.txt");
}

#[test]
fn every_flag_is_still_taken_and_nothing_more_is_required() {
    assert_flags("bench-flags.txt");
    assert_flags("6c3c19b/bench-flags.txt");
}
