//! Whether two stored values are one thing spelled twice.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Letters whose stroke is no accent to Unicode.
const STROKED: [(char, char); 4] = [('ø', 'o'), ('ł', 'l'), ('đ', 'd'), ('ı', 'i')];

/// A letter in lower case, without its accents.
pub fn bare(letter: char) -> impl Iterator<Item = char> {
    // In other scripts a mark can make another letter altogether.
    let is_latin_or_greek = letter < '\u{400}' || ('\u{1e00}'..'\u{2000}').contains(&letter);
    let parts: Vec<char> = if is_latin_or_greek { letter.nfd().collect() } else { vec![letter] };
    let plain =
        parts.into_iter().filter(move |&part| !(is_latin_or_greek && is_combining_mark(part)));
    plain
        .flat_map(char::to_lowercase)
        .map(|c| STROKED.iter().find(|(it, _)| *it == c).map_or(c, |(_, plain)| *plain))
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200d}' | '\u{feff}')
}

/// The same for values that differ in nothing else.
pub fn without_case_and_spacing(value: &str) -> String {
    value.chars().filter(|&c| !is_space(c)).flat_map(char::to_lowercase).collect()
}

/// The same for values that differ in case, accents or what parts their words. `A+` and `A-`, or
/// `1.5` and `15`, stay apart.
pub fn fold(value: &str) -> String {
    let all: Vec<char> = value.trim_matches(is_space).chars().flat_map(bare).collect();
    let is_letter = |at: usize| all.get(at).is_some_and(|c| c.is_alphabetic());
    let kept = all.iter().enumerate().filter(|&(at, &c)| match c {
        '_' | '-' => !(is_letter(at.wrapping_sub(1)) && is_letter(at + 1)),
        '.' => !is_letter(at.wrapping_sub(1)),
        c => !is_space(c),
    });
    kept.map(|(_, c)| c).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_one_thing_could_be_written_as_folds_together() {
        for (one, other) in
            [("In Progress", "in_progress"), ("U.S.A.", "usa "), ("São Paulo", "sao paulo")]
        {
            assert_eq!(fold(one), fold(other));
        }
        for (one, other) in [("A+", "A-"), ("1.5", "15"), ("C++", "C#"), ("-5", "5")] {
            assert_ne!(fold(one), fold(other));
        }
    }
}
