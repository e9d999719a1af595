//! What would make a plain query on a table give a plausible wrong answer.

use std::collections::BTreeMap;

use serde::Serialize;

use super::grain::tuple;
use super::joins::{Join, trial};
use super::print::{NULL, Print};
use super::read::Sample;
use super::values::Values;
use crate::catalog::privacy::Privacy;
use crate::catalog::spelling::{fold, is_slip};
use crate::catalog::words::{Name, Suffix, noun};
use crate::catalog::{Column, Family, Kind, Table};
use crate::text::{count, literal, percent};

const SPELLS: &str = " spells one value in several ways";
const MAX_SPELLINGS_SHOWN: usize = 4;
/// Slips are looked for among this many of the most common values.
const MAX_SLIP_TARGETS: usize = 60;
const MANY_UNMATCHED: f64 = 0.05;
/// A smaller table says too little about what is meant to be unique.
const MIN_ROWS: u64 = 20;

#[derive(Debug, Serialize)]
pub struct Trap {
    pub code: &'static str,
    pub message: String,
}

impl Trap {
    pub fn is_about_values(&self) -> bool {
        !["row_security", "materialized_view", "stopped_copy"].contains(&self.code)
    }

    /// Whether it lists the spellings in that column.
    pub fn is_spelling_of(&self, column: &Column) -> bool {
        self.message.strip_prefix(&column.sql_name).is_some_and(|rest| rest.starts_with(SPELLS))
    }

    pub fn row_security(rule: &str) -> Self {
        Self { code: "row_security", message: format!("row security limits this login: {rule}") }
    }
}

pub fn of_kind(table: &Table) -> Option<Trap> {
    let message = match (table.relation.kind, table.relation.can_sample) {
        (Kind::MaterializedView, true) => {
            "a materialized view: its rows are as old as its last refresh"
        }
        (Kind::MaterializedView, false) => "a materialized view that was never filled",
        _ => return None,
    };
    Some(Trap { code: "materialized_view", message: message.to_owned() })
}

/// Among the values of single columns. It must run before their texts are let go.
pub fn spellings(table: &Table, sample: &Sample) -> Vec<Trap> {
    let trap = |(column, values): (&Column, &Values)| {
        let privacy = values.privacy;
        // Among names and titles, a near twin is just another one.
        let is_category = values.distinct.is_some_and(|distinct| distinct * 3 <= values.filled());
        if column.family != Family::Text
            || values.has_more
            || !is_category
            || privacy != Privacy::Open
        {
            return None;
        }
        let mut groups: Vec<Vec<(&str, u64)>> = Vec::new();
        let mut places = BTreeMap::new();
        for value in values.common() {
            let slip_of =
                || groups.iter().take(MAX_SLIP_TARGETS).position(|group| is_slip(group[0], value));
            let place =
                places.get(&fold(value.0)).copied().or_else(slip_of).unwrap_or(groups.len());
            places.insert(fold(value.0), place);
            groups.resize(groups.len().max(place + 1), Vec::new());
            groups[place].push(value);
        }
        groups.retain(|group| group.len() > 1);
        let spelled = |(value, rows): &(&str, u64)| {
            let rows = if sample.is_whole {
                rows.to_string()
            } else {
                format!("~{}", percent(*rows as f64 / values.rows as f64))
            };
            format!("{} {rows}", literal(&privacy.show(value)))
        };
        // Among many values, one example says all that is useful.
        let shown = groups.iter().take(if places.len() > MAX_SLIP_TARGETS {
            1
        } else {
            MAX_SPELLINGS_SHOWN
        });
        let mut shown: Vec<_> = shown
            .map(|group| Vec::from_iter(group.iter().take(6).map(spelled)).join(" / "))
            .collect();
        shown.extend(
            (groups.len() > shown.len())
                .then(|| format!("and {} more", groups.len() - shown.len())),
        );
        let message = format!("{}{SPELLS}: {}", column.sql_name, shown.join("; "));
        (!groups.is_empty()).then_some(Trap { code: "other_spellings", message })
    };
    table.definition.columns.iter().zip(&sample.columns).filter_map(trap).collect()
}

/// Ids that all but identify a row, each with its place. It must run before the values' texts are let go.
pub fn repeated_ids(table: &Table, sample: &Sample) -> Vec<(usize, Trap)> {
    let trap = |(at, (column, values)): (usize, (&Column, &Values))| {
        let name = Name::of_column(&column.name);
        let is_own = name.is_key_of(&noun(&table.relation.name));
        let is_private = Privacy::of("", &column.name) == Privacy::Closed;
        let is_id = name.suffix == Suffix::Id
            || name.suffix == Suffix::Number && !is_private
            || column.family == Family::Uuid;
        let repeats = values.repeats().filter(|&repeats| {
            repeats > 0 && repeats * if is_own { 3 } else { 8 } <= values.filled()
        })?;
        if !is_id || values.filled() < MIN_ROWS {
            return None;
        }
        let (floor, rows) =
            (if sample.is_whole { "" } else { "in a sample, " }, count(repeats, "row"));
        let verb = if repeats == 1 { "repeats" } else { "repeat" };
        let message = format!(
            "{} is nearly unique: {floor}{rows} {verb} one{}",
            column.sql_name,
            differences(table, sample, at)
        );
        Some((at, Trap { code: "nearly_unique", message }))
    };
    table.definition.columns.iter().zip(&sample.columns).enumerate().filter_map(trap).collect()
}

/// How the rows that share an id differ, which tells a retry from a new version.
fn differences(table: &Table, sample: &Sample, id: usize) -> String {
    let prints = &sample.columns[id].prints;
    let mut rows: Vec<u32> =
        (0..prints.len() as u32).filter(|&row| prints[row as usize] != NULL).collect();
    rows.sort_unstable_by_key(|&row| prints[row as usize]);
    let twins: Vec<_> = rows
        .windows(2)
        .map(|pair| (pair[0] as usize, pair[1] as usize))
        .filter(|&(a, b)| prints[a] == prints[b])
        .collect();
    let columns = table.definition.columns.iter().zip(&sample.columns);
    let (differing, same): (Vec<_>, Vec<_>) =
        columns.partition(|(_, it)| twins.iter().any(|&(a, b)| it.digests[a] != it.digests[b]));
    let unknown = Vec::from_iter(same.iter().copied().filter(|(_, values)| values.has_long));
    let names = |columns: &[(&Column, &Values)]| {
        Vec::from_iter(columns.iter().map(|(it, _)| it.sql_name.as_str())).join(", ")
    };
    let caveat = match unknown.len() {
        0 => String::new(),
        _ => format!(" ({} not compared)", names(&unknown)),
    };
    match differing.len() {
        _ if same.len() < unknown.len() + 2 || unknown.len() > 4 => String::new(),
        0 => format!(", and the repeats are copies{caveat}"),
        1..=4 => format!(", and the repeats differ only in {}{caveat}", names(&differing)),
        _ => String::new(),
    }
}

pub fn unmatched(join: &Join, is_whole: bool) -> Option<Trap> {
    let share = join.unmatched_share.filter(|&share| share >= MANY_UNMATCHED)?;
    let about = if is_whole { "" } else { "~" };
    let message = format!(
        "{about}{} of {} match no row of {}{}, and an inner join drops them",
        percent(share),
        join.columns.join(", "),
        join.references,
        if join.is_parent_limited { " that row security shows" } else { "" }
    );
    Some(Trap { code: "unmatched_join", message })
}

/// Whether `copy` looks like an older state of `original`.
pub fn stopped_copy(
    (copy, old): (&Table, &Sample),
    (original, new): (&Table, &Sample),
) -> Option<Trap> {
    let (ours, theirs) = (&copy.definition.columns, &original.definition.columns);
    let is_named_alike = {
        let (one, other) = (noun(&copy.relation.name), noun(&original.relation.name));
        one.iter().all(|word| other.contains(word)) || other.iter().all(|word| one.contains(word))
    };
    if ours.len().abs_diff(theirs.len()) * 3 > theirs.len()
        || old.rows == 0
        || ours.len() < 3 && !is_named_alike
    {
        return None;
    }
    let shared = ours.iter().enumerate().filter_map(|(at, column)| {
        Some((at, theirs.iter().position(|it| it.name == column.name)?))
    });
    let shared: Vec<_> = shared.collect();
    if shared.len() * 4 < ours.len().max(theirs.len()) * 3 {
        return None;
    }
    let day = |values: &Values| {
        Some(
            String::from_utf8_lossy(&values.ends.as_ref()?[1].1)
                .chars()
                .take(10)
                .collect::<String>(),
        )
    };
    let times = shared.iter().filter(|&&(at, _)| {
        ours[at].family == Family::Time && old.columns[at].privacy == Privacy::Open
    });
    let ended = times
        .filter_map(|&(at, other)| Some((at, day(&old.columns[at])?, day(&new.columns[other])?)))
        .next();
    let is_behind = match &ended {
        Some((_, ours, theirs)) => ours < theirs,
        None => copy.relation.estimated_rows < original.relation.estimated_rows,
    };
    // An id alone would match any table that counts from 1, so rows are compared by the two most telling columns.
    let mut telling: Vec<_> = shared
        .iter()
        .filter(|&&(at, other)| {
            !old.columns[at].prints.is_empty() && !new.columns[other].prints.is_empty()
        })
        .collect();
    telling.sort_by_key(|&&(at, _)| std::cmp::Reverse(old.columns[at].distinct));
    let (columns, counterparts): (Vec<_>, Vec<_>) = telling.into_iter().take(2).copied().unzip();
    if !is_behind || columns.is_empty() || columns.len() < 2 && !is_named_alike {
        return None;
    }
    let mut rows: Vec<Print> =
        (0..new.rows as usize).map(|row| tuple(new, &counterparts, row)).collect();
    rows.sort_unstable();
    let found = trial(old, &columns, &rows);
    if !(found >= 0.7 || !new.is_whole && (found > 0.0 || is_named_alike && ended.is_some())) {
        return None;
    }
    let about = if old.is_whole && new.is_whole { "" } else { "~" };
    let name = &original.relation.sql_name;
    let evidence = match ended {
        Some((at, last, later)) => format!(
            "its {} ends {about}{last}, where {name} goes on to {about}{later}",
            ours[at].sql_name
        ),
        None => format!(
            "it has {about}{} of the {about}{} rows",
            copy.relation.estimated_rows?, original.relation.estimated_rows?
        ),
    };
    let is_held = |row: usize| rows.binary_search(&tuple(old, &columns, row)).is_ok();
    let held = match old.is_whole && (0..old.rows as usize).all(is_held) {
        true => format!(", and no {} is only here", ours[columns[0]].sql_name),
        false => String::new(),
    };
    Some(Trap {
        code: "stopped_copy",
        message: format!("looks like a stopped copy of {name}: {evidence}{held}"),
    })
}
