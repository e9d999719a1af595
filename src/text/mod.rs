//! Text for people and agents: counts, sizes, and stored values made safe to show.

mod decode;
mod list;
mod nearest;

use std::borrow::Cow;
use std::time::Duration;

pub use self::decode::decode;
pub use self::list::{fit, listing};
pub use self::nearest::nearest;

/// Spells out the characters that could drive a terminal. Newlines and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape(text, |c| c != '\n' && c != '\t' && is_unsafe(c))
}

/// As [`printable`], and spells out newlines and tabs too.
pub fn one_line(text: &str) -> Cow<'_, str> {
    escape(text, is_unsafe)
}

fn is_unsafe(c: char) -> bool {
    // The bidirectional overrides reorder the text that follows them.
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, needs_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&needs_escape) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if needs_escape(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    Cow::Owned(escaped)
}

/// Keeps about `max_bytes` of `text`, and marks a cut with `…`.
pub fn shorten(text: &str, max_bytes: usize) -> Cow<'_, str> {
    if text.len() <= max_bytes {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!("{}…", &text[..text.floor_char_boundary(max_bytes)]))
}

/// `1 row`, `2 rows`.
pub fn count(n: u64, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// `2,240`.
pub fn thousands(n: u64) -> String {
    match n {
        ..1000 => n.to_string(),
        _ => format!("{},{:03}", thousands(n / 1000), n % 1000),
    }
}

/// Never rounded to nothing or to all.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        percent if percent > 0.0 && percent < 0.1 => "<0.1%".into(),
        percent if percent > 0.0 && percent < 0.95 => format!("{percent:.1}%"),
        99.5..100.0 => ">99%".into(),
        percent => format!("{percent:.0}%"),
    }
}

/// Bytes in decimal units.
pub fn size(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().si().to_string()
}

/// `12 ms`, `0.8 s`.
pub fn elapsed(time: Duration) -> String {
    match time.as_millis() {
        ms @ ..500 => format!("{ms} ms"),
        _ => format!("{:.1} s", time.as_secs_f64()),
    }
}

/// `40 s ago`, `3 h ago`.
pub fn age(seconds: u64) -> String {
    match seconds {
        ..120 => format!("{seconds} s ago"),
        120..7_200 => format!("{} min ago", seconds / 60),
        7_200..172_800 => format!("{} h ago", seconds / 3_600),
        _ => format!("{} days ago", seconds / 86_400),
    }
}

/// `text` as one word of a shell command that a hint suggests.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    shlex::try_quote(text).unwrap_or(Cow::Borrowed(text))
}

/// A value as SQL writes it, cut if it is long.
pub fn literal(value: &str) -> String {
    format!("'{}'", shorten(value, 60).replace('\'', "''"))
}

/// Any name as SQL.
pub fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// A name as a person writes it, in quotes only if its characters need them.
pub fn spelled(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
    if name.chars().all(is_plain) { name.to_owned() } else { identifier(name) }
}
