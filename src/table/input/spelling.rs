//! How a column writes its numbers and dates. An option settles it, or else the column's own values,
//! or else those of the rest of the file. What is still open is asked.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::convert::Spelling;
use super::date::{Order, USUAL_FIRST_YEAR};
use super::names::spelled;
use super::number::{self, Mark};
use super::reading::{Answer, Reading, cited};
use super::row::Row;
use super::survey::{Example, Survey};
use crate::error::{Error, Result};

/// Plans reach this far ahead. A later date with a short year is more often from the last century.
const YEARS_AHEAD: i16 = 10;

/// What the whole file shows.
pub struct Conventions<'a> {
    surveys: &'a [Survey],
    has_semicolons: bool,
    /// The mark that its numbers prove, if none proves the other.
    mark: Option<Mark>,
}

impl<'a> Conventions<'a> {
    /// `margins` are the title and the notes, whose sentences may hold numbers too.
    pub fn new(surveys: &'a [Survey], margins: &[Row], has_semicolons: bool) -> Self {
        let columns = surveys.iter().filter(|survey| survey.holds_numbers());
        let mut marks: Vec<Mark> = columns.filter_map(|it| own_mark(it, has_semicolons)).collect();
        marks.extend(margins.iter().flat_map(Row::texts).flat_map(marks_in_sentence));
        let mark = marks.first().copied().filter(|first| marks.iter().all(|mark| mark == first));
        Self { surveys, has_semicolons, mark }
    }

    pub fn spelling(&self, survey: &Survey, name: &str, reading: &Reading) -> Result<Spelling> {
        let options = reading.options();
        let ask = |Example { line, text }: &Example, doubt: &str, answers: &[Answer<'_>]| {
            let place = reading.place(*line);
            reading.ask(format!("{} in {} ({place}) {doubt}", cited(text), spelled(name)), answers)
        };
        let mark = options.decimal.map_or_else(|| self.mark(survey, &ask), Ok)?;
        let order = options.dates.map_or_else(|| self.order(survey, &ask), Ok)?;
        let first_year = options.first_year.map_or_else(|| first_year(survey, order, &ask), Ok)?;
        Ok(Spelling { mark, order, first_year })
    }

    fn mark(&self, survey: &Survey, ask: &Ask<'_>) -> Result<Mark> {
        // Where no semicolons vouch for it, a `1,2` elsewhere is too little to make `1.234` a thousand.
        let is_doubtful = self.mark == Some(Mark::Comma) && !self.has_semicolons;
        let elsewhere = self.mark.filter(|_| !is_doubtful);
        if let Some(mark) = own_mark(survey, self.has_semicolons).or(elsewhere) {
            return Ok(mark);
        }
        let are_both_allowed = Mark::ALL.iter().all(|&mark| survey.numbers.allows(mark as usize));
        let example = survey.numbers.ambiguous.as_ref();
        let Some(example) = example.filter(|_| survey.holds_numbers() && are_both_allowed) else {
            return Ok(Mark::Point);
        };
        let is_as_programs_write = !survey.is_rewritten[Mark::Point as usize];
        if is_as_programs_write && !self.has_semicolons && !is_doubtful {
            return Ok(Mark::Point);
        }
        let mut answers = [
            ("decimal", "point", "if 1,234.5 is its style"),
            ("decimal", "comma", "if 1.234,5 is its style"),
        ];
        if self.has_semicolons || is_doubtful {
            answers.reverse();
        }
        Err(ask(example, "may have a decimal mark or a thousands separator", &answers))
    }

    fn order(&self, survey: &Survey, ask: &Ask<'_>) -> Result<Order> {
        let allows = |survey: &Survey, order: Order| survey.dates.allows(order as usize);
        let own: Vec<Order> = Order::ALL.into_iter().filter(|&it| allows(survey, it)).collect();
        let columns = self.surveys.iter().filter(|other| other.holds_dates());
        let mut shared = own.clone();
        shared.retain(|&order| columns.clone().all(|other| allows(other, order)));
        let orders = if shared.is_empty() { own } else { shared };
        let example = survey.dates.ambiguous.as_ref();
        let Some(example) = example.filter(|_| survey.holds_dates() && orders.len() > 1) else {
            return Ok(orders.first().copied().unwrap_or(Order::DayFirst));
        };
        let answer = |order: &Order| match order {
            Order::DayFirst => ("dates", "dmy", "for the day first"),
            Order::MonthFirst => ("dates", "mdy", "for the month first"),
            Order::YearFirst => ("dates", "ymd", "for the year first"),
        };
        let mut answers: Vec<Answer<'_>> = orders.iter().map(answer).collect();
        // American programs write 3/4/2026, where others pad it to 04/03/2026.
        let is_unpadded = example.text.split('/').take(2).any(|number| number.len() == 1);
        if is_unpadded && !self.has_semicolons {
            answers.sort_by_key(|&(_, order, _)| order != "mdy");
        }
        Err(ask(example, "does not show which number is the day", &answers))
    }
}

type Ask<'a> = dyn Fn(&Example, &str, &[Answer<'_>]) -> Error + 'a;

/// The mark that a column's own values prove.
fn own_mark(survey: &Survey, has_semicolons: bool) -> Option<Mark> {
    match Mark::ALL.map(|mark| survey.numbers.allows(mark as usize)) {
        [true, false] => Some(Mark::Point),
        [false, true] => Some(Mark::Comma),
        [false, false] => None,
        [true, true] => {
            // Beside 776, `6,718` is a count. Fractions would not all have three digits or none.
            let has_commas =
                survey.numbers.ambiguous.as_ref().is_some_and(|it| it.text.contains(','));
            (has_commas && survey.has_bare_integers && !has_semicolons).then_some(Mark::Point)
        }
    }
}

/// The marks that go with numbers of two groups or more, such as `5,317,751`.
fn marks_in_sentence(text: &str) -> impl Iterator<Item = Mark> {
    let words = text.split(|c: char| !c.is_ascii_digit() && c != ',' && c != '.');
    words.map(|word| word.trim_matches([',', '.'])).filter_map(|word| {
        let has_groups = word.matches([',', '.']).count() > 1;
        Mark::ALL.into_iter().find(|&mark| has_groups && number::parse(word, mark).is_some())
    })
}

fn first_year(survey: &Survey, order: Order, ask: &Ask<'_>) -> Result<i16> {
    let this_year = TimeZone::UTC.to_datetime(Timestamp::now()).year();
    match &survey.latest_short_years[order as usize] {
        Some((year, example)) if *year > this_year + YEARS_AHEAD && survey.holds_dates() => {
            let past = format!("{}-{this_year}", this_year - 99);
            let usual = format!("{USUAL_FIRST_YEAR}-{}", USUAL_FIRST_YEAR + 99);
            let (earlier, later) = (format!("for {}", year - 100), format!("for {year}"));
            let answers = [("years", &*past, &*earlier), ("years", &*usual, &*later)];
            Err(ask(example, "does not show its century", &answers))
        }
        _ => Ok(USUAL_FIRST_YEAR),
    }
}
