//! Reports from raw trials.

use serde_json::{Value, json};

use super::Lab;
use crate::support::{Run, seeded};

fn trial(question: &str, arm: &str, loop_ms: f64, correct: bool) -> Value {
    json!({
        "format": 1, "question": question, "tier": "simple", "arm": arm, "driver": "model",
        "run": 1, "rtt_ms": 0, "correct": correct, "failure": (!correct).then_some("wrong"),
        "answer": "2", "expected": "2", "loop_ms": loop_ms, "tool_ms": 1.0, "model_ms": loop_ms - 1.0,
        "setup_ms": 1.0, "setup_round_trips": 0, "tool_calls": 1, "failed_calls": 0,
        "output_bytes": 2, "db_round_trips": 3, "db_bytes": 9, "retries": 0, "text": "How many?",
        "grade": "number", "reads": 2, "prompt_bytes": 10, "planned": 1, "conditions": {}, "steps": [],
    })
}

fn store(lab: &Lab, trials: &[Value]) {
    lab.space.write(
        "out/trials.jsonl",
        String::from_iter(trials.iter().map(|trial| format!("{trial}\n"))),
    );
}

#[test]
fn a_quick_failure_wins_nothing_and_noise_is_a_tie() {
    let lab = Lab::without_database();
    let mut trials = vec![trial("a", "pgfs", 1.0, false), trial("d", "pgfs", 1.0, false)];
    for (question, arm, times) in [
        ("a", "skill", [18.0, 20.0, 22.0]),
        ("a", "pgfs", [70.0, 80.0, 90.0]),
        ("b", "skill", [10.0, 20.0, 25.0]),
        ("b", "pgfs", [30.0, 40.0, 50.0]),
        ("c", "skill", [80.0, 80.0, 80.0]),
        ("c", "pgfs", [10.0, 10.0, 10.0]),
        ("d", "skill", [99.0, 99.0, 99.0]),
    ] {
        trials.extend(times.map(|ms| trial(question, arm, ms, true)));
    }
    store(&lab, &trials);
    let report = lab.bench("report out --json").run().ok().json();
    let duel = &report["duels"][0];
    assert_eq!(
        json!([duel["arm"], duel["wins"], duel["ties"], duel["losses"], duel["too_few_runs"]]),
        json!(["skill", 1, 1, 1, 1])
    );
    assert!((duel["time_ratio"].as_f64().unwrap() - 1.0).abs() < 1e-9);
    let row = "a,simple,2,pgfs,0,4,3,0.3006,0.9544,80.0,70.0,75.0,85.0,90.0,";
    assert!(lab.space.read("out/report.csv").contains(row), "{}", lab.space.read("out/report.csv"));
    assert!(lab.space.read("out/report.md").contains("| a | simple | 2 | 20 | 80 (3/4) |"));
}

#[test]
fn a_win_takes_three_runs_and_an_interval_that_leaves_out_a_tie() {
    let lab = Lab::without_database();
    // `skill` is steadily twice as quick; `psql` is as right, and quicker only on average.
    let run = |run: u32| {
        ["a", "b", "c", "d"].into_iter().zip([9.0, 40.0, 8.0, 30.0]).flat_map(
            move |(id, psql_ms)| {
                [
                    ("skill", 10.0, true),
                    ("psql", psql_ms, true),
                    ("pgfs", 20.0, true),
                    ("rag", 1.0, id == "a" && run == 1),
                ]
                .map(|(arm, ms, correct)| {
                    let mut trial = trial(id, arm, ms, correct);
                    trial["run"] = run.into();
                    trial
                })
            },
        )
    };
    let findings = |arm: &str, against: &str| {
        let report = lab.bench("report out --json").run().ok().json();
        let mut all = report["comparisons"].as_array().unwrap().iter();
        let found = all.find(|it| it["arm"] == arm && it["against"] == against).unwrap();
        json!(["pass_rate", "tool_calls", "loop_ms"].map(|key| &found[key]["finding"]))
    };
    store(&lab, &Vec::from_iter(run(1)));
    assert_eq!(findings("skill", "pgfs"), json!(["too_few_runs", "too_few_runs", "too_few_runs"]));
    let text = lab.bench("report out").run().ok().stdout;
    assert!(text.contains("Too few runs") && !text.contains(" win\n"), "{text}");

    store(&lab, &Vec::from_iter((1..=3).flat_map(run)));
    assert_eq!(findings("skill", "pgfs"), json!(["tie", "tie", "win"]));
    assert_eq!(findings("psql", "pgfs"), json!(["tie", "tie", "tie"]));
    assert_eq!(findings("skill", "rag"), json!(["win", "too_few_runs", "too_few_runs"]));
}

#[test]
fn one_lost_investigation_is_one_failure_however_many_questions_it_had() {
    let lab = Lab::without_database();
    let mut trials = Vec::new();
    for (run, arm) in (1..=3).flat_map(|run| [(run, "skill"), (run, "psql")]) {
        for position in 1..=18 {
            let mut trial = trial(&format!("q{position}"), arm, 5.0, (run, arm) != (1, "psql"));
            trial["run"] = run.into();
            trial["together"] = json!({ "first": "q1", "position": position, "questions": 18 });
            trials.push(trial);
        }
    }
    store(&lab, &trials);
    let report = lab.bench("report out --json").run().ok().json();
    assert_eq!(report["comparisons"][0]["pass_rate"]["finding"], "tie");
}

#[test]
fn a_torn_last_line_is_dropped_whatever_follows_it() {
    let lab = Lab::without_database();
    let line = format!("{}\n", trial("a", "pgfs", 5.0, true));
    let mut half = trial("b", "pgfs", 5.0, true);
    half["together"] = json!({ "first": "b", "position": 1, "questions": 2 });
    for torn in [
        format!("{}\n", &line[..40]),
        format!("{}\0\0", &line[..5]),
        "\0\0\0".into(),
        format!("{half}\n"),
    ] {
        lab.space.write("out/trials.jsonl", format!("{line}{torn}"));
        assert_eq!(lab.bench("report out --json").run().ok().json()["trials"], 1, "{torn:?}");
    }
}

#[test]
fn transcripts_stay_text() {
    let lab = Lab::without_database();
    let markup = "<script>alert(1)</script>|\u{1b}[2J";
    let mut failed = trial("a", "pgfs", 5.0, false);
    for key in ["answer", "expected", "failure", "text"] {
        failed[key] = markup.into();
    }
    failed["steps"] = json!([{ "command": markup, "stdout": markup, "stderr": markup, "exit_code": 0, "ms": 1.0, "db_round_trips": 0 }]);
    store(&lab, &[failed]);
    let terminal = lab.bench("report out").run().ok().stdout;
    let (page, markdown) = (lab.space.read("out/report.html"), lab.space.read("out/report.md"));
    assert_eq!(page.matches("&lt;script&gt;").count(), 8);
    assert!(!page.contains("<script") && markdown.contains(r"\<script\>alert(1)\</script\>\|"));
    assert!([terminal, page, markdown].iter().all(|text| !text.contains('\u{1b}')));
}

#[test]
fn a_journal_cut_anywhere_keeps_its_whole_trials() {
    let lab = Lab::without_database();
    let line = format!("{}\n", trial("a", "pgfs", 5.0, true));
    let property = |cut: usize| {
        lab.space.write("out/trials.jsonl", &line.repeat(3)[..cut]);
        assert_eq!(
            lab.bench("report out --json").run().ok().json()["trials"],
            (cut + 1) / line.len()
        );
        Ok(())
    };
    seeded(8).run(&(line.len()..3 * line.len()), property).unwrap();
}

#[test]
fn damaged_newer_or_mixed_trials_are_refused() {
    let lab = Lab::without_database();
    let good = trial("a", "pgfs", 5.0, true);
    let mut other = good.clone();
    other["conditions"] = json!({ "model": "another" });
    lab.bench("report out").run().exits(1).says("trials.jsonl");
    for (second, status, message) in [
        (json!({}), 1, "line 2"),
        (json!({ "format": 3 }), 4, "upgrade"),
        (other, 4, "model: another"),
    ] {
        store(&lab, &[good.clone(), second]);
        lab.bench("report out").run().exits(status).says(message);
    }
}
