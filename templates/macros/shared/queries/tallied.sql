{#- For a caller that adds up the cells itself (run/tallied.py). Each list of formulas holds {name, sql}. -#}

{#- `encode` under `kfold` or `loo`; or with `p.tables`, `apply` for one group whose sums are not kept by step:

    rows      a query for each row's position, label, weight and fold, or for the stored sums.
              A hashed fold counts from 1, after the rows that do not train
    amounts   what a row, `r`, adds to each sum
    sums      those that the totals read, and `totals` their formulas over the visible sums of all rows, `c`
    parts     for each set of columns, under the name of its first output: {lookups, outputs}. A lookup, one for each
              level, is {alias, sums, terms, estimates}; the last two are formulas over `c`

    It is none for `loo` where a method has terms, or must not subtract. -#}
{% macro tallied_query(p) %}
  {% do p.update({'coded': true}) %}
  {% do sqlte.prepare(p, 'apply' if p.get('tables') else 'encode') %}
  {% do sqlte.link(p) %}
  {% set all, overall = p.lookups.values() | list, p.features[0].overall %}
  {% if p.sees == 'loo' and (all | selectattr('terms') | list or all | selectattr('exact') | list) %}
    {{ return(none) }}
  {% endif %}

  {% set columns = sqlte.carried('r', ['sqlte_labelled'] if p.held_out and p.label_chooses else []) %}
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
    'rows': sqlte.tallied_rows(p, overall.origin, columns),
    'amounts': sqlte.amounts(p, all | map(attribute='sums') | sum(start=[]) | unique | list),
    'sums': overall.sums,
    'totals': sqlte.totals_of(overall),
    'parts': by_output,
  }) }}
{% endmacro %}


{#- `fit` without a time: `rows` and `amounts` as above, and by each group's name its `sums`, and its table's `columns`
    as formulas over them, `c`. -#}
{% macro tallied_sums_query(p) %}
  {% do p.update({'coded': true}) %}
  {% do sqlte.prepare(p, 'fit') %}
  {% set groups = {} %}
  {% for group in p.groups %}
    {% set sums = sqlte.kept_sums(p, group) %}
    {% set columns = sqlte.kept_columns(p, group, sqlte.prefixed('c.', sums + ['count'])) %}
    {% do groups.update({group.name: {'sums': sums, 'columns': columns}}) %}
  {% endfor %}
  {% set all = groups.values() | map(attribute='sums') | sum(start=[]) | unique | list %}
  {% set origin = {'stem': p.prefix, 'centred': 'squares' in all} %}
  {{ return({'rows': sqlte.tallied_rows(p, origin, []), 'amounts': sqlte.amounts(p, all), 'groups': groups}) }}
{% endmacro %}


{% macro tallied_rows(p, origin, more) %}
  {% set step = sqlte.origin_step(p, origin) %}
  {% set columns = sqlte.carried('r', (['sqlte_row'] if p.row else []) + sqlte.amount_columns(p, origin)) + more %}
  {{ return(sqlte.standalone(p.steps, 'SELECT\n    ' ~ sqlte.columns(columns) ~ '\nFROM ' ~ step ~ ' AS r')) }}
{% endmacro %}


{% macro tallied_lookup(lookup) %}
  {% set estimates = [] %}
  {% for estimate in lookup.estimates %}
    {% do estimates.append(sqlte.filled(estimate.columns, {})) %}
  {% endfor %}
  {% set terms = sqlte.filled(lookup.terms, sqlte.prefixed('c.visible_', lookup.sums)) %}
  {{ return({'alias': lookup.alias, 'sums': lookup.sums, 'terms': terms, 'estimates': estimates}) }}
{% endmacro %}
