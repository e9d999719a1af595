//! Numbers as people write them → as PostgreSQL reads them.

use std::borrow::Cow;
use std::net::Ipv4Addr;

const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];

/// What stands before the fraction.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Mark {
    Point,
    Comma,
}

impl Mark {
    pub const ALL: [Self; 2] = [Self::Point, Self::Comma];
}

pub struct Number<'a> {
    pub plain: Cow<'a, str>,
    pub currency: Option<char>,
    /// Whether it starts as `007` or `+49` do, with something that a number would lose.
    pub is_code: bool,
}

pub fn parse(text: &str, mark: Mark) -> Option<Number<'_>> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
    if is_digits(whole) && is_digits(fraction) && (mark == Mark::Point || whole == unsigned) {
        let is_code = whole.len() > 1 && whole.starts_with('0');
        return Some(Number { plain: text.into(), currency: None, is_code });
    }
    if text.parse::<Ipv4Addr>().is_ok() {
        return None;
    }
    let currency = text.chars().find(|c| CURRENCIES.contains(c));
    let bare = currency.map_or(text.into(), |sign| Cow::Owned(text.replacen(sign, "", 1)));
    let at_end = |c| text.trim_matches(['-', '−', '(', ')']).trim_matches(c).find(c).is_none();
    if !currency.is_none_or(at_end) {
        return None;
    }
    let (sign, unsigned) = signed(bare.trim());
    let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, Some(exponent)),
        None => (unsigned, None),
    };
    let (point, separator) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = match mantissa.split_once(point) {
        Some((whole, fraction)) => (whole, Some(fraction)),
        None => (mantissa, None),
    };
    // Without a fraction, digits with ordinary spaces between them are as often a telephone number.
    let is_separator = |c| {
        c == separator || "'’\u{a0}\u{202f}\u{2009}".contains(c) || (c == ' ' && fraction.is_some())
    };
    let groups: Vec<&str> = whole.split(is_separator).collect();
    let is_whole = match groups[..] {
        [""] => fraction.is_some(),
        [only] => is_digits(only),
        // India puts two digits in each group but the last.
        [first, ref middle @ .., last] => {
            let is_group = |it: &&str| it.len() == 3 || (it.len() == 2 && mark == Mark::Point);
            let has_ends = first.len() <= 3 && !first.starts_with('0') && last.len() == 3;
            groups.iter().all(|group| is_digits(group)) && has_ends && middle.iter().all(is_group)
        }
        [] => false,
    };
    let power = exponent.map(|exponent| exponent.strip_prefix(['+', '-']).unwrap_or(exponent));
    let is_power = power.is_none_or(|power| is_digits(power) && power.len() <= 3);
    if !is_whole || !is_power || !fraction.is_none_or(is_digits) {
        return None;
    }
    let mut plain = String::from(if sign == "-" { "-" } else { "" });
    plain.extend(groups);
    plain.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
    plain.extend(exponent.into_iter().flat_map(|exponent| ["e", exponent]));
    // `12E345` is a part number, and `+4930123` a telephone's.
    let is_padded = whole.len() > 1 && whole.starts_with('0');
    let is_code =
        is_padded || (fraction.is_none() && (sign == "+" || exponent.is_some_and(is_digits)));
    Some(Number { plain: plain.into(), currency, is_code })
}

/// Accountants put a negative number in parentheses, and some programs put the sign last.
fn signed(text: &str) -> (&'static str, &str) {
    let negative = text
        .strip_prefix(['-', '−'])
        .or_else(|| text.strip_suffix('-'))
        .or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    match (negative, text.strip_prefix('+')) {
        (Some(rest), _) => ("-", rest.trim()),
        (_, Some(rest)) => ("+", rest),
        _ => ("", text),
    }
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// How many digits a plain number needs before the point and after it.
pub fn digits(plain: &str) -> (usize, usize) {
    let (mantissa, exponent) = plain.split_once(['e', 'E']).unwrap_or((plain, "0"));
    let mantissa = mantissa.trim_start_matches('-');
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let point = (whole.len() as isize).saturating_add(exponent.parse().unwrap_or(0));
    let all = format!("{whole}{fraction}");
    match (all.find(|c| c != '0'), all.rfind(|c| c != '0')) {
        (Some(first), Some(last)) => (
            point.saturating_sub(first as isize).max(0) as usize,
            (last as isize + 1).saturating_sub(point).max(0) as usize,
        ),
        _ => (0, 0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mark_reads_what_is_written_with_it() {
        for (text, point, comma) in [
            ("-12", Some("-12"), Some("-12")),
            ("1,234", Some("1234"), Some("1.234")),
            ("1.234", Some("1.234"), Some("1234")),
            ("0,123", None, Some("0.123")),
            ("1.234,50 €", None, Some("1234.50")),
            ("($1,200.5)", Some("-1200.5"), None),
            ("1\u{a0}234,5", None, Some("1234.5")),
            ("12,34,567", Some("1234567"), None),
            ("7.25-", Some("-7.25"), None),
            ("−.5", Some("-.5"), None),
            ("1.5E+03", Some("1.5e+03"), None),
            ("192.168.100.200", None, None),
            ("555 123 456", None, None),
            ("1,2,3", None, None),
            ("1$2", None, None),
            ("-", None, None),
        ] {
            let read = |mark| parse(text, mark).map(|number| number.plain);
            assert_eq!(
                (read(Mark::Point).as_deref(), read(Mark::Comma).as_deref()),
                (point, comma),
                "{text}"
            );
        }
    }
}
