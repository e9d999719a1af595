//! What a file's text says about itself: its lines, headings, metadata and title.

mod headings;
mod meta;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

pub use self::headings::{Heading, Markup, section, trail};
use super::path::file_name;
use crate::text::shorten;

/// The paths of what people write in sentences, as a caseless regex for Rust and PostgreSQL alike.
pub const PROSE: &str = "(/[^./]+|[.](md|mdx|markdown|mdown|mkd|qmd|rmd|rst|rest|adoc|asciidoc|txt|text|org|tex|eml|html?))$";

const MAX_LABEL_BYTES: usize = 300;
/// First headings that would name many files alike.
#[rustfmt::skip]
const STOCK_HEADINGS: &[&str] = &[
    "abstract", "background", "contents", "context", "description", "introduction", "name",
    "overview", "status", "summary", "synopsis", "table of contents",
];

#[derive(Debug)]
pub struct Description {
    pub title: String,
    /// `None` where the file's kind has none.
    pub headings: Option<Vec<Heading>>,
    pub meta: Option<Map<String, Value>>,
}

impl Description {
    pub fn of(path: &str, text: &str, is_extracted: bool) -> Self {
        static IS_PROSE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(&format!("(?i){PROSE}")).expect("the regex is valid"));
        let headings = Markup::of(path, is_extracted).and_then(|markup| markup.headings(text));
        // In a document, large type is as often a letterhead as a title.
        if is_extracted || !IS_PROSE.is_match(path) {
            return Self { title: label(file_name(path)), headings, meta: None };
        }
        let meta = Some(meta::of(text)).filter(|meta| !meta.is_empty());
        let declared = meta.as_ref().and_then(|meta| match meta.get("title")? {
            Value::String(title) => Some(title.clone()),
            Value::Number(title) => Some(title.to_string()),
            _ => None,
        });
        let title = [declared.as_deref(), headings.as_deref().and_then(title_among)];
        let title = title.into_iter().flatten().find(|title| !title.trim().is_empty());
        Self { title: label(title.unwrap_or(file_name(path))), headings, meta }
    }
}

/// The first heading, unless it only names the first of the file's parts.
fn title_among(headings: &[Heading]) -> Option<&str> {
    let (first, rest) = headings.split_first()?;
    let is_stock = STOCK_HEADINGS.contains(&&*first.text.trim_end_matches(':').to_lowercase());
    let is_outranked = rest.iter().any(|other| other.level < first.level);
    (!is_stock && !is_outranked).then_some(&first.text)
}

fn label(text: &str) -> String {
    shorten(text.trim(), MAX_LABEL_BYTES).replace(char::is_control, " ")
}

/// A text's lines as every command numbers and shows them: without a BOM or line endings.
pub fn lines(text: &str) -> std::str::Lines<'_> {
    without_bom(text).lines()
}

pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// The page that holds `line`, counted from 1, given each page's first line.
pub fn page_of(pages: &[i32], line: u64) -> Option<usize> {
    Some(pages.partition_point(|&first| first as u64 <= line)).filter(|&page| page > 0)
}

/// At most `columns` characters of `line`, from a little before the byte that `focus` gives. Each
/// cut is marked with `…`.
pub fn window(line: &str, columns: usize, focus: impl FnOnce() -> usize) -> Cow<'_, str> {
    if line.len() <= columns || line.chars().nth(columns).is_none() {
        return Cow::Borrowed(line);
    }
    let back = |from: usize, steps: usize| {
        line[..from].char_indices().rev().take(steps).last().map_or(from, |(at, _)| at)
    };
    let start = back(line.floor_char_boundary(focus()), columns / 3).min(back(line.len(), columns));
    let end = line[start..].char_indices().nth(columns).map_or(line.len(), |(at, _)| start + at);
    let mark = |is_cut| if is_cut { "…" } else { "" };
    Cow::Owned([mark(start > 0), &line[start..end], mark(end < line.len())].concat())
}
