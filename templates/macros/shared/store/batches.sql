{#- The checks of a batch that is written to a store (writing.sql). -#}

{% macro checks_before(p, tables) %}
  {% set checks = [sqlte.settings_check(p, tables)] %}
  {% for table in tables if p.action != 'drop' %}
    {% if table.groups[0].columns[0].bins %}
      {% do checks.append(sqlte.unrecorded_check(p, table, 'bins')) %}
    {% endif %}
    {% if not p.running %}
      {% do checks.append(sqlte.layout_check(p, table)) %}
    {% endif %}
    {% if not (p.running and p.d.untyped) %}
      {% do checks.append(sqlte.kinds_check(p, table)) %}
    {% endif %}
  {% endfor %}
  {% if p.action == 'drop' %}
    {% do checks.append(sqlte.absent_check(p, tables)) %}
  {% elif p.action == 'add' and p.running %}
    {% do checks.append(sqlte.present_check(p, tables)) %}
  {% endif %}
  {% if tables | length > 1 %}
    {% do checks.append(sqlte.merged_check(p, tables)) %}
  {% endif %}
  {% if p.action != 'add' %}
    {% do checks.append(sqlte.untrained_check(p, tables[0])) %}
  {% endif %}
  {% if p.labels and p.action != 'drop' %}
    {% do checks.append(sqlte.labels_check(p, tables[0])) %}
  {% endif %}
  {{ return(checks) }}
{% endmacro %}


{#- How many input rows a batch stands for. -#}
{% macro batch_size(p, relation, name) -%}
  (SELECT COALESCE(SUM(m.sqlte_count), 0) FROM {{ relation }} AS m WHERE {{ sqlte.is_batch(p, 'm.sqlte_batch', name) }})
{%- endmacro %}


{#- The batch, where an aggregate over its `size` in each table meets the condition. -#}
{% macro batch_having(p, tables, condition) -%}
  SELECT {{ p.batch }} AS found
  FROM (
    SELECT CASE WHEN {{ condition }} THEN 1 ELSE 0 END AS met
    FROM (
    {%- for table in tables %}
      {{ 'UNION ALL ' if not loop.first else '' }}SELECT {{ sqlte.batch_size(p, sqlte.live_rows(p, table), p.batch) }} AS size
    {%- endfor %}
    ) AS b
  ) AS c
  WHERE c.met = 1
{%- endmacro %}


{% macro present_check(p, tables) %}
  {% set found = sqlte.batch_having(p, tables, 'MIN(b.size) > 0') %}
  {{ return(sqlte.check(found, 'batch', 'it is already in the model', 'nothing was changed. Replace it, or drop it')) }}
{% endmacro %}


{% macro absent_check(p, tables) %}
  {{ return(sqlte.check(sqlte.batch_having(p, tables, 'MAX(b.size) = 0'), 'batch', 'it is not in the model', 'check its name')) }}
{% endmacro %}


{#- A printed `fit` leaves existing tables alone. If that is all of them, its rows must be the ones that they hold. -#}
{% macro fitted_check(p, tables) %}
  {% set rows = '(SELECT ' ~ p.d.count ~ '(*) FROM ' ~ p.source ~ ' AS t)' %}
  {% set found -%}
  SELECT c.found AS found
  FROM (SELECT {{ p.batch }} AS found, {{ rows }} AS size) AS c
  WHERE {% for table in tables %}{{ '\n    AND ' if not loop.first else '' }}c.size <> {{ sqlte.batch_size(p, sqlte.live_rows(p, table), p.batch) }}{% endfor %}
  {%- endset %}
  {{ return(sqlte.check(found, 'fit', 'the tables already exist, with other rows', 'update them, or drop them first')) }}
{% endmacro %}


{#- A feature that was added later may hold this batch's rows as part of another, where they cannot be told apart. -#}
{% macro merged_check(p, tables) %}
  {% set found -%}
  SELECT {{ p.batch }} AS found
  FROM (
    SELECT
      MAX(CASE WHEN b.is_it = 1 AND (b.holders < {{ tables | length }} OR b.spread > 0) THEN 1 ELSE 0 END) AS differs,
      MAX(CASE WHEN b.spread > 0 OR b.beside_it = 0 THEN 1 ELSE 0 END) AS cut_otherwise
    FROM (
      SELECT MAX(z.is_it) AS is_it, MAX(z.beside_it) AS beside_it, {{ p.d.count }}(*) AS holders, MAX(z.size) - MIN(z.size) AS spread
      FROM (
        SELECT s.batch AS batch, s.size AS size, s.is_it AS is_it, MAX(s.is_it) OVER (PARTITION BY s.holder) AS beside_it
        FROM (
          {%- for table in tables %}
          {{ 'UNION ALL ' if not loop.first else '' }}SELECT
            {{ loop.index }} AS holder,
            {{ sqlte.exact(p, 'm.sqlte_batch') }} AS batch,
            SUM(m.sqlte_count) AS size,
            MAX(CASE WHEN {{ sqlte.is_batch(p, 'm.sqlte_batch', p.batch) }} THEN 1 ELSE 0 END) AS is_it
          FROM {{ sqlte.live_rows(p, table) }} AS m
          WHERE m.sqlte_count > 0
          GROUP BY {{ sqlte.exact(p, 'm.sqlte_batch') }}
          {%- endfor %}
        ) AS s
      ) AS z
      GROUP BY z.batch
    ) AS b
  ) AS c
  WHERE c.differs = 1 AND c.cut_otherwise = 1
  {%- endset %}
  {% set fix = 'drop the table of that feature, and fit it again afterwards' %}
  {{ return(sqlte.check(found, 'batch', 'a feature that was added later holds its rows in another batch', fix)) }}
{% endmacro %}


{% macro untrained_check(p, table) %}
  {% set found -%}
  SELECT {{ p.batch }} AS found
  FROM (
    SELECT {{ p.d.count }}(*) AS trained
    FROM {{ sqlte.live_rows(p, table) }} AS m
    WHERE m.sqlte_n > 0 AND NOT ({{ sqlte.is_batch(p, 'm.sqlte_batch', p.batch) }})
  ) AS c
  WHERE c.trained = 0
  {%- if p.action == 'replace' %}
    AND (SELECT {{ p.d.count }}(*) FROM {{ p.source }} AS t WHERE {{ sqlte.is_training(p, p) }}) = 0
  {%- endif %}
  {%- endset %}
  {{ return(sqlte.check(found, 'batch', 'without it the model would have no training rows', 'add another batch first')) }}
{% endmacro %}


{#- An INSERT would convert text to numbers, or widen a 4-byte float, by the engine's own rules. -#}
{% macro kinds_check(p, table) %}
  {% set arriving, stored, differences = [], [], [] %}
  {% for column in sqlte.table_keys(table) %}
    {% set name = 'kind_' ~ loop.index %}
    {% do arriving.append({'name': name, 'sql': sqlte.kind_of(p, sqlte.category(p, column, column.sql))}) %}
    {% do stored.append({'name': name, 'sql': sqlte.kind_of(p, 't.' ~ sqlte.identifier(p.d, column.name))}) %}
    {% do differences.append('a.' ~ name ~ ' <> s.' ~ name) %}
  {% endfor %}
  {% set found -%}
  SELECT '' AS found
  FROM (SELECT {{ sqlte.columns(arriving) }} FROM {{ p.source }} AS t) AS a
  CROSS JOIN (SELECT {{ sqlte.columns(stored) }} FROM {{ table.relation }} AS t) AS s
  WHERE {{ differences | join(' OR ') }}
  {%- endset %}
  {% set place = 'features' if table.combined else table.groups[0].name %}
  {{ return(sqlte.check(found, place, 'a category differs in type from the stored one', 'cast it to that')) }}
{% endmacro %}


{#- An INSERT may round or wrap a category to fit its column. A batch of another size was there before, and stays. -#}
{% macro read_back_check(p, table, name) %}
  {% set d, arriving, stored, names = p.d, [], [], [] %}
  {% for column in table.groups[0].columns %}
    {% do names.append('key_' ~ loop.index) %}
    {% do arriving.append({'name': names[-1], 'sql': d.key.format(sqlte.category(p, column, column.sql))}) %}
    {% do stored.append({'name': names[-1], 'sql': d.key.format('m.' ~ sqlte.identifier(d, column.name))}) %}
  {% endfor %}
  {% set found -%}
  SELECT '' AS found
  FROM (
    SELECT {{ d.count }}(*) AS arrived, {{ d.count }}(s.kept) AS kept
    FROM (SELECT {{ sqlte.columns(arriving, '      ') }} FROM {{ p.source }} AS t) AS a
    LEFT JOIN (
      SELECT DISTINCT {{ sqlte.columns(stored, '      ') }}, {{ d.nullable.format(1) }} AS kept
      FROM {{ table.relation }} AS m
      WHERE m.sqlte_count > 0 AND {{ sqlte.is_batch(p, 'm.sqlte_batch', name) }}
    ) AS s ON {{ sqlte.same_cell(p, 'a', 's', names, []) }}
  ) AS c
  WHERE c.kept < c.arrived AND c.arrived = {{ sqlte.batch_size(p, table.relation, name) }}
  {%- endset %}
  {% set problem = 'a column of ' ~ table.title ~ ' is too narrow for a category' ~ ('' if p.running else ', or other rows have this batch name') %}
  {{ return(sqlte.check(found, table.groups[0].name, problem, 'widen it')) }}
{% endmacro %}


{#- Two printed scripts that run at once may take one number. -#}
{% macro alone_check(p, tables, name) %}
  {% set found -%}
  SELECT '' AS found
  FROM (
    {%- for table in tables %}
    {{ 'UNION ALL ' if not loop.first else '' }}SELECT {{ p.d.count }}(*) AS writes {{ sqlte.from_notes(table.relation, 'write ') }} AND m.sqlte_batch = {{ name }}
    {%- endfor %}
  ) AS c
  WHERE c.writes > 1
  {%- endset %}
  {{ return(sqlte.check(found, 'batch', 'another session is writing it', 'run this again when that has ended')) }}
{% endmacro %}
