//! A PDF's pages, their comments, and which of them are pictures of text.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use lopdf::{Dictionary, Document, Object, ObjectId, decode_text_string};
use pdf_inspector::extractor::group_into_lines_preserving_all_text;
use pdf_inspector::types::ItemType;
use pdf_inspector::{
    MarkdownOptions, OCR_REASON_SUSPECTED_GARBLED_TEXT, PdfError, PdfOptions, PdfProcessResult,
    TextItem, extract_text_in_regions_mem, extract_text_with_positions_mem,
    process_pdf_mem_with_options, to_markdown_from_items,
};
use regex::Regex;

use super::draft::{
    COMMENT, DAMAGED_PART, Draft, OTHER, Page, Paragraph, SCAN_AREA, as_typed, has_text,
};
use super::hyphens::{Vocabulary, across_pages};
use crate::corpus::text::page_list;

/// A scan has no more words on top of it than a stamp or a running header has.
const STAMP_WORDS: usize = 20;
/// A blank page may still set a colour or draw a rule. Letters drawn as curves take more than this.
const BLANK_PAGE_BYTES: usize = 1000;
/// Takes in all of any page: the format allows sides of up to 14,400 points.
const WHOLE_PAGE: [f32; 4] = [0.0, 0.0, 14_400.0, 14_400.0];

pub fn read(bytes: &[u8]) -> Result<Draft, PdfError> {
    let whole = process_pdf_mem_with_options(bytes, marking_pages())?;
    if whole.page_count == 0 {
        return Err(PdfError::InvalidStructure);
    }
    let mut items: BTreeMap<u32, Vec<TextItem>> = BTreeMap::new();
    for item in extract_text_with_positions_mem(bytes)? {
        items.entry(item.page).or_default().push(item);
    }
    let garbled = garbled_pages(&whole);
    items.retain(|page, _| !garbled.contains(page));
    let texts = texts(bytes, &whole, &items)?;
    let vocabulary = Vocabulary::of(&texts);

    let mut draft = Draft { is_paged: true, ..Draft::default() };
    // pdf-inspector repairs some files that lopdf alone refuses.
    let file = Document::load_mem(bytes).unwrap_or_default();
    let (ids, mut scans, mut illegible) = (file.get_pages(), Vec::new(), Vec::new());
    for (number, text) in (1..).zip(&texts) {
        let items = items.remove(&number).unwrap_or_default();
        let (pictures, items): (Vec<_>, Vec<_>) =
            items.into_iter().partition(|item| matches!(item.item_type, ItemType::Image));
        let area: f32 = pictures.iter().map(|picture| (picture.width * picture.height).abs()).sum();
        let is_stamped_scan = area >= SCAN_AREA && text.split_whitespace().count() <= STAMP_WORDS;
        let is_drawn = !has_text(text) && ids.get(&number).is_none_or(|id| !is_blank(&file, *id));
        // The spaced dots of a table of contents pass for garbled text, too.
        let is_contents = text.contains(".....") && !text.contains(char::REPLACEMENT_CHARACTER);
        if garbled.contains(&number) && !is_contents {
            illegible.push(number as i32);
        } else if is_stamped_scan || is_drawn {
            scans.push(number as i32);
        }
        draft.gaps.pictures |= !pictures.is_empty();

        let next = texts.get(number as usize).map_or("", String::as_str);
        let mut page = mended_page(text, next, items, &vocabulary);
        match ids.get(&number).map(|id| file.get_page_annotations(*id)) {
            Some(Ok(notes)) => {
                let comments = notes.into_iter().filter_map(|note| comment(&file, note));
                comments.for_each(|comment| page.add_if_missing(COMMENT, &comment));
            }
            _ => drop(draft.gaps.unread.insert(DAMAGED_PART.into())),
        }
        draft.pages.push(page);
    }
    for (pages, why) in
        [(scans, "scanned or drawn"), (illegible, "in a font that names no letters")]
    {
        if !pages.is_empty() {
            draft.gaps.unread.insert(format!("{}, {why}", page_list(&pages)));
        }
    }
    if file.objects.values().any(is_attachment) {
        draft.gaps.unread.insert("an attached file".into());
    }
    if file
        .catalog()
        .is_ok_and(|it| it.get(b"NeedsRendering").and_then(Object::as_bool).unwrap_or(false))
    {
        draft.gaps.unread.insert("an XFA form".into());
    }
    Ok(draft)
}

/// Those whose fonts do not say which letters they draw.
fn garbled_pages(whole: &PdfProcessResult) -> Vec<u32> {
    let is_garbled = |reason: &String| reason == OCR_REASON_SUSPECTED_GARBLED_TEXT;
    let pages = whole.ocr_reasons_by_page.iter().filter(|it| it.reasons.iter().any(is_garbled));
    pages.map(|it| it.page).collect()
}

/// The whole-file call reads tables and columns best, but it marks only the pages that have prose,
/// and runs a page of nothing but tables into the one before. Those two are read again, apart.
fn texts(
    bytes: &[u8],
    whole: &PdfProcessResult,
    items: &BTreeMap<u32, Vec<TextItem>>,
) -> Result<Vec<String>, PdfError> {
    let mut pages = split(whole.markdown.as_deref());
    let is_unmarked = |page: u32| page <= whole.page_count && !pages.contains_key(&page);
    let overrun = Vec::from_iter(pages.keys().copied().filter(|page| is_unmarked(page + 1)));
    if !overrun.is_empty() {
        let apart = process_pdf_mem_with_options(bytes, marking_pages().pages(overrun))?;
        pages.extend(split(apart.markdown.as_deref()));
    }
    for (page, items) in items {
        pages.entry(*page).or_insert_with(|| to_markdown_from_items(items.clone(), options(false)));
    }

    // Only this call reads the invisible text that OCR lays over a scan. It counts pages from 0.
    let textless =
        (1..=whole.page_count).filter(|it| !pages.get(it).is_some_and(|it| has_text(it)));
    let regions = Vec::from_iter(textless.map(|page| (page - 1, vec![WHOLE_PAGE])));
    if !regions.is_empty() {
        for found in extract_text_in_regions_mem(bytes, &regions)? {
            let layer = found.regions.into_iter().filter(|region| !region.needs_ocr);
            pages.extend(layer.map(|region| (found.page + 1, region.text)));
        }
    }
    let page = |page| as_typed(&without_marks(&pages.remove(&page).unwrap_or_default()));
    Ok((1..=whole.page_count).map(page).collect())
}

/// The page with its broken words mended, and with any of its `items` that the layout lost.
fn mended_page(text: &str, next: &str, mut items: Vec<TextItem>, vocabulary: &Vocabulary) -> Page {
    items.retain(|item| !matches!(item.item_type, ItemType::Link(_)));
    // The layout may part an item between cells, and may change its spaces and bullets.
    let letters = |text: &str| text.replace(|it: char| !it.is_alphanumeric(), "");
    let kept = letters(text);
    let is_lost = |item: &&TextItem| {
        as_typed(&item.text).split_whitespace().any(|word| !kept.contains(&letters(word)))
    };
    let lost = Vec::from_iter(items.iter().filter(is_lost).map(|item| item.text.clone()));

    let lines = group_into_lines_preserving_all_text(items);
    let printed = String::from_iter(lines.iter().map(|line| as_typed(&line.text()) + "\n"));
    let (text, mut other_spellings) = vocabulary.mend(text, &printed);
    other_spellings.extend(across_pages(&text, next).into_iter().flatten());
    let mut page = Page::new(&[Paragraph { label: None, text: text.trim().to_owned() }]);
    lost.iter().for_each(|text| page.add_if_missing(OTHER, text));
    other_spellings.iter().for_each(|word| page.add_if_missing("hyphenation", word));
    page
}

/// Drops the names of pictures, and the tags round raised and lowered text. A `^` keeps 10⁶ from
/// reading as 106.
fn without_marks(markdown: &str) -> String {
    static TAGS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"(\d)<sup>(\d)", r"</?su[bp]>|\[Image: [^\]\n]*\]"]
            .map(|tag| Regex::new(tag).expect("the regex is valid"))
    });
    let [power, any] = &*TAGS;
    any.replace_all(&power.replace_all(markdown, "$1^$2"), "").into_owned()
}

fn is_blank(file: &Document, page: ObjectId) -> bool {
    file.get_page_content_with_limit(page, BLANK_PAGE_BYTES).is_ok_and(|drawing| {
        let draws_picture = |operator: &[u8]| matches!(operator, b"Do" | b"BI");
        !drawing.split(u8::is_ascii_whitespace).any(draws_picture)
    })
}

fn comment(file: &Document, note: &Dictionary) -> Option<String> {
    // A link's contents only describe it.
    note.get(b"Subtype").and_then(Object::as_name).ok().filter(|kind| *kind != b"Link")?;
    decode_text_string(note.get_deref(b"Contents", file).ok()?).ok()
}

/// Whether `object` describes an embedded file.
fn is_attachment(object: &Object) -> bool {
    match object {
        Object::Dictionary(it) => it.has(b"EF") || it.iter().any(|(_, inner)| is_attachment(inner)),
        Object::Array(items) => items.iter().any(is_attachment),
        _ => false,
    }
}

fn marking_pages() -> PdfOptions {
    PdfOptions::new().markdown(options(true))
}

/// Nothing is dropped, and no mark comes between the words of a phrase.
fn options(include_page_numbers: bool) -> MarkdownOptions {
    MarkdownOptions {
        include_page_numbers,
        remove_page_numbers: false,
        strip_headers_footers: false,
        format_urls: false,
        // It would also close up a dash between spaces.
        fix_hyphenation: false,
        detect_code: false,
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
