//! Whether standard output leads to a program or a file that expects rows, or to whoever ran the
//! command and is better served by a path: a terminal, an agent's host, `$(…)`.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::sync::OnceLock;

static TAKES_ROWS: OnceLock<bool> = OnceLock::new();

/// Looks at every process, so ask only once a result has turned out to be large.
pub fn takes_rows() -> bool {
    *TAKES_ROWS.get_or_init(|| match metadata(io::stdout()) {
        // A host that captures a command's output sends both streams to one file.
        Some(file) if file.is_file() => {
            !metadata(io::stderr()).is_some_and(|it| is_same(&it, &file))
        }
        Some(pipe) if pipe.file_type().is_fifo() => is_input_of_a_process(&pipe),
        _ => false,
    })
}

/// Whether [`takes_rows`] was asked, and said yes.
pub fn is_taking_rows() -> bool {
    TAKES_ROWS.get() == Some(&true)
}

fn metadata(stream: impl AsFd) -> Option<Metadata> {
    File::from(stream.as_fd().try_clone_to_owned().ok()?).metadata().ok()
}

fn is_same(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

/// The next command of a pipeline has the pipe as its standard input. A host has it under another
/// number. Without `/proc` there is no telling.
fn is_input_of_a_process(pipe: &Metadata) -> bool {
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut inputs = processes.filter_map(|process| fs::metadata(process.path().join("fd/0")).ok());
    inputs.any(|input| is_same(&input, pipe))
}
