//! The policies that limit a login, in words.

use crate::catalog::disclosure::without_private_parts;
use crate::catalog::{Policy, Restriction};
use crate::text::shorten;

const MAX_RULE_BYTES: usize = 240;

impl Restriction {
    /// Completes "row security limits this login: ". `None` where the policies let every row through.
    pub fn rule(&self) -> Option<String> {
        let worded = |policy: &Policy| {
            let condition = Vec::from_iter(policy.condition.split_whitespace()).join(" ");
            let verb = if policy.permissive { "shows" } else { "requires" };
            format!("policy {} {verb} {}", policy.name, without_private_parts(&condition))
        };
        let rule = match self.shows_any_row() {
            true => Vec::from_iter(self.limits().map(worded)).join("; "),
            false => "no policy shows it any row".to_owned(),
        };
        self.hides_rows().then(|| shorten(&rule, MAX_RULE_BYTES).into_owned())
    }
}
