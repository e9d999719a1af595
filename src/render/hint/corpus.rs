//! The wording of the hints about tracked folders.

use super::user_runs;
use crate::corpus::MAX_NAME_BYTES;
use crate::hint::ChosenBy;
use crate::hint::CorpusHint;
use crate::hint::Stale;
use crate::render::Voice;
use crate::text::{count, shell_word};

const STALE_FOLDERS_SHOWN: usize = 3;

impl CorpusHint {
    pub(super) fn text(&self, voice: Voice) -> String {
        let either = |flags: &str, otherwise: &str| voice.either(flags, otherwise).to_owned();
        let command = |arguments: &str, named| command(voice, arguments, named);
        let remove =
            |name: &str, named| command(&format!("folders remove {}", shell_word(name)), named);
        let verb = |name| verb(voice, name);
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
                let list = command("folders list", named);
                match name {
                    Some(name) => format!("did you mean {name}? See {list}"),
                    None => format!("see {list}"),
                }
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
            Self::NoSuchPath { nearest, stale } => {
                let advice = match nearest {
                    Some(path) => format!("did you mean {path}?"),
                    None => format!("{ls} and {} list the paths", verb("glob")),
                };
                [vec![advice], stale_lines(stale, voice)].concat().join("\n")
            }
            Self::NotTrackedAs(names) => {
                format!(
                    "no folder is tracked as {}; ask the user to check the name",
                    names.join(", ")
                )
            }
            Self::ReversedRange => either("--end cannot be before --start", "swap start and end"),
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
            Self::NoPages => format!("only PDFs and decks do; {} lists headings", verb("outline")),
            Self::GrepPunctuation => {
                format!("find punctuation with {}", either("`files grep -F`", &grep))
            }

            Self::MayBeStale(stale) => stale_lines(stale, voice).join("; "),
            Self::PulledAsText(documents) => format!(
                "extracted text stands in for {}, under the same name",
                count(*documents, "document")
            ),
        }
    }
}

pub fn stale_lines(stale: &[Stale], voice: Voice) -> Vec<String> {
    let mut lines = Vec::from_iter(stale.iter().take(STALE_FOLDERS_SHOWN).map(Stale::to_string));
    if let rest @ 1.. = stale.len() - lines.len() {
        let see = voice.either("; see `ctxd-skill folders list`", "");
        lines.push(format!("so may {rest} more{see}"));
    }
    lines
}

/// A command line, which repeats the `-d` that the caller `named`.
pub fn command(voice: Voice, arguments: &str, named: &Option<String>) -> String {
    match named {
        Some(name) if voice == Voice::Flags => {
            user_runs(voice, &format!("{arguments} -d {}", shell_word(name)))
        }
        _ => user_runs(voice, arguments),
    }
}

/// One of the `files` verbs, by the name that the reader knows.
pub fn verb(voice: Voice, name: &str) -> String {
    match voice {
        Voice::Flags => format!("`files {name}`"),
        Voice::Tools => format!("files_{name}"),
        Voice::Library => name.to_owned(),
    }
}
