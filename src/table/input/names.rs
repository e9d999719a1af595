//! Names of tables, columns and types, by SQL's rules.

use std::borrow::Cow;
use std::collections::HashSet;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::text::identifier;

/// PostgreSQL would cut a longer name short.
pub const MAX_NAME_BYTES: usize = 63;

/// In quotes if its characters need them, or if SQL would silently take it for the login's name.
pub fn spelled(name: &str) -> String {
    if folded(name).as_deref() == Some(name) && name != "user" {
        name.to_owned()
    } else {
        identifier(name)
    }
}

/// What SQL makes of `name` without quotes, if it can be written so.
pub fn folded(name: &str) -> Option<String> {
    let is_word = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    is_word.then(|| name.to_ascii_lowercase())
}

/// The name that `text` starts with, and what follows it.
pub fn leading_name(text: &str) -> Result<(String, &str), String> {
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
pub fn unquote(text: &str) -> Option<(String, &str)> {
    let (mut inside, mut rest) = (String::new(), text.strip_prefix('"')?);
    loop {
        let (piece, after) = rest.split_once('"')?;
        inside.push_str(piece);
        let Some(more) = after.strip_prefix('"') else { return Some((inside, after)) };
        inside.push('"');
        rest = more;
    }
}

/// A header's text as a name: folded if SQL could write it without quotes, so that it needs none.
pub fn column_name(text: &str) -> String {
    let name = composed(text).split_whitespace().collect::<Vec<_>>().join(" ");
    folded(&name).unwrap_or(name)
}

/// Whether the user means the column `found` by the name `stated`.
pub fn is_same_name(found: &str, stated: &str) -> bool {
    found == stated || folded(stated).as_deref() == Some(found)
}

/// A repeat becomes `a_2`, and never takes a name that another column has.
pub fn unique(names: &[&str]) -> Vec<String> {
    let cut = |name: &str, room: usize| name[..name.floor_char_boundary(room)].to_owned();
    let given: HashSet<&str> = names.iter().copied().collect();
    let mut taken = HashSet::new();
    let name = |(name, number): (&&str, usize)| {
        let name = if name.is_empty() { format!("column{number}") } else { name.replace('\0', "") };
        let mut candidate = cut(&name, MAX_NAME_BYTES);
        for repeat in 2.. {
            let is_anothers = repeat > 2 && given.contains(&*candidate);
            if !is_anothers && taken.insert(candidate.clone()) {
                break;
            }
            candidate = format!("{}_{repeat}", cut(&name, MAX_NAME_BYTES - "_1600".len()));
        }
        candidate
    };
    names.iter().zip(1..).map(name).collect()
}

/// Joins each accent to its letter, as keyboards type it and macOS does not always store it.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) {
        text.into()
    } else {
        text.nfc().collect::<String>().into()
    }
}
