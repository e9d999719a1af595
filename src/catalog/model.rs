//! Tables as the catalog describes them. The serialized form is released.

use serde::{Deserialize, Serialize};

use super::survey::Survey;
use crate::profile::placing::Note;
use crate::profile::sample::{Findings, Profile};

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Table,
    PartitionedTable,
    View,
    MaterializedView,
    ForeignTable,
}

/// Whether an overview shows a relation unasked.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    User,
    /// Its parent stands for it.
    Partition,
    /// It belongs to PostgreSQL, to an extension or to this tool.
    System,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Relation {
    #[serde(skip_serializing)]
    pub oid: u32,
    pub schema: String,
    #[serde(skip_serializing)]
    pub schema_oid: u32,
    pub name: String,
    /// As a query must write it: quoted and qualified where that is needed.
    pub sql_name: String,
    pub kind: Kind,
    pub estimated_rows: Option<u64>,
    pub estimated_bytes: u64,
    pub partitions: Option<u64>,
    /// Whether its bare name leads to it.
    #[serde(skip_serializing)]
    pub visible: bool,
    #[serde(skip_serializing)]
    pub origin: Origin,
    #[serde(skip_serializing)]
    pub can_sample: bool,
    #[serde(skip)]
    pub survey: Survey,
}

impl Relation {
    /// Whether it has no page, and so certainly no row.
    pub fn is_empty(&self) -> bool {
        self.survey.stored_bytes == Some(0) && self.can_sample
    }
}

#[derive(Debug, Serialize)]
pub struct Table {
    #[serde(flatten)]
    pub relation: Relation,
    #[serde(flatten)]
    pub definition: Definition,
    #[serde(flatten)]
    pub findings: Findings,
    pub team_notes: Vec<Note>,
    /// Only in a close view.
    #[serde(flatten)]
    pub logic: Option<Logic>,
}

impl Table {
    /// The places of the columns of each declared key, the primary one first.
    pub fn unique_columns(&self) -> impl Iterator<Item = Vec<usize>> {
        let Definition { indexes, has_heirs, .. } = &self.definition;
        let mut keys: Vec<_> = indexes.iter().filter(|it| it.is_key() && !has_heirs).collect();
        keys.sort_by_key(|key| (!key.primary, key.columns.len()));
        keys.into_iter().filter_map(|key| key.columns.iter().map(|it| self.place(it)).collect())
    }

    /// The place of the column that a query writes so.
    pub fn place(&self, sql_name: &str) -> Option<usize> {
        self.definition.columns.iter().position(|column| column.sql_name == sql_name)
    }

    /// The declared key that every row has a value for.
    pub fn declared_grain(&self) -> Option<Vec<usize>> {
        self.unique_columns()
            .find(|key| key.iter().all(|&at| !self.definition.columns[at].nullable))
    }
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Logic {
    /// A view's query.
    pub source: Option<String>,
    pub checks: Vec<String>,
    pub triggers: Vec<String>,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Definition {
    #[serde(skip_serializing)]
    pub(super) oid: u32,
    pub comment: Option<String>,
    /// Whether policies hide some rows from this login.
    pub row_security: bool,
    /// Whether tables inherit from it. Its rows include theirs, which its keys do not cover.
    #[serde(skip_serializing)]
    has_heirs: bool,
    pub partition_key: Option<String>,
    pub columns: Vec<Column>,
    pub indexes: Vec<Index>,
    #[serde(default)]
    pub foreign_keys: Vec<ForeignKey>,
    #[serde(default)]
    pub referenced_by: Vec<ForeignKey>,
}

/// The kinds of type whose values are summed up differently.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Family {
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

#[derive(Debug, Deserialize, Serialize)]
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
    pub family: Family,
    #[serde(skip_deserializing)]
    pub profile: Option<Profile>,
}

impl Column {
    pub fn can_be_key(&self) -> bool {
        let is_float = ["real", "double precision"].contains(&self.type_name.as_str());
        matches!(self.family, Family::Text | Family::Number | Family::Time | Family::Uuid)
            && !is_float
    }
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

impl Index {
    /// Whether it makes its columns unique in every row.
    pub fn is_key(&self) -> bool {
        self.unique && self.predicate.is_none()
    }
}

/// Every name in it is as a query must write it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ForeignKey {
    #[serde(skip_serializing)]
    pub(super) from_oid: u32,
    #[serde(skip_serializing)]
    pub(super) to_oid: u32,
    pub table: String,
    pub columns: Vec<String>,
    pub references: String,
    pub referenced_columns: Vec<String>,
    #[serde(skip_serializing)]
    pub to_primary_key: bool,
}
