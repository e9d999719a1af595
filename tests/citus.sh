#!/usr/bin/env bash
# Checks ctxd-skill on a Citus cluster with at least two workers.
#
#   tests/citus.sh COORDINATOR_URL [BINARY]
#
# The URL is a superuser's. The script creates the schemas ctxd and ctxd_check, stops if either
# exists, and drops both at its end.
set -euo pipefail
url=${1:?usage: tests/citus.sh COORDINATOR_URL [BINARY]}
binary=$(realpath "$(command -v "${2:-ctxd-skill}")")
project=$(realpath "$(dirname "$0")/..")

sql() { psql "$url" -XqAt -v ON_ERROR_STOP=1 -c 'SET client_min_messages = warning' -c "$1"; }
ours() { "$binary" "$@"; }
fail() { printf 'FAILED: %s\n' "$@" >&2; exit 1; }
same() { [ "$2" = "$3" ] || fail "$1" "expected: $2" "got: $3"; echo "ok $1"; }
has() { grep -Eq -- "$2" <<< "$3" || fail "$1" "expected: $2" "got: $3"; echo "ok $1"; }

same 'two workers' t "$(sql "SELECT count(*) >= 2 FROM citus_get_active_worker_nodes()")"
same 'no schema is in the way' '' "$(sql "SELECT nspname FROM pg_namespace WHERE nspname IN ('ctxd', 'ctxd_check')")"
work=$(mktemp -d)
export CTXD_DATABASE_URL=$url CTXD_HOME=$work/home CTXD_SLICES=$work/slices
trap 'ours tracker stop > /dev/null; sql "DROP SCHEMA IF EXISTS ctxd, ctxd_check CASCADE"; rm -rf "$work"' EXIT
cd "$work"

sql "CREATE SCHEMA ctxd_check; CREATE TYPE ctxd_check.mood AS ENUM ('calm', 'wild')"
sql "CREATE TABLE ctxd_check.invoice (id int, total numeric(8, 2), status text, at timestamptz, mood ctxd_check.mood, extra jsonb);
     CREATE TABLE ctxd_check.line (invoice_id int, n int);
     CREATE TABLE ctxd_check.small (id int, at timestamp, status text)"
sql "SELECT create_distributed_table('ctxd_check.invoice', 'id'), create_distributed_table('ctxd_check.line', 'invoice_id'),
            create_distributed_table('ctxd_check.small', 'id')" > /dev/null
sql "INSERT INTO ctxd_check.invoice
     SELECT n, 1 + n % 100, (ARRAY['paid', 'void'])[1 + n % 2], timestamptz '2025-01-01 UTC' + n * interval '1 min', 'calm',
            jsonb_build_object('ref', 'r' || n % 1000)
     FROM generate_series(1, 200000) n"
sql "INSERT INTO ctxd_check.line SELECT i, n FROM generate_series(1, 1000) i, generate_series(1, 3) n"
sql "INSERT INTO ctxd_check.small SELECT n, timestamp '2025-01-01' + n * interval '1 h', 'paid' FROM generate_series(1, 1000) n"
sql 'ANALYZE ctxd_check.invoice, ctxd_check.line, ctxd_check.small'

# Rows, against COPY.
all='SELECT * FROM ctxd_check.invoice ORDER BY id'
ours query "$all" -o all.tsv &> receipt
same 'no stray notice' '' "$(grep server receipt || true)"
same tsv "$(sql "COPY ($all) TO STDOUT" | cksum)" "$(cksum < all.tsv)"
same csv "$(sql "COPY ($all) TO STDOUT (FORMAT csv, HEADER)" | cksum)" "$(ours query "$all" -o - --format csv 2> /dev/null | cksum)"
same jobs "$(sort all.tsv | cksum)" "$(ours query 'TABLE ctxd_check.invoice' -o - -j 4 2> /dev/null | sort | cksum)"
some='SELECT id, total, status, mood FROM ctxd_check.invoice WHERE id <= 2000'
sums="SELECT count(*), sum(id), sum(total::numeric)::int, max(mood::text)"
for format in jsonl parquet xlsx; do
  ours query "$some" -o "some.$format" &> /dev/null
  same "$format, read back" "$(sql "COPY ($sums FROM ($some) t) TO STDOUT")" "$(ours query --with "t=some.$format" "$sums FROM t" 2> /dev/null)"
done
ours query "SELECT id || '.txt' AS path, status AS content FROM ctxd_check.invoice WHERE id < 3" --tree tree &> /dev/null
same tree voidpaid "$(cat tree/1.txt tree/2.txt)"
same 'a local file joins the shards' 3 "$(seq 199998 200010 | ours query --with 'k(id)=-' 'SELECT count(*) FROM k JOIN ctxd_check.invoice USING (id)' 2> /dev/null)"

report=$(ours query -v id=7 "SET TIME ZONE 'Asia/Tokyo'; SELECT 1 / (id - 7) FROM ctxd_check.invoice;
  SELECT at::text FROM ctxd_check.invoice WHERE id = :id; SELECT count(*) FROM ctxd_check.line" 2> /dev/null || true)
has 'one statement fails alone, and settings reach the workers' '22012.*09:07:00\+09.* 3000' "$(tr '\n' ' ' <<< "$report")"
has 'a write is refused' '^4$' "$(ours query 'WITH d AS (DELETE FROM ctxd_check.line RETURNING 1) TABLE d' 2> /dev/null || echo $?)"

said() { ours query "$1" 2>&1; }
has fan_out 'counts 1,000 rows of .*small 3,000 times' "$(said 'SELECT sum(s.id) FROM ctxd_check.small s JOIN ctxd_check.line ON invoice_id = s.id')"
same 'no false fan_out' '' "$(said 'SELECT sum(s.id) FROM ctxd_check.small s JOIN ctxd_check.line ON invoice_id = s.id AND n = 1' | grep caution || true)"
has no_such_value "no_such_value.*'paid'" "$(said "SELECT count(*) FROM ctxd_check.small WHERE status = 'Paid'")"
has day_boundary day_boundary "$(said "SELECT count(*) FROM ctxd_check.small WHERE at <= '2025-01-02'")"
has tie_at_limit tie_at_limit "$(said 'SELECT invoice_id FROM ctxd_check.line ORDER BY n LIMIT 2')"

rows() { ours schema 'ctxd_check.*' --json "$@" | jq -c '[.tables[] | select(.name != "small") | .estimated_rows]'; }
same 'row counts from statistics' '[200000,3000]' "$(rows --budget 0)"
same 'row counts from reading' '[200000,3000]' "$(rows --budget 60s)"
same find '[200]' "$(ours find r7 'ctxd_check.*' --exact --json --budget 5m | jq -c '[.items[].count]')"

# The first release's schema, distributed by its owner, takes the upgrade.
psql "$url" -Xq -v ON_ERROR_STOP=1 -f "$project/tests/it/fixtures/released/corpus.sql" -f "$project/sql/corpus/distribute.sql" &> /dev/null
counts=$(ours files grep -c a 2> /dev/null)
has upgrade 'now at version 2' "$(ours init)"
same 'nothing is lost in it' "$counts" "$(ours files grep -c a 2> /dev/null)"
sql 'DROP SCHEMA ctxd CASCADE'

# Tracked folders, against the disk. The first is stored before the tables are distributed.
cp -r "$project/docs" Early; cp -r "$project/docs" Late; printf 'a\0' > Late/refused; echo 'the rollback' > Late/café.md
ours init > /dev/null; ours folders add Early &> /dev/null
ours init --distribute > /dev/null; ours init --distribute > /dev/null; ours folders add Late &> /dev/null
same 'every worker holds text' t "$(sql "SELECT count(DISTINCT nodeport::text || nodename) >= 2 FROM run_command_on_placements('ctxd.blocks', 'SELECT count(*) FROM %s') WHERE result <> '0'")"
grep_agrees() { same "$1" "$(grep -rnIi "$2" Early Late | sort)" "$(ours files grep -i "$2" 2> /dev/null | sort)"; }
grep_agrees grep pooler
same 'grep with context' "$(grep -c '' Late/files.md)" "$(ours files grep -C 9999 files --prefix Late/files.md 2> /dev/null | wc -l)"
has search '^Late/café.md' "$(ours files search rollbacks --prefix Late 2> /dev/null)"
has 'near words' 'near words: pooler' "$(ours files grep poolre 2>&1 || true)"
same read 'the rollback' "$(ours files read "$(printf 'Late/cafe\xcc\x81.md')" 2> /dev/null)"
same read-lines "$(sed -n 2,5p Early/files.md)" "$(ours files read-lines Early/files.md --start 2 --end 5 2> /dev/null | cut -d: -f2-)"
for verb in ls tree outline 'glob *.md' 'stat Late' 'stat Late/café.md'; do
  # shellcheck disable=SC2086 # A verb comes with its argument.
  has "$verb" Late "$(set -f; ours files $verb 2> /dev/null)"
done
ours files pull Early pulled &> /dev/null
same pull '' "$(diff -r Early pulled/Early)"
same 'the view' "$(wc -c < Early/files.md)" "$(ours query "SELECT octet_length(content) FROM ctxd.files WHERE path = 'Early/files.md'" 2> /dev/null)"
echo 'one more pooler' >> Late/files.md; rm Late/connections.md Late/refused; ours folders scan &> /dev/null
grep_agrees 'grep after a scan' pooler
has tracker 'Late.*· watched' "$(ours tracker start)"
echo quokka > Late/new.md
for _ in $(seq 300); do ours files search quokka 2> /dev/null | grep -q . && break; sleep 0.1; done
has 'the tracker stores and indexes' '^Late/new.md' "$(ours files search quokka 2> /dev/null)"
ours tracker stop > /dev/null; ours folders remove Late &> /dev/null; ours folders remove Early &> /dev/null
same remove 0 "$(sql 'SELECT count(*) FROM ctxd.blocks')"

# The workers' sessions end in the middle of an export.
before=$(cksum < all.tsv)
ours query 'SELECT id, pg_sleep(0.1)::text AS ctxd_check_nap FROM ctxd_check.invoice' -o all.tsv 2> lost &
export_pid=$!
end_sessions="SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND query LIKE '%ctxd_check_nap%'"
while kill -0 $export_pid 2> /dev/null; do sql "SELECT run_command_on_workers(\$\$$end_sessions\$\$)" > /dev/null; sleep 0.2; done
status=0; wait $export_pid || status=$?
same 'a lost worker fails the call' 1 $status
has 'and says so' '^error (08006|57P01)' "$(cat lost)"
same 'and the earlier file stays' "$before" "$(cksum < all.tsv)"
