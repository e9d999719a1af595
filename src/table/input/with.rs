//! The text that asks for a table: `NAME(COLUMN TYPE, …)[OPTION=VALUE, …]=FILE`.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use super::names::{leading_name, spelled, unquote};
use super::options::ReadOptions;
use super::sql_type::SqlType;
use crate::error::{Error, Result};
use crate::text::{one_line, shorten};

const SHOWN_BYTES: usize = 200;
const SOURCE_BYTES: usize = 100;

/// A file, and how to read it as a table.
#[derive(Clone, Debug)]
pub struct With {
    pub name: String,
    pub source: InputSource,
    pub(super) columns: Vec<StatedColumn>,
    pub(super) options: ReadOptions,
}

#[derive(Clone, Debug, Eq, PartialEq)]
pub enum InputSource {
    Stdin,
    File(PathBuf),
    /// CSV that came with the request.
    Text(Arc<str>),
}

/// An entry of the list in parentheses.
#[derive(Clone, Debug)]
pub(super) struct StatedColumn {
    pub name: String,
    pub sql_type: Option<SqlType>,
}

impl With {
    /// For a caller that has the parts apart. `head` is the name, and any columns in parentheses.
    pub fn from_parts(
        head: &str,
        options: &BTreeMap<String, String>,
        source: InputSource,
    ) -> Result<Self> {
        let parse = || {
            let mut with = parse_head(head, source)?;
            options.iter().try_for_each(|(key, value)| with.options.set(key, value))?;
            Ok(with)
        };
        parse().map_err(|cause: String| {
            malformed(head, &cause).with_hint("correct its name or its options")
        })
    }

    /// The text that asks for the same table from any working directory.
    pub fn absolute(&self) -> String {
        let source = match &self.source {
            InputSource::File(path) => {
                InputSource::File(std::path::absolute(path).unwrap_or(path.clone()))
            }
            other => other.clone(),
        };
        Self { source, ..self.clone() }.to_string()
    }

    /// Where its rows can be read again. `None` for a pipe and for text.
    pub fn lasting_path(&self) -> Option<&Path> {
        let InputSource::File(path) = &self.source else { return None };
        let names_descriptor = path.starts_with("/dev/fd") || path.starts_with("/proc");
        (!names_descriptor).then_some(path)
    }

    /// In lower case, and empty if there is none.
    pub fn extension(&self) -> String {
        match &self.source {
            InputSource::File(path) => {
                path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
            }
            InputSource::Text(_) => "csv".to_owned(),
            InputSource::Stdin => String::new(),
        }
    }

    pub fn states_types(&self) -> bool {
        self.columns.iter().any(|column| column.sql_type.is_some())
    }

    /// All that stands before the `=`.
    pub fn head(&self) -> String {
        spelled(&self.name) + &self.modifiers()
    }

    /// The columns in parentheses and the options in brackets.
    pub fn modifiers(&self) -> String {
        let column = |StatedColumn { name, sql_type }: &StatedColumn| match sql_type {
            Some(sql_type) => format!("{} {sql_type}", spelled(name)),
            None => spelled(name),
        };
        let columns = self.columns.iter().map(column).collect::<Vec<_>>().join(", ");
        let enclosed = |open, list: String, close| {
            if list.is_empty() { list } else { format!("{open}{list}{close}") }
        };
        enclosed('(', columns, ')') + &enclosed('[', self.options.list(), ']')
    }

    /// One line for the receipt. `details` are the columns, and what the reading has to tell.
    pub fn summary(&self, rows: u64, details: &str) -> String {
        let (name, source) = (spelled(&self.name), self.source.to_string());
        let (rows, source) = (crate::text::count(rows, "row"), shorten(&source, SOURCE_BYTES));
        one_line(&format!("{name}: {rows} from {source} {details}")).into_owned()
    }
}

/// Refuses files that cannot be the tables of one call.
pub fn check_together(files: &[With]) -> Result<()> {
    for (at, file) in files.iter().enumerate() {
        if files[..at].iter().any(|earlier| earlier.name == file.name) {
            let message = format!("two files are both named {}", spelled(&file.name));
            return Err(Error::usage(message).with_hint("give each file its own name"));
        }
    }
    if files.iter().filter(|file| file.source == InputSource::Stdin).count() > 1 {
        return Err(Error::usage("standard input can hold only one table")
            .with_hint("give the others as files, or as <(command)"));
    }
    Ok(())
}

impl FromStr for With {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(text).map_err(|cause| {
            malformed(text, &cause).with_hint(
                "write NAME=FILE, as in ids=ids.csv, 'k(id bigint)=-' or 'q[sheet=Q1]=book.xlsx'",
            )
        })
    }
}

fn malformed(text: &str, cause: &str) -> Error {
    let text = shorten(text, SHOWN_BYTES);
    Error::usage(format!("cannot read {} as a table: {cause}", one_line(&text)))
}

fn parse(text: &str) -> Result<With, String> {
    let (head, file) = split_outside(text, '=').ok_or("it has no = before the file")?;
    // A shell leaves the tilde alone inside the quotes that parentheses need.
    let source = match (file, file.strip_prefix("~/").zip(dirs::home_dir())) {
        ("", _) => return Err("it names no file".into()),
        ("-" | "/dev/stdin", _) => InputSource::Stdin,
        (_, Some((below, home))) => InputSource::File(home.join(below)),
        _ => InputSource::File(file.into()),
    };
    parse_head(head, source)
}

fn parse_head(head: &str, source: InputSource) -> Result<With, String> {
    let (name, mut rest) = leading_name(head)?;
    let (mut columns, mut options) = (Vec::<StatedColumn>::new(), ReadOptions::default());
    while let Some(open) = rest.chars().next() {
        let inner = match open {
            '(' if columns.is_empty() => split_outside(&rest[1..], ')'),
            '[' => split_outside(&rest[1..], ']'),
            _ => None,
        };
        let (inner, after) = inner.ok_or_else(|| format!("{rest} cannot follow the name"))?;
        rest = after.trim_start();
        if open == '[' {
            items(inner)
                .into_iter()
                .map(option)
                .try_for_each(|(key, value)| options.set(&key, &value))?;
            continue;
        }
        for item in items(inner) {
            let (name, type_name) = leading_name(item)?;
            if columns.iter().any(|column| column.name == name) {
                return Err(format!("it names the column {} twice", spelled(&name)));
            }
            let sql_type = (!type_name.is_empty()).then(|| type_name.parse()).transpose()?;
            columns.push(StatedColumn { name, sql_type });
        }
    }
    Ok(With { name, source, columns, options })
}

fn option(item: &str) -> (String, String) {
    let (key, value) = item.split_once('=').unwrap_or((item, ""));
    let value = unquote(value.trim()).map_or(value.trim().to_owned(), |(text, _)| text);
    (key.trim().to_owned(), value)
}

/// The keys and values of `sheet=Q1, dates=dmy`. `None` if a key comes twice.
pub fn option_pairs(list: &str) -> Option<BTreeMap<String, String>> {
    let mut items = items(list);
    items.retain(|item| !item.trim().is_empty());
    let pairs: BTreeMap<String, String> = items.iter().copied().map(option).collect();
    (pairs.len() == items.len()).then_some(pairs)
}

/// Splits at the first `separator` that is in no quotes, parentheses or brackets.
fn split_outside(text: &str, separator: char) -> Option<(&str, &str)> {
    let (mut depth, mut in_quotes) = (0, false);
    text.split_once(|c| {
        let found = c == separator && depth == 0 && !in_quotes;
        match c {
            '"' => in_quotes = !in_quotes,
            '(' | '[' if !in_quotes => depth += 1,
            ')' | ']' if !in_quotes => depth -= 1,
            _ => {}
        }
        found
    })
}

fn items(mut list: &str) -> Vec<&str> {
    let mut items = Vec::new();
    while let Some((item, rest)) = split_outside(list, ',') {
        items.push(item);
        list = rest;
    }
    items.push(list);
    items
}

impl Display for With {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}=", self.head())?;
        match &self.source {
            InputSource::File(path) => path.display().fmt(f),
            InputSource::Stdin | InputSource::Text(_) => f.write_str("-"),
        }
    }
}

impl Display for InputSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("standard input"),
            Self::File(path) => path.display().fmt(f),
            Self::Text(_) => f.write_str("the given text"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_text_reads_back_as_itself() {
        for (typed, stored) in [
            ("IDs=a=b (1).csv", "ids=a=b (1).csv"),
            (r#""A=""b" ( X INT , "y,)" )=-"#, r#""A=""b"(x integer, "y,)")=-"#),
            (
                "t[dates = dmy](n NUMERIC (5, 2), a int[])=f",
                "t(n numeric(5,2), a integer[])[dates=dmy]=f",
            ),
            (r#"t[sheet="Q1, ""a]",delimiter=","]=f"#, r#"t[sheet="Q1, ""a]", delimiter=","]=f"#),
            (r#"t(m App."Mood")=f"#, r#"t(m app."Mood")=f"#),
        ] {
            assert_eq!(typed.parse::<With>().unwrap().to_string(), stored);
            assert_eq!(stored.parse::<With>().unwrap().to_string(), stored);
        }
    }
}
