//! What a column's values show: its type, and how the file writes numbers and dates.
//!
//! Digits become `bigint`. The server then refuses to compare them with a text column, whereas as
//! text `7` would silently miss a `007` whose zeros a spreadsheet dropped, and 10 sort before 9.

use tokio_postgres::types::Type;

use super::convert::{Spelling, is_uuid};
use super::date::{self, Order};
use super::grid::{Cell, Grid};
use super::number::{self, Mark};
use super::reading::{Reading, cited};
use super::spelled;
use super::sql_type::SqlType;
use crate::error::Result;

/// A column that has shown only words so far is text, and no more need be said of it.
const WORDS_TO_GIVE_UP: u64 = 100;

#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub cell: Cell,
    pub text: &'a str,
    pub line: u32,
    pub was_padded: bool,
}

/// A value to cite, and its line.
type Witness = Option<(u32, String)>;

fn witness(first: &mut Witness, sample: Sample<'_>) {
    first.get_or_insert_with(|| (sample.line, sample.text.chars().take(50).collect()));
}

/// Two ways to read a column: point or comma, and day or month first.
#[derive(Default)]
struct Ways {
    /// How many values at least one way can read.
    read: u64,
    /// For each way, the first value that only the other can read.
    against: [Witness; 2],
    /// The first value that neither can.
    misfit: Witness,
    /// The first value to which they give different meanings.
    open: Witness,
}

impl Ways {
    fn add<T: PartialEq>(&mut self, meanings: [Option<T>; 2], sample: Sample<'_>) {
        self.read += u64::from(meanings.iter().any(Option::is_some));
        match meanings {
            [None, None] => witness(&mut self.misfit, sample),
            [None, _] => witness(&mut self.against[0], sample),
            [_, None] => witness(&mut self.against[1], sample),
            [one, other] if one != other => witness(&mut self.open, sample),
            _ => {}
        }
    }

    /// The way that some value proves, if none proves the other.
    fn proven<'a>(columns: impl Iterator<Item = &'a Self> + Clone) -> Option<usize> {
        let is_refuted = |way: usize| columns.clone().any(|ways| ways.against[way].is_some());
        (is_refuted(0) != is_refuted(1)).then(|| usize::from(is_refuted(0)))
    }

    fn obstacle(&self, way: usize) -> Option<&(u32, String)> {
        self.misfit.as_ref().or(self.against[way].as_ref())
    }
}

#[derive(Default)]
pub struct Survey {
    known: Option<SqlType>,
    values: u64,
    booleans: u64,
    uuids: u64,
    numbers: Ways,
    /// For each mark, whether some value is no `bigint`, and whether some value is rewritten.
    has_fractions: [bool; 2],
    is_rewritten: [bool; 2],
    currency: Option<char>,
    /// Numbers that a word or a sign follows.
    measures: u64,
    /// The first number that a spreadsheet may have rounded from a long key.
    rounded: Witness,
    dates: Ways,
    serials: u64,
    needs_order: bool,
    short_year: Witness,
    has_times: bool,
    /// The first date with a zone, and the first without.
    zones: [Witness; 2],
}

impl Survey {
    pub fn new(known: Option<SqlType>) -> Self {
        Self { known, ..Self::default() }
    }

    fn may_be(&self, types: &[Type]) -> bool {
        self.known
            .as_ref()
            .is_none_or(|known| known.scalar().is_some_and(|known| types.contains(known)))
    }

    fn holds_numbers(&self) -> bool {
        self.may_be(&[
            Type::INT2,
            Type::INT4,
            Type::INT8,
            Type::NUMERIC,
            Type::FLOAT4,
            Type::FLOAT8,
        ]) && (self.known.is_some() || self.numbers.misfit.is_none())
    }

    fn holds_dates(&self) -> bool {
        self.may_be(&[Type::DATE, Type::TIMESTAMP, Type::TIMESTAMPTZ])
            && (self.known.is_some() || self.dates.misfit.is_none())
    }

    pub fn add(&mut self, sample: Sample<'_>) {
        let text = sample.text;
        if text.is_empty() {
            return;
        }
        self.values += 1;
        self.booleans += u64::from(
            sample.cell != Cell::Text
                && ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(text)),
        );
        self.uuids += u64::from(is_uuid(text));
        self.serials += u64::from(date::is_serial(text));
        let is_early = self.values <= WORDS_TO_GIVE_UP;
        if is_early || self.numbers.read > 0 {
            self.add_number(sample);
        }
        if is_early || self.dates.read > 0 {
            self.add_date(sample);
        }
    }

    fn add_number(&mut self, sample: Sample<'_>) {
        let Sample { cell, text, .. } = sample;
        let is_inferred = self.known.is_none();
        let read = |mark| match cell {
            Cell::Number => {
                Some(number::Number { plain: text.into(), currency: None, is_code: false })
            }
            Cell::Text if is_inferred => None,
            _ => number::parse(text, mark).filter(|number| !(is_inferred && number.is_code)),
        };
        let mut numbers = [Mark::Point, Mark::Comma].map(read);
        // Amounts in several currencies do not add up.
        if let Some(sign) = numbers.iter().flatten().find_map(|number| number.currency)
            && *self.currency.get_or_insert(sign) != sign
        {
            numbers = [None, None];
        }
        for (way, number) in numbers.iter().enumerate() {
            let Some(number) = number else { continue };
            let is_integer = number.plain.parse::<i64>().is_ok();
            self.has_fractions[way] |= !is_integer;
            self.is_rewritten[way] |= !number.plain.eq_ignore_ascii_case(text);
            let is_short = !is_integer && text.contains(['e', 'E']);
            if is_short && number::digits(&number.plain).0 > 11 {
                witness(&mut self.rounded, sample);
            }
        }
        if cell == Cell::Written && self.values <= WORDS_TO_GIVE_UP {
            let amount = text.trim_end_matches(|c: char| c.is_alphabetic() || c == '%');
            let is_amount = |mark| number::parse(amount.trim(), mark).is_some();
            let has_unit = (1..=3).contains(&(text.len() - amount.len()));
            self.measures +=
                u64::from(has_unit && (is_amount(Mark::Point) || is_amount(Mark::Comma)));
        }
        self.numbers.add(numbers.map(|number| Some(number?.plain)), sample);
    }

    fn add_date(&mut self, sample: Sample<'_>) {
        let Some(moment) = date::parse(sample.text) else {
            return witness(&mut self.dates.misfit, sample);
        };
        self.dates
            .add([Order::DayFirst, Order::MonthFirst].map(|order| moment.date(order)), sample);
        self.needs_order |= moment.needs_order;
        self.has_times |= moment.time.is_some();
        witness(&mut self.zones[usize::from(moment.zone.is_none())], sample);
        if moment.has_short_year {
            witness(&mut self.short_year, sample);
        }
    }

    /// An option settles it, or else this column's values, or else those of the file's others.
    pub fn spelling(
        &self,
        name: &str,
        all: &[Self],
        grid: &Grid,
        reading: &Reading<'_>,
    ) -> Result<Spelling> {
        let ask = |(line, text): &(u32, String), doubt: &str, key, choices: [(&str, &str); 2]| {
            let place = reading.span(*line, *line);
            let message = format!("{} in {} ({place}) {doubt}", cited(text), spelled(name));
            Err(reading.ambiguous(message, key, &choices))
        };
        let numbers = all.iter().filter(|other| other.holds_numbers()).map(|other| &other.numbers);
        let is_plain = |(_, text): &(u32, String)| !text.contains(',') && !grid.has_semicolons;
        // Where no semicolons vouch for it, a `1,2` elsewhere is too little to make `1.234` a thousand.
        let elsewhere = Ways::proven(numbers);
        let is_doubtful = elsewhere == Some(Mark::Comma as usize) && !grid.has_semicolons;
        let way = Ways::proven([&self.numbers].into_iter()).or(elsewhere.filter(|_| !is_doubtful));
        let mark = reading.options.decimal.or(way.map(|way| [Mark::Point, Mark::Comma][way]));
        let is_torn = |ways: &Ways| ways.against.iter().all(Option::is_some);
        if let Some(open) = &self.numbers.open
            && mark.is_none()
            && self.holds_numbers()
            && !is_torn(&self.numbers)
            && (!is_plain(open) || self.is_rewritten[0] || is_doubtful)
        {
            let choices = [("point", "if 1,234.5 is its style"), ("comma", "if 1.234,5 is")];
            return ask(
                open,
                "may have a decimal mark or a thousands separator",
                "decimal",
                choices,
            );
        }

        let dates = all.iter().filter(|other| other.holds_dates()).map(|other| &other.dates);
        let way = Ways::proven([&self.dates].into_iter()).or_else(|| Ways::proven(dates));
        let order = way.map(|way| [Order::DayFirst, Order::MonthFirst][way]);
        let open = self.dates.open.as_ref().filter(|_| order.is_none());
        if let Some(open) = self.short_year.as_ref().or(open)
            && reading.options.dates.is_none()
            && self.holds_dates()
            && !is_torn(&self.dates)
        {
            let choices = [("dmy", "for the day first"), ("mdy", "for the month first")];
            return ask(open, "does not show which number is the day", "dates", choices);
        }
        let order = reading.options.dates.or(order).unwrap_or(Order::DayFirst);
        Ok(Spelling { mark: mark.unwrap_or(Mark::Point), order })
    }

    /// The column's type. It notes what is converted, and what keeps numbers or dates as text.
    pub fn conclude(&self, name: &str, spelling: Spelling, reading: &mut Reading<'_>) -> SqlType {
        let (mark, order) = (spelling.mark as usize, spelling.order as usize);
        let mixed_zones = self.zones[0].as_ref().and(self.zones[1].as_ref());
        let (no_number, no_date) =
            (self.numbers.obstacle(mark), self.dates.obstacle(order).or(mixed_zones));
        let kind = self.known.clone().unwrap_or_else(|| {
            SqlType::from(match self.values {
                0 => Type::TEXT,
                all if self.booleans == all => Type::BOOL,
                all if self.uuids == all => Type::UUID,
                _ if no_number.is_none() && self.has_fractions[mark] => Type::NUMERIC,
                _ if no_number.is_none() => Type::INT8,
                _ if no_date.is_some() => Type::TEXT,
                _ if self.zones[0].is_some() => Type::TIMESTAMPTZ,
                _ if self.has_times => Type::TIMESTAMP,
                _ => Type::DATE,
            })
        });
        if kind.scalar() == Some(&Type::TEXT) {
            let is_most = |count: u64| 2 * count >= self.values;
            let is_measured = self.measures == self.values.min(WORDS_TO_GIVE_UP);
            let obstacle = no_date.filter(|_| is_most(self.dates.read));
            let obstacle =
                obstacle.or(no_number.filter(|_| is_most(self.numbers.read) || is_measured));
            if let Some((line, text)) = obstacle.filter(|_| self.known.is_none()) {
                reading.note_value(
                    &format!("kept as text because of {}", cited(text)),
                    name,
                    *line,
                );
            }
        } else if self.holds_numbers() {
            if self.is_rewritten[mark] {
                reading.note_column(
                    ["numbers read as 1,234.5", "numbers read as 1.234,5"][mark],
                    name,
                );
            }
            if self.currency.is_some() {
                reading.note_column("currency signs dropped", name);
            }
            let is_dated =
                |word: &str| ["date", "day", "datum", "at"].contains(&&*word.to_lowercase());
            if self.known.is_none()
                && self.serials == self.values
                && name.split([' ', '_']).any(is_dated)
            {
                reading.note_column("numbers that may be a spreadsheet's dates", name);
            }
            if let Some((line, _)) = self.rounded {
                reading.note_value("a spreadsheet may have lost the last digits", name, line);
            }
        } else if self.holds_dates() && self.serials > 0 {
            reading.note_column("numbers read as a spreadsheet's days since 1900", name);
        } else if self.holds_dates() && self.needs_order {
            reading.note_column(["dates read day first", "dates read month first"][order], name);
        }
        kind
    }
}
