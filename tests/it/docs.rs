//! The manual is true: its examples run and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::Workspace;

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.chain([root.join("README.md")])
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

#[test]
fn console_examples_on_the_demo_print_what_they_show() {
    let space = Workspace::without_database();
    space.run(&["demo"]).ok();
    let mut commands = 0;
    for (_, text) in pages() {
        let blocks =
            text.split("```console").skip(1).map(|rest| rest.split("\n```").next().unwrap());
        for example in blocks
            .filter(|block| block.contains("-d demo"))
            .flat_map(|block| block.split("\n$ ").skip(1))
        {
            // A shell prompts with `> ` for the rest of a command.
            let example = example.replace("\n> ", "\0");
            let (command, shown) = example.split_once('\n').unwrap_or((&example, ""));
            let command = command.replace('\0', "\n");
            assert_eq!(space.bash(&command).ok().stdout.trim(), shown.trim(), "{command}");
            commands += 1;
        }
    }
    assert!(commands >= 6);
}

#[test]
fn relative_links_lead_to_files_and_headings() {
    let link = regex::Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    for (page, text) in pages() {
        for found in link.captures_iter(&text) {
            let target =
                if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_heading =
                |wanted: regex::Match| anchors(&target).iter().any(|it| it == wanted.as_str());
            let leads_there = target.exists() && found.get(2).is_none_or(has_heading);
            assert!(leads_there, "{} in {}", &found[0], page.display());
        }
    }
}

/// As GitHub makes them from the headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|it: char| !(it.is_alphanumeric() || "-_".contains(it)), "")
    };
    let text = fs::read_to_string(page).unwrap();
    text.lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}
