//! One column's values, taken in as the rows pass.

use std::collections::HashMap;

use super::dates::Dates;
use super::drift::{Day, day};
use super::forms::Forms;
use super::items::Items;
use super::json::JsonKeys;
use super::print::{EMPTY, NULL, Print, is_integer, loose, print};
use super::units::{NO_SCALE, Scale, scale};
use crate::catalog::privacy::Privacy;
use crate::catalog::words::{Name, Suffix};
use crate::catalog::{Column, Family};

/// A longer value arrives cut to this many characters.
pub const MAX_VALUE_LENGTH: usize = 200;
/// How many distinct values are kept with their text and count.
const MAX_COUNTED: usize = 1000;
/// A table with no more rows than this can be shown whole.
const FEW_ROWS: u64 = 50;

pub struct Values {
    family: Family,
    /// Closed until the values have been judged.
    pub privacy: Privacy,
    /// A print for each row. Empty for a column that could be no key.
    pub prints: Vec<Print>,
    keeps_prints: bool,
    /// For an id in text, a loose print for each row. Empty while they all equal the prints.
    pub loose: Vec<Print>,
    keeps_loose: bool,
    /// Whether the loose prints have taken the place of the others.
    pub is_loosened: bool,
    /// For each row, enough to tell whether two differ.
    pub digests: Vec<u16>,
    pub is_null: Vec<bool>,
    /// Every value, while the rows are few.
    pub cells: Vec<Option<Box<str>>>,
    /// For a number, a scale and a sign for each row.
    pub scales: Vec<Scale>,
    pub is_negative: Vec<bool>,
    /// For a time, a day for each row.
    pub days: Vec<Day>,
    pub rows: u64,
    pub nulls: u64,
    pub empties: u64,
    /// How many are integers.
    pub integers: u64,
    pub counted: HashMap<Print, (Box<str>, u64)>,
    /// Whether there are more values than those counted.
    pub has_more: bool,
    /// Whether some arrived cut.
    pub has_long: bool,
    pub forms: Forms,
    pub items: Items,
    pub dates: Dates,
    pub ends: Option<[(f64, Vec<u8>); 2]>,
    pub json: JsonKeys,
    /// Known once [`Values::finish`] has run, where prints were kept or values are few.
    pub distinct: Option<u64>,
    /// The most rows that share one value.
    pub most: u64,
}

impl Values {
    pub fn new(column: &Column, expected_rows: usize) -> Self {
        let keeps_prints = column.can_be_key();
        Self {
            family: column.family,
            privacy: Privacy::Closed,
            prints: Vec::with_capacity(if keeps_prints { expected_rows } else { 0 }),
            keeps_prints,
            loose: Vec::new(),
            keeps_loose: column.family == Family::Text
                && Name::of_column(&column.name).suffix != Suffix::None,
            is_loosened: false,
            digests: Vec::new(),
            is_null: Vec::new(),
            cells: Vec::new(),
            scales: Vec::new(),
            is_negative: Vec::new(),
            days: Vec::new(),
            rows: 0,
            nulls: 0,
            empties: 0,
            integers: 0,
            counted: HashMap::new(),
            has_more: false,
            has_long: false,
            forms: Forms::default(),
            items: Items::default(),
            dates: Dates::default(),
            ends: None,
            json: JsonKeys::default(),
            distinct: None,
            most: 0,
        }
    }

    pub fn add(&mut self, cell: Option<&[u8]>) {
        self.rows += 1;
        match self.family {
            Family::Number => {
                self.scales.push(NO_SCALE);
                self.is_negative.push(cell.is_some_and(|value| value.starts_with(b"-")));
            }
            Family::Time => self.days.push(day(cell.unwrap_or_default())),
            _ => {}
        }
        let print = cell.map_or(NULL, print);
        self.keep(cell, print);
        let Some(value) = cell else {
            self.nulls += 1;
            return;
        };
        match self.family {
            Family::Json => {
                // These are the ways in which a large value arrives cut.
                self.has_long |= value.is_empty() || value.starts_with(b"{ ");
                return self.json.add(value);
            }
            Family::Other => return self.has_long = true,
            _ => {}
        }
        self.empties += u64::from(print == EMPTY);
        self.integers += u64::from(is_integer(print));
        self.has_long |= value.len() >= MAX_VALUE_LENGTH;
        let text = || String::from_utf8_lossy(value);
        // Counts among a thousand arbitrary values tell nothing, so many values end the counting.
        if !self.has_more {
            self.counted.entry(print).or_insert_with(|| (text().into(), 0)).1 += 1;
            self.has_more = self.counted.len() > MAX_COUNTED;
            if self.has_more {
                self.study_counted();
            }
        } else {
            self.study(value, 1);
        }
        match self.family {
            Family::Number => {
                let number =
                    if is_integer(print) { Some(print as f64) } else { text().parse().ok() };
                if let Some(number) = number {
                    // NaN comes last here as in PostgreSQL, so a range shows what would spoil a sum.
                    self.stretch(number, value);
                    self.scales[self.rows as usize - 1] = scale(number);
                }
            }
            Family::Time => self.stretch_time(value),
            _ if print != EMPTY => self.forms.add(value),
            _ => {}
        }
    }

    /// What is kept for every row, so that rows can be compared.
    fn keep(&mut self, cell: Option<&[u8]>, print: Print) {
        if self.keeps_loose {
            let loose = cell.map_or(NULL, loose);
            if loose != print || !self.loose.is_empty() {
                self.loose.extend(&self.prints[self.loose.len()..]);
                self.loose.push(loose);
            }
        }
        self.prints.extend(self.keeps_prints.then_some(print));
        self.digests.push((print.wrapping_mul(0x2545_F491_4F6C_DD1D) >> 48) as u16);
        self.is_null.push(cell.is_none());
        match self.rows {
            ..=FEW_ROWS => self.cells.push(cell.map(|it| String::from_utf8_lossy(it).into())),
            _ => self.cells.clear(),
        }
    }

    /// Looks for lists and dates in a text that `rows` rows hold.
    fn study(&mut self, value: &[u8], rows: u64) {
        let is_array = self.family == Family::Array;
        if value.is_empty() || !is_array && self.family != Family::Text {
            return;
        }
        if self.items.is_open() {
            self.items.add(&String::from_utf8_lossy(value), rows, is_array);
        }
        if self.dates.is_open() {
            self.dates.add(&String::from_utf8_lossy(value), rows);
        }
    }

    /// While values are counted, each needs studying only once.
    fn study_counted(&mut self) {
        let counted = std::mem::take(&mut self.counted);
        let mut all = Vec::from_iter(counted.iter());
        all.sort_unstable_by_key(|(print, _)| **print);
        all.into_iter().for_each(|(_, (text, rows))| self.study(text.as_bytes(), *rows));
        self.counted = counted;
    }

    /// Within a year, ISO dates sort as text.
    pub fn stretch_time(&mut self, value: &[u8]) {
        let digits = value.iter().take_while(|it| it.is_ascii_digit());
        let year = match value {
            b"infinity" | b"-infinity" => f64::INFINITY,
            _ => digits.fold(0.0, |year, digit| year * 10.0 + f64::from(digit & 0xf)),
        };
        let is_early = value.starts_with(b"-") || value.ends_with(b"BC");
        self.stretch(if is_early { -year } else { year }, value);
    }

    /// The ends keep the server's digits; only the comparison is in floating point.
    fn stretch(&mut self, number: f64, value: &[u8]) {
        let [low, high] =
            self.ends.get_or_insert_with(|| [(number, value.to_vec()), (number, value.to_vec())]);
        for (end, beyond) in [(low, std::cmp::Ordering::Less), (high, std::cmp::Ordering::Greater)]
        {
            if number.total_cmp(&end.0).then_with(|| value.cmp(&end.1)) == beyond {
                end.0 = number;
                value.clone_into(&mut end.1);
            }
        }
    }

    pub fn finish(&mut self) {
        if !self.has_more && !matches!(self.family, Family::Json | Family::Other) {
            self.study_counted();
            self.distinct = Some(self.counted.len() as u64);
            self.most = self.counted.values().map(|(_, rows)| *rows).max().unwrap_or(0);
        } else if self.keeps_prints {
            (self.distinct, self.most) = count(&self.prints);
        }
        let has_fractions = self.family == Family::Number && self.integers < self.filled();
        if self.has_long || has_fractions {
            (self.prints, self.loose) = Default::default();
        }
        self.distinct = self.distinct.filter(|_| !self.has_long);
        self.prints.shrink_to_fit();
    }

    /// Lets go of what only the column's own summary needs. `texts_left` is how many texts may stay.
    pub fn lighten(&mut self, texts_left: &mut usize) {
        (self.forms, self.items, self.json, self.cells) = Default::default();
        (self.digests, self.is_null, self.scales, self.is_negative, self.days) = Default::default();
        match texts_left.checked_sub(self.counted.len()) {
            Some(left)
                if self.family != Family::Number
                    && self.family != Family::Time
                    && !self.prints.is_empty() =>
            {
                *texts_left = left
            }
            _ => self.counted = HashMap::new(),
        }
    }

    /// Puts the loose prints in the place of the others, unless that would spoil a key.
    pub fn loosen(&mut self) -> bool {
        let (distinct, most) = count(&self.loose);
        if !self.loose.is_empty() && (self.most > 1 || most == 1) {
            self.prints = std::mem::take(&mut self.loose);
            self.integers = self.prints.iter().filter(|&&it| is_integer(it)).count() as u64;
            self.empties = self.prints.iter().filter(|&&it| it == EMPTY).count() as u64;
            (self.distinct, self.most, self.is_loosened) = (distinct, most, true);
        }
        self.is_loosened
    }

    /// Whether that row holds a number other than 0.
    pub fn has_size(&self, row: usize) -> bool {
        self.scales[row] != NO_SCALE
    }

    pub fn filled(&self) -> u64 {
        self.rows - self.nulls
    }

    /// How many rows hold a value that an earlier row has. `''` is no value here.
    pub fn repeats(&self) -> Option<u64> {
        Some(self.filled() - self.empties.saturating_sub(1) - self.distinct?)
            .filter(|_| !self.prints.is_empty())
    }

    pub fn is_unique(&self) -> bool {
        self.rows > 0 && self.nulls + self.empties == 0 && self.repeats() == Some(0)
    }

    /// The counted values, the most common first.
    pub fn common(&self) -> Vec<(&str, u64)> {
        let mut all: Vec<_> =
            self.counted.iter().map(|(print, (text, rows))| (*rows, *print, &**text)).collect();
        all.sort_by_key(|&(rows, print, text)| {
            (std::cmp::Reverse(rows), is_integer(print).then_some(print), text)
        });
        all.into_iter().map(|(rows, _, text)| (text, rows)).collect()
    }
}

/// How many values there are besides NULL, and the most rows that share one.
fn count(prints: &[Print]) -> (Option<u64>, u64) {
    let mut sorted = Vec::from_iter(prints.iter().copied().filter(|&print| print != NULL));
    sorted.sort_unstable();
    let runs = || sorted.chunk_by(|one, other| one == other);
    (Some(runs().count() as u64), runs().map(|run| run.len() as u64).max().unwrap_or(0))
}
