//! Which relations the user's patterns ask for.

use std::collections::HashSet;

use regex::{Regex, RegexBuilder};
use serde::Serialize;

use super::placing::regex_literal;
use crate::catalog::{Origin, Relation};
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

impl Miss {
    /// Whether it names this function.
    pub fn names(&self, schema: &str, name: &str) -> bool {
        [unquoted(name), unquoted(&format!("{schema}.{name}"))].contains(&unquoted(&self.pattern))
    }

    /// Matches the names of the columns that it may mean.
    pub fn column_regex(&self) -> String {
        let name = self.pattern.replace('"', "");
        let name = name.rsplit('.').next().unwrap_or_default();
        let parts = name.chars().map(|c| match c {
            '*' | '%' => ".*".to_owned(),
            '?' => ".".to_owned(),
            c => regex_literal(&c.to_string()),
        });
        let regex = String::from_iter(parts);
        if name.contains(WILDCARDS) { format!("^{regex}$") } else { regex }
    }

    /// Of the `found` columns those in the user's tables, and only those of the very name if there are any.
    pub fn columns(
        &self,
        relations: &[Relation],
        mut found: Vec<(u32, String)>,
    ) -> Vec<(u32, String)> {
        let plain = unquoted(&self.pattern);
        let (table, name) = plain.rsplit_once('.').unwrap_or(("", &plain));
        let is_meant = |it: &&Relation| {
            it.origin == Origin::User
                && (table.is_empty()
                    || [unquoted(&it.name), unquoted(&format!("{}.{}", it.schema, it.name))]
                        .contains(&table.to_owned()))
        };
        let tables: HashSet<u32> = relations.iter().filter(is_meant).map(|it| it.oid).collect();
        found.retain(|(oid, _)| tables.contains(oid) && !name.is_empty());
        if found.iter().any(|(_, column)| unquoted(column) == name) {
            found.retain(|(_, column)| unquoted(column) == name);
        }
        found
    }
}

pub struct Patterns(Vec<Pattern>);

struct Pattern {
    given: String,
    /// Without quotes, in lower case.
    plain: String,
    glob: Option<Regex>,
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
    pub fn select(&self, relations: &[Relation]) -> (HashSet<u32>, Vec<Miss>) {
        if self.0.is_empty() {
            let own = relations.iter().filter(|relation| relation.origin == Origin::User);
            return (own.map(|relation| relation.oid).collect(), Vec::new());
        }
        let (mut chosen, mut misses) = (HashSet::new(), Vec::new());
        for pattern in &self.0 {
            let matches = pattern.matches(relations);
            if matches.is_empty() {
                misses.push(pattern.miss(relations));
            }
            chosen.extend(matches);
        }
        (chosen, misses)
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

    /// The matches of the first reading that has any: a name, a glob, a schema, a part of a name.
    fn matches(&self, relations: &[Relation]) -> Vec<u32> {
        let plain = self.plain.as_str();
        let ranked = relations.iter().filter_map(|relation| {
            let (schema, name) = (unquoted(&relation.schema), unquoted(&relation.name));
            let full = format!("{schema}.{name}");
            let reading = match &self.glob {
                _ if plain == name || plain == full => 0,
                _ if relation.origin == Origin::Partition => return None,
                Some(glob) if glob.is_match(&name) => 1,
                Some(glob) if plain.contains('.') && glob.is_match(&full) => 1,
                None if plain == schema => 2,
                None if name.contains(plain) => 3,
                _ => return None,
            };
            // `columns` means the user's table, where there is one, and not information_schema's.
            let is_system = relation.origin == Origin::System;
            let is_meant =
                reading != 3 && (reading != 1 || plain.starts_with("pg_") || plain.contains('.'));
            (!is_system || is_meant)
                .then_some(((is_system && !relation.visible, reading, is_system), relation.oid))
        });
        let ranked: Vec<_> = ranked.collect();
        let best = ranked.iter().map(|&(rank, _)| rank).min();
        ranked.into_iter().filter(|&(rank, _)| Some(rank) == best).map(|(_, oid)| oid).collect()
    }

    fn miss(&self, relations: &[Relation]) -> Miss {
        let name = self.plain.rsplit('.').next().unwrap_or_default();
        let own = relations.iter().filter(|relation| relation.origin == Origin::User);
        let near = nearest(name, own, |relation| &relation.name, 3);
        Miss {
            pattern: self.given.clone(),
            nearest: near.into_iter().map(|relation| relation.sql_name.clone()).collect(),
        }
    }
}

fn unquoted(name: &str) -> String {
    name.replace('"', "").to_lowercase()
}
