{#- Notes: rows of a table of sums that count 0, and say in sqlte_batch what shaped it. They need no column of their
    own, so the same SQL reads a table of format 1, which has none. -#}

{#- A value as a note gives it: short and in lower case, so that no length or collation can make two of them equal. -#}
{% macro noted(value) %}
  {% set plain = modules.re.sub('[^a-z0-9_.,<>=+-]+', ' ', value | lower)[:48].strip() %}
  {{ return(value if plain == value else (plain ~ ' #' ~ sqlte.md5(value)[:16]).strip()) }}
{% endmacro %}


{#- What tells one group's sums from another's: its categories. -#}
{% macro group_label(group) %}
  {{ return(sqlte.noted([sqlte.columns_text(group), sqlte.bins_text(group)] | select | join(' in bins '))) }}
{% endmacro %}


{% macro columns_text(group) %}
  {% set texts = [] %}
  {% for column in group.columns %}
    {% do texts.append(column.expr or column.name) %}
  {% endfor %}
  {{ return(texts | join(', ')) }}
{% endmacro %}


{% macro bins_text(group) %}
  {% set texts = [] %}
  {% for edge in group.columns[0].bins %}
    {% do texts.append(sqlte.number_text(edge)) %}
  {% endfor %}
  {{ return(texts | join(', ')) }}
{% endmacro %}


{#- The declared labels, such that 1, '1' and true are one. -#}
{% macro labels_text(p) %}
  {% set texts = [] %}
  {% for label in p.declared %}
    {% set text = sqlte.label_text(label) if label is string or label is boolean else sqlte.number_text(label) %}
    {% do texts.append({'true': '1', 'false': '0'}.get(text, text)) %}
  {% endfor %}
  {{ return(texts | join(', ')) }}
{% endmacro %}


{#- The settings that shape a table's sums, as {name, note}, the most telling first. -#}
{% macro shaping_settings(p, table) %}
  {% set given = {'classes' if p.classes else 'positive': sqlte.labels_text(p)} %}
  {% for name in p.names %}
    {% do given.update({name: p.exprs.get(name) or p.names[name]}) %}
  {% endfor %}
  {% set group = table.groups[0] %}
  {% do given.update({'columns': sqlte.columns_text(group), 'bins': sqlte.bins_text(group)}) %}
  {% set delay = p.delay if p.delay and p.delay.amount else none %}
  {% for name, time in [('delay', delay), ('step', p.step), ('as_of', p.as_of), ('window', group.features[0].window)] %}
    {% if time and time.amount is not none %}
      {% do given.update({name: sqlte.number_text(time.amount)}) %}
    {% endif %}
  {% endfor %}
  {% set names = ['target', 'positive', 'classes', 'weight', 'trials', 'train_where', 'time'] %}
  {% do names.extend(['known_at', 'delay', 'step'] if 'time' in p.names else []) %}
  {% do names.extend(['window', 'as_of'] if sqlte.holds_one_total(p) else []) %}
  {% do names.extend([] if table.combined else ['columns', 'bins']) %}
  {% set settings = [] %}
  {% for name in names %}
    {% set value = '= ' ~ sqlte.noted(given[name]) if given.get(name) else 'off' %}
    {% do settings.append({'name': name, 'note': 'sqlte: set ' ~ name ~ ' ' ~ value}) %}
  {% endfor %}
  {{ return(settings) }}
{% endmacro %}


{% macro holds_one_total(p) %}
  {{ return('time' in p.names and not p.step) }}
{% endmacro %}


{#- What a writer must fill: the sums and, in a combined table, the groups. -#}
{% macro layout_note(table) %}
  {% set kept = ['n', 's'] + table.sums | sort | list %}
  {% for group in table.groups if table.combined %}
    {% do kept.append('of ' ~ sqlte.group_label(group)) %}
  {% endfor %}
  {{ return('sqlte: keeps ' ~ sqlte.noted(kept | sort | join(', '))) }}
{% endmacro %}


{#- Adds the step of a table's notes, as (sqlte_batch, newest), and returns its name. `marked` are the SQL names of
    batches that get a note even if they have no rows. -#}
{% macro notes_step(p, table, marked) %}
  {% set d, rows = p.d, [] %}
  {% set texts = sqlte.shaping_settings(p, table) | map(attribute='note') | list + [sqlte.layout_note(table)] %}
  {% for group in table.groups if table.combined %}
    {% do texts.append('sqlte: feature ' ~ sqlte.group_label(group)) %}
  {% endfor %}
  {% for text in texts %}
    {% do rows.append([sqlte.string_literal(d, text), '0']) %}
  {% endfor %}
  {% set sql -%}
  SELECT {{ d.short_text.format('s.note') }} AS sqlte_batch, {{ d.double.format('s.newest') }} AS newest
  FROM ({{ sqlte.literal_rows(d, ['note', 'newest'], rows) }}) AS s
  {%- if p.labels %}
  UNION ALL
  SELECT MAX(l.note), {{ d.double.format(0) }}
  FROM (
    SELECT l.note, {{ d.count }}(*) OVER (PARTITION BY l.sqlte_batch) AS labels
    FROM {{ sqlte.labels_seen(p) }} AS l
  ) AS l
  WHERE l.labels <= 100
  GROUP BY {{ sqlte.exact(p, 'l.note') }}
  {%- endif %}
  {%- set marks = sqlte.marks_select(p, table, marked) %}
  {%- if marks %}
  UNION ALL
  {{ marks }}
  {%- endif %}
  {%- endset %}
  {{ return(sqlte.step(p, p.prefix ~ '_notes', 'what the table records beside its sums', sql, [])) }}
{% endmacro %}


{#- One note for each marked batch. Sums that hold one total mark every batch, with its latest `time` or `known_at`. -#}
{% macro marks_select(p, table, marked) %}
  {% set d, timed, selects = p.d, sqlte.holds_one_total(p), [] %}
  {% for name in marked %}
    {% set never = sqlte.double(d, -1e300 if timed else 0) %}
    {% do selects.append('SELECT ' ~ d.short_text.format(name) ~ ' AS sqlte_batch, ' ~ never ~ ' AS newest') %}
  {% endfor %}
  {% if not timed %}
    {{ return(selects | join('\n  UNION ALL\n  ')) }}
  {% endif %}
  {% set as_of = sqlte.as_of_sql(p) if p.as_of else none %}
  {% set newest = sqlte.on_timeline(p, p.time) %}
  {% if p.known_at %}
    {% set known_at = sqlte.on_timeline(p, p.known_at) %}
    {% set newest = 'CASE WHEN ' ~ known_at ~ ' > ' ~ newest ~ ' THEN ' ~ known_at ~ ' ELSE ' ~ newest ~ ' END' %}
  {% endif %}
  {% set sql -%}
  SELECT b.sqlte_batch, MAX(b.newest{{ sqlte.slack(p, 'b.newest') }})
  FROM (
    {%- for select in selects %}
    {{ select }}
    UNION ALL
    {%- endfor %}
    SELECT {{ sqlte.batch_of_row(p) }} AS sqlte_batch, {{ newest }} AS newest
    FROM {{ p.source }} AS t
    WHERE {{ sqlte.is_training(p, p) }}
      AND {{ sqlte.is_known(p, sqlte.known(p, sqlte.instants(p)), as_of, table.groups[0].features[0].window) }}
  ) AS b
  GROUP BY b.sqlte_batch
  {%- endset %}
  {{ return(sql) }}
{% endmacro %}


{% macro batch_of_row(p) %}
  {{ return(p.get('batch_column') or p.d.short_text.format(p.batch)) }}
{% endmacro %}


{#- Each batch's labels, as a relation of (sqlte_batch, note, declared): their position among the declared ones, or 0. -#}
{% macro labels_seen(p) -%}
  {%- set d = p.d -%}
  {%- set spelling = 'SUBSTRING(' ~ d.text.format(d.spelling.format('t.label')) ~ ', 1, 48)' -%}
  (
    SELECT
      t.sqlte_batch AS sqlte_batch,
      {{ d.short_text.format(sqlte.joined_text(p, ["'sqlte: label '", spelling])) }} AS note,
      t.declared AS declared
    FROM (
      SELECT DISTINCT
        {{ sqlte.batch_of_row(p) }} AS sqlte_batch,
        {{ p.target }} AS label,
        {{ (d.own_key or d.key).format(p.target) }} AS label_key,
        {{ sqlte.label(p, p) }} AS declared
      FROM {{ p.source }} AS t
      WHERE {{ sqlte.is_training(p, p) }}
    ) AS t
  )
{%- endmacro %}


{#- A relation of (sqlte_batch, newest) as rows of the table. Those that it already has are not added again.
    A table of format 1 may refuse a NULL category, so there the notes borrow one. -#}
{% macro notes_select(p, table, notes) %}
  {% set keys = sqlte.key_names(p, sqlte.table_keys(table)) %}
  {% set borrows = p.append and p.d.keeps_not_null %}
  {% set given = dict(sqlte.no_amounts(p, table), **sqlte.prefixed('k.', keys if borrows else [])) %}
  {% do given.update({'sqlte_batch': 'n.sqlte_batch', 'sqlte_s' ~ sqlte.class_suffixes(p)[0]: 'n.newest'}) %}
  {% set sql -%}
  {{ sqlte.laid_out(sqlte.table_columns(p, table), given) }}
  FROM {{ notes }} AS n
  {%- if borrows %}
  LEFT JOIN ({{ sqlte.fill(p.d.first_rows, ['m.' ~ keys | join(', m.') ~ ' FROM ' ~ table.relation ~ ' AS m', 1]) }}) AS k ON 1 = 1
  {%- endif %}
  {%- if p.append %}
  WHERE {{ sqlte.exact(p, 'n.sqlte_batch') }} NOT IN (
    SELECT {{ sqlte.exact(p, 'm.sqlte_batch') }} {{ sqlte.from_notes(table.relation, '') }}
  )
  {%- endif %}
  {%- endset %}
  {{ return(sql) }}
{% endmacro %}


{#- FROM and WHERE for the notes, `m`, that start with a word. -#}
{% macro from_notes(relation, word) -%}
  FROM {{ relation }} AS m WHERE m.sqlte_count = 0 AND m.sqlte_batch LIKE 'sqlte: {{ word }}%'
{%- endmacro %}


{#- The same for the notes of batches. -#}
{% macro from_marks(p, table) -%}
  FROM {{ sqlte.live_rows(p, table) }} AS m WHERE m.sqlte_count = 0 AND COALESCE(m.sqlte_batch, '') NOT LIKE 'sqlte: %'
{%- endmacro %}
