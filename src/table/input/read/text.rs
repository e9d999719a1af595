//! A text file as UTF-8, line by line.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{DecoderResult, Encoding, UTF_8};

use crate::error::{Error, ErrorCode, Result};
use crate::table::input::content::{Content, Cursor, Spool};
use crate::table::input::reading::Reading;
use crate::text::{decode, size};

/// Bounds one row, which is held whole.
pub const MAX_ROW_BYTES: usize = 500_000_000;
const CHUNK_BYTES: usize = 1024 * 1024;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone)]
pub struct Text {
    content: Content,
    /// Past any byte order mark.
    start: u64,
}

impl Text {
    /// What we wrote is UTF-8, and a first character that looks like a byte order mark is data.
    pub fn decode(content: &Content, is_ours: bool, reading: &Reading) -> Result<Self> {
        let bytes = |at, len| content.bytes(at, len).map_err(|cause| reading.unreadable(cause));
        let first = bytes(0, BYTE_ORDER_MARK.len())?;
        let start = if !is_ours && first == BYTE_ORDER_MARK { first.len() as u64 } else { 0 };
        let text = Self { content: content.clone(), start };
        if is_ours {
            return Ok(text);
        }
        let Some(fault) = text.transcode(UTF_8, reading, |_| Ok(()))? else { return Ok(text) };

        // The encoding is judged by whole lines around the first byte that is not UTF-8.
        let mut sample = bytes(fault, 2 * CHUNK_BYTES)?;
        if sample.len() == 2 * CHUNK_BYTES {
            sample.truncate(memchr::memrchr(b'\n', &sample).unwrap_or(sample.len()));
        }
        let from = memchr::memchr(b'\n', &sample).filter(|_| fault > start).unwrap_or(0);
        let stated = reading.options().encoding;
        let marked = Encoding::for_bom(&first).filter(|_| start == 0);
        let (encoding, start) = marked.unwrap_or_else(|| (decode(&sample[from..], stated).1, 0));
        if stated.is_none() && marked.is_none() && encoding != UTF_8 {
            reading.note(format!("encoding guessed as {}", encoding.name()));
        }
        let (text, mut spool) =
            (Self { start: text.start + start as u64, ..text }, Spool::default());
        match text.transcode(encoding, reading, |piece| spool.append(piece.as_bytes()))? {
            None => Ok(Self { content: spool.finish(), start: 0 }),
            Some(_) => Err(not_in(encoding, reading)),
        }
    }

    /// Returns where the chunk starts that is not in `encoding`, if there is one.
    fn transcode(
        &self,
        encoding: &'static Encoding,
        reading: &Reading,
        mut take: impl FnMut(&str) -> Result<()>,
    ) -> Result<Option<u64>> {
        let mut decoder = encoding.new_decoder_without_bom_handling();
        let (mut position, mut piece) = (self.start, String::new());
        loop {
            reading.call.check()?;
            let chunk = self.content.bytes(position, CHUNK_BYTES);
            let chunk = chunk.map_err(|cause| reading.unreadable(cause))?;
            piece.clear();
            piece.reserve(decoder.max_utf8_buffer_length(chunk.len()).unwrap_or_default());
            match decoder.decode_to_string_without_replacement(&chunk, &mut piece, chunk.is_empty())
            {
                (DecoderResult::InputEmpty, 0) => return Ok(None),
                (DecoderResult::InputEmpty, _) => take(&piece)?,
                _ => return Ok(Some(position)),
            }
            position += chunk.len() as u64;
        }
    }

    pub fn reader(&self) -> BufReader<Cursor> {
        self.content.reader(self.start)
    }

    /// Up to `max_bytes` from the start.
    pub fn start(&self, max_bytes: usize, reading: &Reading) -> Result<String> {
        let bytes =
            self.content.bytes(self.start, max_bytes).map_err(|it| reading.unreadable(it))?;
        Ok(bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()).to_owned())
    }

    /// Lines however they end.
    pub fn lines<'a>(&self, reading: &'a Reading) -> Lines<'a> {
        Lines { reader: self.reader(), reading, number: 0, other_end: b'\r' }
    }

    /// Lines that only `\n` ends.
    pub fn exact_lines<'a>(&self, reading: &'a Reading) -> Lines<'a> {
        Lines { other_end: b'\n', ..self.lines(reading) }
    }
}

fn not_in(encoding: &'static Encoding, reading: &Reading) -> Error {
    let stated = ("encoding", "windows-1252", "with its true encoding");
    reading
        .error(ErrorCode::BadData, format_args!("it is not {} text", encoding.name()))
        .with_hint(reading.suggest("save it as UTF-8, or ", &[stated]))
}

pub struct Lines<'a> {
    reader: BufReader<Cursor>,
    reading: &'a Reading,
    /// Of the line that was read last.
    pub number: u32,
    other_end: u8,
}

impl Lines<'_> {
    /// Replaces `line` with the next, its end included. Returns whether there was one.
    pub fn read(&mut self, line: &mut String) -> Result<bool> {
        let (mut bytes, reading) = (std::mem::take(line).into_bytes(), self.reading);
        bytes.clear();
        self.read_bytes(&mut bytes).map_err(|cause| reading.unreadable(cause))?;
        if bytes.len() > MAX_ROW_BYTES {
            return Err(reading.over_limit(&format!("{} a row", size(MAX_ROW_BYTES as u64))));
        }
        let number = self.number.checked_add(1).filter(|&number| number < u32::MAX);
        self.number = number.ok_or_else(|| reading.over_limit("4 billion lines"))?;
        *line = String::from_utf8(bytes).map_err(|_| not_in(UTF_8, reading))?;
        Ok(!line.is_empty())
    }

    fn read_bytes(&mut self, line: &mut Vec<u8>) -> io::Result<()> {
        while line.len() <= MAX_ROW_BYTES {
            let buffer = self.reader.fill_buf()?;
            let end = memchr::memchr2(b'\n', self.other_end, buffer);
            let taken = end.map_or(buffer.len(), |end| end + 1);
            line.extend_from_slice(&buffer[..taken]);
            self.reader.consume(taken);
            if end.is_some() || taken == 0 {
                break;
            }
        }
        if line.ends_with(b"\r") && self.reader.fill_buf()?.starts_with(b"\n") {
            self.reader.by_ref().take(1).read_to_end(line)?;
        }
        Ok(())
    }

    pub fn without_end<'l>(&self, line: &'l str) -> &'l str {
        line.trim_end_matches(['\n', char::from(self.other_end)])
    }
}
