//! Changing the corpus, on behalf of one home.

use super::extract::Extractor;
use super::folders::Folder;
use super::owner::Owner;
use super::reader::Reader;
use crate::db::Database;
use crate::error::Result;

#[derive(Clone, Debug)]
pub struct Writer {
    pub(super) reader: Reader,
    pub(super) owner: Owner,
    pub(super) extractor: Extractor,
}

impl Writer {
    pub fn new(reader: Reader, owner: Owner, extractor: Extractor) -> Self {
        Self { reader, owner, extractor }
    }

    pub(super) fn database(&self) -> &Database {
        &self.reader.database
    }

    pub(super) fn report(&self, progress: String) {
        self.reader.call.report(progress);
    }

    /// The folder that `name` names, or with `None` the owner's, ready to be written to.
    pub(super) async fn select_folders(&self, name: Option<&str>) -> Result<Vec<Folder>> {
        let mut folders = self.reader.folders_to_write().await?;
        if let Some(name) = name {
            return Ok(vec![self.reader.folder(name).await?]);
        }
        folders.retain(|folder| folder.home == self.owner.id);
        Ok(folders)
    }
}
