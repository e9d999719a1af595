//! A table in GitHub's Markdown, whose cells render as the very text that they hold.

use crate::db::wire::Cell;
use crate::table::Column;
use crate::table::slice::excerpt::TextRow;

/// Empty if there are no columns.
pub fn table(columns: &[Column], rows: &[TextRow]) -> String {
    let mut out = Vec::new();
    if !columns.is_empty() {
        write_row(&Vec::from_iter(columns.iter().map(|it| Some(it.label.as_bytes()))), &mut out);
        write_rule(columns, &mut out);
    }
    for row in rows {
        write_row(&Vec::from_iter(row.iter().map(|it| it.as_deref().map(str::as_bytes))), &mut out);
    }
    String::from_utf8_lossy(&out).into_owned()
}

/// For a line that something else has started, such as a heading.
pub fn text(text: &str) -> String {
    let mut out = Vec::new();
    write_text(text, &mut out);
    String::from_utf8_lossy(&out).into_owned()
}

pub fn write_row(cells: &[Cell<'_>], out: &mut Vec<u8>) {
    out.push(b'|');
    for cell in cells {
        out.push(b' ');
        match cell {
            // No text is ever in italics.
            None => out.extend_from_slice(b"*NULL*"),
            Some(value) => write_text(&String::from_utf8_lossy(value), out),
        }
        out.extend_from_slice(b" |");
    }
    out.push(b'\n');
}

pub fn write_rule(columns: &[Column], out: &mut Vec<u8>) {
    out.push(b'|');
    for column in columns {
        out.extend_from_slice(if column.is_number() { b" --: |" } else { b" --- |" });
    }
    out.push(b'\n');
}

/// Escapes no more than it must, since people read the source too.
fn write_text(text: &str, out: &mut Vec<u8>) {
    for (at, c) in text.char_indices() {
        let (before, own, after) =
            (&text[..at], &text[at..at + c.len_utf8()], &text[at + c.len_utf8()..]);
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' | '@' => true,
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            // These would start a link or an emoji.
            ':' => after.starts_with(|next: char| next == '/' || next.is_ascii_alphabetic()),
            '.' => before.ends_with("www"),
            _ => false,
        };
        let would_be_trimmed = c.is_whitespace() && (before.is_empty() || after.is_empty());
        if c == '\n' {
            out.extend_from_slice(b"<br>");
        } else if would_be_trimmed || crate::text::one_line(own) != own {
            out.extend_from_slice(format!("&#{};", u32::from(c)).as_bytes());
        } else {
            out.extend(is_markup.then_some(b'\\'));
            out.extend_from_slice(own.as_bytes());
        }
    }
}
