//! What a file's text says about itself: its lines, headings, metadata and title.

mod headings;
mod lines;
mod meta;

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

pub use self::headings::{Heading, Markup, section, trail};
use self::lines::label;
pub use self::lines::{lines, page_list, page_of, window, without_bom};
use super::path::file_name;

/// The paths of what people write in sentences, as a caseless regex for Rust and PostgreSQL alike.
pub const PROSE: &str = "(/[^./]+|[.](md|mdx|markdown|mdown|mkd|qmd|rmd|rst|rest|adoc|asciidoc|txt|text|org|tex|eml|html?))$";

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
