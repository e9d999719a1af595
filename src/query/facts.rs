//! Asking the catalog about the names in some statements.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tokio_postgres::types::Type;

use super::transaction::Transaction;
use crate::db::Context;
use crate::db::read::Parameter;
use crate::error::Result;
use crate::sql::Statement;
use crate::sql::lexer::{called_names, tokens};
use crate::sql::parsed::Facts;

const FACTS: &str = include_str!("../../sql/query/facts.sql");

pub struct Lookup {
    tables: Value,
    functions: Vec<String>,
}

impl Lookup {
    pub fn of<'a>(statements: impl IntoIterator<Item = &'a Statement>) -> Self {
        let (mut tables, mut functions) = (BTreeSet::new(), BTreeSet::new());
        for statement in statements {
            tables.extend(statement.tables());
            functions.extend(called_names(&tokens(&statement.sent().sql)).map(String::from));
        }
        Self { tables: json!(tables), functions: functions.into_iter().collect() }
    }

    pub async fn run(&self, context: Context<'_>) -> Result<Facts> {
        Ok(context.read(FACTS, &self.parameters()).await?.pop().unwrap_or_default())
    }

    /// Has it travel with the statements themselves.
    pub fn queue(&self, transaction: &mut Transaction) -> Result<()> {
        transaction.queue_lookup((FACTS, &self.parameters()))
    }

    fn parameters(&self) -> [Parameter<'_>; 2] {
        [(&self.tables, Type::JSON), (&self.functions, Type::TEXT_ARRAY)]
    }
}
