//! A statement as the server gets it, with the definitions and local files that it names put before it
//! as `WITH` queries.

use std::ops::Range;
use std::sync::Arc;

use super::definitions::Definition;
use super::lexer::{Token, tokens};
use super::local_table::LocalTable;
use crate::error::Result;
use crate::text::identifier;

#[derive(Clone, Debug, Default)]
pub struct Sent {
    pub sql: String,
    pub parameters: Vec<Arc<str>>,
    /// Where each run that was copied starts in `sql`, and where it came from.
    runs: Vec<(usize, Option<Arc<Definition>>, Range<usize>)>,
}

impl Sent {
    /// The query in `sql` starts at `query_start`.
    pub fn new(
        sql: &str,
        query_start: usize,
        values: &[Arc<str>],
        files: &[Arc<LocalTable>],
        definitions: &[Arc<Definition>],
    ) -> Result<Self> {
        let mut sent = Self { parameters: values.to_vec(), ..Self::default() };
        let query = tokens(&sql[query_start..]);
        let own_list = own_list(&query);
        sent.copy(sql, None, 0..query_start);
        sent.add_definitions(definitions)?;
        // In one list with them, a file or a `WITH` query could stand in for a table that a definition reads.
        let is_nested = !definitions.is_empty() && (own_list.is_some() || !files.is_empty());
        if is_nested {
            sent.sql += "SELECT * FROM (";
        }
        let list_start = query_start + own_list.unwrap_or(0);
        sent.copy(sql, None, query_start..list_start);
        sent.add_files(files, own_list.is_some());
        let last = query.iter().rfind(|token| !token.is(";")).filter(|_| is_nested);
        sent.copy(sql, None, list_start..last.map_or(sql.len(), |token| query_start + token.end()));
        if is_nested {
            sent.sql += ") q";
        }
        Ok(sent)
    }

    fn copy(&mut self, text: &str, definition: Option<&Arc<Definition>>, part: Range<usize>) {
        self.runs.push((self.sql.len(), definition.cloned(), part.clone()));
        self.sql += &text[part];
    }

    fn add_definitions(&mut self, definitions: &[Arc<Definition>]) -> Result<()> {
        for (at, definition) in definitions.iter().enumerate() {
            let parts = definition.parts()?;
            self.sql += if at == 0 { " WITH " } else { ", " };
            self.sql += &identifier(&definition.name);
            self.copy(&definition.text, Some(definition), parts.columns.clone());
            // As with a view, the statement's conditions then reach the tables and their indexes.
            self.sql += " AS NOT MATERIALIZED (";
            self.copy(&definition.text, Some(definition), parts.query.clone());
            self.sql += ") ";
        }
        Ok(())
    }

    fn add_files(&mut self, files: &[Arc<LocalTable>], has_own_list: bool) {
        let mut entries = Vec::new();
        for file in files {
            entries.push(file.cte(self.parameters.len() + 1));
            self.parameters.extend(file.columns.iter().map(|column| column.values.clone()));
        }
        match entries.join(", ") {
            _ if files.is_empty() => {}
            entries if has_own_list => self.sql += &format!(" {entries},"),
            entries => self.sql += &format!(" WITH {entries} "),
        }
    }

    /// The byte that the server's position means, which counts characters from 1. It is one of a
    /// definition, or else of the user's statement.
    pub fn origin(&self, position: usize) -> (Option<&Definition>, usize) {
        let found = self.sql.char_indices().nth(position.saturating_sub(1));
        let offset = found.map_or(self.sql.trim_end().len(), |(offset, _)| offset);
        let run = self.runs.iter().rfind(|(start, ..)| *start <= offset);
        run.map_or((None, 0), |(start, definition, part)| {
            (definition.as_deref(), part.end.min(part.start + offset - start))
        })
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
