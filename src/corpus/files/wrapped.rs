//! Matches that grep misses only because a line ends in the middle of the phrase.

use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use regex_syntax::ast::{self, Ast, ClassPerlKind, Visitor};

use super::finder::has_match;
use super::pattern::Pattern;
use super::remark::Remark;
use crate::corpus::index::Literals;

pub struct Wrapped {
    /// The pattern across lines, with any white space for each of its spaces.
    loose: Pattern,
    matcher: RegexMatcher,
    files: u64,
    last_path: String,
    /// As `path:line`.
    first: Option<String>,
}

impl Wrapped {
    /// `None` unless `pattern` has white space inside it.
    pub fn new(pattern: &Pattern) -> Option<Self> {
        let mut text = pattern.regex();
        let parsed = ast::parse::Parser::new().parse(&text).ok().filter(|_| !pattern.multiline)?;
        let mut spaces = ast::visit(&parsed, Spaces::default()).ok()?;
        spaces.retain(|(span, _)| span.start.offset > 0 && span.end.offset < text.len());
        for (span, loose) in spaces.iter().rev() {
            text.replace_range(span.start.offset..span.end.offset, loose);
        }
        let loose = Pattern { text, fixed: false, multiline: true, ..pattern.clone() };
        let matcher = (!spaces.is_empty()).then(|| loose.compile().ok())??;
        Some(Self { loose, matcher, files: 0, last_path: String::new(), first: None })
    }

    pub fn literals(&self) -> Literals {
        self.loose.literals()
    }

    /// Looks in a block for a match on two lines, neither of which `strict` matches.
    pub fn look(&mut self, strict: &RegexMatcher, path: &str, first_line: u64, text: &str) {
        if path == self.last_path {
            return;
        }
        let mut found = None;
        let _ = self.matcher.find_iter(text.as_bytes(), |at| {
            let Some(matched) = text.get(at.start()..at.end()) else { return true };
            if matched.trim().lines().count() == 2 {
                let start = text[..at.start()].rfind('\n').map_or(0, |end| end + 1);
                let end = text[at.end()..].find('\n').map_or(text.len(), |end| at.end() + end);
                found = (!has_match(strict, &text[start..end])).then_some(start);
            }
            found.is_none()
        });
        if let Some(start) = found {
            let line = first_line + text[..start].lines().count() as u64;
            self.first.get_or_insert_with(|| format!("{path}:{line}"));
            self.files += 1;
            path.clone_into(&mut self.last_path);
        }
    }

    pub fn note(self) -> Option<Remark> {
        Some(Remark::Wrapped { files: self.files, first: self.first?, regex: self.loose.text })
    }
}

/// Where a regex matches white space, and what would match a line's end there too.
#[derive(Default)]
struct Spaces {
    found: Vec<(ast::Span, &'static str)>,
    is_repeated: bool,
}

impl Visitor for Spaces {
    type Output = Vec<(ast::Span, &'static str)>;
    type Err = ();

    fn visit_pre(&mut self, node: &Ast) -> Result<(), ()> {
        let is_space = match node {
            Ast::Literal(literal) => literal.c == ' ',
            Ast::ClassPerl(class) => class.kind == ClassPerlKind::Space && !class.negated,
            _ => false,
        };
        if is_space {
            self.found.push((*node.span(), if self.is_repeated { r"\s" } else { r"\s+" }));
        }
        self.is_repeated = matches!(node, Ast::Repetition(_));
        Ok(())
    }

    fn finish(self) -> Result<Self::Output, ()> {
        Ok(self.found)
    }
}
