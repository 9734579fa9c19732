{#- `fit` and `update`: a group's mergeable sums, in the layout of docs/stores.md. Over stored sums, the same query merges
    their batches into one or, with `p.batch_column`, keeps them apart. -#}

{#- The sums of the plan's one group. -#}
{% macro sums_query(p) %}
  {% do sqlte.prepare(p, 'fit') %}
  {% do p.about.append('sqlte: the sums behind ' ~ p.groups[0].name ~ ', for each batch and category') %}
  {{ return(sqlte.whole_statement(p, sqlte.sums_select(p, p.groups[0]))) }}
{% endmacro %}


{#- Adds the steps to a plan that is prepared for `fit`, and returns the SELECT. Every input row is counted. -#}
{% macro sums_select(p, group) %}
  {% set d, stem, centred = p.d, sqlte.stem(p, [group.name]), 'squares' in group.sums %}
  {% set origin = {'stem': stem if p.stored else p.prefix, 'columns': group.columns, 'table': group.table, 'centred': centred} %}
  {% set rows = sqlte.origin_step(p, dict(origin, sums=group.sums)) %}
  {% set factor = none %}
  {% if p.time and not p.stored %}
    {% set rows, factor = sqlte.counted_step(p, stem, rows, group.features[0].window), 'r.sqlte_counts' %}
  {% endif %}
  {% set columns = [{'name': 'sqlte_batch', 'sql': 'r.sqlte_batch' if p.batch_column else d.short_text.format(p.batch)}] %}
  {% for column in group.columns %}
    {% do columns.append({'name': sqlte.identifier(d, column.name), 'sql': 'r.' ~ column.alias}) %}
  {% endfor %}
  {% if p.step %}
    {% do columns.append({'name': 'sqlte_step', 'sql': 'r.sqlte_known'}) %}
  {% endif %}
  {% set totals = {'count': 'SUM(r.sqlte_count)' if p.stored else d.count ~ '(*)'} %}
  {% for name in sqlte.kept_sums(p, group) %}
    {% do totals.update({name: sqlte.total(p, name, factor)}) %}
  {% endfor %}
  {% do columns.extend(sqlte.kept_columns(p, group, totals)) %}
  {% set sql -%}
  SELECT
    {{ sqlte.columns(columns) }}
  FROM {{ rows }} AS r
  GROUP BY {{ 'r.sqlte_batch, ' if p.batch_column else '' }}{{ 'r.sqlte_known, ' if p.step else '' }}{{ sqlte.exact_keys(p, group.columns, true) }}
  {%- endset %}
  {% set comment = 'for each category: its rows (count), their training weight (n) and the sum of their target (s)' %}
  {{ return('SELECT *\nFROM ' ~ sqlte.step(p, stem ~ '_sums', comment, sql, [rows]) ~ ' AS c') }}
{% endmacro %}


{#- The sums (sums.sql) that a group's table is made of. -#}
{% macro kept_sums(p, group) %}
  {% set names = ['n'] %}
  {% for x in p.suffixes %}
    {% do names.append('sum' ~ x) %}
  {% endfor %}
  {{ return(names + (['lift'] if 'squares' in group.sums else []) + group.sums) }}
{% endmacro %}


{#- The table's columns after its keys. `totals` holds the SQL of each of those sums, and of the count of rows. -#}
{% macro kept_columns(p, group, totals) %}
  {% set columns = [
    {'name': 'sqlte_count', 'sql': p.d.integer.format(totals['count'])},
    {'name': 'sqlte_n', 'sql': p.d.double.format(totals.n)},
  ] %}
  {% for x in p.suffixes %}
    {% do columns.append({'name': 'sqlte_s' ~ x, 'sql': 'COALESCE(' ~ totals['sum' ~ x] ~ ', 0)'}) %}
  {% endfor %}
  {% if 'squares' in group.sums %}
    {% set explained = sqlte.explained('\n        ' ~ totals.n, totals.lift) %}
    {% do columns.append({'name': 'sqlte_within', 'sql': 'COALESCE(' ~ totals.squares ~ ', 0)\n      - ' ~ explained}) %}
  {% endif %}
  {% if 'invalid' in group.sums %}
    {% do columns.append({'name': 'sqlte_invalid', 'sql': p.d.integer.format(totals.invalid)}) %}
  {% endif %}
  {{ return(columns) }}
{% endmacro %}


{#- Sums that are kept by step take every label that is ever known, and are cut off when they are read. -#}
{% macro counted_step(p, stem, rows, window) %}
  {% set as_of = sqlte.as_of_sql(p) if p.as_of and not p.step else none %}
  {% set sql -%}
  SELECT
    *,
    CASE WHEN {{ sqlte.is_known(p, 'r.sqlte_known', as_of, window) }} THEN 1 ELSE 0 END AS sqlte_counts
  FROM {{ rows }} AS r
  {%- endset %}
  {{ return(sqlte.step(p, stem ~ '_known', 'a label counts only if it is known', sql, [rows])) }}
{% endmacro %}


{#- The names of the sums that the table of the plan's one group keeps. -#}
{% macro layout_query(p) %}
  {% do sqlte.prepare(p, 'fit') %}
  {{ return(sqlte.stored_columns(p, p.groups[0].sums)) }}
{% endmacro %}
