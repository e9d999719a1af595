//! The database side: every query that the shell causes is sent and counted here.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::io::Errno;
use tokio_postgres::Row;
use tokio_postgres::types::Type;

use super::cache::Cache;
use super::limits::CACHE_BYTES;
use super::stats::Stats;
use super::tree::Tree;
use crate::corpus::{Literals, candidate_paths, schema};
use crate::db::{Database, Pooled};
use crate::error::{Error, Result};

const TREE: &str = include_str!("../../sql/pgfs/tree.sql");
const DOCUMENTS: &str = include_str!("../../sql/pgfs/documents.sql");
const MATCHING_DOCUMENTS: &str = include_str!("../../sql/pgfs/matching_documents.sql");

/// What precedes each value on the wire.
const LENGTH_BYTES: usize = 4;

pub struct Store {
    database: Database,
    tree: Tree,
    state: Mutex<State>,
}

struct State {
    cache: Cache,
    stats: Stats,
    failure: Option<Error>,
}

impl Store {
    /// Loads the path tree.
    pub async fn open(database: &Database) -> Result<Self> {
        let state =
            State { cache: Cache::new(CACHE_BYTES), stats: Stats::default(), failure: None };
        let mut store =
            Self { database: database.clone(), tree: Tree::new(), state: Mutex::new(state) };
        let rows = store.round_trip(|connection| async move {
            // Sent together, so the check costs no round trip.
            let (version, rows) = tokio::join!(
                schema::check_on(database, &connection),
                connection.query_typed(TREE, &[])
            );
            version?;
            Ok(rows?)
        });
        let rows = rows.await?;
        store.count_rows(rows.iter().map(Row::raw_size_bytes));
        for row in rows {
            let size = row.try_get::<_, i64>(1)?.unsigned_abs();
            store.tree.add_file(row.try_get(0)?, size, row.try_get(2)?);
        }
        Ok(store)
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    pub fn stats(&self) -> Stats {
        self.state().stats
    }

    pub fn is_cached(&self, path: &str) -> bool {
        self.state().cache.contains(path)
    }

    /// The error of a query that failed since the last call. Until it is taken, none is sent.
    ///
    /// A script cannot be trusted to notice: `cat FILE | wc -l` would print 0 and succeed.
    pub fn take_failure(&self) -> Option<Error> {
        self.state().failure.take()
    }

    pub async fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        if self.tree.stat(path)?.file_type.is_dir() {
            return Err(Errno::ISDIR.into());
        }
        if let Some(content) = self.cached(path) {
            return Ok(content);
        }
        let rows = self.fetch(DOCUMENTS, &[path.to_owned()]).await?;
        // No row means that the document was removed after the tree was loaded.
        Ok(content(rows.first().ok_or(Errno::NOENT)?).to_vec())
    }

    /// Caches those of `paths` that pass the filter, and names them.
    pub async fn prefetch(
        &self,
        paths: &[String],
        filter: Option<&Literals>,
    ) -> io::Result<Vec<String>> {
        let filtered = filter.map(|literals| literals.fill_in(MATCHING_DOCUMENTS));
        let rows = self.fetch(filtered.as_deref().unwrap_or(DOCUMENTS), paths).await?;
        Ok(rows.iter().map(|row| row.get(0)).collect())
    }

    /// The documents below `directory` that pass the filter.
    pub async fn candidates(&self, directory: &str, filter: &Literals) -> io::Result<Vec<String>> {
        let query = |connection: Pooled| async move {
            candidate_paths(&connection, filter, &[directory]).await
        };
        let paths = self.for_script(self.round_trip(query)).await?;
        self.count_rows(paths.iter().map(|path| LENGTH_BYTES + path.len()));
        Ok(paths)
    }

    fn cached(&self, path: &str) -> Option<Vec<u8>> {
        let mut state = self.state();
        let content = state.cache.get(path)?.to_vec();
        state.stats.cache_hits += 1;
        Some(content)
    }

    /// Runs a query from paths to paths and contents, and caches its rows.
    async fn fetch(&self, sql: &str, paths: &[String]) -> io::Result<Vec<Row>> {
        let query = |connection: Pooled| async move {
            Ok(connection.query_typed(sql, &[(&paths, Type::TEXT_ARRAY)]).await?)
        };
        let rows = self.for_script(self.round_trip(query)).await?;
        self.count_rows(rows.iter().map(Row::raw_size_bytes));
        for row in &rows {
            self.state().cache.insert(row.get(0), content(row));
        }
        Ok(rows)
    }

    async fn round_trip<T, F>(&self, query: impl FnOnce(Pooled) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let connection = self.database.connection().await?;
        self.state().stats.round_trips += 1;
        query(connection).await.map_err(|error| error.with_database(self.database.label()))
    }

    /// Keeps an error for [`Self::take_failure`], and shows the script an I/O error.
    async fn for_script<T>(&self, query: impl Future<Output = Result<T>>) -> io::Result<T> {
        if self.state().failure.is_some() {
            return Err(Errno::IO.into());
        }
        query.await.map_err(|error| {
            self.state().failure = Some(error);
            Errno::IO.into()
        })
    }

    fn count_rows(&self, sizes: impl ExactSizeIterator<Item = usize>) {
        let stats = &mut self.state().stats;
        stats.rows += sizes.len() as u64;
        stats.bytes += sizes.sum::<usize>() as u64;
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn content(row: &Row) -> &[u8] {
    row.get::<_, &str>(1).as_bytes()
}
