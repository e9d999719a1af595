//! What a database does besides holding rows: views, defaults, checks, triggers and functions.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use tokio_postgres::types::Type;

use super::ask::LOCK_TIMEOUT;
use crate::db::Context;
use crate::db::read::Parameter;
use crate::error::Result;

const LOGIC: &str = include_str!("../../sql/schema/logic.sql");
const FUNCTIONS: &str = include_str!("../../sql/schema/functions.sql");

#[derive(Debug, Deserialize, Serialize)]
pub struct Logic {
    /// A view's query.
    pub source: Option<String>,
    /// By the column's name.
    pub defaults: BTreeMap<String, String>,
    pub checks: Vec<String>,
    pub triggers: Vec<String>,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Function {
    pub name: String,
    pub schema: String,
    pub signature: String,
    pub source: String,
}

impl Context<'_> {
    /// By oid. Each takes a query of its own, which locks the relation and all that a view reads.
    pub async fn logic(&self, oids: &[u32]) -> Result<HashMap<u32, Logic>> {
        let parameters: Vec<[Parameter; 1]> =
            oids.iter().map(|it| [(it as _, Type::OID)]).collect();
        let selects = Vec::from_iter(parameters.iter().map(|oid| (LOGIC, &oid[..])));
        let mut all = HashMap::new();
        if !oids.is_empty() {
            let mut results = self.ask(LOCK_TIMEOUT, &selects).await?;
            for &oid in oids {
                all.extend(results.json().await?.pop().map(|logic| (oid, logic)));
            }
        }
        Ok(all)
    }

    /// The user's functions that have one of `names`, which are in lower case and may have a schema.
    pub async fn functions(&self, names: &[&str]) -> Result<Vec<Function>> {
        self.read(FUNCTIONS, &[(&names, Type::TEXT_ARRAY)]).await
    }
}
