//! File events → the paths that need a scan.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use notify::event::ModifyKind;
use notify::{
    Config, ErrorKind, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher,
};
use tokio::sync::Notify;

use super::state::FolderState;
use crate::corpus::scan::Scope;

/// A change to one of these can change what is ignored all through its directory.
const RULE_FILES: [&str; 4] = [".gitignore", ".ignore", ".rgignore", ".git"];
/// Linux needs a watch on each directory, so only those that a scan enters get one.
const ONE_WATCH_COVERS_ALL: bool = cfg!(target_os = "macos");

pub struct Watch {
    inbox: Arc<Inbox>,
    watcher: Option<RecommendedWatcher>,
    /// Directories, from the root.
    watched: BTreeSet<String>,
}

struct Inbox {
    root: PathBuf,
    changes: Mutex<Changes>,
    arrived: Notify,
    state: Arc<FolderState>,
}

#[derive(Default)]
struct Changes {
    scope: Scope,
    /// Paths that were deleted or moved, and so lost any watch that they had.
    displaced: BTreeSet<String>,
}

impl Watch {
    pub fn new(root: &Path, state: Arc<FolderState>) -> Self {
        let inbox = Inbox {
            root: root.to_owned(),
            changes: Mutex::default(),
            arrived: Notify::new(),
            state,
        };
        Self { inbox: Arc::new(inbox), watcher: None, watched: BTreeSet::new() }
    }

    pub fn reset(&mut self) {
        *self = Self::new(&self.inbox.root, Arc::clone(&self.inbox.state));
    }

    /// Watches `directories`. A new one counts as changed, since it went unwatched after its scan.
    pub fn cover(&mut self, directories: Vec<String>) -> notify::Result<()> {
        let watcher = match &mut self.watcher {
            Some(watcher) => watcher,
            empty => {
                let inbox = Arc::clone(&self.inbox);
                // Our own reads must not wake us.
                let config = Config::default()
                    .with_event_kinds(EventKindMask::CORE)
                    .with_follow_symlinks(false);
                empty.insert(RecommendedWatcher::new(move |event| inbox.receive(event), config)?)
            }
        };
        for directory in directories {
            let mode = match directory.as_str() {
                _ if self.watched.contains(&directory) => continue,
                "" if ONE_WATCH_COVERS_ALL => RecursiveMode::Recursive,
                _ if ONE_WATCH_COVERS_ALL => continue,
                _ => RecursiveMode::NonRecursive,
            };
            let watching = watcher.watch(&self.inbox.locate(&directory), mode);
            if watching.as_ref().is_err_and(|error| matches!(error.kind, ErrorKind::PathNotFound)) {
                continue;
            }
            watching?;
            self.inbox.changes().scope.add(&directory);
            self.watched.insert(directory);
        }
        Ok(())
    }

    pub fn has_changes(&self) -> bool {
        !self.inbox.changes().scope.is_empty()
    }

    /// After a scan: the copy is behind only if more has happened since the scan took its changes.
    pub fn settle(&self) {
        let changes = self.inbox.changes();
        self.inbox.state.set_behind(!changes.scope.is_empty());
    }

    /// Resolves after an event, and now and then without one.
    pub async fn changed(&self) {
        self.inbox.arrived.notified().await;
    }

    pub fn take_changes(&mut self) -> Scope {
        let Changes { scope, displaced } = std::mem::take(&mut *self.inbox.changes());
        if displaced.contains("") {
            self.reset();
            return Scope::Everything;
        }
        for path in displaced {
            let below = self.watched.range(format!("{path}/")..format!("{path}0")).cloned();
            for directory in below.chain([path]).collect::<Vec<_>>() {
                if let (true, Some(watcher)) = (self.watched.remove(&directory), &mut self.watcher)
                {
                    // The system has dropped the watch itself if the directory is gone.
                    let _ = watcher.unwatch(&self.inbox.locate(&directory));
                }
            }
        }
        scope
    }
}

impl Inbox {
    fn changes(&self) -> MutexGuard<'_, Changes> {
        self.changes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn locate(&self, relative: &str) -> PathBuf {
        if relative.is_empty() { self.root.clone() } else { self.root.join(relative) }
    }

    fn receive(&self, event: notify::Result<Event>) {
        let mut changes = self.changes();
        match event {
            Ok(event) if !event.need_rescan() => {
                let displaces = matches!(
                    event.kind,
                    EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
                );
                for path in event.paths.iter().filter_map(|path| path.strip_prefix(&self.root).ok())
                {
                    let is_rule_file = RULE_FILES.iter().any(|name| path.ends_with(name));
                    let affected = path.parent().filter(|_| is_rule_file).unwrap_or(path);
                    changes.scope.add(&affected.to_string_lossy());
                    changes
                        .displaced
                        .extend(displaces.then(|| path.to_string_lossy().into_owned()));
                }
            }
            // Events were lost, so nothing is known.
            _ => *changes = Changes { scope: Scope::Everything, displaced: [String::new()].into() },
        }
        if !changes.scope.is_empty() {
            self.state.set_behind(true);
        }
        self.arrived.notify_one();
    }
}
