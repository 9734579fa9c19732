{#- From a macro's arguments to the tables of sums that shared/store/ describes. -#}

{% macro md5(text) %}
  {{ return(local_md5(text)) }}
{% endmacro %}


{#- The plan, with the fields that the notes need. -#}
{% macro sums_plan(command, relation, arguments) %}
  {% set p, exprs = sqlte.plan(command, relation, arguments), {} %}
  {% for name in p.names %}
    {% set given = arguments[name] %}
    {% do exprs.update({name: given.expr if given is mapping else given if name == 'train_where' else none}) %}
  {% endfor %}
  {{ return(dict(p, exprs=exprs, declared=p.labels)) }}
{% endmacro %}


{#- A relation's columns by their names in lower case. Empty where dbt cannot look: while it parses, and for a CTE,
    a query or an ephemeral model. -#}
{% macro columns_in(relation) %}
  {% set found = {} %}
  {% if execute and relation.render is defined and not relation.is_cte %}
    {% for column in adapter.get_columns_in_relation(relation) %}
      {% do found.update({column.name | lower: column}) %}
    {% endfor %}
  {% endif %}
  {{ return(found) }}
{% endmacro %}


{% macro is_view(relation) %}
  {% if not execute or relation.render is not defined or relation.is_cte %}
    {{ return(false) }}
  {% endif %}
  {% set found = adapter.get_relation(relation.database, relation.schema, relation.identifier) %}
  {{ return(found is not none and found.is_view) }}
{% endmacro %}


{#- One table that holds the sums of all these groups. -#}
{% macro combined_table(p, groups, relation) %}
  {% set sql = sqlte.relation_sql(p.d, relation) %}
  {% set sums = groups | map(attribute='sums') | sum(start=[]) | unique | list %}
  {{ return({'relation': sql, 'title': sqlte.sums_title(relation), 'groups': groups, 'sums': sums, 'combined': true, 'lead': sql}) }}
{% endmacro %}


{% macro sums_title(relation) %}
  {{ return(relation.identifier if relation.render is defined else 'the table of sums') }}
{% endmacro %}


{#- The tables in the argument `sums`: a model of several features, or one for each. -#}
{% macro tables_in(p, sums) %}
  {% set relations, groups, places = sqlte.as_list(sums), sqlte.store_groups(p), [] %}
  {% if relations | length == 1 and groups | length > 1 %}
    {% set columns = sqlte.columns_in(relations[0]) %}
    {% if 'sqlte_feature' in columns or not columns %}
      {{ return([sqlte.combined_table(p, groups, relations[0])]) }}
    {% endif %}
  {% endif %}
  {% set wanted = groups | length ~ ' relations, one for each feature, or one model of all features' %}
  {% do sqlte.expect(relations | length == groups | length, 'sums', relations | length, wanted) %}
  {% for relation in relations %}
    {% set columns = sqlte.columns_in(relation) %}
    {% set place = {'relation': sqlte.relation_sql(p.d, relation), 'title': sqlte.sums_title(relation)} %}
    {% do places.append(dict(place, combined='sqlte_feature' in columns, assumed=not columns, view=sqlte.is_view(relation))) %}
  {% endfor %}
  {{ return(sqlte.store_tables(p, places)) }}
{% endmacro %}


{#- Sums without notes pass for format 1, which has no settings to check. Only a table of one feature may be that:
    a query or a view may have left the notes out. -#}
{% macro notes_checks(p, tables) %}
  {% set checks = [] %}
  {% for table in tables if table.combined or table.get('assumed') or table.get('view') %}
    {% set problem = table.title ~ ' has no notes of its settings' %}
    {% set fix = 'keep the rows whose sqlte_count is 0, or give the ref() of the model itself' %}
    {% do checks.append(sqlte.check(sqlte.without_settings(p, table), 'sums', problem, fix)) %}
  {% endfor %}
  {{ return(checks) }}
{% endmacro %}


{#- A table whose columns dbt cannot see is `assumed` to hold one feature. Its notes tell if it has others. -#}
{% macro assumed_checks(p, tables) %}
  {% set checks = [] %}
  {% for table in tables if table.get('assumed') %}
    {% set found -%}
  SELECT '' AS found {{ sqlte.from_notes(table.relation, 'feature ') }}
    AND m.sqlte_batch <> {{ sqlte.string_literal(p.d, 'sqlte: feature ' ~ sqlte.group_label(table.groups[0])) }}
    {%- endset %}
    {% set problem = 'one feature cannot be read from a model of several through a CTE, a query or an ephemeral model' %}
    {% do checks.append(sqlte.check(found, 'sums', problem, 'give the ref() of the model itself')) %}
  {% endfor %}
  {{ return(checks) }}
{% endmacro %}


{#- The plan, reading `sums` in place of training rows. A model of format 1 never had a window. -#}
{% macro reading_sums(p, sums) %}
  {% set tables = sqlte.tables_in(p, sums) %}
  {% set reading = sqlte.store_reading(p, tables) %}
  {% for table in tables if table.groups[0].features[0].window and not p.step %}
    {% do reading.checks.append(sqlte.unrecorded_check(p, table, 'window')) %}
  {% endfor %}
  {% set checks = sqlte.notes_checks(p, tables) + reading.checks + sqlte.assumed_checks(p, tables) %}
  {{ return(dict(p, tables=reading.tables, holders=reading.holders, guards=sqlte.check_guards(p, checks))) }}
{% endmacro %}


{% macro read_share(value, place) %}
  {% do sqlte.expect(sqlte.is_number(value) and value >= 0 and value <= 1, place, value, 'a share from 0 to 1') %}
  {{ return(value) }}
{% endmacro %}


{#- `max_unseen`, against the training rows themselves. -#}
{% macro trained_unseen_checks(p, share) %}
  {% set checks, known = [], p.source ~ ' AS t\n      WHERE ' ~ sqlte.is_training(p, p) %}
  {% for group in sqlte.store_groups(p) %}
    {% set categories = [] %}
    {% for column in group.columns %}
      {% do categories.append(sqlte.category(p, column, column.sql)) %}
    {% endfor %}
    {% do checks.append(sqlte.unseen_check(p, group, known, categories, share)) %}
  {% endfor %}
  {{ return(checks) }}
{% endmacro %}
