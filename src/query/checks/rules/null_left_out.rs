//! A NULL that falls out of a condition or of a sum.
//!
//! `state <> 'void'` is neither true nor false where `state` is NULL, so those rows go, and `state = NULL`
//! holds for none. `sum(amount + tip)` loses the amount of every row that has no tip.

use sqlparser::ast::{BinaryOperator, Expr, UnaryOperator};

use crate::query::caution::Sense;
use crate::query::checks::spot::{Spot, witness};
use crate::sql::parsed::{Block, Class, ColumnOrigin};
use crate::sql::syntax::{
    call_of, contains, is_aggregate, is_null, only_argument, operand, unnested, with_argument,
};

pub fn spots(block: Block<'_>) -> Vec<Spot<'_>> {
    let outputs = block.outputs();
    // As a column of the result, the NULL is there for the reader to see.
    let is_output = |expr: &Expr| outputs.iter().any(|(_, output)| unnested(output) == expr);
    block.find(|expr| {
        let excluded = || excludes(block, expr).filter(|_| !is_output(expr));
        equals_null(block, expr).or_else(excluded).or_else(|| sum_of_terms(block, expr))
    })
}

fn equals_null<'a>(block: Block<'a>, expr: &Expr) -> Option<Spot<'a>> {
    let Expr::BinaryOp { left, op, right } = expr else { return None };
    let test = match op {
        BinaryOperator::Eq => "IS NULL",
        BinaryOperator::NotEq => "IS NOT NULL",
        _ => return None,
    };
    let tested = match (is_null(left), is_null(right)) {
        (false, true) => left,
        (true, false) => right,
        _ => return None,
    };
    let other = format!("{} {test}", operand(tested));
    Some(Spot::new(block, expr, other, Sense::NullTested).at_risk("true".to_owned()))
}

fn excludes<'a>(block: Block<'a>, expr: &Expr) -> Option<Spot<'a>> {
    use BinaryOperator::{
        NotEq, PGNotILikeMatch, PGNotLikeMatch, PGRegexNotIMatch, PGRegexNotMatch,
    };
    let or_null = |tested: &Expr| format!("{expr} OR {} IS NULL", operand(tested));
    let (operands, other): (Vec<&Expr>, String) = match expr {
        // `<> ''` asks for the rows that have a value.
        Expr::BinaryOp { right, .. } if block.constant(right).is_some_and(|it| it.is_empty()) => {
            return None;
        }
        Expr::BinaryOp { left, op: NotEq, right } => {
            (vec![left, right], format!("{left} IS DISTINCT FROM {right}"))
        }
        Expr::BinaryOp {
            left: tested,
            op: PGNotLikeMatch | PGNotILikeMatch | PGRegexNotMatch | PGRegexNotIMatch,
            ..
        }
        | Expr::AllOp { left: tested, compare_op: NotEq, .. }
        | Expr::In { expr: tested, negated: true, .. }
        | Expr::Like { expr: tested, negated: true, .. }
        | Expr::ILike { expr: tested, negated: true, .. } => (vec![tested], or_null(tested)),
        Expr::UnaryOp { op: UnaryOperator::Not, expr: negated } => match unnested(negated) {
            Expr::BinaryOp { left: tested, op: BinaryOperator::Eq, .. }
            | Expr::In { expr: tested, negated: false, .. }
            | Expr::AnyOp { left: tested, compare_op: BinaryOperator::Eq, .. }
            | Expr::Like { expr: tested, negated: false, .. }
            | Expr::ILike { expr: tested, negated: false, .. } => (vec![tested], or_null(tested)),
            _ => return None,
        },
        _ => return None,
    };
    let is_at_risk = |it: &&Expr| {
        let is_of_a_row = !contains(*it, is_aggregate) && !matches!(unnested(it), Expr::Tuple(_));
        let is_own = !block.columns_in(*it).is_empty() && !block.is_correlated(*it);
        is_of_a_row && is_own && block.may_hold_null(it) && !is_tested_for_null(block, it)
    };
    let nullable = Vec::from_iter(operands.into_iter().filter(is_at_risk));
    let names = Vec::from_iter(nullable.iter().map(ToString::to_string)).join(" or ");
    Some(
        Spot::new(block, expr, other, Sense::NullsKept { operand: names })
            .at_risk(any_is_null(&nullable)?),
    )
}

fn sum_of_terms<'a>(block: Block<'a>, expr: &Expr) -> Option<Spot<'a>> {
    let call = call_of(expr, &["sum"])?;
    let summed = unnested(only_argument(call)?);
    if let Some(ColumnOrigin::Selected(id, addition)) =
        block.column(summed).map(|it| it.traced().origin)
    {
        let inner = block.resolved.block(*id)?;
        let (other, risk) = null_as_zero(inner, addition)?;
        return Some(Spot::new(inner, addition, other, Sense::NullAsZero).at_risk(risk));
    }
    // The spot is the whole call, so that the same addition elsewhere stays as it is.
    let (other, risk) = null_as_zero(block, summed)?;
    let spot = Spot::new(block, expr, with_argument(call, &other).to_string(), Sense::NullAsZero);
    Some(spot.given(witness(block, summed, &risk)))
}

/// `addition` with 0 for each NULL, and a condition for where it has one.
fn null_as_zero(block: Block<'_>, addition: &Expr) -> Option<(String, String)> {
    let is_at_risk = |term: &&Expr| {
        // A missing time is not the start of 1970.
        let is_of_a_time = contains(*term, |it| {
            matches!(it, Expr::Extract { .. }) || call_of(it, &["date_part"]).is_some()
        });
        block.class(term).is_some_and(Class::is_number)
            && !is_of_a_time
            && block.is_nullable(term)
            && !is_tested_for_null(block, term)
    };
    let all = Some(terms(addition)).filter(|terms| terms.len() > 1)?;
    let nullable = Vec::from_iter(all.into_iter().filter(is_at_risk));
    Some((with_zeros(addition, &nullable), any_is_null(&nullable)?))
}

/// What `+` and `-` join.
fn terms(sum: &Expr) -> Vec<&Expr> {
    match unnested(sum) {
        Expr::BinaryOp { left, op: BinaryOperator::Plus | BinaryOperator::Minus, right } => {
            [terms(left), terms(right)].concat()
        }
        term => vec![term],
    }
}

fn with_zeros(sum: &Expr, nullable: &[&Expr]) -> String {
    match sum {
        Expr::Nested(inner) => format!("({})", with_zeros(inner, nullable)),
        Expr::BinaryOp { left, op: op @ (BinaryOperator::Plus | BinaryOperator::Minus), right } => {
            format!("{} {op} {}", with_zeros(left, nullable), with_zeros(right, nullable))
        }
        term if nullable.contains(&term) => format!("coalesce({term}, 0)"),
        term => term.to_string(),
    }
}

fn any_is_null(operands: &[&Expr]) -> Option<String> {
    let tests = Vec::from_iter(operands.iter().map(|it| format!("{} IS NULL", operand(it))));
    (!tests.is_empty()).then(|| tests.join(" OR "))
}

/// Whether the statement asks anywhere if a column of `expr` is NULL, so that its author has thought of it.
fn is_tested_for_null(block: Block<'_>, expr: &Expr) -> bool {
    let traced = |block: Block<'_>, expr: &Expr| {
        Vec::from_iter(block.columns_in(expr).iter().map(|it| it.identity()))
    };
    let wanted = traced(block, expr);
    block.resolved.blocks().any(|any| {
        let tested = any.find(|test| match test {
            Expr::IsNull(tested) | Expr::IsNotNull(tested) => Some(traced(any, tested)),
            _ => None,
        });
        tested
            .iter()
            .any(|columns| !columns.is_empty() && columns.iter().all(|it| wanted.contains(it)))
    })
}
