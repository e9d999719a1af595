//! Local files as tables: each one that a statement names is put before it as a CTE.

use std::sync::Arc;

use super::lexer::{Token, tokens};
use super::local_table::LocalTable;

/// A statement as the server gets it.
#[derive(Clone, Debug)]
pub struct Sent {
    pub sql: String,
    pub parameters: Vec<Arc<str>>,
    /// Where our text starts in `sql`, and its length.
    inserted: (usize, usize),
}

impl Sent {
    /// The query in `sql` starts at `query_start`.
    pub fn new(
        sql: &str,
        query_start: usize,
        values: &[Arc<str>],
        tables: &[Arc<LocalTable>],
    ) -> Self {
        let (mut parameters, mut entries) = (values.to_vec(), Vec::new());
        for table in tables {
            entries.push(table.cte(parameters.len() + 1));
            parameters.extend(table.columns.iter().map(|column| column.values.clone()));
        }
        let (entries, query) = (entries.join(", "), tokens(&sql[query_start..]));
        let (at, text) = match own_list(&query) {
            _ if tables.is_empty() => (0, String::new()),
            Some(at) => (query_start + at, format!(" {entries},")),
            None => (query_start, format!(" WITH {entries} ")),
        };
        Self {
            sql: [&sql[..at], &text, &sql[at..]].concat(),
            parameters,
            inserted: (at, text.len()),
        }
    }

    /// The offset in the user's statement of the server's position, which counts characters from 1.
    pub fn offset(&self, position: usize) -> usize {
        let found = self.sql.char_indices().nth(position.saturating_sub(1));
        let (offset, (at, length)) =
            (found.map_or(self.sql.trim_end().len(), |it| it.0), self.inserted);
        if offset < at { offset } else { at.max(offset.saturating_sub(length)) }
    }
}

/// Where the query's own `WITH` list starts. A query may have only one, even outside its parentheses.
fn own_list(query: &[Token<'_>]) -> Option<usize> {
    let opened = query.iter().take_while(|token| token.is("(")).count();
    let (mut depth, mut lowest) = (opened, opened);
    for token in &query[opened..] {
        depth = (depth + usize::from(token.is("("))).saturating_sub(token.is(")").into());
        lowest = lowest.min(depth);
        // The list would be in reach of only the first operand.
        if depth == lowest && lowest < opened && token.is_any(&["UNION", "INTERSECT", "EXCEPT"]) {
            return None;
        }
    }
    match &query[opened..] {
        [with, recursive, ..] if with.is("WITH") && recursive.is("RECURSIVE") => {
            Some(recursive.end())
        }
        [with, ..] if with.is("WITH") => Some(with.end()),
        _ => None,
    }
}
