//! Dropping the copies that are no longer wanted. One that is in use always stays.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use super::copy::{begin_alone, schema_of};
use crate::db::Connection;
use crate::error::Result;
use crate::table::slice::Retention;

const INVENTORY: &str = include_str!("../../../sql/scratch/inventory.sql");
const LEFTOVERS: &str = include_str!("../../../sql/scratch/leftovers.sql");

/// Drops the copies that are past `retention` since their last use, those whose files are gone, and those
/// of an earlier content of the file that is `current`, given with its digest.
///
/// `own` are the copies that `owner` itself is using, which its locks do not keep from it.
pub async fn prune(
    owner: &Connection,
    retention: Retention,
    current: Option<(&Path, &str)>,
    own: &[i64],
) -> Result<()> {
    let copies = owner.query(INVENTORY, &[]).await?;
    let mut bytes: i64 = copies.iter().map(|copy| copy.get::<_, i64>("bytes")).sum();
    for copy in copies {
        let (id, digest): (i64, Option<&str>) = (copy.get("id"), copy.get("digest"));
        let idle = Duration::from_secs(copy.get::<_, i64>("idle_seconds").try_into().unwrap_or(0));
        let is_stale = match copy.get::<_, Option<&[u8]>>("path") {
            None => true,
            Some([]) => false,
            Some(path) => {
                let path = Path::new(OsStr::from_bytes(path));
                let has_changed = current.is_some_and(|now| now.0 == path && Some(now.1) != digest);
                has_changed || !path.exists()
            }
        };
        let is_due = is_stale || retention.is_due(idle, bytes as u64);
        if is_due && !own.contains(&id) && begin_alone(owner, id).await? {
            let drop = format!("DROP SCHEMA IF EXISTS {} CASCADE", schema_of(id));
            let forget = format!("DELETE FROM registry.copies WHERE id = {id}");
            owner.batch_execute(&format!("{drop}; {forget}; COMMIT")).await?;
            bytes -= copy.get::<_, i64>("bytes");
        }
    }
    drop_leftovers(owner).await
}

pub async fn drop_leftovers(owner: &Connection) -> Result<()> {
    for leftover in owner.query(LEFTOVERS, &[]).await? {
        // Another call may be dropping it too, or have taken it into use.
        let _ = owner.batch_execute(leftover.get(0)).await;
    }
    Ok(())
}
