//! The arguments of the tools that take SQL or read tables. Their comments are what the agent reads.

use std::collections::BTreeMap;

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use crate::mcp::attachments::Attachment;

#[derive(Deserialize, JsonSchema)]
pub struct QueryArguments {
    /// SELECT, WITH, TABLE, VALUES, EXPLAIN or SHOW. Separate several with ; and label each with a -- comment
    pub sql: String,
    /// Values for $1, $2, …, each as a string
    #[serde(default)]
    pub params: Vec<String>,
    /// Values for :name, in every statement
    #[serde(default)]
    pub variables: BTreeMap<String, String>,
    /// Files, results or CSV text to use as tables in the SQL
    #[serde(default)]
    pub tables: Vec<Attachment>,
    /// Run on those tables alone and spare the database. Each is loaded once, however large
    #[serde(default)]
    pub local: bool,
    /// Have every statement see the database at the same moment
    #[serde(default)]
    pub snapshot: bool,
    /// Run every check of the result, however long it takes
    pub checks: Option<Checks>,
    /// Always write a file: jsonl for text and JSON, xlsx for a sheet a statement, tree for the columns `path` and `content` as files
    pub save_as: Option<SaveAs>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Checks {
    All,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum SaveAs {
    Tsv,
    Csv,
    Jsonl,
    Parquet,
    Xlsx,
    Tree,
}

#[derive(Deserialize, JsonSchema)]
pub struct SchemaArguments {
    /// The nouns of your questions and their synonyms, to see the tables that they need in full
    #[serde(default)]
    pub about: String,
    /// Tables, schemas, globs, columns or functions to show in more detail
    #[serde(default)]
    pub patterns: Vec<String>,
    /// Files, results or CSV text to profile in place of the database
    #[serde(default)]
    pub tables: Vec<Attachment>,
    /// Implied by tables
    #[serde(default)]
    pub local: bool,
    /// Seconds to spend on reading rows, 3 by default
    pub budget: Option<u16>,
}

#[derive(Deserialize, JsonSchema)]
pub struct FindArguments {
    /// A word, a name or an id; case and accents do not matter
    pub value: String,
    /// Look only in these tables, schemas or globs
    #[serde(default)]
    pub patterns: Vec<String>,
    /// Match only whole values
    #[serde(default)]
    pub exact: bool,
    /// Seconds to search for, 30 by default
    pub budget: Option<u16>,
}

#[derive(Deserialize, JsonSchema)]
pub struct RelatedArguments {
    /// The table to start from
    pub table: String,
    /// Values of its key; those of a compound key follow one another
    #[serde(default)]
    pub keys: Vec<String>,
    /// In place of keys, a condition in SQL
    #[serde(rename = "where")]
    pub condition: Option<String>,
    /// How many joins to follow down, 2 by default
    pub depth: Option<u8>,
    /// Seconds to read for, 30 by default
    pub budget: Option<u16>,
}
