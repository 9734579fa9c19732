-- mapping
-- sqlte: the value of each category, from all training rows. It is for new rows only
--   zip_te: the mean of clicked by zip, smoothing 10
-- The mean is (sum + smoothing x prior) / (n + smoothing). A category with no visible row gets the prior.
-- A _key column is the category in an exact form: text byte for byte whatever its collation, numbers by value. NULL is one too.
WITH sqlte_rows AS (  -- each row with its exact categories, and its label (sqlte_y), which is NULL unless the row trains
  SELECT
    t."zip" AS sqlte_zip_key,
    CASE
      WHEN CAST(t."clicked" AS DOUBLE) BETWEEN -1e308 AND 1e308
      THEN CAST(t."clicked" AS DOUBLE)
    END AS sqlte_y
  FROM "events" AS t
),
sqlte_zip_visible AS (  -- the sums of each category, with those of all rows as a window over them
  SELECT
    r.sqlte_zip_key,
    COUNT(r.sqlte_y) AS visible_n,
    SUM(r.sqlte_y) AS visible_sum,
    SUM(SUM(r.sqlte_y)) OVER () / SUM(COUNT(r.sqlte_y)) OVER () AS prior_mean
  FROM sqlte_rows AS r
  WHERE r.sqlte_y IS NOT NULL
  GROUP BY COALESCE('=' || CASE WHEN TYPEOF(r.sqlte_zip_key) LIKE 'timestamp%zone' THEN
      CAST(CAST(CAST(r.sqlte_zip_key AS VARCHAR) AS TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(r.sqlte_zip_key) IN ('real', 'double') AND CAST(r.sqlte_zip_key AS VARCHAR) = '-0E0' THEN
      '0E0' ELSE CAST(r.sqlte_zip_key AS VARCHAR) END, ''),
    r.sqlte_zip_key
)
SELECT
  c.sqlte_zip_key AS "zip",
  c.visible_n AS "n",
  (c.visible_sum + 10 * c.prior_mean) / (c.visible_n + 10) AS "zip_te",
  c.prior_mean AS "zip_te_prior"
FROM sqlte_zip_visible AS c;

-- encode, into a table
-- sqlte: every row with its encodings, each from the training rows of the other folds
--   zip_te: the mean of clicked by zip, smoothing 10
--   zip_device_te: the mean of clicked by zip and device, smoothing 10
-- The mean is (sum + smoothing x prior) / (n + smoothing). A category with no visible row gets the prior.
-- Folds are a hash of id with seed 42, modulo 5. A NULL goes to fold 0.
-- Rows that do not train form fold -1, which adds nothing, and so see every fold.
-- A _key column is the category in an exact form: text byte for byte whatever its collation, numbers by value. NULL is one too.
CREATE TABLE "encoded" AS
WITH sqlte_rows AS (  -- each row with its exact categories, and its label (sqlte_y), which is NULL unless the row trains
  SELECT
    COALESCE('=' || CASE WHEN TYPEOF(t."zip") LIKE 'timestamp%zone' THEN
      CAST(CAST(CAST(t."zip" AS VARCHAR) AS TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t."zip") IN ('real', 'double') AND CAST(t."zip" AS VARCHAR) = '-0E0' THEN
      '0E0' ELSE CAST(t."zip" AS VARCHAR) END, '') AS sqlte_zip_key,
    COALESCE('=' || CASE WHEN TYPEOF(t."device") LIKE 'timestamp%zone' THEN
      CAST(CAST(CAST(t."device" AS VARCHAR) AS TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t."device") IN ('real', 'double') AND CAST(t."device" AS VARCHAR) = '-0E0' THEN
      '0E0' ELSE CAST(t."device" AS VARCHAR) END, '') AS sqlte_device_key,
    CASE
      WHEN CAST(t."clicked" AS DOUBLE) BETWEEN -1e308 AND 1e308
      THEN COALESCE(FROM_BASE(SUBSTR(TO_HEX(SHA256(TO_UTF8('42:' ||
      CASE WHEN TYPEOF(t."id") LIKE 'decimal%'
      THEN REGEXP_REPLACE(CAST(t."id" AS VARCHAR), '[.]0*$|([.][0-9]*[1-9])0+$', '$1')
      WHEN TYPEOF(t."id") IN ('real', 'double') AND REGEXP_LIKE(CAST(t."id" AS VARCHAR),
      'E(-[1-4]|1?[0-7]|8|9)$')
      THEN REGEXP_REPLACE(CAST(CAST(CAST(CAST(t."id" AS VARCHAR) AS DOUBLE) AS DECIMAL(38, 20)) AS VARCHAR),
      '[.]?0*$')
      WHEN TYPEOF(t."id") = 'boolean' THEN CAST(CAST(CAST(t."id" AS VARCHAR) = 'true' AS
      INTEGER) AS VARCHAR)
      WHEN TYPEOF(t."id") LIKE 'timestamp%zone' THEN CAST(CAST(CAST(t."id" AS VARCHAR) AS
      TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t."id") LIKE 'timestamp%' THEN CAST(CAST(CAST(t."id" AS VARCHAR) AS
      TIMESTAMP(12)) AS VARCHAR)
      ELSE CAST(t."id" AS VARCHAR) END))), 1, 8), 16) % 5, 0)
      ELSE -1
    END AS sqlte_fold,
    CASE
      WHEN CAST(t."clicked" AS DOUBLE) BETWEEN -1e308 AND 1e308
      THEN CAST(t."clicked" AS DOUBLE)
    END AS sqlte_y
  FROM "analytics"."events" AS t
),
sqlte_cells AS (  -- the sums of all rows in each fold
  SELECT
    r.sqlte_fold,
    CAST(COUNT(r.sqlte_y) AS DOUBLE) AS cell_n,
    COALESCE(SUM(r.sqlte_y), 0) AS cell_sum
  FROM sqlte_rows AS r
  GROUP BY r.sqlte_fold
),
sqlte_visible AS (  -- the sums of all rows over the other folds
  SELECT
    c.sqlte_fold,
    SUM(c.cell_n) OVER () - c.cell_n AS visible_n,
    SUM(c.cell_sum) OVER () - c.cell_sum AS visible_sum
  FROM sqlte_cells AS c
),
sqlte_priors AS (  -- what all categories share: the figures of all visible rows
  SELECT
    c.sqlte_fold,
    c.visible_sum / NULLIF(c.visible_n, 0) AS prior_mean
  FROM sqlte_visible AS c
),
sqlte_zip_cells AS (  -- the sums of each category in each fold
  SELECT
    r.sqlte_zip_key,
    r.sqlte_fold,
    CAST(COUNT(r.sqlte_y) AS DOUBLE) AS cell_n,
    COALESCE(SUM(r.sqlte_y), 0) AS cell_sum
  FROM sqlte_rows AS r
  GROUP BY r.sqlte_zip_key, r.sqlte_fold
),
sqlte_zip_visible AS (  -- the sums of each category over the other folds
  SELECT
    c.sqlte_zip_key,
    c.sqlte_fold,
    SUM(c.cell_n) OVER (PARTITION BY c.sqlte_zip_key) - c.cell_n AS visible_n,
    SUM(c.cell_sum) OVER (PARTITION BY c.sqlte_zip_key) - c.cell_sum AS visible_sum
  FROM sqlte_zip_cells AS c
),
sqlte_zip_device_cells AS (  -- the sums of each category in each fold
  SELECT
    r.sqlte_zip_key,
    r.sqlte_device_key,
    r.sqlte_fold,
    CAST(COUNT(r.sqlte_y) AS DOUBLE) AS cell_n,
    COALESCE(SUM(r.sqlte_y), 0) AS cell_sum
  FROM sqlte_rows AS r
  GROUP BY r.sqlte_zip_key, r.sqlte_device_key, r.sqlte_fold
),
sqlte_zip_device_visible AS (  -- the sums of each category over the other folds
  SELECT
    c.sqlte_zip_key,
    c.sqlte_device_key,
    c.sqlte_fold,
    SUM(c.cell_n) OVER (PARTITION BY c.sqlte_zip_key, c.sqlte_device_key) - c.cell_n AS visible_n,
    SUM(c.cell_sum) OVER (PARTITION BY c.sqlte_zip_key, c.sqlte_device_key) - c.cell_sum AS visible_sum
  FROM sqlte_zip_device_cells AS c
)
SELECT
  t.*,
  CASE
    WHEN v1.visible_n > 0
    THEN (v1.visible_sum + 10 * overall.prior_mean) / (v1.visible_n + 10)
    ELSE overall.prior_mean
  END AS "zip_te",
  CASE
    WHEN v2.visible_n > 0
    THEN (v2.visible_sum + 10 * overall.prior_mean) / (v2.visible_n + 10)
    ELSE overall.prior_mean
  END AS "zip_device_te"
FROM "analytics"."events" AS t
LEFT JOIN sqlte_priors AS overall
  ON overall.sqlte_fold = CASE
      WHEN CAST(t."clicked" AS DOUBLE) BETWEEN -1e308 AND 1e308
      THEN COALESCE(FROM_BASE(SUBSTR(TO_HEX(SHA256(TO_UTF8('42:' ||
      CASE WHEN TYPEOF(t."id") LIKE 'decimal%'
      THEN REGEXP_REPLACE(CAST(t."id" AS VARCHAR), '[.]0*$|([.][0-9]*[1-9])0+$', '$1')
      WHEN TYPEOF(t."id") IN ('real', 'double') AND REGEXP_LIKE(CAST(t."id" AS VARCHAR),
      'E(-[1-4]|1?[0-7]|8|9)$')
      THEN REGEXP_REPLACE(CAST(CAST(CAST(CAST(t."id" AS VARCHAR) AS DOUBLE) AS DECIMAL(38, 20)) AS VARCHAR),
      '[.]?0*$')
      WHEN TYPEOF(t."id") = 'boolean' THEN CAST(CAST(CAST(t."id" AS VARCHAR) = 'true' AS
      INTEGER) AS VARCHAR)
      WHEN TYPEOF(t."id") LIKE 'timestamp%zone' THEN CAST(CAST(CAST(t."id" AS VARCHAR) AS
      TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t."id") LIKE 'timestamp%' THEN CAST(CAST(CAST(t."id" AS VARCHAR) AS
      TIMESTAMP(12)) AS VARCHAR)
      ELSE CAST(t."id" AS VARCHAR) END))), 1, 8), 16) % 5, 0)
      ELSE -1
    END
LEFT JOIN sqlte_zip_visible AS v1
  ON v1.sqlte_zip_key = COALESCE('=' || CASE WHEN TYPEOF(t."zip") LIKE 'timestamp%zone' THEN
      CAST(CAST(CAST(t."zip" AS VARCHAR) AS TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t."zip") IN ('real', 'double') AND CAST(t."zip" AS VARCHAR) = '-0E0' THEN
      '0E0' ELSE CAST(t."zip" AS VARCHAR) END, '')
  AND v1.sqlte_fold = overall.sqlte_fold
LEFT JOIN sqlte_zip_device_visible AS v2
  ON v2.sqlte_zip_key = COALESCE('=' || CASE WHEN TYPEOF(t."zip") LIKE 'timestamp%zone' THEN
      CAST(CAST(CAST(t."zip" AS VARCHAR) AS TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t."zip") IN ('real', 'double') AND CAST(t."zip" AS VARCHAR) = '-0E0' THEN
      '0E0' ELSE CAST(t."zip" AS VARCHAR) END, '')
  AND v2.sqlte_device_key = COALESCE('=' || CASE WHEN TYPEOF(t."device") LIKE 'timestamp%zone' THEN
      CAST(CAST(CAST(t."device" AS VARCHAR) AS TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t."device") IN ('real', 'double') AND CAST(t."device" AS VARCHAR) = '-0E0' THEN
      '0E0' ELSE CAST(t."device" AS VARCHAR) END, '')
  AND v2.sqlte_fold = overall.sqlte_fold;

-- woe, leave-one-out
-- sqlte: every row with its encodings, each from all training rows but the row itself
--   zip_woe: the Weight of Evidence of status = résilié by zip, smoothing 0.5
-- The Weight of Evidence is above 0 where positives are over-represented. A category with no visible row gets 0.
-- Rows with the same sqlte_own_ columns leave out the same amounts. Those that do not train get a label that no other has.
-- A _key column is the category in an exact form: text byte for byte whatever its collation, numbers by value. NULL is one too.
WITH sqlte_rows AS (  -- each row with its exact categories, and its label (sqlte_y), which is NULL unless the row trains
  SELECT
    COALESCE('=' || CASE WHEN TYPEOF(t."zip") LIKE 'timestamp%zone' THEN
      CAST(CAST(CAST(t."zip" AS VARCHAR) AS TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t."zip") IN ('real', 'double') AND CAST(t."zip" AS VARCHAR) = '-0E0' THEN
      '0E0' ELSE CAST(t."zip" AS VARCHAR) END, '') AS sqlte_zip_key,
    CASE
      WHEN t."status" IS NOT NULL
      THEN CAST(CASE CAST(t."status" AS VARCHAR)
        WHEN CAST('résilié' AS VARCHAR) THEN 1
        ELSE 0
      END AS DOUBLE)
      ELSE CAST(1e308 AS DOUBLE) * -1.5
    END AS sqlte_own_y,
    CASE
      WHEN t."status" IS NOT NULL
      THEN CAST(CASE CAST(t."status" AS VARCHAR)
        WHEN CAST('résilié' AS VARCHAR) THEN 1
        ELSE 0
      END AS DOUBLE)
    END AS sqlte_y
  FROM "events" AS t
),
sqlte_cells AS (  -- the sums of all rows in each kind of row
  SELECT
    r.sqlte_own_y,
    CAST(COUNT(r.sqlte_y) AS DOUBLE) AS cell_n,
    COALESCE(SUM(r.sqlte_y), 0) AS cell_sum
  FROM sqlte_rows AS r
  GROUP BY r.sqlte_own_y
),
sqlte_visible AS (  -- the sums of all rows over all rows but one of this kind
  SELECT
    c.sqlte_own_y,
    SUM(c.cell_n) OVER ()
      - COALESCE(c.cell_n / NULLIF(c.cell_n, 0), 0) AS visible_n,
    SUM(c.cell_sum) OVER ()
      - COALESCE(c.cell_sum / NULLIF(c.cell_n, 0), 0) AS visible_sum
  FROM sqlte_cells AS c
),
sqlte_priors AS (  -- what all categories share: the figures of all visible rows
  SELECT
    c.sqlte_own_y,
    c.visible_n AS total_n,
    c.visible_sum AS total_sum
  FROM sqlte_visible AS c
),
sqlte_zip_cells AS (  -- the sums of each category in each kind of row
  SELECT
    r.sqlte_zip_key,
    r.sqlte_own_y,
    CAST(COUNT(r.sqlte_y) AS DOUBLE) AS cell_n,
    COALESCE(SUM(r.sqlte_y), 0) AS cell_sum
  FROM sqlte_rows AS r
  GROUP BY r.sqlte_zip_key, r.sqlte_own_y
),
sqlte_zip_visible AS (  -- the sums of each category over all rows but one of this kind
  SELECT
    c.sqlte_zip_key,
    c.sqlte_own_y,
    SUM(c.cell_n) OVER (PARTITION BY c.sqlte_zip_key)
      - COALESCE(c.cell_n / NULLIF(c.cell_n, 0), 0) AS visible_n,
    SUM(c.cell_n) OVER (PARTITION BY c.sqlte_zip_key) AS all_n,
    SUM(c.cell_sum) OVER (PARTITION BY c.sqlte_zip_key)
      - COALESCE(c.cell_sum / NULLIF(c.cell_n, 0), 0) AS visible_sum,
    SUM(c.cell_sum) OVER (PARTITION BY c.sqlte_zip_key) AS all_sum,
    CASE WHEN ROW_NUMBER() OVER (
      PARTITION BY c.sqlte_zip_key
      ORDER BY c.sqlte_own_y
    ) = 1 THEN 1 ELSE 0 END AS first_of_category
  FROM sqlte_zip_cells AS c
),
sqlte_zip_across AS (
  -- sums across the visible categories, such as their number: over all rows, plus the change from hiding this kind of row
  SELECT
    *,
    SUM(c.first_of_category * CASE WHEN c.all_n > 0 THEN 1 ELSE 0 END) OVER ()
      + (CASE WHEN c.visible_n > 0 THEN 1 ELSE 0 END
      - CASE WHEN c.all_n > 0 THEN 1 ELSE 0 END) AS across_categories
  FROM sqlte_zip_visible AS c
)
SELECT
  t.*,
  CASE
    WHEN v1.visible_n > 0
    THEN LN(
      ((v1.visible_sum + CAST(0.5e0 AS DOUBLE))
        / (overall.total_sum + CAST(0.5e0 AS DOUBLE) * v1.across_categories))
      / ((v1.visible_n - v1.visible_sum + CAST(0.5e0 AS DOUBLE))
        / (overall.total_n - overall.total_sum + CAST(0.5e0 AS DOUBLE) * v1.across_categories))
    )
    ELSE CAST(0 AS DOUBLE)
  END AS "zip_woe"
FROM "events" AS t
LEFT JOIN sqlte_priors AS overall
  ON overall.sqlte_own_y = CASE
      WHEN t."status" IS NOT NULL
      THEN CAST(CASE CAST(t."status" AS VARCHAR)
        WHEN CAST('résilié' AS VARCHAR) THEN 1
        ELSE 0
      END AS DOUBLE)
      ELSE CAST(1e308 AS DOUBLE) * -1.5
    END
LEFT JOIN sqlte_zip_across AS v1
  ON v1.sqlte_zip_key = COALESCE('=' || CASE WHEN TYPEOF(t."zip") LIKE 'timestamp%zone' THEN
      CAST(CAST(CAST(t."zip" AS VARCHAR) AS TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t."zip") IN ('real', 'double') AND CAST(t."zip" AS VARCHAR) = '-0E0' THEN
      '0E0' ELSE CAST(t."zip" AS VARCHAR) END, '')
  AND v1.sqlte_own_y = overall.sqlte_own_y;

-- time, window, parents
-- sqlte: every row with its encodings, each from the labels known before its shown_at
--   zip_te: the mean of clicked by zip, shrunk towards city, smoothing 10, over the last 90d
-- The mean is (sum + smoothing x prior) / (n + smoothing). A category with no visible row gets the prior.
-- Equal times never see each other, and a row with no time sees nothing.
-- A label is known at the later of shown_at and closed_at, plus 1h, and never if that is NULL.
-- A window holds the labels known from its start up to, but not at, its end. Its prior has the same window.
-- A _key column is the category in an exact form: text byte for byte whatever its collation, numbers by value. NULL is one too.
WITH sqlte_inputs AS (  -- what the settings read, with times as microseconds since 1970
  SELECT
    t."zip" AS sqlte_zip_key,
    t."city" AS sqlte_city_key,
    t."clicked" AS input_target,
    CAST(ROUND(1e6 * TO_UNIXTIME(CASE WHEN TYPEOF(t."shown_at") LIKE '%time zone' THEN CAST(t."shown_at"
      AS TIMESTAMP(6)
      WITH TIME ZONE)
      ELSE WITH_TIMEZONE(CAST(t."shown_at" AS TIMESTAMP(6)), 'UTC') END)) AS BIGINT) AS input_time,
    CAST(ROUND(1e6 * TO_UNIXTIME(CASE WHEN TYPEOF(t."closed_at") LIKE '%time zone' THEN CAST(t."closed_at"
      AS TIMESTAMP(6)
      WITH TIME ZONE)
      ELSE WITH_TIMEZONE(CAST(t."closed_at" AS TIMESTAMP(6)), 'UTC') END)) AS BIGINT) AS input_known_at
  FROM "events" AS t
),
sqlte_rows AS (  -- each row with its exact categories, and its label (sqlte_y), which is NULL unless the row trains
  SELECT
    COALESCE('=' || CASE WHEN TYPEOF(t.sqlte_zip_key) LIKE 'timestamp%zone' THEN
      CAST(CAST(CAST(t.sqlte_zip_key AS VARCHAR) AS TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t.sqlte_zip_key) IN ('real', 'double') AND CAST(t.sqlte_zip_key AS VARCHAR) = '-0E0' THEN
      '0E0' ELSE CAST(t.sqlte_zip_key AS VARCHAR) END, '') AS sqlte_zip_key,
    COALESCE('=' || CASE WHEN TYPEOF(t.sqlte_city_key) LIKE 'timestamp%zone' THEN
      CAST(CAST(CAST(t.sqlte_city_key AS VARCHAR) AS TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t.sqlte_city_key) IN ('real', 'double') AND CAST(t.sqlte_city_key AS VARCHAR) = '-0E0' THEN
      '0E0' ELSE CAST(t.sqlte_city_key AS VARCHAR) END, '') AS sqlte_city_key,
    t.input_time AS sqlte_time,
    CASE
      WHEN t.input_known_at > t.input_time
      THEN t.input_known_at + 3600000000 /* 1h */
      WHEN t.input_known_at <= t.input_time
      THEN t.input_time + 3600000000 /* 1h */
    END AS sqlte_known,
    CASE
      WHEN CAST(t.input_target AS DOUBLE) BETWEEN -1e308 AND 1e308
      THEN CAST(t.input_target AS DOUBLE)
    END AS sqlte_y
  FROM sqlte_inputs AS t
),
sqlte_events AS (  -- each row asks at its time (arrives = 0), and each label arrives when it is known (arrives = 1)
  SELECT
    r.sqlte_zip_key,
    r.sqlte_city_key,
    r.sqlte_y,
    CASE WHEN k.side = 1 THEN r.sqlte_known ELSE r.sqlte_time END AS sqlte_time,
    k.side AS sqlte_arrives
  FROM sqlte_rows AS r
  CROSS JOIN (SELECT 0 AS side UNION ALL SELECT 1) AS k
  WHERE k.side = 0 OR r.sqlte_y IS NOT NULL
),
sqlte_cells AS (  -- what arrives for all rows at each time, and whether a row asks then
  SELECT
    r.sqlte_time,
    CAST(COALESCE(SUM(r.sqlte_arrives * CASE WHEN r.sqlte_y IS NOT NULL THEN 1 ELSE 0 END), 0) AS DOUBLE) AS cell_n,
    COALESCE(SUM(r.sqlte_arrives * r.sqlte_y), 0) AS cell_sum,
    1 - MIN(r.sqlte_arrives) AS asked
  FROM sqlte_events AS r
  WHERE r.sqlte_time IS NOT NULL
  GROUP BY r.sqlte_time
),
sqlte_all_90d_blocks AS (
  -- time in blocks of 90d: each cell stands in its block, and in the next at the time that it expires
  SELECT
    c.cell_n,
    c.cell_sum,
    k.side AS expires,
    c.sqlte_time + k.side * 7776000000000 /* 90d */ AS event_time,
    CAST(FLOOR(
        CAST(c.sqlte_time AS DOUBLE)
        / 7776000000000 /* 90d */) AS BIGINT) + k.side AS time_block,
    c.asked * (1 - k.side) AS asked
  FROM sqlte_cells AS c
  CROSS JOIN (SELECT 0 AS side UNION ALL SELECT 1) AS k
  WHERE k.side = 0 OR c.cell_n > 0
),
sqlte_all_90d_running AS (
  -- the window: what arrived earlier in this block, plus what has yet to expire from the block before
  SELECT
    c.expires,
    c.asked,
    c.event_time AS sqlte_time,
    COALESCE(SUM((1 - c.expires) * c.cell_n) OVER (
      PARTITION BY c.time_block
      ORDER BY c.event_time, c.expires ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) + COALESCE(SUM(c.expires * c.cell_n) OVER (
      PARTITION BY c.time_block
      ORDER BY c.event_time DESC, c.expires DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) AS visible_n,
    COALESCE(SUM((1 - c.expires) * c.cell_sum) OVER (
      PARTITION BY c.time_block
      ORDER BY c.event_time, c.expires ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) + COALESCE(SUM(c.expires * c.cell_sum) OVER (
      PARTITION BY c.time_block
      ORDER BY c.event_time DESC, c.expires DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) AS visible_sum
  FROM sqlte_all_90d_blocks AS c
),
sqlte_all_90d_visible AS (  -- the visible sums at the times that rows ask at
  SELECT
    c.sqlte_time AS sqlte_time,
    c.visible_n,
    c.visible_sum
  FROM sqlte_all_90d_running AS c
  WHERE c.asked = 1
),
sqlte_all_90d_priors AS (  -- what all categories share: the figures of all visible rows
  SELECT
    c.sqlte_time,
    c.visible_sum / NULLIF(c.visible_n, 0) AS prior_mean
  FROM sqlte_all_90d_visible AS c
),
sqlte_city_cells AS (  -- what arrives for each category at each time, and whether a row asks then
  SELECT
    r.sqlte_city_key,
    r.sqlte_time,
    CAST(COALESCE(SUM(r.sqlte_arrives * CASE WHEN r.sqlte_y IS NOT NULL THEN 1 ELSE 0 END), 0) AS DOUBLE) AS cell_n,
    COALESCE(SUM(r.sqlte_arrives * r.sqlte_y), 0) AS cell_sum,
    1 - MIN(r.sqlte_arrives) AS asked
  FROM sqlte_events AS r
  WHERE r.sqlte_time IS NOT NULL
  GROUP BY r.sqlte_city_key, r.sqlte_time
),
sqlte_city_90d_blocks AS (
  -- time in blocks of 90d: each cell stands in its block, and in the next at the time that it expires
  SELECT
    c.sqlte_city_key,
    c.cell_n,
    c.cell_sum,
    k.side AS expires,
    c.sqlte_time + k.side * 7776000000000 /* 90d */ AS event_time,
    CAST(FLOOR(
        CAST(c.sqlte_time AS DOUBLE)
        / 7776000000000 /* 90d */) AS BIGINT) + k.side AS time_block,
    c.asked * (1 - k.side) AS asked
  FROM sqlte_city_cells AS c
  CROSS JOIN (SELECT 0 AS side UNION ALL SELECT 1) AS k
  WHERE k.side = 0 OR c.cell_n > 0
),
sqlte_city_90d_running AS (
  -- the window: what arrived earlier in this block, plus what has yet to expire from the block before
  SELECT
    c.sqlte_city_key,
    c.expires,
    c.asked,
    c.event_time AS sqlte_time,
    COALESCE(SUM((1 - c.expires) * c.cell_n) OVER (
      PARTITION BY c.sqlte_city_key, c.time_block
      ORDER BY c.event_time, c.expires ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) + COALESCE(SUM(c.expires * c.cell_n) OVER (
      PARTITION BY c.sqlte_city_key, c.time_block
      ORDER BY c.event_time DESC, c.expires DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) AS visible_n,
    COALESCE(SUM((1 - c.expires) * c.cell_sum) OVER (
      PARTITION BY c.sqlte_city_key, c.time_block
      ORDER BY c.event_time, c.expires ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) + COALESCE(SUM(c.expires * c.cell_sum) OVER (
      PARTITION BY c.sqlte_city_key, c.time_block
      ORDER BY c.event_time DESC, c.expires DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) AS visible_sum
  FROM sqlte_city_90d_blocks AS c
),
sqlte_city_90d_visible AS (  -- the visible sums at the times that rows ask at
  SELECT
    c.sqlte_city_key,
    c.sqlte_time AS sqlte_time,
    c.visible_n,
    c.visible_sum
  FROM sqlte_city_90d_running AS c
  WHERE c.asked = 1
),
sqlte_zip_city_cells AS (  -- what arrives for each category at each time, and whether a row asks then
  SELECT
    r.sqlte_zip_key,
    r.sqlte_city_key,
    r.sqlte_time,
    CAST(COALESCE(SUM(r.sqlte_arrives * CASE WHEN r.sqlte_y IS NOT NULL THEN 1 ELSE 0 END), 0) AS DOUBLE) AS cell_n,
    COALESCE(SUM(r.sqlte_arrives * r.sqlte_y), 0) AS cell_sum,
    1 - MIN(r.sqlte_arrives) AS asked
  FROM sqlte_events AS r
  WHERE r.sqlte_time IS NOT NULL
  GROUP BY r.sqlte_zip_key, r.sqlte_city_key, r.sqlte_time
),
sqlte_zip_city_90d_blocks AS (
  -- time in blocks of 90d: each cell stands in its block, and in the next at the time that it expires
  SELECT
    c.sqlte_zip_key,
    c.sqlte_city_key,
    c.cell_n,
    c.cell_sum,
    k.side AS expires,
    c.sqlte_time + k.side * 7776000000000 /* 90d */ AS event_time,
    CAST(FLOOR(
        CAST(c.sqlte_time AS DOUBLE)
        / 7776000000000 /* 90d */) AS BIGINT) + k.side AS time_block,
    c.asked * (1 - k.side) AS asked
  FROM sqlte_zip_city_cells AS c
  CROSS JOIN (SELECT 0 AS side UNION ALL SELECT 1) AS k
  WHERE k.side = 0 OR c.cell_n > 0
),
sqlte_zip_city_90d_running AS (
  -- the window: what arrived earlier in this block, plus what has yet to expire from the block before
  SELECT
    c.sqlte_zip_key,
    c.sqlte_city_key,
    c.expires,
    c.asked,
    c.event_time AS sqlte_time,
    COALESCE(SUM((1 - c.expires) * c.cell_n) OVER (
      PARTITION BY c.sqlte_zip_key, c.sqlte_city_key, c.time_block
      ORDER BY c.event_time, c.expires ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) + COALESCE(SUM(c.expires * c.cell_n) OVER (
      PARTITION BY c.sqlte_zip_key, c.sqlte_city_key, c.time_block
      ORDER BY c.event_time DESC, c.expires DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) AS visible_n,
    COALESCE(SUM((1 - c.expires) * c.cell_sum) OVER (
      PARTITION BY c.sqlte_zip_key, c.sqlte_city_key, c.time_block
      ORDER BY c.event_time, c.expires ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) + COALESCE(SUM(c.expires * c.cell_sum) OVER (
      PARTITION BY c.sqlte_zip_key, c.sqlte_city_key, c.time_block
      ORDER BY c.event_time DESC, c.expires DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) AS visible_sum
  FROM sqlte_zip_city_90d_blocks AS c
),
sqlte_zip_city_90d_visible AS (  -- the visible sums at the times that rows ask at
  SELECT
    c.sqlte_zip_key,
    c.sqlte_city_key,
    c.sqlte_time AS sqlte_time,
    c.visible_n,
    c.visible_sum
  FROM sqlte_zip_city_90d_running AS c
  WHERE c.asked = 1
)
SELECT
  t.*,
  CASE
    WHEN v1.visible_n > 0
    THEN (COALESCE(v2.visible_sum, 0) + 10 * (
      (v1.visible_sum + 10 * overall.prior_mean) / (v1.visible_n + 10)
    )) / (COALESCE(v2.visible_n, 0) + 10)
    ELSE overall.prior_mean
  END AS "zip_te"
FROM "events" AS t
LEFT JOIN sqlte_all_90d_priors AS overall
  ON overall.sqlte_time = CAST(ROUND(1e6 * TO_UNIXTIME(CASE WHEN TYPEOF(t."shown_at") LIKE '%time zone' THEN CAST(t."shown_at"
      AS TIMESTAMP(6)
      WITH TIME ZONE)
      ELSE WITH_TIMEZONE(CAST(t."shown_at" AS TIMESTAMP(6)), 'UTC') END)) AS BIGINT)
LEFT JOIN sqlte_city_90d_visible AS v1
  ON v1.sqlte_city_key = COALESCE('=' || CASE WHEN TYPEOF(t."city") LIKE 'timestamp%zone' THEN
      CAST(CAST(CAST(t."city" AS VARCHAR) AS TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t."city") IN ('real', 'double') AND CAST(t."city" AS VARCHAR) = '-0E0' THEN
      '0E0' ELSE CAST(t."city" AS VARCHAR) END, '')
  AND v1.sqlte_time = overall.sqlte_time
LEFT JOIN sqlte_zip_city_90d_visible AS v2
  ON v2.sqlte_zip_key = COALESCE('=' || CASE WHEN TYPEOF(t."zip") LIKE 'timestamp%zone' THEN
      CAST(CAST(CAST(t."zip" AS VARCHAR) AS TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t."zip") IN ('real', 'double') AND CAST(t."zip" AS VARCHAR) = '-0E0' THEN
      '0E0' ELSE CAST(t."zip" AS VARCHAR) END, '')
  AND v2.sqlte_city_key = COALESCE('=' || CASE WHEN TYPEOF(t."city") LIKE 'timestamp%zone' THEN
      CAST(CAST(CAST(t."city" AS VARCHAR) AS TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t."city") IN ('real', 'double') AND CAST(t."city" AS VARCHAR) = '-0E0' THEN
      '0E0' ELSE CAST(t."city" AS VARCHAR) END, '')
  AND v2.sqlte_time = overall.sqlte_time;

-- point-in-time, half-life
-- sqlte: new rows with their encodings, each from the labels known before its day, with times rounded down to 1d
--   zip_count: the count of training rows by zip, with a half-life of 5d
--   zip_std: the standard deviation of spend by zip, smoothing 10, with a half-life of 5d
-- The count is the weight of the visible rows. Rows that see only some folds have it scaled up to all.
-- The standard deviation has its variance shrunk towards that of all visible rows, as if by smoothing more rows.
-- Equal times never see each other, and a row with no time sees nothing.
-- A label is known at day, plus 1d, and never if that is NULL.
-- A half-life halves the weight of a label from when it is known, and drops it after 64 to 128 halvings. The prior does not decay.
-- A _key column is the category in an exact form: text byte for byte whatever its collation, numbers by value. NULL is one too.
WITH sqlte_kinds AS (  -- a check: is a category of one kind, such as text, in one input and not in the other
  SELECT CASE WHEN k1.sqlte_zip_key <> s.sqlte_zip_key THEN 1 ELSE 0 END AS differ
  FROM (
    SELECT
    MAX(CASE WHEN t."zip" IS NOT NULL THEN
      CASE WHEN REGEXP_LIKE(TYPEOF(t."zip"), '^(varchar|char|uuid)') THEN 'text'
      WHEN REGEXP_LIKE(TYPEOF(t."zip"), '^(boolean|[a-z]*int$|integer|real|double|decimal)') THEN 'number'
      ELSE REGEXP_REPLACE(TYPEOF(t."zip"), '[(][0-9]+[)]') END
    END) AS sqlte_zip_key
    FROM "spine" AS t
  ) AS s
  CROSS JOIN (
    SELECT
    MAX(CASE WHEN t."zip" IS NOT NULL THEN
      CASE WHEN REGEXP_LIKE(TYPEOF(t."zip"), '^(varchar|char|uuid)') THEN 'text'
      WHEN REGEXP_LIKE(TYPEOF(t."zip"), '^(boolean|[a-z]*int$|integer|real|double|decimal)') THEN 'number'
      ELSE REGEXP_REPLACE(TYPEOF(t."zip"), '[(][0-9]+[)]') END
    END) AS sqlte_zip_key
    FROM "events" AS t
  ) AS k1
),
sqlte_inputs AS (  -- what the settings read, with times as microseconds since 1970
  SELECT
    t."zip" AS sqlte_zip_key,
    t."spend" AS input_target,
    CAST(ROUND(1e6 * TO_UNIXTIME(CASE WHEN TYPEOF(t."day") LIKE '%time zone' THEN CAST(t."day"
      AS TIMESTAMP(6)
      WITH TIME ZONE)
      ELSE WITH_TIMEZONE(CAST(t."day" AS TIMESTAMP(6)), 'UTC') END)) AS BIGINT) AS input_time
  FROM "events" AS t
),
sqlte_rows AS (  -- each row with its exact categories, and its label (sqlte_y), which is NULL unless the row trains
  SELECT
    COALESCE('=' || CASE WHEN TYPEOF(t.sqlte_zip_key) LIKE 'decimal%'
      THEN REGEXP_REPLACE(CAST(t.sqlte_zip_key AS VARCHAR), '[.]0*$|([.][0-9]*[1-9])0+$', '$1')
      WHEN TYPEOF(t.sqlte_zip_key) IN ('real', 'double') AND REGEXP_LIKE(CAST(t.sqlte_zip_key AS VARCHAR),
      'E(-[1-4]|1?[0-7]|8|9)$')
      THEN REGEXP_REPLACE(CAST(CAST(CAST(CAST(t.sqlte_zip_key AS VARCHAR) AS DOUBLE) AS DECIMAL(38, 20)) AS VARCHAR),
      '[.]?0*$')
      WHEN TYPEOF(t.sqlte_zip_key) = 'boolean' THEN CAST(CAST(CAST(t.sqlte_zip_key AS VARCHAR) = 'true' AS
      INTEGER) AS VARCHAR)
      WHEN TYPEOF(t.sqlte_zip_key) LIKE 'timestamp%zone' THEN CAST(CAST(CAST(t.sqlte_zip_key AS VARCHAR) AS
      TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t.sqlte_zip_key) LIKE 'timestamp%' THEN CAST(CAST(CAST(t.sqlte_zip_key AS VARCHAR) AS
      TIMESTAMP(12)) AS VARCHAR)
      ELSE CAST(t.sqlte_zip_key AS VARCHAR) END, '') AS sqlte_zip_key,
    CAST(FLOOR(
        CAST(t.input_time + 86400000000 /* 1d */ AS DOUBLE)
        / 86400000000 /* 1d */) AS BIGINT) * 86400000000 /* 1d */ AS sqlte_known,
    CASE
      WHEN CAST(t.input_target AS DOUBLE) BETWEEN -1e308 AND 1e308
      THEN CAST(t.input_target AS DOUBLE)
    END AS sqlte_y
  FROM sqlte_inputs AS t
),
sqlte_centre AS (  -- a value near the targets, to take squares about, it cancels out
  SELECT
    CASE
      WHEN MIN(r.sqlte_y) > 0 THEN MIN(r.sqlte_y)
      WHEN MAX(r.sqlte_y) < 0 THEN MAX(r.sqlte_y)
      ELSE 0
    END AS centre
  FROM sqlte_rows AS r
),
sqlte_centred AS (  -- the rows, with their distance from the centre and its square
  SELECT
    *,
    (r.sqlte_y - z.centre) AS sqlte_lift,
    (r.sqlte_y - z.centre) * (r.sqlte_y - z.centre) AS sqlte_squares
  FROM sqlte_rows AS r
  CROSS JOIN sqlte_centre AS z
),
sqlte_events AS (  -- each row asks at its time (arrives = 0), and each label arrives when it is known (arrives = 1)
  SELECT
    r.sqlte_zip_key,
    r.sqlte_y,
    r.sqlte_lift,
    r.sqlte_squares,
    r.sqlte_known AS sqlte_time,
    1 AS sqlte_arrives
  FROM sqlte_centred AS r
  WHERE r.sqlte_y IS NOT NULL
  UNION ALL
  SELECT
    COALESCE('=' || CASE WHEN TYPEOF(t."zip") LIKE 'decimal%'
      THEN REGEXP_REPLACE(CAST(t."zip" AS VARCHAR), '[.]0*$|([.][0-9]*[1-9])0+$', '$1')
      WHEN TYPEOF(t."zip") IN ('real', 'double') AND REGEXP_LIKE(CAST(t."zip" AS VARCHAR),
      'E(-[1-4]|1?[0-7]|8|9)$')
      THEN REGEXP_REPLACE(CAST(CAST(CAST(CAST(t."zip" AS VARCHAR) AS DOUBLE) AS DECIMAL(38, 20)) AS VARCHAR),
      '[.]?0*$')
      WHEN TYPEOF(t."zip") = 'boolean' THEN CAST(CAST(CAST(t."zip" AS VARCHAR) = 'true' AS
      INTEGER) AS VARCHAR)
      WHEN TYPEOF(t."zip") LIKE 'timestamp%zone' THEN CAST(CAST(CAST(t."zip" AS VARCHAR) AS
      TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t."zip") LIKE 'timestamp%' THEN CAST(CAST(CAST(t."zip" AS VARCHAR) AS
      TIMESTAMP(12)) AS VARCHAR)
      ELSE CAST(t."zip" AS VARCHAR) END, ''),
    NULL,
    NULL,
    NULL,
    CAST(FLOOR(
        CAST(CAST(ROUND(1e6 * TO_UNIXTIME(CASE WHEN TYPEOF(t."day") LIKE '%time zone' THEN CAST(t."day"
      AS TIMESTAMP(6)
      WITH TIME ZONE)
      ELSE WITH_TIMEZONE(CAST(t."day" AS TIMESTAMP(6)), 'UTC') END)) AS BIGINT) AS DOUBLE)
        / 86400000000 /* 1d */) AS BIGINT) * 86400000000 /* 1d */,
    0
  FROM "spine" AS t
),
sqlte_cells AS (  -- what arrives for all rows at each time, and whether a row asks then
  SELECT
    r.sqlte_time,
    CAST(COUNT(r.sqlte_y) AS DOUBLE) AS cell_n,
    COALESCE(SUM(r.sqlte_squares), 0) AS cell_squares,
    COALESCE(SUM(r.sqlte_lift), 0) AS cell_lift,
    1 - MIN(r.sqlte_arrives) AS asked
  FROM sqlte_events AS r
  WHERE r.sqlte_time IS NOT NULL
  GROUP BY r.sqlte_time
),
sqlte_runningblocks AS (  -- time is cut into blocks, so that no worker sorts all of it
  SELECT
    *,
    CAST(FLOOR(
        CAST(c.sqlte_time AS DOUBLE)
        / 86400000000 /* 1d */) AS BIGINT) AS time_block
  FROM sqlte_cells AS c
),
sqlte_runningstart AS (  -- the sums of the blocks before each
  SELECT
    c.time_block,
    COALESCE(SUM(SUM(c.cell_n)) OVER (
      ORDER BY c.time_block ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) AS visible_n_before,
    COALESCE(SUM(SUM(c.cell_squares)) OVER (
      ORDER BY c.time_block ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) AS visible_squares_before,
    COALESCE(SUM(SUM(c.cell_lift)) OVER (
      ORDER BY c.time_block ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) AS visible_lift_before
  FROM sqlte_runningblocks AS c
  GROUP BY c.time_block
),
sqlte_running AS (  -- the sums of all rows over earlier times, equal times never see each other
  SELECT
    c.sqlte_time,
    c.asked,
    b.visible_n_before + COALESCE(SUM(c.cell_n) OVER (
      PARTITION BY c.time_block
      ORDER BY c.sqlte_time ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) AS visible_n,
    b.visible_squares_before + COALESCE(SUM(c.cell_squares) OVER (
      PARTITION BY c.time_block
      ORDER BY c.sqlte_time ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) AS visible_squares,
    b.visible_lift_before + COALESCE(SUM(c.cell_lift) OVER (
      PARTITION BY c.time_block
      ORDER BY c.sqlte_time ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) AS visible_lift
  FROM sqlte_runningblocks AS c
  JOIN sqlte_runningstart AS b ON b.time_block = c.time_block
),
sqlte_visible AS (  -- the visible sums at the times that rows ask at
  SELECT
    c.sqlte_time AS sqlte_time,
    c.visible_n,
    c.visible_squares,
    c.visible_lift
  FROM sqlte_running AS c
  WHERE c.asked = 1
),
sqlte_priors AS (  -- what all categories share: the figures of all visible rows
  SELECT
    c.sqlte_time,
    CASE
      WHEN c.visible_squares * (1 - 1e-14)
        > COALESCE(POWER(c.visible_lift, 2) / NULLIF(c.visible_n, 0), 0)
      THEN c.visible_squares
        - COALESCE(POWER(c.visible_lift, 2) / NULLIF(c.visible_n, 0), 0)
      ELSE 0
    END / NULLIF(c.visible_n, 0) AS prior_variance
  FROM sqlte_visible AS c
),
sqlte_zip_cells AS (  -- what arrives for each category at each time, and whether a row asks then
  SELECT
    r.sqlte_zip_key,
    r.sqlte_time,
    CAST(COUNT(r.sqlte_y) AS DOUBLE) AS cell_n,
    COALESCE(SUM(r.sqlte_lift), 0) AS cell_lift,
    COALESCE(SUM(r.sqlte_squares), 0) AS cell_squares,
    1 - MIN(r.sqlte_arrives) AS asked
  FROM sqlte_events AS r
  WHERE r.sqlte_time IS NOT NULL
  GROUP BY r.sqlte_zip_key, r.sqlte_time
),
sqlte_zip_hl5d_blocks AS (
  -- time in blocks of 64 half-lives: each cell stands in its block, and again before the start of the next
  SELECT
    c.sqlte_zip_key,
    c.cell_n,
    c.cell_lift,
    c.cell_squares,
    c.sqlte_time,
    CAST(FLOOR(
        CAST(c.sqlte_time AS DOUBLE)
        / 27648000000000 /* 64 times 5d */) AS BIGINT) + k.side AS time_block,
    c.asked * (1 - k.side) AS asked
  FROM sqlte_zip_cells AS c
  CROSS JOIN (SELECT 0 AS side UNION ALL SELECT 1) AS k
  WHERE k.side = 0 OR c.cell_n > 0
),
sqlte_zip_hl5d_growth AS (  -- a weight that doubles with each half-life since the start of the block
  SELECT
    *,
    POWER(CAST(2 AS DOUBLE), CAST(
      c.sqlte_time - c.time_block * 27648000000000 /* 64 times 5d */ AS DOUBLE) / 432000000000 /* 5d */) AS growth
  FROM sqlte_zip_hl5d_blocks AS c
),
sqlte_zip_hl5d_running AS (  -- the sums over earlier times, each halved for every half-life since
  SELECT
    c.sqlte_zip_key,
    c.sqlte_time,
    c.asked,
    COALESCE(SUM(c.growth * c.cell_n) OVER (
      PARTITION BY c.sqlte_zip_key, c.time_block
      ORDER BY c.sqlte_time ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) / c.growth AS visible_n,
    COALESCE(SUM(c.growth * c.cell_lift) OVER (
      PARTITION BY c.sqlte_zip_key, c.time_block
      ORDER BY c.sqlte_time ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) / c.growth AS visible_lift,
    COALESCE(SUM(c.growth * c.cell_squares) OVER (
      PARTITION BY c.sqlte_zip_key, c.time_block
      ORDER BY c.sqlte_time ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 0) / c.growth AS visible_squares
  FROM sqlte_zip_hl5d_growth AS c
),
sqlte_zip_hl5d_visible AS (  -- the visible sums at the times that rows ask at
  SELECT
    c.sqlte_zip_key,
    c.sqlte_time AS sqlte_time,
    c.visible_n,
    c.visible_lift,
    c.visible_squares
  FROM sqlte_zip_hl5d_running AS c
  WHERE c.asked = 1
)
SELECT
  t.*,
  COALESCE(CAST(v1.visible_n AS DOUBLE), 0) AS "zip_count",
  CASE
    WHEN v1.visible_n > 0
    THEN SQRT((CASE
      WHEN v1.visible_squares * (1 - 1e-14)
        > COALESCE(POWER(v1.visible_lift, 2) / NULLIF(v1.visible_n, 0), 0)
      THEN v1.visible_squares
        - COALESCE(POWER(v1.visible_lift, 2) / NULLIF(v1.visible_n, 0), 0)
      ELSE 0
    END + 10 * overall.prior_variance) / (v1.visible_n + 10))
    ELSE SQRT(overall.prior_variance)
  END AS "zip_std"
FROM "spine" AS t
LEFT JOIN sqlte_priors AS overall
  ON overall.sqlte_time = CAST(FLOOR(
        CAST(CAST(ROUND(1e6 * TO_UNIXTIME(CASE WHEN TYPEOF(t."day") LIKE '%time zone' THEN CAST(t."day"
      AS TIMESTAMP(6)
      WITH TIME ZONE)
      ELSE WITH_TIMEZONE(CAST(t."day" AS TIMESTAMP(6)), 'UTC') END)) AS BIGINT) AS DOUBLE)
        / 86400000000 /* 1d */) AS BIGINT) * 86400000000 /* 1d */
LEFT JOIN sqlte_zip_hl5d_visible AS v1
  ON v1.sqlte_zip_key = COALESCE('=' || CASE WHEN TYPEOF(t."zip") LIKE 'decimal%'
      THEN REGEXP_REPLACE(CAST(t."zip" AS VARCHAR), '[.]0*$|([.][0-9]*[1-9])0+$', '$1')
      WHEN TYPEOF(t."zip") IN ('real', 'double') AND REGEXP_LIKE(CAST(t."zip" AS VARCHAR),
      'E(-[1-4]|1?[0-7]|8|9)$')
      THEN REGEXP_REPLACE(CAST(CAST(CAST(CAST(t."zip" AS VARCHAR) AS DOUBLE) AS DECIMAL(38, 20)) AS VARCHAR),
      '[.]?0*$')
      WHEN TYPEOF(t."zip") = 'boolean' THEN CAST(CAST(CAST(t."zip" AS VARCHAR) = 'true' AS
      INTEGER) AS VARCHAR)
      WHEN TYPEOF(t."zip") LIKE 'timestamp%zone' THEN CAST(CAST(CAST(t."zip" AS VARCHAR) AS
      TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t."zip") LIKE 'timestamp%' THEN CAST(CAST(CAST(t."zip" AS VARCHAR) AS
      TIMESTAMP(12)) AS VARCHAR)
      ELSE CAST(t."zip" AS VARCHAR) END, '')
  AND v1.sqlte_time = overall.sqlte_time
WHERE CASE
    WHEN (SELECT k.differ FROM sqlte_kinds AS k) = 1
    THEN FAIL('sqlte: a category or the time differs in type between the inputs, so cast it to one')
    ELSE 1
  END = 1;

-- tune
-- sqlte: the loss of each smoothing as a prediction of spend, each from the training rows of the other folds
WITH sqlte_inputs AS (  -- what the settings read
  SELECT
    t."zip" AS sqlte_zip_key,
    t."spend" AS input_target,
    t."w" AS input_weight,
    t."id" AS input_key,
    CASE WHEN (t."month" <= 9) THEN 1 ELSE 0 END AS input_allowed
  FROM "events" AS t
),
sqlte_rows AS (  -- each row with its exact categories, and its label (sqlte_y), which is NULL unless the row trains
  SELECT
    COALESCE('=' || CASE WHEN TYPEOF(t.sqlte_zip_key) LIKE 'timestamp%zone' THEN
      CAST(CAST(CAST(t.sqlte_zip_key AS VARCHAR) AS TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t.sqlte_zip_key) IN ('real', 'double') AND CAST(t.sqlte_zip_key AS VARCHAR) = '-0E0' THEN
      '0E0' ELSE CAST(t.sqlte_zip_key AS VARCHAR) END, '') AS sqlte_zip_key,
    CASE
      WHEN CAST(t.input_target AS DOUBLE) BETWEEN -1e308 AND 1e308
        AND CAST(t.input_weight AS DOUBLE) BETWEEN -1e308 AND 1e308
        AND CAST(t.input_weight AS DOUBLE) > 0
        AND t.input_allowed = 1
      THEN COALESCE(((
        (((CAST(t.input_key AS BIGINT) % 2147483647 + 2147483647) * 1327217885 + 1083814273) % 2147483647)
        * (((CAST(t.input_key AS BIGINT) % 2147483629 + 2147483629) * 1518500250 + 1967114257) % 2147483629)) % 2147483579
        * (((CAST(t.input_key AS BIGINT) % 2147483587 + 2147483587) * 1859775393 + 116905599) % 2147483587)) % 2147483647 % 5, 0)
      ELSE -1
    END AS sqlte_fold,
    CAST(t.input_weight AS DOUBLE) AS sqlte_weight,
    CASE
      WHEN CAST(t.input_target AS DOUBLE) BETWEEN -1e308 AND 1e308
        AND CAST(t.input_weight AS DOUBLE) BETWEEN -1e308 AND 1e308
        AND CAST(t.input_weight AS DOUBLE) > 0
        AND t.input_allowed = 1
      THEN CAST(t.input_target AS DOUBLE)
    END AS sqlte_y
  FROM sqlte_inputs AS t
),
sqlte_centre AS (  -- a value near the targets, to take squares about, it cancels out
  SELECT
    SUM(CASE WHEN r.sqlte_y <> 0 AND r.sqlte_y <> 1 THEN 1 ELSE 0 END) AS not_binary,
    CASE
      WHEN MIN(r.sqlte_y) > 0 THEN MIN(r.sqlte_y)
      WHEN MAX(r.sqlte_y) < 0 THEN MAX(r.sqlte_y)
      ELSE 0
    END AS centre
  FROM sqlte_rows AS r
),
sqlte_centred AS (  -- the rows, with their distance from the centre and its square
  SELECT
    *,
    r.sqlte_weight * (r.sqlte_y - z.centre) AS sqlte_lift,
    r.sqlte_weight * (r.sqlte_y - z.centre) * (r.sqlte_y - z.centre) AS sqlte_squares
  FROM sqlte_rows AS r
  CROSS JOIN sqlte_centre AS z
),
sqlte_cells AS (  -- the sums of all rows in each fold
  SELECT
    r.sqlte_fold,
    CAST(COALESCE(SUM(CASE WHEN r.sqlte_y IS NOT NULL THEN r.sqlte_weight ELSE 0 END), 0) AS DOUBLE) AS cell_n,
    COALESCE(SUM(r.sqlte_weight * r.sqlte_y), 0) AS cell_sum,
    CAST(COALESCE(SUM(CASE WHEN r.sqlte_y <> 0 AND r.sqlte_y <> 1 THEN 1 ELSE 0 END), 0) AS DOUBLE) AS cell_invalid
  FROM sqlte_centred AS r
  GROUP BY r.sqlte_fold
),
sqlte_visible AS (  -- the sums of all rows over the other folds
  SELECT
    c.sqlte_fold,
    SUM(c.cell_n) OVER () - c.cell_n AS visible_n,
    SUM(c.cell_sum) OVER () - c.cell_sum AS visible_sum,
    SUM(c.cell_invalid) OVER () - c.cell_invalid AS visible_invalid
  FROM sqlte_cells AS c
),
sqlte_priors AS (  -- what all categories share: the figures of all visible rows
  SELECT
    c.sqlte_fold,
    c.visible_sum / NULLIF(c.visible_n, 0) AS prior_mean,
    c.visible_n AS total_n,
    c.visible_sum AS total_sum,
    c.visible_invalid AS total_invalid
  FROM sqlte_visible AS c
),
sqlte_zip_cells AS (  -- the sums of each category in each fold
  SELECT
    r.sqlte_zip_key,
    r.sqlte_fold,
    CAST(COALESCE(SUM(CASE WHEN r.sqlte_y IS NOT NULL THEN r.sqlte_weight ELSE 0 END), 0) AS DOUBLE) AS cell_n,
    COALESCE(SUM(r.sqlte_weight * r.sqlte_y), 0) AS cell_sum,
    COALESCE(SUM(r.sqlte_lift), 0) AS cell_lift,
    COALESCE(SUM(r.sqlte_squares), 0) AS cell_squares
  FROM sqlte_centred AS r
  GROUP BY r.sqlte_zip_key, r.sqlte_fold
),
sqlte_zip_visible AS (  -- the sums of each category over the other folds
  SELECT
    c.sqlte_zip_key,
    c.sqlte_fold,
    SUM(c.cell_n) OVER (PARTITION BY c.sqlte_zip_key) - c.cell_n AS visible_n,
    SUM(c.cell_n) OVER (PARTITION BY c.sqlte_zip_key) AS all_n,
    SUM(c.cell_sum) OVER (PARTITION BY c.sqlte_zip_key) - c.cell_sum AS visible_sum,
    SUM(c.cell_sum) OVER (PARTITION BY c.sqlte_zip_key) AS all_sum,
    SUM(c.cell_lift) OVER (PARTITION BY c.sqlte_zip_key) - c.cell_lift AS visible_lift,
    SUM(c.cell_lift) OVER (PARTITION BY c.sqlte_zip_key) AS all_lift,
    SUM(c.cell_squares) OVER (PARTITION BY c.sqlte_zip_key) - c.cell_squares AS visible_squares,
    SUM(c.cell_squares) OVER (PARTITION BY c.sqlte_zip_key) AS all_squares,
    c.cell_n AS own_n,
    c.cell_lift AS own_lift,
    c.cell_squares AS own_squares,
    c.cell_sum AS own_sum,
    CASE WHEN c.sqlte_fold = MIN(c.sqlte_fold) OVER (PARTITION BY c.sqlte_zip_key) THEN 1 ELSE 0 END AS first_of_category
  FROM sqlte_zip_cells AS c
),
sqlte_zip_across AS (
  -- sums across the visible categories, such as their number: over all rows, plus the change from hiding this fold
  SELECT
    *,
    SUM(c.first_of_category * CASE WHEN c.all_n > 0 THEN 1 ELSE 0 END) OVER ()
      + SUM(CASE WHEN c.visible_n > 0 THEN 1 ELSE 0 END
      - CASE WHEN c.all_n > 0 THEN 1 ELSE 0 END) OVER (PARTITION BY c.sqlte_fold) AS across_categories,
    SUM(c.first_of_category * c.all_n) OVER ()
      + SUM(c.visible_n
      - c.all_n) OVER (PARTITION BY c.sqlte_fold) AS across_n,
    SUM(c.first_of_category * POWER(CAST(c.all_n AS DOUBLE), 2)) OVER ()
      + SUM(POWER(CAST(c.visible_n AS DOUBLE), 2)
      - POWER(CAST(c.all_n AS DOUBLE), 2)) OVER (PARTITION BY c.sqlte_fold) AS across_squared_n,
    SUM(c.first_of_category * c.all_lift) OVER ()
      + SUM(c.visible_lift
      - c.all_lift) OVER (PARTITION BY c.sqlte_fold) AS across_lift,
    SUM(c.first_of_category * c.all_squares) OVER ()
      + SUM(c.visible_squares
      - c.all_squares) OVER (PARTITION BY c.sqlte_fold) AS across_squares,
    SUM(c.first_of_category * COALESCE(POWER(c.all_lift, 2) / NULLIF(c.all_n, 0), 0)) OVER ()
      + SUM(COALESCE(POWER(c.visible_lift, 2) / NULLIF(c.visible_n, 0), 0)
      - COALESCE(POWER(c.all_lift, 2) / NULLIF(c.all_n, 0), 0)) OVER (PARTITION BY c.sqlte_fold) AS across_explained,
    SUM(c.first_of_category * c.all_squares) OVER () AS across_magnitude
  FROM sqlte_zip_visible AS c
),
sqlte_zip_within AS (  -- the variance within categories
  SELECT
    *,
    CASE
      WHEN c.across_squares > c.across_explained
      THEN (c.across_squares - c.across_explained) / NULLIF(c.across_n - c.across_categories, 0)
      ELSE 0
    END AS within_variance
  FROM sqlte_zip_across AS c
),
sqlte_zip_between AS (  -- the variance between categories, less what rounding error could account for
  SELECT
    *,
    (
      c.across_explained - COALESCE(POWER(c.across_lift, 2) / NULLIF(c.across_n, 0), 0)
      - (c.across_categories - 1) * c.within_variance
      - 1e-13 * c.across_magnitude
    ) / NULLIF(c.across_n - c.across_squared_n / NULLIF(c.across_n, 0), 0) AS between_variance
  FROM sqlte_zip_within AS c
),
sqlte_zip_smoothing AS (  -- the automatic m, NULL where the categories do not differ, so that all get the prior
  SELECT
    *,
    CASE
      WHEN c.across_categories >= 2 AND c.across_n > c.across_categories + 1e-9 AND c.between_variance > 0
      THEN c.within_variance / c.between_variance
    END AS auto_smoothing
  FROM sqlte_zip_between AS c
),
sqlte_zip_te_pooled AS (  -- the training rows, pooled by the sums that they see
  SELECT
    v1.sqlte_fold AS sqlte_fold,
    v1.visible_n AS visible_n,
    v1.visible_sum AS visible_sum,
    MAX(v1.across_categories) AS across_categories,
    MAX(v1.auto_smoothing) AS auto_smoothing,
    SUM(v1.own_n) AS pooled_n,
    SUM(v1.own_lift) AS pooled_lift,
    SUM(v1.own_squares) AS pooled_squares,
    SUM(v1.own_sum) AS pooled_sum
  FROM sqlte_zip_smoothing AS v1
  WHERE v1.own_n > 0
  GROUP BY v1.sqlte_fold,
    v1.visible_n,
    v1.visible_sum
),
sqlte_zip_te_seen AS (  -- each pool with all that it sees
  SELECT
    CAST('zip_te' AS VARCHAR) AS feature,
    c.pooled_n AS pooled_n,
    c.pooled_lift AS pooled_lift,
    c.pooled_squares AS pooled_squares,
    c.visible_n AS visible_n,
    c.across_categories AS across_categories,
    o.total_n AS total_n,
    o.total_invalid AS total_invalid,
    c.pooled_sum AS pooled_sum,
    c.visible_sum AS visible_sum,
    o.prior_mean AS prior_mean,
    c.auto_smoothing AS auto_smoothing,
    o.total_sum AS total_sum
  FROM sqlte_zip_te_pooled AS c
  JOIN sqlte_priors AS o ON o.sqlte_fold = c.sqlte_fold
),
sqlte_candidates AS (  -- what is compared
  SELECT v.candidate AS candidate, v.m AS m
  FROM (VALUES
    ('mean', CAST(0 AS DOUBLE)),
    ('mean', CAST(2.5e0 AS DOUBLE)),
    ('prior', CAST(NULL AS DOUBLE)),
    ('auto', CAST(NULL AS DOUBLE)),
    ('woe', CAST(NULL AS DOUBLE))
  ) AS v(candidate, m)
),
sqlte_zip_te_predictions AS (  -- what each candidate predicts for each pool
  SELECT
    c.feature AS feature,
    k.candidate AS candidate,
    k.m AS m,
    CASE WHEN c.visible_n < 5 THEN 1 ELSE 0 END AS rare,
    c.pooled_n AS pooled_n,
    c.pooled_sum AS pooled_sum,
    c.pooled_lift AS pooled_lift,
    c.pooled_squares AS pooled_squares,
    z.centre AS centre,
    z.not_binary AS not_binary,
    CASE k.candidate
      WHEN 'mean' THEN CASE
        WHEN c.visible_n > 0
        THEN (c.visible_sum + k.m * c.prior_mean) / (c.visible_n + k.m)
        ELSE c.prior_mean
      END
      WHEN 'auto' THEN CASE
        WHEN c.visible_n > 0 AND c.auto_smoothing IS NOT NULL
        THEN (c.visible_sum + c.auto_smoothing * c.prior_mean) / (c.visible_n + c.auto_smoothing)
        ELSE c.prior_mean
      END
      WHEN 'woe' THEN c.prior_mean / NULLIF(c.prior_mean + (1 - c.prior_mean)
      * EXP(-CASE
        WHEN COALESCE(c.total_invalid, 0) = 0 AND c.visible_n > 0
        THEN LN(
          ((c.visible_sum + CAST(0.5e0 AS DOUBLE))
            / (c.total_sum + CAST(0.5e0 AS DOUBLE) * c.across_categories))
          / ((c.visible_n - c.visible_sum + CAST(0.5e0 AS DOUBLE))
            / (c.total_n - c.total_sum + CAST(0.5e0 AS DOUBLE) * c.across_categories))
        )
        ELSE CASE WHEN COALESCE(c.total_invalid, 0) = 0 THEN CAST(0 AS DOUBLE) END
      END), 0)
      ELSE c.prior_mean
    END AS prediction
  FROM sqlte_zip_te_seen AS c
  CROSS JOIN sqlte_candidates AS k
  CROSS JOIN sqlte_centre AS z
  WHERE c.prior_mean IS NOT NULL
    AND k.candidate IN ('prior', 'mean', 'auto', 'woe')
    AND (k.candidate <> 'woe' OR z.not_binary = 0)
),
sqlte_zip_te_losses AS (
  -- the log loss of a target of 0s and 1s, or else the squared error, for rare rows and for the rest
  SELECT
    c.feature AS feature,
    c.candidate AS candidate,
    c.m AS m,
    c.rare AS rare,
    SUM(c.pooled_n) AS scored,
    MAX(c.not_binary) AS squared,
    SUM(CASE
      WHEN c.not_binary = 0
      THEN -c.pooled_sum * LN(
          CASE WHEN c.prediction < 1e-4 THEN 1e-4 WHEN c.prediction > 9.999e-1 THEN 9.999e-1 ELSE c.prediction END)
        - (c.pooled_n - c.pooled_sum) * LN(1 -
          CASE WHEN c.prediction < 1e-4 THEN 1e-4 WHEN c.prediction > 9.999e-1 THEN 9.999e-1 ELSE c.prediction END)
      ELSE c.pooled_squares + (c.prediction - c.centre) * (c.pooled_n * (c.prediction - c.centre) - 2 * c.pooled_lift)
    END) AS summed
  FROM sqlte_zip_te_predictions AS c
  GROUP BY c.feature, c.candidate, c.m, c.rare
)
SELECT
  c.feature AS feature,
  c.candidate AS method,
  c.m AS smoothing,
  CASE WHEN MAX(c.squared) = 0 THEN 'log_loss' ELSE 'squared_error' END AS metric,
  SUM(c.summed) / SUM(c.scored) AS loss,
  SUM(c.rare * c.summed) / NULLIF(SUM(c.rare * c.scored), 0) AS rare_loss,
  SUM(c.scored) AS n,
  SUM(c.rare * c.scored) AS rare_n
FROM sqlte_zip_te_losses AS c
GROUP BY c.feature, c.candidate, c.m;

-- update
-- sqlte: this fails, or inserts nothing
INSERT INTO "model_zip_te"
SELECT *
FROM (SELECT * FROM "model_zip_te" AS m LIMIT 1) AS c
WHERE CASE
  WHEN (  -- a check of settings
  SELECT CASE
    WHEN COUNT(*) > 0 THEN FAIL('sqlte: settings: the stored sums were made with another value (' || 
      COALESCE(MAX(CASE WHEN g.found LIKE 'time %' OR g.found LIKE 'step %' THEN g.found END), MAX(g.found)) || 
      '); use that, or make new sums')
    ELSE COUNT(*)
  END
  FROM (
  SELECT SUBSTRING(m.sqlte_batch, 12, 99) AS found
  FROM "model_zip_te" AS m WHERE m.sqlte_count = 0 AND m.sqlte_batch LIKE 'sqlte: set %' AND m.sqlte_batch NOT IN (
    'sqlte: set target = spend', 'sqlte: set positive off', 'sqlte: set classes off',
    'sqlte: set weight = w', 'sqlte: set trials off', 'sqlte: set train_where = month <= 9',
    'sqlte: set time off', 'sqlte: set columns = zip', 'sqlte: set bins off'
  )
  ) AS g
    ) > 0
  THEN FAIL('sqlte: settings: the stored sums were made with another value; use that, or make new sums')
  ELSE 0
END = 1;

-- sqlte: this fails, or inserts nothing
INSERT INTO "model_zip_te"
SELECT *
FROM (SELECT * FROM "model_zip_te" AS m LIMIT 1) AS c
WHERE CASE
  WHEN (  -- a check of features
  SELECT COUNT(*)
  FROM (
  SELECT m.sqlte_batch AS found FROM "model_zip_te" AS m WHERE m.sqlte_count = 0 AND m.sqlte_batch LIKE 'sqlte: keeps %'
    AND m.sqlte_batch <> 'sqlte: keeps n, s, squares'
  ) AS g
    ) > 0
  THEN FAIL('sqlte: features: model_zip_te keeps other sums; add to it with the features, methods and smoothing that made it, or make new sums')
  ELSE 0
END = 1;

-- sqlte: this fails, or inserts nothing
INSERT INTO "model_zip_te"
SELECT *
FROM (SELECT * FROM "model_zip_te" AS m LIMIT 1) AS c
WHERE CASE
  WHEN (  -- a check of zip_te
  SELECT COUNT(*)
  FROM (
  SELECT '' AS found
  FROM (SELECT MAX(CASE WHEN t."zip" IS NOT NULL THEN
      CASE WHEN REGEXP_LIKE(TYPEOF(t."zip"), '^(varchar|char|uuid)') THEN 'text'
      WHEN REGEXP_LIKE(TYPEOF(t."zip"), '^(boolean|[a-z]*int$|integer|real|double|decimal)') THEN 'number'
      ELSE REGEXP_REPLACE(TYPEOF(t."zip"), '[(][0-9]+[)]') END
    END) AS kind_1 FROM "new_events" AS t) AS a
  CROSS JOIN (SELECT MAX(CASE WHEN t."zip" IS NOT NULL THEN
      CASE WHEN REGEXP_LIKE(TYPEOF(t."zip"), '^(varchar|char|uuid)') THEN 'text'
      WHEN REGEXP_LIKE(TYPEOF(t."zip"), '^(boolean|[a-z]*int$|integer|real|double|decimal)') THEN 'number'
      ELSE REGEXP_REPLACE(TYPEOF(t."zip"), '[(][0-9]+[)]') END
    END) AS kind_1 FROM "model_zip_te" AS t) AS s
  WHERE a.kind_1 <> s.kind_1
  ) AS g
    ) > 0
  THEN FAIL('sqlte: zip_te: a category differs in type from the stored one; cast it to that')
  ELSE 0
END = 1;

-- sqlte: take a number for this attempt
INSERT INTO "model_zip_te"
SELECT
    CAST('sqlte: begun ' || a.attempt || ' ' || 'day 2' AS VARCHAR) AS sqlte_batch,
    NULL AS "zip",
    CAST(0 AS BIGINT) AS sqlte_count,
    CAST(0 AS DOUBLE) AS sqlte_n,
    CAST(0 AS DOUBLE) AS sqlte_s,
    CAST(0 AS DOUBLE) AS sqlte_within
FROM (SELECT CAST(CAST(z.attempt AS BIGINT) + 1 AS VARCHAR) AS attempt FROM (
  SELECT COALESCE(MAX(a.attempt), '100000000000') AS attempt
  FROM (
    SELECT SUBSTRING(m.sqlte_batch, 14, 12) AS attempt FROM "model_zip_te" AS m WHERE m.sqlte_count = 0 AND m.sqlte_batch LIKE 'sqlte: %'
      AND (m.sqlte_batch LIKE 'sqlte: begun %' OR m.sqlte_batch LIKE 'sqlte: write %')
  ) AS a
  ) AS z) AS a;

-- sqlte: the batch of sums behind zip_te
INSERT INTO "model_zip_te"
WITH sqlte_notes AS (  -- what the table records beside its sums
  SELECT CAST(s.note AS VARCHAR) AS sqlte_batch, CAST(s.newest AS DOUBLE) AS newest
  FROM (SELECT v.note AS note, v.newest AS newest
  FROM (VALUES
    ('sqlte: set target = spend', 0),
    ('sqlte: set positive off', 0),
    ('sqlte: set classes off', 0),
    ('sqlte: set weight = w', 0),
    ('sqlte: set trials off', 0),
    ('sqlte: set train_where = month <= 9', 0),
    ('sqlte: set time off', 0),
    ('sqlte: set columns = zip', 0),
    ('sqlte: set bins off', 0),
    ('sqlte: keeps n, s, squares', 0)
  ) AS v(note, newest)) AS s
  UNION ALL
  SELECT CAST('day 2' AS VARCHAR) AS sqlte_batch, CAST(0 AS DOUBLE) AS newest
),
sqlte_inputs AS (  -- what the settings read
  SELECT
    t."zip" AS sqlte_zip_key,
    t."spend" AS input_target,
    t."w" AS input_weight,
    CASE WHEN (t."month" <= 9) THEN 1 ELSE 0 END AS input_allowed
  FROM "new_events" AS t
),
sqlte_rows AS (  -- each row with its exact categories, and its label (sqlte_y), which is NULL unless the row trains
  SELECT
    t.sqlte_zip_key AS sqlte_zip_key,
    CAST(t.input_weight AS DOUBLE) AS sqlte_weight,
    CASE
      WHEN CAST(t.input_target AS DOUBLE) BETWEEN -1e308 AND 1e308
        AND CAST(t.input_weight AS DOUBLE) BETWEEN -1e308 AND 1e308
        AND CAST(t.input_weight AS DOUBLE) > 0
        AND t.input_allowed = 1
      THEN CAST(t.input_target AS DOUBLE)
    END AS sqlte_y
  FROM sqlte_inputs AS t
),
sqlte_centre AS (  -- a value near the targets, to take squares about, it cancels out
  SELECT
    CASE
      WHEN MIN(r.sqlte_y) > 0 THEN MIN(r.sqlte_y)
      WHEN MAX(r.sqlte_y) < 0 THEN MAX(r.sqlte_y)
      ELSE 0
    END AS centre
  FROM sqlte_rows AS r
),
sqlte_centred AS (  -- the rows, with their distance from the centre and its square
  SELECT
    *,
    r.sqlte_weight * (r.sqlte_y - z.centre) AS sqlte_lift,
    r.sqlte_weight * (r.sqlte_y - z.centre) * (r.sqlte_y - z.centre) AS sqlte_squares
  FROM sqlte_rows AS r
  CROSS JOIN sqlte_centre AS z
),
sqlte_zip_te_sums AS (
  -- for each category: its rows (count), their training weight (n) and the sum of their target (s)
  SELECT
    CAST('day 2' AS VARCHAR) AS sqlte_batch,
    r.sqlte_zip_key AS "zip",
    CAST(COUNT(*) AS BIGINT) AS sqlte_count,
    CAST(SUM(CASE WHEN r.sqlte_y IS NOT NULL THEN r.sqlte_weight ELSE 0 END) AS DOUBLE) AS sqlte_n,
    COALESCE(SUM(r.sqlte_weight * r.sqlte_y), 0) AS sqlte_s,
    COALESCE(SUM(r.sqlte_squares), 0)
      - COALESCE(POWER(SUM(r.sqlte_lift), 2) / NULLIF(
        SUM(CASE WHEN r.sqlte_y IS NOT NULL THEN r.sqlte_weight ELSE 0 END), 0), 0) AS sqlte_within
  FROM sqlte_centred AS r
  GROUP BY COALESCE('=' || CASE WHEN TYPEOF(r.sqlte_zip_key) LIKE 'timestamp%zone' THEN
      CAST(CAST(CAST(r.sqlte_zip_key AS VARCHAR) AS TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(r.sqlte_zip_key) IN ('real', 'double') AND CAST(r.sqlte_zip_key AS VARCHAR) = '-0E0' THEN
      '0E0' ELSE CAST(r.sqlte_zip_key AS VARCHAR) END, ''),
    r.sqlte_zip_key
),
sqlte_contents AS (  -- the sums, and the notes as rows that count 0
  SELECT
    c.sqlte_batch AS sqlte_batch,
    c."zip" AS "zip",
    c.sqlte_count AS sqlte_count,
    c.sqlte_n AS sqlte_n,
    c.sqlte_s AS sqlte_s,
    c.sqlte_within AS sqlte_within
  FROM sqlte_zip_te_sums AS c
  UNION ALL
  SELECT
    n.sqlte_batch AS sqlte_batch,
    NULL AS "zip",
    CAST(0 AS BIGINT) AS sqlte_count,
    CAST(0 AS DOUBLE) AS sqlte_n,
    n.newest AS sqlte_s,
    CAST(0 AS DOUBLE) AS sqlte_within
  FROM sqlte_notes AS n
  WHERE n.sqlte_batch NOT IN (
    SELECT m.sqlte_batch FROM "model_zip_te" AS m WHERE m.sqlte_count = 0 AND m.sqlte_batch LIKE 'sqlte: %'
  )
)
SELECT
  CASE WHEN c.sqlte_batch = 'day 2' THEN CAST('sqlte: write ' || a.attempt || ' ' || 'day 2' AS VARCHAR) ELSE c.sqlte_batch END AS sqlte_batch,
  c."zip",
  c.sqlte_count,
  c.sqlte_n,
  c.sqlte_s,
  c.sqlte_within
FROM sqlte_contents AS c
CROSS JOIN (
    SELECT MAX(SUBSTRING(m.sqlte_batch, 14, 12)) AS attempt
    FROM "model_zip_te" AS m WHERE m.sqlte_count = 0 AND m.sqlte_batch LIKE 'sqlte: begun %' AND SUBSTRING(m.sqlte_batch, 27, 255) = 'day 2'
  ) AS a
WHERE (SELECT COALESCE(SUM(m.sqlte_count), 0) FROM (
    SELECT
      CASE WHEN r.sqlte_batch LIKE 'sqlte: write %' THEN SUBSTRING(r.sqlte_batch, 27, 255) ELSE r.sqlte_batch END AS sqlte_batch,
      r.sqlte_batch AS sqlte_stored_as,
      r."zip",
      r.sqlte_count,
      r.sqlte_n,
      r.sqlte_s,
      r.sqlte_within
    FROM "model_zip_te" AS r
    LEFT JOIN (
      SELECT a.batch AS batch, MAX(a.attempt) AS latest
      FROM (
        SELECT n.batch AS batch, n.attempt AS attempt
        FROM (
          SELECT
            SUBSTRING(m.sqlte_batch, 27, 255) AS batch, SUBSTRING(m.sqlte_batch, 14, 12) AS attempt,
            CASE WHEN m.sqlte_batch LIKE 'sqlte: write %' THEN 1 ELSE 0 END AS writes
          FROM "model_zip_te" AS m WHERE m.sqlte_count = 0 AND m.sqlte_batch LIKE 'sqlte: %'
            AND (m.sqlte_batch LIKE 'sqlte: write %' OR m.sqlte_batch LIKE 'sqlte: final %')
        ) AS n
        GROUP BY n.batch, n.attempt
        HAVING SUM(n.writes) = 1 AND MIN(n.writes) = 0
      ) AS a
      GROUP BY a.batch
    ) AS w ON w.batch = CASE WHEN r.sqlte_batch LIKE 'sqlte: write %' THEN SUBSTRING(r.sqlte_batch, 27, 255) ELSE r.sqlte_batch END
    WHERE COALESCE(w.latest, '') = CASE WHEN r.sqlte_batch LIKE 'sqlte: write %' THEN SUBSTRING(r.sqlte_batch, 14, 12) ELSE '' END
  ) AS m WHERE m.sqlte_batch = 'day 2') = 0;

-- sqlte: this fails, or inserts nothing
INSERT INTO "model_zip_te"
SELECT *
FROM (SELECT * FROM "model_zip_te" AS m LIMIT 1) AS c
WHERE CASE
  WHEN (  -- a check of zip_te
  SELECT COUNT(*)
  FROM (
  SELECT '' AS found
  FROM (
    SELECT COUNT(*) AS arrived, COUNT(s.kept) AS kept
    FROM (SELECT COALESCE('=' || CASE WHEN TYPEOF(t."zip") LIKE 'decimal%'
      THEN REGEXP_REPLACE(CAST(t."zip" AS VARCHAR), '[.]0*$|([.][0-9]*[1-9])0+$', '$1')
      WHEN TYPEOF(t."zip") IN ('real', 'double') AND REGEXP_LIKE(CAST(t."zip" AS VARCHAR),
      'E(-[1-4]|1?[0-7]|8|9)$')
      THEN REGEXP_REPLACE(CAST(CAST(CAST(CAST(t."zip" AS VARCHAR) AS DOUBLE) AS DECIMAL(38, 20)) AS VARCHAR),
      '[.]?0*$')
      WHEN TYPEOF(t."zip") = 'boolean' THEN CAST(CAST(CAST(t."zip" AS VARCHAR) = 'true' AS
      INTEGER) AS VARCHAR)
      WHEN TYPEOF(t."zip") LIKE 'timestamp%zone' THEN CAST(CAST(CAST(t."zip" AS VARCHAR) AS
      TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t."zip") LIKE 'timestamp%' THEN CAST(CAST(CAST(t."zip" AS VARCHAR) AS
      TIMESTAMP(12)) AS VARCHAR)
      ELSE CAST(t."zip" AS VARCHAR) END, '') AS key_1 FROM "new_events" AS t) AS a
    LEFT JOIN (
      SELECT DISTINCT COALESCE('=' || CASE WHEN TYPEOF(m."zip") LIKE 'decimal%'
      THEN REGEXP_REPLACE(CAST(m."zip" AS VARCHAR), '[.]0*$|([.][0-9]*[1-9])0+$', '$1')
      WHEN TYPEOF(m."zip") IN ('real', 'double') AND REGEXP_LIKE(CAST(m."zip" AS VARCHAR),
      'E(-[1-4]|1?[0-7]|8|9)$')
      THEN REGEXP_REPLACE(CAST(CAST(CAST(CAST(m."zip" AS VARCHAR) AS DOUBLE) AS DECIMAL(38, 20)) AS VARCHAR),
      '[.]?0*$')
      WHEN TYPEOF(m."zip") = 'boolean' THEN CAST(CAST(CAST(m."zip" AS VARCHAR) = 'true' AS
      INTEGER) AS VARCHAR)
      WHEN TYPEOF(m."zip") LIKE 'timestamp%zone' THEN CAST(CAST(CAST(m."zip" AS VARCHAR) AS
      TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(m."zip") LIKE 'timestamp%' THEN CAST(CAST(CAST(m."zip" AS VARCHAR) AS
      TIMESTAMP(12)) AS VARCHAR)
      ELSE CAST(m."zip" AS VARCHAR) END, '') AS key_1, 1 AS kept
      FROM "model_zip_te" AS m
      WHERE m.sqlte_count > 0 AND m.sqlte_batch = (SELECT CAST('sqlte: write ' || a.attempt || ' ' || 'day 2' AS VARCHAR) FROM (
    SELECT MAX(SUBSTRING(m.sqlte_batch, 14, 12)) AS attempt
    FROM "model_zip_te" AS m WHERE m.sqlte_count = 0 AND m.sqlte_batch LIKE 'sqlte: begun %' AND SUBSTRING(m.sqlte_batch, 27, 255) = 'day 2'
  ) AS a)
    ) AS s ON a.key_1 = s.key_1
  ) AS c
  WHERE c.kept < c.arrived AND c.arrived = (SELECT COALESCE(SUM(m.sqlte_count), 0) FROM "model_zip_te" AS m WHERE m.sqlte_batch = (SELECT CAST('sqlte: write ' || a.attempt || ' ' || 'day 2' AS VARCHAR) FROM (
    SELECT MAX(SUBSTRING(m.sqlte_batch, 14, 12)) AS attempt
    FROM "model_zip_te" AS m WHERE m.sqlte_count = 0 AND m.sqlte_batch LIKE 'sqlte: begun %' AND SUBSTRING(m.sqlte_batch, 27, 255) = 'day 2'
  ) AS a))
  ) AS g
    ) > 0
  THEN FAIL('sqlte: zip_te: a column of model_zip_te is too narrow for a category, or other rows have this batch name; widen it')
  ELSE 0
END = 1;

-- sqlte: this fails, or inserts nothing
INSERT INTO "model_zip_te"
SELECT *
FROM (SELECT * FROM "model_zip_te" AS m LIMIT 1) AS c
WHERE CASE
  WHEN (  -- a check of batch
  SELECT COUNT(*)
  FROM (
  SELECT '' AS found
  FROM (
    SELECT COUNT(*) AS writes FROM "model_zip_te" AS m WHERE m.sqlte_count = 0 AND m.sqlte_batch LIKE 'sqlte: write %' AND m.sqlte_batch = (SELECT CAST('sqlte: write ' || a.attempt || ' ' || 'day 2' AS VARCHAR) FROM (
    SELECT MAX(SUBSTRING(m.sqlte_batch, 14, 12)) AS attempt
    FROM "model_zip_te" AS m WHERE m.sqlte_count = 0 AND m.sqlte_batch LIKE 'sqlte: begun %' AND SUBSTRING(m.sqlte_batch, 27, 255) = 'day 2'
  ) AS a)
  ) AS c
  WHERE c.writes > 1
  ) AS g
    ) > 0
  THEN FAIL('sqlte: batch: another session is writing it; run this again when that has ended')
  ELSE 0
END = 1;

-- sqlte: the attempt is complete
INSERT INTO "model_zip_te"
SELECT
    CAST('sqlte: final ' || a.attempt || ' ' || 'day 2' AS VARCHAR) AS sqlte_batch,
    NULL AS "zip",
    CAST(0 AS BIGINT) AS sqlte_count,
    CAST(0 AS DOUBLE) AS sqlte_n,
    CAST(0 AS DOUBLE) AS sqlte_s,
    CAST(0 AS DOUBLE) AS sqlte_within
FROM (
    SELECT MAX(SUBSTRING(m.sqlte_batch, 14, 12)) AS attempt
    FROM "model_zip_te" AS m WHERE m.sqlte_count = 0 AND m.sqlte_batch LIKE 'sqlte: begun %' AND SUBSTRING(m.sqlte_batch, 27, 255) = 'day 2'
  ) AS a;

-- apply
-- sqlte: new rows with their encodings, from all training rows
--   zip_te: the mean of spend by zip, smoothing auto
-- The mean is (sum + smoothing x prior) / (n + smoothing). A category with no visible row gets the prior.
-- A _key column is the category in an exact form: text byte for byte whatever its collation, numbers by value. NULL is one too.
WITH sqlte_kinds AS (  -- a check: is a category of one kind, such as text, in one input and not in the other
  SELECT CASE WHEN k1.sqlte_zip_key <> s.sqlte_zip_key THEN 1 ELSE 0 END AS differ
  FROM (
    SELECT
    MAX(CASE WHEN t."zip" IS NOT NULL THEN
      CASE WHEN REGEXP_LIKE(TYPEOF(t."zip"), '^(varchar|char|uuid)') THEN 'text'
      WHEN REGEXP_LIKE(TYPEOF(t."zip"), '^(boolean|[a-z]*int$|integer|real|double|decimal)') THEN 'number'
      ELSE REGEXP_REPLACE(TYPEOF(t."zip"), '[(][0-9]+[)]') END
    END) AS sqlte_zip_key
    FROM "new_events" AS t
  ) AS s
  CROSS JOIN (
    SELECT
    MAX(CASE WHEN t."zip" IS NOT NULL THEN
      CASE WHEN REGEXP_LIKE(TYPEOF(t."zip"), '^(varchar|char|uuid)') THEN 'text'
      WHEN REGEXP_LIKE(TYPEOF(t."zip"), '^(boolean|[a-z]*int$|integer|real|double|decimal)') THEN 'number'
      ELSE REGEXP_REPLACE(TYPEOF(t."zip"), '[(][0-9]+[)]') END
    END) AS sqlte_zip_key
    FROM "model_zip_te" AS t
  ) AS k1
),
sqlte_zip_te_stored AS (  -- the stored sums: n is the training weight, s the sum of the target
  SELECT
    COALESCE('=' || CASE WHEN TYPEOF(t."zip") LIKE 'decimal%'
      THEN REGEXP_REPLACE(CAST(t."zip" AS VARCHAR), '[.]0*$|([.][0-9]*[1-9])0+$', '$1')
      WHEN TYPEOF(t."zip") IN ('real', 'double') AND REGEXP_LIKE(CAST(t."zip" AS VARCHAR),
      'E(-[1-4]|1?[0-7]|8|9)$')
      THEN REGEXP_REPLACE(CAST(CAST(CAST(CAST(t."zip" AS VARCHAR) AS DOUBLE) AS DECIMAL(38, 20)) AS VARCHAR),
      '[.]?0*$')
      WHEN TYPEOF(t."zip") = 'boolean' THEN CAST(CAST(CAST(t."zip" AS VARCHAR) = 'true' AS
      INTEGER) AS VARCHAR)
      WHEN TYPEOF(t."zip") LIKE 'timestamp%zone' THEN CAST(CAST(CAST(t."zip" AS VARCHAR) AS
      TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t."zip") LIKE 'timestamp%' THEN CAST(CAST(CAST(t."zip" AS VARCHAR) AS
      TIMESTAMP(12)) AS VARCHAR)
      ELSE CAST(t."zip" AS VARCHAR) END, '') AS sqlte_zip_key,
    t.sqlte_n,
    t.sqlte_s,
    t.sqlte_within
  FROM (
    SELECT
      CASE WHEN r.sqlte_batch LIKE 'sqlte: write %' THEN SUBSTRING(r.sqlte_batch, 27, 255) ELSE r.sqlte_batch END AS sqlte_batch,
      r.sqlte_batch AS sqlte_stored_as,
      r."zip",
      r.sqlte_count,
      r.sqlte_n,
      r.sqlte_s,
      r.sqlte_within
    FROM "model_zip_te" AS r
    LEFT JOIN (
      SELECT a.batch AS batch, MAX(a.attempt) AS latest
      FROM (
        SELECT n.batch AS batch, n.attempt AS attempt
        FROM (
          SELECT
            SUBSTRING(m.sqlte_batch, 27, 255) AS batch, SUBSTRING(m.sqlte_batch, 14, 12) AS attempt,
            CASE WHEN m.sqlte_batch LIKE 'sqlte: write %' THEN 1 ELSE 0 END AS writes
          FROM "model_zip_te" AS m WHERE m.sqlte_count = 0 AND m.sqlte_batch LIKE 'sqlte: %'
            AND (m.sqlte_batch LIKE 'sqlte: write %' OR m.sqlte_batch LIKE 'sqlte: final %')
        ) AS n
        GROUP BY n.batch, n.attempt
        HAVING SUM(n.writes) = 1 AND MIN(n.writes) = 0
      ) AS a
      GROUP BY a.batch
    ) AS w ON w.batch = CASE WHEN r.sqlte_batch LIKE 'sqlte: write %' THEN SUBSTRING(r.sqlte_batch, 27, 255) ELSE r.sqlte_batch END
    WHERE COALESCE(w.latest, '') = CASE WHEN r.sqlte_batch LIKE 'sqlte: write %' THEN SUBSTRING(r.sqlte_batch, 14, 12) ELSE '' END
  ) AS t
),
sqlte_zip_te_centre AS (  -- a value near the targets, to take squares about, it cancels out
  SELECT
    CASE
      WHEN MIN(r.sqlte_s / NULLIF(r.sqlte_n, 0)) > 0 THEN MIN(r.sqlte_s / NULLIF(r.sqlte_n, 0))
      WHEN MAX(r.sqlte_s / NULLIF(r.sqlte_n, 0)) < 0 THEN MAX(r.sqlte_s / NULLIF(r.sqlte_n, 0))
      ELSE 0
    END AS centre
  FROM sqlte_zip_te_stored AS r
),
sqlte_zip_te_centred AS (  -- the rows, with their distance from the centre and its square
  SELECT
    *,
    r.sqlte_s - z.centre * r.sqlte_n AS sqlte_lift,
    r.sqlte_within + COALESCE(POWER(r.sqlte_s - z.centre * r.sqlte_n, 2) / NULLIF(r.sqlte_n, 0), 0) AS sqlte_squares
  FROM sqlte_zip_te_stored AS r
  CROSS JOIN sqlte_zip_te_centre AS z
),
sqlte_zip_te_visible AS (  -- the sums of all rows
  SELECT
    SUM(r.sqlte_n) AS visible_n,
    SUM(r.sqlte_s) AS visible_sum
  FROM sqlte_zip_te_centred AS r
  WHERE r.sqlte_n > 0
),
sqlte_zip_te_priors AS (  -- what all categories share: the figures of all visible rows
  SELECT
    c.visible_sum / NULLIF(c.visible_n, 0) AS prior_mean
  FROM sqlte_zip_te_visible AS c
),
sqlte_zip_visible AS (  -- the sums of each category
  SELECT
    r.sqlte_zip_key,
    SUM(r.sqlte_n) AS visible_n,
    SUM(r.sqlte_s) AS visible_sum,
    SUM(r.sqlte_lift) AS visible_lift,
    SUM(r.sqlte_squares) AS visible_squares
  FROM sqlte_zip_te_centred AS r
  WHERE r.sqlte_n > 0
  GROUP BY r.sqlte_zip_key
),
sqlte_zip_across AS (  -- sums across all categories
  SELECT
    *,
    SUM(CASE WHEN c.visible_n > 0 THEN 1 ELSE 0 END) OVER () AS across_categories,
    SUM(c.visible_n) OVER () AS across_n,
    SUM(POWER(CAST(c.visible_n AS DOUBLE), 2)) OVER () AS across_squared_n,
    SUM(c.visible_lift) OVER () AS across_lift,
    SUM(c.visible_squares) OVER () AS across_squares,
    SUM(COALESCE(POWER(c.visible_lift, 2) / NULLIF(c.visible_n, 0), 0)) OVER () AS across_explained,
    SUM(c.visible_squares) OVER () AS across_magnitude
  FROM sqlte_zip_visible AS c
),
sqlte_zip_within AS (  -- the variance within categories
  SELECT
    *,
    CASE
      WHEN c.across_squares > c.across_explained
      THEN (c.across_squares - c.across_explained) / NULLIF(c.across_n - c.across_categories, 0)
      ELSE 0
    END AS within_variance
  FROM sqlte_zip_across AS c
),
sqlte_zip_between AS (  -- the variance between categories, less what rounding error could account for
  SELECT
    *,
    (
      c.across_explained - COALESCE(POWER(c.across_lift, 2) / NULLIF(c.across_n, 0), 0)
      - (c.across_categories - 1) * c.within_variance
      - 1e-13 * c.across_magnitude
    ) / NULLIF(c.across_n - c.across_squared_n / NULLIF(c.across_n, 0), 0) AS between_variance
  FROM sqlte_zip_within AS c
),
sqlte_zip_smoothing AS (  -- the automatic m, NULL where the categories do not differ, so that all get the prior
  SELECT
    *,
    CASE
      WHEN c.across_categories >= 2 AND c.across_n > c.across_categories + 1e-9 AND c.between_variance > 0
      THEN c.within_variance / c.between_variance
    END AS auto_smoothing
  FROM sqlte_zip_between AS c
)
SELECT
  t.*,
  CASE
    WHEN v1.visible_n > 0 AND v1.auto_smoothing IS NOT NULL
    THEN (v1.visible_sum + v1.auto_smoothing * overall.prior_mean) / (v1.visible_n + v1.auto_smoothing)
    ELSE overall.prior_mean
  END AS "zip_te"
FROM "new_events" AS t
CROSS JOIN sqlte_zip_te_priors AS overall
LEFT JOIN sqlte_zip_smoothing AS v1
  ON v1.sqlte_zip_key = COALESCE('=' || CASE WHEN TYPEOF(t."zip") LIKE 'decimal%'
      THEN REGEXP_REPLACE(CAST(t."zip" AS VARCHAR), '[.]0*$|([.][0-9]*[1-9])0+$', '$1')
      WHEN TYPEOF(t."zip") IN ('real', 'double') AND REGEXP_LIKE(CAST(t."zip" AS VARCHAR),
      'E(-[1-4]|1?[0-7]|8|9)$')
      THEN REGEXP_REPLACE(CAST(CAST(CAST(CAST(t."zip" AS VARCHAR) AS DOUBLE) AS DECIMAL(38, 20)) AS VARCHAR),
      '[.]?0*$')
      WHEN TYPEOF(t."zip") = 'boolean' THEN CAST(CAST(CAST(t."zip" AS VARCHAR) = 'true' AS
      INTEGER) AS VARCHAR)
      WHEN TYPEOF(t."zip") LIKE 'timestamp%zone' THEN CAST(CAST(CAST(t."zip" AS VARCHAR) AS
      TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)
      WHEN TYPEOF(t."zip") LIKE 'timestamp%' THEN CAST(CAST(CAST(t."zip" AS VARCHAR) AS
      TIMESTAMP(12)) AS VARCHAR)
      ELSE CAST(t."zip" AS VARCHAR) END, '')
WHERE CASE
    WHEN (  -- a check of settings
  SELECT CASE
    WHEN COUNT(*) > 0 THEN FAIL('sqlte: settings: the stored sums were made with another value (' || 
      COALESCE(MAX(CASE WHEN g.found LIKE 'time %' OR g.found LIKE 'step %' THEN g.found END), MAX(g.found)) || 
      '); use that, or make new sums')
    ELSE COUNT(*)
  END
  FROM (
  SELECT SUBSTRING(m.sqlte_batch, 12, 99) AS found
  FROM "model_zip_te" AS m WHERE m.sqlte_count = 0 AND m.sqlte_batch LIKE 'sqlte: set %' AND m.sqlte_batch NOT IN (
    'sqlte: set target = spend', 'sqlte: set positive off', 'sqlte: set classes off',
    'sqlte: set weight = w', 'sqlte: set trials off', 'sqlte: set train_where = month <= 9',
    'sqlte: set time off', 'sqlte: set columns = zip', 'sqlte: set bins off'
  )
  ) AS g
    ) > 0
    THEN FAIL('sqlte: settings: the stored sums were made with another value; use that, or make new sums')
    ELSE 1
  END = 1
  AND CASE
    WHEN (SELECT k.differ FROM sqlte_kinds AS k) = 1
    THEN FAIL('sqlte: a category or the time differs in type between the inputs, so cast it to one')
    ELSE 1
  END = 1;
