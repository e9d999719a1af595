//! One statement's rows, from the server into a sink.

use tokio::task::{JoinHandle, spawn_blocking};

use super::rows::Rows;
use crate::control::{Call, blocking, interrupted};
use crate::error::Result;
use crate::table::Column;
use crate::table::slice::sink::{self, Product, Sink, Written};
use crate::table::slice::{Options, Tally, Target, queue};
use crate::text::count;

pub struct Transferred {
    pub columns: Vec<Column>,
    pub written: Written,
    pub tally: Tally,
}

impl Transferred {
    pub fn inline(&self) -> Option<&str> {
        match &self.written.product {
            Product::Inline { text, .. } => Some(text),
            _ => None,
        }
    }
}

/// The sink's thread. Until it is joined, it may still hold a staged slice.
type Writer = JoinHandle<Result<(Written, Tally)>>;

/// Reads the next statement's result. A file is only staged, so a failure leaves nothing behind.
pub async fn transfer(
    rows: &mut Rows<'_>,
    target: &Target,
    options: &Options,
    call: &Call,
) -> Result<Transferred> {
    let mut writer = None;
    let transferred = call.bound(pump(rows, target, options, call, &mut writer)).await;
    // Wait for the staged files to go, but never for a reader that has stopped reading.
    if let Some(writer) = writer.filter(|_| !target.streams()) {
        drop(writer.await);
    }
    transferred
}

async fn pump(
    rows: &mut Rows<'_>,
    target: &Target,
    options: &Options,
    call: &Call,
    writer: &mut Option<Writer>,
) -> Result<Transferred> {
    let columns = rows.describe().await?;
    let job = (target.clone(), options.clone(), columns.clone(), call.clone());
    let sink = blocking(move || sink::create(job.0, &job.1, &job.2, &job.3)).await?;
    let binary = sink.binary_columns();

    let (sender, receiver) = queue::new();
    let (tally, call) = (Tally::new(columns.len(), binary.clone()), call.clone());
    let running = writer.insert(spawn_blocking(move || write(sink, receiver, tally, &call)));
    rows.start(&binary).await?;
    let forward = async {
        while let Some(batch) = rows.next().await? {
            sender.send(batch).await;
        }
        sender.finish().await;
        Result::<()>::Ok(())
    };
    tokio::select! {
        biased;
        // The sink has failed, and its error is the one to report.
        () = sender.closed() => {}
        forwarded = forward => forwarded?,
    }
    let joined = running.await;
    *writer = None;
    let (written, tally) = joined??;
    Ok(Transferred { columns, written, tally })
}

fn write(
    mut sink: Box<dyn Sink>,
    mut batches: queue::Receiver,
    mut tally: Tally,
    call: &Call,
) -> Result<(Written, Tally)> {
    while let Some(queued) = batches.blocking_recv().ok_or_else(interrupted)? {
        call.check()?;
        queued.batch.for_each_row(tally.nulls.len(), |cells| {
            tally.add(cells);
            sink.write_row(cells)
        })?;
        drop(queued);
        sink.flush()?;
        call.report(count(tally.rows, "row"));
    }
    Ok((sink.finish()?, tally))
}
