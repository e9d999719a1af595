//! How much of each table fits: every table starts as its name, and gains detail in the order of its rank.

use super::entry::{Detail, Entry};
use super::line::{labels, lines};
use crate::catalog::RelationKind;
use crate::profile::Relevance;

/// A lookup table beside those that a question needs is shown whole if its labels take no more than this.
const MAX_NEAR_LABELS_BYTES: usize = 400;

pub struct Slot<'a> {
    pub entry: Entry<'a>,
    relevance: Relevance,
    /// The most that is worth showing.
    pub wanted: Detail,
    /// `None` while it is only named.
    pub shown: Option<(Detail, String)>,
}

/// The bytes that the tables' lines and the list of names share.
pub struct Room {
    pub bytes: usize,
    /// What it takes to name all that have no line.
    pub for_names: usize,
    /// Names give way to lines beyond this.
    pub max_for_names: usize,
}

impl<'a> Slot<'a> {
    /// `most` is the detail for a table that is needed.
    pub fn new(entry: Entry<'a>, most: Detail) -> Self {
        let relevance =
            entry.tables.iter().map(|it| it.standing.relevance).min().unwrap_or(Relevance::Near);
        let is_lookup = labels(&entry).is_some_and(|labels| labels.len() <= MAX_NEAR_LABELS_BYTES);
        let wanted = match relevance {
            Relevance::Needed => most,
            Relevance::Near if is_lookup => Detail::Full,
            Relevance::Near => Detail::COLUMNS,
        };
        Self { entry, relevance, wanted, shown: None }
    }

    pub fn rank(&self) -> (Relevance, Option<usize>) {
        (self.relevance, self.entry.tables.iter().map(|it| it.standing.rank).min())
    }

    pub fn name_bytes(&self) -> usize {
        name_bytes(&self.entry.name(), self.entry.first().table.relation.kind)
    }

    fn detail(&self) -> Option<Detail> {
        self.shown.as_ref().map(|&(detail, _)| detail)
    }

    pub fn lacks_detail(&self) -> bool {
        self.detail() < Some(self.wanted)
    }

    /// Shows it at `detail` if there is room. `column_bytes` bounds its columns' names.
    fn raise(&mut self, detail: Detail, column_bytes: usize, room: &mut Room) -> bool {
        if self.detail() >= Some(detail.min(self.wanted)) {
            return true;
        }
        let detail = detail.min(self.wanted);
        let text = lines(&self.entry, detail, column_bytes);
        let (freed, for_names) = match &self.shown {
            Some((_, before)) => (before.len() + 1, room.for_names),
            None => (0, room.for_names - self.name_bytes()),
        };
        let left = room.bytes.saturating_add(freed).checked_sub(text.len() + 1);
        let Some(left) = left.filter(|&left| left >= for_names.min(room.max_for_names)) else {
            return false;
        };
        (room.bytes, room.for_names, self.shown) = (left, for_names, Some((detail, text)));
        true
    }
}

/// The room to keep for a name. A view is named only with what is left over.
pub fn name_bytes(name: &str, kind: RelationKind) -> usize {
    if kind == RelationKind::View { 0 } else { name.len() + ", ".len() }
}

/// Spends `room` on `slots`. Tables get their columns before any gets its values, since a reader can ask for those.
pub fn fit(slots: &mut [Slot<'_>], room: &mut Room) {
    let mut ranked = Vec::from_iter(slots.iter_mut());
    ranked.sort_by_key(|slot| slot.rank());
    let needed = ranked.partition_point(|slot| slot.relevance == Relevance::Needed);
    let (needed, near) = ranked.split_at_mut(needed);

    let column_bytes = column_bytes(needed, room.bytes);
    // No table gets a line while a more central one has none.
    let _ = needed.iter_mut().all(|slot| slot.raise(Detail::COLUMNS, column_bytes, room));
    let mut raise_all = |slots: &mut [&mut Slot<'_>], detail: Detail, needs_line: bool| {
        for slot in slots.iter_mut().filter(|slot| slot.shown.is_some() || !needs_line) {
            slot.raise(detail, column_bytes, room);
        }
    };
    raise_all(needed, Detail::Brief, true);
    raise_all(near, Detail::COLUMNS, false);
    raise_all(needed, Detail::Full, true);
    raise_all(near, Detail::Full, true);
    raise_all(needed, Detail::Close, true);

    // What is left goes to the first columns of a table that is too wide to describe.
    if let Some(slot) =
        needed.iter_mut().find(|slot| slot.shown.is_some() && slot.detail() < Some(Detail::Brief))
    {
        let mut counts = 1..slot.entry.columns().len();
        let _ =
            counts.all(|described| slot.raise(Detail::Columns { described }, column_bytes, room));
    }
}

/// How much of a line the names of its columns may take: as much as lets every table have a line, or
/// on a map, where they cannot, enough for some forty names.
fn column_bytes(slots: &[&mut Slot<'_>], room: usize) -> usize {
    let all_fit = |&bytes: &usize| {
        let all = slots.iter().map(|slot| lines(&slot.entry, Detail::COLUMNS, bytes).len() + 1);
        all.sum::<usize>() <= room
    };
    [2, 4, 8, 16, 32, 48].map(|parts| room / parts).into_iter().find(all_fit).unwrap_or(room / 16)
}
