//! The text that asks for a table: `NAME(COLUMN TYPE, …)[OPTION=VALUE, …]=FILE`.

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::str::FromStr;

use super::options::Options;
use super::sql_type::SqlType;
use super::{folded, spelled};
use crate::error::{Error, Result};
use crate::text::{one_line, shorten};

/// PostgreSQL would cut a longer name short.
pub const MAX_NAME_BYTES: usize = 63;

/// A file, and how to read it as a table.
#[derive(Clone, Debug)]
pub struct With {
    pub name: String,
    pub source: Source,
    pub(super) columns: Vec<Stated>,
    pub(super) options: Options,
}

#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Source {
    Stdin,
    File(PathBuf),
}

/// An entry of the list in parentheses.
#[derive(Clone, Debug)]
pub(super) struct Stated {
    pub name: String,
    pub kind: Option<SqlType>,
}

impl With {
    /// The text that asks for the same table from any working directory.
    pub fn absolute(&self) -> String {
        let source = match &self.source {
            Source::File(path) => Source::File(std::path::absolute(path).unwrap_or(path.clone())),
            Source::Stdin => Source::Stdin,
        };
        Self { source, ..self.clone() }.to_string()
    }

    /// Whether its rows can be read only once.
    pub fn is_pipe(&self) -> bool {
        match &self.source {
            Source::File(path) => path.starts_with("/dev/fd") || path.starts_with("/proc"),
            Source::Stdin => true,
        }
    }
}

impl FromStr for With {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(text).map_err(|cause| {
            Error::usage(format!(
                "cannot read {} as a table: {cause}",
                one_line(&shorten(text, 200))
            ))
            .with_hint(
                "write NAME=FILE, as in ids=ids.csv, 'k(id bigint)=-' or 'q[sheet=Q1]=book.xlsx'",
            )
        })
    }
}

fn parse(text: &str) -> Result<With, String> {
    let (head, file) = split_outside(text, '=').ok_or("it has no = before the file")?;
    let (name, mut rest) = identifier(head)?;
    let (mut columns, mut options) = (Vec::<Stated>::new(), Options::default());
    while let Some(open) = rest.chars().next() {
        let inner = match open {
            '(' if columns.is_empty() => split_outside(&rest[1..], ')'),
            '[' => split_outside(&rest[1..], ']'),
            _ => None,
        };
        let (inner, after) = inner.ok_or_else(|| format!("{rest} cannot follow the name"))?;
        rest = after.trim_start();
        for item in items(inner) {
            if open == '[' {
                let (key, value) = item.split_once('=').unwrap_or((item, ""));
                let value = value.trim();
                options.set(key.trim(), unquote(value).as_ref().map_or(value, |(text, _)| text))?;
                continue;
            }
            let (name, kind) = identifier(item)?;
            if columns.iter().any(|column| column.name == name) {
                return Err(format!("it names the column {} twice", spelled(&name)));
            }
            columns
                .push(Stated { name, kind: (!kind.is_empty()).then(|| kind.parse()).transpose()? });
        }
    }
    // A shell leaves the tilde alone inside the quotes that parentheses need.
    let source = match (file, file.strip_prefix("~/").zip(dirs::home_dir())) {
        ("", _) => return Err("it names no file".into()),
        ("-" | "/dev/stdin", _) => Source::Stdin,
        (_, Some((below, home))) => Source::File(home.join(below)),
        _ => Source::File(file.into()),
    };
    Ok(With { name, source, columns, options })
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

/// A name by SQL's rules, and what follows it.
pub(super) fn identifier(text: &str) -> Result<(String, &str), String> {
    let text = text.trim();
    let word = || {
        let end = text.find(|c: char| c.is_whitespace() || "([.".contains(c)).unwrap_or(text.len());
        Some((folded(&text[..end])?, &text[end..]))
    };
    match unquote(text).or_else(word) {
        Some((name, _)) if name.len() > MAX_NAME_BYTES => {
            Err(format!("a name has at most {MAX_NAME_BYTES} bytes"))
        }
        Some((name, rest)) if !name.is_empty() && !name.contains('\0') => {
            Ok((name, rest.trim_start()))
        }
        _ if text.is_empty() => Err("a name is missing".into()),
        _ => Err(format!("{text} is not a name, or needs double quotes")),
    }
}

/// The text in the double quotes that `text` starts with, and what follows them.
fn unquote(text: &str) -> Option<(String, &str)> {
    let (mut inside, mut rest) = (String::new(), text.strip_prefix('"')?);
    loop {
        let (piece, after) = rest.split_once('"')?;
        inside.push_str(piece);
        let Some(more) = after.strip_prefix('"') else { return Some((inside, after)) };
        inside.push('"');
        rest = more;
    }
}

impl Display for With {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&spelled(&self.name))?;
        if !self.columns.is_empty() {
            let column = |Stated { name, kind }: &Stated| match kind {
                Some(kind) => format!("{} {kind}", spelled(name)),
                None => spelled(name),
            };
            write!(f, "({})", self.columns.iter().map(column).collect::<Vec<_>>().join(", "))?;
        }
        match &self.source {
            Source::Stdin => write!(f, "{}=-", self.options),
            Source::File(path) => write!(f, "{}={}", self.options, path.display()),
        }
    }
}

impl Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("standard input"),
            Self::File(path) => path.display().fmt(f),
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
