//! Reading the corpus. One round trip checks the schema, lists the folders and starts a query.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use postgres_protocol::escape::escape_literal;

use super::folders::Folder;
use super::{FolderName, schema, sql};
use crate::control::Call;
use crate::db::Database;
use crate::db::read::{Parameter, Results, Row, Select};
use crate::error::{ErrorCode, Result};
use crate::hint::CorpusHint;

/// Each placeholder that a statement may hold, its table, how version 1 is read as that table, and
/// the column that names the folder. Blocks and terms are only ever reached through a document.
const TABLES: [(&str, &str, &str, &str); 3] = [
    ("{folders}", "ctxd.folders", sql!("v1/folders"), "name"),
    ("{documents}", "ctxd.documents", sql!("v1/documents"), "folder"),
    ("{refusals}", "ctxd.refusals", sql!("v1/refusals"), "folder"),
];

/// Never writes, and never creates the local database.
#[derive(Clone, Debug)]
pub struct Reader {
    pub(super) database: Database,
    pub(super) call: Call,
    /// The only folders that exist for this reader, if not all.
    pub(super) visible: Option<Arc<[FolderName]>>,
    /// What the last pipeline found, and so what the next is written for.
    is_old: Arc<AtomicBool>,
}

/// The rows of each query in turn, as they arrive.
#[derive(Default)]
pub struct Rows {
    pub folders: Vec<Folder>,
    /// Whether the schema is at version 1, which can be read but not written.
    pub is_old: bool,
    /// `None` where the local database has no corpus yet.
    results: Option<Results>,
}

impl Rows {
    pub async fn next(&mut self) -> Result<Option<Row>> {
        let Some(results) = &mut self.results else { return Ok(None) };
        results.next().await
    }

    pub async fn all(&mut self) -> Result<Vec<Row>> {
        let Some(results) = &mut self.results else { return Ok(Vec::new()) };
        results.rows().await
    }
}

impl Reader {
    pub fn new(database: &Database, call: &Call) -> Self {
        Self {
            database: database.clone(),
            call: call.clone(),
            visible: None,
            is_old: Arc::default(),
        }
    }

    pub fn confined_to(self, visible: Option<Arc<[FolderName]>>) -> Self {
        Self { visible, ..self }
    }

    /// `relation` with only the rows whose `column` names a visible folder.
    pub(super) fn confine(&self, relation: &str, column: &str) -> Option<String> {
        let names = self.visible.as_ref()?.iter().map(|name| escape_literal(name.as_str()));
        let names = Vec::from_iter(names).join(", ");
        Some(format!("(SELECT * FROM {relation} t WHERE {column} IN ({names}))"))
    }

    pub(super) async fn rows(&self, statement: &str, parameters: &[Parameter<'_>]) -> Result<Rows> {
        self.several(&[(statement, parameters)]).await
    }

    pub(super) async fn several(&self, selects: &[Select<'_>]) -> Result<Rows> {
        if self.database.is_uncreated() {
            return Ok(Rows::default());
        }
        match self.start(selects).await {
            Err(error) if error.code() == ErrorCode::NotInitialized && self.database.is_local() => {
                Ok(Rows::default())
            }
            rows => rows.map_err(|error| error.with_database(self.database.label())),
        }
    }

    /// With no query, so with nothing left to read.
    pub(super) async fn state(&self) -> Result<Rows> {
        self.several(&[]).await
    }

    /// Only someone who means to write here is told to create the schema.
    pub(super) async fn needs_upgrade_to_write(&self) -> Result<bool> {
        match self.state().await {
            Err(error) if error.code() == ErrorCode::NotInitialized => {
                Err(error.with_hint(CorpusHint::Init(self.database.named())))
            }
            state => Ok(state?.is_old),
        }
    }

    pub(super) async fn folders(&self) -> Result<Vec<Folder>> {
        Ok(self.state().await?.folders)
    }

    async fn start(&self, selects: &[Select<'_>]) -> Result<Rows> {
        let opening = [(sql!("version"), &[][..]), (sql!("folders"), &[])];
        let selects = || opening.iter().chain(selects);
        loop {
            let assumed = self.is_old.load(Ordering::Relaxed);
            let statements =
                Vec::from_iter(selects().map(|select| self.fill_in(select.0, assumed)));
            let pipeline = statements.iter().zip(selects()).map(|(text, it)| (text.as_str(), it.1));
            let pipeline: Vec<_> = pipeline.collect();
            let mut results = Results::of(&self.database, &self.call, "", &pipeline).await?;
            let version = results.rows().await.and_then(|rows| rows[0].at(0));
            let is_old = schema::is_old(&self.database, version)?;
            self.is_old.store(is_old, Ordering::Relaxed);
            if is_old == assumed {
                let folders = results.rows().await?;
                let folders = folders.iter().map(Folder::from_row).collect::<Result<_>>()?;
                return Ok(Rows { folders, is_old, results: Some(results) });
            }
        }
    }

    fn fill_in(&self, statement: &str, is_old: bool) -> String {
        assert!(
            self.visible.is_none()
                || TABLES.iter().all(|(_, table, ..)| !statement.contains(table)),
            "a statement reads past the placeholders, and would show hidden folders"
        );
        // In one pass, since a folder's name may look like a placeholder.
        let fill = |piece: &str| {
            let known = TABLES.iter().find_map(|it| Some((piece.strip_suffix(it.0)?, it)));
            let Some((before, &(_, table, old, column))) = known else { return piece.to_owned() };
            let table = if is_old { old } else { table };
            [before, self.confine(table, column).as_deref().unwrap_or(table)].concat()
        };
        statement.split_inclusive('}').map(fill).collect()
    }
}
