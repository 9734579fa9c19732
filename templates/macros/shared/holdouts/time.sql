{#- `time`: a row sees the labels known strictly before its time. Each row asks at its time, and each label arrives when
    it is known. A cell holds what arrives for one category at one time, so a running sum of the cells before is what
    may be seen there. Nothing is ever subtracted from it (horizons.sql). -#}

{#- `at_once`: every label arrives at its own row's time, so the rows are the events. -#}
{% macro time_holdout(p) %}
  {% set at_once = p.held_out and not p.known_at and not (p.delay and p.delay.amount) and not sqlte.may_round(p) %}
  {% set about = 'each from the labels known before its ' ~ p.names.time %}
  {{ return({
    'slots': ['sqlte_time'],
    'gaps': true,
    'at_once': at_once,
    'about': about ~ (', with times rounded down to ' ~ p.step.text if p.step else ''),
    'notes': ['Equal times never see each other, and a row with no time sees nothing.'],
  }) }}
{% endmacro %}


{% macro time_slots(p, row) %}
  {{ return([{'name': 'sqlte_time', 'sql': sqlte.stepped(p, row.time)}]) }}
{% endmacro %}


{% macro time_visible(p, lookup) %}
  {% if 'as_of_joins' not in p.rule %}
    {% do p.rule.update({'as_of_joins': sqlte.suits_as_of_joins(p)}) %}
  {% endif %}
  {% if p.rule.as_of_joins %}
    {{ return(sqlte.arrived_step(p, lookup)) }}
  {% endif %}
  {% set cells = sqlte.time_cells_step(p, lookup) %}
  {% set horizon = 'window' if lookup.window else 'half_life' if lookup.half_life else 'history' %}
  {% set running = sqlte[horizon ~ '_running'](p, lookup, cells) %}
  {% if horizon == 'history' and p.rule.at_once and not lookup.terms %}
    {{ return(running) }}
  {% endif %}
  {% set columns = sqlte.carried('c', lookup['keys']) + [{'name': 'sqlte_time', 'sql': 'c.sqlte_time'}] %}
  {% set columns = columns + sqlte.carried('c', lookup.sums, 'visible_') + sqlte.carried('c', lookup.own, 'own_') %}
  {% set across = sqlte.time_terms_steps(p, lookup, running) if lookup.terms else none %}
  {% set sql -%}
  SELECT
    {{ sqlte.columns(columns + sqlte.carried('a', lookup.terms | map(attribute='name') | list)) }}
  FROM {{ p.d.joined.format(running) if across else running }} AS c
  {%- if across %}
  JOIN {{ p.d.joined.format(across) }} AS a ON a.sqlte_time = c.sqlte_time
  {%- endif %}
  WHERE c.asked = 1
  {%- endset %}
  {% set comment = 'the visible sums at the times that rows ask at' %}
  {{ return(sqlte.step(p, lookup.stem ~ '_visible', comment, sql, [running] + ([across] if across else []))) }}
{% endmacro %}


{#- Where sums change only as labels arrive, an engine that can join a row to the latest arrival before it needs no
    cells for the questions. Each such join names the row's time, so that must be a plain column. -#}
{% macro suits_as_of_joins(p) %}
  {% for lookup in p.lookups.values() if lookup.window or lookup.half_life or lookup.terms or lookup.own %}
    {{ return(false) }}
  {% endfor %}
  {% set time = p.time if p.held_out else p.scored_time %}
  {{ return(p.d.as_of_same and not p.rule.at_once and '(' not in time and ' ' not in time) }}
{% endmacro %}


{% macro arrived_step(p, lookup) %}
  {% set rows, keys = sqlte.origin_step(p, lookup.origin), lookup['keys'] %}
  {% set sql -%}
  SELECT
    {{ sqlte.columns(sqlte.carried('r', keys) + [{'name': 'sqlte_time', 'sql': 'r.sqlte_known'}]) }}
    {%- for total in sqlte.totals(p, lookup.sums, 'visible_') %},
    SUM({{ total.sql }}) OVER (
      {%- if keys %}
      PARTITION BY {{ sqlte.qualified('r', keys) }}
      {%- endif %}
      ORDER BY r.sqlte_known ROWS UNBOUNDED PRECEDING
    ) AS {{ total.name }}
    {%- endfor %}
  FROM {{ rows }} AS r
  WHERE {{ sqlte.trains(p) }} AND r.sqlte_known IS NOT NULL
  GROUP BY {{ sqlte.qualified('r', keys + ['sqlte_known']) }}
  {%- endset %}
  {% set comment = 'the sums of ' ~ sqlte.categories_of(lookup) ~ ' up to each time that a label is known; visible after it' %}
  {{ return(sqlte.step(p, lookup.stem ~ '_visible', comment, sql, [rows])) }}
{% endmacro %}


{#- The step that has a row for each question and each arrival. -#}
{% macro events_step(p, origin) %}
  {% set rows = sqlte.origin_step(p, origin) %}
  {% if p.rule.at_once %}
    {{ return(rows) }}
  {% endif %}
  {% set keys = [] if p.coded else origin.columns | map(attribute='alias') | list %}
  {% set amounts = sqlte.amount_columns(p, origin) %}
  {% set sql -%}
  SELECT
    {{ sqlte.columns(sqlte.carried('r', keys + amounts)) }},
  {%- if p.held_out %}
    CASE WHEN k.side = 1 THEN r.sqlte_known ELSE r.sqlte_time END AS sqlte_time,
    k.side AS sqlte_arrives
  FROM {{ rows }} AS r
  CROSS JOIN {{ sqlte.two_sides() }} AS k
  WHERE k.side = 0 OR {{ sqlte.trains(p) }}
  {%- else %}
    r.sqlte_known AS sqlte_time,
    1 AS sqlte_arrives
  FROM {{ rows }} AS r
  WHERE {{ sqlte.trains(p) }}
  UNION ALL
  SELECT
    {%- for column in origin.columns %}
    {{ sqlte.category_key(p, column, column.scored) }},
    {%- endfor %}
    {%- for _ in amounts %}
    NULL,
    {%- endfor %}
    {{ sqlte.stepped(p, sqlte.instant(p, p.scored_time)) }},
    0
  FROM {{ p.scored }} AS t{{ p.joins }}
  {%- endif %}
  {%- endset %}
  {% set comment = 'each row asks at its time (arrives = 0), and each label arrives when it is known (arrives = 1)' %}
  {{ return(sqlte.step(p, origin.stem ~ '_events', comment, sql, [rows] if p.held_out else [rows, ''])) }}
{% endmacro %}


{#- Joined to a step, it doubles the rows without mentioning the step twice. -#}
{% macro two_sides() -%}
  (SELECT 0 AS side UNION ALL SELECT 1)
{%- endmacro %}


{% macro time_cells_step(p, lookup) %}
  {% set events, names = sqlte.events_step(p, lookup.origin), lookup['keys'] + ['sqlte_time'] %}
  {% set doubled = p.held_out and not p.rule.at_once %}
  {% set arriving = sqlte.totals(p, lookup.cells.sums, 'cell_', 'r.sqlte_arrives' if doubled else none) %}
  {% set own = sqlte.totals(p, lookup.cells.own, 'own_', '(1 - r.sqlte_arrives)' if doubled else none) %}
  {% set sql -%}
  SELECT
    {{ sqlte.columns(sqlte.carried('r', names) + arriving + own) }},
    {{ '1' if p.rule.at_once else '1 - MIN(r.sqlte_arrives)' }} AS asked
  FROM {{ events }} AS r
  WHERE r.sqlte_time IS NOT NULL
  GROUP BY {{ sqlte.qualified('r', names) }}
  {%- endset %}
  {% set comment = 'what arrives for ' ~ sqlte.categories_of(lookup) ~ ' at each time, and whether a row asks then' %}
  {{ return(sqlte.step(p, lookup.cells.stem ~ '_cells', comment, sql, [events])) }}
{% endmacro %}


{#- A term across categories is the running sum of what each cell changes in it, as it arrives or expires. -#}
{% macro time_terms_steps(p, lookup, running) %}
  {% set without, within = sqlte.prefixed('c.visible_', lookup.sums), {} %}
  {% for name in lookup.sums %}
    {% do within.update({name: '(c.visible_' ~ name ~ ' + c.cell_' ~ name ~ ')'}) %}
  {% endfor %}
  {% set amounts = [] %}
  {% set sql -%}
  SELECT
    c.sqlte_time
    {%- for term in lookup.terms %},
    {%- do amounts.append({'name': term.name, 'sql': 'c.' ~ term.name ~ '_change'}) %}
    SUM({{ '(1 - 2 * c.expires) * ' if lookup.window else '' }}(
      {{ sqlte.fill(term.sql, within) }}
      - {{ sqlte.fill(term.sql, without) }}
    )) AS {{ term.name }}_change
    {%- endfor %}
  FROM {{ running }} AS c
  GROUP BY c.sqlte_time
  {%- endset %}
  {% set changes = sqlte.step(p, lookup.stem ~ '_changes', 'what changes across categories at each time', sql, [running]) %}
  {% set comment = 'sums across the visible categories: the changes before each time' %}
  {{ return(sqlte.running_step(p, lookup.stem ~ '_across', comment, changes, [], amounts, [])) }}
{% endmacro %}
