//! A character in SQL that is not what it looks like.

#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Invisible {
    pub character: char,
    pub kind: Lookalike,
    pub line: usize,
    /// What the server takes for one name.
    pub word: String,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Lookalike {
    NoBreakSpace,
    ZeroWidth,
    Space,
    SingleQuote,
    DoubleQuote,
}
