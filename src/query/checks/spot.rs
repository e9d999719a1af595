//! Expressions that can be read in another way.
//!
//! All the spots of one kind are reread together. In `state <> 'void' AND state <> 'paid'`, each would
//! otherwise hide what the other does.

use std::mem::discriminant;

use sqlparser::ast::Expr;

use super::rewrite::{Rewrite, Witness, first_row, standing_alone};
use super::subject::Subject;
use crate::query::caution::{OtherReading, Sense};
use crate::sql::parsed::{Block, Draft};
use crate::sql::syntax::{all_of, contains, has_subquery, is_aggregate, is_window};

pub struct Spot<'a> {
    block: Block<'a>,
    written: Expr,
    other: String,
    /// What the reader is shown of `other`.
    shown: String,
    sense: Sense,
    risk: Risk,
}

/// Where the two readings of a spot can differ.
enum Risk {
    Unknown,
    /// In the rows for which this holds.
    Rows(String),
    /// Only if there is this witness.
    Given(Witness),
}

impl<'a> Spot<'a> {
    pub fn new(block: Block<'a>, written: &Expr, other: String, sense: Sense) -> Self {
        Self {
            block,
            written: written.clone(),
            shown: other.clone(),
            other,
            sense,
            risk: Risk::Unknown,
        }
    }

    /// The readings differ only where `condition` holds, which is about the rows or groups that the spot is about.
    pub fn at_risk(self, condition: String) -> Self {
        let is_about_rows = !contains(&self.written, |it| is_aggregate(it) || is_window(it));
        let risk = match is_about_rows && !self.block.is_correlated(&self.written) {
            true => Risk::Rows(condition),
            false => Risk::Given(witness(self.block, &self.written, &condition)),
        };
        Self { risk, ..self }
    }

    pub fn given(self, witness: Witness) -> Self {
        Self { risk: Risk::Given(witness), ..self }
    }

    pub fn shown_as(self, shown: String) -> Self {
        Self { shown, ..self }
    }

    pub fn alone(self, subject: &Subject<'_>) -> Rewrite {
        together(subject, self, Vec::new())
    }

    /// A spot with a subquery is replaced whole, and would take the spots inside it along.
    fn goes_with(&self, other: &Self) -> bool {
        discriminant(&self.sense) == discriminant(&other.sense)
            && has_subquery(&self.written) == has_subquery(&other.written)
    }

    fn is(&self, expr: &Expr) -> bool {
        *expr == self.written
    }

    fn is_in_where(&self) -> bool {
        contains(&self.block.scope.select.selection, |it| self.is(it))
    }

    /// Among the rows that pass `WHERE` as it is written. `None` if the spot has no effect there.
    fn into_witness(self) -> Option<Witness> {
        let (block, select) = (self.block, &self.block.scope.select);
        let is_after_where = contains(&select.projection, |it| self.is(it))
            || contains(&select.having, |it| self.is(it));
        match self.risk {
            // In a join's condition it decides which rows there are to look at.
            Risk::Rows(_) if contains(&select.from, |it| self.is(it)) => Some(Witness::None),
            Risk::Rows(_) if self.is_in_where() && !is_after_where => None,
            Risk::Rows(condition) => Some(witness(block, &self.written, &condition)),
            Risk::Given(witness) => Some(witness),
            Risk::Unknown => Some(Witness::None),
        }
    }
}

/// One rewrite for each kind of spot.
pub fn rewrites(subject: &Subject<'_>, mut spots: Vec<Spot<'_>>) -> Vec<Rewrite> {
    let mut rewrites = Vec::new();
    while !spots.is_empty() {
        let first = spots.remove(0);
        let others = spots.extract_if(.., |spot| spot.goes_with(&first)).collect();
        rewrites.push(together(subject, first, others));
    }
    rewrites
}

fn together<'a>(subject: &Subject<'_>, first: Spot<'a>, others: Vec<Spot<'a>>) -> Rewrite {
    let sense = others.iter().fold(first.sense.clone(), |sense, spot| sense.and(&spot.sense));
    let spots = Vec::from_iter([first].into_iter().chain(others));
    let replace =
        |draft: Draft, spot: &Spot<'_>| draft.replace(spot.block.scope, &spot.written, &spot.other);
    let draft = spots.iter().fold(subject.draft(), replace);
    let sql = Vec::from_iter(spots.iter().map(|spot| spot.shown.as_str())).join("; ");

    let mut witnesses =
        Vec::from_iter(subject.resolved.blocks().filter_map(|block| in_where(block, &spots)));
    witnesses.extend(spots.into_iter().filter_map(Spot::into_witness));
    Rewrite { reading: OtherReading { sense, sql }, draft, witness: Witness::any(witnesses) }
}

/// A row that the `WHERE` of `block` keeps in one reading only.
fn in_where(block: Block<'_>, spots: &[Spot<'_>]) -> Option<Witness> {
    let own =
        spots.iter().filter(|spot| spot.block.scope.id == block.scope.id && spot.is_in_where());
    let (own, risks): (Vec<&Spot<'_>>, Vec<String>) = own
        .filter_map(|spot| match &spot.risk {
            Risk::Rows(condition) => Some((spot, format!("({condition})"))),
            _ => None,
        })
        .unzip();
    if own.is_empty() {
        return None;
    }
    let has_spot =
        |condition: &&Expr| contains(*condition, |it| own.iter().any(|spot| spot.is(it)));
    let (changed, others): (Vec<&Expr>, Vec<&Expr>) =
        block.conditions().into_iter().partition(has_spot);
    let mut conditions = standing_alone(block, others);
    conditions.push(risks.join(" OR "));
    // Under `OR` or `NOT`, a row at risk may pass in both readings or in neither.
    if !changed.iter().any(|condition| block.is_correlated(*condition)) {
        let reread = |condition: &&Expr| {
            own.iter().fold((*condition).clone(), |it, spot| {
                Draft::expression(it, &spot.written, &spot.other)
            })
        };
        let [written, other] = [all_of(&changed), all_of(changed.iter().map(reread))];
        conditions.push(format!("(({written}) IS TRUE) <> (({other}) IS TRUE)"));
    }
    Some(Witness::Row(first_row(block.scope, &conditions)))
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
    let (from, filter) = (block.scope.joined_sql(), all_of(&conditions));
    let sql = format!("SELECT 1 {from} WHERE {filter} GROUP BY {groups} HAVING {risk} LIMIT 1");
    Witness::Group(block.scope.ctes.wrap(&sql))
}
