//! A slice on disk, as one line and in full.

use crate::table::slice::{Format, StoredSlice};
use crate::text::{age, count, one_line, shorten, size};

const SQL_BYTES: usize = 2000;
const VALUE_BYTES: usize = 200;
const MAX_PARAMETERS: usize = 20;

pub fn line(slice: &StoredSlice) -> String {
    let manifest = &slice.manifest;
    let sql = manifest.sql.split_whitespace().collect::<Vec<_>>().join(" ");
    let fields = [
        slice.path.display().to_string(),
        age(slice.age_seconds),
        count(manifest.row_count, "row"),
        size(manifest.bytes),
        format!("db {}", manifest.database),
        shorten(&sql, 80).into_owned(),
    ];
    fields.map(|field| one_line(&field).into_owned()).join("\t")
}

pub fn describe(slice: &StoredSlice, intact: bool) -> String {
    let manifest = &slice.manifest;
    let columns: Vec<String> = manifest
        .columns
        .iter()
        .map(|column| format!("{} {}", column.name, column.type_name))
        .collect();
    let mut lines = vec![
        format!(
            "{}: {}, {}",
            slice.path.display(),
            count(manifest.row_count, "row"),
            size(manifest.bytes)
        ),
        format!(
            "written {} ({}), {}",
            manifest.created_at,
            age(slice.age_seconds),
            if intact { "unchanged since" } else { "edited since" }
        ),
        format!("from: {}", manifest.source),
        format!("columns: {}", columns.join(", ")),
    ];
    lines.extend(manifest.inputs.iter().map(|input| format!("with: {}", one_line(input))));
    let shown = manifest.parameters.iter().zip(1..=MAX_PARAMETERS);
    lines.extend(
        shown.map(|(value, number)| {
            format!("${number} = {}", one_line(&shorten(value, VALUE_BYTES)))
        }),
    );
    lines.push(shorten(manifest.sql.trim(), SQL_BYTES).into_owned());
    if manifest.sql.trim().len() > SQL_BYTES
        || manifest.parameters.len() > MAX_PARAMETERS
        || manifest.parameters.iter().any(|value| value.len() > VALUE_BYTES)
    {
        let bytes = manifest.sql.len() + manifest.parameters.concat().len();
        lines.push(format!("(cut short; --json gives all {} of the query)", size(bytes as u64)));
    }
    lines.join("\n")
}

/// What a refresh changed.
pub fn change(before: &StoredSlice, after: &StoredSlice) -> String {
    let (old, new) = (&before.manifest, &after.manifest);
    let detail = match (old.row_count == new.row_count, old.xxh3 == new.xxh3) {
        (_, true) => ", and the content is the same",
        // A workbook holds the time at which it was written.
        (true, false) if new.format != Some(Format::Xlsx) => ", but the content differs",
        _ => "",
    };
    format!("refreshed: {} before, {} now{detail}", count(old.row_count, "row"), new.row_count)
}
