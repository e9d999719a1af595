//! What is shown unasked: categories and labels, and nothing else.

use std::cell::Cell;

use proptest::sample::select;

use super::{assert_has, assert_lacks, database, schema};
use crate::support::{Workspace, seeded};

/// Every way in which the profile is shown.
fn everything(space: &Workspace) -> String {
    space.sql().execute("ANALYZE");
    let read =
        [&[][..], &["*", "--max-bytes", "0"], &["--json"], &["--about", "t pay links audit"]];
    let estimated = space.run(&["schema", "--budget", "0", "--json"]).ok().stdout;
    read.map(|args| schema(space, args)).concat() + &estimated
}

/// Both streams of a command, however it ends.
fn output(space: &Workspace, args: &[&str]) -> String {
    let ran = space.run(args);
    ran.stdout + &ran.stderr
}

/// Where a marker `m` can stand in a column.
const HIDING_PLACES: &[&str] = &[
    "m",
    "'told the nurse about ' || m",
    "'eco,' || m",
    "ARRAY['eco', m]",
    "jsonb_build_object('k', m)",
    "jsonb_build_object(m, 1, 'k', 'open')",
    "jsonb_build_object('k', jsonb_build_object('j', m, m, 1))",
    "jsonb_build_array(jsonb_build_object('k', m), jsonb_build_object('k', m), jsonb_build_object('k', m))",
    "json_build_object('k', m)::text",
];

#[test]
fn a_marker_that_few_rows_hold_is_never_shown_unasked() {
    let (space, cautions) = (database(""), Cell::new(0));
    let name = select(&["c", "name", "code", "owner_id", "value"][..]);
    let cases = (select(&[1, 4, 12, 40, 290][..]), 1..5_u32, 1..4_u32, name, select(HIDING_PLACES));
    let check = |(rows, rows_a_marker, rows_a_plant, name, place): (u32, u32, u32, &str, &str)| {
        // Markers start with different letters, so that no prefix is shared.
        let marker = format!(
            "chr(97 + n / {rows_a_marker} % 26) || 'zqx' || translate((n / {rows_a_marker})::text, '0123456789', 'ghjkmnpqrs')"
        );
        space.sql().execute(&format!(
            "DROP TABLE IF EXISTS t, owners;
             CREATE TABLE owners AS SELECT 'open' AS id;
             CREATE TABLE t AS SELECT n AS id, {place} AS {name} FROM generate_series(0, {rows} - 1) n,
                 LATERAL (SELECT CASE WHEN n % {rows_a_plant} = 0 THEN {marker} ELSE 'open' END) marker (m)"
        ));
        let value =
            if place.starts_with("jsonb") { format!("{name}->>'k'") } else { name.to_owned() };
        let script = [
            format!("SELECT id FROM t WHERE {value} = 'absent'"),
            format!("SELECT count(*) FROM t WHERE {value} IN ('open', 'OPEN ')"),
            format!("SELECT count(*) FROM t WHERE {value} <> 'open'"),
            format!("SELECT count(*) FROM t WHERE {value} >= '900'"),
            format!("SELECT id FROM t ORDER BY {value} DESC LIMIT 1"),
            format!("SELECT sum(t.id) FROM t JOIN t u ON t.{name} = u.{name}"),
            format!("SELECT {name}x FROM t"),
        ];
        let advice = output(&space, &["query", &script.join(";")]);
        cautions.set(cautions.get() + advice.matches("caution").count());
        assert_lacks(&(everything(&space) + &advice), &["zqx"]);
        Ok(())
    };
    seeded(40).run(&cases, check).unwrap();
    assert!(cautions.get() >= 20, "only {} cautions were tried", cautions.get());
}

#[test]
fn pay_results_codes_and_passwords_are_not_shown_by_the_profile_a_caution_or_a_search() {
    let space = database(
        r#"CREATE TABLE pay (id int PRIMARY KEY, title text, salary int);
           INSERT INTO pay VALUES (1, 'Chair', 734000), (2, 'Clerk', 52100);
           CREATE TABLE members AS SELECT n AS id, 'ZZ' || 770000 + n || 'B' AS c7, 41111 + n * 13 AS wage FROM generate_series(1, 200) n;
           CREATE TABLE screenings (member_id int, outcome text); INSERT INTO screenings VALUES (7, 'reactive'), (9, 'reactive');
           CREATE TABLE links AS SELECT 'amqp://etl:opensesame@queue.example' AS url FROM generate_series(1, 9);
           CREATE TABLE password_resets AS SELECT n AS user_id, (630017 + n % 2)::text AS code FROM generate_series(1, 30) n;
           CREATE TABLE tenants AS SELECT '{"mail": {"password": "BlueHeron"}, "plan": "pro", "env": [{"name": "API_KEY", "value": "RedHeron"}]}'::jsonb AS cfg
           FROM generate_series(1, 50);
           CREATE TABLE audit AS SELECT 'password' AS field, 'Autumn' || n % 3 AS new_value, '{"password": "GreyHeron"}' AS changes
           FROM generate_series(1, 60) n"#,
    );
    let mut text = everything(&space);
    assert_has(
        &text,
        &["plan=pro", "field{password 60}", "all like 'ZZ999999A'", "wage int ~40000..50000"],
    );
    for (table, value) in [
        ("pay", "title"),
        ("members", "c7"),
        ("screenings", "outcome"),
        ("links", "url"),
        ("password_resets", "code"),
        ("tenants", "cfg->>'mail'"),
        ("audit", "new_value"),
        ("audit", "changes"),
    ] {
        text += &output(&space, &["query", &format!("SELECT 1 FROM {table} WHERE {value} = 'x'")]);
    }
    for (value, table) in
        [("e", "tenants"), ("e", "links"), ("u", "audit"), ("e", "audit"), ("blueheron", "tenants")]
    {
        let found = output(&space, &["find", value, table]);
        assert_has(&found, &["withheld"]);
        text += &found;
    }
    assert_lacks(
        &text,
        &[
            "Chair",
            "734000",
            "52100",
            "7700",
            "41124",
            "reactive",
            "opensesame",
            "63001",
            "Heron",
            "Autumn",
        ],
    );
}

#[test]
fn a_lookup_table_shows_its_labels_unless_few_rows_refer_to_it_or_it_is_personal() {
    let text = everything(&database(
        "CREATE TABLE genres AS SELECT n AS id, (ARRAY['Jazz', 'Folk; Old', 'Soul'])[n] AS title, 7310 + n AS fee FROM generate_series(1, 3) n;
         CREATE TABLE moods AS SELECT n AS id, (ARRAY['Glum', 'Wry', 'Keen'])[n] AS title FROM generate_series(1, 3) n;
         CREATE TABLE critics AS SELECT n AS id, (ARRAY['Quill', 'Thorne'])[n] AS c2, date '1970-01-01' + n AS dob FROM generate_series(1, 2) n;
         CREATE TABLE songs AS SELECT n AS id, 1 + n % 3 AS genre_id, CASE WHEN n < 3 THEN n END AS mood_id, 1 + n % 2 AS critic_id
         FROM generate_series(1, 30) n",
    ));
    assert_has(&text, &["  rows (id|title): 1|Jazz; 2|'Folk; Old'; 3|Soul\n"]);
    assert_lacks(&text, &["7311", "Glum", "Quill", "1970"]);
}

#[test]
fn a_value_is_withheld_beside_the_name_of_a_secret_and_its_column_s_other_values_are_not() {
    let text = everything(&database(
        "CREATE TABLE properties AS SELECT p.* FROM generate_series(1, 6),
             (VALUES ('smtp_password', 'hunter', NULL), ('door_pin', NULL, 48210), ('last_name', 'Quill', NULL), ('theme', 'dark', NULL))
             p (key, text_value, num_value);
         CREATE TABLE orders AS SELECT 'email' AS channel, 731 AS order_value FROM generate_series(1, 6);
         CREATE TABLE items AS SELECT '1.3.6.1.4.1.232.6.2' AS oid_path, md5('a') AS uuid FROM generate_series(1, 6)",
    ));
    assert_lacks(&text, &["hunter", "48210", "Quill"]);
    assert_has(
        &text,
        &["smtp_password 6", "{dark 6", "{731 6}", "{1.3.6.1.4.1.232.6.2 6}", "uuid{0cc175b9"],
    );
}

#[test]
fn people_and_their_details_are_withheld_however_many_rows_hold_them() {
    let text = everything(&database(
        r#"CREATE TABLE tickets AS
           SELECT n AS id, (ARRAY['Alice Quill', 'Bob Thorne', 'bob thorne'])[1 + n % 3] AS seen_by,
                  ARRAY['Jürgen Zeller', 'Xiomara Ebb'] AS watchers, (ARRAY['Vance, Maria', 'Ode, Kwabena'])[1 + n % 2] AS lead,
                  '{"owner": "Sarah Pike", "to": "ann@corp.example"}'::jsonb AS extra, '+49 30 55501' || n % 3 AS line,
                  (ARRAY['Leeds', 'Alice Springs', 'Hull', 'York', 'Bath'])[1 + n % 5] AS city
           FROM generate_series(1, 90) n;
           CREATE TABLE mitarbeiter AS SELECT 'Obst' AS nachname, 'sommer' AS passwort FROM generate_series(1, 9);
           CREATE TABLE patients AS SELECT 'Oona' AS first, 'Ebbe' AS maiden, 'S9981' AS drivers, '29584' AS nationalidnumber
           FROM generate_series(1, 9)"#,
    ));
    let private = "Quill horne Zeller Xiomara Vance Pike corp.example 55501 Obst sommer Oona Ebbe S9981 29584";
    assert_lacks(&text, &Vec::from_iter(private.split(' ')));
    assert_has(&text, &["Alice Springs 18", "drivers text 1 value all like 'A9999'"]);
}

#[test]
fn credentials_inside_a_text_and_cards_in_a_number_are_withheld() {
    let text = everything(&database(
        r#"CREATE TABLE links AS SELECT target FROM generate_series(1, 6), unnest(ARRAY[
               'Server=db;Uid=sa;Pwd=hunter', 'https://hooks.example/T01/opensesame', 'https://shop.example/?page=2']) target;
           CREATE TABLE calls AS SELECT '{"headers": {"Auth": "Bearer letmein"}}'::jsonb AS config FROM generate_series(1, 9);
           CREATE TABLE wallet AS SELECT 4111111111111111 AS n, 1735689600000001 AS micros FROM generate_series(1, 30)"#,
    ));
    assert_lacks(&text, &["hunter", "opensesame", "letmein", "4111"]);
    assert_has(&text, &["?page=2", "1735689600000001"]);
}

#[test]
fn snapshots_of_one_row_do_not_make_its_values_a_category() {
    let snapshot = |year| {
        format!(
            "CREATE TABLE pay_{year} AS SELECT 'Chair' AS title, '{{\"bonus\": 73400}}'::jsonb AS extra;"
        )
    };
    let text = everything(&database(&String::from_iter((2020..2026).map(snapshot))));
    assert_has(&text, &["one family of 6 tables"]);
    assert_lacks(&text, &["Chair", "73400"]);
}
