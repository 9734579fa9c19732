{#- Tables of sums, in the layout of docs/stores.md. A table is a dictionary:

    relation, title   its SQL, and what messages call it
    groups            the groups whose sums it holds: one, or several if it is `combined`
    sums              what it keeps beyond n and the target's sum
    lead              the table that is told first when a write is complete (attempts.sql)

    The plan has three more fields here: `declared`, the labels as the settings give them; `exprs`, the expression of
    each column setting that has one; and in each of its columns, `expr`. -#}

{#- One table for each group. Each of `places` is {relation, title}, and has `sums` if the table has been seen. -#}
{% macro store_tables(p, places) %}
  {% set tables, lead = [], places | map(attribute='relation') | sort | first %}
  {% for group in sqlte.store_groups(p) %}
    {% set defaults = {'groups': [group], 'sums': group.sums, 'combined': false, 'lead': lead} %}
    {% do tables.append(dict(defaults, **places[loop.index0])) %}
  {% endfor %}
  {{ return(tables) }}
{% endmacro %}


{% macro store_groups(p) %}
  {% set prepared = dict(p, steps=[], tables=none) %}
  {% do sqlte.prepare(prepared, 'fit') %}
  {{ return(prepared.groups) }}
{% endmacro %}


{#- A table's categories, each name once. -#}
{% macro table_keys(table) %}
  {{ return(table.groups | map(attribute='columns') | sum(start=[]) | unique(attribute='name') | list) }}
{% endmacro %}


{% macro key_names(p, columns) %}
  {% set names = [] %}
  {% for column in columns %}
    {% do names.append(sqlte.identifier(p.d, column.name)) %}
  {% endfor %}
  {{ return(names) }}
{% endmacro %}


{#- The columns that follow a table's categories. -#}
{% macro table_amounts(p, table) %}
  {% set sums = sqlte.stored_columns({'suffixes': sqlte.class_suffixes(p)}, table.sums) %}
  {{ return((['sqlte_step'] if p.step else []) + ['sqlte_count'] + sums) }}
{% endmacro %}


{% macro table_columns(p, table) %}
  {% set first = ['sqlte_batch'] + (['sqlte_feature'] if table.combined else []) %}
  {{ return(first + sqlte.key_names(p, sqlte.table_keys(table)) + sqlte.table_amounts(p, table)) }}
{% endmacro %}


{#- The rows that count, as a relation. -#}
{% macro live_rows(p, table) %}
  {{ return(table.relation if p.d.begin or table.combined else sqlte.completed_rows(p, table)) }}
{% endmacro %}


{% macro group_rows(p, table, group) %}
  {% if not table.combined %}
    {{ return(sqlte.live_rows(p, table)) }}
  {% endif %}
  {% set own = 'm.sqlte_feature = ' ~ sqlte.string_literal(p.d, sqlte.group_label(group)) %}
  {{ return('(SELECT * FROM ' ~ table.relation ~ ' AS m WHERE ' ~ own ~ ')') }}
{% endmacro %}


{% macro is_batch(p, sql, name) %}
  {{ return(sqlte.exact(p, sql) ~ ' = ' ~ sqlte.exact(p, name)) }}
{% endmacro %}


{% macro exact(p, sql) %}
  {{ return(p.d.exact_text.format(sql)) }}
{% endmacro %}


{% macro joined_text(p, parts) %}
  {{ return(parts[0] if parts | length == 1 else sqlte.fill(p.d.concat, [parts[0], sqlte.joined_text(p, parts[1:])])) }}
{% endmacro %}


{#- The plan that writes a table, prepared. -#}
{% macro table_plan(p, table) %}
  {% set features = table.groups | map(attribute='features') | sum(start=[]) %}
  {% set q = dict(p, features=features, columns=sqlte.table_keys(table), steps=[]) %}
  {% do sqlte.prepare(q, 'fit') %}
  {{ return(q) }}
{% endmacro %}


{#- Adds the steps of what the input gives a table, its sums and its notes, and returns the last one's name. -#}
{% macro contents_step(p, table, notes) %}
  {% set names, selects, reads = sqlte.table_columns(p, table), [], [notes] %}
  {% if table.combined %}
    {% do selects.append(sqlte.typing_select(p, table)) %}
  {% endif %}
  {% for group in table.groups %}
    {% do sqlte.sums_select(p, dict(group, sums=table.sums)) %}
    {% set step = p.steps[-1].name %}
    {% set given = sqlte.prefixed('c.', ['sqlte_batch'] + sqlte.key_names(p, group.columns) + sqlte.table_amounts(p, table)) %}
    {% do given.update({'sqlte_feature': sqlte.string_literal(p.d, sqlte.group_label(group))}) %}
    {% do selects.append(sqlte.laid_out(names, given) ~ '\n  FROM ' ~ step ~ ' AS c') %}
    {% do reads.append(step) %}
  {% endfor %}
  {% do selects.append(sqlte.notes_select(p, table, notes)) %}
  {{ return(sqlte.step(p, p.prefix ~ '_contents', 'the sums, and the notes as rows that count 0', selects | join('\n  UNION ALL\n  '), reads)) }}
{% endmacro %}


{#- No rows, but every column's type: PostgreSQL would take two NULLs at the head of a UNION for text. -#}
{% macro typing_select(p, table) %}
  {% set given = {'sqlte_batch': 'r.sqlte_batch', 'sqlte_feature': p.d.short_text.format("''"), 'sqlte_step': 'r.sqlte_known'} %}
  {% for column in sqlte.table_keys(table) %}
    {% do given.update({sqlte.identifier(p.d, column.name): 'r.' ~ column.alias}) %}
  {% endfor %}
  {% set select = sqlte.laid_out(sqlte.table_columns(p, table), dict(sqlte.no_amounts(p, table), **given)) %}
  {{ return(select ~ '\n  FROM ' ~ sqlte.rows_step(p) ~ ' AS r\n  WHERE 1 = 0') }}
{% endmacro %}


{% macro no_amounts(p, table) %}
  {% set zeros = {} %}
  {% for name in sqlte.table_amounts(p, table) if name != 'sqlte_step' %}
    {% do zeros.update({name: (p.d.integer if name in ['sqlte_count', 'sqlte_invalid'] else p.d.double).format(0)}) %}
  {% endfor %}
  {{ return(zeros) }}
{% endmacro %}


{#- A select list with these names. What is not given is NULL. -#}
{% macro laid_out(names, given) %}
  {% set columns = [] %}
  {% for name in names %}
    {% do columns.append({'name': name, 'sql': given.get(name, 'NULL')}) %}
  {% endfor %}
  {{ return('SELECT\n    ' ~ sqlte.columns(columns)) }}
{% endmacro %}
