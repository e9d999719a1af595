//! Lists that must not flood their reader.

/// About three lines of a terminal.
const LINE_BYTES: usize = 500;

/// Joins the first of `total` items, as many as fit in `max_bytes` but at least one, and counts the rest.
pub fn fit(
    items: impl IntoIterator<Item = impl AsRef<str>>,
    total: usize,
    separator: &str,
    max_bytes: usize,
) -> String {
    let mut shown: Vec<String> = Vec::new();
    let mut bytes = 0;
    for item in items {
        bytes += item.as_ref().len() + separator.len();
        if bytes > max_bytes && !shown.is_empty() {
            break;
        }
        shown.push(item.as_ref().to_owned());
    }
    if shown.len() < total {
        shown.push(format!("and {} more", total - shown.len()));
    }
    shown.join(separator)
}

/// As [`fit`], for a list with commas in a sentence.
pub fn listing(items: impl IntoIterator<Item = impl AsRef<str>>, total: usize) -> String {
    fit(items, total, ", ", LINE_BYTES)
}
