//! Every paragraph in one XML part of a package, wherever it stands.

use std::sync::LazyLock;

use quick_xml::escape::{resolve_predefined_entity, unescape};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Error, Reader};
use regex::{Captures, Regex};

use super::draft::{CHART, COMMENT, FOOTER, HEADER};

/// Elements whose content is no text on the page, or none that reads alone.
#[rustfmt::skip]
const SKIPPED: &[&str] = &[
    // Deleted or moved under tracked changes.
    "moveFrom", "tracked-changes",
    // Cells and plotted numbers, which show in a format that only anydoc applies.
    "sheetData", "numCache", "numDim",
    // Formulas, which anydoc writes as LaTeX, and guides to pronunciation.
    "oMath", "math", "rPh", "rt",
    // What is filled in for each page or note.
    "page-number", "page-count", "sheet-name", "note-citation",
    // Facts about a comment or a picture.
    "creator", "creator-initials", "sender-initials", "date-string", "desc", "binary-data",
];

/// How a format holds text within a paragraph.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Dialect {
    /// In `t` elements, as Office Open XML does. A template's placeholders hold only prompts.
    Runs { is_template: bool },
    /// Anywhere, as OpenDocument and XHTML do.
    Mixed,
    /// Likewise, and its tables are sheets, whose names show.
    MixedSheets,
}

#[derive(Default)]
pub struct Found {
    /// Each with its slide within the part, counted from 0, and its label.
    pub paragraphs: Vec<(usize, String, String)>,
    /// The slide and the folder of each of OpenDocument's embedded objects.
    pub objects: Vec<(usize, String)>,
    /// In square points.
    pub largest_picture: f32,
    pub is_whole: bool,
}

/// `label` is for the paragraphs that no element round them gives a better one.
pub fn read(xml: &str, dialect: Dialect, label: &str) -> Found {
    let root = Open { label: label.to_owned(), ..Open::default() };
    let mut walk =
        Walk { dialect, open: vec![root], slides: 0, frame_area: 0.0, found: Found::default() };
    let is_whole = walk.run(xml).is_ok() && walk.open.len() == 1 && !xml.is_empty();
    Found { is_whole, ..walk.found }
}

/// The last word of the type, and the target, of each relationship within the package.
pub fn relationships(xml: &str) -> Vec<(String, String)> {
    let (mut reader, mut found) = (Reader::from_str(xml), Vec::new());
    loop {
        match reader.read_event() {
            Ok(Event::Start(element) | Event::Empty(element)) => {
                let [kind, target, mode] =
                    ["Type", "Target", "TargetMode"].map(|name| attribute(&element, name));
                if mode != "External" && !target.is_empty() {
                    found.push((kind.rsplit('/').next().unwrap_or_default().to_owned(), target));
                }
            }
            Ok(Event::Eof) | Err(_) => return found,
            Ok(_) => {}
        }
    }
}

/// Empty where there is none.
fn attribute(element: &BytesStart<'_>, name: &str) -> String {
    let found = element.attributes().flatten().find(|it| it.key.local_name().as_ref() == name);
    found.and_then(|it| Some(unescape(&it.value).ok()?.into_owned())).unwrap_or_default()
}

/// An element that has not ended.
#[derive(Default)]
struct Open {
    name: String,
    label: String,
    is_skipped: bool,
    /// Its text so far, if it is a paragraph. A text box or a comment puts one inside another.
    paragraph: Option<String>,
}

struct Walk {
    dialect: Dialect,
    open: Vec<Open>,
    slides: usize,
    /// Of the last frame, which comes before what it holds.
    frame_area: f32,
    found: Found,
}

impl Walk {
    fn run(&mut self, xml: &str) -> Result<(), Error> {
        let mut reader = Reader::from_str(xml);
        reader.config_mut().expand_empty_elements = true;
        loop {
            match reader.read_event()? {
                Event::Start(element) if self.is_skipped(&element) => {
                    reader.read_to_end(element.name())?;
                    self.append("\n");
                }
                Event::Start(element) => self.start(&element),
                Event::End(_) => self.end(),
                Event::Text(text) => self.characters(&text),
                Event::CData(text) => self.characters(&text),
                Event::GeneralRef(name) => match name.resolve_char_ref()? {
                    Some(character) => self.characters(&character.to_string()),
                    None => self.characters(resolve_predefined_entity(&name).unwrap_or("\n")),
                },
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }

    fn is_skipped(&self, element: &BytesStart<'_>) -> bool {
        let name = element.local_name();
        let is_margin = name.as_ref().starts_with("header") || name.as_ref().starts_with("footer");
        let is_master_prompt = || {
            self.open.iter().any(|open| open.name == "master-page")
                && matches!(
                    &*attribute(element, "class"),
                    "title" | "subtitle" | "outline" | "notes"
                )
        };
        self.open.last().is_some_and(|parent| parent.is_skipped)
            || SKIPPED.contains(&name.as_ref())
            || (name.as_ref() == "fld" && attribute(element, "type") == "slidenum")
            || matches!(element.name().as_ref(), "dc:date" | "svg:title")
            || (is_margin && attribute(element, "display") == "false")
            || (name.as_ref() == "frame" && is_master_prompt())
    }

    fn start(&mut self, element: &BytesStart<'_>) {
        let name = element.local_name().as_ref().to_owned();
        let attribute = |name| attribute(element, name);
        let mut label = self.open.last().map(|parent| parent.label.clone()).unwrap_or_default();
        match &*name {
            "annotation" => label = COMMENT.into(),
            "comment" | "threadedComment" if !attribute("ref").is_empty() => {
                label = format!("{COMMENT} on {}", attribute("ref"));
            }
            "header" | "header-left" | "header-first" | "header-decl" => label = HEADER.into(),
            "oddHeader" | "evenHeader" | "firstHeader" => label = HEADER.into(),
            "footer" | "footer-left" | "footer-first" | "footer-decl" => label = FOOTER.into(),
            "oddFooter" | "evenFooter" | "firstFooter" => label = FOOTER.into(),
            "chart" => label = CHART.into(),

            "page" => self.slides += 1,
            "object" | "object-ole" if !attribute("href").is_empty() => {
                self.found.objects.push((self.slide(), attribute("href")));
            }
            "frame" => self.frame_area = points(&attribute("width")) * points(&attribute("height")),
            "extent" => self.frame_area = points(&attribute("cx")) * points(&attribute("cy")),
            "image" | "pic" => {
                self.found.largest_picture = self.found.largest_picture.max(self.frame_area);
            }
            "ph" => self.placeholder(&attribute("type")),

            "sheet" => self.keep("sheet", attribute("name")),
            "table" if self.dialect == Dialect::MixedSheets && label != CHART => {
                self.keep("sheet", attribute("name"))
            }
            "textpath" => self.keep("watermark", attribute("string")),
            "dataValidation" => self.keep(&label, attribute("prompt")),

            "br" | "cr" | "line-break" | "tab" | "ptab" | "s" => self.append(" "),
            "noBreakHyphen" => self.append("-"),
            _ => {}
        }
        let is_paragraph = match self.dialect {
            // Also a comment's `text`, and the `v` or `pt` that is a label in a chart.
            Dialect::Runs { .. } => {
                matches!(&*name, "p" | "text" | "v" | "pt") || is_sheet_margin(&name)
            }
            _ => matches!(&*name, "p" | "h" | "header-decl" | "footer-decl"),
        };
        let paragraph = is_paragraph.then(String::new);
        self.open.push(Open { name, label, is_skipped: false, paragraph });
    }

    /// A `ph` element says what the shape round it is for.
    fn placeholder(&mut self, kind: &str) {
        let Some(shape) = self.open.iter_mut().rfind(|open| open.name == "sp") else { return };
        shape.is_skipped = self.dialect == Dialect::Runs { is_template: true };
        match kind {
            "hdr" => shape.label = HEADER.into(),
            "ftr" => shape.label = FOOTER.into(),
            _ => {}
        }
    }

    fn end(&mut self) {
        if let Some(Open { name, label, paragraph: Some(text), .. }) = self.open.pop() {
            self.keep(&label, if is_sheet_margin(&name) { without_codes(&text) } else { text });
        }
    }

    fn characters(&mut self, text: &str) {
        // Elsewhere are the codes of fields, deleted text and the positions of shapes.
        let is_in_run = self.open.last().is_some_and(|it| it.name == "t" || it.paragraph.is_some());
        if is_in_run || !matches!(self.dialect, Dialect::Runs { .. }) {
            self.append(text);
        }
    }

    fn append(&mut self, text: &str) {
        if let Some(paragraph) = self.open.iter_mut().rev().find_map(|it| it.paragraph.as_mut()) {
            paragraph.push_str(text);
        }
    }

    fn keep(&mut self, label: &str, text: String) {
        self.found.paragraphs.push((self.slide(), label.to_owned(), text));
    }

    fn slide(&self) -> usize {
        self.slides.saturating_sub(1)
    }
}

/// A length such as `2.5cm`. One without a unit is in Office's English Metric Units.
fn points(length: &str) -> f32 {
    let (number, unit) = length.split_at(length.find(char::is_alphabetic).unwrap_or(length.len()));
    let per_inch = match unit {
        "in" => 1.0,
        "cm" => 2.54,
        "mm" => 25.4,
        "pt" => 72.0,
        _ => 914_400.0,
    };
    number.parse().unwrap_or(0.0) * 72.0 / per_inch
}

/// Whether the element is the header or the footer of a sheet.
fn is_sheet_margin(name: &str) -> bool {
    name.ends_with("Header") || (name.ends_with("Footer") && name != "headerFooter")
}

/// A sheet's header without Excel's codes: `&L&"Arial,Bold"&12R&&D` reads "R&D".
pub fn without_codes(header: &str) -> String {
    static CODE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|.)"#).expect("the regex is valid")
    });
    let plain = CODE.replace_all(header, |code: &Captures<'_>| match &code[0] {
        "&&" => "&",
        "&L" | "&C" | "&R" => " ",
        _ => "",
    });
    plain.into_owned()
}
