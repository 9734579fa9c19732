{#- How far back the time holdout looks: over all history, a window or a half-life. Each `_running` macro turns the
    cells into a step with the visible sums before each. -#}

{#- What a running step passes on from the cells. -#}
{% macro passed_on(lookup) %}
  {% set arriving = sqlte.carried('c', lookup.sums, 'cell_') if lookup.terms else [] %}
  {{ return(sqlte.carried('c', ['asked']) + arriving + sqlte.carried('c', lookup.own, 'own_')) }}
{% endmacro %}


{% macro history_running(p, lookup, cells) %}
  {% set amounts = [] %}
  {% for name in lookup.sums %}
    {% do amounts.append({'name': 'visible_' ~ name, 'sql': 'c.cell_' ~ name}) %}
  {% endfor %}
  {% set comment = 'the sums of ' ~ sqlte.categories_of(lookup) ~ ' over earlier times; equal times never see each other' %}
  {{ return(sqlte.running_step(p, lookup.stem ~ '_running', comment, cells, lookup['keys'], amounts, sqlte.passed_on(lookup))) }}
{% endmacro %}


{#- The sums of `amounts` over earlier times. With no keys a distributed engine would sort all times on one worker, so
    there they run within blocks of time, then across the blocks. -#}
{% macro running_step(p, name, comment, source, keys, amounts, passed) %}
  {% set blocked = p.d.distributed and not keys %}
  {% set blocks = sqlte.history_blocks_steps(p, name, source, amounts) if blocked else none %}
  {% set sql -%}
  SELECT
    {{ sqlte.columns(sqlte.carried('c', keys + ['sqlte_time']) + passed) }}
    {%- for amount in amounts %},
    {% if blocked %}b.{{ amount.name }}_before + {% endif -%}
    {{ sqlte.sum_before(amount.sql, ['time_block'] if blocked else keys, 'c.sqlte_time') }} AS {{ amount.name }}
    {%- endfor %}
  FROM {{ blocks[0] if blocked else source }} AS c
  {%- if blocked %}
  JOIN {{ blocks[1] }} AS b ON b.time_block = c.time_block
  {%- endif %}
  {%- endset %}
  {{ return(sqlte.step(p, name, comment, sql, blocks or [source])) }}
{% endmacro %}


{#- A block is a day or, where the scale of the times is not known, a ten-thousandth of their size. -#}
{% macro history_blocks_steps(p, name, source, amounts) %}
  {% set time = p.d.timeline.format('c.sqlte_time') %}
  {% set scaled = p.d.integer.format('SIGN(' ~ time ~ ')\n      * FLOOR(10000 * ' ~ p.d.ln ~ '(1 + ABS(' ~ time ~ ')))') %}
  {% set sql -%}
  SELECT
    *,
    {{ sqlte.whole_durations(p, 'c.sqlte_time', {'amount': 86400000000, 'text': '1d'}) if p.temporal else scaled }} AS time_block
  FROM {{ source }} AS c
  {%- endset %}
  {% set blocks = sqlte.step(p, name ~ 'blocks', 'time is cut into blocks, so that no worker sorts all of it', sql, [source]) %}
  {% set sql -%}
  SELECT
    c.time_block
    {%- for amount in amounts %},
    {{ sqlte.sum_before('SUM(' ~ amount.sql ~ ')', [], 'c.time_block') }} AS {{ amount.name }}_before
    {%- endfor %}
  FROM {{ blocks }} AS c
  GROUP BY c.time_block
  {%- endset %}
  {{ return([blocks, sqlte.step(p, name ~ 'start', 'the sums of the blocks before each', sql, [blocks])]) }}
{% endmacro %}


{#- Every cell in its block of time, and again (side 1) in the next. -#}
{% macro twice_step(p, lookup, cells, length, columns, comment) %}
  {% set amounts = sqlte.carried('c', lookup.sums, 'cell_') + sqlte.carried('c', lookup.own, 'own_') %}
  {% set sql -%}
  SELECT
    {{ sqlte.columns(sqlte.carried('c', lookup['keys']) + amounts + columns) }},
    {{ sqlte.whole_durations(p, 'c.sqlte_time', length) }} + k.side AS time_block,
    c.asked * (1 - k.side) AS asked
  FROM {{ cells }} AS c
  CROSS JOIN {{ sqlte.two_sides() }} AS k
  WHERE k.side = 0 OR c.cell_n > 0
  {%- endset %}
  {{ return(sqlte.step(p, lookup.stem ~ '_blocks', comment, sql, [cells])) }}
{% endmacro %}


{#- With blocks as long as the window, a row sees what arrived earlier in its block, and what arrived in the block
    before and has yet to expire. -#}
{% macro window_running(p, lookup, cells) %}
  {% set columns = [
    {'name': 'expires', 'sql': 'k.side'},
    {'name': 'event_time', 'sql': 'c.sqlte_time + k.side * ' ~ sqlte.duration(p, lookup.window)},
  ] %}
  {% set comment = 'time in blocks of ' ~ lookup.window.text ~ ': each cell stands in its block, and in the next at the time that it expires' %}
  {% set blocks, keys = sqlte.twice_step(p, lookup, cells, lookup.window, columns, comment), lookup['keys'] + ['time_block'] %}
  {% set sql -%}
  SELECT
    {{ sqlte.columns(sqlte.carried('c', lookup['keys'] + ['expires']) + sqlte.passed_on(lookup)) }},
    c.event_time AS sqlte_time
    {%- for name in lookup.sums %},
    {{ sqlte.sum_before('(1 - c.expires) * c.cell_' ~ name, keys, 'c.event_time, c.expires') }} + {{
      sqlte.sum_before('c.expires * c.cell_' ~ name, keys, 'c.event_time DESC, c.expires DESC') }} AS visible_{{ name }}
    {%- endfor %}
  FROM {{ blocks }} AS c
  {%- endset %}
  {% set comment = 'the window: what arrived earlier in this block, plus what has yet to expire from the block before' %}
  {{ return(sqlte.step(p, lookup.stem ~ '_running', comment, sql, [blocks])) }}
{% endmacro %}


{#- Weights grow from the start of a block, so that the ratio of two is the decay between them and none overflows. -#}
{% macro growth(p, time, block, half_life) %}
  {{ return(sqlte.doubling(p, '\n      ' ~ time ~ ' - ' ~ block ~ ' * ' ~ sqlte.duration(p, sqlte.memory(half_life)), half_life)) }}
{% endmacro %}


{% macro half_life_running(p, lookup, cells) %}
  {% set length = sqlte.memory(lookup.half_life) %}
  {% set comment = 'time in blocks of 64 half-lives: each cell stands in its block, and again before the start of the next' %}
  {% set blocks = sqlte.twice_step(p, lookup, cells, length, sqlte.carried('c', ['sqlte_time']), comment) %}
  {% set sql -%}
  SELECT
    *,
    {{ sqlte.growth(p, 'c.sqlte_time', 'c.time_block', lookup.half_life) }} AS growth
  FROM {{ blocks }} AS c
  {%- endset %}
  {% set grown = sqlte.step(p, lookup.stem ~ '_growth', 'a weight that doubles with each half-life since the start of the block', sql, [blocks]) %}
  {% set sql -%}
  SELECT
    {{ sqlte.columns(sqlte.carried('c', lookup['keys'] + ['sqlte_time']) + sqlte.passed_on(lookup)) }}
    {%- for name in lookup.sums %},
    {{ sqlte.sum_before('c.growth * c.cell_' ~ name, lookup['keys'] + ['time_block'], 'c.sqlte_time') }} / c.growth AS visible_{{ name }}
    {%- endfor %}
  FROM {{ grown }} AS c
  {%- endset %}
  {{ return(sqlte.step(p, lookup.stem ~ '_running', 'the sums over earlier times, each halved for every half-life since', sql, [grown])) }}
{% endmacro %}
