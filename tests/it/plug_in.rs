//! `skill`, Claude Code's plugin, `completions`, `man` and `--help`.

use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::support::Workspace;

const SKILL: &str = include_str!("../../skills/ctxd-skill/SKILL.md");
const CLAUDE_COPY: &str = ".claude/skills/ctxd-skill/SKILL.md";

#[test]
fn install_upgrades_our_copies_and_keeps_edited_ones() {
    let space = Workspace::without_database();
    space.run(&["skill", "print"]).ok().prints(SKILL);
    assert_eq!(space.run(&["skill", "install"]).ok().stdout.matches("installed ").count(), 4);
    assert_eq!(space.read(".agents/skills/ctxd-skill/SKILL.md"), SKILL);

    space.write(CLAUDE_COPY, "an older release");
    let record = format!(
        r#"{{"version":1,"sha256":"{}"}}"#,
        hex::encode(Sha256::digest("an older release"))
    );
    space.write(".claude/skills/ctxd-skill/.ctxd-installed.json", record);
    space.run(&["skill", "install"]).ok();
    assert_eq!(space.read(CLAUDE_COPY), SKILL);

    space.write(CLAUDE_COPY, SKILL.replace('\n', "\r\n"));
    space.run(&["skill", "install"]).ok();
    space.write(CLAUDE_COPY, "my own words");
    space.run(&["skill", "install"]).exits(4).says(CLAUDE_COPY);
    assert_eq!(space.read(CLAUDE_COPY), "my own words");
    space.run(&["skill", "install", "--force"]).ok();
    assert_eq!(space.read(CLAUDE_COPY), SKILL);
}

#[test]
fn install_ships_every_reference_and_keeps_an_edited_one() {
    let space = Workspace::without_database();
    let compare = format!(
        "diff -r {}/skills/ctxd-skill/references .claude/skills/ctxd-skill/references",
        env!("CARGO_MANIFEST_DIR")
    );
    space.run(&["skill", "install"]).ok();
    space.bash(&compare).ok();

    let reference = ".claude/skills/ctxd-skill/references/related.md";
    space.write(reference, "my own words");
    space.run(&["skill", "install"]).exits(4).says(reference);
    assert_eq!(space.read(reference), "my own words");
    let record = serde_json::json!({
        "version": 2,
        "references/related.md": hex::encode(Sha256::digest("my own words")),
    });
    space.write(".claude/skills/ctxd-skill/.ctxd-installed.json", record.to_string());
    assert!(
        space.run(&["skill", "install"]).ok().stdout.contains(&format!("updated {CLAUDE_COPY}"))
    );
    space.bash(&compare).ok();
}

#[test]
fn install_for_one_host_goes_to_the_home_directory() {
    let space = Workspace::without_database();
    space.bash("ctxd-skill skill install --user --host codex > /dev/null; ls -A; cd; ls -d .[ac]*/skills/*").ok()
        .prints(".agents/skills/ctxd-files\n.agents/skills/ctxd-skill\n");
}

#[test]
fn every_command_has_an_example_a_man_page_and_completions() {
    let space = Workspace::without_database();
    space.run(&["man", "pages"]).ok();
    let mut commands = vec![vec![]];
    let mut checked = 0;
    while let Some(command) = commands.pop() {
        let words: Vec<&str> = command.iter().map(String::as_str).collect();
        let help = space.run(&[&words[..], &["--help"]].concat()).ok().stdout;
        assert!(
            help.split_once("Example:\n")
                .is_some_and(|(_, example)| example.contains("ctxd-skill")),
            "{command:?}"
        );
        assert!(
            space
                .path(&format!("pages/{}.1", [&["ctxd-skill"], &words[..]].concat().join("-")))
                .exists(),
            "{command:?}"
        );
        let listed = help
            .lines()
            .skip_while(|line| *line != "Commands:")
            .skip(1)
            .take_while(|line| !line.is_empty());
        let names = listed
            .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
            .filter(|name| !["", "help"].contains(name));
        commands.extend(names.map(|name| [&command[..], &[name.to_owned()]].concat()));
        checked += 1;
    }
    assert!(checked > 40);
    let complete = "source <(ctxd-skill completions bash); set +eu; COMP_WORDS=(ctxd-skill sli); COMP_CWORD=1
        $(complete -p ctxd-skill | sed 's/.*-F \\([^ ]*\\).*/\\1/') ctxd-skill sli ctxd-skill; echo $COMPREPLY";
    space.bash(complete).ok().prints("slices\n");
}

fn read_json(path: &Path) -> serde_json::Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Claude Code copies a plugin's whole folder, with what git ignores. It updates the copy when the
/// version changes, and a plugin that states none has its commit as the version.
#[test]
fn the_plugin_holds_only_the_skills_and_follows_every_commit() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let entry = &read_json(&root.join(".claude-plugin/marketplace.json"))["plugins"][0];
    let folder = root.join(entry["source"].as_str().unwrap());
    let plugin = read_json(&folder.join(".claude-plugin/plugin.json"));
    assert_eq!(plugin["name"], entry["name"]);
    assert_eq!((entry.get("version"), plugin.get("version")), (None, None));

    for copied in fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()) {
        let is_skill = copied.join("SKILL.md").exists();
        assert!(is_skill || copied.ends_with(".claude-plugin"), "{}", copied.display());
    }
    let skills = folder.join(plugin["skills"].as_str().unwrap());
    assert_eq!(fs::read_to_string(skills.join("ctxd-skill/SKILL.md")).unwrap(), SKILL);
}
