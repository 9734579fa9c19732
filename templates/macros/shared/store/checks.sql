{#- What stored sums refuse. A check is {found, place, problem, fix}: `found` is a query with one text column of that
    name, and any row of it is a refusal. A run asks it; printed SQL and dbt carry it as a guard. Two fields may be set:

    quoted     an aggregate over those rows, `g`, for the message to show
    settings   the names that a row may start with. The first that one does is the place -#}

{% macro check(found, place, problem, fix) %}
  {{ return({'found': found, 'place': place, 'problem': problem, 'fix': fix, 'quoted': none, 'settings': []}) }}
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
    (  -- a check of {{ sqlte.remark(check.place) }}
  SELECT {{ sqlte.verdict(p, check) }}
  FROM (
  {{ check.found }}
  ) AS g
    ) > 0
    {%- endset %}
    {% do guards.append({'condition': condition, 'message': sqlte.check_message(check)}) %}
  {% endfor %}
  {{ return(guards) }}
{% endmacro %}


{#- How many rows the check found. Where they make for a better message than the guard's, it fails with that. -#}
{% macro verdict(p, check) %}
  {% set count, cases = p.d.count ~ '(*)', [] %}
  {% if check.quoted and p.d.computed_failure %}
    {% set opening = sqlte.string_literal(p.d, 'sqlte: ' ~ check.place ~ ': ' ~ check.problem ~ ' (') %}
    {% set message = sqlte.joined_text(p, [opening, '\n      ' ~ check.quoted, '\n      ' ~ sqlte.string_literal(p.d, '); ' ~ check.fix)]) %}
    {% do cases.append('WHEN ' ~ count ~ ' > 0 THEN ' ~ sqlte.fill(p.d.fail, [message, 'MAX(g.found)'])) %}
  {% else %}
    {% for name in check.settings %}
      {% set failing = sqlte.failing(p, sqlte.check_message(dict(check, place=name)), 'MAX(g.found)') %}
      {% do cases.append("WHEN MAX(CASE WHEN g.found LIKE '" ~ name ~ " %' THEN 1 END) = 1\n    THEN " ~ failing) %}
    {% endfor %}
  {% endif %}
  {{ return('CASE\n    ' ~ cases | join('\n    ') ~ '\n    ELSE ' ~ count ~ '\n  END' if cases else count) }}
{% endmacro %}


{#- The recorded settings that differ from the plan's. A table of format 1 records none. -#}
{% macro settings_check(p, tables) %}
  {% set selects, names = [], [] %}
  {% for table in tables %}
    {% set settings, notes = sqlte.shaping_settings(p, table), [] %}
    {% do names.extend(settings | map(attribute='name') | list) %}
    {% for setting in settings %}
      {% do notes.append(sqlte.string_literal(p.d, setting.note)) %}
    {% endfor %}
    {% set select -%}
  SELECT SUBSTRING(m.sqlte_batch, 12, 99) AS found
  {{ sqlte.from_notes(table.relation, 'set ') }} AND m.sqlte_batch NOT IN (
    {%- for few in notes | batch(3) %}
    {{ few | join(', ') }}{{ '' if loop.last else ',' }}
    {%- endfor %}
  )
    {%- endset %}
    {% do selects.append(select) %}
  {% endfor %}
  {% set check = sqlte.check(selects | join('\n  UNION ALL\n  '), 'settings', 'the stored sums were made with another value', 'use that, or make new sums') %}
  {#- Where time or step differs, so do the settings that depend on it. -#}
  {% set quoted = "COALESCE(MAX(CASE WHEN g.found LIKE 'time %' OR g.found LIKE 'step %' THEN g.found END), MAX(g.found))" %}
  {{ return(dict(check, quoted=quoted, settings=names | unique | list)) }}
{% endmacro %}


{#- A query that has a row if the table records no settings. -#}
{% macro without_settings(p, table) -%}
  SELECT '' AS found FROM (SELECT {{ p.d.count }}(*) AS notes {{ sqlte.from_notes(table.relation, 'set ') }}) AS c WHERE c.notes = 0
{%- endmacro %}


{#- For a setting that the table cannot have had, unless it records it. -#}
{% macro unrecorded_check(p, table, name) %}
  {% set problem = table.title ~ ' was made without ' ~ name %}
  {{ return(sqlte.check(sqlte.without_settings(p, table), name, problem, 'remove it, or make new sums')) }}
{% endmacro %}


{#- A table of format 1 with a window could not be updated, so one of several batches had none. -#}
{% macro window_check(p, table) %}
  {% set found -%}
  SELECT '' AS found
  FROM (
    SELECT MIN(m.sqlte_count) AS least_count, MIN(m.sqlte_batch) AS one_batch, MAX(m.sqlte_batch) AS other_batch
    FROM {{ table.relation }} AS m
  ) AS c
  WHERE c.least_count > 0 AND c.one_batch <> c.other_batch
  {%- endset %}
  {{ return(sqlte.check(found, 'window', table.title ~ ' was made without window', 'remove it, or make new sums')) }}
{% endmacro %}


{#- A writer that names only some of the features leaves the others behind. -#}
{% macro totals_check(p, tables) %}
  {% set resolved = p.d.begin or tables[0].get('names') %}
  {% set rows -%}
  (
      {%- for table in tables %}
      {{ 'UNION ALL ' if not loop.first else '' }}SELECT {{ loop.index }} AS holder, m.sqlte_count AS size
      {%- if not resolved %}, m.sqlte_batch AS name, {{ 1 if table.relation == table.lead else 0 }} AS leads{% endif %}
      FROM {{ sqlte.group_rows(p, table, table.groups[0]) if table.get('combined') or table.get('names') else table.relation }} AS m
      {%- endfor %}
    )
  {%- endset %}
  {% set found -%}
  SELECT '' AS found
  FROM (
    SELECT MAX(t.total) - MIN(t.total) AS spread
    FROM (SELECT s.holder AS holder, SUM(s.size) AS total FROM {{ rows if resolved else sqlte.completed_sizes(rows) }} AS s GROUP BY s.holder) AS t
  ) AS c
  WHERE c.spread > 0
  {%- endset %}
  {{ return(sqlte.check(found, 'features', 'their tables of sums hold different rows', 'give each the batches that it lacks')) }}
{% endmacro %}


{% macro layout_check(p, table) %}
  {% set found -%}
  SELECT m.sqlte_batch AS found {{ sqlte.from_notes(table.relation, 'keeps ') }}
    AND m.sqlte_batch <> {{ sqlte.string_literal(p.d, sqlte.layout_note(table)) }}
  {%- endset %}
  {% set fix = 'add to it with the features, methods and smoothing that made it, or make new sums' %}
  {{ return(sqlte.check(found, 'features', table.title ~ ' keeps other sums', fix)) }}
{% endmacro %}


{#- A table with no notes at all is refused as such (dbt/sums.sql). -#}
{% macro group_check(p, table, group) %}
  {% set note = sqlte.string_literal(p.d, 'sqlte: feature ' ~ sqlte.group_label(group)) %}
  {% set found -%}
  SELECT '' AS found
  FROM (
    SELECT MAX(CASE WHEN m.sqlte_batch = {{ note }} THEN 1 ELSE 0 END) AS noted
    {{ sqlte.from_notes(table.relation, '') }}
  ) AS c
  WHERE c.noted = 0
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
  {{ return(dict(sqlte.check(found, 'target', 'a batch has labels that the stored sums have not seen', fix), quoted='MAX(g.found)')) }}
{% endmacro %}


{#- One total holds labels that only a later row may see. -#}
{% macro newest_check(p, tables) %}
  {% set found -%}
  SELECT '' AS found
  FROM (SELECT MIN({{ sqlte.on_timeline(p, p.scored_time) }}) AS oldest FROM {{ p.scored }} AS t) AS s
  CROSS JOIN (
    {%- for table in tables %}
    {{ 'UNION ALL ' if not loop.first else '' }}SELECT MAX(m.sqlte_s{{ sqlte.class_suffixes(p)[0] }}) AS newest {{ sqlte.from_marks(p, table) }}
    {%- endfor %}
  ) AS n
  WHERE s.oldest <= n.newest{{ ' + ' ~ sqlte.duration(p, p.delay) if p.delay and p.delay.amount else '' }}
  {%- endset %}
  {% set problem = 'a row is from before the newest label was known, and would see its future' %}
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
  {{ return(dict(sqlte.check(found, 'max_unseen', problem, 'see whether the input has changed'), quoted='MAX(g.found)')) }}
{% endmacro %}


{% macro stored_unseen_check(p, table, group, share) %}
  {% set categories = [] %}
  {% for name in sqlte.key_names(p, group.columns) %}
    {% do categories.append('t.' ~ name) %}
  {% endfor %}
  {{ return(sqlte.unseen_check(p, group, sqlte.group_rows(p, table, group) ~ ' AS t\n      WHERE t.sqlte_n > 0', categories, share)) }}
{% endmacro %}
