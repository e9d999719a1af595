//! What the catalog says of the tables and functions that a call names.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::json;
use tokio_postgres::types::Type;

use crate::query::repair;
use crate::query::rows::Lookup;
use crate::sql::Statement;
use crate::sql::lexer::tokens;

const FACTS: &str = include_str!("../../../sql/query/facts.sql");

#[derive(Debug, Deserialize)]
pub struct Facts {
    volatile: Vec<String>,
    tables: Vec<TableFacts>,
}

#[derive(Debug, Deserialize)]
pub struct TableFacts {
    /// As the query names it, with each part quoted.
    written: String,
    pub name: String,
    pub sql_name: String,
    /// Whether its rows have a `ctid`.
    pub has_pages: bool,
    pub has_children: bool,
    /// Whether the database runs Citus.
    pub may_have_shards: bool,
    pub rows: i64,
    pub columns: Vec<ColumnFacts>,
    keys: Vec<Vec<i16>>,
    is_volatile: bool,
}

#[derive(Debug, Deserialize)]
pub struct ColumnFacts {
    pub name: String,
    number: i16,
    /// As in `pg_type.typcategory`.
    pub category: char,
    base_type: u32,
}

impl ColumnFacts {
    pub fn is_timestamp(&self) -> bool {
        matches!(Type::from_oid(self.base_type), Some(Type::TIMESTAMP | Type::TIMESTAMPTZ))
    }
}

impl TableFacts {
    pub fn column(&self, name: &str) -> Option<&ColumnFacts> {
        self.columns.iter().find(|column| column.name == name)
    }

    /// Whether the columns that `is_given` tell at most one row.
    pub fn is_keyed_by(&self, is_given: impl Fn(&str) -> bool) -> bool {
        let is_part =
            |&number: &i16| self.columns.iter().any(|it| it.number == number && is_given(&it.name));
        self.keys.iter().any(|key| key.iter().all(is_part))
    }
}

impl Facts {
    pub fn lookup<'a>(statements: impl Iterator<Item = &'a Statement>) -> Lookup {
        let (mut tables, mut functions) = (BTreeSet::new(), BTreeSet::new());
        for statement in statements {
            tables.extend(repair::tables(statement));
            functions.extend(calls(statement.sql()));
        }
        (FACTS, vec![json!(tables).to_string(), json!(functions).to_string()])
    }

    pub fn table(&self, written: &str) -> Option<&TableFacts> {
        self.tables.iter().find(|table| table.written == written)
    }

    /// Whether running `sql` could call a volatile function, which must not run a second time.
    pub fn is_volatile(&self, sql: &str) -> bool {
        let is_named = |view: &TableFacts| {
            tokens(sql).iter().any(|it| it.name().is_some_and(|name| name == view.name))
        };
        calls(sql).iter().any(|name| self.volatile.contains(name))
            || self.tables.iter().any(|table| table.is_volatile && is_named(table))
    }
}

fn calls(sql: &str) -> Vec<String> {
    let all = tokens(sql);
    all.windows(2)
        .filter(|pair| pair[1].is("("))
        .filter_map(|pair| Some(pair[0].name()?.into()))
        .collect()
}
