//! The options in brackets, which settle what a file leaves open.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use encoding_rs::Encoding;

use super::date::Order;
use super::number::Mark;
use super::quoted;
use crate::table::slice::Format;

const KEYS: &str =
    "format, sheet, lines, header, delimiter, encoding, dates, decimal, null and tidy";

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub format: Option<Format>,
    pub sheet: Option<String>,
    pub lines: Option<RangeInclusive<u32>>,
    pub header: Option<bool>,
    pub delimiter: Option<u8>,
    pub encoding: Option<&'static Encoding>,
    pub dates: Option<Order>,
    pub decimal: Option<Mark>,
    pub nulls: Vec<String>,
    pub tidy: Option<bool>,
    /// Each as it was given, to write them out again.
    given: Vec<(String, String)>,
}

impl Options {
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
            "header" => self.header = Some(one_of(key, value, &switch)?),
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
                let orders = [("dmy", Order::DayFirst), ("mdy", Order::MonthFirst)];
                self.dates = Some(one_of(key, value, &orders)?);
            }
            "decimal" => {
                let marks = [("point", Mark::Point), ("comma", Mark::Comma)];
                self.decimal = Some(one_of(key, value, &marks)?);
            }
            "null" => self.nulls.push(value.to_owned()),
            _ => return Err(format!("{key:?} is not an option; they are {KEYS}")),
        }
        self.show(key, value);
        Ok(())
    }

    /// Adds to the text alone, which is all that a hint needs.
    pub fn show(&mut self, key: &str, value: &str) {
        self.given.retain(|(earlier, _)| earlier != key || key == "null");
        self.given.push((key.to_owned(), value.to_owned()));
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

impl Display for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let option = |(key, value): &(String, String)| {
            let is_plain = value.trim() == value && !value.contains([',', '"', '(', ')', '[', ']']);
            format!("{key}={}", if is_plain { value.clone() } else { quoted(value) })
        };
        let options: Vec<String> = self.given.iter().map(option).collect();
        if options.is_empty() { Ok(()) } else { write!(f, "[{}]", options.join(", ")) }
    }
}
