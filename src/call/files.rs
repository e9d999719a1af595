//! The verbs that list, match and read the tracked documents.
//!
//! Paths are `Folder/relative/path`, and an empty prefix is everything. A `limit` of 0 means all.

use std::fmt::Write as _;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use super::Query;
use crate::control::Call;
pub use crate::corpus::files::{Answer, Show};
use crate::corpus::files::{
    Completion, Found, Hit, Limit, Matching, Pattern, Receiver, Remark, Searching,
};
use crate::corpus::{CorpusPath, FolderName, Reader};
use crate::db::{Access, Database};
use crate::error::Result;
use crate::query::{Checking, Outcome};
use crate::table::slice::Destination;

/// The tracked folders of one database. Clones share one pool.
#[derive(Clone, Debug)]
pub struct Corpus {
    pub(crate) database: Database,
    /// The only folders that its requests can learn of, if not all.
    pub(crate) visible: Option<Arc<[FolderName]>>,
}

impl Corpus {
    /// Opens what [`Database::open`] does, except that `DATABASE_URL` and `PG*` choose nothing:
    /// they belong to the application.
    pub fn open(name: Option<&str>) -> Result<Self> {
        Database::choose(name, Access::Owner).map(|database| Self { database, visible: None })
    }

    pub(crate) fn reader(&self, call: &Call) -> Reader {
        Reader::new(&self.database, call).confined_to(self.visible.clone())
    }

    /// A reader, and `path` as the corpus spells it.
    async fn open_at(&self, path: &str, call: &Call) -> Result<(Reader, CorpusPath)> {
        let reader = self.reader(&call.for_request());
        let path = reader.path(path).await?;
        Ok((reader, path))
    }
}

/// Lists a directory, or the tracked folders.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Ls {
    /// The directory.
    pub path: String,
    /// The most entries.
    pub limit: u32,
}

impl Ls {
    /// Runs the request.
    pub async fn run(&self, corpus: &Corpus, call: &Call) -> Result<Answer> {
        let (reader, path) = corpus.open_at(&self.path, call).await?;
        Ok(reader.ls(&path, Limit(self.limit)).await?.into())
    }
}

/// Shows what is below a directory, with file counts.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Tree {
    /// The directory.
    pub prefix: String,
    /// How many levels to show, if not all.
    pub depth: Option<u32>,
    /// Whether to show only what fits 6 KB, spread over the directories.
    pub brief: bool,
    /// The most entries.
    pub limit: u32,
}

impl Tree {
    /// Runs the request.
    pub async fn run(&self, corpus: &Corpus, call: &Call) -> Result<Answer> {
        let (reader, prefix) = corpus.open_at(&self.prefix, call).await?;
        Ok(reader.tree(&prefix, self.depth, self.brief, Limit(self.limit)).await?.into())
    }
}

/// Lists the files whose path matches a glob.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Glob {
    /// With no slash, it matches names at any depth.
    pub pattern: String,
    /// Where to look.
    pub prefix: String,
    /// The most entries.
    pub limit: u32,
}

impl Glob {
    /// Runs the request.
    pub async fn run(&self, corpus: &Corpus, call: &Call) -> Result<Answer> {
        let (reader, prefix) = corpus.open_at(&self.prefix, call).await?;
        Ok(reader.glob(&self.pattern, &prefix, Limit(self.limit)).await?.into())
    }
}

/// Gives a file's title, size, line count, time and hash, or a directory's totals.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Stat {
    /// The file or directory.
    pub path: String,
}

impl Stat {
    /// Runs the request.
    pub async fn run(&self, corpus: &Corpus, call: &Call) -> Result<Answer> {
        let (reader, path) = corpus.open_at(&self.path, call).await?;
        Ok(reader.stat(&path).await?.into())
    }
}

/// Reads a file's stored text, exactly.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Read {
    /// The file.
    pub path: String,
    /// Only this page of a PDF or a deck, counted from 1.
    pub page: Option<usize>,
}

impl Read {
    /// Runs the request.
    pub async fn run(&self, corpus: &Corpus, call: &Call) -> Result<Answer> {
        let (reader, path) = corpus.open_at(&self.path, call).await?;
        Ok(match self.page {
            Some(page) => reader.read_page(&path, page).await?.into(),
            None => reader.read(&path).await?.into(),
        })
    }
}

/// Reads a range of a file's lines.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReadLines {
    /// The file.
    pub path: String,
    /// The first line, counted from 1.
    pub start: u64,
    /// The last line, which is included, if not the file's last.
    pub end: Option<u64>,
    /// Whether each line starts with its number.
    pub numbered: bool,
}

impl Default for ReadLines {
    fn default() -> Self {
        Self { path: String::new(), start: 1, end: None, numbered: true }
    }
}

impl ReadLines {
    /// Runs the request.
    pub async fn run(&self, corpus: &Corpus, call: &Call) -> Result<Answer> {
        let (reader, path) = corpus.open_at(&self.path, call).await?;
        Ok(reader.read_lines(&path, self.start, self.end, self.numbered).await?.into())
    }
}

/// Lists headings with their line numbers.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outline {
    /// A folder, directory or file.
    pub prefix: String,
    /// The deepest heading level to show, if not all.
    pub depth: Option<u8>,
    /// Whether to show only what fits 6 KB, spread over the files.
    pub brief: bool,
    /// The most headings.
    pub limit: u32,
}

impl Outline {
    /// Runs the request.
    pub async fn run(&self, corpus: &Corpus, call: &Call) -> Result<Answer> {
        let (reader, prefix) = corpus.open_at(&self.prefix, call).await?;
        let depth = self.depth.map_or(usize::MAX, usize::from);
        Ok(reader.outline(&prefix, depth, self.brief, Limit(self.limit)).await?.into())
    }
}

/// Ranks files by their best passage, with BM25.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Search {
    /// A file needs only one of the plain words, every `"phrase"` and `+word`, and no `-word`.
    pub words: String,
    /// Where to look.
    pub prefix: String,
    /// Which files to look in. A leading `!` leaves files out.
    pub globs: Vec<String>,
    /// Whether the text shows each file's best passages, as the JSON always does.
    pub passages: bool,
    /// The most files.
    pub limit: u32,
}

impl Default for Search {
    fn default() -> Self {
        Self {
            words: String::new(),
            prefix: String::new(),
            globs: Vec::new(),
            passages: false,
            limit: 10,
        }
    }
}

impl Search {
    /// Runs the request.
    pub async fn run(&self, corpus: &Corpus, call: &Call) -> Result<Answer> {
        let (reader, prefix) = corpus.open_at(&self.prefix, call).await?;
        let searching = Searching {
            words: &self.words,
            prefix,
            globs: &self.globs,
            shows_passages: self.passages,
            limit: Limit(self.limit),
        };
        Ok(reader.search(&searching).await?.into())
    }
}

/// Finds the lines that match a regex, in path order.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Grep {
    /// In ripgrep's syntax.
    pub regex: String,
    /// Whether upper and lower case match alike.
    pub ignore_case: bool,
    /// Whether `regex` is plain text.
    pub fixed_strings: bool,
    /// Whether only whole words match.
    pub whole_words: bool,
    /// Whether a match may span lines.
    pub multiline: bool,
    /// The most characters to show of a line, round its match. Zero means all.
    pub max_columns: usize,
    /// Whether to stop at 6 KB, and cut long lines.
    pub brief: bool,
    /// Where to look.
    pub prefix: String,
    /// Which files to look in. A leading `!` leaves files out.
    pub globs: Vec<String>,
    /// What to show of each match.
    pub show: Show,
    /// The most matching lines, or files where only those are shown.
    pub limit: u32,
}

impl Grep {
    /// Runs the request, and holds every hit in memory.
    pub async fn run(&self, corpus: &Corpus, call: &Call) -> Result<Answer> {
        self.collect(corpus, call, usize::MAX).await
    }

    /// Stops once the text is longer than `max_bytes`.
    pub(crate) async fn collect(
        &self,
        corpus: &Corpus,
        call: &Call,
        max_bytes: usize,
    ) -> Result<Answer> {
        let (mut text, mut items) = (String::new(), Vec::new());
        let mut keep = |hit: &Hit<'_>| {
            let _ = writeln!(text, "{hit}");
            items.push(serde_json::json!(hit));
            if text.len() > max_bytes { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let mut found = self.stream(corpus, call, &mut keep).await?;
        if text.len() > max_bytes {
            found.remarks.notes.push(Remark::StoppedAtBytes(max_bytes as u64));
        }
        Ok(found.with_hits(text, items))
    }

    /// Passes each hit on as it is found.
    pub(crate) async fn stream(
        &self,
        corpus: &Corpus,
        call: &Call,
        receiver: &mut Receiver<'_>,
    ) -> Result<Found<Completion>> {
        let (reader, prefix) = corpus.open_at(&self.prefix, call).await?;
        let matching = Matching {
            pattern: Pattern {
                text: self.regex.clone(),
                ignore_case: self.ignore_case,
                fixed: self.fixed_strings,
                whole_word: self.whole_words,
                multiline: self.multiline,
            },
            prefix,
            max_columns: self.max_columns,
            is_brief: self.brief,
            globs: &self.globs,
            show: self.show,
            limit: Limit(self.limit),
        };
        reader.grep(&matching, receiver).await
    }
}

/// Writes the files under a prefix as real files, each at its whole path.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pull {
    /// A folder, directory or file.
    pub prefix: String,
    /// A new folder or an earlier pull that is unedited. By default, a new one in the slice folder.
    pub folder: Option<PathBuf>,
    pub(crate) query: Query,
}

impl Default for Pull {
    fn default() -> Self {
        Self { prefix: String::new(), folder: None, query: Query::new("") }
    }
}

impl Pull {
    /// Runs the request. The receipt says if the copy may be stale.
    pub async fn run(&self, corpus: &Corpus, call: &Call) -> Result<Outcome> {
        let (reader, prefix) = corpus.open_at(&self.prefix, call).await?;
        let notes = reader.check_pull(&prefix).await?;
        let destination = self.folder.clone().map_or(Destination::NewTree, Destination::Tree);
        // A caution or a plan would speak of the whole table.
        let sees_all = corpus.visible.is_none();
        let checks = if sees_all { self.query.checks } else { Checking::Off };
        let query = Query { sql: reader.pull_statement(), checks, ..self.query.clone() };
        let query = query.bind(prefix.as_str()).to(destination);
        let mut outcome = query.run_within(&corpus.database, call).await.map_err(|mut error| {
            error.0.details.retain(|_| sees_all);
            error
        })?;
        outcome.notes.extend(notes.into_iter().map(Into::into));
        Ok(outcome)
    }
}
