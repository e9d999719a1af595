//! What the catalog says of the tables and functions that some statements name.

use serde::Deserialize;

use crate::sql::lexer::{called_names, tokens};

/// A server has room for 64 locks a connection unless it is told otherwise.
const MAX_LOCKED_CHILDREN: u64 = 64;

#[derive(Debug, Default, Deserialize)]
pub struct Facts {
    volatile: Vec<String>,
    /// The functions that give any number of rows.
    pub set_returning: Vec<String>,
    pub tables: Vec<TableFacts>,
}

#[derive(Debug, Deserialize)]
pub struct TableFacts {
    /// As the query names it, split at its dots.
    pub written: Vec<String>,
    pub oid: i64,
    pub name: String,
    pub sql_name: String,
    /// Whether its rows have a `ctid`.
    pub has_pages: bool,
    pub is_partitioned: bool,
    /// Its partitions or the tables that inherit from it, at every level. A view has those of its tables.
    pub children: u64,
    /// The columns that it or its partitions are partitioned by.
    partition_keys: Vec<String>,
    /// Whether the database runs Citus.
    pub may_have_shards: bool,
    /// An estimate, which counts the rows of its children.
    pub rows: u64,
    pub columns: Vec<ColumnFacts>,
    /// The numbers of the columns of each unique key.
    keys: Vec<Vec<i16>>,
    pub foreign_keys: Vec<ForeignKeyFacts>,
    /// For a view, the names of the tables' columns that it is made from.
    pub columns_read: Vec<String>,
    /// For a view, whether it calls a volatile function.
    is_volatile: bool,
}

#[derive(Debug, Deserialize)]
pub struct ColumnFacts {
    pub name: String,
    pub sql_name: String,
    pub number: i16,
    /// As in `pg_type.typcategory`.
    pub category: char,
    /// The oid of its type, or of what its domain is made of.
    pub base_type: u32,
    pub is_nullable: bool,
    pub is_readable: bool,
    pub enum_labels: Option<Vec<String>>,
}

#[derive(Debug, Deserialize)]
pub struct ForeignKeyFacts {
    pub columns: Vec<i16>,
    /// The oid of the table that it refers to.
    pub target: i64,
    pub is_validated: bool,
}

impl TableFacts {
    /// Whether reading all of it takes a lock on so many tables that it could crowd out other sessions.
    pub fn has_many_children(&self) -> bool {
        self.children > MAX_LOCKED_CHILDREN
    }

    /// Whether a condition on `column` could rule out partitions. A view may have renamed their key.
    pub fn may_prune_by(&self, column: &ColumnFacts) -> bool {
        let is_hidden = |key: &String| self.columns.iter().all(|it| it.name != *key);
        self.partition_keys.iter().any(|key| *key == column.name || is_hidden(key))
    }

    /// Whether the columns that `is_given` tell at most one row.
    pub fn is_keyed_by(&self, is_given: impl Fn(&ColumnFacts) -> bool) -> bool {
        // A key does not cover the tables that inherit from this one.
        let has_heirs = self.children > 0 && !self.is_partitioned;
        let is_part =
            |&number: &i16| self.columns.iter().any(|it| it.number == number && is_given(it));
        !has_heirs && self.keys.iter().any(|key| key.iter().all(is_part))
    }
}

impl Facts {
    pub fn table(&self, written: &[String]) -> Option<&TableFacts> {
        self.tables.iter().find(|table| table.written == written)
    }

    /// Whether `sql` could call a volatile function, which must not run a second time. A method of
    /// `TABLESAMPLE` is one.
    pub fn is_volatile(&self, sql: &str) -> bool {
        let all = tokens(sql);
        let is_named = |view: &TableFacts| {
            all.iter().any(|it| it.name().is_some_and(|name| name == view.name))
        };
        called_names(&all).any(|name| self.volatile.iter().any(|it| *it == name))
            || self.tables.iter().any(|table| table.is_volatile && is_named(table))
    }
}
