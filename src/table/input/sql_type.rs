//! A column's type. Only names that were parsed and are quoted again reach the SQL.

use std::fmt::{self, Display};
use std::str::FromStr;

use tokio_postgres::types::{Kind, Type};

use super::names::{leading_name, spelled};
use crate::text::identifier;

/// SQL's spellings and the catalog's. The first of each is the one shown.
const ALIASES: &[(&str, &str)] = &[
    ("smallint", "int2"),
    ("integer", "int4"),
    ("int", "int4"),
    ("bigint", "int8"),
    ("real", "float4"),
    ("double precision", "float8"),
    ("float", "float8"),
    ("numeric", "numeric"),
    ("decimal", "numeric"),
    ("boolean", "bool"),
    ("varchar", "varchar"),
    ("character varying", "varchar"),
    ("char", "bpchar"),
    ("character", "bpchar"),
    ("varbit", "varbit"),
    ("bit varying", "varbit"),
    ("timestamp", "timestamp"),
    ("timestamp without time zone", "timestamp"),
    ("timestamptz", "timestamptz"),
    ("timestamp with time zone", "timestamptz"),
    ("time", "time"),
    ("time without time zone", "time"),
    ("timetz", "timetz"),
    ("time with time zone", "timetz"),
];

#[derive(Clone, Debug, Eq, PartialEq)]
pub struct SqlType {
    base: Base,
    /// The length, or the precision and the scale. A cast would cut or round to it in silence, so
    /// values are checked against it here and the SQL leaves it out.
    pub size: Vec<usize>,
    pub is_array: bool,
}

#[derive(Clone, Debug, Eq, PartialEq)]
enum Base {
    BuiltIn(Type),
    /// A name, perhaps after its schema.
    Other(Vec<String>),
}

impl SqlType {
    /// From a manifest. `None` for a type that another database may lack, or give another meaning.
    pub fn portable(name: &str) -> Option<Self> {
        let element = name.strip_suffix("[]");
        let known = built_in(element.unwrap_or(name))?;
        let is_local = known.name().starts_with("reg") || known.name().starts_with("pg_");
        let is_portable = *known.kind() != Kind::Pseudo && !is_local && known != Type::UNKNOWN;
        is_portable.then(|| Self { is_array: element.is_some(), ..known.into() })
    }

    /// The built-in type of the values, or of their elements.
    pub fn element(&self) -> Option<&Type> {
        match &self.base {
            Base::BuiltIn(known) => Some(known),
            Base::Other(_) => None,
        }
    }

    /// The built-in type, unless it is an array.
    pub fn scalar(&self) -> Option<&Type> {
        self.element().filter(|_| !self.is_array)
    }

    pub fn is_text(&self) -> bool {
        matches!(self.scalar(), Some(&(Type::TEXT | Type::VARCHAR | Type::BPCHAR)))
    }

    /// Whether the values, or their elements, are JSON.
    pub fn is_json(&self) -> bool {
        matches!(self.element(), Some(&(Type::JSON | Type::JSONB)))
    }

    /// Arrays do not nest, and not every type has an array that commas separate.
    pub fn is_sent_as_text(&self) -> bool {
        self.scalar().is_none_or(|known| *known == Type::BOX)
    }

    /// In quotes, `bit` and `bpchar` also lose the default length of one.
    pub fn sql(&self) -> String {
        let name = match &self.base {
            Base::BuiltIn(known) => format!("pg_catalog.{}", identifier(known.name())),
            Base::Other(path) => {
                path.iter().map(|part| identifier(part)).collect::<Vec<_>>().join(".")
            }
        };
        name + if self.is_array { "[]" } else { "" }
    }
}

fn built_in(name: &str) -> Option<Type> {
    const FIRST_UNASSIGNED_OID: u32 = 10_000;
    let mut all = (0..FIRST_UNASSIGNED_OID).filter_map(Type::from_oid);
    all.find(|known| known.name() == name && !name.starts_with('_'))
}

impl From<Type> for SqlType {
    fn from(known: Type) -> Self {
        Self { base: Base::BuiltIn(known), size: Vec::new(), is_array: false }
    }
}

impl FromStr for SqlType {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let unknown = || format!("{text} is not a type; a name with spaces needs double quotes");
        let element = text.strip_suffix("[]");
        let name = element.unwrap_or(text).trim_end();
        let (name, size) = match name.strip_suffix(')').and_then(|name| name.split_once('(')) {
            Some((name, size)) => (name, size.split(',').map(|n| n.trim().parse()).collect()),
            None => (name, Ok(Vec::new())),
        };
        let size = size.map_err(|_| unknown())?;
        let words = name.split_whitespace().collect::<Vec<_>>().join(" ").to_ascii_lowercase();
        let alias = ALIASES.iter().find(|(sql, _)| *sql == words);
        let base = match built_in(alias.map_or(&words, |(_, catalog)| catalog)) {
            Some(known) => Base::BuiltIn(known),
            None => Base::Other(path(name).ok_or_else(unknown)?),
        };
        let parsed = Self { base, size, is_array: element.is_some() };
        match (parsed.scalar(), &parsed.size[..]) {
            (_, [])
            | (Some(&Type::VARCHAR | &Type::BPCHAR | &Type::NUMERIC), [_])
            | (Some(&Type::NUMERIC), [_, _]) => Ok(parsed),
            _ => Err(format!("write {text} without its size, and cast it in the query")),
        }
    }
}

fn path(name: &str) -> Option<Vec<String>> {
    let (first, rest) = leading_name(name).ok()?;
    if rest.is_empty() {
        return Some(vec![first]);
    }
    let (second, rest) = leading_name(rest.strip_prefix('.')?).ok()?;
    rest.is_empty().then(|| vec![first, second])
}

impl Display for SqlType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.base {
            Base::BuiltIn(known) => {
                let alias = ALIASES.iter().find(|(_, catalog)| *catalog == known.name());
                f.write_str(alias.map_or(known.name(), |(sql, _)| sql))?;
            }
            Base::Other(path) => {
                f.write_str(&path.iter().map(|part| spelled(part)).collect::<Vec<_>>().join("."))?;
            }
        }
        if !self.size.is_empty() {
            write!(
                f,
                "({})",
                self.size.iter().map(usize::to_string).collect::<Vec<_>>().join(",")
            )?;
        }
        f.write_str(if self.is_array { "[]" } else { "" })
    }
}
