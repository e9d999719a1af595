//! Mistakes that people make, each with the answer that was meant, and right statements that look like them.

use serde_json::json;

use super::{THOROUGH, findings, query, shop};
use crate::mcp::client::Client;

#[test]
fn each_statement_on_the_shop_gets_its_lines_and_no_others() {
    let space = shop();
    for case in include_str!("shop.txt").split("\n\n").skip(1) {
        let mut lines = case.lines();
        let (sql, expected) = (lines.next().unwrap(), Vec::from_iter(lines));
        let found = findings(&query(&space, sql, THOROUGH).ok().stderr);
        let agree = found.len() == expected.len()
            && found.iter().zip(&expected).all(|(it, start)| it.starts_with(start));
        assert!(agree, "{sql}\nexpected {expected:#?}\nfound {found:#?}");
    }
}

#[test]
fn a_clean_result_gains_no_text_and_an_ordered_limit_no_warning() {
    let space = shop();
    let sql = "SELECT sale_no FROM sale WHERE units <> 4 ORDER BY sale_no LIMIT 10";
    let ran = query(&space, sql, THOROUGH).ok();
    assert!(ran.stderr.lines().count() == 1 && !ran.stderr.contains("more may match"), "{ran:?}");
    let result = query(&space, sql, &["--json", "--checks", "all"]).ok().json();
    assert_eq!(
        json!([result["cautions"], result["unchecked"], result["limit_reached"]]),
        json!([[], [], true])
    );
    assert_eq!(
        query(&space, "SELECT 1", &["--json", "--no-checks"]).ok().json()["unchecked"],
        json!([])
    );
}

#[test]
fn rules_see_through_parameters_and_local_files() {
    let space = shop();
    let flags = [THOROUGH, &["-v", "state=void"]].concat();
    query(&space, "SELECT count(*) FROM sale WHERE state <> :state", &flags)
        .ok()
        .says("127 as written; 183");
    space.write("shares.csv", "id,share,kind\n1,9%,a\n2,41%,\n3,100%,b\n");
    let flags = [THOROUGH, &["--with", "f(share text)=shares.csv"]].concat();
    query(&space, "SELECT max(share) FROM f", &flags).ok().says("text_order: 9% as written; 100%");
    query(&space, "SELECT count(*) FROM f WHERE kind <> 'a'", &flags).ok().says("1 as written; 2");
}

#[test]
fn an_export_is_compared_on_the_server() {
    let space = shop();
    let sql = "SELECT sale_no, state, attrs::json FROM sale WHERE state <> 'void' ORDER BY 1";
    for file in ["out.tsv", "out.parquet", "out.xlsx"] {
        query(&space, sql, &["-o", file, "--checks", "all"])
            .ok()
            .says("127 rows as written; 183 rows")
            .says(r#"first to come: (24, NULL, {"score": 120})"#);
    }
    assert_eq!(space.read("out.tsv"), space.sql().copy(sql, ""));
}

#[test]
fn mcp_gives_cautions_and_takes_checks() {
    let space = shop();
    let arguments =
        json!({ "sql": "SELECT count(*) FROM sale WHERE state <> 'void'", "checks": "all" });
    let texts = Client::start(&space).texts("query", arguments);
    assert!(texts[1].contains("null_left_out: 127 as written; 183"), "{texts:?}");
}

#[test]
fn the_other_answer_is_never_a_secret_nor_a_value_under_no_values() {
    let space = shop();
    space.sql().execute(
        r#"CREATE TABLE account (id int, state text, password text, cfg jsonb, link text);
           INSERT INTO account VALUES (1, 'a', 'one', '{}', ''),
             (2, NULL, 'Hidden', '{"smtp": {"password": "Hidden"}}', 'postgres://etl:Hidden@db.example/dw');
           CREATE VIEW renamed AS SELECT state, password AS p FROM account;
           CREATE VIEW twice AS TABLE renamed;
           CREATE TABLE audit (state text, field text, new_value text);
           INSERT INTO audit VALUES ('a', 'colour', 'red'), (NULL, 'password', 'Hidden')"#,
    );
    for selected in [
        "* FROM account",
        "upper(password) || password AS p FROM account",
        "p FROM (SELECT state, password FROM account) a(state, p)",
        "a FROM account a",
        "a::text FROM (SELECT * FROM account) a",
        "cfg FROM account",
        "cfg #>> '{smtp,password}' FROM account",
        "(SELECT b.password FROM account b WHERE b.id = a.id) FROM account a",
        "p FROM (SELECT 'a' AS state, 'x' AS p UNION ALL SELECT state, password FROM account) u",
        "link FROM account",
        "p FROM twice",
        "p FROM account a(id, state, p)",
        "e.value FROM account, jsonb_each_text(cfg -> 'smtp') e",
        "new_value FROM audit",
    ] {
        let ran = query(&space, &format!("SELECT {selected} WHERE state <> 'b'"), THOROUGH).ok();
        assert!(!ran.says("caution null_left_out").stderr.contains("Hidden"), "{selected}");
    }
    query(&space, "SELECT count(password) FROM account WHERE state <> 'b'", THOROUGH)
        .ok()
        .says("1 as written; 2");

    let flags = ["--no-values", "--checks", "all"];
    for (sql, code, value) in [
        ("SELECT max(weight) FROM sale", "text_order", "1200"),
        ("SELECT id FROM tag WHERE label = 'red'", "other_spellings", "Red"),
    ] {
        let said = findings(&query(&space, sql, &flags).ok().stderr).concat();
        assert!(said.contains(code) && !said.contains(value), "{said}");
    }
}
