//! What the name of a column, of a JSON key or of a setting says about its values.

use std::sync::LazyLock;

use regex::Regex;

use crate::catalog::spelling::bare;
use crate::catalog::table::{Column, Table, TypeClass};
use crate::catalog::words::words;

/// The names of secrets, in any case, as a regex that Rust, SQL and jsonpath read alike.
pub const SECRET_NAME: &str = "pass(word|wd|phrase|wort)|secret([^a]|$)|credential|authorization\
    |(api|private|access|session|auth|signing|encryption).?key|card.?number|connection.?string\
    |(reset|recovery|backup|verification|security).?code|token(.?hash)?[^a-z]*$|[^a-z]pass$\
    |(recovery|seed).?phrase|mnemonic|security.?answer|(otp|mfa|2.?fa).?(seed|key)\
    |kennwort|contrasena|mot.?de.?passe|wachtwoord|losenord\
    |(^|[^a-z])(pw|pwd|pin|[ht]?otp|psk|ssn|cvv|iban|salt|dsn|cookie|senha|haslo)([^a-z]|$)";
/// Not every server's encoding has these letters.
const SECRET_NAME_NOT_IN_SQL: &str = "^pass$|пароль|パスワード|密码|密碼|비밀번호";

/// What a personal column holds. It ends the name, unlike in `email_status`.
const PERSONAL: &str = "[a-z]*e_?mail|mail|[a-z]*phone|tel|mobile|fax|msisdn|ip|passport\
    |(national|tax|social_?security|insurance)_?(id)?(number)?|drivers(_licen[cs]e)?\
    |(sur|fore|first|last|middle|maiden|full|user|nick|f|l)name|maiden\
    |[a-z]*address(line)?|addr|street|zip|(postal|post|zip)_?code|birth(day|date|place)?|dob|born\
    |telefon[a-z]*|telefoon|celular|телефон|電話|電話番号|电话\
    |vorname|nachname|geburtsdatum|strasse|adresse|prenom|naissance|apellidos?|nacimiento|direccion\
    |cognome|indirizzo|sobrenome|endereco|voornaam|achternaam|imie|nazwisko|фио|фамилия|имя|адрес|氏名|住所|姓名";
/// What may follow it.
const TRAILERS: &str = "number|no|nr|num|hash|raw|line|date|year|on|at|list";
/// Whose `name` is a person's.
const PEOPLE: &str = "first|last|middle|full|given|family|maiden|user|customer|client|contact|employee\
    |staff|member|patient|person|people|student|subscriber|recipient|guest|holder|agent|rep|manager\
    |driver|teacher|instructor|doctor|nurse|engineer|technician|worker|applicant|candidate|attendant\
    |passenger|resident|lecturer|owner|cust|emp|gst|tech";
/// What marks a table as a copy, and says nothing of what it holds.
const COPIES: &str = "export|import|copy|backup|bak|old|new|tmp|archive|history|snapshot";

/// A longer text is no name of a field or a setting.
const MAX_NAME_BYTES: usize = 64;

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let regex = |pattern: &str| Regex::new(pattern).expect("a valid regex");
    Patterns {
        secret: regex(&format!("{SECRET_NAME}|{SECRET_NAME_NOT_IN_SQL}")),
        personal: regex(&format!(
            "(^|_)({PERSONAL}|({PEOPLE})s?_?(name|nam|nm))(_({TRAILERS})|_?[0-9])*$"
        )),
        table_of_people: regex(&format!("(^|_)({PEOPLE})s?(_({COPIES})|_?[0-9])*$")),
        table_of_settings: regex("(^|_)(setting|config|configuration|env)s?(_|$)"),
        payload: regex("(^|_)(val|content|data|setting|old|new|before|after)$|value"),
    }
});

/// Each matches names as [`snake_case`] writes them.
struct Patterns {
    secret: Regex,
    personal: Regex,
    table_of_people: Regex,
    table_of_settings: Regex,
    payload: Regex,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Sensitivity {
    Ordinary,
    /// Names, addresses and birthdays. They are shown only to someone who asked for them.
    Personal,
    /// Passwords, tokens and card numbers. Only a query that selects them shows them.
    Secret,
}

impl Sensitivity {
    /// Of a column or a JSON key.
    pub fn of_name(table: &str, name: &str) -> Self {
        let (table, name, patterns) = (snake_case(table), snake_case(name), &*PATTERNS);
        let is_payload = patterns.payload.is_match(&name);
        // The `value` of a setting is a password in one row and a time-out in the next.
        let is_setting = is_payload && patterns.table_of_settings.is_match(&table);
        let is_kept_secret = (is_payload || ["code", "key", "hash"].contains(&name.as_str()))
            && patterns.secret.is_match(table.trim_end_matches('s'));
        let is_persons_name = ["name", "nm", "login", "display_name", "first", "last"]
            .contains(&name.as_str())
            && patterns.table_of_people.is_match(&table);
        if patterns.secret.is_match(&name) || is_setting || is_kept_secret {
            Self::Secret
        } else if patterns.personal.is_match(&name) || is_persons_name {
            Self::Personal
        } else {
            Self::Ordinary
        }
    }

    /// By the column's name, unless its type cannot hold what that suggests, as in `password_changed_at`.
    pub fn of_column(table: &Table, column: &Column) -> Self {
        match (column.class, Self::of_name(&table.relation.name, &column.name)) {
            (TypeClass::Boolean, _) | (TypeClass::Time, Self::Secret) => Self::Ordinary,
            (_, by_name) => by_name,
        }
    }

    /// Of a payload whose row or object also holds `text`, such as `smtp_password`.
    pub fn beside(text: &str) -> Self {
        if text.len() <= MAX_NAME_BYTES { Self::of_name("", text) } else { Self::Ordinary }
    }
}

/// Whether a column such as `meta_value` holds whatever another column of its row names.
pub fn is_payload(name: &str) -> bool {
    PATTERNS.payload.is_match(&snake_case(name))
}

/// A condition for the rows in which one of `neighbours` names a secret, and so makes a payload one.
/// They are the table's other text columns, as SQL.
pub fn beside_secret_sql(neighbours: impl IntoIterator<Item = String>) -> String {
    let tests = neighbours.into_iter().map(|text| {
        format!(
            r#"octet_length({text}::text) <= {MAX_NAME_BYTES} AND {text}::text COLLATE "C" ~* '{SECRET_NAME}'"#
        )
    });
    format!("({}) IS TRUE", Vec::from_iter(tests.chain(["false".to_owned()])).join(" OR "))
}

/// `ÉlèvePrénom` is `eleve_prenom`.
fn snake_case(name: &str) -> String {
    words(name).join("_").chars().flat_map(bare).collect()
}

#[cfg(test)]
mod tests {
    use super::Sensitivity::{Ordinary, Personal, Secret};
    use super::*;

    #[test]
    fn a_name_tells_what_a_column_holds() {
        for (table, column, expected) in [
            ("t", "contact_email2", Personal),
            ("t", "HomePhoneNumber", Personal),
            ("t", "ip_address", Personal),
            ("t", "nationalidnumber", Personal),
            ("t", "date_of_birth", Personal),
            ("t", "CUST_NM", Personal),
            ("t", "ФИО", Personal),
            ("t", "ÉlèvePrénom", Personal),
            ("users_backup_2025", "name", Personal),
            ("t", "reset_token", Secret),
            ("t", "totp_seed", Secret),
            ("t", "RecoveryPhrase", Secret),
            ("t", "security_answer", Secret),
            ("t", "Contraseña", Secret),
            ("t", "パスワード", Secret),
            ("password_resets", "code", Secret),
            ("app_settings", "value", Secret),
            ("t", "email_status", Ordinary),
            ("t", "address_id", Ordinary),
            ("t", "token_count", Ordinary),
            ("t", "secretary", Ordinary),
            ("t", "random_seed", Ordinary),
            ("plans", "name", Ordinary),
            ("tags", "value", Ordinary),
        ] {
            assert_eq!(Sensitivity::of_name(table, column), expected, "{table}.{column}");
        }
    }
}
