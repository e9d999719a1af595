//! A scan's writes. Each batch is one transaction, so a reader sees a file's old text or its new text.

use std::collections::HashMap;

use tokio_postgres::Transaction;
use tokio_postgres::types::{Json, Type};

use super::content::Content;
use super::document::{Block, Document, Loaded, Refusal};
use crate::corpus::folders::Folder;
use crate::corpus::index::NAME_LINE;
use crate::corpus::path::document_id;
use crate::corpus::skipped::Reason;
use crate::corpus::transaction::{begin_write, column};
use crate::corpus::{Writer, sql};
use crate::error::Result;

/// What the last scan made of a file.
#[derive(Clone, Copy, Debug)]
pub struct StoredFile {
    pub stamp: i64,
    pub refusal: Option<Reason>,
}

impl Writer {
    /// By path from the folder's root.
    pub(super) async fn known_files(
        &self,
        prefixes: &[String],
    ) -> Result<HashMap<String, StoredFile>> {
        let mut rows = self.reader.rows(sql!("stamps"), &[(&prefixes, Type::TEXT_ARRAY)]).await?;
        let mut known = HashMap::new();
        while let Some(row) = rows.next().await? {
            let (_, relative) = row.get::<&str>("path")?.split_once('/').unwrap_or_default();
            let refusal = row.get::<Option<&str>>("reason")?.and_then(Reason::from_slug);
            known.insert(relative.to_owned(), StoredFile { stamp: row.get("stamp")?, refusal });
        }
        Ok(known)
    }

    /// Replaces whatever is stored at the paths of `files`, and deletes the paths in `gone`.
    pub(super) async fn write(
        &self,
        folder: &Folder,
        files: &[Loaded],
        gone: &[String],
    ) -> Result<()> {
        let paths = files.iter().map(|file| &file.path).chain(gone);
        let ids: Vec<String> = paths.map(|path| document_id(path)).collect();
        let (mut documents, mut refusals) = (Vec::new(), Vec::new());
        for (id, file) in ids.iter().zip(files) {
            match &file.document {
                Ok(document) => documents.push(Keyed { id, file, value: document }),
                Err(refusal) => refusals.push(Keyed { id, file, value: refusal }),
            }
        }
        let mut unstored = column(&refusals, |row| row.id);
        unstored.extend(ids[files.len()..].iter().map(String::as_str));

        let mut connection = self.database().connection().await?;
        let to = begin_write(&mut connection, folder).await?;
        let forgotten = [(&ids as _, Type::TEXT_ARRAY), (&unstored as _, Type::TEXT_ARRAY)];
        to.execute_typed(sql!("forget"), &forgotten).await?;
        if !documents.is_empty() {
            insert_documents(&to, &folder.name, &documents).await?;
            replace_blocks(&to, &folder.name, &documents).await?;
        }
        if !refusals.is_empty() {
            insert_refusals(&to, &folder.name, &refusals).await?;
        }
        to.commit().await
    }
}

struct Keyed<'a, T> {
    id: &'a str,
    file: &'a Loaded,
    value: &'a T,
}

async fn insert_documents(
    to: &Transaction<'_>,
    folder: &str,
    rows: &[Keyed<'_, Document>],
) -> Result<u64> {
    fn array(numbers: &[i32]) -> String {
        format!("{{{}}}", Vec::from_iter(numbers.iter().map(i32::to_string)).join(","))
    }
    fn pages(Content { pages, .. }: &Content) -> Option<String> {
        (!pages.is_empty()).then(|| array(pages))
    }
    /// Searches find the documents with gaps through an index of the rows where this is not NULL.
    fn textless_pages(Content { gaps, textless_pages, .. }: &Content) -> Option<String> {
        let has_gaps = gaps.pictures || !gaps.unread.is_empty();
        (has_gaps || !textless_pages.is_empty()).then(|| array(textless_pages))
    }
    let about = column(rows, |row| &row.value.description);
    Ok(to
        .execute_typed(
            sql!("insert_documents"),
            &[
                (&folder, Type::TEXT),
                (&column(rows, |row| row.id), Type::TEXT_ARRAY),
                (&column(rows, |row| &row.file.path), Type::TEXT_ARRAY),
                (&column(&about, |about| &about.title), Type::TEXT_ARRAY),
                (&column(rows, |row| row.value.size_bytes), Type::INT8_ARRAY),
                (&column(rows, |row| row.value.line_count), Type::INT4_ARRAY),
                (&column(rows, |row| row.value.modified_at), Type::TIMESTAMPTZ_ARRAY),
                (&column(rows, |row| &row.value.content_hash), Type::TEXT_ARRAY),
                (&column(rows, |row| row.value.content.encoding), Type::TEXT_ARRAY),
                (&column(rows, |row| row.file.stamp), Type::INT8_ARRAY),
                (&column(&about, |about| about.headings.as_ref().map(Json)), Type::JSONB_ARRAY),
                (&column(&about, |about| about.meta.as_ref().map(Json)), Type::JSONB_ARRAY),
                (&column(rows, |row| row.value.content.extracted_from), Type::TEXT_ARRAY),
                (&column(rows, |row| pages(&row.value.content)), Type::TEXT_ARRAY),
                (&column(rows, |row| textless_pages(&row.value.content)), Type::TEXT_ARRAY),
            ],
        )
        .await?)
}

/// Keeps each stored block that is still right, with its words, so a growing file costs only its end.
async fn replace_blocks(
    to: &Transaction<'_>,
    folder: &str,
    documents: &[Keyed<'_, Document>],
) -> Result<()> {
    let ids = column(documents, |row| row.id);
    let mut stored: HashMap<String, Vec<(i32, Option<i64>)>> = HashMap::new();
    for row in to.query_typed(sql!("digests"), &[(&ids, Type::TEXT_ARRAY)]).await? {
        stored.entry(row.try_get(0)?).or_default().push((row.try_get(1)?, row.try_get(2)?));
    }
    let (mut outdated, mut fresh) = (Vec::new(), Vec::new());
    for Keyed { id, value: document, .. } in documents {
        let old = stored.get(*id).map_or(&[][..], Vec::as_slice);
        let key = |block: &Block| (block.first_line, Some(block.digest));
        for (place, block) in old.iter().enumerate() {
            if document.blocks.binary_search_by_key(block, key).is_err() {
                let first_line = if place == 0 { NAME_LINE } else { block.0 };
                outdated.push((
                    *id,
                    first_line,
                    old.get(place + 1).map_or(i32::MAX, |next| next.0),
                ));
            }
        }
        let new = document.blocks.iter().filter(|block| old.binary_search(&key(block)).is_err());
        fresh.extend(new.map(|block| (*id, block, &document.content.text[block.span.clone()])));
    }

    if !stored.is_empty() {
        let ranges = [
            (&column(&outdated, |range| range.0) as _, Type::TEXT_ARRAY),
            (&column(&outdated, |range| range.1) as _, Type::INT4_ARRAY),
            (&column(&outdated, |range| range.2) as _, Type::INT4_ARRAY),
        ];
        to.execute_typed(sql!("delete_blocks"), &ranges).await?;
        to.execute_typed(sql!("delete_terms"), &ranges).await?;
        to.execute_typed(sql!("count_terms"), &[(&ids, Type::TEXT_ARRAY)]).await?;
    }
    let blocks = [
        (&column(&fresh, |(id, ..)| id) as _, Type::TEXT_ARRAY),
        (&column(&fresh, |(_, block, _)| block.first_line) as _, Type::INT4_ARRAY),
        (&column(&fresh, |(_, block, _)| &block.signature) as _, Type::BYTEA_ARRAY),
        (&column(&fresh, |(.., text)| text) as _, Type::TEXT_ARRAY),
        (&column(&fresh, |(_, block, _)| block.digest) as _, Type::INT8_ARRAY),
    ];
    to.execute_typed(sql!("insert_blocks"), &blocks).await?;
    let queued = [(&folder as _, Type::TEXT), blocks[0].clone(), blocks[1].clone()];
    to.execute_typed(sql!("queue_blocks"), &queued).await?;
    Ok(())
}

async fn insert_refusals(
    to: &Transaction<'_>,
    folder: &str,
    rows: &[Keyed<'_, Refusal>],
) -> Result<u64> {
    Ok(to
        .execute_typed(
            sql!("insert_refusals"),
            &[
                (&folder, Type::TEXT),
                (&column(rows, |row| row.id), Type::TEXT_ARRAY),
                (&column(rows, |row| &row.file.path), Type::TEXT_ARRAY),
                (&column(rows, |row| row.file.stamp), Type::INT8_ARRAY),
                (&column(rows, |row| row.value.reason.slug()), Type::TEXT_ARRAY),
                (&column(rows, |row| row.value.has_text), Type::BOOL_ARRAY),
            ],
        )
        .await?)
}
