//! The value that is sought, as regexes and as a query on each table.

use std::collections::{BTreeSet, HashMap};

use tokio_postgres::types::Type;
use unicode_normalization::UnicodeNormalization;

use crate::catalog::disclosure::{SECRET_NAME, beside_secret_sql, is_payload};
use crate::catalog::spelling::bare;
use crate::catalog::{Column, Part, Server, Table, TypeClass};
use crate::db::read::Parameter;

const FIND: &str = include_str!("../../../sql/schema/find.sql");
/// How many of a column's matching values come back from each query. More than are shown, so that
/// the counts from a table's parts add up.
pub const VALUES_A_QUERY: i64 = 100;

pub struct Needle<'a> {
    pub value: &'a str,
    /// Whether only whole values match.
    is_exact: bool,
    /// Matches the value inside a text, in any case and with any accents, whatever the server's locale.
    inside: String,
    /// Matches the texts that count: as `inside`, or only whole ones.
    wanted: String,
    /// As `inside`, where JSON or XML may have escaped some characters.
    escaped: String,
    has_shards: bool,
}

/// How one column is searched.
struct Branch {
    /// A cheap test that every row with a match passes.
    filter: String,
    /// A query for the matches in one row: the column's position, a JSON key, the value, and whether that is a secret.
    matches: String,
}

impl<'a> Needle<'a> {
    pub fn new(value: &'a str, is_exact: bool, server: &Server) -> Self {
        let variants = variants(&server.encoding);
        let regex = |is_escaped: bool| {
            let class = |c: char| match c {
                c if c.is_whitespace() && is_escaped => r"(?:\s|\\[nrtf])+".to_owned(),
                c if c.is_whitespace() => r"\s+".to_owned(),
                '"' if is_escaped => r#"(?:\\?"|&quot;)"#.to_owned(),
                '\\' if is_escaped => r"\\\\?".to_owned(),
                '&' | '<' | '>' | '\'' if is_escaped => format!("(?:{c}|&[a-z]+;)"),
                c if c.is_ascii_punctuation() => format!(r"\{c}"),
                c if c.is_alphabetic() => letter(c, &variants, &server.encoding),
                c => c.to_string(),
            };
            String::from_iter(value.nfc().map(class))
        };
        let inside = match value.bytes().all(|byte| byte.is_ascii_digit()) {
            // 42 is not in 1042.
            true => format!("(?<![0-9]){value}(?![0-9])"),
            false => regex(false),
        };
        let wanted = if is_exact { format!(r"^\s*{inside}\s*$") } else { inside.clone() };
        Self {
            value,
            is_exact,
            inside,
            wanted,
            escaped: regex(true),
            has_shards: server.has_shards,
        }
    }

    /// `$1` to `$5` of every query.
    pub fn parameters(&self) -> [Parameter<'_>; 5] {
        [
            (&self.wanted, Type::TEXT),
            (&self.inside, Type::TEXT),
            (&self.value, Type::TEXT),
            (&self.escaped, Type::TEXT),
            (&VALUES_A_QUERY, Type::INT8),
        ]
    }

    /// Searches the columns at `positions`. `None` if their types cannot hold the value.
    pub fn sql(&self, table: &Table, positions: &[usize], part: &Part) -> Option<String> {
        let branches = positions.iter().filter_map(|&at| self.branch(table, at));
        let (filters, branches): (Vec<_>, Vec<_>) =
            branches.map(|it| (it.filter, it.matches)).unzip();
        let (mut source, filter) = (part.source(table, ""), filters.join(" OR "));
        if self.has_shards {
            // Citus runs the branches only on rows that it has brought to the coordinator.
            source = format!("(SELECT * FROM {source} WHERE {filter} OFFSET 0) t");
        }
        // Split, not replaced in turn: a name could itself hold a placeholder.
        let fills = [&source, &branches.join(" UNION ALL "), &filter, ""];
        let sql = FIND.split("{}").zip(fills).flat_map(|(text, fill)| [text, fill]);
        (!filters.is_empty()).then(|| sql.collect())
    }

    fn branch(&self, table: &Table, at: usize) -> Option<Branch> {
        let column = &table.columns()[at];
        let (value, cell) = (self.value, format!("t.{}", column.sql_name));
        let is_neighbour = |it: &&Column| it.class == TypeClass::Text && !is_payload(&it.name);
        let neighbours =
            table.columns().iter().filter(is_neighbour).filter(|_| is_payload(&column.name));
        let is_secret = beside_secret_sql(neighbours.map(|it| format!("t.{}", it.sql_name)));

        let text = match (column.class, column.stored_type()) {
            (_, "bytea") => format!("encode({cell}, 'escape')"),
            // A cast would add a mask to an address.
            (TypeClass::Short, _) => format!("concat({cell})"),
            _ => format!("{cell}::text"),
        };
        let text = format!(r#"({text} COLLATE "C")"#);
        let is_uuid_text = value.chars().all(|c| c.is_ascii_hexdigit() || "-{}".contains(c));
        let uuid_digits = value.chars().filter(char::is_ascii_hexdigit).count();
        let starts_with_year = value
            .split_once('-')
            .is_some_and(|(year, _)| year.len() == 4 && year.parse::<u16>().is_ok());
        let filter = match (column.class, column.stored_type()) {
            (TypeClass::Text | TypeClass::Short, _) => format!("{text} ~ $1"),
            (TypeClass::Number, _) if value.parse::<i64>().is_ok() => {
                format!("{cell} = (SELECT $3::int8)")
            }
            (TypeClass::Number, _) if value.parse::<f64>().is_ok_and(f64::is_finite) => {
                format!("{cell}::numeric = (SELECT $3::numeric)")
            }
            (TypeClass::Uuid, _) if is_uuid_text && uuid_digits == 32 => {
                format!("{cell} = (SELECT translate($3, '-{{}}', '')::uuid)")
            }
            // A shorter part lies in many a uuid by chance.
            (TypeClass::Uuid, _) if is_uuid_text && uuid_digits >= 8 => format!("{text} ~ $1"),
            (TypeClass::Time, _) if starts_with_year => format!("starts_with({text}, $3)"),
            (TypeClass::Boolean, _) if value.to_lowercase().parse::<bool>().is_ok() => {
                format!("{text} ~ $1")
            }
            (TypeClass::Number | TypeClass::Uuid | TypeClass::Time | TypeClass::Boolean, _) => {
                return None;
            }
            (_, "bytea") if self.is_exact => {
                format!("({text} ~ $1 OR {cell} = convert_to($3, 'UTF8'))")
            }
            (_, "bytea") => {
                format!("({text} ~ $1 OR position(convert_to($3, 'UTF8') IN {cell}) > 0)")
            }
            (_, "xml") if self.is_exact => {
                format!(r#"{text} ~ ('[>"'']\s*' || $4 || '\s*[<"'']')"#)
            }
            (_, "xml") => format!("({text} ~ $2 OR {text} ~ $4 AND $3 ~ '[&<>\"'']')"),
            (TypeClass::Json, _) => return Some(nested(at, &format!("{cell}::jsonb"), &is_secret)),
            // This takes apart arrays, composite values and hstore, and gives any other type's text.
            (TypeClass::Array | TypeClass::Other, _) => {
                return Some(nested(at, &format!("to_jsonb({cell})"), &is_secret));
            }
        };
        Some(Branch {
            matches: format!("SELECT {at}, NULL::text, {text}, {is_secret} WHERE {filter}"),
            filter,
        })
    }
}

/// Searches every scalar in `document`. One is a secret under a secret's name, or as the `value` beside one.
fn nested(at: usize, document: &str, is_row_secret: &str) -> Branch {
    let filter = format!(r#"{document}::text COLLATE "C" ~ $4"#);
    let object = format!(
        "CASE jsonb_typeof({document}) WHEN 'object' THEN {document} ELSE jsonb_build_object('', {document}) END"
    );
    let names_secret = format!(r#"like_regex "{SECRET_NAME}" flag "i""#);
    let objects = r#"lax $.** ? (@.type() == "object")"#;
    let secrets = [
        format!("{objects}.keyvalue() ? (@.key {names_secret}).value"),
        format!(
            r#"{objects} ? (@.* {names_secret}).keyvalue() ? (@.key like_regex "val|data|content" flag "i").value"#
        ),
    ];
    let is_secret = secrets.map(|path| {
        format!("jsonb_path_exists({document}, '{path}.** ? (@ == $leaf)', jsonb_build_object('leaf', m.leaf), true)")
    });
    // Citus cannot plan the two functions side by side in FROM.
    let leaves = format!(
        "SELECT m.key, jsonb_path_query(m.value, 'strict $.**') leaf FROM jsonb_each({object}) m"
    );
    let text = r#"(m.leaf #>> '{}') COLLATE "C""#;
    let matches = format!(
        "SELECT DISTINCT {at}, nullif(m.key, ''), {text}, {is_row_secret} OR ({}) IS NOT FALSE FROM ({leaves}) m \
         WHERE {filter} AND jsonb_typeof(m.leaf) NOT IN ('object', 'array') AND {text} ~ $1",
        is_secret.join(" OR ")
    );
    Branch { filter, matches }
}

/// By a bare letter, its forms in each case and with each accent that the database can hold.
fn variants(encoding: &str) -> HashMap<String, Vec<char>> {
    let end = match encoding {
        "UTF8" => '\u{2000}',
        "LATIN1" | "WIN1252" | "SQL_ASCII" => '\u{100}',
        _ => '\u{80}',
    };
    let mut variants = HashMap::<String, Vec<char>>::new();
    for letter in ('A'..end).filter(|c| c.is_alphabetic()) {
        variants.entry(bare(letter).collect()).or_default().push(letter);
    }
    variants
}

fn letter(c: char, variants: &HashMap<String, Vec<char>>, encoding: &str) -> String {
    let known = variants.get(&String::from_iter(bare(c))).into_iter().flatten().copied();
    let upper = c.to_uppercase().filter(|_| c.to_uppercase().len() == 1);
    let forms = BTreeSet::from_iter(known.chain([c]).chain(c.to_lowercase().take(1)).chain(upper));
    match encoding {
        // An accent may also be stored apart from its letter.
        "UTF8" => format!(r"[{}][\u0300-\u036f]*", String::from_iter(forms)),
        _ => format!("(?:{})", Vec::from_iter(forms.iter().map(char::to_string)).join("|")),
    }
}
