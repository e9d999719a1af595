//! Which stored values stay out of an agent's context, and their shapes, which stand in for them.
//!
//! It goes by names and by looks, so it is a courtesy. The boundary is the login's right to the column.

use std::borrow::Cow;

use super::words::{noun, root, words};

/// Anywhere in a name.
const SECRET_PARTS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "secret",
    "credential",
    "apikey",
    "privatekey",
    "accesskey",
    "cardnumber",
    "sessionkey",
];
const SECRET_WORDS: &[&str] = &["pwd", "pin", "otp", "ssn", "cvv", "iban", "salt"];
/// As what the column holds, unlike in `email_status`.
const CONTACTS: &[&str] = &[
    "email",
    "mail",
    "phone",
    "telephone",
    "tel",
    "mobile",
    "fax",
    "msisdn",
    "token",
    "pass",
    "passport",
    "ip",
    "cookie",
];
const PERSONAL: &[&str] = &[
    "surname",
    "forename",
    "firstname",
    "lastname",
    "fullname",
    "username",
    "nickname",
    "address",
    "addr",
    "street",
    "birth",
    "birthday",
    "birthdate",
    "dob",
    "born",
];
/// Words that follow the one which says what a column holds.
const TRAILERS: &[&str] =
    &["number", "no", "nr", "num", "hash", "raw", "line", "date", "on", "at", "list"];
/// Whose `name` is a person's.
const PEOPLE: &[&str] = &[
    "first",
    "last",
    "middle",
    "full",
    "given",
    "family",
    "maiden",
    "user",
    "customer",
    "client",
    "contact",
    "employee",
    "staff",
    "member",
    "patient",
    "person",
    "people",
    "student",
    "subscriber",
    "recipient",
    "guest",
    "holder",
    "agent",
    "rep",
    "manager",
    "driver",
    "teacher",
    "instructor",
    "doctor",
    "nurse",
    "engineer",
    "technician",
    "worker",
    "applicant",
    "candidate",
    "attendant",
    "passenger",
    "resident",
    "lecturer",
    "cust",
    "emp",
    "gst",
];
/// Tables whose `value` is a password in one row and a time-out in the next.
const SETTINGS: &[&str] = &["setting", "config", "configuration", "secret", "credential"];
/// Words that mark a table as a copy, and say nothing of what it holds.
const COPIES: &[&str] = &[
    "export", "import", "copy", "backup", "bak", "old", "new", "tmp", "archive", "history",
    "snapshot",
];
/// A longer run of letters or digits is shown as this long, so that a shape gives no length away.
const MAX_RUN: usize = 4;
const MAX_SHAPE: usize = 24;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Privacy {
    /// Only a value that looks private is hidden.
    Open,
    /// Names, addresses and birthdays: shown to one who has asked for that very person.
    Personal,
    /// Emails, phone numbers and secrets.
    Closed,
}

impl Privacy {
    pub fn of(table: &str, column: &str) -> Self {
        let all = words(column);
        let joined = all.concat();
        let mut plain: Vec<&str> =
            all.iter().map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit())).collect();
        plain.retain(|word| !word.is_empty());
        while plain.len() > 1 && plain.last().is_some_and(|last| TRAILERS.contains(last)) {
            plain.pop();
        }
        let is_in = |word: &str, list: &[&str]| list.iter().any(|known| root(known) == root(word));
        match plain.as_slice() {
            _ if SECRET_PARTS.iter().any(|part| joined.contains(part))
                || joined.ends_with("token") =>
            {
                Self::Closed
            }
            all if all.iter().any(|word| SECRET_WORDS.contains(word)) => Self::Closed,
            [.., last]
                if CONTACTS.contains(last)
                    || last.ends_with("email")
                    || last.ends_with("phone") =>
            {
                Self::Closed
            }
            [.., kind, "address" | "addr"] if CONTACTS.contains(kind) => Self::Closed,
            [.., "value" | "val"] if noun(table).iter().any(|it| is_in(it, SETTINGS)) => {
                Self::Closed
            }
            [.., last] if PERSONAL.contains(last) => Self::Personal,
            [.., whose, "name" | "nm" | "nam"] if is_in(whose, PEOPLE) => Self::Personal,
            ["name" | "nm" | "login"] | ["display", "name"]
                if noun(table)
                    .iter()
                    .rfind(|it| !is_in(it, COPIES) && !it.ends_with(|c: char| c.is_ascii_digit()))
                    .is_some_and(|it| is_in(it, PEOPLE)) =>
            {
                Self::Personal
            }
            _ => Self::Open,
        }
    }

    pub fn show(self, value: &str) -> Cow<'_, str> {
        if self == Self::Open { masked(value) } else { shape(value).into() }
    }
}

/// `Ann@x.org` is `Aaa@a.aaa`.
pub fn shape(value: &str) -> String {
    let (mut shape, mut run) = (Vec::new(), 0);
    for c in value.chars() {
        let class = match c {
            c if c.is_numeric() => '9',
            c if c.is_uppercase() => 'A',
            c if c.is_alphabetic() => 'a',
            c => c,
        };
        run = if shape.last() == Some(&class) { run + 1 } else { 0 };
        if shape.len() == MAX_SHAPE {
            shape.push('…');
            break;
        } else if run < MAX_RUN {
            shape.push(class);
        }
    }
    shape.into_iter().collect()
}

/// `text` with each email, phone number, address of a host and token in it as its shape.
pub fn masked(text: &str) -> Cow<'_, str> {
    if !text.contains(|c: char| c == '@' || c.is_ascii_digit()) {
        return text.into();
    }
    let text = replace(
        text,
        |c| c.is_alphanumeric() || "@._-+%".contains(c),
        |word| is_email(word) || is_token(word) || is_host(word),
    );
    replace(&text, |c| c.is_ascii_digit() || "+-(). ".contains(c), is_phone).into()
}

/// Gives the shape of each run of `belongs` characters that `is_private`.
fn replace(
    text: &str,
    belongs: impl Fn(char) -> bool,
    is_private: impl Fn(&str) -> bool,
) -> String {
    let pieces = text.split_inclusive(|c| !belongs(c)).map(|piece| {
        let run = piece.trim_end_matches(|c| !belongs(c));
        if is_private(run) { shape(run) + &piece[run.len()..] } else { piece.to_owned() }
    });
    pieces.collect()
}

fn is_email(word: &str) -> bool {
    word.split_once('@')
        .is_some_and(|(user, host)| !user.is_empty() && host.contains(char::is_alphabetic))
}

fn is_token(word: &str) -> bool {
    // A slug or a code has a few long runs of one kind, and a random string changes kind all the time.
    let changes = word.as_bytes().windows(2).filter(|pair| {
        pair.iter().all(u8::is_ascii_alphanumeric)
            && pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
    });
    word.len() >= 20 && changes.count() >= 4
}

fn is_host(word: &str) -> bool {
    word.parse::<std::net::Ipv4Addr>().is_ok()
}

/// A card's number too.
fn is_phone(run: &str) -> bool {
    let run = run.trim_matches([' ', '.']);
    let digits = run.bytes().filter(u8::is_ascii_digit).count();
    let groups: Vec<usize> =
        run.split(|c: char| !c.is_ascii_digit()).map(str::len).filter(|&n| n > 0).collect();
    let is_date =
        matches!(groups[..], [4, 2, 2, ..] | [2, 2, 4, ..]) && !run.starts_with(['+', '(']);
    match groups.len() {
        _ if digits > 19 || is_date => false,
        _ if run.starts_with(['+', '(']) => digits >= 8,
        1 => digits >= 13 || digits >= 10 && run.starts_with('0'),
        2 => digits >= 10 && run.starts_with('0') && !run.contains('.'),
        _ => digits >= 9,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_tells_what_a_column_holds() {
        for (table, column, expected) in [
            ("t", "contact_email2", Privacy::Closed),
            ("t", "HomePhoneNumber", Privacy::Closed),
            ("t", "ip_address", Privacy::Closed),
            ("t", "reset_token", Privacy::Closed),
            ("t", "email_status", Privacy::Open),
            ("t", "address_id", Privacy::Open),
            ("t", "token_count", Privacy::Open),
            ("t", "date_of_birth", Privacy::Personal),
            ("users", "name", Privacy::Personal),
            ("party", "forename", Privacy::Personal),
            ("t", "CUST_NM", Privacy::Personal),
            ("plans", "name", Privacy::Open),
        ] {
            assert_eq!(Privacy::of(table, column), expected, "{table}.{column}");
        }
    }

    #[test]
    fn private_parts_of_any_text_become_shapes_and_the_rest_stays() {
        assert_eq!(
            masked("ask Ann@x.org or +1 (780) 428-9482"),
            "ask Aaa@a.aaa or +9 (999) 999-9999"
        );
        assert_eq!(masked("sk_4eC39HqLyjWDarjtT1zdp7dc"), shape("sk_4eC39HqLyjWDarjtT1zdp7dc"));
        for plain in ["2026-03-01 12:30:00", "INV-2026-000123", "1234567.89", "v1.2.3", "10 @ 5"] {
            assert_eq!(masked(plain), plain);
        }
    }
}
