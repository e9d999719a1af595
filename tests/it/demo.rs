//! `demo`, and the skill's examples, which run on its sample.

use crate::support::{Run, Workspace};

#[test]
fn the_demo_runs_twice_touches_no_other_database_and_serves_the_skill() {
    let space = Workspace::new();
    for _ in 0..2 {
        let shown = space.run(&["demo"]).ok().stdout;
        assert!(shown.contains("\ncheckout\t") && shown.contains("$ awk"), "{shown}");
        assert!(
            shown.contains("! service has values that differ only in case or spacing"),
            "{shown}"
        );
        assert!(shown.contains("rollback.md-5-1. Stop the rollout first"), "{shown}");
    }
    assert_eq!(space.sql().value("SELECT count(*) FROM pg_stat_user_tables"), "0");
    space
        .run(&["query", "-d", "ctxfs", "SELECT count(*) FROM pg_stat_user_tables"])
        .ok()
        .prints("0\n");

    let skill = include_str!("../../skills/ctxd-skill/SKILL.md");
    let examples: Vec<&str> =
        skill.split("```bash\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let ran = space
            .program("bash")
            .args(["-eo", "pipefail", "-c", example])
            .env("CTXD_DATABASE_URL", "demo")
            .run()
            .ok();
        assert!(ran.stdout.lines().count() > 1, "{example}");
    }
}

/// Claude Code puts the user's words in place of these.
#[test]
fn no_skill_holds_a_dollar_and_a_digit() {
    let placeholder = regex::Regex::new(r"\$\d").unwrap();
    for skill in [
        include_str!("../../skills/ctxd-skill/SKILL.md"),
        include_str!("../../skills/ctxd-files/SKILL.md"),
    ] {
        assert_eq!(placeholder.find(skill), None);
    }
}
