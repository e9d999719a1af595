//! `trial`, and plans saved from trials.

use super::{COUNT_IN_PGFS, Lab, assert_failed};
use crate::support::Run;

#[test]
fn two_agents_take_trials_at_once_and_their_work_replays() {
    let lab = Lab::new();
    let mut run = lab.open_desk("--no-sandbox --arms skill,pgfs");
    let (skill, pgfs) = (lab.next("skill"), lab.next("pgfs"));
    assert!(
        skill["prompt"]
            .as_str()
            .unwrap()
            .starts_with(include_str!("../../../skills/ctxd-skill/SKILL.md").trim_end())
    );
    let keys: Vec<_> = skill.as_object().unwrap().keys().collect();
    assert_eq!(keys, ["status", "trial", "arm", "prompt", "question", "task"]);
    assert_eq!(lab.next("pgfs")["status"], "done");

    lab.send("exec", &pgfs, "cd /Docs; cat none").exits(1).says("none");
    let both = lab.send("exec", &skill, "printf 47; echo rows >&2").ok();
    assert_eq!(both.stdout + &both.stderr, "47\n[stderr]\nrows\n");
    let query =
        r#"ctxd-skill query "SELECT path FROM ctxd.files WHERE content LIKE '%cat%' ORDER BY 1""#;
    lab.send("exec", &skill, query).ok().prints("Docs/a.md\nDocs/more/c.md\n");
    lab.send("exec", &pgfs, "cat a.md").ok().prints("a cat\n");
    lab.send("exec", &pgfs, "-").exits(2).says("on standard input");
    lab.send("exec", &pgfs, COUNT_IN_PGFS).ok().prints("2\n");
    lab.send("answer", &pgfs, "2").ok().prints("recorded; 0 trials left for this arm\n");
    lab.send("answer", &pgfs, "3").exits(1).says("no open trial");
    lab.send("answer", &skill, "ANSWER: 2").ok();
    assert!(run.0.wait().unwrap().success());
    assert!(lab.trials().iter().all(|trial| trial["correct"] == true));
    assert_eq!(lab.trial("pgfs")["tool_calls"], 3);
    lab.bench("trial next").run().ok().prints("no trials left\n");
    lab.bench("trial next --socket other.sock").run().exits(3).says("no run is waiting");

    let plans = lab.bench("plans out").run().ok().stdout;
    for (plans, verified) in [(plans.clone(), true), (plans.replace("%cat%", "%dog%"), false)] {
        lab.space.write("saved.toml", plans);
        lab.forget_trials();
        lab.run("--driver replay --plans saved.toml --arms skill,pgfs").ok();
        assert_eq!(lab.trial("pgfs")["correct"], true);
        assert_eq!(lab.trial("skill")["correct"], verified);
    }
}

#[test]
fn an_abandoned_trial_fails() {
    let lab = Lab::new();
    let mut run = lab.open_desk("--no-sandbox --arms pgfs --trial-timeout 1s");
    lab.bench("trial next").run();
    assert!(run.0.wait().unwrap().success());
    assert_failed(&lab.trial("pgfs"), "time");
}

#[test]
fn a_right_answer_without_an_investigation_fails() {
    let lab = Lab::new();
    let mut run = lab.open_desk("--no-sandbox --arms pgfs");
    lab.send("answer", &lab.next("pgfs"), "2").ok();
    assert!(run.0.wait().unwrap().success());
    assert_failed(&lab.trial("pgfs"), "without a tool call");
}
