//! A statement that is being checked, with its result.

use std::time::Duration;

use crate::query::delivered::Delivered;
use crate::sql::parsed::{Block, Draft, Resolved};

pub struct Subject<'a> {
    pub resolved: Resolved<'a>,
    pub result: &'a Delivered,
    /// How long the server took over it.
    pub took: Duration,
    /// The value of a leading `SET TIME ZONE`.
    pub time_zone: Option<&'a str>,
    /// Whether a caution may show stored values.
    pub shows_values: bool,
    /// Whether there is no limit on the time, and so no reason for a sample.
    pub is_thorough: bool,
}

impl Subject<'_> {
    pub fn draft(&self) -> Draft {
        Draft::of(self.resolved.parsed)
    }

    /// What reading the same rows once more will take. It is a little less than the statement took,
    /// since they are in the server's cache by now.
    pub fn one_pass(&self) -> Duration {
        self.took.mul_f32(0.8)
    }

    /// Whether the rows of `block` are the result.
    pub fn is_root(&self, block: Block<'_>) -> bool {
        let root = self.resolved.block_of(&self.resolved.parsed.root);
        root.is_some_and(|root| root.scope.id == block.scope.id)
    }
}
