//! The server's text for an array → its parts.

use std::borrow::Cow;

pub enum Part<'a> {
    Open,
    Close,
    Separator,
    Null,
    Value(Cow<'a, [u8]>),
}

/// `None` for an array with unusual bounds (`[0:1]={…}`), which nested lists cannot express.
pub fn parts(text: &[u8], delimiter: u8) -> Option<impl Iterator<Item = Part<'_>>> {
    let mut rest = text;
    let next = move || {
        let (part, length) = match *rest.first()? {
            b'{' => (Part::Open, 1),
            b'}' => (Part::Close, 1),
            b'"' => quoted(rest),
            byte if byte == delimiter => (Part::Separator, 1),
            _ => match &rest[..memchr::memchr2(delimiter, b'}', rest).unwrap_or(rest.len())] {
                b"NULL" => (Part::Null, 4),
                value => (Part::Value(value.into()), value.len()),
            },
        };
        rest = &rest[length..];
        Some(part)
    };
    text.starts_with(b"{").then(|| std::iter::from_fn(next))
}

fn quoted(text: &[u8]) -> (Part<'_>, usize) {
    let mut value = Vec::new();
    let mut bytes = text[1..].iter();
    while let Some(&byte) = bytes.next() {
        match byte {
            b'"' => break,
            b'\\' => value.extend(bytes.next()),
            _ => value.push(byte),
        }
    }
    (Part::Value(value.into()), text.len() - bytes.len())
}
