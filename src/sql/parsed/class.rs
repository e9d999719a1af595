//! The kinds of type that checks tell apart.

use sqlparser::ast::DataType;
use tokio_postgres::types::Type;

/// The numbers come first, each wider than the last.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Class {
    /// `smallint` or `integer`.
    Integer,
    Bigint,
    Numeric,
    Real,
    Double,
    Text,
    Enum,
    Date,
    Timestamp,
    Interval,
    Other,
}

impl Class {
    pub fn is_integer(self) -> bool {
        self <= Self::Bigint
    }

    pub fn is_number(self) -> bool {
        self <= Self::Double
    }

    pub fn of(built_in: &Type) -> Self {
        Self::named(built_in.name())
    }

    pub(super) fn of_cast(target: &DataType) -> Self {
        let written = target.to_string().to_lowercase();
        let first_word = written.split(['(', ' ']).next().unwrap_or_default();
        if written.ends_with(']') { Self::Other } else { Self::named(first_word) }
    }

    fn named(name: &str) -> Self {
        match name {
            "int2" | "int4" | "smallint" | "int" | "integer" => Self::Integer,
            "int8" | "bigint" => Self::Bigint,
            "numeric" | "decimal" => Self::Numeric,
            "float4" | "real" => Self::Real,
            "float8" | "float" | "double" => Self::Double,
            "text" | "varchar" | "bpchar" | "char" | "character" => Self::Text,
            "date" => Self::Date,
            "timestamp" | "timestamptz" => Self::Timestamp,
            "interval" => Self::Interval,
            _ => Self::Other,
        }
    }
}
