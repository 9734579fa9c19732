{#- What an incremental run of `target_sums` may replace, and how each adapter replaces it. -#}

{#- Refuses a configuration that does not replace whole batches. Returns whether it is partitioned by sqlte_partition. -#}
{% macro is_partitioned() %}
  {% if not execute %}
    {{ return(false) }}
  {% endif %}
  {% set given = config.get('partition_by') or config.get('partitioned_by') %}
  {% set partitions = sqlte.as_list(given.get('field') if given is mapping else given) %}
  {% set strategy = config.get('incremental_strategy') %}
  {% set by_key = strategy == 'delete+insert' and sqlte.as_list(config.get('unique_key')) == ['sqlte_batch'] %}
  {% set by_partition = strategy == 'insert_overwrite' and partitions in [['sqlte_batch'], ['sqlte_partition']] and not config.get('partitions') %}
  {% if config.get('materialized') == 'incremental' and not by_key and not by_partition %}
    {% do sqlte.refuse("target_sums replaces whole batches; set incremental_strategy='delete+insert' and unique_key='sqlte_batch',"
      ~ " or incremental_strategy='insert_overwrite' and partition by sqlte_batch, or on BigQuery by the integer sqlte_partition") %}
  {% endif %}
  {{ return(partitions == ['sqlte_partition']) }}
{% endmacro %}


{#- The rows with a partition for each batch. A partition is replaced whole, so its other batches are carried over. -#}
{% macro partitioned_step(p, table, rows, incremental) %}
  {% set names = sqlte.table_columns(p, table) %}
  {% set partition = p.d.integer.format(sqlte.fill(p.d.mod, [sqlte.fill(p.d.sha256, ['c.sqlte_batch', 0]), 100])) %}
  {% set sql -%}
  SELECT *, {{ partition }} AS sqlte_partition
  FROM {{ rows }} AS c
  {%- if incremental %}
  UNION ALL
  SELECT {{ sqlte.qualified('m', names + ['sqlte_partition']) }}
  FROM {{ table.relation }} AS m
  WHERE m.sqlte_partition IN (SELECT {{ partition }} FROM {{ rows }} AS c)
    AND m.sqlte_batch NOT IN (SELECT c.sqlte_batch FROM {{ rows }} AS c)
  {%- endif %}
  {%- endset %}
  {{ return(sqlte.step(p, p.prefix ~ '_partitioned', 'whole partitions', sql, [rows])) }}
{% endmacro %}


{#- {sql, value}: `sql` meets the batch in its own type, and `value` meets the stored text. An expression is asked for
    its value, since only that tells whether the text is to be read as a number. -#}
{% macro read_since(d, since) %}
  {% if since is none %}
    {{ return(none) }}
  {% elif sqlte.is_number(since) %}
    {{ return({'sql': sqlte.number(d, since), 'value': since}) }}
  {% elif since is string or since.isoformat is defined %}
    {{ return({'sql': sqlte.string_literal(d, since | string), 'value': since | string}) }}
  {% endif %}
  {% set fits = since is mapping and since.keys() | list == ['expr'] and since.expr is string %}
  {% do sqlte.expect(fits, 'since', since, "a number, text or {'expr': ...}") %}
  {% set sql = '(' ~ since.expr ~ '\n)' %}
  {% if not is_incremental() %}
    {{ return(none) }}
  {% endif %}
  {% set answer = run_query('SELECT ' ~ sql ~ ' AS since').rows[0][0] %}
  {% do sqlte.expect(answer is not none, 'since', none, 'an expression that is not NULL') %}
  {{ return({'sql': sql, 'value': answer | float if answer is number else answer | string}) }}
{% endmacro %}


{#- Batches' names, as SQL. -#}
{% macro read_batches(d, given) %}
  {% set names = [] %}
  {% for name in ([] if given is none else sqlte.as_list(given)) %}
    {% do sqlte.expect(name is string or name is number or name.isoformat is defined, 'replace', name, "a batch's name, or a list of them") %}
    {% do names.append(sqlte.string_literal(d, name | string)) %}
  {% endfor %}
  {{ return(names | unique(case_sensitive=true) | list) }}
{% endmacro %}


{% macro is_among(sql, names) %}
  {{ return(sql ~ ' IN (' ~ names | join(', ') ~ ')' if names else '') }}
{% endmacro %}


{% macro is_numbered(since) %}
  {{ return(since.value is number or modules.re.fullmatch('-?(0|[1-9][0-9]*)([.][0-9]+)?', since.value) is not none) }}
{% endmacro %}


{#- Whether the stored batch `sql` is one that a run reads. Dates and times are ISO text, which sorts as they do. -#}
{% macro is_open(p, sql, since) %}
  {% if not since %}
    {{ return('1 = 1') }}
  {% elif sqlte.is_numbered(since) %}
    {{ return(p.d.spelled_number.format(sql) ~ ' >= ' ~ sqlte.number(p.d, since.value | float)) }}
  {% endif %}
  {% set time = modules.re.fullmatch('([0-9]{4}-[0-9]{2}-[0-9]{2})[T ]([0-9:]+)([.][0-9]*[1-9])?[.0]*(Z|[+-][0-9:]+)?', since.value) %}
  {% if not time %}
    {{ return(sql ~ ' >= ' ~ sqlte.string_literal(p.d, since.value)) }}
  {% endif %}
  {% set start = modules.re.sub(' 00:00(:00)?$', '', time.group(1) ~ ' ' ~ time.group(2) ~ (time.group(3) or '')) %}
  {{ return('REPLACE(' ~ sql ~ ", 'T', ' ') >= " ~ sqlte.string_literal(p.d, start)) }}
{% endmacro %}


{#- Whether a run reads an input row. The column's own type lets the engine skip partitions, but text would put '10'
    before '9'. So there the name decides, and one that is no number is read, for `order_check` to find, unless it is
    a smaller one padded with zeros. -#}
{% macro is_read(p, column, since) %}
  {% if since.value is number or not sqlte.is_numbered(since) %}
    {{ return(column.sql ~ ' >= ' ~ since.sql) }}
  {% endif %}
  {% set name, start = p.d.short_text.format(column.sql), sqlte.number(p.d, since.value | float) %}
  {% set padded = '0' ~ '_' * (since.value | length - 1) if modules.re.fullmatch('[1-9][0-9]*', since.value) else '' %}
  {{ return('(COALESCE(' ~ p.d.spelled_number.format(name) ~ ', ' ~ start ~ ') >= ' ~ start ~ ' AND ' ~ name ~ " NOT LIKE '" ~ padded ~ "')") }}
{% endmacro %}


{#- Of a stored batch only the name is left, so `since` must sort among the names as it does among the values. -#}
{% macro order_check(p, table, since, replaced) %}
  {% set found -%}
  SELECT r.sqlte_batch AS found
  FROM {{ sqlte.rows_step(p) }} AS r
  WHERE CASE WHEN {{ [sqlte.is_open(p, 'r.sqlte_batch', since), sqlte.is_among('r.sqlte_batch', replaced)] | select | join(' OR ') }} THEN 1 ELSE 0 END = 0
  {%- if not modules.re.fullmatch('[0-9]{4}-[0-9]{2}(-[0-9]{2}([T ][0-9]{2}.*)?)?', since.value | string) %}
  UNION ALL
  SELECT m.sqlte_batch
  FROM {{ table.relation }} AS m
  WHERE m.sqlte_count > 0 AND (m.sqlte_batch LIKE '19__-__-__%' OR m.sqlte_batch LIKE '20__-__-__%')
  {%- endif %}
  {%- endset %}
  {% set check = sqlte.check(found, 'since', 'it cannot be compared with the name of a batch', 'write it as sqlte_batch has them') %}
  {{ return(dict(check, quoted='MIN(g.found)')) }}
{% endmacro %}


{% macro incremental_checks(p, table, since, replaced) %}
  {% set checks = [sqlte.settings_check(p, [table])] + ([sqlte.order_check(p, table, since, replaced)] if since else []) %}
  {% do checks.append(sqlte.shrunk_check(p, table, since, replaced)) %}
  {% if table.combined %}
    {% do checks.append(sqlte.layout_check(p, table)) %}
  {% elif table.groups[0].columns[0].bins %}
    {% do checks.append(sqlte.unrecorded_check(p, table, 'bins')) %}
  {% endif %}
  {% if p.labels %}
    {% do checks.append(sqlte.labels_check(p, table)) %}
  {% endif %}
  {{ return(checks + [sqlte.kinds_check(p, table)] + sqlte.narrow_checks(p, table)) }}
{% endmacro %}


{#- A filter that shows the model part of a batch looks just like rows that were deleted on purpose. -#}
{% macro shrunk_check(p, table, since, replaced) %}
  {% set found -%}
  SELECT b.batch AS found
  FROM (
    SELECT
      COALESCE(m.sqlte_batch, '') AS batch,
      -SUM(m.sqlte_count) AS gain,
      MAX(CASE WHEN {{ sqlte.is_open(p, 'm.sqlte_batch', since) }} THEN 1 ELSE 0 END) AS is_read
    FROM {{ sqlte.group_rows(p, table, table.groups[0]) if table.combined else table.relation }} AS m
    GROUP BY m.sqlte_batch
    UNION ALL
    SELECT r.sqlte_batch, {{ p.d.count }}(*), 1
    FROM {{ sqlte.rows_step(p) }} AS r
    GROUP BY r.sqlte_batch
  ) AS b
  {%- if replaced %}
  WHERE NOT ({{ sqlte.is_among('b.batch', replaced) }})
  {%- endif %}
  GROUP BY b.batch
  HAVING SUM(b.gain) < 0 AND MAX(b.is_read) = 1
  {%- endset %}
  {% set fix = 'freeze it with since=, accept that with replace=, or run with --full-refresh' %}
  {{ return(dict(sqlte.check(found, 'batch', 'a stored batch has shrunk or left the input', fix), quoted='MIN(g.found)')) }}
{% endmacro %}


{#- dbt inserts into the columns that the first run made, and widens only text. -#}
{% macro narrow_checks(p, table) %}
  {% set checks = [] %}
  {% for column in p.columns %}
    {% set type = table.stored[column.name | lower].data_type %}
    {% if modules.re.search('int|num|dec|float|real|double|date|time', type | lower) and '"' not in type and 'enum' not in type | lower %}
      {% set key, kept = p.d.key.format('r.' ~ column.alias), p.d.key.format('CAST(r.' ~ column.alias ~ ' AS ' ~ type ~ ')') %}
      {% set found -%}
  SELECT '' AS found
  FROM {{ sqlte.rows_step(p) }} AS r
  WHERE NOT ({{ sqlte.fill(p.d.same, [key, kept]) }})
      {%- endset %}
      {% do checks.append(sqlte.check(found, column.name, 'the stored column, ' ~ type ~ ', is too narrow for a category', 'run with --full-refresh')) %}
    {% endif %}
  {% endfor %}
  {{ return(checks) }}
{% endmacro %}
