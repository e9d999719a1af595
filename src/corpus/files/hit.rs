//! What grep finds.

use std::fmt::{self, Display};
use std::ops::ControlFlow;

use serde::Serialize;

/// One item of grep's output. It displays as ripgrep prints it, without the final newline.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Hit<'a> {
    Line {
        path: &'a str,
        line: u64,
        text: &'a str,
        /// Shown only because it is near a match.
        context: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        page: Option<usize>,
        #[serde(skip)]
        after_gap: bool,
    },
    File {
        path: &'a str,
    },
    Count {
        path: &'a str,
        count: u64,
    },
}

impl Display for Hit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Line { path, line, text, context, page, after_gap } => {
                let (gap, mark) =
                    (if after_gap { "--\n" } else { "" }, if context { '-' } else { ':' });
                write!(f, "{gap}{path}{mark}{line}{mark}")?;
                page.iter().try_for_each(|page| write!(f, "[page {page}] "))?;
                f.write_str(text)
            }
            Self::File { path } => f.write_str(path),
            Self::Count { path, count } => write!(f, "{path}:{count}"),
        }
    }
}

/// Takes each hit as it is found, and breaks when it wants no more.
pub type Receiver<'a> = dyn FnMut(&Hit<'_>) -> ControlFlow<()> + Send + 'a;
