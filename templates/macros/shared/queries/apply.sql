{#- `apply`: the rows of `p.scored`, with values from the training rows or from stored sums. -#}

{% macro apply_query(p) %}
  {{ return(sqlte.whole_statement(p, sqlte.apply_select(p))) }}
{% endmacro %}


{#- Adds the steps, and returns the final SELECT. -#}
{% macro apply_select(p) %}
  {% do sqlte.prepare(p, 'apply') %}
  {% do sqlte.describe(p, 'new rows with their encodings, ' ~ p.rule.about) %}
  {% do sqlte.link(p) %}
  {% if not p.typed %}
    {% do sqlte.guard_kinds(p) %}
  {% endif %}
  {{ return(sqlte.join_back(p, sqlte.scored_rows(p))) }}
{% endmacro %}


{#- An engine would match text with numbers by rules of its own, or silently not at all, so the query fails instead. -#}
{% macro guard_kinds(p) %}
  {% set times = [] %}
  {% if p.sees == 'time' and not p.temporal and not p.stored %}
    {% do times.append({'alias': 'sqlte_time', 'sql': p.time, 'scored': p.scored_time, 'bins': []}) %}
  {% endif %}
  {% set sides = [] if p.stored else [{'source': p.source, 'columns': p.columns + times}] %}
  {% for group in p.groups if p.stored %}
    {% do sides.append({'source': p.get('holders', {}).get(group.name, group.table), 'columns': group.columns}) %}
  {% endfor %}
  {% set tables, differences = [], [] %}
  {% for side in sides if side.columns | rejectattr('bins') | list %}
    {% set alias, kinds = 'k' ~ loop.index, [] %}
    {% for column in side.columns if not column.bins %}
      {% set sql = 't.' ~ sqlte.identifier(p.d, column.name) if p.stored else column.sql %}
      {% for kind in sqlte.kinds_of(p, column.alias, sql) %}
        {% do kinds.append(kind) %}
        {% do differences.append(alias ~ '.' ~ kind.name ~ ' <> s.' ~ kind.name) %}
      {% endfor %}
    {% endfor %}
    {% do tables.append('(\n    SELECT\n    ' ~ sqlte.columns(kinds) ~ '\n    FROM ' ~ side.source ~ ' AS t\n  ) AS ' ~ alias) %}
  {% endfor %}
  {% if not tables %}
    {{ return('') }}
  {% endif %}
  {% set scored = [] %}
  {% for column in p.columns + times if not column.bins %}
    {% do scored.extend(sqlte.kinds_of(p, column.alias, column.scored)) %}
  {% endfor %}
  {% set sql -%}
  SELECT CASE WHEN {{ differences | join('\n    OR ') }} THEN 1 ELSE 0 END AS differ
  FROM (
    SELECT
    {{ sqlte.columns(scored) }}
    FROM {{ p.scored }} AS t
  ) AS s
  CROSS JOIN {{ tables | join('\n  CROSS JOIN ') }}
  {%- endset %}
  {% set step = sqlte.step(p, p.prefix ~ '_kinds', 'a check: is a category of one kind, such as text, in one input and not in the other', sql, ['']) %}
  {% do p.update({'guards': p.guards + [{
    'condition': '(SELECT k.differ FROM ' ~ step ~ ' AS k) = 1',
    'message': 'a category or the time differs in type between the inputs, so cast it to one',
  }]}) %}
  {{ return('') }}
{% endmacro %}


{#- What must be equal, or NULL, on both sides. -#}
{% macro kinds_of(p, name, sql) %}
  {% set kinds = [{'name': name, 'sql': sqlte.kind_of(p, sql)}] %}
  {% if p.d.rounding %}
    {% do kinds.append({'name': name ~ '_rounding', 'sql': 'MAX(' ~ p.d.rounding.format(sql) ~ ')'}) %}
  {% endif %}
  {{ return(kinds) }}
{% endmacro %}


{% macro kind_of(p, sql) -%}
  MAX(CASE WHEN {{ sql }} IS NOT NULL THEN
      {{ p.d.kind.format(sql) }}
    END)
{%- endmacro %}
