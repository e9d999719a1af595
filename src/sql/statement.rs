//! One statement, and the checks on it that need no server.

use std::sync::{Arc, OnceLock};

use super::binding::{Bindings, Spliced};
use super::definitions::{Definition, Definitions};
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
    /// Those that it uses.
    definitions: Vec<Arc<Definition>>,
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
            return Err(not_read_only("this SET is not allowed").with_hint(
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

    /// For text that has passed [`Statement::check`]. It fails if a definition that it uses is broken.
    pub fn new(
        spliced: Spliced,
        tables: &[Arc<LocalTable>],
        definitions: &Definitions,
    ) -> Result<Self> {
        let (sql, mut all) = (&spliced.text, tokens(&spliced.text));
        all.retain(|token| !token.is(";"));
        let query_start = (!all[0].is("SHOW")).then_some(first_of_query(&all).start);
        let query = query_start.map_or("", |start| &sql[start..]);
        let is_named = |table: &&Arc<LocalTable>| query_start.is_some() && names(&all, &table.name);
        let tables: Vec<_> = tables.iter().filter(is_named).cloned().collect();
        let definitions = match definitions.is_named_in(query) {
            true => definitions.used_by(query, Parsed::of(query, &tables).as_ref())?,
            false => Vec::new(),
        };
        Ok(Self {
            sent: Sent::new(
                sql,
                query_start.unwrap_or(0),
                &spliced.parameters,
                &tables,
                &definitions,
            )?,
            query_start,
            is_explain: all[0].is("EXPLAIN"),
            reads_tables: all.iter().any(|token| token.is_any(&["FROM", "TABLE"])),
            tables,
            definitions,
            parsed: OnceLock::new(),
            spliced,
        })
    }

    /// A statement of our own that is made of this one's parsed form, and takes its values.
    pub fn derive(&self, sql: &str) -> Result<Self> {
        let (source, all) = (Arc::from(sql), tokens(sql));
        Self::check(&all)?;
        let spliced = Bindings::of(self.parameters()).bind(&source, 0..sql.len(), &all, true)?;
        Self::new(spliced, &self.tables, &Definitions::default())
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

    pub fn definitions(&self) -> &[Arc<Definition>] {
        &self.definitions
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

    /// Its query with the definitions that it uses, under any `EXPLAIN`. `None` where that is beyond the parser.
    pub fn parsed(&self) -> Option<&Parsed> {
        let parse = || {
            // What we derive from the parsed form has the files in front, where they would hide that name.
            let shadows = |file: &Arc<LocalTable>| {
                self.definitions.iter().any(|it| names(&tokens(&it.text), &file.name))
            };
            let start = self.query_start.filter(|_| !self.tables.iter().any(shadows))?;
            let whole = Sent::new(&self.sql()[start..], 0, &[], &[], &self.definitions).ok()?;
            Parsed::of(&whole.sql, &self.tables).map(Arc::new)
        };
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

    /// The text that the server's position lies in, which is [`Statement::sql`] or a definition, and the byte there.
    pub fn locate(&self, position: usize) -> (&str, usize) {
        let (definition, offset) = self.sent.origin(position);
        (definition.map_or(self.sql(), |it| &it.text), offset)
    }

    /// As [`Statement::locate`], but in all that the user wrote, before its names were bound.
    pub fn in_source(&self, position: usize) -> (&str, usize) {
        let source = &self.spliced.source;
        match self.sent.origin(position) {
            (Some(definition), offset) => (&definition.text, offset),
            (None, offset) => (source, source.floor_char_boundary(self.spliced.origin(offset))),
        }
    }

    /// Has the position of `error` count the characters that the user wrote, or names the line of the
    /// definition that it is in.
    pub fn place(&self, error: Error) -> Error {
        let Some(position) = error.position() else { return error };
        if let (Some(definition), offset) = self.sent.origin(position) {
            return error.without_position().with_detail(definition.place(offset));
        }
        let (source, at) = self.in_source(position);
        error.with_position(source[..at].chars().count() + 1)
    }
}

fn names(tokens: &[Token<'_>], name: &str) -> bool {
    tokens.iter().any(|token| token.name().is_some_and(|it| it == name))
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
