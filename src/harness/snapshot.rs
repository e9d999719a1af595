//! The stored copy of the corpus that every arm reads.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use sha2::{Digest, Sha256};
use tokio_postgres::types::Type;

use super::scratch::Scratch;
use super::server::Server;
use super::{digest, failure};
use crate::db::Database;
use crate::db::local::MAIN_DATABASE;
use crate::error::{ErrorCode, IoContext, Result};
use crate::text::count;

const FILES: &str = include_str!("../../sql/harness/files.sql");

pub struct Corpus<'a> {
    pub root: &'a Path,
    pub folder: &'a str,
    /// The `ctxd-skill` that stores it.
    pub tool: &'a Path,
}

/// Each stored path with the hash of its source.
type Listing = Vec<(String, String)>;

pub struct Snapshot {
    /// Files on disk that the loader left out.
    pub unstored: Vec<PathBuf>,
    folder: String,
    listing: Listing,
}

impl Snapshot {
    pub async fn take(corpus: &Corpus<'_>, server: &Server) -> Result<Self> {
        let listing = list(&server.database, corpus.folder).await?;
        Ok(Self { unstored: corpus.compare(&listing)?, folder: corpus.folder.to_owned(), listing })
    }

    pub fn describe(&self) -> String {
        let files = count(self.listing.len() as u64, "file");
        let lines: String =
            self.listing.iter().map(|(path, hash)| format!("{hash}{path}\n")).collect();
        format!("{files}, {}", digest(lines))
    }

    pub async fn check_frozen(&self, server: &Server) -> Result<()> {
        if list(&server.database, &self.folder).await? == self.listing {
            return Ok(());
        }
        Err(failure("the stored corpus changed during the run")
            .with_hint("stop what writes to it, or leave out -d; then run into a new --out"))
    }
}

impl Corpus<'_> {
    /// Stores the corpus in the database that `-d` names unless it is there, or else in a new server.
    pub async fn serve(&self, name: Option<&str>, scratch: &Scratch) -> Result<Server> {
        let Some(name) = name else {
            let home = scratch.home();
            return Server::with_documents(scratch, self.add(MAIN_DATABASE, Some(&home))).await;
        };
        let server = Server::open(&Server::url_of(name).await?, scratch).await?;
        if name != MAIN_DATABASE {
            let connection = server.database.connection().await?;
            let checked = crate::corpus::schema::check_on(&server.database, &connection).await;
            checked.map_err(|error| match error.code() {
                ErrorCode::NotInitialized => {
                    error.with_hint("run `ctxd-skill init -d` on it, or leave out -d")
                }
                _ => error,
            })?;
        }
        if !list(&server.database, self.folder).await.is_ok_and(|files| !files.is_empty()) {
            self.add(name, None).await?;
        }
        Ok(server)
    }

    pub async fn add(&self, database: &str, home: Option<&Path>) -> Result<()> {
        let arguments =
            ["add".as_ref(), "--name".as_ref(), self.folder.as_ref(), self.root.as_ref()];
        self.folders(&arguments, database, home).await
    }

    pub async fn scan(&self, database: &str, home: Option<&Path>) -> Result<()> {
        self.folders(&["scan".as_ref(), self.folder.as_ref()], database, home).await
    }

    async fn folders(
        &self,
        arguments: &[&OsStr],
        database: &str,
        home: Option<&Path>,
    ) -> Result<()> {
        let output = tokio::process::Command::new(self.tool)
            .arg("folders")
            .args(arguments)
            // Not an argument, where other users could read its password.
            .env("CTXD_DATABASE_URL", database)
            .envs(home.map(|home| ("CTXD_HOME", home)))
            .stdin(Stdio::null())
            .kill_on_drop(true)
            .output()
            .await
            .cannot("run", self.tool)?;
        if output.status.success() {
            return Ok(());
        }
        let (root, verb) = (self.root.display(), arguments[0].display());
        Err(failure(format!("cannot store {root} with `ctxd-skill folders {verb}`"))
            .with_detail(String::from_utf8_lossy(&output.stderr).trim_end()))
    }

    /// Fails if a stored file differs from its original. Returns the files that are not stored.
    fn compare(&self, listing: &Listing) -> Result<Vec<PathBuf>> {
        let walk = ignore::WalkBuilder::new(self.root).standard_filters(false).build().flatten();
        let mut unstored: BTreeSet<PathBuf> = walk
            .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
            .map(ignore::DirEntry::into_path)
            .collect();
        for (path, hash) in listing {
            let original = self.root.join(path.split_once('/').map_or("", |(_, rest)| rest));
            if !fs::read(&original).is_ok_and(|bytes| hex::encode(Sha256::digest(bytes)) == *hash) {
                let message = format!("the stored {path} differs from {}", original.display());
                return Err(failure(message).with_hint(format!(
                    "run `ctxd-skill folders scan {}` on that database, or leave out -d",
                    self.folder
                )));
            }
            unstored.remove(&original);
        }
        Ok(unstored.into_iter().collect())
    }
}

async fn list(database: &Database, folder: &str) -> Result<Listing> {
    let rows = database.connection().await?.query_typed(FILES, &[(&folder, Type::TEXT)]).await?;
    Ok(rows.iter().map(|row| (row.get(0), row.get(1))).collect())
}
