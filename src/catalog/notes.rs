//! A team's own rules, from a Markdown file that we only ever read.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use serde::Serialize;

use crate::db::Database;
use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::home::variable;
use crate::text::{decode, one_line, size};

const MAX_FILE_BYTES: u64 = 1_000_000;
/// Headings that look like a table's name, and are not meant as one.
const TOPICS: &[&str] =
    &["general", "notes", "rules", "overview", "conventions", "glossary", "definitions", "tables"];

#[derive(Debug, Default)]
pub struct Notes {
    pub sections: Vec<Section>,
    pub sql_blocks: Vec<SqlBlock>,
    /// Why the file could not be read.
    pub problem: Option<String>,
}

/// A fenced block of SQL, which may hold definitions.
#[derive(Clone, Debug)]
pub struct SqlBlock {
    pub text: String,
    pub file: String,
    /// The one that `text` starts in.
    pub line: usize,
}

#[derive(Debug, Default)]
pub struct Section {
    pub note: Note,
    /// What the heading may name, each in lower case and split at its dots.
    pub names: Vec<Vec<String>>,
    /// Whether the heading is written as a name is, so that it is stale if it names nothing.
    pub is_code: bool,
    /// The section whose heading is the next level up.
    pub parent: Option<usize>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Note {
    /// Empty above the first heading.
    pub heading: String,
    /// On one line.
    pub text: String,
    /// Its paragraphs and the items of its lists.
    #[serde(skip)]
    pub rules: Vec<String>,
}

/// `CTXD_NOTES`, else the backend's file, else `.ctxd/notes.md` here or above in the same repository.
pub fn locate(database: &Database) -> Option<PathBuf> {
    let in_project = || {
        let here = std::env::current_dir().ok()?;
        let depth = here.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
        let mut places =
            here.ancestors().take(depth + 1).map(|folder| folder.join(".ctxd/notes.md"));
        places.find(|path| path.symlink_metadata().is_ok())
    };
    let chosen = variable("CTXD_NOTES").map(PathBuf::from);
    chosen.or_else(|| database.traits().notes.clone()).or_else(in_project)
}

impl Notes {
    /// A file that cannot be read costs only the notes.
    pub fn load(path: Option<&Path>) -> Self {
        match path.map(read).transpose() {
            Ok(text) => {
                let (text, file) = (text.unwrap_or_default(), path.unwrap_or(Path::new("")));
                Self { sections: parse(&text), sql_blocks: sql_blocks(&text, file), problem: None }
            }
            Err(error) => Self {
                sections: Vec::new(),
                sql_blocks: Vec::new(),
                problem: Some(format!(
                    "the team's notes are left out: {}",
                    one_line(&error.to_string())
                )),
            },
        }
    }

    /// The notes on `tables`, as `[schema, name]` or `[name]`, or on a column among `words`.
    /// Those on a column that goes unmentioned come last.
    pub fn on(&self, tables: &[Vec<String>], words: &HashSet<String>) -> Vec<&Note> {
        let is_table = |parts: &[String]| {
            tables.iter().any(|table| table.ends_with(parts) || parts.ends_with(table))
        };
        // Whether a section applies, and if so whether it is about a column that goes unmentioned.
        let mut applies: Vec<Option<bool>> = Vec::new();
        for section in &self.sections {
            let own = section.names.iter().filter_map(|parts| match parts.as_slice() {
                parts if is_table(parts) => Some(false),
                [table @ .., column] if !table.is_empty() => {
                    is_table(table).then(|| !words.contains(column))
                }
                [column]
                    if section.is_code
                        && section.parent.is_none_or(|it| !self.sections[it].is_code) =>
                {
                    (words.contains(column) && !tables.is_empty()).then_some(false)
                }
                _ => None,
            });
            let inherited = section.parent.and_then(|parent| applies[parent]);
            applies.push(own.min().or(inherited));
        }
        let mut found: Vec<_> = applies.into_iter().zip(&self.sections).collect();
        found.retain(|(applies, section)| applies.is_some() && !section.note.text.is_empty());
        found.sort_by_key(|(applies, _)| *applies);
        found.into_iter().map(|(_, section)| &section.note).collect()
    }
}

fn read(path: &Path) -> Result<String> {
    // Opening a FIFO would wait for a writer.
    if !path.metadata().cannot("read", path)?.is_file() {
        return Err(Error::usage(format!("{} is not a file", path.display())));
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .cannot("read", path)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        let message = format!("{} is larger than {}", path.display(), size(MAX_FILE_BYTES));
        return Err(Error::new(ErrorCode::Limit, message));
    }
    let text = decode(&bytes, None).0.filter(|text| !text.contains('\0'));
    let text = text
        .ok_or_else(|| Error::usage(format!("{} is not text; save it as UTF-8", path.display())))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

fn parse(text: &str) -> Vec<Section> {
    let mut sections = vec![Section::default()];
    // The sections that the next heading may fall under, each with its level.
    let mut open = Vec::new();
    let (mut body_start, mut rule_end) = (0, 0);
    let flat =
        |body: &str| one_line(&Vec::from_iter(body.split_whitespace()).join(" ")).into_owned();
    for (event, span) in Parser::new(text).into_offset_iter() {
        let last = sections.len() - 1;
        if let Event::Start(Tag::Paragraph | Tag::Item | Tag::CodeBlock(_)) = event
            && span.start >= rule_end
        {
            rule_end = span.end;
            sections[last].note.rules.push(text[span.clone()].to_owned());
        }
        if matches!(event, Event::Start(Tag::CodeBlock(_)))
            && text[span.clone()].to_lowercase().contains(" view ")
        {
            // The heading over a definition names that, and no table that is gone.
            sections[last].is_code = false;
        }
        let Event::Start(Tag::Heading { level, .. }) = event else { continue };
        sections[last].note.text = flat(&text[body_start..span.start]);
        body_start = span.end;
        open.retain(|&(above, _)| above < level);
        let written = text[span].lines().next().unwrap_or_default().trim().trim_matches('#').trim();
        let (names, is_code) = names(written);
        let (heading, parent) = (flat(&written.replace('`', "")), open.last().map(|&(_, at)| at));
        open.push((level, sections.len()));
        sections.push(Section {
            note: Note { heading, ..Note::default() },
            names,
            is_code,
            parent,
        });
    }
    let last = sections.len() - 1;
    sections[last].note.text = flat(&text[body_start..]);
    sections
}

fn sql_blocks(text: &str, file: &Path) -> Vec<SqlBlock> {
    let (mut blocks, mut open) = (Vec::new(), None);
    let (mut line, mut counted) = (1, 0);
    for (event, span) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                line += text[counted..span.start].matches('\n').count();
                counted = span.start;
                let is_sql =
                    language.split(' ').next().is_some_and(|it| it.eq_ignore_ascii_case("sql"));
                let file = file.display().to_string();
                open = is_sql.then(|| SqlBlock { text: String::new(), file, line: line + 1 });
            }
            Event::Text(part) if let Some(block) = &mut open => block.text += &part,
            Event::End(TagEnd::CodeBlock) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}

/// The names in a heading, and whether they are written as code is.
fn names(heading: &str) -> (Vec<Vec<String>>, bool) {
    let split = |name: &str| {
        let name = name.replace(['"', '\\'], "").to_lowercase();
        Vec::from_iter(name.trim_matches([' ', '*', ':']).split('.').map(str::to_owned))
    };
    if heading.contains('`') {
        return (heading.split('`').skip(1).step_by(2).map(split).collect(), true);
    }
    // `Table: invoice (one row a sale)` and `invoice table` both name `invoice`.
    let head = heading.split(['(', '—', '–']).next().unwrap_or_default().trim();
    let head = ["Table:", "Table ", "Column:", "Column "]
        .iter()
        .find_map(|word| head.strip_prefix(word))
        .unwrap_or(head);
    let head = head.split(':').next().unwrap_or_default().trim_end_matches(" table");
    let listed = head.replace(" and ", ",");
    let listed: Vec<&str> =
        listed.split([',', '/']).map(str::trim).filter(|it| !it.is_empty()).collect();
    let is_code = |name: &&str| {
        let is_word = name.chars().all(|c| c.is_alphanumeric() || "_.\"\\".contains(c));
        is_word
            && !name.starts_with(|c: char| c.is_ascii_digit())
            && (name.trim_end_matches('.').contains(['_', '.'])
                || name.chars().any(char::is_lowercase)
                    && **name == name.to_lowercase()
                    && !TOPICS.contains(name))
    };
    (listed.iter().copied().map(split).collect(), !listed.is_empty() && listed.iter().all(is_code))
}
