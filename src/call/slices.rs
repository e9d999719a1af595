//! `slices`: what needs more than a look at one manifest.

use std::path::PathBuf;

use super::Query;
use crate::control::Call;
use crate::db::Database;
use crate::error::{Error, ErrorCode, Result};
use crate::table::input::With;
use crate::table::slice::{Options, SliceFolder, StoredSlice};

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

/// Removes none unless each path is a slice.
pub fn remove(paths: &[PathBuf], call: &Call) -> Result<Vec<StoredSlice>> {
    let slices = paths.iter().map(|path| Ok(StoredSlice::inspect(path, call)?.0));
    let slices = slices.collect::<Result<Vec<_>>>()?;
    slices.iter().try_for_each(|slice| slice.remove(call))?;
    Ok(slices)
}

/// The query that writes `slice` again, and its database.
///
/// A manifest holds no password, so the `usual` database serves whenever it is the same one.
pub fn refresh(slice: &StoredSlice, usual: Option<Database>) -> Result<(Query, Database)> {
    let manifest = &slice.manifest;
    let database = match usual {
        Some(usual) if usual.named().is_some() || usual.reference() == manifest.source => usual,
        _ => Database::open(Some(&manifest.source))?,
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
    Ok((Query { parameters, files, output, ..Query::new(&manifest.sql) }, database))
}
