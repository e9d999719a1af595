//! The YAML that opens a report. `variables` and `with` are ours, and any other key is the author's.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use crate::error::{Error, ErrorCode, Result};

type Pairs = Vec<(String, String)>;

#[derive(Default)]
pub struct FrontMatter {
    pub variables: Pairs,
    /// Each table's name, with any columns and options, and its path.
    pub with: Pairs,
    /// Where the Markdown starts.
    pub end: usize,
}

impl FrontMatter {
    pub fn parse(text: &str) -> Result<Self> {
        static FENCED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\A\u{feff}?(?:\s*---[ \t]*(\r?\n(?s:.*?))(?mR:^---[ \t]*$))?")
                .expect("the regex is valid")
        });
        let found = FENCED.captures(text).expect("every part of the regex is optional");
        let mut front_matter = Self { end: found[0].len(), ..Self::default() };
        front_matter.read(found.get(1).map_or("", |yaml| yaml.as_str())).map_err(|cause| {
            Error::new(ErrorCode::BadData, format!("cannot read the front matter: {cause}")).with_hint(
                "under `variables:` write indented lines like `week: 2026-03-02`, and under `with:` like `ids: ids.csv`",
            )
        })?;
        Ok(front_matter)
    }

    /// From the parser's events, which keep `1.10` and `007` as written.
    fn read(&mut self, yaml: &str) -> Result<(), String> {
        let mut events = Events(Parser::new_from_str(yaml));
        let opening = [events.next()?, events.next()?, events.next()?];
        match opening {
            [.., Event::MappingStart(..)] => {}
            [_, Event::StreamEnd, _] => return Ok(()),
            _ => return Err("it is no list of keys and values".into()),
        }
        while let Event::Scalar(key, ..) = events.next()? {
            match key.to_lowercase().as_str() {
                "variables" => events.pairs(&key, &mut self.variables)?,
                "with" => events.pairs(&key, &mut self.with)?,
                _ => events.skip_value()?,
            }
        }
        Ok(())
    }

    /// Empty if there is nothing to state.
    pub fn to_yaml(&self) -> String {
        let mut yaml = String::new();
        for (key, pairs) in [("variables", &self.variables), ("with", &self.with)] {
            if !pairs.is_empty() {
                yaml += &format!("{key}:\n");
                yaml.extend(
                    pairs
                        .iter()
                        .map(|(name, value)| format!("  {}: {}\n", scalar(name), scalar(value))),
                );
            }
        }
        if yaml.is_empty() { yaml } else { format!("---\n{yaml}---\n\n") }
    }
}

struct Events<'a>(Parser<std::str::Chars<'a>>);

impl Events<'_> {
    fn next(&mut self) -> Result<Event, String> {
        let (event, _) = self
            .0
            .next_token()
            .map_err(|it| format!("{} on line {}", it.info(), it.marker().line()))?;
        Ok(event)
    }

    /// A name with no value is left out, so that a run must give it one.
    fn pairs(&mut self, key: &str, pairs: &mut Pairs) -> Result<(), String> {
        match self.next()? {
            Event::MappingStart(..) => {}
            Event::Scalar(text, style, ..) if is_null(&text, style) => return Ok(()),
            _ => return Err(format!("{key} must hold names with their values")),
        }
        loop {
            let name = match self.next()? {
                Event::MappingEnd => return Ok(()),
                Event::Scalar(name, ..) if pairs.iter().all(|(known, _)| *known != name) => name,
                _ => return Err(format!("each name under {key} must be text, and come once")),
            };
            match self.next()? {
                Event::Scalar(text, style, ..) if is_null(&text, style) => {}
                Event::Scalar(value, ..) => pairs.push((name, value)),
                _ => return Err(format!("{name} takes one value; quote one that has brackets")),
            }
        }
    }

    fn skip_value(&mut self) -> Result<(), String> {
        let mut depth = 0;
        loop {
            match self.next()? {
                Event::MappingStart(..) | Event::SequenceStart(..) => depth += 1,
                Event::MappingEnd | Event::SequenceEnd => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }
}

fn is_null(text: &str, style: TScalarStyle) -> bool {
    style == TScalarStyle::Plain && ["", "~", "null"].contains(&text)
}

/// A JSON string is YAML too, and always one line.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(char::is_alphanumeric)
        && text.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c))
        && !is_null(text, TScalarStyle::Plain);
    if is_plain { text.to_owned() } else { Value::from(text).to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_read_back_as_they_were_given() {
        let values =
            ["007", "1.10", "", "null", "a: b # c", "x\n---\n```sql", " é\"\\", "{1,2}", "-5"];
        let variables =
            Vec::from_iter(values.iter().zip(1..).map(|(it, n)| (format!("v{n}"), it.to_string())));
        let with = vec![("k(id bigint)[sheet=Q1]".to_owned(), "a b.xlsx".to_owned())];
        let yaml =
            FrontMatter { variables: variables.clone(), with: with.clone(), end: 0 }.to_yaml();
        let read = FrontMatter::parse(&yaml).unwrap();
        assert_eq!((read.variables, read.with, &yaml[read.end..]), (variables, with, "\n\n"));
    }

    #[test]
    fn the_authors_keys_are_passed_over() {
        let text = "---\ntags: [a, {with: b}]\nvariables:\n  open:\n  n: 1\n---\n";
        let read = FrontMatter::parse(text).unwrap();
        assert_eq!((read.variables, read.with), (vec![("n".into(), "1".into())], vec![]));
        assert_eq!(FrontMatter::parse("---\n---\nx").unwrap().end, 7);
    }
}
