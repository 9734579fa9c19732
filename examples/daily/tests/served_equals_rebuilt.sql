-- The orders whose served values differ from those that a rebuild from all history gives them.
WITH rebuilt AS ({{ sqlte.target_encode(ref('orders'), **var('returns')) }})
SELECT id
FROM {{ ref('order_features') }} AS served
FULL JOIN rebuilt USING (id)
WHERE served.id IS NULL OR rebuilt.id IS NULL
{%- for name in ['shop_te', 'shop_te_7d', 'shop_count', 'shop_count_7d', 'country_te_hl5d'] %}
  OR ABS(COALESCE(served.{{ name }}, -1) - COALESCE(rebuilt.{{ name }}, -1)) > 1e-9
{%- endfor %}
