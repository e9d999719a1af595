//! `grep`: the server picks the blocks that may match, and the regex runs here.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use tokio_postgres::types::Type;
use unicode_normalization::UnicodeNormalization;

use super::answer::{Completion, Found, Stop};
use super::brief::BRIEF_BYTES;
use super::finder::{Block, Finder, has_match};
use super::hit::{Hit, Receiver};
use super::matching::{Matching, Show};
use super::near_words::words_of;
use super::pattern::Pattern;
use super::remark::Remark;
use super::unsearched::Unsearched;
use super::wrapped::Wrapped;
use crate::corpus::globs::FileFilter;
use crate::corpus::index::Literals;
use crate::corpus::{CorpusPath, Reader, sql};
use crate::error::{Error, ErrorCode, Result};
use crate::hint::CorpusHint;

const MAX_CONTEXT_LINES: usize = 10_000;

impl Matching<'_> {
    /// Fetches what may match, and what `wrapped` may find, in one pass over the signatures.
    fn statement(&self, literals: &Literals, wrapped: Option<&Wrapped>) -> String {
        let statement = match self.needs_whole_files() {
            true => sql!("candidate_files"),
            false => sql!("candidate_blocks"),
        };
        match wrapped.map(Wrapped::literals) {
            _ if self.pattern.multiline => return literals.fill_in_for_files(statement),
            Some(loose) if loose != *literals => literals.fill_in_or_prose(&loose, statement),
            _ => literals.fill_in(statement),
        }
        .replace("{file_test}", "true")
    }
}

impl Reader {
    /// Passes each hit to `receiver` in path order, holding at most one file in memory.
    pub async fn grep(
        &self,
        request: &Matching<'_>,
        receiver: &mut Receiver<'_>,
    ) -> Result<Found<Completion>> {
        let Matching { pattern, prefix, show, limit, .. } = request;
        if matches!(*show, Show::Lines { before, after } if before.max(after) > MAX_CONTEXT_LINES) {
            return Err(Error::new(
                ErrorCode::Limit,
                format!("over {MAX_CONTEXT_LINES} lines of context"),
            )
            .with_hint(CorpusHint::FilesThenRead));
        }
        let matcher = pattern.compile()?;
        let filter = FileFilter::new(request.globs, prefix)?;
        let literals = pattern.literals();
        let mut wrapped = Wrapped::new(pattern);
        let statement = request.statement(&literals, wrapped.as_ref());
        let parameters =
            [(&prefix.as_str() as _, Type::TEXT), (filter.endings() as _, Type::TEXT_ARRAY)];
        let selects = [(sql!("unsearched"), &parameters[..1]), (&statement, &parameters)];
        let mut rows = self.several(&selects).await?;
        let unsearched = Unsearched::read(&mut rows, &filter).await?;

        // Signatures ignore ASCII case, so a line that differs only in that is among these rows.
        let caseless =
            LazyLock::new(|| Pattern { ignore_case: true, ..pattern.clone() }.compile().ok());
        let try_caseless = !pattern.ignore_case && literals != Literals::Unknown;
        let mut caseless_path: Option<String> = None;
        let mut bytes = 0;
        let mut receive = |hit: &Hit<'_>| {
            bytes += if request.is_brief { hit.to_string().len() + 1 } else { 0 };
            if bytes > BRIEF_BYTES { ControlFlow::Break(()) } else { receiver(hit) }
        };
        let mut finder = Finder::new(&matcher, request, &mut receive);
        let mut searched = false;
        while finder.out.stopped_by.is_none()
            && let Some(row) = rows.next().await?
        {
            let (path, text) = (row.get("path")?, row.get("text")?);
            if !filter.admits(path) {
                continue;
            }
            searched = true;
            let first_line = row.get::<i32>("first_line")? as u64;
            let is_extracted = row.get::<Option<&str>>("extracted_from")?.is_some();
            finder.push(Block { path, is_extracted, pages: row.get("pages")?, first_line, text });
            if let Some(wrapped) = &mut wrapped {
                wrapped.look(&matcher, path, first_line, text);
            }
            let needs_example = try_caseless && finder.out.taken == 0 && caseless_path.is_none();
            if needs_example && caseless.as_ref().is_some_and(|matcher| has_match(matcher, text)) {
                caseless_path = Some(path.to_owned());
            }
        }
        finder.end_file();

        let completion = finder.out.stopped_by.into();
        let mut answer = self.found(completion, &rows.folders, prefix).await;
        let (is_miss, wrapped) = (finder.out.taken == 0, wrapped.and_then(Wrapped::note));
        let mut notes = Vec::from_iter(limit.note(completion));
        if is_miss && wrapped.is_none() && !rows.folders.is_empty() {
            if !searched && !unsearched.lies_below(prefix) {
                self.check_exists(prefix, &rows.folders).await?;
            }
            notes.push(match caseless_path {
                Some(path) => Remark::MatchesCaseless { path },
                None => self.advice(request).await?,
            });
        }
        notes.extend(wrapped.into_iter().chain(finder.notes()));
        if bytes > BRIEF_BYTES {
            answer.result = Some(Stop::Limit).into();
            notes.push(Remark::BriefStopped);
        }
        // First, since they may be the whole reason for a miss.
        unsearched.disclose(is_miss, &mut answer.result, &mut answer.remarks);
        answer.remarks.notes.extend(notes);
        Ok(answer)
    }

    /// Whether the pattern matches with its accents composed, if they were not, or else apart.
    async fn matches_respelled(&self, pattern: &Pattern, prefix: &CorpusPath) -> Result<bool> {
        let typed = &pattern.text;
        let is_composed = typed.nfc().eq(typed.chars());
        let text = if is_composed { typed.nfd().collect() } else { typed.nfc().collect() };
        let respelled = Pattern { text, ..pattern.clone() };
        let Ok(matcher) = respelled.compile() else { return Ok(false) };
        let statement = respelled.literals().fill_in(sql!("sample_blocks"));
        let rows = self.rows(&statement, &[(&prefix.as_str(), Type::TEXT)]).await?.all().await?;
        Ok(rows.iter().any(|row| row.at(0).is_ok_and(|text| has_match(&matcher, text))))
    }

    async fn advice(
        &self,
        Matching { pattern, prefix, globs, .. }: &Matching<'_>,
    ) -> Result<Remark> {
        if !pattern.fixed && pattern.text.contains(r"\|") {
            return Ok(Remark::EscapedBar);
        }
        let has_accents = pattern.text.nfc().ne(pattern.text.nfd());
        if has_accents && self.matches_respelled(pattern, prefix).await? {
            return Ok(Remark::OtherNormalization);
        }
        let near = self.near_words(&words_of(&pattern.text), prefix).await?;
        Ok(if !near.is_empty() {
            Remark::NearWords(near)
        } else if !globs.is_empty() {
            Remark::NoMatchInGlobs
        } else {
            Remark::NoMatch
        })
    }
}
