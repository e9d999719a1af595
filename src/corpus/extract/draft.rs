//! A document's text while it is gathered.
//!
//! The crates that know a format give its body, with headings, lists and tables, but each leaves
//! things out. So a second, plain reading lists every paragraph in the file, and those that the body
//! lacks are added after it, each with a label that says what it is.

use std::collections::HashSet;

use unicode_normalization::UnicodeNormalization;

use super::Gaps;

pub const CHART: &str = "chart";
pub const COMMENT: &str = "comment";
pub const HEADER: &str = "header";
pub const FOOTER: &str = "footer";
pub const PICTURE: &str = "picture";
/// For text boxes, shapes and whatever else has no better name.
pub const OTHER: &str = "text";

pub const EMBEDDED_OBJECT: &str = "an embedded object";
pub const DAMAGED_PART: &str = "a damaged part";

/// Half an A4 page, in square points. A picture this large may well be a scanned page.
pub const SCAN_AREA: f32 = 250_000.0;

#[derive(Default)]
pub struct Draft {
    /// Just one, unless `is_paged`.
    pub pages: Vec<Page>,
    pub is_paged: bool,
    pub gaps: Gaps,
}

#[derive(Default)]
pub struct Page {
    body: String,
    additions: Vec<Paragraph>,
    /// Whether its body is pictures alone, which then hold all that it says.
    pub is_picture: bool,
}

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub struct Paragraph {
    /// `None` in the body.
    pub label: Option<String>,
    pub text: String,
}

impl Paragraph {
    pub fn labelled(label: &str, text: &str) -> Self {
        Self { label: Some(label.to_owned()), text: text.to_owned() }
    }

    fn printed(&self) -> String {
        match &self.label {
            Some(label) => format!("[{label}] {}\n\n", one_line(&self.text)),
            None => format!("{}\n\n", self.text),
        }
    }
}

impl Page {
    pub fn new(body: &[Paragraph]) -> Self {
        let is_picture = |it: &Paragraph| it.label.as_deref() == Some(PICTURE);
        let written = body.iter().filter(|it| !it.text.trim().is_empty());
        Self {
            body: written.map(Paragraph::printed).collect(),
            additions: Vec::new(),
            is_picture: !body.is_empty() && body.iter().all(is_picture),
        }
    }

    /// A newline in `text` marks a place where the body may have something else, such as a formula.
    pub fn add_if_missing(&mut self, label: &str, text: &str) {
        if has_text(text) {
            self.additions.push(Paragraph::labelled(label, text));
        }
    }

    pub fn into_text(self) -> String {
        let mut text = as_typed(&self.body);
        let body = single_spaced(&text);
        // Paragraphs come in the body's order, so each is sought first where the last one was.
        let mut last = 0;
        let mut is_in_body = |piece: &str| {
            let piece = single_spaced(&as_typed(piece));
            let ahead = body[last..].find(&piece).map(|offset| last + offset);
            ahead.or_else(|| body.find(&piece)).inspect(|found| last = *found).is_some()
        };
        let mut seen = HashSet::new();
        for addition in self.additions.iter().filter(|addition| seen.insert(*addition)) {
            // "Approved" says something as a comment, even where the body has that word.
            let is_comment = addition.label.as_ref().is_some_and(|it| it.starts_with(COMMENT));
            if is_comment || !addition.text.lines().all(&mut is_in_body) {
                text += &as_typed(&addition.printed());
            }
        }
        text
    }
}

pub fn has_text(text: &str) -> bool {
    text.contains(char::is_alphanumeric)
}

pub fn one_line(text: &str) -> String {
    text.trim().replace("\r\n", " ").replace(['\n', '\r'], " ")
}

fn single_spaced(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// Replaces the characters that only set type with those that a reader would type for them.
pub fn as_typed(text: &str) -> String {
    let mut typed = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' => typed.push('\n'),
            // The soft hyphen, the zero-width spaces and the marks of writing direction.
            '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}' | '\u{200e}' | '\u{200f}' => {}
            '\u{2010}' | '\u{2011}' => typed.push('-'),
            // Ligatures, and the joined forms of Arabic letters.
            '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' => typed.extend(character.nfkc()),
            // The ideographic space has its own key.
            _ if character.is_whitespace() && character != '\u{3000}' => typed.push(' '),
            _ if character.is_control() => {}
            _ => typed.push(character),
        }
    }
    typed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typesetting_is_undone_and_spelling_is_kept() {
        let set = "o\u{fb03}ce re\u{ad}turn 5\u{a0}kg 10\u{202f}% e\u{2011}mail\0";
        assert_eq!(as_typed(set), "office return 5 kg 10 % e-mail");
        let spelled = "m² ½ “so” – 全角　Ａ می\u{200c}خواهم";
        assert_eq!(as_typed(spelled), spelled);
    }

    #[test]
    fn only_what_the_body_lacks_is_added_and_only_once() {
        let mut page = Page::new(&[Paragraph { label: None, text: "Let x^2 be  Approved".into() }]);
        for text in ["be Approved", "Let \n be", "KX\u{2011}1", "KX\u{2011}1", "* * *"] {
            page.add_if_missing(HEADER, text);
        }
        page.add_if_missing(COMMENT, "Approved");
        let text = "Let x^2 be  Approved\n\n[header] KX-1\n\n[comment] Approved\n\n";
        assert_eq!(page.into_text(), text);
    }
}
