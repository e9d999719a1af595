//! Brings a folder's stored copy up to date, reading only the files that changed.

mod content;
mod document;
mod plan;
mod report;
mod scope;
mod store;
mod walk;

use std::fs::{self, File};
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use tokio_postgres::types::Type;

pub use report::ScanReport;
pub use scope::Scope;
pub use walk::{CHECKED_ENTRIES, fingerprint_on_disk};

use self::document::{Loaded, UNSETTLED};
use self::plan::{Finished, Plan};
use self::walk::Walk;
use super::extract::Extractor;
use super::folders::Folder;
use super::index::Indexer;
use super::text::page_list;
use super::{Writer, sql};
use crate::error::{Error, ErrorCode, Result};
use crate::hint::CorpusHint;
use crate::text::size;

/// A batch is written once it reaches any of these.
const BATCH_BYTES: usize = 4_000_000;
const BATCH_FILES: usize = 1000;
const BATCH_TIME: Duration = Duration::from_secs(5);
/// After storing this many files, the planner needs new statistics sooner than autovacuum makes them.
const ANALYZE_AFTER: u64 = 200;

/// Each file's path from the root, and what came of reading it.
type Batch = Vec<(String, io::Result<Loaded>)>;

impl Writer {
    /// Scans the folder that `name` names, or all the owner's. One that fails does not stop the
    /// others: its error comes back beside their reports.
    pub async fn scan_folders(
        &self,
        name: Option<&str>,
    ) -> Result<(Vec<ScanReport>, Option<Error>)> {
        let (mut reports, mut failure) = (Vec::new(), None::<Error>);
        for folder in self.select_folders(name).await? {
            match self.scan_folder(&folder.name).await {
                Ok(report) => reports.push(report),
                Err(error) => {
                    failure = Some(match failure {
                        Some(first) => first.with_detail(format!("also: {error}")),
                        None => error,
                    })
                }
            }
        }
        Ok((reports, failure))
    }

    async fn scan_folder(&self, name: &str) -> Result<ScanReport> {
        self.report(format!("{name}: waiting for another scan to end"));
        let lock = self.owner.lock_for_scan(name).await?;
        self.scan_and_index(name, lock).await
    }

    pub(super) async fn scan_and_index(&self, name: &str, lock: File) -> Result<ScanReport> {
        let report = self.scan_locked(name, Scope::Everything, lock).await?;
        let indexer =
            Indexer { context: self.reader.context(), folder: &self.reader.folder(name).await? };
        Ok(ScanReport { unindexed_files: indexer.finish_if_quick().await?, ..report })
    }

    pub(super) async fn scan_locked(
        &self,
        name: &str,
        scope: Scope,
        _lock: File,
    ) -> Result<ScanReport> {
        let started = Instant::now();
        let folder = self.reader.folder(name).await?;
        folder.check_owner(&self.owner)?;
        // Only a look at everything can show that a fault is over.
        let is_healthy =
            folder.last_error.is_none() && folder.last_good_scan.is_some() && !folder.is_changing;
        let home = fs::canonicalize(self.owner.home.path()).unwrap_or_default();
        let walk = Walk::of(&folder, if is_healthy { scope } else { Scope::Everything }, home)?;
        match self.synchronize(&folder, Arc::new(walk)).await {
            Ok(report) => Ok(ScanReport {
                database: self.database().label().to_owned(),
                elapsed: started.elapsed(),
                folder: folder.name,
                root: folder.root,
                ..report
            }),
            Err(error) => {
                // If the database is what failed, the caller's error says more than this one would.
                let _ = self.record_failure(&folder, &error.to_string()).await;
                Err(self.with_recovery_hint(error, &folder))
            }
        }
    }

    async fn synchronize(&self, folder: &Folder, walk: Arc<Walk>) -> Result<ScanReport> {
        self.report(format!("{}: listing files", folder.name));
        let walker = Arc::clone(&walk);
        let prefixes = walk.scope.prefixes(&folder.name);
        let (found, known) =
            tokio::join!(spawn_blocking(move || walker.run()), self.known_files(&prefixes));
        let mut plan = Plan::new(found??, known?);
        let last_identity = folder.root_identity.as_deref();
        let replaced = last_identity.is_some_and(|last| last != plan.found.root_identity);
        if replaced && walk.scope != Scope::Everything {
            return Err(Error::new(ErrorCode::Io, format!("{} was replaced", folder.root)));
        }
        if plan.root_looks_unmounted(last_identity) {
            let message = format!(
                "{} looks unmounted: it is another directory, with none of the stored files",
                folder.root
            );
            return Err(Error::new(ErrorCode::Io, message));
        }
        plan.account_for_mounts(&folder.mounts, &walk.scope);

        let mut fingerprint = plan.found.fingerprint().filter(|_| walk.scope == Scope::Everything);
        let changed = plan.take_changed();
        let total = changed.len();
        if total > 0 {
            let connection = self.database().connection().await?;
            connection.execute_typed(sql!("begin_change"), &folder.key()).await?;
        }
        let (sender, mut batches) = mpsc::channel(1);
        let (reader, name) = (Arc::clone(&walk), folder.name.clone());
        let extractor = self.extractor.clone();
        let reading =
            spawn_blocking(move || read_in_batches(&reader, &name, &extractor, changed, &sender));
        let (mut done, mut last) = (0, Vec::new());
        while let Some(batch) = batches.recv().await {
            done += batch.len();
            let is_settled = |(_, file): &(_, io::Result<Loaded>)| {
                file.as_ref().is_ok_and(|file| file.stamp != UNSETTLED)
            };
            fingerprint = fingerprint.filter(|_| batch.iter().all(is_settled));
            let files = account_for(batch, &mut plan);
            if done == total {
                last = files;
            } else {
                self.write(folder, &files, &[]).await?;
            }
            let bytes = size(plan.found.report.stored_bytes);
            self.report(format!("{}: {done} of {total} files · {bytes}", folder.name));
        }
        reading.await?;

        walk.check_root(&plan.found.root_identity)?;
        let Finished { found, gone } = plan.finish();
        let gone: Vec<_> = gone.iter().map(|path| format!("{}/{path}", folder.name)).collect();
        // With the last batch, so that a renamed file is never in both places or in neither.
        if !(last.is_empty() && gone.is_empty()) {
            self.write(folder, &last, &gone).await?;
        }
        self.record_scan(folder, &found, fingerprint).await?;
        Ok(found.report)
    }

    async fn record_scan(
        &self,
        folder: &Folder,
        found: &walk::Inventory,
        fingerprint: Option<i64>,
    ) -> Result<()> {
        let connection = self.database().connection().await?;
        if found.report.stored >= ANALYZE_AFTER {
            connection.batch_execute(sql!("analyze")).await?;
        }
        connection
            .execute_typed(
                sql!("record_scan"),
                &[
                    (&folder.name, Type::TEXT),
                    (&folder.generation, Type::TEXT),
                    (&found.root_identity, Type::TEXT),
                    (&found.mounts, Type::TEXT_ARRAY),
                    (&found.report.warning, Type::TEXT),
                    (&fingerprint, Type::INT8),
                ],
            )
            .await?;
        Ok(())
    }

    async fn record_failure(&self, folder: &Folder, message: &str) -> Result<u64> {
        let connection = self.database().connection().await?;
        Ok(connection
            .execute_typed(
                sql!("record_failure"),
                &[
                    (&folder.name, Type::TEXT),
                    (&folder.generation, Type::TEXT),
                    (&message, Type::TEXT),
                ],
            )
            .await?)
    }

    fn with_recovery_hint(&self, error: Error, folder: &Folder) -> Error {
        if error.code() != ErrorCode::Io {
            return error;
        }
        error.with_hint(CorpusHint::FolderGone(folder.name.clone(), self.database().named()))
    }
}

/// Runs beside the writer, one batch ahead of it.
fn read_in_batches(
    walk: &Walk,
    folder: &str,
    extractor: &Extractor,
    paths: Vec<String>,
    batches: &mpsc::Sender<Batch>,
) {
    let mut paths = paths.into_iter().peekable();
    while paths.peek().is_some() {
        // Waiting before reading, not after, keeps at most two batches in memory.
        let Ok(slot) = tokio::runtime::Handle::current().block_on(batches.reserve()) else {
            return;
        };
        let (mut batch, mut bytes, started) = (Batch::new(), 0, Instant::now());
        while bytes < BATCH_BYTES
            && batch.len() < BATCH_FILES
            && started.elapsed() < BATCH_TIME
            && let Some(path) = paths.next()
        {
            let loaded = document::load(
                &walk.root.join(&path),
                format!("{folder}/{path}"),
                walk.filter.reading(&path),
                extractor,
            );
            if let Ok(Loaded { document: Ok(document), .. }) = &loaded {
                bytes += document.content.text.len();
            }
            batch.push((path, loaded));
        }
        slot.send(batch);
    }
}

/// Notes what became of each file, and returns those that could be read.
fn account_for(batch: Batch, plan: &mut Plan) -> Vec<Loaded> {
    let mut files = Vec::new();
    for (path, loaded) in batch {
        let Ok(loaded) = loaded.map_err(|cause| plan.found.fail(&path, &cause)) else { continue };
        plan.confirm(&path, loaded.document.is_ok());
        let report = &mut plan.found.report;
        report.read += 1;
        match &loaded.document {
            Ok(document) => {
                report.stored += 1;
                report.stored_bytes += document.size_bytes as u64;
                let content = &document.content;
                if content.is_guessed {
                    report.guessed.add(&path);
                }
                if content.encoding != encoding_rs::UTF_8.name() {
                    report.transcoded.entry(content.encoding).or_default().add(&path);
                }
                if content.extracted_from.is_some() {
                    report.extracted.add(&path);
                }
                if !content.textless_pages.is_empty() {
                    let pages = page_list(&content.textless_pages);
                    report.textless_pages.add(&format!("{path} ({pages})"));
                }
                if let Some(named) = content.gaps.naming(&path) {
                    report.partly_read.add(&named);
                }
                if content.gaps.pictures {
                    report.with_pictures.add(&path);
                }
            }
            Err(refusal) => report.skip(refusal.reason, &path),
        }
        files.push(loaded);
    }
    files
}
