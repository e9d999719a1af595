//! Stored words that are a slip away from those that found nothing. Advice only, so it samples.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use tokio_postgres::types::Type;

use crate::corpus::index::Literals;
use crate::corpus::{CorpusPath, Reader, sql};
use crate::error::Result;

const MAX_WORDS: usize = 3;
const MAX_SUGGESTIONS: usize = 5;
/// Two slips make most shorter words into other words.
const LONG_WORD_BYTES: usize = 8;
const WORD_BYTES: std::ops::RangeInclusive<usize> = 4..=40;

/// The plain words of a regex. Two with a space between count also as one, which finds them run together.
pub fn words_of(pattern: &str) -> Vec<String> {
    static SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\.|\(\?[a-zA-Z-]+|\[[^]]*]|\{[^}]*}").expect("the regex is valid")
    });
    let plain = SYNTAX.replace_all(pattern, "|");
    let mut words = Vec::new();
    for phrase in plain.split(|c| !is_word(c) && c != ' ').map(str::trim) {
        words.extend(phrase.split(' '));
        words.extend((phrase.split(' ').count() == 2).then_some(phrase));
    }
    words.into_iter().map(str::to_owned).collect()
}

impl Reader {
    /// The nearest first, and among those the commonest.
    pub(super) async fn near_words(
        &self,
        words: &[String],
        prefix: &CorpusPath,
    ) -> Result<Vec<String>> {
        let words = words.iter().filter(|word| WORD_BYTES.contains(&word.len())).take(MAX_WORDS);
        let words: Vec<String> = words.map(|word| word.to_lowercase()).collect();
        let slips: Vec<_> = words.iter().flat_map(|word| one_slip_from(word)).collect();
        if slips.is_empty() {
            return Ok(Vec::new());
        }
        let statement = Literals::Any(slips).fill_in(sql!("sample_blocks"));
        let mut rows = self.rows(&statement, &[(&prefix.as_str(), Type::TEXT)]).await?;
        let mut counts: HashMap<String, usize> = HashMap::new();
        while let Some(row) = rows.next().await? {
            for candidate in words_and_pairs(row.get("text")?) {
                if words.iter().any(|word| may_be_near(word, candidate)) {
                    *counts.entry(candidate.to_lowercase()).or_default() += 1;
                }
            }
        }

        let mut near = Vec::new();
        // A word that occurs as it is was not the mistake.
        for word in words.iter().filter(|word| !counts.contains_key(*word)) {
            for (candidate, &count) in &counts {
                let distance = strsim::osa_distance(word, candidate);
                let allows_two_slips = word.len() >= LONG_WORD_BYTES && !candidate.contains(' ');
                if distance <= 1 + usize::from(allows_two_slips) {
                    near.push((distance, Reverse(count), candidate.clone()));
                }
            }
        }
        near.sort();
        Ok(near.into_iter().map(|(.., word)| word).take(MAX_SUGGESTIONS).collect())
    }
}

/// What a block must hold if it has `word` with one letter changed, added, dropped or swapped.
fn one_slip_from(word: &str) -> Vec<Literals> {
    let letters: Vec<char> = word.chars().collect();
    let mut regexes = Vec::new();
    for place in 0..letters.len() {
        let mut slipped = letters.clone();
        if place > 0 {
            slipped.swap(place - 1, place);
            regexes.push(String::from_iter(&slipped));
            slipped.swap(place - 1, place);
        }
        slipped[place] = '.';
        regexes.push(String::from_iter(slipped));
    }
    let literals = regexes.iter().map(|regex| Literals::required_by(regex, false));
    literals.filter(|literals| *literals != Literals::Unknown).collect()
}

/// A quick test that spares most words the edit distance: a similar length, and one end the same.
fn may_be_near(word: &str, candidate: &str) -> bool {
    let same = |a: Option<char>, b: Option<char>| a == b.and_then(|b| b.to_lowercase().next());
    word.len().abs_diff(candidate.len()) <= 2
        && (same(word.chars().next(), candidate.chars().next())
            || same(word.chars().next_back(), candidate.chars().next_back()))
}

/// Each word, and each two words that one space or hyphen joins.
fn words_and_pairs(text: &str) -> impl Iterator<Item = &str> {
    let (mut offset, mut previous) = (0, None);
    text.split_inclusive(|c| !is_word(c)).flat_map(move |piece| {
        let word = piece.trim_end_matches(|c| !is_word(c));
        let pair =
            previous.filter(|_| !word.is_empty()).map(|start| &text[start..offset + word.len()]);
        previous = (!word.is_empty() && piece.ends_with([' ', '-'])).then_some(offset);
        offset += piece.len();
        pair.into_iter().chain([word])
    })
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
