{#- What stored sums refuse. A check is {found, place, problem, fix}: `found` is a query with one text column of that
    name, and any row of it is a refusal. A run asks it; printed SQL and dbt carry it as a guard. A check of several
    settings has `cases`: more checks, each for the rows that start with its `opening`. -#}

{% macro check(found, place, problem, fix) %}
  {{ return({'found': found, 'place': place, 'problem': problem, 'fix': fix, 'cases': []}) }}
{% endmacro %}


{% macro check_message(check) %}
  {{ return(check.place ~ ': ' ~ check.problem ~ '; ' ~ check.fix) }}
{% endmacro %}


{% macro failing(p, message, column) %}
  {{ return(sqlte.fill(p.d.fail, [sqlte.string_literal(p.d, 'sqlte: ' ~ message), column])) }}
{% endmacro %}


{#- Checks as the guards of a query. -#}
{% macro check_guards(p, checks) %}
  {% set guards = [] %}
  {% for check in checks %}
    {% set condition -%}
    (
  SELECT CASE
    WHEN {{ p.d.count }}(*) = 0 THEN 0
    {%- for case in check.cases %}
    WHEN MAX(CASE WHEN g.found LIKE '{{ case.opening }}%' THEN 1 END) = 1
    THEN {{ sqlte.failing(p, sqlte.check_message(case), 'MAX(g.found)') }}
    {%- endfor %}
    {%- if check.get('quotes') and p.d.computed_failure %}
    {%- set opening = sqlte.string_literal(p.d, 'sqlte: ' ~ check.place ~ ': ' ~ check.problem ~ ' (') %}
    {%- set message = sqlte.joined_text(p, [opening, 'MAX(g.found)', sqlte.string_literal(p.d, '); ' ~ check.fix)]) %}
    WHEN MAX(g.found) IS NOT NULL THEN {{ sqlte.fill(p.d.fail, [message, 'MAX(g.found)']) }}
    {%- endif %}
    ELSE 1
  END
  FROM (
  {{ check.found }}
  ) AS g
    ) = 1
    {%- endset %}
    {% do guards.append({'condition': condition, 'message': sqlte.check_message(check)}) %}
  {% endfor %}
  {{ return(guards) }}
{% endmacro %}


{#- The recorded settings that differ from the plan's. A table of format 1 records none. -#}
{% macro settings_check(p, tables) %}
  {% set selects, cases = [], {} %}
  {% for table in tables %}
    {% set notes = [] %}
    {% for setting in sqlte.shaping_settings(p, table) %}
      {% do notes.append(sqlte.string_literal(p.d, setting.note)) %}
      {% set case = sqlte.check(none, setting.name, 'the stored sums were made with another ' ~ setting.name, 'use that, or make new sums') %}
      {% do cases.update({setting.name: dict(case, opening='sqlte: set ' ~ setting.name ~ ' ')}) %}
    {% endfor %}
    {% set others = 'm.sqlte_batch NOT IN (\n    ' ~ notes | join(',\n    ') ~ '\n  )' %}
    {% do selects.append('SELECT m.sqlte_batch AS found ' ~ sqlte.from_notes(table.relation, 'set ') ~ ' AND ' ~ others) %}
  {% endfor %}
  {% set check = sqlte.check(selects | join('\n  UNION ALL\n  '), 'settings', 'the stored sums record one that this sqlte does not know', 'upgrade it') %}
  {{ return(dict(check, cases=cases.values() | list)) }}
{% endmacro %}


{#- For a setting that the table cannot have had, unless it records it. -#}
{% macro unrecorded_check(p, table, name) %}
  {% set found -%}
  SELECT '' AS found FROM (SELECT {{ p.d.count }}(*) AS notes {{ sqlte.from_notes(table.relation, 'set ') }}) AS c WHERE c.notes = 0
  {%- endset %}
  {{ return(sqlte.check(found, name, table.title ~ ' was made without ' ~ name, 'remove it, or make new sums')) }}
{% endmacro %}


{% macro layout_check(p, table) %}
  {% set found -%}
  SELECT m.sqlte_batch AS found {{ sqlte.from_notes(table.relation, 'keeps ') }}
    AND m.sqlte_batch <> {{ sqlte.string_literal(p.d, sqlte.layout_note(table)) }}
  {%- endset %}
  {% set fix = 'add to it with the features, methods and smoothing that made it, or make new sums' %}
  {{ return(sqlte.check(found, 'features', table.title ~ ' keeps other sums', fix)) }}
{% endmacro %}


{% macro group_check(p, table, group) %}
  {% set note = sqlte.string_literal(p.d, 'sqlte: feature ' ~ sqlte.group_label(group)) %}
  {% set found -%}
  SELECT '' AS found
  FROM (SELECT {{ p.d.count }}(*) AS notes {{ sqlte.from_notes(table.relation, 'feature ') }} AND m.sqlte_batch = {{ note }}) AS c
  WHERE c.notes = 0
  {%- endset %}
  {{ return(sqlte.check(found, group.name, table.title ~ ' has no sums for its columns and bins', 'add the feature there')) }}
{% endmacro %}


{#- Whatever is not a declared label counts as 0, so labels in a new spelling all would. -#}
{% macro labels_check(p, table) %}
  {% set marks, letters = [' ', '.', ',', ';', '!', '"', "'"], namespace(sql='LOWER(SUBSTRING(l.note, 14, 48))') %}
  {% for mark in marks %}
    {% set letters.sql = 'REPLACE(' ~ letters.sql ~ ', ' ~ sqlte.string_literal(p.d, mark) ~ ", '')" %}
  {% endfor %}
  {% set found -%}
  SELECT MAX(CASE WHEN s.is_new = 1 THEN s.label END) AS found
  FROM (
    SELECT
      l.sqlte_batch AS sqlte_batch,
      l.declared AS declared,
      SUBSTRING(l.note, 14, 48) AS label,
      {{ letters.sql }} AS letters,
      CASE WHEN l.declared = 0 AND k.seen IS NULL THEN 1 ELSE 0 END AS is_new
    FROM {{ sqlte.labels_seen(p) }} AS l
    LEFT JOIN (
      SELECT DISTINCT {{ sqlte.exact(p, 'm.sqlte_batch') }} AS note, {{ p.d.nullable.format(1) }} AS seen
      {{ sqlte.from_notes(table.relation, 'label ') }}
    ) AS k ON k.note = {{ sqlte.exact(p, 'l.note') }}
    WHERE (SELECT {{ p.d.count }}(*) {{ sqlte.from_notes(table.relation, 'label ') }}) > 0
  ) AS s
  GROUP BY s.sqlte_batch
  HAVING MIN(s.is_new) = 1
    {%- for label in p.labels %}
    {%- if label is string %}
    {%- set plain = sqlte.string_literal(p.d, modules.re.sub('[' ~ marks | join ~ ']', '', label[:48] | lower)) %}
    OR (
      MAX(CASE WHEN s.letters = {{ plain }} THEN s.is_new ELSE 0 END) = 1
      AND MAX(CASE WHEN s.declared = {{ loop.index }} THEN 1 ELSE 0 END) = 0
    )
    {%- endif %}
    {%- endfor %}
  {%- endset %}
  {% set fix = 'spell labels as before or, if they are new, add them in one batch with known ones' %}
  {{ return(dict(sqlte.check(found, 'target', 'a batch has labels that the stored sums have not seen', fix), quotes=true)) }}
{% endmacro %}


{#- One total holds labels that an older row could not have seen. -#}
{% macro newest_check(p, tables) %}
  {% set found -%}
  SELECT '' AS found
  FROM (SELECT MIN({{ p.d.timeline.format(p.scored_time) }}) AS oldest FROM {{ p.scored }} AS t) AS s
  CROSS JOIN (
    {%- for table in tables %}
    {{ 'UNION ALL ' if not loop.first else '' }}SELECT MAX(m.sqlte_s{{ sqlte.class_suffixes(p)[0] }}) AS newest {{ sqlte.from_marks(p, table) }}
    {%- endfor %}
  ) AS n
  WHERE s.oldest < n.newest
  {%- endset %}
  {% set problem = 'a row is older than the newest training row, and would see its future' %}
  {{ return(sqlte.check(found, 'time', problem, 'keep the sums by step, or score it from the training rows')) }}
{% endmacro %}


{#- Too many of the scored rows have a category with no training row. `known` is what follows FROM for the rows that
    train, and `categories` the SQL of the group's columns there. -#}
{% macro unseen_check(p, group, known, categories, share) %}
  {% set d, scored, seen, names = p.d, [], [], [] %}
  {% for column in group.columns %}
    {% do names.append('key_' ~ loop.index) %}
    {% do scored.append({'name': names[-1], 'sql': d.key.format(sqlte.category(p, column, column.scored))}) %}
    {% do seen.append({'name': names[-1], 'sql': d.key.format(categories[loop.index0])}) %}
  {% endfor %}
  {% set found -%}
  SELECT {{ sqlte.joined_text(p, [d.short_text.format('c.unseen'), "' of '", d.short_text.format('c.scored')]) }} AS found
  FROM (
    SELECT {{ d.count }}(*) - {{ d.count }}(k.seen) AS unseen, {{ d.count }}(*) AS scored
    FROM (SELECT {{ sqlte.columns(scored, '      ') }} FROM {{ p.scored }} AS t) AS s
    LEFT JOIN (
      SELECT DISTINCT {{ sqlte.columns(seen, '      ') }}, {{ d.nullable.format(1) }} AS seen
      FROM {{ known }}
    ) AS k ON {{ sqlte.same_cell(p, 's', 'k', names, []) }}
  ) AS c
  WHERE {{ d.double.format('c.unseen') }} / NULLIF(c.scored, 0) > {{ sqlte.number(d, share) }}
  {%- endset %}
  {% set problem = 'more than ' ~ sqlte.number_text(share) ~ ' of the rows have a category that ' ~ group.name ~ ' has not seen' %}
  {{ return(dict(sqlte.check(found, 'max_unseen', problem, 'see whether the input has changed'), quotes=true)) }}
{% endmacro %}


{% macro stored_unseen_check(p, table, group, share) %}
  {% set categories = [] %}
  {% for name in sqlte.key_names(p, group.columns) %}
    {% do categories.append('t.' ~ name) %}
  {% endfor %}
  {{ return(sqlte.unseen_check(p, group, sqlte.group_rows(p, table, group) ~ ' AS t\n      WHERE t.sqlte_n > 0', categories, share)) }}
{% endmacro %}
