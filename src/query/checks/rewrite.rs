//! From a spot that has another reading to the probes that settle it.
//!
//! A rerun costs the statement twice over, so a witness goes first where there is one: a row that the two
//! readings treat differently. With no such row the answers are the same. With one, and no time for the
//! rerun, there is still a caution.

use sqlparser::ast::Expr;

use super::comparison;
use super::probe::{Check, Probe};
use super::subject::Subject;
use crate::query::caution::{Caution, OtherReading, Sense};
use crate::query::transaction::TextRows;
use crate::sql::parsed::{Block, Draft, Scope};
use crate::sql::syntax::{all_of, contains, is_aggregate, is_window};

/// A whole statement in another reading.
pub struct Rewrite {
    pub reading: OtherReading,
    pub draft: Draft,
    pub evidence: Witness,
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

/// An expression, and another way to read it.
pub struct Spot {
    pub written: Expr,
    pub other: String,
    pub sense: Sense,
    /// A condition that holds wherever the two differ.
    pub risk: Option<String>,
}

impl Rewrite {
    pub fn check<'a>(self, subject: &'a Subject<'a>) -> Check<'a> {
        let Self { reading, draft, evidence } = self;
        let code = reading.sense.code();
        let rerun = || comparison::probe(subject, &reading, &draft);
        let confirmed =
            rerun().or_else([Check::Caution(Caution::OtherReading(reading.clone(), None))]);
        let (sql, may_end_early) = match evidence {
            Witness::None => return rerun().into(),
            Witness::Seen => return confirmed.into(),
            Witness::Row(sql) => (sql, true),
            Witness::Group(sql) => (sql, false),
        };
        let then = |rows: &TextRows| (!rows.is_empty()).then(|| confirmed.into());
        let witness = Probe { may_end_early, ..Probe::new(code, sql, subject.one_pass(), then) };
        witness.or_else([rerun().into()]).into()
    }
}

impl Spot {
    pub fn check<'a>(self, subject: &'a Subject<'a>, block: Block<'_>) -> Check<'a> {
        self.rewrite(subject, block).check(subject)
    }

    pub fn rewrite(self, subject: &Subject<'_>, block: Block<'_>) -> Rewrite {
        let draft = subject.draft().replace(block.scope, &self.written, &self.other);
        let evidence = self.evidence(block).unwrap_or(Witness::None);
        Rewrite { reading: OtherReading { sense: self.sense, sql: self.other }, draft, evidence }
    }

    fn evidence(&self, block: Block<'_>) -> Option<Witness> {
        let (select, risk) = (&block.scope.select, self.risk.as_ref()?);
        let is_spot = |expr: &Expr| *expr == self.written;
        // In a join's condition it decides which rows there are to look at.
        if contains(&select.from, is_spot) || block.is_correlated(&self.written) {
            return None;
        }
        let (own, others): (Vec<&Expr>, Vec<&Expr>) =
            block.conditions().into_iter().partition(|condition| contains(*condition, is_spot));
        if own.is_empty() {
            return Some(witness(block, &self.written, risk));
        }
        let mut conditions = standing_alone(block, others);
        conditions.push(risk.clone());
        // Under `OR` or `NOT`, a row at risk may pass in both readings or in neither.
        let is_only_in_where =
            !contains(&select.projection, is_spot) && !contains(&select.having, is_spot);
        if is_only_in_where && own.iter().all(|condition| !block.is_correlated(*condition)) {
            let reread = own.iter().map(|it| Draft::expression(it, &self.written, &self.other));
            conditions.push(format!(
                "(({}) IS TRUE) <> (({}) IS TRUE)",
                all_of(&own),
                all_of(reread)
            ));
        }
        Some(Witness::Row(first_row(block.scope, &conditions)))
    }
}

/// Looks among the rows of `block`, or its groups if `expr` is about those, for one where `risk` holds.
pub fn witness(block: Block<'_>, expr: &Expr, risk: &str) -> Witness {
    let mut conditions = standing_alone(block, block.conditions());
    if contains(expr, is_window) || block.is_correlated(expr) {
        return Witness::None;
    }
    if !contains(expr, is_aggregate) {
        conditions.push(risk.to_owned());
        return Witness::Row(first_row(block.scope, &conditions));
    }
    if block.scope.has_grouping_sets() {
        return Witness::None;
    }
    let keys = Vec::from_iter(block.group_keys().iter().map(ToString::to_string));
    let groups = if keys.is_empty() { "()".to_owned() } else { keys.join(", ") };
    let (from, filter) = (block.scope.from_clause(), all_of(&conditions));
    let sql = format!("SELECT 1 {from} WHERE {filter} GROUP BY {groups} HAVING {risk} LIMIT 1");
    Witness::Group(block.scope.ctes.wrap(&sql))
}

/// A query for one row of the `FROM` of `scope` that meets `conditions`.
pub fn first_row(scope: &Scope, conditions: &[String]) -> String {
    scope.ctes.wrap(&format!(
        "SELECT 1 {} WHERE {} LIMIT 1",
        scope.from_clause(),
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
