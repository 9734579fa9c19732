{#- `fit`, `update` and `drop` of a store, as scripts. A script is a list of {sql}, for a statement, and in a run
    of {check}, for a check to ask. The plan has these fields more:

    places     the tables (tables.sql)
    batch      the SQL of the batch's name
    action     add, replace or drop
    running    whether sqlte runs the script itself, and has seen the tables
    attempt    the number that a run has drawn (attempts.sql), or none -#}

{% macro store_statement(p, about, select) %}
  {{ return({'sql': sqlte.whole_statement(dict(p, about=['sqlte: ' ~ about], staged=none), select)}) }}
{% endmacro %}


{#- An INSERT of no rows, since a client may never fetch the result of a SELECT, and so never evaluate it. -#}
{% macro check_statement(p, table, check) %}
  {% if p.running %}
    {{ return({'check': check}) }}
  {% endif %}
  {% set guard = sqlte.check_guards(p, [check])[0] %}
  {% set select -%}
SELECT *
FROM ({{ sqlte.fill(p.d.first_rows, ['* FROM ' ~ table.relation ~ ' AS m', 1]) }}) AS c
WHERE CASE
  WHEN {{ guard.condition }}
  THEN {{ sqlte.failing(p, guard.message, 'c.sqlte_batch') }}
  ELSE 0
END = 1
  {%- endset %}
  {{ return(sqlte.store_statement(dict(p, steps=[], into=table.relation, append=true), 'this fails, or inserts nothing', select)) }}
{% endmacro %}


{#- A run has seen which tables are missing, and says so in their places. -#}
{% macro store_fit_query(p) %}
  {% set tables, script = sqlte.store_tables(p, p.places), [] %}
  {% set present = tables | rejectattr('missing') | list if p.running else [] %}
  {% if present %}
    {% do script.append(sqlte.check_statement(p, present[0], sqlte.settings_check(p, present))) %}
  {% endif %}
  {% for table in tables if not p.running or table.missing %}
    {% set q = sqlte.table_plan(dict(p, into=table.relation if p.running else p.d.if_missing.format(table.relation)), table) %}
    {% set contents = sqlte.contents_step(q, table, sqlte.notes_step(q, table, [])) %}
    {% do script.append(sqlte.store_statement(q, 'the sums behind ' ~ table.groups[0].name, 'SELECT *\nFROM ' ~ contents ~ ' AS c')) %}
    {% if not p.running %}
      {% do script.append(sqlte.check_statement(p, table, sqlte.settings_check(p, [table]))) %}
    {% endif %}
  {% endfor %}
  {% if not p.running %}
    {% do script.append(sqlte.check_statement(p, tables[0], sqlte.fitted_check(p, tables))) %}
  {% endif %}
  {{ return(script) }}
{% endmacro %}


{#- The caller puts it in a transaction, where the dialect has them. -#}
{% macro store_change_query(p) %}
  {% set tables, script = sqlte.store_tables(p, p.places) | sort(attribute='relation') | list, [] %}
  {% for table in tables %}
    {% for lock in p.d.lock %}
      {% do script.append({'sql': lock.format(table.relation)}) %}
    {% endfor %}
  {% endfor %}
  {% for check in sqlte.checks_before(p, tables) %}
    {% do script.append(sqlte.check_statement(p, tables[0], check)) %}
  {% endfor %}
  {% do script.extend(sqlte.changes_in_place(p, tables) if p.d.begin else sqlte.changes_by_attempt(p, tables)) %}
  {{ return(script) }}
{% endmacro %}


{% macro last_attempt_query(p) %}
  {{ return(sqlte.last_attempt_select(p, sqlte.store_tables(p, p.places))) }}
{% endmacro %}


{% macro changes_in_place(p, tables) %}
  {% set script = [] %}
  {% for table in tables %}
    {% if p.action != 'add' %}
      {% do script.append({'sql': 'DELETE FROM ' ~ table.relation ~ ' WHERE ' ~ sqlte.is_batch(p, 'sqlte_batch', p.batch)}) %}
    {% endif %}
    {% if p.action != 'drop' %}
      {% do script.append(sqlte.insert_statement(p, table, none)) %}
      {% do script.append(sqlte.check_statement(p, table, sqlte.read_back_check(p, table, p.batch))) %}
    {% endif %}
  {% endfor %}
  {{ return(script) }}
{% endmacro %}


{% macro changes_by_attempt(p, tables) %}
  {% set attempt = sqlte.this_attempt(p, tables[0]) %}
  {% set taken = attempt if p.attempt else sqlte.next_attempt(p, tables) %}
  {% set script = [sqlte.attempt_statement(p, tables[0], 'begun', taken, 'take a number for this attempt')] %}
  {% set name = '(SELECT ' ~ sqlte.attempt_name(p, 'write', 'a.attempt') ~ ' FROM ' ~ attempt ~ ' AS a)' %}
  {% for table in tables %}
    {% if p.action == 'drop' %}
      {% do script.append(sqlte.attempt_statement(p, table, 'write', attempt, 'this attempt gives the batch no rows')) %}
    {% else %}
      {% do script.append(sqlte.insert_statement(p, table, attempt)) %}
      {% do script.append(sqlte.check_statement(p, table, sqlte.read_back_check(p, table, name))) %}
    {% endif %}
  {% endfor %}
  {% do script.append(sqlte.check_statement(p, tables[0], sqlte.alone_check(p, tables, name))) %}
  {% if p.running and p.action == 'add' %}
    {% do script.append(sqlte.check_statement(p, tables[0], sqlte.present_check(p, tables))) %}
  {% endif %}
  {% for table in tables %}
    {% do script.append(sqlte.attempt_statement(p, table, 'final', attempt, 'the attempt is complete')) %}
  {% endfor %}
  {{ return(script) }}
{% endmacro %}


{#- The batch's sums and notes, under the attempt's name if there is one. To add, the table must lack the batch. -#}
{% macro insert_statement(p, table, attempt) %}
  {% set q = sqlte.table_plan(dict(p, into=table.relation, append=true), table) %}
  {% set contents = sqlte.contents_step(q, table, sqlte.notes_step(q, table, [p.batch] if attempt else [])) %}
  {% set select -%}
  {%- if attempt -%}
SELECT
  CASE WHEN c.sqlte_batch = {{ p.batch }} THEN {{ sqlte.attempt_name(p, 'write', 'a.attempt') }} ELSE c.sqlte_batch END AS sqlte_batch,
  {{ sqlte.columns(sqlte.carried('c', sqlte.table_columns(p, table)[1:]), '  ') }}
FROM {{ contents }} AS c
CROSS JOIN {{ attempt }} AS a
  {%- else -%}
SELECT *
FROM {{ contents }} AS c
  {%- endif %}
  {%- if p.action == 'add' %}
WHERE {{ sqlte.batch_size(p, sqlte.live_rows(p, table), p.batch) }} = 0
  {%- endif %}
  {%- endset %}
  {{ return(sqlte.store_statement(q, 'the batch of sums behind ' ~ table.groups[0].name, select)) }}
{% endmacro %}
