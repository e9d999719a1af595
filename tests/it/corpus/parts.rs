//! Whatever a reader sees in a document is found, or is named as unread. LibreOffice saved the files
//! in `parts`, each of a name from one source. Other programs' markup is added to them here.

use std::fs::File;
use std::io::{Read, Write};

use serde_json::{Value, json};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::{add, files, initialized};
use crate::support::Workspace;

const IN_EVERY_FILE: &[&str] = &[
    "Payment is due within thirty days.",
    r"Copy C:\data\in for R&D <draft> [5 * 3] and _id.",
    "Contract KX-4471",
    "Edition nine & last",
    "road | rail",
    "Boxed beside the text",
];

fn with_parts(pattern: &str) -> Workspace {
    let workspace = initialized();
    let parts = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/corpus/parts");
    let copy = format!(
        "mkdir docs; cp '{parts}'/{pattern} docs; find docs -name '*.gz' -exec gunzip {{}} +"
    );
    workspace.bash(&copy).ok();
    workspace
}

/// Each of the phrases is on just one line of each file, and nothing went unread.
fn assert_found_once(workspace: &Workspace, names: &[&str], phrases: &[&str]) {
    let once = String::from_iter(names.iter().map(|name| format!("D/{name}:1\n")));
    for phrase in phrases {
        let ran = files(workspace, &["grep", "-Fc", "--", phrase]).ok();
        assert_eq!((&*ran.stdout, &*ran.stderr), (&*once, ""), "{phrase}");
    }
}

/// Replaces `old` in a part of the package `name`. A part that it lacks counts as empty.
fn edit(workspace: &Workspace, name: &str, part: &str, old: &str, new: &str) {
    let (path, edited) = (workspace.path(&format!("docs/{name}")), workspace.path("edited"));
    let mut package = ZipArchive::new(File::open(&path).unwrap()).unwrap();
    let (mut copy, mut text) = (ZipWriter::new(File::create(&edited).unwrap()), String::new());
    for index in 0..package.len() {
        let mut entry = package.by_index(index).unwrap();
        if entry.name() == part {
            entry.read_to_string(&mut text).unwrap();
        } else {
            copy.raw_copy_file(entry).unwrap();
        }
    }
    assert!(text.contains(old), "{part} lacks {old}");
    copy.start_file(part, SimpleFileOptions::default()).unwrap();
    copy.write_all(text.replacen(old, new, 1).as_bytes()).unwrap();
    copy.finish().unwrap();
    std::fs::rename(edited, path).unwrap();
}

/// Adds a part, and a relationship to it in the list `from`.
fn relate(workspace: &Workspace, name: &str, from: &str, kind: &str, xml: &str) {
    let link = format!(r#"<Relationship Id="{kind}" Type="urn:x/{kind}" Target="/{kind}.xml"/>"#);
    edit(workspace, name, from, "</Relationships>", &format!("{link}</Relationships>"));
    edit(workspace, name, &format!("{kind}.xml"), "", xml);
}

fn hits(workspace: &Workspace, phrase: &str, key: &str) -> Value {
    let answer = files(workspace, &["grep", "-F", phrase, "--json"]).ok().json();
    answer["items"].as_array().unwrap().iter().map(|hit| hit[key].clone()).collect()
}

#[test]
fn every_paragraph_of_a_text_document_is_found() {
    let workspace = with_parts("terms.{doc,docx,odt,rtf}");
    add(&workspace, &[]);
    let names = ["terms.doc", "terms.docx", "terms.odt", "terms.rtf"];
    let own = [
        "The fee is due every month.",
        "[comment] Should this be quarterly?",
        "[footnote] Unless the bank is shut.",
        "[endnote] As the calendar has them.",
        "See the list of rates first.",
        "[link] https://example.com/rates",
        "The office pays a reimbursement for 5 kg by e-mail.",
        "| road | rail | twelve |",
        "- Keep the receipt.",
        "# of units is fixed.",
        "Signed in Oslo.",
    ];
    assert_found_once(&workspace, &names, &[IN_EVERY_FILE, &own].concat());
    let outline = names.map(|name| format!("D/{name}:1:# Terms of <sale> *now*\n"));
    files(&workspace, &["outline"]).prints(&outline.concat());
}

#[test]
fn every_cell_and_note_of_a_workbook_is_found_hidden_or_not() {
    let workspace = with_parts("budget.*");
    add(&workspace, &[]);
    let own = [
        "| van | hidden column | road | rail |",
        "| hidden row | old | 12.5% |",
        "filtered row",
        "## Reserve",
        "hidden sheet",
        "Needs a new gearbox",
    ];
    let names = ["budget.ods", "budget.xls", "budget.xlsx"];
    assert_found_once(&workspace, &names, &[IN_EVERY_FILE, &own].concat());
}

#[test]
fn every_paragraph_of_a_deck_is_found_on_its_slide() {
    let workspace = with_parts("talk.*");
    add(&workspace, &[]);
    let own = ["hidden slide", "Pause for questions.", "[comment] Should this be quarterly?"];
    let names = ["talk.odp", "talk.ppt", "talk.pptx"];
    assert_found_once(&workspace, &names, &[IN_EVERY_FILE, &own].concat());
    for (phrase, page) in own.into_iter().zip([2, 3, 3]) {
        assert_eq!(hits(&workspace, phrase, "page"), json!([page, null, page]));
    }
    // The prompts of a master's placeholders show on no slide.
    assert_eq!(hits(&workspace, "Click to", "path"), json!([]));
}

#[test]
fn the_comments_of_a_pdf_are_found() {
    let workspace = with_parts("terms.pdf");
    add(&workspace, &[]);
    let phrases = [IN_EVERY_FILE, &["[comment] Should this be quarterly?"]].concat();
    assert_found_once(&workspace, &["terms.pdf"], &phrases);
}

#[test]
fn charts_diagrams_and_threaded_comments_are_found() {
    let workspace = with_parts("budget.xlsx");
    let runs = |first, second| {
        format!("<a:p><a:r><a:t>{first}</a:t></a:r><a:r><a:t>{second}</a:t></a:r></a:p>")
    };
    let series =
        "<c:f>Fleet!B1</c:f><c:strCache><c:pt><c:v>North &amp; south</c:v></c:pt></c:strCache>";
    let thread = r#"<threadedComment ref="C7"><text>van</text></threadedComment>"#;
    for (kind, xml) in [
        ("chart", format!("<c:chartSpace>{}{series}</c:chartSpace>", runs("Tonnes ", "a year"))),
        ("diagramData", format!("<dgm:pt><dgm:t>{}</dgm:t></dgm:pt>", runs("Plan, ", "then do"))),
        ("threadedComment", format!("<ThreadedComments>{thread}</ThreadedComments>")),
    ] {
        relate(&workspace, "budget.xlsx", "xl/worksheets/_rels/sheet1.xml.rels", kind, &xml);
    }
    add(&workspace, &[]);
    let phrases =
        ["[chart] Tonnes a year", "[chart] North & south", "Plan, then do", "[comment on C7] van"];
    assert_found_once(&workspace, &["budget.xlsx"], &phrases);
}

#[test]
fn a_part_that_cannot_be_read_is_named_by_the_scan_and_by_each_search() {
    let workspace = with_parts("{terms.docx,terms.odt,terms.rtf,budget.xlsx}");
    relate(&workspace, "terms.docx", "word/_rels/document.xml.rels", "oleObject", "");
    let object =
        r#"<text:p><draw:frame><draw:object-ole xlink:href="./Object 1"/></draw:frame></text:p>"#;
    edit(
        &workspace,
        "terms.odt",
        "content.xml",
        "</office:text>",
        &format!("{object}</office:text>"),
    );
    edit(&workspace, "budget.xlsx", "xl/comments1.xml", "</commentList>", "</oops>");
    workspace.write("docs/terms.rtf", r"{\rtf1 Within thirty days.{\object{\*\objdata 0105}}}");
    let named = [
        "budget.xlsx (a damaged part)",
        "terms.docx (an embedded object)",
        "terms.odt (an embedded object)",
        "terms.rtf (an embedded object)",
    ];
    assert_eq!(add(&workspace, &[])["partly_read"]["examples"], json!(named));
    for verb in ["grep", "search"] {
        files(&workspace, &[verb, "thirty"]).ok().says("parts of 4 documents").says(named[1]);
        let answer = files(&workspace, &[verb, "thirty", "--json"]).json();
        assert_eq!(answer["items"].as_array().unwrap().len(), 4);
        assert_eq!((&answer["complete"], &answer["unsearched"]), (&json!(false), &json!(4)));
    }
    let stat = files(&workspace, &["stat", "D/terms.docx", "--json"]).ok().json();
    assert_eq!(stat["meta"], json!({"unread": ["an embedded object"]}));
}

#[test]
fn a_picture_that_stands_for_a_page_is_named() {
    let workspace = with_parts("{talk.odp,terms.docx,terms.odt}");
    let scan = r#"<w:p><w:r><w:drawing><wp:extent cx="5943600" cy="8229600"/><pic/></w:drawing></w:r></w:p>"#;
    edit(&workspace, "terms.docx", "word/document.xml", "</w:body>", &format!("{scan}</w:body>"));
    let scan = r#"<text:p><draw:frame svg:width="17cm" svg:height="9in"><draw:image/></draw:frame></text:p></office:text>"#;
    edit(&workspace, "terms.odt", "content.xml", "</office:text>", scan);
    let slide = r#"<draw:page draw:name="d"><draw:frame><draw:image xlink:href="Pictures/TablePreview1.svm"/></draw:frame></draw:page>"#;
    let end = "<presentation:settings";
    edit(&workspace, "talk.odp", "content.xml", end, &format!("{slide}{end}"));
    let named = json!([
        "talk.odp (page 4, only pictures)",
        "terms.docx (a picture the size of a page)",
        "terms.odt (a picture the size of a page)"
    ]);
    assert_eq!(add(&workspace, &[])["partly_read"]["examples"], named);
}

#[test]
fn a_part_that_unpacks_past_the_limit_refuses_its_document() {
    let workspace = with_parts("budget.xlsx");
    let bomb = " ".repeat((128 << 20) + 1);
    relate(&workspace, "budget.xlsx", "xl/worksheets/_rels/sheet1.xml.rels", "chart", &bomb);
    assert_eq!(add(&workspace, &[])["skipped"]["too_complex"]["examples"], json!(["budget.xlsx"]));
}
