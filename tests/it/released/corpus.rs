//! The `ctxd` schema with its rows, signatures and word index.

use std::process::Stdio;

use sha2::{Digest, Sha256};

use super::{fixture, unpack};
use crate::support::{Workspace, eventually};

const GUIDE: &str = "---\ntitle: The guide\n---\n# Deploying\n\nShip on Tuesdays.\n\n## Rolling back\n\nRevert the Release.\n";
const MENU: &str = "Le café et la crème brûlée sont déjà prêts.\n";
/// With the Kelvin sign, which signatures fold to `k`.
const NOTES: &str = "先回滚再说\nÉCOLE at 300 \u{212a}elvin\n";

/// A line of `long.txt`, whose second block starts at 506. The hashes fill the largest signature.
fn line(number: u32) -> String {
    match number {
        ..=200 => hex::encode(Sha256::digest(number.to_string())) + "\n",
        _ => format!("{:.<64}\n", format!("line {number}")),
    }
}

fn texts() -> [(&'static str, String); 4] {
    [
        ("guide.md", GUIDE.into()),
        ("long.txt", (1..=520).map(line).collect()),
        ("menu.txt", MENU.into()),
        ("手册/notes.txt", NOTES.into()),
    ]
}

/// Writes `docs`, the folder that the dump is a copy of.
pub fn write_docs(space: &Workspace) {
    for (path, text) in texts() {
        space.write(&format!("docs/{path}"), text);
    }
    space.write("docs/menu.txt", encoding_rs::WINDOWS_1252.encode(MENU).0);
    space.write("docs/photo.bin", [0, 1, 0, 2, 0, 0]);
    space.write("docs/draft.tmp", "left out\n");
    // Too many for a read to compare with the disk, so results have the `stale` that was released.
    (0..1500).for_each(|number| space.write(&format!("docs/x{number}.tmp"), ""));
}

/// Writes `office`, with a deck that has a blank page and a PDF that needs a password.
pub fn write_office(space: &Workspace) {
    for name in ["deck.pptx", "locked.pdf"] {
        let sample = format!("{}/tests/it/corpus/samples/{name}", env!("CARGO_MANIFEST_DIR"));
        space.write(&format!("office/{name}"), std::fs::read(sample).unwrap());
    }
}

fn loaded() -> Workspace {
    loaded_from("corpus.sql")
}

fn loaded_from(dump: &str) -> Workspace {
    let space = Workspace::new();
    space.sql().execute(&fixture(dump));
    space
}

pub fn assert_content(space: &Workspace) {
    let files = |args: &[&str]| space.run(&[&["files"], args].concat()).ok();
    for (path, text) in texts() {
        let path = format!("Docs/{path}");
        files(&["read", &path]).prints(&text);
        let view = "SELECT content FROM ctxd.files WHERE path = $1";
        let found = space.run(&["query", view, "-p", &path, "--inline-bytes", "1MB", "--json"]);
        assert_eq!(found.ok().json()["rows"][0]["content"], text);
    }
    files(&["read-lines", "Docs/long.txt", "--start", "505", "--end", "506"])
        .prints(&(line(505) + &line(506)));
    let view = "SELECT path, folder, title, size_bytes, line_count FROM ctxd.files ORDER BY path";
    space.run(&["query", view, "--format", "csv"]).ok().prints(
        "path,folder,title,size_bytes,line_count\nDocs/guide.md,Docs,The guide,94,10\n\
         Docs/long.txt,Docs,long.txt,33800,520\nDocs/menu.txt,Docs,menu.txt,44,1\n\
         Docs/手册/notes.txt,Docs,notes.txt,39,2\n",
    );

    for (pattern, hit) in [
        ("Tuesdays", "guide.md:6:Ship on Tuesdays.\n"),
        ("Rev", "guide.md:10:Revert the Release.\n"),
        ("Sh", "guide.md:6:Ship on Tuesdays.\n"),
        ("crème brûlée", &format!("menu.txt:1:{MENU}")),
        ("回滚", "手册/notes.txt:1:先回滚再说\n"),
        ("(?i)école at 300 kelvin", "手册/notes.txt:2:ÉCOLE at 300 \u{212a}elvin\n"),
        (&line(77)[..20], &format!("long.txt:77:{}", line(77))),
        ("line 519", &format!("long.txt:519:{}", line(519))),
    ] {
        files(&["grep", pattern]).prints(&format!("Docs/{hit}"));
    }
    files(&["search", "reverting"]).prints("Docs/guide.md:10:Revert the Release.\n");
    files(&["search", "519"]).prints(&format!("Docs/long.txt:519:{}", line(519)));
    files(&["outline"]).prints("Docs/guide.md:4:# Deploying\nDocs/guide.md:8:## Rolling back\n");

    let stat = files(&["stat", "Docs/menu.txt", "--json"]).json();
    let source = encoding_rs::WINDOWS_1252.encode(MENU).0;
    assert_eq!(stat["encoding"], "windows-1252");
    assert_eq!(stat["content_hash"], hex::encode(Sha256::digest(source)));
    assert_eq!(stat["modified_at"], "2026-01-02T03:04:05.000Z");
    space.run(&["files", "read", "Docs/photo.bin"]).exits(1).says("binary");
}

#[test]
fn the_schema_is_read_after_init() {
    let space = loaded();
    space.run(&["init"]).ok();
    assert_content(&space);
}

#[test]
fn version_2_opens_whole() {
    let space = loaded_from("6c3c19b/corpus.sql");
    space.run(&["init"]).ok();
    assert_content(&space);
    let titled = "SELECT path FROM ctxd.files WHERE meta->>'title' = 'The guide'";
    space.run(&["query", titled]).ok().prints("Docs/guide.md\n");
    let folder = &space.run(&["folders", "list", "--json"]).ok().json()["items"][0];
    assert_eq!((&folder["encoding"], &folder["extract"]), (&"windows-1252".into(), &true.into()));
}

#[test]
fn version_2_keeps_its_pages_and_what_it_could_not_read() {
    let space = loaded_from("6c3c19b/corpus.sql");
    space.sql().execute(&fixture("6c3c19b/office.sql"));
    space.run(&["init"]).ok();
    for verb in ["grep", "search"] {
        space
            .run(&["files", verb, "allowance"])
            .prints("Office/deck.pptx:7:[page 3] The café allowance is forty euros.\n")
            .says("(encrypted): Office/locked.pdf");
    }
    let stat = space.run(&["files", "stat", "Office/deck.pptx", "--json"]).ok().json();
    assert_eq!((&stat["pages"], &stat["textless_pages"][0]), (&3.into(), &2.into()));
}

/// A document's stamp under the `edition` of the extractor, as 6c3c19b works it out for edition 1.
#[cfg(feature = "extract")]
fn stamp(path: &std::path::Path, edition: u64) -> i64 {
    use std::os::unix::fs::MetadataExt;
    let file = path.metadata().unwrap();
    let (size, inode) = (file.len() as i64, file.ino() as i64);
    let facts = [size, inode, file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
    let facts = facts.map(i64::to_le_bytes);
    twox_hash::XxHash3_64::oneshot_with_seed(edition << 1, facts.as_flattened()) as i64 | 1
}

#[cfg(feature = "extract")]
#[test]
fn unchanged_documents_that_the_first_extractor_stored_are_read_again() {
    let space = loaded_from("6c3c19b/corpus.sql");
    let (sql, office) = (space.sql(), space.path("office"));
    sql.execute(&fixture("6c3c19b/office.sql"));
    unpack(&space, "home", space.home().to_str().unwrap());
    write_office(&space);
    let [deck, locked] = ["deck.pptx", "locked.pdf"].map(|name| office.join(name));
    sql.execute(&format!(
        "UPDATE ctxd.folders SET root = $${}$$ WHERE name = 'Office';
         UPDATE ctxd.documents SET stamp = {} WHERE folder = 'Office';
         UPDATE ctxd.refusals SET stamp = {} WHERE folder = 'Office'",
        office.display(),
        stamp(&deck, 1),
        stamp(&locked, 1)
    ));
    let grep = || space.run(&["files", "grep", "allowance", "--prefix", "Office/deck.pptx"]).ok();
    grep().says("Office/deck.pptx (pages without text)");

    let scan = || space.run(&["folders", "scan", "Office", "--json"]).ok().json();
    assert_eq!([&scan()["items"][0]["read"], &scan()["items"][0]["read"]], [2, 0]);
    assert!(!grep().stderr.contains("not searched"));
    // So it was the edition alone that made the stamps differ.
    let stored = sql.value("SELECT stamp FROM ctxd.documents WHERE folder = 'Office'");
    assert!((2..100).any(|edition| stamp(&deck, edition).to_string() == stored));
}

#[test]
fn the_old_schema_is_read_and_written_only_after_init() {
    let space = loaded();
    for command in [&["folders", "add", "."][..], &["folders", "index"], &["tracker", "start"]] {
        space.run(command).exits(1).says("older release").says("ctxd-skill init");
    }
    for verb in ["search", "grep"] {
        space
            .run(&["files", verb, "revert"])
            .exits(1)
            .says("older release")
            .says("ctxd-skill init");
    }
    assert_eq!(space.sql().value("SELECT max(version) FROM ctxd.migrations"), "1");
}

#[test]
fn the_upgrade_describes_stored_files_and_keeps_what_users_built() {
    let space = loaded();
    let sql = space.sql();
    sql.execute(
        "CREATE TABLE ctxd.passages AS SELECT 'mine' AS note;
         CREATE INDEX ON ctxd.passages USING gin (ctxd.words(note));
         CREATE TABLE ctxd.refusals_path_idx (); CREATE TABLE ctxd.documents_path_idx1 ();
         CREATE VIEW public.pages AS SELECT * FROM ctxd.files;
         GRANT USAGE ON SCHEMA ctxd TO pg_monitor; GRANT SELECT ON ctxd.files TO pg_monitor",
    );
    assert_eq!(space.run(&["init", "--json"]).ok().json()["version"], 2);
    assert_eq!(
        sql.value("SELECT note || count(*) FROM ctxd.passages, public.pages GROUP BY note"),
        "mine4"
    );
    space.run(&["files", "search", "回滚"]).prints("Docs/手册/notes.txt:1:先回滚再说\n");
    sql.execute("SET ROLE pg_monitor");
    let titled = "SELECT content FROM ctxd.files WHERE meta->>'title' = 'The guide'";
    assert_eq!(sql.value(titled), GUIDE);
}

#[test]
fn an_upgrade_that_is_killed_loses_nothing() {
    // Inside its transaction, and then while it builds the word index.
    for (statement, version) in [("UPDATE ON ctxd.documents", "1"), ("DELETE ON ctxd.terms", "2")] {
        let space = loaded();
        let sql = space.sql();
        sql.execute(&format!(
            "CREATE FUNCTION public.hold() RETURNS trigger LANGUAGE plpgsql
             AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
             CREATE TRIGGER hold BEFORE {statement} EXECUTE FUNCTION public.hold();
             SELECT pg_advisory_lock(1)"
        ));
        let mut init = space.command(&["init"]).stdout(Stdio::null()).spawn().unwrap();
        let waiting = "SELECT count(*) FROM pg_stat_activity
                       WHERE datname = current_database() AND wait_event = 'advisory'";
        eventually("the upgrade is held", || sql.value(waiting) == "1");
        init.kill().unwrap();
        init.wait().unwrap();
        sql.execute("SELECT pg_advisory_unlock(1)");
        assert_eq!(sql.value("SELECT max(version) FROM ctxd.migrations"), version);

        if version == "1" {
            space.run(&["init"]).ok();
        }
        space.run(&["files", "grep", "-l", "Tuesdays"]).prints("Docs/guide.md\n");
        if version == "2" {
            space.run(&["files", "search", "revert"]).ok().says("still lacks 4 files");
            space.run(&["folders", "index", "Docs"]).ok();
        }
        assert_content(&space);
    }
}

/// Grep still finds everything after a change to a signature's size, so the bytes are compared.
#[test]
fn its_home_scans_the_folder_again_to_the_same_ids_and_signatures() {
    for dump in ["corpus.sql", "6c3c19b/corpus.sql"] {
        assert_scans_alike(loaded_from(dump));
    }
}

fn assert_scans_alike(space: Workspace) {
    let (sql, docs) = (space.sql(), space.path("docs"));
    sql.execute(&format!("UPDATE ctxd.folders SET root = $${}$$", docs.display()));
    unpack(&space, "home", space.home().to_str().unwrap());
    write_docs(&space);
    space.run(&["init"]).ok();
    let blocks =
        "SELECT document_id, first_line, bits, md5(signature) FROM ctxd.blocks ORDER BY 1, 2";
    let released = sql.copy(blocks, "");
    // A block whose digest is unchanged would not be written again.
    sql.execute("UPDATE ctxd.blocks SET digest = NULL");

    let report = &space.run(&["folders", "scan", "Docs", "--json"]).ok().json()["items"][0];
    assert_eq!((&report["stored"], &report["removed"]), (&4.into(), &0.into()));
    assert_eq!(report["skipped"]["excluded"]["examples"][0], "draft.tmp");
    assert_eq!(sql.copy(blocks, ""), released);
}
