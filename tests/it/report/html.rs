//! `report -o FILE.html`.

use regex::Regex;

use super::block;
use crate::support::{Ran, Workspace};

fn draw(space: &Workspace, kind: &str, sql: &str) -> Ran {
    space.write("r.md", format!("```sql chart={kind}\n{sql}\n```\n"));
    space.run(&["report", "r.md", "-o", "r.html"])
}

/// The numbers in the first group of each match.
fn numbers(page: &str, pattern: &str) -> Vec<Vec<i32>> {
    let digits = Regex::new(r"\d+").unwrap();
    let all = |text: &str| digits.find_iter(text).map(|it| it.as_str().parse().unwrap()).collect();
    Regex::new(pattern).unwrap().captures_iter(page).map(|found| all(&found[1])).collect()
}

#[test]
fn bars_grow_from_zero_and_null_has_none() {
    let space = Workspace::new();
    draw(&space, "bar", "VALUES (repeat('long ', 40), 100), ('loss', -50), (NULL, NULL)").ok();
    let page = space.read("r.html");
    let bars = numbers(&page, r##"<rect ([^>]*) opacity="1" fill="#0072B2""##);
    let [gain, loss] = &bars[..] else { panic!("{page}") };
    let [x, y, width] = [0, 1, 2];
    assert!(gain[y] < loss[y] && loss[x] + loss[width] == gain[x], "{bars:?}");
    assert!((gain[width] - 2 * loss[width]).abs() <= 2, "{bars:?}");
    assert!(page.contains("no value") && page.contains("long lo…"), "{page}");
}

#[test]
fn a_line_runs_by_time_and_breaks_at_null() {
    let space = Workspace::new();
    for time in ["date", "timestamp", "timestamptz"] {
        let rows = "(1, 1), (5, 2), (2, 3), (6, NULL), (7, 1), (8, 1)";
        draw(
            &space,
            "line",
            &format!("SELECT (date '2026-01-01' + d)::{time}, n FROM (VALUES {rows}) v(d, n)"),
        )
        .ok();
        let lines = numbers(&space.read("r.html"), r##"stroke="#0072B2"[^>]* points="([^"]*)""##);
        assert_eq!(Vec::from_iter(lines.iter().map(Vec::len)), [6, 4]);
        let [one_day, three_days] = [lines[0][2] - lines[0][0], lines[0][4] - lines[0][2]];
        assert!(one_day > 0 && (three_days - 3 * one_day).abs() <= 4, "{lines:?}");
    }
}

#[test]
fn any_result_is_drawn_or_refused() {
    let space = Workspace::new();
    for kind in ["line", "bar"] {
        for rows in [
            "(1, 0)",
            "(1, NULL::int)",
            "(1, 'NaN'::float8), (1, 1e300), (2, 1e-300)",
            "(1, 1e15), (2, -1e-9)",
        ] {
            draw(&space, kind, &format!("VALUES {rows}")).ok();
        }
        draw(&space, kind, "SELECT 1, 2 WHERE false").ok();
        draw(&space, kind, "SELECT 1, 'a', 2").exits(2).says("line 1 of r.md");
        draw(&space, kind, "SELECT n, n FROM generate_series(1, 5001) n")
            .exits(4)
            .says("5001 rows");
    }
}

#[test]
fn the_page_runs_nothing_and_loads_nothing() {
    let space = Workspace::new();
    let prose = "---\ntitle: hidden\n---\n# Finding\n\n<script>alert(1)</script>\n\n<!-- a --><img src=x onerror=alert(1)><!-- b -->\n\n\
        <b onclick=x>Bold</b> [run](JaVaScript:alert(1)) ![logo](https://example.com/a.png) <!-- aside -->\n\n";
    space.write("r.md", prose.to_owned() + &block("SELECT 1"));
    space.run(&["report", "r.md", "-o", "r.html"]).ok();
    let page = space.read("r.html");
    for text in ["<script", "<img", "<b ", "JaVaScript", "hidden", "aside", "ctxd-skill result"] {
        assert!(!page.contains(text), "{text} in {page}");
    }
    for text in [
        "<h1>Finding</h1>",
        "&lt;script&gt;",
        r#"<a href="https://example.com/a.png">logo</a>"#,
        "default-src 'none'",
    ] {
        assert!(page.contains(text), "{text} in {page}");
    }
}
