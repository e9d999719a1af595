//! Characters that come with pasted text, and that PostgreSQL reads as letters of a name.

use crate::sql::lexer::{Kind, tokens};
use crate::text::shorten;

/// Describes the first that stands outside literals, quoted names and comments.
pub fn find(sql: &str) -> Option<String> {
    tokens(sql).iter().filter(|token| token.kind == Kind::Word && !token.text.is_ascii()).find_map(
        |token| {
            let (character, (what, plain)) =
                token.text.chars().find_map(|c| Some((c, describe(c)?)))?;
            let code = format!("U+{:04X}", u32::from(character));
            let word = shorten(token.text, 60).replace(character, &format!("<{code}>"));
            let line = sql[..token.start].matches('\n').count() + 1;
            Some(format!("{what} ({code}) in line {line} makes {word} one name; {plain}"))
        },
    )
}

/// What the character is, and what to do about it.
fn describe(character: char) -> Option<(&'static str, &'static str)> {
    Some(match character {
        '\u{a0}' | '\u{2007}' | '\u{202f}' => ("a no-break space", "type a plain space"),
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => {
            ("a zero-width character", "delete it, or type a plain space")
        }
        '‘' | '’' => ("a curly quote", "type a straight '"),
        '“' | '”' | '„' => ("a curly quote", "type a straight \""),
        space if space.is_whitespace() => ("a typographic space", "type a plain space"),
        _ => return None,
    })
}
