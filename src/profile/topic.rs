//! Which tables a question is about, going by its words.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::placing::Note;
use crate::catalog::words::{abbreviates, noun, root, words};
use crate::catalog::{Column, Family, Table};
use crate::error::{Error, ErrorCode, Result};

const MAX_BYTES: usize = 64 * 1024;
/// A word that is found in the columns of more tables than this points at none.
const MAX_HOLDERS: usize = 3;
const MANY_WORDS: usize = 4;
const BROAD_TABLES: usize = 10;
const MAX_FAMILY: usize = 5;
/// Fewer, such as `Y` and `N`, are in many a table by chance.
const MIN_CODES: usize = 3;
/// How many words are looked for among the columns of tables that cannot all be read.
const MAX_SOUGHT: usize = 200;
const SCRATCH: &[&str] = &["tmp", "scratch", "bak", "backup", "zz"];
/// These hold a question together, and are in names only by chance.
const FILLERS: &str = "about after all an and any are as at be before but by did do does each for \
    from give had has have how if in into is it its many most much never no not of on one only or \
    our out per than that the their them there these they this to until was we were what when where \
    which who whose with without";

/// The words of a question, in the form that singular and plural share.
pub struct Topic(BTreeSet<String>);

/// The columns that matter in a table, by their names.
#[derive(Debug)]
pub enum Focus {
    /// The others are only named.
    Only(HashSet<String>),
    /// The others are described briefly.
    Briefly(HashSet<String>),
    /// Likewise, and a list of codes or rates is shown as its rows even if they are long.
    Chiefly(HashSet<String>),
}

impl Focus {
    /// Whether the values of every column are shown.
    pub fn has_values(&self) -> bool {
        !matches!(self, Self::Only(_))
    }
}

/// A table that is no stopped copy and no scratch.
struct Candidate<'a> {
    table: &'a Table,
    noun: Vec<String>,
    /// The words of the topic that are in its name, its notes, its columns or their values.
    found: HashSet<String>,
    is_needed: bool,
}

impl Topic {
    /// `None` for a blank text.
    pub fn new(text: &str) -> Result<Option<Self>> {
        if text.len() > MAX_BYTES {
            let error = Error::new(ErrorCode::Limit, "the question is longer than 64 KiB");
            return Err(error.with_hint("give only its nouns"));
        }
        Ok((!text.trim().is_empty()).then(|| Self(roots(text).collect())))
    }

    /// A regex of PostgreSQL's for the names of the columns that hold one of its longer words.
    pub fn column_regex(&self) -> Option<String> {
        let long =
            Vec::from_iter(self.0.iter().filter(|it| it.len() > 3 && it.is_ascii()).cloned());
        (!long.is_empty()).then(|| long[..long.len().min(MAX_SOUGHT)].join("|"))
    }

    /// Whether the question has a word of a table's name.
    pub fn touches(&self, table: &str) -> bool {
        noun(table).iter().any(|part| self.has(part))
    }

    /// Notes name a scratch table only to warn of it.
    fn passes_over(&self, table: &Table) -> bool {
        let is_scratch = |word: &String| SCRATCH.contains(&word.as_str()) && !self.has(&root(word));
        table.team_notes.is_empty() && words(&table.relation.name).iter().any(is_scratch)
    }

    fn has(&self, part: &str) -> bool {
        self.0.iter().any(|word| is_akin(word, part))
    }

    fn names(&self, table: &Candidate<'_>) -> bool {
        !table.noun.is_empty() && table.noun.iter().all(|part| self.has(part))
    }

    /// The tables that the question needs or may need, by their oids. `notes` are those on no table.
    pub fn choose(&self, tables: &[Table], notes: &[Note]) -> HashMap<u32, Focus> {
        let live =
            tables.iter().filter(|it| !it.findings.is_stopped_copy() && !self.passes_over(it));
        let mut all = Vec::from_iter(live.map(Candidate::new));
        self.mark(&mut all, self);
        let rules = self.rules_among(notes);
        if rules.is_empty() && !all.iter().any(|it| it.is_needed) {
            return HashMap::new();
        }
        // A question says "revenue", and the team's rule on revenue says "invoices" and "rate".
        let on_tables = all.iter().filter(|it| it.is_needed).flat_map(|it| &it.table.team_notes);
        let rules = rules.into_iter().flatten().chain(on_tables.flat_map(|note| roots(&note.text)));
        let wider = Self(rules.chain(self.0.iter().cloned()).collect());
        let asked_for = Vec::from_iter(all.iter().map(|it| it.is_needed));
        wider.mark(&mut all, self);
        // Prose meets many a name by chance, so such a table needs more to speak for it.
        let is_sure = |(it, is_asked_for): (&Candidate<'_>, bool)| {
            is_asked_for || it.is_needed && (wider.names(it) || it.found.len() >= MANY_WORDS)
        };
        let sure = all.iter().zip(asked_for).filter(|pair| is_sure(*pair));
        let sure = Vec::from_iter(sure.map(|(it, _)| it.table));
        for it in &mut all {
            it.is_needed &= sure.iter().any(|other| are_joined(it.table, other));
        }

        let needed = Vec::from_iter(all.iter().filter(|it| it.is_needed).map(|it| it.table));
        // Hiding a few tables from a question that needs many saves less than one missed table costs.
        let is_broad = needed.len() >= BROAD_TABLES && needed.len() * 3 >= all.len();
        let governing = governing(&needed, tables);
        let noted = HashSet::from_iter(notes.iter().flat_map(|note| words(&note.text)));
        let focus = |it @ Candidate { table, is_needed, .. }: &Candidate<'_>| {
            let columns = |topic: &Self| {
                let is_meant = |it: &&Column| !topic.found_in(it).is_empty();
                table.definition.columns.iter().filter(is_meant).map(|it| it.name.clone()).collect()
            };
            let is_joined = needed.iter().any(|it| are_joined(table, it));
            let is_near = self.touches(&table.relation.name)
                || governing.contains(&table.relation.sql_name)
                || needed.iter().any(|it| points_at(it, table))
                || is_joined && parents(table).count() > 1;
            // No join leads to a table of rates or of holidays, unless through a list of codes.
            let is_island = !all.iter().any(|it| {
                points_at(it.table, table) && table.findings.rows.is_empty()
                    || points_at(table, it.table) && it.table.findings.rows.is_empty()
            });
            // Rows are worth their length where they are looked up, and not where they are a report.
            let is_looked_up = needed.iter().any(|it| explains(table, it))
                || *is_needed
                    && (self.names(it) || all.iter().any(|it| points_at(it.table, table)));
            let focus = match () {
                () if is_looked_up || is_island && wider.touches(&table.relation.name) => {
                    Focus::Chiefly(columns(&wider))
                }
                () if *is_needed || is_near && !table.team_notes.is_empty() => {
                    Focus::Briefly(columns(&wider))
                }
                () if is_broad && is_joined && is_near
                    || has_noted_prefix(table, tables, &noted) =>
                {
                    Focus::Briefly(columns(self))
                }
                () if is_broad || is_near => Focus::Only(columns(self)),
                () => return None,
            };
            Some((table.relation.oid, focus))
        };
        let mut chosen = HashMap::from_iter(all.iter().filter_map(focus));
        // A description in full is of little use without the codes that it points at.
        let is_chief = |it: &&Table| chosen.get(&it.relation.oid).is_some_and(Focus::has_values);
        let wanted = HashSet::<_>::from_iter(tables.iter().filter(is_chief).flat_map(parents));
        for Candidate { table, .. } in
            all.iter().filter(|it| wanted.contains(&it.table.relation.sql_name))
        {
            chosen.entry(table.relation.oid).or_insert(Focus::Only(HashSet::new()));
        }
        chosen
    }

    /// The words of each paragraph or list item that has one of ours, unless most have that one.
    fn rules_among(&self, notes: &[Note]) -> Vec<HashSet<String>> {
        let items = notes.iter().flat_map(|note| &note.rules);
        let mut rules = Vec::from_iter(items.map(|it| HashSet::from_iter(roots(it))));
        let is_telling = |word: &&String| {
            let holders = rules.iter().filter(|rule| rule.contains(*word)).count();
            holders <= MAX_HOLDERS || holders * 3 <= rules.len()
        };
        let telling = Vec::from_iter(self.0.iter().filter(is_telling));
        rules.retain(|rule| telling.iter().any(|word| rule.contains(*word)));
        rules
    }

    /// Marks tables as needed, until every word that points anywhere is in one.
    fn mark(&self, all: &mut [Candidate<'_>], asked: &Self) {
        for it in all.iter_mut() {
            let columns = it.table.definition.columns.iter().flat_map(|it| self.found_in(it));
            let named = self.0.iter().filter(|word| it.is_named(word)).cloned();
            let notes = it.table.team_notes.iter().flat_map(|note| roots(&note.text));
            let ruled = notes.filter(|word| asked.0.contains(word));
            it.found = columns.chain(named).chain(ruled).collect();
            it.is_needed |= self.names(it);
        }
        for word in &self.0 {
            if !all.iter().any(|it| it.is_needed && it.is_named(word)) {
                let named = all.iter_mut().filter(|it| it.is_named(word));
                let best = named.max_by_key(|it| (!it.table.team_notes.is_empty(), it.found.len()));
                best.into_iter().for_each(|it| it.is_needed = true);
            }
        }
        let is_rare = |word: &&String| {
            let holders = Vec::from_iter(all.iter().filter(|it| it.found.contains(*word)));
            holders.len() <= MAX_HOLDERS && !holders.iter().any(|it| it.is_needed)
        };
        let rare = Vec::from_iter(self.0.iter().filter(is_rare));
        all.iter_mut()
            .for_each(|it| it.is_needed |= rare.iter().any(|word| it.found.contains(*word)));
    }

    /// Our words in a column's name, comment and keys, and in the values that we have every word of.
    fn found_in(&self, column: &Column) -> Vec<String> {
        let profile = column.profile.iter();
        let keys = profile.clone().flat_map(|it| &it.json_keys);
        let names = [&column.name].into_iter().chain(&column.comment).chain(keys);
        let values = profile.flat_map(|it| it.values.iter().chain(it.items.iter().map(|it| &it.0)));
        let values = values.chain(column.enum_labels.iter().flatten());
        let whole = values.filter(|value| roots(value).all(|word| self.0.contains(&word)));
        names.chain(whole).flat_map(|text| roots(text)).filter(|it| self.0.contains(it)).collect()
    }
}

impl<'a> Candidate<'a> {
    fn new(table: &'a Table) -> Self {
        Self { table, noun: noun(&table.relation.name), found: HashSet::new(), is_needed: false }
    }

    fn is_named(&self, word: &str) -> bool {
        self.noun.iter().any(|part| is_akin(word, part))
    }
}

/// Whether `part` of a name stands for `word`: `cust` for `customer`, and `bill` for `billing`.
fn is_akin(word: &str, part: &str) -> bool {
    let is_stem = |stem: &str, long: &str| {
        let ending = long.strip_prefix(stem).filter(|_| stem.len() > 2);
        ending.is_some_and(|it| ["ed", "ing", "ment", "ation", "ion"].contains(&it))
    };
    word == part
        || is_stem(word, part)
        || is_stem(part, word)
        || part.len() <= 4 && word.len() > 6 && abbreviates(part, word)
}

fn roots(text: &str) -> impl Iterator<Item = String> + use<> {
    let is_telling = |word: &String| {
        word.len() > 1
            && word.contains(char::is_alphabetic)
            && !FILLERS.split(' ').any(|filler| filler == word)
    };
    words(text).into_iter().filter(is_telling).map(|word| root(&word))
}

/// The tables with notes that `needed` point at, however far off, and those on the way.
/// A rule such as "leave out test accounts" holds for all that hangs off an account.
fn governing<'a>(needed: &[&'a Table], all: &'a [Table]) -> HashSet<&'a String> {
    let by_name = HashMap::<_, _>::from_iter(all.iter().map(|it| (&it.relation.sql_name, it)));
    let above = |start: &[&'a Table]| {
        let (mut found, mut open) = (HashSet::new(), start.to_vec());
        while let Some(table) = open.pop() {
            open.extend(
                parents(table).filter(|&it| found.insert(it)).flat_map(|it| by_name.get(it)),
            );
        }
        found
    };
    let has_notes = |name: &String| by_name.get(name).is_some_and(|it| !it.team_notes.is_empty());
    let leads_to_notes = |name: &&String| {
        has_notes(name)
            || by_name.get(name).is_some_and(|it| above(&[it]).into_iter().any(has_notes))
    };
    above(needed).into_iter().filter(leads_to_notes).collect()
}

/// Whether it is among a few tables whose prefix the notes use, as they do `old_` for an earlier system's records.
fn has_noted_prefix(table: &Table, all: &[Table], noted: &HashSet<String>) -> bool {
    let Some(prefix) =
        words(&table.relation.name).into_iter().next().filter(|it| noted.contains(it))
    else {
        return false;
    };
    let names = all.iter().map(|it| words(&it.relation.name));
    let family =
        Vec::from_iter(names.filter(|it| it.first().map(|it| root(it)) == Some(root(&prefix))));
    (2..=MAX_FAMILY).contains(&family.len()) && family.iter().all(|name| name.len() > 1)
}

/// A table counts as joined to itself.
fn are_joined(one: &Table, other: &Table) -> bool {
    std::ptr::eq(one, other) || points_at(one, other) || points_at(other, one)
}

fn points_at(child: &Table, parent: &Table) -> bool {
    parents(child).any(|name| *name == parent.relation.sql_name)
}

/// Whether a tiny table has a row for most of the codes in some column of `table`, though no key says so.
fn explains(list: &Table, table: &Table) -> bool {
    let cells = HashSet::<_>::from_iter(list.findings.rows.iter().flatten().flatten());
    let texts = table.definition.columns.iter().filter(|it| it.family == Family::Text);
    let profiles = texts.filter_map(|it| it.profile.as_ref()).filter(|it| it.repeats);
    profiles.map(|it| &it.values).any(|codes| {
        let known = codes.iter().filter(|code| cells.contains(code)).count();
        known >= MIN_CODES && known * 2 > codes.len()
    })
}

fn parents(table: &Table) -> impl Iterator<Item = &String> {
    let declared = table.definition.foreign_keys.iter().map(|key| &key.references);
    declared.chain(table.findings.inferred_joins.iter().map(|join| &join.references))
}
