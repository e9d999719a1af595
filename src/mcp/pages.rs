//! `read_slice`: the rest of whatever did not fit a reply, for an agent that has no shell.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::num::NonZeroU64;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rmcp::handler::server::tool::Extension;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolResult, ContentBlock};
use rmcp::schemars::{self, JsonSchema};
use rmcp::{tool, tool_router};
use serde::Deserialize;

use super::page::{Cursor, PAGE_BYTES, Page, Rows};
use super::toolset::Subject;
use crate::control::{Call, blocking};
use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::render::Voice;
use crate::table::slice::{Format, Manifest, SliceFolder};
use crate::text::{count, one_line, shorten};

/// Cut replies stay in memory, so that a tool which only reads leaves nothing on disk.
const KEPT_BYTES: usize = 64_000_000;

#[derive(Deserialize, JsonSchema)]
struct SliceArguments {
    /// A path or a reply's name that a tool of this server gave, or a file below such a folder
    path: String,
    /// How many rows or lines to skip
    #[serde(default)]
    offset: u64,
    /// The most rows or lines to read; by default, all that fit
    limit: Option<NonZeroU64>,
    /// Only as a reply tells you: where to go on inside one very long row
    #[serde(default)]
    from_byte: u64,
}

/// Clones share what they keep.
#[derive(Clone)]
pub struct Pages {
    slices: SliceFolder,
    replies: Arc<Mutex<Replies>>,
}

#[derive(Default)]
struct Replies {
    /// By name, the oldest first.
    kept: VecDeque<(String, Arc<str>)>,
    total: u64,
}

impl Subject for Pages {}

#[tool_router(vis = "pub(super)")]
impl Pages {
    /// Read on in a result that did not fit its reply: a file's rows, a folder's paths, or a cut text.
    #[tool(annotations(read_only_hint = true))]
    async fn read_slice(
        &self,
        Parameters(given): Parameters<SliceArguments>,
        Extension(call): Extension<Call>,
    ) -> CallToolResult {
        let pages = self.clone();
        match blocking(move || pages.read(&given, &call)).await {
            Ok(texts) => CallToolResult::success(
                texts.into_iter().filter(|it| !it.is_empty()).map(ContentBlock::text).collect(),
            ),
            Err(error) => self.refusal(&error),
        }
    }
}

impl Pages {
    pub fn new(slices: SliceFolder) -> Self {
        Self { slices, replies: Arc::default() }
    }

    /// `text`, or as much as fits and how to read the rest.
    pub(super) fn first_page(&self, text: String) -> String {
        let mut rows = Rows { source: text.as_bytes(), is_csv: false, call: &Call::default() };
        let Ok(Page { text: page, next: Some(next), .. }) =
            rows.page(Cursor::default(), u64::MAX, PAGE_BYTES)
        else {
            return text;
        };
        let lines = text.lines().count();
        let mut replies = self.replies();
        replies.total += 1;
        let name = format!("reply-{}", replies.total);
        while replies.kept.iter().map(|(_, kept)| kept.len()).sum::<usize>() > KEPT_BYTES {
            replies.kept.pop_front();
        }
        replies.kept.push_back((name.clone(), text.into()));
        let (page, rest) = (page.strip_suffix('\n').unwrap_or(&page), go_on(next));
        format!(
            "{page}\n[cut after {} of {lines} lines; read_slice has the rest: path {name}, {rest}]",
            next.rows
        )
    }

    /// A failure is a reply too, so that the agent reads its hint.
    pub fn refusal(&self, error: &Error) -> CallToolResult {
        CallToolResult::error(vec![ContentBlock::text(self.first_page(error.report(Voice::Tools)))])
    }

    /// A page, and a line on where it stands.
    fn read(&self, given: &SliceArguments, call: &Call) -> Result<[String; 2]> {
        let path = Path::new(&given.path);
        let kept = self.replies().kept.iter().find(|it| it.0 == given.path).map(|it| it.1.clone());
        let page = |source: &mut dyn BufRead, noun: &str, manifest: Option<Manifest>| {
            read_page(source, given, (noun, manifest), call).cannot("read", path)
        };
        if let Some(text) = kept {
            return page(&mut text.as_bytes(), "line", None);
        } else if !self.slices.has_claimed(path) {
            let shown = one_line(&shorten(&given.path, 300)).into_owned();
            let message = format!("{shown} is not a result of this server, or is no longer kept");
            return Err(Error::new(ErrorCode::NotFound, message)
                .with_hint("give the path as a tool gave it, or call that tool again"));
        } else if path.is_dir() {
            return page(&mut files_below(path)?.as_bytes(), "file", None);
        }
        // A file of a tree may be named like a manifest.
        let is_in_tree = path.parent().is_some_and(|parent| self.slices.has_claimed(parent));
        let manifest = if is_in_tree { None } else { Manifest::beside(path)? };
        let mut file = BufReader::new(File::open(path).cannot("read", path)?);
        match manifest.as_ref().and_then(|manifest| manifest.format) {
            Some(Format::Parquet | Format::Xlsx) => {
                Err(Error::new(ErrorCode::BadData, "that file is not text")
                    .with_hint("give its path to the user; to see the rows, query without save_as"))
            }
            None | Some(Format::Raw) => page(&mut file, "line", None),
            Some(_) => page(&mut file, "row", manifest),
        }
    }

    fn replies(&self) -> MutexGuard<'_, Replies> {
        self.replies.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Every page of a table opens with its header, which is not counted as a row.
fn read_page(
    source: &mut dyn BufRead,
    given: &SliceArguments,
    (noun, manifest): (&str, Option<Manifest>),
    call: &Call,
) -> std::io::Result<[String; 2]> {
    let is_csv = manifest.as_ref().is_some_and(|it| it.format == Some(Format::Csv));
    let has_header =
        manifest.as_ref().is_some_and(|it| it.header && it.format == Some(Format::Tsv));
    let mut rows = Rows { source, is_csv, call };
    let mut header = String::new();
    if is_csv || has_header {
        header = rows.page(Cursor::default(), 1, usize::MAX / 2)?.text;
    }
    if given.from_byte > 0 || header.len() > PAGE_BYTES / 2 {
        header.clear();
    }
    let start = Cursor { rows: given.offset, bytes: given.from_byte };
    let page =
        rows.page(start, given.limit.map_or(u64::MAX, u64::from), PAGE_BYTES - header.len())?;

    let of = manifest.map_or(String::new(), |it| format!(" of {}", it.row_count));
    let first = start.rows.saturating_add(1);
    let place = match page.next {
        None if page.rows < first => format!("nothing here: it has {}", count(page.rows, noun)),
        None => format!("{noun}s {first} to {}{of}, the end", page.rows),
        Some(next) if next.bytes > 0 => {
            format!("part of {noun} {first}{of}; go on with {}", go_on(next))
        }
        Some(next) => format!("{noun}s {first} to {}{of}; go on with {}", page.rows, go_on(next)),
    };
    Ok([header + &page.text, place])
}

fn go_on(Cursor { rows, bytes }: Cursor) -> String {
    match bytes {
        0 => format!("offset {rows}"),
        _ => format!("offset {rows}, from_byte {bytes}"),
    }
}

/// A path a line, each as `read_slice` takes it.
fn files_below(folder: &Path) -> Result<String> {
    let mut walk = ignore::WalkBuilder::new(folder);
    let mut paths = String::new();
    for entry in walk.standard_filters(false).sort_by_file_name(Ord::cmp).build() {
        let entry = entry.map_err(std::io::Error::other).cannot("list", folder)?;
        if entry.file_type().is_some_and(|kind| kind.is_file()) {
            paths += &format!("{}\n", entry.path().display());
        }
    }
    Ok(paths)
}
