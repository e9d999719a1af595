//! The wording of the hints about tracked folders.

use super::user_runs;
use crate::corpus::MAX_NAME_BYTES;
use crate::hint::ChosenBy;
use crate::hint::CorpusHint;
use crate::render::Voice;
use crate::text::{count, shell_word};

impl CorpusHint {
    pub(super) fn text(&self, voice: Voice) -> String {
        let either = |flags: &str, otherwise: &str| voice.either(flags, otherwise).to_owned();
        let command = |arguments: &str, named: &Option<String>| match named {
            Some(name) if voice == Voice::Flags => {
                user_runs(voice, &format!("{arguments} -d {}", shell_word(name)))
            }
            _ => user_runs(voice, arguments),
        };
        let remove =
            |name: &str, named| command(&format!("folders remove {}", shell_word(name)), named);
        let verb = |name: &str| match voice {
            Voice::Flags => format!("`files {name}`"),
            Voice::Tools => format!("files_{name}"),
            Voice::Library => name.to_owned(),
        };
        let (ls, grep) = (verb("ls"), verb("grep"));
        match self {
            Self::Init(named) => format!("set it up with {}", command("init", named)),
            Self::NothingTrackedHere(chosen_by) => match voice {
                Voice::Flags => format!(
                    "no folder is tracked in it, and {chosen_by} chose it; name the database that holds them, as in -d ctxfs for the local one"
                ),
                _ => "no folder is tracked in it; ask the user which database holds them".into(),
            },
            Self::Upgrade(named) => format!("upgrade it with {}", command("init", named)),
            Self::Extract => format!(
                "to extract documents, add the folder again, under the same name and options, with {}",
                command("folders add PATH", &None)
            ),
            Self::NothingTracked(named) => format!(
                "no folder is tracked yet; add one with {}",
                command("folders add PATH", named)
            ),
            Self::NothingTrackedNorInitialized => format!(
                "no folder is tracked yet; run `ctxd-skill init`, then add one with {}",
                command("folders add PATH", &None)
            ),
            Self::TrackedElsewhere { asked, chosen_by, reference } => {
                let value = match chosen_by {
                    // The variable may hold a password, which its name does not.
                    ChosenBy::Variable(name) => format!("\"${name}\""),
                    _ => shell_word(reference).into_owned(),
                };
                either(
                    &format!(
                        "{asked} chose this database, but tracked folders are in another: pass -d {value}"
                    ),
                    &format!("tracked folders are in another database, which {ls} and {grep} read"),
                )
            }
            Self::NearestFolder(name, named) => {
                format!("did you mean {name}? See {}", command("folders list", named))
            }
            Self::FolderName => {
                format!(
                    "give --name up to {MAX_NAME_BYTES} bytes, with no / or : and no leading . or -"
                )
            }
            Self::OtherHome => {
                "run the command there, or add your copy under another --name".into()
            }
            Self::NameTaken(name, named) => {
                format!("choose another --name, or first run {}", remove(name, named))
            }
            Self::ForceRemoval => "pass --force to delete its copy all the same".into(),
            Self::FolderGone(name, named) => format!(
                "the stored copy is kept; bring the folder back, or drop the copy with {}",
                remove(name, named)
            ),
            Self::TrackOneFile => {
                "add the folder that holds it, with --only NAME to store just that file".into()
            }
            Self::NegatedRule => {
                "leave files out with --exclude, and bring them back with --include".into()
            }
            Self::TrackerRuns => {
                "see `ctxd-skill tracker status`, or end it with `ctxd-skill tracker stop`".into()
            }
            Self::TrackerIsNewer => "upgrade ctxd-skill, or run `ctxd-skill tracker stop`".into(),
            Self::TrackerElsewhere => {
                "end it with `ctxd-skill tracker stop`, or use another CTXD_HOME".into()
            }

            Self::PathForm => format!("paths look like Folder/dir/file.md; {ls} lists the folders"),
            Self::ListDirectory(path, named) => format!(
                "list it with {}",
                either(&command(&format!("files ls {}", shell_word(path)), named), &ls)
            ),
            Self::StoppedAtLimit(limit) => match voice {
                Voice::Flags => format!(
                    "incomplete: stopped at --limit {limit}, and there is more; narrow it down, or pass --limit 0"
                ),
                _ => {
                    format!("incomplete: stopped after {limit}, and there is more; narrow it down")
                }
            },
            Self::MoreStale(folders) => {
                format!("so may {folders} more{}", either("; see `ctxd-skill folders list`", ""))
            }
            Self::ReversedRange => either("--end cannot be before --start", "swap start and end"),
            Self::NoHeadings => {
                format!("no headings here; {} lists the files", verb("tree"))
            }
            Self::FilesThenRead => {
                format!("find the files{}, then use {}", either(" with -l", ""), verb("read"))
            }
            Self::NextLine => {
                format!("match across lines with {}", either("-U", "multiline"))
            }
            Self::RegexSyntax => format!(
                r"the syntax is ripgrep's; escape ( [ {{ * + ? with \{}",
                either(", or pass -F to match the text as it is", "")
            ),
            Self::MatchesCaseless(path) => format!(
                "no match; with {} it matches in {path}",
                either("-i", "(?i) before the regex")
            ),
            Self::Wrapped { files, first, regex } => format!(
                "not shown: the phrase also wraps over two lines in {}, first at {first}; find it with {}",
                count(*files, "file"),
                either(
                    &format!("-U {}", shell_word(regex)),
                    &format!("multiline and the regex {regex}")
                )
            ),
            Self::AccentsApart => format!(
                "no match, but the text is stored with its accents in another Unicode form; {} finds both",
                verb("search")
            ),
            Self::LinesCut(lines) => format!(
                "cut {} short at …; {} shows a line whole",
                count(*lines, "line"),
                either("`files read-lines`", "max_columns 0")
            ),
            Self::OnlyContext(path) => format!(
                "{path} has no headings that are read here, so this is only context and not a section"
            ),
            Self::NotExtracted { documents, examples } => format!(
                "{documents} not searched (not extracted): {examples}; {}",
                Self::Extract.text(voice)
            ),
            Self::NoPages => format!("only PDFs and decks do; {} lists headings", verb("outline")),
            Self::OldIndex(named) => format!(
                "an older release built this index, which has no passages and takes quotes, + and - as plain text; {}",
                Self::Upgrade(named.clone()).text(voice)
            ),
            Self::NoMatchInGlobs => format!(
                "no match; try without {}, or see what it selects with {}",
                either("--glob", "globs"),
                verb("glob")
            ),
            Self::NoMatch => format!(
                "no match; try other words: {} matches their stems, and {} lists headings",
                verb("search"),
                verb("outline")
            ),
            Self::GrepPunctuation => {
                format!("find punctuation with {}", either("`files grep -F`", &grep))
            }
            Self::GrepCommonWords => {
                format!(
                    "words this common are not indexed; use {}",
                    either("`files grep -w`", &grep)
                )
            }
            Self::NotIndexed(words) => {
                format!("not in the word index: {words}; {grep} also finds parts of words")
            }
            Self::IndexIsBehind(files, named) => format!(
                "incomplete: the word index still lacks {}, which grep does cover{}",
                count(*files, "file"),
                either(
                    &format!("; the tracker or {} finishes it", command("folders index", named)),
                    ""
                )
            ),
        }
    }
}
