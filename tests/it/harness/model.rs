//! The model driver, its sandbox and the judge.

use serde_json::json;

use super::endpoint::{Endpoint, anthropic, openai, openai_calls, openai_says};
use super::{COUNT_IN_PGFS, COUNT_IN_PSQL, Lab, SUITE, assert_failed};
use crate::support::Run;

/// The tests' database has only a superuser, which a sandboxed run refuses.
fn on_pgfs(model: &str, endpoint: &Endpoint) -> String {
    format!("--driver model --arms pgfs --no-sandbox --model {model} --base-url {}", endpoint.url)
}

#[test]
fn the_loop_speaks_to_anthropic() {
    let lab = Lab::new();
    let call = |id: &str, command: &str| json!({ "type": "tool_use", "id": id, "name": "bash", "input": { "command": command } });
    let endpoint = Endpoint::start(vec![
        (529, json!({ "type": "error" })),
        anthropic(json!([call("t1", COUNT_IN_PGFS), call("t2", "cat /none")]), "tool_use"),
        anthropic(json!([{ "type": "text", "text": "Of 3 pages:\nANSWER: 2" }]), "end_turn"),
    ]);
    lab.command(&on_pgfs("anthropic:m", &endpoint)).env("ANTHROPIC_API_KEY", "made-up").run().ok();

    let last = endpoint.requests().pop().unwrap();
    assert!(
        last.head.starts_with("post /v1/messages ") && last.head.contains("x-api-key: made-up")
    );
    for cached in [&last.body["system"][0], &last.body["messages"][2]["content"][1]] {
        assert_eq!(cached["cache_control"]["type"], "ephemeral", "{:#}", last.body);
    }
    assert_eq!(last.body["tools"][0]["input_schema"]["required"], json!(["command"]));
    let results = &last.body["messages"][2]["content"];
    assert_eq!((&results[0]["tool_use_id"], &results[0]["content"]), (&json!("t1"), &json!("2\n")));
    assert!(results[1]["content"].as_str().unwrap().ends_with("[exit code 1]"));

    let trial = lab.trial("pgfs");
    let counts =
        ["correct", "tool_calls", "failed_calls", "retries", "input_tokens", "output_tokens"];
    assert_eq!(json!(counts.map(|key| &trial[key])), json!([true, 2, 1, 1, 400, 40]));
    let [whole, tool, model] =
        ["loop_ms", "tool_ms", "model_ms"].map(|key| trial[key].as_f64().unwrap());
    assert!(model > 0.0 && (whole - tool - model).abs() < 0.01);
}

#[test]
fn an_openai_model_sees_no_original_file_or_key() {
    let lab = Lab::without_database();
    let listing = format!("ls {}", lab.space.path("").display());
    let commands = [&listing, "env", "psql -X -U ctxd -c 'SELECT 1'", COUNT_IN_PSQL];
    let endpoint = Endpoint::start(vec![
        openai_calls(&commands.map(|command| json!({ "command": command }))),
        openai_says("ANSWER: 2"),
    ]);
    let arguments =
        format!("--driver model --arms psql --model openai:m --base-url {}", endpoint.url);
    lab.command(&arguments).env("OPENAI_API_KEY", "made-up").run().ok();

    let last = endpoint.requests().pop().unwrap();
    assert!(
        last.head.starts_with("post /v1/chat/completions ") && last.head.contains("bearer made-up")
    );
    assert_eq!(
        last.body["messages"][6],
        json!({ "role": "tool", "content": "2\n", "tool_call_id": "call_3" })
    );
    let result = |n: usize| last.body["messages"][3 + n]["content"].as_str().unwrap();
    assert!(result(0).contains("No such file"), "{}", result(0));
    assert!(result(1).contains("PGHOST") && !result(1).contains("made-up"));
    assert!(result(2).contains("only the user and database"), "{}", result(2));
    assert_eq!(lab.trial("psql")["correct"], true);
}

#[test]
fn without_a_sandbox_a_model_runs_only_behind_the_flag() {
    let lab = Lab::new();
    let endpoint = Endpoint::start(Vec::new());
    let arguments = on_pgfs("openai:m", &endpoint).replace("--no-sandbox", "");
    lab.space.bash("mkdir bin; ln -s $(command -v sh rm) bin").ok();
    lab.command(&arguments).env("PATH", lab.space.path("bin")).run().exits(1).says("--no-sandbox");
    lab.run(&arguments).exits(2).says("read-only login");
    assert!(lab.trials().is_empty());
}

#[test]
fn limits_and_refusals_fail_the_trial_and_a_refused_key_stops_the_run() {
    let lab = Lab::new();
    let call = || openai_calls(&[json!({ "command": "ls" })]);
    let endpoint = Endpoint::start(vec![
        openai_calls(&[
            json!({ "script": "ls" }),
            json!({ "command": "ls" }),
            json!({ "command": "ls" }),
        ]),
        openai(json!({ "role": "assistant", "content": null, "refusal": "No." }), "stop"),
        (400, json!({ "error": { "code": "context_length_exceeded" } })),
        (400, json!({ "error": { "message": "This model's maximum context length is 4096" } })),
        openai(json!({ "role": "assistant", "content": "ANSWER: 2" }), "length"),
        call(),
        call(),
        openai_says("ANSWER: 3"),
        (401, json!({ "error": "bad key made-up" })),
    ]);
    let limits = "--runs 8 --max-calls 2 --retries 1 --max-trial-tokens 200";
    let mut run = lab.command(&format!("{} {limits}", on_pgfs("openai:m", &endpoint)));
    let ran = run.env("OPENAI_API_KEY", "made-up").run().exits(3).says("check OPENAI_API_KEY");
    assert!(!ran.stderr.contains("made-up"));

    let reasons = [
        "after 2 tool calls",
        "refusal",
        "context is full",
        "context is full",
        "cut at 16384",
        "more than 200 tokens",
        "without a tool call",
    ];
    assert_eq!(lab.trials().len(), reasons.len());
    for (trial, reason) in lab.trials().iter().zip(reasons) {
        assert_failed(trial, reason);
    }
    assert_eq!(lab.trials()[0]["failed_calls"], 1);
}

#[test]
fn a_server_that_fails_stops_the_run_and_the_trial_is_taken_again() {
    let lab = Lab::new();
    let faults = [
        (400, json!({ "error": "credit balance is too low" }), 1, "credit"),
        (404, json!({}), 1, "the model's name"),
        (429, json!({ "retry-after": 3600 }), 1, "wait"),
        (429, json!({ "error": "insufficient_quota" }), 2, "credit"),
        (500, json!({}), 2, "the server is up"),
    ];
    for (status, body, requests, hint) in faults {
        let endpoint = Endpoint::start(vec![(status, body); 3]);
        lab.run(&format!("{} --retries 1", on_pgfs("openai:m", &endpoint))).exits(3).says(hint);
        assert_eq!((endpoint.requests().len(), lab.trials().len()), (requests, 0), "{status}");
    }
    let endpoint =
        Endpoint::start(vec![openai_calls(&[json!({ "command": "ls" })]), openai_says("2")]);
    lab.run(&on_pgfs("openai:m", &endpoint)).ok();
    assert_eq!(lab.trial("pgfs")["correct"], true);
}

#[test]
fn the_responses_api_works_and_garbled_arguments_go_back_to_the_model() {
    let lab = Lab::new();
    let respond = |item: serde_json::Value| {
        let usage = json!({ "input_tokens": 9, "output_tokens": 1, "input_tokens_details": { "cached_tokens": 4 } });
        (
            200,
            json!({ "id": "r", "model": "m", "status": "completed", "output": [item], "usage": usage }),
        )
    };
    let call = |arguments: &str| {
        respond(
            json!({ "type": "function_call", "call_id": "c", "name": "bash", "arguments": arguments }),
        )
    };
    let endpoint = Endpoint::start(vec![
        call(r#"{"command": "ls"#),
        call(&json!({ "command": COUNT_IN_PGFS }).to_string()),
        respond(
            json!({ "type": "message", "content": [{ "type": "output_text", "text": "ANSWER: 2" }] }),
        ),
    ]);
    lab.run(&on_pgfs("openai-responses:m", &endpoint)).ok();

    let last = endpoint.requests().pop().unwrap();
    assert!(
        last.head.starts_with("post /v1/responses ") && last.body["prompt_cache_key"].is_string()
    );
    assert!(last.body["input"].to_string().contains("not valid JSON"), "{:#}", last.body);
    assert_eq!(last.body["input"].as_array().unwrap().last().unwrap()["output"], "2\n");
    let trial = lab.trial("pgfs");
    let counts = ["correct", "tool_calls", "failed_calls", "cached_tokens"];
    assert_eq!(json!(counts.map(|key| &trial[key])), json!([true, 2, 1, 8]));
}

#[test]
fn the_judge_decides_a_rubric_without_knowing_the_arm() {
    let lab = Lab::new();
    lab.space
        .write("suite.toml", SUITE.replace(r#""number""#, "'rubric'\nrubric = 'Gives the count.'"));
    let trial = [
        openai_calls(&[json!({ "command": "ls" })]),
        openai_says("I ran ls in pgfs. ANSWER: a pair"),
    ];
    let model = Endpoint::start(trial.into_iter().cycle().take(8).collect());
    let verdicts =
        ["Right.\nVERDICT: PASS", "Not VERDICT: PASS but\n**VERDICT: FAIL**", "Perhaps."];
    let judge = Endpoint::start(verdicts.map(openai_says).into());
    let arguments = format!("{} --runs 3", on_pgfs("openai:m", &model));
    lab.run(&arguments).exits(2).says("--judge");
    let judged = format!("{arguments} --judge openai:j --judge-base-url {}", judge.url);
    lab.run(&judged).exits(1).says("no verdict");
    lab.run(&format!("{judged} --retries 0")).exits(3).says("the request to openai:j failed");

    let trials = lab.trials();
    assert_eq!(trials[0]["correct"], true);
    assert_failed(&trials[1], "judge: ");
    assert_eq!(trials.len(), 2);
    let asked = judge.requests()[0].body.to_string();
    assert!(
        asked.contains("Gives the count.") && asked.contains("a pair") && !asked.contains("pgfs")
    );
}
