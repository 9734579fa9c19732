{#- `woe`: the logarithm of a category's share of the positives over its share of the negatives. Where a visible target
    is not a 0 or a 1, it is NULL. -#}

{% macro woe_about() %}
  {{ return('The Weight of Evidence is above 0 where positives are over-represented. A category with no visible row gets 0.') }}
{% endmacro %}


{% macro woe_needs(p, f, x) %}
  {% set totals = [{'name': 'total_n', 'sql': '{n}'}, {'name': 'total_sum' ~ x, 'sql': '{sum' ~ x ~ '}'}] %}
  {% if not p.labels %}
    {% do totals.append({'name': 'total_invalid', 'sql': '{invalid}'}) %}
  {% endif %}
  {{ return({'sums': ['n', 'sum' ~ x], 'totals': totals, 'terms': [sqlte.categories_term()]}) }}
{% endmacro %}


{#- The category's smoothed shares: [of the positives, of the negatives]. -#}
{% macro woe_shares(p, f, x, v) %}
  {% set a, own, all = sqlte.double(p.d, f.smoothing), v.levels[-1], v.totals ~ 'total_' %}
  {% set shares = [] %}
  {% for part, whole in [
    (own ~ 'sum' ~ x, all ~ 'sum' ~ x),
    (own ~ 'n - ' ~ own ~ 'sum' ~ x, all ~ 'n - ' ~ all ~ 'sum' ~ x),
  ] %}
    {% do shares.append('((' ~ part ~ ' + ' ~ a ~ ')\n    / (' ~ whole ~ ' + ' ~ a ~ ' * ' ~ v.terms ~ 'across_categories))') %}
  {% endfor %}
  {{ return(shares) }}
{% endmacro %}


{% macro woe_where_valid(p, v, formula, otherwise) %}
  {% set valid = [] if p.labels else ['COALESCE(' ~ v.totals ~ 'total_invalid, 0) = 0'] %}
  {{ return(sqlte.either(valid + ([] if v.seen else [v.levels[-1] ~ 'n > 0']), formula, otherwise)) }}
{% endmacro %}


{% macro woe_value(p, f, x, v) %}
  {% set positives, negatives = sqlte.woe_shares(p, f, x, v) %}
  {% set woe = p.d.ln ~ '(\n  ' ~ positives ~ '\n  / ' ~ negatives ~ '\n)' %}
  {{ return(sqlte.woe_where_valid(p, v, woe, sqlte.woe_unseen(p, f, x, v))) }}
{% endmacro %}


{% macro woe_unseen(p, f, x, v) %}
  {% set zero = sqlte.double(p.d, 0) %}
  {{ return(zero if p.labels else 'CASE WHEN COALESCE(' ~ v.totals ~ 'total_invalid, 0) = 0 THEN ' ~ zero ~ ' END') }}
{% endmacro %}


{#- The information value. -#}
{% macro woe_notes(p, f, x, v) %}
  {% set positives, negatives = sqlte.woe_shares(p, f, x, v) %}
  {% set difference = sqlte.woe_where_valid(p, v, '(\n  ' ~ positives ~ '\n  - ' ~ negatives ~ '\n)', 'NULL') %}
  {% set weighted = sqlte.woe_value(p, f, x, v) ~ ' * ' ~ difference %}
  {{ return([{'ending': '_iv', 'sql': 'SUM(\n  ' ~ weighted | indent(2) ~ '\n) OVER ()'}]) }}
{% endmacro %}
