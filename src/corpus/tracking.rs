//! Adding, indexing and removing folders.

use std::fs;
use std::path::Path;

use tokio_postgres::types::{Json, Type};

use super::folders::Folder;
use super::index::Indexer;
use super::path::{FolderName, file_name};
use super::rules::Rules;
use super::scan::ScanReport;
use super::writer::Writer;
use super::{schema, sql};
use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::hint::CorpusHint;

impl Writer {
    /// Tracks `path` and scans it. For a folder that is tracked already, it replaces the rules.
    pub async fn add_folder(
        &self,
        path: &Path,
        name: Option<FolderName>,
        rules: Rules,
    ) -> Result<ScanReport> {
        rules.compile()?;
        let root = readable_root(path)?;
        let name = name.map_or_else(|| file_name(&root).parse(), Ok)?;
        let name = name.as_str();
        if self.database().is_local() {
            schema::migrate(self.reader.context()).await?;
        }
        self.reader.folders_to_write().await?;

        let owner = &self.owner;
        let lock = owner.lock_for_scan(name).await?;
        let texts = [name, &owner.id, &owner.host, &root];
        let mut parameters: Vec<_> = texts.iter().map(|text| (text as _, Type::TEXT)).collect();
        let rules = Json(rules);
        parameters.push((&rules as &(dyn tokio_postgres::types::ToSql + Sync), Type::JSONB));
        let connection = self.database().connection().await?;
        let is_taken = connection.execute_typed(sql!("add_folder"), &parameters).await? == 0;
        drop(connection);
        if is_taken {
            let taken = self.reader.folder(name).await?;
            taken.check_owner(owner)?;
            return Err(Error::new(
                ErrorCode::ForeignFiles,
                format!("{name} already tracks {}", taken.root),
            )
            .with_hint(CorpusHint::NameTaken(name.to_owned(), self.database().named())));
        }
        self.scan_and_index(name, lock).await
    }

    /// Finishes the word index of the folder that `name` names, or of all the owner's. Returns how
    /// many files that took.
    pub async fn index_folders(&self, name: Option<&str>) -> Result<u64> {
        let mut files = 0;
        for folder in &self.select_folders(name).await? {
            files += Indexer { context: self.reader.context(), folder }.finish().await?.files;
        }
        Ok(files)
    }

    /// Deletes the stored copy. The folder on disk is never touched.
    pub async fn remove_folder(&self, name: &str, force: bool) -> Result<Folder> {
        let folder = self.reader.folder(name).await?;
        if !force && folder.home != self.owner.id {
            return Err(folder.foreign().with_hint(CorpusHint::ForceRemoval));
        }
        let connection = self.database().connection().await?;
        connection.execute_typed(sql!("remove_folder"), &[(&folder.name, Type::TEXT)]).await?;
        Ok(folder)
    }
}

fn readable_root(path: &Path) -> Result<String> {
    let root = fs::canonicalize(path).cannot("open", path)?;
    if !root.is_dir() {
        return Err(Error::usage(format!("{} is not a folder", path.display()))
            .with_hint(CorpusHint::TrackOneFile));
    }
    fs::read_dir(&root).cannot("list", path)?;
    root.into_os_string().into_string().map_err(|root| {
        Error::new(ErrorCode::BadData, format!("the path {} is not UTF-8", root.display()))
            .with_hint("rename the folder")
    })
}
