//! Tables and views, without their columns. The serialized form is released.

use serde::{Deserialize, Serialize};
use tokio_postgres::types::Type;

use crate::db::Context;
use crate::error::Result;

pub const RELATIONS: &str = include_str!("../../sql/schema/relations.sql");
const COLUMN_NAMES: &str = include_str!("../../sql/schema/column_names.sql");

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RelationKind {
    Table,
    PartitionedTable,
    View,
    MaterializedView,
    ForeignTable,
}

/// Whether a relation is shown without being named.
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
    pub kind: RelationKind,
    pub estimated_rows: Option<u64>,
    pub estimated_bytes: u64,
    pub partitions: Option<u64>,
    /// Whether its bare name leads to it.
    #[serde(skip_serializing)]
    pub visible: bool,
    #[serde(skip_serializing)]
    pub origin: Origin,
    /// Whether all its rows lie in this database's own tables, and so cost little to read.
    #[serde(skip_serializing)]
    pub is_stored: bool,
    /// Only a survey fills it in.
    #[serde(skip)]
    pub storage: Storage,
}

/// How a relation is stored. Locks and bytes include its partitions and children, as a query on it does.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Storage {
    /// The tables that it inherits from, or is a partition of.
    pub parents: Vec<u32>,
    /// The views that name it.
    pub views: Vec<u32>,
    /// The same for relations with the same columns.
    pub columns_hash: i64,
    /// Whether a foreign key points at it.
    pub is_referenced: bool,
    /// Whether another session keeps readers out.
    pub is_locked: bool,
    /// How many locks a query on it takes, also through a view.
    pub locks: u32,
    /// `None` where its files could not be measured.
    pub bytes: Option<u64>,
    /// Whether a condition on its key keeps a query from its other partitions.
    pub can_prune: bool,
    /// The smallest partitions that such a condition can pick, each with its locks.
    #[serde(skip)]
    pub prunable: Vec<(u32, u32)>,
}

impl Relation {
    /// Its rows as far as the catalog knows them, or else a guess from the size of its files.
    pub fn likely_rows(&self) -> u64 {
        const TYPICAL_ROW_BYTES: u64 = 100;
        let bytes = self.storage.bytes.unwrap_or(self.estimated_bytes);
        match self.estimated_rows.filter(|&rows| rows > 0) {
            // It has grown since it was last analysed.
            Some(rows) if (1..bytes).contains(&self.estimated_bytes) => {
                (rows as f64 * bytes as f64 / self.estimated_bytes as f64) as u64
            }
            Some(rows) => rows,
            None => bytes / TYPICAL_ROW_BYTES,
        }
    }
}

impl Context<'_> {
    /// The relations that the login may read, the search path's first. `names` narrows them.
    pub async fn relations(&self, names: Option<&[String]>) -> Result<Vec<Relation>> {
        self.read(RELATIONS, &[(&names, Type::TEXT_ARRAY)]).await
    }

    /// Each readable column of the user's `relations`, as its relation's oid and its name.
    pub async fn column_names(&self, relations: &[Relation]) -> Result<Vec<(u32, String)>> {
        let own = relations.iter().filter(|relation| relation.origin == Origin::User);
        let oids = Vec::from_iter(own.map(|relation| relation.oid));
        self.read(COLUMN_NAMES, &[(&oids, Type::OID_ARRAY)]).await
    }
}
