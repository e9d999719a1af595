//! SQL text → tokens, as PostgreSQL splits it with `standard_conforming_strings` on.
//!
//! It never rejects anything: whether the text is valid is for the server to say.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum TokenKind {
    /// A keyword or a bare name.
    Word,
    /// `"name"` or `U&"name"`.
    QuotedName,
    /// A string in any of its quotings.
    String,
    Number,
    /// `$1`.
    Parameter,
    /// One character of punctuation or of an operator.
    Symbol,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    /// The byte offset in the SQL.
    pub start: usize,
}

impl<'a> Token<'a> {
    /// Whether this is the given keyword or symbol.
    pub fn is(&self, text: &str) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::Symbol)
            && self.text.eq_ignore_ascii_case(text)
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    /// The name as the catalog spells it. Unicode escapes are not decoded, so they give `None`.
    pub fn name(&self) -> Option<Cow<'a, str>> {
        match self.kind {
            TokenKind::Word => Some(self.text.to_ascii_lowercase().into()),
            TokenKind::QuotedName => {
                Some(self.text.strip_prefix('"')?.strip_suffix('"')?.replace("\"\"", "\"").into())
            }
            _ => None,
        }
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// Every token but white space and comments.
pub fn tokens(sql: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut start = 0;
    while start < sql.len() {
        let (kind, length) = next(&sql.as_bytes()[start..]);
        if let Some(kind) = kind {
            tokens.push(Token { kind, text: &sql[start..start + length], start });
        }
        start += length;
    }
    tokens
}

/// Every name before a parenthesis, which may be that of a function.
pub fn called_names<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = Cow<'a, str>> {
    tokens.windows(2).filter(|pair| pair[1].is("(")).filter_map(|pair| pair[0].name())
}

fn next(rest: &[u8]) -> (Option<TokenKind>, usize) {
    let (kind, length) = match rest {
        [b'-', b'-', ..] => return (None, line_comment(rest)),
        [b'/', b'*', ..] => return (None, block_comment(rest)),
        [space, ..] if is_space(*space) => return (None, 1),
        [b'\'', ..] => (TokenKind::String, quoted(rest)),
        [b'"', ..] => (TokenKind::QuotedName, quoted(rest)),
        [b'e' | b'E', b'\'', ..] => (TokenKind::String, escape_string(rest)),
        [b'u' | b'U', b'&', b'\'', ..] => (TokenKind::String, 2 + quoted(&rest[2..])),
        [b'u' | b'U', b'&', b'"', ..] => (TokenKind::QuotedName, 2 + quoted(&rest[2..])),
        [b'$', b'0'..=b'9', ..] => {
            (TokenKind::Parameter, 1 + run(&rest[1..], |byte| byte.is_ascii_digit()))
        }
        [b'$', ..] => {
            dollar_string(rest).map_or((TokenKind::Symbol, 1), |length| (TokenKind::String, length))
        }
        [b'0'..=b'9', ..] => {
            (TokenKind::Number, run(rest, |byte| byte.is_ascii_digit() || b"._".contains(&byte)))
        }
        [first, ..] if is_name(*first) => {
            (TokenKind::Word, run(rest, |byte| is_name(byte) || byte == b'$'))
        }
        _ => (TokenKind::Symbol, 1),
    };
    (Some(kind), length)
}

fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0x0b
}

fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn run(rest: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    rest.iter().take_while(|&&byte| belongs(byte)).count()
}

fn line_comment(rest: &[u8]) -> usize {
    run(rest, |byte| byte != b'\n' && byte != b'\r')
}

fn block_comment(rest: &[u8]) -> usize {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 && at < rest.len() {
        (at, depth) = match rest[at..] {
            [b'/', b'*', ..] => (at + 2, depth + 1),
            [b'*', b'/', ..] => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    at
}

/// Up to the closing quote, where a doubled quote stands for itself.
fn quoted(rest: &[u8]) -> usize {
    let mut at = 0;
    while rest.get(at) == rest.first() {
        match memchr::memchr(rest[0], &rest[at + 1..]) {
            Some(inside) => at += inside + 2,
            None => return rest.len(),
        }
    }
    at
}

fn escape_string(rest: &[u8]) -> usize {
    let mut at = 2;
    while at < rest.len() {
        at += match rest[at..] {
            [b'\\', ..] | [b'\'', b'\'', ..] => 2,
            [b'\'', ..] => match continuation(&rest[at + 1..]) {
                Some(gap) => gap + 2,
                None => return at + 1,
            },
            _ => 1,
        };
    }
    rest.len()
}

/// The gap before a quote on a later line, which continues the string and its escape rules.
fn continuation(rest: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += match rest[at..] {
            [b'-', b'-', ..] => line_comment(&rest[at..]),
            [space, ..] if is_space(space) => 1,
            [b'\'', ..] => return memchr::memchr2(b'\n', b'\r', &rest[..at]).map(|_| at),
            _ => return None,
        };
    }
}

fn dollar_string(rest: &[u8]) -> Option<usize> {
    let tag = rest.get(..run(&rest[1..], is_name) + 2).filter(|tag| tag.ends_with(b"$"))?;
    let inside = memchr::memmem::find(&rest[tag.len()..], tag);
    Some(inside.map_or(rest.len(), |inside| inside + 2 * tag.len()))
}
