//! The programs that the host arms find first on their PATH.

use std::env;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::{Error, ErrorCode, IoContext, Result};

/// A folder of links to the programs.
pub struct Programs {
    pub folder: PathBuf,
    /// What the links lead to, and the libraries beside psql.
    pub needs: Vec<PathBuf>,
}

impl Programs {
    pub fn link(folder: PathBuf, ctxd_skill: &Path, psql: Option<&Path>) -> Result<Self> {
        fs::create_dir(&folder).cannot("create", &folder)?;
        let mut programs = Self { folder, needs: Vec::new() };
        programs.add("ctxd-skill", ctxd_skill)?;
        if let Some(psql) = psql {
            let prefix = programs.add("psql", psql)?.ancestors().nth(2).map(Path::to_owned);
            let libraries = prefix.map(|prefix| prefix.join("lib"));
            programs.needs.extend(libraries.filter(|folder| folder.join("libpq.so.5").exists()));
        }
        // The skills recommend these, and users often keep them outside /usr.
        for name in ["rg", "jq"] {
            if let Some(path) = on_path(name) {
                programs.add(name, &path)?;
            }
        }
        if let Some(path) = on_path("duckdb") {
            programs.add("duckdb", &duckdb_binary(&path).unwrap_or(path))?;
        }
        Ok(programs)
    }

    fn add(&mut self, name: &str, path: &Path) -> Result<PathBuf> {
        let target = path.canonicalize().cannot("find", path)?;
        symlink(&target, self.folder.join(name)).cannot("write in", &self.folder)?;
        self.needs.push(target.clone());
        Ok(target)
    }

    /// The binary itself where it can be found: Debian's `psql` is a Perl wrapper, whose start-up
    /// would be charged to the arm on every call.
    pub fn find_psql() -> Result<PathBuf> {
        let configured = Command::new("pg_config").arg("--bindir").output().ok();
        let configured =
            configured.map(|output| String::from_utf8_lossy(&output.stdout).trim().into());
        let debian = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        crate::home::variable("CTXD_PG_BIN")
            .map(PathBuf::from)
            .into_iter()
            .chain(configured)
            .chain(debian.map(|version| version.path().join("bin")).max())
            .map(|folder| folder.join("psql"))
            .find(|path| path.is_absolute() && path.is_file())
            .or_else(|| on_path("psql"))
            .ok_or_else(|| {
                Error::new(ErrorCode::NotFound, "cannot find psql")
                    .with_hint("name it with --psql, or leave that arm out with --arms")
            })
    }
}

/// PyPI's `duckdb` is a launcher, whose Python the sandbox hides. The running program knows its binary.
fn duckdb_binary(launcher: &Path) -> Option<PathBuf> {
    let asked =
        Command::new(launcher).args(["-c", ".shell readlink /proc/$PPID/exe"]).output().ok()?;
    Some(PathBuf::from(String::from_utf8(asked.stdout).ok()?.trim())).filter(|path| path.is_file())
}

/// The build beside this binary, whose skills are the ones compiled in.
pub fn find_ctxd_skill() -> Result<PathBuf> {
    let beside = env::current_exe().ok().map(|own| own.with_file_name("ctxd-skill"));
    beside.filter(|path| path.is_file()).or_else(|| on_path("ctxd-skill")).ok_or_else(|| {
        Error::new(ErrorCode::NotFound, "cannot find ctxd-skill")
            .with_hint("build both binaries with `cargo build --release --features bench`")
    })
}

pub fn on_path(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.is_absolute() && path.is_file())
}
