{#- `suggest`: the rows that it works on, and the small summaries of them that it reads. The encodings themselves come
    from `encode` and `mapping`. `s` is the sample, as `Sample.plan` in sqlte/suggesting/sample.py describes it. -#}

{#- The training rows under names of ours. `p.carried` holds each one's name and SQL. `p.share` of the keys are kept,
    in millionths, or the rows from the time `p.since` on. -#}
{% macro suggest_rows_query(p) -%}
SELECT
  {%- for name, sql in p.carried %}
  {{ sql }} AS {{ name }},
  {%- endfor %}
  {%- if p.time %}
  {{ p.moment }} AS sample_moment,
  {%- else %}
  {{ sqlte.fold_number(p, p) }} AS sample_fold,
  {%- endif %}
  {{ sqlte.label(p, p) }} AS sample_label
FROM {{ p.source }} AS t
WHERE {{ sqlte.is_training(p, p) }}
  {%- if p.share is not none %}
  {#- Another seed, or the sample would favour some folds. #}
  AND COALESCE({{ sqlte.fill(p.d.mod, [sqlte.key_hash(p.d, p.key, p.key_type, p.seed % 1000000 + 1), '1000000']) }}, 0) < {{ p.share }}
  {%- endif %}
  {%- if p.since is not none %}
  AND {{ p.moment }} >= {{ sqlte.number(p.d, p.since) }}
  {%- endif %}
{%- endmacro %}


{#- The time from which there are `s.wanted` rows and `s.times` different times; the latest time; and how long the
    labels of those rows took to be known. -#}
{% macro suggest_since_query(s) -%}
SELECT MIN(c.moment) AS since, MAX(c.moment) AS latest, AVG(c.waited) AS mean_wait
FROM (
  SELECT
    r.sample_moment AS moment,
    {{ 'AVG(' ~ sqlte.fill(s.d.timeline, ['r.sample_known_at']) ~ ' - r.sample_moment)' if s.known_at else 0 }} AS waited,
    SUM(COUNT(*)) OVER (ORDER BY r.sample_moment DESC ROWS UNBOUNDED PRECEDING) - COUNT(*) AS later,
    ROW_NUMBER() OVER (ORDER BY r.sample_moment DESC) AS place
  FROM {{ s.relation }} AS r
  WHERE r.sample_moment IS NOT NULL
  GROUP BY r.sample_moment
) AS c
WHERE c.later < {{ s.wanted }} OR c.place <= {{ s.times }}
{%- endmacro %}


{#- What row `r` counts for. -#}
{% macro suggest_weight(s) -%}
  {%- set factors = [] -%}
  {%- for name in s.amounts %}{% do factors.append(s.d.double.format('r.sample_' ~ name)) %}{% endfor -%}
  {{ factors | join(' * ') or s.d.double.format(1) }}
{%- endmacro %}


{#- What is predicted for row `r`: its target, its share of successes, or whether it is of the class at `position`. -#}
{% macro suggest_outcome(s, position) -%}
  {%- if s.classes -%}
    {{ s.d.double.format('CASE WHEN r.sample_label = ' ~ (position + 1) ~ ' THEN 1 ELSE 0 END') }}
  {%- elif 'trials' in s.amounts -%}
    (r.sample_label / {{ s.d.double.format('r.sample_trials') }})
  {%- else -%}
    r.sample_label
  {%- endif -%}
{%- endmacro %}


{#- `within` is the squared error between the trials of single rows, which no feature can lower. -#}
{% macro suggest_outcome_query(s) -%}
{%- set weight, outcome = sqlte.suggest_weight(s), sqlte.suggest_outcome(s, s.position) -%}
SELECT
  {{ s.d.count }}(*) AS sample_rows,
  SUM({{ weight }}) AS total_weight,
  SUM({{ weight }} * {{ outcome }}) AS total,
  MIN({{ outcome }}) AS lowest,
  MAX({{ outcome }}) AS highest,
  MAX(CASE WHEN {{ outcome }} IN (0, 1) THEN 0 ELSE 1 END) AS not_binary,
  {{ 'SUM(' ~ weight ~ ' * ' ~ outcome ~ ' * (1 - ' ~ outcome ~ '))' if 'trials' in s.amounts else 0 }} AS within_rows
FROM {{ s.relation }} AS r
{%- endmacro %}


{% macro suggest_levels_query(s) -%}
SELECT
  {%- for name in s.names %}
  {#- Where the key of NULL is NULL, it has to be counted apart. #}
  {%- set key = s.d.key.format('r.' ~ name) %}
  COUNT(DISTINCT {{ key }}) + MAX(CASE WHEN {{ key }} IS NULL THEN 1 ELSE 0 END) AS levels_{{ loop.index }}{{ ',' if not loop.last }}
  {%- endfor %}
FROM {{ s.relation }} AS r
{%- endmacro %}


{#- For each number, whether it differs from the target in any row. -#}
{% macro suggest_differing_query(s) -%}
SELECT
  {%- for name in s.names %}
  MAX(CASE WHEN {{ s.d.double.format('r.' ~ name) }} = r.sample_label THEN 0 ELSE 1 END) AS differs_{{ loop.index }}{{ ',' if not loop.last }}
  {%- endfor %}
FROM {{ s.relation }} AS r
{%- endmacro %}


{#- The lowest value in each hundredth of the rows. Equal values stay together, in the hundredth of their middle. -#}
{% macro suggest_percentiles_query(s) -%}
{%- set value = s.d.double.format('r.' ~ s.name) -%}
SELECT h.hundredth AS hundredth, MIN(h.amount) AS lowest
FROM (
  SELECT
    c.amount AS amount,
    FLOOR(100 * (SUM(c.n) OVER (ORDER BY c.amount ROWS UNBOUNDED PRECEDING) - c.n / 2) / SUM(c.n) OVER ()) AS hundredth
  FROM (
    SELECT {{ value }} AS amount, {{ s.d.double.format('COUNT(*)') }} AS n
    FROM {{ s.relation }} AS r
    WHERE {{ sqlte.is_finite(s.d, 'r.' ~ s.name) }}
    GROUP BY {{ value }}
  ) AS c
) AS h
GROUP BY h.hundredth
{%- endmacro %}


{#- One factor of a product, for row `r` of the encoded sample. Whatever is in the target's unit is brought to about
    the size of 1 around 0, so that products neither overflow nor cancel. Without a value, a row is taken as average. -#}
{% macro suggest_factor(s, factor) -%}
  {%- set centre, scale = sqlte.number(s.d, s.centres[factor.position]), sqlte.number(s.d, s.scales[factor.position]) -%}
  {%- set value = sqlte.suggest_outcome(s, factor.position) if factor.kind == 'outcome' else 'r.' ~ factor.column -%}
  {%- if factor.kind == 'weight' -%}
    {{ sqlte.suggest_weight(s) }}
  {%- elif factor.kind in ('outcome', 'mean') -%}
    COALESCE(({{ value }} - {{ centre }}) / {{ scale }}, 0)
  {%- elif factor.kind == 'valued' -%}
    CASE WHEN {{ value }} IS NULL THEN 0 ELSE 1 END
  {%- elif factor.kind == 'std' -%}
    COALESCE({{ value }} / {{ scale }}, 0)
  {%- elif factor.kind == 'count' -%}
    {{ s.d.ln }}(1 + {{ s.d.double.format(value) }})
  {%- else -%}
    {{ value }}
  {%- endif -%}
{%- endmacro %}


{#- Each of `s.products` lists positions in `s.factors`. With `s.pairs`, positions in `s.products`, those are summed for
    each key first. The rows are those of `s.relation`, or with `s.encoding` what that plan encodes. -#}
{% macro suggest_products_query(s) %}
  {% set p = s.get('encoding') %}
  {% set relation = sqlte.step(p, 'sqlte_encoded', 'the sample with its values', sqlte.encode_select(p), []) if p else s.relation %}
  {% set select -%}
SELECT
  {%- for product in s.products %}
  SUM({% for position in product %}{{ ' * ' if not loop.first }}x.x{{ position }}{% else %}{{ s.d.double.format(1) }}{% endfor %}) AS p{{ loop.index0 }}{{ ',' if not loop.last }}
  {%- endfor %}
FROM (
  SELECT
    {%- for factor in s.factors %}
    {{ sqlte.suggest_factor(s, factor) }} AS x{{ loop.index0 }},
    {%- endfor %}
    {{ 'r.sample_key' if s.pairs else 0 }} AS unit
  FROM {{ relation }} AS r
) AS x
  {%- endset %}
  {% set by_key -%}
SELECT
  {%- for first, second in s.pairs %}
  SUM(k.p{{ first }} * k.p{{ second }}) AS q{{ loop.index0 }}{{ ',' if not loop.last }}
  {%- endfor %}
FROM (
{{ select }}
GROUP BY x.unit
) AS k
  {%- endset %}
  {% set last = by_key if s.pairs else select %}
  {{ return(sqlte.whole_statement(p, last) if p else last) }}
{% endmacro %}


{#- The `s.wanted` largest categories of the plan `s.mapping`. The first of `s.names` is the category's. -#}
{% macro suggest_largest_query(s) %}
  {% set p = s.mapping %}
  {% set mapping = sqlte.step(p, 'sqlte_mapping', 'the value of each category', sqlte.mapping_select(p), []) %}
  {% set select -%}
SELECT {% for name in s.names %}c.{{ name }} AS {{ name }}{{ ', ' if not loop.last }}{% endfor %}
FROM (
  SELECT m.*, ROW_NUMBER() OVER (ORDER BY m.{{ s.names[1] }} DESC, {{ s.d.key.format('m.' ~ s.names[0]) }}) AS place
  FROM {{ mapping }} AS m
) AS c
WHERE c.place <= {{ s.wanted }}
  {%- endset %}
  {{ return(sqlte.whole_statement(p, select)) }}
{% endmacro %}
