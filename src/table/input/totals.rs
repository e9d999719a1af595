//! Rows of totals, which would double every sum.
//!
//! Two things can give one away: its numbers add up the rows above it, and it is labelled as no other
//! row is. A row with both is left out, as is one that a workbook computes. A row with only one is a
//! question, unless chance explains it: `1, 2, 3` is three rows of data.

use super::number::{self, Mark};
use super::reading::{Reading, cited};
use super::row::{CellKind, Row, is_figure, is_word};
use super::shapes::Shapes;
use crate::error::Result;
use crate::text::fit;

/// In a column of text nothing else shows a label, and a total of two round numbers looks like chance.
const TOTAL_WORDS: [&str; 10] =
    ["total", "totals", "subtotal", "sum", "summe", "gesamt", "totale", "totaal", "合计", "合計"];
/// Chance matches this many digits in about one row of a thousand.
const TELLING_DIGITS: usize = 3;
/// Every row of a table gets the chance, so one in the middle with no label needs more.
const CONCLUSIVE_DIGITS: usize = 6;
/// It is common for a third number to be the sum of two, and rare with more.
const TELLING_TERMS: u64 = 3;
/// Total, mean, median, least and most.
const MAX_SUMMARY_ROWS: usize = 5;
const LINES_BYTES: usize = 60;

#[derive(Clone, Copy, Default)]
struct Amount {
    value: f64,
    /// The value of its last digit.
    step: f64,
    /// Without the zeros at either end.
    digits: usize,
}

/// Some of a column's numbers.
#[derive(Clone, Copy, Default)]
struct Sum {
    value: f64,
    terms: u64,
    first: Amount,
}

impl Sum {
    fn add(&mut self, amount: Amount) {
        if self.terms == 0 {
            self.first = amount;
        }
        self.value += amount.value;
        self.terms += 1;
    }

    /// The terms may each have been rounded, and such errors grow with the root of their number.
    fn equals(&self, amount: Amount) -> bool {
        let rounding = amount.step / 2.0 * (self.terms as f64 / 2.0).sqrt();
        (self.value - amount.value).abs() <= rounding + amount.value.abs() * 1e-12
    }

    fn has_mean(&self, amount: Amount) -> bool {
        let is_near = |value: f64, steps: f64| (value - amount.value).abs() <= amount.step * steps;
        // Where the values hardly vary, any of them is near their mean.
        let varies = !is_near(self.first.value, 100.0);
        self.terms >= TELLING_TERMS && varies && is_near(self.value / self.terms as f64, 0.5)
    }
}

/// How well a row's numbers add up other rows.
#[derive(Clone, Copy, Default)]
struct Arithmetic {
    numbers: usize,
    matches: usize,
    digits: usize,
    terms: u64,
}

impl Arithmetic {
    fn add_match(&mut self, sum: &Sum, amount: Amount) {
        // Any series that grows in even steps has its third term as the sum of the first two.
        let is_even_steps =
            sum.terms == 2 && (3.0 * sum.first.value - sum.value).abs() < amount.step;
        self.matches += 1;
        self.digits += if is_even_steps { 0 } else { amount.digits };
        self.terms = self.terms.max(sum.terms);
    }

    /// Rates, years and ids do not add up, so half of the numbers are enough.
    fn holds(&self) -> bool {
        self.matches > 0 && 2 * self.matches >= self.numbers
    }

    fn is_telling(&self) -> bool {
        self.holds() && (self.digits >= TELLING_DIGITS || self.terms >= TELLING_TERMS)
    }
}

#[derive(Clone, Copy, Eq, PartialEq)]
enum Verdict {
    Certain,
    Likely,
    /// Chance would explain one such row, but not two.
    Possible,
}

struct Suspect {
    line: u32,
    label: String,
    verdict: Verdict,
}

pub struct Totals {
    marks: [Mark; 2],
    /// For each column, all its numbers and those since the last total.
    sums: Vec<[Sum; 2]>,
    amounts: Vec<Option<Amount>>,
    first_row: Option<Row>,
    suspects: Vec<Suspect>,
    /// The latest rows, which are suspect only if the table ends with them.
    closing: Vec<Suspect>,
    /// Whether those have words where all earlier rows have figures.
    closes_with_labels: bool,
}

impl Totals {
    pub fn new(has_semicolons: bool) -> Self {
        Self {
            marks: if has_semicolons {
                [Mark::Comma, Mark::Point]
            } else {
                [Mark::Point, Mark::Comma]
            },
            sums: Vec::new(),
            amounts: Vec::new(),
            first_row: None,
            suspects: Vec::new(),
            closing: Vec::new(),
            closes_with_labels: false,
        }
    }

    /// `None` for zero too, which adds up any empty column.
    fn amount(&self, row: &Row, at: usize) -> Option<Amount> {
        let text = row.text(at);
        if text.starts_with(char::is_alphabetic) || text.is_empty() {
            return None;
        }
        let plain = match row.cell(at).0 {
            CellKind::Number => text.into(),
            _ => self.marks.iter().find_map(|&mark| number::parse(text, mark))?.plain,
        };
        let decimals = plain.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let digits = plain.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count();
        let value = plain.parse().ok().filter(|value: &f64| value.is_normal())?;
        Some(Amount { value, step: 0.1_f64.powi(decimals as i32), digits })
    }

    /// Returns whether `row` is taken for a total of the rows that `above` describes.
    pub fn add(&mut self, row: &Row, above: &Shapes) -> bool {
        let mut amounts = std::mem::take(&mut self.amounts);
        amounts.clear();
        amounts.extend((0..row.width()).map(|at| self.amount(row, at)));
        self.amounts = amounts;
        self.sums.resize(self.sums.len().max(row.width()), Default::default());
        self.first_row.get_or_insert_with(|| row.clone());

        let arithmetic = self.arithmetic(false);
        if let Some(verdict) = judge(row, arithmetic, above) {
            self.suspects.push(suspect(row, verdict));
            self.sums.iter_mut().for_each(|[_, group]| *group = Sum::default());
            self.closing.clear();
            return true;
        }
        self.add_closing(row, arithmetic, above);
        for (sums, amount) in self.sums.iter_mut().zip(&self.amounts) {
            amount.iter().for_each(|&amount| sums.iter_mut().for_each(|sum| sum.add(amount)));
        }
        false
    }

    fn arithmetic(&self, as_mean: bool) -> Arithmetic {
        // Once there are subtotals, a group of one row has one too.
        let min_terms = if self.suspects.is_empty() { 2 } else { 1 };
        let mut arithmetic = Arithmetic::default();
        for (sums, amount) in self.sums.iter().zip(&self.amounts) {
            let Some(amount) = *amount else { continue };
            arithmetic.numbers += 1;
            let is_match = |sum: &&Sum| match as_mean {
                true => sum.has_mean(amount),
                false => sum.terms >= min_terms && sum.equals(amount),
            };
            sums.iter()
                .find(is_match)
                .into_iter()
                .for_each(|sum| arithmetic.add_match(sum, amount));
        }
        arithmetic
    }

    /// The last row needs less evidence, since that is where totals stand.
    fn add_closing(&mut self, row: &Row, arithmetic: Arithmetic, above: &Shapes) {
        let at = above.label_column();
        let goes_on = self.closes_with_labels && is_word(row.text(at));
        if !goes_on {
            self.closing.clear();
        }
        self.closes_with_labels =
            goes_on || (above.rows > 1 && above.has_word_among_figures(row, at));
        if self.closing.len() >= MAX_SUMMARY_ROWS.min(above.rows as usize / 2 + 1) {
            self.closing.clear();
            self.closes_with_labels = false;
        }
        let is_computed = || arithmetic.is_telling() || self.arithmetic(true).is_telling();
        let is_suspect = self.closes_with_labels
            || is_total_label(row.first_text())
            || (!is_figure(row.text(at)) && is_computed());
        if is_suspect && arithmetic.numbers > 0 && above.rows > 0 {
            self.closing.push(suspect(row, Verdict::Likely));
        }
    }

    /// A total may also lead the table, as a country does its states.
    fn leading(&self) -> Option<Suspect> {
        let row = self.first_row.as_ref().filter(|row| is_word(row.first_text()))?;
        let mut arithmetic = Arithmetic::default();
        for (at, [all, _]) in self.sums.iter().enumerate() {
            let Some(amount) = self.amount(row, at) else { continue };
            let value = all.value - amount.value;
            let rest = Sum { value, terms: all.terms.saturating_sub(1), first: Amount::default() };
            arithmetic.numbers += 1;
            if rest.terms >= TELLING_TERMS && rest.equals(amount) {
                arithmetic.add_match(&rest, amount);
            }
        }
        let verdict = if names_total(row) { Verdict::Certain } else { Verdict::Likely };
        (arithmetic.holds() && arithmetic.digits >= TELLING_DIGITS).then(|| suspect(row, verdict))
    }

    /// The lines to leave out, in order.
    pub fn finish(self, reading: &Reading) -> Result<Vec<u32>> {
        let options = reading.options();
        let leading = self.leading();
        let all = leading.into_iter().chain(self.suspects).chain(self.closing);
        let suspects: Vec<Suspect> = all.collect();
        let lines: Vec<u32> = suspects.iter().map(|suspect| suspect.line).collect();
        let which = match &suspects[..] {
            _ if options.keeps_totals == Some(true) => return Ok(Vec::new()),
            [] | [Suspect { verdict: Verdict::Possible, .. }] => return Ok(Vec::new()),
            [only] => format!("{} ({})", reading.place(only.line), cited(&only.label)),
            [first, ..] => {
                let list = fit(lines.iter().map(u32::to_string), lines.len(), ", ", LINES_BYTES);
                format!("{} ({})", reading.places(&list), cited(&first.label))
            }
        };
        let is_certain = suspects.iter().all(|suspect| suspect.verdict == Verdict::Certain);
        // Whoever gave the lines may have meant every one of them.
        if options.keeps_totals == Some(false) || (is_certain && options.lines.is_none()) {
            reading.note(format!("skipped the totals in {which}"));
            return Ok(lines);
        }
        let what = if lines.len() == 1 { "looks like a row" } else { "look like rows" };
        let answers =
            [("totals", "skip", "to leave totals out"), ("totals", "keep", "if it is data")];
        Err(reading.ask(format!("{which} {what} of totals"), &answers))
    }
}

/// The verdict on a row, wherever in the table it stands.
fn judge(row: &Row, arithmetic: Arithmetic, above: &Shapes) -> Option<Verdict> {
    let is_computed = row.sum_formulas > 0 && row.sum_formulas >= arithmetic.numbers;
    if is_computed {
        return Some(Verdict::Certain);
    }
    if !arithmetic.holds() {
        return None;
    }
    let at = above.label_column();
    let is_labelled = above.has_word_among_figures(row, at) || names_total(row);
    let has_own_key = is_figure(row.text(at));
    match () {
        () if is_labelled && arithmetic.is_telling() => Some(Verdict::Certain),
        () if is_labelled || row.sum_formulas > 0 => Some(Verdict::Likely),
        () if has_own_key => None,
        () if arithmetic.digits >= CONCLUSIVE_DIGITS => Some(Verdict::Likely),
        () if above.has_hole(row) && arithmetic.is_telling() => Some(Verdict::Likely),
        () if above.has_hole(row) => Some(Verdict::Possible),
        () => None,
    }
}

fn suspect(row: &Row, verdict: Verdict) -> Suspect {
    Suspect { line: row.line, label: row.first_text().chars().take(50).collect(), verdict }
}

fn is_total_word(word: &str) -> bool {
    TOTAL_WORDS.iter().any(|total| total.eq_ignore_ascii_case(word))
}

/// `Total:` or `Grand total`, and not `Total Recall`.
fn is_total_label(text: &str) -> bool {
    text.trim_end_matches(':').rsplit(' ').next().is_some_and(is_total_word)
}

fn names_total(row: &Row) -> bool {
    row.texts().flat_map(|text| text.split(|c: char| !c.is_alphabetic())).any(is_total_word)
}
