//! What a value says about itself, whatever its column is called.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::names::Sensitivity;
use super::shape::shape_of_secret;
use crate::catalog::spelling::bare;

/// Common ones from several countries, but none that is as often a place or a plain word.
static GIVEN_NAMES: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("given_names.txt").split_whitespace().collect());

/// A URL with a password, the address of a webhook, a header, a private key, a password's hash.
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"://[^/\s]*:[^/\s]+@|://\S*hook|Bearer [!-~]{6}|PRIVATE KEY--|^\$[0-9a-z-]+\$[!-~]{20}")
});
/// A name that is given a value, as in a connection string or XML, or that stands beside one in JSON.
static ASSIGNED_NAME: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"([A-Za-z][A-Za-z0-9_.-]*)[\\"']* ?[=:>]|"([A-Za-z0-9_.-]+)" ?[,}]"#));
static EMAIL_PHONE_OR_HOST: LazyLock<Regex> = LazyLock::new(|| {
    let email = r"[^\s@'(<]+@[^\s@')>]*[A-Za-z][^\s@')>]*";
    let phone = r"[+(][0-9](?:[ ().-]{0,2}[0-9]){7,}|(?:^|[^0-9.])(?:[0-9]{3}[ .-][0-9]{2,3}[ .-][0-9]{4}|0[0-9]{2,4}[ -]?[0-9]{3,4} ?[0-9]{4})(?-u:\b)";
    // Not four parts of a longer dotted number.
    let host = r"(?:^|[^0-9.])[0-9]{1,3}(?:\.[0-9]{1,3}){3}(?:$|[^0-9.])";
    regex(&format!("{email}|{phone}|{host}"))
});

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid regex")
}

/// Of a column, going by some of its values.
pub fn sensitivity<'a>(values: impl Iterator<Item = &'a str> + Clone) -> Sensitivity {
    let count = |is: fn(&str) -> bool| values.clone().filter(|value| is(value)).count();
    let all = values.clone().count();
    // One long number in ten has a right check digit by chance, and a place may bear a person's name.
    if count(is_card_number) * 2 > all {
        Sensitivity::Secret
    } else if count(is_persons_name) * 4 > all || count(is_contact) * 2 > all {
        Sensitivity::Personal
    } else {
        Sensitivity::Ordinary
    }
}

/// Whether a password, a token or the like is anywhere in `text`.
pub fn holds_secret(text: &str) -> bool {
    let is_secret_name = |found: Captures<'_>| {
        let mut names = found.iter().skip(1).flatten();
        names.any(|name| Sensitivity::beside(name.as_str()) == Sensitivity::Secret)
    };
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
    words.any(is_token)
        || text.contains([':', '$', ' ']) && CREDENTIAL.is_match(text)
        || text.contains(['=', ':', '>']) && ASSIGNED_NAME.captures_iter(text).any(is_secret_name)
}

/// Whether `text` is withheld however many rows hold it.
pub fn is_private(text: &str) -> bool {
    holds_secret(text) || is_contact(text)
}

/// Text from the catalog, such as a policy, with its secrets and contact details as shapes.
pub fn without_private_parts(text: &str) -> Cow<'_, str> {
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| regex("'([^']|'')*'"));
    LITERAL.replace_all(text, |found: &Captures<'_>| match found[0].trim_matches('\'') {
        literal if is_private(literal) => format!("'{}'", shape_of_secret(literal)),
        _ => found[0].to_owned(),
    })
}

fn is_contact(text: &str) -> bool {
    text.contains(|c: char| c == '@' || c.is_ascii_digit()) && EMAIL_PHONE_OR_HOST.is_match(text)
}

/// A name or a code has a few long runs of letters or digits, and a random string changes all the time.
/// Hexadecimal is how ids and checksums are written.
fn is_token(word: &str) -> bool {
    let changes_kind = |pair: &&[u8]| pair[0].is_ascii_digit() != pair[1].is_ascii_digit();
    word.len() >= 20
        && !word.bytes().all(|byte| byte.is_ascii_hexdigit())
        && word.as_bytes().windows(2).filter(changes_kind).count() >= 4
}

/// `Anna`, `Anna Berg`, `Berg, Anna` or an array that starts with one, but not `Anna's Bakery 2`.
fn is_persons_name(text: &str) -> bool {
    text.trim_matches(['{', '}']).split(',').take(2).any(|part| {
        let mut words = part.trim_matches('"').split([' ', '.']).filter(|word| !word.is_empty());
        let is_given =
            |word: &str| GIVEN_NAMES.contains(&*String::from_iter(word.chars().flat_map(bare)));
        !part.contains(|c: char| c.is_ascii_digit() || c == '&')
            && words.next().is_some_and(is_given)
            && words.count() <= 2
    })
}

/// Whether it has the length and the check digit of a payment card's number.
fn is_card_number(text: &str) -> bool {
    let digits =
        || text.bytes().rev().filter(u8::is_ascii_digit).map(|digit| u32::from(digit - b'0'));
    let weighted = digits().zip([1, 2].into_iter().cycle()).map(|(digit, weight)| digit * weight);
    text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b' ' | b'-'))
        && (14..=19).contains(&digits().count())
        && weighted.map(|product| product / 10 + product % 10).sum::<u32>().is_multiple_of(10)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_inside_any_text() {
        for text in [
            "redis://:sesame@cache.example",
            "Server=db;Uid=sa;Pwd=sesame",
            r#"{"user": "ann", "apiKey": "sesame"}"#,
            r#"{"name": "db_password", "value": "sesame"}"#,
            "<password>sesame</password>",
            "Bearer letmein",
            "sk_4eC39HqLyjWDarjtT1zdp7dc",
        ] {
            assert!(holds_secret(text), "{text}");
        }
    }

    #[test]
    fn contact_details_are_private_and_what_only_resembles_them_is_not() {
        for text in ["ask Ann@x.org", "+1 (780) 428-9482", "555-010-4477", "from 10.0.0.7"] {
            assert!(is_private(text) && !holds_secret(text), "{text}");
        }
        for text in [
            "2026-03-01 12:30:00+01",
            "INV-2026-000123",
            "1234567.89",
            "0.0123456789",
            "1.3.6.1.4.1.232.6.2.1",
            "a0eebc999c0b4ef8bb6d6bb9bd380a11",
            "https://shop.example:8080/?page=2",
            "password reset",
            "10 @ 5",
        ] {
            assert!(!is_private(text), "{text}");
        }
    }

    #[test]
    fn a_policy_keeps_all_but_its_private_literals() {
        assert_eq!(
            without_private_parts("region = 'eu' OR owner = 'Ann@x.org'"),
            "region = 'eu' OR owner = 'Aaa@a.aaa'"
        );
    }
}
