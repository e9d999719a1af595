//! The top-level elements of a Markdown text, and where they lie.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser};

use crate::error::{Error, ErrorCode};

/// A paragraph, a table or the like that lies in no other, with its events.
pub struct Element<'a> {
    pub span: Range<usize>,
    pub events: Vec<Event<'a>>,
}

/// From the byte `start` on.
pub fn elements(text: &str, start: usize) -> Vec<Element<'_>> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let (mut elements, mut depth) = (Vec::<Element<'_>>::new(), 0);
    for (event, span) in Parser::new_ext(&text[start..], options).into_offset_iter() {
        if depth == 0 {
            elements
                .push(Element { span: start + span.start..start + span.end, events: Vec::new() });
        }
        match &event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
        if let Some(element) = elements.last_mut() {
            element.events.push(event);
        }
    }
    elements
}

/// Where the last line of `element` ends, after any spaces and before the line break.
pub fn end_of_line(text: &str, element: &Element<'_>) -> usize {
    let end = text[..element.span.end].trim_end().len();
    text[end..].find(['\r', '\n']).map_or(text.len(), |rest| end + rest)
}

pub fn line_of(text: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() + 1
}

pub fn malformed(text: &str, offset: usize, fault: &str) -> Error {
    Error::new(ErrorCode::BadData, format!("line {} {fault}", line_of(text, offset)))
}
