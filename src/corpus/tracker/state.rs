//! What a folder's task tells the tracker.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::Notify;

/// How one folder stands. A change wakes the supervisor, so that readers hear of it within
/// milliseconds, however busy the folder's own task is.
pub struct FolderState {
    /// A scan has succeeded, and changes are being seen.
    is_following: AtomicBool,
    /// Some change has been seen and not stored.
    is_behind: AtomicBool,
    changed: Arc<Notify>,
}

impl FolderState {
    pub fn new(changed: Arc<Notify>) -> Self {
        Self { is_following: false.into(), is_behind: false.into(), changed }
    }

    pub fn is_following(&self) -> bool {
        self.is_following.load(Ordering::Relaxed)
    }

    pub fn is_behind(&self) -> bool {
        self.is_behind.load(Ordering::Relaxed)
    }

    pub fn set_following(&self, value: bool) {
        self.set(&self.is_following, value);
    }

    pub fn set_behind(&self, value: bool) {
        self.set(&self.is_behind, value);
    }

    fn set(&self, flag: &AtomicBool, value: bool) {
        if flag.swap(value, Ordering::Relaxed) != value {
            self.changed.notify_one();
        }
    }
}
