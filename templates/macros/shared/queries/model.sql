{#- A fitted model's query, which carries its final values. It reads each column as text, so that it needs no types, and
    names each category by a label. sqlte/model/portable.py adds to the plan:

    column.spellings   how values find their labels (sqlte/model/spellings.py)
    feature.tables     narrowest level first, rows of SQL literals: a label for each column, then a value for each output
    feature.fallback   the values of a category that is in none of them
    sums               in place of those two, where rows are scored as of their own time: {names, rows} for each group -#}

{% macro model_query(p) %}
  {{ return(sqlte.history_statement(p) if p.sums else sqlte.constant_statement(p)) }}
{% endmacro %}


{% macro constant_statement(p) %}
  {% do sqlte.prepare(p, 'apply') %}
  {% do p.about.append('sqlte: new rows with the values of a fitted model' ~ (', as of ' ~ p.as_of.text if p.as_of else '')) %}
  {% set stages = [] %}
  {% for f in p.features %}
    {% set joins = {} %}
    {% set outputs = sqlte.constant_outputs(p, f, joins) %}
    {% set joined = dict(stages[-1].joins, **joins) if stages else joins %}
    {% if stages and not (p.d.max_joins and joined | length > p.d.max_joins) %}
      {% do stages[-1].update({'joins': joined, 'outputs': stages[-1].outputs + outputs}) %}
    {% else %}
      {% do stages.append({'joins': joins, 'outputs': outputs, 'first': loop.index}) %}
    {% endif %}
    {% do stages[-1].update({'lineage': sqlte.lineage(p, stages[-1].joins | list)}) %}
  {% endfor %}
  {{ return(sqlte.whole_statement(p, sqlte.constant_select(p, stages))) }}
{% endmacro %}


{#- Past the engine's limit on joins, each stage adds its outputs to those of the one before. -#}
{% macro constant_select(p, stages) %}
  {% set nested = sqlte.nested_steps(p, stages) if stages | length > 1 else [] %}
  {% set sources = [p.scored] %}
  {% set kept = 't.* EXCLUDE (' ~ p.order ~ ')' if p.order else 't.*' %}
  {% set order = '\nORDER BY t.' ~ p.order if p.order else '' %}
  {% for stage in stages %}
    {% set select -%}
SELECT
  {{ 't.*' if nested else kept }},
  {{ sqlte.columns(stage.outputs, '  ') }}
FROM {{ sources[-1] }} AS t
      {{- stage.joins.values() | join }}
      {{- sqlte.guarded(p, p.guards, p.columns[0].scored) if loop.first else '' }}
    {%- endset %}
    {% if not nested %}
      {{ return(select ~ order) }}
    {% endif %}
    {% set sql = p.d.barrier.format(sqlte.standalone(nested[loop.index0], select)) %}
    {% do sources.append(sqlte.step(p, p.prefix ~ '_stage' ~ loop.index, 'one SELECT cannot join all features', sql, [])) %}
    {% do p.named[sources[-1]].update({'hint': p.d.barrier_hint}) %}
  {% endfor %}
  {{ return('SELECT ' ~ kept ~ '\nFROM ' ~ sources[-1] ~ ' AS t' ~ order) }}
{% endmacro %}


{#- Values change with every step, so this query carries the sums, and is otherwise `apply`. -#}
{% macro history_statement(p) %}
  {% do p.update({'tables': [], 'typed': true, 'steps': [], 'named': {}, 'prefix': 'sqlte'}) %}
  {% do p.setdefault('scored', p.source) %}
  {% for group in p.sums %}
    {% set sql = sqlte.literal_rows(p.d, group.names, group.rows) %}
    {% do p.tables.append(sqlte.step(p, 'sqlte_model' ~ loop.index, 'the sums of each category in each step', sql, [])) %}
  {% endfor %}
  {% set joins = {} %}
  {% for column in p.columns if not column.bins %}
    {% do column.update({'alias': 'sqlte_column' ~ loop.index}) %}
    {% do column.update({'scored': p.d.text.format(sqlte.row_label(p, column, joins))}) %}
  {% endfor %}
  {% do p.update({'joins': joins.values() | join}) %}
  {{ return(sqlte.apply_query(p)) }}
{% endmacro %}


{#- From this many rows on, a list is a table to join, and no longer a CASE. -#}
{% macro is_long(rows) %}
  {{ return(rows | length > 100) }}
{% endmacro %}


{#- A feature's outputs as {name, sql}. What they need to be joined is added to `joins`, by the name of its step. -#}
{% macro constant_outputs(p, f, joins) %}
  {% set outputs = [] %}
  {% for output in f.outputs %}
    {% set value = sqlte.constant_value(p, f, loop.index0, joins) %}
    {% do outputs.append({'name': sqlte.identifier(p.d, output), 'sql': p.d.double.format(value)}) %}
  {% endfor %}
  {{ return(outputs) }}
{% endmacro %}


{#- The output at this position, from the narrowest level that holds the row's category. -#}
{% macro constant_value(p, f, position, joins) %}
  {% set own, fallback, choices = f.levels[-1], f.fallback[position], [] %}
  {% if f.levels | length == 1 and sqlte.is_listed(p, f.tables[0]) %}
    {% if own | length == 1 and own[0].spellings and own[0].spellings.only_words %}
      {{ return(sqlte.worded_values(p, own[0], f.tables[0], position, fallback)) }}
    {% endif %}
    {{ return(sqlte.listed_values(p, own, f.tables[0], position, fallback, joins)) }}
  {% endif %}
  {% for level in f.levels | reverse %}
    {% set rows = f.tables[loop.index0] %}
    {% if sqlte.is_listed(p, rows) %}
      {% do choices.append(sqlte.listed_values(p, level, rows, position, none, joins)) %}
    {% else %}
      {% do choices.append(sqlte.joined_values(p, f, level, rows, joins) ~ '.sqlte_value' ~ (position + 1)) %}
    {% endif %}
  {% endfor %}
  {{ return('COALESCE(' ~ (choices + [fallback]) | join(', ') ~ ')') }}
{% endmacro %}


{#- A CASE cannot serve where = ignores trailing spaces. -#}
{% macro is_listed(p, rows) %}
  {{ return(not p.d.padded and not sqlte.is_long(rows)) }}
{% endmacro %}


{#- Categories that are all words need no step to find their labels. -#}
{% macro worded_values(p, column, rows, position, fallback) -%}
  {%- set d, sql, values = p.d, column.scored, {} -%}
  CASE COALESCE({{ d.spelling.format(sql) }}, {{ sqlte.string_literal(d, column.spellings.gap) }})
  {%- for row in rows %}
    {%- do values.update({row[0]: row[position + 1]}) %}
    WHEN {{ row[0] }} THEN {{ row[position + 1] }}
  {%- endfor %}
  {%- for label, words in column.spellings.words if sqlte.string_literal(d, label) in values %}
    {%- for word in words %}
    WHEN {{ sqlte.string_literal(d, word) }} THEN {{ values[sqlte.string_literal(d, label)] }}
    {%- endfor %}
  {%- endfor %}
    ELSE CASE  -- an unseen category
      WHEN {{ sql }} IS NOT NULL AND {{ d.kind.format(sql) }} = 'number'
      THEN {{ sqlte.failure(p, column, sql, 'holds numbers, and the categories of the model are words') }}
      ELSE {{ fallback }}
    END
  END
{%- endmacro %}


{% macro listed_values(p, level, rows, position, otherwise, joins) -%}
  {%- set labels = [] %}
  {%- for column in level %}
    {%- do labels.append(sqlte.row_label(p, column, joins)) %}
  {%- endfor -%}
  CASE{{ ' ' ~ labels[0] if level | length == 1 else '' }}
  {%- for row in rows %}
    WHEN {% for label in labels -%}
      {{ label ~ ' = ' if level | length > 1 else '' }}{{ row[loop.index0] }}{{ ' AND ' if not loop.last else '' }}
    {%- endfor %} THEN {{ row[level | length + position] }}
  {%- endfor %}
  {%- if otherwise %}
    ELSE {{ otherwise }}
  {%- endif %}
  END
{%- endmacro %}


{#- Returns the name of the table. -#}
{% macro joined_values(p, f, level, rows, joins) %}
  {% set position = (p.features | map(attribute='name') | list).index(f.name) + 1 %}
  {% set name = p.prefix ~ '_' ~ sqlte.slug(f.name, position) ~ '_values' ~ level | length %}
  {% if name in joins %}
    {{ return(name) }}
  {% endif %}
  {% set key, names, columns, conditions = p.d.own_key or p.d.key, [], [], [] %}
  {% for column in level %}
    {% set label = sqlte.row_label(p, column, joins) %}
    {% do names.append('sqlte_label' ~ loop.index) %}
    {% do columns.append({'name': names[-1], 'sql': key.format('m.' ~ names[-1])}) %}
    {% do conditions.append(sqlte.fill(p.d.same, [name ~ '.' ~ names[-1], key.format(label)])) %}
  {% endfor %}
  {% for _ in f.outputs %}
    {% do names.append('sqlte_value' ~ loop.index) %}
    {% do columns.append({'name': names[-1], 'sql': p.d.nullable.format('m.' ~ names[-1])}) %}
  {% endfor %}
  {% set sql -%}
  SELECT
    {{ sqlte.columns(columns) }}
  FROM (
  {{ sqlte.literal_rows(p.d, names, rows) }}
  ) AS m
  {%- endset %}
  {% do sqlte.step(p, name, 'each category with its value of ' ~ f.outputs | join(', '), sql, []) %}
  {% do joins.update({name: sqlte.left_join(p, name, conditions)}) %}
  {{ return(name) }}
{% endmacro %}


{% macro left_join(p, name, conditions) %}
  {{ return('\nLEFT JOIN ' ~ p.d.joined.format(name) ~ ' AS ' ~ name ~ '\n  ON ' ~ conditions | join('\n  AND ')) }}
{% endmacro %}


{#- For a new batch: the latest time of a training row that counts, and the latest at which such a label is known. -#}
{% macro newest_query(p) %}
  {% do sqlte.prepare(p, 'fit') %}
  {% set row = sqlte.input_step(p, []) %}
  {% set known = sqlte.known(p, row) %}
  {% set as_of = sqlte.as_of_sql(p) if p.as_of and not p.step else none %}
  {% set select -%}
SELECT MAX({{ row.time }}) AS sqlte_newest, MAX({{ known }}) AS sqlte_known
FROM {{ row.source }} AS t
WHERE {{ sqlte.is_training(p, row) }} AND {{ sqlte.is_known(p, known, as_of, none) }}
  {%- endset %}
  {{ return(sqlte.whole_statement(p, select)) }}
{% endmacro %}
