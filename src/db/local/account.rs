//! The user that the server runs as. PostgreSQL refuses root.

use std::env;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::process::{Gid, Uid, getegid, geteuid};

use super::failure::failure;
use crate::error::Result;

#[derive(Clone, Copy)]
pub struct Account {
    pub uid: Uid,
    gid: Gid,
}

impl Account {
    pub fn for_server() -> Result<Self> {
        if !geteuid().is_root() {
            return Ok(Self { uid: geteuid(), gid: getegid() });
        }
        ["postgres", "nobody"]
            .into_iter()
            .find_map(uzers::get_user_by_name)
            .map(|user| Self::of(user.uid(), user.primary_group_id()))
            .ok_or_else(|| {
                failure("PostgreSQL does not run as root, and there is no user postgres or nobody")
                    .with_hint("add one with `useradd --system postgres`")
            })
    }

    /// The user that an existing cluster belongs to, which a later install must not change.
    pub fn owning(folder: &Path) -> Option<Self> {
        let found = fs::metadata(folder).ok().filter(|found| found.uid() != 0)?;
        let user = uzers::get_user_by_uid(found.uid());
        Some(Self::of(found.uid(), user.map_or(found.gid(), |user| user.primary_group_id())))
    }

    fn of(uid: u32, gid: u32) -> Self {
        Self { uid: Uid::from_raw(uid), gid: Gid::from_raw(gid) }
    }

    pub fn can_enter(self, folder: &Path) -> bool {
        let mut test = self.command(Path::new("/bin/sh"));
        test.args(["-c", r#"cd "$0""#]).arg(folder).stderr(Stdio::null());
        test.status().is_ok_and(|status| status.success())
    }

    /// A command that runs as this user. It inherits no `PG*` setting and no secret.
    pub fn command(self, program: &Path) -> Command {
        let inherited = ["PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"];
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(inherited.into_iter().filter_map(|name| Some((name, env::var_os(name)?))))
            .env("LC_ALL", "C")
            .env("TZ", "UTC")
            .current_dir("/")
            .stdin(Stdio::null());
        if geteuid().is_root() {
            command.uid(self.uid.as_raw()).gid(self.gid.as_raw());
        }
        command
    }
}
