//! What a sheet's formulas show: which rows are totals, and whether any result is missing.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use calamine::{DataRef, XlsxCellFormula};
use regex::Regex;

/// A sum of a run of one column, or what a table's row of totals holds.
static SUM: LazyLock<Regex> = LazyLock::new(|| {
    let run = r"\$?(?<column>[A-Z]{1,3})\$?\d+:\$?(?<last_column>[A-Z]{1,3})\$?(?<last_row>\d+)";
    let pattern =
        format!(r"^(?:(?:SUM\(|SUBTOTAL\(\d+, ?){run}|SUBTOTAL\(\d+, ?[^\[,]*\[[^\[]+\])\)$");
    Regex::new(&pattern).expect("a fixed pattern")
});

#[derive(Default)]
pub struct Formulas {
    /// How many sums of the cells above each line has.
    sums: HashMap<u32, usize>,
    first_without_result: Option<u32>,
    /// For each column with formulas, the line of the first while all of them give zero.
    only_zeros: BTreeMap<u32, Option<u32>>,
}

impl Formulas {
    pub fn add(&mut self, cell: &XlsxCellFormula<'_>) {
        let Some(formula) = &cell.formula else { return };
        let (line, column) = (cell.pos.0.saturating_add(1), cell.pos.1);
        if cell.value == DataRef::Empty {
            self.first_without_result.get_or_insert(line);
        }
        let is_zero = match &cell.value {
            DataRef::Float(number) => *number == 0.0,
            DataRef::DateTime(moment) => moment.as_f64() == 0.0,
            value => *value == DataRef::Int(0),
        };
        let first_zero = self.only_zeros.entry(column).or_insert(Some(line));
        *first_zero = first_zero.filter(|_| is_zero);
        if adds_up_cells_above(formula, line, column) {
            *self.sums.entry(line).or_default() += 1;
        }
    }

    pub fn sums_in(&self, line: u32) -> usize {
        self.sums.get(&line).copied().unwrap_or(0)
    }

    /// A library that writes a formula leaves out its result, or stores zero and asks the spreadsheet
    /// to calculate everything when it opens the file.
    pub fn first_uncalculated(&self, asks_for_calculation: bool) -> Option<u32> {
        let zeros = self.only_zeros.values().flatten().filter(|_| asks_for_calculation);
        zeros.chain(&self.first_without_result).min().copied()
    }
}

fn adds_up_cells_above(formula: &str, line: u32, column: u32) -> bool {
    let Some(parts) = SUM.captures(formula) else { return false };
    let Some(letters) = parts.name("column").map(|it| it.as_str()) else { return true };
    let number =
        letters.bytes().fold(0, |number, letter| number * 26 + u32::from(letter - b'A') + 1);
    let is_own_column = number == column + 1 && *letters == parts["last_column"];
    is_own_column && parts["last_row"].parse().is_ok_and(|last: u32| last < line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_sum_of_its_own_column_marks_a_total() {
        for (formula, is_total) in [
            ("SUM(B2:B4)", true),
            ("SUBTOTAL(9,$B$2:$B$4)", true),
            ("SUBTOTAL(109,Table1[net sales])", true),
            ("SUM(A$2:A5)", false),
            ("SUM(C5:F5)", false),
            ("SUM(B2:B4)/3", false),
            ("A5/SUBTOTAL(109,[sales])", false),
        ] {
            assert_eq!(adds_up_cells_above(formula, 5, 1), is_total, "{formula}");
        }
    }
}
