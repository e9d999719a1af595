//! Rows → text, held back for as long as it may still be an inline answer.

use super::contract::{Product, Sink, Written, check_size};
use super::output::Output;
use crate::control::Call;
use crate::db::wire::Cell;
use crate::error::{Error, ErrorCode, Result};
use crate::hint::Hint;
use crate::table::Column;
use crate::table::slice::destination::Outlet;
use crate::table::slice::digest::Digest;
use crate::table::slice::encode::Lines;
use crate::table::slice::format::Format;
use crate::table::slice::options::Options;
use crate::text::count;

pub struct LineSink {
    format: Format,
    lines: Lines,
    columns: Vec<Column>,
    buffer: Vec<u8>,
    options: Options,
    call: Call,
    state: State,
}

enum State {
    Holding { rows: Vec<Vec<Option<String>>>, max_rows: u64, max_bytes: u64, outlet: Outlet },
    Writing(Box<Output>),
}

impl LineSink {
    pub fn new(
        format: Format,
        outlet: Outlet,
        options: &Options,
        columns: &[Column],
        call: &Call,
    ) -> Result<Self> {
        let mut buffer = Vec::new();
        let lines = Lines::new(format, columns, options.header, &mut buffer)?;
        let state = match outlet {
            Outlet::BySize | Outlet::ByReader | Outlet::Inline => State::Holding {
                rows: Vec::new(),
                max_rows: options.inline_rows,
                max_bytes: options.inline_bytes,
                outlet,
            },
            _ => State::Writing(Box::new(Output::open(outlet, format, options, call)?)),
        };
        Ok(Self {
            format,
            lines,
            columns: columns.to_vec(),
            buffer,
            options: options.clone(),
            call: call.clone(),
            state,
        })
    }
}

impl Sink for LineSink {
    fn write_row(&mut self, cells: &[Cell<'_>]) -> Result<()> {
        self.lines.write_row(cells, &mut self.buffer);
        let State::Holding { rows, max_rows, max_bytes, outlet } = &mut self.state else {
            return Ok(());
        };
        check_size(self.buffer.len() as u64, self.options.max_bytes)?;
        if (rows.len() as u64) < *max_rows && self.buffer.len() as u64 <= *max_bytes {
            rows.push(
                cells
                    .iter()
                    .map(|cell| cell.map(|value| String::from_utf8_lossy(value).into_owned()))
                    .collect(),
            );
        } else if let Outlet::Inline = outlet {
            let limits = format!("{} or {}", count(*max_rows, "row"), count(*max_bytes, "byte"));
            return Err(Error::new(
                ErrorCode::Limit,
                format!("the result is over the inline limit of {limits}"),
            )
            .with_hint(Hint::OverInlineLimit));
        } else {
            self.state = State::Writing(Box::new(Output::open(
                outlet.clone(),
                self.format,
                &self.options,
                &self.call,
            )?));
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        if let State::Writing(output) = &mut self.state {
            output.append(&self.buffer)?;
            self.buffer.clear();
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<Written> {
        self.flush()?;
        let remarks = self.lines.remarks(&self.columns);
        Ok(match self.state {
            State::Writing(output) => output.finish(remarks),
            State::Holding { rows, .. } => Written {
                product: Product::Inline {
                    text: String::from_utf8_lossy(&self.buffer).into_owned(),
                    rows,
                },
                digest: Digest { bytes: self.buffer.len() as u64, hash: 0 },
                remarks: remarks.into_iter().map(Into::into).collect(),
            },
        })
    }
}
