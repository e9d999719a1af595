//! Comparing rows. Names and the order of rows and columns do not count, nor do extra columns.

use std::collections::{BTreeMap, VecDeque};
use std::sync::LazyLock;

use regex::Regex;

use super::{Verdict, is_near, item, numbers};
use crate::text::count;

const MAX_COLUMNS: usize = 64;

#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
enum Cell {
    Null,
    Number(String),
    Text(String),
}

type Row = Vec<Cell>;

impl Cell {
    fn of(text: &str) -> Self {
        // `007` is a code, and is right only as it is written.
        static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^-?[$€£]?-?(0|[1-9][0-9]*|[1-9][0-9]{0,2}(,[0-9]{3})+)(\.[0-9]+)?%?$")
                .expect("a valid pattern")
        });
        let bare = text.trim().trim_matches(['`', '"', '*']);
        let bare = Vec::from_iter(bare.split_whitespace()).join(" ");
        match bare.as_str() {
            "" | "NULL" | "null" | r"\N" => Self::Null,
            "t" | "True" | "TRUE" => Self::Text("true".into()),
            "f" | "False" | "FALSE" => Self::Text("false".into()),
            _ if NUMBER.is_match(&bare) => {
                Self::Number(String::from_iter(numbers(&bare.replace(['$', '€', '£'], ""))))
            }
            // A day is the same whether it is given as a date or as its first moment.
            _ => Self::Text(bare.trim_end_matches("+00").trim_end_matches(" 00:00:00").into()),
        }
    }

    fn is_number(&self) -> bool {
        matches!(self, Self::Number(_))
    }

    fn has_digit(&self) -> bool {
        matches!(self, Self::Number(text) | Self::Text(text) if text.contains(|c: char| c.is_ascii_digit()))
    }
}

/// Rows as an agent writes them, or as a tool prints them.
pub fn same_rows(answer: &str, expected: &str, tolerance: f64) -> Verdict {
    let wanted = tabbed(expected);
    let is_rule = |line: &str| line.contains("--") && line.chars().all(|c| "-|:+ ".contains(c));
    let mut lines: Vec<&str> = answer.lines().filter(|line| !line.trim().is_empty()).collect();
    lines.retain(|line| !line.trim().starts_with("```"));
    if lines.get(1).is_some_and(|line| is_rule(line)) {
        lines.drain(..2);
    }
    let mut found: Vec<Row> = match ['\t', '|'].into_iter().find(|&c| answer.contains(c)) {
        Some(separator) => {
            lines.iter().map(|line| line.split(separator).map(Cell::of).collect()).collect()
        }
        None if wanted[0].len() == 1 => {
            lines.iter().map(|line| vec![Cell::of(&item(line))]).collect()
        }
        None => delimited(&lines.join("\n"), b','),
    };
    // Only a first line that cannot be a row is a header, or a wrong row would pass for one.
    let lacks = |header: &Row, mark: fn(&Cell) -> bool| {
        !header.iter().any(mark) && wanted.iter().all(|row| row.iter().any(mark))
    };
    if found.first().is_some_and(|row| lacks(row, Cell::is_number) || lacks(row, Cell::has_digit)) {
        found.remove(0);
    }
    compare(&found, &wanted, tolerance)
}

/// CSV or TSV, with or without a header.
pub fn same_file(text: &str, expected: &str, tolerance: f64) -> Verdict {
    let is_tabbed = text.lines().next().is_some_and(|line| line.contains('\t'));
    let found = if is_tabbed { tabbed(text) } else { delimited(text, b',') };
    let wanted = tabbed(expected);
    let has_header = found.len() > wanted.len() && !found[0].iter().any(Cell::is_number);
    compare(&found[usize::from(has_header)..], &wanted, tolerance)
}

fn tabbed(text: &str) -> Vec<Row> {
    text.lines().map(|line| line.split('\t').map(Cell::of).collect()).collect()
}

fn delimited(text: &str, delimiter: u8) -> Vec<Row> {
    let mut reader = csv::ReaderBuilder::new();
    let reader = reader.has_headers(false).flexible(true).delimiter(delimiter);
    let records = reader.from_reader(text.as_bytes()).into_records().flatten();
    records.map(|record| record.iter().map(Cell::of).collect()).collect()
}

fn compare(found: &[Row], wanted: &[Row], tolerance: f64) -> Verdict {
    let width = |rows: &[Row]| rows.iter().map(Vec::len).max().unwrap_or(0);
    if found.len() != wanted.len() {
        return Err(format!("{}, not {}", count(found.len() as u64, "row"), wanted.len()));
    } else if width(found) > MAX_COLUMNS {
        return Err(format!("more than {MAX_COLUMNS} columns"));
    }
    let columns = |rows: &[Row]| -> Vec<Vec<Cell>> {
        let cell = |row: &Row, column: usize| row.get(column).cloned().unwrap_or(Cell::Null);
        (0..width(rows)).map(|column| rows.iter().map(|row| cell(row, column)).collect()).collect()
    };
    let (found, wanted) = (columns(found), columns(wanted));
    let [found, wanted] =
        [&found, &wanted].map(|all| Vec::from_iter(all.iter().map(Vec::as_slice)));
    let is_held = |column: &&[Cell]| found.iter().any(|it| agree(&[it], &[column], tolerance));
    match wanted.iter().position(|column| !is_held(column)) {
        Some(missing) => Err(format!("no column has the values of column {}", missing + 1)),
        None if assign(&mut Vec::new(), &found, &wanted, tolerance) => Ok(()),
        None => Err("the right values are in the wrong rows".into()),
    }
}

/// Whether the columns in `chosen` can be continued from `free` to give the wanted ones.
fn assign<'a>(
    chosen: &mut Vec<&'a [Cell]>,
    free: &[&'a [Cell]],
    wanted: &[&[Cell]],
    tolerance: f64,
) -> bool {
    if chosen.len() == wanted.len() {
        return true;
    }
    // Equal columns are tried once, or their orders would multiply.
    (0..free.len()).filter(|&at| !free[..at].contains(&free[at])).any(|at| {
        chosen.push(free[at]);
        let fits = agree(chosen, &wanted[..chosen.len()], tolerance)
            && assign(chosen, &[&free[..at], &free[at + 1..]].concat(), wanted, tolerance);
        chosen.pop();
        fits
    })
}

/// Whether the rows of these columns pair off one to one.
fn agree(found: &[&[Cell]], wanted: &[&[Cell]], tolerance: f64) -> bool {
    let near = |a: &[&str], b: &[&str]| a.iter().zip(b).all(|(a, b)| is_near(a, b, tolerance));
    let mut found = by_words(found);
    by_words(wanted).into_iter().all(|(words, rows)| {
        let mut left = VecDeque::from(found.remove(&words).unwrap_or_default());
        rows.iter().all(|row| {
            left.iter().position(|it| near(it, row)).and_then(|at| left.remove(at)).is_some()
        })
    })
}

/// Each row's numbers, under its other cells. They are sorted, so a row's partner comes early.
fn by_words<'a>(columns: &[&'a [Cell]]) -> BTreeMap<Vec<Option<&'a Cell>>, Vec<Vec<&'a str>>> {
    let mut groups: BTreeMap<_, Vec<Vec<&str>>> = BTreeMap::new();
    for row in 0..columns[0].len() {
        let cells = columns.iter().map(|column| &column[row]);
        let words = cells.clone().map(|cell| Some(cell).filter(|cell| !cell.is_number()));
        let numbers = cells.filter_map(|cell| match cell {
            Cell::Number(digits) => Some(digits.as_str()),
            _ => None,
        });
        groups.entry(words.collect()).or_default().push(numbers.collect());
    }
    let value = |digits: &&str| digits.parse::<f64>().unwrap_or_default();
    for rows in groups.values_mut() {
        rows.sort_by(|a, b| {
            let order = a.iter().map(value).partial_cmp(b.iter().map(value));
            order.unwrap_or(std::cmp::Ordering::Equal)
        });
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_pass_in_any_layout_and_fail_on_any_difference() {
        let expected = "north\t1204.50\nsouth\tNULL";
        for (answer, expected, passes) in [
            ("south | \nnorth | €1,204.51", expected, true),
            ("| sum | area |\n|--:|---|\n| 1204.5 | north |\n| NULL | south |", expected, true),
            ("```\nnorth,7,1204.50\nsouth,8,\n```", expected, true),
            ("north | 1204.52\nsouth | NULL", expected, false),
            ("south | 1204.50\nnorth | NULL", expected, false),
            ("north | 1204.50", expected, false),
            ("north | 1204.50\nsouth | 0", expected, false),
            ("north\nsouth", expected, false),
            ("area\tn\nnorth\t1", "north\t1", true),
            ("east | 2\nnorth | 1", "north\t1", false),
            ("east\nnorth", "north", false),
            ("- E12\n- E7", "E7\nE12", true),
            ("a\na\nb", "a\nb\nb", false),
            ("7", "007", false),
            ("5", "5\t5", false),
            ("2 | 1\n1 | 2\n3 | 3", "1\t1\n2\t2\n3\t3", false),
            ("2025-03-01 | true", "2025-03-01 00:00:00+00\tt", true),
            ("", "north", false),
        ] {
            assert_eq!(same_rows(answer, expected, 0.01).is_ok(), passes, "{answer:?}");
        }
    }

    #[test]
    fn a_file_may_have_a_header_but_no_extra_row() {
        let expected = "a, b\t1\nc\t2";
        assert_eq!(same_file("n,name\r\n2,c\r\n1,\"a, b\"\r\n", expected, 0.0), Ok(()));
        assert_eq!(same_file("c\t2\na, b\t1\n", expected, 0.0), Ok(()));
        assert_eq!(same_file("c,2\nc,2\n\"a, b\",1\n", expected, 0.0), Err("3 rows, not 2".into()));
    }
}
