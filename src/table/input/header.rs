//! Whether the first row is a header, and whether the second is one too.

use std::collections::HashSet;

use super::date;
use super::grid::{Grid, Heading};
use super::names::{column_name, is_same_name};
use super::number::{self, Mark, is_digits};
use super::reading::{Reading, cited};
use super::row::{Row, is_figure, is_missing_value, is_uuid, is_word};
use super::with::StatedColumn;
use crate::error::Result;

/// Chance explains a pattern in fewer values than this.
const TELLING_VALUES: usize = 10;
/// A name may be `0.25`, but has no more decimals than this.
const MAX_DECIMALS_IN_NAME: usize = 3;
/// How far below a title of several cells the names of the columns are looked for.
const NAMES_WITHIN_ROWS: usize = 6;

/// Takes the header out of `head`, if there is one.
pub fn take(grid: &Grid, head: &mut Vec<Row>, reading: &Reading) -> Result<Option<Row>> {
    let has_header = has_header(grid, head, reading);
    if grid.is_loose && reading.options().header.is_none() {
        match has_header {
            Ok(false) => {}
            Ok(true) => refuse_second_header(head, reading)
                .and_then(|()| refuse_sparse_header(head, reading))?,
            // The better question, if it applies.
            Err(_) => refuse_sparse_header(head, reading)?,
        }
    }
    Ok(has_header?.then(|| head.remove(0)))
}

/// A column's values in `rows`.
fn values(rows: &[Row], at: usize) -> impl Iterator<Item = &str> + Clone {
    let texts = rows.iter().map(move |row| row.text(at));
    texts.filter(|text| !text.is_empty() && !is_missing_value(text))
}

/// Whether a column has values in `rows`, and each passes `test`.
fn holds_only(rows: &[Row], at: usize, test: impl Fn(&str) -> bool) -> bool {
    values(rows, at).next().is_some() && values(rows, at).all(test)
}

/// Whether the first row has a word, or a range such as `18-24`, above a column of numbers or dates.
pub fn stands_out(rows: &[Row]) -> bool {
    let Some((top, below)) = rows.split_first() else { return false };
    (0..top.width()).any(|at| match top.text(at) {
        text if is_figure(text) => !is_plain_value(text) && holds_only(below, at, is_plain_value),
        text => is_word(text) && holds_only(below, at, is_figure),
    })
}

fn is_date(text: &str) -> bool {
    date::parse(text).is_some()
}

fn is_year(text: &str) -> bool {
    text.len() == 4 && is_digits(text) && ("1800".."2200").contains(&text)
}

/// Stricter than a figure: `18-24` and `65+` name groups.
fn is_plain_value(text: &str) -> bool {
    let amount = text.trim_end_matches('%');
    Mark::ALL.iter().any(|&mark| number::parse(amount, mark).is_some())
        || is_date(text)
        || is_uuid(text)
}

fn is_address(text: &str) -> bool {
    text.contains('@') && text.contains('.')
}

/// Whether numbers name the columns, as in a table with a column for each year, day or minute.
fn names_periods(top: &Row, below: &[Row]) -> bool {
    let names_other = |at: usize, is_period: fn(&str) -> bool| {
        is_period(top.text(at)) && holds_only(below, at, |text| !is_period(text))
    };
    let periods =
        (0..top.width()).filter(|&at| names_other(at, is_date) || names_other(at, is_year));
    let is_sure = match Vec::from_iter(periods)[..] {
        [] => false,
        // An amount may happen to look like a year, but not where no other is whole.
        [only] => below.len() >= TELLING_VALUES && names_other(only, is_digits),
        _ => true,
    };
    is_sure || (counts_up(top) && !below.iter().any(counts_up))
}

/// Whether a label is followed by numbers such as 0, 1, 2, 3.
fn counts_up(row: &Row) -> bool {
    let numbers: Vec<Option<u32>> = row.texts().skip(1).map(|text| text.parse().ok()).collect();
    let is_step = |pair: &[Option<u32>]| pair[0].is_some() && pair[0] < pair[1];
    numbers.len() >= TELLING_VALUES && numbers.windows(2).all(is_step)
}

/// A value in the first row that is seldom a name: a figure, an address, or a code like those below.
fn unlikely_name<'a>(top: &'a Row, below: &[Row]) -> Option<&'a str> {
    let is_code = |at: usize| {
        let is_alike = |row: &Row| {
            row.text(at).len() == top.text(at).len() && row.text(at).contains(char::is_numeric)
        };
        below.len() > 1 && is_alike(top) && below.iter().all(is_alike)
    };
    let is_value = |&at: &usize| is_figure(top.text(at)) || is_address(top.text(at)) || is_code(at);
    (0..top.width()).find(is_value).map(|at| top.text(at))
}

/// Whether the first row is data beyond doubt. A number can name a column of numbers, but a date
/// does not name a column of dates, nor a word a column in which it comes again.
fn is_like_the_rest(top: &Row, below: &[Row]) -> bool {
    let tests: [fn(&str) -> bool; 3] = [is_date, is_uuid, is_address];
    (0..top.width()).any(|at| {
        let text = top.text(at);
        let is_repeated = is_word(text) && values(below, at).any(|other| other == text);
        let decimals =
            text.split_once('.').filter(|_| is_plain_value(text)).map_or(0, |it| it.1.len());
        let is_measured = decimals > MAX_DECIMALS_IN_NAME && !is_date(text);
        is_repeated
            || is_measured
            || tests.iter().any(|test| test(text) && holds_only(below, at, test))
    })
}

fn has_header(grid: &Grid, head: &[Row], reading: &Reading) -> Result<bool> {
    let Some((top, below)) = head.split_first() else { return Ok(false) };
    match (&grid.heading, reading.options().header) {
        (Heading::Known(_), _) => return Ok(false),
        (_, Some(given)) => return Ok(given),
        (Heading::Present, _) => return Ok(true),
        _ => {}
    }
    let (stated, line) = (&reading.with.columns, reading.place(top.line));
    let is_named = |column: &StatedColumn| {
        top.texts().any(|text| is_same_name(&column_name(text), &column.name))
    };
    let (value, stands_out) = (unlikely_name(top, below), stands_out(head));
    let is_usual = grid.heading == Heading::Usual;
    let (yes, no) = (("header", "yes", "if it is the header"), ("header", "no", "if it is data"));
    // A range such as `18-24` is as often a name as a value.
    let is_range = |text: &str| is_figure(text) && !is_plain_value(text);
    let is_likely_data = !stands_out && value.is_some_and(|text| !is_range(text));
    let answers = if is_likely_data { [no, yes] } else { [yes, no] };
    let is_header = match (stated.is_empty(), value) {
        (false, _) if stated.iter().all(is_named) => true,
        (_, None) if stands_out && top.width() > 1 => true,
        (true, _) if grid.heading == Heading::Unknown => {
            let question = format!("{line} may be a header, a row of several columns or one value");
            let list = format!("for one value a line, name the column: {}(id)", reading.with.name);
            return Err(reading.ask(question, &answers).with_detail(list));
        }
        _ if !is_usual => false,
        _ if stands_out || names_periods(top, below) => true,
        (true, None) => true,
        (false, Some(_)) => false,
        (true, Some(_)) if is_likely_data && is_like_the_rest(top, below) => {
            reading.note(format!("{line} taken as data, so there is no header"));
            false
        }
        (true, Some(value)) => {
            let question = format!("{line} has {}, so it may be data and no header", cited(value));
            return Err(reading.ask(question, &answers));
        }
        (false, None) => {
            let question = format!("{line} has other names than those given, so it may be data");
            return Err(reading.ask(question, &answers));
        }
    };
    let is_plain_to_see = is_usual && stated.is_empty() && stands_out && value.is_none();
    if is_header && !is_plain_to_see {
        reading.note(format!("{line} taken as the header"));
    }
    Ok(is_header)
}

/// The names of groups may stand above those of the columns, and units or answers below them.
fn refuse_second_header(head: &[Row], reading: &Reading) -> Result<()> {
    let [upper, lower, below @ ..] = head else { return Ok(()) };
    if is_after_skip(lower, reading) {
        return Ok(());
    }
    let names_more = reading.options().lines.is_none() && names_unnamed_columns(head);
    let is_second = names_more || is_unlike_the_rest(lower, below);
    // Among dozens of answers to a survey, one may be a number.
    let is_wordy =
        TELLING_VALUES * lower.texts().filter(|it| is_plain_value(it)).count() < lower.filled();
    if !is_second || !is_wordy || lower.has_same_texts(upper) {
        return Ok(());
    }
    let question = format!("{} both look like a header", reading.span(upper.line, lower.line));
    let last = reading.options().lines.as_ref().map(|lines| *lines.end());
    let last = last.filter(|&last| last < u32::MAX).map_or(String::new(), |it| it.to_string());
    let (from_lower, lower_line) = (format!("{}-{last}", lower.line), lower.line.to_string());
    let mut answers = [
        ("skip", &*lower_line, "for the upper"),
        ("lines", &*from_lower, "for the lower"),
        ("header", "yes", "if the lower is data"),
    ];
    let names = |row: &Row| row.texts().filter(|it| !it.is_empty()).collect::<HashSet<_>>().len();
    if names(lower) > names(upper) || (names_more && names(lower) == names(upper)) {
        answers.swap(0, 1);
    }
    Err(reading.ask(question, &answers))
}

/// A row that leaves most columns unnamed is more likely a title.
fn refuse_sparse_header(head: &[Row], reading: &Reading) -> Result<()> {
    let words = |row: &&Row| row.texts().filter(|text| is_word(text)).count();
    let block = head.chunk_by(|_, below| below.gap == 0).next().unwrap_or_default();
    let fullest = block.iter().take(NAMES_WITHIN_ROWS).rev().max_by_key(words);
    let Some(fullest) = fullest.filter(|row| words(row) > 2 * head[0].filled()) else {
        return Ok(());
    };
    if reading.options().lines.is_some()
        || head.get(1).is_some_and(|next| is_after_skip(next, reading))
    {
        return Ok(());
    }
    let (top, below) = (reading.place(head[0].line), reading.place(fullest.line));
    let (from_there, when) = (format!("{}-", fullest.line), format!("if {below} is the header"));
    let answers = [("lines", &*from_there, &*when), ("header", "yes", "if it is the header")];
    Err(reading.ask(format!("{top} names few of the columns, so it may be a title"), &answers))
}

/// Whoever left out the line below the header has said which row the header is.
fn is_after_skip(second: &Row, reading: &Reading) -> bool {
    !reading.options().includes(second.line - 1)
}

/// Whether the second row fills a gap in the first.
fn names_unnamed_columns(head: &[Row]) -> bool {
    let (upper, lower) = (&head[0], &head[1]);
    let pairs = (0..lower.width()).map(|at| (upper.text(at), lower.text(at)));
    // Labels of rows often go without a name.
    let labels = if stands_out(&head[1..]) { 0 } else { 1 };
    let mut pairs = pairs.skip_while(|pair| *pair == ("", "")).skip(labels);
    pairs.any(|(above, below)| above.is_empty() && !below.is_empty())
}

/// Whether a row has a unit where figures follow, or lacks the key that every other row has.
fn is_unlike_the_rest(row: &Row, below: &[Row]) -> bool {
    let is_unit = |text: &str| {
        let says_something = text.contains(|c: char| c.is_alphabetic() || !"-–—?.*".contains(c));
        is_word(text) && says_something && !text.eq_ignore_ascii_case("n/a")
    };
    let has_units = (0..row.width()).any(|at| {
        is_unit(row.text(at)) && values(below, at).count() > 1 && holds_only(below, at, is_figure)
    });
    let lacks_key = row.text(0).is_empty() && below.iter().all(|other| is_figure(other.text(0)));
    let is_new = |at: usize| values(below, at).all(|other| other != row.text(at));
    let repeats_a_word = row.texts().filter(|text| *text == row.first_text()).count() > 1;
    has_units || (below.len() > 1 && lacks_key && repeats_a_word && (0..row.width()).all(is_new))
}
