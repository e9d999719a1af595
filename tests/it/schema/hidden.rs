//! Personal values that no column's name gives away.

use super::{assert_has, assert_lacks, schema};
use crate::support::Workspace;

/// Every way in which the profile is shown.
fn everything(sql: &str) -> String {
    let space = Workspace::new();
    space.sql().execute(sql);
    [&[][..], &["*", "--max-bytes", "0"], &["--json"]].map(|args| schema(&space, args)).concat()
}

#[test]
fn values_are_hidden_where_another_column_says_that_they_are_secret() {
    let text = everything(
        "CREATE TABLE properties (key text, text_value text, num_value int);
         INSERT INTO properties VALUES ('smtp_password', 'hunter', NULL), ('door_pin', NULL, 4821), ('theme', 'dark', NULL);
         CREATE TABLE usermeta (meta_key text, meta_value text);
         INSERT INTO usermeta VALUES ('last_name', 'Quill'), ('locale', 'de');
         CREATE TABLE orders (channel text, order_value int);
         INSERT INTO orders VALUES ('email', 731), ('phone', 732)",
    );
    assert_lacks(&text, &["hunter", "4821", "Quill"]);
    assert_has(&text, &["smtp_password", "email|731"]);
}

#[test]
fn people_are_known_by_their_names_under_any_heading() {
    let text = everything(
        r#"CREATE TABLE tickets AS
           SELECT n AS id, (ARRAY['Alice Quill', 'Bob Thorne', 'bob thorne'])[1 + n % 3] AS seen_by,
                  ARRAY['Jürgen Zeller', 'Xiomara Ebb'] AS watchers, (ARRAY['Vance, Maria', 'Ode, Kwabena'])[1 + n % 2] AS lead,
                  '{"owner": "Sarah Pike"}'::jsonb AS extra, (ARRAY['Leeds', 'Alice Springs', 'Hull', 'York', 'Bath'])[1 + n % 5] AS city
           FROM generate_series(1, 90) n;
           CREATE TABLE mitarbeiter (nachname text, passwort text);
           INSERT INTO mitarbeiter VALUES ('Obst', 'sommer'), ('Kranz', 'winter')"#,
    );
    assert_lacks(
        &text,
        &["Quill", "horne", "Zeller", "Xiomara", "Vance", "Pike", "Obst", "sommer"],
    );
    assert_has(&text, &["Alice Springs 18"]);
}

#[test]
fn credentials_inside_a_text_and_cards_in_a_number_are_hidden() {
    let text = everything(
        r#"CREATE TABLE links (target text);
           INSERT INTO links VALUES ('Server=db;Uid=sa;Pwd=hunter'), ('https://hooks.example/T01/opensesame'),
               ('https://shop.example/?page=2'), ('https://shop.example/help'), ('https://shop.example/');
           CREATE TABLE calls AS SELECT '{"headers": {"Auth": "Bearer letmein"}}'::jsonb AS config FROM generate_series(1, 9);
           CREATE TABLE wallet (n bigint, micros bigint);
           INSERT INTO wallet VALUES (4111111111111111, 1735689600000001), (5500005555555559, 1735689600000002)"#,
    );
    assert_lacks(&text, &["hunter", "opensesame", "letmein", "4111", "5500"]);
    assert_has(&text, &["?page=2", "1735689600000001"]);
}
