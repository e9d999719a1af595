//! The overview as text: all that is worth more than a bar, which is set as low as the limit allows.

mod column;
mod contents;
mod line;
mod names;

use std::cmp::Reverse;
use std::fmt;

use super::Voice;
use crate::catalog::Relation;
use crate::hint::Hint;
use crate::profile::fold::{Fold, weight};
use crate::profile::{Focus, Miss, Overview};
use crate::text::{count, one_line, shorten};

/// The table of this rank is worth half as much as the first.
const HALF_RANK: f64 = 16.0;
const BAR_STEPS: usize = 14;
const FOLD_BYTES: usize = 400;
const MAX_FOLDS: usize = 8;

impl fmt::Display for Overview {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text(Voice::Library))
    }
}

impl Overview {
    pub(crate) fn text(&self, voice: Voice) -> String {
        // The caller ends the text with a newline.
        let Some(limit) = self.max_bytes.map(|limit| limit - 1) else {
            return self.at_bar(0.0, usize::MAX, voice);
        };
        let floor = if self.is_narrowed { 0.0 } else { line::USUAL };
        let text = self.at_bar(floor, limit, voice);
        if text.len() <= limit {
            return text;
        }
        let (mut low, mut high) = (line::USUAL / 2.0, line::TABLE * 2.0);
        for _ in 0..BAR_STEPS {
            let middle = (low * high).sqrt();
            let fits = self.at_bar(middle.max(floor + 1e-9), limit, voice).len() <= limit;
            (low, high) = if fits { (low, middle) } else { (middle, high) };
        }
        let text = self.at_bar(high.max(floor + 1e-9), limit, voice);
        if text.len() <= limit {
            text
        } else {
            shorten(&text, limit - '…'.len_utf8()).into_owned()
        }
    }

    fn at_bar(&self, bar: f64, limit: usize, voice: Voice) -> String {
        let is_cut = bar > if self.is_narrowed { 0.0 } else { line::USUAL };
        let mut ranked: Vec<_> = self.tables.iter().collect();
        // What a question needs, or a team wrote about or could trip over, matters whatever its size.
        ranked.sort_by_key(|it| {
            (
                !matches!(self.focus.get(&it.relation.oid), Some(Focus::Chiefly(_))),
                !self.focus.get(&it.relation.oid).is_some_and(Focus::has_values),
                it.team_notes.is_empty(),
                it.findings.cautions.is_empty(),
                Reverse(weight(&it.relation)),
            )
        });
        let (mut lines, mut unshown) = (self.head(limit, voice), self.undescribed.clone());
        let mut is_partial = is_cut && self.is_narrowed;
        for table in &self.tables {
            let rank = ranked
                .iter()
                .position(|it| std::ptr::eq(*it, table))
                .filter(|_| is_cut)
                .unwrap_or(0);
            match bar * (1.0 + rank as f64 / HALF_RANK) {
                bar if bar > line::TABLE => unshown.push(table.relation.clone()),
                bar => {
                    let (text, lacks) =
                        line::table(table, bar, self.focus.get(&table.relation.oid));
                    match text {
                        Some(text) => lines.push(text),
                        None => unshown.push(table.relation.clone()),
                    }
                    is_partial |= is_cut && lacks;
                }
            }
        }
        let source_bytes = (limit / 2 / self.functions.len().max(1)).saturating_sub(100);
        for function in &self.functions {
            let source = line::flat(&function.source, source_bytes);
            lines
                .push(one_line(&format!("function {}: {source}", function.signature)).into_owned());
        }
        lines.extend(
            self.folds.iter().take(MAX_FOLDS).map(|it| fold(it, FOLD_BYTES.min(limit / 20))),
        );
        if let more @ 1.. = self.folds.len().saturating_sub(MAX_FOLDS) {
            lines.push(format!("and {more} more groups of tables like these"));
        }
        if !unshown.is_empty() {
            lines.push(format!(
                "{} by name only: {}",
                count(unshown.len() as u64, "table"),
                names::list(&unshown, limit / 4)
            ));
        }
        for (label, tables) in [("stopped copies", &self.copies), ("other tables", &self.aside)] {
            let names = names::bare(tables, limit / 8);
            lines.extend((!tables.is_empty()).then(|| format!("{label}: {names}")));
        }
        lines.extend(
            self.notes.iter().map(|note| shorten(&one_line(note), limit / 16).into_owned()),
        );
        if self.shows_every_note(&lines) {
            lines.push("the team's notes are all shown above".to_owned());
        }
        if is_partial || !unshown.is_empty() {
            lines.push(format!(
                "the least telling details are left out to fit; for more, {}",
                voice.either(
                    "run `ctxd-skill schema NAME...` (globs work) or `ctxd-skill schema --about 'YOUR QUESTIONS'`",
                    "name tables in patterns (globs work), or give your questions in about"
                )
            ));
        }
        lines.join("\n")
    }

    /// Saying so spares a reader from opening their file.
    fn shows_every_note(&self, lines: &[String]) -> bool {
        let on_tables = self.tables.iter().flat_map(|table| &table.team_notes);
        let shown = self.team_notes.iter().chain(on_tables).filter(|note| {
            let text = line::note(note, usize::MAX);
            lines.iter().any(|line| line.contains(&*one_line(&text)))
        });
        !self.is_narrowed && self.note_count > 0 && shown.count() == self.note_count
    }

    fn head(&self, limit: usize, voice: Voice) -> Vec<String> {
        let mut lines = vec![format!("{}: {}", self.database, self.summary(voice))];
        lines.extend(self.description.iter().map(|text| line::flat(text, limit / 8)));
        let share = limit / 8 / self.schema_comments.len().max(1);
        let comments = self.schema_comments.iter().filter(|_| share > 40);
        lines
            .extend(comments.map(|(schema, text)| {
                format!("schema {schema}: {}", line::flat(text, share - 20))
            }));
        let mut misses = Vec::from_iter(self.unmatched.iter().map(miss)).join(" · ");
        misses = shorten(&misses, limit / 8).into_owned();
        lines.extend((!misses.is_empty()).then_some(misses));
        if !self.stale_notes.is_empty() {
            let names = shorten(&self.stale_notes.join(", "), limit / 16).into_owned();
            lines.push(format!("! stale notes, whose table or column is not here: {names}"));
        }
        let mut room = limit / 3;
        for (at, note) in self.team_notes.iter().enumerate() {
            let text = line::note(note, room);
            room = room.saturating_sub(text.len() + 1);
            lines.push(text);
            if let (0, more @ 1..) = (room, self.team_notes.len() - at - 1) {
                lines.push(format!("and {}, which do not fit", count(more as u64, "more note")));
                break;
            }
        }
        lines.iter().map(|line| one_line(line).into_owned()).collect()
    }

    fn summary(&self, voice: Voice) -> String {
        let tables = match (self.totals, self.is_narrowed) {
            ((0, _), false) => {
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
            ((0, _), true) => {
                return format!(
                    "no table matches; {} lists them all",
                    voice.either("`ctxd-skill schema`", "no pattern")
                );
            }
            ((all, _), true) => format!("{} matching", count(all as u64, "table")),
            ((all, 0), false) => count(all as u64, "table"),
            ((all, empty), false) => {
                format!("{}, {empty} of them empty", count(all as u64, "table"))
            }
        };
        let has_inferred =
            self.tables.iter().any(|table| !table.findings.inferred_joins.is_empty());
        let legend = if has_inferred { " · ⇢ is an inferred join" } else { "" };
        format!(
            "{tables} · time zone {} · figures are exact unless marked ~{legend}",
            self.time_zone
        )
    }
}

pub fn miss(miss: &Miss) -> String {
    let near = if miss.nearest.is_empty() {
        String::new()
    } else {
        format!("; did you mean {}?", miss.nearest.join(" or "))
    };
    one_line(&format!("nothing matches {}{near}", miss.pattern)).into_owned()
}

fn fold(fold: &Fold, room: usize) -> String {
    let tables = |all: &[Relation]| (count(all.len() as u64, "table"), names::bare(all, room));
    let text = match fold {
        Fold::Tenants { shown, others } => {
            let names =
                names::fill("", others.iter().map(|name| (name.clone(), 1)).collect(), room / 2);
            format!(
                "{} with the same tables as {shown}, and rows of their own: {names}",
                count(others.len() as u64, "more schema")
            )
        }
        Fold::Series { shown, others } => {
            let (total, names) = tables(others);
            format!("{total} with the same columns as {shown}, and rows of their own: {names}")
        }
        Fold::Children { parent, children } => {
            let (total, names) = tables(children);
            format!("{total} inheriting from {parent}, which includes their rows: {names}")
        }
        Fold::Empty(all) => format!("{} empty: {}", all.len(), names::bare(all, room)),
    };
    one_line(&text).into_owned()
}
