-- A function among the names in $1, or an operator in the text $2, that could give
-- each connection another answer. The built-in ones listed here depend only on settings.
SELECT pg_catalog.to_json(proname || '()')
FROM pg_catalog.pg_proc
WHERE proname = ANY ($1::name[])
  AND provolatile <> 'i'
  AND NOT (pronamespace = 'pg_catalog'::regnamespace AND proname = ANY ('{
      array_to_json, array_to_string, concat, concat_ws, convert_from, convert_to, date, date_part,
      date_trunc, extract, format, json_build_array, json_build_object, jsonb_build_array,
      jsonb_build_object, length, numeric, quote_literal, row_to_json, time, timestamp, timestamptz,
      timezone, to_char, to_date, to_json, to_jsonb, to_number, to_timestamp, to_tsvector}'))
UNION ALL
SELECT pg_catalog.to_json('the operator ' || oprname)
FROM pg_catalog.pg_operator o
JOIN pg_catalog.pg_proc p ON p.oid = o.oprcode
WHERE o.oprnamespace <> 'pg_catalog'::regnamespace AND p.provolatile <> 'i' AND pg_catalog.strpos($2, oprname) > 0
LIMIT 1
