//! Text → the lexemes that `search` ranks by. This is stored format: a change needs a migration.
//!
//! It runs in the client, so it is the same on every server and in every locale.

use std::collections::HashMap;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Holds a SHA-512 in hex. A longer word is known by its start.
const MAX_LEXEME_BYTES: usize = 128;
/// Starts the lexeme of a stop word, which is indexed for phrases and never ranks.
const STOP: char = '_';
/// Snowball's English list, as PostgreSQL ships it.
const STOP_WORDS: &str = "a about above after again against all am an and any are as at be because \
    been before being below between both but by can did do does doing don down during each few for \
    from further had has have having he her here hers herself him himself his how i if in into is it \
    its itself just me more most my myself no nor not now of off on once only or other our ours \
    ourselves out over own s same she should so some such t than that the their theirs them \
    themselves then there these they this those through to too under until up very was we were what \
    when where which while who whom why will with you your yours yourself yourselves";

/// What stands at one position of a text.
#[derive(Clone, Debug)]
pub struct Word {
    /// The word, or one character of a script that has no spaces. Phrases are made of these.
    pub whole: String,
    /// The parts of an identifier, or that character with the next.
    pub parts: Vec<String>,
}

impl Word {
    fn new(text: &str) -> Self {
        if let Some(first) = text.chars().next().filter(|&first| is_unspaced(first)) {
            let pair = (text.len() > first.len_utf8()).then(|| text.to_owned());
            return Self { whole: first.into(), parts: Vec::from_iter(pair) };
        }
        let pieces = pieces(text);
        let mut parts = Vec::new();
        if pieces.len() > 1 {
            parts.extend(pieces.iter().map(|piece| lexeme(piece)).filter(|it| !is_stop(it)));
        }
        Self { whole: lexeme(&pieces.concat()), parts }
    }

    pub fn lexemes(&self) -> impl Iterator<Item = &String> {
        [&self.whole].into_iter().chain(&self.parts)
    }

    pub fn is_unspaced(&self) -> bool {
        self.whole.starts_with(is_unspaced)
    }
}

pub fn is_stop(lexeme: &str) -> bool {
    lexeme.starts_with(STOP)
}

fn lexeme(word: &str) -> String {
    static STEMMER: LazyLock<Stemmer> = LazyLock::new(|| Stemmer::create(Algorithm::English));
    static STOPS: LazyLock<Vec<&str>> = LazyLock::new(|| STOP_WORDS.split(' ').collect());
    let word = word[..word.floor_char_boundary(MAX_LEXEME_BYTES)].to_lowercase();
    match STOPS.binary_search(&word.as_str()) {
        Ok(_) => format!("{STOP}{word}"),
        Err(_) => STEMMER.stem(&word).into_owned(),
    }
}

/// `parseHTTPHeader_v2` → `parse`, `HTTP`, `Header`, `v2`.
fn pieces(identifier: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    for run in identifier.split(['_', '\\']).filter(|run| !run.is_empty()) {
        let (mut start, mut previous) = (0, ' ');
        for (at, letter) in run.char_indices() {
            // One small letter after capitals is a plural or a version, as in `APIs` and `IPv6`.
            let is_before_word =
                || run[at..].chars().skip(1).take(2).filter(|it| it.is_lowercase()).count() == 2;
            let follows_acronym = || at > 0 && is_before_word();
            if letter.is_uppercase() && (previous.is_lowercase() || follows_acronym()) {
                pieces.push(&run[start..at]);
                start = at;
            }
            previous = letter;
        }
        pieces.push(&run[start..]);
    }
    pieces
}

/// Chinese, Japanese, Korean and Thai, where no space shows where a word or its stem ends.
fn is_unspaced(letter: char) -> bool {
    matches!(letter,
        '\u{e01}'..='\u{e4e}' | '\u{3005}' | '\u{3041}'..='\u{30fa}' | '\u{30fc}'
        | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' | '\u{20000}'..='\u{3ffff}')
}

/// Splits text into words, and stems each spelling once.
#[derive(Default)]
pub struct Analyzer(HashMap<String, Word>);

impl Analyzer {
    /// Visits each word with its offset, which is close but not exact where the text is not NFKC.
    pub fn each(&mut self, text: &str, mut visit: impl FnMut(usize, &Word)) {
        let normal = (!text.is_ascii()).then(|| text.nfkc().collect::<String>());
        let text = normal.as_deref().unwrap_or(text);
        let mut rest = text;
        while let Some(start) = rest.find(|it: char| it.is_alphanumeric() || is_unspaced(it)) {
            // In a log, the end of a colour code such as `ESC[31m` would join the word after it.
            if rest[..start].ends_with("\u{1b}[") {
                let code = rest[start..].trim_start_matches(|it| matches!(it, '0'..='9' | ';'));
                rest = code.strip_prefix(|it: char| it.is_ascii_alphabetic()).unwrap_or(code);
                continue;
            }
            rest = &rest[start..];
            let (length, step) = measure(rest);
            let (offset, spelling) = (text.len() - rest.len(), &rest[..length]);
            match self.0.get(spelling) {
                Some(word) => visit(offset, word),
                None => visit(offset, self.0.entry(spelling.into()).or_insert(Word::new(spelling))),
            }
            rest = &rest[step..];
        }
    }

    pub fn words(&mut self, text: &str) -> Vec<Word> {
        let mut words = Vec::new();
        self.each(text, |_, word| words.push(word.clone()));
        words
    }
}

/// The length of the word that starts `text`, and how far on the next may start.
fn measure(text: &str) -> (usize, usize) {
    let mut unspaced = text.chars().take_while(|&it| is_unspaced(it)).map(char::len_utf8);
    if let Some(first) = unspaced.next() {
        return (first + unspaced.next().unwrap_or(0), first);
    }
    let goes_on = |&(at, letter): &(usize, char)| match letter {
        // Markdown writes `MAX\_SIZE`.
        '\\' => text[at + 1..].starts_with('_'),
        _ if letter.is_ascii() => letter.is_ascii_alphanumeric() || letter == '_',
        _ => (letter.is_alphanumeric() || is_combining_mark(letter)) && !is_unspaced(letter),
    };
    let length = text.char_indices().find(|it| !goes_on(it)).map_or(text.len(), |(at, _)| at);
    (length, length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stop_words_can_be_searched_by_halving() {
        assert!(STOP_WORDS.split(' ').is_sorted());
    }

    /// Indexes that are already stored hold these lexemes.
    #[test]
    fn lexemes_stay_as_they_are_stored() {
        let text =
            r"The APIs: parseHTTPHeader MAX\_SIZE src/logins.py ﬁles cafe\u{301} 用kubectl回滚";
        let words = Analyzer::default().words(&text.replace(r"\u{301}", "\u{301}"));
        let lexemes: Vec<&str> = words.iter().flat_map(Word::lexemes).map(|it| &**it).collect();
        assert_eq!(
            lexemes.join(" "),
            "_the api parsehttphead pars http header maxsiz max size src login py file café 用 kubectl 回 回滚 滚"
        );
    }
}
