//! A filter on a value that the column also holds in another spelling.
//!
//! `service = 'checkout'` misses the rows that say 'Checkout'. A slip of the hand counts too, but only in a
//! column of few values: among cities, Milwaukie is not a misspelt Milwaukee.

use sqlparser::ast::Expr;

use crate::catalog::spelling::fold;
use crate::query::caution::Sense;
use crate::query::checks::probe::Check;
use crate::query::checks::rewrite::Witness;
use crate::query::checks::spot::Spot;
use crate::query::checks::text_filter::{Test, TextFilter};
use crate::query::checks::value_counts::{FEW_VALUES, Stored, ValueCounts};
use crate::sql::syntax::{operand, quoted, unnested};

/// Two real words can be one letter apart, so a slip counts only when it is this many times the rarer.
const RARER: u64 = 8;

/// `kept` has the values in the rows that the other conditions keep, and `whole` those of the column.
pub fn checks<'a>(
    filter: &TextFilter<'a>,
    kept: &ValueCounts,
    whole: Option<&ValueCounts>,
) -> Vec<Check<'a>> {
    let check = |test: &Test| {
        let is_spelling =
            |stored: &&Stored| test.values.iter().any(|value| spells(stored, value, kept, whole));
        let spellings = Vec::from_iter(kept.unmatched().filter(is_spelling));
        (!spellings.is_empty()).then(|| rewrite(filter, test, &spellings, whole.unwrap_or(kept)))
    };
    filter.tests.iter().filter_map(check).collect()
}

/// Whether `stored` is another spelling of a `value` that is there too. If it is not, `no_such_value` speaks.
fn spells(stored: &Stored, value: &str, kept: &ValueCounts, whole: Option<&ValueCounts>) -> bool {
    let is_there =
        kept.matching(value).is_some() || whole.is_some_and(|it| it.matching(value).is_some());
    let is_slip_in = |column: &ValueCounts| {
        let near = column.unmatched().find(|it| it.value == stored.value);
        column.distinct <= FEW_VALUES
            && column.matching(value).zip(near).is_some_and(|(own, near)| is_rare_slip(own, near))
    };
    is_there && (stored.folded == fold(value) || whole.is_some_and(is_slip_in))
}

/// Whether some value in `counts` is a slip away from one of the filter's.
pub fn has_slips(filter: &TextFilter<'_>, counts: &ValueCounts) -> bool {
    counts.distinct <= FEW_VALUES
        && filter.values().any(|value| counts.unmatched().any(|it| is_slip(value, &it.value)))
}

fn rewrite<'a>(
    filter: &TextFilter<'a>,
    test: &Test,
    spellings: &[&Stored],
    counts: &ValueCounts,
) -> Check<'a> {
    let (block, tested) = (filter.block, operand(&filter.operand));
    let list = |values: &mut dyn Iterator<Item = &String>| {
        Vec::from_iter(values.map(|it| quoted(it))).join(", ")
    };
    let others = || spellings.iter().map(|it| &it.value);
    let not = if test.is_negated { "NOT " } else { "" };
    let other = format!("{tested} {not}IN ({})", list(&mut test.values.iter().chain(others())));
    let sense = Sense::Spellings { column: filter.label(), count: spellings.len() };
    let spot = Spot::new(block, &test.written, other, sense);
    let mut rewrite =
        spot.at_risk(format!("{tested} IN ({})", list(&mut others()))).alone(filter.subject);
    let may_show = |value: &String| {
        filter
            .disclosure(counts)
            .is_some_and(|it| test.values.iter().any(|given| it.shows_near(value, given)))
    };
    if !others().all(may_show) {
        rewrite.reading.sql = format!("{tested} {not}IN ({}, …)", list(&mut test.values.iter()));
    }
    // Where the count applied every other condition, the rows that it met are witnesses.
    let conditions = block.conditions();
    let is_own =
        |it: &&Expr| *unnested(it) == test.written || filter.other_conditions().contains(it);
    if block.scope.from.len() == 1 && conditions.iter().all(is_own) {
        rewrite.witness = Witness::Seen;
    }
    rewrite.check(filter.subject)
}

fn is_rare_slip(one: &Stored, other: &Stored) -> bool {
    one.rows.min(other.rows) * RARER <= one.rows.max(other.rows)
        && is_slip(&one.value, &other.value)
}

/// Whether two texts differ in one word, by one slip of the hand.
pub fn is_slip(one: &str, other: &str) -> bool {
    let words = |text: &str| {
        Vec::from_iter(
            text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).map(fold),
        )
    };
    let (one, other) = (words(one), words(other));
    let differing = Vec::from_iter(one.iter().zip(&other).filter(|(one, other)| one != other));
    let [(word, twin)] = differing[..] else { return false };
    let is_swap = strsim::levenshtein(word, twin) == 2;
    // Codes differ in a digit, and real words most often in their first letter or when they are short.
    one.len() == other.len()
        && word.chars().chain(twin.chars()).all(|c| c.is_ascii_alphabetic())
        && word.get(..1) == twin.get(..1)
        && word.len().max(twin.len()) >= if is_swap { 4 } else { 5 }
        && strsim::osa_distance(word, twin) == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_is_rare_and_in_a_word() {
        let stored = |value: &str, rows| Stored {
            value: value.into(),
            folded: fold(value),
            rows,
            is_matched: false,
        };
        let is_rare = |(one, rows), (other, other_rows)| {
            is_rare_slip(&stored(one, rows), &stored(other, other_rows))
        };
        assert!(is_rare(("cancelled", 900), ("canceled", 7)) && is_rare(("piad", 2), ("paid", 90)));
        assert!(!is_rare(("cancelled", 900), ("canceled", 700)));
        for (one, other) in
            [("Iran", "Iraq"), ("Zambia", "Gambia"), ("level1", "level2"), ("Grade A", "Grade B")]
        {
            assert!(!is_slip(one, other), "{one}");
        }
    }
}
