//! Who races whom. The commands run in an empty folder and write `out`.
//!
//! They see `$CTXD`, `$PSQL` (the program itself, not a distribution's wrapper), `$PYTHON`,
//! `$PEERS`, `$TRAPS`, `$DB`, `$FAR_DB` (the same database 20 ms away), `$LOCAL_DB` (the local one), `$FILES`,
//! `$SCRATCH`, `$AGGREGATES` (a file of SQL), `$EVENT_COLUMNS` and `$GROUPED`.

pub struct Contest {
    pub name: &'static str,
    /// Runs once, untimed. If it fails, the contest is reported as not run.
    pub setup: &'static str,
    /// Prints the same for any two equal results. Empty if the entries do different work.
    pub fingerprint: &'static str,
    /// Samples for each round, where one sample is too short to mean much.
    pub repeats: usize,
    /// Runs once afterwards, untimed, and what it prints joins the report.
    pub remarks: &'static str,
    /// A name, the Python modules that it needs, and a command. Ratios are against the first.
    pub entries: &'static [(&'static str, &'static str, &'static str)],
}

const PLAIN: Contest = Contest {
    name: "",
    setup: "",
    fingerprint: "cksum < out",
    repeats: 1,
    remarks: "",
    entries: &[],
};
const NEEDS_DUCKDB: &str = r#""$PYTHON" -c 'import duckdb'"#;
const PULL: &str = r#""$CTXD" query -d "$DB" 'TABLE events' -o events.tsv"#;

/// The columns of `events`, and one question about them.
pub const EVENT_COLUMNS: &str = "id bigint, ts timestamptz, user_id int, service text, status int, \
    latency_ms numeric, message text, attrs jsonb";
pub const GROUPED: &str = "SELECT md5(string_agg(g::text, '' ORDER BY g)) FROM (SELECT service, status, count(*), sum(latency_ms) FROM bench_events GROUP BY 1, 2) g";

pub const ALL: &[Contest] = &[
    Contest {
        name: "tsv",
        fingerprint: "LC_ALL=C sort -S 1G out | cksum",
        entries: &[
            (r"psql \copy", "", r#""$PSQL" -Xq "$DB" -c '\copy events TO out'"#),
            ("ctxd-skill", "", r#""$CTXD" query -d "$DB" 'TABLE events' -o out"#),
            ("ctxd-skill --jobs 2", "", r#""$CTXD" query -d "$DB" 'TABLE events' -o out --jobs 2"#),
        ],
        ..PLAIN
    },
    Contest {
        name: "jsonl",
        setup: NEEDS_DUCKDB,
        fingerprint: r#""$PYTHON" "$PEERS" fingerprint json out"#,
        entries: &[
            (
                "psql row_to_json",
                "",
                r#""$PSQL" -XqAt "$DB" -v FETCH_COUNT=10000 -c 'SELECT row_to_json(e) FROM events e' -o out"#,
            ),
            ("ctxd-skill", "", r#""$CTXD" query -d "$DB" 'TABLE events' -o out --format jsonl"#),
            (
                "ctxd-skill --jobs 2",
                "",
                r#""$CTXD" query -d "$DB" 'TABLE events' -o out --format jsonl --jobs 2"#,
            ),
        ],
        ..PLAIN
    },
    Contest {
        name: "parquet",
        setup: NEEDS_DUCKDB,
        fingerprint: r#""$PYTHON" "$PEERS" fingerprint parquet out"#,
        entries: &[
            ("ADBC", "adbc_driver_postgresql, pyarrow", r#""$PYTHON" "$PEERS" adbc "$DB" out"#),
            ("ConnectorX", "connectorx, pyarrow", r#""$PYTHON" "$PEERS" connectorx "$DB" out"#),
            ("ctxd-skill", "", r#""$CTXD" query -d "$DB" 'TABLE events' -o out --format parquet"#),
            (
                "ctxd-skill --jobs 2",
                "",
                r#""$CTXD" query -d "$DB" 'TABLE events' -o out --format parquet --jobs 2"#,
            ),
        ],
        ..PLAIN
    },
    Contest {
        name: "tree",
        setup: r#"test -d "$FILES" || { echo 'pass --files FOLDER' >&2; exit 1; }
            "$PSQL" -Xq "$DB" -c 'SELECT FROM bench_files LIMIT 0' 2> /dev/null ||
                "$PYTHON" "$PEERS" copy-files "$FILES" | "$PSQL" -Xq1 "$DB" -v ON_ERROR_STOP=1 \
                    -c 'CREATE TABLE bench_files (path text, content bytea)' -c 'COPY bench_files FROM STDIN (FORMAT binary, FREEZE)'
            cd "$FILES" && find . -type f -print0 | tar --null -T - -cf "$SCRATCH/files.tar""#,
        fingerprint: "cd out && find . -type f -print0 | LC_ALL=C sort -z | xargs -0 cksum | cksum",
        entries: &[
            (
                "tar -x",
                "",
                r#"tar -xf "$SCRATCH/files.tar" --no-same-owner --touch --one-top-level=out"#,
            ),
            ("ctxd-skill", "", r#""$CTXD" query -d "$DB" 'TABLE bench_files' --tree out"#),
        ],
        ..PLAIN
    },
    Contest {
        name: "count",
        repeats: 40,
        entries: &[
            (
                "psql",
                "",
                r#""$PSQL" -XAt "$DB" -c 'SELECT count(*) FROM events WHERE id <= 1000' > out"#,
            ),
            (
                "ctxd-skill",
                "",
                r#""$CTXD" query -d "$DB" 'SELECT count(*) FROM events WHERE id <= 1000' > out"#,
            ),
        ],
        ..PLAIN
    },
    Contest {
        name: "count-20ms",
        repeats: 4,
        entries: &[
            (
                "psql",
                "",
                r#""$PSQL" -XAt "$FAR_DB" -c 'SELECT count(*) FROM events WHERE id <= 1000' > out"#,
            ),
            (
                "ctxd-skill",
                "",
                r#""$CTXD" query -d "$FAR_DB" 'SELECT count(*) FROM events WHERE id <= 1000' > out"#,
            ),
        ],
        ..PLAIN
    },
    Contest {
        name: "ten-counts-20ms",
        setup: r#"seq -f 'SELECT count(*) FROM events WHERE id <= %g00;' 10 > "$SCRATCH/ten.sql""#,
        fingerprint: "grep -x '[0-9]*' out | cksum",
        repeats: 4,
        entries: &[
            ("psql -f", "", r#""$PSQL" -XAt "$FAR_DB" -f "$SCRATCH/ten.sql" > out"#),
            ("ctxd-skill", "", r#""$CTXD" query -d "$FAR_DB" -f "$SCRATCH/ten.sql" > out"#),
        ],
        ..PLAIN
    },
    Contest {
        name: "checks",
        // A parallel sum of `real`s differs from run to run.
        fingerprint: r"grep -E '^[0-9 :.-]+$' out | head -n 8 | cksum",
        remarks: r#""$CTXD" query -d "$DB" -f "$TRAPS" --json | jq -r '.results[] | .label as $trap
            | [(.cautions[] | select(.code == $trap) | if .message | test("not compared") then "caught by a probe" else "caught" end),
               (.unchecked[] | select(.code == $trap) | "unchecked: " + .reason), "MISSED"]
            | "  \($trap): \(first)"'"#,
        entries: &[
            ("psql -f", "", r#""$PSQL" -XAt "$DB" -f "$TRAPS" > out"#),
            (
                "ctxd-skill --no-checks",
                "",
                r#""$CTXD" query -d "$DB" -f "$TRAPS" --no-checks > out"#,
            ),
            ("ctxd-skill", "", r#""$CTXD" query -d "$DB" -f "$TRAPS" > out"#),
        ],
        ..PLAIN
    },
    Contest {
        name: "keys",
        setup: r#"seq 1 5 5000000 > "$SCRATCH/keys.txt""#,
        entries: &[
            (
                r"psql \copy to a temporary table",
                "",
                r#""$PSQL" -XqAt1 "$DB" -c 'CREATE TEMP TABLE k (id bigint) ON COMMIT DROP' -c '\copy k FROM pstdin' \
                    -c 'SELECT sum(status) FROM events JOIN k USING (id)' < "$SCRATCH/keys.txt" > out"#,
            ),
            (
                "ctxd-skill --with",
                "",
                r#""$CTXD" query -d "$DB" --with "k(id)=$SCRATCH/keys.txt" 'SELECT sum(status) FROM events JOIN k USING (id)' > out"#,
            ),
        ],
        ..PLAIN
    },
    Contest {
        name: "local-first",
        setup: PULL,
        entries: &[
            (
                r"psql \copy, ANALYZE",
                "",
                r#""$PSQL" -XqAt "$LOCAL_DB" -c 'DROP TABLE IF EXISTS bench_events' -c "CREATE TABLE bench_events ($EVENT_COLUMNS)" \
                    -c '\copy bench_events FROM events.tsv' -c 'ANALYZE bench_events' -c "$GROUPED" > out"#,
            ),
            (
                "ctxd-skill --local",
                "",
                // An option that changes nothing, and has never been given, makes it a first load.
                r#""$CTXD" query --local --with "bench_events[null=$$]=events.tsv" "$GROUPED" > out"#,
            ),
        ],
        ..PLAIN
    },
    Contest {
        name: "local-later",
        setup: r#""$CTXD" query -d "$DB" 'TABLE events' -o events.tsv
            "$PSQL" -Xq "$LOCAL_DB" -c 'DROP TABLE IF EXISTS bench_events' -c "CREATE TABLE bench_events ($EVENT_COLUMNS)" \
                -c '\copy bench_events FROM events.tsv' -c 'VACUUM (FREEZE, ANALYZE) bench_events'
            "$CTXD" query --local --with bench_events=events.tsv "$GROUPED""#,
        repeats: 5,
        entries: &[
            ("a stored table", "", r#""$CTXD" query -d "$LOCAL_DB" "$GROUPED" > out"#),
            (
                "ctxd-skill --local",
                "",
                r#""$CTXD" query --local --with bench_events=events.tsv "$GROUPED" > out"#,
            ),
        ],
        ..PLAIN
    },
    Contest {
        name: "aggregates",
        setup: "command -v duckdb || { echo 'duckdb is not on the PATH' >&2; exit 1; }",
        fingerprint: r#"test "$(grep -cx '[0-9][0-9.]*' out)" = 10; grep -x '[0-9][0-9.]*' out | cksum"#,
        entries: &[
            ("psql -f", "", r#""$PSQL" -XAt "$DB" -f "$AGGREGATES" > out"#),
            ("ctxd-skill", "", r#""$CTXD" query -d "$DB" -f "$AGGREGATES" > out"#),
            (
                "a pull, then --local",
                "",
                r#"sh -ec '"$CTXD" query -d "$DB" "TABLE events" -o out.$$.tsv
                    "$CTXD" query --local --with events=out.$$.tsv -f "$AGGREGATES" > out; rm out.$$.tsv'"#,
            ),
            (
                "a pull, then DuckDB",
                "",
                r#"sh -ec '"$CTXD" query -d "$DB" "TABLE events" -o out.parquet
                    zone=$("$CTXD" query -d "$DB" "SHOW TimeZone")
                    duckdb -list -noheader -c "SET TimeZone = \$\$$zone\$\$; CREATE VIEW events AS FROM \"out.parquet\"" \
                        -f "$AGGREGATES" > out; rm out.parquet'"#,
            ),
        ],
        ..PLAIN
    },
    Contest {
        name: "profile",
        fingerprint: "",
        entries: &[("ctxd-skill schema", "", r#""$CTXD" schema -d "$DB" events > out"#)],
        ..PLAIN
    },
    Contest {
        name: "memory",
        fingerprint: "",
        entries: &[
            (
                "a tenth, TSV",
                "",
                r#""$CTXD" query -d "$DB" 'SELECT * FROM events WHERE id % 10 = 0' -o out"#,
            ),
            (
                "a tenth, Parquet",
                "",
                r#""$CTXD" query -d "$DB" 'SELECT * FROM events WHERE id % 10 = 0' -o out --format parquet"#,
            ),
            (
                "200 MB value, TSV",
                "",
                r#""$CTXD" query -d "$DB" "SELECT repeat('0123456789', 20000000)" -o out"#,
            ),
            (
                "200 MB value, JSONL",
                "",
                r#""$CTXD" query -d "$DB" "SELECT repeat('0123456789', 20000000)" -o out --format jsonl"#,
            ),
            (
                "200 MB value, Parquet",
                "",
                r#""$CTXD" query -d "$DB" "SELECT repeat('0123456789', 20000000)" -o out --format parquet"#,
            ),
            (
                "200 MB value, tree",
                "",
                r#""$CTXD" query -d "$DB" "SELECT 'a' path, repeat('0123456789', 20000000) AS content" --tree out"#,
            ),
        ],
        ..PLAIN
    },
];
