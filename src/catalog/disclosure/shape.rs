//! What stands in for a value that is withheld.

const MAX_CHARACTERS: usize = 24;
/// A secret's shape does not give its length away.
const MAX_SECRET_RUN: usize = 4;

/// `QQ123401C` is `AA999999A`.
pub fn shape(value: &str) -> String {
    with_runs_up_to(value, usize::MAX)
}

/// `correcthorse12345` is `aaaa9999`.
pub fn shape_of_secret(value: &str) -> String {
    with_runs_up_to(value, MAX_SECRET_RUN)
}

fn with_runs_up_to(value: &str, max_run: usize) -> String {
    let classes = Vec::from_iter(value.chars().map(|c| match c {
        c if c.is_numeric() => '9',
        c if c.is_uppercase() => 'A',
        c if c.is_ascii_punctuation() || c.is_whitespace() => c,
        _ => 'a',
    }));
    let mut kept = classes.chunk_by(char::eq).flat_map(|run| run.iter().take(max_run));
    let mut shape = String::from_iter(kept.by_ref().take(MAX_CHARACTERS));
    shape.extend(kept.next().map(|_| '…'));
    shape
}
