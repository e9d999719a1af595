//! Words that the end of a printed line breaks.
//!
//! "reim- bursement" is one word and "long- term" keeps its hyphen, and only a dictionary tells them
//! apart. The document serves as one. Where it does not settle the matter, the likelier spelling
//! stands in the sentence and the other is given too, so that a search for either finds the page.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// A break may also part two paragraphs, where a column ends.
static BREAK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"([\p{L}\p{N}]+)-(?: |\n{1,2})([\p{L}\p{N}]+)").expect("the regex is valid")
});

/// Where a line may end without a hyphen and without a space: after the slash of a path, and
/// anywhere in Chinese and Japanese.
static SEAM: LazyLock<Regex> = LazyLock::new(|| {
    let unspaced = r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}，；：！？（）]";
    Regex::new(&format!(r"\S+/ \S+|{unspaced} {unspaced}")).expect("the regex is valid")
});

/// What follows a hyphen that is left hanging on purpose, as in "pre- and post-war".
const CONJUNCTIONS: &[&str] = &["and", "or", "to", "und", "oder", "bis", "en", "of", "och", "og"];

pub struct Vocabulary {
    /// A document's whole words and hyphenated pairs, in lower case.
    known: HashSet<String>,
    /// Whether its lines seem to end only at hyphens that were typed, as Word's do by default.
    keeps_words_whole: bool,
}

impl Vocabulary {
    pub fn of(pages: &[String]) -> Self {
        let mut known = HashSet::new();
        for page in pages {
            let unbroken = BREAK.replace_all(page, " ").to_lowercase();
            for compound in unbroken.split(|it: char| !it.is_alphanumeric() && it != '-') {
                let words = Vec::from_iter(compound.split('-'));
                known.extend(words.windows(2).map(|pair| pair.join("-")));
                known.extend(words.into_iter().map(str::to_owned));
            }
        }
        let mut vocabulary = Self { known, keeps_words_whole: false };
        let breaks = pages.iter().flat_map(|page| BREAK.captures_iter(page));
        let breaks = Vec::from_iter(breaks.map(|found| found.extract::<2>().1));
        let knows_any = |joint| breaks.iter().any(|halves| vocabulary.has(&halves.join(joint)));
        vocabulary.keeps_words_whole = knows_any("-") && !knows_any("");
        vocabulary
    }

    fn has(&self, word: &str) -> bool {
        self.known.contains(&word.to_lowercase())
    }

    /// The mended text, and the other spellings. A break that one of the `printed` lines has whole
    /// is not at a line's end, and stays.
    pub fn mend(&self, text: &str, printed: &str) -> (String, Vec<String>) {
        let mut others = Vec::new();
        let mended = BREAK.replace_all(text, |found: &Captures<'_>| {
            let (broken, [start, end]) = found.extract();
            let opens_paragraph = broken.contains('\n') && !end.starts_with(char::is_lowercase);
            if opens_paragraph || (broken.contains(' ') && printed.contains(broken)) {
                return broken.to_owned();
            }
            let (joined, compound) = (format!("{start}{end}"), format!("{start}-{end}"));
            let has_digit = joined.contains(char::is_numeric);
            let changes_case =
                start.ends_with(char::is_lowercase) && end.starts_with(char::is_uppercase);
            let is_two_words = self.has(start) && self.has(end);
            let (likelier, other) = match (self.has(&joined), self.has(&compound)) {
                _ if has_digit && !CONJUNCTIONS.contains(&end) => (compound, None),
                (true, false) => (joined, None),
                (false, true) => (compound, None),
                _ if CONJUNCTIONS.contains(&end) => (broken.to_owned(), Some(joined)),
                _ if changes_case || is_two_words || self.keeps_words_whole => {
                    (compound, Some(joined))
                }
                _ => (joined, Some(compound)),
            };
            others.extend(other);
            likelier
        });
        let closed = SEAM.replace_all(&mended, |found: &Captures<'_>| match &found[0] {
            spaced if printed.contains(spaced) => spaced.to_owned(),
            broken => broken.replace(' ', ""),
        });
        (closed.into_owned(), others)
    }
}

/// Both spellings of a word that a page's end breaks. Footers and headers may stand between its halves.
pub fn across_pages(page: &str, next: &str) -> Option<[String; 2]> {
    let unfinished = page.lines().rev().find_map(|line| line.strip_suffix('-'))?;
    let mut lines = next.lines().map(|line| line.trim_start_matches(['#', ' ']));
    let continued = lines.find(|line| line.starts_with(char::is_lowercase))?;
    let is_no_letter = |character: char| !character.is_alphabetic();
    let start = unfinished.rsplit(is_no_letter).next().filter(|start| !start.is_empty())?;
    let end = continued.split(is_no_letter).next()?;
    Some([format!("{start}{end}"), format!("{start}-{end}")])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_break_is_mended_by_how_the_document_spells_elsewhere() {
        let vocabulary = Vocabulary::of(&["Payment, part-time, a long wait, one term".into()]);
        for (broken, mended, other) in [
            ("pay- ment", "payment", None),
            ("pay-\n\nment", "payment", None),
            ("part- time", "part-time", None),
            ("KX- 4471", "KX-4471", None),
            ("reim- bursement", "reimbursement", Some("reim-bursement")),
            ("long- term", "long-term", Some("longterm")),
            ("Anglo- Saxon", "Anglo-Saxon", Some("AngloSaxon")),
            ("mid- and late", "mid- and late", Some("midand")),
            ("grade A- students", "grade A- students", None),
            ("example.com/ rates", "example.com/rates", None),
            ("and/ or", "and/ or", None),
            ("先回 滚再说", "先回滚再说", None),
            ("this - that", "this - that", None),
            ("rated B-\n\nNext", "rated B-\n\nNext", None),
        ] {
            let (text, others) = vocabulary.mend(broken, "grade A- students and/ or\n");
            assert_eq!((&*text, others.first().map(String::as_str)), (mended, other));
        }
    }

    #[test]
    fn a_document_that_breaks_only_compounds_keeps_its_hyphens() {
        let page = "part-time and part- time, retrieval- augmented";
        let (text, others) = Vocabulary::of(&[page.into()]).mend(page, "");
        assert_eq!(text, "part-time and part-time, retrieval-augmented");
        assert_eq!(others, ["retrievalaugmented"]);
    }
}
