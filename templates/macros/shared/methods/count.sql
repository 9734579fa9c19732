{#- `count`: the category's visible weight. Where a holdout hides a share of the rows from training rows only, it is
    scaled up by that share, so that training rows and new rows have one scale. -#}

{% macro count_about() %}
  {{ return('The count is the weight of the visible rows. Rows that see only some folds have it scaled up to all.') }}
{% endmacro %}


{% macro count_needs(p, f, x) %}
  {% set scale = p.rule.get('scale') %}
  {{ return({'sums': ['n'], 'totals': [{'name': 'count_scale', 'sql': scale}] if scale else []}) }}
{% endmacro %}


{% macro count_value(p, f, x, v) %}
  {% set scale = v.totals ~ 'count_scale' if p.rule.get('scale') else none %}
  {{ return('COALESCE(' ~ sqlte.product([p.d.double.format(v.levels[-1] ~ 'n'), scale]) ~ ', 0)') }}
{% endmacro %}


{% macro count_unseen(p, f, x, v) %}
  {{ return(sqlte.double(p.d, 0)) }}
{% endmacro %}
