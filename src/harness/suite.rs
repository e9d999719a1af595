//! A suite: questions about documents or tables, each with a way to compute its answer.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize};

use super::document::{self, FORMAT};
use super::generate::Recipe;
use super::grade::Grade;
use super::{digest, failure};
use crate::error::Result;

const MAX_QUESTIONS: usize = 1000;
const MAX_GOLD_QUERIES: usize = 256;
const MAX_FILES: usize = 100;
const MAX_LOAD_MIB: u64 = 256;
const MAX_FILE_MIB: u64 = 64;
const PLAIN: &str = "must be 1 to 64 letters, digits, `-` or `_`, and not start with `-`";
/// What a trial calls the team's notes.
pub const NOTES: &str = "notes.md";

/// A suite as it is written.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SuiteFile {
    format: u32,
    name: String,
    folder: Option<String>,
    #[serde(skip_serializing)]
    generate: Option<Recipe>,
    #[serde(skip_serializing)]
    pub business: Option<Business>,
    tables: Option<Sources>,
    #[serde(default, rename = "question")]
    questions: Vec<Question>,
}

/// The recipe of a generated suite on tables.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Business {
    pub accounts: u32,
    pub seed: u64,
}

/// Overrides for a suite that is a `business` recipe.
#[derive(Clone, Copy)]
pub struct Variation {
    pub accounts: Option<u32>,
    pub seed: Option<u64>,
}

/// Paths from the suite's own folder.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Sources {
    pub load: Option<PathBuf>,
    pub notes: Option<PathBuf>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<PathBuf>,
}

pub struct Suite {
    pub name: String,
    pub subject: Subject,
    pub questions: Vec<Question>,
    /// The plans that a generated suite comes with.
    pub plans: Option<String>,
    pub digest: String,
}

pub enum Subject {
    Documents {
        /// The name that the corpus is stored under, and so the first component of every path.
        folder: String,
        /// Makes the corpus when none is given.
        generate: Option<Recipe>,
    },
    Tables(Tables),
}

pub struct Tables {
    /// The SQL that fills an empty database.
    pub load: Option<String>,
    /// What each trial finds in its working directory, by name. The notes are among them.
    pub files: Vec<(String, Vec<u8>)>,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Simple,
    Middle,
    Complex,
}

impl Tier {
    pub fn name(self) -> &'static str {
        match self {
            Self::Simple => "simple",
            Self::Middle => "middle",
            Self::Complex => "complex",
        }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub id: String,
    pub tier: Tier,
    /// Kinds of question that the report counts apart.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    pub text: String,
    pub grade: Grade,
    /// How far a number may be from the expected one.
    #[serde(default)]
    pub tolerance: f64,
    pub rubric: Option<String>,
    /// On documents: a command that prints the answer.
    pub expect: Option<String>,
    /// On documents: a command that lists the files that the answer rests on, one a line.
    pub reads: Option<String>,
    /// On tables: queries, the result of any of which is a right answer.
    #[serde(default, deserialize_with = "one_or_several")]
    pub gold: Vec<String>,
}

fn one_or_several<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a query, or a list of queries")]
    enum Gold {
        One(String),
        Several(Vec<String>),
    }
    Ok(match Gold::deserialize(source)? {
        Gold::One(query) => vec![query],
        Gold::Several(queries) => queries,
    })
}

impl SuiteFile {
    pub fn on_tables(name: &str, sources: Sources, questions: Vec<Question>) -> Result<String> {
        let file = Self {
            format: FORMAT,
            name: name.to_owned(),
            folder: None,
            generate: None,
            business: None,
            tables: Some(sources),
            questions,
        };
        toml::to_string_pretty(&file)
            .map_err(|cause| failure(format!("cannot write the suite: {cause}")))
    }

    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let file: Self = document::parse(text, path)?;
        file.check().map_err(|reason| document::invalid(path, &reason))?;
        Ok(file)
    }

    fn check(&self) -> Result<(), String> {
        match (&self.folder, &self.tables, self.business) {
            (Some(folder), None, None) if !is_plain(folder) => {
                return Err(format!("`folder` {PLAIN}"));
            }
            (Some(_), None, None) => {}
            (None, ..) if self.generate.is_some() => return Err("`generate` needs `folder`".into()),
            (None, Some(sources), None) if sources.files.len() > MAX_FILES => {
                return Err(format!("a suite has at most {MAX_FILES} `files`"));
            }
            (None, Some(_), None) => {}
            (None, None, Some(_)) if self.questions.is_empty() => return Ok(()),
            (None, None, Some(_)) => return Err("`business` brings its own questions".into()),
            _ => return Err("a suite has one of `folder`, `tables` and `business`".into()),
        }
        if !(1..=MAX_QUESTIONS).contains(&self.questions.len()) {
            return Err(format!("a suite has 1 to {MAX_QUESTIONS} questions"));
        }
        let mut seen = HashSet::new();
        for question @ Question { id, .. } in &self.questions {
            if !is_plain(id) {
                return Err(format!("the id {id:?} {PLAIN}"));
            } else if !seen.insert(id) {
                return Err(format!("two questions have the id {id}"));
            }
            question.check(self.tables.is_some()).map_err(|reason| format!("{id}: {reason}"))?;
        }
        Ok(())
    }

    /// `read` gives a file that the suite names, of at most so many MiB.
    pub fn resolve(
        self,
        text: &str,
        path: &Path,
        read: impl Fn(&Path, u64) -> Result<Vec<u8>>,
    ) -> Result<Suite> {
        let mut digests = text.to_owned();
        let mut read =
            |name: &Path, mib| read(name, mib).inspect(|bytes| digests += &digest(bytes));
        let subject = match self.tables {
            None => Subject::Documents {
                folder: self.folder.unwrap_or_default(),
                generate: self.generate,
            },
            Some(sources) => {
                let load =
                    sources.load.map(|name| document::text(read(&name, MAX_LOAD_MIB)?, &name));
                let name =
                    |file: &PathBuf| file.file_name().unwrap_or_default().display().to_string();
                let notes = sources.notes.iter().map(|file| (NOTES.to_owned(), file));
                let mut files: Vec<(String, Vec<u8>)> = Vec::new();
                for (name, file) in notes.chain(sources.files.iter().map(|file| (name(file), file)))
                {
                    if files.iter().any(|(taken, _)| *taken == name) {
                        return Err(document::invalid(
                            path,
                            &format!("two files are named {name}"),
                        ));
                    }
                    files.push((name, read(file, MAX_FILE_MIB)?));
                }
                Subject::Tables(Tables { load: load.transpose()?, files })
            }
        };
        let (name, questions) = (self.name, self.questions);
        Ok(Suite { name, subject, questions, plans: None, digest: digest(digests) })
    }
}

impl Question {
    fn check(&self, on_tables: bool) -> Result<(), String> {
        let has_command = self.expect.is_some() || self.reads.is_some();
        let fits_tables = !has_command && (1..=MAX_GOLD_QUERIES).contains(&self.gold.len());
        let fits_documents = self.expect.is_some() && self.gold.is_empty();
        Err(if (self.grade == Grade::Rubric) != self.rubric.is_some() {
            "`rubric` and `grade = \"rubric\"` go together".into()
        } else if on_tables && !fits_tables {
            format!(
                "a question on tables has 1 to {MAX_GOLD_QUERIES} `gold` queries, and no `expect` or `reads`"
            )
        } else if !on_tables && !fits_documents {
            "a question on documents has `expect`, and no `gold`".into()
        } else if !(0.0..f64::INFINITY).contains(&self.tolerance) {
            "`tolerance` must be 0 or more".into()
        } else if self.tolerance > 0.0 && !self.grade.compares_numbers() {
            "`tolerance` is for the grades number, table and file".into()
        } else if let Some(tag) = self.tags.iter().find(|tag| !is_plain(tag)) {
            format!("the tag {tag:?} {PLAIN}")
        } else {
            return Ok(());
        })
    }
}

impl Tables {
    pub fn has_notes(&self) -> bool {
        self.files.iter().any(|(name, _)| name == NOTES)
    }
}

pub fn is_plain(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && !name.starts_with('-')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

#[cfg(test)]
mod tests {
    use proptest::test_runner::TestRunner;

    use super::*;

    #[test]
    fn any_text_and_command_survive_parsing() {
        let property = |(text, expect): (String, String)| {
            let question = toml::toml! {
                id = "q" tier = "simple" grade = "set" text = (text.clone()) expect = (expect.clone())
            };
            let file = format!("format = 1\nname = 'n'\nfolder = 'F'\n[[question]]\n{question}");
            let question = &SuiteFile::parse(&file, Path::new("s.toml")).unwrap().questions[0];
            assert_eq!((&question.text, &question.expect), (&text, &Some(expect)));
            assert!(SuiteFile::parse(&format!("{file}{text}?"), Path::new("s.toml")).is_err());
            Ok(())
        };
        TestRunner::deterministic().run(&("[^#]*", ".*"), property).unwrap();
    }
}
