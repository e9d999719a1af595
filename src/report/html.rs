//! A report → one HTML file that runs nothing and loads nothing, whoever wrote the report.

use pulldown_cmark::html::push_html;
use pulldown_cmark::{Event, LinkType, Tag, TagEnd};
use twox_hash::XxHash3_64;

use super::chart::COLOURS;
use super::document::Document;
use super::markdown::elements;
use super::stored::Fresh;
use crate::error::Result;

const HEAD: &str = include_str!("head.html");

/// `document` is `original` with `results` in it.
pub fn page(original: &Document, document: &Document, results: &[Fresh<'_>]) -> Result<String> {
    let stored = document.blocks.iter().flat_map(|block| &block.results);
    let mut results = stored.zip(results).peekable();
    let mut events = Vec::new();
    for element in elements(&document.text, document.front_matter.end) {
        let result = results.next_if(|(stored, _)| stored.span.start == element.span.start);
        if let Some((_, result)) = result {
            events.push(Event::Html(figure(original, result)?.into()));
        } else if !is_comment(&document.text[element.span]) {
            events.extend(element.events.into_iter().filter_map(harmless));
        }
    }
    let title = escaped(&document.path.file_stem().unwrap_or_default().to_string_lossy());
    let mut page = format!("{HEAD}<title>{title}</title>\n");
    push_html(&mut page, events.into_iter());
    Ok(format!("{page}{}", seal(&page)))
}

/// Whether `page` is exactly as [`page`] wrote it.
pub fn is_unedited(page: &str) -> bool {
    page.rfind("<!--").is_some_and(|at| page[at..] == seal(&page[..at]))
}

fn seal(page: &str) -> String {
    format!("<!-- ctxd-skill {:016x} -->\n", XxHash3_64::oneshot(page.as_bytes()))
}

/// Empty unless the block asks for a chart, and has rows to draw.
fn figure(document: &Document, result: &Fresh<'_>) -> Result<String> {
    let block = &document.blocks[result.block];
    let Some(kind) = block.chart.filter(|_| result.outcome.row_count() > 0) else {
        return Ok(String::new());
    };
    let svg = kind.draw(result).map_err(|error| document.blame(block, error))?;
    let legend = result.columns()[1..].iter().zip(COLOURS).map(|(column, colour)| {
        let (style, label) =
            (format!("color: rgb({} {} {})", colour.0, colour.1, colour.2), escaped(&column.label));
        format!("<span><b style=\"{style}\">■</b> {label}</span> ")
    });
    Ok(format!(
        "<figure>\n<figcaption>{}</figcaption>\n{svg}</figure>\n",
        String::from_iter(legend)
    ))
}

/// The author's own HTML shows as text, and an image becomes a link to it.
fn harmless(event: Event<'_>) -> Option<Event<'_>> {
    Some(match event {
        Event::InlineHtml(ref tag) if ["<br>", "<br/>", "<br />"].contains(&&**tag) => event,
        Event::InlineHtml(tag) if is_comment(&tag) => return None,
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
        Event::Start(
            Tag::Link { link_type, dest_url, title, id }
            | Tag::Image { link_type, dest_url, title, id },
        ) => {
            let is_safe = link_type == LinkType::Email || leads_to_a_page(&dest_url);
            let dest_url = if is_safe { dest_url } else { "".into() };
            Event::Start(Tag::Link { link_type, dest_url, title, id })
        }
        Event::End(TagEnd::Image) => Event::End(TagEnd::Link),
        other => other,
    })
}

fn leads_to_a_page(url: &str) -> bool {
    let is_known = |scheme: &str| ["http", "https", "mailto"].contains(&&*scheme.to_lowercase());
    url.split_once(':')
        .is_none_or(|(scheme, _)| is_known(scheme) || scheme.contains(['/', '#', '?']))
}

fn is_comment(html: &str) -> bool {
    let html = html.trim();
    html.starts_with("<!--") && html.split_once("-->").is_some_and(|(_, rest)| rest.is_empty())
}

fn escaped(text: &str) -> String {
    let mut html = String::new();
    push_html(&mut html, [Event::Text(text.into())].into_iter());
    html
}
