//! `query`, `schema`, `find` and `related` as tools.

mod arguments;

use std::time::Duration;

use rmcp::handler::server::tool::Extension;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolResult;
use rmcp::{tool, tool_router};

use self::arguments::{FindArguments, QueryArguments, RelatedArguments, SaveAs, SchemaArguments};
use super::attachments::Readable;
use super::pages::Pages;
use super::toolset::Subject;
use crate::call::{Find, Query, Related, Schema};
use crate::control::Call;
use crate::corpus;
use crate::db::Database;
use crate::error::{Error, Result};
use crate::query::Checking;
use crate::table::scratch::Scratch;
use crate::table::slice::{Destination, Format};

pub struct SqlTools {
    pub database: Database,
    /// Carries the limits that the application set.
    pub template: Query,
    /// Whether some folders are hidden, which SQL could read.
    pub guards_folders: bool,
    pub readable: Readable,
    pub scratch: Scratch,
    pub pages: Pages,
}

impl Subject for SqlTools {
    fn database(&self) -> Option<&Database> {
        Some(&self.database)
    }

    /// Asks each time, since any name may lead to the folders, or come to.
    async fn admit(&self, call: &Call) -> Result<()> {
        if self.guards_folders && corpus::schema::is_present(&self.database, call).await? {
            return Err(Error::usage(
                "this database holds tracked folders, so its tables are closed",
            )
            .with_database(self.database.label())
            .with_hint("ask the user to keep the folders in a database of their own"));
        }
        Ok(())
    }
}

impl SqlTools {
    /// What a backend forbids holds for copies of its rows too.
    fn shows_values(&self) -> bool {
        self.template.values && !self.database.traits().no_values
    }
}

#[tool_router(vis = "pub(super)")]
impl SqlTools {
    /// Run read-only PostgreSQL statements, all in one call. Up to 100 rows each come back as TSV with a header (NULL is \N).
    /// A larger result is written to a local file, and its path comes back with a preview; read_slice pages through it.
    #[tool(annotations(read_only_hint = false, destructive_hint = false))]
    async fn query(
        &self,
        Parameters(arguments): Parameters<QueryArguments>,
        Extension(call): Extension<Call>,
    ) -> CallToolResult {
        let QueryArguments { sql, params: parameters, snapshot, .. } = arguments;
        let variables = arguments.variables.into_iter().collect();
        let mut query = Query { sql, parameters, variables, snapshot, ..self.template.clone() };
        if arguments.checks.is_some() {
            query.checks = Checking::All;
        }
        let file = |format| (Destination::NewFile, Some(format));
        query.output.header = arguments.save_as.is_none();
        (query.output.destination, query.output.format) = match arguments.save_as {
            None => (Destination::BySize, None),
            Some(SaveAs::Tsv) => file(Format::Tsv),
            Some(SaveAs::Csv) => file(Format::Csv),
            Some(SaveAs::Jsonl) => file(Format::Jsonl),
            Some(SaveAs::Parquet) => file(Format::Parquet),
            Some(SaveAs::Xlsx) => file(Format::Xlsx),
            Some(SaveAs::Tree) => (Destination::NewTree, None),
        };
        query.values = self.shows_values();
        let answer = async {
            query.files = self.readable.tables(arguments.tables)?;
            match arguments.local {
                true => query.answer_locally(&self.scratch, &call).await,
                false => query.answer(&self.database, &call).await,
            }
        };
        self.pages.reply(answer.await)
    }

    /// Profile the tables: what a row is, joins, values with counts, date ranges, traps and the team's notes.
    #[tool(annotations(read_only_hint = true))]
    async fn schema(
        &self,
        Parameters(arguments): Parameters<SchemaArguments>,
        Extension(call): Extension<Call>,
    ) -> CallToolResult {
        let is_local = arguments.local || !arguments.tables.is_empty();
        let defaults = Schema::about(arguments.about);
        let request = Schema {
            patterns: arguments.patterns,
            values: self.shows_values(),
            budget: seconds(arguments.budget).unwrap_or(defaults.budget),
            notes: self.template.notes.clone().filter(|_| !is_local),
            ..defaults
        };
        if !is_local {
            return self.pages.reply(request.run(&self.database, &call).await);
        }
        let profile = async {
            let files = self.readable.tables(arguments.tables)?;
            request.run_locally(&files, &self.scratch, &call).await
        };
        self.pages.reply(profile.await)
    }

    /// Say in which tables and columns a value occurs, as it is stored and with counts.
    #[tool(annotations(read_only_hint = true))]
    async fn find(
        &self,
        Parameters(arguments): Parameters<FindArguments>,
        Extension(call): Extension<Call>,
    ) -> CallToolResult {
        let FindArguments { value, patterns, exact, budget } = arguments;
        let budget = seconds(budget).unwrap_or(Find::BUDGET);
        let request = Find { value, patterns, exact, budget, values: self.template.values };
        self.pages.reply(request.run(&self.database, &call).await)
    }

    /// Everything about some rows: those rows, the rows that refer to them, and the rows that any of these refer to.
    /// A large result is written to a JSONL file for each table, which read_slice pages through.
    #[tool(annotations(read_only_hint = false, destructive_hint = false))]
    async fn related(
        &self,
        Parameters(arguments): Parameters<RelatedArguments>,
        Extension(call): Extension<Call>,
    ) -> CallToolResult {
        let request = Related {
            table: arguments.table,
            keys: arguments.keys,
            condition: arguments.condition,
            depth: arguments.depth.unwrap_or(Related::DEPTH),
            budget: seconds(arguments.budget).unwrap_or(Related::BUDGET),
            values: self.template.values,
            output: self.template.output.clone(),
        };
        self.pages.reply(request.run(&self.database, &call).await)
    }
}

fn seconds(given: Option<u16>) -> Option<Duration> {
    given.map(|seconds| Duration::from_secs(seconds.into()))
}
