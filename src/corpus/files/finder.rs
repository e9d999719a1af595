//! Stored text → the lines that grep shows.

use std::borrow::Cow;
use std::io;

use grep_matcher::{LineTerminator, Matcher};
use grep_regex::RegexMatcher;
use grep_searcher::{
    LineIter, Searcher, SearcherBuilder, Sink, SinkContext, SinkContextKind, SinkMatch, sinks,
};

use super::answer::{Limit, Stop};
use super::brief::BRIEF_COLUMNS;
use super::hit::{Hit, Receiver};
use super::matching::{Matching, Show};
use super::remark::Remark;
use crate::corpus::text::{Heading, Markup, page_of, section, window, without_bom};

/// What stands for a section on each side of a match in a file that has no headings.
const PLAIN_SECTION_LINES: usize = 5;

pub struct Block<'a> {
    pub path: &'a str,
    pub is_extracted: bool,
    pub pages: Option<Vec<i32>>,
    pub first_line: u64,
    pub text: &'a str,
}

/// Takes blocks in path and line order.
pub struct Finder<'a> {
    searcher: Searcher,
    context_searcher: Searcher,
    show: Show,
    needs_whole_files: bool,
    markup: Option<Markup>,
    /// The current file's text so far, if it is needed whole, and its matches so far, if they are counted.
    text: String,
    matches: u64,
    /// A file for which a few lines had to stand for a section.
    sectionless: Option<String>,
    pub out: Emitter<'a>,
}

impl<'a> Finder<'a> {
    pub fn new(
        matcher: &'a RegexMatcher,
        request: &Matching<'_>,
        receiver: &'a mut Receiver<'a>,
    ) -> Self {
        let (before, after) = match request.show {
            Show::Lines { before, after } => (before, after),
            _ => (PLAIN_SECTION_LINES, PLAIN_SECTION_LINES),
        };
        let out = Emitter {
            matcher,
            receiver,
            limit: request.limit,
            marks_gaps: request.show.has_context(),
            max_columns: match request.max_columns {
                0 if request.is_brief => BRIEF_COLUMNS,
                0 => usize::MAX,
                columns => columns,
            },
            cut_lines: 0,
            taken: 0,
            stopped_by: None,
            path: String::new(),
            pages: Vec::new(),
            lines_above: 0,
            next_line: None,
            held: Vec::new(),
        };
        Self {
            searcher: searcher(0, 0, request.pattern.multiline),
            context_searcher: searcher(before, after, request.pattern.multiline),
            show: request.show,
            needs_whole_files: request.needs_whole_files(),
            markup: None,
            text: String::new(),
            matches: 0,
            sectionless: None,
            out,
        }
    }

    pub fn push(&mut self, Block { path, is_extracted, pages, first_line, text }: Block<'_>) {
        if path != self.out.path {
            self.end_file();
            path.clone_into(&mut self.out.path);
            (self.markup, self.out.pages) =
                (Markup::of(path, is_extracted), pages.unwrap_or_default());
        }
        let text = if first_line == 1 { without_bom(text) } else { text };
        if self.needs_whole_files {
            self.text.push_str(text);
        } else {
            self.out.lines_above = first_line - 1;
            self.look_in(text);
        }
    }

    pub fn end_file(&mut self) {
        let text = std::mem::take(&mut self.text);
        if !text.is_empty() {
            self.look_in(&text);
        }
        let (path, count) = (self.out.path.clone(), std::mem::take(&mut self.matches));
        if count > 0 && self.out.take() {
            self.out.send(&match self.show {
                Show::Counts => Hit::Count { path: &path, count },
                _ => Hit::File { path: &path },
            });
        }
        self.out.next_line = self.out.next_line.map(|_| 0);
    }

    /// Where what was shown falls short of what was asked for.
    pub fn notes(self) -> impl Iterator<Item = Remark> {
        let cut = (self.out.cut_lines > 0).then_some(Remark::LinesCut(self.out.cut_lines));
        cut.into_iter().chain(self.sectionless.map(|path| Remark::OnlyContext { path }))
    }

    fn look_in(&mut self, text: &str) {
        let (matcher, taken) = (self.out.matcher, self.out.taken);
        match self.show {
            Show::Files if self.matches > 0 => {}
            // As in ripgrep, what can span lines is counted by the match.
            Show::Counts if self.searcher.multi_line_with_matcher(matcher) => {
                let _ = matcher.find_iter(text.as_bytes(), |at| {
                    self.matches += u64::from(at.start() < text.len());
                    true
                });
            }
            Show::Files | Show::Counts => {
                each_match(&mut self.searcher, matcher, text, |_| self.matches += 1);
            }
            Show::Sections if let Some(headings) = self.markup.and_then(|it| it.headings(text)) => {
                self.sections(text, &headings);
            }
            _ => {
                search(&mut self.context_searcher, matcher, text, &mut self.out);
                if self.show == Show::Sections && self.out.taken > taken {
                    self.sectionless.get_or_insert_with(|| self.out.path.clone());
                }
            }
        }
    }

    /// A section is never cut: the limit decides only whether another one begins.
    fn sections(&mut self, text: &str, headings: &[Heading]) {
        let mut matches = Vec::new();
        each_match(&mut self.searcher, self.out.matcher, text, |line| matches.push(line as usize));
        let lines: Vec<&str> = from_each_line(text).collect();
        let mut shown_up_to = 0;
        for &line in &matches {
            if line < shown_up_to {
                self.out.taken += 1;
                continue;
            }
            if !self.out.take() {
                return;
            }
            let section = section(headings, line, lines.len());
            shown_up_to = section.end;
            for number in section {
                let context = matches.binary_search(&number).is_err();
                self.out.line(number as u64, lines[number - 1], context);
            }
        }
    }
}

/// For each line of `text`, the text from that line on.
fn from_each_line(text: &str) -> impl Iterator<Item = &str> {
    let starts =
        [0].into_iter().chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1));
    starts.map(|start| &text[start..]).filter(|rest| !rest.is_empty())
}

pub fn has_match(matcher: &RegexMatcher, text: &str) -> bool {
    let mut found = false;
    each_match(&mut searcher(0, 0, true), matcher, text, |_| found = true);
    found
}

/// `multiline` has no effect with a matcher that stays within a line.
fn searcher(before: usize, after: usize, multiline: bool) -> Searcher {
    SearcherBuilder::new()
        .line_terminator(LineTerminator::crlf())
        .multi_line(multiline)
        .bom_sniffing(false)
        .before_context(before)
        .after_context(after)
        .build()
}

/// Passes on the number of each line that a match touches.
fn each_match(
    searcher: &mut Searcher,
    matcher: &RegexMatcher,
    text: &str,
    mut found: impl FnMut(u64),
) {
    let sink = sinks::Bytes(|first, bytes| {
        (first..).zip(LineIter::new(b'\n', bytes)).for_each(|(line, _)| found(line));
        Ok(true)
    });
    search(searcher, matcher, text, sink);
}

fn search(
    searcher: &mut Searcher,
    matcher: &RegexMatcher,
    text: &str,
    sink: impl Sink<Error = io::Error>,
) {
    searcher
        .search_slice(matcher, text.as_bytes(), sink)
        .expect("the text is in memory and no sink fails");
}

/// Hands hits on, within the limit.
pub struct Emitter<'a> {
    matcher: &'a RegexMatcher,
    receiver: &'a mut Receiver<'a>,
    limit: Limit,
    marks_gaps: bool,
    max_columns: usize,
    cut_lines: u64,
    /// Matching lines, or files.
    pub taken: usize,
    pub stopped_by: Option<Stop>,
    path: String,
    pages: Vec<i32>,
    /// What to add to the searcher's line numbers.
    lines_above: u64,
    /// The line that would follow the last one shown, or 0 in a new file.
    next_line: Option<u64>,
    /// Context above a match that may turn out to be over the limit.
    held: Vec<(u64, String)>,
}

impl Emitter<'_> {
    /// Only a match beyond the limit makes a result incomplete, not one that just reaches it.
    fn take(&mut self) -> bool {
        if self.limit.is_reached(self.taken) {
            self.stopped_by.get_or_insert(Stop::Limit);
        }
        self.taken += 1;
        self.stopped_by.is_none()
    }

    /// Shows the first line of `rest`, in whose other lines a match may end.
    fn line(&mut self, line: u64, rest: &str, context: bool) {
        let whole = rest.lines().next().unwrap_or_default();
        let text = window(whole, self.max_columns, || {
            let found =
                if context { None } else { self.matcher.find(rest.as_bytes()).ok().flatten() };
            found.map(|at| at.start()).filter(|&start| start <= whole.len()).unwrap_or(0)
        });
        self.cut_lines += u64::from(matches!(text, Cow::Owned(_)));
        let page = page_of(&self.pages, line);
        let after_gap = self.marks_gaps && self.next_line.is_some_and(|next| next != line);
        self.next_line = Some(line + 1);
        let path = std::mem::take(&mut self.path);
        self.send(&Hit::Line { path: &path, line, text: &text, context, page, after_gap });
        self.path = path;
    }

    fn send(&mut self, hit: &Hit<'_>) {
        if self.stopped_by.is_none() && (self.receiver)(hit).is_break() {
            self.stopped_by = Some(Stop::Output);
        }
    }

    fn locate<'b>(&self, number: Option<u64>, bytes: &'b [u8]) -> (u64, &'b str) {
        let text = str::from_utf8(bytes).expect("whole lines of UTF-8 are UTF-8");
        (self.lines_above + number.unwrap_or_default(), text)
    }
}

impl Sink for Emitter<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        let (first, text) = self.locate(found.line_number(), found.bytes());
        for (line, rest) in (first..).zip(from_each_line(text)) {
            if !self.take() {
                break;
            }
            for (line, text) in std::mem::take(&mut self.held) {
                self.line(line, &text, true);
            }
            self.line(line, rest, false);
        }
        Ok(self.stopped_by.is_none())
    }

    fn context(&mut self, _: &Searcher, near: &SinkContext<'_>) -> io::Result<bool> {
        let (line, text) = self.locate(near.line_number(), near.bytes());
        match near.kind() {
            SinkContextKind::Before => self.held.push((line, text.to_owned())),
            _ => self.line(line, text, true),
        }
        Ok(self.stopped_by.is_none())
    }
}
