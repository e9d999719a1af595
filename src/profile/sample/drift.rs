//! Traps in time: a date that stands for "none", and a sign, a label or a column's use that changed on some day.

use std::collections::{BTreeMap, BTreeSet};

use super::print::Print;
use super::read::Sample;
use super::traps::Trap;
use super::units::Scale;
use super::values::Values;
use crate::catalog::privacy::Privacy;
use crate::catalog::{Column, Family, Table};
use crate::text::{count, literal};

/// A date as the number YYYYMMDD.
pub type Day = u32;
pub const NO_DAY: Day = 0;

/// What programs write where they have no date: their epochs, and the ends of their calendars.
const PLACEHOLDERS: [Day; 9] =
    [10101, 17530101, 18991230, 19000101, 19700101, 20991231, 29991231, 99990101, 99991231];
/// Nearer to the other dates than five years, such a date may be a real one.
const MIN_GAP: Day = 50000;
const MIN_ROWS: u64 = 12;
const MAX_COLUMNS: usize = 8;
const MAX_LABELS: usize = 20;

pub fn day(text: &[u8]) -> Day {
    match *text {
        [a, b, c, d, b'-', e, f, b'-', g, h, ..] if !text.ends_with(b"BC") => {
            let digits = [a, b, c, d, e, f, g, h].map(|digit| Day::from(digit & 0xf));
            digits.into_iter().fold(0, |day, digit| day * 10 + digit)
        }
        _ => NO_DAY,
    }
}

fn text(day: Day) -> String {
    format!("{:04}-{:02}-{:02}", day / 10_000, day / 100 % 100, day % 100)
}

/// How many days there are, with the first and the last.
fn span(days: impl Iterator<Item = Day>) -> Option<(u64, Day, Day)> {
    days.filter(|&day| day != NO_DAY)
        .map(|day| (1, day, day))
        .reduce(|all, one| (all.0 + 1, all.1.min(one.1), all.2.max(one.2)))
}

/// It must run before the values' texts are let go.
pub fn traps(table: &Table, sample: &Sample) -> Vec<Trap> {
    let open = |keeps: fn(&Values) -> bool| {
        let columns = table.definition.columns.iter().zip(&sample.columns);
        let wanted = columns.filter(|(_, values)| keeps(values) && values.privacy == Privacy::Open);
        Vec::from_iter(wanted.take(MAX_COLUMNS))
    };
    let times = open(|values| !values.days.is_empty());
    let signed = open(|values| values.is_negative.contains(&true));
    let placeholders = times.iter().filter_map(|&time| Some(("placeholder_date", lone(time)?)));
    let labelled = open(|values| {
        !values.prints.is_empty()
            && values.integers == 0
            && values.days.is_empty()
            && (2..=MAX_LABELS).contains(&values.counted.len())
    });
    let changes = signed.into_iter().filter_map(|number| {
        let overall = times.iter().find_map(|&time| change(number, time, |_| true));
        let for_some = || {
            times.iter().find_map(|&time| {
                labelled.iter().find_map(|&label| change_for_label(number, time, label))
            })
        };
        Some(("changed_sign", overall.or_else(for_some)?))
    });
    let renamings = labelled
        .iter()
        .filter_map(|&label| Some(("renamed_value", renaming(label, *times.first()?)?)));
    let gappy = open(|values| values.nulls >= MIN_ROWS && values.filled() >= MIN_ROWS);
    // A later date, such as that of closing, is missing from the newest rows by nature.
    let gappy = gappy.into_iter().filter(|(column, _)| column.family != Family::Time);
    let partial = gappy.filter_map(|it| Some(("partly_filled", filling(it, *times.first()?)?)));
    let basis = if sample.is_whole { "" } else { "in a sample, " };
    let trap = |(code, message)| Trap { code, message: format!("{basis}{message}") };
    placeholders.chain(changes).chain(renamings).chain(partial).map(trap).collect()
}

fn lone((column, values): (&Column, &Values)) -> Option<String> {
    let days = || values.days.iter().copied();
    let (_, first, last) = span(days().filter(|day| !PLACEHOLDERS.contains(day)))?;
    let far = PLACEHOLDERS.into_iter().filter(|&it| it + MIN_GAP < first || it > last + MIN_GAP);
    let found = Vec::from_iter(far.filter_map(|placeholder| {
        let (rows, ..) = span(days().filter(|&day| day == placeholder))?;
        Some(format!("{} in {}", text(placeholder), count(rows, "row")))
    }));
    (!found.is_empty()).then(|| {
        let (name, found) = (&column.sql_name, found.join(" and "));
        format!("{name} is {found}, likely for none; the rest is {}..{}", text(first), text(last))
    })
}

/// As where refunds were positive until some release, while sales always were.
fn change_for_label(
    number: (&Column, &Values),
    time: (&Column, &Values),
    (label, labels): (&Column, &Values),
) -> Option<String> {
    let rows = labels.prints.iter().zip(&number.1.is_negative);
    let with_negatives = BTreeSet::<Print>::from_iter(rows.filter(|it| *it.1).map(|it| *it.0));
    with_negatives.into_iter().find_map(|print| {
        let change = change(number, time, |row| labels.prints[row] == print)?;
        let name = literal(&Privacy::Open.show(&labels.counted.get(&print)?.0));
        Some(format!("where {} is {name}, {change}", label.sql_name))
    })
}

/// A column that came into use on some day, and that most rows have had since.
fn filling(
    (column, values): (&Column, &Values),
    (time, times): (&Column, &Values),
) -> Option<String> {
    let days = |is_null: bool| {
        times.days.iter().zip(&values.is_null).filter(move |it| *it.1 == is_null).map(|it| *it.0)
    };
    let (filled, first, _) = span(days(false))?;
    let (before, ..) = span(days(true).filter(|&day| day < first))?;
    let since = values.nulls - before;
    // As where a time is `-infinity`.
    let has_undated = span(times.days.iter().copied())?.0 < times.filled();
    (!has_undated && before >= MIN_ROWS && before * 10 >= values.rows && since <= filled).then(
        || {
            format!(
                "{} is NULL in all {} with {} before {}",
                column.sql_name,
                count(before, "row"),
                time.sql_name,
                text(first)
            )
        },
    )
}

fn change(
    (number, values): (&Column, &Values),
    (time, times): (&Column, &Values),
    is_meant: impl Fn(usize) -> bool,
) -> Option<String> {
    let side = |sign: &'static str, is_negative: bool| {
        let rows = (0..times.days.len()).filter(|&row| {
            values.has_size(row) && values.is_negative[row] == is_negative && is_meant(row)
        });
        let sizes = Vec::from_iter(rows.map(|row| (values.scales[row], times.days[row])));
        let (rows, first, last) = span(sizes.iter().map(|(_, day)| *day))?;
        (rows >= MIN_ROWS && first < last).then_some((first, last, sign, sizes))
    };
    let (positive, negative) = (side("positive", false)?, side("negative", true)?);
    let mut sides = [positive, negative];
    sides.sort_by_key(|(first, last, ..)| (*first, *last));
    let [(_, until, early, before), (from, _, late, after)] = sides;
    // A balance or a temperature passes through zero, and so is least where it turns.
    let is_least = |sizes: &[(Scale, Day)], turn: Day| {
        let at_turn = sizes.iter().filter(|(_, day)| *day == turn).map(|(size, _)| size).max();
        sizes.iter().filter(|(size, _)| Some(size) > at_turn).count() * 5 > sizes.len() * 4
    };
    (until <= from && !(is_least(&before, until) && is_least(&after, from))).then(|| {
        format!(
            "{} changes sign with {}: {early} until {}, {late} from {}",
            number.sql_name,
            time.sql_name,
            text(until),
            text(from)
        )
    })
}

/// A label that ends on the day on which another starts, or the day before.
fn renaming(
    (label, values): (&Column, &Values),
    (time, times): (&Column, &Values),
) -> Option<String> {
    let mut spans = BTreeMap::new();
    for (print, &day) in values.prints.iter().zip(&times.days).filter(|(_, day)| **day != NO_DAY) {
        let (rows, first, last) = spans.entry(print).or_insert((0, day, day));
        (*rows, *first, *last) = (*rows + 1, day.min(*first), day.max(*last));
    }
    let spans = spans.into_iter().filter_map(|(print, (rows, first, last))| {
        let name = &*values.counted.get(print)?.0;
        // Terms and versions follow one another by design.
        let is_word = !name.contains(|c: char| c.is_ascii_digit());
        (is_word && rows >= MIN_ROWS && first < last).then_some((name, first, last))
    });
    let spans = Vec::from_iter(spans);
    let is_next = |last: Day, first: Day| {
        let tomorrow = text(last).parse::<jiff::civil::Date>().and_then(|it| it.tomorrow());
        first == last || tomorrow.is_ok_and(|it| it.to_string() == text(first))
    };
    let pairs = spans.iter().flat_map(|old| spans.iter().map(move |new| (old, new)));
    let pairs = Vec::from_iter(pairs.filter(|(old, new)| is_next(old.2, new.1)));
    let [((old, ..), (new, first, _))] = pairs[..] else { return None };
    let [old, new] = [old, new].map(|name| literal(&Privacy::Open.show(name)));
    Some(format!(
        "in {}, {old} gives way to {new} at {} {}, as if renamed",
        label.sql_name,
        time.sql_name,
        text(*first)
    ))
}
