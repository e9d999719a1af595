//! What the server says beside a result.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::db::ServerError;
use crate::text::count;

const MAX_SHOWN: usize = 3;
/// Beyond this many, a repeat counts as new.
const MAX_REMEMBERED: usize = 10_000;

#[derive(Default)]
pub struct Notices {
    warnings: Vec<String>,
    others: Vec<String>,
    /// A statement is parsed more than once, and each time raises the same notices.
    seen: HashSet<u64>,
    total: usize,
}

impl Notices {
    pub fn add(&mut self, notice: &ServerError) {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&notice.message);
        if self.seen.contains(&hash) {
            return;
        }
        if self.seen.len() < MAX_REMEMBERED {
            self.seen.insert(hash);
        }
        self.total += 1;
        let kept = if notice.is_warning { &mut self.warnings } else { &mut self.others };
        if kept.len() < MAX_SHOWN {
            kept.push(notice.message.clone());
        }
    }

    /// Warnings first, and a count of what is left out.
    pub fn lines(&self) -> Vec<String> {
        let warnings = self.warnings.iter().map(|text| format!("server warning: {text}"));
        let others = self.others.iter().map(|text| format!("server notice: {text}"));
        let mut lines: Vec<_> = warnings.chain(others).take(MAX_SHOWN).collect();
        if let more @ 1.. = self.total - lines.len() {
            lines.push(format!("and {} from the server", count(more as u64, "more notice")));
        }
        lines
    }
}
