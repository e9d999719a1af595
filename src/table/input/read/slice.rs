//! What a slice's manifest knows: the names and types that its format may have lost.

use tokio_postgres::types::Type;

use crate::error::{ErrorCode, Result};
use crate::table::input::grid::{Grid, Heading};
use crate::table::input::header;
use crate::table::input::reading::Reading;
use crate::table::input::sql_type::SqlType;
use crate::table::input::with::Source;
use crate::table::slice::{Format, Kept};

pub struct Slice {
    pub format: Format,
    pub is_intact: bool,
    pub rows: u64,
    pub columns: Vec<(String, SqlType)>,
    has_header: bool,
    /// The columns that are text for want of their own type.
    stand_ins: Vec<String>,
}

impl Slice {
    /// `None` for any other file, and for a slice that is to be read as another format.
    pub fn at(reading: &Reading<'_>) -> Result<Option<Self>> {
        let Source::File(path) = &reading.with.source else { return Ok(None) };
        let (manifest, is_intact) = match Kept::inspect(path, reading.call) {
            Ok((kept, is_intact)) => (kept.manifest, is_intact),
            Err(error) if error.code() == ErrorCode::NotFound => return Ok(None),
            Err(error) => return Err(error),
        };
        let wanted = |format: &Format| reading.options.format.is_none_or(|given| given == *format);
        let Some(format) = manifest.format.filter(wanted) else { return Ok(None) };
        let (mut columns, mut stand_ins) = (Vec::new(), Vec::new());
        for column in manifest.columns {
            let kind = SqlType::portable(&column.type_name).unwrap_or_else(|| {
                stand_ins.push(format!("{} ({})", column.name, column.type_name));
                let mut text = SqlType::from(Type::TEXT);
                text.is_array = column.type_name.ends_with("[]");
                text
            });
            columns.push((column.name, kind));
        }
        let has_header = match format {
            Format::Tsv => manifest.header,
            Format::Csv | Format::Xlsx | Format::Markdown => true,
            Format::Jsonl | Format::Parquet | Format::Raw => false,
        };
        Ok(Some(Self {
            format,
            is_intact,
            rows: manifest.row_count,
            columns,
            has_header,
            stand_ins,
        }))
    }

    /// An edited slice keeps its types too, but each value is checked against them.
    pub fn describe(self, grid: &mut Grid, reading: &mut Reading<'_>) -> Result<()> {
        // A workbook's manifest may describe another of its sheets.
        let is_whole = self.is_intact && !(self.format == Format::Xlsx && grid.is_loose);
        // A line tool may have removed the header of a TSV, or added one.
        let is_name = |text: &str| self.columns.iter().any(|(name, _)| name == text);
        let is_lines = matches!(self.format, Format::Tsv | Format::Raw)
            && !matches!(grid.heading, Heading::Known(_));
        let is_headerless = is_lines && !grid.row(0).all(is_name);
        if !self.is_intact {
            reading.note("edited since it was written");
        } else if !is_whole {
            return Ok(());
        }
        if !self.stand_ins.is_empty() {
            let columns = crate::table::input::first_of(&self.stand_ins, ", ", 80);
            reading.note(format!("read as text, since not every database has the type: {columns}"));
        }
        let is_as_wide =
            grid.widths.first().is_none_or(|&width| usize::from(width) == self.columns.len());
        if is_whole || (is_headerless && is_as_wide) {
            let rows = (grid.lines.len() as u64).saturating_sub(self.has_header.into());
            if is_whole && rows != self.rows {
                let message =
                    format!("its {} rows take {rows} lines, so some hold line breaks", self.rows);
                return Err(reading
                    .error(ErrorCode::BadData, message)
                    .with_hint("write it again as TSV"));
            }
            let (names, types): (Vec<_>, Vec<_>) = self.columns.into_iter().unzip();
            grid.types = types.into_iter().map(Some).collect();
            grid.heading = Heading::Known(names);
            (grid.is_trusted, grid.is_loose, grid.first_row) =
                (is_whole, false, (is_whole && self.has_header).into());
        } else if !is_headerless {
            if is_lines {
                grid.heading = Heading::Present;
            }
            let names: Vec<String> = match &grid.heading {
                Heading::Known(names) => names.clone(),
                _ if grid.lines.is_empty() => Vec::new(),
                _ => grid.row(0).map(header::name).collect(),
            };
            let kind = |name: &String| {
                let column = self.columns.iter().find(|(known, _)| header::name(known) == *name);
                column.map(|(_, kind)| kind.clone())
            };
            if !grid.is_trusted {
                grid.types = names.iter().map(kind).collect();
            }
        }
        Ok(())
    }
}
