//! The copies that one call reads, and the login that can read them.

use std::time::Instant;

use postgres_protocol::escape::escape_literal;
use twox_hash::XxHash3_128;

use super::copy::{Original, TableCopy, schema_of};
use super::load::load;
use super::locale::{compare_collation, set_zone};
use super::prune::prune;
use crate::control::{Call, blocking};
use crate::db::{Connection, Database};
use crate::error::{Error, Result};
use crate::hint::Hint;
use crate::table::input::{With, check_together};
use crate::table::slice::Retention;
use crate::text::{elapsed, identifier};

const CREATE_LOGIN: &str = include_str!("../../../sql/scratch/create_login.sql");

/// They stay as they are for as long as this lives.
pub struct Copies {
    pub database: Database,
    /// A line for each file.
    pub summaries: Vec<String>,
    /// Why answers may differ from the source's.
    differences: Vec<Hint>,
    /// Holds the locks.
    _owner: Connection,
}

impl Copies {
    pub fn notes(&self) -> Vec<Hint> {
        let summaries = self.summaries.iter().cloned().map(Hint::from);
        summaries.chain(self.differences.iter().cloned()).collect()
    }

    pub(super) async fn open(
        owner: Connection,
        files: &[With],
        open_as: impl FnOnce(&str) -> Result<Database>,
        call: &Call,
    ) -> Result<Self> {
        if files.is_empty() {
            return Err(Error::usage("there is no file to run it on").with_hint(Hint::GiveFiles));
        }
        check_together(files)?;
        let (files, bounds) = (files.to_vec(), call.clone());
        let open = move || files.into_iter().map(|with| Original::open(with, &bounds)).collect();
        let originals: Vec<Original> = blocking(open).await?;
        let (zone, difference) = set_zone(&owner, &originals).await?;

        let (mut ids, mut summaries, mut differences) =
            (Vec::new(), Vec::new(), Vec::from_iter(difference));
        for original in &originals {
            let started = Instant::now();
            let (copy, is_new) = obtain(&owner, original, &zone, &ids, call).await?;
            let summary = original.with.summary(copy.rows, &copy.details);
            let how = match is_new {
                true => format!("loaded in {}", elapsed(started.elapsed())),
                false => "copy reused".to_owned(),
            };
            summaries.push(format!("{summary} · {how}"));
            if copy.has_text {
                differences.extend(compare_collation(&owner, original).await?);
            }
            ids.push(copy.id);
        }
        let names = originals.iter().map(|original| &*original.with.name);
        let login = login(&owner, &Vec::from_iter(ids.into_iter().zip(names)), &zone).await?;
        let database = open_as(&login)?;
        Ok(Self { database, summaries, differences, _owner: owner })
    }
}

/// The file's copy, and whether it had to be made.
async fn obtain(
    owner: &Connection,
    original: &Original,
    zone: &str,
    taken: &[i64],
    call: &Call,
) -> Result<(TableCopy, bool)> {
    let fingerprint = original.fingerprint(owner, zone, call).await?;
    // Whoever comes second waits here, and then finds the copy that the first has made.
    owner.execute("SELECT pg_advisory_lock($1)", &[&fingerprint.key]).await?;
    let obtained = match original.reuse(owner, fingerprint.key, taken).await? {
        Some(copy) => (copy, false),
        None => {
            let current = (&*original.path, &*fingerprint.digest);
            prune(owner, Retention::AUTOMATIC, Some(current), taken).await?;
            (load(owner, original, &fingerprint, call).await?, true)
        }
    };
    owner.execute("SELECT pg_advisory_unlock($1)", &[&fingerprint.key]).await?;
    Ok(obtained)
}

/// The role that can read these copies and no others, and that starts in `zone`.
async fn login(owner: &Connection, copies: &[(i64, &str)], zone: &str) -> Result<String> {
    let schemas = Vec::from_iter(copies.iter().map(|(id, _)| schema_of(*id))).join(", ");
    let role = format!(
        "ctxd_copies_{:032x}",
        XxHash3_128::oneshot(format!("{schemas} {zone}").as_bytes())
    );
    // Two grants on one table at once would fail.
    owner.batch_execute("BEGIN; SELECT pg_advisory_xact_lock(0)").await?;
    if owner.query_opt("SELECT FROM pg_roles WHERE rolname = $1", &[&role]).await?.is_none() {
        let table = |(id, name): &(i64, &str)| format!("{}.{}", schema_of(*id), identifier(name));
        let create = CREATE_LOGIN
            .replace("{role}", &role)
            .replace("{schemas}", &schemas)
            .replace("{zone}", &escape_literal(zone));
        let tables = Vec::from_iter(copies.iter().map(table)).join(", ");
        owner.batch_execute(&format!("{create} GRANT SELECT ON {tables} TO {role}")).await?;
    }
    owner.batch_execute("COMMIT").await?;
    Ok(role)
}
