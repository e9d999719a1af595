//! What a name says about its column: `CustomerID`, `customer_id` and `cust_no` are read alike.

/// The last word of a name that identifies something.
const ID_WORDS: &[&str] = &[
    "id",
    "key",
    "code",
    "cd",
    "uuid",
    "guid",
    "uid",
    "ref",
    "reference",
    "pk",
    "fk",
    "sk",
    "sku",
    "slug",
];
/// These may identify, and may as well count: `track_number`.
const NUMBER_WORDS: &[&str] = &["no", "nr", "num", "nbr", "number"];
/// The last word of a name that points somewhere: `ship_via`.
const POINTING_WORDS: &[&str] = &["by", "to", "into", "via", "of", "for", "from"];
/// Such a code says where something is, and not which it is.
const PLACES: &[&str] = &["postal", "post", "zip", "area"];
const TABLE_PREFIXES: &[&str] = &["tbl", "tb", "t", "dim", "fact", "fct", "stg", "raw"];
const TABLE_SUFFIXES: &[&str] = &["header", "hdr", "master"];
/// English words that end as a run-together `customerid` does.
const NOT_IDS: &[&str] =
    &["paid", "valid", "void", "grid", "hybrid", "android", "liquid", "solid", "bid"];

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Suffix {
    Id,
    Number,
    Pointer,
    None,
}

/// A column's name, as what it is about and the word that marks it as a key.
#[derive(Debug, Eq, PartialEq)]
pub struct Name {
    /// In a form that singular and plural share.
    pub stem: Vec<String>,
    pub suffix: Suffix,
    pub is_plural: bool,
}

impl Name {
    pub fn of_column(name: &str) -> Self {
        let mut all = words(name);
        let is_in = |word: Option<&String>, list: &[&str]| {
            word.is_some_and(|word| list.contains(&word.as_str()))
        };
        let mut suffix = [
            (ID_WORDS, Suffix::Id),
            (NUMBER_WORDS, Suffix::Number),
            (POINTING_WORDS, Suffix::Pointer),
        ]
        .into_iter()
        .find_map(|(list, suffix)| is_in(all.last(), list).then_some(suffix))
        .filter(|_| !matches!(&all[..], [.., place, code] if code == "code" && is_in(Some(place), PLACES)))
        .inspect(|_| drop(all.pop()));
        for (leads, kind) in [(["id", "fk"], Suffix::Id), (["from", "to"], Suffix::Pointer)] {
            if suffix.is_none() && is_in(all.first(), &leads) {
                suffix = Some(kind);
                all.remove(0);
            }
        }
        if let (None, Some(last)) = (suffix, all.last_mut())
            && last.len() > 4
            && last.ends_with("id")
            && !NOT_IDS
                .iter()
                .any(|word| last.ends_with(word) && (word.len() > 4 || last.len() < 8))
        {
            suffix = Some(Suffix::Id);
            last.truncate(last.len() - 2);
        }
        let is_plural = all.last().is_some_and(|last| {
            last.ends_with('s') && !last.ends_with("ss") && !last.ends_with("us")
        });
        Self {
            stem: all.iter().map(|word| root(word)).collect(),
            suffix: suffix.unwrap_or(Suffix::None),
            is_plural,
        }
    }

    pub fn is_id(&self) -> bool {
        matches!(self.suffix, Suffix::Id | Suffix::Number)
    }

    /// Whether this is how `table` would name its own key: `id`, `order_id` or `ord_id` in `orders`.
    pub fn is_key_of(&self, table: &[String]) -> bool {
        let is_short = matches!((&self.stem[..], table), ([short], [long]) if short.len() > 2 && long.starts_with(short));
        self.is_id() && (is_short || is_same(&self.stem, table) || table.ends_with(&self.stem))
    }
}

/// What a table holds, in the form of [`Name::stem`].
pub fn noun(table: &str) -> Vec<String> {
    let all = words(table);
    let has_prefix = all.len() > 1 && TABLE_PREFIXES.contains(&all[0].as_str());
    let all = &all[usize::from(has_prefix)..];
    let has_suffix = all.len() > 1 && TABLE_SUFFIXES.contains(&all[all.len() - 1].as_str());
    all[..all.len() - usize::from(has_suffix)].iter().map(|word| root(word)).collect()
}

/// Whether two stems are the same, however their words are parted.
pub fn is_same(one: &[String], other: &[String]) -> bool {
    !one.is_empty()
        && one.concat().replace(['s', 'e'], "") == other.concat().replace(['s', 'e'], "")
        && one[0].chars().next() == other.first().and_then(|word| word.chars().next())
}

/// `cust` for `customer`, and `acct` for `account`.
pub fn abbreviates(short: &str, long: &str) -> bool {
    let mut rest = long.chars();
    short.len() >= 3
        && (long.starts_with(short)
            || short.len() <= 4
                && short.chars().next() == long.chars().next()
                && short.chars().all(|c| rest.any(|it| it == c)))
}

/// In lower case, parted at punctuation and where the case changes.
pub fn words(name: &str) -> Vec<String> {
    let (mut all, mut previous) = (Vec::<String>::new(), '_');
    for c in name.chars() {
        if c.is_alphanumeric() {
            if !previous.is_alphanumeric() || c.is_uppercase() && previous.is_lowercase() {
                all.push(String::new());
            }
            all.last_mut().into_iter().for_each(|word| word.extend(c.to_lowercase()));
        }
        previous = c;
    }
    all
}

/// `category` and `categories`, `status` and `statuses` have one root.
pub fn root(word: &str) -> String {
    match word.trim_end_matches(['s', 'e']) {
        bare if bare.len() < 3 => word.trim_end_matches('s').to_owned(),
        bare => bare.strip_suffix('i').map_or(bare.to_owned(), |start| format!("{start}y")),
    }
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
            ("order_id", "order_lines", false),
            ("prepaid", "prepa", false),
        ] {
            assert_eq!(
                Name::of_column(column).is_key_of(&noun(table)),
                owns,
                "{column} in {table}"
            );
        }
    }
}
