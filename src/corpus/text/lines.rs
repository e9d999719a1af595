//! Lines and pages of a stored text.

use std::borrow::Cow;

use crate::text::shorten;

const MAX_LABEL_BYTES: usize = 300;

/// A title or a heading, as one short line.
pub fn label(text: &str) -> String {
    shorten(text.trim(), MAX_LABEL_BYTES).replace(char::is_control, " ")
}

/// A text's lines as every command numbers and shows them: without a BOM or line endings.
pub fn lines(text: &str) -> std::str::Lines<'_> {
    without_bom(text).lines()
}

pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// The page that holds `line`, counted from 1, given each page's first line.
pub fn page_of(pages: &[i32], line: u64) -> Option<usize> {
    Some(pages.partition_point(|&first| first as u64 <= line)).filter(|&page| page > 0)
}

/// At most `columns` characters of `line`, from a little before the byte that `focus` gives. Each
/// cut is marked with `…`.
pub fn window(line: &str, columns: usize, focus: impl FnOnce() -> usize) -> Cow<'_, str> {
    if line.len() <= columns || line.chars().nth(columns).is_none() {
        return Cow::Borrowed(line);
    }
    let back = |from: usize, steps: usize| {
        line[..from].char_indices().rev().take(steps).last().map_or(from, |(at, _)| at)
    };
    let start = back(line.floor_char_boundary(focus()), columns / 3).min(back(line.len(), columns));
    let end = line[start..].char_indices().nth(columns).map_or(line.len(), |(at, _)| start + at);
    let mark = |is_cut| if is_cut { "…" } else { "" };
    Cow::Owned([mark(start > 0), &line[start..end], mark(end < line.len())].concat())
}

/// `page 2`, `pages 2, 5-7`.
pub fn page_list(pages: &[i32]) -> String {
    let runs = pages.chunk_by(|page, next| page + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let plural = if pages.len() == 1 { "" } else { "s" };
    format!("page{plural} {}", shorten(&Vec::from_iter(runs).join(", "), 200))
}
