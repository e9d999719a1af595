//! Where and under which limits our own queries run.

use super::Database;
use super::read::{Results, Select};
use crate::control::Call;
use crate::error::Result;

/// A database, a deadline and settings.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub database: &'a Database,
    pub call: &'a Call,
    /// The `SET LOCAL`s that the user's own statements run under.
    pub settings: &'a str,
}

impl<'a> Context<'a> {
    pub fn new(database: &'a Database, call: &'a Call) -> Self {
        Self { database, call, settings: "" }
    }

    /// Sends `selects` together, under further `settings`.
    pub async fn ask(&self, settings: &str, selects: &[Select<'_>]) -> Result<Results> {
        Results::of(self.database, self.call, [self.settings, settings].concat(), selects).await
    }
}
