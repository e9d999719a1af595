//! One statement, and the checks on it that need no server.

use std::sync::{Arc, OnceLock};

use super::binding::{Bindings, Spliced};
use super::lexer::{Token, tokens};
use super::local_table::LocalTable;
use super::parsed::Parsed;
use super::sent::Sent;
use super::{foreign, limit, side_effects};
use crate::error::{Error, ErrorCode, Result};

const QUERY_STARTS: &[&str] = &["SELECT", "WITH", "TABLE", "VALUES", "("];
/// Any other first word is a typing mistake, which the server reports better.
const COMMANDS: &str = "ABORT ALTER ANALYSE ANALYZE BEGIN CALL CHECKPOINT CLOSE CLUSTER COMMENT COMMIT COPY \
    CREATE DEALLOCATE DECLARE DELETE DISCARD DO DROP END EXECUTE FETCH GRANT IMPORT INSERT LISTEN LOAD LOCK \
    MERGE MOVE NOTIFY PREPARE REASSIGN REFRESH REINDEX RELEASE RESET REVOKE ROLLBACK SAVEPOINT SECURITY SET \
    START TRUNCATE UNLISTEN UPDATE VACUUM";

/// One statement that looks like a read and calls no known side-effect function.
#[derive(Clone, Debug)]
pub struct Statement {
    spliced: Spliced,
    /// The local files that it names.
    tables: Vec<Arc<LocalTable>>,
    sent: Sent,
    /// Where the query starts: after the options of an `EXPLAIN`, and nowhere in a `SHOW`.
    query_start: Option<usize>,
    is_explain: bool,
    reads_tables: bool,
    parsed: OnceLock<Option<Arc<Parsed>>>,
}

impl Statement {
    /// Refuses what the tokens of one statement show to be no read.
    pub fn check(statement: &[Token<'_>]) -> Result<()> {
        let first = first_of_query(statement);
        if first.is("SET") {
            return Err(not_read_only("SET is not a read-only query").with_hint(
                "a call may start with a SET of search_path, the time zone, a planner setting or a lower timeout, \
                 with plain values and a query after it; any other setting belongs in the connection's options",
            ));
        }
        if COMMANDS.split(' ').any(|command| first.is(command)) {
            return Err(not_read_only(&format!(
                "{} is not a read-only query",
                first.text.to_uppercase()
            )));
        }
        side_effects::refuse_calls(statement)?;
        if first.is("\\") {
            return Err(Error::usage("backslash commands belong to psql")
                .with_hint(foreign::backslash(statement)));
        }
        Ok(())
    }

    /// For text that has passed [`Statement::check`].
    pub fn new(spliced: Spliced, tables: &[Arc<LocalTable>]) -> Self {
        let mut all = tokens(&spliced.text);
        all.retain(|token| !token.is(";"));
        let query_start = (!all[0].is("SHOW")).then_some(first_of_query(&all).start);
        let reads_tables = all.iter().any(|token| token.is_any(&["FROM", "TABLE"]));
        let is_named = |table: &&Arc<LocalTable>| {
            query_start.is_some()
                && all.iter().any(|it| it.name().is_some_and(|name| name == table.name))
        };
        let tables: Vec<_> = tables.iter().filter(is_named).cloned().collect();
        let sent = Sent::new(&spliced.text, query_start.unwrap_or(0), &spliced.parameters, &tables);
        let is_explain = all[0].is("EXPLAIN");
        Self {
            query_start,
            is_explain,
            reads_tables,
            tables,
            sent,
            spliced,
            parsed: OnceLock::new(),
        }
    }

    /// A statement of our own that is made of this one's parts, and takes its values.
    pub fn derive(&self, sql: &str) -> Result<Self> {
        let (source, all) = (Arc::from(sql), tokens(sql));
        Self::check(&all)?;
        let spliced = Bindings::of(self.parameters()).bind(&source, 0..sql.len(), &all, true)?;
        Ok(Self::new(spliced, &self.tables))
    }

    /// As the user wrote it, with names bound.
    pub fn sql(&self) -> &str {
        &self.spliced.text
    }

    pub fn parameters(&self) -> &[Arc<str>] {
        &self.spliced.parameters
    }

    pub fn local_tables(&self) -> &[Arc<LocalTable>] {
        &self.tables
    }

    pub fn sent(&self) -> &Sent {
        &self.sent
    }

    /// The part of [`Statement::sent`] that the server must accept as a plain query.
    pub fn sent_query(&self) -> Option<&str> {
        self.query_start.map(|start| &self.sent.sql[start..])
    }

    /// Whether the result is a query's own rows, as that of `SHOW` or `EXPLAIN` is not.
    pub fn is_query(&self) -> bool {
        self.query_start.is_some() && !self.is_explain
    }

    /// Whether it is a query that may read a table.
    pub fn reads_tables(&self) -> bool {
        self.is_query() && self.reads_tables
    }

    /// Its query, under any `EXPLAIN`. `None` where that is beyond the parser.
    pub fn parsed(&self) -> Option<&Parsed> {
        let parse = || Parsed::of(&self.sql()[self.query_start?..], &self.tables).map(Arc::new);
        self.parsed.get_or_init(parse).as_deref()
    }

    /// The database's tables that it names, each split at its dots.
    pub fn tables(&self) -> impl Iterator<Item = &[String]> {
        self.parsed().into_iter().flat_map(Parsed::tables)
    }

    /// Whether a `LIMIT` or `FETCH FIRST` of this statement may be what stopped it at `count`.
    pub fn is_limited_to(&self, count: u64) -> bool {
        !self.is_explain && limit::stops_at(self.sql(), self.parameters(), count)
    }

    /// The byte offset in [`Statement::sql`] of the server's position, which counts characters from 1.
    pub fn offset(&self, position: usize) -> usize {
        self.sent.offset(position)
    }

    /// All that the user wrote, and the byte in it that the server's position means.
    pub fn in_source(&self, position: usize) -> (&str, usize) {
        let source = &self.spliced.source;
        (source, source.floor_char_boundary(self.spliced.origin(self.offset(position))))
    }

    /// Has the position of `error` count the characters that the user wrote.
    pub fn place(&self, error: Error) -> Error {
        let Some((source, at)) = error.position().map(|position| self.in_source(position)) else {
            return error;
        };
        error.with_position(source[..at].chars().count() + 1)
    }
}

fn first_of_query<'t, 'a>(statement: &'t [Token<'a>]) -> &'t Token<'a> {
    let query = if statement[0].is("EXPLAIN") { after_explain(statement) } else { statement };
    query.first().unwrap_or(&statement[0])
}

fn after_explain<'t, 'a>(statement: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let rest = &statement[1..];
    let options = match rest {
        [open, option, ..] if open.is("(") && !option.is_any(QUERY_STARTS) => {
            rest.iter().position(|token| token.is(")")).map_or(rest.len(), |close| close + 1)
        }
        _ => {
            rest.iter().take_while(|token| token.is_any(&["ANALYZE", "ANALYSE", "VERBOSE"])).count()
        }
    };
    &rest[options..]
}

pub fn not_read_only(reason: &str) -> Error {
    Error::new(ErrorCode::NotReadOnly, format!("refused: {reason}")).with_hint(
        "send a SELECT, WITH, TABLE, VALUES, EXPLAIN or SHOW that only reads; write with psql",
    )
}
