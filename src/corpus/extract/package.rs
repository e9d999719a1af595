//! The formats that are a zip of XML parts: Office Open XML, OpenDocument and EPUB.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{Cursor, Read, Write};

use anydoc::Format;
use regex::Regex;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::body;
use super::draft::{
    CHART, COMMENT, DAMAGED_PART, Draft, EMBEDDED_OBJECT, FOOTER, HEADER, OTHER, Page, Paragraph,
    SCAN_AREA,
};
use super::xml::{self, Dialect};
use crate::corpus::skipped::Reason;

/// How much is unpacked of one part, and of all of them in each of the two readings. anydoc's limits
/// are the same.
const MAX_PART_BYTES: u64 = 128 << 20;
const MAX_TOTAL_BYTES: u64 = 512 << 20;

/// anydoc runs slides together, so in its copy each opens with this and the name of its part.
const SLIDE_MARK: &str = "ctxdSlide7f3a91c4:";

const PICTURES: &[&str] =
    &["png", "jpg", "jpeg", "gif", "tif", "tiff", "bmp", "webp", "emf", "wmf", "svg"];

pub fn read(bytes: &[u8], format: Format) -> Result<Draft, Reason> {
    let copy = Package::open(bytes)?.edited(format)?;
    let paragraphs = body::paragraphs(&anydoc::to_document(&copy, format)?);
    drop(copy);
    let mut package = Package::open(bytes)?;
    let (mut draft, slides) = by_slide(&paragraphs, &package);
    draft.gaps.pictures = package.names().any(is_picture);
    // anydoc does not report the pictures on a sheet.
    draft.pages[0].is_picture |= paragraphs.is_empty() && draft.gaps.pictures;

    let mut pending = roots(&package, format);
    let mut seen = HashSet::new();
    while let Some(part) = pending.pop() {
        if seen.insert(part.name.clone()) {
            let page = slides.iter().position(|slide| *slide == part.name).unwrap_or(part.page);
            let related = Part { page, ..part }.read(&mut package, format, &mut draft)?;
            pending.extend(related.into_iter().rev());
        }
    }
    Ok(draft)
}

/// The pages, and the part that each slide came from.
fn by_slide(paragraphs: &[Paragraph], package: &Package<'_>) -> (Draft, Vec<String>) {
    let part_of = |it: &Paragraph| Some(it.text.split_once(SLIDE_MARK)?.1.to_owned());
    let slides = Vec::from_iter(paragraphs.iter().filter_map(part_of));
    let mut pages = Vec::from_iter(paragraphs.split(|it| part_of(it).is_some()).map(Page::new));
    // A slide that anydoc skipped would give each later one the wrong number.
    let is_skipped = |name: &str| is_slide(name) && !slides.iter().any(|slide| slide == name);
    let is_paged = !slides.is_empty() && !package.names().any(is_skipped);
    if is_paged {
        pages.remove(0);
        return (Draft { pages, is_paged, ..Draft::default() }, slides);
    }
    let unmarked = Vec::from_iter(paragraphs.iter().filter(|it| part_of(it).is_none()).cloned());
    (Draft { pages: vec![Page::new(&unmarked)], ..Draft::default() }, Vec::new())
}

fn is_slide(name: &str) -> bool {
    name.starts_with("ppt/slides/slide")
}

fn is_picture(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let extension = name.rsplit('.').next().unwrap_or_default();
    PICTURES.contains(&extension) && !name.contains("thumbnail")
}

/// The parts from which all the others are reached, last first.
fn roots(package: &Package<'_>, format: Format) -> Vec<Part> {
    let root = |name: &str, kind: &str| Part { name: name.into(), kind: kind.into(), page: 0 };
    match format {
        Format::Odt | Format::Ods | Format::Odp => {
            let names = ["styles.xml", "content.xml"].into_iter().filter(|name| package.has(name));
            names.map(|name| root(name, "document")).collect()
        }
        Format::Epub => {
            let chapters =
                package.names().filter(|name| name.ends_with("html") || name.ends_with(".htm"));
            chapters.map(|name| root(name, "chapter")).collect()
        }
        _ => vec![root("", "root")],
    }
}

struct Part {
    name: String,
    /// The last word of the type of the relationship that led here, such as `header`.
    kind: String,
    page: usize,
}

impl Part {
    /// Adds the part's paragraphs to `draft`, and returns the parts that it refers to.
    fn read(
        &self,
        package: &mut Package<'_>,
        format: Format,
        draft: &mut Draft,
    ) -> Result<Vec<Part>, Reason> {
        let dialect = match format {
            Format::Odt | Format::Odp | Format::Epub => Dialect::Mixed,
            Format::Ods => Dialect::MixedSheets,
            _ => {
                Dialect::Runs { is_template: matches!(&*self.kind, "slideLayout" | "slideMaster") }
            }
        };
        let label = match &*self.kind {
            "header" => HEADER,
            "footer" => FOOTER,
            "comments" | "threadedComment" => COMMENT,
            "chart" | "chartEx" => CHART,
            _ => OTHER,
        };
        let mut related = self.relationships(package, draft)?;
        if self.kind == "officeDocument" && self.name.ends_with(".bin") {
            draft.gaps.unread.insert("any hidden cells and notes".into());
        }
        let is_xml = self.name.ends_with(".xml") || self.kind == "chapter";
        if !(is_xml && package.has(&self.name)) {
            return Ok(related);
        }
        let found = xml::read(&package.text(&self.name)?.unwrap_or_default(), dialect, label);
        if !found.is_whole {
            draft.gaps.unread.insert(DAMAGED_PART.into());
        }
        // On a slide, a picture of that size is usual.
        if found.largest_picture >= SCAN_AREA && matches!(format, Format::Docx | Format::Odt) {
            draft.gaps.unread.insert("a picture the size of a page".into());
        }
        let last_page = draft.pages.len() - 1;
        let page = |slide: usize| (self.page + slide).min(last_page);
        for (slide, label, text) in &found.paragraphs {
            draft.pages[page(*slide)].add_if_missing(label, text);
        }
        for (slide, folder) in &found.objects {
            let name = resolve(&self.name, &format!("{folder}/content.xml"));
            if package.has(&name) {
                related.push(Part { name, kind: "object".into(), page: page(*slide) });
            } else {
                draft.gaps.unread.insert(EMBEDDED_OBJECT.into());
            }
        }
        Ok(related)
    }

    fn relationships(
        &self,
        package: &mut Package<'_>,
        draft: &mut Draft,
    ) -> Result<Vec<Part>, Reason> {
        let file = self.name.rsplit('/').next().unwrap_or_default();
        let list = package.text(&resolve(&self.name, &format!("_rels/{file}.rels")))?;
        let mut related = Vec::new();
        for (kind, target) in xml::relationships(&list.unwrap_or_default()) {
            match (&*self.kind, &*kind) {
                ("officeDocument", "slide") => {}
                // Reached from the slides that use them, so that their text lands on those pages.
                (_, "slide")
                | ("officeDocument", "slideMaster")
                | ("slideMaster", "slideLayout") => {
                    continue;
                }
                // Never shown, or shown through cells, which anydoc has read.
                (_, "glossaryDocument" | "notesMaster" | "handoutMaster" | "customXml")
                | (_, "theme" | "styles" | "diagramLayout" | "externalLink")
                | (_, "sharedStrings" | "calcChain" | "pivotCacheDefinition") => continue,
                // The workbook behind a chart, whose own part has all that it shows.
                ("chart" | "chartEx", "package" | "oleObject") => continue,
                (_, "package" | "oleObject" | "aFChunk") => {
                    draft.gaps.unread.insert(EMBEDDED_OBJECT.into());
                    continue;
                }
                _ => {}
            }
            related.push(Part { name: resolve(&self.name, &target), kind, page: self.page });
        }
        Ok(related)
    }
}

/// The name of the part that the part `from` calls `target`.
fn resolve(from: &str, target: &str) -> String {
    let mut path = Vec::from_iter(from.split('/').filter(|_| !target.starts_with('/')));
    path.pop();
    for step in target.split('/') {
        match step {
            "" | "." => {}
            ".." => drop(path.pop()),
            _ => path.push(step),
        }
    }
    path.join("/")
}

/// What to replace in which parts, so that anydoc reads a format as a person does.
fn edits(format: Format) -> Vec<(&'static str, &'static str, String)> {
    // anydoc would put a comment, with its author and date, in the middle of its sentence.
    let comments =
        ("content.xml", r"(?s)<office:annotation[\s>].*?</office:annotation>", String::new());
    match format {
        Format::Docx => vec![("word/", r"<w:noBreakHyphen\s*/>", "<w:t>-</w:t>".into())],
        Format::Excel => vec![
            (
                "xl/worksheets/",
                r#"(<(?:\w+:)?(?:row|col)\b[^>]*)\shidden=["'](?:1|true)["']"#,
                "$1".into(),
            ),
            ("xl/workbook.xml", r#"\sstate=["'](?:hidden|veryHidden)["']"#, String::new()),
        ],
        Format::Pptx => vec![(
            "ppt/slides/slide",
            r"<p:spTree(?:\s[^>]*)?>",
            format!(
                r#"$0<p:sp xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"><p:txBody><a:p><a:r><a:t>{SLIDE_MARK}{{part}}</a:t></a:r></a:p></p:txBody></p:sp>"#
            ),
        )],
        Format::Odp => vec![
            comments,
            ("content.xml", r"(<draw:page\s[^>]*)/>", "$1></draw:page>".into()),
            (
                "content.xml",
                r"<draw:page\s[^>]*>",
                format!(
                    r#"$0<draw:frame presentation:class="title"><draw:text-box><text:p>{SLIDE_MARK}{{part}}</text:p></draw:text-box></draw:frame>"#
                ),
            ),
        ],
        Format::Odt | Format::Ods => vec![comments],
        _ => Vec::new(),
    }
}

struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    bytes_left: u64,
}

impl<'a> Package<'a> {
    fn open(bytes: &'a [u8]) -> Result<Self, Reason> {
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| Reason::Damaged)?;
        Ok(Self { archive, bytes_left: MAX_TOTAL_BYTES })
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.archive.file_names()
    }

    fn has(&self, name: &str) -> bool {
        self.archive.index_for_name(name).is_some()
    }

    /// `None` for a part that is missing, or that cannot be unpacked or decoded.
    fn text(&mut self, name: &str) -> Result<Option<String>, Reason> {
        let Ok(entry) = self.archive.by_name(name) else { return Ok(None) };
        let (most, mut bytes) = (self.bytes_left.min(MAX_PART_BYTES), Vec::new());
        let unpacked = entry.take(most + 1).read_to_end(&mut bytes);
        if bytes.len() as u64 > most {
            return Err(Reason::TooComplex);
        }
        self.bytes_left -= bytes.len() as u64;
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        Ok((unpacked.is_ok() && !is_malformed).then(|| text.into_owned()))
    }

    /// A copy of the whole package, with the format's `edits`.
    fn edited(mut self, format: Format) -> Result<Vec<u8>, Reason> {
        let edits =
            Vec::from_iter(edits(format).into_iter().map(|(parts, old, new)| {
                (parts, Regex::new(old).expect("the regex is valid"), new)
            }));
        let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
        for (index, name) in Vec::from_iter(self.names().map(str::to_owned)).iter().enumerate() {
            let applies = |parts: &str| name.starts_with(parts) && name.ends_with(".xml");
            let edits = Vec::from_iter(edits.iter().filter(|(parts, ..)| applies(parts)));
            let mut text = if edits.is_empty() { None } else { self.text(name)? };
            let mut is_changed = false;
            for (_, old, new) in edits {
                let new = new.replace("{part}", name);
                if let Some(Cow::Owned(edited)) = text.as_ref().map(|it| old.replace_all(it, &new))
                {
                    (text, is_changed) = (Some(edited), true);
                }
            }
            let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
            match text.filter(|_| is_changed) {
                Some(text) => (copy.start_file(name, stored))
                    .and_then(|()| Ok(copy.write_all(text.as_bytes())?)),
                None => self.archive.by_index_raw(index).and_then(|it| copy.raw_copy_file(it)),
            }
            .map_err(|_| Reason::Damaged)?;
        }
        Ok(copy.finish().map_err(|_| Reason::Damaged)?.into_inner())
    }
}
