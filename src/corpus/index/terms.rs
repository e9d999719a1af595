//! Filling in the word index, a few blocks at a time.

use serde::Serialize;
use tokio_postgres::types::Type;

use super::passages::{INDEXED_BYTES, StoredBlock, source};
use super::words::Analyzer;
use crate::control::blocking;
use crate::corpus::folders::Folder;
use crate::corpus::path::document_id;
use crate::corpus::sql;
use crate::corpus::transaction::{begin_write, column};
use crate::corpus::visible::Visible;
use crate::db::Context;
use crate::db::read::Row;
use crate::error::Result;

/// Some ten seconds of indexing. More than that is left to the tracker or a later call.
const QUICK_BYTES: u64 = 40_000_000;
/// After this many blocks, the planner needs new statistics sooner than autovacuum makes them.
const ANALYZE_AFTER: usize = 500;

/// The files whose words are not all indexed yet.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Backlog {
    pub files: u64,
    pub size_bytes: u64,
}

impl Backlog {
    pub(in crate::corpus) fn from_rows(rows: &[Row]) -> Result<Self> {
        let total = |column| rows.first().map_or(Ok(0), |row| row.get::<i64>(column));
        Ok(Self { files: total("files")? as u64, size_bytes: total("size_bytes")? as u64 })
    }
}

/// Writes the word index of a folder. It needs no disk, and so no home.
pub struct Indexer<'a> {
    pub context: Context<'a>,
    pub folder: &'a Folder,
}

impl Indexer<'_> {
    /// Indexes all that is left, and returns what that was.
    pub async fn finish(&self) -> Result<Backlog> {
        let (backlog, name) = (self.backlog().await?, &self.folder.name);
        let mut done = 0;
        while let blocks @ 1.. = self.step().await? {
            done += blocks;
            self.context.call.report(format!(
                "{name}: indexing the words of {} files · {done} blocks done",
                backlog.files
            ));
        }
        if done >= ANALYZE_AFTER {
            self.context.database.connection().await?.batch_execute(sql!("analyze")).await?;
        }
        Ok(backlog)
    }

    /// Returns how many files are left for later.
    pub async fn finish_if_quick(&self) -> Result<u64> {
        match self.backlog().await? {
            Backlog { files: 1.., size_bytes: ..=QUICK_BYTES } => self.finish().await.map(|_| 0),
            backlog => Ok(backlog.files),
        }
    }

    async fn backlog(&self) -> Result<Backlog> {
        let name = [(&self.folder.name as _, Type::TEXT)];
        let statement = Visible::default().fill_in(sql!("unindexed"));
        Backlog::from_rows(&self.context.ask("", &[(&statement, &name)]).await?.rows().await?)
    }

    /// Indexes a few blocks, and returns how many.
    pub async fn step(&self) -> Result<usize> {
        let mut connection = self.context.database.connection().await?;
        let to = begin_write(&mut connection, self.folder).await?;
        let folder = (&self.folder.name as _, Type::TEXT);
        let wanted = [folder.clone(), (&INDEXED_BYTES as _, Type::INT4)];
        let mut sources: Vec<StoredBlock> = Vec::new();
        for row in to.query_typed(sql!("queued_blocks"), &wanted).await? {
            sources.push(source!(row.try_get));
        }
        if sources.is_empty() {
            return to.commit().await.map(|()| 0);
        }
        let ids = column(&sources, |source| document_id(&source.path));
        let lines = column(&sources, |source| source.first_line);
        let queued = [
            (&ids as _, Type::TEXT_ARRAY),
            (&lines as _, Type::INT4_ARRAY),
            (&column(&lines, |line| line + 1) as _, Type::INT4_ARRAY),
        ];
        to.execute_typed(sql!("delete_terms"), &queued).await?;

        let rows = blocking(move || {
            let (mut analyzer, mut rows) = (Analyzer::default(), Vec::new());
            for source in sources {
                let (id, block) = (document_id(&source.path), source.first_line);
                let passages = source.passages(&mut analyzer).into_iter();
                rows.extend(passages.map(|it| {
                    (id.clone(), [block, it.first_line, it.last_line, it.length], it.tsvector())
                }));
            }
            Ok(rows)
        })
        .await?;
        let numbers = [0, 1, 2, 3].map(|at| Vec::from_iter(rows.iter().map(|row| row.1[at])));
        to.execute_typed(
            sql!("insert_terms"),
            &[
                folder,
                (&column(&rows, |(id, ..)| id), Type::TEXT_ARRAY),
                (&numbers[0], Type::INT4_ARRAY),
                (&numbers[1], Type::INT4_ARRAY),
                (&numbers[2], Type::INT4_ARRAY),
                (&numbers[3], Type::INT4_ARRAY),
                (&column(&rows, |(.., words)| words), Type::TEXT_ARRAY),
            ],
        )
        .await?;
        to.execute_typed(sql!("count_terms"), &queued[..1]).await?;
        to.commit().await?;
        Ok(ids.len())
    }
}
