//! The whole text: a head, the tables that fit, and the names of the others.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fmt;

use super::entry::{Detail, Entry, flat, with_rows};
use super::fit::{Room, Slot, fit, name_bytes};
use super::notes::{definition, note};
use super::remark::miss;
use crate::catalog::RelationKind;
use crate::hint::Hint;
use crate::profile::Overview;
use crate::render::Voice;
use crate::text::{self, count, one_line, shorten};

/// Fewer empty tables are each described.
const MIN_EMPTY: usize = 4;
/// For the words round a list of names.
const LIST_BYTES: usize = 48;
const ALL_NOTES_SHOWN: &str = "the team's notes are all shown above";

/// A table or a family that has no line.
struct Name {
    text: String,
    rows: Option<u64>,
}

impl fmt::Display for Overview {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text(Voice::Library))
    }
}

impl Overview {
    pub(crate) fn text(&self, voice: Voice) -> String {
        // The caller ends the text with a newline.
        let limit = self.max_bytes.map_or(usize::MAX / 4, |limit| limit - 1);
        let is_map = !self.scope.has_patterns && !self.scope.has_topic;
        let mut entries = Entry::all(self);
        let empty = if is_map && self.max_bytes.is_some() {
            take_empty(&mut entries, limit / 16)
        } else {
            None
        };
        let (head, foot) =
            (self.head(limit, voice), Vec::from_iter(empty.into_iter().chain(self.foot(limit))));
        let more = more_detail(voice);

        let most = if self.scope.has_patterns { Detail::Close } else { Detail::Full };
        let mut slots = Vec::from_iter(entries.into_iter().map(|entry| Slot::new(entry, most)));
        let fixed: usize = head.iter().chain(&foot).chain([&more]).map(|line| line.len() + 1).sum();
        let others: usize = self.others.iter().map(|it| name_bytes(&it.sql_name, it.kind)).sum();
        let mut room = Room {
            bytes: limit.saturating_sub(fixed + LIST_BYTES + ALL_NOTES_SHOWN.len()),
            for_names: others + slots.iter().map(Slot::name_bytes).sum::<usize>(),
            max_for_names: if is_map { limit / 3 * 2 } else { limit / 8 },
        };
        fit(&mut slots, &mut room);

        let mut lines = head;
        lines.extend(slots.iter().filter_map(|slot| Some(slot.shown.as_ref()?.1.clone())));
        lines.extend(
            self.names(&slots, if is_map { room.bytes } else { room.bytes.min(limit / 8) }),
        );
        lines.extend(foot);
        if self.shows_every_note(&lines) {
            lines.push(ALL_NOTES_SHOWN.to_owned());
        }
        if slots.iter().any(Slot::lacks_detail) || !self.scope.has_topic && !self.others.is_empty()
        {
            lines.push(more);
        }
        let text = lines.join("\n");
        if text.len() <= limit {
            text
        } else {
            shorten(&text, limit - '…'.len_utf8()).into_owned()
        }
    }

    /// The tables that have no line, each with its rows if there is room.
    fn names(&self, slots: &[Slot<'_>], room: usize) -> Option<String> {
        let mut unshown = Vec::from_iter(slots.iter().filter(|slot| slot.shown.is_none()));
        unshown.sort_by_key(|slot| slot.rank());
        let mut others = Vec::from_iter(&self.others);
        others.sort_by_key(|it| (it.kind == RelationKind::View, Reverse(it.estimated_rows)));
        let unshown =
            unshown.iter().map(|slot| Name { text: slot.entry.name(), rows: slot.entry.rows().0 });
        let others =
            others.iter().map(|it| Name { text: it.sql_name.clone(), rows: it.estimated_rows });
        let names = Vec::from_iter(unshown.chain(others));

        let counted = |name: &Name| with_rows(&name.text, name.rows, false);
        let list = Some(Vec::from_iter(names.iter().map(counted)).join(", "));
        let list = list.filter(|list| list.len() <= room && !self.scope.has_topic);
        let list = list.unwrap_or_else(|| {
            text::fit(names.iter().map(|it| one_line(&it.text)), names.len(), ", ", room)
        });
        (!names.is_empty()).then(|| {
            format!("{} by name only: {}", count(names.len() as u64, "table"), one_line(&list))
        })
    }

    /// Saying so spares a reader from opening their file.
    fn shows_every_note(&self, lines: &[String]) -> bool {
        let shown =
            HashSet::<_>::from_iter(lines.iter().flat_map(|it| it.lines()).map(str::trim_start));
        let mut all =
            self.team_notes.iter().chain(self.tables.iter().flat_map(|table| &table.team_notes));
        self.has_every_note && all.all(|it| shown.contains(&*one_line(&note(it, usize::MAX))))
    }

    pub(super) fn head(&self, limit: usize, voice: Voice) -> Vec<String> {
        let mut lines = Vec::from_iter(self.cautions.iter().map(|stale| stale.caution()));
        lines.push(format!("{}: {}", self.database, self.summary(voice)));
        lines.extend(self.description.iter().map(|text| flat(text, limit / 8)));
        let share = limit / 16 / self.schema_comments.len().max(1);
        let comments = self.schema_comments.iter().filter(|_| share > 40);
        lines.extend(
            comments.map(|(schema, text)| format!("schema {schema}: {}", flat(text, share))),
        );
        if !self.unmatched.is_empty() {
            lines.push(text::fit(
                self.unmatched.iter().map(miss),
                self.unmatched.len(),
                " · ",
                limit / 8,
            ));
        }
        if !self.stale_notes.is_empty() {
            let names = text::fit(&self.stale_notes, self.stale_notes.len(), ", ", limit / 16);
            lines.push(format!("! stale notes, whose table or column is not here: {names}"));
        }
        let mut lines = Vec::from_iter(lines.iter().map(|line| one_line(line).into_owned()));
        if !self.definitions.is_empty() {
            let each = self.definitions.iter().map(|it| definition(it, limit / 16));
            lines.push(text::fit(each, self.definitions.len(), "\n", limit / 4));
        }
        if !self.team_notes.is_empty() {
            let notes =
                self.team_notes.iter().map(|it| one_line(&note(it, limit / 3)).into_owned());
            lines.push(text::fit(notes, self.team_notes.len(), "\n", limit / 3));
        }
        lines
    }

    /// Functions, and what was left out.
    pub(super) fn foot(&self, limit: usize) -> Vec<String> {
        let source_bytes = (limit / 2 / self.functions.len().max(1)).saturating_sub(100);
        let functions = self
            .functions
            .iter()
            .map(|it| format!("function {}: {}", it.signature, flat(&it.source, source_bytes)));
        let remarks = self
            .notes
            .iter()
            .map(|it| shorten(&it.to_string(), (limit / 16).max(120)).into_owned());
        functions.chain(remarks).map(|line| one_line(&line).into_owned()).collect()
    }

    fn summary(&self, voice: Voice) -> String {
        let tables = count(self.scope.tables as u64, "table");
        let tables = match (self.scope.tables, self.scope.has_patterns) {
            (0, false) => {
                let why = match voice {
                    Voice::Flags => {
                        "; `ctxd-skill doctor` says why this database was chosen".into()
                    }
                    Voice::Tools if self.is_fallback => {
                        format!("; {}", Hint::NothingNamed.text(voice))
                    }
                    _ => String::new(),
                };
                return format!("no tables that this login may read{why}");
            }
            (0, true) => {
                return format!(
                    "no table matches; {} lists them all",
                    voice.either("`ctxd-skill schema`", "no pattern")
                );
            }
            (_, true) => format!("{tables} matching"),
            (_, false) => tables,
        };
        let has_inferred =
            self.tables.iter().flat_map(|table| &table.joins).any(|it| it.is_inferred);
        let legend = if has_inferred { " · ⇢ is an inferred join" } else { "" };
        format!(
            "{tables} · time zone {} · figures are exact unless marked ~{legend}",
            self.time_zone
        )
    }
}

/// Takes many empty tables out of `entries`, and names them in one line.
fn take_empty(entries: &mut Vec<Entry<'_>>, max_bytes: usize) -> Option<String> {
    let is_empty = |entry: &Entry<'_>| {
        let first = entry.first();
        entry.rows().0 == Some(0) && first.cautions.is_empty() && first.team_notes.is_empty()
    };
    if !(MIN_EMPTY..entries.len()).contains(&entries.iter().filter(|it| is_empty(it)).count()) {
        return None;
    }
    let empty = Vec::from_iter(entries.extract_if(.., |entry| is_empty(entry)));
    let tables: usize =
        empty.iter().map(|it| it.family.map_or(1, |family| family.members.len())).sum();
    let state = if empty.iter().all(|entry| entry.rows().1) { "empty" } else { "with ~0 rows" };
    let names = text::fit(empty.iter().map(Entry::name), empty.len(), ", ", max_bytes);
    Some(one_line(&format!("{tables} {state}: {names}")).into_owned())
}

fn more_detail(voice: Voice) -> String {
    let how = voice.either(
        "run `ctxd-skill schema NAME...` (globs work) or `ctxd-skill schema --about 'YOUR QUESTIONS'`",
        "name tables in patterns (globs work), or give your questions in about",
    );
    format!("details are left out to fit; for more, {how}")
}
