//! Reading the corpus. One round trip checks the schema, lists the folders and starts a query.

use std::collections::HashMap;
use std::sync::Arc;

use super::folders::{Folder, FolderStatus};
use super::path::{FolderName, composed};
use super::visible::Visible;
use super::{schema, sql};
use crate::control::Call;
use crate::db::read::{Parameter, Results, Row, Select};
use crate::db::{Context, Database};
use crate::error::{Error, ErrorCode, Result};
use crate::hint::{CorpusHint, Hint};
use crate::text::{nearest, shorten};

/// Never creates the local database, and writes only to upgrade it.
#[derive(Clone, Debug)]
pub struct Reader {
    pub(super) database: Database,
    pub(super) call: Call,
    pub(super) visible: Visible,
}

/// The rows of each query in turn, as they arrive.
#[derive(Default)]
pub struct Rows {
    pub folders: Vec<Folder>,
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
        Self { database: database.clone(), call: call.clone(), visible: Visible::default() }
    }

    pub fn confined_to(self, folders: Option<Arc<[FolderName]>>) -> Self {
        Self { visible: Visible(folders), ..self }
    }

    pub fn context(&self) -> Context<'_> {
        Context::new(&self.database, &self.call)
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

    async fn start(&self, selects: &[Select<'_>]) -> Result<Rows> {
        let opening = [(sql!("version"), &[][..]), (sql!("folders"), &[])];
        let filled_in = opening
            .iter()
            .chain(selects)
            .map(|&(sql, parameters)| (self.visible.fill_in(sql), parameters));
        let filled_in = Vec::from_iter(filled_in);
        let selects =
            Vec::from_iter(filled_in.iter().map(|(sql, parameters)| (sql.as_str(), *parameters)));
        loop {
            let mut results = self.context().ask("", &selects).await?;
            let version = results.rows().await.and_then(|rows| rows[0].at(0));
            if schema::is_current(&self.database, version)? {
                let folders = results.rows().await?;
                let folders = folders.iter().map(Folder::from_row).collect::<Result<_>>()?;
                return Ok(Rows { folders, results: Some(results) });
            }
            drop(results);
            if !self.database.is_local() {
                return Err(schema::too_old(&self.database));
            }
            Box::pin(self.call.bound(schema::migrate(self.context()))).await?;
        }
    }

    pub(super) async fn folders(&self) -> Result<Vec<Folder>> {
        Ok(self.several(&[]).await?.folders)
    }

    /// As [`Reader::folders`]. Only someone who means to write here is told to create the schema.
    pub(super) async fn folders_to_write(&self) -> Result<Vec<Folder>> {
        self.folders().await.map_err(|error| match error.next_step() {
            Some(Hint::Corpus(CorpusHint::NothingTrackedHere(_))) => {
                error.with_hint(CorpusHint::Init(self.database.named()))
            }
            _ => error,
        })
    }

    pub async fn list_folders(&self) -> Result<Vec<FolderStatus>> {
        let mut rows = self.rows(sql!("folder_totals"), &[]).await?;
        let mut totals = HashMap::new();
        while let Some(row) = rows.next().await? {
            let sums = (row.get::<i64>("files")? as u64, row.get::<i64>("size_bytes")? as u64);
            totals.insert(row.get::<String>("folder")?, sums);
        }
        let status = |folder: Folder| {
            let (files, size_bytes) = totals.remove(&folder.name).unwrap_or_default();
            FolderStatus { folder, files, size_bytes }
        };
        Ok(rows.folders.into_iter().map(status).collect())
    }

    pub(super) async fn folder(&self, name: &str) -> Result<Folder> {
        let name = name.trim_end_matches('/');
        let mut folders = self.folders().await?;
        let exact = folders.iter().position(|folder| folder.name == name);
        let alike = || folders.iter().position(|folder| composed(&folder.name) == composed(name));
        if let Some(found) = exact.or_else(alike) {
            return Ok(folders.swap_remove(found));
        }
        let shown = shorten(name, 200);
        let hint = match nearest(&shown, &folders, |folder| &folder.name, 1).first() {
            _ if folders.is_empty() => self.no_folders_hint(),
            near => {
                let name = near.map(|folder| folder.name.clone());
                CorpusHint::NearestFolder(name, self.database.named()).into()
            }
        };
        Err(Error::new(ErrorCode::NotFound, format!("no tracked folder is named {shown}"))
            .with_database(self.database.label())
            .with_hint(hint))
    }

    pub fn no_folders_hint(&self) -> Hint {
        let Some(visible) = &self.visible.0 else {
            return CorpusHint::NothingTracked(self.database.named()).into();
        };
        CorpusHint::NotTrackedAs(visible.iter().map(|name| name.as_str().to_owned()).collect())
            .into()
    }
}
