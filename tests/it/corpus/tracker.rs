//! The tracker. Its periodic rescan is set far off, so that only file events can pass these tests.

use std::process::Stdio;

use serde_json::json;

use super::{add, files, initialized, tracking, write};
use crate::support::{Ran, Workspace, eventually};

/// Stops the workspace's tracker, however the test ends.
pub struct Tracker<'a>(pub &'a Workspace);

impl<'a> Tracker<'a> {
    pub fn start(workspace: &'a Workspace, interval: &str) -> Self {
        let tracker = Self(workspace);
        workspace.run(&["tracker", "start", "--interval", interval]).ok();
        tracker
    }

    pub fn status(&self) -> serde_json::Value {
        self.0.run(&["tracker", "status", "--json"]).ok().json()
    }

    /// Runs `script` in the tracked folder, and waits until the copy has exactly `lines`.
    #[track_caller]
    pub fn follows(&self, script: &str, lines: &str) {
        self.0.bash(&format!("cd docs; {script}")).ok();
        eventually(script, || {
            files(self.0, &["grep", "."]).stdout.trim_end().replace('\n', " ") == lines
        });
    }
}

impl Drop for Tracker<'_> {
    fn drop(&mut self) {
        self.0.run(&["tracker", "stop"]);
    }
}

#[test]
fn edits_renames_and_deletions_arrive_by_themselves() {
    let workspace = tracking(&[("a", "one\n")]);
    let tracker = Tracker::start(&workspace, "1h");
    tracker.follows("echo two > a", "D/a:1:two");
    tracker.follows("echo three > .tmp; mv .tmp a", "D/a:1:three");
    tracker.follows("mkdir -p x/y; mv a x/y/b", "D/x/y/b:1:three");
    tracker.follows("mv x z", "D/z/y/b:1:three");
    tracker.follows("echo four > z/y/b", "D/z/y/b:1:four");
    tracker.follows("rm -r z; mkdir -p z/y; echo five > z/y/c", "D/z/y/c:1:five");
    tracker.follows("echo six > z/y/c", "D/z/y/c:1:six");
    tracker.follows("echo y > .ignore", "");
    tracker.follows("rm .ignore", "D/z/y/c:1:six");
    eventually("the words are indexed", || {
        files(&workspace, &["search", "six"]).stdout == "D/z/y/c:1:six\n"
    });
    tracker.follows("rm z/y/c", "");
}

#[test]
fn a_folder_is_followed_from_when_it_is_added_and_across_an_absence() {
    let workspace = initialized();
    let tracker = Tracker::start(&workspace, "1h");
    write(&workspace, &[("a", "one\n")]);
    add(&workspace, &[]);
    tracker.follows("echo two > a", "D/a:1:two");

    workspace.bash("mv docs away").ok();
    eventually("status has the error", || tracker.status()["folders"][0]["last_error"].is_string());
    files(&workspace, &["read", "D/a"]).prints("two\n").says("D may be stale");
    workspace.bash("mv away docs").ok();
    tracker.follows("echo three > a", "D/a:1:three");
    eventually("the copy counts as fresh", || {
        files(&workspace, &["read", "D/a"]).stderr.is_empty()
    });
}

#[test]
fn a_home_has_one_tracker_and_results_say_when_it_has_none() {
    let workspace = tracking(&[("a", "one\n")]);
    write(&workspace, &[("a", "two\n")]);
    files(&workspace, &["read", "D/a"]).says("no tracker follows it");
    let tracker = Tracker(&workspace);
    let spawn = |_| {
        workspace.command(&["tracker", "start", "--json"]).stdout(Stdio::piped()).spawn().unwrap()
    };
    let racers: Vec<_> = (0..3).map(spawn).collect();
    for racer in racers {
        assert_eq!(
            Ran::from(racer.wait_with_output().unwrap()).ok().json()["pid"],
            tracker.status()["pid"]
        );
    }
    workspace.run(&["tracker", "run"]).exits(1).says("has a tracker already");
    eventually("the copy counts as fresh", || {
        files(&workspace, &["ls", "--json"]).json()["stale"] == json!([])
    });
    let elsewhere = initialized();
    workspace.run(&["tracker", "start", "-d", &elsewhere.url()]).exits(1).says("another database");

    workspace.run(&["tracker", "stop"]).prints("stopped\n");
    workspace.run(&["tracker", "stop"]).prints("no tracker was running\n");
    assert_eq!(tracker.status()["running"], false);
    write(&workspace, &[("a", "three\n")]);
    assert_eq!(files(&workspace, &["ls", "--json"]).json()["stale"][0]["folder"], "D");
}

#[cfg(target_os = "linux")]
#[test]
fn an_idle_tracker_rescans_without_opening_a_file() {
    use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

    let workspace = tracking(&[("text", "one\n"), ("binary", "\0")]);
    let (sender, opens) = std::sync::mpsc::channel();
    let mut spy = RecommendedWatcher::new(
        sender,
        Config::default().with_event_kinds(EventKindMask::ACCESS_OPEN),
    )
    .unwrap();
    spy.watch(&workspace.path("docs"), RecursiveMode::NonRecursive).unwrap();
    let tracker = Tracker::start(&workspace, "1s");
    for _ in 0..2 {
        let last_scan = || tracker.status()["folders"][0]["last_good_scan"].take();
        let before = last_scan();
        eventually("another scan ends", || last_scan() != before);
    }
    let opened: Vec<_> = opens.try_iter().flat_map(|event| event.unwrap().paths).collect();
    assert!(!opened.is_empty() && opened.iter().all(|path| path.is_dir()), "{opened:?}");
}

#[test]
fn a_file_that_the_tracker_would_not_find_is_refused() {
    let workspace = initialized();
    let tracker = Tracker(&workspace);
    let url = format!("{}&passfile=secrets", workspace.url());
    workspace.run(&["tracker", "start", "-d", &url]).exits(2).says("passfile is a relative path");
    assert_eq!(tracker.status()["running"], false);
}
