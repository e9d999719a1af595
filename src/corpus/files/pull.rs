//! `pull`: a prefix as real files.

use tokio_postgres::types::Type;

use crate::corpus::{CorpusPath, Reader, VIEW, sql};
use crate::error::{Error, ErrorCode, Result};
use crate::hint::CorpusHint;

impl Reader {
    /// Gives each file under `$1` its whole path, so that what a local tool prints can be cited as it stands.
    pub fn pull_statement(&self) -> String {
        let files = self.visible.confine(VIEW, "folder").map(|files| format!("{files} f"));
        sql!("pull").replace(VIEW, files.as_deref().unwrap_or(VIEW))
    }

    /// Fails unless there is a `prefix` to pull. Returns what the receipt should add.
    pub async fn check_pull(&self, prefix: &CorpusPath) -> Result<Vec<CorpusHint>> {
        let mut rows = self.rows(sql!("extracted"), &[(&prefix.as_str(), Type::TEXT)]).await?;
        let Some(extracted) = rows.all().await?.pop() else {
            let error = Error::new(ErrorCode::NotFound, "there is nothing to pull");
            return Err(error.with_hint(self.no_folders_hint()));
        };
        self.check_exists(prefix, &rows.folders).await?;
        let (extracted, stale) =
            (extracted.at::<i64>(0)? as u64, self.stale(&rows.folders, prefix).await);
        let mut notes =
            Vec::from_iter((extracted > 0).then_some(CorpusHint::PulledAsText(extracted)));
        notes.extend((!stale.is_empty()).then_some(CorpusHint::MayBeStale(stale)));
        Ok(notes)
    }
}
