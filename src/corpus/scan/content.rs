//! A file's bytes → the text to store, or the reason to store none.

use std::io;

use encoding_rs::{Encoding, UTF_8};

use crate::corpus::extract::{Extracted, Extractor, Gaps};
use crate::corpus::rules::Reading;
use crate::corpus::skipped::{MAX_FILE_BYTES, Reason};
use crate::corpus::text::without_bom;
use crate::text::decode;

#[derive(Debug, Default)]
pub struct Content {
    pub text: String,
    pub encoding: &'static str,
    pub is_guessed: bool,
    pub extracted_from: Option<&'static str>,
    pub pages: Vec<i32>,
    pub textless_pages: Vec<i32>,
    pub gaps: Gaps,
}

impl Content {
    pub fn of(
        bytes: &[u8],
        reading: Reading,
        extractor: &Extractor,
    ) -> io::Result<Result<Self, Reason>> {
        // A `.doc` may be a README, and an `.xls` a CSV file.
        let format = reading.format.filter(|_| is_binary(bytes) || bytes.starts_with(br"{\rtf"));
        let Some(format) = format else { return Ok(Self::decoded(bytes, reading)) };
        Ok(extractor.extract(format, bytes)?.map(
            |Extracted { text, pages, textless_pages, gaps }| Self {
                text,
                encoding: UTF_8.name(),
                is_guessed: false,
                extracted_from: Some(format),
                pages,
                textless_pages,
                gaps,
            },
        ))
    }

    fn decoded(bytes: &[u8], reading: Reading) -> Result<Self, Reason> {
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(Reason::TooLarge);
        }
        if is_binary(bytes) {
            return Err(Reason::Binary);
        }
        let (text, encoding) = decode(bytes, reading.encoding);
        let text = text.ok_or(Reason::Undecodable)?.into_owned();
        if text.contains('\0') {
            return Err(Reason::Binary);
        }
        if !reading.allow_secret && is_private_key(&text) {
            return Err(Reason::Secret);
        }
        let is_known = Encoding::for_bom(bytes).is_some() || reading.encoding.is_some();
        let is_guessed = encoding != UTF_8 && !is_known;
        Ok(Self { text, encoding: encoding.name(), is_guessed, ..Self::default() })
    }
}

/// PostgreSQL's text holds no NUL. Unless it is half a UTF-16 unit, decoding would keep it.
pub fn is_binary(bytes: &[u8]) -> bool {
    let is_marked_as_text = Encoding::for_bom(bytes).is_some();
    bytes.starts_with(b"%PDF-") || (!is_marked_as_text && bytes.contains(&0))
}

/// A key file under any name. A page that only shows what a key looks like is not one.
fn is_private_key(text: &str) -> bool {
    let text = without_bom(text).trim_start();
    let head = &text[..text.floor_char_boundary(500)];
    let first_line = head.lines().next().unwrap_or_default();
    let is_pem_key = first_line.starts_with("-----BEGIN ") && first_line.contains("PRIVATE KEY");
    let is_service_account =
        head.starts_with('{') && head.contains("\"private_key\"") && head.contains("-----BEGIN ");
    is_pem_key || is_service_account
}
