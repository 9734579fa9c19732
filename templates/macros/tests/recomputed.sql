{#- A sample of the model's values equals a plain recomputation: each sampled row is paired with every row that it may
    see. It shares none of the encoder's sums or formulas, and knows the methods mean and woe. Takes the model's
    settings, and `categories`, how many of each feature to sample; returns the values that differ. -#}
{% test recomputed(model, categories=5, settings={}) %}
  {#- While dbt parses a test, it has only the macros that are called by a literal name. -#}
  {%- if not execute %}{{ return('') }}{% endif -%}
  {%- set p = sqlte.plan('encode', model, dict(settings, **kwargs)) -%}
  {%- do sqlte.whole_number(categories, 'categories', 1, 10000) -%}
  {%- do sqlte.prepare(p, 'encode') -%}
  {%- set features = p.features | selectattr('method', 'in', ['mean', 'woe']) | list -%}
  {%- do sqlte.expect(features, 'method', none, 'a feature of method mean or woe, which are all that recomputed knows') -%}
  {%- set selects = [] -%}
  {%- set steps -%}
    {%- for f in features %}{% for output in f.outputs -%}
      {%- set name = 'sqlte_check' ~ selects | length -%}
      {{- sqlte.sampled_rows(p, f, output, loop.index, name, categories) }}
      {{- sqlte.plain_sums(p, f, name) }}
      {%- set select -%}
SELECT {{ p.d.text.format(sqlte.string_literal(p.d, output)) }} AS feature, e.probe, e.got, e.wanted
FROM (SELECT c.probe, c.got, c.slack, {{ sqlte.plain_value(p, f) }} AS wanted FROM {{ name }}_sums AS c) AS e
WHERE CASE WHEN ABS(e.got - e.wanted) <= e.slack OR e.got IS NULL AND e.wanted IS NULL THEN 0 ELSE 1 END = 1
      {%- endset -%}
      {%- do selects.append(select) -%}
    {%- endfor %}{% endfor -%}
  {%- endset %}
WITH{{ steps }}
sqlte_differences AS (
{{ selects | join('\nUNION ALL\n') }}
)
SELECT * FROM sqlte_differences
{% endtest %}


{#- The rows as a count `n` of outcomes with mean `y`, and up to six different ones from evenly spaced categories. -#}
{% macro sampled_rows(p, f, output, position, name, categories) %}
{%- set d, keys = p.d, [] %}
{%- for _ in f.levels[-1] %}{% do keys.append('k' ~ loop.index) %}{% endfor %}
{%- set trials = d.double.format(p.trials or 1) %}
{%- set y = sqlte.label(dict(p, labels=p.labels[position - 1:position]), p) %}
{%- set slot = ['slot'] if p.holdout != 'loo' else ['n', 'y'] %}
{{ name }}_rows AS (
  SELECT
    {%- for column in f.levels[-1] %}
    {{ sqlte.category_key(p, column, column.sql) }} AS k{{ loop.index }},
    {%- endfor %}
    {%- if p.time %}
    {{ sqlte.stepped(p, sqlte.instant(p, p.time)) }} AS slot,
    {{ sqlte.known(p, sqlte.instants(p)) }} AS known,
    {%- elif p.holdout == 'kfold' %}
    {{ sqlte.kfold_slots(p, p)[0].sql }} AS slot,
    {%- endif %}
    CASE WHEN {{ sqlte.is_training(p, p) }} THEN {{ d.double.format(p.weight or 1) }} * {{ trials }} ELSE 0 END AS n,
    CASE WHEN {{ sqlte.is_training(p, p) }} THEN {{ d.double.format(y) }} / {{ trials }} ELSE 0 END AS y,
    t.{{ sqlte.identifier(d, output) }} AS got
  FROM {{ p.source }} AS t
),
{{ name }}_scale AS (
  SELECT AVG(r.y) AS middle, 1e-9 * (1 + MAX(r.y) - MIN(r.y)) + 1e-13 * MAX(ABS(r.y)) AS slack
  FROM {{ name }}_rows AS r
  WHERE r.n > 0
),
{{ name }}_ranked AS (
  SELECT
    *,
    DENSE_RANK() OVER (ORDER BY {{ sqlte.qualified('u', keys) }}) AS category,
    ROW_NUMBER() OVER (ORDER BY {{ sqlte.qualified('u', keys + slot) }}, u.got) AS probe,
    ROW_NUMBER() OVER (PARTITION BY {{ sqlte.qualified('u', keys) }} ORDER BY {{ sqlte.qualified('u', slot) }}, u.got) AS place,
    COUNT(*) OVER (PARTITION BY {{ sqlte.qualified('u', keys) }}) AS places
  FROM (SELECT DISTINCT {{ sqlte.qualified('r', keys + slot) }}, r.got FROM {{ name }}_rows AS r) AS u
),
{{ name }}_probes AS (
  SELECT q.*
  FROM {{ name }}_ranked AS q
  CROSS JOIN (SELECT MAX(k.category) AS total FROM {{ name }}_ranked AS k) AS a
  WHERE {{ d.mod.format('((q.category - 1) * ' ~ categories ~ ')', 'a.total') }} < {{ categories }}
    AND {{ d.mod.format('((q.place - 1) * 6)', 'q.places') }} < 6
),
{%- endmacro %}


{#- For each sampled row: the sums of each category that it sees, then its own, its parents' and the overall ones. -#}
{% macro plain_sums(p, f, name) %}
{%- set width, matches = f.levels[-1] | length, [] %}
{%- for level in f.levels %}
  {%- set same = [] %}
  {%- for i in range(width - level | length + 1, width + 1) %}{% do same.append(p.d.same.format('r.k' ~ i, 'q.k' ~ i)) %}{% endfor %}
  {%- do matches.append('MAX(CASE WHEN ' ~ same | join(' AND ') ~ ' THEN 1 ELSE 0 END)') %}
{%- endfor %}
{%- set loo = p.holdout == 'loo' %}
{%- set kept = 'kept' if f.half_life else 'n' %}
{%- set kept_lift = 'kept_lift' if f.half_life else 'lift' %}
{{ name }}_seen AS (
  SELECT
    q.probe AS probe,
    {%- for match in matches %}
    {{ match }} AS in_level{{ loop.index }},
    {%- endfor %}
    COUNT(*){{ ' - ' ~ matches[-1] ~ ' * MAX(CASE WHEN q.n > 0 THEN 1 ELSE 0 END)' if loo }} AS members,
    SUM(r.n){{ ' - ' ~ matches[-1] ~ ' * MAX(q.n)' if loo }} AS n,
    SUM(r.n * (r.y - z.middle)){{ ' - ' ~ matches[-1] ~ ' * MAX(q.n * (q.y - z.middle))' if loo }} AS lift,
    {%- if f.half_life %}
    {%- set age = p.d.double.format('q.slot - r.known') ~ ' / ' ~ sqlte.duration(p, f.half_life) %}
    {%- set left = 'CASE WHEN ' ~ age ~ ' < 500 THEN EXP(-' ~ p.d.ln ~ '(' ~ p.d.double.format(2) ~ ') * ' ~ age ~ ') ELSE 0 END' %}
    SUM(r.n * {{ left }}) AS kept,
    SUM(r.n * {{ left }} * (r.y - z.middle)) AS kept_lift,
    {%- endif %}
    SUM(r.n * ((r.y - z.middle) * (r.y - z.middle){{ ' + r.y * (1 - r.y)' if p.trials }}))
    {%- if loo %}
      - {{ matches[-1] }} * MAX(q.n * ((q.y - z.middle) * (q.y - z.middle){{ ' + q.y * (1 - q.y)' if p.trials }}))
    {%- endif %} AS squares
  FROM {{ name }}_probes AS q
  CROSS JOIN {{ name }}_rows AS r
  CROSS JOIN {{ name }}_scale AS z
  WHERE r.n > 0
    {%- if p.time %} AND r.known < q.slot{{ ' AND r.known >= q.slot - ' ~ sqlte.duration(p, f.window) if f.window }}
    {%- elif not loo %} AND r.slot <> q.slot{% endif %}
  GROUP BY q.probe{% for i in range(width) %}, r.k{{ i + 1 }}{% endfor %}
),
{{ name }}_sums AS (
  SELECT
    q.probe AS probe, MAX(q.got) AS got, MAX(z.slack) AS slack, MAX(z.middle) AS middle,
    {%- for _ in matches %}
    SUM(s.in_level{{ loop.index }} * s.{{ kept }}) AS n{{ loop.index }},
    MAX(z.middle) + SUM(s.in_level{{ loop.index }} * s.{{ kept_lift }}) / NULLIF(SUM(s.in_level{{ loop.index }} * s.{{ kept }}), 0) AS mean{{ loop.index }},
    {%- endfor %}
    SUM(s.n) AS total,
    MAX(z.middle) + SUM(s.lift) / NULLIF(SUM(s.n), 0) AS grand,
    COUNT(s.n) AS k,
    SUM(s.squares - s.lift * s.lift / NULLIF(s.n, 0)) AS inside,
    SUM(s.lift * s.lift / NULLIF(s.n, 0)) - SUM(s.lift) * SUM(s.lift) / NULLIF(SUM(s.n), 0) AS across,
    SUM(s.n * s.n) AS sizes
  FROM {{ name }}_probes AS q
  CROSS JOIN {{ name }}_scale AS z
  LEFT JOIN (SELECT * FROM {{ name }}_seen AS v WHERE v.members > 0) AS s ON s.probe = q.probe
  GROUP BY q.probe
),
{%- endmacro %}


{% macro plain_value(p, f) -%}
  {%- set chain = namespace(value='c.grand' if f.prior is none else sqlte.double(p.d, f.prior)) -%}
  {%- if f.method == 'woe' -%}
    {%- set a = sqlte.number(p.d, f.smoothing) -%}
    CASE WHEN c.n1 > 0 THEN
      {{ p.d.ln }}(c.n1 * c.mean1 + {{ a }}) - {{ p.d.ln }}(c.n1 * (1 - c.mean1) + {{ a }})
      - {{ p.d.ln }}(c.total * c.grand + {{ a }} * c.k) + {{ p.d.ln }}(c.total * (1 - c.grand) + {{ a }} * c.k)
    ELSE 0 END
  {%- elif f.smoothing == 'auto' -%}
    {%- set noise = '(c.inside / NULLIF(c.total - c.k, 0))' -%}
    {%- set signal = '((c.across - (c.k - 1) * ' ~ noise ~ ') / NULLIF(c.total - c.sizes / c.total, 0))' -%}
    CASE WHEN c.n1 > 0 AND c.k > 1 AND c.total > c.k AND {{ signal }} > c.slack * c.slack
      THEN {{ chain.value }} + (c.mean1 - {{ chain.value }}) * {{ signal }} / ({{ signal }} + {{ noise }} / c.n1)
      ELSE {{ chain.value }}
    END
  {%- else -%}
    {%- for _ in f.levels -%}
      {%- set n = 'c.n' ~ loop.index -%}
      {%- set pull = '(c.mean' ~ loop.index ~ ' - ' ~ chain.value ~ ') * ' ~ n ~ ' / NULLIF(' ~ n ~ ' + ' ~ sqlte.number(p.d, f.smoothing) ~ ', 0)' -%}
      {%- set chain.value = '(' ~ chain.value ~ ' + COALESCE(' ~ pull ~ ', 0))' -%}
    {%- endfor -%}
    {{ chain.value }}
  {%- endif -%}
{%- endmacro %}
