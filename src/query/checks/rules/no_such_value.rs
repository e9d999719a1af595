//! A filter on a text or a label that its column does not hold.
//!
//! `country = 'Russia'` counts nothing if the table says 'Russian Federation'. A number or an id that
//! matches nothing is an answer, and gets no caution.

use super::other_spellings::is_slip;
use crate::catalog::disclosure::{Sensitivity, shape, shape_of_secret};
use crate::catalog::spelling::fold;
use crate::query::caution::{Absence, Caution, Code, Obstacle, RowsRead};
use crate::query::checks::probe::Check;
use crate::query::checks::text_filter::{Test, TextFilter};
use crate::query::checks::value_counts::{FEW_VALUES, Stored, ValueCounts};
use crate::sql::syntax::contains;
use crate::text::nearest;

const MAX_NEAR: usize = 3;

/// `kept` has the values in the rows that the other conditions keep, and `seen` the most that was read,
/// which is of the whole column if `is_whole`.
pub fn check<'a>(
    filter: &TextFilter<'a>,
    kept: &ValueCounts,
    seen: &ValueCounts,
    is_whole: bool,
) -> Option<Check<'a>> {
    // Other conditions that keep no row say nothing about this one.
    if !is_whole && seen.distinct == 0 {
        return None;
    }
    let is_absent =
        |value: &String| kept.matching(value).is_none() && seen.matching(value).is_none();
    let mut asked =
        filter.tests.iter().flat_map(|test| test.values.iter().map(move |value| (test, value)));
    let (_, value) =
        asked.find(|(test, value)| is_absent(value) && is_telling(filter, test, value, seen))?;
    // A sample may miss a rare value, so it counts only beside an empty result.
    if seen.coverage == RowsRead::Sample && !filter.subject.result.found_nothing() {
        return Some(Check::unchecked(Code::NoSuchValue, Obstacle::Sample));
    }
    Some(Check::Caution(Caution::NoSuchValue(absence(filter, value, seen))))
}

/// Whether the absence of `value` points at a mistake.
fn is_telling(filter: &TextFilter<'_>, test: &Test, value: &str, seen: &ValueCounts) -> bool {
    let select = &filter.block.scope.select;
    let is_test = |expr: &_| *expr == test.written;
    // A `CASE` or a `<>` may well allow for a value that never came.
    let is_required = !test.is_negated
        && (contains(&select.selection, is_test) || contains(&select.from, is_test));
    let is_id = value.contains(|c: char| c.is_ascii_digit() || c == '@')
        && seen.distinct > FEW_VALUES
        || value.parse::<f64>().is_ok();
    is_required && !is_id && !value.is_empty() || !spellings(value, seen).is_empty()
}

/// The stored values that `value` may be a misspelling of.
fn spellings<'t>(value: &str, seen: &'t ValueCounts) -> Vec<&'t Stored> {
    let wanted = fold(value);
    let twins = Vec::from_iter(seen.unmatched().filter(|it| it.folded == wanted));
    match twins.is_empty() {
        true => seen
            .unmatched()
            .filter(|it| seen.distinct <= FEW_VALUES && is_slip(value, &it.value))
            .collect(),
        false => twins,
    }
}

fn absence(filter: &TextFilter<'_>, value: &str, seen: &ValueCounts) -> Absence {
    let mut absence = Absence {
        value: value.to_owned(),
        column: filter.label(),
        among: seen.coverage,
        distinct: seen.distinct,
        shown: Vec::new(),
        shape: None,
        has_hidden_twin: seen.unmatched().any(|it| it.folded == fold(value)),
    };
    let Some(disclosure) = filter.disclosure(seen) else { return absence };
    let candidates = seen.unmatched().filter(|it| disclosure.shows_near(&it.value, value));
    let mut shown = nearest(value, candidates, |it| &it.value, MAX_NEAR);
    let room = match shown[..] {
        _ if seen.distinct <= FEW_VALUES => FEW_VALUES,
        [] => MAX_NEAR,
        _ => 0,
    };
    let is_further = |it: &&Stored| {
        disclosure.shows(&it.value) && shown.iter().all(|near| near.value != it.value)
    };
    let further = Vec::from_iter(seen.values.iter().filter(is_further).take(room));
    shown.extend(further);
    absence.shown = shown.into_iter().map(|it| it.value.clone()).collect();
    if disclosure.sensitivity() == Sensitivity::Secret {
        // Even that much would confirm a guess.
        absence.has_hidden_twin = false;
    }
    absence.shape =
        seen.values.first().map(|commonest| match disclosure.shows_asked(&commonest.value) {
            true => shape(&commonest.value),
            false => shape_of_secret(&commonest.value),
        });
    absence
}
