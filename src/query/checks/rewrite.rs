//! From another reading of a statement to the probes that settle it.
//!
//! A rerun costs the statement twice over, so a witness goes first where there is one: a row that the two
//! readings treat differently. With no such row the answers are the same. With one, and no time for the
//! rerun, there is still a caution.

use sqlparser::ast::Expr;

use super::comparison;
use super::probe::{Check, Probe};
use super::subject::Subject;
use crate::query::caution::{Caution, OtherReading};
use crate::query::transaction::TextRows;
use crate::sql::parsed::{Block, Draft, Scope};
use crate::sql::syntax::all_of;

/// A whole statement in another reading.
pub struct Rewrite {
    pub reading: OtherReading,
    pub draft: Draft,
    pub witness: Witness,
}

/// What shows, short of a rerun, that some rows are treated differently.
pub enum Witness {
    None,
    /// An earlier probe has met such a row.
    Seen,
    /// A query for one such row.
    Row(String),
    /// A query for one such group, which must read every row first.
    Group(String),
}

impl Witness {
    /// One that is found if any of `all` is.
    pub fn any(all: Vec<Self>) -> Self {
        let (mut queries, mut reads_everything) = (Vec::new(), false);
        if all.iter().any(|it| matches!(it, Self::Seen)) {
            return Self::Seen;
        }
        for witness in all {
            reads_everything |= matches!(witness, Self::Group(_));
            let (Self::Row(query) | Self::Group(query)) = witness else { return Self::None };
            queries.push(query);
        }
        // The server stops at the first that it finds.
        let sql = format!("({}) LIMIT 1", queries.join(") UNION ALL ("));
        let sql = if queries.len() == 1 { queries.remove(0) } else { sql };
        if reads_everything { Self::Group(sql) } else { Self::Row(sql) }
    }
}

impl Rewrite {
    pub fn check<'a>(self, subject: &'a Subject<'a>) -> Check<'a> {
        let Self { reading, draft, witness } = self;
        let code = reading.sense.code();
        let rerun = || comparison::probe(subject, &reading, &draft);
        let confirmed =
            rerun().or_else([Check::Caution(Caution::OtherReading(reading.clone(), None))]);
        let (sql, may_end_early) = match witness {
            Witness::None => return rerun().into(),
            Witness::Seen => return confirmed.into(),
            Witness::Row(sql) => (sql, true),
            Witness::Group(sql) => (sql, false),
        };
        let then = |rows: &TextRows| (!rows.is_empty()).then(|| confirmed.into());
        let gate = Probe { may_end_early, ..Probe::new(code, sql, subject.one_pass(), then) };
        gate.or_else([rerun().into()]).into()
    }
}

/// A query for one row of the `FROM` of `scope` that meets `conditions`.
pub fn first_row(scope: &Scope, conditions: &[String]) -> String {
    scope.ctes.wrap(&format!(
        "SELECT 1 {} WHERE {} LIMIT 1",
        scope.joined_sql(),
        all_of(conditions)
    ))
}

/// Those of `conditions` that need no row of an outer query, as SQL.
pub fn standing_alone<'e>(
    block: Block<'_>,
    conditions: impl IntoIterator<Item = &'e Expr>,
) -> Vec<String> {
    let own = conditions.into_iter().filter(|condition| !block.is_correlated(*condition));
    own.map(ToString::to_string).collect()
}
