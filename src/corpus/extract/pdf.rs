//! A PDF's pages as Markdown.

use std::collections::{BTreeMap, HashSet};

use pdf_inspector::extractor::extract_text_with_positions_mem_pages;
use pdf_inspector::{
    MarkdownOptions, OCR_REASON_SUSPECTED_GARBLED_TEXT, PdfError, PdfOptions, TextItem,
    process_pdf_mem_with_options, to_markdown_from_items,
};

use crate::corpus::skipped::Reason;

pub fn pages(bytes: &[u8]) -> Result<Vec<String>, Reason> {
    convert(bytes).map_err(|error| match error {
        PdfError::Encrypted => Reason::Encrypted,
        _ => Reason::Damaged,
    })
}

/// The whole-file call reads tables and columns best, but it marks only the pages that have prose,
/// and runs a page of nothing but tables into the one before. Those two are read again, apart.
fn convert(bytes: &[u8]) -> Result<Vec<String>, PdfError> {
    let marking = || PdfOptions::new().markdown(options(true));
    let whole = process_pdf_mem_with_options(bytes, marking())?;
    if whole.page_count == 0 {
        return Err(PdfError::InvalidStructure);
    }
    let mut pages = split(whole.markdown.as_deref());
    let mut unmarked: HashSet<u32> =
        (1..=whole.page_count).filter(|page| !pages.contains_key(page)).collect();
    let overrun: Vec<u32> =
        pages.keys().copied().filter(|it| unmarked.contains(&(it + 1))).collect();
    if !overrun.is_empty() {
        let apart = process_pdf_mem_with_options(bytes, marking().pages(overrun))?;
        pages.extend(split(apart.markdown.as_deref()));
    }

    for page in &whole.ocr_reasons_by_page {
        if page.reasons.iter().any(|reason| reason == OCR_REASON_SUSPECTED_GARBLED_TEXT) {
            unmarked.remove(&page.page);
        }
    }
    if !unmarked.is_empty() {
        let mut items: BTreeMap<u32, Vec<TextItem>> = BTreeMap::new();
        for item in extract_text_with_positions_mem_pages(bytes, Some(&unmarked))? {
            items.entry(item.page).or_default().push(item);
        }
        for (page, items) in items {
            pages.insert(page, to_markdown_from_items(items, options(false)));
        }
    }
    Ok((1..=whole.page_count).map(|page| pages.remove(&page).unwrap_or_default()).collect())
}

/// Nothing is dropped, and no emphasis comes between the words of a phrase.
fn options(include_page_numbers: bool) -> MarkdownOptions {
    MarkdownOptions {
        include_page_numbers,
        remove_page_numbers: false,
        strip_headers_footers: false,
        format_urls: false,
        detect_bold: false,
        detect_italic: false,
        detect_underline: false,
        ..MarkdownOptions::default()
    }
}

fn split(markdown: Option<&str>) -> BTreeMap<u32, String> {
    let (mut pages, mut current) = (BTreeMap::<u32, String>::new(), 0);
    for line in markdown.unwrap_or_default().lines() {
        let mark = line.strip_prefix("<!-- Page ").and_then(|rest| rest.strip_suffix(" -->"));
        match mark.and_then(|number| number.parse().ok()) {
            Some(page) => current = page,
            None if current > 0 => pages.entry(current).or_default().extend([line, "\n"]),
            None => {}
        }
    }
    pages
}
