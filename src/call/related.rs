//! `related`.

use std::collections::HashSet;
use std::time::Duration;

use tokio_postgres::types::Type;

use crate::control::{Call, blocking};
use crate::db::settings::may_hold_secret;
use crate::db::wire::Field;
use crate::db::{Context, Database};
use crate::error::{Error, ErrorCode, Result};
use crate::hint::Hint;
use crate::profile::related::{RelatedRows, RelatedTable, Request, Start};
use crate::query::results_bytes;
use crate::sql::lexer::tokens;
use crate::table::slice::sink::{self, Product, Written};
use crate::table::slice::{Destination, Options, Provenance, Target};
use crate::table::{CustomTypes, columns};

const MAX_KEYS: usize = 1000;

/// Asks for some rows, those that refer to them, and those that any of these refer to.
pub struct Related {
    pub table: String,
    /// Values of the table's key. Those of a compound key follow one another.
    pub keys: Vec<String>,
    /// In place of keys, a condition in SQL.
    pub condition: Option<String>,
    /// How many joins are followed down.
    pub depth: u8,
    pub budget: Duration,
    /// Whether values are shown as stored, and not as their shapes.
    pub values: bool,
    /// Its destination is a tree, or is left to the size.
    pub output: Options,
}

impl Related {
    pub const DEPTH: u8 = 2;
    pub const BUDGET: Duration = Duration::from_secs(30);

    pub async fn run(&self, database: &Database, call: &Call) -> Result<RelatedRows> {
        let request = Request {
            table: &self.table,
            start: &self.start()?,
            depth: self.depth,
            budget: self.budget,
            shows_values: self.values && !database.traits().no_values,
        };
        let (mut output, bounds) = (self.output.clone(), call.clone());
        if output.destination != Destination::BySize {
            // A folder that is not ours is refused before the work.
            let (output, bounds) = (output.clone(), call.clone());
            blocking(move || Target::prepare(&output, &bounds)).await?;
        }
        let found = Box::pin(request.run(Context::new(database, call))).await;
        let mut found = found.map_err(|error| error.with_database(database.label()))?;
        if output.destination == Destination::BySize {
            if fits_inline(&found.items, &output) {
                return Ok(found);
            }
            output.destination = Destination::NewTree;
        }
        // No one query makes these rows, so the manifest has none.
        let provenance = Provenance::new(Default::default(), Vec::new(), database);
        blocking(move || save(&mut found.items, provenance, &output, &bounds).map(|()| found)).await
    }

    fn start(&self) -> Result<Start> {
        let is_url = |text: &String| text.starts_with("postgres") && may_hold_secret(text);
        if may_hold_secret(&self.table) || self.keys.iter().any(is_url) {
            return Err(Error::usage("an argument looks like a connection string")
                .with_hint(Hint::NameDatabase));
        } else if self.budget.is_zero() {
            return Err(Error::usage("no row can be read in a budget of 0").with_hint("try 30s"));
        }
        match (&self.condition, self.keys.len()) {
            (None, 1..=MAX_KEYS) => Ok(Start::Keys(self.keys.clone())),
            (Some(sql), 0) if is_one_expression(sql) => Ok(Start::Condition(sql.clone())),
            (Some(_), 0) => Err(Error::usage("the condition is not one expression")
                .with_hint("give what would follow WHERE, such as total > 100")),
            (None, 0) | (Some(_), _) => Err(Error::usage("give either keys or a where condition")
                .with_hint("a key is a value such as 42; schema shows each table's key")),
            (None, _) => {
                Err(Error::new(ErrorCode::Limit, format!("at most {MAX_KEYS} values are allowed"))
                    .with_hint("pick many rows with a where condition"))
            }
        }
    }
}

/// Whether `sql` stays within the brackets that are put round it.
fn is_one_expression(sql: &str) -> bool {
    let all = tokens(sql);
    let depth = all.iter().try_fold(0_usize, |depth, token| match token {
        _ if token.is(";") => None,
        _ if token.is(")") => depth.checked_sub(1),
        _ => Some(depth + usize::from(token.is("("))),
    });
    !all.is_empty() && depth == Some(0)
}

fn fits_inline(items: &[RelatedTable], output: &Options) -> bool {
    /// About what a table's heading takes.
    const HEADING_BYTES: usize = 100;
    let bytes = |item: &RelatedTable| {
        let cells = item.rows.iter().flatten().map(|cell| cell.as_deref().unwrap_or(r"\N"));
        let texts = cells.chain(item.columns.iter().map(|column| column.name.as_str()));
        HEADING_BYTES + texts.map(|text| text.len() + 1).sum::<usize>()
    };
    items.iter().all(|item| item.rows.len() as u64 <= output.inline_rows)
        && items.iter().map(bytes).sum::<usize>() <= results_bytes(output)
}

/// Writes the tables as one tree, so that no file of an earlier result can stay among them.
fn save(
    items: &mut [RelatedTable],
    provenance: Provenance,
    output: &Options,
    call: &Call,
) -> Result<()> {
    let text =
        |name: &str| Field { name: name.into(), type_oid: Type::TEXT.oid(), type_modifier: -1 };
    let columns = columns(&[text("path"), text("content")], &CustomTypes::new());
    let mut sink = sink::create(Target::prepare(output, call)?, output, &columns, call)?;
    let mut taken = HashSet::new();
    let names = Vec::from_iter(items.iter().map(|item| file_name(&item.table, &mut taken)));
    for (item, name) in items.iter().zip(&names) {
        call.check()?;
        let lines = Vec::from_iter(item.objects().flat_map(|row| row.into_iter().chain([b'\n'])));
        sink.write_row(&[Some(name.as_bytes()), Some(&lines)])?;
    }
    let Written { product: Product::Staged(staging), digest, .. } = sink.finish()? else {
        unreachable!("a tree is always staged");
    };
    for (item, name) in items.iter_mut().zip(&names) {
        item.path = Some(staging.shown().join(name));
    }
    staging.publish(provenance.manifest(None, false, &columns, names.len() as u64), digest)
}

/// A table's name may hold anything, and a file system may ignore case.
fn file_name(table: &str, taken: &mut HashSet<String>) -> String {
    let is_odd = |c: char| !c.is_alphanumeric() && c != '.';
    let mut stem = table.replace('"', "").trim_start_matches('.').replace(is_odd, "_");
    while stem.is_empty() || !taken.insert(stem.to_lowercase()) {
        stem.push('_');
    }
    stem + ".jsonl"
}
