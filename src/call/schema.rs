//! `schema` and `find`.

use std::path::PathBuf;
use std::time::Duration;

use crate::catalog::notes::Notes;
use crate::control::Call;
use crate::db::Context;
use crate::db::Database;
use crate::db::settings::may_hold_secret;
use crate::error::{Error, ErrorCode, Result};
use crate::hint::Hint;
use crate::profile::find::{Occurrences, Search};
use crate::profile::{Overview, Patterns, Request, Topic, gather};
use crate::query::definitions::{Trial, describe, overruled};
use crate::sql::Definitions;

const MIN_MAX_BYTES: usize = 1024;
const MAX_VALUE_BYTES: usize = 1000;

/// Asks what a database holds: what a row is, how tables join, how values are spelled and where the traps are.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Schema {
    /// Names of tables, schemas, columns or functions, or globs. With none, every table of the user's.
    pub patterns: Vec<String>,
    /// A question, or its words. The tables that it has nothing to do with are only named.
    pub about: String,
    /// Whether to show anything that comes from the rows.
    pub values: bool,
    /// The limit on the text, where 0 means none. What could not fit is not fetched.
    pub max_bytes: usize,
    /// How long rows may be read for. Zero reads only the catalog and statistics.
    pub budget: Duration,
    /// A Markdown file of the team's rules.
    pub notes: Option<PathBuf>,
}

impl Default for Schema {
    fn default() -> Self {
        Self {
            patterns: Vec::new(),
            about: String::new(),
            values: true,
            max_bytes: 8 * 1024,
            budget: Duration::from_secs(3),
            notes: None,
        }
    }
}

impl Schema {
    /// The defaults for a question, which has more room because it wastes less.
    pub(crate) fn about(about: String) -> Self {
        let defaults = Self::default();
        let max_bytes = defaults.max_bytes * if about.trim().is_empty() { 1 } else { 2 };
        Self { about, max_bytes, ..defaults }
    }

    /// Reads the overview.
    pub async fn run(&self, database: &Database, call: &Call) -> Result<Overview> {
        let (patterns, topic) = (Patterns::new(&self.patterns)?, Topic::new(&self.about)?);
        if (1..MIN_MAX_BYTES).contains(&self.max_bytes) {
            return Err(Error::usage("no overview fits in less than 1 KiB")
                .with_hint(Hint::RaiseOverviewSize));
        }
        let (budget, notes) = (call.part(self.budget), Notes::load(self.notes.as_deref()));
        let request = Request {
            patterns: &patterns,
            topic: topic.as_ref(),
            budget: (self.values && !database.traits().no_values).then_some(&budget),
            max_bytes: (self.max_bytes > 0).then_some(self.max_bytes),
            notes: &notes,
        };
        let context = Context::new(database, call);
        let read = Box::pin(gather(context, request)).await;
        let mut overview = read.map_err(|error| error.with_database(database.label()))?;
        overview.cautions.extend(context.stale_standby().await.ok().flatten());
        let definitions = Definitions::read(&notes.sql_blocks);
        let stored = overruled(context, &definitions).await?;
        overview.definitions =
            describe(context, &definitions.without(&stored), Trial::Parse).await?;
        let is_defined = |name: &str| overview.definitions.iter().any(|it| it.name == name);
        overview.unmatched.retain(|miss| !is_defined(&miss.pattern));
        Ok(overview)
    }
}

/// Asks where a value occurs.
pub struct Find {
    pub value: String,
    /// As in [`Schema::patterns`], for tables.
    pub patterns: Vec<String>,
    /// Whether only whole values match.
    pub exact: bool,
    pub budget: Duration,
    /// Whether what is found is shown as stored, and not as its shape.
    pub values: bool,
}

impl Find {
    pub const BUDGET: Duration = Duration::from_secs(30);

    pub async fn run(&self, database: &Database, call: &Call) -> Result<Occurrences> {
        let (patterns, value) = (Patterns::new(&self.patterns)?, self.value.trim());
        if value.is_empty() || value.contains('\0') {
            return Err(
                Error::usage("there is no text to find").with_hint("give a word, a name or an id")
            );
        } else if value.len() > MAX_VALUE_BYTES {
            let message = format!("the value is longer than {MAX_VALUE_BYTES} bytes");
            return Err(
                Error::new(ErrorCode::Limit, message).with_hint("give a telling part of it")
            );
        } else if value.starts_with("postgres") && may_hold_secret(value) {
            return Err(Error::usage("the value looks like a connection string")
                .with_hint(Hint::NameDatabase));
        }
        let shows_values = self.values && !database.traits().no_values;
        let search =
            Search { value, exact: self.exact, shows_values, budget: &call.part(self.budget) };
        let context = Context::new(database, call);
        let found = Box::pin(search.run(context, &patterns)).await;
        let mut found = found.map_err(|error| error.with_database(database.label()))?;
        found.cautions.extend(context.stale_standby().await.ok().flatten());
        Ok(found)
    }
}
