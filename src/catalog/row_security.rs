//! The policies that hide rows from this login.

use serde::Deserialize;
use tokio_postgres::types::Type;

use crate::db::Context;
use crate::error::Result;

const ROW_SECURITY: &str = include_str!("../../sql/schema/row_security.sql");

#[derive(Clone, Debug, Deserialize, PartialEq)]
pub struct Restriction {
    /// The name that was asked about: the table's own, or that of a view on it.
    pub root: String,
    pub table: String,
    pub is_direct: bool,
    /// An estimate that counts the hidden rows too.
    pub rows: Option<u64>,
    policies: Vec<Policy>,
}

/// A row must pass one permissive policy, and every other.
#[derive(Clone, Debug, Deserialize, PartialEq)]
pub struct Policy {
    pub name: String,
    pub permissive: bool,
    pub condition: String,
}

impl Restriction {
    pub fn shows_any_row(&self) -> bool {
        self.policies.iter().any(|policy| policy.permissive)
    }

    /// The policies that may hold a row back.
    pub fn limits(&self) -> impl Iterator<Item = &Policy> {
        let passes_all = |policy: &Policy| policy.condition == "true";
        let permits_all =
            self.policies.iter().any(|policy| policy.permissive && passes_all(policy));
        self.policies
            .iter()
            .filter(move |policy| !(passes_all(policy) || policy.permissive && permits_all))
    }

    pub fn hides_rows(&self) -> bool {
        !self.shows_any_row() || self.limits().next().is_some()
    }
}

impl Context<'_> {
    /// `names` are as SQL writes them.
    pub async fn restrictions(&self, names: &[String]) -> Result<Vec<Restriction>> {
        self.read(ROW_SECURITY, &[(&names, Type::TEXT_ARRAY)]).await
    }
}
