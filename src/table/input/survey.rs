//! What a column's values show: its type, and how the file writes numbers and dates.
//!
//! Digits become `bigint`. The server then refuses to compare them with a text column, whereas as
//! text `7` would silently miss a `007` whose zeros a spreadsheet dropped, and 10 sort before 9.

use std::collections::HashMap;

use tokio_postgres::types::Type;

use super::convert::Spelling;
use super::date::{self, Order};
use super::number::{self, Mark, Number, is_digits};
use super::reading::{Reading, cited};
use super::row::{CellKind, is_uuid};
use super::sql_type::SqlType;

/// A column that has shown only words so far is text, and no more need be said of it.
const WORDS_TO_GIVE_UP: u64 = 100;
/// A spreadsheet shows a number with more digits than this as `1.23457E+11`.
const DIGITS_SHOWN_IN_FULL: usize = 11;
/// A column with more different values holds no versions.
const MAX_VERSIONS: usize = 1000;

const NUMBER_TYPES: [Type; 7] =
    [Type::INT2, Type::INT4, Type::INT8, Type::NUMERIC, Type::FLOAT4, Type::FLOAT8, Type::MONEY];
const DATE_TYPES: [Type; 3] = [Type::DATE, Type::TIMESTAMP, Type::TIMESTAMPTZ];

#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub kind: CellKind,
    pub text: &'a str,
    pub line: u32,
}

/// A value to cite.
pub struct Example {
    pub line: u32,
    pub text: String,
}

fn keep_first(first: &mut Option<Example>, Sample { line, text, .. }: Sample<'_>) {
    first.get_or_insert_with(|| Example { line, text: text.chars().take(50).collect() });
}

/// The ways to read a column: with each [`Mark`], or in each [`Order`].
pub struct Ways<const N: usize> {
    /// How many values at least one way can read.
    read: u64,
    /// For each way, the first value that only others can read.
    against: [Option<Example>; N],
    /// The first value that none can.
    misfit: Option<Example>,
    /// The first value to which they give different meanings.
    pub ambiguous: Option<Example>,
}

impl<const N: usize> Default for Ways<N> {
    fn default() -> Self {
        Self { read: 0, against: [const { None }; N], misfit: None, ambiguous: None }
    }
}

impl<const N: usize> Ways<N> {
    fn add<T: PartialEq>(&mut self, meanings: [Option<T>; N], sample: Sample<'_>) {
        let Some(first) = meanings.iter().flatten().next() else {
            return keep_first(&mut self.misfit, sample);
        };
        self.read += 1;
        for (meaning, against) in meanings.iter().zip(&mut self.against) {
            match meaning {
                None => keep_first(against, sample),
                Some(meaning) if meaning != first => keep_first(&mut self.ambiguous, sample),
                Some(_) => {}
            }
        }
    }

    /// Whether no value speaks against this way.
    pub fn allows(&self, way: usize) -> bool {
        self.against[way].is_none()
    }

    fn obstacle(&self, way: usize) -> Option<&Example> {
        self.misfit.as_ref().or(self.against[way].as_ref())
    }
}

/// Finds `2.1` beside `2.10`: two versions, which as numbers would become one.
#[derive(Default)]
struct Versions {
    /// Each number in hundredths, and how many decimals it was first written with.
    decimals: HashMap<u32, usize>,
    clash: Option<Example>,
    /// By a value that only an amount can be, such as `2.05`.
    is_ruled_out: bool,
}

impl Versions {
    fn add(&mut self, sample: Sample<'_>) {
        if self.is_ruled_out || is_digits(sample.text) {
            return;
        }
        let parts = sample.text.split_once('.').filter(|(major, minor)| {
            let is_padded = minor.len() > 1 && minor.starts_with('0');
            is_digits(major)
                && major.len() <= 4
                && is_digits(minor)
                && minor.len() <= 2
                && !is_padded
        });
        let hundredths =
            parts.and_then(|(major, minor)| format!("{major}{minor:0<2}").parse().ok());
        let is_plausible = sample.kind == CellKind::Written && self.decimals.len() < MAX_VERSIONS;
        match parts.zip(hundredths).filter(|_| is_plausible) {
            Some(((_, minor), hundredths)) => {
                if *self.decimals.entry(hundredths).or_insert(minor.len()) != minor.len() {
                    keep_first(&mut self.clash, sample);
                }
            }
            None => *self = Self { is_ruled_out: true, ..Self::default() },
        }
    }
}

#[derive(Default)]
pub struct Survey {
    known: Option<SqlType>,
    values: u64,
    booleans: u64,
    uuids: u64,
    pub numbers: Ways<2>,
    /// For each mark, whether some value is no `bigint`, and whether some value is rewritten.
    has_fractions: [bool; 2],
    pub is_rewritten: [bool; 2],
    /// Whether some value has neither a point nor a comma.
    pub has_bare_integers: bool,
    currency: Option<char>,
    /// Numbers that a word or a sign follows.
    measures: u64,
    /// The first number that a spreadsheet may have rounded from a long key.
    rounded: Option<Example>,
    versions: Versions,
    pub dates: Ways<3>,
    serials: u64,
    needs_order: bool,
    /// For each order, the latest date with a year of two digits.
    pub latest_short_years: [Option<(i16, Example)>; 3],
    has_times: bool,
    has_nanoseconds: bool,
    first_with_zone: Option<Example>,
    first_without_zone: Option<Example>,
}

impl Survey {
    pub fn new(known: Option<SqlType>) -> Self {
        Self { known, ..Self::default() }
    }

    fn holds<const N: usize>(&self, types: &[Type], ways: &Ways<N>) -> bool {
        match &self.known {
            Some(known) => known.scalar().is_some_and(|known| types.contains(known)),
            None => ways.misfit.is_none(),
        }
    }

    pub fn holds_numbers(&self) -> bool {
        self.holds(&NUMBER_TYPES, &self.numbers)
    }

    pub fn holds_dates(&self) -> bool {
        self.holds(&DATE_TYPES, &self.dates)
    }

    pub fn add(&mut self, sample: Sample<'_>) {
        let text = sample.text;
        if text.is_empty() {
            return;
        }
        self.values += 1;
        let is_boolean = ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(text));
        self.booleans += u64::from(is_boolean && sample.kind != CellKind::Text);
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
        let Sample { kind, text, .. } = sample;
        let is_inferred = self.known.is_none();
        let read = |mark| match kind {
            CellKind::Number => Some(Number { plain: text.into(), currency: None, is_code: false }),
            CellKind::Text if is_inferred => None,
            _ => number::parse(text, mark).filter(|number| !(is_inferred && number.is_code)),
        };
        let mut numbers = Mark::ALL.map(read);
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
            self.has_bare_integers |= is_integer && !text.contains([',', '.']);
            let has_exponent = !is_integer && text.contains(['e', 'E']);
            if has_exponent && number::digits(&number.plain).0 > DIGITS_SHOWN_IN_FULL {
                keep_first(&mut self.rounded, sample);
            }
        }
        if kind == CellKind::Written && self.values <= WORDS_TO_GIVE_UP {
            let amount = text.trim_end_matches(|c: char| c.is_alphabetic() || c == '%');
            let is_amount = Mark::ALL.iter().any(|&it| number::parse(amount.trim(), it).is_some());
            let has_unit = (1..=3).contains(&(text.len() - amount.len()));
            self.measures += u64::from(has_unit && is_amount);
        }
        self.versions.add(sample);
        self.numbers.add(numbers.map(|number| Some(number?.plain)), sample);
    }

    fn add_date(&mut self, sample: Sample<'_>) {
        let Some(moment) = date::parse(sample.text) else {
            return keep_first(&mut self.dates.misfit, sample);
        };
        let dates = Order::ALL.map(|order| moment.date(order));
        self.dates.add(dates, sample);
        self.needs_order |= moment.needs_order;
        self.has_times |= moment.time.is_some();
        self.has_nanoseconds |= moment.time.is_some_and(|time| time.nanosecond() > 0);
        match moment.zone {
            Some(_) => keep_first(&mut self.first_with_zone, sample),
            None => keep_first(&mut self.first_without_zone, sample),
        }
        for (date, latest) in dates.iter().zip(&mut self.latest_short_years) {
            if let Some(year) = date.filter(|_| moment.has_short_year).map(|date| date.year())
                && latest.as_ref().is_none_or(|(latest, _)| year > *latest)
            {
                *latest = Some((year, Example { line: sample.line, text: sample.text.into() }));
            }
        }
    }

    /// The column's type. It notes what is converted, and what keeps numbers or dates as text.
    pub fn conclude(&self, name: &str, spelling: Spelling, reading: &Reading) -> SqlType {
        let (mark, order) = (spelling.mark as usize, spelling.order as usize);
        let mixed_zones = self.first_with_zone.as_ref().and(self.first_without_zone.as_ref());
        let no_number = self.numbers.obstacle(mark).or(self.versions.clash.as_ref());
        let no_date = self.dates.obstacle(order).or(mixed_zones);
        let sql_type = self.known.clone().unwrap_or_else(|| {
            SqlType::from(match self.values {
                0 => Type::TEXT,
                all if self.booleans == all => Type::BOOL,
                all if self.uuids == all => Type::UUID,
                _ if no_number.is_none() && self.has_fractions[mark] => Type::NUMERIC,
                _ if no_number.is_none() => Type::INT8,
                _ if no_date.is_some() => Type::TEXT,
                _ if self.first_with_zone.is_some() => Type::TIMESTAMPTZ,
                _ if self.has_times => Type::TIMESTAMP,
                _ => Type::DATE,
            })
        });
        if sql_type.scalar() == Some(&Type::TEXT) {
            let is_most = |count: u64| 2 * count >= self.values;
            let has_units = self.measures == self.values.min(WORDS_TO_GIVE_UP);
            let no_number = no_number.filter(|_| is_most(self.numbers.read) || has_units);
            let obstacle = no_date.filter(|_| is_most(self.dates.read)).or(no_number);
            if let Some(Example { line, text }) = obstacle.filter(|_| self.known.is_none()) {
                reading.note_value(
                    &format!("kept as text because of {}", cited(text)),
                    name,
                    *line,
                );
            }
        } else if self.holds_numbers() {
            self.note_numbers(name, spelling.mark, reading);
        } else if self.holds_dates() {
            self.note_dates(name, spelling, reading);
        }
        sql_type
    }

    fn note_numbers(&self, name: &str, mark: Mark, reading: &Reading) {
        if self.is_rewritten[mark as usize] {
            let style = if mark == Mark::Point { "1,234.5" } else { "1.234,5" };
            reading.note_column(&format!("numbers read as {style}"), name);
        }
        if self.currency.is_some() {
            reading.note_column("currency signs dropped", name);
        }
        let is_dated = |word: &str| ["date", "day", "datum", "at"].contains(&&*word.to_lowercase());
        let are_serials = self.known.is_none() && self.serials == self.values;
        if are_serials && name.split([' ', '_']).any(is_dated) {
            reading.note_column("numbers that may be a spreadsheet's dates", name);
        }
        if let Some(Example { line, .. }) = self.rounded {
            reading.note_value("a spreadsheet may have lost the last digits", name, line);
        }
    }

    fn note_dates(&self, name: &str, spelling: Spelling, reading: &Reading) {
        let Spelling { order, first_year, .. } = spelling;
        if self.serials > 0 {
            reading.note_column("numbers read as a spreadsheet's days since 1900", name);
        } else if self.needs_order {
            let first = ["day", "month", "year"][order as usize];
            reading.note_column(&format!("dates read {first} first"), name);
        }
        if self.latest_short_years[order as usize].is_some() {
            let century = format!("two-digit years read as {first_year} to {}", first_year + 99);
            reading.note_column(&century, name);
        }
        if self.has_nanoseconds {
            reading.note_column("times rounded to microseconds", name);
        }
    }
}
