//! The names of the types that are not built in.

use serde::Deserialize;
use tokio_postgres::types::Type;

use super::transaction::Transaction;
use crate::db::Context;
use crate::db::wire::Field;
use crate::error::Result;
use crate::table::{Column, CustomTypes, Element};

const CUSTOM_TYPES: &str = include_str!("../../sql/query/custom_types.sql");

#[derive(Deserialize)]
struct CustomType {
    oid: u32,
    name: String,
    /// Set for an array.
    delimiter: Option<char>,
    element: Option<u32>,
}

/// Looks up the types that a result came without.
pub async fn name_types(context: Context<'_>, mut columns: Vec<&mut Column>) -> Result<()> {
    columns.retain(|column| column.is_unnamed());
    if columns.is_empty() {
        return Ok(());
    }
    let oids = Vec::from_iter(columns.iter().map(|column| column.type_oid));
    let types = by_oid(context.read(CUSTOM_TYPES, &[(&oids, Type::OID_ARRAY)]).await?);
    for column in columns {
        if let Some(found) = types.get(&column.type_oid) {
            (column.type_name, column.element) = found.clone();
        }
    }
    Ok(())
}

/// The same for a sink that must know them before the first row.
pub async fn custom_types(transaction: &mut Transaction, fields: &[Field]) -> Result<CustomTypes> {
    let oids = fields.iter().map(|field| field.type_oid);
    let oids = Vec::from_iter(oids.filter(|&oid| Type::from_oid(oid).is_none()));
    if oids.is_empty() {
        return Ok(CustomTypes::new());
    }
    Ok(by_oid(transaction.look_up((CUSTOM_TYPES, &[(&oids, Type::OID_ARRAY)])).await?))
}

fn by_oid(types: Vec<CustomType>) -> CustomTypes {
    let entry = |CustomType { oid, name, delimiter, element }| {
        let built_in = element.and_then(Type::from_oid);
        (oid, (name, delimiter.map(|it| Element { built_in, delimiter: it as u8 })))
    };
    types.into_iter().map(entry).collect()
}
