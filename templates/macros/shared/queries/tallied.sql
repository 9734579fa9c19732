{#- `encode` under `kfold` or `loo`, for a caller that adds up the cells itself (run/tallied.py). Each list of formulas
    holds {name, sql}.

    rows      a query for each row's label, weight and fold. A hashed fold counts from 1, after the rows that do not train
    amounts   what a row, `r`, adds to each sum
    sums      those that the totals read, and `totals` their formulas over the visible sums of all rows, `c`
    parts     for each set of columns, under the name of its first output: {lookups, outputs}. A lookup, one for each
              level, is {alias, sums, terms, estimates}; the last two are formulas over `c`

    It is none for `loo` where a method has terms, or must not subtract. -#}

{% macro tallied_query(p) %}
  {% do p.update({'coded': true}) %}
  {% do sqlte.prepare(p, 'encode') %}
  {% do sqlte.link(p) %}
  {% set all, overall = p.lookups.values() | list, p.features[0].overall %}
  {% if p.sees == 'loo' and (all | selectattr('terms') | list or all | selectattr('exact') | list) %}
    {{ return(none) }}
  {% endif %}

  {% set tail = '\nFROM ' ~ sqlte.origin_step(p, overall.origin) ~ ' AS r' %}
  {% set columns = sqlte.carried('r', sqlte.amount_columns(p, overall.origin) + (['sqlte_labelled'] if p.label_chooses else [])) %}
  {% if p.sees == 'kfold' %}
    {% do columns.append({'name': 'sqlte_fold', 'sql': 'r.sqlte_fold' if p.fold else 'CAST(r.sqlte_fold + 1 AS TINYINT)'}) %}
  {% endif %}

  {% set parts = {} %}
  {% for f in p.features %}
    {% set lookups = [] %}
    {% for lookup in f.lookups %}
      {% do lookups.append(sqlte.tallied_lookup(lookup)) %}
    {% endfor %}
    {% set part = parts.setdefault(lookups | map(attribute='alias') | join(' '), {'first': f.outputs[0], 'lookups': lookups, 'outputs': []}) %}
    {% do part.outputs.extend(sqlte.outputs(p, f)) %}
  {% endfor %}
  {% set by_output = {} %}
  {% for part in parts.values() %}
    {% do by_output.update({part.first: part}) %}
  {% endfor %}

  {{ return({
    'rows': sqlte.standalone(p.steps, 'SELECT\n    ' ~ sqlte.columns(columns) ~ tail),
    'amounts': sqlte.amounts(p, all | map(attribute='sums') | sum(start=[]) | unique | list),
    'sums': overall.sums,
    'totals': sqlte.totals_of(overall),
    'parts': by_output,
  }) }}
{% endmacro %}


{% macro tallied_lookup(lookup) %}
  {% set estimates = [] %}
  {% for estimate in lookup.estimates %}
    {% do estimates.append(sqlte.filled(estimate.columns, {})) %}
  {% endfor %}
  {% set terms = sqlte.filled(lookup.terms, sqlte.prefixed('c.visible_', lookup.sums)) %}
  {{ return({'alias': lookup.alias, 'sums': lookup.sums, 'terms': terms, 'estimates': estimates}) }}
{% endmacro %}
