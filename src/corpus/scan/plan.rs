//! What is on disk against what is stored: which files to read, and which to delete.

use std::collections::HashMap;

use super::Scope;
use super::store::StoredFile;
use super::walk::Inventory;
use crate::corpus::path::is_under;
use crate::text::count;

/// Paths here are relative to the root.
pub struct Plan {
    pub found: Inventory,
    /// What was stored and has not been accounted for yet.
    unconfirmed: HashMap<String, StoredFile>,
}

pub struct Finished {
    pub found: Inventory,
    pub gone: Vec<String>,
}

impl Plan {
    pub fn new(found: Inventory, known: HashMap<String, StoredFile>) -> Self {
        Self { found, unconfirmed: known }
    }

    /// Whether the root is another directory than last time and holds none of the stored files,
    /// as a mount point does when its disk is away.
    pub fn root_looks_unmounted(&self, last_identity: Option<&str>) -> bool {
        last_identity.is_some_and(|last| last != self.found.root_identity)
            && !self.unconfirmed.is_empty()
            && !self.found.files.iter().any(|(path, _)| self.unconfirmed.contains_key(path))
    }

    /// Carries the last scan's mounts over, and treats one that is now bare as unreadable.
    pub fn account_for_mounts(&mut self, last_mounts: &[String], scope: &Scope) {
        let found = &mut self.found;
        for mount in last_mounts {
            let in_use = found.files.iter().any(|(path, _)| is_under(path, mount));
            let left_out = found.left_out.iter().any(|skipped| is_under(mount, skipped));
            if found.mounts.contains(mount) || in_use || left_out {
                continue;
            }
            found.mounts.push(mount.clone());
            if scope.touches(mount) {
                found.unreadable.push((mount.clone(), "it is no longer mounted".to_owned()));
            }
        }
    }

    /// Accounts for the files that are as they were, and returns the rest.
    pub fn take_changed(&mut self) -> Vec<String> {
        let mut changed = Vec::new();
        for (path, stamp) in std::mem::take(&mut self.found.files) {
            match self.unconfirmed.get(&path).filter(|known| known.stamp == stamp) {
                Some(known) => {
                    match known.refusal {
                        Some(reason) => self.found.report.skip(reason, &path),
                        None => self.found.report.unchanged += 1,
                    }
                    self.unconfirmed.remove(&path);
                }
                None => changed.push(path),
            }
        }
        changed
    }

    /// Accounts for a file that was read anew.
    pub fn confirm(&mut self, path: &str, is_stored: bool) {
        let was_stored = self.unconfirmed.remove(path).is_some_and(|known| known.refusal.is_none());
        if was_stored && !is_stored {
            self.found.report.removed += 1;
        }
    }

    /// What is still unaccounted for is gone, unless the place where it was could not be read.
    pub fn finish(mut self) -> Finished {
        let unreadable: HashMap<&str, &str> =
            self.found.unreadable.iter().map(|(path, cause)| (&**path, &**cause)).collect();
        let (mut gone, mut kept, mut first) = (Vec::new(), 0, None);
        for (path, known) in self.unconfirmed {
            let mut ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
            let obstacle = ends.find_map(|end| unreadable.get_key_value(&path[..end]));
            match (obstacle, known.refusal) {
                (Some(obstacle), None) => {
                    kept += 1;
                    first = first.into_iter().chain([obstacle]).min();
                }
                (_, refusal) => {
                    self.found.report.removed += u64::from(refusal.is_none());
                    gone.push(path);
                }
            }
        }
        self.found.report.warning = first.map(|(path, cause)| {
            format!("kept the old copy of {}: cannot read {path}: {cause}", count(kept, "file"))
        });
        Finished { found: self.found, gone }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Mounting takes privileges that the integration tests do not have.
    #[test]
    fn a_disk_that_was_mounted_inside_the_folder_keeps_its_copy() {
        let ending = |found: Inventory| {
            let known = ["disk/a.md", "disk2/b.md"]
                .map(|path| (path.into(), StoredFile { stamp: 1, refusal: None }));
            let mut plan = Plan::new(found, known.into());
            plan.account_for_mounts(&["disk".into()], &Scope::Everything);
            plan.finish()
        };
        let away = ending(Inventory::default());
        assert_eq!(away.gone, ["disk2/b.md"]);
        assert_eq!(away.found.mounts, ["disk"]);
        assert!(away.found.report.warning.unwrap().contains("disk: it is no longer mounted"));
        let disk = || vec!["disk".to_owned()];
        assert_eq!(ending(Inventory { mounts: disk(), ..Inventory::default() }).gone.len(), 2);
        assert_eq!(ending(Inventory { left_out: disk(), ..Inventory::default() }).gone.len(), 2);
    }
}
