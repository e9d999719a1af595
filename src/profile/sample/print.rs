//! A value's identity as one number, by which keys and joins are tested.

use twox_hash::XxHash3_64;

/// An integer is itself, so that it equals the same digits in a text column.
pub type Print = i64;
pub const NULL: Print = i64::MIN;
pub const EMPTY: Print = i64::MIN + 1;
/// The hashes of other values lie below every integer of up to 18 digits.
const HASHES_END: Print = -(1 << 62);
const MAX_PREFIX: usize = 8;

pub fn print(value: &[u8]) -> Print {
    let digits = value.strip_prefix(b"-").unwrap_or(value);
    match digits {
        _ if value.is_empty() => EMPTY,
        [b'1'..=b'9', ..] | [b'0']
            if digits.len() <= 18 && digits.iter().all(u8::is_ascii_digit) =>
        {
            let number =
                digits.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0'));
            if digits.len() < value.len() { -number } else { number }
        }
        _ => (XxHash3_64::oneshot(value) >> 3) as i64 + (EMPTY + 1),
    }
}

pub fn is_integer(print: Print) -> bool {
    print >= HASHES_END
}

/// The same for `ORD-0017` and `17`, and for `Ab ` and `ab`.
pub fn loose(value: &[u8]) -> Print {
    let value = value.trim_ascii();
    let letters = value.iter().take_while(|it| it.is_ascii_alphabetic()).count();
    let digits = match &value[letters..] {
        [b'#', rest @ ..] => rest,
        [b'-' | b'_' | b' ' | b':' | b'/', rest @ ..] if letters > 0 => rest,
        rest => rest,
    };
    if letters <= MAX_PREFIX && !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) {
        let zeros = digits.iter().take_while(|&&it| it == b'0').count();
        print(&digits[zeros.min(digits.len() - 1)..])
    } else if value.iter().any(u8::is_ascii_uppercase) {
        print(&value.to_ascii_lowercase())
    } else {
        print(value)
    }
}
