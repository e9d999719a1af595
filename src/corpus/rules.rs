//! Which files of a folder are stored, as far as their names tell.

use std::path::Path;

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use super::extract::format_of;
use super::globs::{Globs, fixed_directory};
use super::path::{file_name, is_under};
use super::skipped::{MAX_DOCUMENT_BYTES, MAX_FILE_BYTES, Reason};
use crate::error::{Error, Result};
use crate::hint::CorpusHint;
use crate::text::one_line;

/// Matched against the lowercased name.
#[rustfmt::skip]
const SECRETS: &[&str] = &[
    ".env", ".env.*", "*.env", ".envrc", ".netrc", ".pgpass", ".npmrc", ".pypirc", ".htpasswd",
    ".git-credentials", "id_{rsa,dsa,ecdsa,ed25519}", "id_{rsa,dsa,ecdsa,ed25519}_*",
    "*.{pem,key,ppk,p12,pfx,jks,keystore,kdbx}", "*.{tfstate,tfstate.backup,tfvars}", "kubeconfig",
    "credentials", "{credentials,secret,secrets}.{json,yaml,yml,toml,ini,csv}", "*[-_.]credentials.json",
    "client_secret*.json", "service[-_]account*.json",
];
const DEPENDENCIES: &[&str] =
    &["node_modules", "bower_components", "jspm_packages", "site-packages", "__pycache__"];
/// Names that hold dependencies or build output only when one of these files is inside.
const DEPENDENCY_MARKERS: &[(&str, &str)] = &[
    ("target", "CACHEDIR.TAG"),
    ("venv", "pyvenv.cfg"),
    ("env", "pyvenv.cfg"),
    ("vendor", "modules.txt"),
    ("vendor", "autoload.php"),
    ("Pods", "Manifest.lock"),
];

/// The user's changes to the defaults, as globs from the folder's root.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Rules {
    /// Stored although hidden, ignored, a dependency or a likely secret.
    pub include: Vec<String>,
    /// Never stored.
    pub exclude: Vec<String>,
    /// If there are any, nothing else is stored but what `include` names.
    pub only: Vec<String>,
    /// What the files that are neither UTF-8 nor marked are in. Without it, each gets a guess.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// Whether PDF and Office documents are stored as their text.
    #[serde(default)]
    pub extract: bool,
}

impl Rules {
    pub fn compile(&self) -> Result<Filter> {
        let mut globs = self.include.iter().chain(&self.exclude).chain(&self.only);
        if let Some(glob) = globs.find(|glob| glob.starts_with('!')) {
            return Err(Error::usage(format!("the glob {glob} starts with `!`"))
                .with_hint(CorpusHint::NegatedRule));
        }
        let secrets = Globs::new(SECRETS)?;
        let by_name = |glob: &&String| {
            let name = file_name(glob).to_lowercase();
            let is_literal = !name.is_empty() && !name.contains(['*', '?', '[']);
            is_literal || secrets.matches(&name.replace('*', ""))
        };
        let encoding = self.encoding.as_ref().map(|label| {
            let known = Encoding::for_label_no_replacement(label.as_bytes());
            known.filter(|encoding| encoding.is_ascii_compatible()).ok_or_else(|| {
                Error::usage(format!("{} names no encoding that can be stated", one_line(label)))
                    .with_hint("use a name like windows-1252, iso-8859-2, gbk or shift_jis; UTF-16 is known by its byte order mark")
            })
        });
        Ok(Filter {
            encoding: encoding.transpose()?,
            extracts: self.extract && cfg!(feature = "extract"),
            include: Globs::new(&self.include)?,
            include_by_name: Globs::new(&self.include.iter().filter(by_name).collect::<Vec<_>>())?,
            included_directories: self
                .include
                .iter()
                .map(|glob| fixed_directory(glob).to_owned())
                .collect(),
            exclude: Globs::new(&self.exclude)?,
            only: Globs::new(&self.only)?,
            secrets,
        })
    }
}

/// What decides, besides a file's bytes, what is stored of it.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub allow_secret: bool,
    pub encoding: Option<&'static Encoding>,
    /// The format to extract it from.
    pub format: Option<&'static str>,
}

impl Reading {
    pub fn max_bytes(self) -> u64 {
        if self.format.is_some() { MAX_DOCUMENT_BYTES } else { MAX_FILE_BYTES }
    }
}

/// Why the walk is in a directory.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Visit {
    Ordinary,
    /// `include` names it, so ignore files no longer count.
    Included,
    /// It would be skipped for this reason, but `include` names something inside.
    Traversed(Reason),
}

/// What the ignore files say of an entry.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum IgnoreMatch {
    None,
    Ignored,
    Whitelisted,
}

/// [`Rules`], compiled.
#[derive(Clone, Debug)]
pub struct Filter {
    encoding: Option<&'static Encoding>,
    extracts: bool,
    include: Globs,
    /// A secret comes back only for a glob that asks for secrets, unlike `config/**` or `*.json`.
    include_by_name: Globs,
    /// The directories that `include` names something in.
    included_directories: Vec<String>,
    exclude: Globs,
    only: Globs,
    secrets: Globs,
}

impl Filter {
    pub fn directory(
        &self,
        relative: &str,
        location: &Path,
        parent: Visit,
        ignored: IgnoreMatch,
    ) -> Result<Visit, Reason> {
        if self.exclude.matches(relative) {
            return Err(Reason::Excluded);
        }
        let name = file_name(relative);
        let marked =
            |(known, marker): &(&str, &str)| *known == name && location.join(marker).exists();
        let is_dependency = DEPENDENCIES.contains(&name) || DEPENDENCY_MARKERS.iter().any(marked);
        match is_dependency.then_some(Reason::Dependency).or(reason_to_skip(name, parent, ignored))
        {
            None => Ok(parent),
            Some(_) if self.include.matches(relative) => Ok(Visit::Included),
            Some(reason)
                if self.included_directories.iter().any(|inner| is_under(inner, relative)) =>
            {
                Ok(Visit::Traversed(reason))
            }
            Some(reason) => Err(reason),
        }
    }

    pub fn file(&self, relative: &str, parent: Visit, ignored: IgnoreMatch) -> Result<(), Reason> {
        let name = file_name(relative);
        if self.exclude.matches(relative) {
            Err(Reason::Excluded)
        } else if self.secrets.matches(&name.to_lowercase()) && !self.allows_secret(relative) {
            Err(Reason::Secret)
        } else if self.include.matches(relative) {
            Ok(())
        } else if !(self.only.is_empty() || self.only.covers(relative)) {
            Err(Reason::Excluded)
        } else {
            reason_to_skip(name, parent, ignored).map_or(Ok(()), Err)
        }
    }

    pub fn reading(&self, relative: &str) -> Reading {
        let format = format_of(relative).filter(|_| self.extracts);
        Reading { allow_secret: self.allows_secret(relative), encoding: self.encoding, format }
    }

    fn allows_secret(&self, relative: &str) -> bool {
        self.include_by_name.matches(relative)
    }
}

fn reason_to_skip(name: &str, parent: Visit, ignored: IgnoreMatch) -> Option<Reason> {
    match (parent, ignored) {
        (Visit::Traversed(reason), _) => Some(reason),
        (Visit::Ordinary, IgnoreMatch::Ignored) => Some(Reason::Ignored),
        (_, IgnoreMatch::Whitelisted) => None,
        _ => name.starts_with('.').then_some(Reason::Hidden),
    }
}
