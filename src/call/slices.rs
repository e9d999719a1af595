//! `slices`: what needs more than a look at one manifest.

use std::env;
use std::path::{Path, PathBuf};

use super::query::Query;
use crate::catalog::notes::SqlBlock;
use crate::control::Call;
use crate::db::Database;
use crate::error::{Error, ErrorCode, Result};
use crate::hint::Hint;
use crate::table::input::With;
use crate::table::scratch::Scratch;
use crate::table::slice::{Format, Manifest, Options, Retention, SliceFolder, StoredSlice};

/// Lists the slices in `folders`, or with none, those in the slice folder and here.
pub fn list(mut folders: Vec<PathBuf>, unnamed: &SliceFolder) -> Result<Vec<StoredSlice>> {
    if folders.is_empty() {
        folders = vec![unnamed.open()?, ".".into()];
        folders.dedup_by_key(|folder| folder.canonicalize().ok());
    }
    let lists =
        folders.iter().map(|folder| StoredSlice::list(folder)).collect::<Result<Vec<_>>>()?;
    Ok(lists.into_iter().flatten().collect())
}

/// Removes none unless each path is a slice. Their copies go with them.
pub async fn remove(paths: &[PathBuf], call: &Call) -> Result<Vec<StoredSlice>> {
    let slices = paths.iter().map(|path| Ok(StoredSlice::inspect(path, call)?.0));
    let slices = slices.collect::<Result<Vec<_>>>()?;
    slices.iter().try_for_each(|slice| slice.remove(call))?;
    Scratch::prune(Retention::AUTOMATIC).await?;
    Ok(slices)
}

/// Removes the unnamed slices and the copies that are past `retention`, and returns the slices.
pub async fn prune(
    unnamed: &SliceFolder,
    retention: Retention,
    call: &Call,
) -> Result<Vec<StoredSlice>> {
    let removed = StoredSlice::prune(&unnamed.open()?, retention, call)?;
    Scratch::prune(retention).await?;
    Ok(removed)
}

/// The query that writes `slice` again, and its database unless it ran on its files alone.
///
/// A manifest holds no password, so the `usual` database serves whenever it is the same one.
pub fn refresh(slice: &StoredSlice, usual: Option<Database>) -> Result<(Query, Option<Database>)> {
    let manifest = &slice.manifest;
    if manifest.sql.is_empty() {
        let message = format!("{} is not the result of one query", slice.path.display());
        return Err(
            Error::new(ErrorCode::Failed, message).with_hint("run the command that wrote it again")
        );
    }
    let database = match usual {
        Some(usual) if usual.named().is_some() => Some(usual),
        _ if manifest.local => None,
        Some(usual) if usual.reference() == manifest.source => Some(usual),
        _ => Some(Database::open(Some(&manifest.source))?),
    };
    let files = manifest.inputs.iter().map(|text| text.parse()).collect::<Result<Vec<With>>>()?;
    if let Some(file) = files.iter().find(|file| file.lasting_path().is_none()) {
        let message =
            format!("the table {} came from a pipe, which cannot be read again", file.name);
        return Err(Error::new(ErrorCode::Failed, message).with_hint(
            "run the whole command again; a list that is saved in a file can be refreshed",
        ));
    }
    let (parameters, output) = (manifest.parameters.clone(), Options::of(slice));
    let file = format!("the manifest of {}", slice.path.display());
    let definitions =
        Some(vec![SqlBlock { text: manifest.definitions.join(";\n"), file, line: 1 }]);
    Ok((Query { parameters, files, output, definitions, ..Query::new(&manifest.sql) }, database))
}

/// How to scan the slice at `path` quickly, if it is Parquet and DuckDB is at hand.
pub fn duckdb_command(path: &Path) -> Option<Hint> {
    let manifest = Manifest::beside(&path.canonicalize().ok()?).ok()??;
    let is_installed =
        env::split_paths(&env::var_os("PATH")?).any(|it| it.join("duckdb").is_file());
    let zone = manifest.locale.time_zone.filter(|_| manifest.format == Some(Format::Parquet))?;
    is_installed.then(|| Hint::DuckDb { path: path.to_string_lossy().into_owned(), zone })
}
