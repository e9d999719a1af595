//! The policies that hide rows from this login.

use serde::Deserialize;
use tokio_postgres::types::Type;

use crate::catalog::privacy::masked;
use crate::db::Context;
use crate::error::Result;
use crate::text::shorten;

const ROW_SECURITY: &str = include_str!("../../sql/schema/row_security.sql");
const MAX_RULE_BYTES: usize = 240;

#[derive(Debug, Deserialize)]
pub struct Restriction {
    /// The name that was asked about: the table's own, or that of a view on it.
    pub root: String,
    pub table: String,
    pub is_direct: bool,
    /// An estimate that counts the hidden rows too.
    pub rows: Option<u64>,
    policies: Vec<Policy>,
}

#[derive(Debug, Deserialize)]
struct Policy {
    name: String,
    permissive: bool,
    condition: Option<String>,
}

impl Restriction {
    /// Completes "row security limits this login: ". `None` where the policies let every row through.
    pub fn rule(&self) -> Option<String> {
        let is_open = |policy: &&Policy| policy.condition.as_deref() == Some("true");
        let (mut permissive, restrictive): (Vec<_>, Vec<_>) =
            self.policies.iter().partition(|it| it.permissive);
        if permissive.is_empty() {
            return Some("no policy shows it any row".to_owned());
        } else if permissive.iter().any(is_open) {
            permissive.clear();
        }
        let limits = permissive
            .into_iter()
            .chain(restrictive)
            .filter(|policy| !is_open(policy))
            .map(|policy| {
                let condition = policy.condition.as_deref().unwrap_or_default().split_whitespace();
                let verb = if policy.permissive { "shows" } else { "requires" };
                format!(
                    "policy {} {verb} {}",
                    policy.name,
                    masked(&Vec::from_iter(condition).join(" "))
                )
            });
        let rule = Vec::from_iter(limits).join("; ");
        (!rule.is_empty()).then(|| shorten(&rule, MAX_RULE_BYTES).into_owned())
    }
}

impl Context<'_> {
    /// `names` are as SQL writes them.
    pub async fn restrictions(&self, names: &[String]) -> Result<Vec<Restriction>> {
        self.read(ROW_SECURITY, &[(&names, Type::TEXT_ARRAY)]).await
    }
}
