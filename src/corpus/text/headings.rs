//! The headings of Markdown, reStructuredText and AsciiDoc, and the sections that they open.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde::{Deserialize, Serialize};

use super::lines::{label, lines};
use super::meta;
use crate::corpus::path::file_name;

/// The Markdown parser holds a tree many times the size of its input. Larger files count as plain text.
const MAX_BYTES: usize = 2_000_000;

#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct Heading {
    pub line: usize,
    pub level: usize,
    pub text: String,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Markup {
    Markdown,
    Mdx,
    Rst,
    AsciiDoc,
    /// The text of a PDF or an Office document, in which nothing is escaped.
    Extracted,
}

impl Markup {
    pub fn of(path: &str, is_extracted: bool) -> Option<Self> {
        let name = file_name(path).to_ascii_lowercase();
        // Sphinx publishes its sources as `page.rst.txt`.
        match name.strip_suffix(".txt").unwrap_or(&name).rsplit_once('.')?.1 {
            _ if is_extracted => Some(Self::Extracted),
            "md" | "markdown" | "mdown" | "mkd" | "qmd" | "rmd" => Some(Self::Markdown),
            "mdx" => Some(Self::Mdx),
            "rst" | "rest" => Some(Self::Rst),
            "adoc" | "asciidoc" => Some(Self::AsciiDoc),
            _ => None,
        }
    }

    pub fn headings(self, text: &str) -> Option<Vec<Heading>> {
        (text.len() <= MAX_BYTES).then(|| match self {
            Self::Markdown | Self::Mdx => markdown(&as_commonmark(text, self == Self::Mdx)),
            Self::Rst => rst(text),
            Self::AsciiDoc => asciidoc(text),
            Self::Extracted => extracted(text),
        })
    }
}

fn extracted(text: &str) -> Vec<Heading> {
    let heading = |(line, text): (usize, &str)| {
        let (marks, text) = text.split_once(' ')?;
        let is_heading = (1..=6).contains(&marks.len()) && marks.bytes().all(|mark| mark == b'#');
        is_heading.then(|| Heading { line, level: marks.len(), text: label(text) })
    };
    (1..).zip(lines(text)).filter_map(heading).collect()
}

fn markdown(source: &str) -> Vec<Heading> {
    let mut headings = Vec::new();
    let mut open: Option<Heading> = None;
    let (mut line, mut counted) = (1, 0);
    for (event, span) in Parser::new_ext(source, Options::empty()).into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { level, .. }), _) => {
                line += memchr::memchr_iter(b'\n', &source.as_bytes()[counted..span.start]).count();
                counted = span.start;
                open = Some(Heading { line, level: level as usize, text: String::new() });
            }
            (Event::Text(text) | Event::Code(text), Some(heading)) => heading.text.push_str(&text),
            (Event::SoftBreak | Event::HardBreak, Some(heading)) => heading.text.push(' '),
            (Event::End(TagEnd::Heading(_)), _) => headings.extend(
                open.take().map(|heading| Heading { text: label(&heading.text), ..heading }),
            ),
            _ => {}
        }
    }
    headings
}

/// The same lines, without the front matter, components and maths that CommonMark would misread.
fn as_commonmark(text: &str, is_mdx: bool) -> String {
    let hidden = meta::front_matter(text).len();
    let mut source = String::with_capacity(text.len());
    let mut in_maths = false;
    for (number, line) in lines(text).enumerate() {
        // MDX has no indented code, and Markdown goes on right after a tag.
        let line = if is_mdx { line.trim_start() } else { line };
        let bare = line.trim();
        in_maths ^= bare.matches("$$").count() % 2 == 1;
        in_maths &= !(bare.is_empty() || bare.starts_with("```"));
        let is_operator = in_maths && matches!(rule(bare), Some('=' | '-'));
        if number >= hidden && !is_operator && !(is_mdx && line.starts_with('<')) {
            source.push_str(line);
        }
        source.push('\n');
    }
    source
}

/// The punctuation mark that makes up all of `line`.
fn rule(line: &str) -> Option<char> {
    let mark = line.chars().next().filter(char::is_ascii_punctuation)?;
    line.chars().all(|other| other == mark).then_some(mark)
}

/// A title is underlined, and perhaps overlined. Each style has the level at which it first appears.
fn rst(text: &str) -> Vec<Heading> {
    let padded: Vec<&str> = ["", ""].into_iter().chain(lines(text).map(str::trim_end)).collect();
    let (mut headings, mut styles) = (Vec::<Heading>::new(), Vec::new());
    for (line, &[before, above, title, below]) in (1..).zip(padded.array_windows()) {
        let Some(mark) = rule(below) else { continue };
        let is_overlined = above == below && before.is_empty();
        let follows_heading = headings.last().is_some_and(|last| last.line + 2 == line);
        let stands_alone = (above.is_empty() || follows_heading) && title == title.trim_start();
        // docutils accepts an underline that is too short, from four marks on.
        let is_long_enough = below.len() >= title.trim().chars().count().min(4);
        if title.is_empty() || rule(title).is_some() || title.starts_with(".. ") {
            continue;
        }
        if is_long_enough && (is_overlined || stands_alone) {
            let style = (mark, is_overlined);
            let level = styles.iter().position(|known| *known == style).unwrap_or_else(|| {
                styles.push(style);
                styles.len() - 1
            });
            headings.push(Heading { line, level: level + 1, text: label(title) });
        }
    }
    headings
}

fn asciidoc(text: &str) -> Vec<Heading> {
    let (mut headings, mut open_block) = (Vec::new(), None);
    for (line, text) in (1..).zip(lines(text).map(str::trim_end)) {
        let is_verbatim = text.len() >= 4 && matches!(rule(text), Some('-' | '.' | '+' | '/'));
        let fence = text.starts_with("```").then_some("```").or(is_verbatim.then_some(text));
        if open_block.is_some() || fence.is_some() {
            open_block = if open_block == fence { None } else { open_block.or(fence) };
        } else if let Some((marks, title)) = text.split_once(' ')
            && matches!(rule(marks), Some('=' | '#'))
            && marks.len() <= 6
        {
            let title = title.strip_suffix(marks).filter(|it| it.ends_with(' ')).unwrap_or(title);
            headings.push(Heading { line, level: marks.len(), text: label(title) });
        }
    }
    headings
}

/// The line numbers of the section that holds `line`, with its subsections.
pub fn section(headings: &[Heading], line: usize, line_count: usize) -> Range<usize> {
    let (above, below) =
        headings.split_at(headings.partition_point(|heading| heading.line <= line));
    let (start, level) = above.last().map_or((1, usize::MAX), |own| (own.line, own.level));
    let next = below.iter().find(|heading| heading.level <= level);
    start..next.map_or(line_count + 1, |heading| heading.line)
}

/// The heading above `line`, after the one that it stands under.
pub fn trail(headings: &[Heading], line: usize) -> Option<String> {
    let mut above = headings.iter().rev().skip_while(|heading| heading.line > line);
    let own = above.next()?;
    Some(match above.find(|heading| heading.level < own.level) {
        Some(parent) => format!("{} > {}", parent.text, own.text),
        None => own.text.clone(),
    })
}
