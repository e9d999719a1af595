//! Characters that come with pasted text, and that PostgreSQL reads as letters of a name.

use super::lexer::{TokenKind, tokens};
use crate::hint::{Invisible, Lookalike};

/// The first that stands outside literals, quoted names and comments.
pub fn find(sql: &str) -> Option<Invisible> {
    let mut words = tokens(sql).into_iter().filter(|token| token.kind == TokenKind::Word);
    words.find_map(|word| {
        let (character, kind) = word.text.chars().find_map(|it| Some((it, lookalike(it)?)))?;
        let line = sql[..word.start].matches('\n').count() + 1;
        Some(Invisible { character, kind, line, word: word.text.to_owned() })
    })
}

fn lookalike(character: char) -> Option<Lookalike> {
    Some(match character {
        '\u{a0}' | '\u{2007}' | '\u{202f}' => Lookalike::NoBreakSpace,
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => Lookalike::ZeroWidth,
        '‘' | '’' => Lookalike::SingleQuote,
        '“' | '”' | '„' => Lookalike::DoubleQuote,
        space if space.is_whitespace() => Lookalike::Space,
        _ => return None,
    })
}
