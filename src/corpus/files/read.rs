//! `read`, `read-lines` and `stat`.

use std::fmt::{self, Display};
use std::time::SystemTime;

use serde::Serialize;
use serde_json::Value;
use tokio_postgres::types::Type;

use super::answer::Found;
use super::listing::EntryKind;
use super::remark::Remark;
use crate::corpus::folders::{Folder, rfc3339};
use crate::corpus::text::{lines, page_of};
use crate::corpus::{CorpusPath, Reader, sql};
use crate::error::{Error, Result};
use crate::hint::CorpusHint;
use crate::text::count;

/// Displays as its content.
#[derive(Debug, Serialize)]
pub struct Text {
    pub path: CorpusPath,
    /// The first and last line in `content`. An empty file has `end` 0.
    pub start: u64,
    pub end: u64,
    /// Of the whole file.
    pub line_count: u64,
    pub content: String,
    /// The document's format, where `content` is not the file's own text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extracted_from: Option<String>,
    /// The page on which `content` starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<usize>,
    #[serde(skip)]
    pages: Vec<i32>,
    #[serde(skip)]
    textless_pages: Vec<i32>,
}

impl Text {
    /// Says that the text is extracted, and from which pages.
    fn provenance(&self) -> Option<Remark> {
        let format = self.extracted_from.clone()?;
        let span = self.page.zip(page_of(&self.pages, self.end));
        let shown: Vec<i32> =
            span.map_or(Vec::new(), |(first, last)| (first as i32..=last as i32).collect());
        let textless =
            self.textless_pages.iter().copied().filter(|page| shown.contains(page)).collect();
        Some(Remark::Extracted { format, total: self.pages.len(), textless, shown })
    }
}

impl Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.content)
    }
}

/// Displays as `key: value` lines.
#[derive(Debug, Serialize)]
pub struct Stat {
    pub path: CorpusPath,
    pub kind: EntryKind,
    pub size_bytes: i64,
    pub line_count: i64,
    #[serde(serialize_with = "rfc3339")]
    pub modified_at: Option<SystemTime>,
    #[serde(flatten)]
    pub detail: Detail,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Detail {
    File {
        folder: String,
        title: String,
        content_hash: String,
        encoding: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        meta: Option<Box<Value>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        extracted_from: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pages: Option<i32>,
        #[serde(skip_serializing_if = "Option::is_none")]
        textless_pages: Option<Vec<i32>>,
    },
    Directory {
        files: i64,
    },
}

impl Display for Stat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (key, value) in serde_json::json!(self).as_object().into_iter().flatten() {
            match value.as_str() {
                Some(text) => writeln!(f, "{key}: {text}")?,
                None => writeln!(f, "{key}: {value}")?,
            }
        }
        Ok(())
    }
}

impl Reader {
    /// The stored text, exactly.
    pub async fn read(&self, path: &CorpusPath) -> Result<Found<Text>> {
        let (text, folders) = self.blocks(path, 1, u64::MAX).await?;
        Ok(self.found_text(text, &folders).await)
    }

    /// One page of a PDF or a deck, counted from 1.
    pub async fn read_page(&self, path: &CorpusPath, page: usize) -> Result<Found<Text>> {
        let (Text { pages, .. }, _) = self.blocks(path, 1, 1).await?;
        if pages.is_empty() {
            return Err(Error::usage(format!("{path} has no pages")).with_hint(CorpusHint::NoPages));
        }
        let Some(&start) = page.checked_sub(1).and_then(|place| pages.get(place)) else {
            return Err(Error::usage(format!("{path} has no page {page}"))
                .with_hint(format!("choose a page from 1 to {}", pages.len())));
        };
        self.read_lines(path, start as u64, pages.get(page).map(|&next| next as u64 - 1), false)
            .await
    }

    async fn found_text(&self, text: Text, folders: &[Folder]) -> Found<Text> {
        let text = Text { page: page_of(&text.pages, text.start), ..text };
        let (note, path) = (text.provenance(), text.path.clone());
        self.found(text, folders, &path).await.noting(note)
    }

    /// Lines `start` to `end` as grep shows them, counted from 1. `None` reads to the last.
    pub async fn read_lines(
        &self,
        path: &CorpusPath,
        start: u64,
        end: Option<u64>,
        numbered: bool,
    ) -> Result<Found<Text>> {
        let last = end.unwrap_or(u64::MAX);
        if start == 0 {
            return Err(Error::usage("there is no line 0")
                .with_hint("lines count from 1, and both ends are included"));
        }
        if last < start {
            return Err(Error::usage(format!("no lines lie from {start} to {last}"))
                .with_hint(CorpusHint::ReversedRange));
        }
        let (held, folders) = self.blocks(path, start, last).await?;
        if start > held.line_count.max(1) {
            let length = format!("{path} has {}", count(held.line_count, "line"));
            return Err(Error::usage(format!("line {start} is past the end: {length}"))
                .with_hint(format!("choose lines from 1 to {}", held.line_count.max(1))));
        }
        // Only the file's own first line can start with a BOM.
        let all = if held.start == 1 { lines(&held.content) } else { held.content.lines() };
        let mut content = String::new();
        for (number, line) in (held.start..=last).zip(all).filter(|(number, _)| *number >= start) {
            if numbered {
                content += &format!("{number}:");
            }
            content.extend([line, "\n"]);
        }
        let is_past_the_end = end.is_some_and(|end| end > held.line_count);
        let note = is_past_the_end
            .then(|| Remark::EndsAt { path: path.to_string(), lines: held.line_count });
        let text = Text { start, end: last.min(held.line_count), content, ..held };
        Ok(self.found_text(text, &folders).await.noting(note))
    }

    pub async fn stat(&self, path: &CorpusPath) -> Result<Found<Stat>> {
        let parameters = [(&path.as_str() as _, Type::TEXT)];
        let mut rows = self.rows(sql!("stat"), &parameters).await?;
        let (row, kind, detail) = if let Some(row) = rows.all().await?.pop() {
            let [folder, title, content_hash, encoding] =
                ["folder", "title", "content_hash", "encoding"].map(|column| row.get(column));
            let detail = Detail::File {
                folder: folder?,
                title: title?,
                content_hash: content_hash?,
                encoding: encoding?,
                meta: row.get::<Option<_>>("meta")?.map(Box::new),
                extracted_from: row.get("extracted_from")?,
                pages: row.get("pages")?,
                textless_pages: row.get("textless_pages")?,
            };
            (row, EntryKind::File, detail)
        } else {
            self.check_exists(path, &rows.folders).await?;
            let Some(row) =
                self.rows(sql!("stat_directory"), &parameters).await?.all().await?.pop()
            else {
                let (kind, detail) = (EntryKind::Directory, Detail::Directory { files: 0 });
                let nothing = Stat {
                    path: path.clone(),
                    kind,
                    size_bytes: 0,
                    line_count: 0,
                    modified_at: None,
                    detail,
                };
                return Ok(self.found(nothing, &[], path).await);
            };
            let files = row.get("files")?;
            (row, EntryKind::Directory, Detail::Directory { files })
        };
        let stat = Stat {
            path: path.clone(),
            kind,
            size_bytes: row.get("size_bytes")?,
            line_count: row.get("line_count")?,
            modified_at: row.get("modified_at")?,
            detail,
        };
        Ok(self.found(stat, &rows.folders, path).await)
    }

    /// The whole blocks that hold lines `start` to `end`. The text's own `end` is the file's.
    async fn blocks(&self, path: &CorpusPath, start: u64, end: u64) -> Result<(Text, Vec<Folder>)> {
        let [start, end] = [start, end].map(|line| i32::try_from(line).unwrap_or(i32::MAX));
        let parameters =
            [(&path.as_str() as _, Type::TEXT), (&start as _, Type::INT4), (&end as _, Type::INT4)];
        let mut rows = self.rows(sql!("read_lines"), &parameters).await?;
        let mut found = None;
        while let Some(row) = rows.next().await? {
            let text = match &mut found {
                Some(text) => text,
                none => {
                    let line_count = row.get::<i32>("line_count")? as u64;
                    let numbers = |name| row.get::<Option<_>>(name).map(Option::unwrap_or_default);
                    none.insert(Text {
                        path: path.clone(),
                        start: row.get::<Option<i32>>("first_line")?.unwrap_or(1) as u64,
                        end: line_count,
                        line_count,
                        content: String::new(),
                        extracted_from: row.get("extracted_from")?,
                        page: None,
                        pages: numbers("pages")?,
                        textless_pages: numbers("textless_pages")?,
                    })
                }
            };
            text.content += row.get::<Option<&str>>("text")?.unwrap_or_default();
        }
        match found {
            Some(text) => Ok((text, std::mem::take(&mut rows.folders))),
            None => Err(self.no_such_file(path).await),
        }
    }
}
