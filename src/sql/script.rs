//! The SQL of one call, split into its statements.

use std::sync::Arc;

use super::binding::{Bindings, Spliced};
use super::definitions::Definitions;
use super::local_table::LocalTable;
use super::outline::Outline;
use super::preamble::Preamble;
use super::statement::{Statement, not_read_only};
use crate::error::{Error, ErrorCode, Result};
use crate::hint::Hint;
use crate::text::size;

pub const MAX_SQL_BYTES: usize = 1_000_000;
const MAX_STATEMENTS: usize = 1000;

pub struct Script {
    pub preamble: Preamble,
    /// At least one.
    pub entries: Vec<Entry>,
    /// The whole text with its names bound, and the values that it then takes.
    pub bound: (String, Vec<Arc<str>>),
}

pub struct Entry {
    pub label: Option<String>,
    /// A fault that is this statement's alone.
    pub statement: Result<Statement>,
}

impl Script {
    /// Fails as a whole if the tokens show a write anywhere.
    pub fn new(
        sql: &str,
        bindings: &Bindings<'_>,
        tables: &[Arc<LocalTable>],
        definitions: &Definitions,
    ) -> Result<Self> {
        check_text(sql.trim_start_matches('\u{feff}'))?;
        let Outline { source, tokens: all, preamble, statements: pieces, is_bare } =
            Outline::of(sql);
        let source: Arc<str> = source.into();
        if pieces.is_empty() {
            return Err(Error::usage("no SQL given").with_hint(Hint::GiveSql));
        }
        if pieces.len() > MAX_STATEMENTS {
            let message =
                format!("{} statements are over the limit of {MAX_STATEMENTS}", pieces.len());
            return Err(Error::new(ErrorCode::Limit, message)
                .with_hint("split the call, or ask them as one query with GROUP BY"));
        }

        let is_alone = pieces.len() == 1;
        let mut entries = Vec::new();
        for (piece, number) in pieces.into_iter().zip(1..) {
            let span = if is_bare { 0..source.len() } else { piece.span };
            let checked = match Statement::check(&piece.tokens) {
                Err(error) if !is_alone && error.code() == ErrorCode::NotReadOnly => {
                    return Err(
                        error.with_detail(format!("that is statement {number}; none was run"))
                    );
                }
                checked => checked,
            };
            let statement = checked
                .and_then(|()| bindings.bind(&source, span, &piece.tokens, !is_alone))
                .and_then(|spliced| Statement::new(spliced, tables, definitions));
            match statement {
                Err(error) if is_alone => return Err(error),
                statement => entries.push(Entry { label: piece.label, statement }),
            }
        }
        bindings.check_all_used(&all)?;
        let whole = bindings.bind(&source, 0..source.len(), &all, false);
        Ok(Self {
            preamble,
            entries,
            bound: whole
                .map(|Spliced { text, parameters, .. }| (text, parameters))
                .unwrap_or_default(),
        })
    }

    /// Those of its entries that can be sent.
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.entries.iter().flat_map(|entry| &entry.statement)
    }

    /// The SQL and the values that run `statement` again by itself.
    pub fn alone(&self, statement: &Statement) -> (String, Vec<Arc<str>>) {
        (format!("{}{}", self.preamble.text, statement.sql()), statement.parameters().to_vec())
    }

    /// A file that no statement names is most often a filter that was forgotten.
    pub fn check_all_named(&self, tables: &[Arc<LocalTable>]) -> Result<()> {
        let may_name = |entry: &Entry, table: &Arc<LocalTable>| match &entry.statement {
            Ok(statement) => statement.local_tables().iter().any(|it| Arc::ptr_eq(it, table)),
            Err(_) => true,
        };
        match tables.iter().find(|table| !self.entries.iter().any(|entry| may_name(entry, table))) {
            Some(table) => {
                Err(Error::usage(format!("the SQL never names the table {}", table.name))
                    .with_detail(table.summary.clone())
                    .with_hint("read it by that name, as in FROM or JOIN, or leave the file out"))
            }
            None => Ok(()),
        }
    }

    /// For a caller that takes one result.
    pub fn refuse_several(&self) -> Result<()> {
        match self.entries.len() {
            1 => Ok(()),
            _ => Err(not_read_only("more than one statement")
                .with_hint("send one query a call; join steps with WITH")),
        }
    }
}

fn check_text(sql: &str) -> Result<()> {
    if sql.len() > MAX_SQL_BYTES {
        return Err(too_long());
    }
    if sql.contains('\0') {
        return Err(Error::usage("the SQL holds a NUL byte").with_hint("save it as UTF-8 text"));
    }
    // The server's syntax error would quote it, password and all.
    if looks_like_connection_string(sql) {
        return Err(
            Error::usage("the SQL looks like a connection string").with_hint(Hint::NameDatabase)
        );
    }
    Ok(())
}

fn looks_like_connection_string(sql: &str) -> bool {
    let rest = sql
        .trim_start()
        .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_+".contains(c));
    rest.len() < sql.trim_start().len()
        && (rest.starts_with("://") || rest.starts_with('=') || rest.starts_with(":postgres"))
}

pub fn too_long() -> Error {
    Error::new(ErrorCode::Limit, format!("the SQL is longer than {}", size(MAX_SQL_BYTES as u64)))
        .with_hint(Hint::ListAsTable)
}
