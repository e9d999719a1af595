//! The options in brackets, which settle what a file leaves open.

use std::ops::RangeInclusive;

use encoding_rs::Encoding;

use super::date::Order;
use super::number::Mark;
use crate::table::slice::Format;
use crate::text::identifier;

const KEYS: &str = "format, sheet, lines, skip, header, totals, delimiter, encoding, dates, years, \
    decimal, null and tidy";
const REPEATABLE: [&str; 2] = ["null", "skip"];

#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub format: Option<Format>,
    pub sheet: Option<String>,
    pub lines: Option<RangeInclusive<u32>>,
    skipped: Vec<RangeInclusive<u32>>,
    pub header: Option<bool>,
    pub keeps_totals: Option<bool>,
    pub delimiter: Option<u8>,
    pub encoding: Option<&'static Encoding>,
    pub dates: Option<Order>,
    /// The earliest year that two digits stand for.
    pub first_year: Option<i16>,
    pub decimal: Option<Mark>,
    pub nulls: Vec<String>,
    pub tidy: Option<bool>,
    /// Each as it was given, to write them out again.
    given: Vec<(String, String)>,
}

impl ReadOptions {
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let switch = [("yes", true), ("no", false), ("true", true), ("false", false)];
        let formats = [
            ("csv", Format::Csv),
            ("tsv", Format::Tsv),
            ("jsonl", Format::Jsonl),
            ("xlsx", Format::Xlsx),
            ("parquet", Format::Parquet),
            ("markdown", Format::Markdown),
            ("raw", Format::Raw),
        ];
        match key {
            "format" => self.format = Some(one_of(key, value, &formats)?),
            "sheet" => self.sheet = Some(value.to_owned()),
            "lines" => self.lines = Some(range(value).ok_or("lines is a range, like 3-20 or 3-")?),
            "skip" => {
                let lines = value.parse().ok().map(|line| line..=line).or_else(|| range(value));
                self.skipped.push(lines.ok_or("skip is a line or a range, like 2 or 7-9")?);
            }
            "header" => self.header = Some(one_of(key, value, &switch)?),
            "totals" => {
                self.keeps_totals = Some(one_of(key, value, &[("skip", false), ("keep", true)])?);
            }
            "tidy" => self.tidy = Some(one_of(key, value, &switch)?),
            "delimiter" => {
                self.delimiter = Some(match value.as_bytes() {
                    b"tab" | br"\t" => b'\t',
                    &[byte] if !b"\"\r\n".contains(&byte) => byte,
                    _ => return Err(r#"delimiter is tab or one character, like ; or ",""#.into()),
                });
            }
            "encoding" => {
                let known = Encoding::for_label_no_replacement(value.as_bytes());
                self.encoding = Some(known.ok_or("encoding is a name like windows-1252")?);
            }
            "dates" => {
                let orders = [
                    ("dmy", Order::DayFirst),
                    ("mdy", Order::MonthFirst),
                    ("ymd", Order::YearFirst),
                ];
                self.dates = Some(one_of(key, value, &orders)?);
            }
            "years" => {
                let is_century = |years: &RangeInclusive<u32>| {
                    years.end() - years.start() == 99 && (1000..9900).contains(years.start())
                };
                let years = range(value).filter(is_century);
                let years = years.ok_or("years is a range of a hundred years, like 1930-2029")?;
                self.first_year = Some(*years.start() as i16);
            }
            "decimal" => {
                let marks = [("point", Mark::Point), ("comma", Mark::Comma)];
                self.decimal = Some(one_of(key, value, &marks)?);
            }
            "null" => self.nulls.push(value.to_owned()),
            _ => return Err(format!("{key:?} is not an option; they are {KEYS}")),
        }
        self.given.retain(|(earlier, _)| earlier != key || REPEATABLE.contains(&key));
        self.given.push((key.to_owned(), value.to_owned()));
        Ok(())
    }

    pub fn includes(&self, line: u32) -> bool {
        self.lines.as_ref().is_none_or(|lines| lines.contains(&line))
            && !self.skipped.iter().any(|lines| lines.contains(&line))
    }

    /// As they stand between the brackets.
    pub fn list(&self) -> String {
        let option = |(key, value): &(String, String)| {
            let is_plain = value.trim() == value && !value.contains([',', '"', '(', ')', '[', ']']);
            format!("{key}={}", if is_plain { value.clone() } else { identifier(value) })
        };
        self.given.iter().map(option).collect::<Vec<_>>().join(", ")
    }
}

fn one_of<T: Copy>(key: &str, value: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let found = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(value));
    found.map(|(_, choice)| *choice).ok_or_else(|| {
        let words: Vec<&str> = choices.iter().map(|(word, _)| *word).collect();
        format!("{key} is one of {}", words.join(", "))
    })
}

fn range(text: &str) -> Option<RangeInclusive<u32>> {
    let (first, last) = text.split_once('-')?;
    let last = if last.is_empty() { u32::MAX } else { last.parse().ok()? };
    Some(first.parse().ok()?..=last).filter(|range| !range.is_empty())
}
