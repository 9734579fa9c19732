{#- What one input row contributes: its categories, whether it trains, and its label. `row` holds the SQL of its target,
    weight and so on: the plan's own, or their names in the input step. -#}

{#- Where the sums of each group come from: {stem, columns, table, centred}. Without stored sums all share one. -#}
{% macro origins(p) %}
  {% set shared = {'stem': p.prefix, 'columns': p.columns, 'table': none, 'centred': false} %}
  {% set origins = {} %}
  {% for group in p.groups %}
    {% set own = {'columns': group.columns, 'table': group.table, 'centred': false, 'sums': group.sums} %}
    {% do origins.update({group.name: dict(own, stem=sqlte.stem(p, [group.name])) if p.stored else shared}) %}
  {% endfor %}
  {{ return(origins) }}
{% endmacro %}


{#- The step that a holdout reads as `r`. -#}
{% macro origin_step(p, origin) %}
  {% if 'step' not in origin %}
    {% set rows = sqlte.stored_step(p, origin) if p.stored else sqlte.rows_step(p) %}
    {% do origin.update({'step': sqlte.centred_step(p, origin.stem, rows) if origin.centred else rows}) %}
  {% endif %}
  {{ return(origin.step) }}
{% endmacro %}


{#- The columns of that step that the sums read. -#}
{% macro amount_columns(p, origin) %}
  {% set names = ['sqlte_lift', 'sqlte_squares'] if origin.centred else [] %}
  {% if p.stored %}
    {{ return(sqlte.stored_columns(p, origin.sums) + names) }}
  {% endif %}
  {{ return(['sqlte_y'] + (['sqlte_weight'] if p.weight else []) + (['sqlte_trials'] if p.trials else []) + names) }}
{% endmacro %}


{% macro stored_columns(p, sums) %}
  {% set names = ['sqlte_n'] %}
  {% for x in p.suffixes %}
    {% do names.append('sqlte_s' ~ x) %}
  {% endfor %}
  {{ return(names + (['sqlte_within'] if 'squares' in sums else []) + (['sqlte_invalid'] if 'invalid' in sums else [])) }}
{% endmacro %}


{% macro trains(p) %}
  {{ return('r.sqlte_n > 0' if p.stored else 'r.sqlte_y IS NOT NULL') }}
{% endmacro %}


{% macro is_finite(d, sql) %}
  {{ return(sqlte.fill(d.finite, [sql, d.double.format(sql)])) }}
{% endmacro %}


{% macro has_label(p, row) %}
  {% set is_number = not p.labels or p.labels[0] is number and p.labels[0] is not boolean %}
  {{ return(sqlte.is_finite(p.d, row.target) if is_number else row.target ~ ' IS NOT NULL') }}
{% endmacro %}


{% macro is_training(p, row) %}
  {% set conditions = [sqlte.has_label(p, row)] %}
  {% for amount in [row.weight, row.trials] if amount %}
    {% do conditions.extend([sqlte.is_finite(p.d, amount), p.d.double.format(amount) ~ ' > 0']) %}
  {% endfor %}
  {{ return((conditions + [row.train_where]) | select | join('\n        AND ')) }}
{% endmacro %}


{#- The target as a double; with `positive` or `classes`, the position of the row's label among them, or 0.
    Text labels compare as categories do: exactly. -#}
{% macro label(p, row) %}
  {% set d, key = p.d, p.d.text_key or p.d.own_key or p.d.key %}
  {% if not p.labels %}
    {{ return(d.double.format(row.target)) }}
  {% endif %}
  {% set position -%}
    CASE {{ key.format(d.text.format(row.target)) if p.labels[0] is string else row.target }}
    {%- for label in p.labels %}
        WHEN {% if label is string -%}
          {{ key.format(d.text.format(sqlte.string_literal(d, label))) }}
        {%- else -%}
          {{ d.booleans[1 if label else 0] if label is boolean else sqlte.number(d, label) }}
        {%- endif %} THEN {{ loop.index }}
    {%- endfor %}
        ELSE 0
      END
  {%- endset %}
  {{ return(d.double.format(position)) }}
{% endmacro %}


{#- A column's category: its value or, with `bins`, the text of the value's bin. NaN is in none. -#}
{% macro category(p, column, sql) %}
  {% if not column.bins %}
    {{ return(sql) }}
  {% endif %}
  {% set edges, rounded = column.bins, [] %}
  {#- A 4-byte float holds any other edge exactly, so its digits and its bits fall on the same side. -#}
  {% for edge in edges if (edge | abs) * 1.0 > 100000.0 or (edge * 16) % 1 != 0 %}
    {% do rounded.append(edge) %}
  {% endfor %}
  {% set value = (p.d.printed if rounded and p.d.printed else p.d.double).format(sql) %}
  {% set bin -%}
    CASE
      WHEN {{ value }} < {{ sqlte.number(p.d, edges[0]) }} THEN '< {{ sqlte.number_text(edges[0]) }}'
      {%- for edge in edges[1:] %}
      WHEN {{ value }} < {{ sqlte.number(p.d, edge) }} THEN '[{{ sqlte.number_text(edges[loop.index0]) }}, {{ sqlte.number_text(edge) }})'
      {%- endfor %}
      WHEN -{{ value }} <= {{ sqlte.number(p.d, 0 - edges[-1]) }} THEN '>= {{ sqlte.number_text(edges[-1]) }}'
    END
  {%- endset %}
  {{ return(p.d.short_text.format(bin)) }}
{% endmacro %}


{#- The category in the form that is grouped and joined by. -#}
{% macro category_key(p, column, sql) %}
  {{ return(column.key.format(sqlte.category(p, column, sql))) }}
{% endmacro %}


{#- Evaluates each expression and time once. Returns the row over its columns. -#}
{% macro input_step(p, categories) %}
  {% set row, columns = {'columns': []}, [] %}
  {% for column in categories %}
    {% do columns.append({'name': column.alias, 'sql': column.sql}) %}
    {% do row.columns.append('t.' ~ column.alias) %}
  {% endfor %}
  {% set given = dict(p, **sqlte.instants(p)) if p.time else p %}
  {% for name in ['row', 'batch_column', 'target', 'weight', 'trials', 'fold', 'key', 'time', 'known_at'] %}
    {% set needed = given[name] and (p.held_out or name not in (['fold', 'key'] if p.coded else ['row', 'fold', 'key'])) %}
    {% do row.update({name: 't.input_' ~ name if needed else none}) %}
    {% if needed %}
      {% do columns.append({'name': 'input_' ~ name, 'sql': given[name]}) %}
    {% endif %}
  {% endfor %}
  {% do row.update({'train_where': 't.input_allowed = 1' if p.train_where else none}) %}
  {% if p.train_where %}
    {% do columns.append({'name': 'input_allowed', 'sql': 'CASE WHEN ' ~ p.train_where ~ ' THEN 1 ELSE 0 END'}) %}
  {% endif %}
  {% set sql -%}
  SELECT
    {{ sqlte.columns(columns) }}
  FROM {{ p.source }} AS t
    {{- sqlte.guarded(p, sqlte.time_guards(p), p.time) }}
  {%- endset %}
  {% set comment = 'what the settings read' ~ (', with times as microseconds since 1970' if p.time and p.temporal else '') %}
  {{ return(dict(row, source=sqlte.step(p, p.prefix ~ '_inputs', comment, sql, ['']))) }}
{% endmacro %}


{% macro rows_step(p) %}
  {% if p.prefix ~ '_rows' in p.named %}
    {{ return(p.prefix ~ '_rows') }}
  {% endif %}
  {% set categories = [] if p.coded else p.columns %}
  {% set row = sqlte.input_step(p, categories) if p.computed or p.time else dict(p, columns=categories | map(attribute='sql') | list) %}
  {% set columns = [] %}
  {% if row.row and (p.held_out or p.coded) %}
    {% do columns.append({'name': 'sqlte_row', 'sql': row.row}) %}
  {% endif %}
  {% if row.batch_column %}
    {% do columns.append({'name': 'sqlte_batch', 'sql': row.batch_column}) %}
  {% endif %}
  {% for column in categories %}
    {% set spell = sqlte.category if p.command in ['mapping', 'fit'] else sqlte.category_key %}
    {% do columns.append({'name': column.alias, 'sql': spell(p, column, row.columns[loop.index0])}) %}
  {% endfor %}
  {% if p.held_out %}
    {% do columns.extend(sqlte[p.sees ~ '_slots'](p, row)) %}
  {% endif %}
  {% if p.time and not p.rule.get('at_once') %}
    {% do columns.append({'name': 'sqlte_known', 'sql': sqlte.known(p, row)}) %}
  {% endif %}
  {% if p.held_out and p.label_chooses %}
    {% do columns.append({'name': 'sqlte_labelled', 'sql': 'CASE WHEN ' ~ sqlte.has_label(p, row) ~ '\n      THEN 1 ELSE 0 END'}) %}
  {% endif %}
  {% for name in ['weight', 'trials'] if row[name] %}
    {% do columns.append({'name': 'sqlte_' ~ name, 'sql': p.d.double.format(row[name])}) %}
  {% endfor %}
  {% set sql -%}
  SELECT
    {%- if columns %}
    {{ sqlte.columns(columns) }},
    {%- endif %}
    CASE
      WHEN {{ sqlte.is_training(p, row) }}
      THEN {{ sqlte.label(p, row) }}
    END AS sqlte_y
  FROM {{ row.source }} AS t
  {%- endset %}
  {% set comment = 'each row with its exact categories, and its label (sqlte_y), which is NULL unless the row trains' %}
  {% set name = sqlte.step(p, p.prefix ~ '_rows', comment, sql, [row.source if p.computed or p.time else '']) %}
  {% do p.named[name].update({'hint': 'NOT MATERIALIZED ' if p.rescan else ''}) %}
  {{ return(name) }}
{% endmacro %}


{% macro stored_step(p, origin) %}
  {% set columns = [] %}
  {% if p.batch_column %}
    {% do columns.append({'name': 'sqlte_batch', 'sql': 't.sqlte_batch'}) %}
  {% endif %}
  {% for column in origin.columns if not p.coded %}
    {% set stored = 't.' ~ sqlte.identifier(p.d, column.name) %}
    {% set key = stored if p.command in ['mapping', 'fit'] else column.key.format(stored) %}
    {% do columns.append({'name': column.alias, 'sql': key}) %}
  {% endfor %}
  {% if p.step %}
    {% do columns.append({'name': 'sqlte_known', 'sql': 't.sqlte_step'}) %}
  {% endif %}
  {% set amounts = (['sqlte_count'] if p.command == 'fit' else []) + sqlte.stored_columns(p, origin.sums) %}
  {% set sql -%}
  SELECT
    {{ sqlte.columns(columns + sqlte.carried('t', amounts)) }}
  FROM {{ origin.table }} AS t
  {%- endset %}
  {{ return(sqlte.step(p, origin.stem ~ '_stored', 'the stored sums: n is the training weight, s the sum of the target', sql, [''])) }}
{% endmacro %}
