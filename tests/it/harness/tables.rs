//! Suites on tables: gold queries, the three arms, the generated business and sql-eval.

use std::collections::BTreeSet;
use std::process::Stdio;

use serde_json::{Value, json};

use super::endpoint::{Endpoint, openai, openai_says};
use super::{Background, Lab, assert_failed};
use crate::support::{Run, Workspace, eventually};

const LOAD: &str = "CREATE TABLE pets (name text, kind text, kilos numeric);
    INSERT INTO pets VALUES ('Tom', 'cat', 4.25), ('Rex', 'dog', 30), ('Kit', 'cat', 3), ('Moby', 'whale', 9000);
    ALTER TABLE pets ENABLE ROW LEVEL SECURITY;
    CREATE POLICY dry ON pets USING (kind <> 'whale');";
const SUITE: &str = r#"format = 2
name = "pets"
tables = { load = "load.sql", notes = "rules.md", files = ["more/list.txt"] }

[[question]]
id = "cats"
tier = "simple"
text = "What does a cat weigh on average?"
grade = "number"
tolerance = 0.01
gold = "SELECT avg(kilos) FROM pets WHERE kind = 'cat'"

[[question]]
id = "kinds"
tier = "middle"
tags = ["hidden"]
text = "How many are there of each kind?"
grade = "table"
gold = ["SELECT kind, count(*) FROM pets GROUP BY 1", "SELECT 1 WHERE false"]

[[question]]
id = "export"
tier = "complex"
text = "Export the cats' names and weights."
grade = "file"
gold = "SELECT name, kilos FROM pets WHERE kind = 'cat'"
"#;

fn lab() -> Lab {
    let space = Workspace::without_database();
    space.write("suite.toml", SUITE);
    space.write("load.sql", LOAD);
    space.write("rules.md", "Kittens count as cats.\n");
    space.write("more/list.txt", "Tom\nRex\n");
    Lab { space, database: None }
}

fn expected(lab: &Lab, seed: u64) -> Vec<(String, Value)> {
    let suite = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/suites/business.toml");
    let arms = if seed == 1 { "" } else { "--arms psql" };
    let flags = format!("--driver replay --runs 1 --accounts 200 --business-seed {seed} {arms}");
    lab.bench(&format!("run {flags} --out out --suite")).arg(suite).run().ok();
    let mut answers = Vec::new();
    for trial in lab.trials() {
        assert_eq!(json!([trial["correct"], trial["failed_calls"]]), json!([true, 0]), "{trial:#}");
        answers.push((trial["question"].to_string(), trial["expected"].clone()));
    }
    lab.forget_trials();
    answers.sort_by(|a, b| a.0.cmp(&b.0));
    answers
}

#[test]
fn the_business_needs_nothing_verifies_on_every_arm_and_changes_with_its_seed() {
    let lab = lab();
    let (mut first, second) = (expected(&lab, 1), expected(&lab, 2));
    assert_eq!(first.len(), 36 * 3);
    first.dedup();
    let same = first.iter().zip(&second).filter(|(a, b)| a == b);
    assert!(same.clone().count() <= 2, "{:?}", Vec::from_iter(same));
    assert!(!lab.space.home().exists(), "the user's own database is left alone");
}

#[test]
fn the_seed_decides_the_business_and_the_plain_query_falls_into_its_traps() {
    let lab = Lab::new();
    for arguments in ["a --seed 1", "b --seed 1", "c --seed 2"] {
        lab.bench(&format!("generate --accounts 1000 {arguments}")).run().ok();
    }
    lab.space.bash("diff -r a b").ok();
    let tables = |name: &str| {
        lab.space.bash(&format!("grep -o 'CREATE TABLE [a-z_.0-9]*' {name}/load.sql")).ok().stdout
    };
    assert_ne!(tables("a"), tables("c"));
    lab.bench("generate d --accounts 5").run().exits(4).says("200 to");

    let sql = lab.space.sql();
    sql.execute(&lab.space.read("a/load.sql"));
    let suite: toml::Table = lab.space.read("a/suite.toml").parse().unwrap();
    for (id, careful, plain) in [
        ("cart-events", "DISTINCT event_id", "*"),
        ("coupon-orders", "<> ''", "IS NOT NULL"),
        ("refunded", "abs(amount)", "amount"),
        ("customers-in-segment", "c.merged_into IS NULL", "true"),
        ("eco-products", "'eco' = ANY (regexp_split_to_array(tags, ', ?'))", "tags LIKE '%eco%'"),
    ] {
        let mut questions = suite["question"].as_array().unwrap().iter();
        let gold = questions.find(|it| it["id"].as_str() == Some(id)).unwrap()["gold"][0]
            .as_str()
            .unwrap();
        assert_ne!(sql.value(gold), sql.value(&gold.replace(careful, plain)), "{id}");
    }
}

#[test]
fn one_agent_takes_several_questions_and_pays_for_them_once() {
    let lab = lab();
    let mut run = lab.open_desk("--arms psql,skill --together 3 --runs 2");
    let started = lab.next("psql --run 2");
    let prompt = started["prompt"].as_str().unwrap();
    let orient = prompt.split("```").nth(1).unwrap().trim_start_matches("bash");
    let seen = lab.send("exec", &started, &format!("cat notes.md list.txt{orient}")).ok();
    for fact in ["Kittens", "Rex", "pets (r, ~4 rows)", "row security"] {
        assert!(seen.stdout.contains(fact) && seen.stderr.is_empty(), "{fact}: {seen:#?}");
    }
    let export = r#"cd /tmp; psql --csv -c "SELECT * FROM pets WHERE kind = 'cat'" > "it's.csv""#;
    lab.send("exec", &started, export).ok();
    let questions = started["question"].as_str().unwrap();
    assert!(!questions.contains("SELECT") && !prompt.contains("kilos"));
    let number = |words: &str| &questions.lines().find(|line| line.contains(words)).unwrap()[..1];
    let reply = format!(
        "ANSWER {}: 3.63\nANSWER {}:\n2 | cat\n1 | dog\nANSWER {}: it's.csv",
        number("average"),
        number("each kind"),
        number("Export")
    );
    lab.send("answer", &started, &reply).ok();
    assert_eq!(lab.next("psql --run 2")["status"], "done");

    let started = lab.next("skill");
    assert!(lab.send("exec", &started, "ctxd-skill schema").ok().stdout.contains("Kittens"));
    lab.send("answer", &started, "I give up").ok();
    drop(run.0.kill());

    let trials = lab.trials();
    let of = |id: &str| trials.iter().find(|trial| trial["question"] == id).unwrap();
    assert_eq!(
        json!([of("cats")["correct"], of("export")["correct"], of("cats")["run"]]),
        json!([true, true, 2])
    );
    // The gold query ran as the owner, who sees the whale.
    assert_failed(of("kinds"), "2 rows, not 3");
    assert_failed(&trials[5], "not answered");
    let report = lab.bench("report out --json").run().ok().json();
    let costs = &report["costs"][1];
    assert_eq!(
        json!([costs["arm"], costs["investigations"], costs["tool_calls"]["value"]]),
        json!(["psql", 1, 2.0])
    );
    assert_eq!(report["cells"][1]["tool_calls"], 0.6667);
    assert_eq!(lab.space.read("out/report.html").matches("$ cat notes.md").count(), 1);
    lab.bench("plans out").run().exits(2).says("--together");
}

#[test]
fn with_no_manual_an_agent_still_learns_of_the_notes_and_has_the_hosts_tools() {
    let lab = lab();
    // As PyPI installs it: a launcher, which needs more than the sandbox shows.
    lab.space.write("hidden/duckdb", "#!/bin/sh\necho quack\n");
    let binary = lab.space.path("hidden/duckdb");
    lab.space.write("bin/duckdb", format!("#!/bin/sh\necho {}\n", binary.display()));
    lab.space.bash("chmod +x */duckdb").ok();
    let path = format!("{}:{}", lab.space.path("bin").display(), std::env::var("PATH").unwrap());
    let mut run = lab.command("--driver external --arms psql,psql-plain,skill --runs 2");
    let _run = Background(run.env("PATH", path).stderr(Stdio::null()).spawn().unwrap());
    eventually("the run waits", || lab.space.path("desk.sock").exists());

    for arm in ["psql", "psql-plain", "skill"] {
        let brief = lab.bench(&format!("trial next --no-prompt --arm {arm}")).run().ok().stdout;
        assert!(brief.contains("`notes.md`") && !brief.contains("```"), "{brief}");
        let started = lab.next(arm);
        assert_eq!(started["prompt"].as_str().unwrap().contains("```"), arm != "psql-plain");
        lab.send("exec", &started, "duckdb").ok().prints("quack\n");
    }
    let count = "psql -XAtc 'SELECT count(*) FROM pets'";
    lab.send("exec", &lab.next("psql-plain"), count).ok().prints("3\n");
}

#[test]
fn a_query_whose_client_was_killed_does_not_run_on_into_later_trials() {
    let lab = lab();
    let script = r#"asleep() { psql -XAtc "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'" | grep -q 1; }
        psql -Xc 'SELECT pg_sleep(600)' &
        until asleep; do sleep 0.1; done
        kill -9 $!
        while asleep; do sleep 0.1; done
        psql -XAtc 'SELECT 3.625'"#;
    lab.plan(&[("psql", &[script])]);
    lab.run("--driver replay --arms psql --questions cats").ok();
    assert_eq!(lab.trial("psql")["correct"], true, "{:#}", lab.trial("psql"));
}

#[test]
fn the_mcp_arm_has_the_servers_own_tools_and_no_shell() {
    let lab = lab();
    let call = |name: &str, arguments: Value| {
        let function = json!({ "name": name, "arguments": arguments.to_string() });
        let calls = json!([{ "id": "c", "type": "function", "function": function }]);
        openai(json!({ "role": "assistant", "tool_calls": calls }), "tool_calls")
    };
    let endpoint = Endpoint::start(vec![
        call("bash", json!({ "command": "ls" })),
        call("attachment", json!({ "name": "list.txt", "offset": 1 })),
        call("schema", json!({})),
        call(
            "query",
            json!({ "sql": "SELECT max(name) FROM k", "tables": [{ "name": "k(name)", "path": "list.txt" }] }),
        ),
        openai_says(&format!("ANSWER: {}", lab.space.path("load.sql").display())),
    ]);
    let model = format!("--driver model --model openai:m --base-url {}", endpoint.url);
    lab.run(&format!("{model} --arms mcp --questions export")).ok();

    let tools = endpoint.requests().pop().unwrap().body["tools"].take();
    let names =
        tools.as_array().unwrap().iter().map(|tool| tool["function"]["name"].as_str().unwrap());
    assert_eq!(
        BTreeSet::from_iter(names),
        ["attachment", "find", "query", "read_slice", "related", "schema"].into()
    );
    let trial = lab.trial("mcp");
    assert_eq!(json!([trial["failed_calls"], trial["steps"][1]["stdout"]]), json!([1, "Rex\n"]));
    assert!(trial["steps"][2]["stdout"].as_str().unwrap().contains("Kittens"));
    assert!(trial["steps"][3]["stdout"].as_str().unwrap().contains("Tom"), "{trial:#}");
    assert_failed(&trial, "not a file that the server wrote");
    // A prompt that named one trial's folder would mislead the others, and differ when the run resumes.
    lab.run(&format!("{model} --arms mcp --questions export")).ok();
    assert_eq!(lab.trials().len(), 1);
}

#[test]
fn a_suite_without_load_reads_the_named_database_and_cannot_change_it() {
    let mut lab = lab();
    let owner = Workspace::new();
    owner.sql().execute(LOAD);
    lab.plan(&[("psql", &["psql -XAtc 'SELECT 3.625'"])]);
    let (replay, unloaded) = (
        "--driver replay --arms psql --questions cats",
        SUITE.replace("load = \"load.sql\", ", ""),
    );
    lab.space.write("suite.toml", &unloaded);
    lab.run(replay).exits(2).says("with -d");
    lab.database = Some(owner.url());
    for (right, wrong, status, message) in [
        ("tables = { ", "tables = { load = 'load.sql', ", 2, "leave out -d"),
        ("more/list.txt", "gone.txt", 1, "gone.txt"),
        ("more/list.txt", "notes.md", 2, "two files are named notes.md"),
        ("gold = \"SELECT avg", "expect = \"SELECT avg", 2, "`gold` queries"),
        ("SELECT avg(kilos) FROM", "DELETE FROM", 1, "read-only"),
        ("SELECT avg(kilos) FROM", "SELECT kilos FROM", 1, "exactly one number"),
        ("avg(kilos) FROM pets WHERE", "1 FROM pets WHERE false AND", 1, "no rows"),
    ] {
        lab.space.write("suite.toml", unloaded.replace(right, wrong));
        lab.run(replay).exits(status).says(message);
    }
    lab.space.write("suite.toml", &unloaded);
    lab.run(replay).ok();
    assert_eq!(lab.trial("psql")["correct"], true);
}

#[test]
fn sql_eval_becomes_suites_that_take_any_of_its_answers() {
    let lab = lab();
    let header = "db_name,query_category,question,query\n";
    let question = "zoo,group_by,Which are heavy?,\"SELECT {name, kind} FROM pets WHERE kilos BETWEEN 4 AND 99 GROUP BY {};\"\n";
    lab.space.write("eval/data/questions_gen_postgres.csv", format!("{header}{question}"));
    lab.space.write("eval/data/instruct_basic_postgres.csv", header);
    lab.space.write("data/defog_data/zoo/zoo.sql", LOAD);
    let columns = json!([{ "column_name": "kilos", "column_description": "Weighed in May" }]);
    lab.space.write(
        "data/defog_data/zoo/zoo.json",
        json!({ "table_metadata": { "pets": columns } }).to_string(),
    );
    let import = "import-sql-eval eval data --out made";
    lab.bench(import).run().exits(1).says("a clone of defog-ai/sql-eval");
    lab.space.write("eval/data/instruct_advanced_postgres.csv", header);
    lab.bench(import).run().ok().prints("made/zoo/suite.toml\t1 question\n");
    assert!(lab.space.read("made/zoo/notes.md").contains("- kilos: Weighed in May"));

    let plan = |columns: &str| {
        json!([format!("ctxd-skill query 'SELECT {columns} FROM pets WHERE kilos > 4'")])
    };
    let psql = json!(["psql -XAtc 'SELECT kilos FROM pets WHERE kilos > 4'"]);
    let plans =
        format!("format = 1\n[plans.general-1]\nskill = {}\npsql = {psql}", plan("kilos, kind"));
    lab.space.write("made/zoo/suite.plans.toml", plans);
    lab.bench(
        "run --suite made/zoo/suite.toml --driver replay --arms skill,psql --runs 1 --out out",
    )
    .run()
    .ok();
    assert_eq!(lab.trial("skill")["correct"], true);
    assert_failed(&lab.trial("psql"), "no column has the values");
}
