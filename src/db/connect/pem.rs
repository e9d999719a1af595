//! Reading certificate files.

use std::path::{Path, PathBuf};

use rustls::pki_types::pem::PemObject;

use crate::db::settings::user_file;
use crate::error::{Error, ErrorCode, Result};

pub fn given_or_default(given: &Option<PathBuf>, name: &str) -> Option<PathBuf> {
    given.clone().or_else(|| Some(user_file::in_home(".postgresql")?.join(name)))
}

/// Every object of one kind in a PEM file, which must hold at least one.
pub fn read_pem<T: PemObject>(path: &Path, what: &str) -> Result<Vec<T>> {
    let bytes = user_file::read(path)?
        .ok_or_else(|| file_error(what, path, "does not exist").with_hint("check the path"))?;
    match T::pem_slice_iter(&bytes).collect::<Result<Vec<T>, _>>() {
        Ok(objects) if !objects.is_empty() => Ok(objects),
        _ => Err(file_error(what, path, "is not in PEM format")
            .with_hint("check the path, or convert the file with openssl")),
    }
}

pub fn file_error(what: &str, path: &Path, reason: &str) -> Error {
    Error::new(ErrorCode::Connect, format!("the {what} file {} {reason}", path.display()))
}
