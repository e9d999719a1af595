//! Dates that are stored as text: how far they reach, and whether the day or the month comes first.

use jiff::civil::Date;
use serde::Serialize;

use crate::table::input::date::{Order, parse};

/// A column whose first values hold no date is not looked at further.
const PATIENCE: u32 = 20;

#[derive(Default)]
pub struct Dates {
    tries: u32,
    rows: u64,
    /// With the day first and with the month first: the rows that are dates, and their ends.
    readings: [Option<(u64, Date, Date)>; 2],
    /// The rows that are dates in either order or in both.
    dated: u64,
    needs_order: bool,
}

#[derive(Debug, Serialize)]
pub struct TextDates {
    /// `None` where the text leaves no doubt, as `2026-01-02` does.
    pub order: Option<&'static str>,
    /// `None` where it depends on an order that is not known.
    pub range: Option<[String; 2]>,
}

impl Dates {
    pub fn is_open(&self) -> bool {
        self.dated > 0 || self.tries < PATIENCE
    }

    /// Takes in `rows` rows that hold `value`.
    pub fn add(&mut self, value: &str, rows: u64) {
        (self.tries, self.rows) = (self.tries.saturating_add(1), self.rows + rows);
        // `21-02-11` may start with its year, is of any century, and is as likely a bank's code.
        let has_year = value.split(|c: char| !c.is_ascii_digit()).any(|run| run.len() >= 4);
        let Some(moment) = parse(value.trim()).filter(|_| has_year) else { return };
        self.dated += rows;
        self.needs_order |= moment.needs_order;
        for (order, reading) in [Order::DayFirst, Order::MonthFirst].iter().zip(&mut self.readings)
        {
            let Some(date) = moment.date(*order) else { continue };
            let (before, first, last) = reading.unwrap_or((0, date, date));
            *reading = Some((before + rows, first.min(date), last.max(date)));
        }
    }

    pub fn summary(&self) -> Option<TextDates> {
        let fits = |reading: &(u64, Date, Date)| reading.0 == self.dated;
        let (order, reading) = match self.readings.map(|it| it.filter(fits)) {
            _ if self.dated * 5 <= self.rows * 4 => return None,
            [reading, _] if !self.needs_order => (None, reading),
            [Some(_), Some(_)] => (Some("day or month first"), None),
            [None, None] => (Some("some day first and some month first"), None),
            [reading, None] => (Some("day first"), reading),
            [None, reading] => (Some("month first"), reading),
        };
        let range = reading.map(|(_, first, last)| [first.to_string(), last.to_string()]);
        Some(TextDates { order, range })
    }
}
