{#- `encode` under the time holdout, for a caller that sorts the rows and adds them up itself (run/swept.py).

    rows       a query for each row's position and time, the time that its label is known, and what it adds to each sum
    horizons   for each window and half-life, by name, a query for each row's position, blocks and weights (horizons.sql)
    lookups    by alias, {columns, horizon, sums, totals}; the totals are formulas over its visible sums, `c`
    parts      {levels, outputs}: for each feature its lookups, and its formulas over those

    It is none where a method has terms across categories. -#}

{% macro swept_query(p) %}
  {% do p.update({'coded': true}) %}
  {% do sqlte.prepare(p, 'encode') %}
  {% do sqlte.link(p) %}
  {% set all = p.lookups.values() | list %}
  {% if all | selectattr('terms') | list %}
    {{ return(none) }}
  {% endif %}
  {% set tail = '\nFROM ' ~ sqlte.origin_step(p, all[0].origin) ~ ' AS r' %}
  {% set known = 'r.sqlte_time' if p.rule.at_once else 'r.sqlte_known' %}
  {% set position = sqlte.carried('r', ['sqlte_row']) %}
  {% set columns = position + [
    {'name': 'asks', 'sql': 'r.sqlte_time'},
    {'name': 'arrives', 'sql': 'CASE WHEN ' ~ sqlte.trains(p) ~ ' THEN ' ~ known ~ ' END'},
  ] %}
  {% do columns.extend(sqlte.amounts(p, all | map(attribute='sums') | sum(start=[]) | unique | list)) %}
  {% set horizons, lookups = {}, {} %}
  {% for lookup in all %}
    {% set horizon = lookup.window or lookup.half_life %}
    {% set name = ('window ' if lookup.window else 'half-life ') ~ horizon.amount if horizon else none %}
    {% if name and name not in horizons %}
      {% set select = 'SELECT\n    ' ~ sqlte.columns(position + sqlte.horizon_columns(p, lookup, known)) ~ tail %}
      {% do horizons.update({name: sqlte.standalone(p.steps, select)}) %}
    {% endif %}
    {% set totals = sqlte.totals_of(lookup) %}
    {% do lookups.update({lookup.alias: {'columns': lookup.columns, 'horizon': name, 'sums': lookup.sums, 'totals': totals}}) %}
  {% endfor %}
  {% set parts = [] %}
  {% for f in p.features %}
    {% do parts.append({
      'levels': f.lookups | map(attribute='alias') | list,
      'outputs': sqlte.outputs(p, f),
    }) %}
  {% endfor %}
  {% set rows = sqlte.standalone(p.steps, 'SELECT\n    ' ~ sqlte.columns(columns) ~ tail) %}
  {{ return({'rows': rows, 'horizons': horizons, 'lookups': lookups, 'parts': parts}) }}
{% endmacro %}


{% macro horizon_columns(p, lookup, known) %}
  {% set length = lookup.window or sqlte.memory(lookup.half_life) %}
  {% set asking, arriving = sqlte.whole_durations(p, 'r.sqlte_time', length), sqlte.whole_durations(p, known, length) %}
  {% set columns = [{'name': 'asking_block', 'sql': asking}, {'name': 'block', 'sql': arriving}] %}
  {% if lookup.window %}
    {{ return(columns + [{'name': 'expires', 'sql': known ~ ' + ' ~ sqlte.duration(p, lookup.window)}]) }}
  {% endif %}
  {{ return(columns + [
    {'name': 'asking_growth', 'sql': sqlte.growth(p, 'r.sqlte_time', asking, lookup.half_life)},
    {'name': 'growth', 'sql': sqlte.growth(p, known, arriving, lookup.half_life)},
    {'name': 'carried_growth', 'sql': sqlte.growth(p, known, '(' ~ arriving ~ ' + 1)', lookup.half_life)},
  ]) }}
{% endmacro %}
