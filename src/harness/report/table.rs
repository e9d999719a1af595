//! A table, and its text and Markdown forms.

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::text::one_line;

#[derive(Serialize)]
pub struct Table {
    title: String,
    note: &'static str,
    /// How many columns, from the left, hold words. The rest hold figures.
    labels: usize,
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

/// Stands for a figure that was not measured.
pub const NONE: &str = "–";

impl Table {
    pub fn new(
        title: impl Into<String>,
        note: &'static str,
        labels: usize,
        header: &[&str],
    ) -> Self {
        let header = header.iter().map(|name| one_line(name).into_owned()).collect();
        Self { title: title.into(), note, labels, header, rows: Vec::new() }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = String>) {
        self.rows.push(row.into_iter().map(|cell| one_line(&cell).into_owned()).collect());
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Drops the columns that no row has a figure for, such as tokens in a replay.
    pub fn without_empty_columns(mut self) -> Self {
        for column in (self.labels..self.header.len()).rev() {
            if self.rows.iter().all(|row| row[column] == NONE) {
                self.header.remove(column);
                self.rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        self
    }

    pub fn text(&self) -> String {
        let lines = || std::iter::once(&self.header).chain(&self.rows);
        let widths: Vec<usize> = (0..self.header.len())
            .map(|column| lines().map(|line| line[column].width()).max().unwrap_or(0))
            .collect();
        let mut text = self.title.clone();
        for line in lines() {
            let padded = line.iter().enumerate().map(|(column, cell)| {
                let padding = " ".repeat(widths[column] - cell.width());
                if column < self.labels {
                    format!("  {cell}{padding}")
                } else {
                    format!("  {padding}{cell}")
                }
            });
            text.extend(["\n", padded.collect::<String>().trim_end()]);
        }
        text
    }

    pub fn markdown(&self) -> String {
        let line = |cells: &Vec<String>| {
            let cells: Vec<_> = cells.iter().map(|cell| markdown_text(cell)).collect();
            format!("| {} |", cells.join(" | "))
        };
        let rule = "|---".repeat(self.labels) + &"|--:".repeat(self.header.len() - self.labels);
        let rows: Vec<_> = self.rows.iter().map(line).collect();
        format!(
            "## {}\n\n{}\n\n{}\n{rule}|\n{}",
            self.title,
            self.note,
            line(&self.header),
            rows.join("\n")
        )
    }
}

pub fn markdown_text(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if r"\`*_[]<>|&~$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// About three significant digits.
pub fn figure(value: Option<f64>) -> String {
    match value {
        None => NONE.into(),
        Some(value) if value >= 100.0 || value.fract() == 0.0 => format!("{value:.0}"),
        Some(value) if value >= 1.0 => format!("{value:.1}"),
        Some(value) => format!("{value:.2}"),
    }
}
