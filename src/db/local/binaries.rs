//! Finding PostgreSQL's programs.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::account::Account;
use super::download::Archive;
use super::failure::failure;
use crate::error::Result;
use crate::home::variable;

/// The first release with `pg_read_all_data`, which the reading role needs.
const OLDEST_MAJOR: u32 = 14;

/// A folder with `postgres`, `initdb` and `pg_ctl` that the server's user can run.
pub struct Binaries(PathBuf);

impl Binaries {
    /// Finds or downloads the programs. Existing data admits only the `major` version that made it.
    pub fn obtain(root: &Path, account: Account, major: Option<u32>) -> Result<Self> {
        let usable = |folder: PathBuf| {
            let found = major_version(&folder, account)?;
            major.map_or(found >= OLDEST_MAJOR, |major| major == found).then_some(Self(folder))
        };
        let wanted = major.map_or(format!("{OLDEST_MAJOR} or later"), |major| {
            format!("{major}, which made the local database")
        });
        let missing = |reason: String| {
            failure(format!("cannot find PostgreSQL {wanted}")).with_detail(reason).with_hint(
                format!(
                    "install it with `{}`, or set CTXD_PG_BIN to its bin folder",
                    install_command(major)
                ),
            )
        };
        if let Some(folder) = variable("CTXD_PG_BIN") {
            let reason = format!(
                "CTXD_PG_BIN ({}) holds none that user {} can run",
                folder.display(),
                account.uid
            );
            return usable(folder.into()).ok_or_else(|| missing(reason));
        }
        let downloads = root.join("downloads");
        let downloaded = || {
            subfolders(&downloads, "").into_iter().map(|folder| folder.join("bin")).find_map(usable)
        };
        let archive = match (downloaded(), Archive::from_env()?) {
            (Some(found), _) => return Ok(found),
            (None, Some(archive)) => archive,
            (None, None) => match installed().find_map(usable) {
                Some(found) => return Ok(found),
                None => Archive::pinned(major)
                    .ok_or_else(|| missing("there is no build of it to download".into()))?,
            },
        };
        let folder = archive
            .install(&downloads)
            .map_err(|cause| missing(format!("the download failed: {cause:#}")))?;
        downloaded().ok_or_else(|| {
            let complaint = complaint(&folder.join("bin/postgres"), account);
            missing(format!("the download in {} is of no use here: {complaint}", folder.display()))
        })
    }

    pub fn program(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }
}

fn major_version(folder: &Path, account: Account) -> Option<u32> {
    if !["postgres", "initdb", "pg_ctl"].iter().all(|name| folder.join(name).is_file()) {
        return None;
    }
    let output = account.command(&folder.join("postgres")).arg("--version").output().ok()?;
    leading_number(&String::from_utf8_lossy(&output.stdout))
}

/// What a program says in place of the version that was wanted, such as that glibc is too old.
fn complaint(program: &Path, account: Account) -> String {
    match account.command(program).arg("--version").output() {
        Ok(output) => {
            let said =
                String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
            said.lines().next().unwrap_or("it does not run").to_owned()
        }
        Err(cause) => cause.to_string(),
    }
}

fn leading_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok())
}

fn installed() -> impl Iterator<Item = PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path: Vec<PathBuf> =
        env::split_paths(&path).filter(|folder| folder.is_absolute()).collect();
    let configured = std::iter::once_with(|| {
        let output =
            Command::new("pg_config").arg("--bindir").stdin(Stdio::null()).output().ok()?;
        Some(PathBuf::from(String::from_utf8(output.stdout).ok()?.trim()))
    });
    let packaged = [
        ("/usr/lib/postgresql", ""),
        ("/usr", "pgsql-"),
        ("/opt/homebrew/opt", "postgresql"),
        ("/usr/local/opt", "postgresql"),
        ("/home/linuxbrew/.linuxbrew/opt", "postgresql"),
        ("/Applications/Postgres.app/Contents/Versions", ""),
    ];
    let prefixes = packaged
        .into_iter()
        .flat_map(|(parent, prefix)| subfolders(Path::new(parent), prefix))
        .chain(variable("CONDA_PREFIX").map(PathBuf::from));
    on_path.into_iter().chain(configured.flatten()).chain(prefixes.map(|prefix| prefix.join("bin")))
}

/// The visible entries of `parent` that start with `prefix`, newest version first.
fn subfolders(parent: &Path, prefix: &str) -> Vec<PathBuf> {
    let mut names: Vec<String> = fs::read_dir(parent)
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
        .filter(|name| name.starts_with(prefix) && !name.starts_with('.'))
        .collect();
    names.sort_by_key(|name| std::cmp::Reverse(leading_number(name)));
    names.into_iter().map(|name| parent.join(name)).collect()
}

fn install_command(major: Option<u32>) -> String {
    let version =
        |separator: &str| major.map(|major| format!("{separator}{major}")).unwrap_or_default();
    let has = |path: &str| Path::new(path).exists();
    if cfg!(target_os = "macos") {
        format!("brew install postgresql@{}", major.unwrap_or(Archive::PINNED_MAJOR))
    } else if has("/usr/bin/apt-get") {
        format!("sudo apt-get install postgresql{}", version("-"))
    } else if has("/usr/bin/dnf") {
        format!("sudo dnf install postgresql{0}-server postgresql{0}-contrib", version(""))
    } else if has("/sbin/apk") {
        format!("apk add postgresql{0} postgresql{0}-contrib", version(""))
    } else {
        format!("conda install -c conda-forge postgresql{}", version("="))
    }
}
