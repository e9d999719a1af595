//! Workbooks, JSON and Parquet that other programs wrote.

use std::sync::Arc;

use parquet::basic::Compression;
use parquet::column::writer::ColumnWriter;
use parquet::data_type::{Int64Type, Int96};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use rust_xlsxwriter::{Format, Formula, Table, TableColumn, TableFunction, Workbook};

use super::{load, query, read};
use crate::support::Workspace;

#[test]
fn a_sheet_reads_as_it_looks() {
    let space = Workspace::new();
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write(0, 1, "Accounts in March").unwrap();
    sheet.write_row(2, 1, ["No", "Zip", "Share", "Day", "At"]).unwrap();
    sheet.write(3, 1, 7).unwrap().write(4, 1, "8 ").unwrap();
    sheet
        .write(3, 3, 0.1 + 0.2)
        .unwrap()
        .write(4, 3, Formula::new("=1+1").set_result("2"))
        .unwrap();
    for (column, number, format) in
        [(2, 501.0, "00000"), (4, 46085.0, "d/m/yy"), (5, 0.4375, "h:mm")]
    {
        sheet.write_with_format(3, column, number, &Format::new().set_num_format(format)).unwrap();
    }
    sheet.merge_range(3, 6, 4, 6, "", &Format::new()).unwrap();
    sheet.write_blank(900, 9, &Format::new().set_bold()).unwrap();
    workbook.add_worksheet();
    workbook.save(space.path("f.xlsx")).unwrap();
    read(&space, "t=f.xlsx")
        .ok()
        .prints(
            "no\tzip\tshare\tday\tat\n7\t00501\t0.3\t2026-03-04\t10:30:00\n8\t\\N\t2\t\\N\t\\N\n",
        )
        .says("(no bigint, zip text, share numeric, day date, at text)")
        .says("merged cells");
    read(&space, "t(share int)=f.xlsx").exits(1).says("row 4");
}

#[test]
fn a_workbook_with_several_sheets_needs_one_named() {
    let space = Workspace::new();
    let mut workbook = Workbook::new();
    for name in ["Q1, 2026", "Q2"] {
        workbook
            .add_worksheet()
            .set_name(name)
            .unwrap()
            .write_column(0, 0, ["name", name])
            .unwrap();
    }
    workbook.save(space.path("f.xlsx")).unwrap();
    let first = r#"t[sheet="Q1, 2026"]=f.xlsx"#;
    read(&space, "t=f.xlsx").exits(2).says("\"Q2\"").says(first);
    read(&space, first).ok().prints("name\nQ1, 2026\n");
    read(&space, "t[sheet=q2]=f.xlsx").ok().prints("name\nQ2\n");
    read(&space, "t[sheet=Q3]=f.xlsx").exits(2).says("no sheet \"Q3\"");
    workbook.add_worksheet().set_name("Data").unwrap().write_column(0, 0, [1, 2, 3]).unwrap();
    workbook.save(space.path("f.xlsx")).unwrap();
    read(&space, "t=f.xlsx").exits(2).says("write 't[sheet=Data");
    load(&space, "t=f.xlsx", "a,b\n").exits(1).says("cannot be read as an xlsx");
}

#[test]
fn json_keeps_its_digits_its_strings_and_its_nesting() {
    let space = Workspace::new();
    let objects = [
        r#"{"Id": 9007199254740993, "code": "7", "x": {"a": 1}}"#,
        r#"{"x": "s", "day": "2026-03-04", "code": ""}"#,
    ];
    for content in [objects.join("\r\n\r\n"), format!("[{}]", objects.join(",\n"))] {
        load(&space, "t=f.jsonl", content)
            .ok()
            .prints("id\tcode\tx\tday\n9007199254740993\t7\t{\"a\": 1}\t\\N\n\\N\t\t\"s\"\t2026-03-04\n")
            .says("(id bigint, code text, x jsonb, day date)");
    }
    load(&space, "t=f.jsonl", "{}\n{\"a\": 1,}").exits(1).says("line 2 is not a JSON object");
    load(&space, "t=f.jsonl", r#"{"a": 1, "a": 2}"#).exits(1).says("twice");
}

#[test]
fn parquet_has_types_that_we_never_write() {
    let space = Workspace::new();
    let schema = "message m { required int64 at (TIMESTAMP(NANOS,false)); required int64 n (INTEGER(64,false));
        required group s { required int64 k; } }";
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let mut file = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    while let Some(mut column) = group.next_column().unwrap() {
        column.typed::<Int64Type>().write_batch(&[-1000], None, None).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    load(&space, "t=f.parquet", file.into_inner().unwrap())
        .ok()
        .prints("at\tn\ts\n1969-12-31 23:59:59.999999\t18446744073709550616\t{\"k\": -1000}\n");
    load(&space, "t=f.parquet", "PAR1").exits(1).says("cannot be read as Parquet");
}

/// One row, with `integer` in each column of 64 bits and `moment` in each of 96.
fn parquet_row(schema: &str, compression: Compression, integer: i64, moment: Int96) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let properties = WriterProperties::builder().set_compression(compression).build();
    let mut file = SerializedFileWriter::new(Vec::new(), schema, properties.into()).unwrap();
    let mut group = file.next_row_group().unwrap();
    while let Some(mut column) = group.next_column().unwrap() {
        match column.untyped() {
            ColumnWriter::Int64ColumnWriter(it) => it.write_batch(&[integer], None, None).unwrap(),
            ColumnWriter::Int96ColumnWriter(it) => it.write_batch(&[moment], None, None).unwrap(),
            _ => unreachable!(),
        };
        column.close().unwrap();
    }
    group.close().unwrap();
    file.into_inner().unwrap()
}

#[test]
fn parquet_is_read_in_every_usual_compression() {
    let space = Workspace::new();
    for compression in [
        Compression::GZIP(Default::default()),
        Compression::BROTLI(Default::default()),
        Compression::ZSTD(Default::default()),
        Compression::LZ4,
        Compression::LZ4_RAW,
    ] {
        let file = parquet_row("message m { required int64 n; }", compression, 7, Int96::new());
        load(&space, "t=f.parquet", file).ok().prints("n\n7\n");
    }
}

#[test]
fn a_parquet_time_is_the_same_instant_in_any_session() {
    let space = Workspace::new();
    let schema = "message m { required int96 old; required group s {
        required int64 utc (TIMESTAMP(NANOS,true)); required int64 wall (TIMESTAMP(NANOS,false)); } }";
    const JULIAN_DAY_OF_1970: u32 = 2_440_588;
    let moment = Int96::from(vec![5000, 0, JULIAN_DAY_OF_1970]);
    space.write("f.parquet", parquet_row(schema, Compression::UNCOMPRESSED, 5000, moment));
    let sql =
        "SET TIME ZONE 'America/New_York'; SELECT old, (s->>'utc')::timestamptz, s->>'wall' FROM t";
    query(&space, sql, &["--with", "t=f.parquet"]).ok().prints(
        "1969-12-31 19:00:00.000005-05\t1969-12-31 19:00:00.000005-05\t1970-01-01 00:00:00.000005\n",
    );
}

fn sales() -> Workbook {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_column(0, 0, ["item", "a", "b"]).unwrap().write(0, 1, "sales").unwrap();
    sheet.write_column(1, 1, [10, 20]).unwrap();
    workbook
}

#[test]
fn a_row_that_the_workbook_adds_up_is_left_out() {
    let space = Workspace::new();
    let columns = [
        TableColumn::new().set_header("item").set_total_label("Ergebnis"),
        TableColumn::new().set_header("sales").set_total_function(TableFunction::Sum),
    ];
    for formula in ["SUBTOTAL(109,[sales])", "SUM(B2:B3)"] {
        let mut workbook = sales();
        let sheet = workbook.worksheet_from_index(0).unwrap();
        sheet
            .add_table(0, 0, 3, 1, &Table::new().set_total_row(true).set_columns(&columns))
            .unwrap();
        sheet.write(3, 1, Formula::new(formula).set_result("30")).unwrap();
        workbook.save(space.path("f.xlsx")).unwrap();
        read(&space, "t=f.xlsx").ok().prints("item\tsales\na\t10\nb\t20\n").says("totals in row 4");
    }
}

#[test]
fn a_formula_that_a_library_left_at_zero_is_refused() {
    let (space, mut workbook) = (Workspace::new(), sales());
    let sheet = workbook.worksheet_from_index(0).unwrap();
    sheet.write(0, 2, "twice").unwrap();
    sheet.write_column(1, 2, [Formula::new("B2*2"), Formula::new("B3*2")]).unwrap();
    workbook.save(space.path("f.xlsx")).unwrap();
    read(&space, "t=f.xlsx").exits(1).says("row 2 has a formula that was never calculated");
}

#[test]
fn hidden_rows_are_read_and_said() {
    let (space, mut workbook) = (Workspace::new(), sales());
    workbook.worksheet_from_index(0).unwrap().set_row_hidden(2).unwrap();
    workbook.save(space.path("f.xlsx")).unwrap();
    read(&space, "t=f.xlsx").ok().says("t: 2 rows").says("1 hidden or filtered row, first row 3");
}
