//! Dates that are stored as text: how far they reach, and whether the day or the month comes first.

use jiff::civil::Date;
use serde::Serialize;

use crate::table::input::date::{Order, parse};

/// A column whose first values hold no date is not looked at further.
const MAX_TRIES: u64 = 20;

#[derive(Default)]
pub struct Dates {
    tries: u64,
    rows: u64,
    /// The rows that are dates in either order or in both.
    dated_rows: u64,
    day_first: Option<Reading>,
    month_first: Option<Reading>,
    needs_order: bool,
}

/// The rows that are dates in one order.
#[derive(Clone, Copy)]
struct Reading {
    rows: u64,
    first: Date,
    last: Date,
}

#[derive(Clone, Debug, Serialize)]
pub struct TextDates {
    /// `None` where the text leaves no doubt, as `2026-01-02` does.
    pub order: Option<DateOrder>,
    /// `None` where it depends on an order that is not known.
    pub range: Option<[String; 2]>,
}

#[derive(Clone, Copy, Debug)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    Either,
    Mixed,
}

impl Dates {
    pub fn add(&mut self, value: &str, rows: u64) {
        if self.dated_rows == 0 && self.tries >= MAX_TRIES {
            return;
        }
        (self.tries, self.rows) = (self.tries + 1, self.rows + rows);
        // `21-02-11` may start with its year, is of any century, and is as likely a bank's code.
        let has_year = value.split(|c: char| !c.is_ascii_digit()).any(|run| run.len() >= 4);
        let Some(moment) = parse(value.trim()).filter(|_| has_year) else { return };
        self.dated_rows += rows;
        self.needs_order |= moment.needs_order;
        let readings =
            [(Order::DayFirst, &mut self.day_first), (Order::MonthFirst, &mut self.month_first)];
        for (order, reading) in readings {
            let Some(date) = moment.date(order) else { continue };
            let so_far = reading.get_or_insert(Reading { rows: 0, first: date, last: date });
            so_far.rows += rows;
            (so_far.first, so_far.last) = (so_far.first.min(date), so_far.last.max(date));
        }
    }

    /// `None` unless four rows in five are dates.
    pub fn summary(&self) -> Option<TextDates> {
        if self.dated_rows * 5 <= self.rows * 4 {
            return None;
        }
        let fits_all = |reading: &Reading| reading.rows == self.dated_rows;
        let (order, reading) =
            match (self.day_first.filter(fits_all), self.month_first.filter(fits_all)) {
                (reading, _) if !self.needs_order => (None, reading),
                (Some(_), Some(_)) => (Some(DateOrder::Either), None),
                (None, None) => (Some(DateOrder::Mixed), None),
                (reading, None) => (Some(DateOrder::DayFirst), reading),
                (None, reading) => (Some(DateOrder::MonthFirst), reading),
            };
        let range = reading.map(|it| [it.first.to_string(), it.last.to_string()]);
        Some(TextDates { order, range })
    }
}
