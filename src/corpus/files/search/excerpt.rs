//! Ranked spans → what is shown of them.

use std::collections::{BTreeSet, HashMap};
use std::fmt::{self, Display};

use serde::Serialize;
use tokio_postgres::types::Type;

use super::query::Query;
use super::rank::{Ranking, Scored, Span};
use crate::corpus::index::{Analyzer, INDEXED_BYTES, StoredBlock, source};
use crate::corpus::path::document_id;
use crate::corpus::text::{page_of, trail, window, without_bom};
use crate::corpus::{Reader, sql};
use crate::error::Result;

const MAX_LINE_COLUMNS: usize = 240;

/// Displays as `path:line:text`, or as each passage with where it lies.
#[derive(Debug, Serialize)]
pub struct Ranked {
    pub path: String,
    #[serde(flatten)]
    pub best: Line,
    pub title: String,
    pub score: f64,
    /// Those of the query that were found there.
    pub stems: Vec<String>,
    pub passages: Vec<Passage>,
    #[serde(skip)]
    pub shows_passages: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Line {
    pub line: i32,
    /// A long line is cut round its best word.
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct Passage {
    pub start: i32,
    pub end: i32,
    pub heading: Option<String>,
    #[serde(flatten)]
    pub best: Line,
}

impl Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let page = self.page.map(|page| format!("[page {page}] ")).unwrap_or_default();
        write!(f, "{}:{page}{}", self.line, self.text)
    }
}

impl Display for Ranked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.shows_passages {
            return write!(f, "{}:{}", self.path, self.best);
        }
        let shown = self.passages.iter().map(|Passage { start, end, heading, best }| {
            let heading = heading.as_ref().map(|it| format!(" · {it}")).unwrap_or_default();
            format!("{}:{best}\n  lines {start}-{end}{heading}", self.path)
        });
        f.write_str(&Vec::from_iter(shown).join("\n"))
    }
}

impl Reader {
    /// A file that has gone since it was ranked is left out.
    pub(super) async fn excerpts(
        &self,
        files: Vec<Scored>,
        (query, ranking): (&Query, &Ranking<'_>),
        shows_passages: bool,
    ) -> Result<Vec<Ranked>> {
        let blocks =
            files.iter().flat_map(|file| file.spans.iter().map(|it| (&file.path, it.block)));
        let (ids, lines): (Vec<_>, Vec<_>) = BTreeSet::from_iter(blocks)
            .iter()
            .map(|&(path, line)| (document_id(path), line))
            .unzip();
        let parameters = [
            (&ids as _, Type::TEXT_ARRAY),
            (&lines as _, Type::INT4_ARRAY),
            (&INDEXED_BYTES as _, Type::INT4),
        ];
        let mut rows = self.rows(sql!("search_blocks"), &parameters).await?;
        let places: HashMap<&str, usize> = files.iter().map(|file| &*file.path).zip(0..).collect();
        let mut found: Vec<(String, Vec<_>)> = files.iter().map(|_| Default::default()).collect();
        let mut analyzer = Analyzer::default();
        while let Some(row) = rows.next().await? {
            let source = source!(row.get);
            let place = places[&*source.path];
            let spans = files[place].spans.iter().enumerate();
            for (rank, span) in spans.filter(|(_, span)| span.block == source.first_line) {
                let passage =
                    passage(&source, span, |line| weigh(line, &mut analyzer, query, ranking));
                found[place].1.extend(passage.map(|passage| (rank, passage)));
            }
            found[place].0 = source.title;
        }

        let ranked = files.into_iter().zip(found).filter_map(|(file, (title, mut passages))| {
            passages.sort_by_key(|(rank, _)| *rank);
            let passages: Vec<Passage> = passages.into_iter().map(|(_, it)| it).collect();
            let (Scored { path, score, stems, .. }, best) = (file, passages.first()?.best.clone());
            Some(Ranked { path, best, title, score, stems, passages, shows_passages })
        });
        Ok(ranked.collect())
    }
}

/// What the query's words in `line` are worth, and the offset of the one that is worth most.
fn weigh(
    line: &str,
    analyzer: &mut Analyzer,
    query: &Query,
    ranking: &Ranking<'_>,
) -> (f64, usize) {
    let mut found: Vec<(usize, f64, usize)> = Vec::new();
    analyzer.each(line, |offset, word| {
        for lexeme in word.lexemes().filter_map(|lexeme| query.find(lexeme.as_bytes())) {
            if found.iter().all(|seen| seen.0 != lexeme) {
                // A phrase's stop words are worth just enough to choose between lines.
                found.push((lexeme, ranking.worth(lexeme).max(1e-6), offset));
            }
        }
    });
    let best = found.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1));
    (found.iter().fold(0.0, |sum, it| sum + it.1), best.map_or(0, |it| it.2))
}

fn passage(
    source: &StoredBlock,
    span: &Span,
    mut weigh: impl FnMut(&str) -> (f64, usize),
) -> Option<Passage> {
    let text = String::from_utf8_lossy(&source.text);
    let is_shown = |(number, line): &(i32, &str)| {
        span.lines.contains(number) && !line.trim().is_empty() && !source.pages().contains(number)
    };
    let lines: Vec<_> = (source.first_line..).zip(text.lines()).filter(is_shown).collect();
    let weighed = lines.iter().rev().map(|&(number, line)| {
        let line = without_bom(line).trim_end();
        (number, line, weigh(line))
    });
    let (line, text, (_, focus)) = weighed.max_by(|a, b| a.2.0.total_cmp(&b.2.0))?;
    let text = window(text, MAX_LINE_COLUMNS, || focus).into_owned();
    Some(Passage {
        start: lines.first()?.0,
        end: lines.last()?.0,
        heading: trail(source.headings(), line as usize),
        best: Line { line, text, page: page_of(source.pages(), line as u64) },
    })
}
