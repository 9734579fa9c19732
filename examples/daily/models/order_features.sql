{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='day') }}
WITH new_orders AS (
  SELECT id, day, ordered_at, shop, country
  FROM {{ ref('orders') }}
  {% if is_incremental() %}WHERE day >= DATE '{{ var("redo", var("today")) }}'{% endif %}
),
scored AS ({{ sqlte.target_apply('new_orders', sums=ref('order_sums'), **var('returns')) }})
SELECT * FROM scored
