//! A report's text, split into its prose, its `sql` blocks and their results.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use pulldown_cmark::{CodeBlockKind, Event, Tag};

use super::chart::ChartKind;
use super::front_matter::FrontMatter;
use super::markdown::{Element, elements, end_of_line, line_of, malformed};
use super::stored::{END, Fresh, START, Stored};
use crate::error::{Error, Result};
use crate::sql::Outline;
use crate::sql::lexer::tokens;

/// A block may end in a comment, and without a semicolon.
const BETWEEN_BLOCKS: &str = "\n;\n";

pub struct Document {
    pub path: PathBuf,
    pub text: String,
    pub front_matter: FrontMatter,
    pub blocks: Vec<Block>,
}

pub struct Block {
    pub line: usize,
    pub sql: String,
    pub chart: Option<ChartKind>,
    /// Where its closing fence ends, before that line's end.
    end: usize,
    /// One for each statement that it had when it was last run.
    pub results: Vec<Stored>,
}

impl Document {
    pub fn parse(text: String, path: &Path) -> Result<Self> {
        let in_file = |error: Error| error.with_detail(format!("in {}", path.display()));
        let front_matter = FrontMatter::parse(&text).map_err(in_file)?;
        let blocks = blocks(&text, front_matter.end).map_err(in_file)?;
        Ok(Self { path: path.to_owned(), text, front_matter, blocks })
    }

    /// All its blocks as one script.
    pub fn sql(&self) -> String {
        self.blocks.iter().flat_map(|block| [&block.sql, BETWEEN_BLOCKS]).collect()
    }

    /// For each statement of [`Document::sql`] that gives a result, the index of its block.
    pub fn blocks_of_statements(&self) -> Vec<usize> {
        let ends = Vec::from_iter(self.blocks.iter().scan(0, |end, block| {
            *end += block.sql.len() + BETWEEN_BLOCKS.len();
            Some(*end)
        }));
        let block_of = |span: Range<usize>| ends.partition_point(|&end| end <= span.start);
        Outline::of(&self.sql()).statements.into_iter().map(|it| block_of(it.span)).collect()
    }

    /// The text with `results` in place of the stored ones. Their run was at `time`, and was `given` values.
    pub fn with_results(
        &self,
        results: &[Fresh<'_>],
        time: Timestamp,
        given: &BTreeMap<String, String>,
    ) -> String {
        let is_crlf = self.text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        let (mut text, mut copied) = (String::new(), 0);
        for (at, block) in self.blocks.iter().enumerate() {
            let mut spans = block.results.iter().map(|stored| self.with_gap(&stored.span));
            let first = spans.next().unwrap_or(block.end..block.end);
            let own = results.iter().filter(|result| result.block == at);
            let new =
                String::from_iter(own.map(|it| format!("\n\n{}", it.to_markdown(time, given))));
            text += &self.text[copied..first.start];
            text += &if is_crlf { new.replace('\n', "\r\n") } else { new };
            copied = first.end;
            for span in spans {
                text += &self.text[copied..span.start];
                copied = span.end;
            }
        }
        text + &self.text[copied..]
    }

    pub fn blame(&self, block: &Block, error: Error) -> Error {
        error.with_detail(format!("in the block at line {} of {}", block.line, self.path.display()))
    }

    /// All that is not a result.
    pub fn prose(&self) -> String {
        self.with_results(&[], Timestamp::UNIX_EPOCH, &BTreeMap::new())
    }

    /// A result owns the two line ends before it, so that taking it out leaves the prose as it was.
    fn with_gap(&self, span: &Range<usize>) -> Range<usize> {
        let before = self.text[..span.start].trim_end_matches([' ', '\t']);
        without_line_end(without_line_end(before)).len()..span.end
    }
}

fn without_line_end(text: &str) -> &str {
    text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text)
}

fn blocks(text: &str, body_start: usize) -> Result<Vec<Block>> {
    // The parser would take all of it for one line.
    if text.contains('\r') && !text.contains('\n') {
        return Err(malformed(text, 0, "ends in a bare carriage return")
            .with_hint("save the report with LF or CRLF line ends"));
    }
    let (mut blocks, mut elements) = (Vec::<Block>::new(), elements(text, body_start).into_iter());
    while let Some(element) = elements.next() {
        let (start, source) = (element.span.start, text[element.span.clone()].trim());
        if let Some(info) = sql_info(&element.events[0]) {
            blocks.push(Block::new(text, &element, info)?);
        } else if element.events.iter().any(|event| sql_info(event).is_some()) {
            return Err(malformed(text, start, "starts a list or a quote that holds a sql block")
                .with_hint(
                    "move the block to the left margin, or open it as pgsql to only show it",
                ));
        } else if source.starts_with(START) {
            let stored = Stored::read(text, &element, &mut elements)?;
            let orphaned = || {
                malformed(text, start, "starts a result that follows no sql block")
                    .with_hint(format!("put its block back, or delete it down to {END}"))
            };
            blocks.last_mut().ok_or_else(orphaned)?.results.push(stored);
        } else if source == END {
            return Err(malformed(text, start, "ends a result that never starts")
                .with_hint("delete that line, and the old result above it"));
        }
    }
    if blocks.iter().all(|block| tokens(&block.sql).is_empty()) {
        return Err(Error::usage("the report has no sql block with a query in it")
            .with_hint("put each query between a line ```sql and a line ```"));
    }
    Ok(blocks)
}

impl Block {
    fn new(text: &str, element: &Element<'_>, info: &str) -> Result<Self> {
        let (start, source) = (element.span.start, text[element.span.clone()].trim_end());
        let mut sql = String::new();
        for event in &element.events {
            if let Event::Text(line) = event {
                sql += line;
            }
        }
        // Beside its code, a whole block has a line for each fence.
        if source.lines().count() != sql.lines().count() + 2 {
            return Err(malformed(text, start, "opens a sql block that is never closed")
                .with_hint("end it with a line like the one that opens it, without the sql"));
        }
        let closed = format!("{sql}{BETWEEN_BLOCKS}");
        if !tokens(&closed).last().is_some_and(|last| last.is(";") && last.start > sql.len()) {
            return Err(malformed(
                text,
                start,
                "opens a sql block with an unclosed quote or comment",
            )
            .with_hint("close it inside the block"));
        }
        let chart = ChartKind::asked_in(info).map_err(|word| {
            malformed(text, start, &format!("asks for {word}, which is no chart"))
                .with_hint("write chart=line or chart=bar")
        })?;
        Ok(Self {
            line: line_of(text, start),
            sql,
            chart,
            end: end_of_line(text, element),
            results: Vec::new(),
        })
    }
}

/// What follows `sql` on the line that opens a block.
fn sql_info<'a>(event: &'a Event<'_>) -> Option<&'a str> {
    let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event else { return None };
    let (language, rest) = info.split_once(char::is_whitespace).unwrap_or((info, ""));
    language.eq_ignore_ascii_case("sql").then_some(rest)
}
