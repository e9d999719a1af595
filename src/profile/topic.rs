//! Which tables a question is about: those that its words match, and those that join them.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use super::graph::Graph;
use super::keys::Keyed;
use super::names::stem;
use crate::catalog::notes::Note;
use crate::catalog::words::words;
use crate::error::{Error, ErrorCode, Result};

const MAX_BYTES: usize = 64 * 1024;
/// A word points at no more tables than this.
const MAX_TABLES_A_WORD: usize = 3;
/// How many tables beside the needed ones have their columns named.
const MAX_NEAR: usize = 12;
/// A shorter word lies inside many others by chance.
const MIN_PART: usize = 4;
/// These hold a question together, and are in names only by chance.
const STOP_WORDS: &str = "about after all an and any are as at be before but by did do does each for \
    from give had has have how if in into is it its many most much never no not of on one only or \
    our out per than that the their them there these they this to until was we were what when where \
    which who whose with without";

/// The words of a question.
pub struct Topic {
    stems: BTreeSet<String>,
    /// By the start that a word shares with its stem, such as `categor`, that stem.
    roots: HashMap<String, String>,
    /// By the first letters of a long word, such as `cust`, its stem.
    abbreviations: HashMap<String, String>,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Relevance {
    /// The words match it, or it lies on a shortest path between two tables that they match.
    Needed,
    /// It joins a needed table, or has one of the words too.
    Near,
}

/// What is known of a table besides its definition.
pub struct Subject<'a> {
    pub keyed: &'a Keyed<'a>,
    pub labels: Vec<&'a str>,
    pub notes: &'a [Note],
    /// Whether it only repeats other tables' rows, as a copy or a view does.
    pub is_derived: bool,
}

/// The stems of the question that a table has.
#[derive(Default)]
struct Found {
    in_name: BTreeSet<String>,
    /// Of its name's letters, how many are left over.
    unmatched_letters: usize,
    in_columns: BTreeSet<String>,
    in_prose: BTreeSet<String>,
}

impl Topic {
    /// `None` for a blank text.
    pub fn new(text: &str) -> Result<Option<Self>> {
        if text.len() > MAX_BYTES {
            let error = Error::new(ErrorCode::Limit, "the question is longer than 64 KiB");
            return Err(error.with_hint("give only its nouns"));
        }
        Ok((!text.trim().is_empty()).then(|| Self::of(text)))
    }

    fn of(text: &str) -> Self {
        let mut topic =
            Self { stems: BTreeSet::new(), roots: HashMap::new(), abbreviations: HashMap::new() };
        for word in telling_words(text) {
            let stem = stem(&word);
            let shared = word.chars().zip(stem.chars()).take_while(|(one, other)| one == other);
            topic.roots.insert(shared.map(|(letter, _)| letter).collect(), stem.clone());
            if let Some(start) = word.get(..MIN_PART).filter(|_| word.len() > MIN_PART + 2) {
                topic.abbreviations.insert(start.to_owned(), stem.clone());
            }
            topic.stems.insert(stem);
        }
        topic
    }

    /// Our stems in a name, whose words may be run together, and how many of its letters they leave over.
    fn in_name(&self, name: &str) -> (BTreeSet<String>, usize) {
        let (mut found, mut left_over) = (BTreeSet::new(), 0);
        for word in words(name).iter().map(|word| word.trim_end_matches(char::is_numeric)) {
            if let Some(stem) = self.stems.get(&stem(word)).or_else(|| self.abbreviations.get(word))
            {
                found.insert(stem.clone());
                continue;
            }
            let mut is_matched = vec![false; word.len()];
            for start in 0..word.len() {
                for end in start + MIN_PART..=word.len() {
                    if let Some(stem) = word.get(start..end).and_then(|part| self.roots.get(part)) {
                        found.insert(stem.clone());
                        is_matched[start..end].fill(true);
                    }
                }
            }
            // Two letters after a root are its ending.
            let gaps = is_matched.split(|&it| it).map(<[bool]>::len).enumerate();
            left_over += gaps
                .filter(|&(nth, letters)| nth == 0 || letters > 2)
                .map(|(_, letters)| letters)
                .sum::<usize>();
        }
        (found, left_over)
    }

    fn in_prose(&self, text: &str) -> impl Iterator<Item = String> {
        telling_words(text).map(|word| stem(&word)).filter(|stem| self.stems.contains(stem))
    }

    /// Our stems in a value, if we have all its words.
    fn in_value(&self, value: &str) -> Vec<String> {
        let stems =
            telling_words(value).map(|word| Some(stem(&word)).filter(|it| self.stems.contains(it)));
        stems.collect::<Option<_>>().unwrap_or_default()
    }

    /// Whether the question has a word of that name.
    pub fn touches(&self, name: &str) -> bool {
        !self.in_name(name).0.is_empty()
    }

    fn found_in(&self, subject: &Subject<'_>) -> Found {
        let Subject { keyed, labels, notes, .. } = subject;
        let (in_name, unmatched_letters) = self.in_name(&keyed.table.relation.name);
        let columns = keyed.table.columns();
        let summaries =
            || keyed.sample.iter().flat_map(|sample| &sample.columns).map(|it| &it.summary);
        let names =
            columns.iter().map(|it| &it.name).chain(summaries().flat_map(|it| &it.json_keys));
        let values = summaries()
            .flat_map(|it| it.values.iter().chain(it.items.iter().map(|(item, _)| item)));
        let values = values.chain(columns.iter().flat_map(|it| it.enum_labels.iter().flatten()));
        let values = values.map(String::as_str).chain(labels.iter().copied());
        let comments =
            columns.iter().flat_map(|it| &it.comment).chain(&keyed.table.definition.comment);
        let prose = comments.chain(notes.iter().map(|note| &note.text));
        Found {
            in_name,
            unmatched_letters,
            in_columns: names
                .flat_map(|it| self.in_name(it).0)
                .chain(values.flat_map(|it| self.in_value(it)))
                .collect(),
            in_prose: prose.flat_map(|text| self.in_prose(text)).collect(),
        }
    }

    /// The tables that matter, by their positions. `notes` are those on no table.
    pub fn relevant(
        &self,
        tables: &[Subject<'_>],
        graph: &Graph,
        notes: &[Note],
    ) -> HashMap<usize, Relevance> {
        let found = Vec::from_iter(tables.iter().map(|table| self.found_in(table)));
        let has_rows = |at: usize| tables[at].keyed.sample.is_none_or(|sample| sample.rows > 0);
        // Among tables that match a word equally: real ones with rows, then those that match more or join more.
        let merit = |at: usize| {
            let words = found[at].in_name.union(&found[at].in_columns).count();
            Reverse((!tables[at].is_derived, has_rows(at), words, graph.neighbours(at).count()))
        };
        let mut by_merit = Vec::from_iter(0..tables.len());
        by_merit.sort_by_cached_key(|&at| merit(at));

        let mut matches = self.matches(&found, &by_merit, |at| tables[at].is_derived);
        matches.extend(self.named_by_rules(tables, &matches, notes));
        // A rule such as "leave out test accounts" holds for all that hangs off an account.
        matches.extend(
            graph.ancestors(&matches).into_iter().filter(|&at| !tables[at].notes.is_empty()),
        );
        // A path through an empty table joins no rows, so the shortest that avoids them is needed too.
        let mut needed = graph.shortest_paths(&matches, |_| true);
        needed.append(&mut graph.shortest_paths(&matches, has_rows));

        let is_parent = |at: usize| !graph.children[at].is_disjoint(&needed);
        let is_child = |at: usize| !graph.parents[at].is_disjoint(&needed);
        let is_touched = |at: usize| !found[at].in_name.is_empty();
        let is_near = |&at: &usize| {
            !needed.contains(&at)
                && (is_parent(at) || has_rows(at) && (is_child(at) || is_touched(at)))
        };
        let mut near = Vec::from_iter(by_merit.into_iter().filter(is_near));
        near.sort_by_key(|&at| (tables[at].is_derived, !is_parent(at)));
        let near = near.into_iter().take(MAX_NEAR).map(|at| (at, Relevance::Near));
        near.chain(needed.iter().map(|&at| (at, Relevance::Needed))).collect()
    }

    /// The tables whose whole name the question has, and then the best tables for each word that those lack.
    fn matches(
        &self,
        found: &[Found],
        by_merit: &[usize],
        is_derived: impl Fn(usize) -> bool,
    ) -> BTreeSet<usize> {
        let is_named =
            |&at: &usize| !found[at].in_name.is_empty() && found[at].unmatched_letters == 0;
        let mut matches = BTreeSet::from_iter((0..found.len()).filter(is_named));
        let places: [fn(&Found) -> &BTreeSet<String>; 3] =
            [|it| &it.in_name, |it| &it.in_columns, |it| &it.in_prose];
        let mut open = Vec::from_iter(&self.stems);
        for place in places {
            open.retain(|&stem| {
                let mut holders = Vec::from_iter(
                    by_merit.iter().copied().filter(|&at| place(&found[at]).contains(stem)),
                );
                let is_answered = holders.iter().any(|at| matches.contains(at));
                holders.retain(|&at| !is_derived(at));
                if !is_answered {
                    let taken =
                        if holders.len() <= MAX_TABLES_A_WORD { MAX_TABLES_A_WORD } else { 1 };
                    matches.extend(holders.iter().take(taken));
                }
                !is_answered && holders.is_empty()
            });
        }
        matches
    }

    /// A question says "revenue", and the team's rule on revenue names the invoices and the rates.
    fn named_by_rules(
        &self,
        tables: &[Subject<'_>],
        matches: &BTreeSet<usize>,
        notes: &[Note],
    ) -> Vec<usize> {
        let general = notes
            .iter()
            .flat_map(|note| &note.rules)
            .filter(|rule| self.in_prose(rule).next().is_some());
        let on_matches = matches.iter().flat_map(|&at| tables[at].notes).map(|note| &note.text);
        let rules =
            Self::of(&Vec::from_iter(general.chain(on_matches).map(String::as_str)).join(" "));
        let is_named = |&at: &usize| {
            let (found, unmatched_letters) = rules.in_name(&tables[at].keyed.table.relation.name);
            !found.is_empty() && unmatched_letters == 0 && !tables[at].is_derived
        };
        (0..tables.len()).filter(is_named).collect()
    }
}

fn telling_words(text: &str) -> impl Iterator<Item = String> + use<> {
    static STOPS: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split(' ').collect());
    let is_telling = |word: &String| {
        word.len() > 1 && word.contains(char::is_alphabetic) && !STOPS.contains(word.as_str())
    };
    words(text).into_iter().filter(is_telling)
}
