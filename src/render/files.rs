//! What goes beside the text of a `files` verb.

use serde::{Serialize, Serializer};

use super::Voice;
use super::hint::corpus::{command, stale_lines, verb};
use crate::corpus::files::{Answer, Remark, Remarks};
use crate::corpus::page_list;
use crate::corpus::skipped::Reason;
use crate::hint::{CorpusHint, Hint};
use crate::text::{count, shell_word, size};

impl Remarks {
    /// A line each.
    pub(crate) fn text(&self, voice: Voice) -> Vec<String> {
        let notes = self.notes.iter().map(|remark| remark.text(voice));
        notes.chain(stale_lines(&self.stale, voice)).collect()
    }
}

impl Answer {
    /// What a reader should know besides the result: that it was cut, that a copy may be stale, or
    /// what to try after no match. The wording may change.
    pub fn remarks(&self) -> Vec<String> {
        self.remarks.text(Voice::Library)
    }
}

impl Remark {
    fn text(&self, voice: Voice) -> String {
        let verb = |name| verb(voice, name);
        match self {
            Self::NoFolders(hint) => hint.text(voice),
            Self::StaleStandby(stale) => stale.caution(),

            Self::StoppedAtLimit(limit) if voice == Voice::Flags => format!(
                "incomplete: stopped at --limit {limit}, and there is more; narrow it down, or pass --limit 0"
            ),
            Self::StoppedAtLimit(limit) => {
                format!("incomplete: stopped after {limit}, and there is more; narrow it down")
            }
            Self::StoppedAtBytes(bytes) => {
                format!("incomplete: stopped after {} of matches; narrow it down", size(*bytes))
            }
            Self::BriefStopped => {
                "incomplete: a first look stops here, and there is more; narrow it down".into()
            }
            Self::BriefOmitted { lines } => {
                format!("a first look, without {lines} more lines; name a path to see more of it")
            }
            Self::LinesCut(lines) => format!(
                "cut {} short at …; {} shows a line whole",
                count(*lines, "line"),
                voice.either("`files read-lines`", "max_columns 0")
            ),
            Self::IndexIsBehind { files, database } => {
                let index = command(voice, "folders index", database);
                format!(
                    "incomplete: the word index still lacks {}, which grep does cover{}",
                    count(*files, "file"),
                    voice.either(format!("; the tracker or {index} finishes it").as_str(), "")
                )
            }
            Self::NotSearched { reason: Reason::Binary, documents } => format!(
                "{} not searched (not extracted): {documents}; {}",
                count(documents.count, "document"),
                Hint::from(CorpusHint::Extract).text(voice)
            ),
            Self::NotSearched { reason, documents } => {
                format!(
                    "{} not searched ({reason}): {documents}",
                    count(documents.count, "document")
                )
            }
            Self::PartlySearched(documents) => {
                format!("parts of {} not searched: {documents}", count(documents.count, "document"))
            }
            Self::Pictures(documents) => format!(
                "words in the pictures of {} are not searched: {documents}",
                count(documents.count, "document")
            ),

            Self::NoFileMatches => {
                "no file matches; `*` stays within one name, and `**/` spans directories".into()
            }
            Self::NoHeadings => format!("no headings here; {} lists the files", verb("tree")),
            Self::NoMatch => format!(
                "no match; try other words: {} matches their stems, and {} lists headings",
                verb("search"),
                verb("outline")
            ),
            Self::NoMatchInGlobs => format!(
                "no match; try without {}, or see what it selects with {}",
                voice.either("--glob", "globs"),
                verb("glob")
            ),
            Self::EscapedBar => {
                r"no match; `\|` is a literal bar here, and `a|b` means either".into()
            }
            Self::MatchesCaseless { path } => format!(
                "no match; with {} it matches in {path}",
                voice.either("-i", "(?i) before the regex")
            ),
            Self::OtherNormalization => format!(
                "no match, but the text is stored with its accents in another Unicode form; {} finds both",
                verb("search")
            ),
            Self::NearWords(near) => format!("no match; near words: {}", near.join(", ")),
            Self::Wrapped { files, first, regex } => format!(
                "not shown: the phrase also wraps over two lines in {}, first at {first}; find it with {}",
                count(*files, "file"),
                voice.either(
                    format!("-U {}", shell_word(regex)),
                    format!("multiline and the regex {regex}")
                )
            ),
            Self::OnlyStopWords => format!(
                "words this common are not indexed; use {}",
                voice.either("`files grep -w`", &verb("grep"))
            ),
            Self::NotIndexed { words, near } => {
                let advice = match near.as_slice() {
                    [] => format!("{} also finds parts of words", verb("grep")),
                    near => format!("near words: {}", near.join(", ")),
                };
                format!("not in the word index: {}; {advice}", words.join(", "))
            }
            Self::RuledOut { files, phrase, is_required } => {
                let why = if *is_required { "without" } else { "with" };
                format!("left out {} {why} \"{phrase}\"", count(*files, "file"))
            }

            Self::OnlyContext { path } => format!(
                "{path} has no headings that are read here, so this is only context and not a section"
            ),
            Self::EndsAt { path, lines } => format!("{path} has {}", count(*lines, "line")),
            Self::Extracted { format, shown, total, textless } => {
                let mut text = format!("text extracted from {format}");
                if !shown.is_empty() {
                    text += &format!(", {} of {total}", page_list(shown));
                }
                if !textless.is_empty() {
                    let pages = page_list(textless);
                    text += &format!("; no text on {pages}, which may be blank or scanned");
                }
                text
            }
        }
    }
}

impl Serialize for Remark {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.text(Voice::Flags).serialize(serializer)
    }
}
