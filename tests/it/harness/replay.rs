//! The replay driver, and through it the arms, the proxy and the journal.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use super::{COUNT_IN_PGFS, COUNT_IN_PSQL, Lab, assert_failed};
use crate::connections::cluster::Cluster;
use crate::support::{Run, eventually, send_signal};

#[test]
fn the_generated_suite_needs_nothing_and_verifies_on_every_arm() {
    let lab = Lab::without_database();
    let suite = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/suites/generated.toml");
    let mut run = lab.bench("run --driver replay --runs 1 --pages 100 --out out --suite");
    let table = run.arg(suite).run().ok().stdout;

    let trials = lab.trials();
    assert_eq!(trials.len(), 6 * 5);
    for trial in &trials {
        assert_eq!(
            (&trial["correct"], &trial["failed_calls"]),
            (&json!(true), &json!(0)),
            "{trial:#}"
        );
    }
    for report in [table, lab.space.read("out/report.md"), lab.space.read("out/report.html")] {
        assert!(report.contains("plans verified") && !report.to_lowercase().contains("accura"));
    }
    assert!(!lab.space.home().exists(), "the user's own database is left alone");
}

#[test]
fn a_wrong_answer_a_broken_arm_and_a_timeout_are_failed_trials() {
    let lab = Lab::new();
    lab.space.write("suite.toml", super::SUITE.replace("grep -rl cat . | wc -l", "echo 0"));
    lab.plan(&[
        ("pgfs", &[COUNT_IN_PGFS]),
        ("pgfs-open", &["grep -rl bird /Docs | wc -l"]),
        ("psql", &["psql -c 'SELECT 1' | wc -l"]),
        ("skill", &["sleep 600"]),
    ]);
    let arguments = "--driver replay --psql /bin/false --arms pgfs,pgfs-open,psql";
    lab.run(arguments).ok();
    assert_eq!(lab.trial("pgfs-open")["correct"], true);
    assert_failed(&lab.trial("pgfs"), "the number differs");
    assert_eq!(lab.trial("psql")["steps"][0]["stdout"].as_str().unwrap().trim(), "0");
    assert_failed(&lab.trial("psql"), "never reached the database");

    lab.forget_trials();
    lab.run("--driver replay --arms skill --call-timeout 100ms").ok();
    assert_failed(&lab.trial("skill"), "timeout");
    assert_eq!(lab.trial("skill")["failed_calls"], 1);
}

#[test]
fn the_proxy_counts_and_delays_each_round_trip() {
    let lab = Lab::new();
    lab.plan(&[
        ("pgfs", &["find /Docs", "cat /Docs/a.md", "cat /Docs/a.md", COUNT_IN_PGFS]),
        ("psql", &["psql -XAt -c 'SELECT 1'", "psql -XAt -c 'SELECT 1' -c 'SELECT 2'"]),
    ]);
    lab.run("--driver replay --arms pgfs,psql --rtt-ms 30").ok();
    let (pgfs, psql) = (lab.trial("pgfs"), lab.trial("psql"));
    let trips = |trial: &serde_json::Value, step: usize| {
        trial["steps"][step]["db_round_trips"].as_u64().unwrap()
    };
    assert_eq!([0, 1, 2].map(|step| trips(&pgfs, step)), [0, 1, 0]);
    assert!(pgfs["setup_round_trips"].as_u64().unwrap() >= 3, "connecting is outside the loop");
    assert_eq!(trips(&psql, 1), trips(&psql, 0) + 1);
    for trial in [pgfs, psql] {
        let least = 30.0 * trial["db_round_trips"].as_f64().unwrap();
        assert!(trial["loop_ms"].as_f64().unwrap() >= least, "{trial:#}");
        assert!(trial["db_bytes"].as_u64().unwrap() > 0);
    }
}

#[test]
fn a_shell_lasts_for_its_trial_and_no_longer() {
    let lab = Lab::new();
    lab.plan(&[(
        "psql",
        &[
            "ls; echo \"[$kept]\"; kept='it'\\''s'; mkdir sub; cd sub; cat",
            "echo $kept ${PWD##*/}; exec >/dev/null; set -x",
            "set +x; echo 'unclosed",
            "echo bye; exit 7",
            "printf %0500d 0",
            COUNT_IN_PSQL,
        ],
    )]);
    lab.run("--driver replay --arms psql --runs 2 --max-output 100").ok();
    assert_eq!(lab.trials().len(), 2);
    for trial in lab.trials() {
        let column = |key: &str| {
            trial["steps"]
                .as_array()
                .unwrap()
                .iter()
                .map(|step| step[key].clone())
                .collect::<Vec<_>>()
        };
        let cut = format!("{:0100}\n[cut: the first 100 of 500 bytes]\n", 0);
        assert_eq!(column("stdout"), ["[]\n", "it's sub\n", "", "bye\n", &cut, "2\n"]);
        assert_eq!(column("exit_code"), [0, 0, 2, 7, 0, 0]);
        assert_eq!((&trial["correct"], &trial["failed_calls"]), (&json!(true), &json!(2)));
    }
}

#[test]
fn an_interrupted_run_resumes_in_the_same_order() {
    let lab = Lab::new();
    lab.plan(&[("pgfs", &[COUNT_IN_PGFS]), ("psql", &["sleep 0.1", COUNT_IN_PSQL])]);
    let arguments = "--driver replay --arms pgfs,psql --runs 4";
    let order = || {
        lab.trials()
            .iter()
            .map(|trial| format!("{} {}", trial["run"], trial["arm"]))
            .collect::<Vec<_>>()
    };
    lab.run(arguments).ok();
    let whole = order();
    assert!(whole.is_sorted_by_key(|line| line.as_bytes()[0]) && !whole.is_sorted(), "{whole:?}");

    lab.forget_trials();
    let mut run = lab.spawn(arguments);
    eventually("a trial is on record", || !lab.trials().is_empty());
    send_signal(run.0.id(), Signal::INT);
    run.0.wait().unwrap();
    let first = lab.space.read("out/trials.jsonl").lines().next().unwrap().to_owned();
    lab.space.write("out/trials.jsonl", format!("{first}\n{}\n", &first[..50]));
    assert!(lab.bench("report out").run().ok().stdout.contains("incomplete: 1 of 8"));

    lab.run(arguments).ok().says("7 trials to take, after 1 already done");
    assert_eq!(order(), whole);
    assert!(lab.space.read("out/trials.jsonl").starts_with(&first));
    lab.run(&format!("{arguments} --max-calls 5")).exits(4).says("limits: 30 calls");
}

#[test]
fn every_kind_of_arm_reaches_a_server_that_takes_only_tls_and_a_password() {
    let mut lab = Lab::without_database();
    lab.space
        .bash("openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=db -keyout key -out crt")
        .ok();
    let cluster = Cluster::start_with(|cluster| {
        cluster.write("server.crt", lab.space.read("crt"));
        cluster.write("server.key", lab.space.read("key"));
        let rules =
            "host all postgres 127.0.0.1/32 trust\nhostssl all ann 127.0.0.1/32 scram-sha-256\n";
        cluster.write("pg_hba.conf", rules);
        cluster.configure("ssl = on");
    });
    cluster.sql().execute("CREATE ROLE ann SUPERUSER LOGIN PASSWORD 'made-up'");
    let port = cluster.port();
    let url = format!(
        "host=127.0.0.1 port={port} dbname=postgres user=ann password=made-up sslmode=require"
    );
    lab.space.run(&["init", "-d", &url]).ok();
    lab.database = Some(url);
    let skill = "ctxd-skill files grep -l cat | wc -l";
    lab.plan(&[("ctxfs", &[skill]), ("psql", &[COUNT_IN_PSQL]), ("pgfs", &[COUNT_IN_PGFS])]);
    lab.run("--driver replay --arms ctxfs,psql,pgfs").ok();
    for arm in ["ctxfs", "psql", "pgfs"] {
        assert_eq!(lab.trial(arm)["correct"], true, "{:#}", lab.trial(arm));
    }
    assert!(!lab.space.read("out/trials.jsonl").contains("made-up"));
}

#[test]
fn a_stored_copy_that_differs_from_the_files_is_refused() {
    let lab = Lab::new();
    lab.plan(&[("pgfs", &[COUNT_IN_PGFS])]);
    fs::write(lab.space.path("docs/photo.bin"), [0, 1, 0, 2, 0, 0]).unwrap();
    lab.run("--driver replay --arms pgfs").ok().says("no arm can see 1 file");
    lab.space.write("docs/b.md", "now a cat\n");
    lab.run("--driver replay --arms pgfs").exits(1).says("Docs/b.md differs");
}
