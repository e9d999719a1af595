//! Where a script's statements lie, and what its comments call them. Nothing is checked or bound yet.

use std::ops::Range;

use super::lexer::{Token, tokens};
use super::preamble::Preamble;
use crate::text::{one_line, shorten};

const MAX_LABEL_BYTES: usize = 80;
const LINE_ENDS: [char; 2] = ['\n', '\r'];

pub struct Outline<'a> {
    pub source: &'a str,
    pub tokens: Vec<Token<'a>>,
    pub preamble: Preamble,
    /// Those after the preamble.
    pub statements: Vec<Piece<'a>>,
    /// Whether the source is one statement and no preamble.
    pub is_bare: bool,
}

pub struct Piece<'a> {
    pub tokens: Vec<Token<'a>>,
    pub span: Range<usize>,
    /// The text of each line of comment above it.
    pub comments: Vec<&'a str>,
    /// From the last of those, or else from a comment after its semicolon.
    pub label: Option<String>,
}

impl<'a> Outline<'a> {
    pub fn of(sql: &'a str) -> Self {
        let source = sql.strip_prefix('\u{feff}').unwrap_or(sql);
        let all = tokens(source);
        let mut pieces: Vec<_> =
            all.split(|token| token.is(";")).filter(|tokens| !tokens.is_empty()).collect();
        let is_bare = pieces.len() == 1;
        let preamble = Preamble::take(&mut pieces);
        let statements = pieces.iter().map(|piece| Piece::new(source, &all, piece)).collect();
        Self { source, tokens: all, preamble, statements, is_bare }
    }
}

impl<'a> Piece<'a> {
    fn new(source: &'a str, all: &[Token<'a>], own: &[Token<'a>]) -> Self {
        let (start, end) = (own[0].start, own[own.len() - 1].end());
        let previous = all[..all.partition_point(|token| token.start < start)].last();
        let gap = &source[previous.map_or(0, Token::end)..start];
        // The rest of the previous statement's line is about that statement.
        let own_lines = gap.split(LINE_ENDS).skip(usize::from(previous.is_some()));
        let comments = Vec::from_iter(own_lines.filter_map(comment));
        let after =
            || comment(source[end..].trim_start_matches([' ', '\t', ';']).split(LINE_ENDS).next()?);
        let label = comments.last().copied().or_else(after);
        let label = label.map(|text| one_line(&shorten(text, MAX_LABEL_BYTES)).into_owned());
        Self { tokens: own.to_vec(), span: start..end, comments, label }
    }
}

fn comment(line: &str) -> Option<&str> {
    let line = line.trim();
    let text = line.strip_prefix("--").or_else(|| line.strip_prefix("/*")?.strip_suffix("*/"))?;
    Some(text.trim_matches([' ', '\t', '-', '='])).filter(|text| !text.is_empty())
}
