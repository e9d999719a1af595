//! Finding one's way in a database: the overview, and errors that carry their repair.

mod about;
mod crowded;
mod exact;
mod find;
mod hidden;
mod joins;
mod notes;
mod overview;
mod partitions;
mod repair;
mod traps;
mod written;

use serde_json::Value;

use crate::support::Workspace;

/// Never analyzed, until a test does that.
const SHOP: &str = r#"
    CREATE TYPE state AS ENUM ('open', 'paid', 'void');
    CREATE TABLE customer (id int PRIMARY KEY, email text UNIQUE, country varchar(40), api_token text)
        WITH (autovacuum_enabled = off);
    CREATE TABLE invoice (
        id int PRIMARY KEY, customer_id int NOT NULL REFERENCES customer, billing_country text,
        state state, total numeric(10, 2), issued date, attrs jsonb, raw json
    ) WITH (autovacuum_enabled = off);
    CREATE INDEX ON invoice (issued);
    COMMENT ON TABLE invoice IS E'One sale.\nRefunds are negative.';
    COMMENT ON COLUMN invoice.total IS 'in euros';
    INSERT INTO customer SELECT n, n || '@example.com', 'Chile', 'hunter2' FROM generate_series(1, 200) n;
    INSERT INTO invoice
    SELECT n, 1 + n % 200, (ARRAY['USA', 'USA', 'USA', 'Canada', 'Canada', 'Korea, South'])[1 + n % 6],
           'paid', n / 2.0, date '2025-12-31' + n,
           CASE WHEN n % 4 > 0 THEN jsonb_build_object('region', 'eu', 'retry', n) END, '{"source": 1}'
    FROM generate_series(1, 300) n;
    CREATE SCHEMA archive;
    CREATE TABLE archive."Order Line" ("UnitPrice" int, "select" int);
    CREATE FUNCTION archive.tax(numeric) RETURNS numeric LANGUAGE sql AS 'SELECT $1 / 5';
"#;

fn shop() -> Workspace {
    database(SHOP)
}

fn database(sql: &str) -> Workspace {
    let space = Workspace::new();
    space.sql().execute(sql);
    space
}

/// The tables of `schema --json`, by their names.
fn tables(space: &Workspace, args: &[&str]) -> Value {
    let json: Value = schema(space, &[&["--json"], args].concat()).parse().unwrap();
    let named = |table: &Value| (table["name"].as_str().unwrap().to_owned(), table.clone());
    Value::Object(json["tables"].as_array().unwrap().iter().map(named).collect())
}

/// The line that describes `table`.
#[track_caller]
fn line<'a>(text: &'a str, table: &str) -> &'a str {
    let found = text.lines().find(|line| line.starts_with(&format!("{table} ")));
    found.unwrap_or_else(|| panic!("no line on {table} in:\n{text}"))
}

/// The `!` lines.
fn traps(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| line.strip_prefix("  ! ")).collect()
}

/// With a budget that a busy machine does not use up.
fn schema(space: &Workspace, args: &[&str]) -> String {
    space.run(&[&["schema", "--budget", "60s"], args].concat()).ok().stdout
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "expected {part:?} in:\n{text}"));
}

#[track_caller]
fn assert_lacks(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(!text.contains(part), "unexpected {part:?} in:\n{text}"));
}
