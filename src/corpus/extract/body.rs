//! anydoc's model of a document → paragraphs. Headings, list items and table rows open as they do in
//! Markdown. Nothing is marked or escaped within a line, since that would break a phrase.

use std::collections::BTreeMap;

use anydoc::model::{
    Block, CellSlot, Document, Inline, LinkTarget, List, Note, NoteKind, Table, checkbox_text,
};

use super::draft::{PICTURE, Paragraph, one_line};

const DEEPEST_HEADING: u8 = 6;

pub fn paragraphs(document: &Document) -> Vec<Paragraph> {
    let notes = document.notes.iter().map(|note| (note.id.as_str(), note)).collect();
    let mut writer = Writer { notes, asides: Vec::new() };
    let mut paragraphs = Vec::new();
    for block in &document.blocks {
        let mut lines = writer.lines(block);
        if !matches!(block, Block::Heading { .. }) {
            // Indented, "# of units" is no heading.
            lines.iter_mut().filter(|it| it.starts_with('#')).for_each(|it| it.insert(0, ' '));
        }
        if !lines.is_empty() {
            paragraphs.push(Paragraph { label: None, text: lines.join("\n") });
        }
        paragraphs.append(&mut writer.asides);
    }
    while let Some((_, unreferenced)) = writer.notes.pop_first() {
        writer.note(unreferenced);
    }
    paragraphs.extend(writer.asides);
    paragraphs
}

struct Writer<'a> {
    /// Those that nothing has referred to yet.
    notes: BTreeMap<&'a str, &'a Note>,
    /// What would interrupt a sentence, and so follows its block: notes, addresses and alt text.
    asides: Vec<Paragraph>,
}

impl Writer<'_> {
    fn lines(&mut self, block: &Block) -> Vec<String> {
        let mut lines = match block {
            Block::Heading { level, content, .. } => {
                let marks = "#".repeat((*level).clamp(1, DEEPEST_HEADING).into());
                let text = one_line(&self.text(content));
                Vec::from_iter((!text.is_empty()).then(|| format!("{marks} {text}")))
            }
            Block::Paragraph(content) => vec![one_line(&self.text(content))],
            Block::List(list) => self.list(list),
            Block::Table(table) => self.table(table),
            Block::BlockQuote(blocks) => {
                self.all_lines(blocks).iter().map(|line| format!("> {line}")).collect()
            }
            Block::CodeBlock { text, .. } => text.lines().map(str::to_owned).collect(),
            Block::Math(formula) => vec![one_line(formula)],
            Block::Rule => Vec::new(),
        };
        lines.retain(|line| !line.trim().is_empty());
        lines
    }

    fn all_lines(&mut self, blocks: &[Block]) -> Vec<String> {
        blocks.iter().flat_map(|block| self.lines(block)).collect()
    }

    fn list(&mut self, list: &List) -> Vec<String> {
        let mut lines = Vec::new();
        for (place, item) in (0..).zip(&list.items) {
            let counted = || list.marker.label(list.start.saturating_add(place));
            let mut opening = item.marker_label.clone().unwrap_or_else(counted);
            for line in self.all_lines(&item.blocks) {
                lines.push(format!("{opening} {line}"));
                opening = " ".repeat(opening.chars().count());
            }
        }
        lines
    }

    fn table(&mut self, table: &Table) -> Vec<String> {
        if let ([CellSlot::Origin(frame)], true) =
            (table.grid.first().map_or(&[][..], Vec::as_slice), table.is_single_cell())
        {
            return self.all_lines(&frame.blocks);
        }
        let mut lines = Vec::new();
        for row in &table.grid {
            let cells = Vec::from_iter(row.iter().map(|slot| match slot {
                CellSlot::Origin(cell) => self.all_lines(&cell.blocks).join(" "),
                CellSlot::Covered { .. } => String::new(),
            }));
            if cells.iter().any(|cell| !cell.is_empty()) {
                lines.push(format!("| {} |", cells.join(" | ")));
            }
        }
        lines
    }

    fn text(&mut self, content: &[Inline]) -> String {
        let mut text = String::new();
        for inline in content {
            match inline {
                Inline::Text { text: run, .. } | Inline::Math(run) => text += run,
                Inline::Link { content, target } => {
                    let shown = self.text(content);
                    if let LinkTarget::External(address) = target
                        && !shown.contains(address.trim_end_matches('/'))
                    {
                        self.asides.push(Paragraph::labelled("link", address));
                    }
                    text += &shown;
                }
                Inline::Image { alt, .. } => self.asides.push(Paragraph::labelled(PICTURE, alt)),
                Inline::NoteRef(id) => {
                    if let Some(note) = self.notes.remove(id.as_str()) {
                        self.note(note);
                    }
                }
                Inline::LineBreak => text.push(' '),
                Inline::Checkbox(is_checked) => text += checkbox_text(*is_checked),
                Inline::Anchor(_) => {}
            }
        }
        text
    }

    fn note(&mut self, note: &Note) {
        let label = match note.kind {
            NoteKind::Footnote => "footnote",
            NoteKind::Endnote => "endnote",
        };
        for line in self.all_lines(&note.blocks) {
            self.asides.push(Paragraph::labelled(label, &line));
        }
    }
}
