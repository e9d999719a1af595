//! The columns of a result.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use tokio_postgres::types::{Kind, Type};

use crate::db::wire::Field;

const UNNAMED: &str = "unknown";

#[derive(Clone, Debug, Serialize)]
pub struct Column {
    /// As the query names it, so it may repeat.
    #[serde(skip)]
    pub label: String,
    /// Unique in the result: `a`, `a_2`.
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    /// `None` for a type that is not built in. A domain arrives as its base type.
    #[serde(skip)]
    pub built_in: Option<Type>,
    #[serde(skip)]
    pub type_oid: u32,
    #[serde(skip)]
    pub type_modifier: i32,
    /// Set for an array.
    #[serde(skip)]
    pub element: Option<Element>,
}

impl Column {
    /// Whether its type is not built in, and has not been looked up.
    pub fn is_unnamed(&self) -> bool {
        self.built_in.is_none() && self.type_name == UNNAMED
    }

    pub fn is_number(&self) -> bool {
        use Type as T;
        matches!(
            self.built_in,
            Some(T::INT2 | T::INT4 | T::INT8 | T::FLOAT4 | T::FLOAT8 | T::NUMERIC)
        )
    }

    /// The built-in type of the values, or of the elements if they are arrays.
    pub fn scalar_type(&self) -> Option<&Type> {
        self.element.as_ref().map_or(&self.built_in, |element| &element.built_in).as_ref()
    }
}

#[derive(Clone, Debug)]
pub struct Element {
    pub built_in: Option<Type>,
    pub delimiter: u8,
}

/// The names and elements of the types that are not built in, by OID.
pub type CustomTypes = HashMap<u32, (String, Option<Element>)>;

pub fn columns(fields: &[Field], custom: &CustomTypes) -> Vec<Column> {
    let names = unique_names(fields);
    let column = |(field, name): (&Field, String)| {
        let built_in = Type::from_oid(field.type_oid);
        let (type_name, element) = match &built_in {
            Some(known) => describe(known),
            None => custom.get(&field.type_oid).cloned().unwrap_or((UNNAMED.into(), None)),
        };
        Column {
            label: field.name.clone(),
            name,
            type_name,
            built_in,
            type_oid: field.type_oid,
            type_modifier: field.type_modifier,
            element,
        }
    };
    fields.iter().zip(names).map(column).collect()
}

fn describe(known: &Type) -> (String, Option<Element>) {
    match known.kind() {
        // int2vector and oidvector are arrays inside, but not in their text.
        Kind::Array(element) if known.name().starts_with('_') => {
            let delimiter = if *element == Type::BOX { b';' } else { b',' };
            (
                format!("{}[]", element.name()),
                Some(Element { built_in: Some(element.clone()), delimiter }),
            )
        }
        _ => (known.name().to_owned(), None),
    }
}

/// A repeat never takes a name that the query gave to another column.
fn unique_names(fields: &[Field]) -> Vec<String> {
    let given: HashSet<&str> = fields.iter().map(|field| field.name.as_str()).collect();
    let mut last_suffix = HashMap::new();
    let name = |field: &Field| {
        let suffix = last_suffix.entry(field.name.clone()).or_insert(0);
        loop {
            *suffix += 1;
            let candidate = format!("{}_{suffix}", field.name);
            if *suffix == 1 {
                return field.name.clone();
            } else if !given.contains(candidate.as_str()) {
                return candidate;
            }
        }
    };
    fields.iter().map(name).collect()
}
