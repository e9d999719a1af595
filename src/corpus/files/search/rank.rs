//! BM25 over passages, with a file's title and path as a second field (BM25F). A file ranks by its
//! best passage.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use bytes::Buf;

use super::query::{Condition, Query};
use crate::corpus::index::NAME_LINE;
use crate::db::read::Row;
use crate::error::{Error, ErrorCode, Result};

/// The usual constants, as in Lucene.
const K1: f64 = 1.2;
const B: f64 = 0.75;
/// A word in the title or path counts as this many in a passage of average length.
const NAME_WEIGHT: f64 = 2.0;
const PASSAGES_KEPT: usize = 3;
/// What is shown of a file that only its name matches.
const OPENING: RangeInclusive<i32> = 1..=10;

/// A passage, with the positions of the query's lexemes in it.
struct Posting {
    block: i32,
    lines: RangeInclusive<i32>,
    length: f64,
    positions: Vec<(usize, Vec<u16>)>,
}

impl Posting {
    fn of(&self, lexeme: usize) -> &[u16] {
        self.positions.iter().find(|(place, _)| *place == lexeme).map_or(&[], |(_, at)| at)
    }

    fn has(&self, Condition { phrase, .. }: &Condition) -> bool {
        self.of(phrase[0]).iter().any(|&start| {
            (start..).zip(phrase).all(|(at, &lexeme)| self.of(lexeme).binary_search(&at).is_ok())
        })
    }

    fn is_name(&self) -> bool {
        *self.lines.start() == NAME_LINE
    }
}

/// `tsvectorsend` gives a count, and then each lexeme with a NUL, a count and its positions.
fn positions(mut sent: &[u8], query: &Query) -> Option<Vec<(usize, Vec<u16>)>> {
    const WITHOUT_WEIGHT: u16 = 0x3fff;
    let lexemes = (0..sent.try_get_u32().ok()?).map(|_| {
        let lexeme = sent.split_off(..memchr::memchr(0, sent)?)?;
        sent.advance(1);
        let count = sent.try_get_u16().ok()?;
        let all = (0..count).map(|_| Some(sent.try_get_u16().ok()? & WITHOUT_WEIGHT));
        Some((query.find(lexeme)?, all.collect::<Option<_>>()?))
    });
    lexemes.collect()
}

pub struct Span {
    pub block: i32,
    pub lines: RangeInclusive<i32>,
}

pub struct Scored {
    pub path: String,
    pub score: f64,
    /// The best first.
    pub spans: Vec<Span>,
    /// Those of the query that the best passage or the name has.
    pub stems: Vec<String>,
}

pub struct Ranking<'a> {
    query: &'a Query,
    passages: f64,
    average_length: f64,
    files: HashMap<String, Vec<Posting>>,
    /// For each lexeme, how many passages have it, and how many names.
    frequencies: Vec<[u32; 2]>,
}

impl<'a> Ranking<'a> {
    /// The totals are those of all passages in scope.
    pub fn new(query: &'a Query, passages: i64, words: i64) -> Self {
        let passages = passages.max(1) as f64;
        Self {
            query,
            passages,
            average_length: words.max(1) as f64 / passages,
            files: HashMap::new(),
            frequencies: vec![[0, 0]; query.lexemes.len()],
        }
    }

    pub fn add(&mut self, row: &Row) -> Result<()> {
        let posting = Posting {
            block: row.get("block")?,
            lines: row.get("first_line")?..=row.get("last_line")?,
            length: row.get::<i32>("length")?.into(),
            positions: positions(row.get("words")?, self.query)
                .ok_or_else(|| Error::new(ErrorCode::Failed, "cannot read the word index"))?,
        };
        for &(lexeme, _) in &posting.positions {
            self.frequencies[lexeme][usize::from(posting.is_name())] += 1;
        }
        self.files.entry(row.get("path")?).or_default().push(posting);
        Ok(())
    }

    pub fn occurs(&self, lexeme: usize) -> bool {
        self.frequencies[lexeme] != [0, 0]
    }

    /// What a lexeme is worth: more for a rarer one, and nothing for one that does not rank.
    pub fn worth(&self, lexeme: usize) -> f64 {
        let [passages, names] = self.frequencies[lexeme];
        let having = f64::from(passages.max(names)).min(self.passages);
        self.query.weights[lexeme] * (1.0 + (self.passages - having + 0.5) / (having + 0.5)).ln()
    }

    /// The files that `admits` and that meet every condition, the best first. With them, for each
    /// condition, how many files it turned away that would otherwise have been among them.
    pub fn files(&self, admits: impl Fn(&str) -> bool) -> (Vec<Scored>, Vec<u64>) {
        let conditions = &self.query.conditions;
        let worth: Vec<f64> = (0..self.query.lexemes.len()).map(|it| self.worth(it)).collect();
        let (mut ranked, mut turned_away) = (Vec::new(), vec![0; conditions.len()]);
        for (path, postings) in self.files.iter().filter(|(path, _)| admits(path)) {
            let Some(scored) = self.score(path, postings, &worth) else { continue };
            let fails = |it: &Condition| postings.iter().any(|of| of.has(it)) != it.is_wanted;
            let failing =
                |wanted| conditions.iter().position(|it| it.is_wanted == wanted && fails(it));
            match failing(true).or_else(|| failing(false)) {
                Some(condition) => turned_away[condition] += 1,
                None => ranked.push(scored),
            }
        }
        ranked.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.path.cmp(&b.path)));
        (ranked, turned_away)
    }

    fn score(&self, path: &str, postings: &[Posting], worth: &[f64]) -> Option<Scored> {
        let name = postings.iter().find(|posting| posting.is_name());
        let in_name = |lexeme| name.is_some_and(|name| !name.of(lexeme).is_empty());
        let bm25 = |passage: &Posting| {
            let norm = 1.0 - B + B * passage.length / self.average_length;
            let term = |(lexeme, worth): (usize, &f64)| {
                let count = passage.of(lexeme).len() as f64 / norm
                    + if in_name(lexeme) { NAME_WEIGHT } else { 0.0 };
                worth * count * (K1 + 1.0) / (count + K1)
            };
            worth.iter().enumerate().map(term).sum::<f64>()
        };
        let wanted = || self.query.conditions.iter().filter(|condition| condition.is_wanted);
        let met = |passage: &Posting| wanted().filter(|it| passage.has(it)).count();
        let is_match = |passage: &&Posting| {
            let has_ranked_word = passage.positions.iter().any(|(lexeme, _)| worth[*lexeme] > 0.0);
            has_ranked_word || met(passage) > 0
        };

        let opening = Posting { block: 1, lines: OPENING, length: 0.0, positions: Vec::new() };
        let mut passages: Vec<_> =
            postings.iter().filter(|it| !it.is_name()).filter(is_match).collect();
        if passages.is_empty() {
            passages.push(name.filter(is_match).and(Some(&opening))?);
        }
        // A passage that holds what was required is the answer, whatever the others score.
        let mut passages: Vec<_> = passages.into_iter().map(|it| (met(it), bm25(it), it)).collect();
        passages.sort_by(|(met_a, score_a, a), (met_b, score_b, b)| {
            let by_line = a.lines.start().cmp(b.lines.start());
            met_b.cmp(met_a).then(score_b.total_cmp(score_a)).then(by_line)
        });
        let (_, score, best) = passages[0];
        let found = |&lexeme: &usize| {
            let occurs = in_name(lexeme) || !best.of(lexeme).is_empty();
            occurs && worth[lexeme] > 0.0
        };
        let stems = (0..worth.len()).filter(found).map(|it| self.query.lexemes[it].clone());
        let spans = passages.iter().take(PASSAGES_KEPT);
        let spans = spans.map(|(.., it)| Span { block: it.block, lines: it.lines.clone() });
        Some(Scored {
            path: path.to_owned(),
            score,
            spans: spans.collect(),
            stems: stems.collect(),
        })
    }
}
