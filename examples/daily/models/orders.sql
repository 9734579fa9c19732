-- Stands in for your own table: 200 synthetic orders a day, up to the end of `today`.
-- An order is settled within three days, and only then is it known whether it was returned.
-- With the variable `bad_day`, that day's orders arrive a second time, all marked as returned.
{{ config(materialized='table') }}
WITH placed AS (
  SELECT
    i AS id,
    TIMESTAMP '2024-03-01' + i * INTERVAL 432 SECOND AS ordered_at,
    'shop ' || i * i % 23 AS shop,
    ['DE', 'FR', 'NL'][i % 3 + 1] AS country,
    CAST(i * 37 % 101 < 10 + 2 * (i * i % 23) AS INTEGER) AS outcome,
    ordered_at + i * 7 % 72 * INTERVAL 1 HOUR AS settles_at
  FROM range(200 * 60) AS numbers(i)
),
delivered AS (
  SELECT * FROM placed
  {%- if var('bad_day', none) %}
  UNION ALL
  SELECT * REPLACE (-id AS id, 1 AS outcome) FROM placed WHERE CAST(ordered_at AS DATE) = DATE '{{ var("bad_day") }}'
  {%- endif %}
)
SELECT
  id,
  CAST(ordered_at AS DATE) AS day,
  ordered_at,
  shop,
  country,
  CASE WHEN settles_at < DATE '{{ var("today") }}' THEN settles_at END AS settled_at,
  CASE WHEN settles_at < DATE '{{ var("today") }}' THEN outcome END AS returned
FROM delivered
WHERE day <= DATE '{{ var("today") }}'
