{#- The steps of `encode` or `tune` for a caller that runs them in parts, and supplies the categories itself.

    rows     {name, sql}: the step that all others read, without its categories
    shared   {name, sql}: the steps that several parts read, to be kept as tables
    parts    {levels, outputs, across, sql}: one query for each set of columns. `levels` holds, for each level from the broadest,
             the positions of its columns in the plan and their names in the rows step. Under `encode` the query gives the
             first key, the slots, and then the outputs of each cell. `across` says that a cell's value also depends on
             the other categories -#}

{% macro coded_query(p) %}
  {% do p.update({'coded': true}) %}
  {% set parts = sqlte.tune_parts(p) if p.wanted == 'tune' else sqlte.cell_parts(p) %}
  {% set origin = p.features[0].overall.origin %}
  {% set shared = [origin.step] + p.features | map(attribute='overall') | map(attribute='step') | unique | list %}
  {% if p.wanted == 'tune' and p.numeric %}
    {% do shared.insert(0, origin.stem ~ '_centre') %}
  {% endif %}
  {% set tables = [] %}
  {% for name in shared %}
    {% set steps = sqlte.steps_for(p, [name], tables | map(attribute='name') | list) %}
    {% do tables.append({'name': name, 'sql': sqlte.standalone(steps[:-1], steps[-1].sql)}) %}
  {% endfor %}
  {% set queries = [] %}
  {% for part in parts %}
    {% set sql = sqlte.standalone(sqlte.steps_for(p, part.get('reads', [part.get('step')]), shared), part.select) %}
    {% set across = part.feature.lookups[-1].terms | length > 0 %}
    {% do queries.append({'levels': part.feature.levels, 'outputs': part.get('outputs', []), 'across': across, 'sql': sql}) %}
  {% endfor %}
  {{ return({'rows': origin.step, 'slots': p.rule.slots, 'shared': tables, 'parts': queries}) }}
{% endmacro %}


{#- The value of each cell, for the features that have the same lookups. -#}
{% macro cell_parts(p) %}
  {% do sqlte.prepare(p, 'encode') %}
  {% do sqlte.link(p) %}
  {% set parts = {} %}
  {% for f in p.features %}
    {% do sqlte.build_lookups(p, f) %}
    {% set reads = (f.lookups + [f.overall]) | map(attribute='step') | list %}
    {% set part = parts.setdefault(reads | join(' '), {'feature': f, 'reads': reads, 'outputs': [], 'columns': []}) %}
    {% do part.outputs.extend(f.outputs) %}
    {% do part.columns.extend(sqlte.outputs(p, f)) %}
  {% endfor %}
  {% for part in parts.values() %}
    {% set own = part.feature.lookups[-1] %}
    {% set select -%}
SELECT
  {{ sqlte.columns(sqlte.carried(own.alias, own['keys'][:1] + p.rule.slots) + part.columns, '  ') }}
FROM {{ sqlte.joined_cells(p, part.feature, true) }}
    {%- endset %}
    {% do part.update({'select': select}) %}
  {% endfor %}
  {{ return(parts.values() | list) }}
{% endmacro %}
