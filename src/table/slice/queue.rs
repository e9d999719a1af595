//! The rows on their way from the connection to the sink's thread.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use crate::db::wire::Batch;

/// Enough to keep the server working while a sink writes a row group. A larger batch goes alone.
const BUDGET_BYTES: usize = 8 * 1024 * 1024;
/// Even a small batch keeps a whole read buffer alive.
const MAX_BATCHES: usize = 32;

/// A batch, which counts against the budget until it is dropped.
pub struct Queued {
    pub batch: Batch,
    _share: OwnedSemaphorePermit,
}

/// `None` says that the result is whole. A queue that closes without it was abandoned.
pub type Receiver = mpsc::Receiver<Option<Queued>>;

pub struct Sender {
    queue: mpsc::Sender<Option<Queued>>,
    budget: Arc<Semaphore>,
}

pub fn new() -> (Sender, Receiver) {
    let (queue, receiver) = mpsc::channel(MAX_BATCHES);
    (Sender { queue, budget: Arc::new(Semaphore::new(BUDGET_BYTES)) }, receiver)
}

impl Sender {
    /// Waits for room. If the sink has stopped, the batch is dropped.
    pub async fn send(&self, batch: Batch) {
        let share = batch.bytes().min(BUDGET_BYTES) as u32;
        if let Ok(_share) = self.budget.clone().acquire_many_owned(share).await {
            let _ = self.queue.send(Some(Queued { batch, _share })).await;
        }
    }

    pub async fn finish(&self) {
        let _ = self.queue.send(None).await;
    }

    /// Resolves when the sink has stopped.
    pub async fn closed(&self) {
        self.queue.closed().await;
    }
}
