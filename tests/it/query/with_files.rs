//! `--with`: text files as people save them, lists, and what the flag itself says.

mod as_saved;
mod slices;
mod statements;
mod typed_formats;

use super::query;
use crate::support::{Ran, Workspace};

fn read(space: &Workspace, with: &str) -> Ran {
    query(space, "SELECT * FROM t", &["--with", with, "--header"])
}

/// Saves `content` under the name that `with` ends in.
fn load(space: &Workspace, with: &str, content: impl AsRef<[u8]>) -> Ran {
    space.write(with.rsplit('=').next().unwrap(), content);
    read(space, with)
}

#[test]
fn a_file_as_people_save_it_gives_the_clean_files_result() {
    let space = Workspace::new();
    let clean =
        "id,name,amount,day\n1,\"Köhler, Jörg\",1234.50,2026-03-04\n2,Müller,-7.25,2026-03-25\n";
    let rows = "id\tname\tamount\tday\n1\tKöhler, Jörg\t1234.50\t2026-03-04\n2\tMüller\t-7.25\t2026-03-25\n";
    let german = "ID;Name;Amount;Day\r\n1;Köhler, Jörg;1.234,50 €;04.03.2026\r\n2;Müller;-7,25 €;25.03.2026\r\n";
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants: Vec<(Vec<u8>, &str)> = vec![
        (clean.into(), "t: 2 rows from f.csv (id bigint, name text, amount numeric, day date)"),
        (german.into(), "numbers read as 1.234,5 in amount"),
        (encoding_rs::WINDOWS_1252.encode(german).0.into(), "encoding guessed as windows-1252"),
        (format!("sep=;\n{german}").into(), "skipped line 1"),
        (format!("Shop\nSales\nMarch\nAll days\n\n{german}").into(), "skipped lines 1-4"),
        (utf16, ""),
        (format!("\u{feff}{clean}").into(), ""),
        (clean.replace('\n', "\r").into(), ""),
        (clean.replace('\n', ",\n").into(), ""),
        (clean.replace('\n', "\n,,,\n").into(), "skipped 2 empty rows"),
        (
            clean.replace(",\"", ", \"").replace("Müller", " Müller\u{a0}").into(),
            "spaces trimmed in name",
        ),
        (clean.replace('ü', "u\u{308}").into(), "accents joined"),
        (clean.replace("id,name", " Id ,NAME").into(), ""),
        (clean.replace("\n2", "\nid,name,amount,day\n2").into(), "skipped 1 repeat"),
        (format!("Sales, by day\nBy,Ann\n\n{clean}").into(), "skipped lines 1-2"),
        (format!("Sales,,,\n{clean},,,\nSource: the shop,,,\n").into(), "skipped line 6"),
        (
            clean.replace("2026-03-04", "3/4/2026").replace("2026-03-25", "3/25/2026").into(),
            "month first",
        ),
        (clean.replace("2026-03-04", "4 Mar 2026").replace("-7.25", "(7.25)").into(), ""),
        (clean.replace("1234.50", "\"1,234.50\"").into(), "numbers read as 1,234.5"),
    ];
    for (content, said) in variants {
        load(&space, "t=f.csv", content).ok().prints(rows).says(said);
    }
}

#[test]
fn a_type_is_inferred_only_where_no_value_changes() {
    let space = Workspace::new();
    for (values, kind) in [
        ("007 8", "text"),
        ("+4930123 +4940123", "text"),
        ("12E345 1", "text"),
        ("10.100.200.100 10.100.200.101", "text"),
        ("$1 €2", "text"),
        ("1.2.10 1.3.10", "text"),
        ("99999999999999999999 1", "numeric"),
        ("1.234 5.678", "numeric"),
        ("TRUE false", "boolean"),
        ("2026-03-04T10:00 2026-03-05", "timestamp"),
        ("2026-03-04T10:00Z 2026-03-04T10:00+02:00", "timestamptz"),
        ("2026-03-04T10:00Z 2026-03-04T10:00", "text"),
        ("A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "uuid"),
    ] {
        load(&space, "t(v)=f.txt", values.replace(' ', "\n")).ok().says(&format!("(v {kind})"));
    }
    load(&space, "t=f.csv", "n\n1\nn/a\n3\n")
        .ok()
        .says(r#"kept as text because of "n/a" in n (line 3)"#);
    read(&space, "t[null=n/a]=f.csv").ok().prints("n\n1\n\\N\n3\n").says("(n bigint)");
    load(&space, "t=f.csv", "k,n\na,1.23457E+15\n").ok().says("may have lost");
    load(&space, "t=f.csv", "day\n46085\n").ok().says("(day bigint)").says("spreadsheet's dates");
    load(&space, "t(v date)=f.txt", "46085\n20260304\n").ok().prints("v\n2026-03-04\n2026-03-04\n");
}

#[test]
fn what_is_ambiguous_is_refused_with_a_text_that_settles_it() {
    let space = Workspace::new();
    for (content, cause, settled, rows) in [
        (
            "d\n03/04/2026\n",
            r#""03/04/2026" in d (line 2)"#,
            "t[dates=mdy]=f.csv",
            "d\n2026-03-04\n",
        ),
        ("d\n25/04/26\n", "which number is the day", "t[dates=dmy]=f.csv", "d\n2026-04-25\n"),
        ("n\n\"1,234\"\n", "thousands separator", "t[decimal=point]=f.csv", "n\n1234\n"),
        ("k;n\na;1.234\n", "thousands separator", "t[decimal=comma]=f.csv", "k\tn\na\t1234\n"),
        (
            "a,b\n1.234,\"1,2\"\n",
            "thousands separator",
            "t[decimal=point]=f.csv",
            "a\tb\n1.234\t1,2\n",
        ),
        ("By,Ann\n\nk,n\na,1\n", "several tables", "t[lines=3-4]=f.csv", "k\tn\na\t1\n"),
        ("By,Ann,\nx,y,z\na,b,c\n", "both look like", "t[lines=2-]=f.csv", "x\ty\tz\na\tb\tc\n"),
        (
            "who\nAnn\nLee, A, Jr\n",
            "one column",
            "t[delimiter=tab]=f.csv",
            "who\nAnn\nLee, A, Jr\n",
        ),
        ("1,a\n2,b\n", "may be data", "t[header=no]=f.csv", "column1\tcolumn2\n1\ta\n2\tb\n"),
        ("k,n\na,1\nTotal,1\n", "row of totals", "t[totals=skip]=f.csv", "k\tn\na\t1\n"),
        ("k,n\na,1\n\nx,y\nb,2\n", "lines 1-2, 4-5", "t[lines=1-2]=f.csv", "k\tn\na\t1\n"),
        (
            "A,,B\nk,m,n\na,1,2\n",
            "both look like a header",
            "t[lines=2-]=f.csv",
            "k\tm\tn\na\t1\t2\n",
        ),
        (
            "who\nLee, A\nWu, B\n",
            "header of one column",
            "t[delimiter=tab]=f.csv",
            "who\nLee, A\nWu, B\n",
        ),
    ] {
        load(&space, "t=f.csv", content).exits(2).says(cause).says(settled);
        read(&space, settled).ok().prints(rows);
    }
    load(&space, "t=f.csv", "a,b\n03/04/2026,25/04/2026\n")
        .ok()
        .prints("a\tb\n2026-04-03\t2026-04-25\n");
}

#[test]
fn a_ragged_row_or_a_misfit_is_an_error_with_its_line() {
    let space = Workspace::new();
    let start = "a,b\r\n\r\n\"x\r\ny\",1\r\n";
    for (with, last, message) in [
        ("t=f.csv", "z,2,3", "line 5 has 3 fields, and line 1 has 2"),
        ("t=f.csv", "z,2,", "line 5 has 3 fields"),
        ("t=f.csv", "z", "line 5 has 1 field"),
        ("t=f.csv", "\"z,2\r\nw,3", "line 5 has a quote"),
        ("t=f.csv", "\"z\"z,2", "line 5 has a quote"),
        ("t=f.csv", "z\0,2", "line 5 has a NUL"),
        ("t(b int)=f.csv", "z,2.5", r#"line 5 has "2.5" in b, which does not fit integer"#),
        ("t(b smallint)=f.csv", "z,40000", "line 5"),
        ("t(b numeric(3,1))=f.csv", "z,1.25", "line 5"),
        ("t(b numeric(3,1))=f.csv", "z,100", "line 5"),
        ("t(a varchar(4))=f.csv", "zzzzz,2", "line 5"),
    ] {
        load(&space, with, format!("{start}{last}\r\n")).exits(1).says(message);
    }
    for (kind, value) in [
        ("date", "today"),
        ("date", "2026-03-04 10:00"),
        ("timestamp", "2026-03-04 10:00+02"),
        ("uuid", "7"),
        ("jsonb", "{"),
    ] {
        load(&space, &format!("t(v {kind})=f.txt"), value).exits(1).says("line 1");
    }
    load(&space, "t=f.csv", "").exits(1).says("empty");
    read(&space, "t=missing.csv").exits(1).says("missing.csv");
}

#[test]
fn the_list_types_columns_by_name_or_renames_them_in_order() {
    let space = Workspace::new();
    load(&space, "t(b text)=f.csv", "a,b\n1,2\n").ok().says("(a bigint, b text)");
    read(&space, "t(b, a)=f.csv").ok().prints("a\tb\n1\t2\n");
    read(&space, "t(x, y interval)=f.csv").ok().prints("x\ty\n1\t00:00:02\n");
    read(&space, "t(x)=f.csv").exits(2).says("2 columns (a, b)");
    read(&space, "t(b, x)=f.csv").exits(2);
    load(&space, "t(x, y)=f.csv", "1,2\n").ok().prints("x\ty\n1\t2\n");
    load(&space, "t(x)=f.csv", "Ann\nBob\n").exits(2).says("header=no");
    load(&space, "t=f.csv", "a,A,a_2,,Unit  Price\n1,2,3,4,5\n")
        .ok()
        .prints("a\ta_3\ta_2\tcolumn4\tUnit Price\n1\t2\t3\t4\t5\n");
}

#[test]
fn a_list_or_a_pipe_joins_a_table() {
    let space = Workspace::new();
    space.sql().execute("CREATE TABLE o AS SELECT n id, n::text code FROM generate_series(1, 9) n");
    let joined = |feed: &str, with: &str, on: &str| {
        space.bash(&format!(
            "{feed} ctxd-skill query --with {with} 'SELECT count(*) FROM o JOIN k USING ({on})'"
        ))
    };
    joined(r"printf '1\r\n 2\r\n\r\n77\r\n' |", "'k(id)=-'", "id").ok().prints("2\n");
    joined("", "'k(id)='<(seq 5 100000)", "id").ok().prints("5\n").says("99996 rows");
    joined(r"printf 'id\n1\n' |", "'k(id)=-'", "id").ok().prints("1\n").says("taken as the header");
    joined(r"printf 'id,x\n1,a\n' |", "k=-", "id").ok().prints("1\n");
    joined(r#"echo '{"id": 1}' |"#, "k=-", "id").ok().prints("1\n");
    joined("true |", "'k(id int)=-'", "id").ok().prints("0\n");
    assert!(joined("seq 3 |", "'k(code)=-'", "code").exits(1).stdout.is_empty());
    joined("seq 3 |", "'k(code text)=-'", "code").ok().prints("3\n");
    load(&space, "t(who)=f.txt", "Lee, A\nWu, B\n").ok().prints("who\nLee, A\nWu, B\n");
    read(&space, "t=f.txt").exits(2).says("header=no");
    load(&space, "t(p)=f.txt", r"C:\temp\Docs").ok().prints("p\nC:\\\\temp\\\\Docs\n");
}

#[test]
fn names_types_and_values_stay_data() {
    let space = Workspace::new();
    let content = "\"a\"\") AS (SELECT 1) --\",$1,select\n\"'); --\",\"\"\"},{\\\",NULL\n";
    let rows = "a\") AS (SELECT 1) --\t$1\tselect\n'); --\t\"},{\\\\\tNULL\n";
    load(&space, "t[header=yes]=f.csv", content).ok().prints(rows);
    for with in [
        "t(a int[]) x=f.csv",
        "t(a int; SELECT 1)=f.csv",
        "t(a, a)=f.csv",
        "t[nope=1]=f.csv",
        "f.csv",
        "t=",
    ] {
        read(&space, with).exits(2);
    }
    load(&space, r#"t(a "int4[]), pg_sleep(1) --")=f.txt"#, "1").exits(1).says("does not exist");
}

#[test]
fn a_file_over_a_limit_is_refused_and_a_summary_is_bounded() {
    let space = Workspace::new();
    std::fs::File::create(space.path("big.csv")).unwrap().set_len(500_000_001).unwrap();
    read(&space, "t=big.csv").exits(4).says("500.0 MB");
    let wide = |columns: usize| {
        format!("{}\n{}\n", vec!["name"; columns].join(","), vec!["1"; columns].join(","))
    };
    load(&space, "t=f.csv", wide(1601)).exits(4).says("1600 columns");
    space.write("f.csv", wide(1600));
    let ran = query(&space, "SELECT name_1600 FROM t", &["--with", "t=f.csv"]).ok().prints("1\n");
    assert!(ran.stderr.len() < 1000, "{}", ran.stderr);
}
