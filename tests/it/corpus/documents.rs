//! PDF and Office documents. LibreOffice saved the files in `samples`, and pypdf locked one.

use serde_json::json;

use super::{add, files, initialized, scan, stored, write};
use crate::support::{Run, Workspace};

fn with_samples() -> Workspace {
    let workspace = initialized();
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/corpus/samples");
    workspace.program("cp").args(["-R", samples, "docs"]).run().ok();
    workspace
}

/// Drawing that covers a page with a picture, and that makes the text after it invisible.
const SCAN: &str = "%q 612 0 0 792 0 0 cm /I Do Q\n";
const INVISIBLE: &str = "%3 Tr\n";

/// Each page is lines of text, in which tabs part the cells of a table. A line after `%` is drawing.
fn pdf(pages: &[&str]) -> String {
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 5 + 2 * page)).collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Kids[{kids}]/Count {}/MediaBox[0 0 612 792]>>", pages.len()),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>".to_owned(),
        "<</Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8/Length 1>>\n\
         stream\nx\nendstream"
            .to_owned(),
    ];
    for (place, page) in pages.iter().enumerate() {
        // Equal pages share one drawing.
        let first = pages.iter().position(|other| other == page).unwrap();
        let mut drawing = String::new();
        for (row, line) in page.lines().filter(|_| place == first).enumerate() {
            if let Some(operators) = line.strip_prefix('%') {
                drawing += &format!("{operators}\n");
                continue;
            }
            for (column, cell) in line.split('\t').enumerate() {
                let (x, y) = (72 + 120 * column, 700 - 20 * row);
                drawing += &format!("BT /F 11 Tf {x} {y} Td ({cell}) Tj ET\n");
                if line.contains('\t') {
                    drawing += &format!("{} {} 120 20 re S\n", x - 4, y - 6);
                }
            }
        }
        let resources = "/Parent 2 0 R/Resources<</Font<</F 3 0 R>>/XObject<</I 4 0 R>>>>";
        objects.push(format!("<</Type/Page{resources}/Contents {} 0 R>>", 6 + 2 * first));
        objects.push(format!("<</Length {}>>\nstream\n{drawing}\nendstream", drawing.len()));
    }
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), "0000000000 65535 f \n".to_owned());
    for (number, object) in (1..).zip(&objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, file.len());
    format!(
        "{file}xref\n0 {size}\n{table}trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF\n"
    )
}

#[test]
fn office_files_are_found_and_say_that_they_are_extracted() {
    let workspace = with_samples();
    assert_eq!(add(&workspace, &[])["extracted"]["count"], 8);
    let hits = files(&workspace, &["grep", "café allowance is forty", "--json"]).ok().json();
    let hits = hits["items"].as_array().unwrap().iter();
    assert_eq!(
        json!(Vec::from_iter(hits.map(|hit| json!([hit["path"], hit["page"]])))),
        json!([
            ["D/deck.odp", 3],
            ["D/deck.pptx", 3],
            ["D/limits.ods", null],
            ["D/limits.xlsx", null],
            ["D/policy.docx", null],
            ["D/policy.epub", null],
            ["D/policy.odt", null],
            ["D/policy.rtf", null],
        ])
    );
    files(&workspace, &["outline", "D/policy.docx"])
        .prints("D/policy.docx:1:# Travel\nD/policy.docx:5:# Leave\n");
    files(&workspace, &["read", "D/policy.odt"]).says("text extracted from odt");
    files(&workspace, &["read", "D/policy.odt", "--page", "1"]).exits(2).says("has no pages");
    files(&workspace, &["pull", "D", "out"]).ok().says("extracted text stands in for 8 documents");
    assert!(workspace.read("out/D/policy.docx").contains("Ask a week ahead."));
    let view =
        "SELECT extracted_from FROM ctxd.files WHERE content LIKE '%forty%' AND path LIKE '%.xlsx'";
    assert_eq!(workspace.sql().value(view), "xlsx");
}

#[test]
fn a_hit_names_its_page_also_where_a_page_is_empty_or_only_a_table() {
    let workspace = initialized();
    let table =
        "Region\tUnits\tPrice\nNorth\t12\t3.50\nSouth\t14\t4.25\nEast\t9\t2.75\nWest\t31\t8.10";
    let report = pdf(&["Sales rose in the spring.", table, "", "Costs fell in the autumn."]);
    write(&workspace, &[("Report.PDF", &report)]);
    assert_eq!(add(&workspace, &[])["textless_pages"]["examples"], json!(["Report.PDF (page 3)"]));
    for (word, page) in [("spring", 1), ("South", 2), ("autumn", 4)] {
        for verb in ["grep", "search"] {
            let items = files(&workspace, &[verb, word, "--json"]).ok().json()["items"].take();
            assert_eq!((items.as_array().unwrap().len(), &items[0]["page"]), (1, &json!(page)));
        }
    }
    let hit = files(&workspace, &["grep", "autumn"]).stdout;
    assert!(hit.starts_with("D/Report.PDF:15:[page 4] "), "{hit}");
    let page = |number| files(&workspace, &["read", "D/Report.PDF", "--page", number]);
    let first = page("1").says("page 1 of 4").stdout;
    assert!(
        first.starts_with("<!-- page 1 -->\n") && first.ends_with("in the spring.\n\n"),
        "{first}"
    );
    page("3").ok().says("no text on page 3");
    page("5").exits(2).says("from 1 to 4");
    page("0").exits(2).says("from 1 to 4");
    assert_eq!(files(&workspace, &["grep", "winter", "--json"]).ok().json()["complete"], true);
}

#[test]
fn a_word_that_a_line_breaks_is_found_whole() {
    let workspace = initialized();
    let page = "The office - not the depot - will arrange the reim-\nbursement of fuel under a long-\n\
                term contract, for both pre- and post-war vans, on any occa-";
    write(&workspace, &[("paper.pdf", &pdf(&[page, "sion at all."]))]);
    add(&workspace, &[]);
    for phrase in
        ["the reimbursement of fuel", "long-term", "pre- and post-war", "office - not", "occasion"]
    {
        files(&workspace, &["grep", "-Fc", phrase]).prints("D/paper.pdf:1\n");
    }
}

#[test]
fn a_scanned_page_is_named_unless_it_has_a_text_layer() {
    let workspace = initialized();
    let layer = "This agreement was recognised by OCR, and lies unseen over the picture of its page, \
                 where a search can find each one of its many words.";
    let pages = ["Sales rose in the spring.", SCAN, "", &format!("{SCAN}Exhibit 7")];
    let recognised = format!("{SCAN}{INVISIBLE}{layer}");
    write(&workspace, &[("mixed.pdf", &pdf(&pages)), ("ocr.pdf", &pdf(&[&recognised]))]);
    let named = "mixed.pdf (pages 2, 4, scanned or drawn)";
    assert_eq!(add(&workspace, &[])["partly_read"]["examples"], json!([named]));
    for verb in ["grep", "search"] {
        for word in ["spring", "winter"] {
            files(&workspace, &[verb, word]).ok().says(named);
            let answer = files(&workspace, &[verb, word, "--json"]).json();
            assert_eq!(
                json!(["complete", "stopped_by", "unsearched"].map(|key| &answer[key])),
                json!([false, "unsearched", 1])
            );
        }
    }
    files(&workspace, &["grep", "-l", "recognised by OCR"]).prints("D/ocr.pdf\n");
    let miss = files(&workspace, &["grep", "winter", "--glob", "ocr.pdf"]);
    miss.ok().says("words in the pictures of 1 document are not searched: D/ocr.pdf");
    assert_eq!(files(&workspace, &["glob", "*.pdf", "--json"]).json()["complete"], true);
}

#[test]
fn a_document_that_cannot_be_read_is_named_by_the_scan_and_by_each_search() {
    let workspace = with_samples();
    workspace
        .bash("cd docs; head -c 2000 policy.docx > cut.docx; rm policy.* deck.* limits.*")
        .ok();
    workspace.bash("cd docs; truncate -s 300M huge.pptx disk.img").ok();
    write(&workspace, &[("scan.pdf", &pdf(&[""])), ("README.doc", "forty, as plain text\n")]);
    let skipped = add(&workspace, &[])["skipped"].take();
    assert_eq!(
        json!(["damaged", "encrypted", "no_text", "too_large"].map(|it| &skipped[it]["examples"])),
        json!([["cut.docx"], ["locked.pdf"], ["scan.pdf"], ["disk.img", "huge.pptx"]])
    );
    assert_eq!(scan(&workspace)["read"], 0);
    for verb in ["grep", "search"] {
        for word in ["forty", "allowance"] {
            let ran = files(&workspace, &[verb, word]).ok();
            ran.says("1 document not searched (encrypted): D/locked.pdf").says("D/huge.pptx");
            let answer = files(&workspace, &[verb, word, "--json"]).json();
            assert_eq!(
                json!(["complete", "stopped_by", "unsearched"].map(|key| &answer[key])),
                json!([false, "unsearched", 4])
            );
        }
        let elsewhere = files(&workspace, &[verb, "forty", "--glob", "*.doc", "--json"]).json();
        assert_eq!(elsewhere["complete"], true);
    }
    files(&workspace, &["read", "D/locked.pdf"]).exits(1).says("encrypted");
}

#[test]
fn a_parser_that_is_stopped_by_its_limit_costs_only_its_document() {
    let workspace = initialized();
    let page = "A line of a very long report, which takes its time.\n".repeat(30);
    write(&workspace, &[("long.pdf", &pdf(&vec![&*page; 20_000])), ("short.txt", "kept\n")]);
    // The child keeps a limit that is lower than its own.
    let ran = workspace.bash("ulimit -S -t 3; ctxd-skill folders add docs --name D --json").ok();
    assert_eq!(ran.json()["skipped"]["too_complex"]["examples"], json!(["long.pdf"]));
    assert_eq!(stored(&workspace), ["short.txt"]);
}

#[test]
fn what_was_refused_without_extraction_is_tried_again_with_it() {
    let workspace = initialized();
    write(&workspace, &[("filings/a.pdf", &pdf(&["Sales rose in the spring."])), ("b", "x\n")]);
    add(&workspace, &["--no-extract"]);
    let grep = || files(&workspace, &["grep", "-l", "spring", "--prefix", "D/filings"]).ok();
    grep().prints("").says("1 document not searched (not extracted)").says("folders add");

    // An earlier release stored no such rule.
    workspace.sql().execute("UPDATE ctxd.folders SET rules = rules - 'extract'");
    assert_eq!(scan(&workspace)["read"], 0);
    assert_eq!(add(&workspace, &[])["read"], 1);
    assert_eq!(grep().prints("D/filings/a.pdf\n").stderr, "");
}
