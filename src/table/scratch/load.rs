//! A file's rows, streamed into a new table with `COPY`.

use std::pin::pin;

use bytes::Bytes;
use futures_util::SinkExt;
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::ToSql;

use super::copy::{Fingerprint, Original, TableCopy, random_id, schema_of};
use crate::control::{Call, blocking, interrupted};
use crate::db::Connection;
use crate::error::{Error, ErrorCode, Result};
use crate::hint::Hint;
use crate::table::input::{FileTable, ValueSink};
use crate::table::slice::write_copy_field;
use crate::text::{count, identifier};

const REGISTER: &str = include_str!("../../../sql/scratch/register.sql");

const CHUNK_BYTES: usize = 256 * 1024;
/// Enough that neither we nor the server wait for the other.
const QUEUED_CHUNKS: usize = 16;
/// Every table has these columns already. A view may use their names, as a file of boxes does `xmin`.
const SYSTEM_COLUMNS: [&str; 6] = ["tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"];

/// Makes a copy, and locks it as in use. A failure leaves `owner` in a transaction that must not go on.
pub async fn load(
    owner: &Connection,
    original: &Original,
    fingerprint: &Fingerprint,
    call: &Call,
) -> Result<TableCopy> {
    call.report(format!("reading {}", original.with.source));
    let (with, content, bounds) = (original.with.clone(), original.content.clone(), call.clone());
    let table = blocking(move || FileTable::open(&with, &content, &bounds)).await?;
    let loaded = store(owner, original, fingerprint, table, call).await;
    loaded.map_err(|error| match error.sqlstate() {
        Some(state) => {
            let is_full = state == SqlState::DISK_FULL.code();
            let error = error.with_detail(format!("no copy of {} was made", original.with.source));
            match is_full {
                true => error.with_code(ErrorCode::Io).with_hint(Hint::RoomForCopies),
                false => error.with_hint("correct the file, or state a built-in type such as text"),
            }
        }
        None => error,
    })
}

async fn store(
    owner: &Connection,
    original: &Original,
    fingerprint: &Fingerprint,
    table: FileTable,
    call: &Call,
) -> Result<TableCopy> {
    let (id, name) = (random_id(), &original.with.name);
    let schema = schema_of(id);
    let (create, target) = definition(&schema, name, &table);
    let has_text = table.columns().any(|(_, sql_type)| sql_type.is_text());
    owner.batch_execute(&format!("BEGIN; SELECT pg_advisory_lock_shared({id}); {create}")).await?;

    // Frozen rows need no second write when they are first read.
    let mut server = pin!(owner.copy_in(&format!("COPY {target} FROM STDIN (FREEZE)")).await?);
    let (queue, mut chunks) = mpsc::channel(QUEUED_CHUNKS);
    let mut lines = CopyLines { chunk: Vec::new(), rows: 0, queue, call: call.clone() };
    let reader = spawn_blocking(move || {
        let rows = table.write_to(&mut lines)?;
        lines.send().map(|()| (rows, table.details()))
    });
    while let Some(chunk) = chunks.recv().await {
        server.send(chunk).await?;
    }
    let (rows, details) = reader.await??;
    server.finish().await?;

    owner.batch_execute(&format!("ANALYZE {target}")).await?;
    let Fingerprint { digest, key } = fingerprint;
    let (path, stamp) = (original.path_bytes(), original.content.stamp());
    let entry: [&(dyn ToSql + Sync); _] =
        [&id, key, name, &path, digest, &stamp, &(rows as i64), &details, &has_text, &schema];
    owner.execute(REGISTER, &entry).await?;
    owner.batch_execute("COMMIT").await?;
    Ok(TableCopy { id, rows, details, has_text })
}

/// The statements that make the table, and the name that its rows go to.
fn definition(schema: &str, name: &str, table: &FileTable) -> (String, String) {
    let needs_view = table.columns().any(|(name, _)| SYSTEM_COLUMNS.contains(&name));
    let names: Vec<String> = table.columns().map(|(name, _)| identifier(name)).collect();
    let columns = table.columns().enumerate().map(|(at, (_, sql_type))| match needs_view {
        true => format!("c{at} {}", sql_type.sql()),
        false => format!("{} {}", names[at], sql_type.sql()),
    });
    let named = format!("{schema}.{}", identifier(name));
    let target = if needs_view { format!("{schema}.{schema}") } else { named.clone() };
    let mut create = format!(
        "CREATE SCHEMA {schema}; CREATE UNLOGGED TABLE {target} ({}) WITH (autovacuum_enabled = off);",
        Vec::from_iter(columns).join(", ")
    );
    if needs_view {
        create += &format!("CREATE VIEW {named} ({}) AS TABLE {target}", names.join(", "));
    }
    (create, target)
}

/// Rows in `COPY`'s text form, on their way from the reader's thread.
struct CopyLines {
    chunk: Vec<u8>,
    rows: u64,
    queue: mpsc::Sender<Bytes>,
    call: Call,
}

impl CopyLines {
    fn send(&mut self) -> Result<(), Error> {
        self.call.report(format!("{} loaded", count(self.rows, "row")));
        let chunk = std::mem::replace(&mut self.chunk, Vec::with_capacity(2 * CHUNK_BYTES));
        self.queue.blocking_send(chunk.into()).map_err(|_| interrupted())
    }
}

impl ValueSink for CopyLines {
    fn value(&mut self, column: usize, value: Option<&str>) {
        if column > 0 {
            self.chunk.push(b'\t');
        }
        write_copy_field(value.map(str::as_bytes), &mut self.chunk);
    }

    fn end_row(&mut self) -> Result<()> {
        self.chunk.push(b'\n');
        self.rows += 1;
        if self.chunk.len() < CHUNK_BYTES { Ok(()) } else { self.send() }
    }
}
