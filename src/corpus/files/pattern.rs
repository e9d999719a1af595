//! A grep pattern, compiled with the engine and the settings of `rg --crlf`.

use grep_regex::{ErrorKind, RegexMatcher, RegexMatcherBuilder};
use regex_syntax::ast;

use crate::corpus::index::Literals;
use crate::error::{Error, ErrorCode, Result};
use crate::hint::CorpusHint;
use crate::text::{one_line, shorten};

const MAX_PATTERN_BYTES: usize = 16 * 1024;
const MAX_COMPILED_BYTES: usize = 32 * 1024 * 1024;

#[derive(Clone, Debug, Default)]
pub struct Pattern {
    pub text: String,
    pub ignore_case: bool,
    /// `text` is a literal, not a regex.
    pub fixed: bool,
    pub whole_word: bool,
    /// A match may span lines.
    pub multiline: bool,
}

impl Pattern {
    pub(super) fn compile(&self) -> Result<RegexMatcher> {
        if self.text.len() > MAX_PATTERN_BYTES {
            return Err(too_large(format!("is longer than {MAX_PATTERN_BYTES} bytes")));
        }
        // The matcher wraps the regex in a group, which would let `a)(b` pass and shift its errors.
        let regex = self.regex();
        for text in [&regex, &format!("(?:{regex})")] {
            regex_syntax::ParserBuilder::new()
                .utf8(false)
                .build()
                .parse(text)
                .map_err(|it| invalid(&it))?;
        }
        let mut builder = RegexMatcherBuilder::new();
        builder.multi_line(true).crlf(true);
        if self.multiline {
            builder.line_terminator(None);
        }
        let built = builder
            .ban_byte(Some(0))
            .case_insensitive(self.ignore_case)
            .word(self.whole_word)
            .size_limit(MAX_COMPILED_BYTES)
            .build(&regex);
        built.map_err(|error| match error.kind() {
            ErrorKind::NotAllowed(_) => {
                Error::usage("the pattern holds a line break, but matches stay within a line")
                    .with_hint(CorpusHint::NextLine)
            }
            ErrorKind::Banned(_) => {
                Error::usage("the pattern holds a NUL byte, which no stored file has")
                    .with_hint("leave it out; binary files are not stored")
            }
            _ => too_large(format!("compiles to over {} MiB", MAX_COMPILED_BYTES >> 20)),
        })
    }

    pub(super) fn literals(&self) -> Literals {
        Literals::required_by(&self.regex(), self.ignore_case)
    }

    pub(super) fn regex(&self) -> String {
        if self.fixed { regex_syntax::escape(&self.text) } else { self.text.clone() }
    }
}

fn too_large(how: String) -> Error {
    Error::new(ErrorCode::Limit, format!("the pattern {how}"))
        .with_hint("use a simpler one, with smaller counts in {…}, or several searches")
}

fn invalid(error: &regex_syntax::Error) -> Error {
    let (problem, pattern, span) = match error {
        regex_syntax::Error::Parse(error) => {
            if let ast::ErrorKind::NestLimitExceeded(depth) = error.kind() {
                return too_large(format!("nests deeper than {depth} levels"));
            }
            (error.kind().to_string(), error.pattern(), error.span())
        }
        regex_syntax::Error::Translate(error) => {
            (error.kind().to_string(), error.pattern(), error.span())
        }
        other => return Error::usage(format!("invalid regex: {other}")),
    };
    let rest = shorten(&pattern[span.start.offset..], 40);
    Error::usage(format!("invalid regex: {problem}, at `{}`", one_line(&rest)))
        .with_hint(CorpusHint::RegexSyntax)
}
