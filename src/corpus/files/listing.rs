//! `ls`, `tree`, `glob` and `outline`.

use std::fmt::{self, Display};

use serde::Serialize;
use tokio_postgres::types::{Json, Type};

use super::answer::{Found, Limit, Listing, Stop};
use super::brief::abridge;
use super::remark::Remark;
use super::unsearched::Unsearched;
use crate::corpus::folders::Folder;
use crate::corpus::globs::FileFilter;
use crate::corpus::path::{MAX_PATH_BYTES, file_name, is_under};
use crate::corpus::text::Heading;
use crate::corpus::{CorpusPath, Reader, sql};
use crate::error::Result;
use crate::text::count;

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EntryKind {
    File,
    Directory,
}

/// Displays as its path, which for a directory ends in a slash.
#[derive(Debug, Serialize)]
pub struct Entry {
    pub path: String,
    pub kind: EntryKind,
    /// For a directory, these two cover all that is below it.
    pub files: u64,
    pub size_bytes: u64,
}

impl Entry {
    fn empty_directory(path: &str) -> Self {
        Self { path: path.to_owned(), kind: EntryKind::Directory, files: 0, size_bytes: 0 }
    }

    fn slash(&self) -> &'static str {
        if self.kind == EntryKind::Directory { "/" } else { "" }
    }
}

impl Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.path, self.slash())
    }
}

/// Displays as its name, indented below its directory.
#[derive(Debug, Serialize)]
pub struct Branch {
    #[serde(flatten)]
    pub entry: Entry,
    pub depth: usize,
}

impl Display for Branch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Entry { path, kind, files, .. } = &self.entry;
        let name = if self.depth == 0 { path } else { file_name(path) };
        write!(f, "{:1$}{name}{2}", "", 2 * self.depth, self.entry.slash())?;
        match kind {
            EntryKind::Directory => write!(f, " ({})", count(*files, "file")),
            EntryKind::File => Ok(()),
        }
    }
}

/// Displays as `path:line:## text`.
#[derive(Debug, Serialize)]
pub struct OutlineItem {
    pub path: String,
    #[serde(flatten)]
    pub heading: Heading,
}

impl Display for OutlineItem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Heading { line, level, text } = &self.heading;
        write!(f, "{}:{line}:{} {text}", self.path, "#".repeat(*level))
    }
}

/// A branch ranks after its directory and after the siblings of its kind above it, so a first look
/// shows the start of every directory rather than all of the first. Files give way to directories.
fn ranks(branches: &[Branch]) -> Vec<usize> {
    const LEVEL: usize = 30;
    const FILE: usize = 10;
    // For each directory above, the ranks of its next file and its next directory.
    let mut next = vec![[0, 0]];
    let rank = |Branch { entry, depth }: &Branch| {
        next.truncate(depth + 1);
        let own = &mut next[*depth][entry.kind as usize];
        let rank = *own;
        *own += if entry.kind == EntryKind::File { FILE } else { 1 };
        next.push([rank + LEVEL + FILE, rank + LEVEL]);
        rank
    };
    branches.iter().map(rank).collect()
}

impl Reader {
    /// What is directly in `path`, or the file that it names.
    pub async fn ls(&self, path: &CorpusPath, limit: Limit) -> Result<Found<Listing<Entry>>> {
        let (entries, folders) = self.entries(path, 1).await?;
        Ok(self.listing(entries, limit, &folders, path).await)
    }

    /// Everything down to `depth` levels below `prefix`, each directory before what is in it.
    pub async fn tree(
        &self,
        prefix: &CorpusPath,
        depth: Option<u32>,
        is_brief: bool,
        limit: Limit,
    ) -> Result<Found<Listing<Branch>>> {
        let (leaves, folders) =
            self.entries(prefix, depth.map_or(MAX_PATH_BYTES, |depth| depth as usize)).await?;
        let mut branches: Vec<Branch> = Vec::new();
        // The places in `branches` of the directories above the current leaf.
        let mut open: Vec<usize> = Vec::new();
        for leaf in leaves {
            open.retain(|&place| is_under(&leaf.path, &branches[place].entry.path));
            let ends = leaf.path.match_indices('/').skip(prefix.depth().saturating_sub(1));
            for (end, _) in ends.skip(open.len()) {
                branches.push(Branch {
                    entry: Entry::empty_directory(&leaf.path[..end]),
                    depth: open.len(),
                });
                open.push(branches.len() - 1);
            }
            for &place in &open {
                branches[place].entry.files += leaf.files;
                branches[place].entry.size_bytes += leaf.size_bytes;
            }
            branches.push(Branch { entry: leaf, depth: open.len() });
        }
        let ranks = is_brief.then(|| ranks(&branches));
        Ok(self.abridged(branches, ranks, limit, &folders, prefix).await)
    }

    pub async fn glob(
        &self,
        pattern: &str,
        prefix: &CorpusPath,
        limit: Limit,
    ) -> Result<Found<Listing<Entry>>> {
        let filter = FileFilter::new(&[pattern.to_owned()], prefix)?;
        let parameters =
            [(&prefix.as_str() as _, Type::TEXT), (filter.endings() as _, Type::TEXT_ARRAY)];
        let selects = [(sql!("unsearched"), &parameters[..1]), (sql!("paths"), &parameters)];
        let mut rows = self.several(&selects).await?;
        let unsearched = Unsearched::read(&mut rows, &filter).await?;
        let mut entries = Vec::new();
        while let Some(row) = rows.next().await? {
            if filter.admits(row.get("path")?) {
                let size_bytes = row.get::<i64>("size_bytes")? as u64;
                entries.push(Entry {
                    path: row.get("path")?,
                    kind: EntryKind::File,
                    files: 1,
                    size_bytes,
                });
            }
        }
        let mut note = None;
        if entries.is_empty() && !unsearched.lies_below(prefix) {
            self.check_exists(prefix, &rows.folders).await?;
            note = Some(Remark::NoFileMatches);
        }
        let mut answer = self.listing(entries, limit, &rows.folders, prefix).await.noting(note);
        unsearched.wholly().disclose(false, &mut answer.result.completion, &mut answer.remarks);
        Ok(answer)
    }

    /// The headings under `prefix`, down to `max_level`.
    pub async fn outline(
        &self,
        prefix: &CorpusPath,
        max_level: usize,
        is_brief: bool,
        limit: Limit,
    ) -> Result<Found<Listing<OutlineItem>>> {
        let mut rows = self.rows(sql!("outline"), &[(&prefix.as_str(), Type::TEXT)]).await?;
        let (mut items, mut ranks) = (Vec::new(), Vec::new());
        while !limit.is_reached(items.len().saturating_sub(1))
            && let Some(row) = rows.next().await?
        {
            let Json::<Vec<Heading>>(headings) = row.get("headings")?;
            let path: &str = row.get("path")?;
            let wanted = headings.into_iter().filter(|heading| heading.level <= max_level);
            for (place, heading) in wanted.enumerate() {
                ranks.push(if place == 0 { 0 } else { heading.level });
                items.push(OutlineItem { path: path.to_owned(), heading });
            }
        }
        let mut note = None;
        if items.is_empty() {
            self.check_exists(prefix, &rows.folders).await?;
            note = Some(Remark::NoHeadings);
        }
        let ranks = is_brief.then_some(ranks);
        Ok(self.abridged(items, ranks, limit, &rows.folders, prefix).await.noting(note))
    }

    /// A listing, which with `ranks` is cut down to a first look.
    async fn abridged<T: Display>(
        &self,
        mut items: Vec<T>,
        ranks: Option<Vec<usize>>,
        limit: Limit,
        folders: &[Folder],
        scope: &CorpusPath,
    ) -> Found<Listing<T>> {
        let dropped = ranks.map_or(0, |ranks| abridge(&mut items, &ranks));
        let mut answer = self.listing(items, limit, folders, scope).await;
        if dropped > 0 {
            answer.result.completion = Some(Stop::Limit).into();
            answer.remarks.notes.push(Remark::BriefOmitted { lines: dropped });
        }
        answer
    }

    pub(super) async fn listing<T>(
        &self,
        items: Vec<T>,
        limit: Limit,
        folders: &[Folder],
        scope: &CorpusPath,
    ) -> Found<Listing<T>> {
        let listing = Listing::new(items, limit);
        let note = limit.note(listing.completion);
        self.found(listing, folders, scope).await.noting(note)
    }

    /// The files at most `depth` levels below `prefix`, and the directories at that level.
    async fn entries(
        &self,
        prefix: &CorpusPath,
        depth: usize,
    ) -> Result<(Vec<Entry>, Vec<Folder>)> {
        let components = (prefix.depth() + depth.clamp(1, MAX_PATH_BYTES)) as i32;
        let parameters = [(&prefix.as_str() as _, Type::TEXT), (&components as _, Type::INT4)];
        let mut rows = self.rows(sql!("entries"), &parameters).await?;
        let mut entries = Vec::new();
        while let Some(row) = rows.next().await? {
            let path: &str = row.get("path")?;
            entries.push(Entry {
                path: path.trim_end_matches('/').to_owned(),
                kind: if path.ends_with('/') { EntryKind::Directory } else { EntryKind::File },
                files: row.get::<i64>("files")? as u64,
                size_bytes: row.get::<i64>("size_bytes")? as u64,
            });
        }
        let folders = std::mem::take(&mut rows.folders);
        if prefix.folder().is_none() {
            for folder in &folders {
                if !entries.iter().any(|entry| is_under(&entry.path, &folder.name)) {
                    entries.push(Entry::empty_directory(&folder.name));
                }
            }
            entries.sort_by_cached_key(Entry::to_string);
        } else if entries.is_empty() {
            self.check_exists(prefix, &folders).await?;
        }
        Ok((entries, folders))
    }
}
