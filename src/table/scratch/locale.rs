//! The time zone and the order of text that slices had at their source, against those here.

use std::collections::BTreeSet;

use super::copy::Original;
use crate::db::Connection;
use crate::error::Result;
use crate::hint::Hint;

const UTC: &str = "UTC";

/// Gives `owner` the zone that the slices share, or else UTC, and returns it with any note on it.
pub async fn set_zone(owner: &Connection, files: &[Original]) -> Result<(String, Option<Hint>)> {
    let slices = files.iter().filter_map(|file| file.manifest.as_ref());
    let zones: BTreeSet<Option<&str>> = slices.map(|it| it.locale.time_zone.as_deref()).collect();
    let set = async |zone: &str| {
        owner.execute("SELECT set_config('TimeZone', $1, false)", &[&zone]).await
    };
    // `localtime` is whatever the source's machine was set to.
    if let [Some(zone)] = Vec::from_iter(zones.iter().copied())[..]
        && zone != "localtime"
        && set(zone).await.is_ok()
    {
        return Ok((zone.to_owned(), None));
    }
    set(UTC).await?;
    let named = zones.into_iter().map(|zone| zone.unwrap_or("none").to_owned());
    Ok((UTC.to_owned(), Some(Hint::LocalZone(named.collect()))))
}

/// For a file with text in it.
pub async fn compare_collation(owner: &Connection, file: &Original) -> Result<Option<Hint>> {
    let Some(theirs) = file.manifest.as_ref().and_then(|it| it.locale.collation.clone()) else {
        return Ok(None);
    };
    let own = "SELECT datcollate::text FROM pg_database WHERE datname = current_database()";
    let ours: String = owner.query_typed(own, &[]).await?[0].get(0);
    let table = file.with.name.clone();
    Ok((order_of(&theirs) != order_of(&ours)).then_some(Hint::LocalCollation {
        table,
        theirs,
        ours,
    }))
}

/// The name without its encoding. These three all sort by code point.
fn order_of(collation: &str) -> &str {
    match collation.split('.').next().unwrap_or_default() {
        "C" | "POSIX" | "PG_UNICODE_FAST" => "C",
        language => language,
    }
}
