//! `find`.

use serde_json::json;

use super::{assert_has, assert_lacks, database};
use crate::support::Workspace;

fn places() -> Workspace {
    let space = Workspace::new();
    space.sql().execute(
        r#"CREATE TABLE shop (id int, city text, "Tags" text[], attrs jsonb, ref uuid, email text);
           INSERT INTO shop VALUES
             (10248, 'São Paulo', '{x}', '{}', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'ann@corp.example'),
             (102480, 'São Paulo', '{SAO PAULO}', '{}', NULL, NULL),
             (3, 'North of Sao Paulo', NULL, '{"to": {"city": "sao paulo"}}', NULL, NULL),
             (4, '100% (a.b)', NULL, NULL, NULL, NULL);
           CREATE TABLE other AS SELECT 'Lima' city"#,
    );
    space
}

#[test]
fn a_value_is_found_whatever_its_case_accents_and_nesting() {
    let space = places();
    let found = space.run(&["find", "sao paulo", "--json"]).ok().json();
    let items = found["items"].as_array().unwrap().iter();
    let mut items: Vec<_> = items
        .map(|it| json!([it["table"], it["column"], it["value"], it["count"]]).to_string())
        .collect();
    items.sort();
    assert_eq!(
        items,
        [
            r#"["shop","\"Tags\"","SAO PAULO",1]"#,
            r#"["shop","attrs","sao paulo",1]"#,
            r#"["shop","city","North of Sao Paulo",1]"#,
            r#"["shop","city","São Paulo",2]"#,
        ]
    );
    assert_eq!(found["complete"], true);
    assert!(!space.run(&["find", "sao paulo", "--exact"]).ok().stdout.contains("North"));
    space.run(&["find", "sao paulo", "other"]).ok().prints("").says("no match in 1 table");
}

#[test]
fn ids_compare_by_type_and_the_value_stays_text() {
    let space = places();
    space.run(&["find", "10248"]).ok().prints("shop\tid\t10248\t1\n");
    assert!(
        space
            .run(&["find", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"])
            .ok()
            .stdout
            .starts_with("shop\tref\t")
    );
    space.run(&["find", "% (a.b"]).ok().prints("shop\tcity\t100% (a.b)\t1\n");
    for nothing in ["a_b", ".*", "'; SELECT 1; --", "\\"] {
        space.run(&["find", nothing]).ok().prints("");
    }
    space.run(&["find", "corp"]).ok().prints("shop\temail\tann@corp.example\t1\n");
    space.run(&["find", ""]).exits(2);
}

#[test]
fn a_table_that_was_not_searched_is_named() {
    let space = places();
    space.sql().execute("CREATE VIEW endless AS SELECT city FROM other, pg_sleep(600)");
    let found = space.run(&["find", "lima", "endless", "--budget", "1s", "--json"]).ok().json();
    assert_eq!((&found["complete"], &found["unsearched"]), (&json!(false), &json!(["endless"])));

    let migration = space.sql();
    migration.execute("BEGIN; LOCK shop");
    let found = space.run(&["find", "lima", "--json"]).ok().json();
    assert_eq!(
        (&found["items"][0]["table"], &found["unsearched"]),
        (&json!("other"), &json!(["shop"]))
    );
}

#[test]
fn every_column_is_searched_whatever_its_name_its_type_and_its_table() {
    let space = database(
        r#"CREATE EXTENSION hstore; CREATE TYPE tag AS (maker text, plate text);
           CREATE TABLE pairs AS SELECT 'ZX-991' AS key, 'ZX-991' AS value, 'x' AS place, 'ZX-991' AS position, 'x' AS rows, 'x' AS t;
           CREATE TABLE vehicle (name text); CREATE TABLE truck (plate text) INHERITS (vehicle);
           INSERT INTO truck VALUES ('ZX-991', 'ZX-991');
           CREATE TABLE typed AS SELECT 'plate=>ZX-991'::hstore AS h, '<car><plate>ZX-991</plate></car>'::xml AS x,
               ('Ford', 'ZX-991')::tag AS c, 'ZX-991'::bytea AS b, '{"m": "\u005aX-991"}'::json AS j"#,
    );
    for flags in [&[][..], &["--exact"]] {
        let found = space.run(&[&["find", "zx-991", "--json"], flags].concat()).ok().json();
        let items = found["items"].as_array().unwrap().iter();
        let mut places = Vec::from_iter(
            items.map(|it| format!("{}.{}", it["table"], it["column"]).replace(['"', '\\'], "")),
        );
        places.sort();
        let expected = "pairs.key pairs.position pairs.value truck.plate typed.b typed.c typed.h typed.j typed.x vehicle.name";
        assert_eq!((places.join(" ").as_str(), &found["complete"]), (expected, &json!(true)));
    }
    assert_has(&space.run(&["find", "zx-991", "vehicle"]).ok().stdout, &["truck\tplate"]);
}

#[test]
fn an_address_that_was_asked_for_is_shown() {
    let space = database(
        "CREATE TABLE hosts AS SELECT '192.168.0.1'::inet AS ip, 'gateway 192.168.0.1' AS remark",
    );
    let address = "hosts\tip\t192.168.0.1\t1\n";
    space
        .run(&["find", "192.168.0.1"])
        .ok()
        .prints(&format!("{address}hosts\tremark\tgateway 192.168.0.1\t1\n"));
    space.run(&["find", "192.168.0.1", "--exact"]).ok().prints(address);
}

#[test]
fn what_json_escapes_is_found_inside_it() {
    let space = database(
        r#"CREATE TABLE docs AS SELECT jsonb_build_object('who', E'Ann\nBerg', 'dir', 'C:\in', 'say', 'a "b"') AS body"#,
    );
    for (value, key) in [("ann berg", "who"), (r"c:\in", "dir"), (r#"a "b""#, "say")] {
        assert_eq!(space.run(&["find", value, "--json"]).ok().json()["items"][0]["key"], key);
    }
}

#[test]
fn a_failure_gives_its_cause_and_no_stored_value() {
    let space = database(
        "CREATE TABLE raw AS SELECT 'sesame' AS word; CREATE VIEW parsed AS SELECT word::int::text FROM raw",
    );
    let ran = space
        .run(&["find", "x", "parsed"])
        .ok()
        .says("(error 22P02: invalid input syntax for type integer): parsed");
    assert_lacks(&ran.stderr, &["sesame"]);
}
