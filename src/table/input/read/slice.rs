//! What a slice's manifest knows: the names and types that its format may have lost.

use tokio_postgres::types::Type;

use crate::error::{ErrorCode, Result};
use crate::table::input::content::Content;
use crate::table::input::grid::{Grid, Heading};
use crate::table::input::names::column_name;
use crate::table::input::reading::Reading;
use crate::table::input::row::Row;
use crate::table::input::sql_type::SqlType;
use crate::table::slice::{Condition, Format, Manifest, Mode};
use crate::text::fit;

const STAND_INS_BYTES: usize = 80;

pub struct SliceFacts {
    pub format: Format,
    pub is_intact: bool,
    pub rows: u64,
    pub columns: Vec<(String, SqlType)>,
    has_header: bool,
    /// The columns that are text for want of their own type.
    stand_ins: Vec<String>,
}

impl SliceFacts {
    /// `None` for any other file, and for a slice that is to be read as another format.
    pub fn of(content: &Content, reading: &Reading) -> Result<Option<Self>> {
        let path = reading.with.lasting_path().and_then(|path| path.canonicalize().ok());
        let Some(path) = path else { return Ok(None) };
        // The bytes that will be read, since the path may lead to a newer file by now.
        let digest =
            || content.digest(&reading.call).map(Some).map_err(|it| reading.unreadable(it));
        let (manifest, is_intact) = match Manifest::compare(&path, Mode::File, digest)? {
            Condition::Intact { manifest, .. } => (manifest, true),
            Condition::Edited(manifest) => (manifest, false),
            Condition::Absent | Condition::Foreign => return Ok(None),
        };
        let wanted =
            |format: &Format| reading.options().format.is_none_or(|given| given == *format);
        let Some(format) = manifest.format.filter(wanted) else { return Ok(None) };
        let (mut columns, mut stand_ins) = (Vec::new(), Vec::new());
        for column in manifest.columns {
            let sql_type = SqlType::portable(&column.type_name).unwrap_or_else(|| {
                stand_ins.push(format!("{} ({})", column.name, column.type_name));
                let mut text = SqlType::from(Type::TEXT);
                text.is_array = column.type_name.ends_with("[]");
                text
            });
            columns.push((column.name, sql_type));
        }
        let has_header = match format {
            Format::Tsv => manifest.header,
            Format::Csv | Format::Xlsx | Format::Markdown => true,
            Format::Jsonl | Format::Parquet | Format::Raw => false,
        };
        let rows = manifest.row_count;
        Ok(Some(Self { format, is_intact, rows, columns, has_header, stand_ins }))
    }

    /// Gives `grid` the names and types. Returns itself if it describes every value too.
    pub fn describe(self, grid: &mut Grid, reading: &Reading) -> Result<Option<Self>> {
        let is_one_of_several_sheets = self.format == Format::Xlsx && grid.is_loose;
        if self.is_intact && is_one_of_several_sheets {
            return Ok(None);
        }
        if !self.is_intact {
            reading.note("edited since it was written");
        }
        if !self.stand_ins.is_empty() {
            let columns = fit(&self.stand_ins, self.stand_ins.len(), ", ", STAND_INS_BYTES);
            reading.note(format!("read as text, since not every database has the type: {columns}"));
        }
        if !self.is_intact {
            self.describe_edited(grid, grid.first_row(reading)?.unwrap_or_default());
            return Ok(None);
        }
        self.name_all(grid);
        (grid.is_trusted, grid.skips_first_row) = (true, self.has_header);
        Ok(Some(self))
    }

    fn name_all(&self, grid: &mut Grid) {
        let (names, types) = self.columns.iter().cloned().map(|it| (it.0, Some(it.1))).unzip();
        (grid.heading, grid.types, grid.is_loose) = (Heading::Known(names), types, false);
    }

    /// An edited slice keeps its types too, but each value is checked against them.
    fn describe_edited(&self, grid: &mut Grid, first: Row) {
        // A line tool may have removed the header of a TSV, or added one.
        let is_lines = matches!(self.format, Format::Tsv | Format::Raw)
            && !matches!(grid.heading, Heading::Known(_));
        let is_name = |text: &str| self.columns.iter().any(|(name, _)| name == text);
        let is_empty = first.width() == 0;
        if is_lines && (is_empty || !first.texts().all(is_name)) {
            if is_empty || first.width() == self.columns.len() {
                self.name_all(grid);
            }
            return;
        }
        if is_lines {
            grid.heading = Heading::Present;
        }
        let names: Vec<String> = match &grid.heading {
            Heading::Known(names) => names.clone(),
            _ => first.texts().map(column_name).collect(),
        };
        let type_of = |name: &String| {
            let column = self.columns.iter().find(|(known, _)| column_name(known) == *name);
            column.map(|(_, sql_type)| sql_type.clone())
        };
        if !grid.is_trusted {
            grid.types = names.iter().map(type_of).collect();
        }
    }

    /// Only raw values can take more lines than they are rows.
    pub fn check_row_count(&self, rows: u64, reading: &Reading) -> Result<()> {
        if self.format != Format::Raw || rows <= self.rows {
            return Ok(());
        }
        let message = format!("its {} rows take {rows} lines, so some hold line breaks", self.rows);
        Err(reading.error(ErrorCode::BadData, message).with_hint("write it again as TSV"))
    }
}
