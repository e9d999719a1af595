//! The names of the types that are not built in.

use tokio_postgres::types::Type;

use super::flight::{Afterwards, Flight};
use crate::db::Context;
use crate::error::Result;
use crate::table::{Column, CustomTypes, Element};

const CUSTOM_TYPES: &str = include_str!("../../sql/query/custom_types.sql");

/// Looks up the types that a result came without.
pub async fn name_types(context: Context<'_>, mut columns: Vec<&mut Column>) -> Result<()> {
    columns.retain(|column| column.is_unnamed());
    if columns.is_empty() {
        return Ok(());
    }
    let mut flight = Flight::open(context, None, Afterwards::default()).await?;
    let types =
        custom_types(&mut flight, &Vec::from_iter(columns.iter().map(|column| column.type_oid)))
            .await;
    flight.close().await;
    let types = types?;
    for column in columns {
        if let Some(found) = types.get(&column.type_oid) {
            (column.type_name, column.element) = found.clone();
        }
    }
    Ok(())
}

pub(super) async fn custom_types(flight: &mut Flight, oids: &[u32]) -> Result<CustomTypes> {
    let oids = oids.iter().filter(|&&oid| Type::from_oid(oid).is_none());
    let oids: Vec<String> = oids.map(u32::to_string).collect();
    if oids.is_empty() {
        return Ok(CustomTypes::new());
    }
    let entry = |row: Vec<String>| {
        let [oid, name, delimiter, base] = <[String; 4]>::try_from(row).ok()?;
        let built_in = base.parse().ok().and_then(Type::from_oid);
        let element = delimiter.bytes().next().map(|delimiter| Element { built_in, delimiter });
        Some((oid.parse().ok()?, (name, element)))
    };
    let rows = flight.look_up(CUSTOM_TYPES, &[format!("{{{}}}", oids.join(","))]).await?;
    Ok(rows.into_iter().filter_map(entry).collect())
}
