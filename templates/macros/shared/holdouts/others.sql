{#- What `kfold` and `loo` share: a row sees everything but a part of its own cell. `how.members` names the sum that
    counts a cell's equal rows, of which one is hidden; with none, the whole slot is. -#}

{% macro all_but_hidden(p, lookup, how) %}
  {% set keys, slots = lookup['keys'], p.rule.slots %}
  {% set cells = sqlte.slot_cells_step(p, lookup, how) %}
  {% set aggregates = [] %}
  {% for name in lookup.sums %}
    {% do aggregates.append({'name': 'all_' ~ name, 'sql': 'SUM(c.cell_' ~ name ~ ')'}) %}
  {% endfor %}
  {% if lookup.terms and not how.members %}
    {% do aggregates.append({'name': 'first_slot', 'sql': 'MIN(c.' ~ slots[0] ~ ')'}) %}
  {% endif %}
  {% set all = sqlte.beside(p, lookup.stem ~ '_totals', 'the sums of each category', cells, keys, [], aggregates) %}
  {% set columns = sqlte.carried('c', keys + slots) %}
  {% for name in lookup.sums %}
    {% do columns.append({'name': 'visible_' ~ name, 'sql': sqlte.unhidden(p, lookup, how, name, all.sql['all_' ~ name])}) %}
    {% if lookup.terms or 'all_' ~ name in lookup.totals | map(attribute='sql') | join %}
      {% do columns.append({'name': 'all_' ~ name, 'sql': all.sql['all_' ~ name]}) %}
    {% endif %}
  {% endfor %}
  {% for name in lookup.own %}
    {% do columns.append({'name': 'own_' ~ name, 'sql': 'c.cell_' ~ name}) %}
  {% endfor %}
  {% if lookup.terms %}
    {% set numbered = 'ROW_NUMBER() OVER (\n      PARTITION BY ' ~ sqlte.qualified('c', keys) ~ '\n      ORDER BY ' ~ sqlte.qualified('c', slots) ~ '\n    )' %}
    {% set is_first = numbered ~ ' = 1' if how.members else 'c.' ~ slots[0] ~ ' = ' ~ all.sql.first_slot %}
    {% do columns.append({'name': 'first_of_category', 'sql': 'CASE WHEN ' ~ is_first ~ ' THEN 1 ELSE 0 END'}) %}
  {% endif %}
  {% set sql -%}
  SELECT
    {{ sqlte.columns(columns) }}
  FROM {{ cells }} AS c{{ all.join }}
  {%- endset %}
  {% set comment = 'the sums of ' ~ sqlte.categories_of(lookup) ~ ' over ' ~ how.others %}
  {% set visible = sqlte.step(p, lookup.stem ~ '_visible', comment, sql, [cells] + all.reads) %}
  {{ return(sqlte.slot_terms_step(p, lookup, how, visible) if lookup.terms else visible) }}
{% endmacro %}


{% macro slot_cells_step(p, lookup, how) %}
  {% set rows, names = sqlte.origin_step(p, lookup.origin), lookup['keys'] + p.rule.slots %}
  {% set sums = (lookup.sums + lookup.own + [how.members]) | select | unique | list %}
  {% set sql -%}
  SELECT
    {{ sqlte.columns(sqlte.carried('r', names) + sqlte.totals(p, sums, 'cell_')) }}
  FROM {{ rows }} AS r
  GROUP BY {{ sqlte.qualified('r', names) }}
  {%- endset %}
  {{ return(sqlte.step(p, lookup.stem ~ '_cells', 'the sums of ' ~ sqlte.categories_of(lookup) ~ ' in each ' ~ how.slot, sql, [rows])) }}
{% endmacro %}


{#- The category's sum less the hidden part or, where it must be exact, the cells before plus the cells after. -#}
{% macro unhidden(p, lookup, how, name, all) %}
  {% set cell = 'c.cell_' ~ name %}
  {% set hidden = 'COALESCE(' ~ cell ~ ' / NULLIF(c.cell_' ~ how.members ~ ', 0), 0)' if how.members else cell %}
  {% if not lookup.exact %}
    {{ return(all ~ '\n      - ' ~ hidden if how.members else all ~ ' - ' ~ hidden) }}
  {% endif %}
  {% set rising = 'c.' ~ p.rule.slots | join(', c.') %}
  {% set falling = 'c.' ~ p.rule.slots | join(' DESC, c.') ~ ' DESC' %}
  {% set around = sqlte.sum_before(cell, lookup['keys'], rising) ~ ' + ' ~ sqlte.sum_before(cell, lookup['keys'], falling) %}
  {{ return(around ~ ' + (' ~ cell ~ ' - ' ~ hidden ~ ')' if how.members else around) }}
{% endmacro %}


{#- A term across categories is its value with nothing hidden, plus the change in the categories that have something
    hidden. So no cell is paired with the other slots. -#}
{% macro slot_terms_step(p, lookup, how, visible) %}
  {% set seen, whole = sqlte.prefixed('c.visible_', lookup.sums), sqlte.prefixed('c.all_', lookup.sums) %}
  {% set changes = {} %}
  {% set aggregates = [] %}
  {% for term in lookup.terms if not term.get('rough') %}
    {% do changes.update({term.name: sqlte.fill(term.sql, seen) ~ '\n      - ' ~ sqlte.fill(term.sql, whole)}) %}
    {% do aggregates.append({'name': term.name ~ '_change', 'sql': 'SUM(' ~ changes[term.name] ~ ')'}) %}
  {% endfor %}
  {% set slot = {'join': '', 'reads': []} if how.members else sqlte.beside(
    p, lookup.stem ~ '_changes', 'what hiding a ' ~ how.slot ~ ' changes across categories', visible, [], p.rule.slots, aggregates
  ) %}
  {% set columns = [] %}
  {% for term in lookup.terms %}
    {% set parts = ['SUM(c.first_of_category * ' ~ sqlte.fill(term.sql, whole) ~ ') OVER ()'] %}
    {% if term.name in changes %}
      {% do parts.append('(' ~ changes[term.name] ~ ')' if how.members else slot.sql[term.name ~ '_change']) %}
    {% endif %}
    {% do columns.append({'name': term.name, 'sql': parts | join('\n      + ')}) %}
  {% endfor %}
  {% set sql -%}
  SELECT
    {{ 'c.*' if slot.join else '*' }},
    {{ sqlte.columns(columns) }}
  FROM {{ visible }} AS c{{ slot.join }}
  {%- endset %}
  {% set comment = 'sums across the visible categories, such as their number: over all rows, plus the change from hiding this ' ~ how.slot %}
  {{ return(sqlte.step(p, lookup.stem ~ '_across', comment, sql, [visible] + slot.reads)) }}
{% endmacro %}


{#- Aggregates over the rows of `source` with the same keys and slots, beside each row: {sql, join, reads}. They are
    windows, or where that is quicker a step of their own. -#}
{% macro beside(p, name, comment, source, keys, slots, aggregates) %}
  {% set names, sql = keys + slots, {} %}
  {% if not names or not p.d.regroup %}
    {% for aggregate in aggregates %}
      {% do sql.update({aggregate.name: aggregate.sql ~ ' OVER (' ~ ('PARTITION BY ' ~ sqlte.qualified('c', names) if names else '') ~ ')'}) %}
    {% endfor %}
    {{ return({'sql': sql, 'join': '', 'reads': []}) }}
  {% endif %}
  {% set grouped -%}
  SELECT
    {{ sqlte.columns(sqlte.carried('c', names) + aggregates) }}
  FROM {{ source }} AS c
  GROUP BY {{ sqlte.qualified('c', names) }}
  {%- endset %}
  {{ return({
    'sql': sqlte.prefixed('a.', aggregates | map(attribute='name') | list),
    'join': '\n  JOIN ' ~ name ~ ' AS a\n    ON ' ~ sqlte.same_cell(p, 'a', 'c', keys, slots),
    'reads': [sqlte.step(p, name, comment, grouped, [source])],
  }) }}
{% endmacro %}
