//! Which real name a wrong one was meant to be.

/// Longer than any identifier, and short enough to compare quickly.
const MAX_BYTES: usize = 256;

/// Up to `limit` of the candidates whose `name` is near `wanted`, the nearest first.
pub fn nearest<T>(
    wanted: &str,
    candidates: impl IntoIterator<Item = T>,
    name: impl Fn(&T) -> &str,
    limit: usize,
) -> Vec<T> {
    let wanted = fold(wanted);
    let scored = candidates
        .into_iter()
        .filter_map(|candidate| Some((distance(&wanted, &fold(name(&candidate)))?, candidate)));
    let mut scored: Vec<_> = scored.collect();
    scored.sort_by_key(|&(distance, _)| distance);
    // Beside a name that differs only in its case or its underscores, the others are noise.
    if scored.first().is_some_and(|&(distance, _)| distance == 0) {
        scored.retain(|&(distance, _)| distance == 0);
    }
    scored.into_iter().take(limit).map(|(_, candidate)| candidate).collect()
}

/// `InvoiceLine` and `invoice_line` fold to the same text.
fn fold(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Slips of the hand come first, then names of which one holds the other.
fn distance(wanted: &str, found: &str) -> Option<usize> {
    const SLIPS: usize = 2;
    let (short, long) = if wanted.len() < found.len() { (wanted, found) } else { (found, wanted) };
    if short.is_empty() || long.len() > MAX_BYTES {
        return None;
    }
    let edits = strsim::osa_distance(wanted, found);
    if edits <= (wanted.chars().count() / 3).min(SLIPS) {
        return Some(edits);
    }
    let holds = match short.len() {
        1 => false,
        2 => long.ends_with(short) && short == wanted,
        _ => long.contains(short),
    };
    // `categories` for `category`.
    (holds || strsim::jaro_winkler(wanted, found) > 0.9).then_some(SLIPS + edits)
}
