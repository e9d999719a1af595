//! Which stored values stay out of an agent's context, and their shapes, which stand in for them.
//!
//! It goes by names and by looks, so it is a courtesy. The boundary is the login's right to the column.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use super::spelling::bare;
use super::words::{noun, root, words};

/// Anywhere in a name.
const SECRET_PARTS: &str = "password passwd passphrase secret credential apikey privatekey accesskey \
    cardnumber sessionkey authorization connectionstring passwort kennwort contrasena motdepasse \
    wachtwoord losenord пароль パスワード 密码 密碼 비밀번호";
const SECRET_WORDS: &str = "pw pwd pin otp ssn cvv iban salt dsn senha haslo";
/// As what the column holds, unlike in `email_status`.
const CONTACTS: &str = "email mail phone telephone tel mobile fax msisdn token pass passport ip cookie \
    telefon telefono telefone telefoon telefonnummer celular телефон 電話 電話番号 电话";
const PERSONAL: &str = "surname forename firstname lastname fullname username nickname fname lname \
    address addr street birth birthday birthdate dob born vorname nachname geburtsdatum strasse \
    adresse prenom naissance apellido apellidos nacimiento direccion cognome indirizzo sobrenome \
    endereco voornaam achternaam imie nazwisko фио фамилия имя адрес 氏名 住所 姓名";
/// Words that follow the one which says what a column holds.
const TRAILERS: &str = "number no nr num hash raw line date on at list";
/// Whose `name` is a person's.
const PEOPLE: &str = "first last middle full given family maiden user customer client contact employee \
    staff member patient person people student subscriber recipient guest holder agent rep manager \
    driver teacher instructor doctor nurse engineer technician worker applicant candidate attendant \
    passenger resident lecturer cust emp gst tech";
/// Tables whose `value` is a password in one row and a time-out in the next.
const SETTINGS: &str = "setting config configuration secret credential env";
/// The last word of a column that holds whatever another column names.
const PAYLOADS: &str = "value val content data";
/// Words that mark a table as a copy, and say nothing of what it holds.
const COPIES: &str = "export import copy backup bak old new tmp archive history snapshot";
/// Common ones from several countries, but none that is as often a place or a plain word.
const GIVEN_NAMES: &str = include_str!("disclosure/given_names.txt");
/// A longer run of letters or digits is shown as this long, so that a shape gives no length away.
const MAX_RUN: usize = 4;
const MAX_SHAPE: usize = 24;

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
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
        let all = words(&String::from_iter(column.chars().flat_map(unaccented)));
        let joined = all.concat();
        let mut plain: Vec<&str> =
            all.iter().map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit())).collect();
        plain.retain(|word| !word.is_empty());
        while plain.len() > 1 && plain.last().is_some_and(|last| has(TRAILERS, last)) {
            plain.pop();
        }
        let is_in = |word: &str, list: &str| list.split(' ').any(|known| root(known) == root(word));
        match plain.as_slice() {
            _ if is_secret(&all) || joined.ends_with("token") => Self::Closed,
            [.., last]
                if has(CONTACTS, last) || last.ends_with("email") || last.ends_with("phone") =>
            {
                Self::Closed
            }
            [.., kind, "address" | "addr"] if has(CONTACTS, kind) => Self::Closed,
            [.., last]
                if has(PAYLOADS, last) && noun(table).iter().any(|it| is_in(it, SETTINGS)) =>
            {
                Self::Closed
            }
            [.., last] if has(PERSONAL, last) => Self::Personal,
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

    /// Going by some of a column's texts alone.
    pub fn of_texts(texts: &[&str]) -> Self {
        let count = |is: fn(&str) -> bool| texts.iter().filter(|text| is(text)).count();
        match () {
            () if count(|text| masked(text) != text) * 2 > texts.len() => Self::Closed,
            () if count(is_person) * 4 > texts.len() => Self::Personal,
            () => Self::Open,
        }
    }

    /// Of a column such as `meta_value`, where other columns hold `labels` such as `api_token`.
    pub fn of_payload<'a>(
        column: &str,
        is_text: bool,
        mut labels: impl Iterator<Item = &'a str>,
    ) -> Self {
        let is_private = |label: &str| {
            // An `order_value` stays open beside a channel called `email`.
            if is_text { Self::of("", label) != Self::Open } else { is_secret(&words(label)) }
        };
        let is_payload = words(column).last().is_some_and(|last| has(PAYLOADS, last));
        if is_payload && labels.any(is_private) { Self::Closed } else { Self::Open }
    }

    pub fn show(self, value: &str) -> Cow<'_, str> {
        if self == Self::Open { masked(value) } else { shape(value).into() }
    }
}

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// It keeps its case, which may part the words of a name.
fn unaccented(letter: char) -> impl Iterator<Item = char> {
    bare(letter).map(move |it| if letter.is_uppercase() { it.to_ascii_uppercase() } else { it })
}

fn is_secret(words: &[String]) -> bool {
    let joined = words.concat();
    SECRET_PARTS.split(' ').any(|part| joined.contains(part))
        || words.iter().any(|word| has(SECRET_WORDS, word))
}

/// `Anna`, `Anna Berg`, `Berg, Anna` or an array that starts with one, but not `Anna's Bakery 2`.
fn is_person(text: &str) -> bool {
    static KNOWN: LazyLock<HashSet<&str>> =
        LazyLock::new(|| GIVEN_NAMES.split_whitespace().collect());
    let text = String::from_iter(text.chars().flat_map(bare));
    let mut parts = text.trim_matches(['{', '}']).split(',').take(2);
    parts.any(|part| {
        let words =
            Vec::from_iter(part.trim_matches('"').split([' ', '.']).filter(|it| !it.is_empty()));
        (1..=3).contains(&words.len())
            && KNOWN.contains(words[0])
            && !part.contains(|c: char| c.is_ascii_digit() || c == '&')
    })
}

/// Whether a number has the length and the check digit of a payment card's.
pub fn is_card(number: &str) -> bool {
    let digits = number.bytes().rev().map(|digit| u32::from(digit & 0xf));
    let weighed = digits.zip([1, 2].into_iter().cycle()).map(|(digit, weight)| digit * weight);
    (14..=19).contains(&number.len())
        && number.bytes().all(|it| it.is_ascii_digit())
        && weighed.map(|it| it / 10 + it % 10).sum::<u32>().is_multiple_of(10)
}

/// As a connection string, a header or the address of a webhook does.
fn holds_secret(text: &str) -> bool {
    let mut before_signs = text.split('=').rev().skip(1);
    text.starts_with("Bearer ")
        || text.contains("://") && text.contains("hook")
        || before_signs.any(|before| {
            let name = before.rsplit([';', '&', '?', ' ', ',']).next().unwrap_or_default();
            Privacy::of("", name) == Privacy::Closed
        })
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
    if holds_secret(text) {
        return shape(text).into();
    }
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
            ("t", "Contraseña", Privacy::Closed),
            ("t", "パスワード", Privacy::Closed),
            ("t", "ФИО", Privacy::Personal),
            ("t", "ÉlèvePrénom", Privacy::Personal),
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
