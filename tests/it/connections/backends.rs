//! `backend`, and the file that it keeps.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::support::{Run, Workspace};

const URL: &str = "postgresql://ann:hunter2@127.0.0.1:1/shop";

fn write_config(space: &Workspace, text: &str, mode: u32) {
    let path = space.home().join("config.toml");
    fs::create_dir_all(space.home()).unwrap();
    fs::write(&path, text).unwrap();
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[test]
fn the_default_is_saved_and_reading_it_creates_nothing() {
    let space = Workspace::without_database();
    space.run(&["backend", "get"]).ok().prints("ctxfs\n");
    assert!(!space.home().exists());

    space.run(&["backend", "set", "shop"]).exits(1).says("backend add shop URL");
    space.run(&["backend", "add", "shop", URL]).ok();
    space.run(&["backend", "set", "shop"]).ok();
    assert_eq!(space.run(&["backend", "get", "--json"]).ok().json()["backend"], "shop");
    space.command(&["backend", "get"]).env("DATABASE_URL", URL).run().says("DATABASE_URL is set");

    space.run(&["backend", "remove", "shop"]).ok().says("the default is ctxfs again");
    space.run(&["backend", "get"]).ok().prints("ctxfs\n");
}

#[test]
fn the_file_is_private_and_the_list_holds_no_secret() {
    let space = Workspace::without_database();
    space.run(&["backend", "add", "shop", URL, "--description", "orders"]).ok();
    space
        .run(&["backend", "add", "crm", "host=/x user=bo", "--password-command", "echo hunter2"])
        .ok();
    let mode = fs::metadata(space.home().join("config.toml")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);

    let text = space.run(&["backend", "list"]).ok().stdout;
    assert!(
        text.contains("shop · orders · host=127.0.0.1 port=1 user=ann dbname=shop\n"),
        "{text}"
    );
    let json = space.run(&["backend", "list", "--json"]).ok();
    assert_eq!(json.json()["items"].as_array().unwrap().len(), 4);
    assert!(!(text + &json.stdout).contains("hunter2"));
}

#[test]
fn a_bad_request_changes_nothing() {
    let space = Workspace::without_database();
    space.run(&["backend", "add", "shop", URL]).ok();
    let before = fs::read(space.home().join("config.toml")).unwrap();
    for (args, cause) in [
        (&["add", "shop", "host=/x"][..], "--force"),
        (&["add", "ctxfs", URL], "built-in"),
        (&["add", URL, "shop"], "a backend's name"),
        (&["add", "x", ""], "empty"),
        (&["add", "x", "mysql://ann:hunter2@h/d"], "not a PostgreSQL URL"),
        (&["add", "x", "host=/x sslrootcert=ca.pem"], "absolute path"),
        (&["add", "x", URL, "--password-command", "true"], "both"),
        (&["set", URL], "backend add NAME URL"),
        (&["remove", "demo"], "built-in"),
    ] {
        let ran = space.run(&[&["backend"], args].concat()).exits(2).says(cause);
        assert!(!ran.stderr.contains("hunter2"), "{ran:?}");
    }
    assert_eq!(fs::read(space.home().join("config.toml")).unwrap(), before);
    space.run(&["backend", "add", "shop", "host=/x", "--force"]).ok();
}

#[test]
fn concurrent_additions_are_all_kept() {
    let space = Workspace::without_database();
    space.bash("for n in 1 2 3 4 5 6 7 8; do ctxd-skill backend add b$n host=/x & done; wait").ok();
    assert_eq!(space.run(&["backend", "list"]).ok().stdout.lines().count(), 10);
}

#[test]
fn an_edited_file_is_read_or_clearly_refused() {
    let space = Workspace::without_database();
    let edited =
        "\u{feff}version = 1\r\ndefault = 'shop'\r\n[backends.shop]\r\nurl = 'host=/x'\r\n";
    write_config(&space, edited, 0o600);
    space.run(&["backend", "get"]).ok().prints("shop\n");

    write_config(&space, edited, 0o666);
    space.run(&["backend", "get"]).exits(2).says("chmod 600");
    write_config(&space, "version = \"1\"\n", 0o600);
    let ran = space.run(&["backend", "list"]).exits(2).says("version is a number without quotes");
    assert!(!ran.stderr.contains("backends"));
    write_config(&space, "version = 99\nnovelty = true\n", 0o600);
    space.run(&["backend", "set", "ctxfs"]).exits(4).says("newer release");
    write_config(&space, &format!("[backends.shop]\nurl = {URL}\n"), 0o600);
    let ran = space.run(&["backend", "list"]).exits(2).says("line 2");
    assert!(!ran.stderr.contains("hunter2"));
}

#[test]
fn a_backend_keeps_its_notes_and_no_values() {
    let space = Workspace::without_database();
    space.write("notes.md", "Sandbox accounts do not count.\n");
    space.run(&["backend", "add", "plain", URL]).ok();
    for (flags, key) in [(&["--notes", "notes.md"][..], "notes"), (&["--no-values"], "no_values")] {
        space.run(&[&["backend", "add", "shop", URL], flags].concat()).ok();
        let listed = space.run(&["backend", "list", "--json"]).ok().json()["items"][3][key].take();
        assert!(listed == true || listed.as_str().is_some_and(|it| it.ends_with("/work/notes.md")));
        space.run(&["backend", "remove", "shop"]).ok();
    }
}
