//! Values for a statement. They never enter its text: a name becomes a numbered parameter.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use super::lexer::{Token, TokenKind, tokens};
use super::typed_uses::{Place, typed_uses};
use crate::error::{Error, ErrorCode, Result};
use crate::hint::Hint;
use crate::text::{count, one_line, shorten};

/// The protocol counts them in 16 bits.
const MAX_PARAMETERS: usize = u16::MAX as usize;
/// What may follow a whole key to sort or group by.
const WORDS_AFTER_KEY: &[&str] = &[
    "ASC", "DESC", "NULLS", "LIMIT", "OFFSET", "FETCH", "HAVING", "ORDER", "ROWS", "RANGE", "UNION",
];

pub struct Bindings<'a> {
    /// For `$1`, `$2`, …
    numbered: Vec<Arc<str>>,
    /// For `:name` and `:'name'`. The last of a name counts.
    named: Vec<(&'a str, Arc<str>)>,
}

/// Part of the user's text with some of it replaced, which remembers where each byte came from.
#[derive(Clone, Debug)]
pub struct Spliced {
    pub source: Arc<str>,
    pub text: String,
    pub parameters: Vec<Arc<str>>,
    /// Where each run that was copied starts in `text`, and what it spans in `source`.
    runs: Vec<(usize, Range<usize>)>,
}

impl Spliced {
    /// The offset in the source of the byte at `offset`, or of what was replaced there.
    pub fn origin(&self, offset: usize) -> usize {
        let run = self.runs.iter().rfind(|(start, _)| *start <= offset);
        run.map_or(0, |(start, from)| from.end.min(from.start + offset - start))
    }

    fn copy(&mut self, from: Range<usize>) {
        self.runs.push((self.text.len(), from.clone()));
        self.text.push_str(&self.source[from]);
    }
}

impl<'a> Bindings<'a> {
    pub fn new(numbered: &[String], named: &'a [(String, String)]) -> Result<Self> {
        if numbered.len() + named.len() > MAX_PARAMETERS {
            let message = format!("a query takes at most {MAX_PARAMETERS} parameters");
            return Err(Error::new(ErrorCode::Limit, message).with_hint(Hint::ListAsTable));
        }
        if numbered.iter().chain(named.iter().map(|(_, value)| value)).any(|it| it.contains('\0')) {
            return Err(Error::usage("a parameter holds a NUL byte").with_hint("pass UTF-8 text"));
        }
        let is_name = |name: &str| {
            name.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && name.chars().all(|c| c.is_alphanumeric() || c == '_')
        };
        if let Some((name, _)) = named.iter().find(|(name, _)| !is_name(name)) {
            let message = format!("\"{}\" cannot name a variable", one_line(&shorten(name, 40)));
            return Err(Error::usage(message).with_hint("use letters, digits and _, and no colon"));
        }
        Ok(Self {
            numbered: numbered.iter().map(|value| value.as_str().into()).collect(),
            named: named
                .iter()
                .map(|(name, value)| (name.as_str(), value.as_str().into()))
                .collect(),
        })
    }

    pub fn of(numbered: &[Arc<str>]) -> Self {
        Self { numbered: numbered.to_vec(), named: Vec::new() }
    }

    /// Binds `tokens`, which lie in `span`. With `renumber` the result takes only the values that it
    /// uses, as one statement among several must.
    pub fn bind(
        &self,
        source: &Arc<str>,
        span: Range<usize>,
        tokens: &[Token<'_>],
        renumber: bool,
    ) -> Result<Spliced> {
        let wanted = highest_number(tokens);
        if wanted > self.numbered.len() {
            return Err(self.mismatch(wanted));
        }
        let mut spliced = Spliced {
            source: source.clone(),
            text: String::new(),
            parameters: Vec::new(),
            runs: Vec::new(),
        };
        if !renumber {
            spliced.parameters.clone_from(&self.numbered);
        }
        let statements = tokens.split(|token| token.is(";"));
        let named = HashMap::<_, _>::from_iter(statements.flat_map(|it| self.named_in(source, it)));
        let mut copied = span.start;
        for (at, token) in tokens.iter().enumerate() {
            let (value, end) = match named.get(&token.start) {
                Some(_) if is_whole_key(tokens, at) => return Err(constant_key(tokens, at)),
                Some(value) => (value, tokens[at + 1].end()),
                None if renumber && let Some(number @ 1..) = number(token) => {
                    (&self.numbered[number - 1], token.end())
                }
                None => continue,
            };
            let known = spliced.parameters.iter().position(|known| Arc::ptr_eq(known, value));
            if known.is_none() {
                spliced.parameters.push(value.clone());
            }
            spliced.copy(copied..token.start);
            // `LIMIT$1` would be one word.
            if spliced.text.ends_with(|c: char| c.is_alphanumeric() || c == '_' || c == '$') {
                spliced.text.push(' ');
            }
            spliced.text += &format!("${}", known.map_or(spliced.parameters.len(), |at| at + 1));
            copied = end;
        }
        spliced.copy(copied..span.end);
        Ok(spliced)
    }

    /// A value too many is most often a `$1` that the shell has expanded.
    pub fn check_all_used(&self, tokens: &[Token<'_>]) -> Result<()> {
        match highest_number(tokens) {
            wanted if wanted < self.numbered.len() => Err(self.mismatch(wanted)),
            _ => Ok(()),
        }
    }

    /// Where each name in `statement` starts, with its value. Uses that share a parameter share an `Arc`:
    /// one that has a type of its own is set apart, and any other goes with the first.
    fn named_in(&self, source: &str, statement: &[Token<'_>]) -> Vec<(usize, Arc<str>)> {
        let named = (0..statement.len()).filter_map(|at| Some((at, self.named_at(statement, at)?)));
        let uses = Vec::from_iter(named);
        let placeholder = |nth: usize| format!("${}", self.numbered.len() + 1 + nth);
        let mut places = HashMap::new();
        if let ([_, _, ..], [first, .., last]) = (&uses[..], statement) {
            let (mut draft, mut copied) = (String::new(), first.start);
            for (nth, &(at, _)) in uses.iter().enumerate() {
                draft += &format!("{} {} ", &source[copied..statement[at].start], placeholder(nth));
                copied = statement[at + 1].end();
            }
            places = typed_uses(&(draft + &source[copied..last.end()]));
        }
        let mut parameters: Vec<(&Arc<str>, Option<&Place>, Arc<str>)> = Vec::new();
        let mut values = Vec::new();
        for (nth, &(at, value)) in uses.iter().enumerate() {
            let place = places.get(&placeholder(nth));
            let mut earlier = parameters.iter().filter(|(given, ..)| Arc::ptr_eq(given, value));
            let parameter = match earlier.find(|(_, own, _)| place.is_none() || *own == place) {
                Some((.., shared)) => shared.clone(),
                None => parameters.push_mut((value, place, Arc::from(&**value))).2.clone(),
            };
            values.push((statement[at].start, parameter));
        }
        values
    }

    fn named_at(&self, tokens: &[Token<'_>], at: usize) -> Option<&Arc<str>> {
        let name = variable_at(tokens, at)?;
        self.named.iter().rfind(|(given, _)| *given == name).map(|(_, value)| value)
    }

    fn mismatch(&self, wanted: usize) -> Error {
        let (wanted, given) = (count(wanted as u64, "parameter"), self.numbered.len());
        Error::usage(format!("the query takes {wanted}, but got {given}"))
            .with_hint(Hint::GiveParameters)
    }
}

pub fn variable_names(sql: &str) -> BTreeSet<&str> {
    let all = tokens(sql);
    (0..all.len()).filter_map(|at| variable_at(&all, at)).collect()
}

/// The name, if `:name` or `:'name'` starts at this token.
pub fn variable_at<'a>(tokens: &[Token<'a>], at: usize) -> Option<&'a str> {
    let [colon, name, ..] = &tokens[at..] else { return None };
    let is_cast = tokens[..at].last().is_some_and(|last| last.is(":") && last.end() == colon.start);
    match name.kind {
        _ if !colon.is(":") || is_cast || colon.end() != name.start => None,
        TokenKind::Word => Some(name.text),
        TokenKind::String => name.text.strip_prefix('\'')?.strip_suffix('\''),
        _ => None,
    }
}

/// Whether the variable at `at` is all of one key of `ORDER BY`, `GROUP BY` or `PARTITION BY`.
fn is_whole_key(tokens: &[Token<'_>], at: usize) -> bool {
    let ends_key = |next: &Token<'_>| next.is_any(&[",", ")", ";"]) || next.is_any(WORDS_AFTER_KEY);
    let mut depth = 0_usize;
    let mut opens_list = |token: &&Token<'_>| {
        let is_opener = depth == 0 && token.is_any(&["BY", "SELECT", "(", "[", ";"]);
        depth += usize::from(token.is_any(&[")", "]"]));
        depth = depth.saturating_sub(token.is_any(&["(", "["]).into());
        is_opener
    };
    tokens[..at].last().is_some_and(|before| before.is_any(&["BY", ","]))
        && tokens.get(at + 2).is_none_or(ends_key)
        && tokens[..at].iter().rfind(&mut opens_list).is_some_and(|opener| opener.is("BY"))
}

/// psql would put a column's name there. The server takes a parameter, and does nothing with it.
fn constant_key(tokens: &[Token<'_>], at: usize) -> Error {
    let name = variable_at(tokens, at).unwrap_or_default();
    Error::usage(format!(":{name} is a value, so sorting or grouping by it does nothing"))
        .with_hint("write the column's name in the SQL, or choose among columns with CASE")
}

fn number(token: &Token<'_>) -> Option<usize> {
    (token.kind == TokenKind::Parameter).then(|| token.text[1..].parse().ok()).flatten()
}

fn highest_number(tokens: &[Token<'_>]) -> usize {
    tokens.iter().filter_map(number).max().unwrap_or(0)
}
