//! What the shell asked of the database.

use std::fmt;

use serde::Serialize;

use crate::text::count;

/// Counts of the work done for a script, or for a whole shell.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// Requests that waited for the server. Logging in is not counted.
    pub round_trips: u64,
    /// Rows received.
    pub rows: u64,
    /// The size of those rows on the wire: each value and its four-byte length.
    pub bytes: u64,
    /// Document reads answered from the cache, also those that follow a prefetch.
    pub cache_hits: u64,
}

impl Stats {
    pub(super) fn since(self, earlier: Self) -> Self {
        Self {
            round_trips: self.round_trips - earlier.round_trips,
            rows: self.rows - earlier.rows,
            bytes: self.bytes - earlier.bytes,
            cache_hits: self.cache_hits - earlier.cache_hits,
        }
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            count(self.round_trips, "round trip"),
            count(self.rows, "row"),
            count(self.bytes, "byte"),
            count(self.cache_hits, "cache hit"),
        ];
        f.write_str(&counts.join(" · "))
    }
}
