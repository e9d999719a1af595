//! RTF, and the binary formats of Office 97 to 2003. The numbers of records and the offsets of fields
//! are those of Microsoft's specifications [MS-DOC], [MS-XLS] and [MS-PPT].

use std::collections::HashSet;
use std::io::{Cursor, Read, Write};

use anydoc::Format;
use cfb::CompoundFile;
use encoding_rs::UTF_16LE;
use encoding_rs::mem::decode_latin1;
use regex::bytes::Regex;

use super::body;
use super::draft::{
    CHART, COMMENT, DAMAGED_PART, Draft, EMBEDDED_OBJECT, FOOTER, HEADER, OTHER, Page, Paragraph,
};
use super::xml::without_codes;
use crate::corpus::skipped::Reason;

pub fn read(bytes: &[u8], format: Format) -> Result<Draft, Reason> {
    let mut reading = Reading { format, draft: Draft::default(), seen: HashSet::new() };
    if format == Format::Excel {
        return reading.workbook(bytes).map(|()| reading.draft);
    }
    reading.body(bytes)?;
    match format {
        Format::Rtf => reading.rich_text(bytes),
        Format::Doc => reading.word(bytes)?,
        _ => reading.slides(&Compound::open(bytes)?.stream("PowerPoint Document")?, 0, 0),
    }
    Ok(reading.draft)
}

struct Reading {
    format: Format,
    draft: Draft,
    seen: HashSet<String>,
}

impl Reading {
    fn body(&mut self, bytes: &[u8]) -> Result<(), Reason> {
        let document = anydoc::to_document(bytes, self.format)?;
        let paragraphs = body::paragraphs(&document);
        self.draft.gaps.pictures = !document.assets.is_empty();
        self.draft.pages = vec![Page::new(&paragraphs)];
        self.seen.extend(paragraphs.into_iter().map(|paragraph| paragraph.text));
        Ok(())
    }

    fn add(&mut self, label: &str, text: &str) {
        for paragraph in text.split('\r') {
            self.draft.pages[0].add_if_missing(label, paragraph);
        }
    }

    fn name_unread(&mut self, part: &str) {
        self.draft.gaps.unread.insert(part.to_owned());
    }

    /// Adds what is new in `copy`, which was edited so that anydoc reads more of it.
    fn add_revealed(&mut self, label: &str, copy: &[u8]) {
        let Ok(mut document) = anydoc::to_document(copy, self.format) else {
            return self.name_unread(DAMAGED_PART);
        };
        if self.format == Format::Doc {
            // Their places count from the body's end, which the copy has moved.
            document.notes.clear();
        }
        for Paragraph { text, .. } in body::paragraphs(&document) {
            if self.seen.insert(text.clone()) {
                text.lines().for_each(|line| self.add(label, line));
            }
        }
    }

    /// anydoc skips the groups of headers and comments, but reads those of footnotes.
    fn rich_text(&mut self, bytes: &[u8]) {
        let groups = [(HEADER, "header[lrf]?"), (FOOTER, "footer[lrf]?"), (COMMENT, "annotation")];
        for (label, word) in groups {
            let opening = Regex::new(&format!(r"\{{\s*(?:\\\*\s*)?\\{word}(?-u:\b)"));
            let opening = opening.expect("the regex is valid");
            if opening.is_match(bytes) {
                self.add_revealed(label, &opening.replace_all(bytes, br"{\footnote"));
            }
        }
        if memchr::memmem::find(bytes, br"\objdata").is_some() {
            self.name_unread(EMBEDDED_OBJECT);
        }
    }

    /// Word keeps its stories one after another, and anydoc reads as far as the first one's length
    /// says. So that is raised to take in each of the others in turn.
    fn word(&mut self, bytes: &[u8]) -> Result<(), Reason> {
        const FIRST_LENGTH: usize = 0x4C;
        // After the body: footnotes, headers, macros, comments, endnotes and two kinds of text box.
        const STORIES: [Option<&str>; 7] =
            [None, Some("header or footer"), None, Some(COMMENT), None, Some(OTHER), Some(OTHER)];
        let mut file = Compound::open(bytes)?;
        if file.has_objects() {
            self.name_unread(EMBEDDED_OBJECT);
        }
        let original = file.stream("WordDocument")?;
        let length = |story: usize| number::<4>(&original, FIRST_LENGTH + 4 * story) as u32;
        let mut end = length(0);
        for (story, label) in (1..).zip(STORIES) {
            end = end.saturating_add(length(story));
            if let Some(label) = label.filter(|_| length(story) > 0) {
                let mut stream = original.clone();
                stream[FIRST_LENGTH..][..4].copy_from_slice(&end.to_le_bytes());
                self.add_revealed(label, &Compound::open(bytes)?.with("WordDocument", &stream)?);
            }
        }
        Ok(())
    }

    /// Clears the flags that hide sheets, rows and columns, and gathers the text outside cells.
    fn workbook(&mut self, bytes: &[u8]) -> Result<(), Reason> {
        const SHEET: usize = 0x85;
        const ROW: usize = 0x208;
        const COLUMNS: usize = 0x7D;
        const PAGE_HEADER: usize = 0x14;
        const PAGE_FOOTER: usize = 0x15;
        const CHART_TEXT: usize = 0x100D;
        /// A note or a text box, whose characters are in the `CONTINUE` records after it.
        const TEXT_OBJECT: usize = 0x1B6;
        const CONTINUE: usize = 0x3C;

        let mut file = Compound::open(bytes)?;
        let Ok(mut stream) = file.stream("Workbook") else {
            // Before Excel 97 the stream had another name, and its records other forms.
            self.name_unread("any hidden cells and notes");
            return self.body(bytes);
        };
        let (mut texts, mut characters_due) = (Vec::<(&str, String)>::new(), 0);
        let mut rest = &mut stream[..];
        while let Some((head, after)) = rest.split_at_mut_checked(4)
            && let Some((record, after)) = after.split_at_mut_checked(number::<2>(head, 2))
        {
            let mut clear = |at: usize, bits: u8| record.get_mut(at).map(|flags| *flags &= !bits);
            match number::<2>(head, 0) {
                SHEET => drop(clear(4, 0x03)),
                ROW => drop(clear(12, 0x20)),
                COLUMNS => drop(clear(8, 0x01)),
                PAGE_HEADER => texts.push((HEADER, without_codes(&flagged_text(record, 2)))),
                PAGE_FOOTER => texts.push((FOOTER, without_codes(&flagged_text(record, 2)))),
                CHART_TEXT => texts.push((CHART, flagged_text(record, 3))),
                TEXT_OBJECT => {
                    characters_due = number::<2>(record, 10);
                    texts.push((OTHER, String::new()));
                }
                CONTINUE if characters_due > 0 => {
                    let more = flagged_text(record, 0);
                    characters_due = characters_due.saturating_sub(more.encode_utf16().count());
                    texts.last_mut().into_iter().for_each(|(_, text)| *text += &more);
                }
                _ => {}
            }
            rest = after;
        }
        if file.has_objects() {
            self.name_unread(EMBEDDED_OBJECT);
        }
        self.body(&file.with("Workbook", &stream)?)?;
        texts.iter().for_each(|(label, text)| self.add(label, text));
        Ok(())
    }

    /// Gathers the text among PowerPoint's nested records. `within` is the master, the comment or
    /// the list of footers that holds them, if any.
    fn slides(&mut self, mut records: &[u8], within: usize, depth: usize) {
        const MAX_DEPTH: usize = 64;
        const MASTER: usize = 0x3F8;
        /// anydoc has read a slide's notes, so what is left in these is their master's.
        const NOTES: usize = 0x3F0;
        const HANDOUT: usize = 0xFC9;
        const FOOTERS: usize = 0xFD9;
        const SLIDE_COMMENT: usize = 0x2EE0;
        /// Holds records, though it is not marked as a container.
        const EXTENSION: usize = 0x138B;
        /// Says whether the text after it is a title, a body and so on, or `FREE_TEXT`.
        const TEXT_ROLE: usize = 0xF9F;
        const FREE_TEXT: usize = 4;
        const WIDE_TEXT: usize = 0xFA0;
        const NARROW_TEXT: usize = 0xFA8;
        const STRING: usize = 0xFBA;
        /// Which of a comment's strings is neither its author nor their initials.
        const COMMENT_TEXT: usize = 1;
        const OBJECT: usize = 0x1011;

        let mut is_prompt = false;
        while let Some((head, rest)) = records.split_at_checked(8)
            && let Some((record, rest)) = rest.split_at_checked(number::<4>(head, 4))
            && depth < MAX_DEPTH
        {
            let (is_container, instance) = (head[0] & 0x0F == 0x0F, number::<2>(head, 0) >> 4);
            let wide = || UTF_16LE.decode_without_bom_handling(record).0;
            match number::<2>(head, 2) {
                OBJECT => self.name_unread(EMBEDDED_OBJECT),
                TEXT_ROLE => is_prompt = within == MASTER && number::<4>(record, 0) != FREE_TEXT,
                WIDE_TEXT if !is_prompt => self.add(OTHER, &wide()),
                NARROW_TEXT if !is_prompt => self.add(OTHER, &decode_latin1(record)),
                STRING if within == FOOTERS => self.add(FOOTER, &wide()),
                STRING if within == SLIDE_COMMENT && instance == COMMENT_TEXT => {
                    self.add(COMMENT, &wide());
                }
                MASTER | NOTES | HANDOUT => self.slides(record, MASTER, depth + 1),
                kind @ (FOOTERS | SLIDE_COMMENT) => self.slides(record, kind, depth + 1),
                kind if is_container || kind == EXTENSION => self.slides(record, within, depth + 1),
                _ => {}
            }
            records = rest;
        }
    }
}

/// The little-endian number of `WIDTH` bytes at `at`, or 0 past the end.
fn number<const WIDTH: usize>(bytes: &[u8], at: usize) -> usize {
    let field = bytes.get(at..at + WIDTH).unwrap_or_default();
    field.iter().rev().fold(0, |number, byte| number << 8 | usize::from(*byte))
}

/// Excel's text from `at` on: a byte that says whether characters take two bytes, and then those.
fn flagged_text(record: &[u8], at: usize) -> String {
    match record.get(at..).and_then(<[u8]>::split_first) {
        Some((flags, text)) if flags & 1 == 1 => {
            UTF_16LE.decode_without_bom_handling(text).0.into()
        }
        Some((_, text)) => decode_latin1(text).into(),
        None => String::new(),
    }
}

/// A copy of a compound file, which is a small file system of streams.
struct Compound(CompoundFile<Cursor<Vec<u8>>>);

impl Compound {
    fn open(bytes: &[u8]) -> Result<Self, Reason> {
        CompoundFile::open(Cursor::new(bytes.to_vec())).map(Self).map_err(|_| Reason::Damaged)
    }

    fn stream(&mut self, name: &str) -> Result<Vec<u8>, Reason> {
        let mut bytes = Vec::new();
        let read = self.0.open_stream(name).and_then(|mut stream| stream.read_to_end(&mut bytes));
        read.map(|_| bytes).map_err(|_| Reason::Damaged)
    }

    /// Whether it has a folder in which Word or Excel keeps an embedded object.
    fn has_objects(&self) -> bool {
        self.0.walk().any(|entry| {
            let is_in_pool = entry.path().parent().is_some_and(|it| it.ends_with("ObjectPool"));
            entry.is_storage() && (is_in_pool || entry.name().starts_with("MBD"))
        })
    }

    /// The whole file, with `bytes` written over the stream `name`.
    fn with(mut self, name: &str, bytes: &[u8]) -> Result<Vec<u8>, Reason> {
        let stream = self.0.open_stream(name);
        let written = stream.and_then(|mut it| it.write_all(bytes).and_then(|()| it.flush()));
        written.map(|()| self.0.into_inner().into_inner()).map_err(|_| Reason::Damaged)
    }
}
