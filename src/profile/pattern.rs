//! Which relations the user's patterns ask for.

use std::collections::HashSet;

use regex::{Regex, RegexBuilder};
use serde::Serialize;

use crate::catalog::{Function, Origin, Relation};
use crate::db::settings::may_hold_secret;
use crate::error::{Error, ErrorCode, Result};
use crate::hint::Hint;
use crate::text::nearest;

const MAX_PATTERNS: usize = 100;
const MAX_PATTERN_BYTES: usize = 256;
const WILDCARDS: [char; 3] = ['*', '%', '?'];

#[derive(Debug, Serialize)]
pub struct Miss {
    pub pattern: String,
    pub nearest: Vec<String>,
}

pub struct Patterns(Vec<Pattern>);

pub struct Pattern {
    given: String,
    /// Without quotes, in lower case.
    plain: String,
    glob: Option<Regex>,
}

/// The ways to read a pattern, in the order in which they are tried.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum Reading {
    Name,
    Glob,
    Container,
    Part,
}

impl Patterns {
    pub fn new(patterns: &[String]) -> Result<Self> {
        if patterns.len() > MAX_PATTERNS || patterns.iter().any(|p| p.len() > MAX_PATTERN_BYTES) {
            let message = format!(
                "at most {MAX_PATTERNS} patterns of {MAX_PATTERN_BYTES} bytes each are allowed"
            );
            return Err(
                Error::new(ErrorCode::Limit, message).with_hint("use a glob such as 'order*'")
            );
        }
        patterns.iter().map(|given| Pattern::new(given)).collect::<Result<_>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each without quotes, in lower case.
    pub fn plain(&self) -> Vec<&str> {
        self.0.iter().map(|pattern| pattern.plain.as_str()).collect()
    }

    /// The oids of the relations that any pattern matches, and the patterns that match none.
    pub fn select(&self, relations: &[Relation]) -> (HashSet<u32>, Vec<&Pattern>) {
        if self.0.is_empty() {
            let own = relations.iter().filter(|relation| relation.origin == Origin::User);
            return (own.map(|relation| relation.oid).collect(), Vec::new());
        }
        let (mut chosen, mut unmatched) = (HashSet::new(), Vec::new());
        for pattern in &self.0 {
            let matches = pattern.relations(relations);
            if matches.is_empty() {
                unmatched.push(pattern);
            }
            chosen.extend(matches);
        }
        (chosen, unmatched)
    }
}

impl Pattern {
    fn new(given: &str) -> Result<Self> {
        if given.contains("://") || may_hold_secret(given) {
            return Err(Error::usage("a pattern looks like a connection string")
                .with_hint(Hint::NameDatabase));
        }
        let plain = unquoted(given);
        let glob = plain.contains(WILDCARDS).then(|| {
            let parts = plain.chars().map(|c| match c {
                '*' | '%' => ".*".to_owned(),
                '?' => ".".to_owned(),
                c => regex::escape(c.encode_utf8(&mut [0; 4])),
            });
            let regex = format!("^{}$", parts.collect::<String>());
            RegexBuilder::new(&regex).dot_matches_new_line(true).build()
        });
        let glob =
            glob.transpose().map_err(|cause| Error::usage(format!("invalid pattern: {cause}")))?;
        Ok(Self { given: given.to_owned(), plain, glob })
    }

    /// How well it matches `name`, which lies in `container`: a table in a schema, or a column in a table.
    fn reading(&self, container: &str, name: &str) -> Option<Reading> {
        let (plain, container, name) = (self.plain.as_str(), unquoted(container), unquoted(name));
        let full = format!("{container}.{name}");
        match &self.glob {
            _ if plain == name || plain == full => Some(Reading::Name),
            Some(glob) if glob.is_match(&name) => Some(Reading::Glob),
            Some(glob) if plain.contains('.') && glob.is_match(&full) => Some(Reading::Glob),
            None if plain == container => Some(Reading::Container),
            None if name.contains(plain) => Some(Reading::Part),
            _ => None,
        }
    }

    fn relations(&self, relations: &[Relation]) -> Vec<u32> {
        let may_mean_system = self.plain.starts_with("pg_") || self.plain.contains('.');
        best(relations.iter().filter_map(|relation| {
            let reading = self.reading(&relation.schema, &relation.name)?;
            let is_meant = match (relation.origin, reading) {
                (Origin::User, _) | (_, Reading::Name) => true,
                (Origin::System, Reading::Container) => true,
                (Origin::System, Reading::Glob) => may_mean_system,
                _ => false,
            };
            // `columns` means the user's table, where there is one, and not information_schema's.
            let is_system = relation.origin == Origin::System;
            is_meant.then_some(((is_system && !relation.visible, reading, is_system), relation.oid))
        }))
    }

    /// Those of `columns` that it matches. Each comes with its relation.
    pub fn columns<'a>(&self, columns: &[(&Relation, &'a str)]) -> Vec<(u32, &'a str)> {
        best(columns.iter().filter_map(|&(relation, name)| {
            let qualified = format!("{}.{}", relation.schema, relation.name);
            let readings = [&relation.name, &qualified].map(|table| self.reading(table, name));
            Some((readings.into_iter().flatten().min()?, (relation.oid, name)))
        }))
    }

    pub fn names(&self, function: &Function) -> bool {
        self.reading(&function.schema, &function.name) == Some(Reading::Name)
    }

    pub fn miss(&self, relations: &[Relation]) -> Miss {
        let name = self.plain.rsplit('.').next().unwrap_or_default();
        let own = relations.iter().filter(|relation| relation.origin == Origin::User);
        let near = nearest(name, own, |relation| &relation.name, 3);
        Miss {
            pattern: self.given.clone(),
            nearest: near.into_iter().map(|relation| relation.sql_name.clone()).collect(),
        }
    }
}

/// The items of the first rank that has any.
fn best<Rank: Copy + Ord, T>(ranked: impl Iterator<Item = (Rank, T)>) -> Vec<T> {
    let ranked = Vec::from_iter(ranked);
    let first = ranked.iter().map(|&(rank, _)| rank).min();
    ranked.into_iter().filter(|&(rank, _)| Some(rank) == first).map(|(_, item)| item).collect()
}

fn unquoted(name: &str) -> String {
    name.replace('"', "").to_lowercase()
}
