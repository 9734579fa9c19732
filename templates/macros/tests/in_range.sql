{#- Every encoding is finite, and a mean is within the range of the labels. Only a row that sees nothing may be NULL,
    which `time` allows. Takes the model's settings; returns the rows that fail. -#}
{% test in_range(model, settings={}) %}
  {#- While dbt parses a test, it has only the macros that are called by a literal name. -#}
  {%- if not execute %}{{ return('') }}{% endif -%}
  {%- set p = sqlte.plan('check', model, dict(settings, **kwargs)) -%}
  {%- set d, wrong = p.d, [] -%}
  {%- for f in p.features -%}
    {%- set low, high = sqlte.bounds(p, f) -%}
    {%- for output in f.outputs -%}
      {%- set value = 't.' ~ sqlte.identifier(d, output) -%}
      {%- do wrong.append('NOT (' ~ value ~ ' BETWEEN ' ~ low ~ ' AND ' ~ high ~ ')') -%}
      {%- if not p.time or f.prior is not none or sqlte.methods()[f.method].empty is not none -%}
        {%- do wrong.append(value ~ ' IS NULL') -%}
      {%- endif -%}
    {%- endfor -%}
  {%- endfor -%}
  {%- set y = 'CASE WHEN ' ~ sqlte.is_training(p, p) ~ ' THEN ' ~ d.double.format(p.target) ~ ' END' %}
SELECT t.*
FROM {{ p.source }} AS t
CROSS JOIN (
  {%- if p.labels or p.trials %}
  SELECT 0 AS low, 1 AS high, 1e-9 AS slack
  {%- else %}
  SELECT MIN(u.y) AS low, MAX(u.y) AS high, 1e-9 * (1 + MAX(u.y) - MIN(u.y)) + 1e-13 * MAX(ABS(u.y)) AS slack
  FROM (SELECT {{ y }} AS y FROM {{ p.source }} AS t) AS u
  {%- endif %}
) AS b
WHERE {{ wrong | join('\n  OR ') }}
{% endtest %}


{#- A mean lies between the smallest and the largest label, or the prior. Any other value need only be finite. -#}
{% macro bounds(p, f) %}
  {% if f.method != 'mean' %}
    {{ return(['-' ~ p.d.largest, p.d.largest]) }}
  {% elif f.prior is none %}
    {{ return(['b.low - b.slack', 'b.high + b.slack']) }}
  {% endif %}
  {% set prior = sqlte.number(p.d, f.prior) %}
  {{ return([
    'CASE WHEN ' ~ prior ~ ' < b.low THEN ' ~ prior ~ ' ELSE b.low END - b.slack',
    'CASE WHEN ' ~ prior ~ ' > b.high THEN ' ~ prior ~ ' ELSE b.high END + b.slack',
  ]) }}
{% endmacro %}
