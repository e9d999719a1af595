//! A block → the passages that `search` ranks, each with its words as a `tsvector`.

use std::collections::HashMap;
use std::fmt::Write;

use tokio_postgres::types::Json;

use super::words::{Analyzer, is_stop};
use crate::corpus::text::Heading;

/// How much of a block is indexed: all but the end of a line of over 100 KB.
pub const INDEXED_BYTES: i32 = 140_000;
/// The line number of the row that holds a document's title and path.
pub const NAME_LINE: i32 = 0;
/// A passage ends at the first blank line after this many words, and at any line after the second.
const ENOUGH_WORDS: u32 = 150;
const MOST_WORDS: u32 = 400;

/// A block of text, with what its document says about it.
pub struct StoredBlock {
    pub path: String,
    pub title: String,
    pub headings: Option<Json<Vec<Heading>>>,
    pub pages: Option<Vec<i32>>,
    pub first_line: i32,
    pub text: Vec<u8>,
}

/// Reads a [`StoredBlock`] from the driver's row or ours.
macro_rules! source {
    ($row:ident.$get:ident) => {
        $crate::corpus::index::StoredBlock {
            path: $row.$get("path")?,
            title: $row.$get("title")?,
            headings: $row.$get("headings")?,
            pages: $row.$get("pages")?,
            first_line: $row.$get("first_line")?,
            text: $row.$get("text")?,
        }
    };
}
pub(in crate::corpus) use source;

#[derive(Default)]
pub struct Passage {
    pub first_line: i32,
    pub last_line: i32,
    /// Without stop words.
    pub length: i32,
    words: u32,
    has_body: bool,
    /// Each lexeme's positions, as a `tsvector` spells them.
    positions: HashMap<String, String>,
}

impl Passage {
    fn push(&mut self, analyzer: &mut Analyzer, line: &str) {
        analyzer.each(line, |_, word| {
            self.words += 1;
            self.length += i32::from(!is_stop(&word.whole));
            for lexeme in word.lexemes() {
                match self.positions.get_mut(lexeme) {
                    Some(positions) => drop(write!(positions, ",{}", self.words)),
                    None => drop(self.positions.insert(lexeme.clone(), self.words.to_string())),
                }
            }
        });
    }

    /// No lexeme holds a quote or a backslash.
    pub fn tsvector(&self) -> String {
        self.positions.iter().flat_map(|(lexeme, at)| ["'", lexeme, "':", at, " "]).collect()
    }
}

impl StoredBlock {
    pub fn headings(&self) -> &[Heading] {
        self.headings.as_ref().map_or(&[], |headings| &headings.0)
    }

    pub fn pages(&self) -> &[i32] {
        self.pages.as_deref().unwrap_or_default()
    }

    /// A heading or a page starts a new one. A document's first block also gives its name.
    pub fn passages(&self, analyzer: &mut Analyzer) -> Vec<Passage> {
        let (mut passages, mut open) = (Vec::new(), Passage::default());
        if self.first_line == 1 {
            let mut name = Passage { first_line: NAME_LINE, ..Passage::default() };
            name.push(analyzer, self.path.split_once('/').unwrap_or_default().1);
            name.push(analyzer, &self.title);
            passages.push(name);
        }
        for (number, line) in (self.first_line..).zip(String::from_utf8_lossy(&self.text).lines()) {
            let is_heading =
                self.headings().binary_search_by_key(&(number as usize), |it| it.line).is_ok();
            let is_page_mark = self.pages().binary_search(&number).is_ok();
            let is_blank = line.trim().is_empty();
            let enough = if is_blank { ENOUGH_WORDS } else { MOST_WORDS };
            if is_page_mark || (is_heading && open.has_body) || open.words >= enough {
                passages.push(std::mem::take(&mut open));
            }
            if is_page_mark || is_blank {
                continue;
            }
            let before = open.words;
            open.push(analyzer, line);
            open.has_body |= !is_heading && open.words > before;
            if before == 0 {
                open.first_line = number;
            }
            open.last_line = number;
        }
        passages.push(open);
        passages.retain(|passage| passage.words > 0);
        passages
    }
}
