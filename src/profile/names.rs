//! What names say about keys: `CustomerID`, `customer_id` and `customerid` are read alike.

use rust_stemmers::{Algorithm, Stemmer};

use crate::catalog::words::words;

const ID_WORDS: &[&str] = &["id", "uuid", "guid", "uid", "ref", "pk", "fk", "sk"];
const CODE_WORDS: &[&str] = &["key", "code", "cd", "sku", "no", "nr", "num", "nbr", "number"];
const PREPOSITIONS: &[&str] = &["by", "to", "into", "via", "of", "for", "from", "with"];

/// The word that makes a name one of a key or of a reference.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Marker {
    Id,
    /// It may identify, and may as well count or classify: `track_number`.
    Code,
    /// As in `ship_via` and `from_airport`.
    Preposition,
}

#[derive(Debug)]
pub struct ColumnName {
    /// The words without the marker.
    pub subject: Vec<String>,
    pub marker: Option<Marker>,
    /// All the words, run together.
    pub whole: String,
}

impl ColumnName {
    pub fn new(name: &str) -> Self {
        let mut subject = words(name);
        let whole = subject.concat();
        let marker = take_marker(&mut subject);
        Self { subject, marker, whole }
    }

    pub fn is_id(&self) -> bool {
        matches!(self.marker, Some(Marker::Id | Marker::Code))
    }

    /// Whether a table would call its own key so: `id`, `order_id` or `ord_id` in `sales_orders`.
    pub fn is_key_of(&self, table: &[String]) -> bool {
        let subject = self.subject.concat();
        let names_table = |from: usize| {
            let noun = table[from..].concat();
            is_same_noun(&subject, &noun)
                || subject.len() >= 3 && noun.starts_with(&subject) && from == table.len() - 1
        };
        self.is_id() && (subject.is_empty() || (0..table.len()).any(names_table))
    }
}

fn take_marker(words: &mut Vec<String>) -> Option<Marker> {
    let lists =
        [(ID_WORDS, Marker::Id), (CODE_WORDS, Marker::Code), (PREPOSITIONS, Marker::Preposition)];
    let last = words.last()?.clone();
    if let Some((_, marker)) = lists.into_iter().find(|(list, _)| list.contains(&last.as_str())) {
        words.pop();
        return Some(marker);
    }
    let leading = match words[0].as_str() {
        "id" | "fk" => Some(Marker::Id),
        "from" | "to" => Some(Marker::Preposition),
        _ => None,
    };
    if leading.is_some() {
        words.remove(0);
        return leading;
    }
    let is_english = ["paid", "valid"].iter().any(|word| last.ends_with(word));
    let endings = [("id", 1, Marker::Id), ("no", 3, Marker::Code), ("num", 3, Marker::Code)];
    endings.into_iter().find_map(|(ending, shortest, marker)| {
        let start =
            last.strip_suffix(ending).filter(|start| start.len() >= shortest && !is_english)?;
        *words.last_mut()? = start.to_owned();
        Some(marker)
    })
}

/// The words of a table's name, without the numbers that tell the tables of a series apart.
pub fn table_words(name: &str) -> Vec<String> {
    let trimmed =
        words(name).into_iter().map(|it| it.trim_end_matches(char::is_numeric).to_owned());
    trimmed.filter(|word| !word.is_empty()).collect()
}

pub fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// Whether two words are one noun, in the singular or the plural. A stem alone would also make
/// `operator` one with `operations`.
pub fn is_same_noun(one: &str, other: &str) -> bool {
    let (short, long) = if one.len() <= other.len() { (one, other) } else { (other, one) };
    let start = short.strip_suffix('y').unwrap_or(short);
    short == long
        || long.len() <= short.len() + 2
            && long.starts_with(start)
            && long.ends_with('s')
            && stem(short) == stem(long)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_owns_its_key_however_that_is_spelled() {
        for (column, table, owns) in [
            ("id", "orders", true),
            ("CategoryID", "Categories", true),
            ("invoicelineid", "invoice_lines", true),
            ("id_address", "tbl_addresses", true),
            ("status_code", "order_statuses", true),
            ("prop_id", "properties", true),
            ("tree_id", "trees_2023", true),
            ("order_id", "order_lines", false),
            ("prepaid", "prepa", false),
        ] {
            let is_key = ColumnName::new(column).is_key_of(&table_words(table));
            assert_eq!(is_key, owns, "{column} in {table}");
        }
    }
}
