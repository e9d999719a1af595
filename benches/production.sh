#!/usr/bin/env bash
# What four investigating clients do to an application and its migrations: ours, then psql's.
# usage: benches/production.sh SUPERUSER_URL_OF_A_SCRATCH_DATABASE [SECONDS]
# CTXD names the build. docs/figures.md has the method.
set -euo pipefail
db=${1:?a superuser URL of a scratch database} seconds=${2:-60}
ctxd=$(realpath "${CTXD:-target/release/ctxd-skill}")
PATH=$(pg_config --bindir):$PATH
case $db in *\?*) reader="$db&user=bench_reader" ;; *) reader="$db?user=bench_reader" ;; esac
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export CTXD_SLICES=$scratch/slices

sql() { psql -XqAt -v ON_ERROR_STOP=1 "$@"; }

if ! sql "$db" -c 'TABLE ev_2499 LIMIT 0' 2> /dev/null; then
  pgbench -iq -s 5 "$db" 2> /dev/null
  sql "$db" << 'SQL'
CREATE TABLE ev (day int, kind text, id int, amount int) PARTITION BY RANGE (day);
CREATE INDEX ON ev (id);
CREATE INDEX ON ev (amount);
SELECT format('CREATE TABLE ev_%s PARTITION OF ev FOR VALUES FROM (%1$s) TO (%s)', day, day + 1),
       format('INSERT INTO ev_%s SELECT %1$s, ''k'' || n %% 5, %1$s * 100 + n, n FROM generate_series(1, 100) n', day),
       format('ANALYZE ev_%s', day)
FROM generate_series(0, 2499) day \gexec
SELECT 'CREATE ROLE bench_reader LOGIN' WHERE to_regrole('bench_reader') IS NULL \gexec
GRANT SELECT ON pgbench_accounts, pgbench_branches, pgbench_tellers, pgbench_history, ev TO bench_reader;
SQL
fi

tables=(pgbench_branches pgbench_tellers pgbench_history pgbench_accounts ev)
batch="SELECT bid, sum(abalance) FROM pgbench_accounts GROUP BY 1;
       SELECT count(*) FROM ev WHERE day = 7 AND kind = 'k2';
       SELECT count(DISTINCT aid) FROM pgbench_accounts;
       SELECT sum(bbalance) FROM pgbench_branches;"
stalled() { sleep 10; }

ours() {
  local run=("$ctxd" -d "$reader")
  case $1 in
    schema) "${run[@]}" schema ;;
    find) "${run[@]}" find k3 ;;
    batch) "${run[@]}" query "$batch" ;;
    snapshot) "${run[@]}" query "$batch" --snapshot ;;
    jobs) "${run[@]}" query 'TABLE pgbench_accounts' -o "$BASHPID.tsv" --jobs 2 ;;
    stalled) "${run[@]}" query 'TABLE pgbench_accounts' -o - | stalled ;;
  esac
}

peer() {
  case $1 in
    schema) for t in "${tables[@]}"; do printf '\\d %s\nSELECT * FROM %s TABLESAMPLE SYSTEM (5);\n' "$t" "$t"; done | sql "$reader" ;;
    find) printf "SELECT count(*) FROM %s t WHERE t::text ILIKE '%%k3%%';\n" "${tables[@]}" | sql "$reader" ;;
    batch) sql "$reader" <<< "$batch" ;;
    snapshot) sql "$reader" <<< "BEGIN ISOLATION LEVEL REPEATABLE READ; $batch COMMIT;" ;;
    jobs)
      sql "$reader" -c 'COPY (SELECT * FROM pgbench_accounts WHERE aid <= 250000) TO STDOUT' > "$BASHPID.a" &
      sql "$reader" -c 'COPY (SELECT * FROM pgbench_accounts WHERE aid > 250000) TO STDOUT' > "$BASHPID.b" && wait $!
      ;;
    # A reader that goes away is no failure, for either tool.
    stalled) { sql "$reader" -c 'COPY pgbench_accounts TO STDOUT' || true; } | stalled ;;
  esac
}

# Each client starts at another kind of work.
investigate() {
  local tool=$1 turn=$2 kinds=(schema find batch snapshot jobs stalled) kind
  while ((SECONDS < end)); do
    kind=${kinds[turn++ % 6]}
    if "$tool" "$kind" > "said.$2" 2>&1; then echo "$kind done"
    elif grep -q 'gave way' "said.$2"; then echo "$kind gave-way"
    else echo "$kind failed: $(grep -im1 error "said.$2")"; fi
  done
}

# The second takes its tables in the opposite order to the batch.
migrations=(
  'ALTER TABLE pgbench_accounts ADD extra int; ALTER TABLE pgbench_accounts DROP extra'
  'ALTER TABLE pgbench_branches ALTER filler SET DEFAULT 1; SELECT pg_sleep(0.3); ALTER TABLE pgbench_accounts ALTER filler SET DEFAULT 1'
  'CREATE TABLE ev_next PARTITION OF ev FOR VALUES FROM (2500) TO (2501); DROP TABLE ev_next'
)
migrate() {
  local turn=0
  while sleep 3 && ((SECONDS < end)); do
    sql "$db" -c "${migrations[turn++ % 3]}" > /dev/null 2> migration.error && echo 'done' || echo "failed: $(head -1 migration.error)"
  done
}

printf '\\set day random(0, 2490)\nSELECT sum(amount) FROM ev WHERE day BETWEEN :day AND :day + 6;\n' > week.sql
for tool in ${TOOLS:-ours peer}; do
  end=$((SECONDS + seconds))
  for client in 0 1 2 3; do investigate "$tool" $((client * 3 / 2)) > "$tool.calls.$client" & done
  migrate > "$tool.migrations" &
  pgbench -n -b select-only@19 -f week.sql@1 -c 4 -R 100 -T "$seconds" -l --log-prefix="$tool.log" "$db" > /dev/null 2> "$tool.errors" || true
  wait
  echo "== ${tool/peer/psql}"
  # A line of the log has a query's time in microseconds, and last how late it began.
  awk -v failed="$(grep -c 'aborted in' "$tool.errors" || true)" '
    { took = ($3 - $NF) / 1e6; if (took > most) most = took; if (took > 3) slow++ }
    END { printf "application: %d queries, %d failed, %d over 3 s, the longest %.2f s\n", NR, failed, slow, most }' "$tool".log.*
  echo migrations:; sort "$tool.migrations" | uniq -c
  echo calls:; sort "$tool".calls.* | uniq -c
done
