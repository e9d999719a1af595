//! A row as a JSON object. Numbers are copied as text, so no digit is ever lost.

use tokio_postgres::types::Type;

use super::bytes::any_byte;
use crate::db::wire::Cell;
use crate::sql::array::{self, Part};
use crate::table::Column;

pub struct JsonRow(Vec<Member>);

struct Member {
    /// `"name":`, after a comma unless it is the first.
    key: Vec<u8>,
    scalar: Scalar,
    /// Set for an array of `scalar`.
    delimiter: Option<u8>,
}

#[derive(Clone, Copy)]
enum Scalar {
    Number,
    Boolean,
    Json,
    Text,
}

impl JsonRow {
    pub fn new(columns: &[Column]) -> Self {
        let member = |(at, column): (usize, &Column)| {
            let mut key = if at == 0 { Vec::new() } else { vec![b','] };
            write_string(column.name.as_bytes(), &mut key);
            key.push(b':');
            let scalar = match column.scalar_type().cloned() {
                Some(
                    Type::INT2
                    | Type::INT4
                    | Type::INT8
                    | Type::OID
                    | Type::FLOAT4
                    | Type::FLOAT8
                    | Type::NUMERIC,
                ) => Scalar::Number,
                Some(Type::BOOL) => Scalar::Boolean,
                Some(Type::JSON | Type::JSONB) => Scalar::Json,
                _ => Scalar::Text,
            };
            Member {
                key,
                scalar,
                delimiter: column.element.as_ref().map(|element| element.delimiter),
            }
        };
        Self(columns.iter().enumerate().map(member).collect())
    }

    pub fn write(&self, cells: &[Cell<'_>], out: &mut Vec<u8>) {
        out.push(b'{');
        for (member, cell) in self.0.iter().zip(cells) {
            out.extend_from_slice(&member.key);
            match (*cell, member.delimiter) {
                (None, _) => out.extend_from_slice(b"null"),
                (Some(value), None) => write_scalar(member.scalar, value, out),
                (Some(value), Some(delimiter)) => write_array(member.scalar, value, delimiter, out),
            }
        }
        out.push(b'}');
    }
}

#[inline]
fn write_scalar(scalar: Scalar, value: &[u8], out: &mut Vec<u8>) {
    match scalar {
        // NaN and the infinities, which JSON has no number for, end in a letter.
        Scalar::Number if value.last().is_some_and(u8::is_ascii_digit) => {
            out.extend_from_slice(value)
        }
        Scalar::Boolean => out.extend_from_slice(if value == b"t" { b"true" } else { b"false" }),
        // In valid JSON a line break can only be white space.
        Scalar::Json => out.extend(value.iter().map(|&byte| if byte < b' ' { b' ' } else { byte })),
        Scalar::Number | Scalar::Text => write_string(value, out),
    }
}

fn write_array(scalar: Scalar, value: &[u8], delimiter: u8, out: &mut Vec<u8>) {
    let Some(parts) = array::parts(value, delimiter) else { return write_string(value, out) };
    for part in parts {
        match part {
            Part::Open => out.push(b'['),
            Part::Close => out.push(b']'),
            Part::Separator => out.push(b','),
            Part::Null => out.extend_from_slice(b"null"),
            Part::Value(value) => write_scalar(scalar, &value, out),
        }
    }
}

#[inline]
fn write_string(value: &[u8], out: &mut Vec<u8>) {
    if any_byte(value, |byte| (byte < b' ') | (byte == b'"') | (byte == b'\\')) {
        return serde_json::to_writer(out, &String::from_utf8_lossy(value))
            .expect("a Vec takes any write");
    }
    out.push(b'"');
    out.extend_from_slice(value);
    out.push(b'"');
}
