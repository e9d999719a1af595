//! `related`.

mod generated;
mod limits;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::mcp::client::Client;
use crate::support::Workspace;

const SHOP: &str = "
    CREATE TABLE country (id int PRIMARY KEY);
    CREATE TABLE town (id int PRIMARY KEY, name text, country_id int REFERENCES country);
    CREATE TABLE buyer (id int PRIMARY KEY, town_id int REFERENCES town, password text);
    CREATE TABLE sale (buyer_id int REFERENCES buyer, no int, PRIMARY KEY (buyer_id, no));
    CREATE TABLE visit (buyer_id text, page text);
    CREATE VIEW sales AS TABLE sale;
    INSERT INTO country VALUES (1);
    INSERT INTO town VALUES (1, 'Hull', 1);
    INSERT INTO buyer VALUES (1, 1, 'Hunter22'), (2, 1, NULL);
    INSERT INTO sale VALUES (1, 1), (1, 2), (2, 1);
    INSERT INTO visit VALUES ('1', 'home'), ('1', 'home'), ('2', 'help')";

/// One that a busy machine does not use up.
const BUDGET: [&str; 2] = ["--budget", "5m"];

fn database(sql: &str) -> Workspace {
    let space = Workspace::new();
    space.sql().execute(sql);
    space
}

/// A login that may only select, and that row security applies to.
fn reader(space: &Workspace) -> String {
    format!("{}&options=-c%20role%3Dpg_read_all_data", space.url())
}

#[track_caller]
fn related(space: &Workspace, args: &[&str]) -> Value {
    let budget = if args.contains(&"--budget") { &[][..] } else { &BUDGET };
    space.run(&[&["related", "--json", "-d", &reader(space)], budget, args].concat()).ok().json()
}

/// The rows of each table, from the answer or from its file.
fn rows(found: &Value) -> BTreeMap<String, Vec<Value>> {
    let of_table = |item: &Value| {
        let rows: Vec<Value> = match item["path"].as_str().map(std::fs::read_to_string) {
            Some(text) => text.unwrap().lines().map(|line| line.parse().unwrap()).collect(),
            None => item["rows"].as_array().unwrap().clone(),
        };
        assert_eq!(item["row_count"], rows.len());
        (item["table"].as_str().unwrap().to_owned(), rows)
    };
    found["items"].as_array().unwrap().iter().map(of_table).collect()
}

fn counts(found: &Value) -> Value {
    rows(found).into_iter().map(|(table, rows)| (table, json!(rows.len()))).collect()
}

#[test]
fn a_row_comes_with_its_children_and_its_parent_but_not_its_siblings() {
    let space = database(SHOP);
    let expected = "\
## buyer: 1 row · masked: password
id\ttown_id\tpassword
1\t1\tAaaaa99
## sale: 2 rows · via sale.buyer_id → buyer
buyer_id\tno
1\t1
1\t2
## visit: 2 rows · via visit.buyer_id → buyer (inferred)
buyer_id\tpage
1\thome
1\thome
## town: 1 row · via buyer.town_id → town
id\tname\tcountry_id
1\tHull\t1
";
    space.run(&["related", "buyer", "1"]).ok().prints(expected).says("6 rows in 4 tables");
    space.run(&["related", "Buyer", "--where", "buyer.id < 2 -- first"]).ok().prints(expected);
    let arguments = json!({ "table": "buyer", "keys": [1] });
    assert_eq!(Client::start(&space).call("related", arguments).unwrap(), expected);
    space.run(&["find", "hull"]).ok().says("ctxd-skill related");

    assert_eq!(
        counts(&related(&space, &["sale", "1", "2", "2", "1"])),
        json!({ "sale": 2, "buyer": 2 })
    );
    space.sql().execute("INSERT INTO visit VALUES ('nobody', 'help')");
    let found = related(&space, &["visit", "--where", "page = 'help'"]);
    assert_eq!(rows(&found)["buyer"], [json!({ "id": 2, "town_id": 1, "password": null })]);
    let via = json!([{
        "table": "visit", "columns": ["buyer_id"],
        "references": "buyer", "referenced_columns": ["id"], "inferred": true,
    }]);
    assert_eq!((&found["items"][1]["via"], &found["complete"]), (&via, &json!(true)));
}

#[test]
fn odd_names_and_values_stay_text() {
    let space = database(
        r#"CREATE TYPE mood AS ENUM ('ok', 'sad');
           CREATE TABLE "../Odd" ("a b" text, c char(3), m mood, PRIMARY KEY ("a b", c, m));
           CREATE TABLE "Line" (x text, y char(3), z mood, n int[], FOREIGN KEY (x, y, z) REFERENCES "../Odd");
           CREATE TABLE line (LIKE "Line", FOREIGN KEY (x, y, z) REFERENCES "../Odd");
           INSERT INTO "../Odd" VALUES ('NULL', 'a', 'ok'), ('''"\,{}', 'ab', 'sad'), ('NULL', 'ab', 'sad');
           INSERT INTO "Line" SELECT *, '{1}' FROM "../Odd";
           INSERT INTO line TABLE "Line""#,
    );
    let folder = space.path("case");
    let keys = ["NULL", "a", "ok", r#"'"\,{}"#, "ab", "sad"];
    let found = related(&space, &[&["../Odd", "-o", folder.to_str().unwrap()], &keys[..]].concat());
    assert_eq!(counts(&found), json!({ "\"../Odd\"": 2, "\"Line\"": 2, "line": 2 }));
    assert!(
        rows(&found)["line"].contains(&json!({ "x": keys[3], "y": "ab ", "z": "sad", "n": [1] }))
    );
    space.bash("LC_ALL=C ls case").ok().prints("Line.jsonl\n_Odd.jsonl\nline_.jsonl\n");
}

#[test]
fn a_folder_holds_one_result_and_a_large_result_gets_one() {
    let space = database(SHOP);
    space.run(&["related", "buyer", "1", "-o", "case"]).ok();
    assert_eq!(space.read("case/town.jsonl"), "{\"id\":1,\"name\":\"Hull\",\"country_id\":1}\n");
    space
        .run(&["query", "--with", "s=case/sale.jsonl", "SELECT sum(no) FROM s"])
        .ok()
        .prints("3\n");
    space.run(&["slices", "refresh", "case"]).exits(1).says("not the result of one query");
    space.run(&["related", "sale", "2", "1", "-o", "case"]).ok();
    space.bash("ls case").ok().prints("buyer.jsonl\nsale.jsonl\n");
    space.write("case/sale.jsonl", "mine");
    space.run(&["related", "buyer", "1", "-o", "case"]).exits(4).says("edited");
    assert_eq!(space.read("case/sale.jsonl"), "mine");

    space.sql().execute("INSERT INTO sale SELECT 1, generate_series(3, 101)");
    let found = related(&space, &["buyer", "1"]);
    assert!(found["items"].as_array().unwrap().iter().all(|item| item["path"].is_string()));
    assert_eq!(counts(&found), json!({ "buyer": 1, "sale": 101, "town": 1, "visit": 2 }));
    let mut client = Client::start(&space);
    let headings = client.call("related", json!({ "table": "buyer", "where": "id = 1" })).unwrap();
    let path = headings.split(' ').find(|word| word.ends_with("town.jsonl")).unwrap();
    assert!(client.call("read_slice", json!({ "path": path })).unwrap().contains("Hull"));
}

#[test]
fn a_key_that_matches_nothing_says_so() {
    let space = database(SHOP);
    space.run(&["related", "buyer", "9"]).ok().prints("").says("no row of buyer matches id = '9'");
    space.run(&["related", "buyer", "--where", "false"]).ok().says("matches the condition");
    let found = related(&space, &["town", "001", "-9", "1", "--depth", "0"]);
    assert_eq!(found["notes"], json!(["no row of town matches id = '-9'"]));
    assert_eq!(counts(&found), json!({ "town": 1, "country": 1 }));
}

#[test]
fn bad_input_gets_its_cause() {
    let space = database(SHOP);
    space.sql().execute("CREATE TABLE note (body text); CREATE SEQUENCE counter");
    for (args, status, cause) in [
        (&["buyer"][..], 2, "either keys or a where condition"),
        (&["buyer", "1", "--where", "true"], 2, "either keys or a where condition"),
        (&["buyers", "1"], 1, "did you mean buyer?"),
        (&["sales", "1"], 2, "sales is a view"),
        (&["sale", "1"], 2, "the key of sale is (buyer_id, no)"),
        (&["note", "1"], 2, "note has no key"),
        (&["buyer", "1'; --"], 1, "the key is id"),
        (&["buyer", "--where", "nope = 1"], 1, "\n  nope = 1\n"),
        (&["buyer", "--where", "true) UNION (TABLE buyer"], 2, "not one expression"),
        (&["buyer", "--where", "true; SELECT 1"], 2, "not one expression"),
        (&["buyer", "--where", "id = nextval('counter')"], 4, "refused"),
    ] {
        space.run(&[&["related"], args].concat()).exits(status).says(cause);
    }
}

#[test]
fn secrets_are_shapes_and_under_no_values_all_is() {
    let space = database(
        r#"CREATE TABLE account (id int PRIMARY KEY, city text, pin int, must_change_password bool, paid_with text);
           CREATE TABLE login (token text PRIMARY KEY, account_id int REFERENCES account);
           CREATE TABLE hit (visit text REFERENCES login);
           CREATE TABLE extra (account_id int REFERENCES account, name text, value text, more jsonb, value_type int DEFAULT 3);
           INSERT INTO account VALUES (1, 'Hull', 4711, true, '4111 1111 1111 1111');
           INSERT INTO login VALUES ('sesame', 1); INSERT INTO hit VALUES ('sesame');
           INSERT INTO extra VALUES (1, 'smtp_password', 'sesame', '{"tier": 2}'),
               (1, 'cache', 'redis://:sesame@host', '{"apiKey": "sesame"}'), (1, 'colour', 'teal', NULL)"#,
    );
    let found = related(&space, &["account", "1"]);
    assert!(!found.to_string().contains("sesame"), "{found}");
    let found = rows(&found);
    let account = json!({
        "id": 1, "city": "Hull", "pin": "9999", "must_change_password": true, "paid_with": "9999 9999 9999 9999",
    });
    assert_eq!((&found["account"][0], &found["hit"][0]), (&account, &json!({ "visit": "aaaa" })));
    let extra = &found["extra"];
    assert_eq!((&extra[0]["value"], &extra[0]["value_type"]), (&json!("aaaa"), &json!(3)));
    assert_eq!((&extra[0]["more"], &extra[2]["value"]), (&json!({ "tier": 2 }), &json!("teal")));

    space.run(&["backend", "add", "shy", &space.url(), "--no-values"]).ok();
    space.run(&["related", "account", "1", "-d", "shy", "-o", "case"]).ok();
    let mut client = Client::start_with(space.command(&["mcp", "--no-values"]));
    for text in [
        space.run(&["related", "account", "1", "-d", "shy"]).ok().stdout,
        space.bash("cat case/*").ok().stdout,
        client.call("related", json!({ "table": "account", "keys": ["1"] })).unwrap(),
    ] {
        let leaks = ["Hull", "teal", "tier", "4711", "sesame"].iter().any(|it| text.contains(it));
        assert!(text.contains("Aaaa") && !leaks, "{text}");
    }
}

#[test]
fn a_parent_stands_for_its_partitions_and_children_and_takes_their_keys() {
    let space = database(SHOP);
    space.sql().execute(
        "CREATE TABLE fee (day int, payer int) PARTITION BY LIST (day);
         CREATE TABLE fee_1 PARTITION OF fee FOR VALUES IN (1); CREATE TABLE fee_2 PARTITION OF fee DEFAULT;
         ALTER TABLE fee_1 ADD FOREIGN KEY (payer) REFERENCES buyer;
         INSERT INTO fee VALUES (1, 1), (2, 1), (2, 2);
         CREATE TABLE old_sale (FOREIGN KEY (buyer_id) REFERENCES buyer) INHERITS (sale);
         INSERT INTO old_sale VALUES (1, 0)",
    );
    let expected = json!({ "buyer": 1, "fee": 2, "sale": 3, "town": 1, "visit": 2 });
    assert_eq!(counts(&related(&space, &["buyer", "1"])), expected);
    space.run(&["related", "fee_1", "--where", "true"]).exits(2).says("fee_1 is a part of fee");
}
