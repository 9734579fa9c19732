{#- All or nothing on an engine that has no transactions, and may not even delete. Each attempt to write a batch takes
    a higher number of 12 digits, and leaves three kinds of sqlte_batch:

    sqlte: begun <number> <batch>   a note in the lead table, which takes the number
    sqlte: write <number> <batch>   the rows, with one note that the same INSERT adds
    sqlte: final <number> <batch>   a note in each table, the lead first, once all have their rows

    A batch's rows are those of its highest final attempt; with none, those under its plain name. -#}

{% macro attempt_number(sql) -%}
  SUBSTRING({{ sql }}, 14, 12)
{%- endmacro %}


{% macro attempt_batch(sql) -%}
  SUBSTRING({{ sql }}, 27, 255)
{%- endmacro %}


{% macro attempt_name(p, word, number) %}
  {{ return(p.d.short_text.format(sqlte.joined_text(p, ["'sqlte: " ~ word ~ " '", number, "' '", p.batch]))) }}
{% endmacro %}


{#- A query for the highest number so far. A writer of other features may have taken its own in another lead. -#}
{% macro last_attempt_select(p, tables) -%}
  SELECT COALESCE(MAX(a.attempt), '100000000000') AS attempt
  FROM (
  {%- for table in tables %}
    {{ 'UNION ALL ' if not loop.first else '' }}SELECT {{ sqlte.attempt_number('m.sqlte_batch') }} AS attempt {{ sqlte.from_notes(table.relation, '') }}
      AND (m.sqlte_batch LIKE 'sqlte: begun %' OR m.sqlte_batch LIKE 'sqlte: write %')
  {%- endfor %}
  ) AS a
{%- endmacro %}


{#- A relation of one row, with this attempt's number. A run draws its own; a printed script reads the one it took. -#}
{% macro this_attempt(p, table) -%}
  {%- if p.attempt -%}
  (SELECT '{{ p.attempt }}' AS attempt)
  {%- else -%}
  (
    SELECT MAX({{ sqlte.attempt_number('m.sqlte_batch') }}) AS attempt
    {{ sqlte.from_notes(table.lead, 'begun ') }} AND {{ sqlte.attempt_batch('m.sqlte_batch') }} = {{ p.batch }}
  )
  {%- endif -%}
{%- endmacro %}


{% macro next_attempt(p, tables) %}
  {% set number = p.d.text.format(p.d.integer.format('z.attempt') ~ ' + 1') %}
  {{ return('(SELECT ' ~ number ~ ' AS attempt FROM (\n  ' ~ sqlte.last_attempt_select(p, tables) ~ '\n  ) AS z)') }}
{% endmacro %}


{#- An INSERT of one note of the attempt in the relation `attempt`. -#}
{% macro attempt_statement(p, table, word, attempt, about) %}
  {% set given = dict(sqlte.no_amounts(p, table), sqlte_batch=sqlte.attempt_name(p, word, 'a.attempt')) %}
  {% if word == 'write' and sqlte.holds_one_total(p) %}
    {% do given.update({'sqlte_s' ~ sqlte.class_suffixes(p)[0]: sqlte.double(p.d, -1e300)}) %}
  {% endif %}
  {% set select = sqlte.laid_out(sqlte.table_columns(p, table), given) ~ '\nFROM ' ~ attempt ~ ' AS a' %}
  {{ return(sqlte.store_statement(dict(p, steps=[], into=table.relation, append=true), about, select)) }}
{% endmacro %}


{#- The rows of each batch's highest final attempt, under its plain name. One that wrote twice is none.
    A run may have looked up the `names` that they are stored under. -#}
{% macro completed_rows(p, table) -%}
  {%- set written = "r.sqlte_batch LIKE 'sqlte: write %'" -%}
  {%- set batch = 'CASE WHEN ' ~ written ~ ' THEN ' ~ sqlte.attempt_batch('r.sqlte_batch') ~ ' ELSE r.sqlte_batch END' -%}
  {%- set attempt = sqlte.attempt_batch('m.sqlte_batch') ~ ' AS batch, ' ~ sqlte.attempt_number('m.sqlte_batch') ~ ' AS attempt' -%}
  (
    SELECT
      {{ batch }} AS sqlte_batch,
      r.sqlte_batch AS sqlte_stored_as,
      {{ sqlte.columns(sqlte.carried('r', sqlte.table_columns(p, table)[1:]), '      ') }}
    FROM {{ table.relation }} AS r
    {%- if table.get('names') %}
    WHERE COALESCE(r.sqlte_batch, '') IN (
      {%- for name in table.names %}
      {{ sqlte.string_literal(p.d, name) }}{{ '' if loop.last else ',' }}
      {%- endfor %}
    )
    {%- else %}
    LEFT JOIN (
      SELECT a.batch AS batch, MAX(a.attempt) AS latest
      FROM (
        SELECT n.batch AS batch, n.attempt AS attempt
        FROM (
          SELECT
            {{ attempt }},
            CASE WHEN m.sqlte_batch LIKE 'sqlte: write %' THEN 1 ELSE 0 END AS writes
          {{ sqlte.from_notes(table.relation, '') }}
            AND (m.sqlte_batch LIKE 'sqlte: write %' OR m.sqlte_batch LIKE 'sqlte: final %')
          {%- if table.lead != table.relation %}
          UNION ALL SELECT
            {{ attempt }}, 0 AS writes
          {{ sqlte.from_notes(table.lead, 'final ') }}
          {%- endif %}
        ) AS n
        GROUP BY n.batch, n.attempt
        HAVING SUM(n.writes) = 1 AND MIN(n.writes) = 0
      ) AS a
      GROUP BY a.batch
    ) AS w ON w.batch = {{ batch }}
    WHERE COALESCE(w.latest, '') = CASE WHEN {{ written }} THEN {{ sqlte.attempt_number('r.sqlte_batch') }} ELSE '' END
    {%- endif %}
  )
{%- endmacro %}


{#- The same rule for several tables at once, with one scan of each. `rows` is a relation of (holder, size, name, leads):
    the table's number, sqlte_count, sqlte_batch, and 1 in the lead. Gives (holder, size) for each batch. -#}
{% macro completed_sizes(rows) -%}
  {%- set written, closed = "r.name LIKE 'sqlte: write %'", "r.name LIKE 'sqlte: final %'" -%}
  (
    SELECT w.holder AS holder, w.size AS size
    FROM (
      SELECT
        f.holder AS holder, f.size AS size, f.attempt AS attempt,
        MAX(CASE WHEN f.writes = 1 AND f.finals > 0 THEN f.attempt ELSE '' END) OVER (PARTITION BY f.holder, f.batch) AS latest
      FROM (
        SELECT
          a.holder AS holder, a.batch AS batch, a.attempt AS attempt, a.rows_held AS size, a.write_notes AS writes,
          a.final_notes + MAX(a.final_notes * a.leads) OVER (PARTITION BY a.batch, a.attempt) AS finals
        FROM (
          SELECT
            n.holder AS holder, n.leads AS leads, n.batch AS batch, n.attempt AS attempt,
            SUM(n.size) AS rows_held, SUM(n.is_write) AS write_notes, SUM(n.is_final) AS final_notes
          FROM (
            SELECT
              r.holder AS holder, r.leads AS leads, r.size AS size,
              CASE WHEN {{ written }} OR {{ closed }} THEN {{ sqlte.attempt_batch('r.name') }} ELSE r.name END AS batch,
              CASE WHEN {{ written }} OR {{ closed }} THEN {{ sqlte.attempt_number('r.name') }} ELSE '' END AS attempt,
              CASE WHEN {{ written }} AND r.size = 0 THEN 1 ELSE 0 END AS is_write,
              CASE WHEN {{ closed }} THEN 1 ELSE 0 END AS is_final
            FROM {{ rows }} AS r
          ) AS n
          GROUP BY n.holder, n.leads, n.batch, n.attempt
        ) AS a
      ) AS f
    ) AS w
    WHERE w.attempt = w.latest
  )
{%- endmacro %}
