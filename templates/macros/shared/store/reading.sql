{#- Reading stored sums. `p.places` are their tables (tables.sql), and `p.max_unseen` is a share or none. If the
    plan reads one table of several, `p.siblings` are the places of them all. -#}

{#- {tables, holders, checks}: the relation of each group's sums, the table that holds them among other rows, and what
    must hold before they are used. -#}
{% macro store_reading(p, tables) %}
  {% set relations, holders, checks = {}, {}, [sqlte.settings_check(p, tables)] %}
  {% for table in tables %}
    {% for group in table.groups %}
      {% do relations.update({group.name: sqlte.group_rows(p, table, group)}) %}
      {% do holders.update({group.name: table.relation}) %}
      {% if table.combined %}
        {% do checks.append(sqlte.group_check(p, table, group)) %}
      {% elif group.columns[0].bins %}
        {% do checks.append(sqlte.unrecorded_check(p, table, 'bins')) %}
      {% endif %}
      {% if group.features[0].window and not p.step %}
        {% do checks.append(sqlte.window_check(p, table)) %}
      {% endif %}
      {% if p.get('max_unseen') is not none %}
        {% do checks.append(sqlte.stored_unseen_check(p, table, group, p.max_unseen)) %}
      {% endif %}
    {% endfor %}
  {% endfor %}
  {% set all = p.get('siblings') or tables %}
  {% if all | length > 1 %}
    {% do checks.append(sqlte.totals_check(p, all)) %}
  {% endif %}
  {% if sqlte.holds_one_total(p) and p.get('scored_time') %}
    {% do checks.append(sqlte.newest_check(p, tables)) %}
  {% endif %}
  {% set ordered = [] %}
  {% for group in sqlte.store_groups(p) %}
    {% do ordered.append(relations[group.name]) %}
  {% endfor %}
  {{ return({'tables': ordered, 'holders': holders, 'checks': checks}) }}
{% endmacro %}


{% macro store_reading_query(p) %}
  {% set reading = sqlte.store_reading(p, sqlte.store_tables(p, p.places)) %}
  {{ return(dict(reading, guards=sqlte.check_guards(p, reading.checks))) }}
{% endmacro %}


{#- Queries for all that a model needs: {sums, labels, newest}. `sums` has one for each table. -#}
{% macro store_contents_query(p) %}
  {% set tables, sums, marks = sqlte.store_tables(p, p.places), [], [] %}
  {% for table in tables %}
    {% do sums.append('SELECT * FROM ' ~ sqlte.live_rows(p, table) ~ ' AS m WHERE m.sqlte_count > 0') %}
    {% do marks.append('SELECT m.sqlte_batch, m.sqlte_s' ~ sqlte.class_suffixes(p)[0] ~ ' ' ~ sqlte.from_marks(p, table)) %}
  {% endfor %}
  {{ return({
    'sums': sums,
    'labels': 'SELECT SUBSTRING(m.sqlte_batch, 14, 48) AS label ' ~ sqlte.from_notes(tables[0].relation, 'label '),
    'newest': marks | join('\nUNION ALL\n') if sqlte.holds_one_total(p) else none,
  }) }}
{% endmacro %}


{% macro store_settings_query(p) %}
  {{ return(sqlte.settings_check(p, sqlte.store_tables(p, p.places))) }}
{% endmacro %}


{% macro store_names_query(p) %}
  {% set queries = [] %}
  {% for table in sqlte.store_tables(p, p.places) %}
    {% set rows = sqlte.completed_rows(p, table) ~ ' AS m WHERE m.sqlte_count > 0' %}
    {% do queries.append("SELECT DISTINCT COALESCE(m.sqlte_stored_as, '') AS name FROM " ~ rows) %}
  {% endfor %}
  {{ return(queries) }}
{% endmacro %}
