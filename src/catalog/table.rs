//! A relation with its columns, keys and indexes. The serialized form is released.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use tokio_postgres::types::Type;

use super::ask::{LOCK_TIMEOUT, retried};
use super::relation::Relation;
use crate::db::Context;
use crate::db::read::Parameter;
use crate::error::Result;

const DEFINITIONS: &str = include_str!("../../sql/schema/definitions.sql");
const FOREIGN_KEYS: &str = include_str!("../../sql/schema/foreign_keys.sql");

#[derive(Debug, Serialize)]
pub struct Table {
    #[serde(flatten)]
    pub relation: Relation,
    #[serde(flatten)]
    pub definition: Definition,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Definition {
    #[serde(skip_serializing)]
    oid: u32,
    pub comment: Option<String>,
    /// Whether policies hide some rows from this login.
    pub row_security: bool,
    /// Whether tables inherit from it. Its rows include theirs, which its keys do not cover.
    #[serde(skip_serializing)]
    pub has_children: bool,
    pub partition_key: Option<String>,
    /// The profile serializes them, each with what it holds.
    #[serde(skip_serializing)]
    pub columns: Vec<Column>,
    pub indexes: Vec<Index>,
    #[serde(default)]
    pub foreign_keys: Vec<ForeignKey>,
    #[serde(default)]
    pub referenced_by: Vec<ForeignKey>,
}

/// The types whose values are read and summed up alike.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum TypeClass {
    Text,
    Number,
    Time,
    Json,
    Boolean,
    Uuid,
    Array,
    /// Such as an interval or an address, whose text is short.
    Short,
    Other,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Column {
    pub name: String,
    pub sql_name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    /// What a domain is made of.
    pub base_type: Option<String>,
    #[serde(skip_serializing)]
    pub number: i32,
    pub nullable: bool,
    pub comment: Option<String>,
    pub enum_labels: Option<Vec<String>>,
    #[serde(skip_serializing)]
    pub class: TypeClass,
    /// Whether `=` takes values that read differently for the same, as citext's does.
    #[serde(skip_serializing)]
    pub has_loose_equality: bool,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Index {
    pub name: String,
    /// Quoted names, or expressions.
    pub columns: Vec<String>,
    pub primary: bool,
    pub unique: bool,
    pub method: String,
    pub predicate: Option<String>,
}

/// Every name in it is as a query must write it.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ForeignKey {
    #[serde(skip_serializing)]
    pub from_oid: u32,
    #[serde(skip_serializing)]
    pub to_oid: u32,
    pub table: String,
    pub columns: Vec<String>,
    pub references: String,
    pub referenced_columns: Vec<String>,
    /// False for one that is `NOT VALID` or `NOT ENFORCED`.
    pub validated: bool,
    #[serde(skip_serializing)]
    pub to_primary_key: bool,
}

impl Table {
    pub fn columns(&self) -> &[Column] {
        &self.definition.columns
    }

    /// The positions of the columns that a query writes so.
    pub fn positions(&self, sql_names: &[String]) -> Option<Vec<usize>> {
        let position =
            |name: &String| self.columns().iter().position(|column| column.sql_name == *name);
        sql_names.iter().map(position).collect()
    }

    /// The columns at `positions`, as a query writes them.
    pub fn sql_names(&self, positions: &[usize]) -> Vec<String> {
        positions.iter().map(|&at| self.columns()[at].sql_name.clone()).collect()
    }

    /// The positions of the columns of each declared key, the primary one first.
    pub fn keys(&self) -> impl Iterator<Item = Vec<usize>> {
        let Definition { indexes, has_children, .. } = &self.definition;
        let mut keys = Vec::from_iter(indexes.iter().filter(|it| it.is_key() && !has_children));
        keys.sort_by_key(|key| (!key.primary, key.columns.len()));
        keys.into_iter().filter_map(|key| self.positions(&key.columns))
    }
}

impl Column {
    /// The name of its type, or for a domain of the type under it.
    pub fn stored_type(&self) -> &str {
        self.base_type.as_ref().unwrap_or(&self.type_name)
    }
}

impl Index {
    /// Whether it makes its columns unique in every row.
    pub fn is_key(&self) -> bool {
        self.unique && self.predicate.is_none()
    }
}

impl Context<'_> {
    /// Adds columns, keys and indexes. A relation that has been dropped meanwhile is left out.
    pub async fn describe(&self, relations: Vec<Relation>) -> Result<Vec<Table>> {
        let oids = Vec::from_iter(relations.iter().map(|relation| relation.oid));
        let locked = relations.iter().filter(|relation| relation.storage.is_locked);
        let locked = Vec::from_iter(locked.map(|relation| relation.oid));
        let (oids, locked) = (&oids, &locked);
        let (definitions, keys) = retried(|is_last_attempt| async move {
            // Writing out an expression locks its table, so in the end none is written out.
            let locked = if is_last_attempt { oids } else { locked };
            let parameters: &[Parameter] = &[(oids, Type::OID_ARRAY), (locked, Type::OID_ARRAY)];
            let selects = [(DEFINITIONS, parameters), (FOREIGN_KEYS, parameters)];
            let mut results = self.ask(LOCK_TIMEOUT, &selects).await?;
            Ok((results.json::<Definition>().await?, results.json::<ForeignKey>().await?))
        })
        .await?;
        let mut definitions: HashMap<_, _> =
            definitions.into_iter().map(|definition| (definition.oid, definition)).collect();
        for key in keys {
            if let Some(parent) = definitions.get_mut(&key.to_oid) {
                parent.referenced_by.push(key.clone());
            }
            if let Some(child) = definitions.get_mut(&key.from_oid) {
                child.foreign_keys.push(key);
            }
        }
        let table = |relation: Relation| {
            Some(Table { definition: definitions.remove(&relation.oid)?, relation })
        };
        Ok(relations.into_iter().filter_map(table).collect())
    }
}
