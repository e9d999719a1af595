//! `files grep`: its flags, and printing hits as they come.

use std::fmt::Write as _;
use std::io::{self, BufWriter, Seek, Write};
use std::ops::ControlFlow;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::call::files::{Corpus, Grep, Show};
use crate::cli::output::{Output, write_failed};
use crate::control::Call;
use crate::corpus::files::Hit;
use crate::error::{Error, Result};

const FLUSH_BYTES: usize = 32 * 1024;
const FLUSH_AFTER: Duration = Duration::from_millis(50);
/// How soon the end of the call is noticed while the output is blocked.
const CHECK_INTERVAL: Duration = Duration::from_millis(50);
const JSON_IN_MEMORY_BYTES: usize = 8 * 1024 * 1024;

/// Print the lines that match a regex, as path:line:text in path order
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctxd-skill files grep '(?i)roll ?back' --prefix Docs --limit 20"
)]
pub struct Args {
    /// A regex in ripgrep's syntax; put `--` before one that starts with a hyphen
    regex: String,
    /// Look only under this folder, directory or file
    #[arg(long)]
    prefix: Option<String>,
    /// Look only in files that match; a leading ! leaves files out
    #[arg(short, long)]
    glob: Vec<String>,
    /// Stop after this many matches, or files with -l and -c; 0 means all
    #[arg(long, value_name = "N", default_value_t = 0)]
    limit: u32,
    /// Match upper and lower case alike
    #[arg(short, long)]
    ignore_case: bool,
    /// Take the pattern as plain text
    #[arg(short = 'F', long)]
    fixed_strings: bool,
    /// Match only whole words
    #[arg(short, long)]
    word_regexp: bool,
    /// Let a match span lines, where \s and \n match a line's end
    #[arg(short = 'U', long)]
    multiline: bool,
    /// Show at most this many characters of a line, round its match; 0 means all
    #[arg(short = 'M', long, value_name = "N", default_value_t = 0)]
    max_columns: usize,
    /// Stop at 6 KB of output, and cut long lines
    #[arg(long)]
    brief: bool,
    /// Print only the paths of the files that match
    #[arg(short = 'l', long, conflicts_with_all = ["count", "section"])]
    files_with_matches: bool,
    /// Print path:count of matching lines
    #[arg(short, long, conflicts_with = "section")]
    count: bool,
    /// Lines to show after each match
    #[arg(short = 'A', long, value_name = "N")]
    after_context: Option<usize>,
    /// Lines to show before each match
    #[arg(short = 'B', long, value_name = "N")]
    before_context: Option<usize>,
    /// Lines to show on both sides
    #[arg(short = 'C', long, value_name = "N")]
    context: Option<usize>,
    /// Show the whole section round each match
    #[arg(long, conflicts_with_all = ["after_context", "before_context", "context"])]
    section: bool,
    /// Typed from habit; lines are always numbered
    #[arg(short = 'n', long = "line-number", hide = true)]
    _line_number: bool,
}

impl From<Args> for Grep {
    fn from(args: Args) -> Self {
        let lines = |side: Option<usize>| side.or(args.context).unwrap_or(0);
        let show = match args {
            Args { files_with_matches: true, .. } => Show::Files,
            Args { count: true, .. } => Show::Counts,
            Args { section: true, .. } => Show::Sections,
            _ => {
                Show::Lines { before: lines(args.before_context), after: lines(args.after_context) }
            }
        };
        Self {
            regex: args.regex,
            ignore_case: args.ignore_case,
            fixed_strings: args.fixed_strings,
            whole_words: args.word_regexp,
            multiline: args.multiline,
            max_columns: args.max_columns,
            brief: args.brief,
            prefix: args.prefix.unwrap_or_default(),
            globs: args.glob,
            show,
            limit: args.limit,
        }
    }
}

pub async fn run(request: Grep, corpus: &Corpus, call: &Call, output: Output) -> Result<()> {
    if output.json {
        print_json(&request, corpus, call).await
    } else {
        print_text(&request, corpus, call, output).await
    }
}

async fn print_text(request: &Grep, corpus: &Corpus, call: &Call, output: Output) -> Result<()> {
    let call = &call.for_request();
    let printer = Printer::start(output);
    let (mut text, mut flushed, mut sent) = (String::new(), Instant::now(), Ok(()));
    let mut print = |hit: &Hit<'_>| {
        let _ = writeln!(text, "{hit}");
        if text.len() >= FLUSH_BYTES || flushed.elapsed() >= FLUSH_AFTER {
            sent = printer.send(std::mem::take(&mut text), call);
            flushed = Instant::now();
        }
        go_on(&sent)
    };
    let answer = request.stream(corpus, call, &mut print).await;
    sent?;
    printer.finish(text)?;
    super::files::remark(output, &answer?.remarks);
    Ok(())
}

/// Writes on a thread of its own, so that a reader who has stopped reading cannot keep our locks.
struct Printer {
    texts: Sender<String>,
    /// One result for each text. Waiting for it before the next bounds the memory.
    written: Mutex<Receiver<Result<()>>>,
}

impl Printer {
    fn start(output: Output) -> Self {
        let ((texts, unwritten), (results, written)) = (channel::<String>(), channel());
        let _ = results.send(Ok(()));
        thread::spawn(move || {
            unwritten.iter().try_for_each(|text| results.send(output.text(&text)))
        });
        Self { texts, written: Mutex::new(written) }
    }

    fn send(&self, text: String, call: &Call) -> Result<()> {
        let written = self.written.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            match written.recv_timeout(CHECK_INTERVAL) {
                Ok(result) => break result?,
                Err(_) => call.check()?,
            }
        }
        let _ = self.texts.send(text);
        Ok(())
    }

    /// No transaction is open by now, so the reader may take its time.
    fn finish(self, text: String) -> Result<()> {
        let _ = self.texts.send(text);
        drop(self.texts);
        self.written.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().collect()
    }
}

/// Hits wait in a file: a failure halfway must still leave one object, and they may not fit in memory.
async fn print_json(request: &Grep, corpus: &Corpus, call: &Call) -> Result<()> {
    let mut spool = BufWriter::new(tempfile::spooled_tempfile(JSON_IN_MEMORY_BYTES));
    let (mut separator, mut written) = ("", Ok(()));
    let mut keep = |hit: &Hit<'_>| {
        written =
            write!(spool, "{separator}").and_then(|()| Ok(serde_json::to_writer(&mut spool, hit)?));
        separator = ",";
        go_on(&written)
    };
    let answer = serde_json::json!(request.stream(corpus, call, &mut keep).await?).to_string();
    written
        .and_then(|()| spool.rewind())
        .map_err(|cause| Error::io("write a temporary file", cause))?;

    let mut stdout = io::stdout().lock();
    write!(stdout, "{{\"items\":[")
        .and_then(|()| io::copy(spool.get_mut(), &mut stdout))
        .and_then(|_| writeln!(stdout, "],{}", &answer[1..]))
        .map_err(write_failed)
}

fn go_on<E>(written: &Result<(), E>) -> ControlFlow<()> {
    if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
}
