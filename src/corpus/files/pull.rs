//! `pull`: a prefix as real files.

use tokio_postgres::types::Type;

use super::answer::Found;
use crate::corpus::{CorpusPath, Reader, VIEW, sql};
use crate::error::{Error, ErrorCode, Result};
use crate::text::count;

impl Reader {
    /// Gives each file under `$1` its whole path, so that what a local tool prints can be cited as it stands.
    pub fn pull_statement(&self) -> String {
        let files = self.confine(VIEW, "folder").map(|files| format!("{files} f"));
        sql!("pull").replace(VIEW, files.as_deref().unwrap_or(VIEW))
    }

    /// Fails unless there is a `prefix` to pull.
    pub async fn check_pull(&self, prefix: &CorpusPath) -> Result<Found<CorpusPath>> {
        let mut rows = self.rows(sql!("extracted"), &[(&prefix.as_str(), Type::TEXT)]).await?;
        let Some(extracted) = rows.all().await?.pop() else {
            let error = Error::new(ErrorCode::NotFound, "there is nothing to pull");
            return Err(error.with_hint(self.no_folders_hint()));
        };
        self.check_exists(prefix, &rows.folders).await?;
        let note = Some(extracted.at::<i64>(0)? as u64).filter(|&files| files > 0).map(|files| {
            format!(
                "extracted text stands in for {}, under the same name",
                count(files, "document")
            )
        });
        Ok(self.found(prefix.clone(), &rows.folders, prefix).await.noting(note))
    }
}
