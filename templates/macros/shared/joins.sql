{#- Joining the lookups back to the rows that get values. `rows` says how: {source, reads, kept, keys, slots}, with the
    SQL of what is kept of `t`, of each category's key by its name, and of the slots as {name, sql}. -#}

{#- The final SELECT. Past the engine's limit on joins or steps, the joins are made in stages, each with a WITH of its
    own: one after the other, or side by side where rows have a position. -#}
{% macro join_back(p, rows) %}
  {% set stages = sqlte.join_stages(p) %}
  {% set reads = [rows.reads] + stages | map(attribute='lookups') | sum(start=[]) | map(attribute='step') | list %}
  {% do sqlte.check_scans(p, reads) %}
  {% set excluded = ' EXCLUDE (' ~ p.order ~ ')' if p.order else '' %}
  {% set order = '\nORDER BY t.' ~ p.order if p.order else '' %}
  {% if p.staged %}
    {{ return(sqlte.join_in_tables(p, rows, stages, excluded) ~ order) }}
  {% elif stages | length == 1 %}
    {{ return(sqlte.joined_select(p, dict(rows, kept=rows.kept ~ excluded), stages[0], true) ~ order) }}
  {% endif %}
  {% set nested, names = sqlte.nested_steps(p, stages), [] %}
  {% for stage in stages %}
    {% set chained = names and not p.row %}
    {% set select = sqlte.joined_select(p, dict(rows, source=names[-1]) if chained else rows, stage, loop.first) %}
    {% set sql = p.d.barrier.format(sqlte.standalone(nested[loop.index0], select)) %}
    {% do names.append(sqlte.step(p, p.prefix ~ '_stage' ~ loop.index, sqlte.stage_comment(stage), sql, [])) %}
    {% do p.named[names[-1]].update({'hint': p.d.barrier_hint}) %}
  {% endfor %}
  {% if p.row %}
    {{ return('SELECT *\nFROM ' ~ names[0] ~ '\nJOIN ' ~ names[1:] | join(' USING (sqlte_row)\nJOIN ') ~ ' USING (sqlte_row)') }}
  {% endif %}
  {{ return('SELECT t.*' ~ excluded ~ '\nFROM ' ~ names[-1] ~ ' AS t' ~ order) }}
{% endmacro %}


{#- The same where steps are tables: each stage but the last is one. `p.kept` may name the columns to keep. -#}
{% macro join_in_tables(p, rows, stages, excluded) %}
  {% set last = namespace(source=rows.source, step=rows.reads, kept=p.get('kept')) %}
  {% for stage in stages[:-1] %}
    {% set select = sqlte.joined_select(p, dict(rows, source=last.source), stage, loop.first) %}
    {% set reads = [last.step] + stage.lookups | map(attribute='step') | list %}
    {% set last.step = sqlte.step(p, p.prefix ~ '_stage' ~ loop.index, sqlte.stage_comment(stage), select, reads) %}
    {% set last.source = last.step %}
    {% set last.kept = last.kept and last.kept + stage.outputs | map(attribute='name') | list %}
    {% do p.named[last.step].update({'joined_by': []}) %}
  {% endfor %}
  {% do p.update({'reads': [last.step] + stages[-1].lookups | map(attribute='step') | list}) %}
  {% set kept = sqlte.columns(sqlte.carried('t', last.kept), '  ') if last.kept else rows.kept ~ excluded %}
  {{ return(sqlte.joined_select(p, dict(rows, source=last.source, kept=kept), stages[-1], stages | length == 1)) }}
{% endmacro %}


{% macro stage_comment(stage) %}
  {{ return('the rows with features ' ~ stage.first ~ ' to ' ~ stage.last ~ ', since one SELECT cannot join all') }}
{% endmacro %}


{#- The features in runs that one SELECT can join: {lookups, lineage, outputs, first, last}. -#}
{% macro join_stages(p) %}
  {% set stages, max_joins = [], p.staged and p.d.max_staged_joins or p.d.max_joins %}
  {% for f in p.features %}
    {% do sqlte.build_lookups(p, f) %}
    {% set own = [f.overall] + f.lookups %}
    {% set lineage = sqlte.lineage(p, own | map(attribute='step') | list) %}
    {% set lookups = ((stages[-1].lookups if stages else []) + own) | unique(attribute='alias') | list %}
    {% set too_many_joins = max_joins and lookups | length > max_joins %}
    {% set too_many_steps = p.d.max_steps and stages and not p.staged and dict(stages[-1].lineage, **lineage) | length > p.d.max_steps %}
    {% if not stages or too_many_joins or too_many_steps %}
      {% do stages.append({'lookups': own, 'lineage': lineage, 'outputs': [], 'first': loop.index}) %}
    {% else %}
      {% do stages[-1].update({'lookups': lookups}) %}
      {% do stages[-1].lineage.update(lineage) %}
    {% endif %}
    {% do stages[-1].update({'last': loop.index}) %}
    {% do stages[-1].outputs.extend(sqlte.outputs(p, f)) %}
    {% if p.flag_unseen %}
      {% set unseen = 'COALESCE(' ~ f.lookups[-1].alias ~ '.visible_n, 0) = 0' %}
      {% do stages[-1].outputs.append({'name': 'sqlte_unseen_' ~ loop.index, 'sql': unseen}) %}
    {% endif %}
  {% endfor %}
  {{ return(stages) }}
{% endmacro %}


{#- For each stage, the steps that move into its own WITH: those that no other stage needs. Where a WITH holds few
    steps, each stage has all of its own, since MariaDB loses sight of outer steps from inside a nested WITH. -#}
{% macro nested_steps(p, stages) %}
  {% set nested, moved = [], {} %}
  {% for stage in stages %}
    {% set others = {} %}
    {% for other in stages if other.first != stage.first and not p.d.max_steps %}
      {% do others.update(other.lineage) %}
    {% endfor %}
    {% set own = p.steps | selectattr('name', 'in', stage.lineage) | rejectattr('name', 'in', others) | list %}
    {% do moved.update(dict.fromkeys(own | map(attribute='name') | list, true)) %}
    {% do nested.append(own) %}
  {% endfor %}
  {% do p.update({'steps': p.steps | rejectattr('name', 'in', moved) | list}) %}
  {{ return(nested) }}
{% endmacro %}


{#- The totals are joined first, and the first of them gives the other joins the row's slot, so it is computed once. -#}
{% macro joined_select(p, rows, stage, with_guards) %}
  {% set lookups = stage.lookups | rejectattr('columns') | list + stage.lookups | selectattr('columns') | list %}
  {% set as_of = p.rule.get('as_of_joins') %}
  {% set by_own_time = p.d.one_table_keys and p.sees == 'time' %}{#- or each row would scan its category's times #}
  {% set keyed = sqlte.keys_to_join(p, rows, lookups) %}
  {% set select -%}
SELECT
  {{ rows.kept }},
  {{ sqlte.columns(stage.outputs, '  ') }}
FROM {{ rows.source }} AS t{{ p.joins }}{{ keyed.join }}
  {%- for lookup in lookups %}
    {%- set table, conditions = sqlte.lookup_table(p, lookup), [] %}
    {%- for key in lookup['keys'] %}
      {%- do conditions.append(sqlte.fill(p.d.as_of_same if as_of else p.d.same, [lookup.alias ~ '.' ~ table.names.get(key, key), keyed.sql[key]])) %}
    {%- endfor %}
    {%- set first = loop.first %}
    {%- for slot in rows.slots %}
      {%- set own = slot.sql if first or as_of or by_own_time else lookups[0].alias ~ '.' ~ slot.name %}
      {%- set theirs = lookup.alias ~ '.' ~ table.names.get(slot.name, slot.name) %}
      {%- if as_of and lookup['keys'] %}{#- DuckDB 1 would give a row with no time the category's latest sums #}
        {%- do conditions.append('(' ~ theirs ~ ' IS NULL) = (' ~ own ~ ' IS NULL)') %}
      {%- endif %}
      {%- do conditions.append(theirs ~ (' < ' if as_of else ' = ') ~ own) %}
    {%- endfor %}
    {%- if conditions %}
{{ 'ASOF ' if as_of else '' }}LEFT JOIN {{ table.sql }} AS {{ lookup.alias }}
  ON {{ conditions | join('\n  AND ') }}
    {%- else %}
CROSS JOIN {{ lookup.step }} AS {{ lookup.alias }}
    {%- endif %}
  {%- endfor %}
  {{- sqlte.guarded(p, p.guards, p.columns[0].scored) if with_guards else '' }}
  {%- endset %}
  {{ return(select) }}
{% endmacro %}


{#- The rows' keys for a SELECT's joins: {sql, join}. Where few joins may compute theirs, one join computes them all. -#}
{% macro keys_to_join(p, rows, lookups) %}
  {% if not p.d.max_computing_joins or lookups | length <= p.d.max_computing_joins %}
    {{ return({'sql': rows['keys'], 'join': ''}) }}
  {% endif %}
  {% set names, computed, sql = [], [], {} %}
  {% for lookup in lookups %}
    {% do names.extend(lookup['keys']) %}
  {% endfor %}
  {% for key in names | unique %}
    {% do computed.append({'name': key, 'sql': rows['keys'][key]}) %}
    {% do sql.update({key: 'row_keys.' ~ key}) %}
  {% endfor %}
  {{ return({'sql': sql, 'join': '\nCROSS JOIN LATERAL (\n  SELECT\n    ' ~ sqlte.columns(computed) ~ '\n) AS row_keys'}) }}
{% endmacro %}


{#- A lookup as it stands after JOIN: {sql, names}, with the names under which to join any of its columns.
    A table has statistics or an index, and needs no help. -#}
{% macro lookup_table(p, lookup) %}
  {% set joined_by = p.named[lookup.step].joined_by %}
  {% if p.staged %}
    {{ return({'sql': lookup.step, 'names': {}}) }}
  {% elif p.d.hashed and joined_by %}
    {{ return({'sql': sqlte.fill(p.d.hashed, [lookup.step, joined_by[0]]), 'names': {joined_by[0]: 'sqlte_hashed'}}) }}
  {% endif %}
  {{ return({'sql': p.d.joined.format(lookup.step), 'names': {}}) }}
{% endmacro %}


{#- How the rows of `p.scored` find their cells. -#}
{% macro scored_rows(p) %}
  {% set keys = {} %}
  {% for column in p.columns %}
    {% do keys.update({column.alias: sqlte.category_key(p, column, column.scored)}) %}
  {% endfor %}
  {% set time = p.time if p.held_out else p.scored_time %}
  {{ return({
    'source': p.scored,
    'reads': '',
    'kept': p.row ~ ' AS sqlte_row' if p.row else 't.*',
    'keys': keys,
    'slots': sqlte[p.sees ~ '_slots'](p, dict(p, time=sqlte.instant(p, time) if time else none)),
  }) }}
{% endmacro %}


{#- A feature's own cells, with its parents' cells: what follows FROM. -#}
{% macro joined_cells(p, f) -%}
  {%- set own = f.lookups[-1] -%}
  {{ p.d.joined.format(own.step) }} AS {{ own.alias }}
  {%- for lookup in f.lookups[:-1] %}
  JOIN {{ p.d.joined.format(lookup.step) }} AS {{ lookup.alias }}
    ON {{ sqlte.same_cell(p, lookup.alias, own.alias, lookup['keys'], p.rule.slots) }}
  {%- endfor %}
{%- endmacro %}
