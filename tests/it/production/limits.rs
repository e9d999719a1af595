//! Temporary space and timeouts.

use super::{Production, finish};
use crate::support::{Run, eventually, pg_program};

const SORT: &str =
    "SELECT x FROM generate_series(1, 1000) x, generate_series(1, 1000) y ORDER BY x * y";

#[test]
fn a_call_bounds_temporary_files_where_the_login_may_and_keeps_the_administrators_limit() {
    let production = Production::new();
    let superuser = production.cluster.url();
    let show = ["query", "SHOW temp_file_limit"];
    production.run(&show).ok().prints("-1\n");
    production.run(&[&show[..], &["-d", &superuser]].concat()).ok().prints("5GB\n");

    production.admin.execute("ALTER ROLE postgres SET temp_file_limit = '1MB'");
    let ran = production.run(&["query", SORT, "-o", "out.tsv", "-d", &superuser]);
    ran.exits(4).says("53400").says("options='-c temp_file_limit=");
    production.run(&["query", "SET temp_file_limit = '1TB'; SELECT 1", "-d", &superuser]).exits(4);
}

#[test]
fn doctor_asks_for_the_limits_and_its_fixes_and_the_script_set_them() {
    let production = Production::new();
    let warnings = |url: &str| {
        let report = production.run(&["doctor", "--json", "-d", url]).ok().json();
        let findings = report["findings"].as_array().unwrap().iter();
        let fixes =
            findings.filter(|it| it["check"] == "limits").filter_map(|it| it["fix"].as_str());
        Vec::from_iter(fixes.map(|fix| fix[fix.find("ALTER").unwrap()..].to_owned()))
    };
    let fixes = warnings("prod").concat();
    for setting in ["temp_file_limit", "statement_timeout", "idle_in_transaction_session_timeout"] {
        assert!(fixes.contains(&format!("ALTER ROLE reader SET {setting} =")), "{fixes}");
    }
    production.admin.execute(&fixes);
    assert_eq!(warnings("prod"), [""; 0]);

    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/sql/read_only_login.sql");
    let as_user = |user: &str| production.cluster.url().replace("postgres@", &format!("{user}@"));
    let run_script = |user: &str| {
        let mut psql = production.space.program(pg_program("psql"));
        psql.args(["-Xv", "ON_ERROR_STOP=1", "-f", script, &as_user(user)]).run().ok()
    };
    run_script("postgres");
    assert_eq!(warnings(&as_user("ctxd_readonly")), [""; 0]);

    production.admin.execute(
        "DROP OWNED BY ctxd_readonly; DROP ROLE ctxd_readonly; CREATE ROLE owner LOGIN CREATEROLE;
         ALTER TABLE a OWNER TO owner; ALTER TABLE b OWNER TO owner",
    );
    run_script("owner").says("have a superuser run");
    assert_eq!(warnings(&as_user("ctxd_readonly")).len(), 1);
}

#[test]
fn a_timeout_with_many_statements_queued_stops_them_and_blames_no_proxy() {
    let production = Production::new();
    for statements in [30, 1000] {
        let sql = "SELECT pg_sleep(600);".repeat(statements);
        let ran = finish(production.spawn(&["query", &sql, "--timeout", "3s", "--json"])).exits(4);
        assert!(
            ran.stdout.contains("did not finish within 3s") && !ran.stdout.contains("proxy"),
            "{ran:?}"
        );
        eventually("they stop", || production.sessions("usename = 'reader'") == 0);
    }
}
