//! What people and spreadsheets put in a file besides its rows, and the values that are easy to misread.

use super::{load, query, read};
use crate::support::{Ran, Workspace};

/// The rows that the first option in a refusal's hint gives.
#[track_caller]
pub fn first_offer(space: &Workspace, refusal: Ran) -> Ran {
    let offer = refusal.stderr.split("hint: ").nth(1).unwrap().split("write ").nth(1).unwrap();
    read(space, shlex::Shlex::new(offer).next().unwrap().as_str()).ok()
}

fn ask(space: &Workspace, content: &str, sql: &str) -> Ran {
    space.write("f.csv", content);
    query(space, sql, &["--with", "t=f.csv"])
}

#[test]
fn a_comma_groups_thousands_where_the_file_shows_it() {
    let space = Workspace::new();
    let sum = |content| ask(&space, content, "SELECT sum(n) FROM t");
    sum("k,n\na,\"6,718\"\nb,776\n").ok().prints("7494\n");
    sum("k,m,n\na,\"1,200,300\",\"6,718\"\n").ok().prints("6718\n");
    sum("k,n\na,\"6,718\"\n,\n\"Out of 5,317,751 reports.\",\n").ok().prints("6718\n");
    for open in ["k,n\na,\"1,659\"\nb,\"1,702\"\n", "k;n\na;1,659\nb;2\n"] {
        sum(open).exits(2).says("decimal mark");
    }
}

#[test]
fn what_only_one_reading_fits_is_read() {
    let space = Workspace::new();
    load(&space, "t=f.csv", "day,n\n10/22/24,5\n11/2/24,7\n")
        .ok()
        .prints("day\tn\n2024-10-22\t5\n2024-11-02\t7\n")
        .says("two-digit years read as 1969 to 2068");
    load(&space, "t=f.csv", "18.09.2026;Bakery;-3,87\n19.09.2026;Garage;-41,20\n").ok().prints(
        "column1\tcolumn2\tcolumn3\n2026-09-18\tBakery\t-3.87\n2026-09-19\tGarage\t-41.20\n",
    );
    load(&space, "t=f.csv", "land,2019,2020\nx,4,7\ny,6,1\n")
        .ok()
        .prints("land\t2019\t2020\nx\t4\t7\ny\t6\t1\n");
    let leans: String = (1..=12).map(|n| format!("s{n},{n}.5\n")).collect();
    load(&space, "t=f.csv", format!("state,2022\n{leans}")).ok().says("t: 12 rows");
    load(&space, "t=f.csv", "0.00719,0.21377\n0.00792,0.17026\n").ok().says("t: 2 rows");
    let padded = "n,currency\n\"-1,099.14\"\t,EUR\n \"-18.00\" ,EUR\n";
    ask(&space, padded, "SELECT sum(n) FROM t").ok().prints("-1117.14\n");
    load(&space, "t=f.tsv", "id\titem\tn\n1\t\"big bolt\t5\n2\tnut\t6\n3\tpipe 3\"\t7\n")
        .ok()
        .prints("id\titem\tn\n1\t\"big bolt\t5\n2\tnut\t6\n3\tpipe 3\"\t7\n");
    load(&space, "t=f.tsv", "id\titem\n1\t\"two\nlines\"\n")
        .ok()
        .prints("id\titem\n1\ttwo\\nlines\n");
    ask(&space, "v\n2.1\n2.10\n2.9\n", "SELECT count(DISTINCT v) FROM t").ok().prints("3\n");
    ask(&space, "v\n2.1\n2.10\n2.05\n", "SELECT sum(v) FROM t").ok().prints("6.25\n");
}

#[test]
fn a_total_is_never_counted_as_data() {
    let space = Workspace::new();
    let labelled = "day,n\n2026-01-05,-100.00\n2026-01-09,250.00\n2026-01-12,-5.00\nSaldo,145.00\n";
    ask(&space, labelled, "SELECT sum(n) FROM t").ok().prints("145.00\n").says("totals in line 5");
    assert_eq!(read(&space, "t[totals=keep]=f.csv").ok().stdout.lines().count(), 5);
    read(&space, "t[lines=1-5]=f.csv").exits(2).says("totals=skip");
    for (content, rows) in [
        ("year,n\n2023,3.1\n2024,4.5\n2025,2.3\nMean,3.3\nMost,4.5\n", "3"),
        ("area,shop,n\nN,a,10\nN,b,20\nN insg.,,30\nS,c,5\nS,d,6\nS insg.,,11\nAlle,,41\n", "4"),
        ("item,n\na,10\nb,20\nc,30\nErgebnis,60\n", "3"),
        ("item,n\na,1234.50\nb,-7.25\nYhteensä,1227.25\n", "2"),
        ("area,n\nCountry,1021\nNorth,400\nSouth,321\nWest,300\n", "3"),
    ] {
        let refusal = load(&space, "t=f.csv", content).exits(2).says("of totals");
        first_offer(&space, refusal).says(&format!("t: {rows} rows"));
    }
}

#[test]
fn numbers_that_add_up_by_chance_are_data() {
    let space = Workspace::new();
    for content in [
        "k,n\na,1\nb,2\nc,3\n",
        "k,n,m\na,125,1.5\nb,250,3.0\nc,375,4.5\n",
        "id,n\n1,10.5\n2,20.25\n3,30.75\n",
        "k,note,n\na,x,10\nb,y,20\nc,,30\n",
        "film,n\nHeat,4\nUp,9\nTotal Recall,2\n",
    ] {
        load(&space, "t=f.csv", content).ok().says("t: 3 rows");
    }
}

#[test]
fn the_first_option_offered_gives_the_table() {
    let space = Workspace::new();
    for (content, cause, rows) in [
        (
            "id,tea,rain\n,Response,Response\n101,Yes,No\n102,No,No\n",
            "both look like",
            "id\ttea\train\n101\tYes\tNo\n102\tNo\tNo\n",
        ),
        (
            "who,age,\n,Response,Response\nAnn,old,tea\nBob,young,rum\n",
            "both look like",
            "who\tage\tcolumn3\nAnn\told\ttea\nBob\tyoung\trum\n",
        ),
        (
            "Age,,Tea,\n18-29,30-44,Yes,No\n18-29,,Yes,\n,30-44,,No\n",
            "both look like",
            "18-29\t30-44\tyes\tno\n18-29\t\\N\tYes\t\\N\n\\N\t30-44\t\\N\tNo\n",
        ),
        ("site,depth\n,m\na,4\nb,7\n", "both look like", "site\tdepth\na\t4\nb\t7\n"),
        (
            "Lake,,\n,North,South\nDate,N,S\n2026-01-05,61,41\n",
            "both look like",
            "date\tn\ts\n2026-01-05\t61\t41\n",
        ),
        (
            "k,n\nx,1\ny,5\n\"Note: some count twice, so\",\nthe rows do not add up.,\n",
            "may be a note",
            "k\tn\nx\t1\ny\t5\n",
        ),
        ("Ask,Age,\n,18-34,35+\nyes,4,7\n", "both look like", "column1\t18-34\t35+\nyes\t4\t7\n"),
        (
            "Team,,2019,,\n,,7,,\nwho,a,b,c,d\nx,1,2,3,4\n",
            "may be a title",
            "who\ta\tb\tc\td\nx\t1\t2\t3\t4\n",
        ),
        (
            "Losses,\n,\nReports,260\nMedian,49\n",
            "may be data",
            "column1\tcolumn2\nReports\t260\nMedian\t49\n",
        ),
        (
            "k,n,,,\na,1,,,\nb,5,,,\n,,,,\nv,w,x,y,z\nb,2,3,4,5\n",
            "several tables",
            "k\tn\na\t1\nb\t5\n",
        ),
        ("1,a\n2,b\n", "may be data", "column1\tcolumn2\n1\ta\n2\tb\n"),
        ("who\nLee, A\nWu, B\n", "one column", "who\nLee, A\nWu, B\n"),
        ("k;n\na;1.234\n", "decimal mark", "k\tn\na\t1234\n"),
        (
            "opened,k\n6/17/67,a\n4/21/99,c\n",
            "century",
            "opened\tk\n1967-06-17\ta\n1999-04-21\tc\n",
        ),
        ("d,n\n3/4/2026,\"1,659\"\n", "after that", "d\tn\n2026-03-04\t1659\n"),
    ] {
        let refusal = load(&space, "t=f.csv", content).exits(2).says(cause);
        first_offer(&space, refusal).prints(rows);
    }
}

#[test]
fn a_row_with_only_its_name_is_data_and_a_misplaced_sentence_is_not() {
    let space = Workspace::new();
    load(&space, "t=f.csv", "state,n\nOhio,1\nUtah,5\nNew York,\n").ok().says("t: 3 rows");
    load(&space, "t=f.csv", "year,n\n2024,1\n2025,5\nall figures rounded,\n")
        .ok()
        .says("t: 2 rows")
        .says("skipped line 4");
}

#[test]
fn what_programs_write_for_a_missing_number_is_null_and_said() {
    let space = Workspace::new();
    for missing in ["#N/A", "#DIV/0!", "NA", "NaN", "NULL"] {
        ask(
            &space,
            &format!("k,n\na,900\nb,{missing}\nc,12000\n"),
            "SELECT max(n), count(n) FROM t",
        )
        .ok()
        .prints("12000\t2\n")
        .says(&format!("\"{missing}\" read as NULL in n"));
    }
    load(&space, "t=f.csv", "land\nNA\nZA\n").ok().prints("land\nNA\nZA\n");
}

#[test]
fn a_value_is_kept_or_refused_and_never_changed() {
    let space = Workspace::new();
    let long = "x".repeat(64);
    for (sql_type, value) in [
        ("money", "1.2345"),
        ("real", "16777217"),
        ("real", "1e-50"),
        ("float8", "9007199254740993"),
        ("name", &long),
        ("time", "10:00+02"),
    ] {
        load(&space, &format!("t(v {sql_type})=f.txt"), value).exits(1).says("does not fit");
    }
    load(&space, "t(v real)=f.txt", "0.1\n16777216\n").ok().prints("v\n0.1\n1.6777216e+07\n");
    load(&space, "t(v float8)=f.txt", "0.10000000000000001").ok().prints("v\n0.1\n");
    let refusal = load(&space, "t(who)=f.txt", "CORP\\tom\nCORP\\nina\n").exits(2);
    first_offer(&space, refusal).prints("who\nCORP\\\\tom\nCORP\\\\nina\n");
}
