//! `report`, and a `query` of several statements that starts one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::query::{Answered, Query};
use crate::control::{Call, blocking};
use crate::db::Database;
use crate::error::{Error, IoContext, Result};
use crate::query::{Delivery, Outcome};
use crate::report::{self, Difference, Document, Fresh, OutputFile, html};
use crate::sql::{Outline, variable_names};
use crate::table::scratch::Scratch;
use crate::table::slice::{Destination, Format, Options};
use crate::text::{listing, one_line};

/// Runs every block of a report under one snapshot.
pub struct Report {
    document: Document,
    /// With links followed. The report reads no file outside it.
    folder: PathBuf,
    /// Values in place of the front matter's.
    given: BTreeMap<String, String>,
    action: Action,
    /// Whether it was made from a script, and so has no lines yet that an error could name.
    is_draft: bool,
    /// The limits, the checks and the notes. The report supplies the rest.
    settings: Query,
}

/// What to do with the results.
pub enum Purpose {
    Update,
    /// Markdown or HTML, by its extension.
    WriteTo(PathBuf),
    Check,
}

enum Action {
    Markdown(OutputFile),
    Html(OutputFile),
    Check,
}

pub struct ReportOutcome {
    /// The file that was written or checked.
    pub path: PathBuf,
    /// Each with the line of its block.
    pub results: Vec<(usize, Outcome)>,
    /// Only from a check.
    pub differences: Option<Vec<Difference>>,
    pub elapsed: Duration,
}

impl Report {
    /// It takes `variables` and `output.force` from `settings`.
    pub fn open(path: &Path, purpose: Purpose, settings: Query, call: &Call) -> Result<Self> {
        let document = Document::parse(report::read(path)?, path)?;
        let mut given = BTreeMap::new();
        let action = match purpose {
            Purpose::Update => Action::Markdown(OutputFile::in_place(path, &document.text, call)?),
            Purpose::WriteTo(out) => {
                Action::write_to(&out, &document, settings.output.force, call)?
            }
            Purpose::Check => {
                // The stored rows are the answer for the values that their run was given.
                let stored = document.blocks.iter().flat_map(|block| &block.results);
                given.extend(stored.flat_map(|result| result.marker.given.clone()));
                Action::Check
            }
        };
        refuse_unused(&settings.variables, &document.sql())?;
        given.extend(settings.variables.clone());
        let mut folder = path.canonicalize().cannot("read", path)?;
        folder.pop();
        Ok(Self { document, folder, given, action, is_draft: false, settings })
    }

    /// `None` unless `query` sends several statements to a Markdown file.
    pub fn drafted(query: &Query, call: &Call) -> Result<Option<Self>> {
        let Destination::File(path) = &query.output.destination else { return Ok(None) };
        let format = query.output.format.or_else(|| Format::of(path).ok());
        let outline = Outline::of(&query.sql);
        if format != Some(Format::Markdown) || outline.statements.len() < 2 {
            return Ok(None);
        }
        if !query.parameters.is_empty() {
            return Err(Error::usage("a report holds its values by name, and -p gives them none")
                .with_hint("write :name in the SQL, and pass -v name=VALUE"));
        }
        let folder = report::folder_of(path, call)?;
        let text = report::draft(&outline, &query.variables, &query.files, &folder)?;
        let document = Document::parse(text, path)?;
        let action = Action::markdown(path, &document, query.output.force, call)?;
        Ok(Some(Self {
            document,
            folder,
            given: BTreeMap::new(),
            action,
            is_draft: true,
            settings: query.clone(),
        }))
    }

    /// With no `database` it runs on the report's files. On any failure nothing is written.
    pub async fn run(self, database: Option<&Database>, call: &Call) -> Result<ReportOutcome> {
        let (started, time) = (Instant::now(), Timestamp::now());
        let (query, blocks) = (self.query()?, self.document.blocks_of_statements());
        let outcomes = self.outcomes(&query, &blocks, database, call).await?;
        let fresh = blocks.iter().zip(&outcomes).map(|(&block, outcome)| {
            let Delivery::Excerpt(excerpt) = &outcome.result.delivery else {
                unreachable!("the query's destination is an excerpt")
            };
            let used = variable_names(&self.document.blocks[block].sql);
            let variables = query.variables.iter().filter(|(name, _)| used.contains(name.as_str()));
            Fresh { block, outcome, excerpt, variables: variables.collect() }
        });
        let (fresh, document) = (Vec::from_iter(fresh), &self.document);
        let updated =
            || Document::parse(document.with_results(&fresh, time, &self.given), &document.path);
        let lines_in = |it: &Document| Vec::from_iter(blocks.iter().map(|&at| it.blocks[at].line));
        let (mut lines, mut differences) = (lines_in(document), None);
        let path = match self.action {
            Action::Check => {
                differences = Some(report::differences(document, &fresh));
                document.path.clone()
            }
            Action::Markdown(file) => {
                let updated = updated()?;
                lines = lines_in(&updated);
                write(file, updated.text, call).await?
            }
            Action::Html(file) => {
                write(file, html::page(document, &updated()?, &fresh)?, call).await?
            }
        };
        let results = lines.into_iter().zip(outcomes).collect();
        Ok(ReportOutcome { path, results, differences, elapsed: started.elapsed() })
    }

    fn query(&self) -> Result<Query> {
        let front_matter = &self.document.front_matter;
        let mut variables = BTreeMap::from_iter(front_matter.variables.clone());
        variables.extend(self.given.clone());
        let table =
            |(head, path): &(String, String)| report::locate_table(head, path, &self.folder);
        let output = Options { destination: Destination::Excerpt, ..self.settings.output.clone() };
        Ok(Query {
            sql: self.document.sql(),
            variables: variables.into_iter().collect(),
            files: front_matter.with.iter().map(table).collect::<Result<_>>()?,
            snapshot: true,
            names_types: false,
            output,
            ..self.settings.clone()
        })
    }

    /// One for each of `blocks`, or the first failure.
    async fn outcomes(
        &self,
        query: &Query,
        blocks: &[usize],
        database: Option<&Database>,
        call: &Call,
    ) -> Result<Vec<Outcome>> {
        let answered = match database {
            Some(database) => query.answer(database, call).await?,
            None => query.answer_locally(&Scratch::default(), call).await?,
        };
        let results = match answered {
            Answered::One(outcome) => return Ok(vec![*outcome]),
            Answered::Several(results) => results.items.into_iter().map(|item| item.result),
        };
        let blame = |error: Error, at: usize| match self.is_draft {
            true => error.with_detail(format!("that is statement {}; nothing was written", at + 1)),
            false => self.document.blame(&self.document.blocks[blocks[at]], error),
        };
        results.enumerate().map(|(at, result)| result.map_err(|error| blame(error, at))).collect()
    }
}

impl Action {
    fn write_to(path: &Path, document: &Document, force: bool, call: &Call) -> Result<Self> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "md" | "markdown" => Self::markdown(path, document, force, call),
            "html" | "htm" => {
                OutputFile::claim(path, force, html::is_unedited, call).map(Self::Html)
            }
            _ => Err(Error::usage(format!("{} names neither Markdown nor HTML", path.display()))
                .with_hint("end the name with .md or .html")),
        }
    }

    /// It may replace a report that differs from `document` only in its results.
    fn markdown(path: &Path, document: &Document, force: bool, call: &Call) -> Result<Self> {
        let has_same_prose = |found: &str| {
            Document::parse(found.to_owned(), path).is_ok_and(|it| it.prose() == document.prose())
        };
        OutputFile::claim(path, force, has_same_prose, call).map(Self::Markdown)
    }
}

async fn write(file: OutputFile, text: String, call: &Call) -> Result<PathBuf> {
    call.check()?;
    blocking(move || file.write(&text)).await
}

/// With a misspelt name, the report would quietly run with its old value.
fn refuse_unused(given: &[(String, String)], sql: &str) -> Result<()> {
    let used = variable_names(sql);
    let Some((name, _)) = given.iter().find(|(name, _)| !used.contains(name.as_str())) else {
        return Ok(());
    };
    let hint = match used.len() {
        0 => "leave it out, since the report has no variables".to_owned(),
        names => format!("its variables are {}", listing(used, names)),
    };
    Err(Error::usage(format!("no block of the report uses :{}", one_line(name))).with_hint(hint))
}
