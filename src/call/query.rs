//! `query`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::catalog::notes::{Notes, SqlBlock};
use crate::control::{Call, blocking};
use crate::corpus::{VIEW, where_tracked};
use crate::db::{Context, Database};
use crate::error::Result;
use crate::query::definitions::overruled;
use crate::query::{Checking, Item, Outcome, Review, Run, results_bytes};
use crate::sql::{Bindings, Definitions, Script};
use crate::table::input::{self, With};
use crate::table::slice::{Destination, Format, Manifest, Options, Provenance, Target, save_text};

/// One read-only query, and where its rows go.
///
/// Unless it is given a destination, a result of up to 100 rows and 8 KiB comes back inline and a
/// larger one is written to a file in the slice folder.
#[derive(Clone, Debug)]
#[must_use]
pub struct Query {
    pub(crate) sql: String,
    pub(crate) parameters: Vec<String>,
    pub(crate) output: Options,
    /// Values for `:name`.
    pub(crate) variables: Vec<(String, String)>,
    /// Local files to read as tables.
    pub(crate) files: Vec<With>,
    /// Whether the database has those tables already, so that none need be sent.
    pub(crate) on_copies: bool,
    pub(crate) jobs: usize,
    /// Whether several statements see the same moment.
    pub(crate) snapshot: bool,
    pub(crate) checks: Checking,
    /// Whether a caution may show stored values.
    pub(crate) values: bool,
    /// Whether an inline result needs the names of custom types, which cost a round trip.
    pub(crate) names_types: bool,
    /// The team's notes.
    pub(crate) notes: Option<PathBuf>,
    /// Whether a receipt repeats those on the tables that the SQL names.
    pub(crate) repeats_notes: bool,
    /// Those that a slice was made with, which stand in for the ones in the notes.
    pub(crate) definitions: Option<Vec<SqlBlock>>,
    /// Where the tracked folders are, for a query that looks for them in the wrong database.
    pub(crate) corpus: Option<Database>,
}

pub(crate) enum Answered {
    One(Box<Outcome>),
    Several(Box<Results>),
}

/// The results of several statements, in order.
pub(crate) struct Results {
    pub items: Vec<Item>,
    pub database: String,
    pub elapsed: Duration,
    /// The limit on its text.
    pub max_bytes: usize,
    /// For a text that is over that limit.
    spill: (Manifest, Options, Call),
}

impl Results {
    /// Writes `text` to the slice folder, and returns its path.
    pub fn save(&self, text: &str) -> Result<PathBuf> {
        let (manifest, options, call) = &self.spill;
        save_text(
            text,
            Manifest { row_count: text.lines().count() as u64, ..manifest.clone() },
            options,
            call,
        )
    }
}

impl Query {
    /// A query with the command line's default limits.
    pub fn new(sql: impl Into<String>) -> Self {
        Self {
            sql: sql.into(),
            parameters: Vec::new(),
            output: Options::default(),
            variables: Vec::new(),
            files: Vec::new(),
            on_copies: false,
            jobs: 1,
            snapshot: false,
            checks: Checking::InTime,
            values: true,
            names_types: true,
            notes: None,
            repeats_notes: true,
            definitions: None,
            corpus: None,
        }
    }

    /// Binds the next of `$1`, `$2`, … to a value in PostgreSQL's text form.
    pub fn bind(mut self, value: impl Into<String>) -> Self {
        self.parameters.push(value.into());
        self
    }

    /// Writes every row to `path`, in the format that its extension names.
    pub fn to_file(self, path: impl Into<PathBuf>) -> Self {
        self.to(Destination::File(path.into()))
    }

    /// Writes the columns `path` and `content` as files under `folder`.
    pub fn to_tree(self, folder: impl Into<PathBuf>) -> Self {
        self.to(Destination::Tree(folder.into()))
    }

    pub(crate) fn to(mut self, destination: Destination) -> Self {
        self.output.destination = destination;
        self
    }

    /// Runs the query once. On any failure an earlier result at the destination stays as it was.
    pub async fn run(&self, database: &Database) -> Result<Outcome> {
        self.run_within(database, &Call::default()).await
    }

    /// As [`Query::run`], until `call` runs out of time or is cancelled.
    pub async fn run_within(&self, database: &Database, call: &Call) -> Result<Outcome> {
        let (started, notes) = (Instant::now(), Notes::load(self.notes.as_deref()));
        let script = self.script(&notes, database, call).await?;
        script.refuse_several()?;
        self.run_script(&script, &notes, database, call, started).await?.remove(0).result
    }

    /// As [`Query::run_within`], for any number of statements.
    pub(crate) async fn answer(&self, database: &Database, call: &Call) -> Result<Answered> {
        let (started, notes) = (Instant::now(), Notes::load(self.notes.as_deref()));
        let script = self.script(&notes, database, call).await?;
        let mut items = self.run_script(&script, &notes, database, call, started).await?;
        if items.len() == 1 {
            return Ok(Answered::One(Box::new(items.remove(0).result?)));
        }
        let manifest = Provenance::new(script.bound, Vec::new(), database).manifest(
            Some(Format::Raw),
            false,
            &[],
            0,
        );
        Ok(Answered::Several(Box::new(Results {
            items,
            database: database.label().to_owned(),
            elapsed: started.elapsed(),
            max_bytes: results_bytes(&self.output),
            spill: (manifest, self.output.clone(), call.clone()),
        })))
    }

    async fn script(&self, notes: &Notes, database: &Database, call: &Call) -> Result<Script> {
        let (bindings, mut tables) =
            (Bindings::new(&self.parameters, &self.variables)?, Vec::new());
        if !self.files.is_empty() && !self.on_copies {
            let job = (self.files.clone(), call.clone());
            tables = call.bound(blocking(move || input::load(&job.0, &job.1))).await?;
        }
        let mut script = Script::new(&self.sql, &bindings, &tables, &Definitions::default())?;
        script.check_all_named(&tables)?;
        let definitions = Definitions::read(self.definitions.as_ref().unwrap_or(&notes.sql_blocks));
        if definitions.is_named_in(&self.sql) {
            let context = Context { database, call, settings: &script.preamble.settings };
            let stored = overruled(context, &definitions)
                .await
                .map_err(|it| it.with_database(database.label()))?;
            script = Script::new(&self.sql, &bindings, &tables, &definitions.without(&stored))?;
        }
        Ok(script)
    }

    async fn run_script(
        &self,
        script: &Script,
        notes: &Notes,
        database: &Database,
        call: &Call,
        started: Instant,
    ) -> Result<Vec<Item>> {
        let (options, bounds) = (self.output.clone(), call.clone());
        let mut target = blocking(move || Target::prepare(&options, &bounds)).await?;
        if script.entries.len() > 1 {
            target = target.for_several(script.entries.len())?;
        }
        let run = Run {
            script,
            context: Context { database, call, settings: &script.preamble.settings },
            target: &target,
            output: &self.output,
            files: &self.files,
            on_copies: self.on_copies,
            jobs: self.jobs,
            snapshot: self.snapshot,
            names_types: self.names_types,
        };
        let corpus = self.corpus.as_ref();
        let review = Review {
            checking: self.checks,
            shows_values: self.values && !database.traits().no_values,
            notes: Some(notes).filter(|_| self.repeats_notes),
            whereabouts: &|table| {
                Some(where_tracked(corpus.filter(|_| table == VIEW)?, database).into())
            },
            started,
        };
        review.of(&run).await
    }
}
