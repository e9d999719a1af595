//! A path that is not there: why, and what was probably meant.

use std::collections::BTreeSet;

use tokio_postgres::types::Type;

use crate::corpus::extract::format_of;
use crate::corpus::folders::Folder;
use crate::corpus::path::{composed, file_name, is_under};
use crate::corpus::skipped::Reason;
use crate::corpus::{CorpusPath, Reader, sql};
use crate::error::{Error, ErrorCode, Result};
use crate::hint::{CorpusHint, Hint};
use crate::text::nearest;

impl Reader {
    /// `text` as the corpus spells it, which may be with its accents composed or apart.
    pub async fn path(&self, text: &str) -> Result<CorpusPath> {
        let typed: CorpusPath = text.parse()?;
        if text.is_ascii() {
            return Ok(typed);
        }
        let mut rows = self.rows(sql!("foreign_paths"), &[(&typed.as_str(), Type::TEXT)]).await?;
        let (wanted, mut found) = (composed(typed.as_str()), None);
        while let Some(row) = rows.next().await? {
            let known: &str = row.get("path")?;
            if found.is_none() && is_under(&composed(known), &wanted) {
                found = Some(Vec::from_iter(known.split('/').take(typed.depth())).join("/"));
            }
        }
        found.map_or(Ok(typed.clone()), |path| path.parse())
    }

    /// For a query that found nothing: fails if that is because `prefix` does not exist.
    pub(super) async fn check_exists(&self, prefix: &CorpusPath, folders: &[Folder]) -> Result<()> {
        if prefix.folder().is_none() || folders.iter().any(|it| it.name == prefix.as_str()) {
            return Ok(());
        }
        let rows =
            self.rows(sql!("exists"), &[(&prefix.as_str(), Type::TEXT)]).await?.all().await?;
        if rows.first().map_or(Ok(false), |row| row.at(0))? {
            Ok(())
        } else {
            Err(self.no_such_file(prefix).await)
        }
    }

    pub(super) async fn no_such_file(&self, path: &CorpusPath) -> Error {
        let error = self.explain_absence(path).await.unwrap_or_else(|error| error);
        let standby = self.context().stale_standby().await.ok().flatten();
        let cautions = standby.map(|stale| stale.caution());
        cautions.into_iter().fold(error, Error::with_detail).with_database(self.database.label())
    }

    async fn explain_absence(&self, path: &CorpusPath) -> Result<Error> {
        let wanted = path.as_str();
        let mut rows = self.rows(sql!("known_paths"), &[(&wanted, Type::TEXT)]).await?;
        let mut paths = BTreeSet::from_iter(rows.folders.iter().map(|folder| folder.name.clone()));
        while let Some(row) = rows.next().await? {
            if let Some(reason) = row.get::<Option<&str>>("reason")?.and_then(Reason::from_slug) {
                return Ok(Error::new(
                    ErrorCode::NotFound,
                    format!("{path} is not stored: {reason}"),
                )
                .with_hint(match reason {
                    Reason::Binary if format_of(wanted).is_some() => CorpusHint::Extract.into(),
                    _ => Hint::from("only text is kept; the file itself is in the folder on disk"),
                }));
            }
            let known: &str = row.get("path")?;
            let directories = known.match_indices('/').map(|(end, _)| &known[..end]);
            paths.extend(directories.chain([known]).map(str::to_owned));
        }

        if wanted.is_empty() || paths.contains(wanted) {
            return Ok(Error::new(ErrorCode::BadData, format!("{path}/ is a directory"))
                .with_hint(CorpusHint::ListDirectory(wanted.to_owned(), self.database.named())));
        }
        let hint = if paths.is_empty() {
            self.no_folders_hint()
        } else {
            let stale = self.stale(&rows.folders, path).await;
            CorpusHint::NoSuchPath { nearest: nearest_path(wanted, &paths), stale }.into()
        };
        Ok(Error::new(ErrorCode::NotFound, format!("no such path: {path}")).with_hint(hint))
    }
}

/// The name counts first: a wrong or missing directory is the commoner slip, and the longer edit.
fn nearest_path(wanted: &str, paths: &BTreeSet<String>) -> Option<String> {
    let by_name = *nearest(file_name(wanted), paths, |path| file_name(path), 1).first()?;
    let namesakes = paths.iter().filter(|path| file_name(path) == file_name(by_name));
    Some(nearest(wanted, namesakes, |path| path, 1).pop().unwrap_or(by_name).clone())
}
