//! A value's identity as one number, by which keys and joins are tested.

use twox_hash::XxHash3_64;

use crate::catalog::{Column, TypeClass};

/// An integer is itself, so that it equals the same digits in a text column. Other values are hashed.
pub type Fingerprint = i64;

pub const NULL: Fingerprint = i64::MIN;
pub const EMPTY: Fingerprint = NULL + 1;
/// Hashes lie below this, and integers of up to 18 digits above it.
const HASHES_END: Fingerprint = -(1 << 62);
const MAX_INTEGER_DIGITS: usize = 18;

/// The same for values of `column` that `=` takes for the same.
pub fn fingerprint(column: &Column, value: &str) -> Fingerprint {
    match column.class {
        TypeClass::Number => of_text(without_trailing_zeros(value)),
        _ if column.has_loose_equality => of_text(&value.to_lowercase()),
        _ => of_text(value),
    }
}

/// One fingerprint for several, which is NULL if any of them is.
pub fn combined(parts: impl IntoIterator<Item = Fingerprint>) -> Fingerprint {
    let pair = |one: Fingerprint, other: Fingerprint| match (one, other) {
        (NULL, _) | (_, NULL) => NULL,
        _ => hashed(XxHash3_64::oneshot_with_seed(one as u64, &other.to_ne_bytes())),
    };
    parts.into_iter().reduce(pair).unwrap_or(NULL)
}

pub fn is_integer(fingerprint: Fingerprint) -> bool {
    fingerprint >= HASHES_END
}

/// `1.50` is `1.5`, and `2.00` is `2`.
pub fn without_trailing_zeros(number: &str) -> &str {
    match number {
        "-0" => "0",
        _ if number.contains('.') && !number.contains('e') => {
            number.trim_end_matches('0').trim_end_matches('.')
        }
        _ => number,
    }
}

fn of_text(value: &str) -> Fingerprint {
    if value.is_empty() {
        return EMPTY;
    }
    let digits = value.strip_prefix('-').unwrap_or(value);
    let is_plain = value == "0" || digits.starts_with(|first| matches!(first, '1'..='9'));
    let integer = (is_plain && digits.len() <= MAX_INTEGER_DIGITS).then(|| value.parse().ok());
    integer.flatten().unwrap_or_else(|| hashed(XxHash3_64::oneshot(value.as_bytes())))
}

fn hashed(hash: u64) -> Fingerprint {
    EMPTY + 1 + (hash >> 3) as Fingerprint
}
